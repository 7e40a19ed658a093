"""An Instruction or Pattern record in; its source trees and its result tree, fully typed, out.

What llvm-tblgen would reject is an error here too, placed at the record.
"""

from typing import NamedTuple

from nvisel.semantics.valuetypes import bits
from nvisel.target.catalog import Catalog, Slot
from nvisel.target.inference import Inference, infer_alone
from nvisel.target.store.frozen import Entry
from nvisel.target.trees import Reader, Tree
from nvisel.target.typesets import only, show


class PatternTrees(NamedTuple):
    reader: Reader
    sources: list[Tree]
    """One for each way to expand the fragments."""
    result: Tree


def read_rule(catalog: Catalog, entry: Entry) -> PatternTrees:
    reader = Reader(catalog, entry, infer_alone)
    sources, result = _read_pattern(reader) if entry.kind == "Pattern" else _read_instruction(reader)
    if sources:
        _infer(reader, sources, result)
    return PatternTrees(reader, [_drop_idle_casts(source) for source in sources], result)


def read_default(reader: Reader, slot: Slot) -> list[Tree]:
    """The operands that an instruction gets when a pattern leaves one out."""
    trees = [tree for value in slot.default for tree in reader.read(value, "", False)]
    for tree in trees:
        infer_alone(reader, tree)
        _check_types(reader, tree.walk())
    return trees


def _read_pattern(reader: Reader) -> tuple[list[Tree], Tree]:
    rule = reader.rule
    results = [tree for dag in rule["ResultInstrs"] for tree in reader.read(dag, "", False)]
    if len(results) != 1:
        raise reader.error(f"a pattern must have one result, but this has {len(results)}")
    for tree in results[0].walk():
        if tree.kind == "SDNode" and not tree.name:
            raise reader.error(f"'{tree.record}' cannot be an operator in the result of a pattern")
    return reader.read(rule["PatternToMatch"], "", True), results[0]


def _read_instruction(reader: Reader) -> tuple[list[Tree], Tree]:
    rule = reader.rule
    signature = reader.catalog.signatures[rule.name]
    dag = rule["Pattern"][0]
    result = Tree("Instruction", rule.name, "", [], [None] * len(signature.outs))
    outputs: tuple[str, ...] = ()
    if dag[0] == "set" and dag[2]:
        outputs = dag[3][:-1]
        for index, (value, name) in enumerate(zip(dag[2], outputs, strict=False)):
            for destination in reader.read(value, name, True):
                _read_destination(reader, destination, index, result)
        sources = reader.read(dag[2][-1], dag[3][-1], True)
    else:
        sources = reader.read(dag, "", True)
        if any(source.types for source in sources):
            raise reader.error(f"the result of '{sources[0].record}' needs a destination: write (set ...)")
    if not sources:
        return sources, result
    named = {tree.name: tree for tree in reversed(sources[0].walk()) if tree.name}
    operands = []
    for slot in signature.outs[len(outputs) :] + signature.ins:
        if slot.name in named:
            operands.append(_operand_for(reader, slot, named[slot.name]))
        elif not slot.default:
            raise reader.error(f"operand ${slot.name} of {rule.name} does not appear in its pattern")
    result.children = operands
    return sources, result


def _read_destination(reader: Reader, destination: Tree, index: int, result: Tree) -> None:
    if destination.kind == "Register":
        raise reader.not_modelled(f"a pattern that sets the physical register {destination.record}")
    outs = reader.catalog.signatures[result.record].outs
    if destination.children is not None or all(slot.name != destination.name for slot in outs):
        raise reader.error(
            f"the pattern sets {destination.subject()}, which is not in the outs of {result.record}"
        )
    if index >= len(outs) or outs[index].name != destination.name:
        raise reader.not_modelled("a pattern that sets its results in another order than that of its outs")
    infer_alone(reader, _operand_for(reader, outs[index], destination, clone=False))
    reader.narrow(result, index, destination.types[0], f"${destination.name}")


def _operand_for(reader: Reader, slot: Slot, tree: Tree, clone: bool = True) -> Tree:
    is_typed_by_class = tree.children is None and tree.kind not in ("ValueType", "ComplexPattern")
    if is_typed_by_class and tree.record != slot.entry.name:
        written = tree.record or "?"
        raise reader.error(
            f"${slot.name} is {written} in the pattern, but {slot.entry.name} in the operand list"
        )
    return tree.clone() if clone else tree


def _infer(reader: Reader, sources: list[Tree], result: Tree) -> None:
    inference = Inference(reader)
    source_nodes = [tree for source in sources for tree in source.walk()]
    named: dict[str, Tree] = {}
    for source in sources:
        inference.visit(source)
    for tree in source_nodes:
        if tree.name and named.setdefault(tree.name, tree) is not tree:
            inference.equate(tree, named[tree.name], "the name")
    inference.solve()

    result_nodes = result.walk()
    _check_names(reader, sources, result_nodes)
    for tree in result_nodes:
        for operand in tree.children or () if tree.kind == "SDNodeXForm" else ():
            if operand.name and not named[operand.name].types:
                operand.types = []  # A transform may look at a store, which has no value.
    inference.visit(result)
    for tree in result_nodes:
        if (
            tree.name
            and tree.types
            and not (tree is result and tree.kind in ("RegisterClass", "RegisterOperand"))
        ):
            inference.equate(tree, named[tree.name], f"${tree.name} in the source", is_one_way=True)
    for source in sources:
        for index in range(min(len(source.types), len(result.types))):
            inference.equate(result, source, "the pattern", index)
    inference.solve()
    _check_types(reader, source_nodes)

    # Nothing decides the type of a value between two instructions of the result, so any will do.
    for tree in reversed(result_nodes):
        for index, types in enumerate(tree.types):
            if tree.kind in ("Instruction", "Register") and types and len(types) > 1:
                tree.types[index] = only(
                    next(vt for vt in (*reader.catalog.type_order, *types) if vt in types)
                )
    _check_types(reader, result_nodes)


def _check_names(reader: Reader, sources: list[Tree], result_nodes: list[Tree]) -> None:
    used = {tree.name: None for tree in result_nodes if tree.name}
    for source in sources:
        nodes = source.walk()
        bound = [tree.name for tree in nodes if tree.name]
        for name in used:
            if name not in bound:
                raise reader.error(f"the result uses ${name}, which the source does not bind")
        for tree in nodes:
            if tree.kind == "Register":
                raise reader.not_modelled(f"a pattern that reads the physical register {tree.record}")
            if not tree.name and tree.kind in ("RegisterClass", "RegisterOperand", "ComplexPattern"):
                raise reader.error(f"the operand {tree.record} needs a name")
            if tree.name and tree.name not in used and bound.count(tree.name) == 1:
                raise reader.error(
                    f"${tree.name} is matched but never used; write srcvalue to drop an operand"
                )


def _check_types(reader: Reader, nodes: list[Tree]) -> None:
    for tree in nodes:
        for types in tree.types:
            if types and len(types) > 1:
                raise reader.error(f"cannot infer the type of {tree.subject()}: it may be {show(types)}")
            if types and tree.kind == "integer":
                width = bits(min(types))
                if width and not -(1 << width - 1) <= tree.value < 1 << width:
                    raise reader.error(f"{tree.value} does not fit in {min(types)} ({tree.why})")


def _drop_idle_casts(tree: Tree) -> Tree:
    """Remove each bitconvert from a type to itself, which a multiclass over types may well write."""
    if not tree.children:
        return tree
    tree.children = [_drop_idle_casts(child) for child in tree.children]
    is_idle = tree.record == "bitconvert" and not tree.name and tree.types == tree.children[0].types
    return tree.children[0] if is_idle else tree
