"""Combines for integer add, sub and mul, and those that all associative operations share."""

from __future__ import annotations

from nvisel.dag.combine.table import ITSELF, Rules, both_ways, constant, constant_operand, negated
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative, known_bits, share_no_bits
from nvisel.dag.node import NO_FLAGS, Memory, Node, Value
from nvisel.semantics.operations import COMMUTATIVE
from nvisel.semantics.valuetypes import bits, is_vector, ones, unsigned

RULES = Rules()
DISJOINT = frozenset({"disjoint"})
_CONSTANTS = ("Constant", "ConstantFP")
_FOLDED_INTO_SELECTS = (
    *("add", "sub", "mul", "and", "or", "xor", "shl", "srl", "sra"),
    *("sdiv", "udiv", "srem", "urem", "fadd", "fsub", "fmul", "fdiv"),
)


@RULES.on(*_FOLDED_INTO_SELECTS, over="select")
def fold_into_select_of_constants(dag: DAG, node: Node) -> Replacement:
    """(c ? A : B) + C is c ? A + C : B + C. With arms of all ones and none, a mask C need not be constant."""
    left, right = node.operands
    select, other = (left, right) if left.opcode == "select" and left.has_one_use else (right, left)
    if select.opcode != "select" or not select.has_one_use:
        return None
    condition, *arms = select.operands
    is_mask = node.opcode in ("and", "or") and set(map(constant, arms)) == {0, -1}
    if not is_mask and any(each.opcode not in _CONSTANTS for each in (other, *arms)):
        return None
    dag.locate(select.node)
    yes, no = (
        dag.op(node.opcode, node.type, *((arm, other) if select is left else (other, arm))) for arm in arms
    )
    return dag.select(condition, yes, no) if is_mask or not (yes.operands or no.operands) else None


@RULES.on("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", over=ITSELF)
def move_constants_outward(dag: DAG, node: Node) -> Replacement:
    """(x + C) + y is (x + y) + C, where constants meet and an address's offset shows."""
    opcode = node.opcode
    for inner, other in both_ways(node):
        if inner.opcode != opcode:
            continue
        x, y = inner.operands
        if y.opcode == "Constant":
            if other.opcode == "Constant":
                flags = node.flags & inner.node.flags & DISJOINT if node.flags else NO_FLAGS
                return dag.binary(opcode, x, dag.binary(opcode, y, other), flags)
            if inner.has_one_use:
                with dag.standing_for(inner.node):
                    variable = dag.binary(opcode, x, other)
                return dag.binary(opcode, variable, y)
        if other is x or other is y:
            if opcode in ("and", "or"):
                return inner
            if opcode == "xor":
                return y if other is x else x
    return None


@RULES.on("add", "mul", "and", "or", "xor", over=ITSELF)
def regroup_to_share(dag: DAG, node: Node) -> Replacement:
    """(x + y) + z is (x + z) + y if x + z is computed anyway. Like comparisons also come together."""
    opcode, vt = node.opcode, node.type
    is_offset = opcode == "add" and node.operands[1].opcode == "Constant"
    if is_offset and all(isinstance(user.payload, Memory) for user in node.users):
        return None  # The accesses add it for free.
    for inner, z in both_ways(node):
        if inner.opcode != opcode or not inner.has_one_use:
            continue
        for x, y in both_ways(inner.node):
            shared = dag.existing(opcode, vt, x, z) if z is not y else None
            if shared and not dag.existing(opcode, vt, shared, y):
                return dag.binary(opcode, shared, y)
        if x.opcode == y.opcode == z.opcode == "setcc" and opcode in ("and", "or"):
            for x, y in both_ways(inner.node):
                if x.operands[2] is z.operands[2] is not y.operands[2]:
                    with dag.standing_for(inner.node):
                        alike = dag.binary(opcode, x, z)
                    return dag.binary(opcode, alike, y)
    return None


@RULES.on("add", over="sub xor shl")
def add_of_differences(dag: DAG, node: Node) -> Replacement:
    """(0 - b) + x is x - b, (a - b) + b is a, and ~x + 1 is -x."""
    for left, right in both_ways(node):
        if left.opcode == "sub":
            a, b = left.operands
            if constant(a) == 0:
                return dag.binary("sub", right, b)
            if b is right:
                return a
            if a.opcode == right.opcode == "Constant":
                return dag.binary("sub", dag.binary("add", a, right), b)
        elif left.opcode == "xor" and constant(right) == 1 and constant(left.operands[1]) == -1:
            return dag.negate(left.operands[0])
        elif left.opcode == "shl" and (shifted := negated(left.operands[0])):
            return dag.binary("sub", right, dag.shift("shl", shifted, left.operands[1]))
    return None


def _is_sum(dag: DAG, value: Value) -> bool:
    return "disjoint" in value.node.flags or share_no_bits(dag, value.operands[1], value.operands[0])


@RULES.on("add")
def add_to_disjoint_or(dag: DAG, node: Node) -> Replacement:
    """A sum with no carries is an `or`, but gives its constant up to a further one."""
    left, right = node.operands
    for inner, other in both_ways(node):
        if constant_operand(inner, "or") is not None and _is_sum(dag, inner):
            x, offset = inner.operands
            if other.opcode == "Constant":
                return dag.binary("add", x, dag.binary("add", offset, other))
            if inner.has_one_use and bits(node.type) <= 64:
                return dag.binary("add", dag.binary("add", other, x), offset)
    return dag.binary("or", left, right, DISJOINT) if share_no_bits(dag, right, left) else None


@RULES.on("sub")
def simplify_subtraction(dag: DAG, node: Node) -> Replacement:
    """Cancel what stands on both sides, prefer an addition, and move constants outward."""
    left, right = node.operands
    if right.opcode == "Constant":
        return dag.binary("add", left, -right.number)
    if constant(left) == -1:
        return dag.invert(right)
    if right.opcode == "sub":
        if right.operands[0] is left:
            return right.operands[1]
        if right.has_one_use or constant(right.operands[0]) == 0:
            return dag.binary("add", left, dag.binary("sub", right.operands[1], right.operands[0]))
    if left.opcode == "add" and right in left.operands:
        return left.operands[left.operands[0] is right]
    if right.opcode == "add" and left in right.operands:
        return dag.negate(right.operands[right.operands[0] is left])
    if (offset := constant_operand(left, "add")) is not None and left.has_one_use:
        return dag.binary("add", dag.binary("sub", left.operands[0], right), offset)
    if (offset := constant_operand(right, "add")) is not None:
        if left.opcode == "Constant":
            return dag.binary("sub", dag.binary("add", left, -offset), right.operands[0])
        if right.has_one_use:
            return dag.binary("add", dag.binary("sub", left, right.operands[0]), -offset)
    if right.opcode == "zero_extend" and right.operands[0].type == "i1":
        return dag.binary("add", left, dag.resize(right.operands[0], node.type, "sign"))
    is_sign_bit = right.opcode in ("srl", "sra") and constant(right.operands[1]) == bits(node.type) - 1
    if is_sign_bit and constant(left) == 0:
        return dag.op("sra" if right.opcode == "srl" else "srl", node.type, *right.operands)
    return None


@RULES.on("mul", over="Constant shl")
def multiply_by_constant(dag: DAG, node: Node) -> Replacement:
    """x * 2^n is x << n, and a shift or an offset of a factor moves outside the product."""
    left, right = node.operands
    if right.opcode != "Constant":
        for shifted, other in both_ways(node):
            if constant_operand(shifted, "shl") is not None and shifted.has_one_use:
                return dag.shift("shl", dag.binary("mul", shifted.operands[0], other), shifted.operands[1])
        return None
    factor = unsigned(right.number, bits(node.type))
    if factor.bit_count() == 1:
        return dag.shift("shl", left, factor.bit_length() - 1)
    if right.number < 0 and right.number.bit_count() == 1:
        return dag.negate(dag.shift("shl", left, right.number.bit_length() - 1))
    if (amount := constant_operand(left, "shl")) is not None and 0 <= amount < bits(node.type):
        return dag.binary("mul", left.operands[0], factor << amount)
    if (offset := constant_operand(left, "add")) is not None and left.has_one_use:
        return dag.binary("add", dag.binary("mul", left.operands[0], right), offset * factor)
    return None


@RULES.on("abs")
def abs_of_non_negative(dag: DAG, node: Node) -> Replacement:
    (value,) = node.operands
    if value.opcode == "abs" or (not is_vector(node.type) and is_non_negative(dag, value)):
        return value
    return None


@RULES.on("smin", "smax", "umin", "umax")
def settle_extreme(dag: DAG, node: Node) -> Replacement:
    """One operand is the lesser whatever its unknown bits are."""
    if is_vector(node.type):
        return None
    everything = ones(bits(node.type))
    bias = (node.opcode[0] == "s") << bits(node.type) - 1  # With the sign flipped, the order is unsigned.
    ranges = {}
    for each in node.operands:
        zero, one = known_bits(dag, each, 1)
        ranges[each] = one & ~bias | zero & bias, everything & ~(zero & ~bias | one & bias)
    for lesser, greater in both_ways(node):
        if ranges[lesser][1] <= ranges[greater][0]:
            return lesser if node.opcode.endswith("min") else greater
    return None


@RULES.on("umin", over="smax")
def clamp_with_one_sign(dag: DAG, node: Node) -> Replacement:
    """umin(smax(x, A), B) is smin(smax(x, A), B), if neither A nor B is negative."""
    if (
        node.operands[0].opcode != "smax"
        or is_vector(node.type)
        or not dag.lowering.is_legal("smin", node.type)
    ):
        return None
    return (
        dag.op("smin", node.type, *node.operands)
        if all(is_non_negative(dag, each) for each in node.operands)
        else None
    )


LAST_RULES = Rules()
"""These come after the target's own."""


@LAST_RULES.on(*sorted(COMMUTATIVE))
def share_with_commuted(dag: DAG, node: Node) -> Replacement:
    """x + y is y + x, if that is computed anyway."""
    twin = dag.existing(node.opcode, node.type, *node.operands[::-1]) if len(node.operands) == 2 else None
    if twin:
        twin.flags &= node.flags
    return twin
