"""A report in; the same for GitHub Actions, or as SARIF 2.1.0, out. Users' text stays text in both."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from urllib.parse import quote

from nvisel.diagnostics import Span, printable
from nvisel.tools.findings import Check, Group

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_ROWS_IN_A_SUMMARY = 100


_printable = partial(printable, keep="\n")


def _text(group: Group) -> str:
    """The message and its notes, without the source lines, which a viewer shows itself."""
    notes = [f"{each.span}: {each.message}" if each.span else each.message for each in group.diagnostic.notes]
    return _printable("\n".join([group.diagnostic.message, *notes]))


def _place(group: Group, old_prefix: str) -> Span | None:
    """A group's span, unless it is in the old revision, whose files a viewer does not have."""
    span = group.findings[0].span
    return None if not span or (old_prefix and span.source.name.startswith(old_prefix)) else span


def workflow_commands(groups: Sequence[Group], old_prefix: str) -> Iterator[str]:
    def escaped(text: str, more: str = "") -> str:
        return re.sub(f"[%\r\n{more}]", lambda each: f"%{ord(each[0]):02X}", text)

    for group in groups:
        span, fields = _place(group, old_prefix), {"title": f"nvisel: {group.findings[0].check}"}
        if span:
            fields |= {"file": _printable(span.source.name), "line": str(span.line), "col": str(span.column)}
        properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in fields.items())
        yield f"::{_COMMANDS[group.check.severity]} {properties}::{escaped(_text(group))}"


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~!$@]|:(?=//)", r"\\\g<0>", _printable(text).replace("\n", " "))


def markdown(title: str, verdict: str, groups: Sequence[Group]) -> Iterator[str]:
    """A job summary. No line starts with users' text, which a runner could take for a command."""
    yield from (f"### {title}", "", f"**{_in_markdown(verdict)}**", "")
    shown = groups[:_ROWS_IN_A_SUMMARY]
    if shown:
        yield from ("| Kind | Check | Place | Finding |", "|---|---|---|---|")
    for group in shown:
        first, *others = group.findings
        place = f"{first.span.source.name}:{first.span.line}" if first.span else ""
        more = f" (and {len(others)} more)" if others else ""
        cells = group.kind, first.check, place, first.message + more
        yield f"| {' | '.join(map(_in_markdown, cells))} |"
    if groups[len(shown) :]:
        yield from ("", f"And {len(groups) - len(shown)} more.")
    for first in (each.findings[0] for each in shown if any(each.findings[0].sides)):
        lines = [
            f"{sign} {_printable(line)}"
            for sign, side in zip("-+", first.sides, strict=True)
            for line in side
        ]
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(lines)))])
        yield from ("", f"PTX of {_in_markdown(first.subject)}:", "", f"{fence}diff", *lines, fence)


def _location(span: Span) -> dict[str, object]:
    name = span.source.name
    uri = quote(name, errors="surrogateescape")
    artifact = {"uri": f"file://{uri}"} if name.startswith("/") else {"uri": uri, "uriBaseId": "%SRCROOT%"}
    region = {"startLine": span.line, "startColumn": span.column}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def sarif(
    verdict: str, groups: Sequence[Group], checks: Mapping[str, Check], old_prefix: str
) -> dict[str, object]:
    def message(text: str) -> dict[str, str]:
        """Braces would be placeholders, and brackets a link."""
        return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}

    rules = [
        {
            "id": name,
            "shortDescription": message(each.summary),
            "defaultConfiguration": {"level": each.severity},
        }
        for name, each in checks.items()
    ]
    results = [
        {
            "ruleId": group.findings[0].check,
            "level": group.check.severity,
            "message": message(_text(group)),
            "locations": [_location(span)] if (span := _place(group, old_prefix)) else [],
        }
        for group in groups
    ]
    run = {
        "tool": {"driver": {"name": "nvisel", "version": version("nvisel"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"verdict": verdict},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
