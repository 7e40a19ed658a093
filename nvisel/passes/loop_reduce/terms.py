"""Ways to take an expression apart, from which the formulas for a use are made."""

from __future__ import annotations

from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.algebra import Algebra
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.analysis.shape import Loop

_DEEPEST = 3


def split_constant(algebra: Algebra, whole: Expression) -> tuple[Expression, int]:
    """The rest, and the constant term."""
    if whole.kind == x.CONSTANT:
        return algebra.constant(whole.bits, 0), whole.number
    if whole.kind in (x.SUM, x.RECURRENCE):
        rest, number = split_constant(algebra, whole.operands[0])
        if number:
            return algebra.rebuild(whole, [rest, *whole.operands[1:]]), number
    return whole, 0


def fixed_and_moving(
    algebra: Algebra, whole: Expression, loop: Loop
) -> tuple[list[Expression], list[Expression]]:
    """The terms that are known at the top of a loop, and the others."""
    if whole.is_known_before(algebra.shape, loop.header):
        return [whole], []
    terms, sign = list(whole.operands), 1
    if whole.kind == x.RECURRENCE and not terms[0].is_zero:
        terms[1] = algebra.recurrence(algebra.constant(whole.bits, 0), terms[1], whole.loop)
    elif whole.factor == -1:
        terms, sign = [algebra.multiply(*terms[1:])], -1
    elif whole.kind != x.SUM:
        return [], [whole]
    halves = [fixed_and_moving(algebra, term, loop) for term in terms]
    fixed, moving = ([algebra.scale(each, sign) for half in halves for each in half[side]] for side in (0, 1))
    return fixed, moving


def summands(algebra: Algebra, whole: Expression, loop: Loop) -> list[Expression]:
    """Terms that add up to an expression. A recurrence gives those of its start, and itself from zero."""
    found: list[Expression] = []

    def give(part: Expression | None, weight: int) -> None:
        found.extend([algebra.scale(part, weight)] if part else [])

    def open_up(part: Expression, weight: int, depth: int) -> Expression | None:
        """Gives what is left of it."""
        if depth == _DEEPEST:
            return part
        if part.kind == x.SUM or (part.factor != 1 and len(part.operands) == 2):
            weight *= part.factor
            for each in part.operands[part.kind == x.PRODUCT :]:
                give(open_up(each, weight, depth + 1), weight)
            return None
        if part.kind != x.RECURRENCE or part.operands[0].is_zero:
            return part
        start = open_up(part.operands[0], weight, depth + 1)
        if not start or part.loop is loop or start.kind != x.RECURRENCE:
            give(start, weight)
            start = algebra.constant(part.bits, 0)
        return algebra.recurrence(start, part.operands[1], part.loop)

    give(open_up(whole, 1, 0), 1)
    return found


def quotient(algebra: Algebra, left: Expression, right: Expression, may_wrap: bool) -> Expression | None:
    """What `right` must be multiplied by to give `left`. Unless `may_wrap`, that holds in whole numbers."""
    if left is right:
        return algebra.constant(left.bits, 1)
    if right.number in (1, -1):
        return None if left.is_pointer and right.number < 0 else algebra.scale(left, right.number)
    if left.kind == x.CONSTANT:
        divides = right.number and left.number % right.number == 0
        return algebra.constant(left.bits, left.number // right.number) if divides else None
    if left.kind not in (x.SUM, x.PRODUCT, x.RECURRENCE):
        return None
    if not may_wrap and (left.is_pointer or algebra.resize(left, 2 * left.bits, True).kind != left.kind):
        return None
    if left.kind == right.kind == x.PRODUCT and left.operands[1:] == right.operands[1:] and left.factor != 1:
        return quotient(algebra, left.operands[0], right.operands[0], may_wrap)
    parts = [quotient(algebra, each, right, may_wrap) for each in left.operands]
    if left.kind != x.PRODUCT:
        return algebra.rebuild(left, [each for each in parts if each]) if all(parts) else None
    for index, part in enumerate(parts):
        if part:
            return algebra.multiply(*left.operands[:index], part, *left.operands[index + 1 :])
    return None
