"""How a value of an illegal type is divided among registers of legal types, and put together again."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Lowering
from nvisel.dag.node import Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits

WIDEST = 64


def promoted_type(vt: str) -> str:
    """The next power-of-two integer type, at least i16. A wide type that this leaves alone is halved."""
    return vts.integer(max(16, 1 << (bits(vt) - 1).bit_length()))


def piece_types(lowering: Lowering, vt: str) -> list[str]:
    """Cut a vector into packed registers where its element has them, and else into elements.

    The last piece may have lanes to spare.
    """
    count, element = vts.lanes(vt), vts.scalar(vt)
    for width in (2, 4):
        if count > width // 2 and lowering.is_legal_type(vts.vector(width, element)):
            return [vts.vector(width, element)] * -(-count // width)
    return [element] * count


def pack(dag: DAG, elements: Sequence[Value], types: Sequence[str]) -> list[Value]:
    """Group elements into values of the given types, which are all alike."""
    width = vts.lanes(types[0])
    if not vts.is_vector(types[0]):
        return list(elements)
    padded = [*elements, *[dag.undef(elements[0].type)] * (width * len(types) - len(elements))]
    return [dag.vector(padded[index * width : (index + 1) * width], vt) for index, vt in enumerate(types)]


def unpack(dag: DAG, pieces: Sequence[Value], vt: str) -> Value:
    """The value of type `vt` whose elements the pieces hold."""
    if len(pieces) == 1 and pieces[0].type == vt:
        return pieces[0]
    return dag.vector([lane for piece in pieces for lane in dag.lanes(piece)][: vts.lanes(vt)], vt)


def cut_integer(dag: DAG, value: Value, width: int, count: int) -> list[Value]:
    """Equal fields of an integer, the lowest first."""
    return [dag.resize(dag.shift("srl", value, index * width), vts.integer(width)) for index in range(count)]


def join_integers(dag: DAG, fields: Sequence[Value], vt: str) -> Value:
    joined, at = dag.integer(0, vt), 0
    for field in fields:
        end = at + bits(field.type)
        wide = dag.resize(field, vt, "any" if end >= bits(vt) else "zero")
        joined, at = dag.binary("or", joined, dag.shift("shl", wide, at)), end
    return joined


def with_wider_lanes(lowering: Lowering, vt: str) -> str | None:
    """The packed type that holds a short vector of bytes, between blocks and for arithmetic."""
    wider = vts.with_scalar(vt, "i16")
    return wider if vts.scalar(vt) == "i8" and lowering.is_legal_type(wider) else None


def _carried_pieces(lowering: Lowering, vt: str) -> list[str]:
    """Between blocks, a vector that packed registers do not divide in halves goes as its elements."""
    types, count = piece_types(lowering, vt), vts.lanes(vt)
    return types if len(types) == 1 or count.bit_count() == 1 else [vts.scalar(vt)] * count


def register_types(lowering: Lowering, vt: str) -> list[str]:
    """The registers that carry a value from one block to another."""
    if lowering.is_legal_type(vt):
        return [vt]
    if vts.is_vector(vt):
        if wider := with_wider_lanes(lowering, vt):
            return [wider]
        return [each for piece in _carried_pieces(lowering, vt) for each in register_types(lowering, piece)]
    return [promoted_type(vt)] if bits(vt) < WIDEST else [vts.integer(WIDEST)] * -(-bits(vt) // WIDEST)


def to_registers(dag: DAG, value: Value) -> list[Value]:
    vt = value.type
    if dag.lowering.is_legal_type(vt):
        return [value]
    if vts.is_vector(vt):
        if with_wider_lanes(dag.lowering, vt):
            with dag.standing_for(value.node):
                return [dag.vector([dag.resize(lane, "i16", "any") for lane in dag.lanes(value)])]
        pieces = pack(dag, dag.lanes(value), _carried_pieces(dag.lowering, vt))
        return [each for piece in pieces for each in to_registers(dag, piece)]
    if bits(vt) < WIDEST:
        return [dag.resize(value, promoted_type(vt), "any")]
    if bits(vt) == 2 * WIDEST:  # No combine sees that a half of this is all that is used.
        high, low = (dag.node("extract_element", (vts.integer(WIDEST),), (value,), half) for half in (1, 0))
        return [low, high]
    return cut_integer(dag, value, WIDEST, -(-bits(vt) // WIDEST))


def from_registers(dag: DAG, values: Sequence[Value], vt: str) -> Value:
    if dag.lowering.is_legal_type(vt):
        return values[0]
    if not vts.is_vector(vt):
        return join_integers(dag, values, vt)
    if with_wider_lanes(dag.lowering, vt):
        return dag.vector([dag.resize(lane, "i8") for lane in dag.lanes(values[0])])
    types = _carried_pieces(dag.lowering, vt)
    each = len(values) // len(types)
    pieces = [
        from_registers(dag, values[at * each : (at + 1) * each], piece) for at, piece in enumerate(types)
    ]
    return unpack(dag, pieces, vt)
