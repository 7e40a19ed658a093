"""A matched pattern's result tree in, machine nodes out.

The tree is compiled once. Each part of it then appends its values to the operands of the part above.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nvisel.cpp.snippet import Snippet
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NviselError, error
from nvisel.select.scope import SelectorScope
from nvisel.semantics.valuetypes import CHAIN, GLUE, POINTER
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Pattern, Result

_AS_TARGET = {"Constant": "TargetConstant", "ConstantFP": "TargetConstantFP"}
_ORDERED = frozenset({"mayLoad", "mayStore", "hasSideEffects"})

Part = Callable[[list[Any], SelectorScope, list[Value]], None]
"""Builds one operand tree. It takes the matched values, then the current chain, and appends to a list."""


class ResultBuilder:
    """One pattern's result tree, compiled. Calling it with a match builds the machine nodes."""

    def __init__(self, pattern: Pattern, description: Description) -> None:
        self._pattern = pattern
        self._description = description
        self._slots = {each.name: slot for slot, each in reversed(list(enumerate(pattern.positions)))}
        self._chained = [slot for slot, each in enumerate(pattern.positions) if each.has_chain]
        result = pattern.result
        self._root = self._instruction(result) if result.kind == "instruction" else None
        self._parts = [self._part(each) for each in (result.operands if self._root else (result,))]
        self._types = result.types
        self._has_pointer = POINTER in result.types

    def _malformed(self, problem: str) -> NviselError:
        return error(f"the pattern's result {problem}", self._pattern.span, self._pattern.trail)

    def _instruction(self, result: Result) -> Instruction:
        instruction = self._description.instruction(str(result.value))
        if instruction is None:
            raise self._malformed(f"names '{result.value}', which is not an instruction")
        return instruction

    def _part(self, result: Result) -> Part:
        return _PARTS[result.kind](self, result)

    def _bound(self, result: Result) -> Part:
        """A `$name`: the value that the source bound to it."""
        slot = self._slots[str(result.value)]
        position = self._pattern.positions[slot]
        if position.complex_pattern:
            return lambda values, _, operands: operands.extend(values[slot])
        if not result.as_target:
            return lambda values, _, operands: operands.append(values[slot])

        def part(values: list[Any], scope: SelectorScope, operands: list[Value]) -> None:
            value = values[slot]
            opcode = _AS_TARGET.get(value.opcode)
            operands.append(scope.dag.leaf(opcode, value.type, value.payload) if opcode else value)

        return part

    def _integer(self, result: Result) -> Part:
        number, vt = result.value, result.types[0] if result.types else "i32"
        assert isinstance(number, int)
        return lambda _, scope, operands: operands.append(
            scope.dag.target_constant(number, _concrete(vt, scope))
        )

    def _register(self, result: Result) -> Part:
        name, vt = result.value, result.types[0]
        return lambda _, scope, operands: operands.append(
            scope.dag.leaf("Register", _concrete(vt, scope), name)
        )

    def _transform(self, result: Result) -> Part:
        snippet, inner = result.value, self._part(result.operands[0])
        assert isinstance(snippet, Snippet)

        def part(values: list[Any], scope: SelectorScope, operands: list[Value]) -> None:
            inner(values, scope, operands)
            operands[-1] = scope.transform(snippet, operands[-1])

        return part

    def _nested(self, result: Result) -> Part:
        """An instruction below the root, which becomes a node of its own."""
        instruction, parts = self._instruction(result), [self._part(each) for each in result.operands]
        has_chain = bool(self._chained) and not _ORDERED.isdisjoint(instruction.properties)

        def part(values: list[Any], scope: SelectorScope, operands: list[Value]) -> None:
            own: list[Value] = []
            for each in parts:
                each(values, scope, own)
            types = tuple([_concrete(vt, scope) for vt in result.types])
            if has_chain:
                node = scope.dag.machine_node(instruction, (*types, CHAIN), [*own, values[-1]])
                values[-1] = node.results[-1]
            else:
                node = scope.dag.machine_node(instruction, types, own)
            operands += node.results[: len(types)]

        return part

    def __call__(self, node: Node, values: list[Any], scope: SelectorScope) -> list[Value]:
        """What replaces each of the node's results. Usually the node itself becomes the instruction."""
        if self._chained:
            return self._with_chain(node, values, scope)
        operands: list[Value] = []
        for part in self._parts:
            part(values, scope, operands)
        if not self._root:
            return operands
        if len(node.results) == 1 and self._types == (node.type,) and not _glue_input(node):
            return scope.dag.morph(node, self._root, operands).results
        return self._root_node(node, operands, None, scope)[0]

    def _with_chain(self, node: Node, values: list[Any], scope: SelectorScope) -> list[Value]:
        """The same for a pattern that touches memory: the instruction takes its place in the chain."""
        swallowed = [values[slot].node for slot in self._chained if slot]
        if swallowed:
            from nvisel.select.chains import merged_chain

            values.append(merged_chain(scope.dag, [values[slot].node for slot in self._chained]))
        else:
            values.append(node.operands[0])
        operands: list[Value] = []
        for part in self._parts:
            part(values, scope, operands)
        if self._root:
            results, chain = self._root_node(node, operands, values[-1], scope)
        else:
            results, chain = [*operands, values[-1]], values[-1]
        for inner in swallowed:
            scope.dag.replace(next(each for each in inner.results if each.type == CHAIN), chain)
        return results

    def _root_node(
        self, node: Node, operands: list[Value], chain: Value | None, scope: SelectorScope
    ) -> tuple[list[Value], Any]:
        """Build the root instruction, with the node's chain and glue. Returns its results and chain."""
        assert self._root
        old = node.types
        types = self._types
        if self._has_pointer:
            types = tuple(
                [
                    old[i] if vt == POINTER and i < len(old) else _concrete(vt, scope)
                    for i, vt in enumerate(types)
                ]
            )
        count = len(types)
        if count < len(old) and old[count] not in (CHAIN, GLUE):
            raise self._malformed(f"gives {count} values, but '{node.opcode}' has more")
        if chain:
            operands.append(chain)
            types += (CHAIN,)
        if _glue_input(node):
            operands.append(node.operands[-1])
        if old[-1] == GLUE:
            types += (GLUE,)
        if not types or (CHAIN in old and not chain):
            raise self._malformed(f"has no chain, but this '{node.opcode}' has one")
        if types == old and not any(self._chained):
            become = scope.dag.supplant if node.opcode == "load" else scope.dag.morph
            made = become(node, self._root, operands).results
            return made, made[count] if chain else None
        made = scope.dag.machine_node(self._root, types, operands).results
        results = [
            made[count] if vt == CHAIN else made[-1] if vt == GLUE else made[i] for i, vt in enumerate(old)
        ]
        return results, made[count] if chain else None


def _glue_input(node: Node) -> bool:
    return bool(node.operands) and node.operands[-1].type == GLUE


def _concrete(vt: str, scope: SelectorScope) -> str:
    return scope.context.pointer_type if vt == POINTER else vt


_PARTS: dict[str, Callable[[ResultBuilder, Result], Part]] = {
    "bound": ResultBuilder._bound,
    "integer": ResultBuilder._integer,
    "register": ResultBuilder._register,
    "transform": ResultBuilder._transform,
    "instruction": ResultBuilder._nested,
}
