"""The values that a TableGen field can hold, as Python sees them.

A `bit` or an `int` is an int, a `string` or `code` is a str, a `list` is a tuple and `?` is None.
Bits, dags and records are the classes here. Values are immutable. Nothing here needs the parser.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from nvisel.diagnostics import Diagnostic, Source, Span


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

    def __repr__(self) -> str:
        from nvisel.tablegen.printer import show

        return show(self)


class Record:
    """A `def`. Records are equal only when they are the same object.

    A subclass sets `name` and `id` and supplies the rest.
    """

    __slots__ = ("id", "name")

    name: str
    id: int
    """Grows in the order in which LLVM creates records."""

    @property
    def span(self) -> Span | None:
        """Where the `def` is written."""
        raise NotImplementedError

    @property
    def trail(self) -> tuple[Diagnostic, ...]:
        """A note for each `foreach` and `defm` that made the record, innermost first."""
        raise NotImplementedError

    @property
    def classes(self) -> tuple[str, ...]:
        """Every class that the record derives from, bases first."""
        raise NotImplementedError

    @property
    def field_names(self) -> tuple[str, ...]:
        raise NotImplementedError

    def isa(self, class_name: str) -> bool:
        return class_name in self.classes

    def __getitem__(self, field: str) -> Any:
        """A field's value. Asking for a field that the record lacks is an error placed at the record."""
        raise NotImplementedError

    def get(self, field: str, default: Any = None) -> Any:
        """A field's value, or `default` if the record has no such field."""
        return self[field] if field in self.field_names else default

    def __repr__(self) -> str:
        return self.name


class Records:
    """All that a TableGen file defines."""

    def __init__(
        self, defs: Mapping[str, Record], sources: tuple[Source, ...], absent: tuple[str, ...] = ()
    ) -> None:
        self.defs = defs
        """The records of `def` statements by name, in order of definition."""
        self.sources = sources
        """Every file that was read."""
        self.absent = absent
        """Every path at which an include looked and found no file."""
        self.messages: tuple[Diagnostic, ...] = ()
        """The note of each `dump` that has run."""

    def derived(self, class_name: str) -> list[Record]:
        return [record for record in self.defs.values() if record.isa(class_name)]
