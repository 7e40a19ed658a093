"""The Python API for compiling: IR text or a file in, PTX and the selected opcodes out."""

from __future__ import annotations

import os
from collections.abc import Mapping

import attrs

from nvisel import ir
from nvisel.diagnostics import Diagnostic, Source
from nvisel.ir.reader import read_file, read_module
from nvisel.options import Options
from nvisel.pipeline import Compilation
from nvisel.target.description import Description
from nvisel.target.loading import load_description


@attrs.frozen
class Compiled:
    ptx: str
    opcodes: Mapping[str, tuple[str, ...]]
    """By function, the machine opcodes in order, as `-stop-after=finalize-isel` lists them."""
    warnings: tuple[str, ...]


def _compile(module: ir.Module, description: Description | None, options: Options | None) -> Compiled:
    warnings: list[Diagnostic] = []
    compilation = Compilation(
        module, description or load_description(), options or Options(), warnings.append
    )
    return Compiled(compilation.ptx(), compilation.opcodes, tuple(map(str, warnings)))


def compile_ir(text: str, description: Description | None = None, options: Options | None = None) -> Compiled:
    """Compile LLVM IR, by default with the built-in target. Raises NviselError where llc would fail."""
    return _compile(read_module(Source("<string>", text.removeprefix("\ufeff"))), description, options)


def compile_file(
    path: str | os.PathLike[str], description: Description | None = None, options: Options | None = None
) -> Compiled:
    """As `compile_ir`, for a `.ll` or `.mlir` file."""
    return _compile(read_file(path), description, options)
