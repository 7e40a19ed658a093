"""Passes that drop what SSA machine code does not need: unused results, trivial phis, undefined values."""

from __future__ import annotations

from nvisel.machine.passes.uses import Uses, phi_count, registers_read
from nvisel.machinecode import MachineFunction, MachineInstruction, Register

_LARGEST_PHI_WEB = 15


def eliminate_dead_instructions(machine: MachineFunction) -> None:
    instructions = machine.instructions()
    read = {operand for each in instructions for operand in each.inputs if type(operand) is Register}
    pending = [each for each in instructions if read.isdisjoint(each.outputs) and _is_removable(each)]
    if not pending:
        return
    uses = Uses(machine)
    while pending:
        instruction = pending.pop()
        if instruction in uses.block_of and not any(uses.users[each] for each in instruction.outputs):
            uses.remove(instruction)
            sources = [uses.definition.get(register) for register in registers_read(instruction)]
            pending += [source for source in sources if source and _is_removable(source)]
    uses.sweep()


def _is_removable(instruction: MachineInstruction) -> bool:
    return instruction.mobility == "pure" or instruction.mobility == "load"


def optimise_phis(machine: MachineFunction) -> None:
    """Drop the phis that pass a single value round, and those that only feed each other."""
    phis = [each for block in machine.blocks for each in block.instructions[: phi_count(block)]]
    if not phis:
        return
    uses = Uses(machine)
    for phi in phis:
        if phi not in uses.block_of:
            continue
        if value := _only_value(phi, uses):
            uses.remove(phi)
            uses.replace(phi.outputs[0], value)
        else:
            for dead in _closed_web(phi, uses):
                uses.remove(dead)
    uses.sweep()


def _only_value(phi: MachineInstruction, uses: Uses) -> Register | None:
    web, value = [phi], None
    for member in web:
        for register in member.inputs[::2]:
            register = uses.copied_from(register) or register
            source = uses.definition.get(register)
            if source is None or len(web) > _LARGEST_PHI_WEB:
                return None
            if source.opcode == "PHI":
                web += [source] if source not in web else []
            elif value is None:
                value = register
            elif value is not register:
                return None
    return value


def _closed_web(phi: MachineInstruction, uses: Uses) -> list[MachineInstruction]:
    """The phi and all that depend on it, if they are all phis."""
    web = [phi]
    for member in web:
        for user in uses.users[member.outputs[0]]:
            if user.opcode != "PHI" or len(web) > _LARGEST_PHI_WEB:
                return []
            if user not in web:
                web.append(user)
    return web


def drop_implicit_definitions(machine: MachineFunction) -> None:
    """Leave an undefined register without a definition, and so too each copy or phi of only such ones."""
    pending = [each for each in machine.instructions() if each.opcode == "IMPLICIT_DEF"]
    if not pending:
        return
    uses = Uses(machine)
    undefined: set[Register] = set()
    while pending:
        instruction = pending.pop()
        if instruction in uses.block_of:
            uses.remove(instruction)
            undefined.add(instruction.outputs[0])
            pending += [
                user
                for user in uses.users[instruction.outputs[0]]
                if user.opcode in ("COPY", "PHI") and undefined.issuperset(registers_read(user))
            ]
    uses.sweep()
