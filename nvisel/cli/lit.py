"""`nvisel lit`: regression tests in, lit's report and pattern coverage out.

`nvisel lit --act-as` is internal. It is what the programs that RUN lines name (`llc`, `FileCheck`) are.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

from nvisel import cli
from nvisel.cli import common, llc
from nvisel.cli.terminal import Parser, report, write_output
from nvisel.diagnostics import NotModelledError, error, not_modelled
from nvisel.target.description import Description
from nvisel.target.store.loading import locate
from nvisel.testing import filecheck, journal
from nvisel.testing.descriptions import description_options, names_description
from nvisel.testing.features import find_ptxas
from nvisel.testing.runner import Runner, common_root, named_paths
from nvisel.testing.suite import Settings
from nvisel.testing.watch import Watch

_ACT_AS = "--act-as"
_TAKE_THE_DESCRIPTION = ("llc", "explain", "dag", "matrix", "lint", "verify", "run", "update-checks")


def _parser() -> Parser:
    parser = Parser("lit", "Run regression tests under LLVM's lit, with nvisel as llc.")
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
    common.add_description_arguments(parser)
    return parser


def main(arguments: list[str]) -> int:
    if arguments[:1] == [_ACT_AS]:
        split = arguments.index("--")
        return _act_as(arguments[split + 1], arguments[split + 2 :], arguments[1:split])
    parser = _parser()
    given, lit_arguments = parser.parse_known_args(arguments)
    if not lit_arguments:
        parser.error("name a test or a folder of tests")
    if given.watch and given.format == "json":
        parser.error("--watch has no JSON form")
    paths = named_paths(lit_arguments)
    locate(given.td, given.include, given.llvm)  # Its complaints should quote what the user typed.
    checkout = os.environ.pop("NVISEL_LLVM", None)
    description = description_options(given.td, given.include, given.llvm or (None if given.td else checkout))
    # What is loaded here serves the tests only if they ask for it by the same names.
    given.include = []
    parser.parse_args(description, given)
    ptxas = find_ptxas() if given.ptxas or os.environ.get("LLVM_PTXAS_EXECUTABLE") else None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(os.path.abspath(given.scratch or temporary), "nvisel-lit")
        try:
            scratch.mkdir(parents=True, exist_ok=True)
        except OSError as problem:
            raise error(f"cannot make '{scratch}': {problem.strerror}") from None
        tool_command = ("lit", _ACT_AS, *description, "--")
        settings = Settings(
            common_root(paths), scratch, cli.main, tool_command, ptxas, given.allow_not_modelled
        )
        runner = Runner(settings, lit_arguments)
        load, run = partial(common.description_from, given), partial(_run, given, runner)
        if given.watch:
            main_file = Path(locate(given.td, given.include, given.llvm)[0])
            Watch(runner, paths, main_file, load, run, report).forever()
        return int(not run(load(), paths))


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """By descriptor, as a fork that acts as llc still needs `sys.stdout` to be descriptor 1."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _run(given: argparse.Namespace, runner: Runner, description: Description, paths: Sequence[Path]) -> bool:
    is_json = given.format == "json"
    with _output_to_standard_error() if is_json else nullcontext():
        passed = runner.run(paths, description)
    if not (given.coverage or given.lcov or given.fail_under):
        if is_json:
            print(json.dumps({"tests": runner.results(), "coverage": None}, indent=2))
        return passed
    from nvisel.testing import coverage

    measured = coverage.measure(description, runner.selected())
    if is_json:
        print(json.dumps({"tests": runner.results(), "coverage": coverage.as_json(measured)}, indent=2))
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


def _act_as(program: str, arguments: list[str], description: list[str]) -> int:
    if program == "FileCheck":
        return _filecheck(arguments)
    with journal.recording() as entry:
        if program == "nvisel":
            command, arguments = "".join(arguments[:1]), arguments[1:]
        elif program in ("llc", "nvisel-llc"):
            command = "llc"
        else:
            raise not_modelled(f"the program '{program}'; give lit `--path DIR` to use LLVM's")
        if command not in _TAKE_THE_DESCRIPTION:
            return cli.main([command, *arguments])
        if names_description(arguments):
            return _command(command, arguments, None)  # Its patterns are not those being counted.
        return _command(command, [*description, *arguments], entry)


def _filecheck(arguments: list[str]) -> int:
    try:
        failures = filecheck.check(arguments)
    except NotModelledError:
        with journal.recording():  # Any other entry would hide the refusal of the llc that it checks.
            raise
    for failure in failures:
        report(failure.diagnostic)
    return int(bool(failures))


def _command(name: str, arguments: list[str], entry: journal.Entry | None) -> int:
    if name == "llc":
        return llc.main(arguments, entry)
    return int(import_module(f"nvisel.cli.{name.replace('-', '_')}").main(arguments))
