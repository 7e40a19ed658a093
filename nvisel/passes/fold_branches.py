"""From CodeGenPrepare: a branch with one possible target becomes a jump, and runs of blocks merge."""

from __future__ import annotations

from collections import Counter

from nvisel import ir
from nvisel.ir.cfg import predecessors, reverse_postorder
from nvisel.passes import unreachable_blocks
from nvisel.passes.editing import rename_sources, replace_uses, take_incoming
from nvisel.passes.work import Work

_CODEGEN_PREPARE = {
    "bypass-division",
    "empty-blocks",
    "count-zeros",
    "sink",
    "overflow-checks",
    "fold-branches",
}


def run(work: Work) -> None:
    fold_terminators(work)
    # llc merges only where one of these passes has changed something.
    if not _CODEGEN_PREPARE.isdisjoint(work.changes):
        _merge_runs(work)


def fold_terminators(work: Work, only: set[ir.Instruction] | None = None) -> None:
    before, conditions = len(work.changes), list[ir.Value]()
    for block in work.function.blocks:
        branch = block.terminator
        if not (branch.operands and branch.blocks) or (only is not None and branch not in only):
            continue
        if target := _only_target(branch):
            conditions.append(branch.operands[0])
            _redirect(branch, [], [target])
            branch.opcode = "br"
            work.report(f"this always goes to '%{target.name}'", branch)
        elif branch.opcode == "switch":
            _trim_switch(work, branch)
    if len(work.changes) > before:
        unreachable_blocks.run(work)
        work.remove_dead(_computing(conditions))


def _computing(values: list[ir.Value]) -> set[ir.Instruction]:
    found: set[ir.Instruction] = set()
    while values:
        if isinstance(value := values.pop(), ir.Instruction) and value not in found:
            found.add(value)
            values += value.operands
    return found


def _redirect(branch: ir.Instruction, operands: list[ir.Value], targets: list[ir.Block]) -> None:
    """Keep only some of a terminator's edges."""
    for successor in (Counter(branch.blocks) - Counter(targets)).elements():
        for phi in successor.phis():
            take_incoming(phi, branch.block)
    branch.operands, branch.blocks = operands, targets


def _trim_switch(work: Work, switch: ir.Instruction) -> None:
    condition, default = switch.operands[0], switch.blocks[0]
    cases = {value: to for value, to in zip(switch.operands, switch.blocks, strict=True) if to is not default}
    if len(cases) + 1 < len(switch.blocks):
        _redirect(switch, [condition, *cases], [default, *cases.values()])
        work.report("the cases that go where the default goes were dropped", switch)
    if len(cases) == 1:
        test = ir.Instruction("icmp", ir.I1, switch.operands, switch.span)
        test.predicate, test.block = "eq", switch.block
        switch.block.instructions.insert(-1, test)
        switch.opcode, switch.operands, switch.blocks = "br", [test], switch.blocks[::-1]
        work.report("a switch with one case is a compare and a branch", switch)


def _only_target(branch: ir.Instruction) -> ir.Block | None:
    condition, *cases = branch.operands
    if not isinstance(condition, ir.ConstantInt):
        return branch.blocks[0] if len(set(branch.blocks)) == 1 else None
    if branch.opcode == "br":
        return branch.blocks[not condition.value]
    for case, target in zip(cases, branch.blocks[1:], strict=True):
        if isinstance(case, ir.ConstantInt) and case.value == condition.value:
            return target
    return branch.blocks[0]


def _merge_runs(work: Work) -> None:
    function = work.function
    sources = predecessors(function)
    merged_into: dict[ir.Block, ir.Block] = {}
    settled: dict[ir.Value, ir.Value] = {}
    for block in reverse_postorder(function):
        while block not in merged_into and len(block.successors) == 1 and block.terminator.opcode == "br":
            below = block.successors[0]
            if len(sources[below]) > 1:
                break
            work.report("this block is only reached by a jump, so it joined the block that jumps", below)
            merged_into[below] = block
            absorb(block, below, settled)
    function.blocks = [block for block in function.blocks if block not in merged_into]
    rename_sources(function.blocks, merged_into)
    replace_uses(function, settled)


def absorb(block: ir.Block, below: ir.Block, settled: dict[ir.Value, ir.Value]) -> None:
    """Move into a block the one that only it jumps to. The phis that go are added to `settled`."""
    block.instructions.pop()
    for instruction in below.instructions:
        if instruction.opcode == "phi":
            settled[instruction] = instruction.operands[0]
        else:
            instruction.block = block
            block.instructions.append(instruction)
    if block.name.isdigit() or not block.name:
        block.name = below.name
