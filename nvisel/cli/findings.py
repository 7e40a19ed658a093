"""What the commands that check a description share: their options, and a report in any of four formats."""

from __future__ import annotations

import argparse
import io
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stderr
from functools import cache
from typing import TYPE_CHECKING

import attrs

from nvisel.cli.parser import Parser
from nvisel.cli.terminal import report, write_output
from nvisel.diagnostics import Diagnostic, Source, Span, error
from nvisel.files import replace_file
from nvisel.target.loading import locate
from nvisel.tools.findings import Check, Finding, Group, by_line, counted
from nvisel.tools.revisions import repository_of, within

if TYPE_CHECKING:
    from nvisel.cli.sides import Sides

FIXED = {"fixed": Check("note", "with --rev: a finding that is gone")}
_KINDS = ("error", "unchecked", "warning", "note")
_GROUPS_IN_FULL, _CAUSES_A_CHECK, _WIDTH = 6, 4, 150


def _expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as problem:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {problem}") from None


def checking_parser(command: str, purpose: str, checks: Mapping[str, Check], saves: str = "") -> Parser:
    """Its help ends with a row for each check. A command that has witnesses says what it `saves`."""
    parser, width = Parser(command, purpose), max(map(len, checks)) + 2
    rows = [
        f"  {name:<{width}}{each.summary}{'' if each.is_default else ' (off by default)'}"
        for name, each in checks.items()
    ]
    parser.formatter_class, parser.epilog = (
        argparse.RawDescriptionHelpFormatter,
        "\n".join(["checks:", *rows]),
    )
    parser.add_argument("--rev", metavar="REVISION", help="report only what has changed since a git revision")
    parser.add_argument("--format", choices=("text", "json", "github", "sarif"), default="text")
    if saves:
        parser.add_argument(
            "--only", type=_expression, metavar="REGEX", help="pick by intrinsic, node or opcode"
        )
        parser.add_argument("--save", metavar="DIR", help=f"write {saves} there, as lit tests")
        parser.add_argument(
            "-j", "--jobs", type=int, metavar="N", help="processes (default: one for each core)"
        )
    parser.add_description_arguments()
    return parser


def _renamed(finding: Finding, rename: Callable[[Span | None], Span | None]) -> Finding:
    def moved(each: Diagnostic) -> Diagnostic:
        return each._replace(span=rename(each.span), notes=tuple(map(moved, each.notes)))

    return attrs.evolve(finding, span=rename(finding.span), notes=tuple(map(moved, finding.notes)))


class Report:
    """Findings, grouped by line. Paths start at the repository, except in plain text or JSON of one side."""

    def __init__(
        self,
        given: argparse.Namespace,
        findings: Iterable[Finding],
        checks: Mapping[str, Check],
        sides: Sides | None = None,
    ) -> None:
        self._format, self._checks, self._sides = given.format, checks, sides
        main = sides.new.paths[0] if sides else locate(given.td, given.include, given.llvm)[0]
        self._top = repository_of(main) if sides or given.format in ("github", "sarif") else None
        source = cache(lambda name, text: Source(self.path(name), text))

        def rename(span: Span | None) -> Span | None:
            return span and span._replace(source=source(span.source.name, span.source.text))

        self.groups = by_line((_renamed(each, rename) for each in findings), checks)
        self.counts = Counter(each.kind for each in self.groups)
        if sides:
            self.groups.sort(
                key=lambda each: (_KINDS.index(each.kind), [*checks].index(each.findings[0].check))
            )

    def path(self, name: str) -> str:
        sides = self._sides
        if sides and sides.revision and (inner := within(sides.extracted, name)):
            return f"{sides.revision}:{inner}"
        return (self._top and within(self._top, name)) or name

    @property
    def status(self) -> int:
        return 1 if self.counts["error"] else 2 if self.counts["unchecked"] else 0

    @property
    def tally(self) -> str:
        warnings = self.counts["warning"] + self.counts["unchecked"]
        return f"{counted(self.counts['error'], 'error')} and {counted(warnings, 'warning')}"

    def show(
        self,
        verdict: str,
        data: Mapping[str, object],
        before: Sequence[str] = (),
        after: Sequence[str] = (),
        is_brief: bool = False,
    ) -> None:
        """`data` is for JSON, and `before` and `after` are the lines around the findings in text."""
        prefix = f"{self._sides.revision}:" if self._sides and self._sides.revision else ""
        if self._format == "text":
            self._print(before, after, is_brief)
        elif self._format == "json":
            totals = {
                "errors": self.counts["error"],
                "warnings": self.counts["warning"] + self.counts["unchecked"],
            }
            findings = [each.as_json() for each in self.groups]
            write_output("-", json.dumps({**totals, **data, "findings": findings}, indent=2) + "\n")
        else:
            from nvisel.cli import formats

            if self._format == "sarif":
                write_output(
                    "-",
                    json.dumps(formats.sarif(verdict, self.groups, self._checks, prefix), indent=2) + "\n",
                )
                return
            write_output("-", "".join(f"{line}\n" for line in formats.workflow_commands(self.groups, prefix)))
            summary = "".join(f"{line}\n" for line in formats.markdown("nvisel", verdict, self.groups))
            if path := os.environ.get("GITHUB_STEP_SUMMARY"):
                with open(path, "a", encoding="utf-8") as stream:
                    stream.write(summary)
            write_output("-", f"nvisel: {verdict}\n" if path else summary)

    def _print(self, before: Sequence[str], after: Sequence[str], is_brief: bool) -> None:
        """A brief report has its first few groups in full, and a line for each cause of the rest."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        in_full = self.groups
        if is_brief and in_full[_GROUPS_IN_FULL:]:
            in_full = [each for each in in_full if each.kind == "error"]
            in_full = (
                in_full[: 1 if in_full[_GROUPS_IN_FULL:] else _GROUPS_IN_FULL]
                if len(self.groups) < 100
                else []
            )
        sys.stdout.writelines(f"{line}\n" for line in before)
        with redirect_stderr(sys.stdout):  # Here the diagnostics are the output.
            for group in in_full:
                print(end="\n" if is_brief else "")
                report(group.brief if is_brief else group.diagnostic)
        if rest := self.groups[len(in_full) :]:
            print(
                *_by_cause(rest),
                "\n--all shows each of these in full, and --only picks among them.",
                sep="\n",
            )
        sys.stdout.writelines(f"{line}\n" for line in after)

    def save(self, folder: str | None, more: Iterable[tuple[str, str]] = ()) -> None:
        """The first test of each group, and `more`, which pairs names with texts."""
        firsts = [group.findings[0] for group in self.groups]
        if folder:
            save_tests(
                folder,
                [*((f"{each.check}-{each.subject}", each.test) for each in firsts if each.test), *more],
            )


def _by_cause(groups: Sequence[Group]) -> Iterable[str]:
    causes: dict[tuple[str, str, str], dict[str, list[Finding]]] = {}
    for group in groups:
        heading = group.kind, group.findings[0].check, group.check.summary
        causes.setdefault(heading, {}).setdefault(group.findings[0].cause, []).extend(group.findings)
    for (kind, check, summary), own in causes.items():
        yield f"\n{kind}: {summary} [{check}]"
        largest = sorted(own.values(), key=len, reverse=True)
        for first, *others in largest[:_CAUSES_A_CHECK]:
            place = f"{first.span.short_place}: " if first.span else ""
            line = f"{len(others) + 1:6}  {place}{' '.join(first.message.split())}"
            yield line[:_WIDTH] + ("..." if line[_WIDTH:] else "")
        if rest := largest[_CAUSES_A_CHECK:]:
            yield f"{sum(map(len, rest)):6}  of {counted(len(rest), 'other cause')}"


def save_tests(folder: str, tests: Sequence[tuple[str, str]]) -> None:
    """Each has a name and a text. A file with other content is never replaced."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as problem:
        raise error(f"cannot make the folder '{folder}': {problem.strerror}") from None
    for name, text in tests:
        words = re.findall(r"[a-z0-9_]+", name.lower().replace("the pattern ", "").replace("-for ", "-"))
        stem, number = os.path.join(folder, "-".join(words)[:100]), 1
        while (
            os.path.exists(path := f"{stem}.{number}.ll" if number > 1 else f"{stem}.ll")
            and Source.read(path).text != text
        ):
            number += 1
        replace_file(path, text.encode(errors="surrogateescape"))
    print(f"{counted(len(tests), 'test')} saved in {folder}", file=sys.stderr)
