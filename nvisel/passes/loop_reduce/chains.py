"""Runs of uses in one trip of a loop, each of which is best computed from the one before it.

An unrolled loop that strides by a variable has such a run. Only its first link needs a formula.
"""

from itertools import pairwise
from typing import NamedTuple

from nvisel import ir
from nvisel.passes.analysis import expressions as x
from nvisel.passes.analysis.algebra import base
from nvisel.passes.analysis.evolution import Evolution, has_expression, is_counter_of
from nvisel.passes.analysis.expansion import Expander
from nvisel.passes.analysis.expressions import Expression
from nvisel.passes.editing import incoming, substitute
from nvisel.passes.loop_reduce.uses import CounterUses, Site

_MOST_CHAINS = 8


class Link(NamedTuple):
    user: ir.Instruction
    operand: ir.Value
    step: Expression
    """From the link before. The first link has its whole value here."""


class _Draft(NamedTuple):
    links: list[Link]
    near: set[ir.Instruction]
    """Other users of the latest link's value."""
    far: set[ir.Instruction]
    """Other users of earlier links' values, which would keep those alive."""


def _untruncated(value: ir.Value) -> ir.Value:
    return value.operands[0] if isinstance(value, ir.Instruction) and value.opcode == "trunc" else value


def _origin(expression: Expression) -> Expression | None:
    """The term that values must have in common to be worth subtracting."""
    if expression.kind in (x.TRUNC, x.ZEXT, x.SEXT, x.RECURRENCE):
        return _origin(expression.operands[0])
    if expression.kind == x.SUM:
        return next((each for each in reversed(expression.operands) if each.kind != x.PRODUCT), expression)
    return None if expression.kind == x.CONSTANT else expression


def _is_cheap(evolution: Evolution, step: Expression) -> bool:
    if step.kind in (x.CONSTANT, x.OPAQUE, x.TRUNC, x.ZEXT, x.SEXT, x.SUM) or step.factor != 1:
        is_simple = step.kind != x.PRODUCT or len(step.operands) == 2
        return is_simple and all(_is_cheap(evolution, each) for each in step.operands)
    return any(each.opcode in ("mul", "phi") for each in evolution.computed_by.get(step, ()))


def _is_arithmetic(evolution: Evolution, instruction: ir.Instruction) -> bool:
    return has_expression(instruction) and evolution.of(instruction).kind != x.OPAQUE


def find(found: CounterUses) -> list[list[Link]]:
    evolution, loop, path = found.evolution, found.loop, [found.latch]
    while path[-1] is not loop.header:
        path.append(found.shape.dominators.parent[path[-1]])
    drafts: list[_Draft] = []
    for user in (each for block in reversed(path) for each in block.instructions):
        if user.opcode != "phi" and user in found.visited and not _is_arithmetic(evolution, user):
            for draft in drafts:
                draft.near.discard(user)
            for operand in dict.fromkeys(
                each for each in user.operands if is_counter_of(evolution, each, loop)
            ):
                _link(found, drafts, user, operand)
    for phi in loop.header.phis():
        if is_counter_of(evolution, incoming(phi, found.latch), loop):
            _link(found, drafts, phi, incoming(phi, found.latch))
    return [draft.links for draft in drafts if not draft.far and _saves_registers(evolution, draft.links)]


def _link(found: CounterUses, drafts: list[_Draft], user: ir.Instruction, operand: ir.Value) -> None:
    evolution = found.evolution
    step = value = evolution.of(_untruncated(operand))
    for draft in drafts:
        first, last = draft.links[0], draft.links[-1]
        previous = evolution.of(_untruncated(last.operand))
        is_closed = last.user.opcode == "phi"
        if is_closed or previous.type is not value.type or _origin(first.step) is not _origin(value):
            continue
        if value.is_pointer and base(previous) is not base(value):
            continue
        step = evolution.subtract(value, previous)
        is_detour = step.kind != x.CONSTANT and evolution.distance(first.step, value) is not None
        if step.is_invariant(found.shape, found.loop) and not is_detour and _is_cheap(evolution, step):
            break
    else:
        if user.opcode == "phi" or len(drafts) == _MOST_CHAINS or value.kind != x.RECURRENCE:
            return
        drafts.append(draft := _Draft([], set(), set()))
        step = value
    draft.links.append(Link(user, operand, step))
    if not step.is_zero:
        draft.far.update(draft.near)
        draft.near.clear()
    others = set(found.used_by.get(operand, ())) - {link.user for link in draft.links}
    draft.near.update(
        each for each in others if not (each in found.visited and _is_arithmetic(evolution, each))
    )
    draft.far.discard(user)


def _saves_registers(evolution: Evolution, links: list[Link]) -> bool:
    steps = [link.step for link in links[1:] if not link.step.is_zero]
    variable = [step for step in steps if step.kind != x.CONSTANT]
    repeats = sum(one is other for one, other in pairwise(variable))
    is_counter = links[-1].user.opcode == "phi" and evolution.of(links[-1].user) is links[0].step
    return 1 + len(variable) - 2 * repeats - is_counter - (len(steps) - len(variable) > 1) < 0


def build(found: CounterUses, expander: Expander, links: list[Link]) -> None:
    evolution, (first, *rest) = found.evolution, links
    candidates = (_untruncated(each) for each in first.user.operands if has_expression(each))
    start = next((each for each in candidates if evolution.of(each) is first.step), None)
    if start is None:
        return
    total = evolution.constant(first.step.bits, 0)
    held = [(total, start)]
    for link in rest:
        place = found.latch.terminator if link.user.opcode == "phi" else link.user
        total, is_address = evolution.add(total, link.step), Site(link.user, link.operand).is_address
        gaps = [(evolution.subtract(total, offset), value) for offset, value in reversed(held)]
        free = [
            (gap, value)
            for gap, value in gaps
            if is_address and gap.kind == x.CONSTANT and gap.number in evolution.work.target.offsets
        ]
        gap, value = (free or gaps)[0]
        if not gap.is_zero:
            step = evolution.opaque(expander.expand(gap, place))
            value = expander.expand(evolution.add(evolution.opaque(value), step), place)
            held += [] if free else [(total, value)]
        substitute([link.user], {link.operand: expander.builder(place).resize(value, link.operand.type)})
    for phi in found.loop.header.phis() if rest[-1].user.opcode == "phi" else ():
        following = incoming(phi, found.latch)
        if phi.type is start.type and evolution.of(following) is evolution.of(held[-1][1]):
            substitute([phi], {following: held[-1][1]})
