"""Vector loads and stores, and the intrinsics whose types fit no register."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.shapes import cut_integer, join_integers, pack, unpack
from nvisel.dag.legalize.vectors import elements
from nvisel.dag.node import Memory, Node, Value
from nvisel.select.intrinsics import root_of
from nvisel.semantics import spaces
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import CHAIN, bits

_QUERY_CANCEL = "llvm.nvvm.clusterlaunchcontrol.query_cancel."


def has_256_bit_access(dag: DAG, memory: Memory) -> bool:
    return bool(dag.context.subtarget.has("has256BitVectorLoadStore", memory.address_space))


def _registers(dag: DAG, vt: str, memory: Memory) -> list[str] | None:
    """What one `.v2`, `.v4` or `.v8` access moves for this type, if one can."""
    size, element = bits(vt), vts.scalar(vt)
    if vt != memory.type or size & size - 1 or 8 * memory.align < size or memory.ordering:
        return None
    if size > (256 if has_256_bit_access(dag, memory) else 128):
        return None
    if vt == "i128":
        return ["i64", "i64"]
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


def vector_load(dag: DAG, node: Node) -> Replacement:
    types = _registers(dag, node.type, node.memory)
    if types is None:
        return None
    results = (*map(in_register, types), CHAIN)
    load = dag.node(f"NVPTXISD::LoadV{len(types)}", results, node.operands, node.payload)
    return _assembled(dag, load, types, node.type)


def vector_store(dag: DAG, node: Node) -> Replacement:
    chain, value, pointer = node.operands
    types = _registers(dag, value.type, node.memory)
    if types is None:
        return None
    if vts.is_vector(value.type):
        pieces = pack(dag, elements(dag, value), types)
    else:
        pieces = cut_integer(dag, value, 64, 2)
    operands = [chain, *(dag.resize(piece, in_register(piece.type), "any") for piece in pieces), pointer]
    return dag.node(f"NVPTXISD::StoreV{len(types)}", (CHAIN,), operands, node.payload)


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


def _query_cancel(dag: DAG, node: Node) -> Value:
    query = node.operands[0].name.removeprefix(_QUERY_CANCEL).replace(".", "_").upper()
    halves = cut_integer(dag, node.operands[1], 64, 2)
    return dag.op(f"NVPTXISD::CLUSTERLAUNCHCONTROL_QUERY_CANCEL_{query}", node.type, *halves)


_INTRINSICS: dict[str, Rule] = {
    "llvm.nvvm.ldu.global.": _uniform_load,
    "llvm.nvvm.tcgen05.ld.": _spread_vectors,
    "llvm.nvvm.tcgen05.st.": _spread_vectors,
    _QUERY_CANCEL: _query_cancel,
}


def wide_intrinsic(dag: DAG, node: Node) -> Replacement:
    name = root_of(node)
    return next((rule(dag, node) for prefix, rule in _INTRINSICS.items() if name.startswith(prefix)), None)


OWN_TYPE_RULES: dict[str, Rule] = {
    "load": vector_load,
    "store": vector_store,
    **dict.fromkeys(["intrinsic_void", "intrinsic_w_chain", "intrinsic_wo_chain"], wide_intrinsic),
}
