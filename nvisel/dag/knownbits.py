"""What can be proved about the bits of a scalar integer, looking a few nodes deep."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from nvisel.dag.factory import DAG
from nvisel.dag.node import Value
from nvisel.semantics.knownbits import NOTHING, Known, at_most, extended, of_binary
from nvisel.semantics.valuetypes import all_bits, bits, is_integer, is_vector, ones

DEEPEST, _FURTHEST = 6, 32
_NOTHING_AT_ALL = {-1: NOTHING}


def _analysed(dag: DAG, value: Value, depth: int) -> Known:
    mask = all_bits(value.type)
    zero, one = ANALYSES[value.opcode](dag, value, depth + 1)
    return (zero & mask, one & mask) if (zero | one) & mask else NOTHING


def known_bits(dag: DAG, value: Value, depth: int = 0) -> Known:
    """As LLVM sees it from `depth` levels above.

    Of most values nothing is known from any height. One far look, at negative depths, settles those.
    """
    by_depth = dag.known_bits.get(value)
    if by_depth is None:
        if value.opcode not in ANALYSES or depth == -1 or is_vector(value.type) or not is_integer(value.type):
            return NOTHING
        far = _analysed(dag, value, depth if depth < 0 else -_FURTHEST)
        by_depth = dag.known_bits[value] = _NOTHING_AT_ALL if far is NOTHING else {-1: far}
    far = by_depth[-1]
    if far is NOTHING or depth < 0 or value.opcode == "Constant":
        return far
    if depth not in by_depth:
        by_depth[depth] = _analysed(dag, value, depth) if depth < DEEPEST else NOTHING
    return by_depth[depth]


def are_zero(dag: DAG, value: Value, mask: int) -> bool:
    return not mask & all_bits(value.type) & ~known_bits(dag, value)[0]


def is_non_negative(dag: DAG, value: Value) -> bool:
    return not is_vector(value.type) and are_zero(dag, value, 1 << bits(value.type) - 1)


def inverted_operands(pair: Value) -> Iterator[tuple[Value, Value, Value]]:
    """For each way in which a value is `~m op y`: `~m`, m and y."""
    for one, other in (pair.operands, pair.operands[::-1]):
        if one.opcode == "xor" and one.operands[1].opcode == "Constant" and one.operands[1].number == -1:
            yield one, one.operands[0], other


def _is_masked_apart(one: Value, other: Value) -> bool:
    """Whether they are `~m & x`, and m or `m & y`."""
    masks = (other, *other.operands) if other.opcode == "and" else (other,)
    return any(mask in masks for _, mask, _ in inverted_operands(one))


def share_no_bits(dag: DAG, left: Value, right: Value) -> bool:
    if (left.opcode == "and" and _is_masked_apart(left, right)) or (
        right.opcode == "and" and _is_masked_apart(right, left)
    ):
        return True
    zero = known_bits(dag, left)[0]
    return zero != 0 and are_zero(dag, right, ~zero)


def _largest(dag: DAG, value: Value, depth: int) -> int:
    return all_bits(value.type) & ~known_bits(dag, value, depth)[0]


def leading_zeros(dag: DAG, value: Value) -> int:
    return bits(value.type) - _largest(dag, value, 0).bit_length()


def _binary(dag: DAG, value: Value, depth: int) -> Known:
    left = known_bits(dag, value.operands[0], depth)
    if left == NOTHING and value.opcode in ("add", "sub"):
        return NOTHING
    right = known_bits(dag, value.operands[1], depth)
    return NOTHING if left == NOTHING == right else of_binary(value.opcode, left, right, bits(value.type))


def _shift(dag: DAG, value: Value, depth: int) -> Known:
    (source, amount), width = value.operands, bits(value.type)
    is_fixed = amount.opcode == "Constant" and 0 <= amount.number < width
    count = (~amount.number, amount.number) if is_fixed else NOTHING
    return of_binary(value.opcode, known_bits(dag, source, depth), count, width)


def _extend(dag: DAG, value: Value, depth: int) -> Known:
    source = value.operands[0]
    width = bits(value.operands[1].name if len(value.operands) > 1 else source.type)
    extension = "zero" if value.opcode == "assertzext" else value.opcode.partition("_")[0]
    return extended(known_bits(dag, source, depth), width, extension)


def _either(dag: DAG, value: Value, depth: int) -> Known:
    zero, one = known_bits(dag, value.operands[-1], depth)
    other_zero, other_one = known_bits(dag, value.operands[-2], depth) if zero | one else NOTHING
    return zero & other_zero, one & other_one


def _signed_extreme(dag: DAG, value: Value, depth: int) -> Known:
    """A constant on the far side of zero settles the sign."""
    (zero, one), bound, sign = _either(dag, value, depth), value.operands[1], 1 << bits(value.type) - 1
    if bound.opcode != "Constant" or (bound.number < 0) != (value.opcode == "smin"):
        return zero, one
    return (zero, one | sign) if bound.number < 0 else (zero | sign, one)


def _load(dag: DAG, value: Value, depth: int) -> Known:
    return extended(NOTHING, bits(value.memory.type), value.memory.extension)


def _no_more_than_either(dag: DAG, value: Value, depth: int) -> Known:
    return at_most(min(_largest(dag, operand, depth) for operand in value.operands))


def _count(dag: DAG, value: Value, depth: int) -> Known:
    return at_most(bits(value.operands[0].type))


def _frame_index(dag: DAG, value: Value, depth: int) -> Known:
    return dag.context.machine.frame[value.number].align - 1, 0


ANALYSES: dict[str, Callable[[DAG, Value, int], Known]] = {
    **dict.fromkeys(["and", "or", "xor", "add", "sub", "mul"], _binary),
    **dict.fromkeys(["shl", "srl", "sra"], _shift),
    **dict.fromkeys(["any_extend", "sign_extend", "zero_extend", "sign_extend_inreg", "assertzext"], _extend),
    **dict.fromkeys(["select", "umax"], _either),
    **dict.fromkeys(["smin", "smax"], _signed_extreme),
    **dict.fromkeys(["umin", "urem"], _no_more_than_either),
    **dict.fromkeys(["ctlz", "cttz", "ctpop"], _count),
    "Constant": lambda dag, value, depth: (~value.number, value.number),
    "FrameIndex": _frame_index,
    "truncate": lambda dag, value, depth: known_bits(dag, value.operands[0], depth),
    "udiv": lambda dag, value, depth: at_most(_largest(dag, value.operands[0], depth)),
    "load": _load,
}
"""By opcode. The target adds those of its own nodes."""


def sign_bits(dag: DAG, value: Value, depth: int = 0) -> int:
    """How many of the top bits surely equal the sign bit, which counts too."""
    if is_vector(value.type):
        return 1
    width, opcode, operands = bits(value.type), value.opcode, value.operands
    count = 1
    if depth < DEEPEST:
        if opcode in ("sign_extend", "truncate"):
            count = sign_bits(dag, operands[0], depth + 1) + width - bits(operands[0].type)
        elif opcode in ("sign_extend_inreg", "assertsext"):
            count = max(width - bits(operands[1].name) + 1, sign_bits(dag, operands[0], depth + 1))
        elif opcode in ("sra", "shl") and operands[1].opcode == "Constant":
            moved = operands[1].number if opcode == "sra" else -operands[1].number
            count = min(width, sign_bits(dag, operands[0], depth + 1) + moved)
        elif opcode in ("and", "or", "xor", "select", "smin", "smax", "add", "sub"):
            count = sign_bits(dag, operands[-1], depth + 1)
            if count > 1:
                count = min(count, sign_bits(dag, operands[-2], depth + 1)) - (opcode in ("add", "sub"))
        elif opcode == "load" and value.memory.extension == "sign":
            count = width - bits(value.memory.type) + 1
    alike = max(width - (ones(width) & ~known).bit_length() for known in known_bits(dag, value, depth))
    return max(count, alike, 1)
