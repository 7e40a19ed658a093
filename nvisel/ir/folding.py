"""An operation on constants in; the constant that it gives out, or None if it cannot be folded.

What traps or is poison, such as a division by zero, is left unfolded.
"""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.ir.types import Type
from nvisel.ir.values import (
    Constant,
    ConstantAggregate,
    ConstantFloat,
    ConstantInt,
    Undef,
    Zero,
    element_of,
    zero,
)
from nvisel.semantics import conditions
from nvisel.semantics.operations import BY_IR_NAME, OPERATIONS, Operation, Site

_CASTS_THAT_KEEP_UNDEF = ("ptrtoint", "inttoptr", "bitcast", "addrspacecast", "trunc")


def fold(
    opcode: str, type: Type, operands: Sequence[Constant], predicate: str = "", indices: Sequence[int] = ()
) -> Constant | None:
    first = operands[0]
    if opcode in ("bitcast", "getelementptr") and first.type is type and all(map(is_zero, operands[1:])):
        return first
    if opcode in ("extractvalue", "extractelement", "insertelement", "shufflevector"):
        return _fold_members(opcode, type, operands, indices)
    if type.kind != "vector":
        return _fold_scalar(opcode, type, operands, predicate)
    if any(operand.type.count != type.count for operand in operands):
        return None
    lanes = []
    for lane in range(type.count):
        parts = [part for operand in operands if (part := element_of(operand, lane))]
        lanes.append(
            _fold_scalar(opcode, type.element, parts, predicate) if len(parts) == len(operands) else None
        )
    return _vector(type, lanes)


def is_zero(value: object) -> bool:
    """Whether a value is a constant with no bit set."""
    if isinstance(value, ConstantAggregate):
        return all(map(is_zero, value.elements))
    if isinstance(value, ConstantFloat):
        return not value.bits
    return isinstance(value, Zero) or (isinstance(value, ConstantInt) and not value.value)


def _vector(type: Type, lanes: Sequence[Constant | None]) -> Constant | None:
    known = [lane for lane in lanes if lane]
    return ConstantAggregate(type, known) if len(known) == len(lanes) else None


def _fold_members(
    opcode: str, type: Type, operands: Sequence[Constant], indices: Sequence[int]
) -> Constant | None:
    first, last, count = operands[0], operands[-1], operands[0].type.count
    if opcode == "extractvalue":
        member: Constant | None = first
        for index in indices:
            member = member and element_of(member, index)
        return member
    if opcode == "shufflevector":
        poison = Undef(type.element, True)
        return _vector(
            type, [poison if i < 0 else element_of(operands[i // count], i % count) for i in indices]
        )
    if not isinstance(last, ConstantInt) or last.value >= count:
        return None
    if opcode == "extractelement":
        return element_of(first, last.value)
    return _vector(type, [operands[1] if i == last.value else element_of(first, i) for i in range(count)])


def _fold_scalar(opcode: str, type: Type, operands: Sequence[Constant], predicate: str) -> Constant | None:
    match opcode, operands:
        case "select", [ConstantInt() as condition, if_true, if_false]:
            return if_true if condition.value else if_false
        case "ptrtoint" | "bitcast", [Zero()]:
            return zero(type)
        case "inttoptr", [ConstantInt(value=0)]:
            return Zero(type)
        case _, [Undef() as undefined] if opcode in _CASTS_THAT_KEEP_UNDEF:
            return Undef(type, undefined.poison)
        case "icmp", _:
            return fold_numbers(OPERATIONS["setcc"], type, operands, conditions.from_icmp(predicate))
        case "fcmp", _:
            return fold_numbers(OPERATIONS["setcc"], type, operands, conditions.from_fcmp(predicate))
    return fold_numbers(BY_IR_NAME[opcode], type, operands) if opcode in BY_IR_NAME else None


def fold_numbers(
    operation: Operation, type: Type, operands: Sequence[Constant], detail: str = ""
) -> Constant | None:
    """An operation of the table on scalar integers and floats."""
    numbers = [each for each in operands if isinstance(each, ConstantInt | ConstantFloat)]
    given = [each.bits if isinstance(each, ConstantFloat) else each.value for each in numbers]
    types = [type, *(each.type for each in operands)]
    has_arithmetic = operation.name == "bitcast" or all(
        each.kind == "integer" or each.format for each in types
    )
    if len(given) != len(operands) or not has_arithmetic:
        return None
    result = operation.fold(Site(type.mangled, [each.mangled for each in types[1:]], detail), given)
    if result is None:
        return None
    return ConstantInt(type, result) if type.kind == "integer" else ConstantFloat(type, result)
