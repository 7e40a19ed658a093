"""Expansion: an integer such as i128 is computed in two halves."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize.memory import load_part, store_part
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import GLUE, bits, integer


def _half_width(value: Value) -> int:
    return bits(value.type) // 2


def _pair(dag: DAG, low: Value, high: Value) -> Value:
    return dag.node("build_pair", (integer(2 * bits(low.type)),), (low, high))


def _extended(dag: DAG, low: Value, extension: str) -> Value:
    """The pair whose high half only extends its low one."""
    if extension == "sign":
        return _pair(dag, low, dag.shift("sra", low, bits(low.type) - 1))
    return _pair(dag, low, dag.constant(0, low.type) if extension == "zero" else dag.undef(low.type))


def halve_constant(dag: DAG, node: Node) -> Replacement:
    width = _half_width(node)
    return _pair(dag, *(dag.constant(node.number >> at, integer(width)) for at in (0, width)))


def halve_bitwise(dag: DAG, node: Node) -> Replacement:
    """Each half by itself. A select's condition serves both."""

    def half(at: int) -> Value:
        operands = [each.operands[at] if each.type == node.type else each for each in node.operands]
        return dag.op(node.opcode, integer(_half_width(node)), *operands)

    return _pair(dag, half(0), half(1))


def halve_add(dag: DAG, node: Node) -> Replacement:
    (a_low, a_high), (b_low, b_high) = (each.operands for each in node.operands)
    vt, opcode = a_low.type, node.opcode
    if dag.lowering.is_legal("addc", vt):
        first = dag.node(f"{opcode}c", (vt, GLUE), (a_low, b_low))
        return _pair(dag, first, dag.node(f"{opcode}e", (vt, GLUE), (a_high, b_high, first.results[1])))
    low = dag.binary(opcode, a_low, b_low)
    carry = dag.setcc(low, a_low, "SETULT") if opcode == "add" else dag.setcc(a_low, b_low, "SETULT")
    return _pair(dag, low, dag.binary(opcode, dag.binary(opcode, a_high, b_high), dag.resize(carry, vt)))


def _is_sign_of(high: Value, low: Value) -> bool:
    if high.opcode == low.opcode == "Constant":
        return high.number == low.number >> bits(low.type)
    if high.opcode != "sra" or high.operands[1].opcode != "Constant":
        return False
    return high.operands[0] is low and high.operands[1].number == bits(low.type) - 1


def halve_mul(dag: DAG, node: Node) -> Replacement:
    (a_low, a_high), (b_low, b_high) = (each.operands for each in node.operands)
    if all(map(_is_sign_of, (a_high, b_high), (a_low, b_low))) and (a_high.operands or b_high.operands):
        return _pair(dag, dag.binary("mul", a_low, b_low), dag.binary("mulhs", a_low, b_low))
    low, high = dag.binary("mul", a_low, b_low), dag.binary("mulhu", a_low, b_low)
    crossed = dag.binary("mul", a_low, b_high), dag.binary("mul", a_high, b_low)
    return _pair(dag, low, dag.binary("add", dag.binary("add", high, crossed[0]), crossed[1]))


def halve_high_multiply(dag: DAG, node: Node) -> Replacement:
    """Long multiplication, in which no partial sum overflows the whole type."""
    (a, b), width = node.operands, _half_width(node)
    a_low, a_high, b_low, b_high = (dag.resize(half, node.type) for half in (*a.operands, *b.operands))
    carried = dag.shift("srl", dag.binary("mul", a_low, b_low), width)
    first = dag.binary("add", dag.binary("mul", a_high, b_low), carried)
    second = dag.binary("add", dag.binary("mul", a_low, b_high), dag.extend_in_register(first, width, "zero"))
    high = dag.binary("mul", a_high, b_high)
    for partial in (first, second):
        high = dag.binary("add", high, dag.shift("srl", partial, width))
    if node.opcode == "mulhs":
        for factor, other in ((a, b), (b, a)):
            high = dag.binary("sub", high, dag.binary("and", dag.shift("sra", factor, 2 * width - 1), other))
    return high


def halve_shift(dag: DAG, node: Node) -> Replacement:
    """Bits leave the `source` half and cross into the other. A shift past a half's width is clamped."""
    opcode, width, amount = node.opcode, _half_width(node), node.operands[1]
    order = 1 if opcode == "shl" else -1
    source, other = node.operands[0].operands[::order]
    within, across = ("shl", "srl") if opcode == "shl" else ("srl", "shl")
    size = dag.constant(width, amount.type)
    crossing = dag.shift(across, source, dag.binary("sub", size, amount))
    near = dag.binary("or", dag.shift(within, other, amount), crossing)
    far = dag.shift(opcode, source, dag.binary("sub", amount, size))
    is_far = dag.setcc(amount, size, "SETGE")
    return _pair(dag, *(dag.shift(opcode, source, amount), dag.select(is_far, far, near))[::order])


def halve_extend(dag: DAG, node: Node) -> Replacement:
    (source,), extension = node.operands, node.opcode.partition("_")[0]
    if bits(source.type) > _half_width(node):
        return dag.extend_in_register(source.operands[0], bits(source.type), extension)
    return _extended(dag, dag.resize(source, integer(_half_width(node)), extension), extension)


def halve_truncate(dag: DAG, node: Node) -> Replacement:
    return dag.resize(node.operands[0].operands[0], node.type)


def halve_sign_extend_inreg(dag: DAG, node: Node) -> Replacement:
    (low, high), width = node.operands[0].operands, bits(node.operands[1].name)
    if width <= bits(low.type):
        return _extended(dag, dag.extend_in_register(low, width, "sign"), "sign")
    return _pair(dag, low, dag.extend_in_register(high, width - bits(low.type), "sign"))


def halve_setcc(dag: DAG, node: Node) -> Replacement:
    """The high halves decide, unless they are equal. A test of the sign needs only them."""
    left, right, condition = node.operands
    (a_low, a_high), (b_low, b_high), code = left.operands, right.operands, condition.name
    if code in conditions.EQUALITY:
        difference = dag.binary("or", dag.binary("xor", a_low, b_low), dag.binary("xor", a_high, b_high))
        return dag.setcc(difference, 0, code)
    bound = b_low.number if b_low is b_high and b_low.opcode == "Constant" else None
    if (code, bound) in (("SETLT", 0), ("SETGT", -1)):
        return dag.setcc(a_high, b_high, code)
    by_low, by_high = dag.setcc(a_low, b_low, conditions.as_unsigned(code)), dag.setcc(a_high, b_high, code)
    return dag.select(dag.setcc(a_high, b_high, "SETEQ"), by_low, by_high)


def halve_count(dag: DAG, node: Node) -> Replacement:
    opcode, halves = node.opcode, node.operands[0].operands
    first, second = halves[::-1] if opcode == "ctlz" else halves
    counts = [dag.op(opcode, half.type, half) for half in (first, second)]
    if opcode == "ctpop":
        return _extended(dag, dag.binary("add", counts[0], counts[1]), "zero")
    beyond = dag.binary("add", counts[1], bits(first.type))
    return _extended(dag, dag.select(dag.setcc(first, 0, "SETNE"), counts[0], beyond), "zero")


def halve_reversal(dag: DAG, node: Node) -> Replacement:
    return _pair(dag, *(dag.op(node.opcode, half.type, half) for half in node.operands[0].operands[::-1]))


def halve_load(dag: DAG, node: Node) -> Replacement:
    width, stored, extension = _half_width(node), bits(node.memory.type), node.memory.extension
    if stored <= width:
        low = load_part(dag, node, integer(width), integer(stored), 0, extension)
        return _extended(dag, low, extension), low.results[1]
    low = load_part(dag, node, integer(width), integer(width), 0, "")
    high = load_part(dag, node, integer(width), integer(stored - width), width // 8, extension)
    return _pair(dag, low, high), dag.token_factor([low.results[1], high.results[1]])


def halve_store(dag: DAG, node: Node) -> Replacement:
    (low, high), stored = node.operands[1].operands, bits(node.memory.type)
    width = bits(low.type)
    stores = [store_part(dag, node, low, integer(min(stored, width)), 0)]
    if stored > width:
        stores.append(store_part(dag, node, high, integer(stored - width), width // 8))
    return dag.token_factor(stores)


HALVINGS: dict[str, Rule] = {
    **dict.fromkeys(["and", "or", "xor", "select", "undef", "freeze"], halve_bitwise),
    **dict.fromkeys(["add", "sub"], halve_add),
    **dict.fromkeys(["mulhs", "mulhu"], halve_high_multiply),
    **dict.fromkeys(["shl", "srl", "sra"], halve_shift),
    **dict.fromkeys(["any_extend", "sign_extend", "zero_extend"], halve_extend),
    **dict.fromkeys(["assertsext", "assertzext"], lambda dag, node: node.operands[0]),
    **dict.fromkeys(["ctlz", "cttz", "ctpop"], halve_count),
    **dict.fromkeys(["bswap", "bitreverse"], halve_reversal),
    "Constant": halve_constant,
    "mul": halve_mul,
    "truncate": halve_truncate,
    "extract_element": lambda dag, node: node.operands[0].operands[node.number],
    "sign_extend_inreg": halve_sign_extend_inreg,
    "setcc": halve_setcc,
    "load": halve_load,
    "store": halve_store,
}
