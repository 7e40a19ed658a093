"""Constants are rounded once, and overflow to infinity, wherever they are folded."""

import pytest

from nvisel.cpp.numbers import APFloat
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import load_description

PAST_A_TIE = 1 + 2**-8 + 2**-40
"""As a float it is halfway between two bfloats, and would then round down."""


@pytest.mark.parametrize("level", [0, 2], ids=["in the DAG", "in IR"])
@pytest.mark.parametrize(
    ("type", "instruction", "bits"),
    [
        ("bfloat", "fptrunc double 0x3FF0100000001000 to bfloat", "0x3F81"),
        ("bfloat", f"uitofp i64 {2**62 + 2**54 + 1} to bfloat", "0x5E81"),
        ("half", "fptrunc double 1.0e300 to half", "0x7C00"),
        ("half", "sitofp i32 -70000 to half", "0xFC00"),
        ("bfloat", "fmul bfloat 0xR7F7F, 0xR7F7F", "0x7F80"),
        ("half", "call half @llvm.fma.f16(half 0xH3C20, half 0xH3C10, half 0xH0001)", "0x3C31"),
    ],
)
def test_folded_floats(level, type, instruction, bits):
    text = f"define {type} @f() {{\n%r = {instruction}\nret {type} %r\n}}"
    options = Options(mcpu="sm_90", opt_level=level)
    assert bits in compile_module(read_module(Source("f.ll", text)), load_description(), options).ptx()


def test_a_predicates_constants():
    is_exactly = APFloat.METHODS["isExactlyValue"]
    assert is_exactly(APFloat("bf16", 0x3F81), PAST_A_TIE)
    assert is_exactly(APFloat("f16", 0x7C00), 1e10)
    assert is_exactly(APFloat("f32", 0xFF800000), -1e300)
