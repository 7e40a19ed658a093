"""The Python API for compiling: IR text or a file in, PTX, the selected opcodes or the DAGs out."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from nvisel import ir
from nvisel.diagnostics import Diagnostic, Source
from nvisel.ir.reader import read_file, read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.description import Description
from nvisel.target.store.loading import load_description

if TYPE_CHECKING:
    import networkx


@attrs.frozen
class Compiled:
    """What a module compiles to."""

    ptx: str
    opcodes: Mapping[str, tuple[str, ...]]
    """By function, the machine opcodes in order, as `-stop-after=finalize-isel` lists them."""
    warnings: tuple[str, ...]


def _read(text: str) -> ir.Module:
    return read_module(Source("<string>", text.removeprefix("\ufeff")))


def _compile(module: ir.Module, description: Description | None, options: Options | None) -> Compiled:
    warnings: list[Diagnostic] = []
    compilation = compile_module(
        module, description or load_description(), options or Options(), warnings.append
    )
    return Compiled(compilation.ptx(), compilation.opcodes, tuple(map(str, warnings)))


def compile_ir(text: str, description: Description | None = None, options: Options | None = None) -> Compiled:
    """Compile LLVM IR, by default with the built-in target. Raises NviselError where llc would fail."""
    return _compile(_read(text), description, options)


def compile_file(
    path: str | os.PathLike[str], description: Description | None = None, options: Options | None = None
) -> Compiled:
    """As `compile_ir`, for a `.ll` or `.mlir` file."""
    return _compile(read_file(path), description, options)


def selection_dags(
    text: str, description: Description | None = None, options: Options | None = None
) -> list[networkx.MultiDiGraph[int]]:
    """The DAG of each block of LLVM IR after each stage, with the attributes that docs/dag.md lists.

    Nodes are numbered as in `t5`. An edge leads from an operand to its user, and its key is the operand's
    position. Raises NviselError for what cannot be selected.
    """
    from nvisel.tools.views.capture import Capture

    module = _read(text)
    capture = Capture()
    description, options = description or load_description(), options or Options()
    compile_module(module, description, options, observer=capture, stop_after_selection=True)
    return capture.graphs()
