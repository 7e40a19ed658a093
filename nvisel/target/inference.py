"""Type inference: trees in, the same trees with their types narrowed out.

A constraint on one type is applied once, in LLVM's order. Constraints between two types are collected, and
applied until nothing changes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nvisel.semantics.valuetypes import CHAIN, POINTER, is_float, is_vector
from nvisel.target import typesets
from nvisel.target.catalog import Slot
from nvisel.target.store.frozen import Entry
from nvisel.target.trees import Reader, Tree
from nvisel.target.typesets import Relation, Types, expand, only, show, those

_CLASSES: dict[str, tuple[Callable[[str], bool], str]] = {
    "SDTCisInt": (typesets.is_integer, "an integer"),
    "SDTCisFP": (is_float, "floating-point"),
    "SDTCisVec": (is_vector, "a vector"),
}
_RELATIONS: dict[str, tuple[str, Relation, str]] = {
    "SDTCisOpSmallerThanOp": ("BigOperandNum", typesets.smaller, "narrower than"),
    "SDTCisVTSmallerThanOp": ("OtherOperandNum", typesets.smaller, "narrower than"),
    "SDTCisEltOfVec": ("OtherOpNum", typesets.element_of, "an element of"),
    "SDTCisSubVecOfVec": ("OtherOpNum", typesets.subvector_of, "a part of"),
    "SDTCisSameNumEltsAs": ("OtherOperandNum", typesets.same_lanes, "as many elements as"),
    "SDTCisSameSizeAs": ("OtherOperandNum", typesets.same_size, "as wide as"),
}


class _Link(NamedTuple):
    """Two results whose types depend on each other."""

    first: Tree
    first_index: int
    second: Tree
    second_index: int
    why: str
    relation: Relation | None = None
    """None for equal types."""
    is_one_way: bool = False


class Inference:
    """With `from_leaves` off, types come from operators alone, which shows what a matcher need not check."""

    def __init__(self, reader: Reader, from_leaves: bool = True) -> None:
        self.reader = reader
        self.catalog = reader.catalog
        self.narrow = reader.narrow
        self.from_leaves = from_leaves
        self.links: list[_Link] = []

    def equate(self, first: Tree, second: Tree, why: str, index: int = 0, is_one_way: bool = False) -> None:
        """Require two results to have the same type. With `is_one_way`, only `first` is narrowed."""
        self.links.append(_Link(first, index, second, index, why, None, is_one_way))

    def solve(self) -> None:
        while any([self._apply(link) for link in self.links]):  # noqa: C419 (each pass applies every link)
            pass

    def _apply(self, link: _Link) -> bool:
        first, first_index, second, second_index, why, relation, is_one_way = link
        if first_index >= len(first.types) or second_index >= len(second.types):
            void = second if first.types else first
            raise self.reader.error(f"'{void.record}' has no result, so it cannot be an operand")
        left, right = first.types[first_index], second.types[second_index]
        if relation is None:
            if left == right:
                return False
            if is_one_way:
                return self.narrow(first, first_index, right, why)
            if left and right and not typesets.intersect(left, right):
                demand = (
                    f"{why} needs the same type for {second.subject()}, which is {show(right)} ({second.why})"
                )
                raise self.reader.contradiction(first, left, demand)
            changed = self.narrow(first, first_index, right, f"like {second.subject()}")
            narrowed = first.types[first_index]
            return self.narrow(second, second_index, narrowed, f"like {first.subject()}") or changed
        legal = self.catalog.legal_types
        new_left, new_right = relation(left or legal, right or legal)
        if not new_left:
            demand = f"it must be {why} {second.subject()}, which is {show(right or legal)}"
            raise self.reader.contradiction(first, left, demand)
        if (new_left, new_right) == (left, right):
            return False
        if new_left != left:
            first.types[first_index], first.why = new_left, f"{why} {second.subject()}"
        if new_right != right:
            second.types[second_index], second.why = new_right, f"by the type of {first.subject()}"
        return True

    def visit(self, tree: Tree) -> None:
        """Apply the type constraints of a tree's operators and leaves."""
        kind = tree.kind
        if tree.children is not None:
            _OPERATORS[kind](self, tree, tree.children)
        elif kind == "integer":
            self._require(tree, 0, "SDTCisInt", "a number")
        elif kind == "CondCode" or (kind == "ValueType" and not tree.name):
            self.narrow(tree, 0, only(CHAIN), "a condition code or a type")
        elif kind == "RegisterClass" and not tree.name:
            self.narrow(tree, 0, only("i32"), "the number of a register class")
        elif kind and (
            self.from_leaves or kind in ("Operand", "OperandWithDefaultOps", "PointerLikeRegClass")
        ):
            why = "its annotation" if kind == "ValueType" else f"class {tree.record}"
            self.narrow(tree, 0, self.catalog.types[tree.record], why)

    def _require(self, tree: Tree, index: int, constraint: str, why: str) -> None:
        test, adjective = _CLASSES[constraint]
        if index >= len(tree.types):
            raise self.reader.error(f"'{tree.record}' has no result, so it cannot be {why}")
        old = tree.types[index]
        new = those(old or self.catalog.legal_types, test)
        if not new:
            raise self.reader.contradiction(tree, old, f"{why} must be {adjective}")
        if new != old:
            tree.types[index], tree.why = new, why

    def _intrinsic(self, tree: Tree, children: list[Tree]) -> None:
        intrinsic, legal = self.catalog.intrinsics[tree.record], self.catalog.legal_types
        name, parameters = intrinsic.name, intrinsic.parameters
        if len(children) != len(parameters) + 1:
            raise self.reader.error(f"{name} takes {len(parameters)} arguments, not {len(children) - 1}")
        for index, result in enumerate(intrinsic.results):
            self.narrow(tree, index, expand(result.vt, legal), f"the result of {name}")
        children[0].types[0] = only(POINTER)
        for index, parameter in enumerate(parameters):
            child = children[index + 1]
            self.visit(child)
            self.narrow(child, 0, expand(parameter.vt, legal), f"argument {index} of {name}")

    def _node(self, tree: Tree, children: list[Tree]) -> None:
        records = self.catalog.records
        profile = records[records[tree.record]["TypeProfile"]]
        if 0 <= profile["NumOperands"] != len(children):
            raise self.reader.error(
                f"'{tree.record}' takes {profile['NumOperands']} operands, not {len(children)}"
            )
        for child in children:
            self.visit(child)
        for name in profile["Constraints"]:
            self._constrain(tree, records[name])

    def _operand(self, tree: Tree, number: int) -> tuple[Tree, int, str]:
        """What a type profile's number refers to: it counts the results, and then the operands."""
        if 0 <= number < len(tree.types):
            return tree, number, f"the result of '{tree.record}'"
        number -= len(tree.types)
        if not tree.children or not 0 <= number < len(tree.children):
            raise self.reader.error(f"the type profile of '{tree.record}' needs an operand {number}")
        return tree.children[number], 0, f"operand {number} of '{tree.record}'"

    def _constrain(self, tree: Tree, constraint: Entry) -> None:
        kind = constraint.kind
        if not kind.startswith("SDTC"):
            raise self.reader.not_modelled(f"the type constraint {constraint.last_class} of '{tree.record}'")
        subject, index, why = self._operand(tree, constraint["OperandNum"])
        if kind in _CLASSES:
            self._require(subject, index, kind, why)
        elif kind == "SDTCisPtrTy":
            self.narrow(subject, index, only(POINTER), why)
        elif kind == "SDTCisVT":
            self.narrow(subject, index, self.catalog.types[constraint["VT"]], why)
        elif kind == "SDTCVecEltisVT":
            self.links.append(
                _Link(self._type(constraint["VT"]), 0, subject, index, "an element of", typesets.element_of)
            )
        elif kind == "SDTCisSameAs":
            other, other_index, _ = self._operand(tree, constraint["OtherOperandNum"])
            self._link(_Link(subject, index, other, other_index, f"'{tree.record}'"))
        else:
            field, relation, phrase = _RELATIONS[kind]
            other, other_index, _ = self._operand(tree, constraint[field])
            if kind == "SDTCisVTSmallerThanOp":
                if subject.kind != "ValueType":
                    raise self.reader.error(f"{why} must be a value type")
                subject = self._type(subject.record)
            self._link(_Link(subject, index, other, other_index, phrase, relation))

    def _link(self, link: _Link) -> None:
        self.links.append(link)
        self._apply(link)

    def _type(self, record: str) -> Tree:
        tree = Tree("ValueType", record, "", None, [self.catalog.types[record]])
        tree.why = "as written"
        return tree

    def _instruction(self, tree: Tree, children: list[Tree]) -> None:
        types: dict[str, Types | None] = self.catalog.types
        for index, out in enumerate(self.catalog.signatures[tree.record].outs):
            self.narrow(tree, index, types[out.entry.name], f"result ${out.name} of {tree.record}")
        for slot, entry, child in assign_operands(self.reader, tree):
            if child and slot and entry:
                self.narrow(child, 0, types[entry.name], f"operand ${slot.name} of {tree.record}")
        for child in children:
            self.visit(child)

    def _transform(self, tree: Tree, children: list[Tree]) -> None:
        if len(children) != 1:
            raise self.reader.error(f"the transform '{tree.record}' takes one operand, not {len(children)}")
        self.visit(children[0])


_OPERATORS = {
    "Intrinsic": Inference._intrinsic,
    "SDNode": Inference._node,
    "Instruction": Inference._instruction,
    "SDNodeXForm": Inference._transform,
}


def infer_alone(reader: Reader, tree: Tree) -> None:
    inference = Inference(reader)
    inference.visit(tree)
    inference.solve()


def _width(reader: Reader, tree: Tree) -> int:
    """The number of machine operands that a tree gives."""
    if tree.kind == "ComplexPattern":
        return int(reader.records[tree.record]["NumOperands"])
    if tree.kind in ("Operand", "OperandWithDefaultOps"):
        return len(reader.records[tree.record]["MIOperandInfo"][2]) or 1
    return 1


def assign_operands(reader: Reader, tree: Tree) -> Iterator[tuple[Slot | None, Entry | None, Tree | None]]:
    """Pair an instruction's inputs with the trees under it.

    An input that takes its default has no tree, and a variadic operand has no slot. The entry types the
    tree: it is the slot's own, or one of its parts. Only defaults at the end can be overridden.
    """
    signature = reader.catalog.signatures[tree.record]
    slots, children = signature.ins, tree.children or []
    fixed = len(slots)
    while fixed and slots[fixed - 1].default:
        fixed -= 1
    used = 0
    for index, slot in enumerate(slots):
        if slot.default and (index < fixed or used >= len(children)):
            yield slot, None, None
            continue
        is_split = slot.parts and used < len(children) and _width(reader, children[used]) < len(slot.parts)
        for entry in slot.parts if is_split else (slot.entry,):
            if used >= len(children):
                raise reader.error(f"{tree.record} is given nothing for its operand ${slot.name}")
            yield slot, entry, children[used]
            used += 1
    if used < len(children) and not signature.is_variadic:
        raise reader.error(f"{tree.record} takes {used} operands, but is given {len(children)}")
    for child in children[used:]:
        yield None, None, child
