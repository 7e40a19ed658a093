"""The bytes that a float argument becomes. Nothing here needs a GPU."""

import math

import pytest

from nvisel import ir
from nvisel.device.arguments import Binding
from nvisel.device.kernels import Kernel, ir_formal
from nvisel.device.settings import Setting
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module


def bits(type, value):
    module = read_module(Source("k.ll", f"define ptx_kernel void @k({type} %x) {{ ret void }}"))
    formal = ir_formal(module.functions["k"].arguments[0], ir.DataLayout(""))
    kernel = Kernel("k", "k", None, (formal,), {}, module.source, "sm_90", 64)
    binding = Binding(kernel, Setting([value], ("arguments",)), print)
    return int.from_bytes(binding.parameters[0], "little")


@pytest.mark.parametrize(
    ("type", "value", "expected"),
    [
        ("half", 1.5, 0x3E00),
        ("bfloat", -2.0, 0xC000),
        ("bfloat", 1 + 2**-8, 0x3F80),
        ("bfloat", 1 + 2**-8 + 2**-40, 0x3F81),  # By way of a float, this would look like the tie above.
        ("float", -math.inf, 0xFF80_0000),
        ("double", 0.1, 0x3FB9_9999_9999_999A),
    ],
)
def test_a_float_is_rounded_once_to_the_nearest(type, value, expected):
    assert bits(type, value) == expected


@pytest.mark.parametrize(("type", "value"), [("half", 65520), ("bfloat", 3.4e38)])
def test_a_finite_number_never_becomes_infinity(type, value):
    with pytest.raises(NviselError, match=f"does not fit in {type}"):
        bits(type, value)
