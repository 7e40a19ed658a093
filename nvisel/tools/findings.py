"""What a check reports, and how the findings that one source line causes become one entry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from attrs import frozen

from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, Severity, Span, listed, note
from nvisel.target.model import Pattern

_NAMES_SHOWN = 4
_LINE_SHOWN = 160
_UNSHOWN = ("; CHECK", "; RUN: %if")


@frozen
class Check:
    severity: Severity
    summary: str
    is_default: bool = True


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

    def as_json(self) -> dict[str, object]:
        return {"subject": self.subject, "message": self.message} | ({"test": self.test} if self.test else {})


@frozen
class Group:
    """The findings of one check on one line. A multiclass can make hundreds."""

    severity: Severity
    findings: tuple[Finding, ...]

    @property
    def diagnostic(self) -> Diagnostic:
        first, *others = self.findings
        notes = first.notes
        if others:
            names = [each.subject for each in others if each.subject not in ("", first.subject)]
            which = f": {listing(list(dict.fromkeys(names)))}" if names else ""
            notes += (note(f"{len(others)} more from this line{which}"),)
        if first.test:
            lines = [line for line in first.test.splitlines()[1:] if line and not line.startswith(_UNSHOWN)]
            shown = [line[:_LINE_SHOWN] + (" ..." if len(line) > _LINE_SHOWN else "") for line in lines]
            notes += (note("\n    ".join(["its witness:", *shown])),)
        return Diagnostic(self.severity, f"{first.message} [{first.check}]", first.span, notes)

    def as_json(self) -> dict[str, object]:
        first = self.findings[0]
        instances = [each.as_json() for each in self.findings]
        diagnostic = Diagnostic(self.severity, first.message, first.span, first.notes)
        return {"check": first.check, **diagnostic.as_json(), "instances": instances}


def label(pattern: Pattern) -> str:
    """A pattern's name for a reader, who has never seen `anonymous_123`."""
    if not pattern.name.startswith("anonymous_"):
        return pattern.name
    emitted = pattern.result.value if pattern.result.kind == "instruction" else "anonymous_"
    if str(emitted).startswith("anonymous_"):
        return f"the pattern {pattern.source_text}"
    return f"the pattern for {emitted}"


def listing(names: Sequence[str]) -> str:
    """As `listed`, but only the first few are named."""
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return listed(names)


def by_line(findings: Iterable[Finding], checks: Mapping[str, Check]) -> list[Group]:
    """In the order of files and lines."""
    groups: dict[tuple[str, int, str, str], dict[tuple[str, str], Finding]] = {}
    for finding in findings:
        line = (finding.span.source.name, finding.span.line) if finding.span else ("", 0)
        group = groups.setdefault((*line, finding.check, finding.cause), {})
        group.setdefault((finding.subject, finding.message), finding)
    return [Group(checks[key[2]].severity, tuple(groups[key].values())) for key in sorted(groups)]
