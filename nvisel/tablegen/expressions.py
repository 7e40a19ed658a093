"""Typed expressions, compiled to closures over an environment.

An expression is a constant, or has a function `run` from an environment to a value. The builders here fold
constants. One that has no value, such as a sum with `?`, is left to fail if it is ever run.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from nvisel.tablegen.environment import Environment, Expression, Key, Run
from nvisel.tablegen.faults import Fault, Unresolved
from nvisel.tablegen.limits import Budget
from nvisel.tablegen.operators import convert, to_text
from nvisel.tablegen.types import BIT, INT, STRING, UNSET, BitsType, Type, bits_type
from nvisel.tablegen.values import Bits, Code, Record, Symbol

_LONG_STRING = 256
_RUN = attrgetter("run")


UNSET_VALUE = Expression(UNSET, None)


def constant(value: Any, static: Type) -> Expression:
    """A folded value as an expression, with the value's own type where that is more exact."""
    if value is None:
        return UNSET_VALUE
    if isinstance(value, Record):
        return Expression(value.type, value)
    if type(value) is Bits:
        return Expression(bits_type(len(value.bits)), value)
    if type(value) is int and (static is not BIT or value not in (0, 1)):
        return Expression(INT, value)
    return Expression(static, value)


def variable(key: Key, type: Type) -> Expression:
    return Expression(type, None, itemgetter(key))


def fold(expression: Expression, scope: Environment) -> Expression:
    """The expression as a constant, if it needs no variable."""
    try:
        return constant(expression.runner()(scope), expression.type)
    except Unresolved:
        return expression


def gather(parts: Sequence[Expression], type: Type) -> Expression:
    """The tuple of some expressions' values."""
    values = [part.value for part in parts]
    holes = [(index, part.run) for index, part in enumerate(parts) if part.run]
    if not holes:
        return Expression(type, tuple(values))
    if len(parts) == 1:
        only = holes[0][1]
        return Expression(type, None, lambda environment: (only(environment),))

    if len(holes) == len(parts) == 2:
        (_, first), (_, second) = holes
        return Expression(type, None, lambda environment: (first(environment), second(environment)))

    def run(environment: Environment) -> tuple[Any, ...]:
        filled = values.copy()
        for index, hole in holes:
            filled[index] = hole(environment)
        return tuple(filled)

    return Expression(type, None, run)


def apply(function: Callable[..., Any], operands: Sequence[Expression], type: Type, place: int) -> Expression:
    """An expression that calls a function on the operands' values; a constant if they all are."""
    if not any(map(_RUN, operands)):
        try:
            return constant(function(*[operand.value for operand in operands]), type)
        except Unresolved:
            pass
        except Fault as fault:
            fault.locate(place)
            raise
    first = operands[0].runner()

    def run_one(environment: Environment) -> Any:
        try:
            return function(first(environment))
        except Fault as fault:
            fault.locate(place)
            raise

    def run_two(environment: Environment) -> Any:
        try:
            return function(first(environment), second(environment) if second else second_value)
        except Fault as fault:
            fault.locate(place)
            raise

    if len(operands) == 1:
        return Expression(type, None, run_one)
    if len(operands) == 2:
        second, second_value = operands[1].run, operands[1].value
        return Expression(type, None, run_two)
    every = gather(operands, type).runner()
    return Expression(type, None, placed(lambda environment: function(*every(environment)), place))


def concatenate(parts: Sequence[Expression], budget: Budget, place: int) -> Expression:
    """Strings joined, with numbers and records spelt out first."""
    parts = [part if part.type is STRING else apply(to_text, [part], STRING, place) for part in parts]
    values = [part.value for part in parts]
    holes = [(index, part.run) for index, part in enumerate(parts) if part.run]

    def run(environment: Environment) -> str:
        texts = values.copy()
        for index, hole in holes:
            texts[index] = hole(environment)
        try:
            if (length := sum(map(len, texts))) > _LONG_STRING:
                budget.spend_on_string(length)
        except TypeError:
            raise Unresolved("a string is joined with '?'", place) from None
        except Fault as fault:
            fault.locate(place)
            raise
        return Code("".join(texts)) if Code in map(type, texts) else "".join(texts)

    joined = Expression(STRING, None, run)
    return joined if holes else fold(joined, Environment())


def coerce(expression: Expression, wanted: Type, place: int) -> Expression | None:
    """The expression as a value of another type, or None if it cannot be one."""
    given = expression.type
    if given is wanted or given is UNSET or given.is_a(wanted):
        return expression
    if expression.run is None:
        try:
            return Expression(wanted, convert(expression.value, wanted))
        except Unresolved:
            pass
    if not given.converts_to(wanted):
        return None
    return _converted(expression, wanted, place)


def placed(run: Run, place: int) -> Run:
    """Wrap a function so that a fault with no source place gets this one."""

    def run_placed(environment: Environment) -> Any:
        try:
            return run(environment)
        except Fault as fault:
            fault.locate(place)
            raise

    return run_placed


def _converted(expression: Expression, wanted: Type, place: int) -> Expression:
    run = expression.runner()
    return Expression(wanted, None, placed(lambda environment: convert(run(environment), wanted), place))


def coerce_for_field(expression: Expression, wanted: Type, place: int) -> Expression | None:
    """Like `coerce`, but a number always takes the field's own form, and `?` becomes unset bits."""
    if type(wanted) is BitsType:
        found = coerce(expression, wanted, place)
        if found is None:
            return None
        unset = Bits((None,) * wanted.width)
        if found.run is None:
            return found if found.value else Expression(wanted, unset)
        run = _converted(found, wanted, place).runner()
        return Expression(wanted, None, lambda environment: run(environment) or unset)
    if expression.run and (wanted is INT or wanted is BIT) and expression.type.converts_to(wanted):
        # The branches of an `!if` may differ in type, so the static type does not settle the value's.
        number = _converted(expression, wanted, place).runner()
        return Expression(wanted, None, lambda environment: _without_symbol(number(environment)))
    return coerce(expression, wanted, place)


def _without_symbol(bit: Any) -> Any:
    """Only a `bits` field remembers where an unset bit came from."""
    return None if type(bit) is Symbol else bit


class ListLiteral(Expression):
    """`[...]`, with some element that is not a constant."""

    __slots__ = ("elements",)

    def __init__(self, whole: Expression, elements: Sequence[Expression]) -> None:
        super().__init__(whole.type, None, whole.run)
        self.elements = elements


class LoopVariable(Expression):
    """The variable of a `foreach` statement."""

    __slots__ = ("name",)

    def __init__(self, name: str, key: Key, element_type: Type) -> None:
        super().__init__(element_type, None, itemgetter(key))
        self.name = name


class FieldReference(Expression):
    """A field of the record that is being built.

    A reference to a field that stays unset has no value, but one to an unset bit stays as a symbol: that
    is how an instruction's encoding names its operands.
    """

    __slots__ = ("_place", "name")

    def __init__(self, name: str, field_type: Type, place: int) -> None:
        super().__init__(field_type, None, self._bits if type(field_type) is BitsType else self._value)
        self.name = name
        self._place = place

    def _read(self, fields: Environment) -> Any:
        # LLVM replaces loop variables by name, so one captures every reference to a field of that name.
        if self.name in fields.loop_variables:
            return convert(fields[fields.loop_variables[self.name]], self.type)
        return fields[self.name]

    def _value(self, fields: Environment) -> Any:
        value = self._read(fields)
        if value is None:
            raise Unresolved(f"field '{self.name}' is never set", self._place)
        return value

    def _bits(self, fields: Environment) -> Bits:
        value: Bits = self._value(fields)
        return self._with_symbols(value.bits, range(len(value.bits))) if None in value.bits else value

    def _with_symbols(self, bits: Sequence[Any], positions: Sequence[int]) -> Bits:
        pairs = zip(bits, positions, strict=True)
        return Bits(tuple([Symbol(self.name, position) if bit is None else bit for bit, position in pairs]))

    def as_bit(self) -> Expression:
        symbol = Symbol(self.name, None)
        return Expression(BIT, None, lambda fields: symbol if (bit := self._read(fields)) is None else bit)

    def slice(self, positions: Sequence[int]) -> Expression:
        """Some bits, found without the others, since those may depend on these."""
        name = self.name

        def run(fields: Environment) -> Bits:
            source = fields.own.get(name) or fields.inherited.get(name)
            if type(source) is PatchedBits and name not in fields and name not in fields.loop_variables:
                return self._with_symbols([source.bit(fields, each) for each in positions], positions)
            whole = self._value(fields).bits
            return self._with_symbols([whole[each] for each in positions], positions)

        return Expression(bits_type(len(positions)), None, run)


class PatchedBits(Expression):
    """A bits field after `let field{...} = ...`: each bit is some bit of some expression."""

    __slots__ = ("sources",)

    def __init__(self, before: Expression, width: int, positions: Sequence[int], patch: Expression) -> None:
        super().__init__(bits_type(width), None, self._whole)
        self.sources: list[tuple[Expression, int]] = (
            before.sources.copy() if type(before) is PatchedBits else [(before, i) for i in range(width)]
        )
        for index, position in enumerate(positions):
            self.sources[position] = (patch, index)

    def bit(self, environment: Environment, position: int) -> Any:
        source, index = self.sources[position]
        return (source.run(environment) if source.run else source.value).bits[index]

    def _whole(self, environment: Environment) -> Bits:
        values = {each: each.runner()(environment) for each in dict(self.sources)}
        return Bits(tuple([values[source].bits[index] for source, index in self.sources]))
