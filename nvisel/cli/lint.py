"""`nvisel lint`: a description in, its faults out, grouped by source line. The status is 1 after an error."""

from __future__ import annotations

from nvisel.cli.findings import FIXED, Report, checking_parser
from nvisel.cli.parser import description_from
from nvisel.cli.sides import Choice, Sides
from nvisel.target.inventory import pattern_records
from nvisel.tools.findings import counted
from nvisel.tools.lint import CHECKS, lint


def main(arguments: list[str]) -> int:
    parser = checking_parser("lint", "Find faults in a description's patterns and instructions.", CHECKS)
    parser.add_argument("--all", action="store_true", help="run every check")
    for flag, action in (("--enable", "also run"), ("--disable", "do not run")):
        parser.add_argument(
            flag, action="append", default=[], choices=CHECKS, metavar="CHECK", help=f"{action} this check"
        )
    given = parser.parse_args(arguments)
    chosen = {name for name, check in CHECKS.items() if check.is_default or given.all}
    chosen = chosen.union(given.enable).difference(given.disable)
    sides = Sides.at(given.rev, Choice.of(given)) if given.rev else None
    if sides:
        changes, scope = sides.changes(), f"since {given.rev}"
        findings = changes.new_lint(chosen, changes.roots, changes.instructions)
    else:
        description = description_from(given)
        findings = [each for each in lint(description) if each.check in chosen]
        scope = f"in {counted(len(pattern_records(description)), 'pattern')}"
    report = Report(given, findings, CHECKS | FIXED, sides)
    report.show(verdict := f"{report.tally} {scope}", {}, after=[verdict])
    return report.status
