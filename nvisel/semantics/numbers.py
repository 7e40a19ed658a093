"""The interface of values on Python's ints. A value is never negative and never wider than its width.

Floats are correctly rounded in every mode. Rounding to nearest goes through the host's doubles, which have
over twice the digits of each narrower format, so that rounding twice is harmless; the rest is exact ratios.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

from nvisel.semantics.formats import F32, F64, FloatFormat, Rounding, round_quotient
from nvisel.semantics.valuetypes import signed as as_signed

if TYPE_CHECKING:
    from nvisel.semantics.values import RealFunction, Values


# Most of a typical kernel is f32 fma, so it converts all its operands in one step.
_from_words, _to_floats = struct.Struct("<3I").pack, struct.Struct("<3f").unpack
_from_float = struct.Struct("<f").pack
_to_word: Callable[[bytes], tuple[int, ...]] = struct.Struct("<I").unpack


def _quotient(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


_REAL_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sin": lambda x: math.sin(x) if math.isfinite(x) else math.nan,
    "cos": lambda x: math.cos(x) if math.isfinite(x) else math.nan,
    "tanh": math.tanh,
    "exp2": lambda x: math.inf if x >= 1024 else math.exp2(x),
    "log2": lambda x: math.log2(x) if x > 0 else math.nan if x else -math.inf,
    "rsqrt": lambda x: _quotient(1, math.sqrt(x)) if x >= 0 else math.nan,
}


def _exact_fma(x: float, y: float, z: float, format: FloatFormat, rounding: Rounding) -> int:
    if not (math.isfinite(x) and math.isfinite(y)):
        return format.encode(x * y + z)
    if not math.isfinite(z):
        return format.encode(z)
    (a, b), (c, d), (e, f) = x.as_integer_ratio(), y.as_integer_ratio(), z.as_integer_ratio()
    if numerator := a * c * f + e * b * d:
        return format.encode_ratio(numerator, b * d * f, rounding)
    # Terms that cancel give -0 when rounding down, and +0 otherwise.
    return format.encode(-(-x * y - z) if rounding == "rm" else x * y + z)


class Numbers:
    and_ = staticmethod(operator.and_)
    or_ = staticmethod(operator.or_)
    xor = staticmethod(operator.xor)

    def constant(self, number: int, width: int) -> int:
        return number & (1 << width) - 1

    def select(self, condition: int, yes: int, no: int) -> int:
        return yes if condition else no

    def extract(self, a: int, start: int, count: int) -> int:
        return a >> start & (1 << count) - 1

    def concat(self, high: int, low: int, low_width: int) -> int:
        return high << low_width | low

    def zext(self, a: int, width: int, wider: int) -> int:
        return a

    def sext(self, a: int, width: int, wider: int) -> int:
        return a + (1 << wider) - (1 << width) if a >> width - 1 else a

    def not_(self, a: int, width: int) -> int:
        return a ^ (1 << width) - 1

    def shl(self, a: int, amount: int, width: int) -> int:
        return a << amount & (1 << width) - 1 if amount < width else 0

    def lshr(self, a: int, amount: int, width: int) -> int:
        return a >> amount

    def ashr(self, a: int, amount: int, width: int) -> int:
        return as_signed(a, width) >> amount & (1 << width) - 1

    def add(self, a: int, b: int, width: int) -> int:
        return a + b & (1 << width) - 1

    def sub(self, a: int, b: int, width: int) -> int:
        return a - b & (1 << width) - 1

    def mul(self, a: int, b: int, width: int) -> int:
        return a * b & (1 << width) - 1

    def udiv(self, a: int, b: int, width: int) -> int:
        return a // b if b else (1 << width) - 1

    def sdiv(self, a: int, b: int, width: int) -> int:
        a, b = as_signed(a, width), as_signed(b, width)
        size = self.udiv(abs(a), abs(b), width)
        return self.constant(-size if (a < 0) != (b < 0) else size, width)

    def urem(self, a: int, b: int, width: int) -> int:
        return a % b if b else a

    def srem(self, a: int, b: int, width: int) -> int:
        return self.sub(a, b * self.sdiv(a, b, width), width)

    def eq(self, a: int, b: int) -> int:
        return 1 if a == b else 0

    def ult(self, a: int, b: int) -> int:
        return 1 if a < b else 0

    def slt(self, a: int, b: int, width: int) -> int:
        sign = 1 << width - 1
        return 1 if a ^ sign < b ^ sign else 0

    def fadd(self, a: int, b: int, format: FloatFormat, rounding: Rounding) -> int:
        x, y = format.decode(a), format.decode(b)
        return format.encode(x + y) if rounding == "rn" else _exact_fma(x, 1.0, y, format, rounding)

    def fmul(self, a: int, b: int, format: FloatFormat, rounding: Rounding) -> int:
        x, y = format.decode(a), format.decode(b)
        return (
            format.encode(x * y)
            if rounding == "rn" or not x or not y
            else _exact_fma(x, y, 0.0, format, rounding)
        )

    def fdiv(self, a: int, b: int, format: FloatFormat, rounding: Rounding) -> int:
        x, y = format.decode(a), format.decode(b)
        if rounding == "rn" or not (x and y and math.isfinite(x) and math.isfinite(y)):
            return format.encode(_quotient(x, y))
        (p, q), (r, s) = (-x if y < 0 else x).as_integer_ratio(), abs(y).as_integer_ratio()
        return format.encode_ratio(p * s, q * r, rounding)

    def fma(self, a: int, b: int, c: int, format: FloatFormat, rounding: Rounding) -> int:
        x, y, z = _to_floats(_from_words(a, b, c)) if format is F32 else map(format.decode, (a, b, c))
        if rounding == "rn" and format is not F64:
            # The product is exact. Rounding the sum again is harmless if it is exact too, or is no tie.
            product = x * y
            total = product + z
            if (total - product == z and total - z == product) or math.frexp(total)[0] * 2.0**25 % 1.0:
                is_plain = format is F32 and -1e38 < total < 1e38
                return _to_word(_from_float(total))[0] if is_plain else format.encode(total)
        return _exact_fma(x, y, z, format, rounding)

    def fsqrt(self, a: int, format: FloatFormat, rounding: Rounding) -> int:
        x = format.decode(a)
        if rounding == "rn" or not 0 < x < math.inf:
            return format.encode(math.sqrt(x) if x >= 0 else math.nan)
        numerator, denominator = x.as_integer_ratio()
        square = numerator * denominator << 128
        root = math.isqrt(square)
        # The last bit stands for all that the whole root left out.
        return format.encode_ratio(2 * root + (root * root < square), denominator << 65, rounding)

    def fround(self, a: int, format: FloatFormat, rounding: Rounding) -> int:
        x = format.decode(a)
        whole = round_quotient(*x.as_integer_ratio(), rounding) if math.isfinite(x) else x
        return format.encode(math.copysign(whole, x))

    def fremainder(self, a: int, b: int, format: FloatFormat) -> int:
        x, y = format.decode(a), format.decode(b)
        return format.encode(math.remainder(x, y) if y and math.isfinite(x) else math.nan)

    def feq(self, a: int, b: int, format: FloatFormat) -> int:
        return 1 if format.decode(a) == format.decode(b) else 0

    def flt(self, a: int, b: int, format: FloatFormat) -> int:
        return 1 if format.decode(a) < format.decode(b) else 0

    def convert(self, a: int, source: FloatFormat, target: FloatFormat, rounding: Rounding) -> int:
        return target.encode(source.decode(a), rounding)

    def from_integer(self, a: int, width: int, signed: bool, to: FloatFormat, rounding: Rounding) -> int:
        return to.encode_ratio(as_signed(a, width) if signed else a, 1, rounding)

    def to_integer(self, a: int, source: FloatFormat, width: int, signed: bool, rounding: Rounding) -> int:
        x = source.decode(a)
        return (
            self.constant(round_quotient(*x.as_integer_ratio(), rounding), width) if math.isfinite(x) else 0
        )

    def real_function(self, name: RealFunction, a: int, format: FloatFormat) -> int:
        return format.encode(_REAL_FUNCTIONS[name](format.decode(a)))


NUMBERS: Values[int] = Numbers()
