"""The observer behind `nvisel explain`: the events of a real compilation in, an `Explanation` out."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from enum import Enum, auto

import attrs

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.dump import node_text
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Span
from nvisel.nvptx.lowering import lowering_for
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.select.intrinsics import arguments_of, root_of
from nvisel.select.matcher import Miss
from nvisel.select.nodes import CONSTANTS
from nvisel.select.stand_in import StandIn
from nvisel.select.targets import target_text
from nvisel.select.trace import Observer, machine_nodes
from nvisel.select.why.flagnames import named_flags
from nvisel.select.why.wording import pattern_label, reasons, remoteness
from nvisel.semantics.valuetypes import bits, unsigned
from nvisel.target.model import Pattern
from nvisel.tools.explain.model import (
    Candidate,
    Decision,
    Emitted,
    Explanation,
    Filling,
    FunctionTrace,
    Step,
)
from nvisel.tools.explain.provenance import Provenance, dropped_arguments

_OPERAND_PRINTERS = ("", "printOperand", "printMemOperand")
_PLAIN_NODES_OF_A_SCREENFUL = 500


class Detail(Enum):
    """For which nodes to record the patterns that lost: none, the first few, or all."""

    NONE = auto()
    SCREENFUL = auto()
    ALL = auto()


@attrs.frozen
class Focus:
    """What to explain. An empty part narrows nothing."""

    lines: tuple[range, ...] = ()
    roots: tuple[str, ...] = ()
    """Pieces of an intrinsic's name, or whole opcodes."""

    def has_line(self, span: Span | None) -> bool:
        return not self.lines or (span is not None and any(span.line in each for each in self.lines))

    def has_root(self, root: str) -> bool:
        return not self.roots or any(each in root if "." in root else each == root for each in self.roots)


@attrs.frozen
class _Made:
    """A machine node that waits for its PTX, with the IR value in each of its results and operands."""

    emitted: Emitted
    node: Node
    values: list[str]


class Recorder(Observer):
    def __init__(self, focus: Focus | None = None, detail: Detail = Detail.ALL) -> None:
        self._detail = detail
        self._plain_nodes = 0
        self._focus = focus or Focus()
        self._target = ""
        self._traces: dict[ir.Function, FunctionTrace] = {}
        self._placed_steps: list[tuple[int, Step]] = []
        self._other_steps: list[Step] = []
        self._block = ""
        self._provenance = Provenance()
        self._made: dict[Node, list[_Made]] = {}
        self._context: Context
        self._node: Node
        self._decision: Decision | None = None

    def _trace(self, function: ir.Function) -> FunctionTrace:
        trace = self._traces.get(function)
        if trace is None:
            trace = self._traces[function] = FunctionTrace(function.name)
            self._made = {}
        trace.steps += self._other_steps
        self._other_steps.clear()
        return trace

    def step(self, kind: str, rule: str, detail: str, span: Span | None) -> None:
        if not self._focus.has_line(span):
            return
        if span:
            self._placed_steps.append((span.start, Step(kind, rule, detail, span)))
        else:
            self._other_steps.append(Step(kind, rule, detail, span))

    def built(self, dag: SelectionDAG, values: Mapping[ir.Value, Value | list[Value]]) -> None:
        self._provenance = Provenance(values)
        dag.on_replace = self._replaced

    def _replaced(self, old: Value, new: Value) -> None:
        self._provenance.replace(old, new)
        if old.index == 0 and old.node in self._made and new.opcode == old.opcode:
            self._made.setdefault(new.node, []).extend(self._made.pop(old.node))

    def stage(self, function: ir.Function, block: ir.Block, stage_name: str, dag: SelectionDAG) -> None:
        trace, self._block = self._trace(function), block.name
        if stage_name == "selected" and self._focus.has_root("inlineasm"):
            found = [each for each in dag.nodes if each.opcode == "inlineasm"]
            trace.decisions += [self._inline_asm(each) for each in found if self._focus.has_line(each.span)]

    def _inline_asm(self, node: Node) -> Decision:
        """A decision for an inline-assembly node, which the matcher never sees."""
        emitted = Emitted("INLINEASM")
        values = [self._provenance.name(each, node.span) for each in (*node.results[:-1], *node.operands[1:])]
        self._made[node] = [_Made(emitted, node, values)]
        label = "SelectionDAGISel::Select_INLINEASM"
        return Decision(
            self._block, node.opcode, node_text(node), node.span, {}, stand_in=label, emitted=[emitted]
        )

    def selecting(self, node: Node, context: Context) -> None:
        root, trace = root_of(node), self._trace(context.function)
        self._node, self._context, self._target = node, context, target_text(context.subtarget)
        is_wanted = self._focus.has_root(root) and self._focus.has_line(node.span)
        self._plain_nodes += is_wanted and root == node.opcode
        is_early = root != node.opcode or self._plain_nodes <= _PLAIN_NODES_OF_A_SCREENFUL
        self.wants_candidates = is_wanted and (
            self._detail is Detail.ALL or (self._detail is Detail.SCREENFUL and is_early)
        )
        self._decision = None
        if is_wanted:
            self._decision = Decision(
                self._block, root, node_text(node), node.span, _flags(node, root, context)
            )
            if root == node.opcode:
                reason = lowering_for(context.subtarget).reason(node)
                self._decision.action, self._decision.action_span = reason
            trace.decisions.append(self._decision)

    def rejected(self, node: Node, pattern: Pattern, misses: Sequence[Miss]) -> None:
        self._add(pattern, "rejected", misses)

    def outranked(self, node: Node, pattern: Pattern) -> None:
        self._add(pattern, "outranked")

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        self._add(pattern, "chosen")
        self._record_results(node, results)

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        if self._decision:
            self._decision.stand_in = stand_in.label
        self._record_results(node, results)

    def _add(self, pattern: Pattern, outcome: str, misses: Sequence[Miss] = ()) -> None:
        if self._decision:
            label = pattern_label(pattern, self._context.description)
            why = tuple(reasons(misses, pattern, self._context))
            self._decision.candidates.append(Candidate(pattern, label, outcome, why, remoteness(misses)))

    def _record_results(self, node: Node, results: Sequence[Value]) -> None:
        decision, provenance = self._decision, self._provenance
        if decision is None:
            return
        decision.candidates.sort(key=lambda each: each.pattern.rank)
        for old, new in zip(self._node.results, results, strict=False):
            provenance.replace(old, new)
        made = machine_nodes(results)
        for each in made:
            outputs = each.results[: len(each.instruction.outs)]
            values = [provenance.name(value, node.span) for value in (*outputs, *each.operands)]
            decision.emitted.append(Emitted(each.opcode))
            self._made.setdefault(each, []).append(_Made(decision.emitted[-1], each, values))
        if decision.root != node.opcode:
            flags = {word.argument for word in named_flags(self._context.description, decision.root)}
            decision.dropped = [
                f"argument {index} ({provenance.name(arguments_of(node)[index], node.span)})"
                for index in dropped_arguments(node, made)
                if index not in flags
            ]

    def finished(self, context: Context) -> None:
        self._trace(context.function).is_finished = True
        printer, self._target = InstructionPrinter(context), target_text(context.subtarget)
        instructions = {
            (each.node_id, each.opcode, each.span): each for each in context.machine.instructions()
        }
        for node, waiting in self._made.items():
            instruction = instructions.get(
                (node.id, node.opcode if node.is_machine else "INLINEASM", node.span)
            )
            if instruction is None:
                continue
            for made in waiting:
                made.emitted.ptx = "\n".join(
                    " ".join(line.split()) for line in printer.text(instruction).splitlines() if line.strip()
                )
                if not node.is_machine:
                    texts = map(printer.operand, [*instruction.outputs, *instruction.inputs[1:]])
                    for at, (text, value) in enumerate(zip(texts, made.values, strict=True)):
                        made.emitted.slots.append(Filling(str(at), text, value, False))
                for slot, text in printer.slots(instruction):
                    values = made.values[slot.position : slot.position + slot.operand.width]
                    value = " + ".join([*values[:1], *[each for each in values[1:] if each != "0"]])
                    is_modifier = slot.operand.printer not in _OPERAND_PRINTERS
                    made.emitted.slots.append(Filling(slot.operand.name, text, value, is_modifier))

    def explanation(self) -> Explanation:
        """Functions in the order of the file, each with its nodes in the order of the code."""
        self._placed_steps.sort(key=lambda each: each[0])
        offsets = [offset for offset, _ in self._placed_steps]
        traces = []
        for function, trace in self._traces.items():
            spans = list(filter(None, [function.span, *[each.span for each in function.instructions()]]))
            first = bisect_left(offsets, min([span.start for span in spans], default=0))
            last = bisect_left(offsets, max([span.end for span in spans], default=0))
            steps = trace.steps + [step for _, step in self._placed_steps[first:last]]
            if self._focus.roots:
                steps = [step for step in steps if any(step.span == each.span for each in trace.decisions)]
            decisions = trace.decisions[::-1]  # Selection goes from the last node to the first.
            decisions.sort(key=lambda each: each.span.start if each.span else 0)
            if decisions or steps:
                traces.append(attrs.evolve(trace, steps=steps, decisions=decisions))
        return Explanation(self._target, traces)


def _flags(node: Node, root: str, context: Context) -> dict[str, str]:
    flags: dict[str, str] = {}
    for word in named_flags(context.description, root) if root != node.opcode else ():
        if (argument := arguments_of(node)[word.argument]).opcode in CONSTANTS:
            flags |= word.decode(unsigned(argument.number, bits(argument.type)))
    return flags
