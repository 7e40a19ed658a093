"""Combines that find rotations and funnel shifts in pairs of shifts, and simplify them."""

from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import bits, is_vector, ones

RULES = Rules()


def _unmasked(value: Value) -> tuple[Value, int]:
    mask = constant_operand(value, "and")
    return (value, -1) if mask is None else (value.operands[0], mask)


def _as_shift(value: Value, opcode: str, partner: Value) -> tuple[Value, int] | None:
    """`value` as a shift by a constant. Where `partner` shifts x * 9 down, x * 18 counts as x * 9 << 1."""
    width, amount = bits(value.type), constant_operand(partner, "srl" if opcode == "shl" else "shl")
    if amount is not None and 0 < amount < width:
        source, rest = partner.operands[0], width - amount
        if opcode == "shl" and rest == 1 and value.opcode == "add" and value.operands == [source, source]:
            return source, 1
        if source.opcode == value.opcode and value.opcode in (opcode, "mul" if opcode == "shl" else "udiv"):
            own, theirs = (constant(each.operands[1]) for each in (value, source))
            if own and theirs and source.operands[0] is value.operands[0]:
                scaled = theirs + rest if value.opcode == opcode else (theirs & ones(width)) << rest
                if scaled == own & ones(width):
                    return source, rest
    amount = constant_operand(value, opcode)
    return None if amount is None else (value.operands[0], amount)


def _has_funnel_shift(dag: DAG, vt: str) -> bool:
    return vt in ("i32", "i64") and dag.lowering.is_legal("fshl", "i32")


@RULES.on("or", "add", over="shl srl and")
def funnel_shift_from_shifts(dag: DAG, node: Node) -> Replacement:
    """x << n | y >> width - n is fshl(x, y, n). Masks on the two halves become one on the whole."""
    vt, width = node.type, bits(node.type)
    if dag.has_legal_operations or is_vector(vt) or width.bit_count() > 1:
        return None
    for pair in both_ways(node):
        (left, left_mask), (right, right_mask) = map(_unmasked, pair)
        if left.opcode != "shl" and right.opcode != "srl":
            continue
        up, down = _as_shift(left, "shl", right), _as_shift(right, "srl", left)
        if up and down and up[1] + down[1] == width and (up[0] is down[0] or _has_funnel_shift(dag, vt)):
            funnel = dag.op("fshl", vt, up[0], down[0], dag.constant(up[1], vt))
            return dag.binary("and", funnel, (left_mask | ones(up[1])) & (right_mask | ~ones(up[1])))
        if left.opcode == "shl" and right.opcode == "srl" and left_mask == right_mask == -1:
            # Later than this, two sources are the halves of a wide shift, which LLVM has yet to spell out.
            is_seen = not dag.has_legal_types or left.operands[0] is right.operands[0]
            if is_seen and _has_funnel_shift(dag, vt):
                return _variable_funnel(dag, node, left, right)
    return None


def _variable_funnel(dag: DAG, node: Node, left: Value, right: Value) -> Value | None:
    (high, up), (low, down), width = left.operands, right.operands, bits(node.type)
    counts = [up, down]
    if all(each.opcode in ("truncate", "zero_extend") for each in counts):
        counts = [each.operands[0] for each in counts]
    # Masked amounts may both be zero, which only a rotation made with `or` survives.
    may_wrap = high is low and node.opcode == "or"
    for opcode, amount, (count, rest) in (("fshl", up, counts), ("fshr", down, counts[::-1])):
        if _complements(count, rest, width, may_wrap):
            return dag.op(opcode, node.type, high, low, dag.resize(amount, node.type))
        inverse = constant_operand(rest, "xor") == width - 1 and rest.operands[0] is count
        stepped, step = (low, "srl") if opcode == "fshl" else (high, "shl")
        if inverse and constant_operand(stepped, step) == 1:  # The way back goes in two steps.
            halves = (high, low.operands[0]) if opcode == "fshl" else (high.operands[0], low)
            return dag.op(opcode, node.type, *halves, dag.resize(amount, node.type))
    return None


def _complements(amount: Value, rest: Value, width: int, may_wrap: bool) -> bool:
    """Whether `rest` is `width - amount`, or the two are each other's negatives modulo the width."""
    is_masked = may_wrap and constant_operand(rest, "and") == width - 1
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
