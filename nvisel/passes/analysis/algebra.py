"""Makes expressions in their normal form, so that two ways to compute one value mostly give one object.

Constants are folded, like terms are gathered, and whatever a loop does not change moves into the start or
the step of that loop's recurrence. An extension moves inside whatever is known not to wrap.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.bounds import Bounds, fits, wrap_flag
from nvisel.passes.analysis.expressions import NSW, NUW, Expression
from nvisel.passes.analysis.poison import always_reaches
from nvisel.passes.analysis.shape import Loop, Shape
from nvisel.passes.work import Work
from nvisel.semantics.valuetypes import signed as with_sign


class Algebra:
    def __init__(self, work: Work, shape: Shape) -> None:
        self.work = work
        self.shape = shape
        self.bounds = Bounds(work, self.most_repeats)
        self._made: dict[tuple[object, ...], Expression] = {}
        self._results: dict[tuple[object, ...], Expression] = {}

    def most_repeats(self, loop: Loop) -> int | None:
        """How often at most a loop's back edge is taken, if that is known."""
        return None

    def is_stopped_in_time(self, recurrence: Expression, signed: bool) -> bool:
        """Whether its loop's own test ends a recurrence before it can wrap."""
        return False

    def counts_down_safely(self, recurrence: Expression) -> bool:
        """Whether its loop's own test ends a falling recurrence before it can pass zero."""
        return False

    def _make(
        self, kind: int, type: ir.Type, operands: Sequence[Expression], detail: object = None
    ) -> Expression:
        key = kind, type, detail, *operands
        if key not in self._made:
            self._made[key] = Expression(kind, type, self.work.layout.bits(type), operands)
        return self._made[key]

    def constant(self, bits: int, number: int) -> Expression:
        number = with_sign(number % (1 << bits), bits)
        made = self._make(x.CONSTANT, ir.integer_type(bits), (), number)
        made.number = number
        return made

    def opaque(self, value: ir.Value) -> Expression:
        made = self._make(x.OPAQUE, value.type, (), value)
        made.value, made.leaves = value, frozenset([value] if isinstance(value, ir.Instruction) else ())
        return made

    def recurrence(self, start: Expression, step: Expression, loop: Loop, flags: int = 0) -> Expression:
        if step.is_zero:
            return start
        made = self._make(x.RECURRENCE, start.type, (start, step), loop)
        made.loop, made.loops = loop, made.loops | {loop}
        return made.learn(self._stronger(x.RECURRENCE, (start, step), flags))

    def _stronger(self, kind: int, operands: tuple[Expression, ...], flags: int) -> int:
        """The no-wrap flags, with those added that the operands' bounds prove."""
        if flags == NSW and all(map(self.bounds.is_non_negative, operands)):
            return NSW | NUW
        if kind != x.RECURRENCE and len(operands) == 2 and operands[0].kind == x.CONSTANT:
            for signed in False, True:
                if fits(self.bounds.exact(kind, operands, signed), operands[0].bits, signed):
                    flags |= wrap_flag(signed)
        return flags

    def _in_order(
        self, operands: Sequence[Expression], fold: Callable[[Iterable[int]], int]
    ) -> tuple[Expression, ...]:
        """The operands in canonical order: their constants folded into one, and then the rest."""
        number = self.constant(
            operands[0].bits, fold(each.number for each in operands if each.kind == x.CONSTANT)
        )
        rest = sorted((each for each in operands if each.kind != x.CONSTANT), key=lambda e: e.key(self.shape))
        return tuple(rest) if rest and number is self.constant(number.bits, fold(())) else (number, *rest)

    def _finish(self, kind: int, operands: tuple[Expression, ...], flags: int) -> Expression:
        type = next((each.type for each in operands if each.is_pointer), operands[0].type)
        is_new = (kind, type, None, *operands) not in self._made
        made = self._make(kind, type, operands)
        return made.learn(self._stronger(kind, operands, flags)) if is_new or flags & ~made.flags else made

    def add(self, *terms: Expression, flags: int = 0) -> Expression:
        key = x.SUM, flags, *terms
        return self._results.get(key) or self._results.setdefault(key, self._add(terms, flags))

    def multiply(self, *factors: Expression, flags: int = 0) -> Expression:
        key = x.PRODUCT, flags, *factors
        return self._results.get(key) or self._results.setdefault(key, self._multiply(factors, flags))

    def _add(self, terms: tuple[Expression, ...], flags: int) -> Expression:
        terms = self._in_order(terms, sum)
        if len(terms) == 1:
            return terms[0]
        if len(counts := Counter(terms)) < len(terms):
            return self.add(*(self.scale(term, count) for term, count in counts.items()))
        if sums := [term for term in terms if term.kind == x.SUM]:
            flags &= NUW if all(each.flags & NUW for each in sums) else 0
            inner = [part for each in sums for part in each.operands]
            return self.add(*(term for term in terms if term.kind != x.SUM), *inner, flags=flags)
        has_products = any(term.kind == x.PRODUCT for term in terms)
        simpler = self._gather(terms) or self._factor_out(terms) if has_products else None
        return simpler or self._into_recurrence(terms, flags) or self._finish(x.SUM, terms, flags)

    def _gather(self, terms: tuple[Expression, ...]) -> Expression | None:
        """2a + 3(a + b + c) is 5a + 3(b + c)."""
        weights: dict[Expression, int] = {}
        one, is_simpler = self.constant(terms[0].bits, 1), False
        pending = [(term, 1) for term in reversed(terms)]
        while pending:
            term, weight = pending.pop()
            if term.kind == x.CONSTANT:
                is_simpler |= weight != 1
                term, weight = one, weight * term.number
            elif term.factor != 1:
                term, weight = self.multiply(*term.operands[1:]), weight * term.factor
                if term.kind == x.SUM:
                    pending += [(each, weight) for each in reversed(term.operands)]
                    continue
            is_simpler |= term in weights
            weights[term] = (weights.get(term, 0) + weight) % (1 << one.bits)
        if not is_simpler:
            return None
        number = self.constant(one.bits, weights.pop(one, 0))
        groups = {
            weight: [term for term in weights if weights[term] == weight] for weight in weights.values()
        }
        return self.add(number, *(self.scale(self.add(*groups[weight]), weight) for weight in sorted(groups)))

    def _factor_out(self, terms: tuple[Expression, ...]) -> Expression | None:
        """ab + ac is a(b + c), and ab + a is a(b + 1)."""

        def without(term: Expression, factor: Expression) -> Expression:
            rest = list(term.operands) if term is not factor else [factor]
            rest.remove(factor)
            return self.multiply(self.constant(factor.bits, 1), *rest)

        products = [term for term in terms if term.kind == x.PRODUCT]
        for index, product in enumerate(products):
            for factor in [each for each in product.operands if each.kind != x.CONSTANT]:
                sharing = [each for each in products[index + 1 :] if factor in each.operands]
                for other in [factor] if factor in terms else sharing[:1]:
                    joint = self.multiply(factor, self.add(without(product, factor), without(other, factor)))
                    return self.add(*(term for term in terms if term not in (product, other)), joint)
        return None

    def _into_recurrence(self, terms: tuple[Expression, ...], flags: int) -> Expression | None:
        for term in [term for term in terms if term.kind == x.RECURRENCE]:
            loop, (start, step) = term.loop, term.operands
            if joining := [each for each in terms if each.is_ready_for(self.shape, loop)]:
                flags = self._stronger(
                    x.SUM, (*joining, term), flags if len(joining) + 1 == len(terms) else 0
                )
                is_reached = flags and self.always_leads_to([*joining, start], loop.header.instructions[0])
                start = self.add(*joining, start, flags=flags if is_reached else 0)
                joint = self.recurrence(start, step, loop, term.flags & flags)
            elif joining := [e for e in terms if e is not term and e.kind == x.RECURRENCE and e.loop is loop]:
                starts, steps = zip(*(each.operands for each in joining), strict=True)
                joint = self.recurrence(self.add(start, *starts), self.add(step, *steps), loop)
            else:
                continue
            return self.add(joint, *(each for each in terms if each is not term and each not in joining))
        return None

    def always_leads_to(self, operands: Sequence[Expression], instruction: ir.Instruction) -> bool:
        """Whether an instruction runs whenever some expressions have been given new values."""
        last = self.shape.function.blocks[0].instructions[0]
        for each in operands:
            for definition in (*each.leaves, *(loop.header.instructions[0] for loop in each.loops)):
                last = definition if self.shape.precedes(last, definition) else last
        return always_reaches(self.work, self.shape, last, instruction)

    def _multiply(self, factors: tuple[Expression, ...], flags: int) -> Expression:
        factors = self._in_order(factors, math.prod)
        first, last = factors[0], factors[-1]
        if len(factors) == 1 or first.is_zero:
            return first
        if len(factors) == 2 and first.kind == x.CONSTANT and last.kind == x.SUM:
            is_negation = first.number == -1 and any(
                e.kind == x.CONSTANT or e.factor == -1 for e in last.operands
            )
            if is_negation or (len(last.operands) == 2 and _holds_constant(last)):
                return self.add(*(self.multiply(first, each) for each in last.operands))
        if inner := [part for each in factors if each.kind == x.PRODUCT for part in each.operands]:
            return self.multiply(*(each for each in factors if each.kind != x.PRODUCT), *inner)
        for factor in [each for each in factors if each.kind == x.RECURRENCE]:
            if joining := [each for each in factors if each.is_ready_for(self.shape, factor.loop)]:
                rest = [each for each in factors if each not in joining]
                rest.remove(factor)
                joint = self._scale_recurrence(factor, self.multiply(*joining), 0 if rest else flags)
                return self.multiply(joint, *rest)
        return self._finish(x.PRODUCT, factors, flags)

    def _scale_recurrence(self, recurrence: Expression, by: Expression, flags: int) -> Expression:
        flags = recurrence.flags & self._stronger(x.PRODUCT, (by, recurrence), flags)
        for each in recurrence.operands if flags == NSW else ():
            flags &= NSW if fits(self.bounds.exact(x.PRODUCT, (by, each), True), by.bits, True) else 0
        start, step = (self.multiply(by, each) for each in recurrence.operands)
        return self.recurrence(start, step, recurrence.loop, flags)

    def scale(self, expression: Expression, by: int, flags: int = 0) -> Expression:
        return self.multiply(self.constant(expression.bits, by), expression, flags=flags)

    def shift(self, expression: Expression, by: int) -> Expression:
        return self.add(self.constant(expression.bits, by), expression)

    def subtract(self, left: Expression, right: Expression, flags: int = 0) -> Expression:
        """`left - right`. Two pointers must have the same `base`, and give their distance."""
        if right.is_pointer:
            left, right = self._offset(left), self._offset(right)
        can_negate = self.bounds.of(right, True)[0] > -1 << right.bits - 1
        flags &= NSW if can_negate else 0
        return self.add(left, self.scale(right, -1, NSW if can_negate else 0), flags=flags)

    def distance(self, origin: Expression, to: Expression) -> int | None:
        """How much greater one is than the other, if that is constant."""
        if origin.type is not to.type or (to.is_pointer and base(origin) is not base(to)):
            return None
        difference = self.subtract(to, origin)
        return difference.number if difference.kind == x.CONSTANT else None

    def _offset(self, pointer: Expression) -> Expression:
        return self.with_base(pointer, self.constant(pointer.bits, 0))

    def with_base(self, pointer: Expression, new: Expression) -> Expression:
        operands = [self.with_base(each, new) if each.is_pointer else each for each in pointer.operands]
        return new if pointer.kind == x.OPAQUE else self.rebuild(pointer, operands)

    def as_integer(self, pointer: Expression) -> Expression:
        return self.with_base(pointer, self._make(x.PTRTOINT, ir.integer_type(pointer.bits), [base(pointer)]))

    def rebuild(self, model: Expression, operands: Sequence[Expression], flags: int = 0) -> Expression:
        """The same operation on other operands."""
        if model.kind == x.RECURRENCE:
            return self.recurrence(operands[0], operands[1], model.loop, flags)
        if model.kind in (x.SUM, x.PRODUCT):
            return (self.add if model.kind == x.SUM else self.multiply)(*operands, flags=flags)
        if model.kind in (x.TRUNC, x.ZEXT, x.SEXT):
            return self.resize(operands[0], model.bits, model.kind == x.SEXT)
        if model.kind == x.UDIV:
            return self.divide(*operands)
        return self.extreme(model.kind, *operands) if model.kind in x.EXTREMES.values() else model

    def extreme(self, kind: int, *operands: Expression) -> Expression:
        flat = {part: None for each in operands for part in (each.operands if each.kind == kind else [each])}
        ordered = sorted(flat, key=lambda each: each.key(self.shape))
        return self._make(kind, ordered[0].type, ordered) if ordered[1:] else ordered[0]

    def divide(self, left: Expression, right: Expression) -> Expression:
        """Unsigned division, rounding down."""
        divisor = right.number % (1 << right.bits)
        if divisor == 1 or left.is_zero:
            return left
        if divisor and left.kind == x.CONSTANT:
            return self.constant(left.bits, left.number % (1 << left.bits) // divisor)
        first = (
            left.operands[left.kind != x.PRODUCT] if left.kind in (x.PRODUCT, x.RECURRENCE, x.UDIV) else left
        )
        if divisor and first.kind == x.CONSTANT and first.number > 0:
            if left.kind == x.UDIV and not first.number * divisor >> left.bits:
                return self.divide(left.operands[0], self.scale(first, divisor))
            if left.kind != x.UDIV and first.number % divisor == 0 and self.never_wraps(left, False):
                divides = [left.kind == x.RECURRENCE or each is first for each in left.operands]
                parts = zip(left.operands, divides, strict=True)
                return self.rebuild(
                    left, [self.divide(each, right) if does else each for each, does in parts]
                )
        return self._make(x.UDIV, left.type, (left, right))

    def never_wraps(self, expression: Expression, signed: bool) -> bool:
        if expression.kind == x.RECURRENCE and not expression.flags & wrap_flag(signed):
            passed = self.bounds.travel(expression, signed)
            is_rising = signed or self.bounds.is_non_negative(expression.operands[1])
            is_bounded = passed and is_rising and fits(passed, expression.bits, signed)
            if is_bounded or self.is_stopped_in_time(expression, signed):
                expression.learn(wrap_flag(signed))
        return bool(expression.flags & wrap_flag(signed))

    def resize(self, expression: Expression, bits: int, signed: bool) -> Expression:
        if bits == expression.bits:
            return expression
        if expression.kind == x.CONSTANT:
            return self.constant(bits, self.bounds.of(expression, signed)[0])
        return (
            self._truncate(expression, bits)
            if bits < expression.bits
            else self._extend(expression, bits, signed)
        )

    def _truncate(self, wide: Expression, bits: int) -> Expression:
        if wide.kind in (x.TRUNC, x.ZEXT, x.SEXT):
            return self.resize(wide.operands[0], bits, wide.kind == x.SEXT)
        if wide.kind in (x.SUM, x.PRODUCT, x.RECURRENCE):
            narrow = [self.resize(each, bits, False) for each in wide.operands]
            pairs = zip(wide.operands, narrow, strict=True)
            new_casts = sum(new.kind == x.TRUNC and old.kind > x.SEXT for old, new in pairs)
            if new_casts < 2 or wide.kind == x.RECURRENCE:
                return self.rebuild(wide, narrow)
        if self.bounds.low_zeros(wide) >= bits:
            return self.constant(bits, 0)
        return self._make(x.TRUNC, ir.integer_type(bits), [wide])

    def _extend(self, narrow: Expression, bits: int, signed: bool) -> Expression:
        kind, operands = narrow.kind, narrow.operands
        if kind == x.ZEXT or (kind == x.SEXT and signed):
            return self.resize(operands[0], bits, kind == x.SEXT)
        if kind == x.TRUNC and fits(self.bounds.of(operands[0], signed), narrow.bits, signed):
            return self.resize(operands[0], bits, signed)
        is_monotonic = kind in ((x.SMIN, x.SMAX) if signed else (x.UMIN, x.UMAX, x.UDIV))
        if is_monotonic or (self.never_wraps(narrow, signed) and not (signed and kind == x.PRODUCT)):
            return self.rebuild(
                narrow, [self.resize(each, bits, signed) for each in operands], wrap_flag(signed)
            )
        passed = self.bounds.travel(narrow, signed) if kind == x.RECURRENCE else None
        is_falling = kind == x.RECURRENCE and not signed and self.counts_down_safely(narrow)
        if is_falling or (passed and fits(passed, narrow.bits, signed)):
            return self.rebuild(
                narrow, [self.resize(operands[0], bits, signed), self.resize(operands[1], bits, True)]
            )
        if kind in (x.SUM, x.RECURRENCE) and operands[0].kind == x.CONSTANT:
            # What falls into the low zeros of the other terms cannot carry.
            room = min(*map(self.bounds.low_zeros, operands[1:]), narrow.bits - 1)
            if low := operands[0].number % (1 << room):
                rest = self.rebuild(narrow, [self.shift(operands[0], -low), *operands[1:]])
                return self.add(self.constant(bits, low), self.resize(rest, bits, signed), flags=NSW | NUW)
        if signed and self.bounds.is_non_negative(narrow):
            return self._extend(narrow, bits, False)
        return self._make(x.SEXT if signed else x.ZEXT, ir.integer_type(bits), [narrow])

    def widen(self, narrow: Expression, bits: int) -> Expression:
        """The simplest wider expression whose low bits are these."""
        if narrow.kind == x.CONSTANT:
            return self.constant(bits, narrow.number)
        if narrow.kind == x.TRUNC and narrow.operands[0].bits >= bits:
            return self.resize(narrow.operands[0], bits, False)
        unsigned, signed = self.resize(narrow, bits, False), self.resize(narrow, bits, True)
        if unsigned.kind != x.ZEXT or signed.kind != x.SEXT:
            return unsigned if unsigned.kind != x.ZEXT else signed
        if narrow.kind == x.RECURRENCE:
            return self.rebuild(narrow, [self.widen(each, bits) for each in narrow.operands])
        return signed if narrow.kind == x.SMAX else unsigned

    def advance(self, expression: Expression, loops: frozenset[Loop], trips: int) -> Expression:
        """An expression's value `trips` iterations later in each of these loops."""
        if loops.isdisjoint(expression.loops):
            return expression
        operands = [self.advance(each, loops, trips) for each in expression.operands]
        if expression.kind == x.RECURRENCE and expression.loop in loops:
            operands[0] = self.add(operands[0], self.scale(operands[1], trips))
        return self.rebuild(expression, operands)


def base(pointer: Expression) -> Expression:
    """The one opaque pointer in a pointer's expression."""
    while pointer.kind != x.OPAQUE:
        pointer = next(each for each in pointer.operands if each.is_pointer)
    return pointer


def _holds_constant(expression: Expression) -> bool:
    is_arithmetic = expression.kind in (x.SUM, x.PRODUCT)
    return expression.kind == x.CONSTANT or (is_arithmetic and any(map(_holds_constant, expression.operands)))
