"""A live SelectionDAG in, a networkx copy of it out.

The copy holds only strings, numbers and tuples, and its attributes are those that docs/dag.md promises.
Making it leaves the DAG as it was, so a compilation that is watched prints the same PTX.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx

from nvisel.dag.dump import is_inline, node_text, operand_text, payload_text
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Value
from nvisel.diagnostics import Span
from nvisel.semantics.valuetypes import CHAIN, GLUE
from nvisel.tools.views.lineage import Lineage

if TYPE_CHECKING:
    Graph: TypeAlias = nx.MultiDiGraph[int]
else:
    Graph = nx.MultiDiGraph

STAGES = ("built", "combined", "legalised", "selected")


def line_of(span: Span | None) -> int | None:
    return span.line if span else None


def kind_of(vt: str) -> str:
    return {CHAIN: "chain", GLUE: "glue"}.get(vt, "data")


def copy_of(dag: SelectionDAG, name_of: Callable[[Value, Span | None], str], lineage: Lineage) -> Graph:
    """`name_of` gives the IR value that a result stands for."""
    graph = Graph(root=dag.root.node.id)
    for node in dag.nodes:
        is_leaf = is_inline(node)
        graph.add_node(
            node.id,
            opcode=node.opcode,
            types=node.types,
            values=tuple(["" if is_leaf else name_of(each, node.span) for each in node.results]),
            detail=payload_text(node),
            flags=tuple(sorted(node.flags)),
            machine=node.is_machine,
            leaf=is_leaf,
            line=None if is_leaf else lineage.line(node),
            lines=() if is_leaf else tuple(sorted(lineage.lines(node))),
            text=operand_text(node) if is_leaf else node_text(node),
        )
    for node in dag.nodes:
        ins = node.instruction.ins if node.is_machine else ()
        names = [operand.name for operand in ins for _ in range(operand.width)]
        for index, value in enumerate(node.operands):
            name = names[index] if index < len(names) else ""
            graph.add_edge(
                value.node.id, node.id, index, result=value.index, kind=kind_of(value.type), name=name
            )
    return graph


def in_order(graph: Graph) -> list[int]:
    """The nodes that are not leaves: operands before their users, and otherwise oldest first."""
    ordered = nx.lexicographical_topological_sort(graph, lambda node: (not graph.nodes[node]["leaf"], node))
    return [node for node in ordered if not graph.nodes[node]["leaf"]]


def as_json(graph: Graph) -> dict[str, object]:
    """networkx's node-link form, spelt out because the name of its list of edges varies with the version."""
    return {
        "directed": True,
        "multigraph": True,
        "graph": graph.graph,
        "nodes": [{"id": node, **facts} for node, facts in graph.nodes(data=True)],
        "edges": [
            {"source": source, "target": target, "key": key, **facts}
            for source, target, key, facts in graph.edges(keys=True, data=True)
        ],
    }
