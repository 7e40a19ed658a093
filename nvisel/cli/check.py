"""`nvisel check`: a change to a description in; a verdict, and what the change did, out.

The status is 1 if something new is wrong, or else 2 if a part of the change went unchecked.
"""

from __future__ import annotations

import argparse
import io
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path

from nvisel.cli import update_checks
from nvisel.cli.findings import Report, checking_parser, save_tests
from nvisel.cli.lit import runner_for
from nvisel.cli.parser import Parser
from nvisel.cli.programs import description_options
from nvisel.cli.sides import Choice, Sides, add_side_arguments, new_choice, own_witnesses
from nvisel.diagnostics import NviselError, Source, error
from nvisel.testing.features import find_ptxas
from nvisel.testing.format import TestResult
from nvisel.tools.check import CHECKS, check
from nvisel.tools.check.tests import Suite
from nvisel.tools.diff.comparison import Witnessed
from nvisel.tools.findings import Finding, counted
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.tests import family_test
from nvisel.tools.workers import progress

_USUAL_TESTS = ("../../../test/CodeGen/NVPTX", "../tests/lit")
"""From the folder of the main file: in a checkout, and beside the built-in target."""
_WORDS = {
    "patterns_changed": ("pattern", "changed"),
    "witnesses_compared": ("function", "compiled on both sides"),
    "patterns_proved": ("pattern", "proved"),
    "tests_run": ("test", "run"),
}


def _parser() -> Parser:
    purpose = (
        "Judge what has changed since a revision (default: HEAD). Nothing in the repository is written to."
    )
    parser = checking_parser("check", purpose, CHECKS, "the changed patterns that no test selects")
    add_side_arguments(
        parser, "follow a wrong line to the end, run every test, and show every finding in full"
    )
    parser.add_argument("--tests", metavar="DIR", help="the lit tests (default: a checkout's, or tests/lit)")
    parser.add_argument("--no-tests", action="store_true", help="run no tests")
    parser.add_argument(
        "--meanings", action="append", default=[], metavar="FILE", help="as for `nvisel prove`"
    )
    return parser


def _tests(given: argparse.Namespace, new: Choice) -> str | None:
    if given.tests and not os.path.isdir(given.tests):
        raise error(f"no folder of tests '{given.tests}'")
    usual = (os.path.normpath(os.path.join(os.path.dirname(new.paths[0]), each)) for each in _USUAL_TESTS)
    found = given.tests or next(filter(os.path.isdir, usual), None)
    return os.path.abspath(found) if found and not given.no_tests else None


def _run_tests(sides: Sides, jobs: int | None, side: int, paths: Sequence[Path]) -> Mapping[Path, TestResult]:
    choice = (sides.old, sides.new)[side]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        open(os.devnull, "wb") as nowhere,
    ):
        runner = runner_for(paths, Path(scratch), description_options(choice.td, choice.include, choice.llvm))
        runner.lit_options = [f"-j{jobs}"] if jobs else []
        for _ in progress([0], f"Running {counted(len(paths), 'test')} on the {('old', 'new')[side]} side"):
            choice.load()  # The tests' forks then have it.
            runner.run(paths, nowhere.fileno())
        return runner.results


def _suite(given: argparse.Namespace, sides: Sides, tests: str) -> Suite:
    """The old side's tests are where the new side's are, as seen from its main file."""
    old_home, new_home = (os.path.realpath(os.path.dirname(each.paths[0])) for each in (sides.old, sides.new))
    old = os.path.normpath(os.path.join(old_home, os.path.relpath(os.path.realpath(tests), new_home)))
    return Suite(
        Path(tests),
        Path(old if os.path.isdir(old) else tests),
        partial(_run_tests, sides, given.jobs),
        given.all,
    )


def _new_tests(untested: Sequence[Witnessed], new: Choice) -> Iterator[tuple[str, str]]:
    """One for each intrinsic or node and set of flags, with the checks that `update-checks` writes."""
    families: dict[object, list[Witnessed]] = {}
    for each in untested:
        witness = each.witness
        families.setdefault((each.root, witness if witness.has_module_state else witness.options), []).append(
            each
        )
    for family in families.values():
        name = family[0].root.removeprefix("llvm.").removeprefix("nvvm.").rpartition("::")[2]
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
            draft = Path(folder, "new.ll")
            draft.write_bytes(
                family_test(name, [each.witness for each in family]).encode(errors="surrogateescape")
            )
            failed = update_checks.main([str(draft), *description_options(new.td, new.include, new.llvm)])
            text = Source.read(draft).text
        if not failed:
            yield name.replace("_", "-"), text


def _verdict(report: Report, since: str) -> str:
    errors, unchecked = report.counts["error"], counted(report.counts["unchecked"], "part")
    if errors:
        return f"WRONG: {counted(errors, 'new error')} since {since}" + (
            f", and {unchecked} unchecked" if report.counts["unchecked"] else ""
        )
    if report.counts["unchecked"]:
        return (
            f"UNCHECKED: nothing new is known to be wrong since {since}, but {unchecked} could not be checked"
        )
    return f"OK: nothing new is wrong since {since}"


def main(arguments: list[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    new, since = new_choice(parser, given), given.old or given.rev or "HEAD"
    tests = _tests(given, new)
    own = own_witnesses(given.witness)
    meanings = [*map(Source.read, given.meanings)]
    os.environ.pop("NVISEL_LLVM", None)
    counts: dict[str, int] = {}
    try:
        for _ in progress([0], "Reading the description"):
            new.load()
    except NviselError as problem:
        report = Report(given, [Finding.unreadable(problem, "unchecked")], CHECKS, Sides(new, new))
    else:
        sides = (
            Sides(Choice.of(given, given.old), new)
            if given.old
            else Sides.at(since, new, [tests] if tests else [])
        )
        ptxas = None
        with suppress(NviselError):
            ptxas = Ptxas(find_ptxas())
        (changes,) = (sides.changes() for _ in progress([0], f"Finding what changed since {since}"))
        found = check(
            changes,
            ptxas,
            _suite(given, sides, tests) if tests else None,
            given.only,
            given.jobs,
            own,
            meanings,
            not given.all,
        )
        report, counts = Report(given, found.findings, CHECKS, sides), found.counts
        if given.save:
            save_tests(given.save, list(_new_tests(found.untested, new)))
    verdict = _verdict(report, since)
    done = ", ".join(f"{counted(count, _WORDS[name][0])} {_WORDS[name][1]}" for name, count in counts.items())
    data = {"verdict": verdict, "status": report.status, "unchecked": report.counts["unchecked"], **counts}
    report.show(verdict, data, [verdict], [f"\n{done}"] if done else [], is_brief=not given.all)
    return report.status
