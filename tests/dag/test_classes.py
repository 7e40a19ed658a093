"""llvm.is.fpclass on constants folds, so every class can be checked against every mask."""

import re

import pytest

from nvisel import compile_ir

# The bits of a half at the edges of each class, in the order of the mask's bits.
EDGES = [
    (0x7C01, 0xFDFF),
    (0x7E00, 0xFFFF),
    (0xFC00,),
    (0x8400, 0xFBFF),
    (0x8001, 0x83FF),
    (0x8000,),
    (0x0000,),
    (0x0001, 0x03FF),
    (0x0400, 0x7BFF),
    (0x7C00,),
]


@pytest.mark.parametrize("mask", [*(1 << bit for bit in range(10)), 0, 3, 96, 504, 516, 519, 963, 1023])
def test_a_value_is_in_the_mask_of_its_class(mask):
    text = "".join(
        f"define zeroext i1 @f{bits}() {{\n"
        f"  %r = call i1 @llvm.is.fpclass.f16(half 0xH{bits:04X}, i32 {mask})\n  ret i1 %r\n}}\n"
        for edges in EDGES
        for bits in edges
    )
    answers = re.findall(r"\[func_retval0\], (\d);", compile_ir(text).ptx)
    assert answers == [str(mask >> bit & 1) for bit, edges in enumerate(EDGES) for _ in edges]
