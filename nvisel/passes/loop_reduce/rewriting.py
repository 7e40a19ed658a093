"""A site and the formula chosen for it in; the site's operand is computed by that formula."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.analysis.expansion import Expander
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.editing import substitute
from nvisel.passes.loop_reduce.formulas import Formula, Use
from nvisel.passes.loop_reduce.uses import CounterUses, Site


class Rewriter:
    def __init__(self, found: CounterUses, expander: Expander, increment_before: ir.Instruction) -> None:
        self._found = found
        self._algebra, self._shape = found.evolution, found.shape
        self._expander = expander
        self._increment_before = increment_before

    def rewrite(self, use: Use, site: Site, formula: Formula) -> None:
        user = site.user
        if use.is_fixed:
            return
        if user.opcode != "phi":
            value, limit = self._compute(use, site, formula, user)
            if limit:
                user.operands = [value, limit]
            else:
                substitute([user], {site.operand: value})
            return
        for source in dict.fromkeys(site.blocks()):
            source = self._own_edge(source, user)
            value, _ = self._compute(use, site, formula, source.terminator)
            edges = zip(user.operands, user.blocks, strict=True)
            user.operands = [value if block is source else each for each, block in edges]

    def _own_edge(self, source: ir.Block, phi: ir.Instruction) -> ir.Block:
        """A block that runs only on the way to a phi, unless that would come between a loop and its latch."""
        target, blocks, loop = phi.block, self._shape.function.blocks, self._shape.loop_of.get(phi.block)
        if len(phi.blocks) == 1 or len(source.successors) == 1 or (loop and loop.header is target):
            return source
        is_exit = source in self._found.loop.blocks and target not in self._found.loop.blocks
        name = ".".join("" if each.name.isdigit() else each.name for each in (source, target)) + "_crit_edge"
        return self._shape.split(
            [source], target, name, blocks.index(target) if is_exit else blocks.index(source) + 1
        )

    def _place(self, use: Use, site: Site, lowest: ir.Instruction) -> ir.Instruction:
        """The highest place that its inputs allow and that is in no other loop, so that sites can share."""
        shape, loop = self._shape, self._found.loop
        values = [site.operand, *(site.user.operands[1:] if use.role == "zero test" else ())]
        inputs = [each for each in values if isinstance(each, ir.Instruction)]
        for each in site.stepped:
            is_inside = each is loop and any(block in loop.blocks for block in site.blocks())
            latch = shape.latch(each)
            inputs += [self._increment_before if is_inside else latch.terminator] if latch else []
        place = trial = lowest
        while all(shape.precedes(each, trial) for each in inputs):
            local = [each for each in inputs if each.block is trial.block]
            place = self._expander.after(max(local, key=shape.position)) if local else trial
            above = shape.dominators.parent.get(place.block)
            while above and shape.depth(above) >= shape.depth(place.block):
                if shape.loop_of.get(above) is shape.loop_of.get(place.block):
                    break
                above = shape.dominators.parent.get(above)
            if not above:
                break
            trial = above.terminator
        return self._expander.past_our_own(place, lowest)

    def _compute(
        self, use: Use, site: Site, formula: Formula, lowest: ir.Instruction
    ) -> tuple[ir.Value, ir.Value | None]:
        """Gives the value, and for a test against zero what to compare it with."""
        algebra, expander, type = self._algebra, self._expander, site.operand.type
        place, expander.stepped = self._place(use, site, lowest), site.stepped
        bits = formula.registers[0].bits if formula.registers else algebra.work.layout.bits(type)

        def build(*terms: Expression) -> Expression:
            """Opaque, so that the algebra cannot regroup what the formula has kept apart."""
            return algebra.opaque(expander.expand(algebra.add(*terms), place))

        def constant(number: int) -> list[Expression]:
            return [algebra.opaque(ir.ConstantInt(ir.integer_type(bits), number))] if number else []

        terms = [build(algebra.advance(each, site.stepped, 1)) for each in formula.registers]
        offset, limit = formula.offset + site.offset, None
        if use.role == "zero test":
            limit = (
                terms.pop().value if formula.scale == -1 else ir.ConstantInt(ir.integer_type(bits), -offset)
            )
            terms += constant(offset) if formula.scale == -1 else []
            offset = 0
        elif formula.scaled:
            terms[-1] = algebra.scale(terms[-1], formula.scale)
        terms = [*([build(*terms)] if terms else []), *constant(offset), *constant(formula.addend)]
        value = build(*terms or [algebra.constant(bits, 0)]).value
        expander.stepped = frozenset()
        return self._as(value, type, lowest), limit and self._as(limit, type, lowest)

    def _as(self, value: ir.Value, type: ir.Type, lowest: ir.Instruction) -> ir.Value:
        if value.type.kind != type.kind:
            return self._expander.reinterpret(value, type, lowest)
        return self._expander.builder(lowest).resize(value, type)
