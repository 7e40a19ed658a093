"""What the blocks of a function share: machine blocks, the frame, phis and the registers between blocks."""

from __future__ import annotations

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.build.types import members
from nvisel.dag.factory import Lowering
from nvisel.dag.legalize.shapes import register_types
from nvisel.diagnostics import Span, error
from nvisel.machinecode import FrameObject, MachineBlock, MachineInstruction, Register


class FunctionState:
    def __init__(self, context: Context, lowering: Lowering) -> None:
        self.context = context
        self.lowering = lowering
        function, machine = context.function, context.machine
        if any(block.terminator.opcode == "switch" for block in function.blocks):
            from nvisel.dag.build.switches import lower_switches

            lower_switches(context)
        machine.blocks = [MachineBlock(number, block) for number, block in enumerate(function.blocks)]
        self.blocks = dict(zip(function.blocks, machine.blocks, strict=True))
        self.used: set[ir.Value] = set()
        self.exported: set[ir.Value] = set()
        """The values that another block, or a phi, reads."""
        self.registers: dict[ir.Value, list[Register]] = {}
        self.frame_indexes: dict[ir.Value, int] = {}
        self.phis: dict[ir.Value, list[MachineInstruction]] = {}
        self.leading_zeros: dict[Register, int] = {}
        """What an earlier block knew of the value that it put in a register."""
        self.jump_tables = 0
        self._incoming: dict[ir.Value, dict[ir.Block, ir.Value]] = {}
        self._find_uses()
        self._lay_out_frame()
        for block, machine_block in self.blocks.items():
            machine_block.successors = [self.blocks[each] for each in dict.fromkeys(block.successors)]
            self._create_registers(block, machine_block)

    def _find_uses(self) -> None:
        entry, used, exported = self.context.function.blocks[0], self.used, self.exported
        for block in self.blocks:
            local: set[ir.Value] = set(block.instructions)
            if block is entry:
                local.update(self.context.function.arguments)
            read = {value for instruction in block.instructions for value in instruction.inputs}
            used |= read
            exported |= read - local
            for phi in block.phis():
                exported.update(phi.operands)

    def _lay_out_frame(self) -> None:
        frame, entry = self.context.machine.frame, self.context.function.blocks[0]
        for block in self.blocks:
            for alloca in [each for each in block.instructions if each.opcode == "alloca"]:
                count, layout = alloca.operands[0], self.context.layout
                align = alloca.align or layout.preferred_alignment(alloca.element_type)
                if block is entry and isinstance(count, ir.ConstantInt):
                    self.frame_indexes[alloca] = len(frame)
                    frame.append(FrameObject(max(layout.size(alloca.element_type) * count.value, 1), align))
                else:
                    frame.append(FrameObject(-1, align))

    def _create_registers(self, block: ir.Block, machine_block: MachineBlock) -> None:
        for instruction in block.instructions:
            if instruction.opcode == "phi" and instruction in self.used:
                registers = self.new_registers(instruction.type, instruction.span)
                self.registers[instruction] = registers
                phis = [MachineInstruction("PHI", None, [each], [], instruction.span) for each in registers]
                self.phis[instruction] = phis
                machine_block.instructions += phis
            elif instruction in self.exported and instruction not in self.frame_indexes:
                self.registers[instruction] = self.new_registers(instruction.type, instruction.span)

    def incoming(self, phi: ir.Instruction, predecessor: ir.Block) -> ir.Value:
        if phi not in self._incoming:
            self._incoming[phi] = dict(zip(phi.blocks, phi.operands, strict=True))
        return self._incoming[phi][predecessor]

    def new_register(self, vt: str, span: Span | None) -> Register:
        register_class = self.context.description.register_class(vt)
        if register_class is None:
            raise error(f"the description has no register class for {vt}", span)
        return self.context.machine.new_register(register_class)

    def new_registers(self, type: ir.Type, span: Span | None) -> list[Register]:
        return [
            self.new_register(each, span)
            for vt, _ in members(self.context.layout, type, span)
            for each in register_types(self.lowering, vt)
        ]
