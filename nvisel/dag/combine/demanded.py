"""LLVM's SimplifyDemandedBits: simplifies a scalar integer of which only some bits are used.

The search goes down from a node, a few levels deep, and makes the first change that it finds. What it
puts in agrees with the original only in the demanded bits. So all the bits of a value with other users
are demanded, though one user may bypass it, and the nodes above a change lose their flags.
"""

from __future__ import annotations

from collections.abc import Callable

from nvisel.dag.combine.shifts import shift_by
from nvisel.dag.combine.table import Rules, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import DEEPEST, known_bits, sign_bits
from nvisel.dag.node import Node, Value
from nvisel.dag.rules import substitute
from nvisel.semantics.valuetypes import all_bits, bits, is_integer, is_vector, ones, trailing_zeros

RULES = Rules()
Step = Callable[[DAG, Value, int, int], Value | None]
"""From a value, its demanded bits and the depth of its operands to what replaces it.

The value itself says that something below it has changed.
"""
_KEPT_FLAGS = frozenset({"exact"})


def _unchanged_operand(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """The operand that an and, or or xor equals in the demanded bits, if there is one."""
    left, right = value.operands
    (zero, one), (other_zero, other_one) = known_bits(dag, left, depth), known_bits(dag, right, depth)
    if value.opcode == "and":
        keeps_left, keeps_right = zero | other_one, other_zero | one
    elif value.opcode == "or":
        keeps_left, keeps_right = one | other_zero, other_one | zero
    else:
        keeps_left, keeps_right = other_zero, zero
    return left if not mask & ~keeps_left else None if mask & ~keeps_right else right


def _shifts_only_signs(dag: DAG, value: Value, mask: int, depth: int) -> bool:
    """Whether each demanded bit of a logical shift is a copy of the sign, before it and after."""
    (source, amount), width = value.operands, bits(value.type)
    if amount.opcode != "Constant" or mask & 1 or (value.opcode == "srl" and mask >> width - amount.number):
        return False
    lost = amount.number if value.opcode == "shl" else 0
    return sign_bits(dag, source, depth) - lost >= width - trailing_zeros(mask)


def bypass(dag: DAG, value: Value, mask: int, depth: int = 0) -> Value | None:
    """An existing value that equals this one in the demanded bits, if there is one."""
    opcode = value.opcode
    if depth >= DEEPEST or opcode == "undef":
        return None
    if not mask:
        return dag.undef(value.type)
    if opcode == "bitcast" and (inner := value.operands[0]).opcode == "bitcast":
        return inner.operands[0] if inner.operands[0].type == value.type else None
    if opcode in ("and", "or", "xor"):
        return _unchanged_operand(dag, value, mask, depth + 1)
    if opcode in ("shl", "srl") and _shifts_only_signs(dag, value, mask, depth + 1):
        return value.operands[0]
    if opcode == "sign_extend_inreg" and not mask >> bits(value.operands[1].name):
        return value.operands[0]
    return None


def _bypassing(dag: DAG, value: Value, depth: int, *masks: int) -> Value | None:
    """The same operation with its first operands bypassed under these masks, if any can be."""
    found = [
        bypass(dag, each, mask, depth) or each for each, mask in zip(value.operands, masks, strict=False)
    ]
    if found == value.operands[: len(found)]:
        return None
    return _at(dag, value).op(value.opcode, value.type, *found, *value.operands[len(found) :])


def _at(dag: DAG, value: Value) -> DAG:
    dag.locate(value.node)
    return dag


def _with_constant(dag: DAG, value: Value, number: int) -> Value:
    return _at(dag, value).binary(value.opcode, value.operands[0], number)


def _bitwise(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """A bit that the right operand decides is not demanded of the left, and a constant loses spare bits."""
    (left, right), opcode, everything = value.operands, value.opcode, all_bits(value.type)
    number = right.number & everything if right.opcode == "Constant" else None
    if opcode == "and" and number is not None:
        needed = mask & ~known_bits(dag, left, depth - 1)[0]
        if needed == number & mask:
            return left
        if needed and number & ~needed:
            return _with_constant(dag, value, number & needed)
    zero, one = known_bits(dag, right, depth)
    decided = zero if opcode == "and" else one if opcode == "or" else 0
    if simplify(dag, right, mask, depth) or simplify(dag, left, mask & ~decided, depth):
        return value
    if zero | one or any(known_bits(dag, left, depth)):
        if kept := _unchanged_operand(dag, value, mask, depth):
            return kept
        if opcode == "xor" and (changed := _exclusive(dag, value, mask, depth)):
            return changed
    if number and number & ~mask and not (opcode == "xor" and number == everything):
        return _with_constant(dag, value, number & mask)
    return None if mask == everything else _bypassing(dag, value, depth, mask, mask)


def _exclusive(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """An xor may be an `or`, a mask or a `not` in the demanded bits, and a `not` goes below a shift."""
    (left, right), everything = value.operands, all_bits(value.type)
    (zero, one), (other_zero, other_one) = known_bits(dag, left, depth), known_bits(dag, right, depth)
    if not mask & ~(zero | other_zero):
        return _at(dag, value).binary("or", left, right)
    if right.opcode != "Constant":
        return None
    if other_one == one:
        return _at(dag, value).binary("and", left, mask & ~one)
    if other_one != everything and not mask & other_zero:
        return _at(dag, value).invert(left)
    if left.opcode in ("shl", "srl") and left.has_one_use and (count := constant(left.operands[1])):
        moved = everything << count if left.opcode == "shl" else everything >> count
        if not mask & (other_one ^ moved):
            return _at(dag, value).shift(left.opcode, dag.invert(left.operands[0]), count)
    return None


def _arithmetic(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """add, sub and mul: carries go only upward, so bits above the highest demanded one do not matter."""
    (left, right), everything = value.operands, all_bits(value.type)
    number = right.number if right.opcode == "Constant" else None
    factor_bits = needed = everything if mask == everything else ones(mask.bit_length())
    if value.opcode == "mul":
        if number and number & -number == mask:  # Only the product's lowest bit is demanded.
            return _at(dag, value).shift("shl", left, mask.bit_length() - 1)
        if zero := known_bits(dag, right, depth)[0]:
            factor_bits &= everything >> trailing_zeros(~zero)
    if simplify(dag, right, needed, depth) or simplify(dag, left, factor_bits, depth):
        return value
    if needed == everything:
        return None
    if value.opcode == "sub" and mask == 1 and constant(left) == 0:
        return right
    if number and number | ~needed == -1 and abs(number) != 1:
        return _bypassing(dag, value, depth, needed) or _with_constant(dag, value, -1)
    return _bypassing(dag, value, depth, needed, needed)


def _shift_left(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """It merges with a shift to the right if the zeros that it fills in are not demanded."""
    source, count = value.operands[0], constant(value.operands[1])
    if count is None or not 0 < count < bits(value.type):
        is_partial = mask.bit_length() < bits(value.type)
        return value if is_partial and simplify(dag, source, ones(mask.bit_length()), depth) else None
    if not mask & ones(count) and (before := constant_operand(source, "srl")) is not None:
        return shift_by(_at(dag, value), source.operands[0], count - before)
    narrow = source.operands[0] if source.opcode == "any_extend" else None
    if narrow and mask.bit_length() <= bits(narrow.type) > count and dag.lowering.is_legal_type(narrow.type):
        return dag.resize(_at(dag, value).shift("shl", narrow, count), value.type, "any")
    return _shift_source(dag, value, mask, mask >> count, depth)


def _shift_source(dag: DAG, value: Value, mask: int, needed: int, depth: int) -> Value | None:
    if simplify(dag, value.operands[0], needed, depth):
        return value
    changed = _bypassing(dag, value, depth, needed)
    return changed or (value.operands[0] if _shifts_only_signs(dag, value, mask, depth) else None)


def _shift_right(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """If the bits that it fills in are not demanded, an sra is an srl, and an srl merges with any shift."""
    (source, amount), width, is_signed = value.operands, bits(value.type), value.opcode == "sra"
    if is_signed and sign_bits(dag, source, depth) >= width - trailing_zeros(mask):
        return source
    if is_signed and mask == 1:
        return _at(dag, value).shift("srl", source, amount)
    if amount.opcode != "Constant" or not 0 < (count := amount.number) < width:
        return None
    needs_top, flags = mask >> width - count, value.node.flags
    needed = mask << count & ones(width) | (ones(count) if "exact" in flags else 0)
    if not is_signed:
        if not needs_top and (before := constant_operand(source, "shl")) is not None:
            return shift_by(_at(dag, value), source.operands[0], before - count)
        if not needs_top and source.has_one_use and (before := constant_operand(source, "sra")):
            return _at(dag, value).shift("sra", source.operands[0], before + count)
        return _shift_source(dag, value, mask, needed, depth)
    if constant_operand(source, "shl") == count:
        if not dag.has_legal_operations or width - count in (8, 16, 32):
            return _at(dag, value).extend_in_register(source.operands[0], width - count, "sign")
        if sign_bits(dag, source.operands[0]) > count:
            return source.operands[0]
    needed |= bool(needs_top) << width - 1
    if simplify(dag, source, needed, depth):
        return value
    if not needs_top or known_bits(dag, source, depth)[0] >> width - 1:
        return _at(dag, value).op("srl", value.type, source, amount, flags=flags)
    if mask.bit_count() == 1:
        return _at(dag, value).shift("srl", source, width - mask.bit_length())
    return _bypassing(dag, value, depth, needed)


def _funnel(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    (high, low, amount), width = value.operands, bits(value.type)
    if amount.opcode != "Constant":
        return value if width.bit_count() == 1 and simplify(dag, amount, width - 1, depth) else None
    if not (count := (amount.number & ones(width)) % width):
        return None
    count = count if value.opcode == "fshl" else width - count
    masks = mask >> count, mask << width - count & ones(width)
    if simplify(dag, high, masks[0], depth) or simplify(dag, low, masks[1], depth):
        return value
    return _bypassing(dag, value, depth, *masks)


def _extend(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    source, opcode = value.operands[0], value.opcode
    width, is_signed = bits(source.type), opcode == "sign_extend"
    if (
        not mask >> width
        and opcode != "any_extend"
        and not (is_signed and sign_bits(dag, source, depth) == width)
    ):
        return _at(dag, value).resize(source, value.type, "any")
    needed = mask & ones(width) | is_signed << width - 1
    if simplify(dag, source, needed, depth):
        return value
    if is_signed and known_bits(dag, source, depth)[0] >> width - 1:
        return _at(dag, value).op("zero_extend", value.type, source, flags=frozenset({"nneg"}))
    return _bypassing(dag, value, depth, needed)


def _extend_in_register(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    source, width, full = value.operands[0], bits(value.operands[1].name), bits(value.type)
    if mask == 1 << full - 1 and sign_bits(dag, source, depth) <= full - width:
        return _at(dag, value).shift("shl", source, full - width)
    if not mask >> width:
        return source
    if simplify(dag, source, mask & ones(width) | 1 << width - 1, depth):
        return value
    is_non_negative = known_bits(dag, source, depth)[0] >> width - 1 & 1
    return _at(dag, value).extend_in_register(source, width, "zero") if is_non_negative else None


def _asserted(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """The bits that are asserted to be zero must stay so."""
    needed = mask | all_bits(value.type) & ~all_bits(value.operands[1].name)
    return value if simplify(dag, value.operands[0], needed, depth) else None


def _truncate(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    (source,), vt = value.operands, value.type
    if simplify(dag, source, mask, depth):
        return value
    if changed := _bypassing(dag, value, depth, mask):
        return changed
    count = constant_operand(source, "srl")
    if count is None or not source.has_one_use or count >= bits(vt) or not dag.can_create_type(vt):
        return None
    if mask << count & all_bits(source.type) & ~all_bits(vt):
        return None
    return _at(dag, value).shift("srl", dag.resize(source.operands[0], vt), count)


def _select(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    _, yes, no = value.operands
    return value if simplify(dag, no, mask, depth) or simplify(dag, yes, mask, depth) else None


STEPS: dict[str, Step] = {
    **dict.fromkeys(["and", "or", "xor"], _bitwise),
    **dict.fromkeys(["add", "sub", "mul"], _arithmetic),
    **dict.fromkeys(["srl", "sra"], _shift_right),
    **dict.fromkeys(["fshl", "fshr"], _funnel),
    **dict.fromkeys(["any_extend", "zero_extend", "sign_extend"], _extend),
    "shl": _shift_left,
    "sign_extend_inreg": _extend_in_register,
    "assertzext": _asserted,
    "truncate": _truncate,
    "select": _select,
}
"""By opcode. The target adds those of its own nodes."""


def simplify(dag: DAG, value: Value, mask: int, depth: int = 0) -> bool:
    """Change the value, or one below it, for a user that reads only `mask`. Says whether it did."""
    if depth and value in dag.searched and len(value.users) > 1:
        return False
    step = STEPS.get(value.opcode)
    if step is None or depth >= DEEPEST or not is_integer(value.type):
        return False
    if mask == (everything := all_bits(value.type)) or not value.has_one_use:
        mask = everything
        if depth > 1 or (depth and value in dag.searched):
            return False
        dag.searched.add(value)
    new = step(dag, value, mask, depth + 1) if mask else dag.undef(value.type)
    if new is None:
        zero, one = known_bits(dag, value, depth)
        if mask & ~(zero | one):
            return False
        new = dag.constant(one, value.type)
    if new is value:
        value.node.flags &= _KEPT_FLAGS
        dag.known_bits.pop(value, None)
        dag.searched.discard(value)
    else:
        substitute(dag, drop_unused_bits, value, new)
    return True


@RULES.on(
    "and", "or", "xor", "add", "mul", "shl", "srl", "sra", "fshl", "fshr", "sign_extend_inreg", "truncate"
)
def drop_unused_bits(dag: DAG, node: Node) -> Replacement:
    """All of this node is demanded, but it may demand less of its operands."""
    return node if not is_vector(node.type) and simplify(dag, node, all_bits(node.type)) else None
