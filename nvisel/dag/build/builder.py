"""The state of one block's DAG while it is built: which value stands for which, and the open chains.

Loads need no order among themselves, and copies out of the block need only precede its end. So their
chains wait in lists, and join the root when something must follow them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from nvisel import ir
from nvisel.dag.build.function import FunctionState
from nvisel.dag.build.types import member_count, members, value_type
from nvisel.dag.factory import DAG
from nvisel.dag.folding import FOLDS
from nvisel.dag.legalize.shapes import from_registers, register_types, to_registers
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import not_modelled
from nvisel.machinecode import Register
from nvisel.semantics.valuetypes import CHAIN, bits, is_integer

Built = Value | list[Value]
"""An IR value in the DAG: an aggregate is the list of its members."""


class CallingConvention(Protocol):
    """How the target passes arguments and results."""

    def lower_arguments(self, builder: Builder, used: set[ir.Value]) -> None:
        """Define each argument that is used."""

    def lower_return(self, builder: Builder, instruction: ir.Instruction) -> None:
        """End the block with a `ret`."""

    def lower_call(self, builder: Builder, call: ir.Instruction) -> list[Value]:
        """A call of a function or of inline assembly."""


class Builder:
    def __init__(
        self,
        function: FunctionState,
        block: ir.Block,
        convention: CallingConvention,
        build_expression: Callable[[Builder, ir.ConstantExpression], Built | None],
    ) -> None:
        self.function = function
        self.context = function.context
        self.layout = self.context.layout
        self.block = block
        self.convention = convention
        self.dag = DAG(self.context, function.lowering, FOLDS)
        self.values: dict[ir.Value, Built] = {}
        self.pending_loads: list[Value] = []
        self.pending_exports: list[Value] = []
        self._build_expression = build_expression

    def vt(self, type: ir.Type) -> str:
        return value_type(self.layout, type, self.dag.span)

    def members(self, type: ir.Type) -> list[tuple[str, int]]:
        return members(self.layout, type, self.dag.span)

    def value(self, value: ir.Value) -> Value:
        """The node for a scalar or vector IR value."""
        built = self.values.get(value) or self._import(value)
        return built[0] if isinstance(built, list) else built

    def parts(self, value: ir.Value) -> list[Value]:
        """The nodes for any IR value, one for each member of an aggregate."""
        built = self.values[value] if value in self.values else self._import(value)
        return built if isinstance(built, list) else [built]

    def _import(self, value: ir.Value) -> Built:
        """Make the nodes for a constant, an alloca, or a value that another block left in registers."""
        built: Built
        if isinstance(value, ir.Constant):
            built = self._constant(value)
        elif value in self.function.frame_indexes:
            built = self.dag.leaf("FrameIndex", self.vt(value.type), self.function.frame_indexes[value])
        elif value in self.function.registers:
            built = self._read_registers(value)
        else:
            raise not_modelled(f"an operand of type {value.type}", self.dag.span)
        self.values[value] = built
        return built

    def _constant(self, constant: ir.Constant) -> Built:
        dag, type = self.dag, constant.type
        if isinstance(constant, ir.ConstantInt):
            return dag.constant(constant.value, self.vt(type))
        if isinstance(constant, ir.ConstantFloat):
            vt = self.vt(type)
            return dag.constant(constant.bits, vt) if is_integer(vt) else dag.float_bits(constant.bits, vt)
        if isinstance(constant, ir.GlobalValue):
            return dag.leaf("GlobalAddress", self.vt(type), constant)
        if isinstance(constant, ir.ConstantExpression):
            built = self._build_expression(self, constant)
            assert built is not None
            return built
        if isinstance(constant, ir.Undef):
            return [dag.undef(vt) for vt, _ in self.members(type)]
        if isinstance(constant, ir.Zero):
            return [dag.integer(0, vt) if is_integer(vt) else dag.real(0, vt) for vt, _ in self.members(type)]
        self.members(type)  # Refuses what is too large.
        elements = [ir.element_of(constant, index) for index in range(type.count or len(type.fields))]
        parts = [part for element in elements if element for part in self.parts(element)]
        return dag.vector(parts) if type.kind == "vector" else parts

    # Registers

    def read_register(self, register: Register, vt: str, chain: Value | None = None) -> Value:
        value = self._copy_from(register, vt, chain or self.dag.entry)
        dag = self.dag
        zeros, signs = self.function.extensions.get(register, (0, 1))
        if zeros == bits(vt):
            return dag.constant(0, vt)
        if zeros:
            return dag.with_width("assertzext", value, bits(vt) - zeros)
        return dag.with_width("assertsext", value, bits(vt) - signs + 1) if signs > 1 else value

    def _copy_from(self, register: Register, vt: str, chain: Value) -> Node:
        return self.dag.node("CopyFromReg", (vt, CHAIN), (chain, self.dag.leaf("Register", vt, register)))

    def _read_registers(self, value: ir.Value) -> list[Value]:
        """Read a value's registers. As in LLVM the reads are chained, which affects the schedule."""
        registers, parts = iter(self.function.registers[value]), []
        chain: Value = self.dag.entry
        for vt, _ in self.members(value.type):
            read = []
            for each, register in zip(register_types(self.dag.lowering, vt), registers, strict=False):
                read.append(self.read_register(register, each, chain))
                chain = self._copy_from(register, each, chain).results[1]
            parts.append(from_registers(self.dag, read, vt))
        return parts

    def export(self, value: ir.Value, registers: Sequence[Register]) -> None:
        """Copy a value into its virtual registers, for other blocks to read."""
        if not member_count(value.type):
            return
        dag = self.dag
        held = [each for part in self.parts(value) for each in to_registers(dag, part)]
        copies = [
            dag.node("CopyToReg", (CHAIN,), (dag.entry, dag.leaf("Register", each.type, register), each))
            for register, each in zip(registers, held, strict=True)
        ]
        self.pending_exports.append(dag.token_factor(copies))

    # Chains

    def _join(self, pending: list[Value]) -> Value:
        dag = self.dag
        if pending:
            root = dag.root
            if all(chain.operands[0] is not root for chain in pending):
                pending.append(root)
            dag.root = dag.token_factor(pending)
            pending.clear()
        return dag.root

    def memory_root(self) -> Value:
        """The chain for something that must follow every load so far."""
        return self._join(self.pending_loads)

    def control_root(self) -> Value:
        """The chain for something that ends the block."""
        return self._join(self.pending_exports)
