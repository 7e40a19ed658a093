"""A ConstantFP's bits and the number that they stand for."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.floats import float_from_bits, float_to_bits

_FORMATS = {"f16": ir.HALF, "bf16": ir.BFLOAT, "f32": ir.FLOAT, "f64": ir.DOUBLE}


def decode(pattern: int, vt: str) -> float:
    return float_from_bits(_FORMATS[vt], pattern)


def encode(value: float, vt: str) -> int:
    return float_to_bits(_FORMATS[vt], value)
