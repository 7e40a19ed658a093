"""A call: declare and store each parameter, call, and load the result, all within one scope.

A description with instructions of its own for those stores and loads gets every step glued to the next.
Any other gets ordinary stores and loads in the param space, which only chains hold in order.
"""

from __future__ import annotations

from collections.abc import Sequence

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.legalize.shapes import pack, promoted_type
from nvisel.dag.node import Memory, Node, Value
from nvisel.diagnostics import not_modelled
from nvisel.nvptx import abi
from nvisel.nvptx.lowering.memory import in_register
from nvisel.nvptx.lowering.parameters import (
    Slot,
    as_extended,
    extension_of,
    from_slots,
    groups,
    is_extended,
    is_widened,
    slots,
    stored_type,
    to_slots,
)
from nvisel.nvptx.refusal import require
from nvisel.nvptx.release import release_of
from nvisel.semantics import spaces
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits, integer, lanes, scalar, store_bytes, vector

_Store = tuple[int, list[Value], str, Memory]
"""An offset in a parameter, the values, their extension and the access."""


def _vector_suffix(count: int) -> str:
    return f"V{count}" if count > 1 else ""


class _CallSequence:
    """The nodes of one call, from callseq_start to callseq_end, each glued to the last."""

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

    def _read_byval(self, pointer: ir.Value, layout: list[Slot], align: int, stated: int) -> list[Value]:
        dag, address, space = self.dag, self.builder.value(pointer), pointer.type.address_space
        if address.opcode == "FrameIndex":
            address, space = dag.address_space_cast(address, spaces.GENERIC, spaces.LOCAL), spaces.LOCAL
        elif address.opcode == "addrspacecast" and address.spaces[1] == spaces.GENERIC:
            address, space = address.operands[0], address.spaces[0]
        return self._read(address, space, layout, align, stated)

    def _read(self, address: Value, space: int, layout: list[Slot], align: int, stated: int) -> list[Value]:
        dag = self.dag
        return [
            dag.load(vt, self.before, dag.offset(address, at), Memory(vt, space, ir.common_align(align, at)))
            for vt, at in layout
        ]

    def pass_argument(self, index: int, argument: ir.Value) -> None:
        builder, dag, call = self.builder, self.dag, self.call
        attributes = call.argument_attributes[index] if call.argument_attributes else {}
        direct = _direct_callee(call)
        attributes = {**(direct.arguments[index].attributes if direct else {}), **attributes}
        type = attributes.get("byval", argument.type)
        layout = slots(builder, type)
        if "byval" in attributes:
            stated = attributes.get("alignstack") or attributes.get("align") or builder.layout.alignment(type)
            align = abi.byval_align(direct, type, stated, builder.context)
            values = self._read_byval(argument, layout, align, stated)
        else:
            align = abi.call_argument_align(call, type, index, builder.context)
            values = [
                each
                for part in builder.parts(argument)
                for each in to_slots(dag, part, extension_of(attributes))
            ]
        self.declare(f"param{index}", type, align, "byval" in attributes or abi.passed_as_array(type))
        align = 4 if is_widened(argument.type) else align
        for group in groups(layout, align):
            vt, offset = layout[group.start]
            stored = "i32" if is_widened(argument.type) else stored_type(vt)
            memory = Memory(stored, spaces.PARAM, ir.common_align(align, offset))
            extension = extension_of(attributes)
            if extension == "any" and vt != "i1" and bits(vt) % 8:
                extension = "zero"  # The callee takes the last byte's spare bits for zeros; llc leaves junk.
            self._store(index, offset, values[group.start : group.stop], extension, memory)

    def declare_extra_arguments(self, index: int) -> list[_Store]:
        """Declare one array for the variadic arguments, from `index` on, and return the stores to make."""
        builder, call, stores, end = self.builder, self.call, [], 0
        for argument, attributes in zip(call.operands[index:], call.argument_attributes[index:], strict=True):
            if "byval" in attributes:
                raise not_modelled(
                    "a byval argument for '...' in a module without an NVPTX triple", call.span
                )
            extension = extension_of(attributes)
            values = [
                each for part in builder.parts(argument) for each in to_slots(self.dag, part, extension)
            ]
            for value, (vt, _) in zip(values, slots(builder, argument.type), strict=True):
                start = ir.align_to(end, store_bytes(stored_type(vt)))
                stored = "i32" if is_widened(argument.type) else stored_type(vt)
                stores.append((start, [value], extension, Memory(stored, spaces.PARAM, store_bytes(stored))))
                end = start + store_bytes(stored)
        self.declare(f"param{index}", ir.array_type(ir.I8, end), abi.VARIADIC_ALIGN, as_array=True)
        return stores

    def pass_arguments(self, fixed: int) -> None:
        for index, argument in enumerate(self.call.operands[:fixed]):
            self.pass_argument(index, argument)
        for store in self.declare_extra_arguments(fixed) if self.call.operands[fixed:] else ():
            self._store(fixed, *store)

    def _store(self, index: int, offset: int, values: list[Value], extension: str, memory: Memory) -> None:
        dag, count = self.dag, len(values)
        together = [dag.resize(each, in_register(memory.type), extension) for each in values]
        if count > 1 or memory.align >= store_bytes(memory.type):
            opcode = f"NVPTXISD::StoreParam{_vector_suffix(count)}"
            self.step(opcode, index, offset, *together, memory=memory)
            return
        for at in range(store_bytes(values[0].type)):
            byte = dag.shift("srl", dag.as_integer(together[0]), 8 * at)
            self.step("NVPTXISD::StoreParam", index, offset + at, byte, memory=Memory("i8", spaces.PARAM, 1))

    def state_prototype(self, text: Value) -> None:
        self.step("NVPTXISD::CallPrototype", text)

    def transfer(self, *operands: Value | int) -> None:
        self.step("NVPTXISD::CALL", *operands)

    def close(self, *marks: Value) -> None:
        self.step("callseq_end", *marks)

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
            is_misaligned = ir.common_align(align, offset) < store_bytes(stored)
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
        whole = integer(8 * len(values))
        joined: Value = dag.constant(0, whole)
        for at, byte in enumerate(values):
            joined = dag.binary(
                "or", joined, dag.shift("shl", dag.binary("and", dag.resize(byte, whole), 0xFF), 8 * at)
            )
        return dag.bitcast(dag.resize(joined, integer(bits(vt))), vt)


class _ChainedSequence(_CallSequence):
    """A call whose parameters move by ordinary stores and loads. Only its declarations are glued."""

    def __init__(self, builder: Builder, call: ir.Instruction) -> None:
        super().__init__(builder, call)
        self.start, self.pending = self.chain, [self.chain]

    def _join(self, opcode: str, types: tuple[str, ...], operands: Sequence[Value | int]) -> None:
        values = [self.dag.constant(each, "i32") if isinstance(each, int) else each for each in operands]
        self.chain = self.dag.node(opcode, types, (self.dag.token_factor(self.pending), *values))
        self.pending = [self.chain]

    def declare(self, name: str, type: ir.Type, align: int, as_array: bool) -> None:
        self.chain = self.start
        super().declare(name, type, align, as_array)
        self.pending.append(self.chain)

    def pass_arguments(self, fixed: int) -> None:
        """As in the base class, but the array of variadic arguments is declared first."""
        stores = self.declare_extra_arguments(fixed) if self.call.operands[fixed:] else []
        declared = self.chain
        for index, argument in enumerate(self.call.operands[:fixed]):
            self.pass_argument(index, argument)
        self.chain = declared
        for store in stores:
            self._store(fixed, *store)

    def _load_together(self, chain: Value, address: Value, count: int, memory: Memory) -> list[Value]:
        dag, vt = self.dag, memory.type
        whole = vector(count * lanes(vt), scalar(vt)) if count > 1 else vt
        load = dag.load(whole, chain, address, memory._replace(type=whole))
        if chain is not self.before:
            self.pending.append(load.results[1])
        return pack(dag, dag.lanes(load), [vt] * count) if count > 1 else [load]

    def _read(self, address: Value, space: int, layout: list[Slot], align: int, stated: int) -> list[Value]:
        """The parameter may have been given a greater alignment than the memory that it is copied from."""
        values: list[Value] = []
        for group in groups(layout, align):
            vt, offset = layout[group.start]
            memory = Memory(stored_type(vt), space, ir.common_align(stated, offset))
            values += self._load_together(self.before, self.dag.offset(address, offset), len(group), memory)
        return values

    def _place(self, name: str, offset: int) -> Value:
        return self.dag.offset(self.dag.leaf("ExternalSymbol", "i32", name), offset)

    def _store(self, index: int, offset: int, values: list[Value], extension: str, memory: Memory) -> None:
        dag = self.dag
        value, *others = (dag.resize(each, memory.type, extension) for each in values)
        if others:
            value = dag.vector([lane for each in (value, *others) for lane in dag.lanes(each)])
        place = self._place(f"param{index}", offset)
        self.pending.append(dag.store(self.chain, value, place, memory._replace(type=value.type)))

    def state_prototype(self, text: Value) -> None:
        self.pending.append(self.dag.node("NVPTXISD::CallPrototype", (CHAIN,), (self.start, text)))

    def transfer(self, *operands: Value | int) -> None:
        self._join("NVPTXISD::CALL", (CHAIN,), operands)

    def load_result(self, layout: list[Slot], align: int) -> list[list[Value]]:
        loaded: list[Value] = []
        for group in groups(layout, align):
            vt, offset = layout[group.start]
            memory = Memory(stored_type(vt), spaces.PARAM, ir.common_align(align, offset))
            if is_widened(self.call.type):
                memory = Memory("i32", spaces.PARAM, 4)
            loaded += self._load_together(self.chain, self._place("retval0", offset), len(group), memory)
        return [[self.dag.resize(each, in_register(each.type), "any")] for each in loaded]

    def close(self, *marks: Value) -> None:
        self._join("callseq_end", (CHAIN, GLUE), marks)


def _is_indirect(call: ir.Instruction) -> bool:
    callee = call.callee
    return not isinstance(callee, ir.GlobalValue) or callee.value_type is not call.signature


def _direct_callee(call: ir.Instruction) -> ir.Function | None:
    return call.callee if isinstance(call.callee, ir.Function) and not _is_indirect(call) else None


def lower_call(builder: Builder, call: ir.Instruction) -> list[Value]:
    assert call.callee is not None
    dag, context = builder.dag, builder.context
    if "NVPTXISD::DeclareRet" in context.description.roots:
        raise not_modelled("a call in a description that prints one a piece at a time", call.span)
    callee, is_indirect = builder.value(call.callee), _is_indirect(call)
    for argument in call.operands:
        builder.parts(argument)  # What comes from other blocks is read before the sequence starts.
    sequence = (
        _CallSequence if release_of(context.description).has_parameter_instructions else _ChainedSequence
    )(builder, call)
    fixed = len(call.signature.fields)
    if call.signature.variadic:
        message = "this target has no parameter for '...'"
        require(context.subtarget, lambda t: t.ptx >= 60 and t.sm >= 30, message, call.span, "variadic call")
    sequence.pass_arguments(fixed)
    layout, align = slots(builder, call.type), 1
    if layout:
        align = abi.call_argument_align(call, call.type, abi.RESULT, context)
        sequence.declare("retval0", call.type, align, abi.passed_as_array(call.type))
    if is_indirect:
        prototype = abi.call_prototype(call, sequence.number, context)
        sequence.state_prototype(dag.leaf("TargetExternalSymbol", "i32", prototype))
        if callee.opcode == "GlobalAddress" and not isinstance(sequence, _ChainedSequence):
            # An indirect call takes a register. The later form's patterns see to that themselves.
            held = builder.function.new_register(callee.type, call.span)
            register = dag.leaf("Register", callee.type, held)
            copy = dag.node("CopyToReg", (CHAIN,), (dag.entry, register, callee))
            callee = dag.node("CopyFromReg", (callee.type, CHAIN), (copy, register))
    declared = call.callee.attributes if isinstance(call.callee, ir.Function) else {}
    is_convergent = "convergent" in call.attributes or "convergent" in declared
    counts = int(bool(layout)), min(len(call.operands), fixed + 1)
    number = sequence.number
    sequence.transfer(is_convergent, is_indirect, *counts, callee, number if is_indirect else 0)
    loaded = sequence.load_result(layout, align)
    sequence.close(dag.target_constant(number), dag.target_constant(number + 1))
    dag.root = sequence.chain
    direct = _direct_callee(call)
    extension = extension_of({**(direct.result_attributes if direct else {}), **call.result_attributes})
    if is_extended(call.type, extension):
        whole = sequence.outlive(loaded[0], promoted_type(call.type.name))
        return [dag.resize(as_extended(dag, whole, call.type, extension), call.type.name)]
    values = [sequence.outlive(each, slot.vt) for each, slot in zip(loaded, layout, strict=True)]
    return from_slots(builder, values, call.type)
