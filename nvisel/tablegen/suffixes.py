"""What may follow a value: a field name, a slice of its bits or a slice of its list. Also their ranges."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.tablegen import operators
from nvisel.tablegen.cursor import Cursor, is_number, number_value
from nvisel.tablegen.environment import Environment, Expression
from nvisel.tablegen.expressions import FieldReference, apply, fold, gather
from nvisel.tablegen.faults import Fault, Unresolved, suggestion
from nvisel.tablegen.records import Def
from nvisel.tablegen.types import INT, BitsType, ListType, RecordType, bits_type


def _parse_field_access(parser: Cursor, value: Expression) -> Expression:
    place = parser.position
    name = parser.identifier("a field name")
    if isinstance(value.value, Def):
        shapes = [value.value.shape]
    else:
        classes = value.type.classes if type(value.type) is RecordType else ()
        shapes = [parser.keeper.classes[each.name].layout.shape for each in classes]
    for shape in shapes:
        if found := shape.types.get(name):
            break
    else:
        hint = suggestion(name, [field for shape in shapes for field in shape.types])
        raise Fault(f"{value.describe()} has no field '{name}'{hint}", place)
    run_record = value.runner()

    def run(environment: Environment) -> Any:
        record = run_record(environment)
        if record is None:
            raise Unresolved(f"'?' has no field '{name}'", place)
        if record is environment.observer:
            raise Fault(f"'{record}' cannot read its own field '{name}' through its name", place)
        return record.fields[name]

    access = Expression(found, None, run)
    return access if value.run else fold(access, parser.no_variables())


def _parse_bit_slice(parser: Cursor, value: Expression) -> Expression:
    place = parser.position - 1
    positions = parse_ranges(parser, "}")[::-1]
    width = value.type.width if type(value.type) is BitsType else 0
    if value.type is INT and value.run is None:
        width = 64
    if max(positions) >= width:
        raise Fault(f"{value.describe()} has no bit {max(positions)}", place)
    if type(value) is FieldReference:
        return value.slice(positions)
    return apply(partial(operators.slice_bits, positions), [value], bits_type(len(positions)), place)


# Slices ::= Slice ("," Slice)* ","?      Slice ::= Value (("..." | "-") Value)?
def _parse_list_slice(parser: Cursor, value: Expression) -> Expression:
    place = parser.position - 1
    if type(value.type) is not ListType:
        raise Fault(f"expected a list before '[', found {value.describe()}", place)
    pieces: list[Expression] = []
    while not pieces or (parser.accept(",") and parser.texts[parser.position] != "]"):
        start = parser.position
        piece = parser.parse_value()
        last = _parse_range_end(parser)
        if piece.type is not INT and (last or piece.type is not INT.list()):
            raise Fault(f"expected an int or a list<int> as an index, found {piece.describe()}", start)
        if last:
            piece = parser.apply_growing(operators.closed_range, [piece, last], INT.list(), start)
        elif piece.type is INT:
            if not pieces and parser.accept("]"):
                return apply(operators.element_at, [value, piece], value.type.element, place)
            piece = gather([piece], INT.list())
        pieces.append(piece)
    parser.expect("]")
    indices = parser.join_lists(pieces, INT.list(), place)
    return parser.apply_growing(operators.slice_list, [value, indices], value.type, place)


def _parse_range_end(parser: Cursor) -> Expression | None:
    token = parser.texts[parser.position]
    if token in ("...", "-"):
        parser.position += 1
        start = parser.position
        last = parser.parse_value()
        if last.type is not INT:
            raise Fault(f"expected an int at the end of a range, found {last.describe()}", start)
        return last
    if token[0] == "-" and is_number(token):  # The `-3` of `1-3` is one token.
        parser.position += 1
        return Expression(INT, -number_value(token, parser.position - 1))
    return None


def parse_range(parser: Cursor, first: Expression, place: int) -> tuple[int, ...]:
    """The rest of a range of constants, whose first value has been read."""
    last = _parse_range_end(parser) or first
    if first.type is not INT or first.run or last.run:
        raise Fault("expected a constant int or a range of them", place)
    if min(first.value, last.value) < 0:
        raise Fault("a range cannot be negative", place)
    try:
        numbers = operators.closed_range(first.value, last.value)
        parser.keeper.budget.spend_on_list(len(numbers))
    except Fault as fault:
        fault.locate(place)
        raise
    return numbers


# RangeList ::= Range ("," Range)*      Range ::= Value (("..." | "-") Value)?
def parse_ranges(parser: Cursor, closer: str) -> list[int]:
    numbers: list[int] = []
    while not numbers or parser.accept(","):
        place = parser.position
        numbers += parse_range(parser, parser.parse_value(), place)
    parser.expect(closer)
    return numbers


SUFFIXES: dict[str, Callable[[Cursor, Expression], Expression]] = {
    ".": _parse_field_access,
    "{": _parse_bit_slice,
    "[": _parse_list_slice,
}
