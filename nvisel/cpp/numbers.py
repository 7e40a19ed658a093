"""LLVM's APInt, APFloat and value types, as far as C++ uses them. All are immutable.

What LLVM asserts, such as that two APInts are equally wide, is checked: without it the result is undefined.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, ClassVar

from nvisel.cpp.arithmetic import (
    COMPARISONS,
    DOUBLE,
    FLOAT,
    INT64,
    OPERATIONS,
    UINT64,
    UNSIGNED,
    Overloaded,
    Symbol,
    Term,
    binary,
    divide,
    integer,
    remainder,
    truth,
)
from nvisel.cpp.storage import Numbered
from nvisel.semantics import valuetypes
from nvisel.semantics.formats import FORMATS

_WIDEST = 1024
Table = dict[str, Callable[..., object]]


def bit_count(value: object, most: int = _WIDEST, least: int = 0) -> int:
    """A width or a shift, small enough that no number grows without bound."""
    count = integer(value)
    if not least <= count <= most:
        raise ValueError
    return count


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def is_mask(value: int) -> bool:
    return value > 0 and not value & (value + 1)


def is_shifted_mask(value: int) -> bool:
    return value > 0 and is_mask(value | (value - 1))


class APInt(Overloaded):
    """Made from the low bits of any number; `checked_apint` is the constructor that C++ calls."""

    __slots__ = ("bits", "width")
    METHODS: ClassVar[Table] = {}

    def __init__(self, width: int, value: int) -> None:
        self.width = operator.index(bit_count(width, least=1))
        self.bits = valuetypes.unsigned(integer(value), self.width)

    @property
    def signed(self) -> int:
        return valuetypes.signed(self.bits, self.width)

    def operand(self, other: object, is_signed: bool = False) -> int:
        """The other side of an operation: an APInt of this width, or a number of 64 bits."""
        if not isinstance(other, APInt):
            return integer((INT64 if is_signed else UINT64)(integer(other)))
        if other.width != self.width:
            raise ValueError
        return other.signed if is_signed else other.bits

    def shift(self, amount: object) -> int:
        return min(amount.bits, self.width) if isinstance(amount, APInt) else bit_count(amount, self.width)

    def operate(self, symbol: str, left: object, right: object) -> object:
        if symbol == "[]" and left is self:
            return self.bits >> bit_count(right, self.width - 1) & 1 == 1
        if symbol == "<<" and left is self:
            return APInt(self.width, self.bits << self.shift(right))
        if symbol in ("==", "!="):
            return COMPARISONS[symbol](self.operand(left), self.operand(right))
        if symbol not in ("+", "-", "*", "&", "|", "^"):
            raise TypeError
        return APInt(self.width, OPERATIONS[symbol](self.operand(left), self.operand(right)))

    def prefixed(self, symbol: str) -> object:
        return APInt(self.width, {"-": -self.bits, "~": ~self.bits}[symbol])


def checked_apint(
    width: Any = 1, value: object = 0, is_signed: bool = False, truncate: bool = False
) -> APInt:
    if isinstance(width, APInt):
        return width
    number = (INT64 if truth(is_signed) else UINT64)(integer(value))
    made = APInt(width, number)
    if not truth(truncate) and number != (made.signed if is_signed else made.bits):
        raise ValueError
    return made


def _comparison(is_signed: bool, symbol: str) -> Callable[..., object]:
    return lambda a, b: COMPARISONS[symbol](a.operand(a, is_signed), a.operand(b, is_signed))


def _field(a: APInt, width: int, at: int) -> APInt:
    return APInt(width, a.bits >> bit_count(at, a.width - bit_count(width)))


def _significant_bits(a: APInt) -> int:
    return (~a.signed if a.signed < 0 else a.signed).bit_length() + 1


def _rotation(count: object) -> int:
    return count.bits if isinstance(count, APInt) else integer(UNSIGNED(count))


def _rotate_left(a: APInt, count: int) -> APInt:
    count %= a.width
    return APInt(a.width, a.bits << count | a.bits >> (a.width - count))


APInt.METHODS |= {
    prefix + name: _comparison(prefix == "s", symbol)
    for prefix in "us"
    for name, symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="))
}
APInt.METHODS |= {
    "eq": _comparison(False, "=="),
    "ne": _comparison(False, "!="),
    "getBitWidth": lambda a: UNSIGNED(a.width),
    "getZExtValue": lambda a: UINT64.exactly(a.bits),
    "getSExtValue": lambda a: INT64.exactly(a.signed),
    "getLimitedValue": lambda a, limit=2**64 - 1: UINT64(min(a.bits, UINT64(limit))),
    "getBoolValue": lambda a: a.bits != 0,
    "getActiveBits": lambda a: UNSIGNED(a.bits.bit_length()),
    "getSignificantBits": lambda a: UNSIGNED(_significant_bits(a)),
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
    "isSubsetOf": lambda a, b: not a.bits & ~a.operand(b),
    "intersects": lambda a, b: a.bits & a.operand(b) != 0,
    "popcount": lambda a: UNSIGNED(a.bits.bit_count()),
    "countl_zero": lambda a: UNSIGNED(a.width - a.bits.bit_length()),
    "countl_one": lambda a: UNSIGNED(a.width - APInt(a.width, ~a.bits).bits.bit_length()),
    "countr_zero": lambda a: UNSIGNED(trailing_zeros(a.bits, a.width)),
    "countr_one": lambda a: UNSIGNED(trailing_zeros(~a.bits, a.width)),
    "logBase2": lambda a: UNSIGNED(a.bits.bit_length() - 1),
    "exactLogBase2": lambda a: a.bits.bit_length() - 1 if a.bits.bit_count() == 1 else -1,
    "trunc": lambda a, width: APInt(bit_count(width, a.width), a.bits),
    "zext": lambda a, width: APInt(bit_count(width, least=a.width), a.bits),
    "sext": lambda a, width: APInt(bit_count(width, least=a.width), a.signed),
    "zextOrTrunc": lambda a, width: APInt(width, a.bits),
    "sextOrTrunc": lambda a, width: APInt(width, a.signed),
    "concat": lambda a, low: APInt(a.width + low.width, a.bits << low.width | low.bits),
    "extractBits": _field,
    "extractBitsAsZExtValue": lambda a, width, at: UINT64(_field(a, bit_count(width, 64), at).bits),
    "getLoBits": lambda a, count: APInt(a.width, a.bits & ((1 << bit_count(count, a.width)) - 1)),
    "getHiBits": lambda a, count: APInt(a.width, a.bits >> (a.width - bit_count(count, a.width))),
    "shl": lambda a, count: APInt(a.width, a.bits << a.shift(count)),
    "lshr": lambda a, count: APInt(a.width, a.bits >> a.shift(count)),
    "ashr": lambda a, count: APInt(a.width, a.signed >> a.shift(count)),
    "rotl": lambda a, count: _rotate_left(a, _rotation(count)),
    "rotr": lambda a, count: _rotate_left(a, -_rotation(count)),
    "abs": lambda a: APInt(a.width, abs(a.signed)),
    "udiv": lambda a, b: APInt(a.width, a.bits // a.operand(b)),
    "sdiv": lambda a, b: APInt(a.width, divide(a.signed, a.operand(b, is_signed=True))),
    "urem": lambda a, b: _like(b, a.bits % a.operand(b), UINT64),
    "srem": lambda a, b: _like(b, remainder(a.signed, a.operand(b, is_signed=True)), INT64),
    "reverseBits": lambda a: APInt(a.width, _reversed(a, 1)),
    "byteSwap": lambda a: APInt(a.width, _reversed(a, 8)),
}


def _reversed(a: APInt, part_width: int) -> int:
    from nvisel.semantics.derived import reverse
    from nvisel.semantics.numbers import NUMBERS

    if a.width % part_width:
        raise ValueError
    return reverse(NUMBERS, a.bits, a.width, part_width)


def _like(divisor: object, value: int, plain: Callable[[int], object]) -> object:
    return APInt(divisor.width, value) if isinstance(divisor, APInt) else plain(value)


SEMANTICS = {"f16": "IEEEhalf", "bf16": "BFloat", "f32": "IEEEsingle", "f64": "IEEEdouble"}


class APFloat(Overloaded):
    __slots__ = ("bits", "format")
    METHODS: ClassVar[Table] = {}

    def __init__(self, vt: str, bits: int) -> None:
        self.format = FORMATS[vt]
        self.bits = bits

    @property
    def value(self) -> Any:
        return self.bits.real(self.format) if isinstance(self.bits, Term) else self.format.decode(self.bits)

    @property
    def magnitude(self) -> int:
        """The bits without the sign."""
        return self.bits & self.format.sign - 1

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if left.format is not right.format:
            raise TypeError
        return (
            binary(symbol, left.value, right.value)
            if symbol in COMPARISONS
            else super().operate(symbol, left, right)
        )

    def prefixed(self, symbol: str) -> object:
        return APFloat(self.format.name, {"-": self.bits ^ self.format.sign}[symbol])


APFloat.METHODS |= {
    "convertToFloat": lambda f: FLOAT(f.value),
    "convertToDouble": lambda f: f.value,
    "bitcastToAPInt": lambda f: APInt(f.format.width, f.bits),
    "getSemantics": lambda f: Symbol(f"APFloat::{SEMANTICS[f.format.name]}"),
    "isExactlyValue": lambda f, value: f.format.encode(DOUBLE(value)) == f.bits,
    "bitwiseIsEqual": lambda f, other: f.format is other.format and f.bits == other.bits,
    "isZero": lambda f: f.magnitude == 0,
    "isNonZero": lambda f: f.magnitude != 0,
    "isPosZero": lambda f: f.bits == 0,
    "isNegZero": lambda f: f.bits == f.format.sign,
    "isNegative": lambda f: f.bits >= f.format.sign,
    "isNaN": lambda f: f.magnitude > f.format.infinity,
    "isInfinity": lambda f: f.magnitude == f.format.infinity,
    "isPosInfinity": lambda f: f.bits == f.format.infinity,
    "isNegInfinity": lambda f: f.bits == f.format.sign | f.format.infinity,
    "isFinite": lambda f: f.magnitude < f.format.infinity,
    "isFiniteNonZero": lambda f: 0 < f.magnitude < f.format.infinity,
    "isDenormal": lambda f: 0 < f.magnitude < f.format.least_normal,
    "isNormal": lambda f: f.format.least_normal <= f.magnitude < f.format.infinity,
    "isInteger": lambda f: f.value.is_integer(),
}


class ValueType(Numbered):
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
    "isValid": lambda t: True,
    "isFixedLengthVector": lambda t: valuetypes.is_vector(t.name),
    "isScalableVector": lambda t: False,
    "is32BitVector": lambda t: valuetypes.is_vector(t.name) and valuetypes.bits(t.name) == 32,
    "is64BitVector": lambda t: valuetypes.is_vector(t.name) and valuetypes.bits(t.name) == 64,
    "isVector": lambda t: valuetypes.is_vector(t.name),
    "isInteger": lambda t: valuetypes.is_integer(t.name),
    "isScalarInteger": lambda t: valuetypes.is_integer(t.name) and not valuetypes.is_vector(t.name),
    "isFloatingPoint": lambda t: valuetypes.is_float(t.name),
    "getScalarType": lambda t: ValueType(valuetypes.scalar(t.name)),
    "getVectorElementType": lambda t: ValueType(valuetypes.scalar(t.name)),
    "getVectorNumElements": lambda t: UNSIGNED(valuetypes.lanes(t.name)),
    "getSizeInBits": lambda t: UINT64(valuetypes.bits(t.name)),
    "getFixedSizeInBits": lambda t: UINT64(valuetypes.bits(t.name)),
    "getScalarSizeInBits": lambda t: UINT64(valuetypes.scalar_bits(t.name)),
    "getStoreSizeInBits": lambda t: UINT64(8 * valuetypes.store_bytes(t.name)),
    "getStoreSize": lambda t: UINT64(valuetypes.store_bytes(t.name)),
}


class Alignment(Overloaded):
    """An Align, in bytes."""

    __slots__ = ("bytes",)
    METHODS: ClassVar[Table] = {"value": lambda align: UINT64(align.bytes)}

    def __init__(self, size: object = 1) -> None:
        self.bytes: int = size.bytes if isinstance(size, Alignment) else UINT64(size)

    def operate(self, symbol: str, left: object, right: object) -> object:
        return COMPARISONS[symbol](Alignment(left).bytes, Alignment(right).bytes)
