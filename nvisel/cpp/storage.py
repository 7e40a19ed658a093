"""Where C++ keeps values: variables, pointers, arrays and scopes, and the conversion to a declared type."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from nvisel.cpp.arithmetic import (
    BOOL,
    TYPES,
    Arithmetic,
    Overloaded,
    Symbol,
    binary,
    integer,
    truth,
    type_of,
)
from nvisel.cpp.parser import TypeName

UNKNOWN: Any = object()
"""In place of a name that is not there, and of the value of a variable that has none yet."""
Methods = Mapping[str, Callable[..., object]]
SEQUENCES = ("ArrayRef", "SmallVector", "SmallVectorImpl", "array", "initializer_list", "vector")
STRINGS = ("StringRef", "StringLiteral", "string", "string_view", "Twine")


class Scope:
    """The names that C++ may use; also an object, such as `Subtarget`, whose members they are.

    A name stands for a value, a function, an `Arithmetic` type, or the `Cell` of a variable.
    """

    step_limit = 20_000
    """The calls and loop iterations of one evaluation; a long one counts as several."""

    def __init__(self, names: Mapping[str, object]) -> None:
        self.names = names

    def lookup(self, name: str) -> object:
        return self.names.get(name, UNKNOWN)

    def methods(self, receiver: object) -> Methods:
        """The methods of a value that is not itself a scope. Each takes the value first."""
        return getattr(receiver, "METHODS", {})


class Numbered(Overloaded):
    """A value that C++ passes around as a number, though nvisel knows it only by name."""

    __slots__ = ()


class Cell:
    """A variable. A reference is another name for the same cell."""

    __slots__ = ("ctype", "value")

    def __init__(self, value: Any, ctype: Arithmetic | None = None) -> None:
        self.value = value
        self.ctype = ctype or type_of(value)

    def store(self, value: Any) -> None:
        if self.ctype:
            value = to_number(self.ctype, value)
        elif type(self.value) is Optional:
            value = _optional(None, value, None)
        elif type_of(value) or type(value) is tuple:  # Some class's `operator=` would make sense of it.
            raise TypeError
        self.value = value

    def copy(self) -> Cell:
        is_array = type(self.value) is Array
        return Cell(Array([each.copy() for each in self.value.cells]) if is_array else self.value, self.ctype)


class Constant(Cell):
    """What a reference is bound to when the real object, if there is one, is out of reach."""

    __slots__ = ()

    def store(self, value: Any) -> None:
        raise TypeError


class Flag(Constant):
    """A `cl::opt`."""

    __slots__ = ("occurrences",)

    def __init__(self, value: object, occurrences: int) -> None:
        super().__init__(value)
        self.occurrences = occurrences


def value_of(found: Any) -> Any:
    return found.value if isinstance(found, Cell) else found


class Pointer(Overloaded):
    """The address of a variable. A pointer to a node or another object is that object itself."""

    __slots__ = ("cell",)

    def __init__(self, cell: Cell) -> None:
        self.cell = cell

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol == "[]" and integer(right) == 0:
            return self.cell
        cells = [None if side is None else side.cell for side in (left, right)]
        return {"==": cells[0] is cells[1], "!=": cells[0] is not cells[1]}[symbol]

    def prefixed(self, symbol: str) -> object:
        return {"*": self.cell}[symbol]

    def truth(self) -> bool:
        return True


class Array(Overloaded):
    """A built-in array, and also the pointer that it decays to. Other sequences are tuples, and read-only."""

    __slots__ = ("cells",)

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol != "[]" or integer(right) < 0:
            raise TypeError
        return self.cells[right]

    def prefixed(self, symbol: str) -> object:
        return {"*": self.cells[0]}[symbol]


def elements(sequence: object) -> Sequence[Any]:
    """The elements of a sequence; for an array, its cells."""
    if isinstance(sequence, Array):
        return sequence.cells
    if type(sequence) is not tuple:
        raise TypeError
    return sequence


def _value_or(optional: Optional, other: object) -> object:
    if optional.value is not UNKNOWN:
        return optional.value
    return to_number(optional.held, other) if optional.held else other


class Optional(Overloaded):
    """A `std::optional`."""

    __slots__ = ("held", "value")
    METHODS: ClassVar[Methods] = {
        "has_value": truth,
        "value": lambda optional: optional.prefixed("*"),
        "value_or": _value_or,
    }

    def __init__(self, value: object = UNKNOWN, held: Arithmetic | None = None) -> None:
        self.value = value
        self.held = held

    def prefixed(self, symbol: str) -> object:
        if symbol != "*" or self.value is UNKNOWN:
            raise TypeError
        return self.value

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        first, second = (side.value if isinstance(side, Optional) else side for side in (left, right))
        same = first is second if first is UNKNOWN or second is UNKNOWN else binary("==", first, second)
        return {"==": same, "!=": not same}[symbol]

    def truth(self) -> bool:
        return self.value is not UNKNOWN


def _optional(held: TypeName | None, value: Any, scope: Scope | None) -> Optional:
    value = value.value if isinstance(value, Optional) else UNKNOWN if type(value) is tuple else value
    if held and scope:
        return Optional(value if value is UNKNOWN else convert(held, value, scope), number_type(held, scope))
    if value is not UNKNOWN and type_of(value):
        raise TypeError
    return Optional(value)


def to_number(ctype: Arithmetic, value: Any) -> Any:
    """Convert to an arithmetic type. An unknown enumerator is kept if the type can hold any."""
    if isinstance(value, Symbol | Numbered) and ctype.width >= 16 and ctype.rank < 1000:
        return value
    if type(value) is tuple and len(value) < 2:
        return to_number(ctype, value[0] if value else 0)
    return ctype(value)


def number_type(type_name: TypeName, scope: Scope) -> Arithmetic | None:
    if type_name.is_pointer:
        return None
    found = TYPES.get(type_name.name) or scope.lookup(type_name.name)
    return found if isinstance(found, Arithmetic) else None


def convert(type_name: TypeName, value: Any, scope: Scope) -> Any:
    """What a variable of this type holds. Only a type that is known to be arithmetic may hold a number."""
    name, arguments = type_name.name, type_name.arguments
    if name == "auto":
        return value
    if type_name.is_pointer:
        pointee = number_type(TypeName(name), scope)
        if type_of(value) or (isinstance(value, Pointer) and value.cell.ctype is not pointee):
            raise TypeError
        return value
    if ctype := number_type(type_name, scope):
        return to_number(ctype, value)
    if name == "optional":
        return _optional(arguments[0], value, scope)
    if name in SEQUENCES:
        items = [value_of(each) for each in elements(value)]
        if name == "array" and arguments and arguments[1].name != str(len(items)):
            raise ValueError
        return tuple([convert(arguments[0], each, scope) for each in items] if arguments else items)
    if name in STRINGS and value == ():
        return ""
    if type_of(value) or type(value) is tuple:
        raise TypeError
    return value


def construct(type_name: TypeName, values: Sequence[Any], is_braced: bool, scope: Scope) -> Any:
    """`T(a, b)` or `T{a, b}`."""
    name = type_name.name
    if name in SEQUENCES and (is_braced or not values):
        return convert(type_name, tuple(values), scope)
    is_plain = type_name.is_pointer or type_name.is_reference or name in ("auto", "optional", *STRINGS)
    constructor = None if is_plain or number_type(type_name, scope) else scope.lookup(name)
    if callable(constructor):
        return constructor(*values)
    (value,) = values or [()]
    return convert(type_name, value, scope)


def bind(type_name: TypeName, found: Any, scope: Scope) -> Cell:
    """The variable that a declaration or a parameter makes of a value, or of another variable."""
    is_auto = type_name.name == "auto"
    ctype = None if is_auto else number_type(type_name, scope)
    if isinstance(found, Cell):
        is_same = is_auto or (ctype is found.ctype and type_name.name not in SEQUENCES)
        if type_name.is_reference and is_same:
            return found
        if (found := found.value) is UNKNOWN:
            raise ValueError
    kind = Constant if type_name.is_reference else Cell
    return kind(to_number(ctype, found) if ctype else convert(type_name, found, scope), ctype)


def is_boolean(type_name: TypeName) -> bool:
    return not type_name.is_pointer and TYPES.get(type_name.name) is BOOL
