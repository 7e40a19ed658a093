"""LoopStrengthReduce: recomputes what an innermost loop derives from its counters, with the fewest registers.

`uses` finds where such values are used. `formulas` lists ways to compute each from registers, `search` picks
one way for each, and `rewriting` builds them. `chains` takes out the uses that are cheaper to step from one
to the next. The loops must be in the form that `loop_form` leaves.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.evolution import Evolution, has_expression
from nvisel.passes.analysis.expansion import Expander, first_ordinary
from nvisel.passes.analysis.poison import POISON_FLAGS
from nvisel.passes.analysis.shape import Loop
from nvisel.passes.editing import Inserter, add_incoming, erase, incoming, replace, splice, users
from nvisel.passes.loop_reduce import chains
from nvisel.passes.loop_reduce.formulas import Problem
from nvisel.passes.loop_reduce.rewriting import Rewriter
from nvisel.passes.loop_reduce.search import solve
from nvisel.passes.loop_reduce.uses import CounterUses
from nvisel.passes.work import Work
from nvisel.semantics.formats import FORMATS

_MOST_USES = 200


def run(work: Work) -> None:
    evolution = Evolution(work)
    work.spare_dead(sweeps=1)
    for loop in evolution.shape.loops():
        before = set(work.function.instructions())
        found = CounterUses(evolution, loop)
        if 0 < len(found.sites) <= _MOST_USES:
            _count_in_floats(evolution, found)
            increment_before = found.test_after_stepping()
            if not loop.children:
                _reduce(evolution, found, increment_before)
        work.remove_dead()
        _merge_equal_counters(evolution, loop)
        if not before.issuperset(work.function.instructions()):
            work.report("this loop now steps what it needs, with as few registers as will do", loop.header)


def _reduce(evolution: Evolution, found: CounterUses, increment_before: ir.Instruction) -> None:
    worthwhile = chains.find(found)
    problem = Problem(found, {(link.user, link.operand) for chain in worthwhile for link in chain[1:]})
    choices = solve(problem)
    if not choices:
        return
    expander = Expander(evolution, found.loop, increment_before)
    rewriter = Rewriter(found, expander, increment_before)
    for use, formula in zip(problem.uses, choices, strict=True):
        for site in use.sites:
            rewriter.rewrite(use, site, formula)
    for chain in worthwhile:
        chains.build(found, expander, chain)
    evolution.work.remove_dead()
    _step_late(found, increment_before)


def _step_late(found: CounterUses, place: ir.Instruction) -> None:
    """An old counter's increment joins the new ones, so that its two values are not both alive."""
    used_by, shape = users(found.shape.function), found.shape
    for phi in found.loop.header.phis():
        step = incoming(phi, found.latch)
        if (
            not isinstance(step, ir.Instruction)
            or step.opcode not in ("add", "sub")
            or step.block is place.block
        ):
            continue
        is_by_constant = step.operands[0] is phi and isinstance(step.operands[1], ir.Constant)
        if is_by_constant and all(user is phi or shape.precedes(place, user) for user in used_by[step]):
            erase([step])
            splice(before={place: [step]})


def _count_in_floats(evolution: Evolution, found: CounterUses) -> None:
    """The first conversion of a counter to a double becomes a counter of its own."""
    for site in found.sites:
        cast, phi = site.user, site.operand
        if cast.opcode not in ("sitofp", "uitofp") or cast.type is not ir.DOUBLE or phi.type.bits > 32:
            continue
        counter, is_signed = evolution.of(phi), cast.opcode == "sitofp"
        if phi not in [*found.loop.header.phis()] or not evolution.never_wraps(counter, is_signed):
            continue
        assert isinstance(phi, ir.Instruction)
        step = incoming(phi, found.latch)
        is_constant = (
            all(each.kind == x.CONSTANT for each in counter.operands) and counter.operands[1].number > 0
        )
        if (
            is_constant
            and isinstance(step, ir.Instruction)
            and evolution.most_repeats(found.loop) is not None
        ):
            start, stride = (
                ir.ConstantFloat(ir.DOUBLE, FORMATS["f64"].encode(evolution.bounds.of(each, is_signed)[0]))
                for each in counter.operands
            )
            entry = next(block for block in phi.blocks if block is not found.latch)
            shadow = Inserter(evolution.work.module, phi).phi((start, entry))
            add_incoming(
                shadow, Inserter(evolution.work.module, step).binary("fadd", shadow, stride), found.latch
            )
            replace(found.shape.function, {cast: shadow})
            found.sites.remove(site)
            return


def _merge_equal_counters(evolution: Evolution, loop: Loop) -> None:
    """A counter that equals another, or its low half, gives way to it."""
    shape, work, latch = evolution.shape, evolution.work, evolution.shape.latch(loop)
    phis = [
        phi for phi in loop.header.phis() if has_expression(phi) and evolution.of(phi).kind == x.RECURRENCE
    ]
    phis.sort(key=lambda phi: -phi.type.bits if phi.type.bits else -1 << 32)
    kept: dict[x.Expression, ir.Instruction] = {}
    settled: dict[ir.Value, ir.Value] = {}
    for phi in phis:
        first = kept.setdefault(evolution.of(phi), phi)
        if first is phi:
            if work.target.truncates_freely(phi.type, phis[-1].type):
                kept[evolution.resize(evolution.of(phi), phis[-1].type.bits, False)] = phi
            continue
        assert latch
        step, own_step = incoming(first, latch), incoming(phi, latch)
        if not isinstance(step, ir.Instruction) or first not in step.operands:
            continue
        step.flags -= POISON_FLAGS - (own_step.flags if isinstance(own_step, ir.Instruction) else frozenset())
        settled[phi] = Inserter(work.module, first_ordinary(loop.header)).resize(first, phi.type)
        if isinstance(own_step, ir.Instruction) and own_step is not step and own_step.opcode != "phi":
            if shape.precedes(own_step, step) and all(
                shape.precedes(each, own_step) for each in step.operands
            ):
                erase([step])
                splice(before={own_step: [step]})
            if shape.precedes(step, own_step):
                following = step.block.instructions[shape.position(step) + 1]
                settled[own_step] = Inserter(work.module, following).resize(step, phi.type)
    if settled:
        work.report("two of this loop's counters were equal, so one has gone", loop.header)
        replace(work.function, settled)
        work.remove_dead()
