"""An integer value in; the bits that are surely clear and surely set out."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.work import Work

_DEEPEST = 6
Bits = tuple[int, int]
"""Masks of the known zeros and the known ones."""


def stated_range(work: Work, value: ir.Value) -> tuple[int, int] | None:
    """The first value and the one after the last, as the IR or an intrinsic states. It may wrap."""
    if isinstance(value, ir.Argument):
        return value.attributes.get("range")
    if not isinstance(value, ir.Instruction):
        return None
    listed = value.metadata["range"].operands if "range" in value.metadata else ()
    if len(ends := [each.value for each in listed if isinstance(each, ir.ConstantInt)]) == 2:
        return ends[0], ends[1]
    if "range" in value.result_attributes or not isinstance(value.callee, ir.Function):
        return value.result_attributes.get("range")
    intrinsic = work.intrinsic(value)
    return intrinsic.result_range if intrinsic else value.callee.result_attributes.get("range")


def trailing_ones(mask: int) -> int:
    return (~mask & mask + 1).bit_length() - 1


def is_non_negative(work: Work, value: ir.Value) -> bool:
    return bool(known_bits(work, value)[0] >> value.type.bits - 1)


def known_bits(work: Work, value: ir.Value, depth: int = 0) -> Bits:
    if value.type.kind != "integer":
        return 0, 0
    full = (1 << value.type.bits) - 1
    if isinstance(value, ir.ConstantInt):
        return full ^ value.value, value.value
    zeros = ones = 0
    if isinstance(value, pointers.Operation) and depth < _DEEPEST:
        zeros, ones = _of_operation(work, value, depth + 1)
    if (stated := stated_range(work, value)) and stated[0] < stated[1]:
        low, high = stated
        fixed = -1 << (low ^ high - 1).bit_length()
        zeros, ones = zeros | fixed & ~low, ones | fixed & low
    return zeros & full, ones & full


def _of_operation(work: Work, value: pointers.Operation, depth: int) -> Bits:
    opcode, operands, width = value.opcode, value.operands, value.type.bits
    sign = 1 << width - 1
    if opcode == "ptrtoint":
        return pointers.known_alignment(operands[0], work.layout) - 1, 0
    if isinstance(value, ir.Instruction) and opcode == "phi":
        return _of_phi(work, value, depth)
    if isinstance(value, ir.Instruction) and opcode == "call":
        return _of_call(work, value, depth)
    if opcode == "select":
        return _either([known_bits(work, each, depth) for each in operands[1:]])
    if opcode in ("trunc", "zext", "sext"):
        zeros, ones = known_bits(work, operands[0], depth)
        top = 1 << operands[0].type.bits - 1
        zeros |= top if "nneg" in value.flags else 0
        if opcode == "sext":
            return zeros | -(zeros & top), ones | -(ones & top)
        return zeros | -2 * top, ones
    if opcode not in ("and", "or", "xor", "add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "urem"):
        return 0, 0
    right = known_bits(work, operands[1], depth)
    if right == (0, 0) and opcode in ("xor", "add", "sub"):
        return right
    left = known_bits(work, operands[0], depth)
    zeros, ones = _of_binary(opcode, left, right, width)
    keeps_sign = left[0] & sign & (right[0] if opcode in ("add", "mul") else sign if opcode == "shl" else 0)
    return zeros | keeps_sign if "nsw" in value.flags else zeros, ones


def _of_binary(opcode: str, left: Bits, right: Bits, width: int) -> Bits:
    full, (zeros, ones), (other_zeros, other_ones) = (1 << width) - 1, left, right
    most, other_most = full ^ zeros, full ^ other_zeros
    if opcode == "and":
        return zeros | other_zeros, ones & other_ones
    if opcode == "or":
        return zeros & other_zeros, ones | other_ones
    if opcode == "xor":
        return zeros & other_zeros | ones & other_ones, zeros & other_ones | ones & other_zeros
    if opcode in ("add", "sub"):
        carry = opcode == "sub"
        if carry:
            other_ones, other_most = other_zeros, full ^ other_ones
        # A bit is known where both operands are, and the least and the greatest sum carry alike into it.
        least, greatest = ones + other_ones + carry, most + other_most + carry
        known = ~((ones ^ most) | (other_ones ^ other_most) | (least ^ greatest))
        return known & ~least, known & least
    if opcode == "mul":
        low = (1 << trailing_ones(zeros) + trailing_ones(other_zeros)) - 1
        return low | -1 << (most * other_most).bit_length(), 0
    if opcode in ("udiv", "urem"):
        greatest = most // (other_ones or 1) if opcode == "udiv" else min(most, max(other_most - 1, 0))
        return -1 << greatest.bit_length(), 0
    if other_ones != other_most or other_ones >= width:
        unsigned = -1 << most.bit_length() if opcode == "lshr" or most <= full >> 1 else 0
        return (1 << trailing_ones(zeros)) - 1 if opcode == "shl" else unsigned, 0
    if opcode == "shl":
        return zeros << other_ones | (1 << other_ones) - 1, ones << other_ones
    sign = 1 << width - 1
    if opcode == "ashr":
        return (zeros | -(zeros & sign)) >> other_ones, (ones | -(ones & sign)) >> other_ones
    return (zeros | ~full) >> other_ones, ones >> other_ones


def _either(choices: list[Bits]) -> Bits:
    zeros = ones = -1 if choices else 0
    for choice in choices:
        zeros, ones = zeros & choice[0], ones & choice[1]
    return zeros, ones


def _of_call(work: Work, call: ir.Instruction, depth: int) -> Bits:
    name, width = work.intrinsic_name(call), call.type.bits
    if name in ("llvm.ctpop", "llvm.ctlz", "llvm.cttz"):
        return -1 << width.bit_length(), 0
    if name not in ("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"):
        return 0, 0
    left, right = (known_bits(work, each, depth) for each in call.operands)
    zeros, ones = _either([left, right])
    if name == "llvm.umin":
        zeros |= -1 << min((each ^ (1 << width) - 1).bit_length() for each in (left[0], right[0]))
    return zeros | (left[0] | right[0]) & 1 << width - 1 if name == "llvm.smax" else zeros, ones


def _of_phi(work: Work, phi: ir.Instruction, depth: int) -> Bits:
    """A counter keeps the low zeros of its start and its step, and their sign if it does not wrap."""
    for start, step in (phi.operands, phi.operands[::-1]) if len(phi.operands) == 2 else ():
        if isinstance(step, ir.Instruction) and step.opcode in ("add", "lshr") and step.operands[0] is phi:
            zeros, width = known_bits(work, start, depth)[0], phi.type.bits
            if step.opcode == "lshr":
                return -1 << (zeros ^ (1 << width) - 1).bit_length(), 0
            zeros &= known_bits(work, step.operands[1], depth)[0]
            return (1 << trailing_ones(zeros)) - 1 | (zeros & 1 << width - 1 if "nsw" in step.flags else 0), 0
    others = [each for each in phi.operands if each is not phi]
    return _either([known_bits(work, each, _DEEPEST - 1) for each in others]) if depth < _DEEPEST else (0, 0)
