"""An expression in; the least and the greatest value that it may have out, with or without a sign."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from nvisel.passes import pointers
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.analysis.known_bits import known_bits, stated_range
from nvisel.passes.analysis.shape import Loop
from nvisel.passes.work import Work
from nvisel.semantics.knownbits import trailing_ones

Interval = tuple[int, int]
"""Both ends belong to it."""


def limits(bits: int, signed: bool) -> Interval:
    return (-1 << bits - 1, (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def fits(interval: Interval, bits: int, signed: bool) -> bool:
    least, most = limits(bits, signed)
    return least <= interval[0] and interval[1] <= most


def wrap_flag(signed: bool) -> int:
    return x.NSW if signed else x.NUW


def _wrapped(interval: Interval, bits: int, signed: bool) -> Interval:
    """The interval after wrapping to so many bits: the whole range, if it then has a gap."""
    least, most = limits(bits, signed)
    low = (interval[0] - least) % (1 << bits) + least
    high = low + interval[1] - interval[0]
    return (low, high) if high <= most else (least, most)


def _meet(one: Interval, other: Interval) -> Interval:
    low, high = max(one[0], other[0]), min(one[1], other[1])
    return (low, high) if low <= high else one  # Only poison lies in neither.


class Bounds:
    def __init__(self, work: Work, most_repeats: Callable[[Loop], int | None]) -> None:
        self._work = work
        self._most_repeats = most_repeats
        self._known_bits = cache(partial(known_bits, work))

    def of(self, expression: Expression, signed: bool) -> Interval:
        if signed not in expression.bounds:
            found = {each: self._find(expression, each) for each in (False, True)}
            for each in found:
                interval = _meet(found[each], _wrapped(found[not each], expression.bits, each))
                step = 1 << min(self.low_zeros(expression), expression.bits - 1)
                expression.bounds[each] = _meet(interval, (interval[0], interval[1] // step * step))
        return expression.bounds[signed]

    def is_non_negative(self, expression: Expression) -> bool:
        return self.of(expression, True)[0] >= 0

    def exact(self, kind: int, operands: tuple[Expression, ...], signed: bool) -> Interval:
        """The bounds of a sum or a product in unbounded arithmetic."""
        low, high = self.of(operands[0], signed)
        for operand in operands[1:]:
            ends = self.of(operand, signed)
            if kind == x.SUM:
                low, high = low + ends[0], high + ends[1]
            else:
                low, *_, high = sorted(one * other for one in (low, high) for other in ends)
        return low, high

    def travel(self, recurrence: Expression, signed: bool) -> Interval | None:
        """The unwrapped values that a recurrence takes, or None if its trip count is unknown."""
        repeats = self._most_repeats(recurrence.loop)
        if repeats is None:
            return None
        (low, high), step = self.of(recurrence.operands[0], signed), self.of(recurrence.operands[1], True)
        return low + min(step[0], 0) * repeats, high + max(step[1], 0) * repeats

    def low_zeros(self, expression: Expression) -> int:
        kind, bits = expression.kind, expression.bits
        if kind == x.CONSTANT:
            return trailing_ones(~expression.number) if expression.number else bits
        if kind == x.OPAQUE and expression.is_pointer:
            return pointers.known_alignment(expression.value, self._work.layout).bit_length() - 1
        if kind == x.OPAQUE:
            return trailing_ones(self._known_bits(expression.value)[0])
        found = [self.low_zeros(each) for each in expression.operands]
        return 0 if kind == x.UDIV else min(bits, sum(found) if kind == x.PRODUCT else min(found))

    def _find(self, expression: Expression, signed: bool) -> Interval:
        kind, bits, operands = expression.kind, expression.bits, expression.operands
        everything, never_wraps = limits(bits, signed), expression.flags & wrap_flag(signed)
        if kind == x.CONSTANT:
            return _wrapped((expression.number, expression.number), bits, signed)
        if kind in (x.SUM, x.PRODUCT):
            exact = self.exact(kind, operands, signed)
            return _meet(everything, exact) if never_wraps else _wrapped(exact, bits, signed)
        if kind in (x.TRUNC, x.ZEXT, x.SEXT):
            source = self.of(operands[0], signed if kind == x.TRUNC else kind == x.SEXT)
            return _wrapped(source, bits, signed)
        if kind == x.UDIV:
            (low, high), (least, most) = self.of(operands[0], False), self.of(operands[1], False)
            return _wrapped((low // (most or 1), high // (least or 1)), bits, signed)
        if kind == x.RECURRENCE:
            (low, high), step = self.of(operands[0], signed), self.of(operands[1], signed)
            if never_wraps:
                everything = low if step[0] >= 0 else everything[0], high if step[1] <= 0 else everything[1]
            passed = self.travel(expression, signed)
            return _meet(everything, passed) if passed and fits(passed, bits, signed) else everything
        if kind in x.EXTREMES.values():
            choose = max if kind in (x.UMAX, x.SMAX) else min
            lows, highs = zip(*(self.of(each, kind in (x.SMAX, x.SMIN)) for each in operands), strict=True)
            return _wrapped((choose(lows), choose(highs)), bits, signed)
        if kind != x.OPAQUE or expression.is_pointer:
            return everything
        zeros, ones = self._known_bits(expression.value)
        everything = _wrapped((ones, zeros ^ (1 << bits) - 1), bits, signed)
        if stated := stated_range(self._work, expression.value):
            last = stated[0] + (stated[1] - 1 - stated[0]) % (1 << bits)
            return _meet(everything, _wrapped((stated[0], last), bits, signed))
        return everything
