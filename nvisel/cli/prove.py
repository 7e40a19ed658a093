"""`nvisel prove`: a description in, a verdict on each pattern out. The status is 1 on a refutation."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator

from nvisel.cli.common import add_description_arguments, description_from
from nvisel.cli.findings import add_witness_arguments, counted, list_checks, print_text, save_tests, status
from nvisel.cli.terminal import Parser, write_output
from nvisel.diagnostics import Source, error
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.tools.findings import Finding, by_line, label
from nvisel.tools.prove import CHECKS, Proof, prove
from nvisel.tools.prove.results import VERDICTS

_REASONS_SHOWN = 12


def _parser() -> Parser:
    parser = Parser(
        "prove",
        "Prove that each pattern's PTX means what its DAG means, or show an input for which it does not.",
    )
    list_checks(parser, "verdicts other than proved", CHECKS)
    parser.add_argument(
        "--meanings", action="append", default=[], metavar="FILE", help="say what more intrinsics mean"
    )
    parser.add_argument(
        "--list", action="store_true", help="show the place of each pattern that is not proved"
    )
    add_witness_arguments(parser)
    add_description_arguments(parser)
    return parser


def _is_chosen(record: PatternRecord, only: re.Pattern[str]) -> bool:
    names = (name for root, each in record.written for name in (root, label(each), *each.result.opcodes))
    return any(map(only.search, names))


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


def main(arguments: list[str]) -> int:
    given = _parser().parse_args(arguments)
    description, only = description_from(given), given.only
    records = {
        name: each
        for name, each in pattern_records(description).items()
        if not only or _is_chosen(each, only)
    }
    roots = [root for root in ("", *description.roots) if not only or not root or only.search(root)]
    findings = [
        Finding.unreadable(each, "unmodelled") for root in roots for each in description.examine(root).errors
    ]
    if not records and not findings:
        raise error(f"no pattern matches '{only.pattern}'" if only else "the description has no patterns")
    proofs = prove(description, records, given.jobs, map(Source.read, given.meanings)).values()
    findings += [
        found for each in proofs if (found := each.finding()) and (given.list or found.check == "refuted")
    ]
    groups = by_line(findings, CHECKS)
    if given.format == "json":
        counts: dict[str, int] = {
            verdict: sum(each.judgement.verdict == verdict for each in proofs) for verdict in VERDICTS
        }
        unreadable = [each.as_json() for each in groups if not each.findings[0].subject]
        document: dict[str, object] = {
            **counts,
            "unreadable": unreadable,
            "results": [each.as_json() for each in proofs],
        }
        write_output("-", json.dumps(document, indent=2) + "\n")
    else:
        print_text(groups)
        print(*_summary(proofs, not given.list), sep="\n")
    if given.save:
        save_tests(given.save, groups)
    return status(groups)
