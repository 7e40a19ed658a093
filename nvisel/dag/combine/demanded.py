"""Simplifies a scalar integer of which only some bits are used.

A simplified value agrees with the original only in the demanded bits. So a node with other users is never
rebuilt, though one user may bypass it, and whatever is rebuilt loses its flags.
"""

from __future__ import annotations

from collections.abc import Callable

from nvisel.dag.combine.shifts import shift_by
from nvisel.dag.combine.table import Rules, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative, known_bits, ones
from nvisel.dag.node import Node, Value
from nvisel.semantics.valuetypes import bits, is_vector

RULES = Rules()
_DEEPEST = 6


def _bypass(dag: DAG, value: Value, mask: int) -> Value | None:
    """An operand that already has the demanded bits."""
    opcode = value.opcode
    if opcode == "sign_extend_inreg":
        return None if mask >> bits(value.operands[1].name) else value.operands[0]
    if opcode not in ("and", "or", "xor"):
        return None
    for kept, other in (value.operands, value.operands[::-1]):
        (zero, one), (other_zero, other_one) = known_bits(dag, kept), known_bits(dag, other)
        # The bits in which the other operand changes nothing.
        unaffected = {"and": zero | other_one, "or": one | other_zero}.get(opcode, other_zero)
        if not mask & ~unaffected:
            return kept
    return None


def _with(dag: DAG, value: Value, *operands: Value) -> Value:
    """The same operation on other operands."""
    if list(operands) == value.operands:
        return value
    dag.locate(value.node)
    return dag.op(value.opcode, value.type, *operands)


def _bitwise(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    """A bit that the right operand decides is not demanded of the left, and a constant loses spare bits."""
    left, right = value.operands
    zero, one = known_bits(dag, right)
    decided = zero if value.opcode == "and" else one if value.opcode == "or" else 0
    if right.opcode != "Constant":
        left = simplified(dag, left, mask & ~decided, depth)
        return _with(dag, value, left, simplified(dag, right, mask, depth))
    if value.opcode == "xor" and not mask & zero:
        right = dag.constant(-1, value.type)
    elif one & ~mask:
        right = dag.constant(one & mask, value.type)
    return _with(dag, value, simplified(dag, left, mask & ~decided, depth), right)


def _arithmetic(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    """Carries only rise, so no bit above the highest demanded one matters."""
    needed = ones(mask.bit_length())
    left, right = value.operands
    if value.opcode == "mul" and right.opcode == "Constant" and right.number & -right.number == mask:
        dag.locate(value.node)  # Only the product's lowest bit is demanded.
        return dag.shift("shl", left, mask.bit_length() - 1)
    if right.opcode == "Constant" and right.number | ~needed == -1 and abs(right.number) != 1:
        return _with(dag, value, left, dag.constant(-1, value.type))
    return _with(dag, value, *(simplified(dag, each, needed, depth) for each in value.operands))


def _shift(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    """Opposite shifts merge, and an sra is an srl, where the bits that they fill in are not demanded."""
    (source, amount), opcode, width = value.operands, value.opcode, bits(value.type)
    if amount.opcode != "Constant" or not 0 < amount.number < width:
        return value
    count = amount.number
    dag.locate(value.node)
    if opcode == "shl":
        if not mask & ones(count) and (before := constant_operand(source, "srl")) is not None:
            return shift_by(dag, source.operands[0], count - before)
        if source.opcode == "any_extend" and mask.bit_length() <= bits(source.operands[0].type) > count:
            return dag.resize(dag.shift("shl", source.operands[0], count), value.type, "any")
        return _with(dag, value, simplified(dag, source, mask >> count, depth), amount)
    if "exact" in value.node.flags:
        return value
    needs_top = mask >> width - count
    if opcode == "sra" and not needs_top:
        return dag.shift("srl", source, amount)
    if opcode == "srl" and not needs_top and (before := constant_operand(source, "shl")) is not None:
        return shift_by(dag, source.operands[0], before - count)
    needed = mask << count | (opcode == "sra") << width - 1
    return _with(dag, value, simplified(dag, source, needed, depth), amount)


def _extend(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    source = value.operands[0]
    width = bits(value.operands[1].name if value.operands[1:] else source.type)
    if not mask >> width and value.opcode != "any_extend":
        dag.locate(value.node)
        return dag.resize(source, value.type, "any")
    if value.opcode == "sign_extend" and is_non_negative(dag, source):
        dag.locate(value.node)
        return dag.op("zero_extend", value.type, source, flags=frozenset({"nneg"}))
    needed = mask & ones(width) | value.opcode.startswith("sign") << width - 1
    return _with(dag, value, simplified(dag, source, needed, depth), *value.operands[1:])


def _truncate(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    (source,), width = value.operands, bits(value.type)
    count = constant_operand(source, "srl")
    if count is not None and source.has_one_use and mask.bit_length() + count <= width:
        dag.locate(value.node)
        return dag.shift("srl", dag.resize(source.operands[0], value.type), count)
    return _with(dag, value, simplified(dag, source, mask, depth))


def _select(dag: DAG, value: Value, mask: int, depth: int) -> Value:
    condition, *arms = value.operands
    return _with(dag, value, condition, *(simplified(dag, arm, mask, depth) for arm in arms))


REBUILD: dict[str, Callable[[DAG, Value, int, int], Value]] = {
    **dict.fromkeys(["and", "or", "xor"], _bitwise),
    **dict.fromkeys(["add", "sub", "mul"], _arithmetic),
    **dict.fromkeys(["shl", "srl", "sra"], _shift),
    **dict.fromkeys(["any_extend", "zero_extend", "sign_extend", "sign_extend_inreg"], _extend),
    "truncate": _truncate,
    "select": _select,
}


def _simplified(dag: DAG, value: Value, mask: int, depth: int, may_rebuild: bool) -> Value:
    zero, one = known_bits(dag, value)
    if not mask & ~(zero | one):
        return dag.constant(one, value.type)
    if bypassed := _bypass(dag, value, mask):
        return bypassed
    return REBUILD[value.opcode](dag, value, mask, depth + 1) if may_rebuild else value


def simplified(dag: DAG, value: Value, mask: int, depth: int = 1) -> Value:
    """An operand, or something cheaper that agrees with it in the bits of `mask`."""
    if value.opcode not in REBUILD or depth > _DEEPEST:
        return value
    everything = ones(bits(value.type))
    mask &= everything
    if mask == everything:
        return value
    order, span = dag.order, dag.span
    value = _simplified(dag, value, mask, depth, value.has_one_use)
    dag.order, dag.span = order, span
    return value


@RULES.on(*(opcode for opcode in REBUILD if opcode not in ("add", "sub", "mul", "select")))
def drop_unused_bits(dag: DAG, node: Node) -> Replacement:
    """All of this node is demanded, but it may demand less of its operands."""
    return None if is_vector(node.type) else _simplified(dag, node, ones(bits(node.type)), 0, True)
