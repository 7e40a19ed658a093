"""`nvisel update-checks`: tests in, the same files with fresh CHECK lines out."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nvisel.cli import common, llc
from nvisel.cli.programs import description_options, names_description
from nvisel.cli.terminal import Parser, report
from nvisel.diagnostics import NviselError, Source, error
from nvisel.files import replace_file
from nvisel.testing.checks.update import updated


def _parser() -> Parser:
    parser = Parser("update-checks", "Write the CHECK lines of tests from what their RUN lines print now.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="a .ll file with RUN lines")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file would change")
    common.add_description_arguments(parser)
    return parser


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    status = 0
    for path in given.files:
        try:
            _update(given, path)
        except NviselError as problem:
            report(problem.diagnostic)
            status = 1
    return status


def _update(given: argparse.Namespace, path: str) -> None:
    content = updated(path, partial(_compile, given, path), report)
    if content == Path(path).read_bytes():
        print(f"unchanged: {path}")
    elif given.check:
        raise error(f"the checks in '{path}' are out of date")
    else:
        replace_file(path, content)
        print(f"updated: {path}")


def _compile(given: argparse.Namespace, path: str, flags: Sequence[str]) -> str:
    description = [] if names_description(flags) else description_options(given.td, given.include, given.llvm)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        if llc.main([*description, *flags, path, "-o", str(output)]) or not output.exists():
            raise error(f"`llc {' '.join(flags)}` does not print all of '{path}'")
        return Source.read(output).text
