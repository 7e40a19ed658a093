"""Combines that recognise an operation in the steps that spell it out."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.legalize.shapes import promoted_type
from nvisel.dag.node import Node
from nvisel.semantics.valuetypes import bits, is_vector, signed, unsigned

RULES = Rules()


@RULES.on("sub", "xor", over="sra")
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


@RULES.on("setcc", over="ctpop")
def count_at_most_one(dag: DAG, node: Node) -> Replacement:
    """x has no more than one bit set if x & (x - 1) is zero."""
    count, bound, code = node.operands
    test = {("SETUGT", 1): "SETNE", ("SETULT", 2): "SETEQ"}.get((code.name, constant(bound) or 0))
    if count.opcode != "ctpop" or test is None or not count.has_one_use:
        return None
    (x,) = count.operands
    return dag.setcc(dag.binary("and", x, dag.binary("add", x, -1)), 0, test)


@RULES.on("srl", "sra", over="mul")
def high_half_of_product(dag: DAG, node: Node) -> Replacement:
    """ext(a) * ext(b), shifted down by their width, is a mulh."""
    product, amount = node.operands
    if product.opcode != "mul" or product.operands[0].opcode not in ("sign_extend", "zero_extend"):
        return None
    (left, right), is_signed = product.operands, product.operands[0].opcode == "sign_extend"
    (a,), opcode = left.operands, "mulhs" if is_signed else "mulhu"
    half = bits(a.type)
    if constant(amount) != half or bits(node.type) != 2 * half or not dag.lowering.is_legal(opcode, a.type):
        return None
    is_small = right.opcode == "Constant" and right.number == (signed if is_signed else unsigned)(
        right.number, half
    )
    if not is_small and (right.opcode != left.opcode or right.operands[0].type != a.type):
        return None
    needs_low_half = any(
        max(constant_operand(user, each) or 0 for each in ("srl", "sra")) < half for user in product.users
    )
    if needs_low_half and dag.lowering.is_legal("smul_lohi" if is_signed else "umul_lohi", a.type):
        return None
    high = dag.binary(opcode, a, dag.resize(right, a.type))
    return dag.resize(high, node.type, "sign" if node.opcode == "sra" else "zero")


@RULES.on("select", over="setcc")
def bound_by_sign(dag: DAG, node: Node) -> Replacement:
    """x < 0 ? ~C : C, as a saturating operation ends, is C ^ the sign of x in every bit."""
    test, yes, no = node.operands
    if test.opcode != "setcc" or not yes.opcode == no.opcode == "Constant" or yes.number != ~no.number:
        return None
    x, bound, code = test.operands
    if (code.name, constant(bound)) not in (("SETLT", 0), ("SETGT", -1)):
        return None
    sign = dag.resize(dag.shift("sra", x, bits(x.type) - 1), node.type, "sign")
    return dag.binary("xor", sign, no if code.name == "SETLT" else yes)
