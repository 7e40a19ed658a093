"""Graphs in, one Graphviz digraph with a cluster for each out.

Every name from the input goes through `_text` into an HTML-like label, and none into an identifier.
"""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Sequence

from nvisel.tools.views.cards import Card, cards_of
from nvisel.tools.views.graphs import Graph
from nvisel.tools.views.listing import title

_EDGES = {"data": "", "chain": ' [color="#2563eb", style=dashed]', "glue": ' [color="#dc2626", penwidth=2.5]'}


def _text(text: str) -> str:
    """Graphviz expands escapes such as `\\N` even in HTML-like labels, and reads entities twice over."""
    return html.escape(text.replace("\\", "\\\\"), quote=False).replace("]", "&#93;")


def _cells(cells: Sequence[tuple[str, str]]) -> str:
    row = "".join(
        f'<td port="{port}"><font point-size="10">{_text(label)}</font></td>' for port, label in cells
    )
    table = f'<table border="0" cellspacing="0" columns="*"><tr>{row}</tr></table>'
    return f'<tr><td cellpadding="0">{table}</td></tr>' if cells else ""


def _label(card: Card, is_machine: bool) -> str:
    subtitle = f'<br/><font point-size="10">{_text(card.subtitle)}</font>' if card.subtitle else ""
    colour = "#dcfce7" if is_machine else "#f1f5f9"
    rows = [
        _cells([(f"i{port.index}", port.label) for port in card.operands]),
        f'<tr><td bgcolor="{colour}">t{card.node} <b>{_text(card.title)}</b>{subtitle}</td></tr>',
        _cells([(f"o{index}", label) for index, label in enumerate(card.results)]),
    ]
    return f'<<table border="0" cellborder="1" cellspacing="0" color="#94a3b8">{"".join(rows)}</table>>'


def _cluster(graph: Graph, number: int) -> Iterator[str]:
    yield f"  subgraph cluster_{number} {{"
    yield f"    label=<{_text(title(graph))}>"
    for card in cards_of(graph):
        name = f"g{number}_t{card.node}"
        yield f"    {name} [label={_label(card, graph.nodes[card.node]['machine'])}]"
        for port in card.operands:
            if port.is_wired:
                source = f"g{number}_t{port.node}:o{port.result}"
                yield f"    {source}:s -> {name}:i{port.index}:n{_EDGES[port.kind]}"
    yield "  }"


def dot(graphs: Iterable[Graph]) -> str:
    lines = [
        "digraph dag {",
        '  graph [fontname=monospace, color="#cbd5e1"]',
        "  node [fontname=monospace, fontsize=12, shape=plain]",
        '  edge [arrowsize=0.6, color="#475569"]',
        *[line for number, graph in enumerate(graphs) for line in _cluster(graph, number)],
        "}",
    ]
    return "\n".join(lines) + "\n"
