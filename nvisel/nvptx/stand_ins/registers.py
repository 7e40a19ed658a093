"""Selection of bit fields, of moves that pack and unpack registers, and of some half-precision forms."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from nvisel.dag.node import Node, Value
from nvisel.nvptx.hooks import compare_mode, flushes_denormals
from nvisel.nvptx.release import release_of
from nvisel.select.stand_in import Selection
from nvisel.semantics.formats import BF16
from nvisel.semantics.valuetypes import bits, lanes, scalar, unsigned

_Field = tuple[int, int, bool]
"""A start, a length, and whether it is signed."""


def _is_low_mask(number: int) -> bool:
    return number & number + 1 == 0


def _shifted_then_masked(shift: int, mask: int) -> _Field | None:
    # LLVM measures the room by the type of the shift amount, so a field never passes bit 32.
    fits = _is_low_mask(mask) and shift + mask.bit_length() <= 32
    return (shift, mask.bit_length(), False) if fits else None


def _masked_then_shifted(mask: int, shift: int, width: int, is_signed: bool) -> _Field | None:
    """The mask must be one run of ones, of which the shift drops all the zeros below."""
    end, is_one_run = mask.bit_length(), _is_low_mask(mask | mask - 1)
    if shift >= end or not is_one_run or not _is_low_mask(mask >> shift):
        return None
    return shift, end - shift, is_signed and end == width


def _field(node: Node) -> _Field | None:
    """The field that a shift and a mask, or two shifts, cut out."""
    (inner, outer_constant), width = node.operands, bits(node.type)
    if outer_constant.opcode != "Constant" or inner.opcode not in ("and", "shl", "srl", "sra"):
        return None
    if inner.operands[1].opcode != "Constant":
        return None
    first, second = unsigned(inner.operands[1].number, width), unsigned(outer_constant.number, width)
    if node.opcode == "and":
        return _shifted_then_masked(first, second) if inner.opcode in ("srl", "sra") else None
    if inner.opcode == "and":
        return _masked_then_shifted(first, second, width, node.opcode == "sra")
    is_up_then_down = inner.opcode == "shl" and first <= second < width
    return (second - first, width - second, node.opcode == "sra") if is_up_then_down else None


def bit_field(selection: Selection, node: Node) -> Sequence[Value] | None:
    field = _field(node) if node.type in ("i32", "i64") else None
    if field is None:
        return None
    start, length, is_signed = field
    operands = [node.operands[0].operands[0], *map(selection.dag.target_constant, (start, length))]
    name = f"BFE_{'S' if is_signed else 'U'}{bits(node.type)}rii"
    return selection.emit(name, node.types, operands).results


def both_lanes(selection: Selection, node: Node) -> Sequence[Value] | None:
    """If both lanes of a pair are read, one mov serves for the two."""
    vector, index = node.operands
    readers = {
        user.operands[1].number: user
        for user in vector.users
        if user.opcode == "extract_vector_elt" and user.operands[1].opcode == "Constant"
    }
    if lanes(vector.type) != 2 or len(readers) < 2:
        return None
    width = bits(node.type)
    unpacked = selection.emit(f"I{2 * width}toV2I{width}", (node.type, node.type), [vector])
    other = 1 - index.number
    selection.dag.replace_node(readers[other], [unpacked.results[other]])
    return [unpacked.results[index.number]]


def move(name: str) -> Callable[[Selection, Node], Sequence[Value]]:
    """The stand-in for a node that is one instruction with the same operands."""
    return lambda selection, node: selection.emit(name, node.types, node.operands).results


def compare_pair(selection: Selection, node: Node) -> Sequence[Value]:
    dag, (left, right, condition) = selection.dag, node.operands
    name = f"SETP_{scalar(left.type)}x2rr"
    operands = [left, right, compare_mode(dag, selection.context, condition)]
    if release_of(selection.context.description).takes(name, "ftz"):
        operands.append(dag.target_constant(flushes_denormals(selection.context), "i1"))
    return selection.emit(name, node.types, operands).results


def bfloat_as_fma(selection: Selection, node: Node) -> Sequence[Value] | None:
    """Before sm_90, fma is the only arithmetic on bfloat."""
    dag, subtarget, vt = selection.dag, selection.context.subtarget, node.type
    if scalar(vt) != "bf16" or (subtarget.sm >= 90 and subtarget.ptx >= 78):
        return None
    pattern = BF16.encode({"fadd": 1.0, "fsub": -1.0, "fmul": -0.0}[node.opcode])
    if vt == "bf16":
        name, immediate = "BFMOV16i", dag.leaf("TargetConstantFP", vt, pattern)
    else:
        name, immediate = "IMOV32i", dag.target_constant(pattern << 16 | pattern)
    constant = selection.emit(release_of(subtarget.description).move(name), (vt,), [immediate])
    a, b = node.operands
    operands = {"fadd": [a, constant, b], "fsub": [b, constant, a], "fmul": [a, b, constant]}[node.opcode]
    return selection.emit("FMA_BF16rrr" if vt == "bf16" else "FMA_BF16x2rrr", (vt,), operands).results
