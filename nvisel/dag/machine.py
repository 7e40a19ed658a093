"""Machine code: what selection fills in and the printer reads.

The DAG builder creates the blocks, the frame, the phis and the registers that live across blocks.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from nvisel import ir
from nvisel.diagnostics import Span
from nvisel.target.model import Instruction, RegisterClass


class Register:
    """A virtual register. Numbers follow the order of creation."""

    __slots__ = ("number", "register_class")

    def __init__(self, number: int, register_class: RegisterClass) -> None:
        self.number = number
        self.register_class = register_class

    def __repr__(self) -> str:
        return f"%{self.number}"


class FrameObject(NamedTuple):
    size: int
    align: int


class MachineInstruction:
    """`opcode` names `instruction`, or is one of PHI, COPY, IMPLICIT_DEF and INLINEASM, which have none.

    The inputs of a PHI are a register and a block in turn.
    """

    __slots__ = ("inputs", "instruction", "node_id", "opcode", "outputs", "span")

    def __init__(
        self,
        opcode: str,
        instruction: Instruction | None,
        outputs: list[Register],
        inputs: list[Any],
        span: Span | None = None,
        node_id: int = -1,
    ) -> None:
        self.opcode = opcode
        self.instruction = instruction
        self.outputs = outputs
        self.inputs = inputs
        self.span = span
        self.node_id = node_id


class MachineBlock:
    __slots__ = ("instructions", "number", "source", "successors")

    def __init__(self, number: int, source: ir.Block) -> None:
        self.number = number
        self.source = source
        self.instructions: list[MachineInstruction] = []
        self.successors: list[MachineBlock] = []

    def __repr__(self) -> str:
        return f"%bb.{self.number}"


class MachineFunction:
    def __init__(self, source: ir.Function) -> None:
        self.source = source
        self.blocks: list[MachineBlock] = []
        self.registers: list[Register] = []
        self.frame: list[FrameObject] = []

    def new_register(self, register_class: RegisterClass) -> Register:
        register = Register(len(self.registers), register_class)
        self.registers.append(register)
        return register
