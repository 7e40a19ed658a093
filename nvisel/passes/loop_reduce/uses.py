"""A loop in; its sites out: the instructions that use a value which is linear in its counters."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.evolution import Evolution, has_expression
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.analysis.shape import Loop
from nvisel.passes.editing import clone, erase, splice, users
from nvisel.passes.speculate import is_speculatable

_DEEPEST = 150


class Site:
    """One instruction's use of one value."""

    def __init__(
        self, user: ir.Instruction, operand: ir.Value, stepped: frozenset[Loop] = frozenset()
    ) -> None:
        self.user = user
        self.operand = operand
        self.stepped = stepped
        """The loops whose counters have been stepped by the time that it is reached."""
        self.offset = 0
        """What it adds to the formula that it shares with other sites."""

    @property
    def is_address(self) -> bool:
        user, index = self.user, pointers.ADDRESS_OPERAND.get(self.user.opcode)
        if index is not None:
            return user.operands[index] is self.operand
        is_transfer = pointers.is_memory_intrinsic(user) or user.callee_name.startswith("llvm.masked.")
        return is_transfer and self.operand.type.kind == "pointer"

    def blocks(self) -> list[ir.Block]:
        """Where the value is needed, which for a phi is in the blocks that it comes from."""
        if self.user.opcode != "phi":
            return [self.user.block]
        edges = zip(self.user.operands, self.user.blocks, strict=True)
        return [block for value, block in edges if value is self.operand]


class CounterUses:
    def __init__(self, evolution: Evolution, loop: Loop) -> None:
        self.evolution = evolution
        self.shape = evolution.shape
        self.loop = loop
        latch = self.shape.latch(loop)
        assert latch
        self.latch = latch
        self.used_by = evolution.work.users_newest_first()
        self.sites: list[Site] = []
        self.visited: set[ir.Value] = set()
        for phi in list(loop.header.phis()):
            self._follow(phi, 0)

    def expression(self, site: Site) -> Expression:
        """What a site uses, in terms of the counters before they are stepped."""
        return self.evolution.advance(self.evolution.of(site.operand), site.stepped, -1)

    def _is_linear(self, expression: Expression) -> bool:
        if expression.kind == x.RECURRENCE:
            start, step = expression.operands
            return expression.loop is self.loop or (self._is_linear(start) and not self._is_linear(step))
        return expression.kind == x.SUM and sum(map(self._is_linear, expression.operands)) == 1

    def _follow(self, value: ir.Instruction, depth: int) -> bool:
        """Note the sites that a value leads to, if it is linear in the loop's trips."""
        work, evolution = self.evolution.work, self.evolution
        if value in self.visited:
            return True
        self.visited.add(value)
        is_pure = value.opcode == "phi" or is_speculatable(work, value)
        if not (
            is_pure and has_expression(value) and work.layout.bits(value.type) in work.target.integer_bits
        ):
            return False
        whole = evolution.of(value)
        if depth > _DEEPEST or not self._is_linear(whole):
            return False
        for user in dict.fromkeys(self.used_by.get(value, ())):
            if user.opcode == "phi" and user in self.visited:
                continue
            is_foreign_phi = user.opcode == "phi" and self.shape.loop_of.get(user.block) is not self.loop
            if is_foreign_phi or user in self.visited or not self._follow(user, depth + 1):
                site = Site(user, value)
                site.stepped = frozenset(each for each in whole.loops if self._comes_after(site, each))
                if evolution.advance(self.expression(site), site.stepped, 1) is not whole:
                    return False
                self.sites.append(site)
        return True

    def _comes_after(self, site: Site, loop: Loop) -> bool:
        latch = self.shape.latch(loop)
        if site.user.block in loop.blocks or not latch:
            return False
        return all(self.shape.dominators.dominates(latch, block) for block in site.blocks())

    def test_after_stepping(self) -> ir.Instruction:
        """Put each exit's compare last, to test stepped counters. Gives the place to step them ahead of."""
        exiting, place = self.shape.exiting(self.loop), self.latch.terminator
        for block in exiting if self.latch in exiting else ():
            branch = block.terminator
            site = next((each for each in self.sites if each.user is branch.operands[0]), None)
            if (
                not site
                or site.user.opcode != "icmp"
                or not self.shape.dominators.dominates(block, self.latch)
            ):
                continue
            if branch.opcode != "br" or (block is not self.latch and self._is_needed_later(site, block)):
                continue
            if block.instructions[-2:][0] is not site.user:
                if len(users(self.shape.function)[site.user]) == 1:
                    erase([site.user])
                else:
                    self.sites.append(site := Site(clone(site.user), site.operand))
                    branch.operands[0] = site.user
                splice(before={branch: [site.user]})
                self.evolution.work.report(
                    "this test moved down to the branch that leaves the loop", site.user
                )
            site.stepped |= {self.loop}
            place = site.user if self.shape.precedes(site.user, place) else place
        return place

    def strides(self, expression: Expression) -> list[Expression]:
        if expression.kind == x.RECURRENCE:
            own = [expression.operands[1]] if expression.loop is self.loop else []
            return own + self.strides(expression.operands[0])
        terms = reversed(expression.operands) if expression.kind == x.SUM else ()
        return [stride for term in terms for stride in self.strides(term)]

    def _is_needed_later(self, test: Site, block: ir.Block) -> bool:
        """Whether the tested counter might serve, not yet stepped, a site that comes after an early exit."""
        evolution, (stride, *_) = self.evolution, self.strides(self.expression(test))
        for site in self.sites:
            is_above = site.user.block is not block and self.shape.dominators.dominates(
                site.user.block, block
            )
            for other in [] if site is test or is_above else self.strides(self.expression(site))[:1]:
                one, other = (
                    evolution.resize(each, max(stride.bits, other.bits), True) for each in (stride, other)
                )
                if other in (one, evolution.scale(one, -1)):
                    return True
        return False
