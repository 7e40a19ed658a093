"""Vectors that no register holds are cut into pieces, and operations that a packed type lacks into lanes."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.memory import load_part, store_part
from nvisel.dag.legalize.shapes import cut_integer, join_integers, pack, piece_types, unpack
from nvisel.dag.node import Node, Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, is_vector


def _pieces(value: Value) -> list[Value]:
    return list(value.operands) if value.opcode == "pieces" else [value]


def elements(dag: DAG, value: Value) -> list[Value]:
    return [lane for piece in _pieces(value) for lane in dag.lanes(piece)][: vts.lanes(value.type)]


def _from_pieces(dag: DAG, pieces: Sequence[Value], vt: str) -> Value:
    return pieces[0] if dag.lowering.is_legal_type(vt) else dag.node("pieces", (vt,), pieces)


def _on(dag: DAG, node: Node, vt: str, operands: Sequence[Value]) -> Value:
    """The node's operation, on one lane or piece of its operands."""
    if node.opcode in ("shl", "srl", "sra"):
        return dag.shift(node.opcode, operands[0], operands[1])
    if node.opcode == "vselect":
        return dag.select(operands[0], operands[1], operands[2], node.flags)
    if node.payload is not None:
        return dag.node(node.opcode, (vt,), operands, node.payload)
    return dag.op(node.opcode, vt, *operands, flags=node.flags)


def unroll(dag: DAG, node: Node) -> Replacement:
    count, element = vts.lanes(node.type), vts.scalar(node.type)
    columns = [elements(dag, each) if is_vector(each.type) else [each] * count for each in node.operands]
    return dag.vector([_on(dag, node, element, row) for row in zip(*columns, strict=True)])


def _lanewise(dag: DAG, node: Node) -> Replacement:
    """Work piece by piece if the operands are cut as the result is, and else lane by lane."""
    types = piece_types(dag.lowering, node.type)
    vectors = [each for each in node.operands if is_vector(each.type)]
    if any(vts.lanes(_pieces(each)[0].type) != vts.lanes(types[0]) for each in vectors):
        return unroll(dag, node)
    columns = [_pieces(each) if is_vector(each.type) else [each] * len(types) for each in node.operands]
    pieces = [_on(dag, node, vt, row) for vt, *row in zip(types, *columns, strict=True)]
    return _from_pieces(dag, pieces, node.type)


def _build_vector(dag: DAG, node: Node) -> Replacement:
    return _from_pieces(dag, pack(dag, node.operands, piece_types(dag.lowering, node.type)), node.type)


def extract_by_selects(dag: DAG, node: Node) -> Replacement:
    """A variable index picks its lane through a chain of selects."""
    vector, index = node.operands
    if index.opcode == "Constant":
        if vector.opcode != "pieces":
            return None
        piece, at = divmod(index.number, vts.lanes(vector.operands[0].type))
        if not 0 <= piece < len(vector.operands):
            return dag.undef(node.type)
        return dag.resize(dag.lanes(vector.operands[piece])[at], node.type, "any")
    *others, picked = elements(dag, vector)
    for at, lane in reversed(list(enumerate(others))):
        picked = dag.select(dag.setcc(index, at, "SETEQ"), lane, picked)
    return dag.resize(picked, node.type, "any")


def insert_by_selects(dag: DAG, node: Node) -> Replacement:
    vector, element, index = node.operands
    lanes = elements(dag, vector)
    element = dag.resize(element, lanes[0].type)
    return dag.vector(
        [dag.select(dag.setcc(index, at, "SETEQ"), element, lane) for at, lane in enumerate(lanes)]
    )


def _whole_pieces(dag: DAG, vt: str) -> list[str]:
    """The types of a value's pieces, or of its elements if the last piece would have lanes to spare."""
    types = piece_types(dag.lowering, vt) if is_vector(vt) else [vt]
    return types if bits(types[0]) * len(types) == bits(vt) else [vts.scalar(vt)] * vts.lanes(vt)


def _bitcast(dag: DAG, node: Node) -> Replacement:
    """Join the source's pieces into integers that the result's pieces divide, and cut those up."""
    (source,), types = node.operands, _whole_pieces(dag, node.type)
    parts = _pieces(source)
    if len(parts) != len(_whole_pieces(dag, source.type)):
        parts = elements(dag, source)
    have, want = bits(parts[0].type), bits(types[0])
    if have != want:
        parts = [dag.as_integer(part) for part in parts]
        group = 1 if have % want == 0 else want // have if want % have == 0 else len(parts)
        joined = [
            join_integers(dag, parts[at : at + group], f"i{have * group}")
            for at in range(0, len(parts), group)
        ]
        parts = [field for each in joined for field in cut_integer(dag, each, want, have * group // want)]
    return unpack(dag, [dag.bitcast(part, vt) for part, vt in zip(parts, types, strict=True)], node.type)


def _halves(vt: str) -> list[tuple[str, int]]:
    """A vector in memory as a power of two of its lanes and the rest: each with its first lane."""
    count, element = vts.lanes(vt), vts.scalar(vt)
    first = 1 << (count - 1).bit_length() >> 1
    parts = [(first, 0), (count - first, first)] if first else [(1, 0)]
    return [(vts.vector(lanes, element) if lanes > 1 else element, start) for lanes, start in parts]


def _load(dag: DAG, node: Node) -> Replacement:
    vt, width = node.type, vts.scalar_bits(node.type)
    if width % 8:
        packed = load_part(dag, node, f"i{bits(vt)}", f"i{bits(vt)}", 0, "")
        return dag.bitcast(packed, vt), packed.results[1]
    loads = [load_part(dag, node, half, half, start * width // 8, "") for half, start in _halves(vt)]
    return unpack(dag, loads, vt), dag.token_factor([load.results[1] for load in loads])


def _store(dag: DAG, node: Node) -> Replacement:
    value = node.operands[1]
    width, lanes = vts.scalar_bits(value.type), elements(dag, value)
    if width % 8:
        return store_part(dag, node, dag.as_integer(value), f"i{bits(value.type)}", 0)
    stores = []
    for vt, start in _halves(value.type):
        (half,) = pack(dag, lanes[start : start + vts.lanes(vt)], [vt])
        stores.append(store_part(dag, node, half, vt, start * width // 8))
    return dag.token_factor(stores)


_RULES: dict[str, Rule] = {
    "build_vector": _build_vector,
    "extract_vector_elt": extract_by_selects,
    "insert_vector_elt": insert_by_selects,
    "bitcast": _bitcast,
    "load": _load,
    "store": _store,
}


def cut_vector(dag: DAG, node: Node) -> Replacement:
    return _RULES.get(node.opcode, _lanewise)(dag, node)
