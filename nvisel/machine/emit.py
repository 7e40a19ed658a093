"""Emission: scheduled nodes in, machine instructions on virtual registers out.

Registers are created in the order in which LLVM creates them, since their numbers show in the PTX.
A value that is copied out of the block is computed straight into the register that it is copied to.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error, not_modelled, note
from nvisel.machinecode import (
    FloatImmediate,
    FrameSlot,
    MachineBlock,
    MachineInstruction,
    Mobility,
    Register,
    SpecialRegister,
)
from nvisel.semantics.valuetypes import CHAIN, GLUE
from nvisel.target.model import RegisterClass

_PINNING = frozenset({"hasSideEffects", "isConvergent", "isTerminator", "mayLoad", "mayStore"})


def _register(leaf: Value) -> Register | SpecialRegister:
    register: Register | str = leaf.register
    return SpecialRegister(register.lower()) if isinstance(register, str) else register


_LEAVES: dict[str, Callable[[Value], object]] = {
    **dict.fromkeys(["BasicBlock", "Constant", "ExternalSymbol", "GlobalAddress"], lambda leaf: leaf.payload),
    "ConstantFP": lambda leaf: FloatImmediate(leaf.type, leaf.number),
    "FrameIndex": lambda leaf: FrameSlot(leaf.number),
    "Register": _register,
}
LEAF_OPERANDS = _LEAVES | {f"Target{opcode}": operand for opcode, operand in _LEAVES.items()}
"""The machine operand for each kind of leaf."""


def emit_block(nodes: Sequence[Node], block: MachineBlock, context: Context) -> None:
    """Append the instructions for `nodes`, which are in scheduled order, to `block`."""
    emitter = _Emitter(block, context)
    emitter.has_copies = not {"CopyToReg", "inlineasm"}.isdisjoint([node.opcode for node in nodes])
    for node in nodes:
        if node.is_machine:
            emitter.machine_node(node)
        elif node.opcode in _SPECIAL_NODES:
            _SPECIAL_NODES[node.opcode](emitter, node)
        elif node.opcode not in ("TokenFactor", "undef"):
            raise not_modelled(f"the unselected node '{node.opcode}' in machine code", node.span)


class _Emitter:
    has_copies: bool

    def __init__(self, block: MachineBlock, context: Context) -> None:
        self.append = block.instructions.append
        self.new_register = context.machine.new_register
        self.description = context.description
        self.operands: dict[Value, Any] = {}
        """The machine operand for each value seen so far."""

    def register_class(self, value: Value) -> RegisterClass:
        found = self.description.register_class(value.type)
        if found is None:
            raise not_modelled(
                f"a value of type {value.type}, which no register class holds", value.node.span
            )
        return found

    def operand(self, value: Value, user: Node) -> Any:
        """The machine operand for a value: its register, or for a leaf its immediate or symbol."""
        found = self.operands.get(value)
        if found is not None:
            return found
        if value.opcode == "undef":
            register = self.new_register(self.register_class(value))
            self.append(MachineInstruction("IMPLICIT_DEF", None, [register], [], user.span, user.id))
            return register
        if value.opcode not in LEAF_OPERANDS:
            raise not_modelled(f"a '{value.opcode}' node as an operand of {user.opcode}", user.span)
        found = self.operands[value] = LEAF_OPERANDS[value.opcode](value)
        return found

    def machine_node(self, node: Node) -> None:
        """Emit one instruction, with a register for each of its results."""
        instruction, known = node.instruction, self.operands
        results = node.results
        outputs = []
        for index, out in enumerate(instruction.outs):
            if out.register_class is None:
                message = f"the result '${out.name}' of {instruction.name} is not a register"
                raise error(message, instruction.span, [note("selected here", node.span)])
            if index < len(results):
                target = _destination(results[index], out.register_class) if self.has_copies else None
                register = known[results[index]] = target or self.new_register(out.register_class)
            else:
                register = self.new_register(out.register_class)
            outputs.append(register)
        inputs = []
        mobility: Mobility = "pure" if _PINNING.isdisjoint(instruction.properties) else "pinned"
        if results[-1].type == GLUE:
            mobility = "ordered"
        for value in node.operands:
            found = known.get(value)
            if found is not None:
                inputs.append(found)
            elif value.type == CHAIN or value.type == GLUE:
                mobility = "ordered"
            else:
                inputs.append(self.operand(value, node))
        self.append(
            MachineInstruction(node.opcode, instruction, outputs, inputs, node.span, node.id, mobility)
        )

    def copy(self, register: Register, value: Value, node: Node) -> None:
        if value.opcode == "undef":
            self.append(MachineInstruction("IMPLICIT_DEF", None, [register], [], node.span, node.id))
        elif (source := self.operand(value, node)) is not register:
            self.append(MachineInstruction("COPY", None, [register], [source], node.span, node.id))

    def copy_to_register(self, node: Node) -> None:
        self.copy(node.operands[1].register, node.operands[2], node)

    def copy_from_register(self, node: Node) -> None:
        self.operands[node] = node.operands[1].register

    def freeze(self, node: Node) -> None:
        """Emit a copy: a register holds one value even if it is undefined, so that freezes it."""
        source = node.operands[0]
        register_class = self.register_class(node)
        register = _destination(node, register_class) or self.new_register(register_class)
        self.operands[node], inputs = register, [self.operand(source, node)]
        self.append(MachineInstruction("COPY", None, [register], inputs, node.span, node.id))

    def inline_asm(self, node: Node) -> None:
        asm = node.asm
        outputs = list(asm.registers[: len(asm.registers) - len(node.operands) + 1])
        inputs: list[Any] = [asm]
        for register, value in zip(asm.registers[len(outputs) :], node.operands[1:], strict=True):
            if register:
                self.copy(register, value, node)
            inputs.append(register or self.operand(value, node))
        self.operands.update(zip(node.results, outputs, strict=False))
        self.append(MachineInstruction("INLINEASM", None, outputs, inputs, node.span, node.id, "ordered"))


_SPECIAL_NODES: dict[str, Callable[[_Emitter, Node], None]] = {
    "CopyFromReg": _Emitter.copy_from_register,
    "CopyToReg": _Emitter.copy_to_register,
    "freeze": _Emitter.freeze,
    "inlineasm": _Emitter.inline_asm,
}


def _destination(value: Value, register_class: RegisterClass) -> Register | None:
    """The register that `value` is last copied to, if any, so that it can be computed straight into it."""
    for user in reversed(value.users):
        register: Register | None = None
        if user.opcode == "CopyToReg":
            register = user.operands[1].register
        elif user.opcode == "inlineasm":
            register = user.asm.registers[-1 - user.operands[::-1].index(value)]
        if register and register.register_class == register_class:
            return register
    return None
