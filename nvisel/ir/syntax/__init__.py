"""The parser of IR text, in layers: each class adds one part of the grammar to the one before it.

    cursor -> types -> attributes -> constants -> metadata -> body (with instructions) -> module

Types are checked as they are read. What needs a whole function is left to `nvisel.ir.verifier`.
"""
