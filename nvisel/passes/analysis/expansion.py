"""An expression in; instructions that compute it out, each as far outside the loops as it can go.

A recurrence becomes a phi, unless its loop has one already. Every loop must have a preheader and one latch.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import groupby

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.evolution import Evolution, has_expression
from nvisel.passes.analysis.expressions import NSW, NUW, Expression
from nvisel.passes.analysis.shape import Loop, is_inside
from nvisel.passes.editing import Inserter, add_incoming, incoming, is_same

_LOOK_BACK = 6
_CASTS = {x.TRUNC: "trunc", x.ZEXT: "zext", x.SEXT: "sext"}


def can_expand(expression: Expression) -> bool:
    """Whether computing it is safe, which it is unless it may divide by zero."""
    return all(each.operands[1].number for each in expression.parts() if each.kind == x.UDIV)


def _flag_words(flags: int) -> frozenset[str]:
    return frozenset(word for word, flag in (("nuw", NUW), ("nsw", NSW)) if flags & flag)


def first_ordinary(block: ir.Block) -> ir.Instruction:
    return next(each for each in block.instructions if each.opcode != "phi")


class Expander:
    def __init__(self, evolution: Evolution, loop: Loop, increment_before: ir.Instruction) -> None:
        """New counters of `loop` are stepped just ahead of `increment_before`."""
        self._evolution = evolution
        self._shape = evolution.shape
        self._loop = loop
        self._increment_before = increment_before
        self.stepped: frozenset[Loop] = frozenset()
        """The loops whose recurrences are to be taken from a counter's increment, and not from its phi."""
        self.made: list[ir.Instruction] = []
        self._ours: set[ir.Value] = set()
        self._expanded: dict[tuple[Expression, ir.Instruction], ir.Value] = {}

    def builder(self, before: ir.Instruction) -> Inserter:
        return Inserter(self._evolution.work.module, before, self.made)

    def after(self, instruction: ir.Instruction) -> ir.Instruction:
        return instruction.block.instructions[self._shape.position(instruction) + 1]

    def past_our_own(self, place: ir.Instruction, limit: ir.Instruction) -> ir.Instruction:
        """The first place from here on that comes after the phis and after what has been made here."""
        self._ours.update(self.made)
        while place.opcode == "phi" or (place in self._ours and place is not limit):
            place = self.after(place)
        return place

    def expand(self, expression: Expression, before: ir.Instruction) -> ir.Value:
        if expression.kind == x.CONSTANT:
            return ir.ConstantInt(expression.type, expression.number)
        if expression.kind == x.OPAQUE:
            return expression.value
        place, loop = before, self._shape.loop_of.get(before.block)
        while loop and expression.is_invariant(self._shape, loop):
            place, loop = self._preheader(loop).terminator, loop.parent
        if loop and expression.evolves_with(self._shape, loop) and loop not in self.stepped:
            place = self.past_our_own(loop.header.instructions[0], before)
        if (expression, place) not in self._expanded:
            self._expanded[expression, place] = self._existing(expression, place) or self._build(
                expression, place
            )
        return self._expanded[expression, place]

    def _preheader(self, loop: Loop) -> ir.Block:
        block = self._shape.preheader(loop)
        assert block
        return block

    def _existing(self, expression: Expression, place: ir.Instruction) -> ir.Value | None:
        for found in () if expression.loops else self._evolution.computed_by.get(expression, ()):
            loop = self._shape.loop_of.get(found.block)
            is_in_scope = self._shape.precedes(found, place) and (not loop or place.block in loop.blocks)
            if is_in_scope and self._evolution.reuse(expression, found):
                return found
        return None

    def _build(self, expression: Expression, place: ir.Instruction) -> ir.Value:
        kind, type = expression.kind, expression.type
        if kind in (x.SUM, x.PRODUCT):
            return (self._sum if kind == x.SUM else self._product)(expression, place)
        if kind == x.RECURRENCE:
            return self._counter(expression, place)
        operands = [self.expand(each, place) for each in reversed(expression.operands)]
        if kind == x.PTRTOINT:
            return self.reinterpret(operands[0], type, place)
        if kind in _CASTS:
            is_positive = kind == x.ZEXT and self._evolution.bounds.is_non_negative(expression.operands[0])
            flags = frozenset(["nneg"] if is_positive else ())
            return self.builder(place).compute(_CASTS[kind], type, operands[0], flags=flags)
        if kind == x.UDIV:
            return self._by_constant("udiv", "lshr", operands[1], operands[0], 0, place)
        name, builder = next(name for name in x.EXTREMES if x.EXTREMES[name] == kind), self.builder(place)
        return reduce(lambda left, right: builder.call(name, type, left, right, overloads=[type]), operands)

    def reinterpret(self, value: ir.Value, type: ir.Type, limit: ir.Instruction) -> ir.Value:
        """A pointer as an integer or the reverse, cast straight after its definition."""
        place = self._shape.function.blocks[0].instructions[0]
        if isinstance(value, ir.Instruction):
            place = self.past_our_own(self.after(value), limit)
        return self.builder(place).cast("inttoptr" if type.kind == "pointer" else "ptrtoint", value, type)

    def _level(self, expression: Expression) -> int:
        """Higher for what can only be computed further in, or later."""
        loops = [*expression.loops, *(self._shape.loop_of.get(leaf.block) for leaf in expression.leaves)]
        return max((self._shape.rank[loop.header] for loop in loops if loop), default=0)

    def _outermost_first(self, operands: Sequence[Expression]) -> list[Expression]:
        last_first = operands[::-1]
        return sorted(last_first, key=lambda each: (not each.is_pointer, self._level(each), each.factor < 0))

    def _sum(self, expression: Expression, place: ir.Instruction) -> ir.Value:
        first, *rest = self._outermost_first(expression.operands)
        total, algebra = self.expand(first, place), self._evolution
        for _, group in groupby(rest, self._level) if first.is_pointer else ():
            terms = [algebra.of(e.value) if e.kind == x.OPAQUE and not e.leaves else e for e in group]
            offset = self.expand(algebra.add(*terms), place)
            total = self._operation("getelementptr", total, offset, expression.flags & NUW, place)
        for term in () if first.is_pointer else rest:
            if term.factor < 0:
                total = self._operation("sub", total, self.expand(algebra.scale(term, -1), place), 0, place)
            else:
                left, right = _constant_last(total, self.expand(term, place))
                total = self._operation("add", left, right, expression.flags if not rest[1:] else 0, place)
        return total

    def _product(self, expression: Expression, place: ir.Instruction) -> ir.Value:
        first, *rest = self._outermost_first(expression.operands)
        total, flags = self.expand(first, place), expression.flags if not rest[1:] else 0
        for factor in rest:
            if factor.kind == x.CONSTANT and factor.number == -1:
                total = self._operation("sub", ir.zero(total.type), total, 0, place)
            else:
                left, right = _constant_last(total, self.expand(factor, place))
                total = self._by_constant("mul", "shl", left, right, flags, place)
        return total

    def _by_constant(
        self, opcode: str, shift: str, left: ir.Value, right: ir.Value, flags: int, place: ir.Instruction
    ) -> ir.Value:
        if isinstance(right, ir.ConstantInt) and right.value.bit_count() == 1:
            flags = flags if right.signed > 0 else 0
            opcode, right = shift, ir.ConstantInt(right.type, right.value.bit_length() - 1)
        return self._operation(opcode, left, right, flags, place)

    def _operation(
        self, opcode: str, left: ir.Value, right: ir.Value, flags: int, place: ir.Instruction
    ) -> ir.Value:
        words, at = _flag_words(flags), self._shape.position(place)
        for near in reversed(place.block.instructions[max(at - _LOOK_BACK, 0) : at]):
            is_alike = near.opcode == opcode and near.flags == words and near.element_type in (ir.VOID, ir.I8)
            if (
                is_alike
                and near.operands[0] is left
                and near.operands[1:]
                and is_same(near.operands[1], right)
            ):
                return near
        loop = self._shape.loop_of.get(place.block)
        while loop and not is_inside(left, loop) and not is_inside(right, loop):
            place, loop = self._preheader(loop).terminator, loop.parent
        if opcode == "getelementptr":
            return self.builder(place).offset(left, right, words)
        return self.builder(place).binary(opcode, left, right, words)

    def _counter(self, expression: Expression, place: ir.Instruction) -> ir.Value:
        loop, latch = expression.loop, self._shape.latch(expression.loop)
        assert latch
        if loop not in self.stepped:
            return self._phi(expression, latch)
        earlier = self._evolution.advance(expression, frozenset([loop]), -1)
        phi = self._phi(earlier, latch)
        following = incoming(phi, latch)
        assert isinstance(following, ir.Instruction)
        following.flags &= _flag_words(expression.flags)
        if self._shape.precedes(following, place):
            return following
        return self._step(phi, *self._stride(earlier), place)

    def _phi(self, recurrence: Expression, latch: ir.Block) -> ir.Instruction:
        loop, evolution = recurrence.loop, self._evolution
        entry = self._preheader(loop)
        for phi in filter(has_expression, loop.header.phis()):
            if evolution.of(phi) is recurrence and is_plainly_stepped(phi, incoming(phi, latch), loop):
                self._ours.add(incoming(phi, latch))
                return phi
        stepped, self.stepped = self.stepped, frozenset()
        start = self.expand(recurrence.operands[0], entry.terminator)
        opcode, stride = self._stride(recurrence)
        self.stepped = stepped
        phi = self.builder(loop.header.instructions[0]).phi((start, entry))
        place = self._increment_before if loop is self._loop else latch.terminator
        add_incoming(phi, following := self._step(phi, opcode, stride, place), latch)
        if opcode == "add":
            after = evolution.advance(recurrence, frozenset([loop]), 1)
            for signed, word in (False, "nuw"), (True, "nsw"):
                wide = evolution.resize(recurrence, 2 * recurrence.bits, signed)
                step = evolution.resize(recurrence.operands[1], wide.bits, signed)
                if evolution.add(wide, step) is evolution.resize(after, wide.bits, signed):
                    following.flags |= {word}
        return phi

    def _stride(self, recurrence: Expression) -> tuple[str, ir.Value]:
        opcode, step = "getelementptr" if recurrence.is_pointer else "add", recurrence.operands[1]
        if opcode == "add" and step.factor < 0:
            opcode, step = "sub", self._evolution.scale(step, -1)
        return opcode, self.expand(step, first_ordinary(recurrence.loop.header))

    def _step(
        self, phi: ir.Instruction, opcode: str, stride: ir.Value, place: ir.Instruction
    ) -> ir.Instruction:
        unit = ir.I8 if opcode == "getelementptr" else ir.VOID
        return self.builder(place).make(opcode, phi.type, phi, stride, element_type=unit)


def is_plainly_stepped(phi: ir.Instruction, value: ir.Value, loop: Loop) -> bool:
    """Whether a value is a phi plus what the loop does not change, as an expansion would have made it."""
    while isinstance(value, ir.Instruction) and value.opcode in ("add", "sub", "getelementptr"):
        steps = [each for each in value.operands[1:] if not isinstance(each, ir.Constant)]
        if any(is_inside(each, loop) for each in steps) or (
            steps and value.element_type not in (ir.VOID, ir.I8)
        ):
            return False
        if (value := value.operands[0]) is phi:
            return True
    return False


def _constant_last(one: ir.Value, other: ir.Value) -> tuple[ir.Value, ir.Value]:
    return (other, one) if isinstance(one, ir.Constant) else (one, other)
