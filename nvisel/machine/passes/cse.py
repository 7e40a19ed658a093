"""Common subexpression elimination on SSA machine code.

A pure instruction is dropped when an equal one dominates it, unless LLVM judges the longer live range
not worth it. Copies are looked through on the way.
"""

from __future__ import annotations

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.uses import Uses, first_terminator, registers_read, rename
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register

_SEARCH_LIMIT = 32


def eliminate_common_subexpressions(machine: MachineFunction) -> None:
    if len(machine.blocks) == 1 and not _has_work(machine.blocks[0]):
        return
    uses, flow = Uses(machine), Flow(machine.blocks)
    dominators = flow.dominators
    if len(machine.blocks) > 2:
        _anticipate(flow, uses)
    seen: dict[object, list[MachineInstruction]] = {}
    for block in reversed(dominators.postorder):
        for instruction in block.instructions:
            if not _is_candidate(instruction):
                continue
            _look_through_copies(instruction, uses)
            equals = seen.setdefault(expression(instruction), [])
            while equals and not dominators.dominates(uses.block_of[equals[-1]], block):
                equals.pop()
            if equals and _is_profitable(equals[-1], instruction, uses):
                uses.merge(instruction, equals[-1])
            else:
                equals.append(instruction)
    uses.sweep()


def _anticipate(flow: Flow, uses: Uses) -> None:
    """Partial redundancy elimination: hoist what two blocks on one path both compute to their dominator."""
    from nvisel.machine.passes.probability import block_frequencies, rounded

    dominators, frequency = flow.dominators, block_frequencies(flow)
    homes: dict[object, MachineBlock] = {}
    for block in reversed(dominators.postorder):
        for instruction in block.instructions:
            is_cheap = instruction.has("isAsCheapAsAMove") or instruction.has("mayLoad")
            if is_cheap or not _is_candidate(instruction) or len(instruction.outputs) != 1:
                continue
            key = expression(instruction)
            above = other = homes.setdefault(key, block)
            while not dominators.dominates(above, block):
                above = dominators.parent[above]
            if above in (other, block) or frequency[above] > rounded(frequency[block] + frequency[other]):
                continue
            if _may_reach(other, block) or _may_reach(block, other):
                result = uses.machine.new_register(instruction.outputs[0].register_class)
                early = instruction.clone([result])
                above.instructions.insert(first_terminator(above), early)
                uses.add(early, above)
                homes[key] = above


def _may_reach(start: MachineBlock, goal: MachineBlock) -> bool:
    """Whether there may be a path between two blocks. After a few blocks it gives up, and says yes."""
    seen = [start]
    for block in seen:
        if block is goal or len(seen) > _SEARCH_LIMIT:
            return True
        seen += [successor for successor in block.successors if successor not in seen]
    return False


def merge_copies(machine: MachineFunction) -> None:
    """Two copies of one register in a block become one."""
    merged: dict[Register, Register] = {}
    for block in machine.blocks:
        first: dict[Register, Register] = {}
        for copy in [each for each in block.instructions if each.opcode == "COPY"]:
            result = copy.outputs[0]
            earlier = first.setdefault(merged.get(copy.inputs[0], copy.inputs[0]), result)
            if earlier is not result and earlier.register_class == result.register_class:
                merged[result] = earlier
    if merged:
        machine.erase(lambda each: not merged.keys().isdisjoint(each.outputs))
        rename(machine, merged)


def _is_candidate(instruction: MachineInstruction) -> bool:
    return instruction.mobility == "pure" and instruction.instruction is not None


def expression(instruction: MachineInstruction) -> object:
    """A key that is equal for two pure instructions that compute the same value."""
    return instruction.opcode, *instruction.inputs


def _has_work(block: MachineBlock) -> bool:
    keys = [expression(each) for each in block.instructions if each.mobility == "pure"]
    return len(set(keys)) < len(keys) or block.holds("COPY")


def _look_through_copies(instruction: MachineInstruction, uses: Uses) -> None:
    for register in dict.fromkeys(registers_read(instruction)):
        if source := uses.copied_from(register):
            uses.substitute(instruction, register, source)
            if not uses.users[register]:
                uses.remove(uses.definition[register])


def _is_profitable(earlier: MachineInstruction, later: MachineInstruction, uses: Uses) -> bool:
    home, block = uses.block_of[earlier], uses.block_of[later]
    is_far_move = later.has("isAsCheapAsAMove") and home is not block and block not in home.successors

    def is_worth_extending(kept: Register, dropped: Register) -> bool:
        old_users, new_users = uses.users[kept], uses.users[dropped]
        if all(user in old_users for user in new_users):
            return True
        if is_far_move or not (registers_read(later) or any(user.opcode != "COPY" for user in new_users)):
            return False
        if any(uses.block_of[user] is block for user in reversed(old_users)):
            return True
        return all(user.opcode != "PHI" for user in old_users)

    return all(map(is_worth_extending, earlier.outputs, later.outputs))
