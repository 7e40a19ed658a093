"""Scalar evolution: an integer or a pointer of a function in; its expression out."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterator, Sequence

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.algebra import Algebra
from nvisel.passes.analysis.bounds import limits
from nvisel.passes.analysis.expressions import NSW, NUW, Expression
from nvisel.passes.analysis.known_bits import known_bits
from nvisel.passes.analysis.poison import POISON_FLAGS, poison_is_fatal, poison_is_fatal_in
from nvisel.passes.analysis.shape import Loop, Shape, is_inside
from nvisel.passes.editing import incoming, is_same
from nvisel.passes.work import Work
from nvisel.semantics.knownbits import trailing_ones

_LARGEST = 100
_DEEPEST_PHI = 20
_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_UNDERSTOOD = frozenset((*_RING, "udiv", "sdiv", "trunc", "zext", "sext", "ptrtoint", "getelementptr"))
_WITH_CONSTANT = frozenset(("shl", "lshr", "ashr", "and", "urem", "srem"))
_INVERSE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_SWAPPED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def has_expression(value: ir.Value) -> bool:
    return value.type.kind in ("integer", "pointer")


def _stated_flags(operation: pointers.Operation) -> int:
    if operation.opcode == "or":
        return NSW | NUW
    is_signed = not operation.flags.isdisjoint(("nsw", "nusw", "inbounds"))
    return (NSW if is_signed else 0) | (NUW if "nuw" in operation.flags else 0)


class Evolution(Algebra):
    def __init__(self, work: Work) -> None:
        super().__init__(work, Shape(work.module, work.function))
        self._known: dict[ir.Value, Expression] = {}
        self.computed_by: dict[Expression, list[ir.Instruction]] = {}
        """The instructions that have been asked about, some of which may have been erased since."""
        self._samples: dict[ir.Value, int | None] = {}
        self._open_phis: list[ir.Instruction] = []
        self._repeats: dict[Loop, int | None] = {}

    def of(self, value: ir.Value) -> Expression:
        for each in () if value in self._known else self._inputs_first(value, self._known):
            found = self._translate(each)
            self._known[each] = found = found if found and found.size <= _LARGEST else self.opaque(each)
            if isinstance(each, ir.Instruction):
                self.computed_by.setdefault(found, []).append(each)
        return self._known[value]

    def are_equal(self, one: ir.Value, other: ir.Value) -> bool:
        """Trying both on one input tells most values apart, and costs far less than their expressions."""
        for value in one, other:
            for each in self._inputs_first(value, self._samples):
                self._samples[each] = self._sample(each)
        samples = {self._samples[one], self._samples[other]}
        return (len(samples) == 1 or None in samples) and self.of(one) is self.of(other)

    def _sample(self, value: ir.Value) -> int | None:
        """What it comes to if each opaque value is some arbitrary number. None if that is not clear."""
        if isinstance(value, ir.ConstantInt):
            return value.value
        inputs, opcode = self._inputs(value), getattr(value, "opcode", "")
        if not inputs:
            return None if opcode == "phi" else hash((value,)) % (1 << value.type.bits)
        left, right = self._samples[inputs[0]], self._samples[inputs[-1]]
        if left is None or right is None:
            return None
        if opcode == "udiv" and not isinstance(inputs[1], ir.Constant) and not self._inputs(inputs[1]):
            return left * hash((right,)) % (1 << value.type.bits)  # Nothing is known of it, unless left is 0.
        return _RING[opcode](left, right) % (1 << value.type.bits) if opcode in _RING else None

    def _inputs_first(self, value: ir.Value, known: Container[ir.Value]) -> Iterator[ir.Value]:
        """A value and all that it is made of, but for what is known by the time its turn comes."""
        pending = [value]
        while pending:
            top = pending[-1]
            if top in known:
                pending.pop()
            elif missing := [each for each in self._inputs(top) if each not in known]:
                pending += missing
            else:
                yield pending.pop()

    def _inputs(self, value: ir.Value) -> Sequence[ir.Value]:
        """Its operands, if its expression may be made of theirs."""
        if not isinstance(value, pointers.Operation) or not has_expression(value):
            return ()
        opcode, operands = value.opcode, value.operands
        if opcode in _RING:
            return operands
        if opcode in _WITH_CONSTANT or opcode == "xor":
            mask = operands[1]
            is_understood = isinstance(mask, ir.ConstantInt) and (opcode != "xor" or mask.signed == -1)
        elif isinstance(value, ir.Instruction) and opcode == "call":
            is_understood = self.work.intrinsic_name(value) in x.EXTREMES
        else:
            is_understood = opcode in _UNDERSTOOD or "disjoint" in value.flags
        return operands if is_understood and all(map(has_expression, operands)) else ()

    def _translate(self, value: ir.Value) -> Expression | None:
        if isinstance(value, ir.ConstantInt):
            return self.constant(value.type.bits, value.value)
        if isinstance(value, ir.Instruction) and value.opcode == "phi" and has_expression(value):
            return self._phi(value)
        operands = [self._known[each] for each in self._inputs(value)]
        if not operands or not isinstance(value, pointers.Operation):
            return None
        opcode, left, right, bits = value.opcode, operands[0], operands[-1], value.type.bits
        if opcode == "getelementptr":
            return self.address(value, operands[1:], self._flags(value, operands))
        if opcode in ("trunc", "zext", "sext", "ptrtoint"):
            source = value.operands[0]
            is_difference = (
                isinstance(source, ir.Instruction) and source.opcode == "sub" and "nsw" in source.flags
            )
            if opcode == "sext" and is_difference:
                left, right = (self.resize(self.of(each), bits, True) for each in self._inputs(source))
                return self.subtract(left, right)
            return self.resize(self.as_integer(left) if left.is_pointer else left, bits, opcode == "sext")
        if isinstance(value, ir.Instruction) and opcode == "call":
            return self.extreme(x.EXTREMES[self.work.intrinsic_name(value)], *operands)
        if opcode in ("add", "mul") or "disjoint" in value.flags:
            flags = 0 if opcode == "or" else self._flags(value, operands)
            return (self.multiply if opcode == "mul" else self.add)(left, right, flags=flags)
        if opcode == "sub":
            return self.subtract(left, right, self._flags(value, operands))
        if opcode in ("sdiv", "srem") and not all(map(self.bounds.is_non_negative, operands)):
            return None
        if opcode in ("udiv", "sdiv"):
            return self.divide(left, right)
        return (
            self._with_constant(value, left, right.number % (1 << bits)) if right.kind == x.CONSTANT else None
        )

    def _with_constant(self, value: pointers.Operation, left: Expression, number: int) -> Expression | None:
        opcode, bits, source = value.opcode, left.bits, value.operands[0]
        if opcode == "shl" and number < bits - 1:
            return self.scale(left, 1 << number, self._flags(value, [left]))
        if opcode == "lshr" and number < bits:
            return self.divide(left, self.constant(bits, 1 << number))
        if opcode == "xor" and number == (1 << bits) - 1:
            return self.subtract(self.constant(bits, -1), left)
        if opcode == "ashr" and isinstance(source, ir.Instruction) and source.opcode == "shl":
            amount = source.operands[1]
            if isinstance(amount, ir.ConstantInt) and number <= amount.value < bits:
                field = self.resize(self.of(source.operands[0]), bits - number, False)
                return self.resize(self.scale(field, 1 << amount.value - number), bits, True)
        if opcode in ("urem", "srem") and number.bit_count() == 1:
            opcode, number = "and", number - 1
        if opcode == "and" and number:
            low, top = trailing_ones(~number), number.bit_length()
            if (number | known_bits(self.work, source)[0]) & (mask := (1 << top) - (1 << low)) == mask:
                field = self.resize(self.divide(left, self.constant(bits, 1 << low)), top - low, False)
                return self.scale(self.resize(field, bits, False), 1 << low)
        return None

    def address(
        self, address: pointers.Operation, indices: Sequence[Expression], flags: int = 0
    ) -> Expression:
        """What a `getelementptr` would give with these indices."""
        origin, layout = self.of(address.operands[0]), self.work.layout
        steps = [
            self.constant(origin.bits, layout.offsets(type)[index.number])
            if type.kind == "struct"
            else self.scale(self.resize(index, origin.bits, True), layout.size(type.element), flags)
            for type, index in zip(pointers.indexed_types(address), indices, strict=True)
        ]
        offset = self.add(self.constant(origin.bits, 0), *steps, flags=flags)
        is_rising = flags & NUW or (flags and self.bounds.is_non_negative(offset))
        return self.add(origin, offset, flags=NUW if is_rising else 0)

    def _flags(self, value: pointers.Operation, operands: Sequence[Expression]) -> int:
        """An instruction's no-wrap flags, if it always runs and wrapping would be undefined behaviour."""
        flags = _stated_flags(value)
        is_sure = flags and isinstance(value, ir.Instruction) and self._is_never_poison(value, operands)
        return flags if is_sure else 0

    def _is_never_poison(self, value: ir.Instruction, operands: Sequence[Expression]) -> bool:
        return poison_is_fatal(self.work, self.shape, value) and self.always_leads_to(operands, value)

    def _phi(self, phi: ir.Instruction) -> Expression | None:
        if len(self._open_phis) > _DEEPEST_PHI:
            return None
        loop = self.shape.loop_of.get(phi.block)
        if not loop or loop.header is not phi.block:
            first = phi.operands[0]
            return (
                self._looking_past(phi, first) if all(is_same(first, each) for each in phi.operands) else None
            )
        latch, entries = self.shape.latch(loop), [each for each in phi.blocks if each not in loop.blocks]
        if not latch or len(entries) != 1:
            return None
        increment = incoming(phi, latch)
        start, following = (self._looking_past(phi, each) for each in (incoming(phi, entries[0]), increment))
        itself, one_trip = self.opaque(phi), frozenset([loop])
        if following.kind == x.RECURRENCE and following.loop is loop:  # It lags a trip behind a recurrence.
            lagging = self.advance(following, one_trip, -1)
            return lagging if lagging.operands[0] is start else None
        if following.kind != x.SUM or itself not in following.operands:
            return None
        step = self.add(*(each for each in following.operands if each is not itself))
        if not step.is_ready_for(self.shape, loop) or not start.is_ready_for(self.shape, loop):
            return None
        made = self.recurrence(start, step, loop)
        if made.kind == x.RECURRENCE and isinstance(increment, ir.Instruction) and phi in increment.operands:
            self._learn_flags(made, phi, increment)
        return made

    def _looking_past(self, phi: ir.Instruction, value: ir.Value) -> Expression:
        """A value's expression while a phi is opaque. What came to depend on that is then forgotten."""
        count = len(self._known)
        self._known[phi] = self.opaque(phi)
        self._open_phis.append(phi)
        found = self.of(value)
        self._open_phis.pop()
        learnt = [self._known.popitem() for _ in range(len(self._known) - count)]
        self._known.update(each for each in reversed(learnt) if phi not in each[1].leaves)
        return found

    def _learn_flags(self, made: Expression, phi: ir.Instruction, increment: ir.Instruction) -> None:
        loop, (start, step) = made.loop, made.operands
        flags = _stated_flags(increment) if increment.opcode in ("add", "or", "getelementptr") else 0
        if made.is_pointer:
            flags = NUW if flags & NUW or (flags and self.bounds.is_non_negative(step)) else 0
        if flags and poison_is_fatal_in(self.work, self.shape, loop, increment):
            self.recurrence(self.add(start, step), step, loop, flags)
        elif not poison_is_fatal(self.work, self.shape, phi):
            # The same recurrence may be computed another way, so no other way may be allowed to wrap.
            for each in (each for block in loop.blocks for each in block.instructions):
                if each.type is phi.type and each.opcode in ("add", "sub", "mul", "shl"):
                    flags &= _stated_flags(each)
        self.recurrence(start, step, loop, flags)

    def _conditions(self, loop: Loop) -> Iterator[tuple[Expression, str, bool, Expression]]:
        """What must hold for a loop to go on: a recurrence, a relation, whether it is signed, and a limit."""
        latch = self.shape.latch(loop)
        for block in self.shape.exiting(loop) if latch and not self._open_phis else ():
            branch = block.terminator
            test = branch.operands[0]
            is_compare = isinstance(test, ir.Instruction) and test.opcode == "icmp" and branch.opcode == "br"
            if not is_compare or not latch or not self.shape.dominators.dominates(block, latch):
                continue
            assert isinstance(test, ir.Instruction)
            relation, (counter, limit) = test.predicate[-2:], map(self.of, test.operands)
            relation = relation if branch.blocks[0] in loop.blocks else _INVERSE[relation]
            if counter.is_invariant(self.shape, loop):
                counter, relation, limit = limit, _SWAPPED.get(relation, relation), counter
            is_counter = counter.kind == x.RECURRENCE and counter.loop is loop and not counter.is_pointer
            if is_counter and limit.is_invariant(self.shape, loop):
                yield counter, relation, test.predicate[0] == "s", limit

    def most_repeats(self, loop: Loop) -> int | None:
        if loop not in self._repeats and not self._open_phis:
            self._repeats[loop] = None
            counts = [self._count(*condition) for condition in self._conditions(loop)]
            self._repeats[loop] = min((each for each in counts if each is not None), default=None)
        return self._repeats.get(loop)

    def _count(self, counter: Expression, relation: str, signed: bool, limit: Expression) -> int | None:
        start, step = counter.operands[0], counter.operands[1].number
        if relation == "ne" and step:
            gap = self.subtract(limit, start) if step > 0 else self.subtract(start, limit)
            is_met = abs(step).bit_count() == 1 and self.bounds.low_zeros(gap) >= abs(step).bit_length() - 1
            is_exact = gap.kind == x.CONSTANT and gap.number % (1 << gap.bits) % step == 0
            return self.bounds.of(gap, False)[1] // abs(step) if is_met or is_exact else None
        (first_low, first_high), (low, high) = self.bounds.of(start, signed), self.bounds.of(limit, signed)
        least, most = limits(counter.bits, signed)
        is_safe = counter.flags & (NSW if signed else NUW)
        if relation in ("lt", "le") and step > 0 and (is_safe or high - (relation == "lt") + step <= most):
            return max((high - (relation == "lt") - first_low) // step + 1, 0)
        if relation in ("gt", "ge") and step < 0 and low + (relation == "gt") + step >= least:
            return max((first_high - low - (relation == "gt")) // -step + 1, 0)
        return None

    def is_stopped_in_time(self, recurrence: Expression, signed: bool) -> bool:
        step, (least, most) = recurrence.operands[1].number, limits(recurrence.bits, signed)
        for counter, relation, is_signed, limit in self._conditions(recurrence.loop):
            low, high = self.bounds.of(limit, signed)
            rises = relation == "lt" and step > 0 and high - 1 + step <= most
            falls = relation == "gt" and step < 0 and signed and low + 1 + step >= least
            if counter is recurrence and is_signed == signed and (rises or falls):
                return True
        return False

    def counts_down_safely(self, recurrence: Expression) -> bool:
        step = recurrence.operands[1].number
        for counter, relation, signed, limit in self._conditions(recurrence.loop) if step < 0 else ():
            if (
                counter is recurrence
                and relation == "gt"
                and self.bounds.of(limit, signed)[0] + 1 + step >= 0
            ):
                return True
        return False

    def reuse(self, expression: Expression, instruction: ir.Instruction) -> bool:
        """Whether an instruction can stand for its expression. Flags that would add poison are dropped."""
        if self.shape.position(instruction) < 0:
            return False
        if poison_is_fatal(self.work, self.shape, instruction):
            return True
        between: dict[ir.Instruction, None] = {}
        pending: list[ir.Value] = [instruction]
        while pending:
            value = pending.pop()
            if isinstance(value, ir.Instruction) and value not in between and value not in expression.leaves:
                is_counter = value.opcode == "phi" and self.of(value).kind == x.RECURRENCE
                if len(between) > 12 or "disjoint" in value.flags or not (is_counter or self._inputs(value)):
                    return False
                between[value] = None
                pending += value.operands
        for each in between:
            each.flags -= POISON_FLAGS
        return True


def is_counter_of(evolution: Evolution, value: ir.Value, loop: Loop) -> bool:
    if not has_expression(value) or not is_inside(value, loop):
        return False
    return evolution.of(value).kind == x.RECURRENCE and evolution.of(value).loop is loop
