"""The nodes for what touches memory: loads, stores, atomics, allocas and short copies and fills."""

from __future__ import annotations

from collections.abc import Iterator

from nvisel import ir
from nvisel.dag.build.builder import Builder, Built
from nvisel.dag.build.instructions import Build
from nvisel.dag.factory import part_of
from nvisel.dag.node import Memory, Value
from nvisel.diagnostics import not_modelled
from nvisel.passes.pointers import underlying_object
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import CHAIN

_STACK_ALIGN = 8
_LONGEST_UNROLLED_COPY = 65_536


def _access(builder: Builder, instruction: ir.Instruction, pointer: ir.Value, type: ir.Type) -> Memory:
    """Its type is left empty for an aggregate."""
    return Memory(
        "" if type.is_aggregate else builder.vt(type),
        pointer.type.address_space,
        instruction.align or builder.layout.alignment(type),
        volatile="volatile" in instruction.flags,
        invariant="invariant.load" in instruction.metadata,
        ordering=instruction.ordering,
        scope=instruction.scope,
    )


def _load(builder: Builder, instruction: ir.Instruction) -> Built:
    dag, (pointer,) = builder.dag, instruction.operands
    access, address = _access(builder, instruction, pointer, instruction.type), builder.value(pointer)
    is_constant = builder.context.options.opt_level and dag.lowering.is_constant_memory(access.address_space)
    chain = builder.memory_root() if not access.is_simple else dag.entry if is_constant else dag.root
    if access.type:
        loads = [dag.load(access.type, chain, address, access)]
    else:
        loads = [
            dag.load(vt, chain, dag.offset(address, offset), part_of(access, vt, offset))
            for vt, offset in builder.members(instruction.type)
        ]
    if loads and not access.is_simple:
        dag.root = dag.token_factor([load.results[1] for load in loads])
    elif loads and not is_constant:
        builder.pending_loads.append(dag.token_factor([load.results[1] for load in loads]))
    return [*loads]


def _store(builder: Builder, instruction: ir.Instruction) -> None:
    dag, (value, pointer) = builder.dag, instruction.operands
    access, parts = _access(builder, instruction, pointer, value.type), builder.parts(value)
    if access.type:
        address = builder.value(pointer)
        dag.root = dag.store(builder.memory_root(), parts[0], address, access)
    elif parts:
        address, chain = builder.value(pointer), builder.memory_root()
        stores = [
            dag.store(chain, part, dag.offset(address, offset), part_of(access, vt, offset))
            for part, (vt, offset) in zip(parts, builder.members(value.type), strict=True)
        ]
        dag.root = dag.token_factor(stores)


def masked_access(builder: Builder, call: ir.Instruction) -> Value | None:
    """The llvm.masked.load and llvm.masked.store that the target keeps. Their masks are constant."""
    dag, is_store = builder.dag, call.type is ir.VOID
    pointer, (*operands, last) = call.operands[is_store], map(builder.value, call.operands)
    vt = operands[0].type if is_store else last.type
    align = call.argument_attributes[is_store].get("align", 1)
    memory = Memory(vt, pointer.type.address_space, align, invariant="invariant.load" in call.metadata)
    if is_store:
        dag.root = dag.node("masked_store", (CHAIN,), (builder.memory_root(), *operands, last), memory)
        return None
    load = dag.node("masked_load", (vt, CHAIN), (dag.root, *operands), memory)
    builder.pending_loads.append(load.results[1])
    return load if last.opcode == "undef" else dag.select(operands[1], load, last)


def _atomic(builder: Builder, instruction: ir.Instruction, opcode: str, ordering: str) -> Value:
    pointer, value = instruction.operands[:2]
    vt = builder.vt(value.type)
    access = _access(builder, instruction, pointer, value.type)._replace(type=vt, ordering=ordering)
    operands = [builder.memory_root(), *map(builder.value, instruction.operands)]
    node = builder.dag.node(opcode, (vt, CHAIN), operands, access)
    builder.dag.root = node.results[1]
    return node


def _atomicrmw(builder: Builder, instruction: ir.Instruction) -> Value:
    opcode = "atomic_swap" if instruction.operation == "xchg" else f"atomic_load_{instruction.operation}"
    return _atomic(builder, instruction, opcode, instruction.ordering)


def _cmpxchg(builder: Builder, instruction: ir.Instruction) -> Built:
    old = _atomic(builder, instruction, "atomic_cmp_swap", instruction.merged_ordering)
    return [old, builder.dag.setcc(old, old.operands[2], "SETEQ")]


def _fence(builder: Builder, instruction: ir.Instruction) -> None:
    access = Memory("", 0, 1, ordering=instruction.ordering, scope=instruction.scope)
    builder.dag.root = builder.dag.node("atomic_fence", (CHAIN,), (builder.memory_root(),), access)


def _alloca(builder: Builder, instruction: ir.Instruction) -> Value | None:
    if instruction in builder.function.frame_indexes:
        return None
    dag, vt, type = builder.dag, builder.vt(instruction.type), instruction.element_type
    count = dag.resize(builder.value(instruction.operands[0]), vt)
    size = dag.binary("mul", count, builder.layout.size(type))
    size = dag.binary("and", dag.binary("add", size, _STACK_ALIGN - 1), -_STACK_ALIGN)
    align = max(builder.layout.preferred_alignment(type), instruction.align, _STACK_ALIGN)
    operands = builder.memory_root(), size, dag.target_constant(align)
    node = dag.node("dynamic_stackalloc", (vt, CHAIN), operands)
    dag.root = node.results[1]
    return node


def _chunks(builder: Builder, call: ir.Instruction) -> Iterator[tuple[str, int]]:
    """The widest aligned integers that cover the destination of a memcpy, memmove or memset."""
    length = call.operands[2]
    if not isinstance(length, ir.ConstantInt) or length.value > _LONGEST_UNROLLED_COPY:
        raise not_modelled(f"{call.callee_name} with a length that is not a small constant", call.span)
    destination, frame = builder.value(call.operands[0]), builder.context.machine.frame
    if destination.opcode == "FrameIndex" and length.value:  # A whole stack object can be aligned to suit.
        slot, wanted = frame[destination.number], min(8, 1 << length.value.bit_length() - 1)
        frame[destination.number] = slot._replace(align=max(slot.align, wanted))
    offset, width = 0, min(8, _argument_access(builder, call, 0).align)
    while offset < length.value:
        while width > length.value - offset:
            width //= 2
        yield vts.integer(8 * width), offset
        offset += width


def _argument_access(builder: Builder, call: ir.Instruction, index: int) -> Memory:
    align = call.argument_attributes[index].get("align", 1) if call.argument_attributes else 1
    address, is_volatile = builder.value(call.operands[index]), bool(builder.value(call.operands[3]).number)
    offset = 0
    if address.opcode == "add" and address.operands[1].opcode == "Constant":
        address, offset = address.operands[0], address.operands[1].number
    if address.opcode == "FrameIndex":
        align = max(align, ir.common_align(builder.context.machine.frame[address.number].align, offset))
    source = address.payload if index and address.opcode == "GlobalAddress" else None
    is_constant = isinstance(source, ir.GlobalVariable) and source.constant
    space = call.operands[index].type.address_space
    return Memory("", space, align, volatile=is_volatile, invariant=is_constant and not is_volatile)


def copy_memory(builder: Builder, call: ir.Instruction) -> None:
    """memcpy and memmove. The regions of a memmove may overlap, so all its loads come first."""
    dag, chunks = builder.dag, list(_chunks(builder, call))
    destination, source = map(builder.value, call.operands[:2])
    writing, reading = _argument_access(builder, call, 0), _argument_access(builder, call, 1)
    chain, origin = builder.memory_root(), underlying_object(call.operands[1])
    if (
        isinstance(origin, ir.GlobalVariable)
        and "memcpy" in call.callee_name
        and builder.context.options.opt_level
    ):
        reading = reading._replace(invariant=origin.constant)
    loads = [dag.load(vt, chain, dag.offset(source, at), part_of(reading, vt, at)) for vt, at in chunks]
    if loads and "memmove" in call.callee_name:
        chain = dag.token_factor([load.results[1] for load in loads])
    chains: list[Value] = []
    for load, (vt, at) in zip(loads, chunks, strict=True):
        store = dag.store(chain, load, dag.offset(destination, at), part_of(writing, vt, at))
        chains += load.results[1], store
    dag.root = dag.token_factor(chains or [chain])


def set_memory(builder: Builder, call: ir.Instruction) -> None:
    chunks = list(_chunks(builder, call))
    dag, writing = builder.dag, _argument_access(builder, call, 0)
    destination, byte = map(builder.value, call.operands[:2])
    chain, stores = builder.memory_root(), []
    for vt, at in chunks:
        filled = dag.binary("mul", dag.resize(byte, vt), (1 << vts.bits(vt)) // 0xFF)
        stores.append(dag.store(chain, filled, dag.offset(destination, at), part_of(writing, vt, at)))
    dag.root = dag.token_factor([*stores] or [chain])


MEMORY: dict[str, Build] = {
    "load": _load,
    "store": _store,
    "atomicrmw": _atomicrmw,
    "cmpxchg": _cmpxchg,
    "fence": _fence,
    "alloca": _alloca,
}
