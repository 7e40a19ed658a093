"""Operations built from the primitives of `values.py`, shared by LLVM's nodes and PTX's instructions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from nvisel.semantics.conditions import EQUAL, GREATER, LESS, ORDERED, UNORDERED

if TYPE_CHECKING:
    from nvisel.semantics.formats import FloatFormat, Rounding
    from nvisel.semantics.values import V, Values


def equals(v: Values[V], a: V, number: int, width: int) -> V:
    return v.eq(a, v.constant(number, width))


def differs(v: Values[V], a: V, b: V) -> V:
    return v.not_(v.eq(a, b), 1)


def any_of(v: Values[V], tests: Sequence[V]) -> V:
    return reduce(v.or_, tests) if tests else v.constant(0, 1)


def sign_bit(v: Values[V], a: V, width: int) -> V:
    return v.extract(a, width - 1, 1)


def resize(v: Values[V], a: V, width: int, to: int, signed: bool = False) -> V:
    if to <= width:
        return a if to == width else v.extract(a, 0, to)
    return v.sext(a, width, to) if signed else v.zext(a, width, to)


def split(v: Values[V], a: V, count: int, part_width: int) -> list[V]:
    """Equal parts, lowest first."""
    return [v.extract(a, index * part_width, part_width) for index in range(count)]


def join(v: Values[V], parts: Sequence[V], part_width: int) -> V:
    """The inverse of `split`."""
    return reduce(lambda high, low: v.concat(high, low, part_width), reversed(parts))


def reverse(v: Values[V], a: V, width: int, part_width: int = 1) -> V:
    return join(v, split(v, a, width // part_width, part_width)[::-1], part_width)


def negate(v: Values[V], a: V, width: int) -> V:
    return v.sub(v.constant(0, width), a, width)


def absolute(v: Values[V], a: V, width: int) -> V:
    return v.select(sign_bit(v, a, width), negate(v, a, width), a)


def less(v: Values[V], a: V, b: V, width: int, signed: bool) -> V:
    return v.slt(a, b, width) if signed else v.ult(a, b)


def minimum(v: Values[V], a: V, b: V, width: int, signed: bool) -> V:
    return v.select(less(v, a, b, width, signed), a, b)


def maximum(v: Values[V], a: V, b: V, width: int, signed: bool) -> V:
    return v.select(less(v, a, b, width, signed), b, a)


def distance(v: Values[V], a: V, b: V, width: int, signed: bool) -> V:
    return v.select(less(v, a, b, width, signed), v.sub(b, a, width), v.sub(a, b, width))


def limits(width: int, signed: bool) -> tuple[int, int]:
    """The least and the greatest integer of a type."""
    lowest = -1 << width - 1 if signed else 0
    return lowest, lowest + (1 << width) - 1


def saturate(v: Values[V], a: V, width: int, to: int, signed: bool) -> V:
    """The signed `a`, clamped into a narrower type."""
    lowest, highest = (v.constant(limit, width) for limit in limits(to, signed))
    return v.extract(minimum(v, maximum(v, a, lowest, width, True), highest, width, True), 0, to)


def add_with_carry(v: Values[V], a: V, b: V, carry: V | None, width: int, subtracts: bool) -> tuple[V, V]:
    """The sum and its carry, or the difference and its borrow."""
    combine, wide = v.sub if subtracts else v.add, width + 1
    total = combine(v.zext(a, width, wide), v.zext(b, width, wide), wide)
    if carry is not None:
        total = combine(total, v.zext(carry, 1, wide), wide)
    return v.extract(total, 0, width), v.extract(total, width, 1)


def full_product(v: Values[V], a: V, b: V, width: int, signed: bool) -> V:
    extend = v.sext if signed else v.zext
    return v.mul(extend(a, width, 2 * width), extend(b, width, 2 * width), 2 * width)


def shift_amount(v: Values[V], amount: V, amount_width: int, width: int) -> V:
    """An amount of any width, as wide as the value. One that is too large stays too large."""
    if amount_width > width:
        amount = minimum(v, amount, v.constant(width, amount_width), amount_width, False)
    return resize(v, amount, amount_width, width)


def funnel_shift(v: Values[V], high: V, low: V, amount: V, width: int, left: bool) -> V:
    """The half of `high:low` that a shift by at most the width moves bits into."""
    both, amount = v.concat(high, low, width), v.zext(amount, width, 2 * width)
    return v.extract((v.shl if left else v.lshr)(both, amount, 2 * width), width if left else 0, width)


def population(v: Values[V], a: V, width: int) -> V:
    counted = width.bit_length()
    bits = [resize(v, bit, 1, counted) for bit in split(v, a, width, 1)]
    return resize(v, reduce(lambda total, bit: v.add(total, bit, counted), bits), counted, width)


def leading_zeros(v: Values[V], a: V, width: int) -> V:
    count = v.constant(width, width)
    for index, bit in enumerate(split(v, a, width, 1)):
        count = v.select(bit, v.constant(width - 1 - index, width), count)
    return count


def trailing_zeros(v: Values[V], a: V, width: int) -> V:
    return leading_zeros(v, reverse(v, a, width), width)


def compare_integers(v: Values[V], outcomes: int, a: V, b: V, width: int, signed: bool) -> V:
    """Whether the outcome is one of a set, as `conditions.py` numbers them."""
    outcomes &= ORDERED
    if outcomes.bit_count() > 1:
        return v.not_(compare_integers(v, outcomes ^ ORDERED, a, b, width, signed), 1)
    if outcomes in (LESS, GREATER):
        return less(v, a, b, width, signed) if outcomes == LESS else less(v, b, a, width, signed)
    return v.eq(a, b) if outcomes else v.constant(0, 1)


def compare_floats(v: Values[V], outcomes: int, a: V, b: V, format: FloatFormat) -> V:
    if outcomes & UNORDERED:
        return v.not_(compare_floats(v, ~outcomes & ORDERED, a, b, format), 1)
    tests = ((EQUAL, v.feq, a, b), (LESS, v.flt, a, b), (GREATER, v.flt, b, a))
    return any_of(v, [test(x, y, format) for outcome, test, x, y in tests if outcomes & outcome])


def fabs(v: Values[V], a: V, format: FloatFormat) -> V:
    return v.and_(a, v.constant(~format.sign, format.width))


def fneg(v: Values[V], a: V, format: FloatFormat) -> V:
    return v.xor(a, v.constant(format.sign, format.width))


def fsub(v: Values[V], a: V, b: V, format: FloatFormat, rounding: Rounding) -> V:
    return v.fadd(a, fneg(v, b, format), format, rounding)


def signed_zero(v: Values[V], a: V, format: FloatFormat) -> V:
    return v.and_(a, v.constant(format.sign, format.width))


def copysign(v: Values[V], magnitude: V, sign: V, format: FloatFormat) -> V:
    return v.or_(fabs(v, magnitude, format), signed_zero(v, sign, format))


def is_smaller(v: Values[V], a: V, bound: int, format: FloatFormat) -> V:
    """Whether the magnitude of `a` is below that of the float with the bits `bound`. A NaN's is largest."""
    return v.ult(fabs(v, a, format), v.constant(bound, format.width))


def is_nan(v: Values[V], a: V, format: FloatFormat) -> V:
    return v.ult(v.constant(format.infinity, format.width), fabs(v, a, format))


def is_infinite(v: Values[V], a: V, format: FloatFormat) -> V:
    return equals(v, fabs(v, a, format), format.infinity, format.width)


def is_zero(v: Values[V], a: V, format: FloatFormat) -> V:
    return equals(v, fabs(v, a, format), 0, format.width)


def is_least_normal(v: Values[V], a: V, format: FloatFormat) -> V:
    return equals(v, fabs(v, a, format), format.least_normal, format.width)


def flush(v: Values[V], a: V, format: FloatFormat) -> V:
    """A subnormal becomes the zero of its sign."""
    return v.select(is_smaller(v, a, format.least_normal, format), signed_zero(v, a, format), a)


def float_extreme(v: Values[V], a: V, b: V, format: FloatFormat, greater: bool, nan_wins: bool) -> V:
    """The lesser or the greater, with -0 below +0. A NaN loses to a number unless `nan_wins`."""
    width = format.width
    is_below = v.select(sign_bit(v, v.and_(a, b), width), v.ult(b, a), v.slt(a, b, width))
    chosen = v.select(is_below, b, a) if greater else v.select(is_below, a, b)
    a_is_nan, b_is_nan, nan = is_nan(v, a, format), is_nan(v, b, format), v.constant(format.nan, width)
    if nan_wins:
        return v.select(v.or_(a_is_nan, b_is_nan), nan, chosen)
    return v.select(a_is_nan, v.select(b_is_nan, nan, b), v.select(b_is_nan, a, chosen))


def nan_in(v: Values[V], nan: V, source: FloatFormat, to: FloatFormat) -> V:
    """The quiet NaN with the same sign, and as much of the payload as fits."""
    spare = to.fraction_bits - source.fraction_bits
    payload = v.extract(nan, max(-spare, 0), min(source.fraction_bits, to.fraction_bits))
    payload = v.concat(payload, v.constant(0, spare), spare) if spare > 0 else payload
    magnitude = v.or_(
        v.zext(payload, to.fraction_bits, to.width - 1), v.constant(to.infinity | to.quiet, to.width - 1)
    )
    return v.concat(sign_bit(v, nan, source.width), magnitude, to.width - 1)


def truncated_remainder(v: Values[V], a: V, b: V, format: FloatFormat) -> V:
    """C's fmod, which is exact."""
    divisor = fabs(v, b, format)
    rest = v.fremainder(fabs(v, a, format), divisor, format)
    rest = v.select(sign_bit(v, rest, format.width), v.fadd(rest, divisor, format, "rn"), rest)
    return v.select(is_nan(v, rest, format), rest, copysign(v, rest, a, format))


def out_of_range(v: Values[V], whole: V, format: FloatFormat, width: int, signed: bool) -> tuple[V, V]:
    """Whether a whole float is below, and whether it is above, every integer of a type."""
    lowest, highest = (
        v.constant(format.encode(limit, "rz"), format.width) for limit in limits(width, signed)
    )
    return v.flt(whole, lowest, format), v.flt(highest, whole, format)


def to_integer_saturated(
    v: Values[V], a: V, format: FloatFormat, width: int, signed: bool, rounding: Rounding
) -> V:
    """The nearest integer of the type to the rounded number, and zero for a NaN."""
    is_below, is_above = out_of_range(v, v.fround(a, format, rounding), format, width, signed)
    lowest, highest = (v.constant(limit, width) for limit in limits(width, signed))
    inside = v.select(
        is_nan(v, a, format), v.constant(0, width), v.to_integer(a, format, width, signed, rounding)
    )
    return v.select(is_below, lowest, v.select(is_above, highest, inside))
