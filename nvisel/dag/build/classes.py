"""llvm.is.fpclass: each class of floats is a range of bit patterns, so a test is a few compares."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.build.instructions import refuse_fp128
from nvisel.dag.node import Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.formats import FORMATS

_SIGNALLING, _QUIET, _PLUS_ZERO = 0, 1, 6
"""Bits of the mask. The positive classes rise from +0 to infinity, and the negative ones mirror them."""


def _ranges(vt: str, mask: int) -> list[range]:
    """The bit patterns of the classes in `mask`, with neighbours joined."""
    format = FORMATS[vt]
    infinity, sign = format.infinity, format.sign
    starts = [0, 1, format.least_normal, infinity, infinity + 1, infinity + format.quiet, sign]
    found: list[range] = []
    for base, numbers in ((0, range(_PLUS_ZERO, 10)), (sign, range(_PLUS_ZERO - 1, 1, -1))):
        for bit, start, stop in zip([*numbers, _SIGNALLING, _QUIET], starts, starts[1:], strict=False):
            if mask >> bit & 1:
                joins = found and found[-1].stop == base + start
                found.append(range(found.pop().start if joins else base + start, base + stop))
    return found


def build_class_test(builder: Builder, call: ir.Instruction) -> Value:
    refuse_fp128(call)
    dag, (value, mask) = builder.dag, map(builder.value, call.operands)
    width = vts.scalar_bits(value.type)
    pattern, sign = dag.bitcast(value, vts.with_scalar(value.type, vts.integer(width))), 1 << width - 1
    ranges = _ranges(vts.scalar(value.type), mask.number)
    positive = [each for each in ranges if each.stop <= sign]
    if ranges == positive + [range(sign + each.start, sign + each.stop) for each in positive]:
        pattern, ranges = dag.binary("and", pattern, ~sign), positive
    result = dag.integer(0, builder.vt(call.type))
    for each in ranges:
        inside = dag.setcc(dag.binary("sub", pattern, each.start), each.stop - each.start - 1, "SETULE")
        result = dag.binary("or", result, inside)
    return result
