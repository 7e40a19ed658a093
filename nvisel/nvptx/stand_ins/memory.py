"""Selection of loads, stores, fences and address-space casts."""

from __future__ import annotations

from collections.abc import Sequence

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


def _ordering(selection: Selection, node: Node) -> NamedOperands:
    constant, context = selection.dag.target_constant, selection.context
    return {
        "addsp": constant(accesses.space(context, node)),
        "sem": constant(accesses.order(context, node)),
        "scope": constant(accesses.scope(context, node)),
    }


def load(selection: Selection, node: Node) -> Sequence[Value]:
    """`ld.global.nc` for global memory that cannot change, and else `ld`."""
    memory, count, size = node.memory, len(node.results) - 1, bits(node.type)
    dag, context = selection.dag, selection.context
    address = select_address(dag, node.operands[1])
    operands: NamedOperands
    if memory.invariant and memory.address_space == spaces.GLOBAL and context.subtarget.has("hasLDG"):
        name = f"LD_GLOBAL_NC_v{count}i{size}" if count > 1 else f"LD_GLOBAL_NC_i{size}"
        operands = {"src": address}
    else:
        name = f"LDV_i{size}_v{count}" if count > 1 else f"LD_i{size}"
        operands = _ordering(selection, node)
        operands["addr"] = address
    operands["Sign"] = dag.target_constant(accesses.sign(context, node))
    operands["fromWidth"] = dag.target_constant(accesses.width(context, node))
    if memory.used_bytes != -1:
        operands["usedBytes"] = dag.target_constant(memory.used_bytes)
    return selection.become(name, operands)


def store(selection: Selection, node: Node) -> Sequence[Value]:
    dag, (_, *values, address) = selection.dag, node.operands
    count, size, width = len(values), bits(values[0].type), accesses.width(selection.context, node)
    operands = _ordering(selection, node)
    operands["fromWidth" if count > 1 else "toWidth"] = dag.target_constant(width)
    for at, value in enumerate(values, 1):
        operands[f"src{at}" if count > 1 else "src"] = accesses.possibly_immediate(dag, value)
    operands["addr"] = select_address(dag, address)
    return selection.become(f"STV_i{size}_v{count}" if count > 1 else f"ST_i{size}", operands)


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
