"""SpeculativeExecution: lifts a few cheap instructions out of the one arm of a branch that does anything."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import predecessors
from nvisel.passes.editing import erase, splice
from nvisel.passes.sink import is_free_cast
from nvisel.passes.work import NONE, Work

_MOST_COST = 7
_MOST_LEFT_BEHIND = 5
_COSTS = {
    **dict.fromkeys(("add", "mul", "and", "or", "xor", "sub", "shl", "lshr", "ashr"), 1),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fneg", "icmp", "fcmp", "select", "getelementptr", "call"), 1),
    **dict.fromkeys(("zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fpext", "fptrunc"), 1),
    **dict.fromkeys(("addrspacecast", "ptrtoint", "inttoptr", "bitcast", "trunc"), 1),
    **dict.fromkeys(("extractelement", "insertelement", "shufflevector", "insertvalue"), 1),
    **dict.fromkeys(("fdiv", "frem"), 4),
    **dict.fromkeys(("freeze", "extractvalue"), 0),
}


def run(work: Work) -> None:
    sources = predecessors(work.function)
    for block in work.function.blocks:
        if block.terminator.opcode == "br" and (arm := _lone_arm(block, sources)):
            lifted = _worth_lifting(work, arm)
            for instruction in lifted:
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
        cost = _cost(work, instruction)
        if cost is not None and left.isdisjoint(instruction.operands):
            lifted.append(instruction)
            total += cost
        else:
            left.add(instruction)
        if total > _MOST_COST or len(left) > _MOST_LEFT_BEHIND:
            return []
    return lifted


def _cost(work: Work, instruction: ir.Instruction) -> int | None:
    """None for what may not run on a path that did not ask for it."""
    opcode, type = instruction.opcode, instruction.type
    if opcode == "call":
        is_speculatable = work.call_has(instruction, "speculatable", "IntrSpeculatable")
        return 1 if is_speculatable and work.effect(instruction) == NONE else None
    if opcode == "getelementptr" and all(isinstance(each, ir.Constant) for each in instruction.operands[1:]):
        return 0
    if is_free_cast(instruction, work.layout) or (opcode == "trunc" and type is ir.I32):
        return 0
    return 2 if type is ir.I64 and opcode in ("add", "mul", "and", "or", "xor") else _COSTS.get(opcode)
