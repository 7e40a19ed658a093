"""Running a named rule on a node, and telling the observer what it did."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Rule
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import CHAIN

_MOST_USERS_REVISITED = 16
"""Of a value with more users, only the new ones are visited again."""


def apply(dag: DAG, rule: Rule, node: Node, kind: str) -> Sequence[Value] | None:
    """Run a rule on a node, and return the values that should replace its results, or None."""
    dag.order, dag.span = node.order, node.span
    replacement = rule(dag, node)
    return None if replacement is None else outcome(dag, rule, node, replacement, kind)


def outcome(
    dag: DAG, rule: Rule, node: Node, replacement: Value | Sequence[Value], kind: str
) -> Sequence[Value] | None:
    """Turn a rule's replacement into a list of values, and report it. None if it is the node itself."""
    values = (replacement,) if isinstance(replacement, Value) else replacement
    if values[0] is node:
        return None
    observer = dag.observer
    if observer:
        from nvisel.dag.dump import is_inline, node_text, operand_text

        name = rule.__name__.strip("_").replace("_", "-")
        new = dict.fromkeys(value.node for value in values if value.type != CHAIN) or [values[0].node]
        after = " and ".join(operand_text(each) if is_inline(each) else node_text(each) for each in new)
        action, place = dag.lowering.reason(node) if rule is dag.lowering.action(node) else ("", None)
        because = f" ({action}, by {place.short_place})" if place and action != "Legal" else ""
        observer.step(kind, name, f"{node_text(node)} becomes {after}{because}", node.span)
    return values


def put_in_place(dag: DAG, old: Value, new: Value) -> None:
    """Replace a value, so that the combiner visits the new one next, and then its users."""
    dag.replace(old, new)
    if new.operands and len(new.users) <= _MOST_USERS_REVISITED:
        for user in reversed(new.users):
            dag.rewired[user] = dag.rewired.pop(user, None)
    dag.rewired[new.node] = None


def substitute(dag: DAG, rule: Rule, old: Value, new: Value) -> None:
    """Replace a value below the node that a combine was given."""
    outcome(dag, rule, old.node, new, "combine")
    put_in_place(dag, old, new)
    dag.rewired.update(dict.fromkeys(dag.remove_if_dead(old.node)))
