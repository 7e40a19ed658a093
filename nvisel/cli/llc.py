"""`nvisel llc`: LLVM IR in, PTX out, with llc's conventions."""

from __future__ import annotations

import argparse
import contextlib
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from nvisel.cli import common
from nvisel.cli.terminal import Parser, report, write_output
from nvisel.diagnostics import Diagnostic, NviselError, not_modelled, note
from nvisel.ir.reader import read_file
from nvisel.ir.values import Module
from nvisel.pipeline import compile_module
from nvisel.select.trace import Observer

if TYPE_CHECKING:
    from nvisel.target.code.messages import Message

_SELECTION = ("finalize-isel", "nvptx-isel")
_LAST_PASSES = ("block-placement", "machine-cp")
"""No pass after the first changes the code. NVPTX never runs the second, so llc goes on to the end."""


@cache
def _parser() -> Parser:
    parser = Parser("llc", "Compile LLVM IR to PTX, as llc would.")
    parser.add_argument(
        "file", nargs="?", default="-", help="a .ll, .bc, .mir or .mlir file (default: standard input)"
    )
    parser.add_argument("-o", dest="output", metavar="FILE", help="default: FILE.s, or standard output")
    parser.add_argument(
        "--keep-going", action="store_true", help="print the functions that compile, report the rest"
    )
    parser.add_argument(
        "--stop-after", metavar="finalize-isel", help="print the selected opcodes instead of PTX"
    )
    parser.add_argument("--debug-only", metavar="isel", help="explain each choice on standard error")
    common.add_description_arguments(parser)
    common.add_llc_arguments(parser)
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    given = common.parse_llc_arguments(_parser(), arguments)
    if given.stop_after not in (None, *_SELECTION, *_LAST_PASSES):
        raise not_modelled(f"-stop-after={given.stop_after}; only finalize-isel and block-placement are")
    if given.debug_only not in (None, "isel"):
        raise not_modelled(f"-debug-only={given.debug_only}; only isel is")
    return given


def compile_text(
    module: Module, given: argparse.Namespace, observer: Observer | None, warn: Callable[[Diagnostic], None]
) -> tuple[str, bool]:
    """The PTX or MIR, and whether --keep-going left a function out."""
    description = common.description_from(given)
    with contextlib.ExitStack() as stack:
        if given.debug_only:
            from nvisel.tools.explain import debug_trace

            observer = stack.enter_context(debug_trace())
        compilation = compile_module(
            module,
            description,
            common.options_from(given),
            warn,
            observer=observer,
            keep_going=given.keep_going,
            stop_after_selection=given.stop_after in _SELECTION,
        )
    description.built.save()
    for failure in compilation.failures.values():
        warn(failure.diagnostic)
    return compilation.mir() if given.stop_after else compilation.ptx(), bool(compilation.failures)


def llcs_words(problem: NviselError, given: argparse.Namespace) -> Message | None:
    """What the llc of a checkout prints for the same error."""
    if not problem.llc_stop:
        return None
    from nvisel.target.code.messages import llc_message

    return llc_message(problem, common.description_from(given).code)


def write_result(given: argparse.Namespace, text: str) -> None:
    beside_input = "-" if given.file == "-" else re.sub(r"\.(ll|bc|mir|mlir)$", "", given.file) + ".s"
    if given.filetype != "null":
        write_output(given.output or beside_input, text)


def main(arguments: list[str], observer: Observer | None = None) -> int:
    given = parse(arguments)
    try:
        text, has_failures = compile_text(read_file(given.file), given, observer, report)
    except NviselError as problem:
        if message := llcs_words(problem, given):
            quoted = note(f"llc stops here too, and says: {message.text}", message.span)
            problem.diagnostic = problem.diagnostic._replace(notes=(*problem.diagnostic.notes, quoted))
        raise
    write_result(given, text)
    return int(has_failures)
