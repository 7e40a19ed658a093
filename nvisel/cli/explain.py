"""`nvisel explain`: LLVM IR in; for each node, the pattern that it got and why the others lost."""

from __future__ import annotations

import argparse
import json
import sys

from nvisel import ir
from nvisel.cli import common
from nvisel.cli.terminal import Parser, report
from nvisel.diagnostics import Diagnostic, NviselError, error, note, warning
from nvisel.ir.reader import read_file
from nvisel.pipeline import compile_module
from nvisel.tools.explain import render
from nvisel.tools.explain.model import Explanation
from nvisel.tools.explain.recorder import Detail, Focus, Recorder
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
    common.add_description_arguments(parser)
    common.add_llc_arguments(parser)
    return parser


def chosen_functions(module: ir.Module, names: list[str], focus: Focus) -> set[str]:
    """Those that can hold what was asked for, so that no other is compiled or blamed."""
    defined = {name: function for name, function in module.functions.items() if function.blocks}
    names = [name if name in defined else name.removeprefix("@") for name in names]
    for name in names:
        if name not in defined:
            from difflib import get_close_matches

            near = get_close_matches(name, defined) or list(defined)[:8]
            raise error(
                f"no function '{name}' is defined", notes=[note(f"there is @{each}") for each in near]
            )
    return {
        name
        for name in names or defined
        if any(focus.has_line(each.span) for each in defined[name].instructions())
    }


def _explain(given: argparse.Namespace) -> Explanation:
    module, description = read_file(given.file), common.description_from(given)
    focus = Focus(tuple(given.line), tuple(given.intrinsic))
    recorder = Recorder(focus, Detail.ALL if given.verbose or given.format == "json" else Detail.SCREENFUL)
    diagnostics: list[Diagnostic] = []
    compilation = compile_module(
        module,
        description,
        common.options_from(given),
        diagnostics.append,
        observer=recorder,
        only=chosen_functions(module, given.function, focus),
        keep_going=True,
    )
    explanation = recorder.explanation()
    explanation.diagnostics = diagnostics + [each.diagnostic for each in compilation.failures.values()]
    if not explanation.functions and not compilation.failures and (given.line or given.intrinsic):
        reason = note("an instruction has no node of its own if it is unused, or folded into its user")
        explanation.diagnostics.append(
            error("no node is on these lines or has this name", notes=[reason]).diagnostic
        )
    elif not any(function.blocks for function in module.functions.values()):
        explanation.diagnostics.append(warning(f"'{module.source.name}' defines no function"))
    return explanation


def main(arguments: list[str]) -> int:
    given = common.parse_llc_arguments(_parser(), arguments)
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
