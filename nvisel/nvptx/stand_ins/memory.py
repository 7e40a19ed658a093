"""Selection of loads, stores, fences and address-space casts."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error, warning
from nvisel.nvptx import accesses
from nvisel.nvptx.hooks import select_address
from nvisel.nvptx.release import release_of
from nvisel.select.scope import SelectorScope
from nvisel.select.stand_in import NamedOperands, Operands, Selection
from nvisel.semantics import spaces
from nvisel.semantics.orderings import SCOPES
from nvisel.semantics.valuetypes import CHAIN, bits

_REACHES = dict(enumerate(SCOPES.values(), 1))


def fence(selection: Selection, node: Node) -> Sequence[Value]:
    has, ordering = selection.context.subtarget.has, node.memory.ordering
    reach = _REACHES[accesses.named_scope(selection.context, node)]
    if ordering != "seq_cst" and not has("hasSplitAcquireAndReleaseFences"):
        ordering = "acq_rel"
    name = f"atomic_thread_fence_{ordering}_{reach}"
    if not has("hasMemoryOrdering"):
        name = f"INT_MEMBAR_{'GL' if reach == 'gpu' else reach.upper()}"
    return selection.emit(name, (CHAIN,), [], node.operands[0]).results


def _ordering(context: Context, node: Node) -> dict[str, int]:
    space, order = accesses.space(context, node), accesses.order(context, node)
    return {"addsp": space, "sem": order, "scope": accesses.scope(context, node)}


def _load_form(context: Context, node: Node) -> tuple[str, dict[str, int], str]:
    """`ld.global.nc` for global memory that cannot change, and else `ld`; its flags; its address operand."""
    memory, count, size = node.memory, len(node.results) - 1, bits(node.type)
    flags = {"Sign": accesses.sign(context, node), "fromWidth": accesses.width(context, node)}
    if memory.used_bytes != -1:
        flags["usedBytes"] = memory.used_bytes
    if memory.invariant and memory.address_space == spaces.GLOBAL and context.subtarget.has("hasLDG"):
        return f"LD_GLOBAL_NC_v{count}i{size}" if count > 1 else f"LD_GLOBAL_NC_i{size}", flags, "src"
    return f"LDV_i{size}_v{count}" if count > 1 else f"LD_i{size}", flags | _ordering(context, node), "addr"


def _store_form(context: Context, node: Node) -> tuple[str, dict[str, int], list[str]]:
    """The instruction, its flags, and the operands that take the values."""
    count, size, width = len(node.operands) - 2, bits(node.operands[1].type), accesses.width(context, node)
    flags = _ordering(context, node)
    if count == 1:
        return f"ST_i{size}", flags | {"toWidth": width}, ["src"]
    return f"STV_i{size}_v{count}", flags | {"fromWidth": width}, [f"src{at + 1}" for at in range(count)]


def load(selection: Selection, node: Node) -> Sequence[Value]:
    context, key = selection.context, (load, node.memory, node.types, len(node.operands))
    name, flags, source = context.answers.get(key) or context.answers.setdefault(
        key, _load_form(context, node)
    )
    return selection.become(name, {**flags, source: select_address(selection.dag, node.operands[1])})


def store(selection: Selection, node: Node) -> Sequence[Value]:
    dag, context, (_, *values, address) = selection.dag, selection.context, node.operands
    key = store, node.memory, values[0].type, len(values)
    name, flags, sources = context.answers.get(key) or context.answers.setdefault(
        key, _store_form(context, node)
    )
    operands: NamedOperands = {**flags, "addr": select_address(dag, address)}
    for at, value in enumerate(values):
        operands[sources[at]] = accesses.possibly_immediate(dag, value)
    return selection.become(name, operands)


def wide_swap(selection: Selection, node: Node) -> Sequence[Value]:
    dag, (chain, pointer, *halves) = selection.dag, node.operands
    context = selection.context
    order, scope = (
        SelectorScope(dag, context).ask("getMemOrder", node),
        context.hooks["getAtomicScope"](dag, node),
    )
    flags = int(order), scope, accesses.space(context, node)
    operands = [*select_address(dag, pointer), *halves, *map(dag.target_constant, flags)]
    name = "ATOM_CAS_B128" if len(halves) == 4 else "ATOM_EXCH_B128"
    return selection.emit(name, node.types, operands, chain).results


def uniform_load(selection: Selection, node: Node) -> Sequence[Value]:
    count, context = len(node.results) - 1, selection.context
    is_intrinsic = node.opcode == "intrinsic_w_chain"
    width = bits(node.type if is_intrinsic else node.memory.type) // count
    if is_intrinsic and node.operands[1].name.endswith(".p") and node.type != context.pointer_type:
        context.warn(warning("like llc, this reads a whole generic pointer for a short one", node.span))
        width = bits(context.pointer_type)
    address = select_address(selection.dag, node.operands[1 + is_intrinsic])
    stem = f"LDU_GLOBAL_v{count}i" if count > 1 else "LDU_GLOBAL_i"
    by_register = f"{stem}{bits(node.type)}"
    if release_of(context.description).takes(by_register, "fromWidth"):
        operands: Operands = {"fromWidth": selection.dag.target_constant(width), "src": address}
        return selection.emit(by_register, node.types, operands, node.operands[0]).results
    name = f"{stem}{width}"
    return selection.emit(name, node.types, address, node.operands[0]).results


def address_space_cast(selection: Selection, node: Node) -> Sequence[Value]:
    """cvta works at the width of a generic pointer, so a short pointer is resized beside it."""
    (value,), (source, destination) = node.operands, node.spaces
    space, generic = source or destination, selection.context.pointer_type
    if space not in spaces.NAMES:
        message = f"addrspace({space}) cannot be cast to or from a generic pointer"
        raise error(message, node.span).as_in_llc("cast")
    if space == spaces.SHARED_CLUSTER and generic != "i64":
        raise error("a shared::cluster address needs 64-bit pointers", node.span).as_in_llc("cluster cast")

    def resized(value: Value, vt: str) -> Value:
        if value.type == vt:
            return value
        name = f"CVT_u{bits(vt)}_u{bits(value.type)}"
        return selection.emit(name, (vt,), [value, selection.dag.target_constant(0)])

    direction, ending = "to_" if source == spaces.GENERIC else "", "_64" if generic == "i64" else ""
    name = f"cvta_{direction}{spaces.NAMES[space]}{ending}"
    return [resized(selection.emit(name, (generic,), [resized(value, generic)]), node.type)]
