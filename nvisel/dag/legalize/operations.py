"""Operation legalisation: replaces each node that is not legal at its type by ones that are."""

from __future__ import annotations

from nvisel.dag.factory import DAG
from nvisel.dag.legalize.types import legalize_types
from nvisel.dag.legalize.vectors import unroll
from nvisel.dag.rules import apply


def unroll_vectors(dag: DAG) -> bool:
    """Work lane by lane where a packed type lacks an operation. Says whether anything changed.

    This comes first and in order, so that the lanes of one operation flow straight into the next.
    """
    action = dag.lowering.action
    if unroll not in [action(node) for node in dag.nodes if node.type[0] == "v"]:
        return False
    for node in dag.sort():
        if not node.is_dead and action(node) is unroll and (values := apply(dag, unroll, node, "legalise")):
            dag.replace_node(node, values)
    dag.remove_dead_nodes()
    legalize_types(dag)
    return True


def legalize_operations(dag: DAG) -> None:
    """Apply each node's action, last node first, in rounds until nothing changes."""
    action, acted_on = dag.lowering.action, dag.lowering.acted_on
    dag.sort()
    changed = True
    while changed:
        changed = False
        for node in [node for node in reversed(dag.nodes) if node.opcode in acted_on]:
            rule = action(node)
            if rule and not node.is_dead and node.is_used and (values := apply(dag, rule, node, "legalise")):
                dag.replace_node(node, values)
                changed = True
        if changed:
            dag.remove_dead_nodes()
            legalize_types(dag)
    dag.has_legal_operations = True
