"""Combines for shifts by constants."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant_operand, splat
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import bits, ones, scalar_bits

RULES = Rules()


def shift_by(dag: DAG, value: Value, left: int) -> Value:
    """A logical shift, to the right for a negative amount."""
    return dag.shift("shl" if left > 0 else "srl", value, abs(left))


@RULES.on("shl", "srl", "sra")
def shift_of_shift(dag: DAG, node: Node) -> Replacement:
    """Two shifts one way are one. Opposite shifts are a shift and a mask, or a sign extension."""
    (inner, amount), opcode, width = node.operands, node.opcode, bits(node.type)
    if inner.opcode not in ("shl", "srl", "sra"):
        return None
    if not amount.opcode == inner.operands[1].opcode == "Constant":
        return None
    x, first, second = inner.operands[0], inner.operands[1].number, amount.number
    if not 0 <= first < width:
        return None
    if inner.opcode == opcode:
        return dag.shift(opcode, x, first + second)
    if opcode == "shl" and "exact" in inner.node.flags:
        return dag.shift("shl" if second >= first else inner.opcode, x, abs(second - first))
    if (opcode, inner.opcode) == ("shl", "sra") and first == second:
        return dag.binary("and", x, -1 << first)
    if {opcode, inner.opcode} == {"shl", "srl"} and (first == second or inner.has_one_use):
        if opcode == "shl":
            return dag.binary("and", shift_by(dag, x, second - first), ones(width) >> first << second)
        kept = (ones(width) << first & ones(width)) >> second
        return dag.binary("and", shift_by(dag, x, first - second), kept)
    if (opcode, inner.opcode) == ("srl", "sra") and second == width - 1:
        return dag.shift("srl", x, second)
    return None


@RULES.on("shl")
def shift_constant_operand(dag: DAG, node: Node) -> Replacement:
    """(x + C) << n is (x << n) + (C << n), which leaves the constant for an address to take."""
    inner, amount = node.operands
    if amount.opcode != "Constant" or not inner.has_one_use:
        return None
    if inner.opcode == "sign_extend":
        narrow = inner.operands[0]
        offset = constant_operand(narrow, "add")
        if offset is None or "nsw" not in narrow.node.flags or not narrow.has_one_use:
            return None
        dag.locate(inner.node)
        extended = dag.resize(narrow.operands[0], node.type, "sign")
        return dag.binary("add", dag.shift("shl", extended, amount), offset << amount.number)
    if inner.opcode not in ("add", "or", "mul") or inner.operands[1].opcode != "Constant":
        return None
    x, shifted = inner.operands[0], dag.shift("shl", inner.operands[1], amount)
    if inner.opcode == "mul":
        return dag.binary("mul", x, shifted)
    with dag.standing_for(inner.node):
        x = dag.shift("shl", x, amount)
    return dag.binary(inner.opcode, x, shifted, inner.node.flags & {"disjoint"})


@RULES.on("srl")
def undo_shift_under_logic(dag: DAG, node: Node) -> Replacement:
    """(zext(x) << n | y) >> n is y >> n | zext(x), if the first shift loses nothing."""
    logic, amount = node.operands
    if logic.opcode not in ("and", "or", "xor") or not (count := splat(amount)) or not logic.has_one_use:
        return None
    for other, shifted in both_ways(logic.node):
        if shifted.opcode == "shl" and shifted.has_one_use and shifted.operands[1] is amount:
            x = shifted.operands[0]
            if x.opcode == "zero_extend" and 0 < count <= scalar_bits(x.type) - scalar_bits(
                x.operands[0].type
            ):
                dag.locate(logic.node)
                return dag.binary(logic.opcode, dag.shift("srl", other, amount), x)
    return None


@RULES.on("shl", "srl", "sra")
def shift_through_logic(dag: DAG, node: Node) -> Replacement:
    """(x << a | y) << b is x << a + b | y << b: the two shifts of x become one."""
    logic, amount = node.operands
    if logic.opcode not in ("and", "or", "xor") or not (count := splat(amount)) or not logic.has_one_use:
        return None
    for shifted, other in both_ways(logic.node):
        if shifted.opcode == node.opcode and shifted.has_one_use:
            x, first = shifted.operands
            if (before := splat(first)) and 0 < before + count < scalar_bits(x.type):
                twice = dag.shift(node.opcode, x, before + count)
                once = dag.shift(node.opcode, other, amount)
                return dag.binary(logic.opcode, twice, once, logic.node.flags)
    return None


@RULES.on("shl", "srl", "sra")
def shift_before_mask(dag: DAG, node: Node) -> Replacement:
    """((x >> a) & C) << n is ((x >> a) << n) & (C << n), where the two shifts meet."""
    logic, amount = node.operands
    if logic.opcode not in ("and", "or", "xor") or amount.opcode != "Constant" or not logic.has_one_use:
        return None
    x, mask = logic.operands
    if mask.opcode != "Constant" or constant_operand(logic, "xor") == -1:
        return None
    is_shifted = x.opcode in ("shl", "srl", "sra") and x.operands[1].opcode == "Constant"
    if is_shifted or (x.opcode in ("CopyFromReg", "select") and not node.has_one_use):
        return dag.binary(
            logic.opcode, dag.shift(node.opcode, x, amount), dag.shift(node.opcode, mask, amount)
        )
    return None


@RULES.on("shl", over="zero_extend")
def shift_back_before_extension(dag: DAG, node: Node) -> Replacement:
    """zext(x >> C) << C, as the address of an element often is, shifts back in the narrow type."""
    extended, amount = node.operands
    if extended.opcode != "zero_extend" or not extended.has_one_use or amount.opcode != "Constant":
        return None
    (shifted,) = extended.operands
    if constant_operand(shifted, "srl") != amount.number:
        return None
    masked = dag.queue(dag.shift("shl", shifted, amount))
    dag.locate(extended.node)
    return dag.resize(masked, node.type)


@RULES.on("sra")
def shift_in_zeros(dag: DAG, node: Node) -> Replacement:
    """An sra of a value that is not negative is an srl."""
    value = node.operands[0]
    return dag.op("srl", node.type, *node.operands) if is_non_negative(dag, value) else None


@RULES.on("srl")
def shift_of_truncated_shift(dag: DAG, node: Node) -> Replacement:
    """trunc(x >> a) >> b is trunc((x >> a + b) & mask)."""
    value, amount = node.operands
    if value.opcode != "truncate" or amount.opcode != "Constant":
        return None
    wide = value.operands[0]
    first, width = constant_operand(wide, "srl"), bits(node.type)
    if first is None or not (first + width == bits(wide.type) or (value.has_one_use and wide.has_one_use)):
        return None
    shifted = dag.shift("srl", wide.operands[0], first + amount.number)
    return dag.resize(dag.binary("and", shifted, ones(width - amount.number)), node.type)
