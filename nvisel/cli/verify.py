"""`nvisel verify`: a description in, what ptxas and llc have against it out. The status is 1 on an error."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence

from nvisel.cli.common import add_description_arguments, description_from
from nvisel.cli.findings import (
    add_witness_arguments,
    counted,
    list_checks,
    print_json,
    print_text,
    save_tests,
    status,
    tally,
)
from nvisel.cli.terminal import Parser
from nvisel.diagnostics import listed
from nvisel.testing.features import find_ptxas
from nvisel.tools.findings import Group, by_line
from nvisel.tools.verify import CHECKS, Report, verify
from nvisel.tools.verify.llc import Llc
from nvisel.tools.verify.programs import find_program
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.tests import assembling_test


def _parser() -> Parser:
    parser = Parser("verify", "Write a witness for each pattern, and put it through ptxas and a real llc.")
    list_checks(parser, "checks", CHECKS)
    parser.add_argument("--llc", metavar="PATH", help="also compare with this llc")
    parser.add_argument("--no-ptxas", action="store_true", help="assemble nothing")
    parser.add_argument(
        "--list", action="store_true", help="list every witness, and save them all with --save"
    )
    parser.add_argument(
        "--disable",
        action="append",
        default=[],
        choices=CHECKS,
        metavar="CHECK",
        help="leave out these findings",
    )
    add_witness_arguments(parser)
    add_description_arguments(parser)
    return parser


def _coverage(report: Report) -> dict[str, dict[str, int]]:
    """A pattern has a witness if any of its alternatives has."""
    kinds: dict[str, dict[object, bool]] = {"patterns": {}, "intrinsic_patterns": {}, "stand_in_cases": {}}
    for subject, witness in zip(report.subjects, report.witnesses, strict=True):
        found, key = kinds["patterns" if subject.pattern else "stand_in_cases"], subject.pattern or subject
        found[key.name] = found.get(key.name, False) or bool(witness)
        if subject.pattern and subject.root.startswith("llvm."):
            kinds["intrinsic_patterns"][key.name] = found[key.name]
    return {kind: {"total": len(found), "witnessed": sum(found.values())} for kind, found in kinds.items()}


def _summary(report: Report, has_ptxas: bool) -> Iterator[str]:
    patterns, intrinsics, stand_ins = (
        "{witnessed} of {total}".format(**each) for each in _coverage(report).values()
    )
    yield f"witnesses: {patterns} patterns ({intrinsics} for intrinsics), {stand_ins} cases of stand-ins"
    yield f"ptxas: {counted(report.assembled, 'edge')} checked" if has_ptxas else "ptxas: not run"
    if report.unchecked:
        names = sorted(report.unchecked, key=lambda name: (len(name.rstrip("af")), name))
        edges = counted(report.unchecked.total(), "edge")
        yield f"not checked: {edges} on {listed(names)}, which this ptxas lacks"
    if report.compared:
        yield f"llc: {counted(report.compared, 'compilation')} compared"


def _witness_tests(report: Report) -> Iterable[tuple[str, str]]:
    for subject, witness in zip(report.subjects, report.witnesses, strict=True):
        if witness:
            yield (
                subject.name,
                assembling_test(f"A witness for {subject.name}", witness, witness.options.mcpu),
            )


def _show(report: Report, groups: Sequence[Group], given: argparse.Namespace) -> None:
    witnesses = [
        (subject, witness)
        for subject, witness in zip(report.subjects, report.witnesses, strict=True)
        if witness and given.list
    ]
    if given.format == "json":
        edges = {"checked": report.assembled, "not_checked": dict(sorted(report.unchecked.items()))}
        rows = [
            {"subject": subject.name, "flags": each.flags, "ir": each.text} for subject, each in witnesses
        ]
        summary = {**_coverage(report), "edges": edges, "compared_with_llc": report.compared}
        print_json(groups, summary | ({"witnesses": rows} if given.list else {}))
        return
    print_text(groups)
    for subject, witness in witnesses:
        print(f"; {subject.name}: {' '.join(witness.flags)}\n{witness.text}")
    print(*_summary(report, not given.no_ptxas), tally(groups), sep="\n")


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    ptxas = None if given.no_ptxas else Ptxas(find_ptxas("give --no-ptxas"))
    llc = Llc(find_program(given.llc, "--llc takes the path of an llc")) if given.llc else None
    report = verify(description_from(given), ptxas, llc, given.only, given.jobs)
    groups = by_line((each for each in report.findings if each.check not in given.disable), CHECKS)
    _show(report, groups, given)
    if given.save:
        save_tests(given.save, groups, _witness_tests(report) if given.list else ())
    return status(groups)
