"""LLVM IR text in; a verified module out, or an error with its place.

The limits on size and nesting stand in `syntax.cursor`, and those on types in `syntax.types`.
"""

from __future__ import annotations

import os

from nvisel.diagnostics import NviselError, Source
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
    """Read IR from a file, or from standard input for `-`. A `.mlir` file is translated first."""
    source = Source.read(path)
    if source.name.endswith(".mlir"):
        from nvisel.ir.foreign import translate_mlir

        source = translate_mlir(source)
    return read_module(source)
