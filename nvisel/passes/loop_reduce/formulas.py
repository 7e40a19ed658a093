"""The sites of a loop in; its uses out, each with the formulas that would give its value.

A formula is a sum of registers and constants, and a register is any expression. Sites that need the same
value share a use. A test for equality is a use of the difference of its two sides, compared with zero.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from itertools import combinations
from typing import Literal, NamedTuple

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.algebra import base
from nvisel.passes.analysis.bounds import fits
from nvisel.passes.analysis.evolution import has_expression
from nvisel.passes.analysis.expansion import can_expand
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.analysis.shape import is_inside
from nvisel.passes.loop_reduce.terms import fixed_and_moving, quotient, split_constant, summands
from nvisel.passes.loop_reduce.uses import CounterUses, Site

Role = Literal["value", "value after the loop", "address", "zero test"]
_DEEPEST_REGROUPING = 3


class Formula(NamedTuple):
    """`sum(plain) + scale * scaled + offset + addend`. The user takes `offset` in; `addend` needs an add."""

    plain: tuple[Expression, ...]
    scaled: Expression | None = None
    scale: int = 0
    offset: int = 0
    addend: int = 0
    has_base: bool = True

    @property
    def registers(self) -> tuple[Expression, ...]:
        return (*self.plain, self.scaled) if self.scaled else self.plain

    @property
    def flattened(self) -> "Formula":
        return self._replace(plain=self.registers, scaled=None, scale=0) if self.scale == 1 else self

    def summed(self) -> Iterable[tuple[int, Expression]]:
        """The registers that are added as they are, with their places in `registers`."""
        return enumerate(self.registers if self.scale == 1 else self.plain)

    def with_register(self, place: int, new: Expression | None) -> "Formula":
        if place == len(self.plain):
            return self._replace(scaled=new, scale=self.scale if new else 0)
        return self._replace(plain=(*self.plain[:place], *([new] if new else []), *self.plain[place + 1 :]))


class Use:
    def __init__(self, role: Role) -> None:
        self.role = role
        self.sites: list[Site] = []
        self.formulas: list[Formula] = []
        self.offsets = 0, 0
        """The least and the greatest of its sites'."""
        self.tried: set[frozenset[Expression]] = set()
        self.is_fixed = False
        """Its value cannot be computed anew, so it only counts towards the cost."""


class Problem:
    def __init__(self, found: CounterUses, chained: Container[tuple[ir.Instruction, ir.Value]]) -> None:
        self.algebra, self.loop, self._found = found.evolution, found.loop, found
        self.uses: list[Use] = []
        self.wanted_by: dict[Expression, set[Use]] = {}
        self._use_of: dict[tuple[Expression, Role], Use] = {}
        self._factors = self._stride_ratios()
        for site in found.sites:
            if (site.user, site.operand) not in chained:
                self._add_site(site)
        self._add_invariant_uses()
        self._generate(self._regrouped, self._combined)
        self._generate(self._with_other_offsets, self._multiplied, self._rescaled)
        self._generate(self._widened)
        self._share_near_registers()

    def folds(self, use: Use, formula: Formula, role: Role | None = None) -> bool:
        """Whether the using instruction does all of a formula's scaling and adds its offset."""
        role = role or use.role
        scale = formula.scale
        offsets = [formula.offset + each for each in use.offsets]
        if role == "address":
            has_one_register = not scale or (scale == 1 and not formula.has_base)
            return has_one_register and all(each in self.algebra.work.target.offsets for each in offsets)
        if role == "zero test":
            return not scale or (scale == -1 and not (formula.has_base and any(offsets)))
        return not any(offsets) and scale in ((0,) if role == "value" else (0, -1))

    def allows(self, use: Use, formula: Formula, role: Role | None = None) -> bool:
        return self.folds(use, formula._replace(scale=0) if formula.scale == 1 else formula, role)

    def is_shared(self, register: Expression, use: Use) -> bool:
        return any(other is not use for other in self.wanted_by.get(register, ()))

    def _is_after_loop(self, use: Use) -> bool:
        return not any(block in self.loop.blocks for site in use.sites for block in site.blocks())

    def _stride_ratios(self) -> dict[int, None]:
        strides = {
            each: None
            for site in self._found.sites
            for each in self._found.strides(self._found.expression(site))
        }
        ratios: dict[int, None] = {}
        for pair in combinations(strides, 2):
            one, other = (self.algebra.resize(each, max(pair[0].bits, pair[1].bits), True) for each in pair)
            for ratio in quotient(self.algebra, other, one, True), quotient(self.algebra, one, other, True):
                if ratio and ratio.number:
                    ratios[ratio.number] = None
                    break
        return ratios

    def _use(self, value: Expression, role: Role, site: Site) -> Use:
        if (value, role) not in self._use_of:
            self.uses.append(self._use_of.setdefault((value, role), Use(role)))
        self._use_of[value, role].sites.append(site)
        return self._use_of[value, role]

    def _add_site(self, site: Site) -> None:
        value, user, algebra = self._found.expression(site), site.user, self.algebra
        role: Role = "address" if site.is_address else "value"
        if user.opcode == "icmp" and user.predicate in ("eq", "ne"):
            if user.operands[1] is site.operand:
                user.operands.reverse()
            if limit := self._limit(user.operands[1], value):
                role, value = "zero test", algebra.subtract(limit, value)
            self._factors |= dict.fromkeys([*(-each for each in self._factors if each != -1), -1])
        use = self._use(value, role, site)
        if not use.formulas:
            sums = [algebra.add(*terms) for terms in fixed_and_moving(algebra, value, self.loop) if terms]
            self._offer(use, Formula(tuple(each for each in sums if not each.is_zero)))
            use.is_fixed = not can_expand(value)

    def _limit(self, other: ir.Value, counter: Expression) -> Expression | None:
        limit = self.algebra.of(other)
        if limit.is_invariant(self.algebra.shape, self.loop) and can_expand(limit):
            return limit if not limit.is_pointer or base(limit) is base(counter) else None
        is_ready = self.algebra.shape.precedes(other, self.loop.header.instructions[0])
        return self.algebra.opaque(other) if is_ready and not limit.is_pointer else None

    def _add_invariant_uses(self) -> None:
        """A value that stays alive through the loop anyway is a register that costs nothing more."""
        shape, algebra = self.algebra.shape, self.algebra
        parts = [part for register in self.wanted_by for part in register.parts() if part.kind == x.OPAQUE]
        for part in dict.fromkeys(reversed(parts)):
            if isinstance(part.value, ir.Constant) or is_inside(part.value, self.loop):
                continue
            for user in self._found.used_by.get(part.value, ()):
                site = Site(user, part.value)
                if not any(shape.dominators.dominates(self.loop.header, block) for block in site.blocks()):
                    continue
                if has_expression(user) and algebra.of(user) is not algebra.opaque(user):
                    continue
                if user.opcode != "icmp" or not any(
                    algebra.of(each).evolves_with(shape, self.loop) for each in user.operands
                ):
                    self._offer(self._use(part, "value", site), Formula((part,)))
                    break

    def _offer(self, use: Use, formula: Formula) -> Formula | None:
        """Keep a formula with new registers. Of those that are summed, one that the loop steps goes last."""
        if not formula.scaled and len(formula.plain) > 1:
            formula = formula._replace(plain=formula.plain[:-1], scaled=formula.plain[-1], scale=1)
        if formula.scale == 1 and not formula.plain:
            formula = formula.flattened
        if formula.scale == 1 and formula.scaled and self.loop not in formula.scaled.loops:
            for place, stepped in [each for each in enumerate(formula.plain) if self.loop in each[1].loops][
                :1
            ]:
                formula = formula.with_register(place, formula.scaled)._replace(scaled=stepped)
        registers = frozenset(formula.registers)
        if use.is_fixed or registers in use.tried:
            return None
        use.tried.add(registers)
        use.formulas.append(formula)
        for register in formula.registers[-1:] + formula.plain:
            self.wanted_by.setdefault(register, set()).add(use)
        return formula

    def _generate(self, *generators: Callable[[Use, Formula], Iterable[Formula]]) -> None:
        for use in self.uses:
            for generator in generators:
                for formula in use.formulas.copy():
                    for variant in generator(use, formula):
                        self._offer(use, variant)

    def _regrouped(self, use: Use, formula: Formula, depth: int = 0) -> Iterable[Formula]:
        """Take one term out of a register, to be a register of its own."""
        algebra = self.algebra

        def is_free(term: Expression) -> bool:
            if use.role != "zero test" or len(formula.registers) > 1:
                is_offset = use.role == "address" and len(formula.registers) == 1
                return is_offset and term.kind == x.CONSTANT and term.number in algebra.work.target.offsets
            return term.kind == x.CONSTANT

        for place, register in formula.summed() if depth < _DEEPEST_REGROUPING else ():
            terms = summands(algebra, register, self.loop)
            for index, term in enumerate(terms) if terms[1:] else ():
                others = terms[:index] + terms[index + 1 :]
                is_unknown = term.kind == x.OPAQUE and is_inside(term.value, self.loop)
                if is_unknown or is_free(term) or (len(others) == 1 and is_free(others[0])):
                    continue
                if (rest := algebra.add(*others)).is_zero:
                    continue
                new = formula.with_register(place, None if rest.kind == x.CONSTANT else rest)
                plain = new.plain if term.kind == x.CONSTANT else (*new.plain, term)
                if kept := self._offer(
                    use, new._replace(plain=plain, addend=new.addend + rest.number + term.number)
                ):
                    self._regrouped(use, kept, depth + 1 + (len(terms).bit_length() - 1 >> 2))
        return ()

    def _combined(self, use: Use, formula: Formula) -> Iterator[Formula]:
        """Add up, ahead of the loop, all that it does not change."""
        formula, shape = formula.flattened, self.algebra.shape
        fixed = [
            each
            for each in formula.plain
            if each.is_known_before(shape, self.loop.header) and not each.evolves_with(shape, self.loop)
        ]
        moving = [each for each in formula.plain if each not in fixed]
        for addend in dict.fromkeys([0, formula.addend]) if fixed else ():
            total = self.algebra.shift(self.algebra.add(*fixed), addend)
            if (addend or fixed[1:]) and not total.is_zero:
                yield formula._replace(plain=(*moving, total), addend=formula.addend - addend)

    def _with_other_offsets(self, use: Use, formula: Formula) -> Iterator[Formula]:
        """Move a register's constant term into the using instruction."""
        for place, register in formula.summed():
            rest, number = split_constant(self.algebra, register)
            new = formula.with_register(place, rest)._replace(offset=formula.offset + number)
            if number and not rest.is_zero and self.allows(use, new):
                yield new

    def _multiplied(self, use: Use, formula: Formula) -> Iterator[Formula]:
        """A multiple of a value is zero just when the value is, if it does not wrap."""
        if use.role != "zero test" or not formula.registers or any(e.is_pointer for e in formula.registers):
            return
        algebra, bits = self.algebra, formula.registers[0].bits
        for factor in self._factors:
            new = formula._replace(offset=formula.offset * factor, addend=formula.addend * factor)
            is_exact = all(fits((each, each), bits, True) for each in (factor, new.offset, new.addend))
            for place, register in enumerate(formula.registers):
                multiple = algebra.scale(register, factor)
                new = new.with_register(place, multiple)
                is_exact = (
                    is_exact
                    and quotient(algebra, multiple, algebra.constant(bits, factor), False) is register
                )
            if is_exact and self.allows(use, new):
                yield new

    def _rescaled(self, use: Use, formula: Formula) -> Iterator[Formula]:
        """Use a counter that is another's multiple, which here is little more than its negation."""
        formula, algebra, is_after = formula.flattened, self.algebra, self._is_after_loop(use)
        for factor in () if formula.scaled else self._factors:
            new = formula._replace(scale=factor, has_base=len(formula.plain) > 1)
            if (
                use.role == "value"
                and is_after
                and factor == -1
                and self.allows(use, new, "value after the loop")
            ):
                use.role = "value after the loop"
            is_only_negated = use.role == "zero test" and not new.has_base and not new.offset
            if factor == 1 or is_only_negated or not self.allows(use, new):
                continue
            for place, register in enumerate(new.plain):
                if register.kind == x.RECURRENCE and (register.loop is self.loop or is_after):
                    part = quotient(algebra, register, algebra.constant(register.bits, factor), True)
                    others = list(new.plain)
                    others[place] = others[-1]
                    if part and not part.is_zero:
                        yield new._replace(plain=tuple(others[:-1]), scaled=part)

    def _widened(self, use: Use, formula: Formula) -> Iterator[Formula]:
        """Take the low half of wider registers that other uses need."""
        algebra, (stepped, *others) = self.algebra, {site.stepped for site in use.sites}
        widths = {algebra.work.layout.bits(site.operand.type) for site in self._found.sites}
        for bits in sorted(widths) if formula.registers else ():
            wide = ir.integer_type(bits)
            if not all(algebra.work.target.truncates_freely(wide, each.type) for each in formula.registers):
                continue
            new, is_sound = formula, True
            for place, register in enumerate(formula.registers):
                forms = {
                    algebra.advance(algebra.widen(algebra.advance(register, loops, 1), bits), loops, -1)
                    for loops in (stepped, *others)
                }
                new, is_sound = new.with_register(place, forms.pop()), is_sound and not forms
            if is_sound and any(self.is_shared(each, use) for each in new.registers):
                yield new

    def _share_near_registers(self) -> None:
        """Where registers differ by a constant, let each stand for the others: the ends and the middle."""
        families: dict[Expression, dict[int, Expression]] = {}
        for register in self.wanted_by:
            rest, number = split_constant(self.algebra, register)
            families.setdefault(rest, {}).setdefault(number, register)
        moves: dict[tuple[Use, int], Expression] = {}
        for family in families.values():
            numbers = sorted(family)
            middle = next(each for each in numbers if each >= int((numbers[0] + numbers[-1]) / 2))
            is_shared = len(set().union(*(self.wanted_by[each] for each in family.values()))) > 1
            for number in [each for each in numbers if is_shared or family[each].kind == x.CONSTANT]:
                for other in [each for each in (numbers[0], numbers[-1], middle) if each != number]:
                    for use in [use for use in self.uses if use in self.wanted_by[family[number]]]:
                        moves.setdefault((use, number - other), family[number])
        for (use, distance), register in moves.items():
            for formula in [each.flattened for each in use.formulas if register in each.registers]:
                if new := self._moved(use, formula, register, distance):
                    self._offer(use, new)

    def _moved(self, use: Use, formula: Formula, register: Expression, distance: int) -> Formula | None:
        place, moved = formula.registers.index(register), self.algebra.shift(register, -distance)
        is_scaled = place == len(formula.plain)
        new = formula._replace(offset=formula.offset + distance * (formula.scale if is_scaled else 1))
        if is_scaled and self.algebra.constant(register.bits, -new.offset) in formula.registers:
            return None
        if not self.allows(use, new):
            if is_scaled:
                return None
            new = formula._replace(addend=formula.addend + distance)
        new = new.with_register(place, moved)
        for constant in [each.number for each in new.plain if each.kind == x.CONSTANT and not is_scaled]:
            total = constant + new.offset
            if abs(total) < abs(new.offset) and total % (new.offset & -new.offset) == 0:
                return None  # The two constants mostly cancel.
        return new
