"""`nvisel verify`: a description in, what ptxas and llc have against it out.

The status is 1 on an error, or else 2 if nothing could be checked.
"""

from __future__ import annotations

from collections.abc import Iterator

from nvisel.cli.findings import FIXED, Report, checking_parser
from nvisel.cli.parser import Parser, description_from
from nvisel.cli.sides import Choice, Sides
from nvisel.diagnostics import listed
from nvisel.programs import find_program
from nvisel.testing.features import find_ptxas
from nvisel.tools.findings import counted
from nvisel.tools.verify import CHECKS, Verification, verify
from nvisel.tools.verify.llc import Llc
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.tests import assembling_test


def _parser() -> Parser:
    purpose = "Write a witness for each pattern, and put it through ptxas and a real llc."
    parser = checking_parser("verify", purpose, CHECKS, "each finding's witness")
    parser.add_argument("--llc", metavar="PATH", help="also compare with this llc")
    parser.add_argument("--no-ptxas", action="store_true", help="assemble nothing")
    parser.add_argument(
        "--list", action="store_true", help="list every witness, and save them all with --save"
    )
    parser.add_argument(
        "--disable", action="append", default=[], choices=CHECKS, metavar="CHECK", help="leave out these"
    )
    return parser


def _coverage(report: Verification) -> dict[str, dict[str, int]]:
    """A pattern has a witness if any of its alternatives has."""
    kinds: dict[str, dict[object, bool]] = {"patterns": {}, "intrinsic_patterns": {}, "stand_in_cases": {}}
    for subject, witness in zip(report.subjects, report.witnesses, strict=True):
        found, key = kinds["patterns" if subject.pattern else "stand_in_cases"], subject.pattern or subject
        found[key.name] = found.get(key.name, False) or bool(witness)
        if subject.pattern and subject.root.startswith("llvm."):
            kinds["intrinsic_patterns"][key.name] = found[key.name]
    return {kind: {"total": len(found), "witnessed": sum(found.values())} for kind, found in kinds.items()}


def _summary(report: Verification, has_ptxas: bool) -> Iterator[str]:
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


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    ptxas = None if given.no_ptxas else Ptxas(find_ptxas("give --no-ptxas"))
    llc = Llc(find_program(given.llc, "--llc takes the path of an llc")) if given.llc else None
    sides = Sides.at(given.rev, Choice.of(given)) if given.rev else None
    if sides:
        changes = sides.changes()
        roots = changes.reached_roots()
        old, found = (
            verify(each, ptxas, llc, given.only, given.jobs, roots) for each in changes.descriptions
        )
        findings = changes.since(old.findings, found.findings)
    else:
        found = verify(description_from(given), ptxas, llc, given.only, given.jobs)
        findings = found.findings
    report = Report(
        given, [each for each in findings if each.check not in given.disable], CHECKS | FIXED, sides
    )
    pairs = zip(found.subjects, found.witnesses, strict=True)
    shown = [(subject.name, witness) for subject, witness in pairs if witness and given.list]
    edges = {"checked": found.assembled, "not_checked": dict(sorted(found.unchecked.items()))}
    data: dict[str, object] = {**_coverage(found), "edges": edges, "compared_with_llc": found.compared}
    if given.list:
        data["witnesses"] = [{"subject": name, "flags": each.flags, "ir": each.text} for name, each in shown]
    is_idle = not any(found.witnesses) or (ptxas and not found.assembled and not found.compared)
    is_unchecked = bool(is_idle and (found.subjects or not sides))
    verdict = report.tally + (", but nothing could be checked" if is_unchecked else "")
    texts = [f"; {name}: {' '.join(each.flags)}\n{each.text}" for name, each in shown]
    report.show(verdict, data, after=[*texts, *_summary(found, bool(ptxas)), verdict])
    report.save(
        given.save,
        ((name, assembling_test(f"A witness for {name}", each, each.options.mcpu)) for name, each in shown),
    )
    return report.status or 2 * is_unchecked
