"""An interpreter for a description's C++: predicates, node transforms, and the functions that read as tables.

`lexer` and `parser` make a tree, and `expressions` and `statements` turn it into closures. `outline` lists
what a file declares, and `program` finds names among those. `arithmetic`, `storage`, `numbers` and `library`
are the values. Nothing is ever handed to Python to run, and what is not followed exactly is refused.
"""
