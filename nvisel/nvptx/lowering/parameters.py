"""A function's own parameters and result, which are loads and stores in the param address space."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.factory import DAG
from nvisel.dag.legalize.shapes import cut_integer, join_integers, pack, promoted_type, unpack
from nvisel.dag.node import Memory, Value
from nvisel.diagnostics import error
from nvisel.nvptx import abi
from nvisel.nvptx.release import release_of
from nvisel.semantics import spaces
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import CHAIN, bits, store_bytes

_WHOLE = frozenset(("i16", "i32", "i64", "f16", "bf16", "f32", "f64", "v2f16", "v2bf16"))
"""Most parameters have one of these types, which one plain load reads."""


class Slot(NamedTuple):
    """One register's worth of a parameter, and where it lies."""

    vt: str
    offset: int


def _passes_registers(dag: DAG) -> bool:
    return release_of(dag.context.description).passes_whole_registers


def _slot_types(dag: DAG, vt: str) -> list[str]:
    if not vts.is_vector(vt):
        if bits(vt) > 64:
            return ["i64"] * -(-bits(vt) // 64)
        is_odd = vts.is_integer(vt) and bits(vt) not in (1, 8, 16, 32, 64)
        return [promoted_type(vt) if is_odd and _passes_registers(dag) else vt]
    count, element = vts.lanes(vt), vts.scalar(vt)
    if vt == "v3i8" or (count == 4 and 1 < bits(element) < 8 and _passes_registers(dag)):
        return ["v4i8"]
    for packed in (vts.vector(2, element), vts.vector(4, element)):
        if dag.lowering.is_legal_type(packed) and count & count - 1 == 0 and count >= vts.lanes(packed):
            return [packed] * (count // vts.lanes(packed))
    return _slot_types(dag, element) * count


def slots(builder: Builder, type: ir.Type) -> list[Slot]:
    return [
        Slot(vt, start + index * store_bytes(vt))
        for member, start in builder.members(type)
        for index, vt in enumerate(_slot_types(builder.dag, member))
    ]


def to_slots(dag: DAG, value: Value, extension: str = "any") -> list[Value]:
    types = _slot_types(dag, value.type)
    if types[0] == value.type:
        return [value]
    if vts.is_vector(types[0]):
        return pack(dag, [dag.resize(lane, vts.scalar(types[0]), "any") for lane in dag.lanes(value)], types)
    if vts.is_vector(value.type):
        return [each for lane in dag.lanes(value) for each in to_slots(dag, lane)]
    return cut_integer(dag, value, 64, len(types)) if types[1:] else [dag.resize(value, types[0], extension)]


def from_slots(builder: Builder, values: Sequence[Value], type: ir.Type) -> list[Value]:
    dag, remaining = builder.dag, iter(values)

    def take(vt: str) -> Value:
        if vts.is_vector(vt) and vts.scalar_bits(vt) > 64:
            return dag.vector([take(vts.scalar(vt)) for _ in range(vts.lanes(vt))])
        taken = [next(remaining) for _ in _slot_types(dag, vt)]
        if taken[0].type == vt:
            return taken[0]
        if not vts.is_vector(vt):
            return join_integers(dag, taken, vt)
        return dag.resize(unpack(dag, taken, vts.with_scalar(vt, vts.scalar(taken[0].type))), vt)

    return [take(vt) for vt, _ in builder.members(type)]


def groups(layout: Sequence[Slot], align: int) -> Iterator[range]:
    """The slots that one access moves together: two or four alike, adjacent, aligned and within 16 bytes."""
    start = 0
    while start < len(layout):
        vt, offset = layout[start]
        size, count = store_bytes(vt), 1
        for tried in (2, 4):
            if start + tried > len(layout):
                break
            adjacent = [Slot(vt, offset + at * size) for at in range(tried)]
            total = tried * size
            if total in (2, 4, 8, 16) and ir.common_align(align, offset) >= total:
                count = tried if layout[start : start + tried] == adjacent else count
        yield range(start, start + count)
        start += count


def extension_of(attributes: Mapping[str, Any]) -> str:
    return "sign" if "signext" in attributes else "zero" if "zeroext" in attributes else "any"


def stored_type(vt: str) -> str:
    """An integer is stored in a power of two of bytes."""
    if vts.is_vector(vt) or not vts.is_integer(vt):
        return vt
    return vts.integer(max(8, 1 << (bits(vt) - 1).bit_length()))


def is_widened(type: ir.Type) -> bool:
    """A scalar narrower than 32 bits crosses a call as an i32."""
    return type.kind == "integer" and type.bits < 32


def is_extended(type: ir.Type, extension: str) -> bool:
    """Whether the other side of a call has filled the register, as `signext` and `zeroext` promise."""
    return extension != "any" and type.kind == "integer" and 1 < type.bits < 64


def as_extended(dag: DAG, value: Value, type: ir.Type, extension: str) -> Value:
    wide = dag.resize(value, promoted_type(type.name), extension)
    return dag.resize(dag.with_width(f"assert{extension[0]}ext", wide, type.bits), value.type)


@cache
def _parameter_access(vt: str, align: int) -> Memory:
    return Memory(vt, spaces.PARAM, align, invariant=True)


def _load_parameter(builder: Builder, argument: ir.Argument, symbol: Value) -> list[Value]:
    dag, function = builder.dag, builder.context.function
    align = abi.argument_align(function, argument.type, argument.index, builder.context)
    extension = extension_of(argument.attributes)
    if extension == "any" and not argument.type.is_aggregate and (vt := builder.vt(argument.type)) in _WHOLE:
        load = dag.node("load", (vt, CHAIN), (dag.entry, symbol), _parameter_access(vt, align))
        load.order = argument.index + 1
        return [load]
    layout = slots(builder, argument.type)
    values: list[Value] = []
    for group in groups(layout, align):
        vt, offset = layout[group.start]
        each = "i8" if vt == "i1" else vt
        whole = vts.vector(len(group) * vts.lanes(each), vts.scalar(each)) if len(group) > 1 else each
        memory = _parameter_access(whole, ir.common_align(align, offset))
        load = dag.load(whole, dag.entry, dag.offset(symbol, offset), memory)
        load.order = argument.index + 1
        pieces = pack(dag, dag.lanes(load), [each] * len(group)) if len(group) > 1 else [load]
        values += [dag.resize(piece, vt) for piece in pieces]
    if is_extended(argument.type, extension):
        values[0] = as_extended(dag, values[0], argument.type, extension)
    return from_slots(builder, values, argument.type)


def lower_arguments(builder: Builder, used: set[ir.Value]) -> None:
    dag, function = builder.dag, builder.context.function
    for argument, symbol in zip(function.arguments, abi.parameter_symbols(function), strict=True):
        dag.span = argument.span
        if argument.type.is_aggregate and not builder.members(argument.type):
            raise error("PTX has no parameter of an empty type", argument.span).as_in_llc("empty parameter")
        if argument not in used:
            continue
        value: Value = dag.leaf("ExternalSymbol", dag.context.pointer_type, symbol)
        if "byval" not in argument.attributes:
            builder.values[argument] = _load_parameter(builder, argument, value)
            continue
        if not function.is_kernel:
            local = dag.context.pointer_in(spaces.LOCAL)
            value = dag.node("NVPTXISD::MoveParam", (local,), (dag.leaf("ExternalSymbol", local, symbol),))
            value.order = argument.index + 1
            value = dag.address_space_cast(value, spaces.LOCAL, spaces.GENERIC)
        builder.values[argument] = value


def lower_return(builder: Builder, instruction: ir.Instruction) -> None:
    dag, function = builder.dag, builder.context.function
    chain, type = builder.control_root(), function.result_type
    if instruction.operands:
        extension, layout = extension_of(function.result_attributes), slots(builder, type)
        parts = builder.parts(instruction.operands[0])
        values = [each for part in parts for each in to_slots(dag, part, extension)]
        values = [
            dag.resize(each, "i32" if is_widened(type) else stored_type(each.type), extension)
            for each in values
        ]
        align = 4 if is_widened(type) else abi.optimised_align(function, type, builder.context)
        symbol = dag.leaf("ExternalSymbol", "i32", "func_retval0")
        stores = []
        for group in groups(layout, align):
            offset, together = layout[group.start].offset, values[group.start : group.stop]
            lanes = [lane for each in together for lane in dag.lanes(each)] if together[1:] else []
            value = dag.vector(lanes) if lanes else together[0]
            memory = Memory(value.type, spaces.PARAM, ir.common_align(align, offset))
            stores.append(dag.store(chain, value, dag.offset(symbol, offset), memory))
            if not builder.context.options.opt_level:
                chain = stores.pop()
        chain = dag.token_factor(stores or [chain])
    dag.root = dag.node("NVPTXISD::RET_GLUE", (CHAIN,), (chain,))
