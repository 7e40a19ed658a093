"""Applies the combines until none fires, in LLVM's order.

It starts from the newest node. A replacement is visited next, then its new operands, then its users.
A later run revisits only what legalisation made, vectors (some of whose rules wait for it), and their
neighbours.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from nvisel.dag.combine.table import may_fire
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.folding import FOLDS
from nvisel.dag.node import Node, Value
from nvisel.dag.rules import outcome, put_in_place

_REWRITES_PER_NODE = 64
"""Combines are optional, so two that undo each other can cost time but never the result."""
_VISITS_PER_NODE, _SPARE_VISITS = 3, 10_000
"""After this many visits the combiner starts over from the oldest node.

Newest first, each step of a long run such as p + 4 + 4 + ... is folded past all the others.
"""


def fold(dag: DAG, node: Node) -> Replacement:
    return dag.fold(node.opcode, node.type, node.operands, node.flags)


def _seeds(dag: DAG) -> list[Node]:
    """The nodes that a run of the combiner starts with on its worklist."""
    mark = dag.combined_below
    if not mark or dag.has_legal_operations:
        return list(dag.nodes)
    if dag.next_id == mark and not dag.rewired:
        return []
    chosen = {node for node in dag.nodes if node.id >= mark or node.type[0] == "v"}
    chosen.update([user for node in chosen for user in node.users if node.operands], dag.rewired)
    chosen.update([operand.node for node in chosen for operand in node.operands])
    return [node for node in dag.nodes if node in chosen]


def _rewrite(dag: DAG, node: Node) -> Sequence[Value] | None:
    """Try a node's fold and its rules, and return the first replacement. It inlines `apply` for speed."""
    operands, known = node.operands, dag.lowering.combines_by_outline
    outline = node.opcode, operands[0].opcode, operands[len(operands) > 1].opcode
    rules = known.get(outline)
    if rules is None:
        own = [rule for rule in dag.lowering.combines.get(node.opcode, ()) if may_fire(rule, *outline)]
        rules = known[outline] = [fold, *own] if node.opcode in FOLDS else own
    for rule in rules:
        dag.order, dag.span = node.order, node.span
        replacement = rule(dag, node)  # The node itself, if the rule has changed something below it.
        if replacement and ((values := outcome(dag, rule, node, replacement, "combine")) or dag.rewired):
            return values
    return None


def combine(dag: DAG) -> None:
    """Rewrite the DAG in place until no combine fires."""
    stack = [node for node in _seeds(dag) if node.operands]
    waiting, budget = set(stack), _REWRITES_PER_NODE * len(dag.nodes)
    patience = _VISITS_PER_NODE * len(dag.nodes) + _SPARE_VISITS
    created: list[Node] = []
    unvisited: set[Node] = set()
    dag.on_create = created.append
    dag.rewired.clear()
    if dag.next_id > dag.combined_below:
        dag.searched.clear()
        dag.known_bits.clear()

    def revisit(nodes: Iterable[Node]) -> None:
        for node in nodes:
            dag.searched.discard(node)
            dag.known_bits.pop(node, None)
            if node not in waiting and node.operands and not node.is_dead and node.id >= 0:
                waiting.add(node)
                stack.append(node)

    while stack and budget:
        patience -= 1
        if not patience:
            stack[:] = [node for node in reversed(dag.sort()) if node.operands]
            waiting = set(stack)
        node = stack.pop()
        waiting.remove(node)
        if node.is_dead or not (node.users or node.is_used):
            revisit(dag.remove_if_dead(node))
            continue
        if unvisited:
            unvisited.discard(node)
            revisit([each.node for each in node.operands if each.node in unvisited])
        values = _rewrite(dag, node)
        if dag.queued:
            revisit(dag.queued)
            dag.queued.clear()
        if values:
            for result, value in zip(node.results, values, strict=False):
                put_in_place(dag, result, value)
        elif dag.rewired and node.is_used:
            revisit([node])
        if dag.rewired:
            budget -= 1
            revisit(dag.rewired)
            dag.rewired.clear()
            revisit(dag.remove_if_dead(node))
        while created:
            dag.remove_if_dead(new := created.pop())
            if new.operands and not new.is_dead:
                unvisited.add(new)
    dag.on_create = None
    dag.remove_dead_nodes()
    dag.combined_below = dag.next_id
