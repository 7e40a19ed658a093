"""Tables of combines by opcode, and the small questions that combines ask."""

from __future__ import annotations

from collections.abc import Callable

from nvisel.dag.factory import Rule
from nvisel.dag.node import Node, Value

ITSELF = "itself"
_NEEDED_OPERANDS: dict[Rule, list[str]] = {}


class Rules(dict[str, list[Rule]]):
    """An opcode's rules are tried in the order in which they were added."""

    def on(self, *opcodes: str, over: str = "") -> Callable[[Rule], Rule]:
        """With `over`, a rule is tried only where the first or second operand has one of those opcodes.

        That only saves time, so the rule must still look. `ITSELF` is the node's own opcode.
        """

        def add(rule: Rule) -> Rule:
            _NEEDED_OPERANDS[rule] = over.split()
            for opcode in opcodes:
                self.setdefault(opcode, []).append(rule)
            return rule

        return add

    def defer(self, rule: Rule, *opcodes: str) -> None:
        """Try a rule last."""
        for opcode in opcodes:
            self[opcode].remove(rule)
            self[opcode].append(rule)


def may_fire(rule: Rule, opcode: str, *below: str) -> bool:
    """Whether a rule is worth trying on a node whose first operands have the opcodes `below`."""
    needed = _NEEDED_OPERANDS.get(rule)
    return not needed or any(each in needed or (each == opcode and ITSELF in needed) for each in below)


def merged(*tables: Rules) -> Rules:
    rules = Rules()
    for table in tables:
        for opcode, more in table.items():
            rules.setdefault(opcode, []).extend(more)
    return rules


def constant(value: Value) -> int | None:
    return value.number if value.opcode == "Constant" else None


def splat(value: Value) -> int | None:
    """A constant, or the one in every lane of a vector."""
    is_splat = value.opcode == "build_vector" and len(set(value.operands)) == 1
    return constant(value.operands[0] if is_splat else value)


def constant_operand(value: Value, opcode: str) -> int | None:
    """C, if the value is `opcode x, C`."""
    if value.opcode == opcode and value.operands[1].opcode == "Constant":
        number: int = value.operands[1].number
        return number
    return None


def negated(value: Value) -> Value | None:
    """x, if the value is `0 - x`."""
    return value.operands[1] if value.opcode == "sub" and constant(value.operands[0]) == 0 else None


def both_ways(node: Node) -> tuple[tuple[Value, Value], tuple[Value, Value]]:
    left, right = node.operands[:2]
    return (left, right), (right, left)
