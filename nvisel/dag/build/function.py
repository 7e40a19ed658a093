"""What the blocks of a function share: machine blocks, the frame, phis and the registers between blocks."""

from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.build.types import members
from nvisel.dag.factory import Lowering
from nvisel.dag.legalize.shapes import register_types
from nvisel.diagnostics import Span, error
from nvisel.ir.cfg import reverse_postorder
from nvisel.ir.loops import NaturalLoop
from nvisel.machinecode import FrameObject, MachineBlock, MachineInstruction, Register


class Ending(NamedTuple):
    """How to end a block that belongs to a lowered switch."""

    start: int
    """The position of its first instruction that stands for the switch."""
    edges: dict[ir.Block, list[ir.Block]]
    """In the switch's own block: for each of the switch's targets, the blocks that now lead there."""
    passed_on: Container[ir.Value]
    value: ir.Value | None


class FunctionState:
    def __init__(self, context: Context, lowering: Lowering) -> None:
        self.context = context
        self.lowering = lowering
        function, machine = context.function, context.machine
        machine.blocks = [MachineBlock(number, block) for number, block in enumerate(function.blocks)]
        self.blocks = dict(zip(function.blocks, machine.blocks, strict=True))
        self.following = dict(pairwise(function.blocks))
        """The next block in the layout."""
        self.endings: dict[ir.Block, Ending] = {}
        """For the blocks of a lowered switch."""
        self.used: set[ir.Value] = set()
        self.exported: set[ir.Value] = set()
        """The values that another block, or a phi, reads."""
        self.registers: dict[ir.Value, list[Register]] = {}
        self.frame_indexes: dict[ir.Value, int] = {}
        self.phis: dict[ir.Value, list[MachineInstruction]] = {}
        self.extensions: dict[Register, tuple[int, int]] = {}
        """The leading zeros and the sign bits that an earlier block knew of what it put in a register."""
        self.jump_tables = 0
        self._incoming: dict[ir.Value, dict[ir.Block, ir.Value]] = {}
        self._find_uses()
        self._lay_out_frame()
        for block, machine_block in self.blocks.items():
            machine_block.successors = [self.blocks[each] for each in dict.fromkeys(block.successors)]
            self._create_registers(block, machine_block)

    @cached_property
    def use_counts(self) -> Counter[ir.Value]:
        return Counter(value for each in self.context.function.instructions() for value in each.operands)

    def blocks_to_select(self) -> Iterator[ir.Block]:
        """The blocks in reverse postorder. A switch is lowered into new blocks when it is reached."""
        function, machine = self.context.function, self.context.machine
        for block in reverse_postorder(function):
            yield from self._lower_switch(block) if block.terminator.opcode == "switch" else (block,)
        if self.endings:
            machine.blocks = machine.blocks[:1]
            while after := self.following.get(machine.blocks[-1].source):
                machine.blocks.append(self.blocks[after])

    @cached_property
    def _loop_of(self) -> dict[ir.Block, NaturalLoop[ir.Block]]:
        """It is first asked for before any switch has been lowered."""
        from nvisel.passes.analysis.shape import Shape

        return (
            Shape(self.context.module, self.context.function).loop_of
            if self.context.options.opt_level
            else {}
        )

    def _lower_switch(self, home: ir.Block) -> list[ir.Block]:
        from nvisel.dag.build.switches import SwitchTree

        switch, start = home.terminator, len(home.instructions) - 1
        loop = self._loop_of.get(home)
        tree = SwitchTree(self.context, home, self.following, loop.blocks if loop else None)
        for block in tree.created:
            self.blocks[block] = MachineBlock(len(self.blocks), block)
            self.endings[block] = Ending(0, {}, tree.passed_on, None)
        self.context.function.blocks += tree.created
        edges: dict[ir.Block, list[ir.Block]] = {target: [] for target in switch.blocks}
        self.endings[home] = Ending(start, edges, tree.passed_on, switch.operands[0])
        for block, weights in tree.weights.items():
            machine_block, total = self.blocks[block], sum(weights.values())
            machine_block.successors = [self.blocks[each] for each in weights]
            for target, weight in weights.items():
                machine_block.weights[self.blocks[target]] = max(weight / total if total > 0 else 0, 2**-31)
                edges.get(target, []).append(block)
        return [home, *tree.selection_order]

    def _find_uses(self) -> None:
        entry, used, exported = self.context.function.blocks[0], self.used, self.exported
        for block in self.blocks:
            local: set[ir.Value] = set(block.instructions)
            if block is entry:
                local.update(self.context.function.arguments)
            read = {value for instruction in block.instructions for value in instruction.operands}
            read.update([each.callee for each in block.instructions if each.callee])
            used |= read
            exported |= read - local
            for phi in block.phis():
                exported.update(phi.operands)
            if block.terminator.opcode == "switch" and isinstance(block.terminator.operands[0], ir.Argument):
                exported.add(block.terminator.operands[0])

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
        for instruction in block.instructions if self.exported else ():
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

    def know_phis(self, block: ir.Block) -> None:
        """Record the leading zeros and sign bits of each phi whose inputs have all been selected."""
        for phi in block.phis():
            for instruction in (
                self.phis.get(phi, ()) if phi.type.kind == "integer" and phi.type.bits <= 64 else ()
            ):
                known = [self.extensions.get(each, (0, 1)) for each in instruction.inputs[::2]]
                if known and len(known) >= len(set(phi.blocks)):
                    zeros, signs = map(min, zip(*known, strict=True))
                    self.extensions[instruction.outputs[0]] = zeros, signs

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
