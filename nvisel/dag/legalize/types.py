"""Type legalisation: afterwards every value fits a register.

A node with an illegal result gives way to a marker that holds its legal parts: `promoted` (a wider integer,
whose extra bits are undefined), `build_pair` (two halves) or `pieces` (of a vector). Operands are legalised
before their users, so a rule always finds markers below it, and none is left in the end.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.expansions import EXPANSIONS
from nvisel.dag.legalize.shapes import promoted_type
from nvisel.dag.legalize.vectors import cut_vector
from nvisel.dag.node import Node
from nvisel.dag.rules import apply
from nvisel.diagnostics import not_modelled
from nvisel.semantics.valuetypes import is_integer, is_vector

_MARKERS = ("promoted", "build_pair", "pieces")


def _target_types(dag: DAG, node: Node) -> Replacement:
    return dag.lowering.legalize_types(dag, node)


@cache
def _integer_rules(vt: str) -> Mapping[str, Rule]:
    from nvisel.dag.legalize.narrow_integers import PROMOTIONS
    from nvisel.dag.legalize.wide_integers import HALVINGS

    return HALVINGS if promoted_type(vt) == vt else PROMOTIONS


def _rule(node: Node, illegal: list[str]) -> Rule:
    """The generic rule for a node with these illegal types among its results and operands."""
    vt, opcode = illegal[0], node.opcode
    rule: Rule | None = None
    if len(node.results) == 1 or opcode == "load":
        if any(map(is_vector, illegal)):
            rule = None if opcode.startswith("intrinsic") else cut_vector
        elif is_integer(vt):
            rule = _integer_rules(vt).get(opcode) or EXPANSIONS.get(opcode)
    if rule is None:
        name = next((each.name for each in node.operands if each.opcode == "IntrinsicID"), node.opcode)
        raise not_modelled(f"{name} on {vt}, which no register holds", node.span)
    return rule


def _extract_at_once(dag: DAG, first_new: int) -> None:
    """Give the extracts from a new vector load that load's IR order, as LLVM does."""
    for node in dag.nodes:
        if node.opcode == "extract_vector_elt":
            source = node.operands[0].node
            if source.id >= first_new and len(source.results) > 2:
                node.order = min(node.order, source.order)


def _depth_first(dag: DAG) -> list[Node]:
    """The nodes with operands before users, each followed at once by the users that waited only for it."""
    ready = [node for node in dag.nodes if not node.operands]
    ordered: list[Node] = []
    waiting: dict[Node, int] = {}
    while ready:
        ordered.append(node := ready.pop())
        for result in node.results:
            for user, count in reversed(result.users.items()):
                waiting[user] = waiting.get(user, len(user.operands)) - count
                if not waiting[user] and user.id >= 0:
                    ready.append(user)
    return ordered


def legalize_types(dag: DAG) -> None:
    is_legal = dag.lowering.is_legal_type
    types = {node.type for node in dag.nodes}
    types.update(*(node.types for node in dag.nodes if len(node.results) > 2))
    done: set[Node] = set()
    first_new = dag.next_id
    stack = [] if all(map(is_legal, types)) else _depth_first(dag)[::-1]
    while stack:
        node = stack[-1]
        waiting = [each.node for each in node.operands if each.node not in done]
        if waiting and not node.is_dead:
            stack += reversed(waiting)
            continue
        stack.pop()
        if node.is_dead or node in done:
            continue
        illegal = [each.type for each in (*node.results, *node.operands) if not is_legal(each.type)]
        if not illegal or node.opcode in _MARKERS:
            done.add(node)
            continue
        values = apply(dag, _target_types, node, "legalise")
        values = values or apply(dag, _rule(node, illegal), node, "legalise")
        assert values, f"nothing legalises {node.opcode}"
        dag.replace_node(node, values)
        stack += [each.node for each in reversed(values)]
    if done:
        dag.remove_dead_nodes()
        _extract_at_once(dag, first_new)
    dag.has_legal_types = True
