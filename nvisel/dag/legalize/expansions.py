"""Expansions of integer operations into simpler ones. Each works at any width, legal or not."""

from __future__ import annotations

from nvisel.dag.factory import DAG, SHIFT_AMOUNT, Replacement, Rule
from nvisel.dag.legalize.shapes import WIDEST, promoted_type
from nvisel.dag.node import Node, Value
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits

_ORDER = {"smin": "SETLT", "smax": "SETGT", "umin": "SETULT", "umax": "SETUGT"}


def expand_min_max(dag: DAG, node: Node) -> Replacement:
    left, right = node.operands
    return dag.select(dag.setcc(left, right, _ORDER[node.opcode]), left, right)


def expand_abs(dag: DAG, node: Node) -> Replacement:
    (value,) = node.operands
    return dag.select(dag.setcc(value, 0, "SETLT"), dag.negate(value), value)


def expand_sign_extend_inreg(dag: DAG, node: Node) -> Replacement:
    value, width = node.operands[0], bits(node.operands[1].name)
    if width == 1:
        return dag.negate(dag.binary("and", value, 1))
    spare = bits(node.type) - width
    return dag.shift("sra", dag.shift("shl", value, spare), spare)


def expand_funnel_shift(dag: DAG, node: Node) -> Replacement:
    high, low, amount = node.operands
    width, is_left = bits(node.type), node.opcode == "fshl"
    if width & width - 1:
        amount = dag.binary("urem", amount, width)
    amount = dag.resize(amount, SHIFT_AMOUNT)
    if width & width - 1:
        back = dag.binary("sub", dag.constant(width - 1, SHIFT_AMOUNT), amount)
    elif high is low:
        back, amount = dag.binary("and", dag.negate(amount), width - 1), dag.binary("and", amount, width - 1)
        first, second = ("shl", "srl") if is_left else ("srl", "shl")
        return dag.binary("or", dag.shift(first, high, amount), dag.shift(second, high, back))
    else:
        amount, back = dag.binary("and", amount, width - 1), dag.binary("and", dag.invert(amount), width - 1)
    # The way back takes two steps, so that neither is by the whole width.
    if is_left:
        upper, lower = dag.shift("shl", high, amount), dag.shift("srl", dag.shift("srl", low, 1), back)
    else:
        upper, lower = dag.shift("shl", dag.shift("shl", high, 1), back), dag.shift("srl", low, amount)
    return dag.binary("or", upper, lower)


def expand_cttz(dag: DAG, node: Node) -> Replacement:
    """~x & (x - 1) has a one for each trailing zero of x."""
    (value,) = node.operands
    return dag.op("ctpop", node.type, dag.binary("and", dag.invert(value), dag.binary("sub", value, 1)))


def _swap_fields(dag: DAG, value: Value, width: int) -> Value:
    """Exchange each field of `width` bits with its neighbour."""
    mask = ((1 << bits(value.type)) - 1) // ((1 << width) + 1)
    down = dag.binary("and", dag.shift("srl", value, width), mask)
    return dag.binary("or", down, dag.shift("shl", dag.binary("and", value, mask), width))


def expand_bitreverse(dag: DAG, node: Node) -> Replacement:
    value = dag.op("bswap", node.type, node.operands[0])
    for width in (4, 2, 1):
        value = _swap_fields(dag, value, width)
    return value


def expand_two_byte_swap(dag: DAG, node: Node) -> Replacement:
    (value,) = node.operands
    return dag.binary("or", dag.shift("shl", value, 8), dag.shift("srl", value, 8))


def signed_overflow(dag: DAG, opcode: str, left: Value, right: Value, wrapped: Value) -> Value:
    """An add or a sub has overflowed if its result lies on the wrong side of its left operand."""
    should_fall = dag.setcc(right, 0, "SETLT" if opcode == "add" else "SETGT")
    return dag.binary("xor", should_fall, dag.setcc(wrapped, left, "SETLT"))


def expand_saturation(dag: DAG, node: Node) -> Replacement:
    (left, right), opcode, width = node.operands, node.opcode[1:4], bits(node.type)
    if node.opcode == "uaddsat":
        return dag.binary("add", dag.binary("umin", left, dag.invert(right)), right)
    if node.opcode == "usubsat":
        return dag.binary("sub", dag.binary("umax", left, right), right)
    wrapped = dag.binary(opcode, left, right)
    overflows = signed_overflow(dag, opcode, left, right, wrapped)
    limit = dag.binary("xor", dag.shift("sra", wrapped, width - 1), 1 << width - 1)
    return dag.select(overflows, limit, wrapped)


def expand_three_way_compare(dag: DAG, node: Node) -> Replacement:
    (left, right), prefix = node.operands, "SET" if node.opcode == "scmp" else "SETU"
    is_less, is_greater = (dag.setcc(left, right, prefix + relation) for relation in ("LT", "GT"))
    return dag.select(is_less, dag.constant(-1, node.type), dag.resize(is_greater, node.type))


def expand_saturating_conversion(dag: DAG, node: Node) -> Replacement:
    """Clamp the float if it holds the bounds exactly, and else the result. A NaN falls to the lower bound."""
    (value,), vt, is_signed = node.operands, node.type, node.opcode == "fp_to_sint_sat"
    if bits(value.type) == 16:
        value = dag.resize_float(value, "f32")
    format, convert = FORMATS[value.type], node.opcode.removesuffix("_sat")
    highest = (1 << bits(vt) - is_signed) - 1
    lowest, lost = ~highest if is_signed else 0, max(0, highest.bit_length() - format.fraction_bits - 1)
    low, high = (dag.real(each, value.type) for each in (lowest, highest >> lost << lost))
    held = promoted_type(vt) if bits(vt) < WIDEST else vt
    if not lost and all(dag.lowering.is_legal(each, value.type) for each in ("fminnum", "fmaxnum")):
        result = dag.op(convert, held, dag.binary("fminnum", dag.binary("fmaxnum", value, low), high))
    else:
        result = dag.select(
            dag.setcc(value, low, "SETULT"), dag.constant(lowest, held), dag.op(convert, held, value)
        )
        result = dag.select(dag.setcc(value, high, "SETOGT"), dag.constant(highest, held), result)
    if is_signed:
        result = dag.select(dag.setcc(value, value, "SETUO"), dag.constant(0, held), result)
    return dag.resize(result, vt)


def expand_one_bit_unary(dag: DAG, node: Node) -> Replacement:
    """A single bit is its own magnitude, reversal and population, and has a leading zero if it is clear."""
    (value,) = node.operands
    return dag.invert(value) if node.opcode in ("ctlz", "cttz") else value


def expand_one_bit_setcc(dag: DAG, node: Node) -> Value:
    left, right, condition = node.operands
    code = condition.name
    if code in ("SETEQ", "SETNE"):
        differ = dag.binary("xor", left, right)
        return differ if code == "SETNE" else dag.invert(differ)
    # As a signed number, a true bit is -1.
    if code in ("SETLT", "SETUGT", "SETLE", "SETUGE"):
        left, right = right, left
    return dag.binary("and" if code.endswith("T") else "or", right, dag.invert(left))


EXPANSIONS: dict[str, Rule] = {
    **dict.fromkeys(_ORDER, expand_min_max),
    **dict.fromkeys(["fshl", "fshr"], expand_funnel_shift),
    **dict.fromkeys(["saddsat", "uaddsat", "ssubsat", "usubsat"], expand_saturation),
    **dict.fromkeys(["scmp", "ucmp"], expand_three_way_compare),
    **dict.fromkeys(["fp_to_sint_sat", "fp_to_uint_sat"], expand_saturating_conversion),
    "abs": expand_abs,
    "cttz": expand_cttz,
}
