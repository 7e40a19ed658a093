"""SpeculativeExecution: lifts a few cheap instructions out of the one arm of a branch that does anything."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import predecessors
from nvisel.passes.editing import erase, splice
from nvisel.passes.work import NONE, Work

_MOST_COST = 7
_MOST_LEFT_BEHIND = 5
_NEVER_LIFTED = ("phi", "alloca", "udiv", "sdiv", "urem", "srem")


def run(work: Work) -> None:
    sources = predecessors(work.function)
    for block in work.function.blocks:
        if block.terminator.opcode == "br" and (arm := _lone_arm(block, sources)):
            lifted = _worth_lifting(work, arm)
            for instruction in lifted:
                work.function.locations.pop(instruction.span, None)
                work.report("this is cheap and harmless, so it moved above the branch", instruction)
            erase(lifted)
            splice(before={block.terminator: lifted} if lifted else {})


def _lone_arm(block: ir.Block, sources: dict[ir.Block, list[ir.Block]]) -> ir.Block | None:
    if len({block, *block.successors}) != 3:
        return None
    first, second = block.successors
    for arm, other in (first, second), (second, first):
        if len(sources[arm]) == 1 and list(arm.successors) == [other]:
            return arm
    if len(sources[first]) == len(sources[second]) == len(first.successors) == 1:
        is_diamond = first.successors == second.successors and first.successors[0] is not block
        for arm, other in (first, second), (second, first):
            if is_diamond and len(other.instructions) == 1:
                return arm
    return None


def _worth_lifting(work: Work, arm: ir.Block) -> list[ir.Instruction]:
    lifted, left, total = [], set[ir.Value](), 0
    for instruction in arm.instructions:
        if is_speculatable(work, instruction) and left.isdisjoint(instruction.operands):
            lifted.append(instruction)
            total += work.target.cost(instruction)
        else:
            left.add(instruction)
        if total > _MOST_COST or len(left) > _MOST_LEFT_BEHIND:
            return []
    return lifted


def is_speculatable(work: Work, instruction: ir.Instruction) -> bool:
    """Whether it may run on a path that did not ask for it."""
    if instruction.opcode == "call" and not work.call_has(instruction, "speculatable", "IntrSpeculatable"):
        return False
    return instruction.opcode not in _NEVER_LIFTED and work.effect(instruction) == NONE
