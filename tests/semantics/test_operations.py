"""The operation table, on cases worked from LangRef."""

import math

import pytest

from nvisel.semantics.formats import F16, F32
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.operations import OPERATIONS, Site
from nvisel.semantics.outcomes import allows, outcome

f = F32.encode


def run(text, *operands, flushed=()):
    """`text` is the opcode, the result's type, the operands' types, and any detail and flags."""
    name, type, types, *rest = text.split()
    site = Site(type, (types.split(",") * len(operands))[: len(operands)], rest[0] if rest else "")
    return outcome(NUMBERS, OPERATIONS[name], site, operands, rest, flushed)


@pytest.mark.parametrize(
    ("text", "operands", "value"),
    [
        ("sdiv i8 i8", (0xF9, 2), 0xFD),
        ("srem i8 i8", (0xF9, 2), 0xFF),
        ("mulhs i8 i8", (0x80, 2), 0xFF),
        ("mulhu i8 i8", (0x80, 2), 1),
        ("sra i8 i8,i32", (0x80, 256), 0xFF),
        ("fshl i8 i8", (0xFF, 0, 15), 0x80),
        ("fshr i8 i8", (15, 15, 11), 0xE1),
        ("saddsat i4 i4", (5, 6), 7),
        ("ssubsat i4 i4", (12, 5), 8),
        ("uaddsat i4 i4", (8, 8), 15),
        ("usubsat i4 i4", (2, 6), 0),
        ("scmp i2 i8", (0x80, 1), 3),
        ("ucmp i2 i8", (0x80, 1), 1),
        ("abds i8 i8", (0x80, 0x7F), 0xFF),
        ("ctlz i32 i64", (1,), 63),
        ("cttz i16 i16", (0,), 16),
        ("ctpop i1 i1", (1,), 1),
        ("bswap i32 i32", (0x11223344,), 0x44332211),
        ("bitreverse i8 i8", (0xC1,), 0x83),
        ("sign_extend_inreg i32 i32 i8", (0x180,), 0xFFFFFF80),
        ("setcc i1 i8 SETLE", (0x80, 0), 1),
        ("setcc i1 i8 SETULE", (0x80, 0), 0),
        ("setcc i1 f32 SETULE", (F32.nan, 0), 1),
        ("setcc i1 f32 SETONE", (F32.nan, 0), 0),
        ("setcc v2i1 v2f16 SETOEQ", (0x8000_3C00, 0), 2),
        ("fround f32 f32", (f(-2.5),), f(-3)),
        ("froundeven f32 f32", (f(-2.5),), f(-2)),
        ("fminnum f32 f32", (0, F32.sign), F32.sign),
        ("fmaxnum f32 f32", (f(-1), F32.nan), f(-1)),
        ("fmaximum f32 f32", (f(-1), f(-2)), f(-1)),
        ("fmaximum f32 f32", (f(-1), F32.nan), F32.nan),
        ("fcopysign f32 f32,f16", (f(2), F16.sign), f(-2)),
        ("sint_to_fp bf16 i32", (0x1010001,), 0x4B81),
        ("fp_to_sint_sat i8 f32", (f(-math.inf),), 0x80),
        ("fp_to_uint_sat i64 f16", (F16.infinity,), 2**64 - 1),
        ("add v2i16 v2i16", (0x1_FFFF, 0x1_0001), 0x2_0000),
        ("build_vector v2i8 i16", (0x101, 0x102), 0x201),
        ("extract_vector_elt i8 v4i8,i64", (0x44332211, 2), 0x33),
        ("insert_vector_elt v4i8 v4i8,i16,i64", (0x44332211, 0x1FF, 1), 0x4433FF11),
    ],
)
def test_values(text, operands, value):
    assert run(text, *operands).value == value


@pytest.mark.parametrize(
    ("text", "fine", "poison"),
    [
        ("shl i8 i8,i32", (1, 7), (1, 8)),
        ("srl i1 i1", (1, 0), (1, 1)),
        ("add i8 i8 nsw", (0xFF, 1), (0x7F, 1)),
        ("sub i8 i8 nuw", (0x80, 1), (0, 1)),
        ("mul i8 i8 nsw", (0xC0, 2), (0x40, 2)),
        ("shl i8 i8 nsw", (0xC0, 1), (0x40, 1)),
        ("truncate i8 i16 nuw", (0xFF,), (0x100,)),
        ("sra i8 i8 exact", (0xFC, 2), (0xFE, 2)),
        ("udiv i8 i8 exact", (9, 3), (8, 3)),
        ("or i8 i8 disjoint", (1, 2), (3, 2)),
        ("ctlz i8 i8 zero_undef", (1,), (0,)),
        ("fp_to_uint i1 f32", (f(-0.9),), (f(2),)),
        ("fp_to_sint i32 f32", (f(-(2**31)),), (f(2**31),)),
        ("setcc i1 f32 SETLT", (0, 0), (F32.nan, 0)),
        ("fsub f32 f32 nnan", (F32.infinity, 0), (F32.infinity, F32.infinity)),
        ("extract_vector_elt i8 v4i8,i64", (0, 3), (0, 4)),
    ],
)
def test_poison(text, fine, poison):
    assert (run(text, *fine).poison, run(text, *poison).poison) == (0, 1)


def test_undefined_behaviour_and_carries():
    assert [run("sdiv i8 i8", 0x80, by).undefined for by in (0, 1, 0xFF)] == [1, 0, 1]
    borrowed = run("sube i8 i8,i8,i1", 5, 5, 1)
    assert (borrowed.value, borrowed.carry) == (0xFF, 1)


@pytest.mark.parametrize(
    ("text", "operands", "allowed", "forbidden"),
    [
        ("any_extend i16 i8", (5,), 0xAB05, 0xAB04),
        ("fadd f32 f32", (F32.nan, 0), 0xFFC00000, 0),
        ("fneg f32 f32", (0x7FC00000,), 0xFFC00000, F32.nan),
        ("fminnum f32 f32 nsz", (0, F32.sign), 0, 1),
        ("fminnum f32 f32", (0x7F800001, 0), F32.nan, 1),
        ("fmul f32 f32", (F32.least_normal, f(0.5)), F32.least_normal // 2, F32.sign),
        ("fmul f32 f32", (1, f(2.0**100)), 0, f(2.0**-49)),
        ("shl v2i16 v2i16", (0x1_0001, 0x10_0001), 0x1234_0002, 0),
    ],
)
def test_what_is_left_open(text, operands, allowed, forbidden):
    found = run(text, *operands, flushed={"f32"})
    assert [allows(NUMBERS, text.split()[1], found, each) for each in (allowed, forbidden)] == [1, 0]
