"""TableGen's types, and which convert to which. Types are interned, so they are compared with `is`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol


class NamedClass(Protocol):
    """What a type needs of a class."""

    name: str
    joint_types: dict[tuple[NamedClass, ...], RecordType]

    def lineage(self) -> tuple[Sequence[NamedClass], frozenset[str]]:
        """Its parents, and the names of all its ancestors."""


class Type:
    __slots__ = ("_list", "kind")

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._list: ListType | None = None

    def __str__(self) -> str:
        return self.kind

    def list(self) -> ListType:
        if self._list is None:
            self._list = ListType(self)
        return self._list

    def is_a(self, other: Type) -> bool:
        """Whether a value of this type is, unchanged, a value of the other."""
        return self is other

    def converts_to(self, other: Type) -> bool:
        """Whether a value of this type may stand where the other is expected."""
        if self is INT:
            return other.kind in NUMBER
        return self is other or (self is BIT and (other is INT or other is bits_type(1)))


class BitsType(Type):
    __slots__ = ("width",)

    def __init__(self, width: int) -> None:
        super().__init__("bits")
        self.width = width

    def __str__(self) -> str:
        return f"bits<{self.width}>"

    def converts_to(self, other: Type) -> bool:
        return self is other or other is INT or (other is BIT and self.width == 1)


class ListType(Type):
    __slots__ = ("element",)

    def __init__(self, element: Type) -> None:
        super().__init__("list")
        self.element = element

    def __str__(self) -> str:
        return f"list<{self.element}>"

    def is_a(self, other: Type) -> bool:
        return self is other or (type(other) is ListType and self.element.is_a(other.element))

    def converts_to(self, other: Type) -> bool:
        return self is other or (type(other) is ListType and self.element.converts_to(other.element))


class RecordType(Type):
    """The records that derive from all of some classes."""

    __slots__ = ("_supertypes", "classes", "common")

    def __init__(self, classes: tuple[NamedClass, ...]) -> None:
        super().__init__("record")
        self.classes = classes
        self.common: dict[RecordType, RecordType] = {}
        # Only a yes is kept, since a class that was declared ahead gains its parents later.
        self._supertypes: set[Type] = {self}

    def __str__(self) -> str:
        names = ", ".join(each.name for each in self.classes)
        return names if len(self.classes) == 1 else f"{{{names}}}"

    def derives_from(self, base: NamedClass) -> bool:
        return any(each is base or base.name in each.lineage()[1] for each in self.classes)

    def is_a(self, other: Type) -> bool:
        if other in self._supertypes:
            return True
        if type(other) is RecordType and all(map(self.derives_from, other.classes)):
            self._supertypes.add(other)
            return True
        return False

    converts_to = is_a


BIT = Type("bit")
INT = Type("int")
STRING = Type("string")
DAG = Type("dag")
UNSET = Type("?")
"""What `?` has in place of a type."""
ANY_RECORD = RecordType(())

NUMBER = ("bit", "bits", "int")
"""The kinds of type that an `int` converts to."""


@cache
def bits_type(width: int) -> BitsType:
    return BitsType(width)


def record_type(classes: Iterable[NamedClass]) -> RecordType:
    ordered = tuple(sorted(set(classes), key=lambda each: each.name))
    if not ordered:
        return ANY_RECORD
    interned = ordered[0].joint_types
    return interned.get(ordered) or interned.setdefault(ordered, RecordType(ordered))


def common_type(left: Type, right: Type) -> Type | None:
    """The type of something that may be of either type."""
    if left is right:
        return left
    if type(left) is RecordType and type(right) is RecordType:
        return left.common.get(right) or _common_record_type(left, right)
    if left.converts_to(right):
        return right
    if right.converts_to(left):
        return left
    if type(left) is ListType and type(right) is ListType:
        element = common_type(left.element, right.element)
        return element and element.list()
    return None


def _common_record_type(left: RecordType, right: RecordType) -> RecordType:
    if left is ANY_RECORD:
        return left
    shared, seen, pending = [], set(), list(left.classes)
    while pending:
        candidate = pending.pop()
        if right.derives_from(candidate):
            shared.append(candidate)
        elif candidate not in seen:
            seen.add(candidate)
            pending += candidate.lineage()[0]
    left.common[right] = found = record_type(shared)
    return found
