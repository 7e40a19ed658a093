"""`nvisel update-checks`: tests in, the same files with fresh CHECK lines out."""

from __future__ import annotations

import argparse
import os
from functools import partial
from pathlib import Path

from nvisel.cli import llc
from nvisel.cli.parser import Parser
from nvisel.cli.programs import description_options, names_description
from nvisel.cli.terminal import report
from nvisel.diagnostics import Diagnostic, NviselError, error, note
from nvisel.files import replace_file
from nvisel.ir.reader import read_file
from nvisel.testing.checks.doubts import Doubts, refusals
from nvisel.testing.checks.runs import FileCheckRun
from nvisel.testing.checks.update import updated


def _parser() -> Parser:
    parser = Parser("update-checks", "Write the CHECK lines of tests from what their RUN lines print now.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="a .ll file with RUN lines")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file would change")
    parser.add_argument(
        "--prepare-with",
        metavar="LLC",
        help="a real llc, to run the IR passes and to compare the output with",
    )
    parser.add_argument("--force", action="store_true", help="also write checks that LLVM's llc might fail")
    parser.add_description_arguments()
    return parser


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    status = 0
    for path in given.files:
        try:
            status |= _update(given, path)
        except NviselError as problem:
            report(problem.diagnostic)
            status = 1
    return status


def _update(given: argparse.Namespace, path: str) -> bool:
    """Whether a function was refused."""
    refused: dict[str, Diagnostic] = {}
    content = updated(path, partial(_compile, given, path, refused), report, refused)
    for refusal in refused.values():
        report(refusal)
    rest = f", but for {len(refused)} refused" if refused else ""
    if content is None or content == Path(path).read_bytes():
        print(f"unchanged: {path}")
    elif given.check:
        raise error(f"the checks in '{path}' are out of date")
    else:
        replace_file(path, content)
        print(f"updated: {path}{rest}")
    return bool(refused)


def _compile(given: argparse.Namespace, path: str, refused: dict[str, Diagnostic], run: FileCheckRun) -> str:
    flags = run.llc_arguments or ()
    chosen = [] if names_description(flags) else description_options(given.td, given.include, given.llvm)
    borrowed = [f"--prepare-with={given.prepare_with}"] if given.prepare_with else []
    try:
        line, module, doubts = llc.parse([*chosen, *borrowed, *flags, path]), read_file(path), Doubts()
        text, has_failures = llc.compile_text(module, line, doubts, report)
    except NviselError as problem:
        report(problem.diagnostic)
        text, has_failures = "", True
    if has_failures or line.filetype == "null":
        raise error(f"`llc {' '.join(flags)}` does not print all of '{path}'")
    if run.is_for_llc and not given.force and not line.td and (line.llvm or os.environ.get("NVISEL_LLVM")):
        if line.stop_after:
            raise error(
                "llc's MIR has flags and memory operands that nvisel's lacks",
                run.span,
                [note("check it with `nvisel llc` in this RUN line, or write its checks by hand")],
            )
        refused.update(refusals(doubts, text, module, line.options))
    return text
