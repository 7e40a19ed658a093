"""Conversion between Python floats and the bits of half, bfloat, float and double."""

from __future__ import annotations

import struct

from nvisel.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type

FRACTION_BITS = {HALF: 10, BFLOAT: 7, FLOAT: 23, DOUBLE: 52}


def float_from_bits(type: Type, bits: int) -> float:
    if type is BFLOAT:
        type, bits = FLOAT, bits << 16
    code = {HALF: "<e", FLOAT: "<f", DOUBLE: "<d"}[type]
    return float(struct.unpack(code, bits.to_bytes(type.bits // 8, "little"))[0])


def float_to_bits(type: Type, value: float) -> int:
    """Round to the nearest value of the type, ties to even."""
    return narrow_double(type, int.from_bytes(struct.pack("<d", value), "little"))[0]


def narrow_double(type: Type, double: int) -> tuple[int, bool]:
    """The bits of a double in another type, and whether nothing was lost. A NaN keeps its payload."""
    if type is DOUBLE:
        return double, True
    width = FRACTION_BITS[type]
    top = (1 << type.bits - 1 - width) - 1
    sign, infinity = double >> 63 << type.bits - 1, top << width
    exponent, fraction, shift = double >> 52 & 0x7FF, double & (1 << 52) - 1, 52 - width
    if exponent == 0x7FF:
        payload = fraction >> shift or bool(fraction) << width - 1
        return sign | infinity | payload, payload << shift == fraction
    significand = fraction | bool(exponent) << 52
    exponent += top // 2 - 1023
    shift += max(1 - exponent, 0)
    kept, lost = divmod(significand, 1 << shift)
    kept += 2 * lost + (kept & 1) > 1 << shift  # Round up past a half, and at a half if that makes it even.
    magnitude = (max(exponent - 1, 0) << width) + kept
    return sign | min(magnitude, infinity), not lost and magnitude < infinity
