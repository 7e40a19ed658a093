"""LLVM IR text in; a verified module out, or an error with its place.

The limits on size and nesting stand in `syntax.cursor`, and those on types in `syntax.types`.
"""

from __future__ import annotations

import os

from nvisel.diagnostics import NviselError, Source, error, read_bytes
from nvisel.ir.syntax.module import ModuleParser
from nvisel.ir.values import Module


def read_module(source: Source) -> Module:
    try:
        return ModuleParser(source).read()
    except NviselError:
        from nvisel.ir.foreign import refuse_other_languages

        refuse_other_languages(source)
        raise


def read_file(path: str | os.PathLike[str]) -> Module:
    """Read IR from a file, or from standard input for `-`. It may also be bitcode, MIR or a `.mlir` file."""
    name, content = read_bytes(path)
    source = Source.decode(name, content)
    is_bitcode = content.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))
    if not (is_bitcode or name.endswith((".mlir", ".mir")) or "--- |" in source.text):
        return read_module(source)
    from nvisel.ir import foreign

    if is_bitcode or name.endswith(".mlir"):
        return read_module(
            foreign.disassemble(name, content) if is_bitcode else foreign.translate_mlir(source)
        )
    inner = foreign.ir_of_mir(source.text)
    if inner is None and name.endswith(".mir"):
        raise error(f"'{name}' holds no LLVM IR, and nvisel does not read machine functions")
    module = read_module(source if inner is None else Source(name, inner))
    module.is_prepared = inner is not None
    return module
