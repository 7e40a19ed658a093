"""IR text, its RUN line and a description in; each line's opcodes out, or why one line got them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types as lsp

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Diagnostic, NviselError, Span
from nvisel.editor.places import Document, Places, code_block, escaped
from nvisel.editor.runs import LlcLine
from nvisel.ir.reader import read_module
from nvisel.pipeline import compile_module
from nvisel.select.intrinsics import root_of
from nvisel.select.stand_in import StandIn
from nvisel.select.trace import Observer, machine_nodes
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Pattern
from nvisel.tools.explain.model import Decision
from nvisel.tools.explain.recorder import Focus, Recorder
from nvisel.tools.explain.render import why_later

_OPCODES_SHOWN = 4
_CANDIDATES_SHOWN = 6
_NODES_SHOWN = 4


class LineSelections(NamedTuple):
    hints: list[lsp.InlayHint]
    diagnostics: list[lsp.Diagnostic]
    origins: dict[int, list[lsp.Location]]
    """By line, from 0: each pattern that won with its `defm`s, or else the instruction or the intrinsic."""


class _Lines(Observer):
    """By line. Selection goes from the last node to the first."""

    def __init__(self) -> None:
        self.opcodes: dict[int, list[str]] = {}
        self.origins: dict[int, list[Span]] = {}
        self.intrinsics: dict[int, list[Span]] = {}

    def selecting(self, node: Node, context: Context) -> None:
        if node.span and (intrinsic := context.description.intrinsic(root_of(node))):
            self.intrinsics[node.span.line] = [intrinsic.span]

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        defms = [each.span for each in pattern.trail if each.span and "multiclass" in each.message]
        self._add(node, machine_nodes(results), [pattern.span, *defms])

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        made = machine_nodes(results)
        self._add(node, made, [each.instruction.span for each in made])

    def _add(self, node: Node, made: list[Node], origins: list[Span]) -> None:
        if node.span:
            self.opcodes.setdefault(node.span.line, [])[:0] = [_label(each.instruction) for each in made]
            self.origins.setdefault(node.span.line, []).extend(origins)


def _label(instruction: Instruction) -> str:
    """Its name, or if it has none of its own, its mnemonic."""
    mnemonic = re.match(r"[\w.:]*\w", instruction.asm) if instruction.name.startswith("anonymous_") else None
    return mnemonic[0] if mnemonic else instruction.name


def select(document: Document, run: LlcLine, description: Description, places: Places) -> LineSelections:
    lines, diagnostics = _Lines(), list[Diagnostic]()
    try:
        if run.problem:
            raise run.problem
        module = read_module(document)
        done = compile_module(
            module, description, run.options, diagnostics.append, observer=lines, keep_going=True
        )
        diagnostics += [each.diagnostic for each in done.failures.values()]
    except NviselError as problem:
        diagnostics.append(problem.diagnostic)
    hints = []
    for line, opcodes in sorted(lines.opcodes.items()):
        if opcodes:
            head = Span(document, document.line_starts[line - 1], 0)
            more = f", and {len(opcodes) - _OPCODES_SHOWN} more" if opcodes[_OPCODES_SHOWN:] else ""
            position = places.position(document, head.start + len(head.line_text))
            hints.append(
                lsp.InlayHint(position, ", ".join(opcodes[:_OPCODES_SHOWN]) + more, padding_left=True)
            )
    shown = [
        places.diagnostic(each, each.span if each.span and each.span.source is document else run.span)
        for diagnostic in diagnostics
        for each in _separated(diagnostic)
    ]
    origins = {
        line - 1: places.locations(spans) for line, spans in (lines.intrinsics | lines.origins).items()
    }
    return LineSelections(hints, shown, origins)


def _separated(diagnostic: Diagnostic) -> list[Diagnostic]:
    """An error carries its function's other errors among its notes."""
    own = tuple([each for each in diagnostic.notes if each.severity == "note"])
    return [diagnostic._replace(notes=own), *(each for each in diagnostic.notes if each.severity != "note")]


def explain(document: Document, line: int, run: LlcLine, description: Description) -> str:
    """Markdown for a line, counted from 1. Only its function is compiled."""
    focus = Focus((range(line, line + 1),))
    recorder = Recorder(focus)
    try:
        module = read_module(document)
        only = {
            name
            for name, function in module.functions.items()
            if any(map(focus.has_line, [function.span, *(each.span for each in function.instructions())]))
        }
        done = compile_module(module, description, run.options, observer=recorder, only=only, keep_going=True)
    except NviselError:
        return ""
    explanation, parts = recorder.explanation(), list[str]()
    for trace in explanation.functions:
        for decision in sorted(trace.decisions, key=lambda each: not each.has_failed)[:_NODES_SHOWN]:
            parts += _decision(decision)
        if steps := list(dict.fromkeys(f"{step.kind} {step.rule}" for step in trace.steps)):
            parts.append(escaped(f"Before selection: {', '.join(steps)}."))
    for failure in done.failures.values():
        for each in _separated(failure.diagnostic):
            if focus.has_line(each.span):
                parts.append(code_block([each.message, *(note.message for note in each.notes)]))
    if (
        only
        and not parts
        and not done.failures
        and re.match(r"\s+[%\w]", Span(document, document.line_starts[line - 1], 0).line_text)
    ):
        parts.append("No node of its own: it is unused, costs nothing, or is folded into its user.")
    return "\n\n".join(
        [*parts, escaped(f"For {explanation.target}.")] if parts and explanation.target else parts
    )


def _decision(decision: Decision) -> Iterator[str]:
    winner = decision.winner
    opcodes = escaped(" + ".join(each.opcode for each in decision.emitted) or "No instruction")
    if winner:
        where = f"the pattern at {winner.pattern.span.short_place}, of complexity {winner.pattern.complexity}"
        yield f"**{opcodes}** for {escaped(f'{decision.root}, by {where}')}"
    elif decision.stand_in:
        yield f"**{opcodes}** for {escaped(f'{decision.root}, as the C++ of {decision.stand_in} does')}"
    else:
        yield f"**Nothing selects** {escaped(decision.node)}"
    source = [winner.pattern.source_text] if winner else []
    if lines := source + [each.ptx for each in decision.emitted if each.ptx]:
        yield code_block(lines)
    if decision.flags:
        yield escaped("Flags: " + ", ".join(f"{name} = {value}" for name, value in decision.flags.items()))
    losers = [each for each in decision.nearest_first() if each is not winner]
    rows = [
        f"{each.label} ({each.pattern.span.short_place}): "
        + (
            f"it fits, but lost: {why_later(each, winner)}"
            if each.outcome == "outranked"
            else "; ".join(each.reasons)
        )
        for each in losers[:_CANDIDATES_SHOWN]
    ]
    rows += [f"and {len(losers) - len(rows)} that are further from fitting"] if losers[len(rows) :] else []
    if rows:
        yield "\n".join(f"- {escaped(row)}" for row in rows)
