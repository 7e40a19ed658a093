"""`nvisel prove`: a description in, a verdict on each pattern out. The status is 1 on a refutation."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from nvisel.cli.findings import FIXED, Report, checking_parser
from nvisel.cli.parser import Parser, description_from
from nvisel.cli.sides import Choice, Sides
from nvisel.diagnostics import Source, error
from nvisel.target.description import Description
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.tools.findings import Finding, counted, label
from nvisel.tools.prove import CHECKS, Proof, prove
from nvisel.tools.prove.results import VERDICTS
from nvisel.tools.witness.subjects import is_chosen

_REASONS_SHOWN = 12


def _parser() -> Parser:
    purpose = (
        "Prove that each pattern's PTX means what its DAG means, or show an input for which it does not."
    )
    parser = checking_parser("prove", purpose, CHECKS, "an input for each refutation")
    parser.add_argument(
        "--meanings", action="append", default=[], metavar="FILE", help="say what more intrinsics mean"
    )
    parser.add_argument(
        "--list", action="store_true", help="show the place of each pattern that is not proved"
    )
    return parser


def _summary(proofs: Collection[Proof], lists_reasons: bool) -> Iterator[str]:
    judged = [each.judgement for each in proofs]
    reasons = Counter(
        (each.verdict, each.reason) for each in judged if each.verdict in ("tested", "unmodelled")
    )
    for (verdict, reason), count in reasons.most_common(_REASONS_SHOWN if lists_reasons else 0):
        yield f"{count:>5} {verdict}: {reason.removeprefix('not modelled: ')}"
    if lists_reasons and len(reasons) > _REASONS_SHOWN:
        yield f"      and {len(reasons) - _REASONS_SHOWN} more reasons, which --list shows"
    counts = Counter(each.verdict for each in judged)
    yield f"{counted(len(judged), 'pattern')}: " + ", ".join(f"{counts[each]} {each}" for each in VERDICTS)


def _judged(
    description: Description,
    records: Mapping[str, PatternRecord],
    roots: Iterable[str],
    given: argparse.Namespace,
) -> tuple[list[Proof], list[Finding]]:
    roots = [root for root in roots if not given.only or not root or given.only.search(root)]
    findings = [
        Finding.unreadable(each, "unmodelled") for root in roots for each in description.examine(root).errors
    ]
    proofs = list(prove(description, records, given.jobs, map(Source.read, given.meanings)).values())
    return proofs, findings + [
        found for each in proofs if (found := each.finding()) and (given.list or found.check == "refuted")
    ]


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    sides, only = Sides.at(given.rev, Choice.of(given)) if given.rev else None, given.only
    if sides:
        changes = sides.changes()
        (before, old), (proofs, new) = (
            _judged(each, changes.records(side, only, changes.roots), changes.roots, given)
            for side, each in enumerate(changes.descriptions)
        )
        findings = changes.since(old, new, lambda each: f"{each.subject} {each.cause or each.message}")
        known = {(each.root, each.judgement.cause) for each in before if each.judgement.verdict == "refuted"}
        fresh = {each.subject for each in findings if each.check == "refuted"}
        proofs = [
            each
            for each in proofs
            if (each.root, each.judgement.cause) not in known or label(each.pattern) in fresh
        ]
    else:
        description = description_from(given)
        records = {name: each for name, each in pattern_records(description).items() if is_chosen(each, only)}
        proofs, findings = _judged(description, records, ("", *description.roots), given)
        if not records and not findings:
            raise error(f"no pattern matches '{only.pattern}'" if only else "the description has no patterns")
    report = Report(given, findings, CHECKS | FIXED, sides)
    counts: dict[str, int] = {
        verdict: sum(each.judgement.verdict == verdict for each in proofs) for verdict in VERDICTS
    }
    unreadable = [each.as_json() for each in report.groups if not each.findings[0].subject]
    results = [
        each.as_json() | {"places": [f"{report.path(s.source.name)}:{s.line}" for s in each.places]}
        for each in (proofs if given.format == "json" else ())
    ]
    summary = list(_summary(proofs, not given.list))
    report.show(summary[-1], {**counts, "unreadable": unreadable, "results": results}, after=summary)
    report.save(given.save)
    return report.status
