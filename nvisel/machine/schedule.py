"""Instruction scheduling: a selected DAG in, its nodes in the order of emission out.

This is LLVM's bottom-up list scheduler with the `source` priority. A unit is ready once all its users
are placed. Of the ready ones, the latest in the IR goes next; units of the same IR instruction are
told apart by the register-reduction heuristics. Nodes joined by glue are one unit and stay adjacent.
Every node comes after all its operands. Constants, symbols and other leaves are not scheduled.
"""

from __future__ import annotations

from heapq import heappop, heappush

from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node
from nvisel.semantics.valuetypes import CHAIN, GLUE

_BEFORE_ANY_INSTRUCTION = -(1 << 60)
_ENDS_A_COMPUTATION = 0xFFFF


class _Unit:
    """What is scheduled as one: a node, and the nodes glued above it."""

    __slots__ = ("data", "depth", "is_read", "last_read", "node", "operands", "pressure", "waiting")

    operands: list[_Unit]
    """The units that it waits for, in operand order; one may be there for its value and for its chain."""
    data: dict[_Unit, None]
    """The distinct units whose values it reads."""
    pressure: int
    """The Sethi-Ullman number: the registers that computing it takes."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.depth = -1
        """The longest path to it from a leaf."""
        self.waiting = 0
        """The edges from users that are not placed yet."""
        self.is_read = False
        self.last_read = 0
        """The latest cycle, counted from the bottom, at which a placed unit reads it."""


def schedule(dag: SelectionDAG) -> list[Node]:
    """The nodes that the root depends on, in the order in which to emit them."""
    root = dag.root.node
    if root is dag.entry:
        return []
    ready: list[tuple[int, int, int, int, int, int, int, _Unit]] = []
    sequence: list[Node] = []
    unit = _build_units(root)
    cycle = arrivals = 0
    while True:
        node = unit.node
        sequence.append(node)
        while node.operands and node.operands[-1].type == GLUE:
            node = node.operands[-1].node
            sequence.append(node)
        # A copy out of the block emits nothing of its own, so it does not pull its value down.
        read_at = 1 if unit.node.opcode == "CopyToReg" else cycle
        for source in unit.data:
            if read_at > source.last_read:
                source.last_read = read_at
        cycle += 1
        if not ready and len(unit.operands) == 1:  # There is no choice to make.
            unit = unit.operands[0]
            continue
        for source in unit.operands:
            source.waiting -= 1
            if source.waiting:
                continue
            node = source.node
            position = -node.order or _BEFORE_ANY_INSTRUCTION
            if node.opcode == "TokenFactor":
                position += 2 * _BEFORE_ANY_INSTRUCTION
            reads = len(source.data)
            if not reads:
                pressure = 0 if source.is_read or node.opcode == "TokenFactor" else 1
            elif node.opcode == "CopyToReg":
                pressure = 0
            else:
                pressure = source.pressure if source.is_read else _ENDS_A_COMPUTATION
            arrivals += 1
            heappush(
                ready, (position, pressure, -source.last_read, reads, cycle, -source.depth, arrivals, source)
            )
        if not ready:
            return sequence[::-1]
        unit = heappop(ready)[-1]


def _new_unit(node: Node, units: dict[Node, _Unit]) -> _Unit:
    """Make the unit that a node belongs to, and file it under each of its members."""
    while (glue := node.results[-1]).type == GLUE and glue.users:
        node = next(iter(glue.users))
    unit = units[node] = _Unit(node)
    while node.operands and node.operands[-1].type == GLUE:
        node = node.operands[-1].node
        units[node] = unit
    return unit


def _build_units(root: Node) -> _Unit:
    """Find the units and their edges depth first, and measure each after its operands."""
    units: dict[Node, _Unit] = {}
    top = _new_unit(root, units)
    stack = [top]
    while stack:
        unit = stack[-1]
        if unit.depth < 0:
            unit.depth = 0
            unit.pressure = 0
            _link(unit, units)
            for source in unit.operands:
                if source.depth < 0:
                    stack.append(source)
            continue
        stack.pop()
        if not unit.pressure:
            _measure(unit)
    return top


def _link(unit: _Unit, units: dict[Node, _Unit]) -> None:
    """Add a unit's edges to the units whose values and chains it uses."""
    data = unit.data = {}
    chains: dict[_Unit, None] = {}
    operands = unit.operands = []
    member: Node | None = unit.node
    while member:
        # In LLVM each input of inline assembly is a copy glued above it, and so the last is met first.
        values, member = member.operands[::-1] if member.opcode == "inlineasm" else member.operands, None
        for value in values:
            node = value.node
            if not node.operands and not node.is_machine and node.opcode != "undef":
                continue
            if value.type == GLUE:
                member = node
                continue
            source = units.get(node) or _new_unit(node, units)
            seen = chains if value.type == CHAIN else data
            if source is not unit and source not in seen:
                seen[source] = None
                source.waiting += 1
                operands.append(source)


def _measure(unit: _Unit) -> None:
    """Compute a unit's depth and Sethi-Ullman number from those of its operands."""
    depth = most = ties = 0
    for source in unit.operands:
        reach = source.depth + (source.node.opcode != "TokenFactor")
        if reach > depth:
            depth = reach
    for source in unit.data:
        source.is_read = True
        if source.pressure > most:
            most, ties = source.pressure, 0
        elif source.pressure == most:
            ties += 1
    unit.depth = depth
    unit.pressure = most + ties or 1
