"""`nvisel diff`: two descriptions in; what they compile differently out.

The status is 1 for a difference other than an addition, or else 2 if a part could not be compared.
"""

from __future__ import annotations

from nvisel.cli.findings import Report, checking_parser
from nvisel.cli.sides import Choice, Sides, add_side_arguments, new_choice, own_witnesses
from nvisel.tools.diff import CHECKS, diff
from nvisel.tools.findings import counted


def main(arguments: list[str]) -> int:
    purpose = "List the witnesses whose PTX or targets differ between two descriptions."
    parser = checking_parser("diff", purpose, CHECKS, "the witnesses that differ")
    parser.add_argument("--opcodes", action="store_true", help="also count other opcodes for the same PTX")
    add_side_arguments(parser, "show every difference in full")
    given = parser.parse_args(arguments)
    if not (given.rev or given.old):
        parser.error("give the old description either as OLD or with --rev")
    new = new_choice(parser, given)
    sides = Sides(Choice.of(given, given.old), new) if given.old else Sides.at(given.rev, new)
    findings, compared = diff(
        sides.changes(given.opcodes), given.only, given.jobs, own_witnesses(given.witness)
    )
    report = Report(given, findings, CHECKS, sides)
    errors, added, unseen = (
        sum(len(each.findings) for each in report.groups if each.kind == kind)
        for kind in ("error", "note", "unchecked")
    )
    verdict = (
        f"{counted(errors, 'difference')} and {counted(added, 'addition')} (witnesses compiled: {compared})"
    )
    verdict += f"; {counted(unseen, 'part')} could not be compared" if unseen else ""
    report.show(verdict, {"witnesses_compared": compared}, [verdict], is_brief=not given.all)
    report.save(given.save)
    return report.status
