"""`nvisel lit`: regression tests in, lit's report and pattern coverage out.

`nvisel lit --act-as` is internal. It is what the programs that RUN lines name (`llc`, `FileCheck`) are.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import lit.cl_arguments

from nvisel import cli
from nvisel.cli.parser import Parser, description_from
from nvisel.cli.programs import act_as, description_options, is_for_llvm
from nvisel.cli.terminal import report, write_output
from nvisel.diagnostics import error
from nvisel.target.description import Description
from nvisel.target.loading import locate
from nvisel.testing.features import find_ptxas
from nvisel.testing.runner import Runner
from nvisel.testing.watch import Watch

_ACT_AS = "--act-as"
_NAMES_SHOWN = 3


def _parser() -> Parser:
    parser = Parser("lit", "Run regression tests under LLVM's lit, with nvisel as llc.")
    parser.fromfile_prefix_chars = "@"
    parser.usage = "%(prog)s [OPTIONS] PATH..."
    parser.epilog = "Any other option is lit's, such as -j, -v, --filter, --xunit-xml-output or --num-shards."
    parser.add_argument("--watch", action="store_true", help="run again when a .td file or a test is saved")
    parser.add_argument("--coverage", action="store_true", help="list the patterns that no test selected")
    parser.add_argument(
        "--format", choices=("text", "json"), default="text", help="json moves lit's report to standard error"
    )
    parser.add_argument("--lcov", metavar="FILE", help="write pattern coverage as an lcov tracefile")
    parser.add_argument(
        "--fail-under", type=float, metavar="PERCENT", help="fail if fewer of the patterns are selected"
    )
    parser.add_argument(
        "--ptxas", action="store_true", help="run the `%%if ptxas` lines; LLVM_PTXAS_EXECUTABLE does so too"
    )
    parser.add_argument(
        "--allow-not-modelled", action="store_true", help="count tests that nvisel refuses as unsupported"
    )
    parser.add_argument("--scratch", metavar="DIR", help="keep %%t files and lit's timings in DIR/nvisel-lit")
    parser.add_description_arguments()
    return parser


def _paths_and_options(lit_arguments: list[str]) -> tuple[list[Path], list[str]]:
    """Only lit's own parser can tell a test's name from an option's value."""
    sys.argv = ["nvisel lit", *lit_arguments]
    try:
        names = lit.cl_arguments.parse_args().test_paths
    except SystemExit as request:
        raise SystemExit(int(bool(request.code))) from None
    for name in names:
        if not os.path.exists(name):
            raise error(f"no test or folder '{name}'")
    at = max(at for at in range(len(lit_arguments)) if lit_arguments[at : at + len(names)] == names)
    paths = dict.fromkeys(Path(os.path.abspath(name)) for name in names)
    outermost = [path for path in paths if paths.keys().isdisjoint(path.parents)]
    return outermost, lit_arguments[:at] + lit_arguments[at + len(names) :]


def runner_for(paths: Sequence[Path], scratch: Path, description: Sequence[str]) -> Runner:
    """`description` is as `description_options` gives it."""
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    tool_command = ("lit", _ACT_AS, *description, "--")
    return Runner(root, scratch, cli.main, tool_command, is_for_llvm=is_for_llvm(description))


def main(arguments: list[str]) -> int:
    if arguments[:1] == [_ACT_AS]:
        split = arguments.index("--")
        return act_as(arguments[split + 1], arguments[split + 2 :], arguments[1:split])
    parser = _parser()
    given, lit_arguments = parser.parse_known_args(arguments)
    if not lit_arguments:
        parser.error("name a test or a folder of tests")
    if given.watch and given.format == "json":
        parser.error("--watch has no JSON form")
    paths, lit_options = _paths_and_options(lit_arguments)
    locate(given.td, given.include, given.llvm)  # Its complaints should quote what the user typed.
    checkout = os.environ.pop("NVISEL_LLVM", None)
    description = description_options(given.td, given.include, given.llvm or (None if given.td else checkout))
    # What is loaded here serves the tests only if they ask for it by the same names.
    given.include = []
    parser.parse_args(description, given)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        runner = runner_for(
            paths, Path(os.path.abspath(given.scratch or temporary), "nvisel-lit"), description
        )
        runner.lit_options, runner.allow_not_modelled = lit_options, given.allow_not_modelled
        runner.ptxas = find_ptxas() if given.ptxas or os.environ.get("LLVM_PTXAS_EXECUTABLE") else None
        load, run = partial(description_from, given), partial(_run, given, runner)
        if given.watch:
            main_file = Path(locate(given.td, given.include, given.llvm)[0])
            Watch(runner, paths, main_file, load, run, report).forever()
        return int(not run(load(), paths))


def _refusals(runner: Runner) -> str:
    by_reason = defaultdict(list)
    for _, result in sorted(runner.results.items()):
        if result.not_modelled:
            by_reason[result.not_modelled].append(result.name)
    text = "\nNot modelled:\n" if by_reason else ""
    for reason, names in sorted(by_reason.items(), key=lambda item: (-len(item[1]), item[0])):
        more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        text += f"  {reason}\n    in {', '.join(names[:_NAMES_SHOWN])}{more}\n"
    return text


def _run(given: argparse.Namespace, runner: Runner, description: Description, paths: Sequence[Path]) -> bool:
    is_json = given.format == "json"
    passed = runner.run(paths, report_to=2 if is_json else 1)
    (sys.stderr if is_json else sys.stdout).write(_refusals(runner))
    tests = [
        {"file": str(path), "result": result.code, "not_modelled": result.not_modelled or None}
        for path, result in sorted(runner.results.items())
    ]
    if not (given.coverage or given.lcov or given.fail_under):
        if is_json:
            print(json.dumps({"tests": tests, "coverage": None}, indent=2))
        return passed
    from nvisel.testing import coverage

    measured = coverage.measure(description, runner.selected())
    if is_json:
        print(json.dumps({"tests": tests, "coverage": coverage.as_json(measured)}, indent=2))
    elif given.coverage or given.fail_under:
        coverage.print_report(measured)
    if given.lcov:
        write_output(given.lcov, coverage.lcov(measured))
    if measured.percent < (given.fail_under or 0):
        raise error(
            f"the tests select {measured.selected} of {measured.total} patterns, "
            f"which is under {given.fail_under:g}%"
        )
    return passed
