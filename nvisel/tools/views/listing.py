"""Graphs in, text in the style of LLVM's dumps out. Characters that a terminal would obey are escaped."""

from __future__ import annotations

from collections.abc import Iterable

from nvisel.machine.mir import quoted
from nvisel.tools.views.graphs import Graph, in_order

_COMMENT_COLUMN = 72


def escaped(text: str) -> str:
    """Text with its control characters as Python escapes."""
    if text.isprintable():
        return text
    return "".join([each if each.isprintable() else ascii(each)[1:-1] for each in text])


def block_title(graph: Graph) -> str:
    """As MIR names a block, which is how a branch in the DAG refers to it."""
    name = graph.graph["block"]
    return f"%bb.{graph.graph['block_number']}" + (f" ({escaped(name)})" if name else "")


def title(graph: Graph) -> str:
    return f"@{quoted(graph.graph['function'])}, {block_title(graph)}: {graph.graph['stage']}"


def _lines(graph: Graph) -> list[str]:
    lines = []
    for node in in_order(graph):
        facts = graph.nodes[node]
        notes = [*filter(None, facts["values"]), *([f"line {facts['line']}"] if facts["line"] else [])]
        text = f"  {facts['text']}"
        lines.append(escaped(f"{text:<{_COMMENT_COLUMN}} ; {', '.join(notes)}" if notes else text))
    return lines


def listing(graphs: Iterable[Graph]) -> str:
    """A stage that changed nothing since the one listed above it says so instead."""
    sections: list[str] = []
    previous: tuple[str, int, list[str]] | None = None
    for graph in graphs:
        lines = _lines(graph)
        this = graph.graph["function"], graph.graph["block_number"], lines
        rules = [f"  ; {escaped(each)}" for each in graph.graph["rules"]]
        body = ["  ; unchanged"] if this == previous else lines
        sections.append("\n".join([title(graph), *rules, *body, ""]))
        previous = this
    return "\n".join(sections)
