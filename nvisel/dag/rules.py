"""Running a named rule on a node, and telling the observer what it did."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Rule
from nvisel.dag.node import Node, Value


def apply(dag: DAG, rule: Rule, node: Node, kind: str) -> Sequence[Value] | None:
    """What the rule would put in place of the node's results, if that is anything new."""
    dag.order, dag.span = node.order, node.span
    replacement = rule(dag, node)
    if replacement is None or replacement is node:
        return None
    values = (replacement,) if isinstance(replacement, Value) else replacement
    if values[0] is node:
        return None
    observer = dag.context.observer
    if observer:
        name = rule.__name__.strip("_").replace("_", "-")
        before, after = (
            f"{node!r}: {node.type} = {node.opcode}",
            ", ".join(f"{v!r} ({v.opcode})" for v in values),
        )
        observer.step(kind, name, f"{before} becomes {after}", node.span)
    return values
