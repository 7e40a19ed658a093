"""Combines for integer extensions and truncations."""

from __future__ import annotations

from nvisel.dag.combine.memory import load_only_what_is_used
from nvisel.dag.combine.table import Rules, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.folding import INTEGER_EXTENDS
from nvisel.dag.knownbits import are_zero, is_non_negative, leading_zeros, sign_bits
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import bits, is_vector, ones

RULES = Rules()
_NARROWED = ("add", "sub", "mul", "and", "or", "xor", "shl")
_NOT_NEGATIVE = frozenset({"nneg"})


@RULES.on(*INTEGER_EXTENDS)
def extend_of_truncate(dag: DAG, node: Node) -> Replacement:
    """Widening what was just narrowed is a mask, a sign_extend_inreg, or nothing."""
    (narrow,), vt = node.operands, node.type
    if narrow.opcode != "truncate" or is_vector(vt):
        return None
    (source,), width = narrow.operands, bits(narrow.type)
    if narrow.has_one_use and isinstance(load := load_only_what_is_used(dag, narrow.node), Value):
        dag.locate(node)
        return dag.op(node.opcode, vt, load)
    if node.opcode == "any_extend":
        return dag.resize(source, vt, "any")
    if node.opcode == "zero_extend":
        if "nneg" in node.flags and sign_bits(dag, source) > bits(source.type) - width:
            return dag.resize(source, vt, "sign")
        if are_zero(dag, source, ones(bits(vt)) & ~ones(width)):
            return dag.resize(source, vt)
        return dag.extend_in_register(dag.resize(source, vt, "any"), width, "zero")
    if sign_bits(dag, source) > bits(source.type) - width:
        return dag.resize(source, vt, "sign")
    if dag.has_legal_operations and width == 1:
        return None
    with dag.standing_for(narrow.node):
        wide = dag.resize(source, vt, "any")
    return dag.extend_in_register(wide, width, "sign")


@RULES.on("zero_extend", "any_extend")
def extend_of_masked_truncate(dag: DAG, node: Node) -> Replacement:
    """zext(trunc(x) & C) is x & C."""
    (masked,) = node.operands
    mask = constant_operand(masked, "and")
    if mask is None or masked.operands[0].opcode != "truncate":
        return None
    source = dag.resize(masked.operands[0].operands[0], node.type, "any")
    return dag.binary("and", source, mask & ones(bits(masked.type)))


@RULES.on(*INTEGER_EXTENDS)
def extend_select_of_constants(dag: DAG, node: Node) -> Replacement:
    """ext(c ? A : B) is c ? ext(A) : ext(B)."""
    (select,) = node.operands
    if select.opcode != "select" or any(arm.opcode != "Constant" for arm in select.operands[1:]):
        return None
    opcode = "sign_extend" if node.opcode == "any_extend" else node.opcode
    yes, no = (dag.op(opcode, node.type, arm) for arm in select.operands[1:])
    return dag.select(select.operands[0], yes, no)


@RULES.on("zero_extend", over="shl srl")
def extend_before_shift(dag: DAG, node: Node) -> Replacement:
    """zext(zext(x) >> C) is one extension and a wider shift. So is a shift to the left that loses nothing."""
    (shift,) = node.operands
    count = constant_operand(shift, shift.opcode) if shift.opcode in ("shl", "srl") else None
    if count is None or not shift.has_one_use or (value := shift.operands[0]).opcode != "zero_extend":
        return None
    if shift.opcode == "shl" and count > leading_zeros(dag, value):
        return None
    return dag.shift(shift.opcode, dag.resize(value, node.type), count)


@RULES.on("sign_extend")
def extend_non_negative(dag: DAG, node: Node) -> Replacement:
    """A value that is not negative is extended with zeros."""
    (value,) = node.operands
    return (
        dag.op("zero_extend", node.type, value, flags=_NOT_NEGATIVE) if is_non_negative(dag, value) else None
    )


@RULES.on("sign_extend_inreg")
def simplify_sign_extension(dag: DAG, node: Node) -> Replacement:
    """Drop it if the bits are extended already, or else merge it with an extension or a shift below."""
    value, width, full = node.operands[0], bits(node.operands[1].name), bits(node.type)
    if sign_bits(dag, value) > full - width:
        return value
    if value.opcode in INTEGER_EXTENDS:
        narrow = value.operands[0]
        spare = bits(narrow.type) - width
        if spare == 0 or (value.opcode != "zero_extend" and sign_bits(dag, narrow) > spare):
            return dag.op("sign_extend", node.type, narrow)
    if are_zero(dag, value, 1 << width - 1):
        return dag.extend_in_register(value, width, "zero")
    amount = constant_operand(value, "srl")
    if amount is not None and 0 <= full - width - amount < sign_bits(dag, value.operands[0]):
        return dag.op("sra", node.type, *value.operands)
    return None


@RULES.on("truncate")
def narrow_operation(dag: DAG, node: Node) -> Replacement:
    """Compute in the narrow type, if the other operand is a constant."""
    (wide,), vt = node.operands, node.type
    if len(wide.operands) != 2 or not wide.has_one_use or wide.opcode not in _NARROWED:
        return None
    value, other = wide.operands
    if wide.opcode == "shl":
        fits = not is_vector(vt) and are_zero(dag, other, -bits(vt)) and dag.lowering.is_legal_type(vt)
        return dag.shift("shl", dag.resize(value, vt), other) if fits and vt != "i1" else None
    if "Constant" in (value.opcode, other.opcode) and not dag.has_legal_operations:
        return dag.binary(wide.opcode, dag.resize(value, vt), dag.resize(other, vt))
    return None


@RULES.on("truncate")
def truncate_of_sign_extension(dag: DAG, node: Node) -> Replacement:
    """Truncate first, and extend in the narrow type."""
    (wide,) = node.operands
    if wide.opcode != "sign_extend_inreg" or not wide.has_one_use:
        return None
    width = bits(wide.operands[1].name)
    return dag.extend_in_register(dag.resize(wide.operands[0], node.type), width, "sign")
