"""A graph in, the cards that stand for its nodes in a drawing out.

Leaves and the entry token get no card: each is written into the operands that use it, which takes away
about half of a DAG's edges, and the longest ones.
"""

from __future__ import annotations

import attrs

from nvisel.tools.views.graphs import Graph, in_order
from nvisel.tools.views.listing import escaped

_OPERAND_LIMIT, _TITLE_LIMIT = 14, 46


@attrs.frozen
class Port:
    """An operand."""

    index: int
    node: int
    result: int
    kind: str
    label: str
    is_wired: bool
    """Whether an edge leads to it; if not, the label is the whole operand."""


@attrs.frozen
class Card:
    node: int
    title: str
    subtitle: str
    operands: tuple[Port, ...]
    results: tuple[str, ...]


def _shortened(text: str, limit: int) -> str:
    """Names tend to differ at their ends, as `copy_param_1` and `copy_param_2` do."""
    text = escaped(text)
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[limit // 3 + 1 - limit :]}"


def _is_folded(graph: Graph, node: int) -> bool:
    facts = graph.nodes[node]
    return bool(facts["leaf"] or (facts["opcode"] == "EntryToken" and graph.succ[node]))


def _label(graph: Graph, node: int, result: int) -> str:
    facts = graph.nodes[node]
    if not _is_folded(graph, node):
        return f"t{node}:{result}" if result else f"t{node}"
    if facts["opcode"] == "EntryToken":
        return "entry"
    if facts["opcode"] == "Register":  # On its own, `%2` would pass for a value of the IR.
        return f"reg {facts['detail']}"
    text = facts["text"] if facts["opcode"] == "CondCode" else facts["detail"] or facts["opcode"]
    return _shortened(text, _OPERAND_LIMIT)


def _card(graph: Graph, node: int) -> Card:
    facts = graph.nodes[node]
    title, notes, ports = facts["opcode"], [facts["detail"], *facts["flags"]], []
    edges = sorted(graph.in_edges(node, keys=True, data=True), key=lambda edge: edge[2])
    for source, _, index, edge in edges:
        if graph.nodes[source]["opcode"] == "IntrinsicID":
            title, notes = graph.nodes[source]["detail"].removeprefix("llvm.").removeprefix("nvvm."), [title]
        else:
            label = _label(graph, source, edge["result"])
            ports.append(
                Port(index, source, edge["result"], edge["kind"], label, not _is_folded(graph, source))
            )
    results = [
        f"{vt} {_shortened(value, _OPERAND_LIMIT)}".rstrip()
        for vt, value in zip(facts["types"], facts["values"], strict=True)
    ]
    subtitle = _shortened(" ".join(filter(None, notes)), _TITLE_LIMIT - 10)
    return Card(node, _shortened(title, _TITLE_LIMIT), subtitle, tuple(ports), tuple(results))


def cards_of(graph: Graph) -> list[Card]:
    """Operands come before their users."""
    return [_card(graph, node) for node in in_order(graph) if not _is_folded(graph, node)]
