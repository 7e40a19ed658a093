"""Vector legalisation: splits vectors that fit no register, and unrolls operations that a type lacks."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.memory import load_part, store_part
from nvisel.dag.legalize.shapes import (
    WIDEST,
    cut_integer,
    join_integers,
    pack,
    piece_types,
    unpack,
    with_wider_lanes,
)
from nvisel.dag.node import Memory, Node, Value
from nvisel.machinecode import FrameObject
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, is_vector

_STACK_ALIGN = 8
_MAY_TRAP = ("sdiv", "udiv", "srem", "urem")
_IN_WIDER_LANES = {
    **dict.fromkeys(["add", "sub", "mul", "and", "or", "xor", "select"], "any"),
    **dict.fromkeys(["smin", "smax", "abs", "sign_extend"], "sign"),
    **dict.fromkeys(["umin", "umax", "zero_extend"], "zero"),
}
"""What a short vector of bytes does in a packed register, and how its lanes are extended for that."""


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


def _widened(dag: DAG, value: Value, vt: str, extension: str) -> Value:
    if not is_vector(value.type):
        return value
    is_loaded = all(
        each.opcode == "promoted" and each.operands[0].opcode == "load" for each in _pieces(value)
    )
    by_lane = extension if extension == "sign" or is_loaded else "any"
    with dag.standing_for(value.node):
        wide = dag.vector([dag.resize(lane, vts.scalar(vt), by_lane) for lane in elements(dag, value)])
        return dag.extend_in_register(wide, 8, "zero") if extension == "zero" else wide


def _narrowed(dag: DAG, wide: Sequence[Value], vt: str) -> Value:
    return dag.vector([dag.resize(lane, vts.scalar(vt)) for each in wide for lane in dag.lanes(each)])


def _in_wider_lanes(dag: DAG, node: Node) -> Value | None:
    """Two bytes are computed as two halves of a word."""
    source, vt, opcode = node.operands[-1] if node.operands else node, node.type, node.opcode
    if opcode in ("fp_to_sint", "fp_to_uint") and vts.scalar(vt) == "i8" and vts.lanes(vt).bit_count() == 1:
        wider = with_wider_lanes(dag.lowering, vts.with_scalar(_pieces(source)[0].type, "i8"))
        if wider is None:
            return None
        promise = "assertsext" if opcode == "fp_to_sint" else "assertzext"
        return _narrowed(
            dag, [dag.with_width(promise, dag.op(opcode, wider, each), 8) for each in _pieces(source)], vt
        )
    wider = with_wider_lanes(dag.lowering, source.type)
    if wider is None or opcode not in _IN_WIDER_LANES or vt not in (source.type, wider):
        return None
    operands = [_widened(dag, each, wider, _IN_WIDER_LANES[opcode]) for each in node.operands]
    return operands[0] if vt == wider else _narrowed(dag, [dag.op(opcode, wider, *operands)], vt)


def _lanewise(dag: DAG, node: Node) -> Replacement:
    """Work piece by piece if the operands are cut as the result is, and else lane by lane."""
    if promoted := _in_wider_lanes(dag, node):
        return promoted
    types = piece_types(dag.lowering, node.type)
    vectors = [each for each in node.operands if is_vector(each.type)]
    if node.opcode in _MAY_TRAP and bits(types[0]) * len(types) > bits(node.type):
        return unroll(dag, node)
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


def _spill(dag: DAG, vector: Value) -> Node:
    """A store of the vector to a new stack slot."""
    vt, context = vector.type, dag.context
    size = bits(vt) // 8
    align = size if size <= _STACK_ALIGN else bits(piece_types(dag.lowering, vt)[0]) // 8
    context.machine.frame.append(FrameObject(size, align))
    slot = dag.leaf("FrameIndex", context.pointer_type, len(context.machine.frame) - 1)
    return dag.store(dag.entry, vector, slot, Memory(vt, 0, align))


def _lane_of(dag: DAG, spill: Node, index: Value) -> tuple[Value, Memory]:
    vt = spill.memory.type
    size = vts.scalar_bits(vt) // 8
    offset = dag.binary("mul", dag.binary("and", index, vts.lanes(vt) - 1), size)
    return dag.binary("add", spill.operands[2], offset), Memory(vts.scalar(vt), 0, size)


def suits_the_stack(vector: Value, index: Value) -> bool:
    width = vts.scalar_bits(vector.type)
    return (
        index.opcode != "Constant" and bits(vector.type).bit_count() == 1 and 8 <= width < bits(vector.type)
    )


def insert_on_the_stack(dag: DAG, insertions: Sequence[Value]) -> Value:
    """Each insertion is into the result of the one before."""
    chain = spill = _spill(dag, insertions[0].operands[0])
    for _, element, index in (each.operands for each in insertions):
        chain = dag.store(chain, element, *_lane_of(dag, spill, index))
    return dag.load(spill.memory.type, chain, spill.operands[2], spill.memory)


def _extract(dag: DAG, node: Node) -> Replacement:
    vector, index = node.operands
    if not suits_the_stack(vector, index):
        return extract_by_selects(dag, node)
    spill = _spill(dag, vector)
    return dag.load(node.type, spill, *_lane_of(dag, spill, index))


def _insert(dag: DAG, node: Node) -> Replacement:
    vector, element, index = node.operands
    if suits_the_stack(node, index):
        return insert_on_the_stack(dag, [node])
    pieces = _pieces(vector)
    if index.opcode != "Constant" or not is_vector(vt := pieces[0].type):
        return insert_by_selects(dag, node)
    piece, at = divmod(index.number, vts.lanes(vt))
    pieces[piece] = dag.op(node.opcode, vt, pieces[piece], element, dag.constant(at, index.type))
    return _from_pieces(dag, pieces, node.type)


def _joined(dag: DAG, parts: Sequence[Value]) -> Value:
    """One integer of some parts, by halves. Each step stands where its operand does."""
    if len(parts) == 1:
        with dag.standing_for(parts[0].node):
            return dag.as_integer(parts[0])
    low, high = _joined(dag, parts[: len(parts) // 2]), _joined(dag, parts[len(parts) // 2 :])
    vt = vts.integer(bits(low.type) + bits(high.type))
    with dag.standing_for(low.node if low.operands else high.node):
        wide = dag.resize(low, vt)
    with dag.standing_for(high.node if high.operands else low.node):
        return dag.binary("or", wide, dag.shift("shl", dag.resize(high, vt, "any"), bits(low.type)))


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
        group = 1 if have % want == 0 else want // have if want % have == 0 else len(parts)
        if have <= 8 and not is_vector(parts[0].type):
            joined = [
                join_integers(dag, parts[at : at + group], f"i{have * group}")
                for at in range(0, len(parts), group)
            ]
        else:
            joined = [_joined(dag, parts[at : at + group]) for at in range(0, len(parts), group)]
        parts = [field for each in joined for field in cut_integer(dag, each, want, have * group // want)]
    return unpack(dag, [dag.bitcast(part, vt) for part, vt in zip(parts, types, strict=True)], node.type)


def halves_of(vt: str) -> list[tuple[str, int]]:
    """Split a vector into a power of two of lanes and the rest: each part's type and first lane."""
    count, element = vts.lanes(vt), vts.scalar(vt)
    first = 1 << (count - 1).bit_length() >> 1
    parts = [(first, 0), (count - first, first)] if first else [(1, 0)]
    return [(vts.vector(lanes, element) if lanes > 1 else element, start) for lanes, start in parts]


def _accesses(vt: str, spare_up_to: int = 0) -> list[tuple[str, str, int]]:
    """How a vector is moved: the type in memory, the same as lanes, and the first of those lanes.

    A power of two of lanes is halved. Any other goes as integers, which for a load may reach past its end
    if they are no wider than `spare_up_to`.
    """
    count, element, width = vts.lanes(vt), vts.scalar(vt), vts.scalar_bits(vt)
    if count.bit_count() == 1 or width.bit_count() > 1:
        return [(half, half, start) for half, start in halves_of(vt)]
    found, start, spare = [], 0, (1 << count.bit_length()) - count
    while start < count:
        left = count - start
        fitting = (
            lanes
            for lanes in (WIDEST // width >> step for step in range(3))
            if 1 < lanes <= (left + spare if lanes * width <= spare_up_to else left) and left > 1
        )
        lanes = next(fitting, 1)
        found.append(
            (f"i{lanes * width}", vts.vector(lanes, element), start)
            if lanes > 1
            else (element, element, start)
        )
        start += lanes
    return found


def _holder(dag: DAG, stored: str, vt: str) -> str | None:
    """The packed type that an integer access of these lanes fills only half of."""
    double = vts.vector(2 * vts.lanes(vt), vts.scalar(vt))
    return double if stored != vt and dag.lowering.is_legal_type(double) else None


def _as_lanes(dag: DAG, load: Value, vt: str) -> list[Value]:
    holder = _holder(dag, load.type, vt)
    if holder is None:
        return dag.lanes(dag.bitcast(load, vt))
    pair = vts.vector(2, load.type)
    is_selectable = "scalar_to_vector" in dag.context.description.roots and dag.lowering.is_legal(
        "scalar_to_vector", pair
    )
    wide = (
        dag.op("scalar_to_vector", pair, load)
        if is_selectable
        else dag.resize(load, vts.integer(bits(pair)), "any")
    )
    return dag.lanes(dag.bitcast(wide, holder))[: vts.lanes(vt)]


def _as_stored(dag: DAG, value: Value, lanes: Sequence[Value], stored: str, vt: str) -> Value:
    if holder := _holder(dag, stored, vt):
        with dag.standing_for(value.node):
            (whole,) = pack(dag, lanes, [holder])
        return dag.lane(dag.bitcast(whole, vts.vector(2, stored)), 0)
    if stored == vt or dag.lowering.is_legal_type(vt):
        return dag.bitcast(pack(dag, lanes, [vt])[0], stored)
    return _joined(dag, pack(dag, lanes, piece_types(dag.lowering, vt)))


def _load(dag: DAG, node: Node) -> Replacement:
    vt, width, memory = node.type, vts.scalar_bits(node.type), node.memory
    if width % 8:
        packed = load_part(dag, node, f"i{bits(vt)}", f"i{bits(vt)}", 0, "")
        return dag.bitcast(packed, vt), packed.results[1]
    accesses = _accesses(vt, 8 * memory.align if memory.is_simple else 0)
    loads = [load_part(dag, node, stored, stored, start * width // 8, "") for stored, _, start in accesses]
    parts = [_as_lanes(dag, load, part) for load, (_, part, _) in zip(loads, accesses, strict=True)]
    lanes = [lane for part in parts for lane in part][: vts.lanes(vt)]
    return dag.vector(lanes, vt), dag.token_factor([load.results[1] for load in loads])


def _store(dag: DAG, node: Node) -> Replacement:
    value = node.operands[1]
    width, lanes = vts.scalar_bits(value.type), elements(dag, value)
    if width % 8:
        return store_part(dag, node, dag.as_integer(value), f"i{bits(value.type)}", 0)
    stores = []
    for stored, vt, start in _accesses(value.type):
        part = _as_stored(dag, value, lanes[start : start + vts.lanes(vt)], stored, vt)
        stores.append(store_part(dag, node, part, stored, start * width // 8))
    return dag.token_factor(stores)


_RULES: dict[str, Rule] = {
    "build_vector": _build_vector,
    "extract_vector_elt": _extract,
    "insert_vector_elt": _insert,
    "bitcast": _bitcast,
    "load": _load,
    "store": _store,
}


def cut_vector(dag: DAG, node: Node) -> Replacement:
    return _RULES.get(node.opcode, _lanewise)(dag, node)
