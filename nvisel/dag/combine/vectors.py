"""Combines for taking vectors apart and putting them together."""

from __future__ import annotations

from nvisel.dag.combine.memory import reload
from nvisel.dag.combine.table import Rules, constant, splat
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.folding import scalar_from_bits
from nvisel.dag.knownbits import are_zero
from nvisel.dag.legalize.memory import store_part
from nvisel.dag.node import Node, Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, is_integer, is_vector

RULES = Rules()
PACKED = frozenset({"packed"})
"""The flag of an integer node that LLVM gives a vector type."""


@RULES.on("extract_vector_elt")
def extract_from_source(dag: DAG, node: Node) -> Replacement:
    """Take a lane from what the vector was made of: another vector, an integer or memory."""
    (vector, index), element = node.operands, vts.scalar(node.operands[0].type)
    if index.opcode != "Constant":
        return None
    if vector.opcode == "insert_vector_elt" and vector.operands[2].opcode == "Constant":
        return dag.lane(vector.operands[0], index.number, node.type)
    if vector.opcode == "scalar_to_vector" and index.number == 0:
        return dag.resize(vector.operands[0], node.type, "any")
    if vector.opcode == "bitcast":
        (source,) = vector.operands
        if source.opcode == "Constant":
            lane = scalar_from_bits(dag, source.number >> index.number * bits(element), element)
            return dag.resize(lane, node.type, "any") if dag.can_create_type(element) else None
        is_low_part = index.number == 0 and is_integer(element) and vector.has_one_use
        if (
            is_low_part
            and is_integer(source.type)
            and not is_vector(source.type)
            and PACKED.isdisjoint(source.node.flags)
        ):
            return dag.resize(source, node.type, "any")
    is_only_use = vector.opcode == "load" and vector.has_one_use and vector.memory.is_simple
    if is_only_use and dag.has_legal_operations and vector.memory.align * 8 >= bits(element):
        return reload(dag, vector, node.type, element, index.number * bits(element) // 8, "zero")
    return None


@RULES.on("insert_vector_elt")
def inserts_to_build_vector(dag: DAG, node: Node) -> Replacement:
    """A chain of insertions at constant indices is a build_vector, if every lane is known."""
    if not dag.can_create("build_vector", node.type):
        return None
    lanes: dict[int, Value] = {}
    vector: Value = node
    while vector.opcode == "insert_vector_elt" and vector.operands[2].opcode == "Constant":
        if vector is not node and not vector.has_one_use:
            break
        lanes.setdefault(vector.operands[2].number, vector.operands[1])
        vector = vector.operands[0]
    count = vts.lanes(node.type)
    open_lanes = [at for at in range(count) if at not in lanes]
    is_built = vector.opcode == "build_vector" and (
        vector.has_one_use or all(constant(vector.operands[at]) == 0 for at in open_lanes)
    )
    if not lanes or (open_lanes and vector.opcode != "undef" and not is_built):
        return None
    element = node.operands[1].type
    return dag.vector([lanes.get(at) or dag.lane(vector, at, element) for at in range(count)], node.type)


@RULES.on("build_vector")
def lanes_to_shuffles(dag: DAG, node: Node) -> Replacement:
    """Lanes of other vectors are gathered by a shuffle for each two sources, and one that joins those."""
    vt, count = node.type, len(node.operands)
    if dag.has_legal_operations or not dag.lowering.has_shuffle(vt):
        return None
    taken = {at: lane.operands for at, lane in enumerate(node.operands) if lane.opcode != "undef"}
    if any(
        node.operands[at].opcode != "extract_vector_elt" or each[0].type != vt or each[1].opcode != "Constant"
        for at, each in taken.items()
    ):
        return None
    sources = list(dict.fromkeys(source for source, _ in taken.values()))
    picks = [
        count * sources.index(taken[at][0]) + taken[at][1].number if at in taken else -1
        for at in range(count)
    ]
    if len(sources) > 4:
        return None
    a, b, c, d = (sources[at] if at < len(sources) else dag.undef(vt) for at in range(4))
    low, high = (
        dag.shuffle(*pair, [pick - start if 0 <= pick - start < 2 * count else -1 for pick in picks])
        for pair, start in (((a, b), 0), ((c, d), 2 * count))
    )
    if len(sources) <= 2:
        return low
    if len(sources) == 3:
        return dag.shuffle(
            low,
            c,
            [pick - count if pick >= 2 * count else at if pick >= 0 else -1 for at, pick in enumerate(picks)],
        )
    return dag.shuffle(low, high, [at + count * (pick >= 2 * count) for at, pick in enumerate(picks)])


@RULES.on("truncate")
def truncate_to_first_lane(dag: DAG, node: Node) -> Replacement:
    """The low part of a vector's bits is its first lane."""
    (whole,), vt = node.operands, node.type
    vector = whole.operands[0] if whole.opcode == "bitcast" else whole
    if not is_vector(vector.type) or vts.scalar(vector.type) != vt:
        return None
    return (
        dag.lane(vector, 0)
        if dag.can_create("extract_vector_elt", vector.type) or vector.opcode == "scalar_to_vector"
        else None
    )


@RULES.on("and")
def drop_mask_of_lanes(dag: DAG, node: Node) -> Replacement:
    """A mask does nothing to lanes that have no other bits."""
    vector = node.operands[0]
    if vector.opcode != "build_vector" or (mask := splat(node.operands[1])) is None:
        return None
    return vector if all(are_zero(dag, lane, ~mask) for lane in vector.operands) else None


@RULES.on("store", over="insert_vector_elt")
def store_only_the_lane(dag: DAG, node: Node) -> Replacement:
    """A vector that is loaded, changed in one lane and stored back needs a store of that lane alone."""
    (chain, value, pointer), memory = node.operands, node.memory
    if value.opcode != "insert_vector_elt" or not value.has_one_use or not memory.is_simple:
        return None
    (load, lane, index), width = value.operands, bits(value.operands[1].type)
    if load.opcode != "load" or load.operands[1] is not pointer or chain is not load.node.results[1]:
        return None
    is_whole = memory.type == load.memory.type == value.type and lane.type == vts.scalar(value.type)
    if not is_whole or width % 8 or 8 * memory.align < width or index.opcode != "Constant":
        return None
    return store_part(dag, node, lane, lane.type, index.number * width // 8)
