"""Known bits: from what is known of an operation's operands to what is known of its result.

The analyses of the DAG and of IR both use this. A result may have bits set above its width.
"""

from __future__ import annotations

from nvisel.semantics.valuetypes import ones, signed

Known = tuple[int, int]
"""The bits that are surely zero, and those that are surely one."""

NOTHING: Known = (0, 0)


def trailing_ones(mask: int) -> int:
    return (~mask & mask + 1).bit_length() - 1


def at_most(largest: int) -> Known:
    return -1 << largest.bit_length(), 0


def extended(known: Known, width: int, extension: str) -> Known:
    """After the low `width` bits are extended: `any`, `sign` or `zero`."""
    zero, one = known[0] & ones(width), known[1] & ones(width)
    if extension == "sign":
        return signed(zero, width), signed(one, width)
    return (zero | ~ones(width) if extension == "zero" else zero), one


def of_binary(opcode: str, left: Known, right: Known, width: int) -> Known:
    """`opcode` is the DAG's name for and, or, xor, add, sub, mul, udiv, urem or a shift."""
    full, (zero, one), (other_zero, other_one) = ones(width), left, right
    if opcode == "and":
        return zero | other_zero, one & other_one
    if opcode == "or":
        return zero & other_zero, one | other_one
    if opcode == "xor":
        return zero & other_zero | one & other_one, zero & other_one | one & other_zero
    most, other_most = full & ~zero, full & ~other_zero
    if opcode in ("add", "sub"):
        carry = opcode == "sub"
        if carry:
            other_one, other_most = other_zero, full ^ other_one
        # A bit is known where both operands are, and the least and the greatest sum carry alike into it.
        least, greatest = one + other_one + carry, most + other_most + carry
        known = ~((one ^ most) | (other_one ^ other_most) | (least ^ greatest))
        return known & ~least, known & least
    if opcode == "mul":
        return ones(trailing_ones(zero) + trailing_ones(other_zero)) | at_most(most * other_most)[0], 0
    if opcode in ("udiv", "urem"):
        return at_most(most // (other_one or 1) if opcode == "udiv" else min(most, max(other_most - 1, 0)))
    if other_one != other_most or other_one >= width:
        return (ones(trailing_ones(zero)), 0) if opcode == "shl" else at_most(most)
    if opcode == "shl":
        return zero << other_one | ones(other_one), one << other_one
    zero, one = extended(left, width, "sign" if opcode == "sra" else "zero")
    return zero >> other_one, one >> other_one
