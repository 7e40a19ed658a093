"""The replacements in one block's DAG in; for each node, every line of IR whose work it does out.

A node holds one span. When a rule puts `fma a, b, c` in place of `fadd (fmul a, b), c`, the nodes between
the old value and the operands of the new one have been folded into it, and so it takes on their lines.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nvisel import ir
from nvisel.dag.dump import is_inline
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Span
from nvisel.semantics.valuetypes import CHAIN, GLUE

_NEIGHBOURHOOD = 32
"""How many nodes above a value are looked at, so that a long block takes linear time."""


def _inputs(node: Node) -> list[Node]:
    return [each.node for each in node.operands if each.type not in (CHAIN, GLUE) and not is_inline(each)]


def _above(start: Node, boundary: set[Node]) -> list[Node]:
    """A node and those that it is computed from, nearest first, up to and including the boundary."""
    found = [start]
    for node in found:
        if node not in boundary and len(found) < _NEIGHBOURHOOD:
            found += dict.fromkeys(each for each in _inputs(node) if each not in found)
    return found


class Cast(NamedTuple):
    """An `addrspacecast` as it was written."""

    line: int
    spaces: tuple[int, int]
    pointer: ir.Value


def written_casts(function: ir.Function) -> dict[Span | None, list[Cast]]:
    """For each instruction, the casts that its pointers come from.

    Passes move a cast past address arithmetic, or fold it into a user. It then has that instruction's span,
    which must stay, since it decides the `.loc` directives.
    """
    origins: dict[ir.Value, list[Cast]] = {}
    casts: dict[Span | None, list[Cast]] = {}
    for each in function.instructions():
        found = [cast for operand in each.operands for cast in origins.get(operand, ())]
        if each.opcode == "addrspacecast" and each.span:
            pointer = each.operands[0]
            origins[each] = [
                Cast(each.span.line, (pointer.type.address_space, each.type.address_space), pointer)
            ]
        elif found:
            casts[each.span] = found
            if each.opcode in ("getelementptr", "bitcast", "select", "phi"):
                origins[each] = found[:1]
    return casts


class Lineage:
    def __init__(self) -> None:
        self._folded: dict[int, set[int]] = {}
        self._moved: dict[int, int] = {}
        """The line of a node whose span is that of another."""

    def find_casts(self, nodes: Iterable[Node], casts: Mapping[Span | None, list[Cast]]) -> None:
        for node in nodes:
            if node.opcode == "addrspacecast":
                alike = [each for each in casts.get(node.span, ()) if each.spaces == node.spaces]
                exact = [each for each in alike if each.pointer is node.operands[0].payload]
                if alike:
                    self._moved[node.id] = (exact or alike)[0].line

    def find_folds(self, block: ir.Block, values: Mapping[ir.Value, Value | list[Value]]) -> None:
        """The builder folds too: it may look through an operand, or find a node that exists."""
        for instruction in block.instructions:
            built, span = values.get(instruction), instruction.span
            if not isinstance(built, Value) or not span or is_inline(built) or built.node.id in self._moved:
                continue
            operands = [each for each in map(values.get, instruction.operands) if isinstance(each, Value)]
            is_folded = built.node.span != span or any(each.node.is_dead for each in operands)
            if (
                is_folded
                and operands
                and not any(built.node in _above(each.node, set()) for each in operands)
            ):
                self._folded.setdefault(built.node.id, set()).add(span.line)
                for operand in operands:
                    if operand.node.is_dead:
                        self.replace(operand, built)

    def line(self, node: Node) -> int | None:
        return self._moved.get(node.id, node.span.line if node.span else None)

    def lines(self, node: Node) -> set[int]:
        line = self.line(node)
        return self._folded.get(node.id, set()) | ({line} if line else set())

    def replace(self, old: Value, new: Value) -> None:
        """Give the new value the lines of the nodes folded into it. A plain simplification passes on none."""
        is_reordering = old.type in (CHAIN, GLUE) and new.node.id < old.node.id and new.opcode != old.opcode
        if is_inline(new) or is_inline(old) or is_reordering or new.opcode == "TokenFactor":
            return
        if any(each.node is new.node for each in old.operands):
            return
        kept = _above(new.node, set())
        reached = _above(old.node, set(kept))
        if new.node in reached:
            return
        if old.node.id in self._moved:
            made = [each for each in _above(new.node, set(reached)) if each not in reached]
            self._moved |= {each.id: self._moved[old.node.id] for each in made if each.span == old.node.span}
        # An operand that was merely dropped leads to nothing that the new value is computed from.
        folded, leading = [old.node], set(kept)
        for node in reversed(reached[1:]):
            if node not in leading and not leading.isdisjoint(_inputs(node)):
                leading.add(node)
                folded.append(node)
        # A line that still has a node among the operands has done its work there.
        standing = {self.line(each) for each in kept if each in reached}
        for node in folded:
            line = self.line(node)
            heir = next((each for each in kept if self.line(each) == line and each not in reached), new.node)
            self._folded.setdefault(heir.id, set()).update(self.lines(node) - standing)
