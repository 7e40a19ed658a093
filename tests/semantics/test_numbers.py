"""The float primitives against exact fractions, and the formats against numpy."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from nvisel.semantics import derived
from nvisel.semantics.formats import BF16, F16, F32, F64, FORMATS
from nvisel.semantics.numbers import NUMBERS

ROUNDINGS = ("rn", "rna", "rz", "rm", "rp")


def finite(format, chance):
    """Mostly of like size and with few bits, so that ties and cancellation are common."""
    if chance.random() < 0.3:
        magnitude = chance.choice([chance.randrange(format.infinity), 1, format.infinity - 1])
    else:
        fraction = sum({1 << chance.randrange(format.fraction_bits) for _ in range(3)})
        magnitude = format.one + chance.randint(-12, 12) * format.least_normal + fraction
    return magnitude | chance.choice([0, format.sign])


def rounded(format, is_negative, compare, rounding):
    """By bisection of the bit patterns. `compare` gives the sign of a magnitude less the exact one."""

    def size(bits):
        return Fraction(2) ** (format.bias + 1) if bits == format.infinity else Fraction(format.decode(bits))

    low, high = 0, format.infinity
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if compare(size(middle)) <= 0 else (low, middle)
    if rounding in ("rn", "rna"):
        half = compare((size(low) + size(high)) / 2)
        goes_up = half < 0 or (half == 0 and (rounding == "rna" or low & 1))
    else:
        goes_up = rounding == ("rm" if is_negative else "rp") and compare(size(low)) < 0
    return (high if goes_up else low) | (format.sign if is_negative else 0)


@pytest.mark.parametrize("format", FORMATS.values(), ids=str)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_arithmetic_is_correctly_rounded(format, rounding):
    chance = random.Random(f"{format}{rounding}")
    for _ in range(25):
        a, b, c = (finite(format, chance) for _ in range(3))
        x, y, z = (Fraction(format.decode(each)) for each in (a, b, c))
        whole = chance.getrandbits(70) >> chance.randrange(70)
        for got, exact in [
            (NUMBERS.fadd(a, b, format, rounding), x + y),
            (NUMBERS.fmul(a, b, format, rounding), x * y),
            (NUMBERS.fdiv(a, b, format, rounding), x / y),
            (NUMBERS.fma(a, b, c, format, rounding), x * y + z),
            (NUMBERS.from_integer(whole, 70, False, format, rounding), whole),
        ]:
            if exact:
                assert got == rounded(format, exact < 0, lambda size, e=exact: size - abs(e), rounding)
        root = rounded(format, False, lambda size, x=x: size * size - abs(x), rounding)
        assert NUMBERS.fsqrt(a & ~format.sign, format, rounding) == root


def test_an_fma_just_past_a_tie_is_rounded_once():
    a, b, c = (F32.encode(each) for each in (1 + 2**-12, 1 + 2**-12, 2.0**-100))
    assert F32.decode(NUMBERS.fma(a, b, c, F32, "rn")) == 1 + 2**-11 + 2**-23


def test_zeros_infinities_and_nans():
    one, minus_one = F32.one, F32.one | F32.sign
    assert NUMBERS.fadd(one, minus_one, F32, "rp") == 0
    assert NUMBERS.fadd(one, minus_one, F32, "rm") == F32.sign
    assert NUMBERS.fadd(0, 0, F32, "rm") == 0
    assert NUMBERS.fmul(minus_one, 0, F32, "rz") == F32.sign
    assert NUMBERS.fmul(F32.infinity, 0, F32, "rz") == NUMBERS.fdiv(0, 0, F32, "rn") == F32.nan
    assert NUMBERS.fdiv(one, F32.sign, F32, "rz") == F32.infinity | F32.sign
    assert NUMBERS.fround(F32.encode(-0.25), F32, "rp") == F32.sign
    largest, minus_infinity = F64.infinity - 1, F64.infinity | F64.sign
    assert NUMBERS.fma(largest, largest, minus_infinity, F64, "rn") == minus_infinity


def test_formats_agree_with_numpy():
    for bits in range(0, 0x7C01, 7):
        assert F16.decode(bits) == np.uint16(bits).view(np.float16)
        assert BF16.decode(bits) == np.uint32(bits << 16).view(np.float32)
    assert F16.encode(65519.9) == 0x7BFF
    assert F16.encode(65520.0) == F16.encode(1e300) == F16.infinity


@pytest.mark.parametrize(("a", "b"), [(5.5, 2), (-7, 2), (1e30, -3), (-4, 2), (3, math.inf), (-0.0, 1)])
def test_the_truncated_remainder_is_fmod(a, b):
    got = derived.truncated_remainder(NUMBERS, F64.encode(a), F64.encode(b), F64)
    assert got == F64.encode(math.fmod(a, b))
