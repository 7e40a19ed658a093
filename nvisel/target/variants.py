"""A source tree in; the trees that commuting and reassociating make of it out, in LLVM's order."""

from __future__ import annotations

from itertools import product
from math import prod

from nvisel.target.trees import ALTERNATIVE_LIMIT, Reader, Tree

Shape = tuple[object, ...]


def repeated_names(tree: Tree) -> frozenset[str]:
    names = [each.name for each in tree.walk() if each.name and each.children is None]
    return frozenset([name for name in names if names.count(name) > 1])


def shape(tree: Tree, repeated: frozenset[str]) -> Shape:
    """A key that is equal for trees which match the same nodes. Names count only if they are used twice."""
    name = tree.name if tree.name in repeated else ""
    children = [shape(child, repeated) for child in tree.children or ()]
    return (tree.record, tree.value, name, tree.fragments, tree.transform, *tree.types, *children)


def _has_property(reader: Reader, tree: Tree, name: str) -> bool:
    return tree.kind == "SDNode" and name in reader.records[tree.record]["Properties"]


def _first_commuted(reader: Reader, tree: Tree) -> int | None:
    """The first of the two operands that may change places."""
    if tree.kind == "Intrinsic":
        first = 1 if "Commutative" in reader.catalog.intrinsics[tree.record].properties else None
    else:
        first = 0 if _has_property(reader, tree, "SDNPCommutative") else None
    return first if first is not None and len(tree.children or ()) >= first + 2 else None


def _is_constant(tree: Tree) -> bool:
    return tree.kind == "integer" or tree.record in ("imm", "immAllOnesV", "immAllZerosV")


def has_misplaced_constant(reader: Reader, tree: Tree) -> bool:
    """The DAG keeps a constant last among commutative operands, so any other order never matches."""
    children = tree.children
    if not children or _first_commuted(reader, tree) is None or _is_constant(children[-1]):
        return False
    return any(map(_is_constant, children))


def variants(reader: Reader, tree: Tree) -> list[Tree]:
    """Every order of a tree's commutative and associative operands, the written one included."""
    operators = [each for each in tree.walk() if each.children]
    if not any(
        _first_commuted(reader, each) is not None or _has_property(reader, each, "SDNPAssociative")
        for each in operators
    ):
        return [tree]
    return _Variants(reader, repeated_names(tree)).of(tree)


class _Variants:
    def __init__(self, reader: Reader, repeated: frozenset[str]) -> None:
        self.reader = reader
        self.repeated = repeated

    def of(self, tree: Tree) -> list[Tree]:
        if not tree.children:
            return [tree]
        if _has_property(self.reader, tree, "SDNPAssociative") and len(terms := _terms(tree)) == 3:
            a, b, c = map(self.of, terms)
            pairs = [(a, b, c), (b, a, c), (a, c, b), (c, a, b), (b, c, a), (c, b, a)]
            grouped = [[self._combine(tree, [[left, right]]), rest] for left, right, rest in pairs]
            return self._combine(tree, grouped + [each[::-1] for each in grouped])
        operands = list(map(self.of, tree.children))
        orders = [operands]
        first = _first_commuted(self.reader, tree)
        if first is not None:
            orders.append([*operands[:first], operands[first + 1], operands[first], *operands[first + 2 :]])
        return self._combine(tree, orders)

    def _combine(self, tree: Tree, orders: list[list[list[Tree]]]) -> list[Tree]:
        found: dict[Shape, Tree] = {}
        for operands in orders:
            if prod(map(len, operands)) > ALTERNATIVE_LIMIT:
                raise self.reader.error(f"this pattern has more than {ALTERNATIVE_LIMIT} commuted forms")
            for children in product(*operands):
                variant = tree.with_children(list(children))
                self.reader.spend(len(variant.walk()))
                if not has_misplaced_constant(self.reader, variant):
                    found.setdefault(shape(variant, self.repeated), variant)
        return list(found.values())


def _terms(tree: Tree) -> list[Tree]:
    """The operands of a nest of one associative operator."""
    if tree.name or tree.fragments or tree.transform or not tree.children:
        return [tree]
    return [
        term for each in tree.children for term in (_terms(each) if each.record == tree.record else [each])
    ]
