"""Patterns that fold a node with a chain, such as a load: when that is legal, and the new chain."""

from __future__ import annotations

from typing import Any

from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import CHAIN
from nvisel.target.model import Pattern


def _input_chains(chained: list[Node]) -> list[Value]:
    """The chains that these nodes wait for, other than each other's."""
    found, seen, pending = [], set(), [node.operands[0] for node in reversed(chained)]
    while pending:
        chain = pending.pop()
        if chain in seen or chain.node in chained or chain.opcode == "EntryToken":
            continue
        seen.add(chain)
        if chain.opcode == "TokenFactor":
            pending += reversed(chain.operands)
        else:
            found.append(chain)
    return found


def merged_chain(dag: SelectionDAG, chained: list[Node]) -> Value:
    """The input chain of the one instruction that replaces these nodes."""
    if len(chained) == 1:
        return chained[0].operands[0]
    inputs = _input_chains(chained) or [dag.entry]
    return inputs[0] if len(inputs) == 1 else dag.node("TokenFactor", (CHAIN,), inputs)


def unfoldable(pattern: Pattern, values: list[Any], opt_level: int) -> int:
    """The slot of a chained node that cannot merge into the root, or 0 if all can.

    One cannot if its value is needed elsewhere, or if the merged node would have to wait for itself.
    """
    slots = {position.path: slot for slot, position in enumerate(pattern.positions)}
    chained = {values[slots[each.path]].node: each.path for each in pattern.positions if each.has_chain}
    for path in filter(None, chained.values()):
        if not opt_level or not all(values[slots[path[:n]]].has_one_use for n in range(1, len(path) + 1)):
            return slots[path]
    pending = [
        value.node for value, each in zip(values, pattern.positions, strict=True) if each.arity is None
    ]
    pending += [chain.node for chain in _input_chains(list(chained))]
    seen = set()
    earliest = min(node.order for node in chained)
    while pending:
        node = pending.pop()
        if chained.get(node):
            return slots[chained[node]]
        if node not in seen and not 0 < node.order < earliest:
            seen.add(node)
            pending += [operand.node for operand in node.operands]
    return 0
