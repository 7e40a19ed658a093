"""The floating-point formats, and exact conversion between their bits and Python's numbers."""

from __future__ import annotations

import math
import struct
from typing import Literal

Rounding = Literal["rn", "rna", "rz", "rm", "rp"]
"""As PTX spells them: nearest even, nearest away from zero, towards zero, down, up."""


def round_quotient(numerator: int, denominator: int, rounding: Rounding) -> int:
    """The quotient as a whole number. The denominator is positive."""
    floor, rest = divmod(numerator, denominator)
    if not rest or rounding == "rm":
        return floor
    if rounding == "rp":
        return floor + 1
    if rounding == "rz":
        return floor + (numerator < 0)
    tie_goes_up = floor & 1 if rounding == "rn" else numerator > 0
    return floor + (2 * rest + tie_goes_up > denominator)


class FloatFormat:
    """A sign, an exponent and a fraction, laid out as in IEEE 754. Special values are given as bits."""

    def __init__(self, name: str, exponent_bits: int, fraction_bits: int, struct_code: str = "") -> None:
        self.name = name
        self.exponent_bits = exponent_bits
        self.fraction_bits = fraction_bits
        self.width = 1 + exponent_bits + fraction_bits
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign = 1 << self.width - 1
        self.least_normal = 1 << fraction_bits
        self.one = self.bias << fraction_bits
        self.infinity = self.sign - self.least_normal
        self.quiet = self.least_normal >> 1
        self.nan = self.sign - 1
        """The NaN that arithmetic gives, which is PTX's canonical one."""
        self._struct = struct.Struct("<" + struct_code) if struct_code else None

    def __repr__(self) -> str:
        return self.name

    def decode(self, bits: int) -> float:
        if self._struct:
            number: float = self._struct.unpack(bits.to_bytes(self.width >> 3, "little"))[0]
            return number
        magnitude = bits & self.sign - 1
        exponent, fraction = divmod(magnitude, self.least_normal)
        if magnitude >= self.infinity:
            number = math.nan if fraction else math.inf
        else:
            significand = fraction + self.least_normal if exponent else fraction
            number = math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        return -number if bits & self.sign else number

    def encode(self, number: float, rounding: Rounding = "rn") -> int:
        """The number rounded once. An int may be of any size."""
        if isinstance(number, float):
            if math.isnan(number):
                return self.nan
            if math.isinf(number) or not number:
                return (self.infinity if number else 0) | (self.sign if math.copysign(1, number) < 0 else 0)
            if self._struct and rounding == "rn" and abs(number) < 1 << self.bias:
                return int.from_bytes(self._struct.pack(number), "little")
        return self.encode_ratio(*number.as_integer_ratio(), rounding)

    def constant(self, number: float) -> int:
        """As LLVM makes a constant: the nearest number, or the quiet NaN with no payload."""
        if isinstance(number, float) and math.isnan(number):
            return self.encode(math.copysign(math.inf, number)) | self.quiet
        return self.encode(number)

    def encode_ratio(self, numerator: int, denominator: int, rounding: Rounding) -> int:
        """The exact quotient rounded once. The denominator is positive."""
        if not numerator:
            return 0
        size = abs(numerator)
        exponent = size.bit_length() - denominator.bit_length()
        exponent -= size << max(-exponent, 0) < denominator << max(exponent, 0)
        exponent = max(exponent, 1 - self.bias)
        scale = self.fraction_bits - exponent
        significand = round_quotient(numerator << max(scale, 0), denominator << max(-scale, 0), rounding)
        # The significand's leading one, and a carry out of it, add themselves to the exponent.
        magnitude = (exponent + self.bias - 1 << self.fraction_bits) + abs(significand)
        stays_finite = rounding in ("rz", "rp" if numerator < 0 else "rm")
        return min(magnitude, self.infinity - stays_finite) | (self.sign if numerator < 0 else 0)


F16 = FloatFormat("f16", 5, 10, "e")
BF16 = FloatFormat("bf16", 8, 7)
F32 = FloatFormat("f32", 8, 23, "f")
F64 = FloatFormat("f64", 11, 52, "d")
TF32 = FloatFormat("tf32", 8, 10)

FORMATS = {each.name: each for each in (F16, BF16, F32, F64)}
"""The formats that have arithmetic, by the name that both the DAG and PTX give them."""

SMALL_FORMATS = {
    "e5m2": (FloatFormat("e5m2", 5, 2), 0x7B),
    "e4m3": (FloatFormat("e4m3", 4, 3), 0x7E),
    "e3m2": (FloatFormat("e3m2", 3, 2), 0x1F),
    "e2m3": (FloatFormat("e2m3", 2, 3), 0x1F),
    "e2m1": (FloatFormat("e2m1", 2, 1), 0x07),
}
"""Formats that only store numbers, each with the bits of its largest. Only e5m2 has an infinity."""
