"""Typed trees in, the matcher's plain data out: a source becomes positions, and a result a `Result`."""

from __future__ import annotations

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NviselError
from nvisel.target.catalog import Slot
from nvisel.target.inference import Inference, assign_operands
from nvisel.target.model import Path, Position, Result
from nvisel.target.rules import read_default
from nvisel.target.store.frozen import node_opcode
from nvisel.target.trees import Reader, Tree
from nvisel.target.typesets import Types

_SPLAT_TESTS = {
    "immAllOnesV": "return ISD::isConstantSplatVectorAllOnes(N);",
    "immAllZerosV": "return ISD::isConstantSplatVectorAllZeros(N);",
}


def _names(types: list[Types | None]) -> tuple[str, ...]:
    return tuple([min(each) if each else "" for each in types])


def _checked_types(reader: Reader, source: Tree) -> list[tuple[str, ...]]:
    """For each node in preorder, the types that do not follow from the operators and earlier checks."""
    shadow = source.clone()
    nodes, shadows = source.walk(), shadow.walk()
    for each in shadows:
        each.types = [None] * len(each.types)
    inference = Inference(reader, from_leaves=False)
    checked = []
    try:
        inference.visit(shadow)
        inference.solve()
        for tree, known in zip(nodes, shadows, strict=True):
            types = [""] * len(tree.types)
            for index, needed in enumerate(tree.types):
                if needed and needed != known.types[index]:
                    types[index], known.types[index] = min(needed), needed
                    inference.solve()
            checked.append(tuple(types))
    except NviselError:  # Without its casts, a tree over a type that has no registers cannot be typed.
        return [_names(tree.types) for tree in nodes]
    return checked


def _operator(reader: Reader, tree: Tree) -> tuple[str, int | str | None, bool]:
    """A node's opcode, its literal, and whether it has a chain."""
    match tree.kind:
        case "SDNode":
            entry = reader.records[tree.record]
            return node_opcode(entry["Opcode"]), None, "SDNPHasChain" in entry["Properties"]
        case "Intrinsic":
            intrinsic = reader.catalog.intrinsics[tree.record]
            return intrinsic.opcode, None, intrinsic.has_chain
        case "id":
            return "IntrinsicID", reader.catalog.intrinsics[tree.record].name, False
        case "integer":
            return "", tree.value, False
        case "CondCode":
            return "CondCode", tree.record, False
        case "ValueType" if not tree.name:
            return "ValueType", reader.catalog.value_types[tree.record], False
    return "", None, False


def flatten_source(reader: Reader, source: Tree, root: str) -> tuple[Position, ...]:
    """A source tree's positions, in preorder. `root` is the opcode if the source is only a leaf."""
    positions = []
    bound: dict[str, Path] = {}
    stack: list[tuple[Tree, Path]] = [(source, ())]
    for types in _checked_types(reader, source):
        tree, path = stack.pop()
        children, name = tree.children, tree.name
        if children:
            stack += [(children[index], (*path, index)) for index in reversed(range(len(children)))]
        opcode, value, has_chain = _operator(reader, tree)
        predicates: tuple[Snippet, ...] = ()
        memory: tuple[tuple[str, object], ...] = ()
        if tree.record in _SPLAT_TESTS:
            predicates = (Snippet(tree.record, _SPLAT_TESTS[tree.record], reader.rule.span, "node"),)
        for fragment in tree.fragments:
            if checks := reader.catalog.checks[fragment]:
                predicates += checks.predicates
                memory += checks.memory
        position = Position(
            path,
            name,
            opcode if path else opcode or root,
            None if children is None else len(children),
            types,
            value,
            predicates,
            memory,
            reader.records[tree.record]["SelectFunc"] if tree.kind == "ComplexPattern" else "",
            bound.get(name),
            has_chain,
            tree.text(),
            _names(tree.types),
        )
        positions.append(position)
        if name:
            bound.setdefault(name, path)
    return tuple(positions)


def flatten_default(reader: Reader, slot: Slot) -> tuple[Result, ...]:
    return tuple([flatten_result(reader, tree) for tree in read_default(reader, slot)])


def flatten_result(reader: Reader, tree: Tree) -> Result:
    result = _untransformed(reader, tree, _names(tree.types))
    if tree.transform:
        return Result("transform", reader.catalog.snippets[tree.transform], result.types, (result,))
    return result


def _untransformed(reader: Reader, tree: Tree, types: tuple[str, ...]) -> Result:
    if tree.name:
        return Result("bound", tree.name, types, (), tree.record in ("imm", "fpimm"))
    match tree.kind:
        case "integer":
            return Result("integer", tree.value, types)
        case "Register":
            return Result("register", tree.record, types)
        case "SDNodeXForm":
            operands = [flatten_result(reader, child) for child in tree.children or ()]
            return Result("transform", reader.catalog.snippets[tree.record], types, tuple(operands))
        case "Instruction":
            operands = []
            for slot, _, child in assign_operands(reader, tree):
                if child:
                    operands.append(flatten_result(reader, child))
                elif slot:
                    operands += flatten_default(reader, slot)
            return Result("instruction", tree.record, types, tuple(operands))
    raise reader.not_modelled(f"'{tree.text()}' as an operand in the result of a pattern")
