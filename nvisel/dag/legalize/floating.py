"""Expansions of floating-point operations into wider ones, or into integer operations on their bits."""

from __future__ import annotations

import math

from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.node import Node, Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits


def promote(dag: DAG, node: Node, element: str) -> Replacement:
    narrow = node.operands[0].type
    wide = vts.with_scalar(narrow, element)
    operands = [dag.resize_float(each, wide) if each.type == narrow else each for each in node.operands]
    if node.type != narrow:
        return dag.op(node.opcode, node.type, *operands, flags=node.flags)
    return dag.resize_float(dag.op(node.opcode, wide, *operands, flags=node.flags), narrow)


def _as_integers(dag: DAG, value: Value) -> Value:
    return dag.bitcast(value, vts.with_scalar(value.type, vts.integer(vts.scalar_bits(value.type))))


def change_sign_bit(dag: DAG, node: Node) -> Replacement:
    """fneg, fabs and fcopysign."""
    sign, value = 1 << vts.scalar_bits(node.type) - 1, _as_integers(dag, node.operands[0])
    if node.opcode == "fneg":
        return dag.bitcast(dag.binary("xor", value, sign), node.type)
    if node.opcode == "fabs":
        return dag.bitcast(dag.binary("and", value, ~sign), node.type)
    source = _as_integers(dag, node.operands[1])
    top = vts.scalar_bits(source.type) - 1
    has_both = dag.lowering.is_legal("fabs", node.type) and dag.lowering.is_legal("fneg", node.type)
    if has_both and not vts.is_vector(node.type):
        magnitude, is_negative = dag.op("fabs", node.type, node.operands[0]), dag.shift("srl", source, top)
        return dag.select(dag.resize(is_negative, "i1"), dag.op("fneg", node.type, magnitude), magnitude)
    taken = dag.binary("and", source, 1 << top)
    if source.type != value.type:
        taken = dag.resize(dag.shift("srl", taken, top + 1 - bits(value.type)), value.type)
    joined = dag.binary("or", dag.binary("and", value, ~sign), taken, frozenset({"disjoint"}))
    return dag.bitcast(joined, node.type)


def expand_minimum(dag: DAG, node: Node) -> Replacement:
    """fminimum and fmaximum pass a NaN on, and order the two zeros."""
    (left, right), vt, is_minimum = node.operands, node.type, node.opcode == "fminimum"
    plain = "fminnum" if is_minimum else "fmaxnum"
    if dag.lowering.is_legal(plain, vt):
        result = dag.op(plain, vt, left, right, flags=node.flags)
    else:
        result = dag.select(dag.setcc(left, right, "SETOLT" if is_minimum else "SETOGT"), left, right)
    if "nnan" not in node.flags:
        result = dag.select(dag.setcc(left, right, "SETUO"), dag.real(math.nan, vt), result)
    sign = 1 << bits(vt) - 1
    if "nsz" in node.flags or (right.opcode == "ConstantFP" and right.number & ~sign):
        return result
    is_zero, zero = dag.setcc(result, dag.real(0, vt), "SETOEQ"), result
    for operand in (left, right):
        zero = dag.select(dag.setcc(dag.as_integer(operand), sign * is_minimum, "SETEQ"), operand, zero)
    return dag.select(is_zero, zero, result)


def expand_canonicalize(dag: DAG, node: Node) -> Replacement:
    """Arithmetic quiets a NaN, and flushes a denormal if the function does."""
    return dag.op("fma", node.type, node.operands[0], dag.real(1, node.type), dag.real(-0.0, node.type))


def bfloat_to_float(dag: DAG, value: Value) -> Value:
    return dag.bitcast(dag.shift("shl", dag.resize(dag.as_integer(value), "i32", "any"), 16), "f32")


def round_to_odd_float(dag: DAG, value: Value) -> Value:
    """Narrow to f32 with an odd last bit wherever bits were lost, so that rounding again is still exact."""
    if value.type == "f32":
        return value
    narrow = dag.resize_float(value, "f32")
    restored, pattern = dag.resize_float(narrow, value.type), dag.as_integer(narrow)
    is_odd = dag.setcc(dag.binary("and", pattern, 1), 0, "SETNE")
    keep = dag.binary("or", dag.setcc(value, restored, "SETUEQ"), is_odd)
    went_down = dag.setcc(dag.op("fabs", value.type, value), dag.op("fabs", value.type, restored), "SETOGT")
    step = dag.select(went_down, dag.constant(1, "i32"), dag.constant(-1, "i32"))
    return dag.bitcast(dag.select(keep, pattern, dag.binary("add", pattern, step)), "f32")


def round_to_bfloat(dag: DAG, value: Value) -> Value:
    """To nearest, ties to even, in integer arithmetic. A NaN is made quiet so that it stays one."""
    is_nan = dag.setcc(value, value, "SETUO")
    pattern = dag.as_integer(round_to_odd_float(dag, value))
    quiet = dag.binary("or", pattern, 0x40_0000)
    bias = dag.binary("add", dag.binary("and", dag.shift("srl", pattern, 16), 1), 0x7FFF)
    rounded = dag.select(is_nan, quiet, dag.binary("add", pattern, bias))
    return dag.bitcast(dag.resize(dag.shift("srl", rounded, 16), "i16"), "bf16")
