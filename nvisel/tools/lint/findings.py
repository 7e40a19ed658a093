"""What the linter reports, and how the findings that one source line causes become one entry."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import frozen

from nvisel.diagnostics import Diagnostic, Severity, Span, note
from nvisel.target.model import Pattern

_NAMES_SHOWN = 4


@frozen
class Check:
    severity: Severity
    summary: str
    is_default: bool = True


CHECKS = {
    "invalid": Check("error", "a record that llvm-tblgen rejects, such as a type contradiction"),
    "immarg": Check("error", "imm for an immarg, or timm for an argument that is not one"),
    "literal": Check("error", "a number that no node can hold, such as 1 for a true i1"),
    "asm": Check("error", "an asm string that cannot be printed"),
    "unprinted": Check("warning", "a live operand that the asm string leaves out"),
    "shadowed": Check("warning", "a pattern that can never win"),
    "tie": Check("warning", "two patterns between which only source order decides"),
    "hole": Check("warning", "an intrinsic, flag, address space or pointer width that nothing selects"),
    "unmet": Check("warning", "predicates that no processor meets"),
    "unchecked": Check("warning", "a pattern that nvisel does not model"),
    "ordered": Check("warning", "a tie in which the special case comes first, or either will do", False),
    "nvptx32": Check("warning", "an intrinsic that nothing selects on 32-bit nvptx", False),
    "unguarded": Check("warning", "a pattern that emits an instruction where its Requires fails", False),
}


@frozen
class Finding:
    check: str
    subject: str
    """The instruction, intrinsic or pattern concerned."""
    message: str
    span: Span | None
    notes: tuple[Diagnostic, ...] = ()

    @classmethod
    def of(cls, check: str, pattern: Pattern, message: str, *notes: Diagnostic) -> Finding:
        return cls(check, label(pattern), message, pattern.span, (*notes, *pattern.trail))

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic(CHECKS[self.check].severity, self.message, self.span, self.notes)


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
            listed = f": {listing(list(dict.fromkeys(names)))}" if names else ""
            notes += (note(f"{len(others)} more from this line{listed}"),)
        return first.diagnostic._replace(message=f"{first.message} [{first.check}]", notes=notes)

    def as_json(self) -> dict[str, object]:
        first = self.findings[0]
        instances = [{"subject": each.subject, "message": each.message} for each in self.findings]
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
    if len(names) > _NAMES_SHOWN:
        names = [*names[: _NAMES_SHOWN - 1], f"{len(names) - _NAMES_SHOWN + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def by_line(findings: Iterable[Finding]) -> list[Group]:
    """In the order of files and lines."""
    groups: dict[tuple[str, int, str], dict[tuple[str, str], Finding]] = {}
    lines: dict[Span | None, tuple[str, int]] = {None: ("", 0)}
    for finding in findings:
        span = finding.span
        if span and span not in lines:
            lines[span] = span.source.name, span.line
        group = groups.setdefault((*lines[span], finding.check), {})
        group.setdefault((finding.subject, finding.message), finding)
    return [Group(tuple(groups[key].values())) for key in sorted(groups)]
