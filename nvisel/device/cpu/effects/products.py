"""Matrices A, B transposed, and C in; D = A × B + C out, with the bits that Hopper's tensor cores give.

The ISA leaves the order and the rounding of the sum open. Hopper adds a run of exact products and the
accumulator in one step: each is cut to 25 bits after the point of the largest, and the sum rounded once.
"""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

from nvisel.ptx.meanings import meaning
from nvisel.semantics.formats import FORMATS, TF32, FloatFormat
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.valuetypes import signed

Matrix = list[list[int]]

ELEMENT_BITS = {
    "b1": 1,
    "s4": 4,
    "u4": 4,
    "s8": 8,
    "u8": 8,
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "s32": 32,
    "f64": 64,
}

_KEPT_BITS = 25
_ZERO_EXPONENT = -1000


class Product(NamedTuple):
    """The types of the four matrices, and the instruction's modifiers."""

    d: str
    a: str
    b: str
    c: str
    operation: str
    rounding: str
    saturates: bool
    is_wmma: bool

    @property
    def exists(self) -> bool:
        sums = {
            "f16": ("f16", "f32"),
            "bf16": ("f32",),
            "tf32": ("f32",),
            "f64": ("f64",),
            "f32": (),
            "s32": (),
        }
        return self.a.lstrip("su") == self.b.lstrip("su") and {self.c, self.d} <= {*sums.get(self.a, ["s32"])}


class _Term(NamedTuple):
    number: float
    exponent: int
    """As encoded, so a subnormal has the least normal one."""


def _term(bits: int, type: str) -> _Term:
    format = TF32 if type == "tf32" else FORMATS[type]
    bits >>= ELEMENT_BITS[type] - format.width
    number = format.decode(bits)
    exponent = max(bits % format.sign >> format.fraction_bits, 1) - format.bias
    return _Term(number, exponent if number else _ZERO_EXPONENT)


def _fused_sum(row: list[_Term], column: list[_Term], start: _Term, format: FloatFormat) -> int:
    numbers = [start.number, *[a.number * b.number for a, b in zip(row, column, strict=True)]]
    if not math.isfinite(rough := sum(numbers)):
        return format.encode(rough)
    largest = max(start.exponent, *[a.exponent + b.exponent for a, b in zip(row, column, strict=True)])
    scale = 2.0 ** (_KEPT_BITS - max(largest, -133))
    total = sum([int(number * scale) for number in numbers]) / scale
    if format.width == 32 and abs(total) >= 2.0**128:
        return format.encode(total)
    bits = format.encode(total, "rz" if format.width == 32 else "rn")
    return 0 if bits == format.sign else bits


def _floating(how: Product, a: Matrix, b: Matrix, c: Matrix) -> Matrix:
    rows, columns = ([[_term(bits, how.a) for bits in line] for line in matrix] for matrix in (a, b))
    run = (4 if how.is_wmma else 8) if how.a == "tf32" else 16
    wider = "f32" if "f32" in (how.c, how.d) else "f16"

    def element(row: list[_Term], column: list[_Term], bits: int) -> int:
        bits = NUMBERS.convert(bits, FORMATS[how.c], FORMATS[wider], "rn")
        for k in range(0, len(row), run):
            bits = _fused_sum(row[k : k + run], column[k : k + run], _term(bits, wider), FORMATS[wider])
        return NUMBERS.convert(bits, FORMATS[wider], FORMATS[how.d], "rn")

    return [
        [element(row, *pair) for pair in zip(columns, line, strict=True)]
        for row, line in zip(rows, c, strict=True)
    ]


def _double(how: Product, row: list[int], column: list[int], total: int) -> int:
    fma = meaning(f"fma.{how.rounding}.f64", 1, 3).compute
    for x, y in zip(row, column, strict=True):
        (total,) = fma(NUMBERS, (x, y, total))
    return total


def _integer(how: Product, row: list[int], column: list[int], start: int) -> int:
    total = signed(start, 32) + sum(
        map(operator.xor if how.operation == "xor" else operator.mul, row, column)
    )
    return (max(-(1 << 31), min(total, (1 << 31) - 1)) if how.saturates else total) % (1 << 32)


def multiply(how: Product, a: Matrix, b: Matrix, c: Matrix) -> Matrix:
    if how.d in ("f16", "f32"):
        return _floating(how, a, b, c)
    a, b = (
        [[signed(each, ELEMENT_BITS[type]) for each in line] for line in matrix] if type[0] == "s" else matrix
        for matrix, type in ((a, how.a), (b, how.b))
    )
    element = _double if how.d == "f64" else _integer
    return [
        [element(how, row, *pair) for pair in zip(b, line, strict=True)]
        for row, line in zip(a, c, strict=True)
    ]
