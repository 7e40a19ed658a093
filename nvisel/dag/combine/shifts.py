"""Combines for shifts by constants, and the funnel shifts that two of them make."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative, leading_zeros, ones, sign_bits
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import bits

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
    if (opcode, inner.opcode) == ("sra", "shl") and first == second:
        if sign_bits(dag, x) > first:
            return x
        if width - first in (8, 16, 32) or not dag.has_legal_operations:
            return dag.extend_in_register(x, width - first, "sign")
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
        extended = dag.resize(narrow.operands[0], node.type, "sign")
        return dag.binary("add", dag.shift("shl", extended, amount), offset << amount.number)
    if inner.opcode not in ("add", "or", "mul") or inner.operands[1].opcode != "Constant":
        return None
    x, shifted = inner.operands[0], dag.shift("shl", inner.operands[1], amount)
    if inner.opcode == "mul":
        return dag.binary("mul", x, shifted)
    return dag.binary(inner.opcode, dag.shift("shl", x, amount), shifted, inner.node.flags & {"disjoint"})


@RULES.on("shl", "srl", "sra")
def shift_through_logic(dag: DAG, node: Node) -> Replacement:
    """(x << a | y) << b is x << a + b | y << b: the two shifts of x become one."""
    logic, amount = node.operands
    if logic.opcode not in ("and", "or", "xor") or amount.opcode != "Constant" or not logic.has_one_use:
        return None
    for shifted, other in both_ways(logic.node):
        if shifted.opcode in ("shl", node.opcode) and shifted.has_one_use:
            x, first = shifted.operands
            is_undone = (shifted.opcode, node.opcode) == ("shl", "srl") and first is amount
            if is_undone and x.opcode == "zero_extend" and leading_zeros(dag, x) >= amount.number:
                return dag.binary(logic.opcode, dag.shift("srl", other, amount), x)
            if shifted.opcode == node.opcode and first.opcode == "Constant":
                twice = dag.shift(node.opcode, x, first.number + amount.number)
                once = dag.shift(node.opcode, other, amount)
                return dag.binary(logic.opcode, twice, once, logic.node.flags)
    return None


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


@RULES.on("or")
def funnel_shift_from_shifts(dag: DAG, node: Node) -> Replacement:
    """x << n | y >> width - n is fshl(x, y, n). For a variable n, only a rotation is recognised."""
    is_supported = node.type in ("i32", "i64") and dag.lowering.is_legal("fshl", "i32")
    if not is_supported or dag.has_legal_operations:
        return None
    for left, right in both_ways(node):
        if left.opcode == "shl" and right.opcode == "srl":
            (high, up), (low, down) = left.operands, right.operands
            if up.opcode == down.opcode == "Constant" and up.number + down.number == bits(node.type):
                return dag.op("fshl", node.type, high, low, dag.resize(up, node.type))
            for opcode, amount, rest in (("fshl", up, down), ("fshr", down, up)):
                if high is low and _complements(amount, rest, bits(node.type)):
                    return dag.op(opcode, node.type, high, low, dag.resize(amount, node.type))
    return None


def _complements(amount: Value, rest: Value, width: int) -> bool:
    """Whether `rest` is `width - amount`, or the two are each other's negatives modulo the width."""
    is_masked = constant_operand(rest, "and") == width - 1
    if is_masked:
        rest = rest.operands[0]
        amount = amount.operands[0] if constant_operand(amount, "and") == width - 1 else amount
    if rest.opcode != "sub" or rest.operands[1] is not amount:
        return False
    return constant(rest.operands[0]) in ((0, width) if is_masked else (width,))


@RULES.on("fshl", "fshr")
def reduce_funnel_amount(dag: DAG, node: Node) -> Replacement:
    """The amount counts modulo the width. With a half of zeros, or at an odd width, plain shifts do."""
    (high, low, amount), width = node.operands, bits(node.type)
    if constant_operand(amount, "and") == width - 1 and width.bit_count() == 1:
        return dag.op(node.opcode, node.type, high, low, amount.operands[0])
    if amount.opcode != "Constant":
        return None
    count = (amount.number & ones(width)) % width
    if count == 0:
        return high if node.opcode == "fshl" else low
    left = count if node.opcode == "fshl" else width - count
    if constant(high) == 0 or constant(low) == 0 or width.bit_count() > 1:
        return dag.binary("or", dag.shift("shl", high, left), dag.shift("srl", low, width - left))
    return dag.op(node.opcode, node.type, high, low, dag.constant(count, node.type))
