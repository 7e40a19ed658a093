"""An operation on constants in; the constant that it gives out, or None where that is not plain.

What traps or is poison, such as a division by zero, is left unfolded.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from nvisel.ir.floats import FRACTION_BITS, float_to_bits
from nvisel.ir.types import I1, Type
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


def signed_quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_INTEGER: dict[str, Callable[[ConstantInt, ConstantInt], int | None]] = {
    "add": lambda a, b: a.value + b.value,
    "sub": lambda a, b: a.value - b.value,
    "mul": lambda a, b: a.value * b.value,
    "and": lambda a, b: a.value & b.value,
    "or": lambda a, b: a.value | b.value,
    "xor": lambda a, b: a.value ^ b.value,
    "shl": lambda a, b: a.value << b.value if b.value < a.type.bits else None,
    "lshr": lambda a, b: a.value >> b.value if b.value < a.type.bits else None,
    "ashr": lambda a, b: a.signed >> b.value if b.value < a.type.bits else None,
    "udiv": lambda a, b: a.value // b.value if b.value else None,
    "urem": lambda a, b: a.value % b.value if b.value else None,
    "sdiv": lambda a, b: signed_quotient(a.signed, b.signed) if b.value else None,
    "srem": lambda a, b: a.signed - b.signed * signed_quotient(a.signed, b.signed) if b.value else None,
}
# A double has over twice the digits of each narrower format, so rounding twice gives the same answer.
_FLOAT: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": lambda a, b: a / b if b else math.nan,
}
_CASTS_THAT_KEEP_UNDEF = ("ptrtoint", "inttoptr", "bitcast", "addrspacecast", "trunc")
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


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
    match operands:
        case [ConstantInt() as left, ConstantInt() as right] if opcode in _INTEGER:
            value = _INTEGER[opcode](left, right)
            return None if value is None else ConstantInt(type, value)
        case [ConstantInt() as left, ConstantInt() as right] if opcode == "icmp":
            pair = (left.signed, right.signed) if predicate[0] == "s" else (left.value, right.value)
            return ConstantInt(I1, _RELATIONS[predicate[-2:]](*pair))
        case [ConstantFloat() as a, ConstantFloat() as b] if a.type in FRACTION_BITS:
            return _fold_floats(opcode, type, a.value, b.value, predicate)
        case [ConstantInt() as condition, if_true, if_false] if opcode == "select":
            return if_true if condition.value else if_false
        case [ConstantInt() as integer]:
            return _cast_integer(opcode, type, integer)
        case [ConstantFloat() as number] if number.type in FRACTION_BITS:
            return _cast_float(opcode, type, number)
        case [Zero()] if opcode in ("ptrtoint", "bitcast"):
            return zero(type)
        case [Undef() as undefined] if opcode in _CASTS_THAT_KEEP_UNDEF:
            return Undef(type, undefined.poison)
    return None


def _fold_floats(opcode: str, type: Type, left: float, right: float, predicate: str) -> Constant | None:
    if opcode == "fcmp":
        if predicate in ("true", "false"):
            return ConstantInt(I1, predicate == "true")
        if math.isnan(left) or math.isnan(right):
            return ConstantInt(I1, predicate[0] == "u")
        relation = _RELATIONS.get(predicate[1:])
        return ConstantInt(I1, relation(left, right) if relation else predicate == "ord")
    result = _FLOAT[opcode](left, right) if opcode in _FLOAT else math.nan
    return None if math.isnan(result) else ConstantFloat(type, float_to_bits(type, result))


def _cast_integer(opcode: str, type: Type, source: ConstantInt) -> Constant | None:
    value = source.signed if opcode in ("sext", "sitofp") else source.value
    if opcode in ("trunc", "zext", "sext"):
        return ConstantInt(type, value)
    if opcode in ("sitofp", "uitofp") and type in FRACTION_BITS and abs(value) <= 1 << 53:
        return ConstantFloat(type, float_to_bits(type, value))
    if opcode == "bitcast" and type.kind == "float":
        return ConstantFloat(type, value)
    return Zero(type) if opcode == "inttoptr" and not value else None


def _cast_float(opcode: str, type: Type, source: ConstantFloat) -> Constant | None:
    if opcode == "fneg":
        return ConstantFloat(type, source.bits ^ 1 << type.bits - 1)
    if opcode == "bitcast":
        return ConstantInt(type, source.bits) if type.kind == "integer" else ConstantFloat(type, source.bits)
    if opcode in ("fpext", "fptrunc") and type in FRACTION_BITS and not math.isnan(source.value):
        return ConstantFloat(type, float_to_bits(type, source.value))
    if opcode in ("fptosi", "fptoui") and math.isfinite(source.value):
        result = ConstantInt(type, int(source.value))
        held = result.signed if opcode == "fptosi" else result.value
        return result if held == int(source.value) else None
    return None
