"""Vector loads and stores, and the intrinsics whose types fit no register."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule, part_of
from nvisel.dag.legalize.memory import is_plain, split_load, split_store
from nvisel.dag.legalize.shapes import cut_integer, join_integers, pack, unpack
from nvisel.dag.legalize.vectors import elements, halves_of
from nvisel.dag.node import Memory, Node, Value
from nvisel.nvptx import accesses
from nvisel.nvptx.lowering.release_combines import reduce_by_tree
from nvisel.nvptx.release import release_of
from nvisel.select.intrinsics import root_of
from nvisel.select.stand_in import NO_REGISTER
from nvisel.semantics import spaces
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import CHAIN, bits

_QUERY_CANCEL = "llvm.nvvm.clusterlaunchcontrol.query_cancel."
_STOCHASTIC, _RELU = 10, 0x40
"""Modes of a cvt."""


def has_256_bit_access(dag: DAG, memory: Memory) -> bool:
    return bool(dag.context.subtarget.has("has256BitVectorLoadStore", memory.address_space))


def _registers(dag: DAG, vt: str, memory: Memory) -> list[str] | None:
    """What one `.v2`, `.v4` or `.v8` access moves for this type, if one can."""
    size, element = bits(vt), vts.scalar(vt)
    if vt != memory.type or size & size - 1 or 8 * memory.align < size or memory.ordering:
        return None
    if size > (256 if has_256_bit_access(dag, memory) else 128):
        return None
    if vt == "i128" or (vt == "i256" and release_of(dag.context.description).moves_wide_integers_whole):
        return ["i64"] * (size // 64)
    if not vts.is_vector(vt) or bits(element) not in (8, 16, 32, 64):
        return None
    packed = vts.vector(max(32 // bits(element), 2), element)
    piece = packed if dag.lowering.is_legal_type(packed) and size >= bits(packed) else element
    return [piece] * (size // bits(piece)) if size > bits(piece) else None


def in_register(vt: str) -> str:
    """There are no 8-bit registers."""
    return "i16" if vt == "i8" else vt


def _assembled(dag: DAG, node: Node, types: list[str], vt: str) -> Replacement:
    """The `vt` that a node's results make up, and its chain."""
    pieces = [dag.resize(result, each) for result, each in zip(node.results, types, strict=False)]
    whole = unpack(dag, pieces, vt) if vts.is_vector(vt) else join_integers(dag, pieces, vt)
    return whole, node.results[-1]


def _load_registers(dag: DAG, vt: str, chain: Value, pointer: Value, memory: Memory) -> Replacement:
    """One `ld.v2`, `ld.v4` or `ld.v8`, if one can load this type."""
    types = _registers(dag, vt, memory)
    if types is None:
        return None
    results = (*map(in_register, types), CHAIN)
    load = dag.node(f"NVPTXISD::LoadV{len(types)}", results, (chain, pointer), memory)
    return _assembled(dag, load, types, vt)


def vector_load(dag: DAG, node: Node) -> Replacement:
    return _load_registers(dag, node.type, node.operands[0], node.operands[1], node.memory)


def vector_store(dag: DAG, node: Node) -> Replacement:
    chain, value, pointer = node.operands
    types = _registers(dag, value.type, node.memory)
    if types is None:
        return None
    if vts.is_vector(value.type):
        pieces = pack(dag, elements(dag, value), types)
    else:
        pieces = cut_integer(dag, value, 64, len(types))
    operands = [chain, *(dag.resize(piece, in_register(piece.type), "any") for piece in pieces), pointer]
    return dag.node(f"NVPTXISD::StoreV{len(types)}", (CHAIN,), operands, node.payload)


def masked_load(dag: DAG, node: Node) -> Replacement:
    """The whole vector is loaded, and a pragma says which of its bytes are used."""
    (chain, pointer, mask), vt = node.operands, node.type
    wanted, size = [bool(each.payload) for each in elements(dag, mask)], vts.scalar_bits(vt) // 8
    if not any(wanted):
        return dag.undef(vt), chain
    if all(wanted):
        return dag.load(vt, chain, pointer, node.memory).results
    memory = node.memory
    if dag.context.subtarget.has("hasUsedBytesMaskPragma"):
        memory = memory._replace(
            used_bytes=sum((1 << size) - 1 << at * size for at, on in enumerate(wanted) if on)
        )
    if dag.lowering.is_legal_type(vt):
        return dag.node("NVPTXISD::MLoad", node.types, (chain, pointer), memory).results
    if whole := _load_registers(dag, vt, chain, pointer, memory):
        return whole
    loads = []
    for half, at in halves_of(vt):
        address = dag.offset(pointer, at * size)
        operands = chain, address, dag.vector(elements(dag, mask)[at : at + vts.lanes(half)])
        loads.append(dag.node("masked_load", (half, CHAIN), operands, part_of(node.memory, half, at * size)))
    return unpack(dag, loads, vt), dag.token_factor([each.results[1] for each in loads])


def masked_store(dag: DAG, node: Node) -> Replacement:
    """A lane that is not stored is the sink, `_`."""
    chain, value, pointer, mask = node.operands
    wanted = {bool(each.payload) for each in elements(dag, mask)}
    if len(wanted) == 1:
        return dag.node("store", (CHAIN,), (chain, value, pointer), node.memory) if True in wanted else chain
    pairs = zip(elements(dag, value), elements(dag, mask), strict=True)
    lanes = [lane if on.payload else dag.leaf("Register", lane.type, NO_REGISTER) for lane, on in pairs]
    return dag.node(f"NVPTXISD::StoreV{len(lanes)}", (CHAIN,), (chain, *lanes, pointer), node.memory)


def _uniform_load(dag: DAG, node: Node) -> Replacement:
    types = ["i64", "i64"] if node.type == "i128" else [vts.scalar(node.type)] * vts.lanes(node.type)
    chain, _, pointer, _ = node.operands
    memory = Memory(node.type, spaces.GLOBAL, 1)
    load = dag.node("NVPTXISD::LDU", (*map(in_register, types), CHAIN), (chain, pointer), memory)
    return _assembled(dag, load, types, node.type)


def _spread_vectors(dag: DAG, node: Node) -> Replacement:
    """tcgen05.ld and tcgen05.st name each element's register."""
    operands = [lane for operand in node.operands for lane in elements(dag, operand)]
    types = [vts.scalar(node.type)] * vts.lanes(node.type) if node.type != CHAIN else []
    spread = dag.node(node.opcode, (*types, CHAIN), operands)
    return _assembled(dag, spread, types, node.type) if types else spread


def _masked_multiply(dag: DAG, node: Node) -> Replacement:
    """A tcgen05.mma that disables lanes is a node of its own, with a register for each word of the mask."""
    chain, intrinsic, *operands = node.operands
    name = intrinsic.name.removeprefix("llvm.nvvm.").replace(".", "_").upper()
    spread = [lane for operand in operands for lane in elements(dag, operand)]
    return dag.node(f"NVPTXISD::{name}", (CHAIN,), (chain, *spread), node.payload)


def _round_stochastically(dag: DAG, node: Node) -> Value:
    """llvm.nvvm.f32x4.to.e4m3x4.rs.satfinite and its kin."""
    intrinsic, floats, random_bits = node.operands
    words = intrinsic.name.split(".")
    mode = dag.constant(_STOCHASTIC | (_RELU if "relu" in words else 0), "i32")
    opcode = f"NVPTXISD::CVT_{words[4].upper()}_F32X4_RS_SF"
    return dag.op(opcode, node.type, *elements(dag, floats), random_bits, mode)


def _wide_swap(dag: DAG, node: Node) -> Replacement:
    chain, pointer, *values = node.operands
    halves = [half for value in values for half in cut_integer(dag, value, 64, 2)]
    opcode = f"NVPTXISD::{node.opcode.upper()}_B128"
    swap = dag.node(opcode, ("i64", "i64", CHAIN), (chain, pointer, *halves), node.payload)
    return _assembled(dag, swap, ["i64", "i64"], node.type)


def _proxy_in_register(dag: DAG, node: Node) -> Replacement:
    chain, value = node.operands
    if node.type != "i8":
        return None
    return dag.resize(dag.op(node.opcode, "i16", chain, dag.resize(value, "i16", "any")), "i8")


def scalar_access(dag: DAG, node: Node) -> Replacement:
    """Split a misaligned access. A `seq_cst` one becomes a fence and an acquire or a release."""
    memory = node.memory
    if memory.ordering != "seq_cst" or accesses.order(dag.context, node) == accesses.WEAK:
        return None if is_plain(memory) else (split_load if node.opcode == "load" else split_store)(dag, node)
    chain, *operands = node.operands
    reach = Memory("", 0, 1, ordering="seq_cst", scope="" if memory.volatile else memory.scope)
    fence = dag.node("atomic_fence", (CHAIN,), (chain,), reach)
    weakened = memory._replace(ordering="acquire" if node.opcode == "load" else "release")
    return dag.node(node.opcode, node.types, (fence, *operands), weakened).results


def extend_with_zeros(dag: DAG, node: Node) -> Replacement:
    """`ld` clears the upper bits anyway, and saying so lets later masks go."""
    (chain, pointer), memory = node.operands, node.memory
    if is_plain(memory) and not memory.ordering:
        return dag.load(node.type, chain, pointer, memory._replace(extension="zero")).results
    return scalar_access(dag, node)


def _query_cancel(dag: DAG, node: Node) -> Value:
    query = node.operands[0].name.removeprefix(_QUERY_CANCEL).replace(".", "_").upper()
    halves = cut_integer(dag, node.operands[1], 64, 2)
    return dag.op(f"NVPTXISD::CLUSTERLAUNCHCONTROL_QUERY_CANCEL_{query}", node.type, *halves)


_INTRINSICS: dict[str, Rule] = {
    "llvm.nvvm.ldu.global.": _uniform_load,
    "llvm.nvvm.tcgen05.ld.": _spread_vectors,
    "llvm.nvvm.tcgen05.st.": _spread_vectors,
    "llvm.nvvm.tcgen05.mma.": _masked_multiply,
    "llvm.nvvm.f32x4.to.": _round_stochastically,
    _QUERY_CANCEL: _query_cancel,
}


def wide_intrinsic(dag: DAG, node: Node) -> Replacement:
    name = root_of(node)
    return next((rule(dag, node) for prefix, rule in _INTRINSICS.items() if name.startswith(prefix)), None)


def intrinsic_on_words(dag: DAG, node: Node) -> Replacement:
    """An intrinsic on a v2i32 takes each word in a register, as it does for longer vectors."""
    return wide_intrinsic(dag, node) if any(each.type == "v2i32" for each in (node, *node.operands)) else None


OWN_TYPE_RULES: dict[str, Rule] = {
    "load": vector_load,
    "store": vector_store,
    "masked_load": masked_load,
    "masked_store": masked_store,
    "vecreduce": reduce_by_tree,
    "NVPTXISD::ProxyReg": _proxy_in_register,
    **dict.fromkeys(["atomic_swap", "atomic_cmp_swap"], _wide_swap),
    **dict.fromkeys(["intrinsic_void", "intrinsic_w_chain", "intrinsic_wo_chain"], wide_intrinsic),
}
