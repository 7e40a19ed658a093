"""Machine value types. A type is its LLVM name (`i32`, `v2f16`), so it compares and prints as it is."""

from __future__ import annotations

from functools import cache

CHAIN = "ch"
GLUE = "glue"
POINTER = "iPTR"
"""In a pattern: the integer as wide as a generic pointer."""

_IR_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f128": "fp128"}


@cache
def _parts(vt: str) -> tuple[int, str, int]:
    lanes, scalar = 0, vt
    if vt[0] == "v" and vt[1].isdigit():
        scalar = vt[1:].lstrip("0123456789")
        lanes = int(vt[1 : -len(scalar)])
    digits = scalar.lstrip("ibf")
    return lanes, scalar, int(digits) if digits.isdigit() else 0


@cache
def is_vector(vt: str) -> bool:
    return _parts(vt)[0] > 0


def ir_name(vt: str) -> str:
    """The type as IR spells it."""
    element = _IR_FLOATS.get(scalar(vt), scalar(vt))
    return f"<{lanes(vt)} x {element}>" if is_vector(vt) else element


@cache
def lanes(vt: str) -> int:
    """The number of elements; one for a scalar."""
    return _parts(vt)[0] or 1


@cache
def scalar(vt: str) -> str:
    """The element type of a vector, or the scalar itself."""
    return _parts(vt)[1]


@cache
def scalar_bits(vt: str) -> int:
    return _parts(vt)[2]


@cache
def bits(vt: str) -> int:
    return lanes(vt) * scalar_bits(vt)


@cache
def all_bits(vt: str) -> int:
    """A mask as wide as the type."""
    return ones(bits(vt))


@cache
def store_bytes(vt: str) -> int:
    return (bits(vt) + 7) // 8


@cache
def is_integer(vt: str) -> bool:
    """True of integers and of vectors of them."""
    return scalar(vt)[0] == "i" and scalar_bits(vt) > 0


@cache
def is_float(vt: str) -> bool:
    """True of floating-point types and of vectors of them."""
    return scalar(vt)[0] in "fb" and scalar_bits(vt) > 0


@cache
def integer(width: int) -> str:
    return f"i{width}"


@cache
def vector(count: int, element: str) -> str:
    return f"v{count}{element}"


def with_scalar(vt: str, element: str) -> str:
    """The same shape as `vt`, over another element type."""
    return vector(lanes(vt), element) if is_vector(vt) else element


def signed(value: int, width: int) -> int:
    """The two's-complement reading of the low `width` bits."""
    value &= (1 << width) - 1
    return value - (1 << width) if value >> (width - 1) else value


def unsigned(value: int, width: int) -> int:
    return value & ((1 << width) - 1)


def ones(width: int) -> int:
    """A mask of the low `width` bits."""
    return (1 << width) - 1


def trailing_zeros(number: int) -> int:
    """The position of the lowest bit that is set; -1 for zero."""
    return (number & -number).bit_length() - 1
