"""A call: declare and store each parameter, call, and load the result, all glued into one sequence."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.factory import common_align
from nvisel.dag.legalize.shapes import join_integers
from nvisel.dag.node import Memory, Node, Value
from nvisel.nvptx import abi, spaces
from nvisel.nvptx.lowering.memory import in_register
from nvisel.nvptx.lowering.parameters import (
    Slot,
    extension_of,
    from_slots,
    groups,
    is_widened,
    slots,
    stored_type,
    to_slots,
)
from nvisel.target.valuetypes import CHAIN, GLUE, bits, integer, store_bytes


def _vector_suffix(count: int) -> str:
    return f"V{count}" if count > 1 else ""


class _CallSequence:
    def __init__(self, builder: Builder, call: ir.Instruction) -> None:
        self.builder, self.call, self.dag = builder, call, builder.dag
        self.number = next(builder.context.call_numbers)
        self.before = builder.memory_root()
        marks = self.dag.target_constant(self.number), self.dag.target_constant(0)
        self.chain, self.glue = self.dag.node("callseq_start", (CHAIN, GLUE), (self.before, *marks)).results

    def step(
        self, opcode: str, *operands: Value | int, results: Sequence[str] = (), memory: Memory | None = None
    ) -> Node:
        """Add a node to the sequence. An integer operand is an i32."""
        values = [self.dag.constant(each, "i32") if isinstance(each, int) else each for each in operands]
        node = self.dag.node(opcode, (*results, CHAIN, GLUE), (self.chain, *values, self.glue), memory)
        self.chain, self.glue = node.results[-2:]
        return node

    def declare(self, name: str, type: ir.Type, align: int, as_array: bool) -> None:
        symbol, layout = self.dag.leaf("ExternalSymbol", "i32", name), self.builder.layout
        if as_array:
            self.step("NVPTXISD::DeclareArrayParam", symbol, align, layout.size(type))
        else:
            self.step("NVPTXISD::DeclareScalarParam", symbol, abi.promoted_bits(8 * layout.size(type)))

    def _read_byval(self, pointer: ir.Value, layout: list[Slot], align: int) -> list[Value]:
        dag, address, space = self.dag, self.builder.value(pointer), pointer.type.address_space
        if address.opcode == "FrameIndex":
            address, space = dag.address_space_cast(address, spaces.GENERIC, spaces.LOCAL), spaces.LOCAL
        elif address.opcode == "addrspacecast" and address.payload[1] == spaces.GENERIC:
            address, space = address.operands[0], address.payload[0]
        return [
            dag.load(vt, self.before, dag.offset(address, at), Memory(vt, space, common_align(align, at)))
            for vt, at in layout
        ]

    def pass_argument(self, index: int, argument: ir.Value) -> None:
        builder, dag, call = self.builder, self.dag, self.call
        attributes = call.argument_attributes[index] if call.argument_attributes else {}
        direct = call.callee if isinstance(call.callee, ir.Function) and not _is_indirect(call) else None
        attributes = {**(direct.arguments[index].attributes if direct else {}), **attributes}
        type = attributes.get("byval", argument.type)
        layout = slots(builder, type)
        if "byval" in attributes:
            stated = attributes.get("alignstack") or attributes.get("align") or builder.layout.alignment(type)
            align = abi.byval_align(direct, type, stated, builder.context)
            values = self._read_byval(argument, layout, align)
        else:
            align = abi.call_argument_align(call, type, index, builder.context)
            values = [each for part in builder.parts(argument) for each in to_slots(dag, part)]
        self.declare(f"param{index}", type, align, "byval" in attributes or abi.passed_as_array(type))
        for group in groups(layout, align):
            vt, offset = layout[group.start]
            stored = "i32" if is_widened(argument.type) else stored_type(vt)
            together = [dag.resize(values[at], in_register(stored), extension_of(attributes)) for at in group]
            if len(group) == 1 and common_align(align, offset) < store_bytes(stored_type(vt)):
                self._store_bytes(index, offset, dag.as_integer(together[0]), store_bytes(vt))
            else:
                opcode = f"NVPTXISD::StoreParam{_vector_suffix(len(group))}"
                self.step(opcode, index, offset, *together, memory=Memory(stored, spaces.PARAM, align))

    def _store_bytes(self, index: int, offset: int, value: Value, count: int) -> None:
        for at in range(count):
            byte = self.dag.shift("srl", value, 8 * at)
            self.step("NVPTXISD::StoreParam", index, offset + at, byte, memory=Memory("i8", spaces.PARAM, 1))

    def _load(self, stored: str, count: int, offset: int) -> list[Value]:
        opcode = f"NVPTXISD::LoadParam{_vector_suffix(count)}"
        memory = Memory(stored, spaces.PARAM, 1)
        load = self.step(opcode, 1, offset, results=[in_register(stored)] * count, memory=memory)
        return load.results[:count]

    def load_result(self, layout: list[Slot], align: int) -> list[list[Value]]:
        """For each slot, its value, or its bytes if it is misaligned."""
        loaded: list[list[Value]] = []
        for group in groups(layout, align):
            vt, offset = layout[group.start]
            stored = "i32" if is_widened(self.call.type) else stored_type(vt)
            is_misaligned = common_align(align, offset) < store_bytes(stored)
            if len(group) == 1 and self.call.type.is_aggregate and is_misaligned:
                loaded.append([self._load("i8", 1, offset + at)[0] for at in range(store_bytes(stored))])
            else:
                loaded += [[value] for value in self._load(stored, len(group), offset)]
        return loaded

    def outlive(self, loaded: list[Value], vt: str) -> Value:
        """A ProxyReg ties what was loaded to the end of the sequence, so that the call is not dropped."""
        dag = self.dag
        values = [dag.op("NVPTXISD::ProxyReg", each.type, self.chain, each) for each in loaded]
        if len(values) == 1:
            return dag.resize(values[0], vt)
        joined = join_integers(dag, [dag.resize(each, "i8") for each in values], integer(8 * len(values)))
        return dag.bitcast(dag.resize(joined, integer(bits(vt))), vt)


def _is_indirect(call: ir.Instruction) -> bool:
    callee = call.callee
    return not isinstance(callee, ir.GlobalValue) or callee.value_type is not call.signature


def lower_call(builder: Builder, call: ir.Instruction) -> list[Value]:
    assert call.callee is not None
    dag, context = builder.dag, builder.context
    callee, is_indirect = builder.value(call.callee), _is_indirect(call)
    for argument in call.operands:
        builder.parts(argument)  # What comes from other blocks is read before the sequence starts.
    sequence = _CallSequence(builder, call)
    for index, argument in enumerate(call.operands):
        sequence.pass_argument(index, argument)
    layout, align = slots(builder, call.type), 1
    if layout:
        align = abi.call_argument_align(call, call.type, abi.RESULT, context)
        sequence.declare("retval0", call.type, align, abi.passed_as_array(call.type))
    if is_indirect:
        prototype = abi.call_prototype(call, sequence.number, context)
        sequence.step("NVPTXISD::CallPrototype", dag.leaf("TargetExternalSymbol", "i32", prototype))
        if callee.opcode == "GlobalAddress":  # An indirect call takes a register, not a name.
            held = builder.function.new_register(callee.type, call.span)
            register = dag.leaf("Register", callee.type, held)
            copy = dag.node("CopyToReg", (CHAIN,), (dag.entry, register, callee))
            callee = dag.node("CopyFromReg", (callee.type, CHAIN), (copy, register))
    declared = call.callee.attributes if isinstance(call.callee, ir.Function) else {}
    is_convergent = "convergent" in call.attributes or "convergent" in declared
    counts = int(bool(layout)), len(call.operands)
    number = sequence.number
    sequence.step("NVPTXISD::CALL", is_convergent, is_indirect, *counts, callee, number if is_indirect else 0)
    loaded = sequence.load_result(layout, align)
    sequence.step("callseq_end", dag.target_constant(number), dag.target_constant(number + 1))
    dag.root = sequence.chain
    values = [sequence.outlive(each, slot.vt) for each, slot in zip(loaded, layout, strict=True)]
    return from_slots(builder, values, call.type)
