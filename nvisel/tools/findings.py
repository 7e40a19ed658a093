"""What a check reports, and how the findings that one source line causes become one entry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Self

from attrs import evolve, frozen

from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, Severity, Span, listed, note
from nvisel.target.model import Pattern

_NAMES_SHOWN = 4
_LINE_SHOWN = 160
_COLUMN, _ROWS_SHOWN = 50, 8
_UNSHOWN = ("; CHECK", "; RUN: %if")


@frozen
class Check:
    severity: Severity
    summary: str
    is_default: bool = True
    is_gap: bool = False
    """Whether it says that something went unchecked."""


@frozen
class Finding:
    check: str
    subject: str
    """The instruction, intrinsic or pattern concerned."""
    message: str
    span: Span | None
    notes: tuple[Diagnostic, ...] = ()
    test: str = ""
    """A lit test that shows it."""
    cause: str = ""
    """Findings with different causes stay apart, even on one line."""
    sides: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    """The lines of PTX that only the old description gives, and those that only the new one gives."""

    @classmethod
    def of(cls, check: str, pattern: Pattern, message: str, *notes: Diagnostic) -> Self:
        return cls(check, label(pattern), message, pattern.span, (*notes, *pattern.trail))

    @classmethod
    def unreadable(cls, problem: NviselError, unmodelled: str) -> Self:
        """An `invalid` record. The check is `unmodelled` instead if it is nvisel that falls short."""
        _, message, span, notes = problem.diagnostic
        return cls(
            unmodelled if isinstance(problem, NotModelledError) else "invalid", "", message, span, notes
        )

    def as_fixed(self) -> Self:
        """For one that only the old side has."""
        message = f"no longer so: {self.message}"
        return evolve(self, check="fixed", message=message, notes=(), test="", cause=self.check)

    def as_json(self) -> dict[str, object]:
        optional = {"test": self.test, "old": self.sides[0], "new": self.sides[1]}
        return {"subject": self.subject, "message": self.message} | {k: v for k, v in optional.items() if v}


def _side_by_side(old: Sequence[str], new: Sequence[str]) -> Diagnostic:
    def column(line: str) -> list[str]:
        """A long opcode is broken before a dot."""
        words = re.findall(r"\.?[^. ]* ?", line)
        rows = [""]
        for word in words:
            rows[-1:] = [rows[-1] + word] if len(rows[-1] + word) <= _COLUMN else [rows[-1], f"  {word}"]
        return rows

    if not old or not new:
        lines = [each[:_LINE_SHOWN] for each in (old or new)[:_ROWS_SHOWN]]
        return note("\n    ".join(["its PTX had:" if old else "its PTX now has:", *lines]))
    pairs = list(zip_longest(old, new, fillvalue=""))
    rows = [row for a, b in pairs[:_ROWS_SHOWN] for row in zip_longest(column(a), column(b), fillvalue="")]
    rows = [("before", "after"), *rows, *([("...", "...")] if pairs[_ROWS_SHOWN:] else [])]
    return note("\n    ".join(["its PTX:", *(f"{a:{_COLUMN}} | {b}".rstrip() for a, b in rows)]))


@frozen
class Group:
    """The findings of one check on one line. A multiclass can make hundreds."""

    check: Check
    findings: tuple[Finding, ...]

    @property
    def kind(self) -> str:
        return "unchecked" if self.check.is_gap else self.check.severity

    def _diagnostic(self, notes: Sequence[Diagnostic]) -> Diagnostic:
        first, *others = self.findings
        shown = [*([_side_by_side(*first.sides)] if any(first.sides) else []), *notes]
        if others:
            names = [each.subject for each in others if each.subject not in ("", first.subject)]
            which = f": {listing(list(dict.fromkeys(names)))}" if names else ""
            shown.append(note(f"{len(others)} more from this line{which}"))
        message = f"{'not checked: ' if self.check.is_gap else ''}{first.message} [{first.check}]"
        return Diagnostic(self.check.severity, message, first.span, tuple(shown))

    @property
    def brief(self) -> Diagnostic:
        """Without its witness, and without the notes that point to other lines."""
        return self._diagnostic([each for each in self.findings[0].notes if not each.span])

    @property
    def diagnostic(self) -> Diagnostic:
        first = self.findings[0]
        lines = [line for line in first.test.splitlines()[1:] if line and not line.startswith(_UNSHOWN)]
        shown = [line[:_LINE_SHOWN] + (" ..." if len(line) > _LINE_SHOWN else "") for line in lines]
        diagnostic = self._diagnostic(first.notes)
        witness = [note("\n    ".join(["its witness:", *shown]))] if shown else []
        return diagnostic._replace(notes=(*diagnostic.notes, *witness))

    def as_json(self) -> dict[str, object]:
        first = self.findings[0]
        diagnostic = Diagnostic(self.check.severity, first.message, first.span, first.notes)
        instances = [each.as_json() for each in self.findings]
        return {"check": first.check, "kind": self.kind, **diagnostic.as_json(), "instances": instances}


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def label(pattern: Pattern) -> str:
    """A pattern's name for a reader, who has never seen `anonymous_123`."""
    if not pattern.name.startswith("anonymous_"):
        return pattern.name
    emitted = pattern.result.value if pattern.result.kind == "instruction" else "anonymous_"
    if str(emitted).startswith("anonymous_"):
        return f"the pattern {pattern.source_text}"
    return f"the pattern for {emitted}"


def listing(names: Sequence[str], conjunction: str = "and") -> str:
    """As `listed`, but only the first few are named."""
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return listed(names, conjunction)


def by_line(findings: Iterable[Finding], checks: Mapping[str, Check]) -> list[Group]:
    """In the order of files and lines."""
    groups: dict[tuple[str, int, str, str], dict[tuple[str, str], Finding]] = {}
    for finding in findings:
        line = (finding.span.source.name, finding.span.line) if finding.span else ("", 0)
        group = groups.setdefault((*line, finding.check, finding.cause), {})
        group.setdefault((finding.subject, finding.message), finding)
    return [Group(checks[key[2]], tuple(groups[key].values())) for key in sorted(groups)]
