"""The Python API for compiling: IR text or a file in, PTX, the selected opcodes or the DAGs out."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import attrs

from nvisel import ir
from nvisel.diagnostics import Diagnostic, NviselError, Source
from nvisel.ir.reader import read_file, read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.description import Description
from nvisel.target.extending import Extender
from nvisel.target.loading import StrPath, load_description, locate

if TYPE_CHECKING:
    import networkx


_Given = ParamSpec("_Given")
_Made = TypeVar("_Made")


def public(function: Callable[_Given, _Made]) -> Callable[_Given, _Made]:
    """Decorate an API function, so that an error in the input has no traceback through nvisel."""

    @wraps(function)
    def called(*arguments: _Given.args, **keywords: _Given.kwargs) -> _Made:
        try:
            return function(*arguments, **keywords)
        except NviselError as problem:
            raise problem.with_traceback(None) from None

    return called


@attrs.frozen
class Compiled:
    """What a module compiles to."""

    ptx: str
    opcodes: Mapping[str, tuple[str, ...]]
    """By function, the machine opcodes in order, as `-stop-after=finalize-isel` lists them."""
    warnings: tuple[str, ...]


def read_text(text: str) -> ir.Module:
    return read_module(Source("<string>", text.removeprefix("\ufeff")))


def _compile(module: ir.Module, description: Description | None, options: Options | None) -> Compiled:
    warnings: list[Diagnostic] = []
    compilation = compile_module(
        module, description or load_description(), options or Options(), warnings.append
    )
    return Compiled(compilation.ptx(), compilation.opcodes, tuple(map(str, warnings)))


@public
def compile_ir(text: str, description: Description | None = None, options: Options | None = None) -> Compiled:
    """Compile LLVM IR, by default with the built-in target. Raises NviselError where llc would fail."""
    return _compile(read_text(text), description, options)


@public
def compile_file(
    path: str | os.PathLike[str], description: Description | None = None, options: Options | None = None
) -> Compiled:
    """As `compile_ir`, for a `.ll` or `.mlir` file."""
    return _compile(read_file(path), description, options)


@lru_cache(maxsize=2)
def _extender(main: str, *folders: str, working_folder: str) -> Extender:
    return Extender(main, folders)


@public
def extend_description(
    text: str, td: StrPath | None = None, include_dirs: Sequence[StrPath] = (), llvm: StrPath | None = None
) -> Description:
    """The description that `load_description` gives, with this TableGen text read after it."""
    extender = _extender(*locate(td, include_dirs, llvm), working_folder=os.getcwd())
    return extender.load({"<extension>": text.removeprefix("\ufeff").replace("\r\n", "\n")})


@public
def selection_dags(
    text: str, description: Description | None = None, options: Options | None = None
) -> list[networkx.MultiDiGraph[int]]:
    """The DAG of each block of LLVM IR after each stage, with the attributes that docs/dag.md lists.

    Nodes are numbered as in `t5`. An edge leads from an operand to its user, and its key is the operand's
    position. Raises NviselError for what cannot be selected.
    """
    from nvisel.tools.views.capture import Capture

    module = read_text(text)
    capture = Capture()
    description, options = description or load_description(), options or Options()
    compile_module(module, description, options, observer=capture, stop_after_selection=True)
    return capture.graphs()
