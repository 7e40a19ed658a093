"""An interpreter for the C++ that descriptions hold: predicates, node transforms and subtarget methods.

`parser` makes a tree, `compiler` turns it into closures, and the closures reach only what a `Scope` lists:
`library` for LLVM's free functions, `numbers` for APInt and APFloat. Nothing is ever handed to Python to run.
"""
