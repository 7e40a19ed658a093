"""The values that a TableGen field can hold, as Python sees them.

A `bit` or an `int` is an int, a `string` or `code` is a str, a `list` is a tuple and `?` is None.
Bits, dags and records are the classes here. Values are immutable.
"""

from __future__ import annotations

from typing import Any

from nvisel.tablegen.types import RecordType


class Code(str):
    """A string that was written as `[{ ... }]`, and is printed that way."""

    __slots__ = ()


class Symbol:
    """A field, or one bit of it, that never got a value. Only bits and `field`s may hold one."""

    __slots__ = ("field", "index")

    def __init__(self, field: str, index: int | None) -> None:
        self.field = field
        self.index = index

    def __repr__(self) -> str:
        return self.field if self.index is None else f"{self.field}{{{self.index}}}"


UNRESOLVED = Symbol("<unresolved>", None)
"""Stands for any other expression that never got a value."""


class Bits:
    """A `bits<n>` value. Each bit is 0, 1, None or a Symbol; the lowest comes first."""

    __slots__ = ("bits",)

    def __init__(self, bits: tuple[Any, ...]) -> None:
        self.bits = bits

    @classmethod
    def of(cls, value: int, width: int) -> Bits:
        return cls(tuple([value >> position & 1 for position in range(width)]))

    @property
    def value(self) -> int | None:
        """The bits as an unsigned number, or None unless all are known."""
        if any(type(bit) is not int for bit in self.bits):
            return None
        return sum(bit << position for position, bit in enumerate(self.bits))

    def __eq__(self, other: object) -> bool:
        return type(other) is Bits and self.bits == other.bits

    def __hash__(self) -> int:
        return hash(self.bits)

    def __repr__(self) -> str:
        return f"Bits({self.bits})"


class Dag:
    """`(operator:$name args[0]:$names[0], ...)`. A name has no `$`, and is None where there is none."""

    __slots__ = ("_hash", "args", "name", "names", "operator")

    def __init__(
        self, operator: Any, name: str | None, args: tuple[Any, ...], names: tuple[str | None, ...]
    ) -> None:
        self.operator = operator
        self.name = name
        self.args = args
        self.names = names
        self._hash = 0

    def __eq__(self, other: object) -> bool:
        return (
            type(other) is Dag
            and self.operator == other.operator
            and self.args == other.args
            and self.names == other.names
            and self.name == other.name
        )

    def __hash__(self) -> int:
        # It is kept, since a dag that holds another twice would otherwise cost twice as much at each level.
        self._hash = self._hash or hash((self.operator, self.args, self.names))
        return self._hash


class Record:
    """What operators need of a `def`. Records are equal only when they are the same object."""

    __slots__ = ("name", "type")

    name: str
    type: RecordType

    def text(self) -> str:
        """The record with its classes and its fields, as llvm-tblgen prints it."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.name
