"""Combines that recognise an operation in the steps that spell it out."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.legalize.shapes import promoted_type
from nvisel.dag.node import Node
from nvisel.semantics.valuetypes import bits, is_vector

RULES = Rules()


@RULES.on("sub", "xor")
def absolute_from_sign(dag: DAG, node: Node) -> Replacement:
    """With s the sign of x in every bit, (x ^ s) - s and (x + s) ^ s are both abs(x)."""
    for inner, sign in both_ways(node)[: 1 if node.opcode == "sub" else 2]:
        if sign.opcode == "sra" and inner.opcode == ("xor" if node.opcode == "sub" else "add"):
            x, is_sign = sign.operands[0], constant_operand(sign, "sra") == bits(node.type) - 1
            if is_sign and set(inner.operands) == {x, sign} and dag.can_create("abs", node.type):
                return dag.op("abs", node.type, x)
    return None


@RULES.on("abs")
def distance_in_narrow_type(dag: DAG, node: Node) -> Replacement:
    """abs(ext(a) - ext(b)) is the greater of a and b less the lesser."""
    (difference,) = node.operands
    if difference.opcode != "sub" or dag.has_legal_types or is_vector(node.type):
        return None
    left, right = difference.operands
    if left.opcode != right.opcode or left.opcode not in ("sign_extend", "zero_extend"):
        return None
    vt = promoted_type(max((each.operands[0].type for each in (left, right)), key=bits))
    if bits(vt) > bits(node.type):
        return None
    a, b = (dag.freeze(dag.resize(each, vt)) for each in (left, right))
    greater, lesser = (
        dag.binary(("s" if left.opcode == "sign_extend" else "u") + end, a, b) for end in ("max", "min")
    )
    return dag.resize(dag.binary("sub", greater, lesser), node.type)


@RULES.on("bswap", "bitreverse")
def reverse_twice(dag: DAG, node: Node) -> Replacement:
    """Two reversals cancel, and a shift between them turns round."""
    (inner,), count = node.operands, 0
    if inner.opcode in ("shl", "srl") and inner.has_one_use and (count := constant(inner.operands[1]) or 0):
        opposite, inner = "shl" if inner.opcode == "srl" else "srl", inner.operands[0]
    if inner.opcode != node.opcode or (node.opcode == "bswap" and count % 8):
        return None
    return dag.shift(opposite, inner.operands[0], count) if count else inner.operands[0]


@RULES.on("setcc")
def count_at_most_one(dag: DAG, node: Node) -> Replacement:
    """x has no more than one bit set if x & (x - 1) is zero."""
    count, bound, code = node.operands
    test = {("SETUGT", 1): "SETNE", ("SETULT", 2): "SETEQ"}.get((code.name, constant(bound) or 0))
    if count.opcode != "ctpop" or test is None or not count.has_one_use:
        return None
    (x,) = count.operands
    return dag.setcc(dag.binary("and", x, dag.binary("add", x, -1)), 0, test)
