"""Integer and IEEE arithmetic for the IR evaluator, apart from nvisel's own.

A float of any width is held as a Python float. Results are rounded once, to nearest even.
"""

import math
import struct
from fractions import Fraction

_FORMATS = {16: ("<e", 11, 15), 32: ("<f", 24, 127), 64: ("<d", 53, 1023)}


def mask(bits):
    return (1 << bits) - 1


def signed(value, bits):
    value &= mask(bits)
    return value - (value >> bits - 1 << bits)


def quotient(a, b):
    """Division towards zero."""
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def reverse_bits(value, bits):
    return int(f"{value:0{bits}b}"[::-1], 2)


def from_bits(value, bits):
    return struct.unpack(_FORMATS[bits][0], (value & mask(bits)).to_bytes(bits // 8, "little"))[0]


def to_bits(number, bits):
    return int.from_bytes(struct.pack(_FORMATS[bits][0], number), "little")


def rounded(number, bits):
    """The nearest float of that width to a float, an integer or a Fraction."""
    code, precision, top = _FORMATS[bits]
    try:
        if not isinstance(number, float):
            size = abs(Fraction(number))
            exponent = size.numerator.bit_length() - size.denominator.bit_length()
            exponent -= size < Fraction(2) ** exponent
            unit = Fraction(2) ** (max(exponent, 1 - top) - precision + 1)
            number = float(round(size / unit) * unit) * (-1 if number < 0 else 1)
        return struct.unpack(code, struct.pack(code, number))[0]
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def divide(a, b):
    if b == 0:
        return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)
    return a / b


def square_root(a):
    return math.sqrt(a) if a >= 0 else math.nan


def fused(a, b, c):
    """a × b + c, not yet rounded."""
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    return (Fraction(a) * Fraction(b) + Fraction(c) or 0.0) if math.isfinite(c) else c


def whole(rounding, a):
    return math.copysign(rounding(a), a) if math.isfinite(a) else a


def extreme(choose, a, b, keeps_nan):
    """The minimum or the maximum, in which -0 is below +0."""
    if a != a or b != b:
        return math.nan if keeps_nan else b if a != a else a
    return choose(a, b, key=lambda number: (number, math.copysign(1, number)))


def saturated(rounding, a, bits, is_signed):
    least, most = (-1 << bits - 1, mask(bits - 1)) if is_signed else (0, mask(bits))
    return 0 if a != a else max(least, min(most, rounding(a) if math.isfinite(a) else a))
