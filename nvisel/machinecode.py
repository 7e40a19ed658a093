"""Machine code: what selection fills in and the printer reads.

The DAG builder creates the blocks, the frame, the phis and the registers that live across blocks.

An instruction's input is a Register, an integer, a FloatImmediate, a string (a symbol, printed as it
is), an IR global, a MachineBlock, a FrameSlot or a SpecialRegister.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from nvisel import ir
from nvisel.diagnostics import Span
from nvisel.target.model import Instruction, RegisterClass

Mobility = Literal["pure", "load", "pinned", "ordered"]
"""How an instruction may be moved: wherever its inputs allow; not past an ordered one; not at all;
not at all, and no load may pass it. Only the first two kinds are dropped when their results are unused."""


class Register:
    """A virtual register. Numbers follow the order of creation."""

    __slots__ = ("number", "register_class")

    def __init__(self, number: int, register_class: RegisterClass) -> None:
        self.number = number
        self.register_class = register_class

    def __repr__(self) -> str:
        return f"%{self.number}"


class SpecialRegister(NamedTuple):
    """A register that PTX or the function's prologue defines, by its name without the `%`."""

    name: str


class FloatImmediate(NamedTuple):
    type: str
    bits: int


class FrameSlot(NamedTuple):
    """The address of a function's FrameObject, until the frame is laid out."""

    number: int


class FrameObject(NamedTuple):
    size: int
    """Negative for a dynamic allocation, which asks only for the alignment."""
    align: int


class MachineInstruction:
    """`opcode` names `instruction`, or is one of PHI, COPY, IMPLICIT_DEF and INLINEASM, which have none.

    The inputs of a PHI are a register and a block in turn. Those of an INLINEASM follow its InlineAsm.
    """

    __slots__ = ("inputs", "instruction", "is_moved", "mobility", "node_id", "opcode", "outputs", "span")

    def __init__(
        self,
        opcode: str,
        instruction: Instruction | None,
        outputs: list[Any],
        inputs: list[Any],
        span: Span | None = None,
        node_id: int = -1,
        mobility: Mobility = "pure",
    ) -> None:
        self.opcode = opcode
        self.instruction = instruction
        self.outputs = outputs
        self.inputs = inputs
        self.span = span
        self.node_id = node_id
        self.mobility = mobility
        self.is_moved = False
        """Whether it has left its block, and with that its place in the line table."""

    def clone(self, outputs: list[Any]) -> "MachineInstruction":
        return MachineInstruction(
            self.opcode, self.instruction, outputs, list(self.inputs), self.span, self.node_id, self.mobility
        )

    def has(self, name: str) -> bool:
        """Whether the description gives the instruction a property, such as `isTerminator`."""
        return self.instruction is not None and name in self.instruction.properties


class MachineBlock:
    __slots__ = ("instructions", "number", "rewired", "source", "successors", "weights")

    def __init__(self, number: int, source: ir.Block) -> None:
        self.number = number
        self.source = source
        self.instructions: list[MachineInstruction] = []
        self.successors: list[MachineBlock] = []
        self.rewired = 0
        """Higher for a block that got its successors later than selection, and than other blocks."""
        self.weights: dict[MachineBlock, float] = {}
        """The probability of going to each successor, once a machine pass has estimated it."""

    def __repr__(self) -> str:
        return f"%bb.{self.number}"

    def holds(self, opcode: str) -> bool:
        return opcode in map(attrgetter("opcode"), self.instructions)


class MachineFunction:
    def __init__(self, source: ir.Function) -> None:
        self.source = source
        self.blocks: list[MachineBlock] = []
        self.registers: list[Register] = []
        self.frame: list[FrameObject] = []
        self.depot = FrameObject(0, 1)
        """The whole frame, once it is laid out."""
        self.image_handles: set[str] = set()
        """The parameters that texture and surface instructions name directly."""

    def new_register(self, register_class: RegisterClass) -> Register:
        register = Register(len(self.registers), register_class)
        self.registers.append(register)
        return register

    def instructions(self) -> list[MachineInstruction]:
        return [each for block in self.blocks for each in block.instructions]

    def erase(self, is_unwanted: Callable[[MachineInstruction], object]) -> None:
        for block in self.blocks:
            block.instructions = [each for each in block.instructions if not is_unwanted(each)]
