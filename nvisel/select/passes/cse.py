"""Common subexpression elimination on SSA machine code.

A pure instruction is dropped when an equal one dominates it, unless LLVM judges the longer live range
not worth it. Copies are looked through on the way.
"""

from __future__ import annotations

from nvisel.dag.machine import MachineBlock, MachineFunction, MachineInstruction, Register
from nvisel.select.passes.flow import Flow
from nvisel.select.passes.uses import Uses, registers_read


def eliminate_common_subexpressions(machine: MachineFunction) -> None:
    if len(machine.blocks) == 1 and not _has_work(machine.blocks[0]):
        return
    uses, dominators = Uses(machine), Flow(machine.blocks).dominators
    seen: dict[object, list[MachineInstruction]] = {}
    for block in reversed(dominators.postorder):
        for instruction in block.instructions:
            if not _is_candidate(instruction):
                continue
            _look_through_copies(instruction, uses)
            equals = seen.setdefault(_key(instruction), [])
            while equals and not dominators.dominates(uses.block_of[equals[-1]], block):
                equals.pop()
            if equals and _is_profitable(equals[-1], instruction, uses):
                uses.remove(instruction)
                for old, new in zip(instruction.outputs, equals[-1].outputs, strict=True):
                    uses.replace(old, new)
            else:
                equals.append(instruction)
    uses.sweep()


def _is_candidate(instruction: MachineInstruction) -> bool:
    return instruction.mobility == "pure" and instruction.instruction is not None


def _key(instruction: MachineInstruction) -> object:
    return instruction.opcode, *instruction.inputs


def _has_work(block: MachineBlock) -> bool:
    keys = [_key(each) for each in block.instructions if _is_candidate(each)]
    return len(set(keys)) < len(keys)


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
