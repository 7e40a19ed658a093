"""An integer value in; the bits that are surely clear and surely set out."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.work import Work
from nvisel.semantics.knownbits import Known, extended, of_binary, trailing_ones
from nvisel.semantics.operations import BY_IR_NAME

_DEEPEST = 6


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


def is_non_negative(work: Work, value: ir.Value) -> bool:
    return bool(known_bits(work, value)[0] >> value.type.bits - 1)


def known_bits(work: Work, value: ir.Value, depth: int = 0) -> Known:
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


def _of_operation(work: Work, value: pointers.Operation, depth: int) -> Known:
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
        narrow = operands[0].type.bits
        zeros |= 1 << narrow - 1 if "nneg" in value.flags else 0
        return extended((zeros, ones), narrow, "sign" if opcode == "sext" else "zero")
    if opcode not in ("and", "or", "xor", "add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "urem"):
        return 0, 0
    right = known_bits(work, operands[1], depth)
    if right == (0, 0) and opcode in ("xor", "add", "sub"):
        return right
    left = known_bits(work, operands[0], depth)
    zeros, ones = of_binary(BY_IR_NAME[opcode].name, left, right, width)
    keeps_sign = left[0] & sign & (right[0] if opcode in ("add", "mul") else sign if opcode == "shl" else 0)
    return zeros | keeps_sign if "nsw" in value.flags else zeros, ones


def _either(choices: list[Known]) -> Known:
    zeros = ones = -1 if choices else 0
    for choice in choices:
        zeros, ones = zeros & choice[0], ones & choice[1]
    return zeros, ones


def _of_call(work: Work, call: ir.Instruction, depth: int) -> Known:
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


def _of_phi(work: Work, phi: ir.Instruction, depth: int) -> Known:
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
