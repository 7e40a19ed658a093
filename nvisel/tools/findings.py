"""What a check reports, and how the findings that one source line causes become one entry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from attrs import frozen

from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, Severity, Span, listed, note
from nvisel.target.description import Description
from nvisel.target.model import Pattern

if TYPE_CHECKING:
    from nvisel.tools.witness.subjects import Subject

_NAMES_SHOWN = 4
_LINE_SHOWN = 160
_UNSHOWN = ("; CHECK", "; RUN: %if")


@frozen
class Check:
    severity: Severity
    summary: str
    is_default: bool = True


@frozen
class WorkerFinding:
    """A finding as a worker reports it: without spans, which would drag their whole source along."""

    check: str
    subject: int
    """An index into the subjects."""
    message: str
    notes: tuple[str, ...] = ()
    test: str = ""
    instruction: str = ""
    """The instruction to point at, where the subject is not to blame or has no place."""
    cause: str = ""


@frozen
class Finding:
    """Each command has a subclass, which names its checks."""

    checks: ClassVar[Mapping[str, Check]]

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
    def from_fault(cls, fault: WorkerFinding, subject: Subject, description: Description) -> Self:
        instruction = description.instruction(fault.instruction) if fault.instruction else None
        notes = (*map(note, fault.notes), *(() if instruction else subject.trail))
        name, span = (instruction.name, instruction.span) if instruction else (subject.name, subject.span)
        return cls(fault.check, name, fault.message, span, notes, fault.test, fault.cause)

    @classmethod
    def unreadable(cls, problem: NviselError) -> Self:
        """A pattern from which no witness can be written."""
        _, message, span, notes = problem.diagnostic
        return cls(
            "unwitnessed" if isinstance(problem, NotModelledError) else "invalid", "", message, span, notes
        )

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic(self.checks[self.check].severity, self.message, self.span, self.notes)

    def as_json(self) -> dict[str, object]:
        return {"subject": self.subject, "message": self.message} | ({"test": self.test} if self.test else {})


@frozen
class Group:
    """The findings of one check on one line. A multiclass can make hundreds."""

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
        return first.diagnostic._replace(message=f"{first.message} [{first.check}]", notes=notes)

    def as_json(self) -> dict[str, object]:
        first = self.findings[0]
        instances = [each.as_json() for each in self.findings]
        return {"check": first.check, **first.diagnostic.as_json(), "instances": instances}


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


def by_line(findings: Iterable[Finding]) -> list[Group]:
    """In the order of files and lines."""
    groups: dict[tuple[str, int, str, str], dict[tuple[str, str], Finding]] = {}
    for finding in findings:
        line = (finding.span.source.name, finding.span.line) if finding.span else ("", 0)
        group = groups.setdefault((*line, finding.check, finding.cause), {})
        group.setdefault((finding.subject, finding.message), finding)
    return [Group(tuple(groups[key].values())) for key in sorted(groups)]
