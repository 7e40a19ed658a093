"""A captured compilation in, one HTML page that needs nothing else out.

All that comes from the input travels as JSON, and page.js puts it into the document as text only.
The page's own policy forbids any request and any script but that one.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from nvisel import ir
from nvisel.context import Context
from nvisel.diagnostics import Diagnostic, NviselError, Span, short_place
from nvisel.machinecode import MachineInstruction
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.pipeline import Compilation
from nvisel.select.targets import target_text
from nvisel.select.why.wording import predicate_text
from nvisel.tools.explain.model import Candidate, Step
from nvisel.tools.explain.render import interest, why_later
from nvisel.tools.views.capture import BlockViews, Capture, SelectionStep
from nvisel.tools.views.excerpts import Excerpts
from nvisel.tools.views.graphs import STAGES, line_of
from nvisel.tools.views.listing import block_title, escaped
from nvisel.tools.views.pictures import picture

Json = dict[str, Any]

_CANDIDATES = 32
"""Of more patterns than this for one node, the page keeps those nearest to fitting."""


class _Contents:
    """The page's data. What repeats, a pattern or a reason, is stored once and named by its number."""

    def __init__(self, capture: Capture, compilation: Compilation) -> None:
        self._capture, self._compilation = capture, compilation
        self._steps = {trace.name: trace.steps for trace in capture.explanation().functions}
        self._lines = compilation.context.module.source.text.split("\n")
        self._pattern_numbers: dict[int, int] = {}
        self.patterns: list[Json] = []
        self.reasons: dict[str, int] = {}
        self.excerpts = Excerpts()

    def _pattern(self, candidate: Candidate) -> int:
        pattern = candidate.pattern
        if id(pattern) not in self._pattern_numbers:
            self._pattern_numbers[id(pattern)] = len(self.patterns)
            self.patterns.append(
                {
                    "name": candidate.label,
                    "complexity": pattern.complexity,
                    "source": pattern.source_text,
                    "result": pattern.result_text,
                    "requires": [predicate_text(each) for each in pattern.requires],
                    "quote": self.excerpts.quote(pattern.span, is_statement=True),
                    "trail": self.excerpts.surroundings(each.span for each in pattern.trail),
                }
            )
        return self._pattern_numbers[id(pattern)]

    def _candidate(self, candidate: Candidate, winner: Candidate | None) -> tuple[int, str, list[int]]:
        reasons = [why_later(candidate, winner)] if candidate.outcome == "outranked" else candidate.reasons
        numbers = [self.reasons.setdefault(each, len(self.reasons)) for each in reasons]
        return self._pattern(candidate), candidate.outcome, numbers

    def _choice(self, choice: SelectionStep) -> Json:
        decision, winner = choice.decision, choice.decision.winner
        nearest = decision.nearest_first()
        kept = sorted(nearest[:_CANDIDATES], key=lambda each: each.pattern.rank)
        return {
            "node": choice.node,
            "covered": choice.covered,
            "made": choice.made,
            "bindings": choice.bindings,
            "root": decision.root,
            "text": escaped(decision.node),
            "flags": list(decision.flags.items()),
            "standIn": decision.stand_in,
            "failed": decision.has_failed,
            "candidates": [self._candidate(each, winner) for each in kept],
            "nearest": self._pattern(nearest[0]) if nearest else None,
            "further": len(nearest) - len(kept),
            "instructions": [
                {
                    "opcode": emitted.opcode,
                    "asm": " ".join(instruction.asm.split()),
                    "ptx": emitted.ptx,
                    "slots": [
                        (each.name, each.text, each.value) for each in emitted.slots if not each.is_modifier
                    ],
                    "quote": self.excerpts.quote(instruction.span, is_statement=True),
                }
                for emitted, instruction in zip(decision.emitted, choice.instructions, strict=True)
            ],
            "dropped": decision.dropped,
        }

    def _block(self, block: BlockViews) -> Json:
        """A stage that changed nothing names the stage whose picture it shares."""
        stages: dict[str, Json | str] = {}
        first_with: dict[frozenset[str], str] = {}
        bindings = sorted(
            [each for choice in block.choices for each in choice.bindings], key=lambda b: len(b[2])
        )
        names = {(node, index): f"${name}" for node, index, name in bindings}
        for stage, graph in block.graphs.items():
            twin = first_with.setdefault(frozenset([graph.nodes[node]["text"] for node in graph]), stage)
            stages[stage] = picture(graph, names) if twin == stage else twin
        return {
            "title": block_title(block.graphs[STAGES[0]]),
            "label": line_of(block.source.span),
            "stages": stages,
            "choices": [self._choice(each) for each in block.choices],
        }

    def _step(self, step: Step) -> Json:
        line = line_of(step.span)
        return {"kind": step.kind, "rule": step.rule, "detail": escaped(step.detail), "line": line}

    def function(self, name: str, function: ir.Function, spans: Sequence[Span]) -> Json:
        blocks = self._capture.blocks.get(function, [])
        extents = sorted({(span.line, span.last_line) for span in spans})
        first, last = extents[0][0], max([end for _, end in extents])
        last += self._lines[last : last + 1] == ["}"]
        failure, context = self._compilation.failures.get(name), self._compilation.functions.get(name)
        selected = {each.source for each in blocks if STAGES[-1] in each.graphs}
        missing = [each for each in function.blocks if each not in selected]
        return {
            "name": escaped(name),
            "firstLine": first,
            "ir": self._lines[first - 1 : last],
            "continued": [extent for extent in extents if extent[0] != extent[1]],
            "steps": [self._step(each) for each in self._steps.get(function.name, ())],
            "blocks": [self._block(each) for each in blocks],
            "hidden": _lines_of([each for each in missing if not self._capture.wants(each)]),
            "unfinished": _lines_of(missing) if failure else [],
            "ptx": _ptx(str(self._compilation.texts[function]), context, blocks) if context else [],
            "error": failure and self._error(failure),
        }

    def _error(self, failure: NviselError) -> Json:
        message, span = failure.diagnostic.message, failure.diagnostic.span
        is_in_ir = span and span.source is self._compilation.context.module.source
        return {
            "message": escaped(message),
            "line": line_of(span) if is_in_ir else None,
            "notes": [_remark(each) for each in failure.diagnostic.notes],
            "place": short_place(span),
        }


def _lines_of(blocks: Sequence[ir.Block]) -> list[int]:
    spans = [span for block in blocks for span in (block.span, *[each.span for each in block.instructions])]
    return sorted({span.line for span in spans if span})


def _remark(diagnostic: Diagnostic) -> Json:
    return {"message": escaped(diagnostic.message), "place": short_place(diagnostic.span)}


def _ptx(text: str, context: Context, blocks: Sequence[BlockViews]) -> list[list[object]]:
    """Each line of a function, and for an instruction the line, the block and the node that it came from."""
    homes: dict[tuple[int, Span | None], list[int]] = {}
    by_opcode: dict[tuple[ir.Block, str, Span | None], list[object]] = {}
    for number, block in enumerate(blocks):
        for node, span in block.spans.items():
            by_opcode[block.source, block.graphs[STAGES[-1]].nodes[node]["opcode"], span] = [number, node]
        for key in block.spans.items():
            homes.setdefault(key, []).append(number)

    def origin(instruction: MachineInstruction, source: ir.Block) -> list[object]:
        """A pass may have moved it to another block, so its own is only the first guess.

        Jumps are made anew once the blocks are laid out, and are known only by their opcode and span.
        """
        found = homes.get((instruction.node_id, instruction.span), [])
        found = [each for each in found if blocks[each].source is source] or found
        remade = by_opcode.get((source, instruction.opcode, instruction.span), [])
        return [line_of(instruction.span), *([found[0], instruction.node_id] if found else remade)]

    lines: list[list[object]] = [[line] for line in text.split("\n")]
    printer, offset, number = InstructionPrinter(context), 0, 0
    for machine_block in context.machine.blocks:
        for instruction in machine_block.instructions:
            printed = printer.text(instruction)
            start = text.find(f"\n\t{printed}\n", offset)
            if start >= 0:
                first = number + text.count("\n", offset, start) + 1
                offset, number = start + len(printed) + 2, first + printed.count("\n")
                for line in lines[first : number + 1]:
                    line += origin(instruction, machine_block.source)
    return lines


def _opening(capture: Capture, functions: Sequence[ir.Function]) -> tuple[int, int, int] | None:
    """The function, block and choice that `nvisel explain` would find most telling."""
    ranked = {
        (f, b, c): interest(choice.decision)
        for f, function in enumerate(functions)
        for b, block in enumerate(capture.blocks.get(function, ()))
        for c, choice in enumerate(block.choices)
    }
    return max(ranked, key=ranked.__getitem__, default=None)


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def page(
    capture: Capture,
    compilation: Compilation,
    functions: Mapping[str, tuple[ir.Function, Sequence[Span]]],
    warnings: Sequence[Diagnostic],
) -> str:
    """`functions` gives the spans of each as it was written, before any pass changed it."""
    contents = _Contents(capture, compilation)
    data = {
        "file": os.path.basename(compilation.context.module.source.name),
        "target": target_text(compilation.context.subtarget),
        "functions": [contents.function(name, *each) for name, each in functions.items()],
        "opening": _opening(capture, [function for function, _ in functions.values()]),
        "warnings": [_remark(each) for each in warnings],
        "patterns": contents.patterns,
        "reasons": list(contents.reasons),
        "files": contents.excerpts.files,
    }
    assets = files("nvisel.tools.views") / "assets"
    template, style, *scripts = [
        (assets / name).read_text("utf-8")
        for name in ("page.html", "page.css", "text.js", "graph.js", "card.js", "page.js")
    ]
    script = "\n".join(scripts)
    return Template(template).substitute(
        style=style,
        style_digest=_digest(style),
        script=script,
        script_digest=_digest(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
