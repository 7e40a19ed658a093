"""Passes that reshape control flow: empty blocks go, and straight-line blocks merge.

Between `remove_jumps` and `insert_jumps` there are no unconditional jumps. A block goes on to the one
successor that its terminators do not name, wherever that lies, so blocks can be reordered freely.
NVPTX cannot reverse a condition, so no pass does.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.uses import first_terminator, phi_count
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction
from nvisel.target.model import Instruction

_ROUNDS = 16


def named_targets(block: MachineBlock) -> list[MachineBlock]:
    terminators = block.instructions[first_terminator(block) :]
    return [operand for each in terminators for operand in each.inputs if type(operand) is MachineBlock]


def _ends_in_barrier(block: MachineBlock) -> bool:
    return bool(block.instructions) and block.instructions[-1].has("isBarrier")


def _is_jump(instruction: MachineInstruction) -> bool:
    return instruction.has("isBarrier") and instruction.has("isBranch") and len(instruction.inputs) == 1


def remove_jumps(machine: MachineFunction) -> None:
    for block in machine.blocks:
        if block.instructions and _is_jump(block.instructions[-1]):
            block.instructions.pop()
        _drop_pointless_branch(block)


def insert_jumps(machine: MachineFunction, jump: Instruction) -> None:
    for block, following in zip(machine.blocks, [*machine.blocks[1:], None], strict=True):
        named = set(named_targets(block))
        for successor in block.successors:
            if successor not in named and successor is not following:
                span = block.source.terminator.span
                block.instructions.append(
                    MachineInstruction(jump.name, jump, [], [successor], span, -1, "ordered")
                )


def _drop_pointless_branch(block: MachineBlock) -> None:
    if len(block.successors) == 1 and not _ends_in_barrier(block):
        del block.instructions[first_terminator(block) :]


def _redirect(block: MachineBlock, old: MachineBlock, new: MachineBlock) -> None:
    for terminator in block.instructions[first_terminator(block) :]:
        terminator.inputs = [new if operand is old else operand for operand in terminator.inputs]
    if new in block.weights:
        block.successors.remove(old)
    else:
        block.successors[block.successors.index(old)] = new
    block.weights[new] = block.weights.get(new, 0.0) + block.weights.pop(old)
    _drop_pointless_branch(block)


def bypass_jump_blocks(machine: MachineFunction) -> None:
    """Early tail duplication of the blocks that are only a jump: their predecessors jump for them."""
    predecessors = Flow(machine.blocks).predecessors
    for block, following in zip(machine.blocks[1:], [*machine.blocks[2:], None], strict=False):
        if block.instructions or len(block.successors) != 1 or block.successors[0] in (block, following):
            continue
        target = block.successors[0]
        phis = target.instructions[: phi_count(target)]
        for source in list(predecessors[block]):
            if _ends_in_barrier(source) or (phis and target in source.successors):
                continue
            for phi in phis:
                phi.inputs += [phi.inputs[phi.inputs.index(block) - 1], source]
            if target not in source.successors:
                predecessors[target].append(source)
            predecessors[block].remove(source)
            _redirect(source, block, target)
        if not predecessors[block]:
            predecessors[target].remove(block)
            for phi in phis:
                at = phi.inputs.index(block)
                del phi.inputs[at - 1 : at + 1]
    machine.blocks[1:] = [block for block in machine.blocks[1:] if predecessors[block]]


def merge_and_move_blocks(machine: MachineFunction) -> None:
    """Remove empty blocks, merge and move blocks so that more of them fall through, and renumber."""
    layout = _Layout(machine.blocks)
    for _ in range(_ROUNDS):
        layout.renumber()
        if not sum(map(layout.improve, layout.blocks_after_entry())):
            break
    machine.blocks = layout.renumber()


class _Layout:
    """The blocks as a linked list, closed into a ring by None."""

    def __init__(self, blocks: list[MachineBlock]) -> None:
        ring = [None, *blocks, None]
        self.after = dict(pairwise(ring))
        self.before = {below: above for above, below in self.after.items()}
        self.predecessors = {block: dict.fromkeys(each) for block, each in Flow(blocks).predecessors.items()}

    def renumber(self) -> list[MachineBlock]:
        blocks: list[MachineBlock] = []
        block = self.after[None]
        while block:
            block.number = len(blocks)
            blocks.append(block)
            block = self.after[block]
        return blocks

    def blocks_after_entry(self) -> Iterator[MachineBlock]:
        """Each may move or go while it is visited. One that moves down is visited again, but only once."""
        block = self.after[self.after[None]]
        for _ in range(2 * len(self.after)):
            if block is None:
                return
            following = self.after[block]
            yield block
            block = following

    def unlink(self, block: MachineBlock) -> None:
        above, below = self.before.pop(block), self.after.pop(block)
        self.after[above], self.before[below] = below, above

    def move(self, block: MachineBlock, above: MachineBlock | None) -> None:
        self.unlink(block)
        below = self.after[above]
        self.after[above] = self.before[below] = block
        self.before[block], self.after[block] = above, below

    def falls_through(self, block: MachineBlock | None) -> bool:
        return block is not None and self.after[block] in block.weights and not _ends_in_barrier(block)

    def improve(self, block: MachineBlock) -> bool:
        changed = False
        for _ in range(_ROUNDS):
            if self._remove_if_empty(block) or self._merge_upwards(block):
                return True
            if self.falls_through(self.before[block]):
                return changed
            if not (self._follow_predecessor(block) or self._precede_successor(block)):
                return self._move_out_of_the_way(block) or changed
            changed = True
        return changed

    def _remove_if_empty(self, block: MachineBlock) -> bool:
        if block.instructions or len(block.successors) != 1 or block.successors[0] is block:
            return False
        target = block.successors[0]
        del self.predecessors[target][block]
        for source in reversed(self.predecessors[block]):
            _redirect(source, block, target)
            self.predecessors[target][source] = None
        self.unlink(block)
        return True

    def _merge_upwards(self, block: MachineBlock) -> bool:
        above = self.before[block]
        if above is None or above.successors != [block] or len(self.predecessors[block]) > 1:
            return False
        if _ends_in_barrier(above):
            return False
        above.instructions += block.instructions
        above.successors, above.weights = block.successors, block.weights
        for successor in block.successors:
            del self.predecessors[successor][block]
            self.predecessors[successor][above] = None
        self.unlink(block)
        return True

    def _follow_predecessor(self, block: MachineBlock) -> bool:
        falls = self.falls_through(block)
        if falls and self.after[block] in named_targets(block):
            return False
        for source in self.predecessors[block]:
            is_stuck = source is block or self.falls_through(source) or _ends_in_barrier(source)
            if not is_stuck and not (falls and block.number < source.number):
                self.move(block, source)
                return True
        return False

    def _precede_successor(self, block: MachineBlock) -> bool:
        if self.falls_through(block) or _ends_in_barrier(block):
            return False
        named = named_targets(block)
        for successor in sorted(block.successors, key=named.__contains__):
            above = self.before[successor]
            if successor is not block and above is not block and not self.falls_through(above):
                self.move(block, above)
                return True
        return False

    def _move_out_of_the_way(self, block: MachineBlock) -> bool:
        above = self.before[block]
        if above is None or self.falls_through(block) or _ends_in_barrier(above):
            return False
        if self.after[block] not in above.weights:
            return False
        self.move(block, self.before[None])
        return True
