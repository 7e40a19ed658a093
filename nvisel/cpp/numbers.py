"""LLVM's APInt, APFloat and value types, as far as C++ snippets use them. All are immutable."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import Any, ClassVar

from nvisel.cpp.arithmetic import (
    ARITHMETIC_TYPES,
    COMPARISONS,
    OPERATIONS,
    Int64,
    Overloaded,
    Symbol,
    Unsigned,
    Unsigned64,
    divide,
    integer,
    remainder,
)
from nvisel.semantics import valuetypes

_WIDEST = 1024
Table = dict[str, Callable[..., object]]


def bit_count(value: object) -> int:
    """A width or a shift, small enough that no number grows without bound."""
    count = value.bits if isinstance(value, APInt) else integer(value)
    if not 0 <= count <= _WIDEST:
        raise ValueError
    return count


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def is_mask(value: int) -> bool:
    return value > 0 and not value & (value + 1)


def is_shifted_mask(value: int) -> bool:
    return value > 0 and is_mask(value | (value - 1))


class APInt(Overloaded):
    __slots__ = ("bits", "width")
    METHODS: ClassVar[Table] = {}

    def __init__(self, width: int, value: int, is_signed: bool = False, truncate: bool = False) -> None:
        self.width = bit_count(width)
        if not self.width:
            raise ValueError
        self.bits = integer(value) & ((1 << self.width) - 1)

    @property
    def signed(self) -> int:
        return valuetypes.signed(self.bits, self.width)

    def operate(self, symbol: str, left: object, right: object) -> object:
        if symbol == "[]" and left is self:
            return bool(self.bits >> bit_count(right) & 1)
        if symbol == "<<" and left is self:
            return APInt(self.width, self.bits << bit_count(right))
        if symbol in ("==", "!="):
            return COMPARISONS[symbol](_unsigned(left), _unsigned(right))
        if symbol not in ("+", "-", "*", "&", "|", "^"):
            raise TypeError
        # A negative plain operand stays negative, which lets `~x` be `x ^ -1` at any width.
        operands = [side.bits if isinstance(side, APInt) else integer(side) for side in (left, right)]
        return APInt(self.width, OPERATIONS[symbol](*operands))


def _unsigned(value: object) -> int:
    return value.bits if isinstance(value, APInt) else valuetypes.unsigned(integer(value), 64)


def _signed(value: object) -> int:
    return value.signed if isinstance(value, APInt) else valuetypes.signed(integer(value), 64)


def _comparison(read: Callable[[object], int], symbol: str) -> Callable[..., object]:
    return lambda left, right: COMPARISONS[symbol](read(left), read(right))


def _significant_bits(a: APInt) -> int:
    return (~a.signed if a.signed < 0 else a.signed).bit_length() + 1


def _rotate_left(a: APInt, count: int) -> APInt:
    count %= a.width
    return APInt(a.width, a.bits << count | a.bits >> (a.width - count))


APInt.METHODS |= {
    prefix + name: _comparison(read, symbol)
    for prefix, read in (("u", _unsigned), ("s", _signed))
    for name, symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="))
}
APInt.METHODS |= {
    "eq": _comparison(_unsigned, "=="),
    "ne": _comparison(_unsigned, "!="),
    "getBitWidth": lambda a: Unsigned(a.width),
    "getZExtValue": lambda a: Unsigned64(a.bits),
    "getSExtValue": lambda a: Int64(a.signed),
    "getLimitedValue": lambda a, limit=2**64 - 1: Unsigned64(min(a.bits, integer(limit))),
    "getBoolValue": lambda a: a.bits != 0,
    "getActiveBits": lambda a: Unsigned(a.bits.bit_length()),
    "getSignificantBits": lambda a: Unsigned(_significant_bits(a)),
    "isZero": lambda a: a.bits == 0,
    "isOne": lambda a: a.bits == 1,
    "isAllOnes": lambda a: a.signed == -1,
    "isMaxValue": lambda a: a.signed == -1,
    "isMinValue": lambda a: a.bits == 0,
    "isNegative": lambda a: a.signed < 0,
    "isNonNegative": lambda a: a.signed >= 0,
    "isStrictlyPositive": lambda a: a.signed > 0,
    "isNonPositive": lambda a: a.signed <= 0,
    "isSignBitSet": lambda a: a.signed < 0,
    "isSignBitClear": lambda a: a.signed >= 0,
    "isSignMask": lambda a: a.bits == 1 << (a.width - 1),
    "isMinSignedValue": lambda a: a.bits == 1 << (a.width - 1),
    "isMaxSignedValue": lambda a: a.bits + 1 == 1 << (a.width - 1),
    "isPowerOf2": lambda a: a.bits.bit_count() == 1,
    "isNegatedPowerOf2": lambda a: a.signed < 0 and a.signed.bit_count() == 1,
    "isMask": lambda a, count=None: is_mask(a.bits) and count in (None, a.bits.bit_length()),
    "isShiftedMask": lambda a: is_shifted_mask(a.bits),
    "isIntN": lambda a, width: a.bits.bit_length() <= integer(width),
    "isSignedIntN": lambda a, width: _significant_bits(a) <= integer(width),
    "isSubsetOf": lambda a, b: not a.bits & ~_unsigned(b),
    "intersects": lambda a, b: bool(a.bits & _unsigned(b)),
    "popcount": lambda a: Unsigned(a.bits.bit_count()),
    "countl_zero": lambda a: Unsigned(a.width - a.bits.bit_length()),
    "countl_one": lambda a: Unsigned(a.width - APInt(a.width, ~a.bits).bits.bit_length()),
    "countr_zero": lambda a: Unsigned(trailing_zeros(a.bits, a.width)),
    "countr_one": lambda a: Unsigned(trailing_zeros(~a.bits, a.width)),
    "logBase2": lambda a: ARITHMETIC_TYPES["uint32_t"](a.bits.bit_length() - 1),
    "exactLogBase2": lambda a: a.bits.bit_length() - 1 if a.bits.bit_count() == 1 else -1,
    "trunc": lambda a, width: APInt(width, a.bits),
    "zext": lambda a, width: APInt(width, a.bits),
    "sext": lambda a, width: APInt(width, a.signed),
    "zextOrTrunc": lambda a, width: APInt(width, a.bits),
    "sextOrTrunc": lambda a, width: APInt(width, a.signed),
    "concat": lambda a, low: APInt(a.width + low.width, a.bits << low.width | low.bits),
    "extractBits": lambda a, width, at: APInt(width, a.bits >> bit_count(at)),
    "extractBitsAsZExtValue": lambda a, width, at: Unsigned64(APInt(width, a.bits >> bit_count(at)).bits),
    "getLoBits": lambda a, count: APInt(a.width, a.bits & ((1 << bit_count(count)) - 1)),
    "getHiBits": lambda a, count: APInt(a.width, a.bits >> (a.width - bit_count(count))),
    "shl": lambda a, count: APInt(a.width, a.bits << min(_unsigned(count), a.width)),
    "lshr": lambda a, count: APInt(a.width, a.bits >> min(_unsigned(count), a.width)),
    "ashr": lambda a, count: APInt(a.width, a.signed >> min(_unsigned(count), a.width)),
    "rotl": lambda a, count: _rotate_left(a, _unsigned(count)),
    "rotr": lambda a, count: _rotate_left(a, -_unsigned(count)),
    "abs": lambda a: APInt(a.width, abs(a.signed)),
    "udiv": lambda a, b: APInt(a.width, a.bits // _unsigned(b)),
    "sdiv": lambda a, b: APInt(a.width, divide(a.signed, _signed(b))),
    "urem": lambda a, b: _like(b, a.bits % _unsigned(b), Unsigned64),
    "srem": lambda a, b: _like(b, remainder(a.signed, _signed(b)), Int64),
    "reverseBits": lambda a: APInt(a.width, int(f"{a.bits:0{a.width}b}"[::-1], 2)),
    "byteSwap": lambda a: APInt(a.width, int.from_bytes(a.bits.to_bytes(a.width // 8, "little"), "big")),
}


def _like(divisor: object, value: int, plain: type[int]) -> object:
    return APInt(divisor.width, value) if isinstance(divisor, APInt) else plain(value)


SEMANTICS = {"f16": "IEEEhalf", "bf16": "BFloat", "f32": "IEEEsingle", "f64": "IEEEdouble"}
_FORMATS = {"f16": ("<e", -14), "bf16": ("<f", -126), "f32": ("<f", -126), "f64": ("<d", -1022)}
"""How `struct` reads each type, and the exponent of its least normal number."""


class APFloat(Overloaded):
    __slots__ = ("bits", "type", "value")
    METHODS: ClassVar[Table] = {}

    def __init__(self, vt: str, bits: int) -> None:
        self.type = vt
        self.bits = bits
        layout = _FORMATS[vt][0]
        stored = (bits << 16 if vt == "bf16" else bits).to_bytes(struct.calcsize(layout), "little")
        self.value: float = struct.unpack(layout, stored)[0]

    @classmethod
    def nearest(cls, vt: str, value: float) -> APFloat:
        bits = int.from_bytes(struct.pack(_FORMATS[vt][0], value), "little")
        return cls(vt, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 if vt == "bf16" else bits)

    @property
    def is_negative(self) -> bool:
        return bool(self.bits >> (valuetypes.bits(self.type) - 1))

    @property
    def is_denormal(self) -> bool:
        return 0 < abs(self.value) < math.ldexp(1, _FORMATS[self.type][1])

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol == "-" and left == 0:
            return APFloat(self.type, self.bits ^ 1 << (valuetypes.bits(self.type) - 1))
        return COMPARISONS[symbol](left.value, right.value)


APFloat.METHODS |= {
    "convertToFloat": lambda f: ARITHMETIC_TYPES["float"](f.value),
    "convertToDouble": lambda f: f.value,
    "bitcastToAPInt": lambda f: APInt(valuetypes.bits(f.type), f.bits),
    "getSemantics": lambda f: Symbol(f"APFloat::{SEMANTICS[f.type]}"),
    "isExactlyValue": lambda f, value: (
        APFloat.nearest(f.type, ARITHMETIC_TYPES["double"](value)).bits == f.bits
    ),
    "bitwiseIsEqual": lambda f, other: (f.type, f.bits) == (other.type, other.bits),
    "isZero": lambda f: f.value == 0,
    "isNonZero": lambda f: f.value != 0,
    "isPosZero": lambda f: f.bits == 0,
    "isNegZero": lambda f: f.value == 0 and f.is_negative,
    "isNegative": lambda f: f.is_negative,
    "isNaN": lambda f: math.isnan(f.value),
    "isInfinity": lambda f: math.isinf(f.value),
    "isPosInfinity": lambda f: f.value == math.inf,
    "isNegInfinity": lambda f: f.value == -math.inf,
    "isFinite": lambda f: math.isfinite(f.value),
    "isFiniteNonZero": lambda f: math.isfinite(f.value) and f.value != 0,
    "isDenormal": lambda f: f.is_denormal,
    "isNormal": lambda f: math.isfinite(f.value) and f.value != 0 and not f.is_denormal,
    "isInteger": lambda f: f.value.is_integer(),
}


class ValueType(Overloaded):
    """An MVT or an EVT."""

    __slots__ = ("name",)
    METHODS: ClassVar[Table] = {}

    def __init__(self, name: str) -> None:
        self.name = name

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol not in ("==", "!="):
            raise TypeError
        return COMPARISONS[symbol](left.name, right.name)


ValueType.METHODS |= {
    "SimpleTy": lambda t: t,
    "getSimpleVT": lambda t: t,
    "isSimple": lambda t: True,
    "isVector": lambda t: valuetypes.is_vector(t.name),
    "isInteger": lambda t: valuetypes.is_integer(t.name),
    "isScalarInteger": lambda t: valuetypes.is_integer(t.name) and not valuetypes.is_vector(t.name),
    "isFloatingPoint": lambda t: valuetypes.is_float(t.name),
    "getScalarType": lambda t: ValueType(valuetypes.scalar(t.name)),
    "getVectorElementType": lambda t: ValueType(valuetypes.scalar(t.name)),
    "getVectorNumElements": lambda t: Unsigned(valuetypes.lanes(t.name)),
    "getSizeInBits": lambda t: Unsigned64(valuetypes.bits(t.name)),
    "getFixedSizeInBits": lambda t: Unsigned64(valuetypes.bits(t.name)),
    "getScalarSizeInBits": lambda t: Unsigned64(valuetypes.scalar_bits(t.name)),
    "getStoreSize": lambda t: Unsigned64(valuetypes.store_bytes(t.name)),
}
