"""Uses and their formulas in; one formula for each use out, such that together they cost least.

Costs are compared field by field, so one register fewer outweighs all else. The search is exhaustive once
the formulas have been thinned to a bounded number of combinations.
"""

import math
from collections.abc import Callable, Hashable
from operator import add
from typing import NamedTuple, TypeVar

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.evolution import has_expression
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.loop_reduce.formulas import Formula, Problem, Use

_MOST_COMBINATIONS = 0xFFFF
_Item = TypeVar("_Item")


class _Cost(NamedTuple):
    registers: int = 0
    counters: int = 0
    products: int = 0
    additions: int = 0
    scalings: int = 0
    constant_bits: int = 0
    preparation: int = 0


_Total = tuple[int, ...]
_FREE, _IMPOSSIBLE = _Cost(), _Cost(1 << 32)


def solve(problem: Problem) -> list[Formula]:
    search = _Search(problem)
    search.drop_dominated()
    for narrow in (
        search.drop_constant_registers,
        search.join_unrolled,
        search.drop_dominated,
        search.drop_alike,
    ):
        if search.is_too_large():
            narrow()
    taken: set[Expression] = set()
    while search.is_too_large():
        search.commit_to_favourite(taken)
    return search.best() if problem.uses else []


def _discard(items: list[_Item], index: int) -> None:
    """Remove an item by moving the last into its place. LLVM does so, and the order breaks ties."""
    items[index] = items[-1]
    items.pop()


def _preparation(register: Expression, depth: int = 7) -> int:
    if not register.operands or not depth:
        return not register.operands
    parts = register.operands[:1] if register.kind == x.RECURRENCE else register.operands
    return 0 if register.kind == x.PTRTOINT else sum(_preparation(each, depth - 1) for each in parts)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._uses = problem.uses
        self._register_costs: dict[Expression, _Cost] = {}

    def _register_cost(self, register: Expression) -> _Cost:
        evolution, loop = self._problem.algebra, self._problem.loop
        if register.kind == x.RECURRENCE and register.loop is not loop:
            if register in map(evolution.of, filter(has_expression, register.loop.header.phis())):
                return _FREE
            return _Cost(1) if loop.header in register.loop.blocks else _IMPOSSIBLE
        is_product = register.kind == x.PRODUCT and register.evolves_with(evolution.shape, loop)
        return _Cost(1, register.kind == x.RECURRENCE, is_product, preparation=_preparation(register))

    def _own_cost(self, use: Use, formula: Formula) -> _Cost:
        """A formula's cost, not counting its registers."""
        is_folded = bool(formula.scale) and self._problem.folds(use, formula)
        offsets = [site.offset + formula.offset for site in use.sites if site.offset + formula.offset]
        additions = max(len(formula.registers) - 1 - is_folded, 0) + bool(formula.addend)
        if use.role == "address" and not self._problem.folds(use, formula):
            additions += len(offsets)
        constant_bits = sum(max(each, ~each).bit_length() + 1 for each in offsets)
        return _Cost(0, 0, 0, additions, formula.scale not in (0, 1) and not is_folded, constant_bits)

    def _with_registers(self, total: _Total, formula: Formula, held: set[Expression]) -> _Total:
        """Adds those that are not held yet, to the cost and to `held`."""
        for register in formula.registers[::-1] if formula.scaled else formula.plain:
            if register in held:
                continue
            held.add(register)
            needed = [register]
            if register.kind == x.RECURRENCE and register.loop is self._problem.loop:
                step = register.operands[1]
                needed += [] if step.kind == x.CONSTANT or step in held else [step]
            for each in needed:
                if each not in self._register_costs:
                    self._register_costs[each] = self._register_cost(each)
                total = tuple(map(add, total, self._register_costs[each]))
        return total

    def _cost_alone(self, use: Use, formula: Formula) -> _Total:
        return self._with_registers(self._own_cost(use, formula), formula, set())

    def is_too_large(self) -> bool:
        return math.prod(len(use.formulas) for use in self._uses) >= _MOST_COMBINATIONS

    def _thin(
        self,
        use: Use,
        drops: Callable[[Use, Formula], bool] = lambda use, formula: False,
        group: Callable[[Use, Formula], Hashable] = lambda use, formula: formula,
        rank: Callable[[Use, Formula], _Total] = lambda use, formula: (),
    ) -> None:
        """Drop some formulas, and of the others keep the lowest in rank of each group."""
        formulas, index = use.formulas, 0
        places: dict[Hashable, int] = {}
        before = {register for formula in formulas for register in formula.registers}
        while index < len(formulas):
            if not drops(use, formula := formulas[index]):
                place = places.setdefault(group(use, formula), index)
                if place == index:
                    index += 1
                    continue
                if rank(use, formula) < rank(use, formulas[place]):
                    formulas[place] = formula
            _discard(formulas, index)
        for register in before.difference(*(formula.registers for formula in formulas)):
            self._problem.wanted_by[register].discard(use)

    def drop_dominated(self) -> None:
        """Formulas that share the same registers with other uses differ only in their own cost."""
        for use in self._uses:
            self._thin(
                use,
                lambda use, formula: self._cost_alone(use, formula) >= _IMPOSSIBLE,
                lambda use, formula: frozenset(
                    e for e in formula.registers if self._problem.is_shared(e, use)
                ),
                self._cost_alone,
            )

    def drop_constant_registers(self) -> None:
        def is_needless(use: Use, formula: Formula) -> bool:
            fixed = [e for e in formula.plain if not e.operands and (e.kind == x.CONSTANT or _is_symbol(e))]
            return any(frozenset(formula.registers) - {each} in use.tried for each in fixed)

        for use in self._uses:
            self._thin(use, is_needless)

    def join_unrolled(self) -> None:
        """Uses that differ by an offset become one."""
        index = 0
        while index < len(self._uses):
            use = self._uses[index]
            if any(
                self._join(use, formula) for formula in use.formulas if formula.offset and formula.scale >= 0
            ):
                _discard(self._uses, index)
                for wanting in self._problem.wanted_by.values():
                    wanting.discard(use)
            else:
                index += 1

    def _join(self, use: Use, formula: Formula) -> bool:
        def access(use: Use) -> tuple[object, ...]:
            user = use.sites[0].user
            return (
                use.role,
                use.sites[0].operand.type,
                (user.operands[0] if user.opcode == "store" else user).type,
            )

        bare = formula._replace(offset=0)
        others = (each for each in self._uses if each is not use and use.role == "address")
        host = next((each for each in others if access(each) == access(use) and bare in each.formulas), None)
        if not host:
            return False
        offsets = [*host.offsets, *(each + formula.offset for each in (0, *use.offsets))]
        if max(offsets) - min(offsets) not in self._problem.algebra.work.target.offsets:
            return False
        for site in use.sites:
            site.offset += formula.offset
        host.sites, host.offsets = host.sites + use.sites, (min(offsets), max(offsets))
        self._thin(host, lambda use, formula: not self._problem.allows(use, formula))
        return True

    def drop_alike(self) -> None:
        """Of the formulas with one scaled register, keep the one whose other registers are most shared."""

        def rank(use: Use, formula: Formula) -> _Total:
            unshared = sum(len(self._uses) + 1 - len(self._problem.wanted_by[each]) for each in formula.plain)
            return unshared, *self._cost_alone(use, formula)

        for use in self._uses:
            self._thin(
                use, group=lambda use, each: (each.scaled, each.scale) if each.scaled else each, rank=rank
            )

    def commit_to_favourite(self, taken: set[Expression]) -> None:
        """Pick the register that most uses want, and drop their formulas that lack it."""
        wanted_by = self._problem.wanted_by
        favourite = max(
            (each for each in wanted_by if each not in taken), key=lambda each: len(wanted_by[each])
        )
        taken.add(favourite)
        for use in [use for use in self._uses if use in wanted_by[favourite]]:
            self._thin(use, lambda use, formula: favourite not in formula.registers)

    def best(self) -> list[Formula]:
        uses, wanted_by = self._uses, self._problem.wanted_by
        options = [
            [(each, frozenset(each.registers), self._own_cost(use, each)) for each in use.formulas]
            for use in uses
        ]
        exhausted: set[Expression] = set()
        least: _Total = _IMPOSSIBLE
        solution: list[Formula] = []

        def extend(chosen: list[Formula], total: _Total, held: set[Expression]) -> None:
            nonlocal least, solution
            if len(chosen) == len(uses):
                least, solution = total, chosen
                return
            at_hand = {each for each in held if uses[len(chosen)] in wanted_by[each]}
            for formula, registers, own in options[len(chosen)]:
                # A formula must use as many of the registers at hand as it can.
                if len(registers & at_hand) < min(len(registers), len(at_hand)) or registers & exhausted:
                    continue
                now_held = held.copy()
                cost = self._with_registers(tuple(map(add, total, own)), formula, now_held)
                if cost < least:
                    extend([*chosen, formula], cost, now_held)
                    if not chosen and len(registers) == 1 < len(uses):
                        exhausted.update(registers)

        extend([], _FREE, set())
        return solution


def _is_symbol(register: Expression) -> bool:
    return isinstance(register.value, ir.GlobalValue)
