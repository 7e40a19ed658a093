"""`nvisel explain`: LLVM IR in; for each node, the pattern that it got and why the others lost."""

from __future__ import annotations

import argparse
import json
import sys

from nvisel.cli.parser import Parser, description_from
from nvisel.cli.terminal import report
from nvisel.diagnostics import NviselError
from nvisel.ir.reader import read_file
from nvisel.tools.explain import render
from nvisel.tools.explain.model import Explanation
from nvisel.tools.explain.narrowing import explained
from nvisel.tools.explain.recorder import Detail, Focus
from nvisel.tools.terminal import Screen


def line_range(text: str) -> range:
    first, dash, last = text.partition("-")
    if not first.isdecimal() or (dash and not last.isdecimal()):
        raise argparse.ArgumentTypeError(f"'{text}' is not a line or a range such as 10-20")
    return range(int(first), int(last or first) + 1)


def _parser() -> Parser:
    parser = Parser("explain", "Say which pattern each node got, and why the others lost.")
    parser.add_argument("file", nargs="?", default="-", help="a .ll or .mlir file (default: standard input)")
    parser.add_argument("-v", "--verbose", action="store_true", help="every node, candidate and step")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    group = parser.add_argument_group("narrowing (each may be repeated)")
    group.add_argument("--function", action="append", default=[], metavar="NAME")
    group.add_argument("--line", action="append", default=[], type=line_range, metavar="N[-M]")
    group.add_argument(
        "--intrinsic",
        action="append",
        default=[],
        metavar="TEXT",
        help="a part of its name, or a node's opcode",
    )
    return parser


def _explain(given: argparse.Namespace) -> Explanation:
    module, description = read_file(given.file), description_from(given)
    focus = Focus(tuple(given.line), tuple(given.intrinsic))
    detail = Detail.ALL if given.verbose or given.format == "json" else Detail.SCREENFUL
    return explained(module, description, given.options, given.function, focus, detail)


def main(arguments: list[str]) -> int:
    given = _parser().parse_with_llc_flags(arguments)
    try:
        explanation = _explain(given)
    except NviselError as problem:
        explanation = Explanation(diagnostics=[problem.diagnostic])
    if given.format == "json":
        print(json.dumps(explanation.as_json(), indent=2))
    else:
        screen = Screen(sys.stdout)
        screen.show(
            render.everything(explanation) if given.verbose else render.screenful(explanation, screen)
        )
        for diagnostic in explanation.diagnostics:
            report(diagnostic)
    return int(any(each.severity == "error" for each in explanation.diagnostics))
