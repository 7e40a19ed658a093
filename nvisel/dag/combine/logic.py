"""Combines for and, or and xor."""

from __future__ import annotations

from nvisel.dag.combine.arithmetic import DISJOINT
from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.folding import INTEGER_EXTENDS
from nvisel.dag.knownbits import are_zero, inverted_operands, share_no_bits
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import is_integer

RULES = Rules()


def _inverted_compare(dag: DAG, compare: Value) -> Value:
    left, right, condition = compare.operands
    code = conditions.inverse(condition.name, is_integer(left.type))
    dag.locate(compare.node)
    return dag.setcc(left, right, code, compare.node.flags)


def _is_free_to_invert(value: Value) -> bool:
    return value.opcode == "Constant" or (value.opcode == "setcc" and value.has_one_use)


@RULES.on("xor", over="Constant")
def push_not_inward(dag: DAG, node: Node) -> Replacement:
    """!(a < b) is a >= b, ~(x - 1) is -x, and ~(a & b) is ~a | ~b if one of those costs nothing."""
    value, mask = node.operands
    if constant(mask) != -1:
        return None
    if value.opcode == "setcc":
        return _inverted_compare(dag, value)
    if constant_operand(value, "add") == -1:
        return dag.negate(value.operands[0])
    if value.opcode == "sub" and value.operands[0].opcode == "Constant":
        return dag.binary("add", value.operands[1], ~value.operands[0].number)
    if value.opcode not in ("and", "or") or not value.has_one_use:
        return None
    if any(map(_is_free_to_invert, value.operands)):
        return dag.op("or" if value.opcode == "and" else "and", node.type, *map(dag.invert, value.operands))
    return None


def _as_tests_of_one_bound(first: Value, second: Value) -> tuple[Value, Value, Value, str] | None:
    """Two comparisons as `a code bound` and `b code bound`."""
    (a, b, code), (c, d, other) = first.operands, second.operands
    swapped = conditions.swapped(code.name)
    if code is other:
        return (b, d, a, swapped) if a is c else (a, c, b, code.name) if b is d else None
    if other.name == swapped:
        return (b, c, a, swapped) if a is d else (a, d, b, code.name) if b is c else None
    return None


@RULES.on("and", "or")
def compare_the_extreme(dag: DAG, node: Node) -> Replacement:
    """a < n & b < n is max(a, b) < n. Tests of the sign are better merged by logic."""
    first, second = node.operands
    if not first.opcode == second.opcode == "setcc" or not (first.has_one_use and second.has_one_use):
        return None
    tests = _as_tests_of_one_bound(first, second)
    if tests is None:
        return None
    a, b, bound, code = tests
    if code[-2:] not in ("LT", "LE", "GT", "GE"):
        return None
    extreme = "min" if (code[-2] == "L") == (node.opcode == "or") else "max"
    if is_integer(a.type):
        opcode = ("s" if code in conditions.SIGNED else "u") + extreme
    elif code[:-2] == ("SETO" if node.opcode == "or" else "SETU"):  # A NaN leaves it to the other test.
        opcode = f"f{extreme}num"
    else:
        return None
    if (code, constant(bound)) in (("SETLT", 0), ("SETGT", -1)) or not dag.lowering.is_legal(opcode, a.type):
        return None
    return dag.setcc(dag.binary(opcode, a, b), bound, code)


@RULES.on("and", "or")
def merge_relations(dag: DAG, node: Node) -> Replacement:
    """a < b | a == b is a <= b."""
    first, second = node.operands
    if not first.opcode == second.opcode == "setcc" or set(first.operands[:2]) != set(second.operands[:2]):
        return None
    (a, b, code), other = first.operands, second.operands[2].name
    other = other if second.operands[0] is a else conditions.swapped(other)
    joined = conditions.joined(code.name, other, node.opcode == "and", is_integer(a.type))
    return dag.setcc(a, b, joined) if joined else None


@RULES.on("xor", over="and")
def invert_under_mask(dag: DAG, node: Node) -> Replacement:
    """(x & y) ^ y is ~x & y."""
    masked, mask = node.operands
    if masked.opcode != "and" or masked.operands[1] is not mask or not masked.has_one_use:
        return None
    with dag.standing_for(masked.operands[0].node):
        inverse = dag.invert(masked.operands[0])
    return dag.binary("and", inverse, mask)


@RULES.on("and", "or")
def merge_compares(dag: DAG, node: Node) -> Replacement:
    """Two tests for all zeros, all ones or a sign are one test of their operands joined."""
    first, second = node.operands
    if not first.opcode == second.opcode == "setcc" or first.operands[1:] != second.operands[1:]:
        return None
    (a, bound, condition), b = first.operands, second.operands[0]
    joins = {("SETEQ", 0): "or", ("SETGT", -1): "or", ("SETEQ", -1): "and", ("SETLT", 0): "and"}
    if node.opcode == "or":
        joins = {("SETNE", 0): "or", ("SETLT", 0): "or", ("SETNE", -1): "and", ("SETGT", -1): "and"}
    join = joins.get((condition.name, bound.number)) if bound.opcode == "Constant" else None
    if join is None:
        return None
    with dag.standing_for(first.node):
        joined = dag.binary(join, a, b)
    return dag.setcc(joined, bound, condition.name)


@RULES.on("and", "or")
def merge_nan_tests(dag: DAG, node: Node) -> Replacement:
    """isnan(a) | isnan(b) is one unordered comparison of a with b."""
    code = "SETO" if node.opcode == "and" else "SETUO"
    tests = [each.operands for each in node.operands if each.opcode == "setcc" and each.has_one_use]
    values = [a for a, b, condition in tests if a is b and condition.name == code]
    return dag.setcc(values[0], values[1], code) if values[1:] and values[0].type == values[1].type else None


@RULES.on("and", "or", "xor")
def hoist_above_like_operands(dag: DAG, node: Node) -> Replacement:
    """f(x) & f(y) is f(x & y) for extensions, shifts by one amount and masks."""
    left, right = node.operands
    hand = left.opcode
    if hand != right.opcode or not left.operands:
        return None
    x, y = left.operands[0], right.operands[0]
    if hand in INTEGER_EXTENDS or hand == "truncate":
        is_allowed = dag.lowering.is_legal_type(x.type) or hand != "truncate"
        if is_allowed and x.type == y.type and (left.has_one_use or right.has_one_use):
            return dag.op(hand, node.type, dag.binary(node.opcode, x, y))
    elif hand in ("shl", "srl", "sra", "and") and left.operands[1] is right.operands[1]:
        is_gain = left.has_one_use and right.has_one_use
        return dag.op(hand, node.type, dag.binary(node.opcode, x, y), left.operands[1]) if is_gain else None
    return None


@RULES.on("and")
def mask_of_extension(dag: DAG, node: Node) -> Replacement:
    """anyext(x) & C is zext(x), if the mask keeps all of x."""
    value, mask = node.operands
    if mask.opcode != "Constant" or value.opcode != "any_extend":
        return None
    narrow = value.operands[0]
    return dag.resize(narrow, node.type) if are_zero(dag, narrow, ~mask.number) else None


@RULES.on("or")
def absorb_and(dag: DAG, node: Node) -> Replacement:
    """x & y | x is x, and x & a | x & b is x & (a | b)."""
    for masked, other in both_ways(node):
        if masked.opcode == "and":
            if other in masked.operands:
                return other
            x, mask = masked.operands
            if other.opcode == "and" and other.operands[0] is x and (masked.has_one_use or other.has_one_use):
                return dag.binary("and", x, dag.binary("or", mask, other.operands[1]))
    return None


@RULES.on("and", "or", over="and or")
def merge_under_mask(dag: DAG, node: Node) -> Replacement:
    """(m & x) | (~m & y) is ((x ^ y) & m) ^ y, and so is (~m | x) & (m | y)."""
    inner = "and" if node.opcode == "or" else "or"
    if node.type == "i1" or not all(each.opcode == inner and each.has_one_use for each in node.operands):
        return None
    for one, other in both_ways(node):
        for inverse, mask, y in inverted_operands(one):
            if inverse.has_one_use and mask in other.operands:
                x = other.operands[other.operands[0] is mask]
                x, y = (x, y) if inner == "and" else (y, x)
                return dag.binary("xor", dag.binary("and", dag.binary("xor", x, y), mask), y)
    return None


@RULES.on("xor")
def mark_disjoint(dag: DAG, node: Node) -> Replacement:
    """An xor of values with no common bits is a disjoint `or`, which an address takes as an addition."""
    left, right = node.operands
    return dag.binary("or", left, right, DISJOINT) if share_no_bits(dag, right, left) else None
