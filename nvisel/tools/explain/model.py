"""What an explanation holds, as plain data that outlives the DAG, and its JSON form."""

from __future__ import annotations

import attrs

from nvisel.diagnostics import Diagnostic, Span
from nvisel.select.why.wording import predicate_text
from nvisel.target.model import Pattern

Json = dict[str, object]


def _place(span: Span | None) -> Json:
    return {"file": span and span.source.name, "line": span and span.line, "column": span and span.column}


@attrs.frozen
class Step:
    """An upgrade, a pass, a combine or a legalisation."""

    kind: str
    rule: str
    detail: str
    span: Span | None

    def as_json(self) -> Json:
        return {"kind": self.kind, "rule": self.rule, "detail": self.detail, **_place(self.span)}


@attrs.frozen
class Candidate:
    pattern: Pattern
    label: str
    outcome: str
    """`chosen`, `rejected`, or `outranked` for one that fits but comes later."""
    reasons: tuple[str, ...] = ()
    remoteness: float = 0

    def as_json(self) -> Json:
        pattern = self.pattern
        return {
            "name": self.label,
            "outcome": self.outcome,
            "reasons": list(self.reasons),
            "complexity": pattern.complexity,
            "source": pattern.source_text,
            "result": pattern.result_text,
            "requires": [predicate_text(each) for each in pattern.requires],
            **_place(pattern.span),
            "trail": [each.as_json() for each in pattern.trail],
        }


@attrs.frozen
class Filling:
    """One `$name` of an asm string: the text printed for it, and the IR value that it carries, if any."""

    name: str
    text: str
    value: str
    is_modifier: bool


@attrs.define
class Emitted:
    opcode: str
    ptx: str | None = None
    """None if the function did not compile, or if a later pass removed the instruction."""
    slots: list[Filling] = attrs.Factory(list)

    def as_json(self) -> Json:
        slots = [{"name": each.name, "text": each.text, "value": each.value or None} for each in self.slots]
        return {"opcode": self.opcode, "ptx": self.ptx, "slots": slots}


@attrs.define
class Decision:
    """How one node was selected."""

    block: str
    root: str
    node: str
    span: Span | None
    flags: dict[str, str]
    candidates: list[Candidate] = attrs.Factory(list)
    action: str = "Legal"
    action_span: Span | None = None
    """The line of C++ that let the node through to selection, if one names it."""
    stand_in: str = ""
    emitted: list[Emitted] = attrs.Factory(list)
    dropped: list[str] = attrs.Factory(list)
    """An intrinsic's arguments that reach no slot."""

    @property
    def winner(self) -> Candidate | None:
        return next((each for each in self.candidates if each.outcome == "chosen"), None)

    def nearest_first(self) -> list[Candidate]:
        """The winner, and then the others by how near they come to fitting."""
        return sorted(self.candidates, key=lambda each: (each.outcome != "chosen", each.remoteness))

    @property
    def has_failed(self) -> bool:
        return not self.stand_in and not self.winner

    def as_json(self) -> Json:
        return {
            "block": self.block,
            "root": self.root,
            "node": self.node,
            **_place(self.span),
            "flags": self.flags,
            "legality": {"action": self.action, **_place(self.action_span)},
            "candidates": [each.as_json() for each in self.candidates],
            "stand_in": self.stand_in or None,
            "instructions": [each.as_json() for each in self.emitted],
            "dropped": self.dropped,
        }


@attrs.define
class FunctionTrace:
    name: str
    steps: list[Step] = attrs.Factory(list)
    decisions: list[Decision] = attrs.Factory(list)
    is_finished: bool = False

    def as_json(self) -> Json:
        return {
            "name": self.name,
            "steps": [each.as_json() for each in self.steps],
            "nodes": [each.as_json() for each in self.decisions],
        }


@attrs.define
class Explanation:
    target: str = ""
    functions: list[FunctionTrace] = attrs.Factory(list)
    diagnostics: list[Diagnostic] = attrs.Factory(list)

    def as_json(self) -> Json:
        return {
            "target": self.target,
            "functions": [each.as_json() for each in self.functions],
            "diagnostics": [each.as_json() for each in self.diagnostics],
        }
