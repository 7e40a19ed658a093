"""A graph in; its cards, measured and laid out, as data for the page's script out.

The measures assume a monospaced font whose characters are 0.6 em wide, at the sizes in page.css.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from rich.cells import cell_len

from nvisel.tools.views.cards import Card, cards_of
from nvisel.tools.views.graphs import Graph, kind_of
from nvisel.tools.views.layout import Wire, lay_out
from nvisel.tools.views.listing import escaped

LARGEST_DRAWING = 400
"""A block with more cards than this is listed instead: nobody could follow its wires."""

_NAME, _SMALL, _LARGE = 9 * 0.605, 10 * 0.605, 12 * 0.605
_OPERANDS, _TITLE, _SUBTITLE, _RESULTS = 17, 22, 11, 15

Names = Mapping[tuple[int, int], str]
"""For a node and one of its operands, the longest `$name` that will be written over that operand."""


def _widths(labels: Sequence[str]) -> list[float]:
    return [cell_len(label) * _SMALL + 10 for label in labels]


def _cells(labels: Sequence[str], needed: Sequence[float], width: float) -> list[dict[str, Any]]:
    """Side by side, sharing out the room that is left."""
    widths = [each + (width - sum(needed)) / len(needed) for each in needed]
    return [
        {"label": label, "x": round(x), "width": round(x + each) - round(x)}
        for label, x, each in zip(labels, accumulate(widths, initial=0), widths, strict=False)
    ]


def _measured(graph: Graph, card: Card, names: Names) -> dict[str, Any]:
    facts, labels = graph.nodes[card.node], [port.label for port in card.operands]
    heading = len(f"t{card.node} ") * _SMALL + cell_len(card.title) * _LARGE
    rooms = [
        max(room, cell_len(names.get((card.node, port.index), "")) * _NAME + 6)
        for port, room in zip(card.operands, _widths(labels), strict=True)
    ]
    needs = [
        heading + 16,
        cell_len(card.subtitle) * _SMALL + 16,
        sum(rooms),
        sum(_widths(card.results)),
    ]
    width, top = round(max(needs)), _OPERANDS if labels else 0
    operands = []
    for port, cell in zip(card.operands, _cells(labels, rooms, width), strict=True):
        name = graph.edges[port.node, card.node, port.index]["name"]
        hint = (f"${name} = " if name else "") + escaped(graph.nodes[port.node]["text"])
        folded = {} if port.is_wired else {"folded": True}
        operands.append(
            cell | folded | {"index": port.index, "node": port.node, "kind": port.kind, "hint": hint}
        )
    results = zip(_cells(card.results, _widths(card.results), width), facts["types"], strict=True)
    return {
        "id": card.node,
        "title": card.title,
        "subtitle": card.subtitle,
        "text": escaped(facts["text"]),
        "opcode": facts["opcode"],
        "line": facts["line"],
        "lines": facts["lines"],
        "machine": facts["machine"],
        "width": width,
        "top": top,
        "bottom": top + _TITLE + (_SUBTITLE if card.subtitle else 0),
        "height": top + _TITLE + (_SUBTITLE if card.subtitle else 0) + _RESULTS,
        "operands": operands,
        "results": [cell | {"kind": kind_of(vt)} for cell, vt in results],
    }


def _middle(cell: dict[str, Any]) -> float:
    return float(cell["x"] + cell["width"] / 2)


def _listed(graph: Graph, card: Card) -> dict[str, Any]:
    facts = graph.nodes[card.node]
    return {"id": card.node, "text": escaped(facts["text"])} | {
        key: facts[key] for key in ("opcode", "line", "lines", "machine")
    }


def picture(graph: Graph, names: Names | None = None) -> dict[str, Any]:
    """Without `wires` if the graph is too large to draw."""
    cards = cards_of(graph)
    if len(cards) > LARGEST_DRAWING:
        return {"nodes": [_listed(graph, card) for card in cards]}
    nodes = {card.node: _measured(graph, card, names or {}) for card in cards}
    wires, kinds = [], []
    for card in cards:
        for port, cell in zip(card.operands, nodes[card.node]["operands"], strict=True):
            if port.is_wired:
                start = _middle(nodes[port.node]["results"][port.result])
                wires.append(Wire(port.node, start, card.node, _middle(cell)))
                kinds.append(port.kind)
    drawing = lay_out({node: (each["width"], each["height"]) for node, each in nodes.items()}, wires)
    for node, (x, y) in drawing.corners.items():
        nodes[node] |= {"x": round(x), "y": round(y)}
    return {
        "nodes": list(nodes.values()),
        "size": [round(each) for each in drawing.size],
        "wires": [
            {
                "from": wire.source,
                "to": wire.target,
                "kind": kind,
                "route": [round(at) for p in route for at in p],
            }
            for wire, kind, route in zip(wires, kinds, drawing.routes, strict=True)
        ],
    }
