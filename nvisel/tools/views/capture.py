"""The observer behind `nvisel dag`: a real compilation in; each block's graphs and choices out.

It extends the recorder of `nvisel explain`, so the page and the explanation cannot disagree.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import attrs

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Span
from nvisel.select.stand_in import StandIn
from nvisel.select.trace import machine_nodes
from nvisel.semantics.valuetypes import CHAIN, GLUE
from nvisel.target.model import Instruction, Path, Pattern
from nvisel.tools.explain.model import Decision
from nvisel.tools.explain.provenance import identity
from nvisel.tools.explain.recorder import Focus, Recorder
from nvisel.tools.views.graphs import STAGES, Graph, copy_of
from nvisel.tools.views.lineage import Cast, Lineage, written_casts

_DEEPEST_FOLD = 4
"""How many nodes an addressing mode or a stand-in is taken to fold into one operand."""


@attrs.define
class SelectionStep:
    """One step of selection, by node id."""

    node: int
    decision: Decision
    covered: list[int] = attrs.Factory(list)
    """The other nodes whose work the instruction takes over."""
    made: list[int] = attrs.Factory(list)
    instructions: list[Instruction] = attrs.Factory(list)
    bindings: list[tuple[int, int, str]] = attrs.Factory(list)
    """A node, one of its operands, and the `$name` that the pattern gives that operand."""


@attrs.define
class BlockViews:
    source: ir.Block
    graphs: dict[str, Graph] = attrs.Factory(dict)
    choices: list[SelectionStep] = attrs.Factory(list)
    spans: dict[int, Span | None] = attrs.Factory(dict)
    """Of the selected nodes. A machine instruction keeps its node's id and span, in whichever block."""


def is_wanted(block: ir.Block, names: Collection[str], lines: Focus) -> bool:
    is_named = not names or block.name in names
    return is_named and any(lines.has_line(each.span) for each in block.instructions)


class Capture(Recorder):
    """Choices are recorded only `with_choices`, since that makes the matcher try every pattern.

    `lines` narrows to their blocks and, unless there are choices to show, to their nodes and what those take.
    """

    def __init__(
        self,
        stages: Collection[str] = STAGES,
        blocks: Collection[str] = (),
        with_choices: bool = False,
        lines: Focus | None = None,
    ) -> None:
        super().__init__()
        self.blocks: dict[ir.Function, list[BlockViews]] = {}
        self.block_names: dict[str, None] = {}
        """Of every block that was built, wanted or not."""
        self._stages, self._wanted_blocks, self._with_choices = stages, blocks, with_choices
        self._lines = lines or Focus()
        self._current: BlockViews | None = None
        self._numbers: dict[ir.Block, int] = {}
        self._rules: list[str] = []
        self._merged: dict[int, int] = {}
        self._lineage = Lineage()
        self._values: Mapping[ir.Value, Value | list[Value]] = {}
        self._casts: dict[Span | None, list[Cast]] = {}

    def wants(self, block: ir.Block) -> bool:
        return is_wanted(block, self._wanted_blocks, self._lines)

    def graphs(self) -> list[Graph]:
        return [
            graph for blocks in self.blocks.values() for block in blocks for graph in block.graphs.values()
        ]

    def step(self, kind: str, rule: str, detail: str, span: Span | None) -> None:
        super().step(kind, rule, detail, span)
        if kind in ("combine", "legalise") and (self._with_choices or self._lines.has_line(span)):
            self._rules.append(f"{kind} {rule}: {detail}")

    def started(self, context: Context) -> None:
        self._casts = written_casts(context.function)

    def built(self, dag: SelectionDAG, values: Mapping[ir.Value, Value | list[Value]]) -> None:
        super().built(dag, values)
        self._rules, self._merged, self._lineage = [], {}, Lineage()
        self._lineage.find_casts(dag.nodes, self._casts)
        self._values = values

    def _replaced(self, old: Value, new: Value) -> None:
        super()._replaced(old, new)
        self._lineage.replace(old, new)
        if old.node.is_machine and old.node is not new.node and old.opcode == new.opcode:
            self._merged[old.node.id] = new.node.id

    def stage(self, function: ir.Function, block: ir.Block, stage_name: str, dag: SelectionDAG) -> None:
        super().stage(function, block, stage_name, dag)
        if stage_name == STAGES[0]:
            self._begin(function, block)
            self._lineage.find_folds(block, self._values)
        rules, self._rules = tuple(self._rules), []
        if self._current is None or stage_name not in self._stages:
            return
        graph = self._current.graphs[stage_name] = copy_of(dag, self._provenance.name, self._lineage)
        if self._lines.lines and not self._with_choices:
            own = [
                node
                for node in graph
                if any(line in each for line in graph.nodes[node]["lines"] for each in self._lines.lines)
            ]
            near = {*own, *(operand for node in own for operand in graph.predecessors(node))}
            near |= {each for node in near for each in graph.predecessors(node) if graph.nodes[each]["leaf"]}
            graph.remove_nodes_from(set(graph) - near)
        graph.graph |= {
            "function": function.name,
            "block": block.name,
            "block_number": self._numbers[block],
            "stage": stage_name,
            "rules": rules,
        }
        if stage_name == STAGES[-1]:
            self._current.spans = {node.id: node.span for node in dag.nodes}
            for choice in self._current.choices:
                choice.made = [node for node in map(self._survivor, choice.made) if node in graph]

    def _begin(self, function: ir.Function, block: ir.Block) -> None:
        if block not in self._numbers:
            self._numbers = {each: number for number, each in enumerate(function.blocks)}
        self.block_names[block.name] = None
        self._current = None
        if self.wants(block):
            self._current = BlockViews(block)
            self.blocks.setdefault(function, []).append(self._current)

    def _survivor(self, node: int) -> int:
        """The node that this one was merged into, once their operands became equal."""
        while node in self._merged:
            node = self._merged[node]
        return node

    def selecting(self, node: Node, context: Context) -> None:
        self._decision, self.wants_candidates = None, False
        if self._with_choices and self._current:
            super().selecting(node, context)
            assert self._decision
            self._current.choices.append(SelectionStep(node.id, self._decision))

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        super().matched(node, pattern, results)
        self._lineage.replace(
            node, results[0]
        )  # A node that becomes its instruction in place is not replaced.
        if not self._decision:
            return
        choice, inputs = self._conclude(results)
        at: dict[Path, Value] = {(): node}
        for position in pattern.positions[1:]:
            user = at[position.path[:-1]].node
            index = position.path[-1] + (user.operands[0].type == CHAIN)
            value = at[position.path] = user.operands[index]
            if position.name:
                choice.bindings.append((user.id, index, position.name))
            if position.complex_pattern:
                choice.covered += _folded(value, inputs)
            elif position.arity:
                choice.covered.append(value.node.id)

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        super().stood_in(node, stand_in, results)
        self._lineage.replace(node, results[0])
        if self._decision:
            choice, inputs = self._conclude(results)
            choice.covered = [each for value in node.operands for each in _folded(value, inputs)]

    def _conclude(self, results: Sequence[Value]) -> tuple[SelectionStep, set[object]]:
        """The choice in hand, now with its instructions, and the values that those still take."""
        assert self._current
        choice, made = self._current.choices[-1], machine_nodes(results)
        choice.made = [each.id for each in made]
        choice.instructions = [each.instruction for each in made]
        return choice, {identity(value) for each in made for value in each.operands}


def _folded(value: Value, inputs: set[object]) -> list[int]:
    """The nodes between an operand and an input of the instruction, as `add` is in `[base+4]`."""
    between: list[int] = []
    while identity(value) not in inputs:
        if not value.operands or value.type in (CHAIN, GLUE) or len(between) == _DEEPEST_FOLD:
            return []
        between.append(value.node.id)
        value = value.operands[0]
    return between if value.type != CHAIN else []
