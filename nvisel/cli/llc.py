"""`nvisel llc`: LLVM IR in, PTX out, with llc's conventions."""

import contextlib
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nvisel.cli.flags import DESCRIPTION_FLAGS, LLC_FLAGS, Flag, options_from, refuse_others, take_flags
from nvisel.cli.terminal import report, write_output
from nvisel.diagnostics import Diagnostic, NviselError, not_modelled, note
from nvisel.ir.reader import read_file
from nvisel.ir.values import Module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.select.trace import Observer
from nvisel.target.description import Description
from nvisel.target.loading import load_description

if TYPE_CHECKING:
    from nvisel.target.code.messages import Message

_SELECTION = ("finalize-isel", "nvptx-isel")
_LAST_PASSES = ("block-placement", "machine-cp")
"""No pass after the first changes the code. NVPTX never runs the second, so llc goes on to the end."""
_PROGRAM = "nvisel llc"
Load = Callable[[str | None, list[str], str | None], Description]
_OWN_FLAGS = {
    "o": Flag(metavar="FILE", help="default: FILE.s, or standard output"),
    "keep-going": Flag(bool, help="print the functions that compile, report the rest"),
    "stop-after": Flag(metavar="finalize-isel", help="print the selected opcodes instead of PTX"),
    "debug-only": Flag(metavar="isel", help="explain each choice on standard error"),
}


class Invocation(NamedTuple):
    """What a command line asks of llc."""

    file: str
    options: Options
    include: list[str]
    llvm: str | None = None
    td: str | None = None
    o: str = ""
    filetype: str = "asm"
    keep_going: bool = False
    stop_after: str | None = None
    debug_only: str | None = None


def _show_help() -> None:
    """Only this needs argparse, which would add a tenth to the time of a small compilation."""
    from nvisel.cli.parser import Parser

    parser = Parser("llc", "Compile LLVM IR to PTX, as llc would.")
    parser.add_argument("file", nargs="?", help="a .ll, .bc, .mir or .mlir file (default: standard input)")
    parser.add_flags("output", _OWN_FLAGS)
    parser.parse_with_llc_flags(["--help"])


def parse(arguments: list[str]) -> Invocation:
    values, others = take_flags(arguments, _OWN_FLAGS | DESCRIPTION_FLAGS | LLC_FLAGS, _PROGRAM)
    cut = others.index("--") if "--" in others else len(others)
    unknown = [each for each in others[:cut] if each.startswith("-") and each != "-"]
    files = [each for each in others[:cut] if each not in unknown] + others[cut + 1 :]
    if not {"-h", "-help", "--help"}.isdisjoint(unknown):
        _show_help()
    last = {name.replace("-", "_"): each[-1] for name, each in values.items()}
    own = {name: last[name] for name in Invocation._field_defaults if name in last}
    given = Invocation(files[0] if files else "-", options_from(values), values.get("I", []), **own)
    refuse_others([*unknown, *files[1:]], _PROGRAM)
    if given.stop_after not in (None, *_SELECTION, *_LAST_PASSES):
        raise not_modelled(f"-stop-after={given.stop_after}; only finalize-isel and block-placement are")
    if given.debug_only not in (None, "isel"):
        raise not_modelled(f"-debug-only={given.debug_only}; only isel is")
    return given


def compile_text(
    module: Module,
    given: Invocation,
    observer: Observer | None,
    warn: Callable[[Diagnostic], None],
    load: Load = load_description,
) -> tuple[str, bool]:
    """The PTX or MIR, and whether --keep-going left a function out."""
    description = load(given.td, given.include, given.llvm)
    with contextlib.ExitStack() as stack:
        if given.debug_only:
            from nvisel.tools.explain import debug_trace

            observer = stack.enter_context(debug_trace())
        compilation = compile_module(
            module,
            description,
            given.options,
            warn,
            observer=observer,
            keep_going=given.keep_going,
            stop_after_selection=given.stop_after in _SELECTION,
        )
    description.built.save()
    for failure in compilation.failures.values():
        warn(failure.diagnostic)
    return compilation.mir() if given.stop_after else compilation.ptx(), bool(compilation.failures)


def llcs_words(problem: NviselError, given: Invocation) -> "Message | None":
    """What the llc of a checkout prints for the same error."""
    if not problem.llc_stop:
        return None
    from nvisel.target.code.messages import llc_message

    return llc_message(problem, load_description(given.td, given.include, given.llvm).code)


def write_result(given: Invocation, text: str) -> None:
    if given.filetype != "null":
        is_piped = given.file == "-"
        write_output(
            given.o or ("-" if is_piped else re.sub(r"\.(ll|bc|mir|mlir)$", "", given.file) + ".s"), text
        )


def main(arguments: list[str], observer: Observer | None = None, load: Load = load_description) -> int:
    given = parse(arguments)
    try:
        text, has_failures = compile_text(read_file(given.file), given, observer, report, load)
    except NviselError as problem:
        if message := llcs_words(problem, given):
            quoted = note(f"llc stops here too, and says: {message.text}", message.span)
            problem.diagnostic = problem.diagnostic._replace(notes=(*problem.diagnostic.notes, quoted))
        raise
    write_result(given, text)
    return int(has_failures)
