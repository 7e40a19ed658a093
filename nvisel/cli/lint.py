"""`nvisel lint`: a description in, its faults out, grouped by source line. The status is 1 after an error."""

from __future__ import annotations

from nvisel.cli.common import add_description_arguments, description_from
from nvisel.cli.findings import counted, list_checks, print_json, print_text, status, tally
from nvisel.cli.terminal import Parser
from nvisel.target.inventory import pattern_records
from nvisel.tools.findings import by_line
from nvisel.tools.lint import CHECKS, lint


def _parser() -> Parser:
    parser = Parser("lint", "Find faults in a description's patterns and instructions.")
    list_checks(parser, "checks (those with a * are off by default)", CHECKS)
    parser.add_argument("--all", action="store_true", help="run every check")
    for flag, action in (("--enable", "also run"), ("--disable", "do not run")):
        parser.add_argument(
            flag, action="append", default=[], choices=CHECKS, metavar="CHECK", help=f"{action} this check"
        )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_description_arguments(parser)
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    chosen = {name for name, check in CHECKS.items() if check.is_default or options.all}
    chosen = chosen.union(options.enable).difference(options.disable)
    description = description_from(options)
    groups = by_line((finding for finding in lint(description) if finding.check in chosen), CHECKS)
    if options.format == "json":
        print_json(groups, {})
    else:
        print_text(groups)
        print(f"{tally(groups)} in {counted(len(pattern_records(description)), 'pattern')}")
    return status(groups)
