"""The solver's terms against the exact arithmetic on numbers, primitive by primitive."""

import random

import pytest

from nvisel.semantics.formats import F64, FORMATS
from nvisel.semantics.numbers import NUMBERS

z3 = pytest.importorskip("z3")

from nvisel.semantics.terms import TERMS  # noqa: E402


def both(name, operands, width, *rest):
    term = getattr(TERMS, name)(*[TERMS.constant(each, width) for each in operands], *rest)
    return z3.simplify(term).as_long(), getattr(NUMBERS, name)(*operands, *rest)


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "slt"]
)
def test_integers(name):
    edges = [0, 1, 7, 8, 9, 127, 128, 255]
    for a in edges:
        for b in edges:
            term, number = both(name, (a, b), 8, 8)
            assert term == number, (a, b)


@pytest.mark.parametrize("format", FORMATS.values(), ids=str)
@pytest.mark.parametrize("rounding", ["rn", "rz", "rm", "rp"])
def test_floats(format, rounding):
    rng = random.Random(1)
    edges = [0, format.sign, 1, format.one, format.infinity, format.infinity - 1, format.nan]
    pool = edges + [format.encode(rng.uniform(-9, 9)) for _ in range(8)]
    for name, count in {"fadd": 2, "fmul": 2, "fdiv": 2, "fma": 3, "fsqrt": 1, "fround": 1}.items():
        for _ in range(12):
            operands = rng.choices(pool, k=count)
            term, number = both(name, operands, format.width, format, rounding)
            assert term == number, (name, operands)
    for _ in range(12):
        term, number = both("convert", [F64.encode(rng.uniform(-7e4, 7e4))], 64, F64, format, rounding)
        assert term == number
        term, number = both("from_integer", [rng.getrandbits(64)], 64, 64, True, format, rounding)
        assert term == number
