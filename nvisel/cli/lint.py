"""`nvisel lint`: a description in, its faults out, grouped by source line. The status is 1 after an error."""

from __future__ import annotations

import argparse
import io
import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr

from nvisel.cli.common import add_description_arguments, description_from
from nvisel.cli.terminal import Parser, report, write_output
from nvisel.tools.lint import lint
from nvisel.tools.lint.findings import CHECKS, by_line


def _parser() -> Parser:
    parser = Parser("lint", "Find faults in a description's patterns and instructions.")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    rows = [f"  {name:<11}{each.summary}{'' if each.is_default else ' (*)'}" for name, each in CHECKS.items()]
    parser.epilog = "\n".join(["checks (those with a * are off by default):", *rows])
    parser.add_argument("--all", action="store_true", help="run every check")
    for flag, action in (("--enable", "also run"), ("--disable", "do not run")):
        parser.add_argument(
            flag, action="append", default=[], choices=CHECKS, metavar="CHECK", help=f"{action} this check"
        )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_description_arguments(parser)
    return parser


def _progress(items: Sequence[str], title: str) -> Iterable[str]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, title, console=Console(stderr=True), transient=True)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    chosen = {name for name, check in CHECKS.items() if check.is_default or options.all}
    chosen = chosen.union(options.enable).difference(options.disable)
    description = description_from(options)
    groups = by_line(finding for finding in lint(description, _progress) if finding.check in chosen)
    counts = Counter(group.diagnostic.severity for group in groups)
    if options.format == "json":
        findings = [group.as_json() for group in groups]
        document = {"errors": counts["error"], "warnings": counts["warning"], "findings": findings}
        write_output("-", json.dumps(document, indent=2) + "\n")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with redirect_stderr(sys.stdout):  # Here the diagnostics are the output.
            for group in groups:
                report(group.diagnostic)
        total = sum(len(description.examine(root).patterns) for root in description.roots)
        print(
            f"{_counted(counts['error'], 'error')} and {_counted(counts['warning'], 'warning')}"
            f" in {_counted(total, 'pattern')}"
        )
    return int(counts["error"] > 0)
