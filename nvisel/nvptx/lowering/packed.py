"""Building and taking apart the vectors that fill one 32-bit register, with prmt and bfi."""

from __future__ import annotations

from nvisel.dag.combine.vectors import PACKED
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.node import NO_FLAGS, Node, Value
from nvisel.nvptx.release import release_of
from nvisel.semantics.valuetypes import scalar_bits, unsigned


def permute(
    dag: DAG, low: Value, high: Value, selector: Value | int, flags: frozenset[str] = NO_FLAGS
) -> Value:
    """Each nibble of the selector picks one of the operands' eight bytes."""
    if isinstance(selector, int):
        selector = dag.constant(selector, "i32")
    words = []
    for each in (low, high):
        with dag.standing_for(each.node):
            words.append(dag.as_integer(each))
    return dag.op("NVPTXISD::PRMT", "i32", *words, selector, dag.constant(0, "i32"), flags=flags)


def swap_bytes(dag: DAG, node: Node) -> Replacement:
    (value,), zero = node.operands, dag.constant(0, "i32")
    if node.type == "i16":
        return dag.resize(permute(dag, dag.resize(value, "i32", "any"), zero, 0x7701), "i16")
    if node.type != "i64":
        return dag.bitcast(permute(dag, value, zero, 0x0123 if node.type == "i32" else 0x2301), node.type)
    halves = dag.node("NVPTXISD::UNPACK_VECTOR", ("i32", "i32"), (value,)).results
    low, high = (permute(dag, half, zero, 0x0123) for half in halves)
    return dag.op("NVPTXISD::BUILD_VECTOR", "i64", high, low)


def shuffle_bytes(dag: DAG, node: Node) -> Replacement:
    selector = sum(max(pick, 0) << 4 * at for at, pick in enumerate(node.picks))
    return dag.bitcast(permute(dag, node.operands[0], node.operands[1], selector), node.type)


def build_word(dag: DAG, node: Node) -> Replacement:
    """Constant lanes make one constant, and four bytes are gathered by prmt."""
    lanes, width = node.operands, scalar_bits(node.type)
    if all(lane.opcode in ("Constant", "ConstantFP", "undef") for lane in lanes):
        word = sum(unsigned(lane.number or 0, width) << at * width for at, lane in enumerate(lanes))
        return dag.bitcast(dag.constant(word, "i32"), node.type)
    if width == 16:
        return None
    a, b, c, d = (dag.resize(lane, "i32", "any") for lane in lanes)
    low, high = permute(dag, a, b, 0x3340), permute(dag, c, d, 0x3340)
    flags = NO_FLAGS if release_of(dag.context.description).simplifies_permutes else PACKED
    return dag.bitcast(permute(dag, low, high, 0x5410, flags), node.type)


def extract_byte(dag: DAG, node: Node) -> Replacement:
    vector, index = node.operands
    selector = dag.binary("or", dag.resize(index, "i32"), 0x7770)
    word = permute(dag, vector, dag.constant(0, "i32"), selector)
    return (
        word if node.type == "i32" else dag.op("truncate", node.type, word, flags=frozenset({"nsw", "nuw"}))
    )


def insert_byte(dag: DAG, node: Node) -> Replacement:
    vector, byte, index = node.operands
    if byte.opcode == "undef":
        return vector
    field = dag.binary("mul", dag.resize(index, "i32"), 8), dag.constant(8, "i32")
    word = dag.op("NVPTXISD::BFI", "i32", dag.resize(byte, "i32"), dag.as_integer(vector), *field)
    return dag.bitcast(word, "v4i8")
