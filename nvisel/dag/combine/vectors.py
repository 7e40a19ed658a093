"""Combines for taking vectors apart and putting them together."""

from __future__ import annotations

from nvisel.dag.combine.memory import reload
from nvisel.dag.combine.table import Rules
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.folding import scalar_from_bits
from nvisel.dag.node import Node, Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, is_integer, is_vector

RULES = Rules()


@RULES.on("extract_vector_elt")
def extract_from_source(dag: DAG, node: Node) -> Replacement:
    """Take a lane from what the vector was made of: another vector, an integer or memory."""
    (vector, index), element = node.operands, vts.scalar(node.operands[0].type)
    if index.opcode != "Constant":
        return None
    if vector.opcode == "insert_vector_elt" and vector.operands[2].opcode == "Constant":
        return dag.lane(vector.operands[0], index.number, node.type)
    if vector.opcode == "bitcast":
        (source,) = vector.operands
        if source.opcode == "Constant":
            lane = scalar_from_bits(dag, source.number >> index.number * bits(element), element)
            return dag.resize(lane, node.type, "any") if dag.can_create_type(element) else None
        is_low_part = index.number == 0 and is_integer(element) and vector.has_one_use
        if is_low_part and is_integer(source.type) and not is_vector(source.type):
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
        lanes.setdefault(vector.operands[2].number, vector.operands[1])
        vector = vector.operands[0]
    count = vts.lanes(node.type)
    knows_every_lane = vector.opcode in ("undef", "build_vector") or lanes.keys() >= set(range(count))
    if not lanes or not knows_every_lane:
        return None
    element = node.operands[1].type
    return dag.vector([lanes.get(at) or dag.lane(vector, at, element) for at in range(count)], node.type)
