"""Selection of loads, stores, fences and address-space casts. The numbers are those of LLVM's printers."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error, warning
from nvisel.nvptx.forms import takes
from nvisel.nvptx.hooks import select_address
from nvisel.nvptx.refusal import require
from nvisel.select.stand_in import Operands, Selection
from nvisel.semantics import spaces
from nvisel.semantics.valuetypes import CHAIN, bits

_WEAK, _RELAXED, _ACQUIRE, _RELEASE, _VOLATILE, _RELAXED_MMIO = 0, 2, 4, 5, 8, 9
_SIGNED, _UNTYPED = 1, 3
_SCOPES = {"block": (1, "cta"), "cluster": (2, "cluster"), "device": (3, "gpu"), "": (4, "sys")}
_PRIVATE_SPACES = (spaces.LOCAL, spaces.CONSTANT, spaces.PARAM)


def _scope(selection: Selection, node: Node, name: str) -> tuple[int, str]:
    if name not in _SCOPES:
        raise error(f'PTX has no syncscope("{name}"); it has "block", "cluster" and "device"', node.span)
    if name == "cluster":
        require(selection.context.subtarget, "hasClusters", "this target has no cluster scope", node.span)
    return _SCOPES[name]


def _fence(selection: Selection, node: Node, scope: str) -> Node:
    subtarget, ordering = selection.context.subtarget, node.memory.ordering
    _, reach = _scope(selection, node, scope)
    if ordering != "seq_cst" and not subtarget.has("hasSplitAcquireAndReleaseFences"):
        ordering = "acq_rel"
    name = f"atomic_thread_fence_{ordering}_{reach}"
    if not subtarget.has("hasMemoryOrdering"):
        name = f"INT_MEMBAR_{'GL' if reach == 'gpu' else reach.upper()}"
    return selection.emit(name, (CHAIN,), [], node.operands[0])


def fence(selection: Selection, node: Node) -> Sequence[Value]:
    return _fence(selection, node, node.memory.scope).results


def _ordering(selection: Selection, node: Node, strong: int) -> tuple[int, int, Value]:
    """The access's semantics and scope, and its chain, which has a fence on it for seq_cst."""
    memory, chain, has = node.memory, node.operands[0], selection.context.subtarget.has
    if memory.is_simple or memory.address_space in _PRIVATE_SPACES:
        return _WEAK, 0, chain
    if not memory.ordering:
        return _VOLATILE, 0, chain
    scope = "" if memory.volatile else memory.scope
    if memory.ordering in ("unordered", "monotonic"):
        if memory.volatile and has("hasRelaxedMMIO") and memory.address_space == spaces.GLOBAL:
            return _RELAXED_MMIO, _SCOPES[""][0], chain
        if memory.volatile or not has("hasMemoryOrdering"):
            return _VOLATILE, 0, chain
        return _RELAXED, _scope(selection, node, scope)[0], chain
    message = f"this target has no ordering '{memory.ordering}'"
    require(selection.context.subtarget, "hasMemoryOrdering", message, node.span)
    if memory.ordering == "seq_cst":
        chain = _fence(selection, node, scope)
    return strong, _scope(selection, node, scope)[0], chain


def _space(selection: Selection, node: Node) -> int:
    space: int = node.memory.address_space
    if space == spaces.SHARED_CLUSTER:
        message = "this target has no shared::cluster memory"
        require(selection.context.subtarget, "hasClusters", message, node.span)
    return space if space in spaces.NAMES else spaces.GENERIC


def possibly_immediate(dag: SelectionDAG, value: Value) -> Value:
    """An operand that may be a register or an immediate. Registers are untyped, so a bitcast is dropped."""
    source = value.operands[0] if value.opcode == "bitcast" else value
    if source.opcode in ("Constant", "ConstantFP"):
        return dag.leaf(f"Target{source.opcode}", source.type, source.payload)
    return source


def load(selection: Selection, node: Node) -> Sequence[Value]:
    """`ld.global.nc` for global memory that cannot change, and else `ld`."""
    dag, memory, count, size = selection.dag, node.memory, len(node.results) - 1, bits(node.type)
    number, space = dag.target_constant, _space(selection, node)
    sign = number(_SIGNED if memory.extension == "sign" else _UNTYPED)
    width, address = number(bits(memory.type) // count), select_address(dag, node.operands[1])
    if memory.invariant and space == spaces.GLOBAL and selection.context.subtarget.has("hasLDG"):
        name = f"LD_GLOBAL_NC_{f'v{count}' * (count > 1)}i{size}"
        uncached: Operands = {"Sign": sign, "fromWidth": width, "src": address}
        return selection.emit(name, node.types, uncached, node.operands[0]).results
    semantics, scope, chain = _ordering(selection, node, _ACQUIRE)
    operands = {"sem": number(semantics), "scope": number(scope), "addsp": number(space), "Sign": sign}
    name = f"LDV_i{size}_v{count}" if count > 1 else f"LD_i{size}"
    return selection.emit(name, node.types, {**operands, "fromWidth": width, "addr": address}, chain).results


def store(selection: Selection, node: Node) -> Sequence[Value]:
    dag, values, space = selection.dag, node.operands[1:-1], _space(selection, node)
    if space == spaces.CONSTANT:
        raise error("constant memory cannot be stored to", node.span)
    number, count, size = dag.target_constant, len(values), bits(values[0].type)
    semantics, scope, chain = _ordering(selection, node, _RELEASE)
    operands: dict[str, Value | Sequence[Value]] = {
        f"src{at if count > 1 else ''}": possibly_immediate(dag, value) for at, value in enumerate(values, 1)
    }
    operands.update(sem=number(semantics), scope=number(scope), addsp=number(space))
    operands["fromWidth" if count > 1 else "toWidth"] = number(bits(node.memory.type) // count)
    operands["addr"] = select_address(dag, node.operands[-1])
    name = f"STV_i{size}_v{count}" if count > 1 else f"ST_i{size}"
    return selection.emit(name, (CHAIN,), operands, chain).results


def uniform_load(selection: Selection, node: Node) -> Sequence[Value]:
    count, context = len(node.results) - 1, selection.context
    is_intrinsic = node.opcode == "intrinsic_w_chain"
    width = bits(node.type if is_intrinsic else node.memory.type) // count
    if is_intrinsic and node.operands[1].name.endswith(".p") and node.type != context.pointer_type:
        context.warn(warning("like llc, this reads a whole generic pointer for a short one", node.span))
        width = bits(context.pointer_type)
    address = select_address(selection.dag, node.operands[1 + is_intrinsic])
    stem = f"LDU_GLOBAL_{f'v{count}' * (count > 1)}i"
    by_register = f"{stem}{bits(node.type)}"
    if takes(context.description, by_register, "fromWidth"):
        operands: Operands = {"fromWidth": selection.dag.target_constant(width), "src": address}
        return selection.emit(by_register, node.types, operands, node.operands[0]).results
    name = f"{stem}{width}"
    return selection.emit(name, node.types, address, node.operands[0]).results


def address_space_cast(selection: Selection, node: Node) -> Sequence[Value]:
    """cvta works at the width of a generic pointer, so a short pointer is resized beside it."""
    (value,), (source, destination) = node.operands, node.spaces
    space, generic = source or destination, selection.context.pointer_type
    if space not in spaces.NAMES:
        raise error(f"addrspace({space}) cannot be cast to or from a generic pointer", node.span)
    if space == spaces.SHARED_CLUSTER and generic != "i64":
        raise error("a shared::cluster address needs 64-bit pointers", node.span)

    def resized(value: Value, vt: str) -> Value:
        if value.type == vt:
            return value
        name = f"CVT_u{bits(vt)}_u{bits(value.type)}"
        return selection.emit(name, (vt,), [value, selection.dag.target_constant(0)])

    name = f"cvta_{'to_' * (source == spaces.GENERIC)}{spaces.NAMES[space]}{'_64' * (generic == 'i64')}"
    return [resized(selection.emit(name, (generic,), [resized(value, generic)]), node.type)]
