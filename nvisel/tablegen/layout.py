"""What a class or a `def` statement says about its fields, before any of them is evaluated.

A shape is all that comes from a list of parent classes. It is merged once, and shared by every statement
with those parents. A layout adds the statement's own template arguments, `let`s and declarations.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nvisel.tablegen import limits
from nvisel.tablegen.environment import Expression, Table
from nvisel.tablegen.expressions import (
    UNSET_VALUE,
    FieldReference,
    LoopVariable,
    PatchedBits,
    coerce_for_field,
)
from nvisel.tablegen.faults import Fault, suggestion
from nvisel.tablegen.types import (
    ANY_RECORD,
    BIT,
    BitsType,
    NamedClass,
    RecordType,
    Type,
    bits_type,
    record_type,
)


class Check(NamedTuple):
    """An `assert`, or a `dump` if it has no condition."""

    condition: Expression | None
    message: Expression
    place: int


class Let(NamedTuple):
    field: str
    positions: Sequence[int]
    """The bits to set, lowest of the value first; empty to set the whole field."""
    value: Expression
    place: int
    join: Callable[[Expression, Expression], Expression] | None = None
    """For `let append` and `let prepend`: makes the new value from the old one and this one."""


class Parameter(NamedTuple):
    name: str
    type: Type
    key: int
    default: Expression | None
    """None if the argument must be given."""


class Shape:
    def __init__(self) -> None:
        self.parents: tuple[Class, ...] = ()
        self.ancestors: frozenset[str] = frozenset()
        self.class_names: tuple[str, ...] = ()
        """The same names, bases first, and once for each way of inheriting them."""
        self.type: RecordType = ANY_RECORD
        self.types: dict[str, Type] = {}
        self.loose: frozenset[str] = frozenset()
        """The fields declared with `field`, which may stay unresolved."""
        self.table: Table = {}
        self.checks: tuple[Check, ...] = ()
        self.extensions: dict[Layout, Shape] = {}

    def copy(self) -> Shape:
        shape = Shape()
        shape.parents, shape.ancestors, shape.type = self.parents, self.ancestors, self.type
        shape.types, shape.loose = self.types.copy(), self.loose
        shape.table, shape.checks, shape.class_names = self.table, self.checks, self.class_names
        return shape

    def extended(self, parent: Class, place: int) -> Shape:
        """This shape with one more parent, whose values replace those of the earlier ones."""
        found = self.extensions.get(parent.layout)
        if found is None:
            found = self.extensions[parent.layout] = self._merge(parent, place)
        return found

    def _merge(self, parent: Class, place: int) -> Shape:
        if parent.name in self.ancestors:
            raise Fault(f"this already derives from '{parent.name}'", place)
        added, parent.has_heirs = parent.layout.shape, True
        shape = self.copy()
        shape.parents = (*self.parents, parent)
        shape.ancestors = self.ancestors | added.ancestors | {parent.name}
        shape.class_names = (*self.class_names, *added.class_names, parent.name)
        if len(shape.class_names) > limits.ANCESTORS:
            raise Fault(f"this derives from over {limits.ANCESTORS:,} classes", place)
        shape.type = record_type(shape.parents)
        shape.types |= added.types
        shape.loose = self.loose | added.loose.difference(self.types)
        shape.table = self.table | added.table | parent.layout.own
        shape.checks = tuple(dict.fromkeys(self.checks + added.checks))
        for field, first_type in self.types.items():
            if shape.types[field] is not first_type:
                shape.types[field] = first_type
                shape.table[field] = _field_value(field, first_type, shape.table[field], place)
        return shape


def _field_value(field: str, wanted: Type, value: Expression, place: int) -> Expression:
    found = coerce_for_field(value, wanted, place)
    if found is None:
        raise Fault(f"field '{field}' has type '{wanted}', and cannot hold {value.describe()}", place)
    return found


class Layout:
    __slots__ = ("_shares_shape", "own", "shape")

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.own: Table = {}
        self._shares_shape = True

    def copy(self) -> Layout:
        layout = Layout(self.shape)
        layout.own = self.own.copy()
        self._shares_shape = True
        return layout

    def _private_shape(self) -> Shape:
        if self._shares_shape:
            self.shape, self._shares_shape = self.shape.copy(), False
        return self.shape

    def inherit(self, parent: Class, arguments: Table, place: int) -> None:
        before = self.shape
        self.shape = before.extended(parent, place)
        self._shares_shape = True
        if before.types and self.own:
            replaced, also_replaced = parent.layout.own, parent.layout.shape.table
            self.own = {k: v for k, v in self.own.items() if k not in replaced and k not in also_replaced}
        self.own |= arguments

    def declare(self, field: str, field_type: Type, is_loose: bool, place: int) -> None:
        """Add a field. Declaring one again unsets it, and keeps its first type."""
        if field not in self.shape.types:
            shape = self._private_shape()
            shape.types[field] = field_type
            if is_loose:
                shape.loose |= {field}
        self.own[field] = _field_value(field, self.shape.types[field], UNSET_VALUE, place)

    def add_check(self, check: Check) -> None:
        self._private_shape().checks += (check,)

    def field_type(self, field: str, place: int) -> Type:
        found = self.shape.types.get(field)
        if found is None:
            raise Fault(f"there is no field '{field}' to set{suggestion(field, self.shape.types)}", place)
        return found

    def assign(self, let: Let) -> None:
        field, positions, value, place, join = let
        wanted = self.field_type(field, place)
        if isinstance(value, (FieldReference, LoopVariable)) and value.name == field and not positions:
            hint = ": the loop variable needs another name" if type(value) is LoopVariable else ""
            raise Fault(f"field '{field}' is set to itself{hint}", place)
        if type(value) is FieldReference and value.type is BIT and type(wanted) is BitsType:
            value = value.as_bit()
        if join:
            before = self.own.get(field) or self.shape.table[field]
            value = _field_value(field, wanted, value, place)
            value = join(before, value) if before.run or before.value is not None else value
        if not positions:
            self.own[field] = _field_value(field, wanted, value, place)
            return
        if type(wanted) is not BitsType:
            raise Fault(f"field '{field}' has type '{wanted}', which has no bits to set", place)
        if max(positions) >= wanted.width:
            raise Fault(f"field '{field}' of type '{wanted}' has no bit {max(positions)}", place)
        if len(set(positions)) < len(positions):
            raise Fault(f"a bit of field '{field}' is set twice", place)
        patch = coerce_for_field(value, bits_type(len(positions)), place)
        if patch is None:
            raise Fault(f"{len(positions)} bits of field '{field}' cannot hold {value.describe()}", place)
        before = self.own.get(field) or self.shape.table[field]
        self.own[field] = PatchedBits(before, wanted.width, positions, patch)


class Template:
    """What classes and multiclasses have in common."""

    __slots__ = ("name", "parameters", "place")

    def __init__(self, name: str, place: int) -> None:
        self.name = name
        self.place = place
        self.parameters: list[Parameter] = []


class Class(Template):
    __slots__ = ("has_heirs", "is_open", "joint_types", "layout", "type")

    def __init__(self, name: str, place: int, empty: Shape) -> None:
        super().__init__(name, place)
        self.layout = Layout(empty)
        self.has_heirs = False
        self.is_open = False
        """Whether the parser is still inside its body."""
        self.joint_types: dict[tuple[NamedClass, ...], RecordType] = {}
        self.type = record_type([self])

    def lineage(self) -> tuple[Sequence[Class], frozenset[str]]:
        return self.layout.shape.parents, self.layout.shape.ancestors
