"""Where each register of a function in SSA form is defined and used, kept true through a pass's edits."""

from __future__ import annotations

from collections import defaultdict

from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register


def registers_read(instruction: MachineInstruction) -> list[Register]:
    return [operand for operand in instruction.inputs if type(operand) is Register]


def phi_edges(phi: MachineInstruction) -> list[tuple[Register, MachineBlock]]:
    return list(zip(phi.inputs[::2], phi.inputs[1::2], strict=True))


def phi_count(block: MachineBlock) -> int:
    instructions = block.instructions
    return next((at for at, each in enumerate(instructions) if each.opcode != "PHI"), len(instructions))


def first_terminator(block: MachineBlock) -> int:
    """Where the branches at the end of a block begin."""
    at = len(block.instructions)
    while at and block.instructions[at - 1].has("isTerminator"):
        at -= 1
    return at


def rename(machine: MachineFunction, new_names: dict[Register, Register]) -> None:
    """Replace registers wherever they stand."""
    for instruction in machine.instructions():
        for operands in (instruction.inputs, instruction.outputs):
            for at, operand in enumerate(operands):
                if type(operand) is Register and operand in new_names:
                    operands[at] = new_names[operand]


class Uses:
    """Def-use chains. A removed instruction stays in its block until `sweep`, so loops over it may go on."""

    def __init__(self, machine: MachineFunction) -> None:
        self.machine = machine
        self.definition: dict[Register, MachineInstruction] = {}
        self.block_of: dict[MachineInstruction, MachineBlock] = {}
        """For the instructions that have not been removed."""
        self.users: defaultdict[Register, dict[MachineInstruction, None]] = defaultdict(dict)
        for block in machine.blocks:
            for instruction in block.instructions:
                self.add(instruction, block)

    def add(self, instruction: MachineInstruction, block: MachineBlock) -> None:
        self.block_of[instruction] = block
        for register in instruction.outputs:
            self.definition[register] = instruction
        for operand in instruction.inputs:
            if type(operand) is Register:
                self.users[operand][instruction] = None

    def has_one_use(self, register: Register) -> bool:
        users = self.users[register]
        return len(users) == 1 and next(iter(users)).inputs.count(register) == 1

    def copied_from(self, register: Register) -> Register | None:
        """The source of the COPY that defines a register, if one does."""
        definition = self.definition.get(register)
        source = definition.inputs[0] if definition and definition.opcode == "COPY" else None
        if type(source) is Register and source.register_class == register.register_class:
            return source
        return None

    def substitute(self, user: MachineInstruction, old: Register, new: Register) -> None:
        user.inputs[:] = [new if operand is old else operand for operand in user.inputs]
        del self.users[old][user]
        self.users[new][user] = None

    def replace(self, old: Register, new: Register) -> None:
        for user in list(self.users[old]):
            self.substitute(user, old, new)

    def merge(self, instruction: MachineInstruction, twin: MachineInstruction) -> None:
        """Remove an instruction, and give its users the results of an equal one."""
        self.remove(instruction)
        for old, new in zip(instruction.outputs, twin.outputs, strict=True):
            self.replace(old, new)

    def remove(self, instruction: MachineInstruction) -> None:
        del self.block_of[instruction]
        for register in registers_read(instruction):
            self.users[register].pop(instruction, None)

    def sweep(self) -> None:
        block_of = self.block_of
        for block in self.machine.blocks:
            block.instructions = [each for each in block.instructions if block_of.get(each) is block]
