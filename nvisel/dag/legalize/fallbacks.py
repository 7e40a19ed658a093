"""LLVM's expansions of operations that NVPTX has natively, for a description that marks one illegal."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.memory import load_part, store_part
from nvisel.dag.node import Node
from nvisel.semantics.valuetypes import bits


def _in_every_byte(byte: int, vt: str) -> int:
    return int.from_bytes([byte] * (bits(vt) // 8))


def expand_ctpop(dag: DAG, node: Node) -> Replacement:
    """Count in each pair of bits, each nibble and each byte, then add the bytes up in the top one."""
    (value,), vt = node.operands, node.type
    pairs, nibbles, low_halves = (_in_every_byte(each, vt) for each in (0x55, 0x33, 0x0F))
    value = dag.binary("sub", value, dag.binary("and", dag.shift("srl", value, 1), pairs))
    low = dag.binary("and", value, nibbles)
    value = dag.binary("add", low, dag.binary("and", dag.shift("srl", value, 2), nibbles))
    value = dag.binary("and", dag.binary("add", value, dag.shift("srl", value, 4)), low_halves)
    if vt == "i16":
        return dag.binary("and", dag.binary("add", value, dag.shift("srl", value, 8)), 0xFF)
    return dag.shift("srl", dag.binary("mul", value, _in_every_byte(1, vt)), bits(vt) - 8)


def expand_ctlz(dag: DAG, node: Node) -> Replacement:
    """Copy the highest one into every lower bit, and count the zeros that are left."""
    (value,) = node.operands
    for step in range(bits(node.type).bit_length() - 1):
        value = dag.binary("or", value, dag.shift("srl", value, 1 << step))
    return dag.op("ctpop", node.type, dag.invert(value))


def expand_bswap(dag: DAG, node: Node) -> Replacement:
    """Each byte is shifted to its place, and the bytes are joined in pairs from the top."""
    (value,), last = node.operands, bits(node.type) - 8
    moved = []
    for at in range(0, last + 1, 8):
        if 2 * at < last:
            moved.append(
                dag.shift("shl", dag.binary("and", value, 0xFF << at) if at else value, last - 2 * at)
            )
        else:
            down = dag.shift("srl", value, 2 * at - last)
            moved.append(down if at == last else dag.binary("and", down, 0xFF << last - at))
    while len(moved) > 1:
        moved = [dag.binary("or", high, low) for high, low in zip(moved[::2], moved[1::2], strict=True)]
    return moved[0]


def expand_remainder(dag: DAG, node: Node) -> Replacement:
    left, right = node.operands
    return dag.binary("sub", left, dag.binary("mul", dag.binary(f"{node.opcode[0]}div", left, right), right))


def expand_fsub(dag: DAG, node: Node) -> Replacement:
    left, right = node.operands
    return dag.binary("fadd", left, dag.op("fneg", node.type, right), node.flags)


def promote_integer(dag: DAG, node: Node) -> Replacement:
    wide = dag.lowering.promoted_type(node)
    operands = [dag.resize(each, wide, PROMOTED_BY[node.opcode]) for each in node.operands]
    return dag.resize(dag.op(node.opcode, wide, *operands), node.type)


def extend_after_load(dag: DAG, node: Node) -> Replacement:
    memory = node.memory
    if dag.lowering.is_legal_type(memory.type):
        load = load_part(dag, node, memory.type, memory.type, 0, "")
        return dag.resize(load, node.type, memory.extension), load.results[1]
    if node.type != "i16" and dag.lowering.is_legal_access(memory.extension, "i16", memory.type):
        load = load_part(dag, node, "i16", memory.type, 0, memory.extension)
        return dag.resize(load, node.type, memory.extension), load.results[1]
    load = load_part(dag, node, node.type, memory.type, 0, "any")
    return dag.extend_in_register(load, bits(memory.type), memory.extension), load.results[1]


def truncate_before_store(dag: DAG, node: Node) -> Replacement:
    stored = node.memory.type
    value = dag.resize(node.operands[1], stored if dag.lowering.is_legal_type(stored) else "i16")
    return store_part(dag, node, value, stored, 0)


PROMOTED_BY = {
    **dict.fromkeys(["mul", "and", "or", "xor"], "any"),
    **dict.fromkeys(["sdiv", "srem", "smin", "smax"], "sign"),
    **dict.fromkeys(["udiv", "urem", "umin", "umax"], "zero"),
}
"""How the operands of each integer operation that can be promoted are extended."""
FALLBACKS: dict[str, Rule] = {
    "ctpop": expand_ctpop,
    "ctlz": expand_ctlz,
    "bswap": expand_bswap,
    "srem": expand_remainder,
    "urem": expand_remainder,
    "fsub": expand_fsub,
}
