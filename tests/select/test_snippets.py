"""The C++ interpreter, on text alone. Expected values follow from the C++ standard and LLVM's APInt."""

import pytest

from nvisel.cpp.arithmetic import INT64
from nvisel.cpp.compiler import compile_snippet
from nvisel.cpp.library import Library
from nvisel.cpp.numbers import APFloat, APInt
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NotModelledError, Source, Span


def run(code, kind="predicate", *arguments, **names):
    source = Source("t.td", f"def p : Leaf<[{{{code}}}]>;\n")
    return compile_snippet(Snippet("p", code, Span(source, 4, 5), kind))(Library(names), *arguments)


@pytest.mark.parametrize(
    "condition",
    [
        "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3 && 1 << 2 + 1 == 8",
        "-7 / 2 == -3 && -7 % 2 == -1 && 7 / -2 == -3",
        "010 == 8 && 0x1F == 31 && 0b101 == 5 && 1'000 == 1000",
        "!(-1 < 0u) && -1 < 0 && -1L < 0u && 0u - 1 == 4294967295",
        "(1 << 31) < 0 && (1u << 31) > 0 && (1ULL << 63) > 0 && ~0u >> 31 == 1 && ~0 >> 31 == -1",
        "(uint8_t)257 == 1 && (signed char)255 == -1 && static_cast<uint16_t>(-1) == 65535",
        "0.1f != 0.1 && 0.5f == 0.5 && (float)0.1 == 0.1f && (int)-2.9 == -2 && 0x1p3 == 8 && 1e2 == 100",
        "(false ? 1 : true ? 2 : 3) == 2 /* a comment */ // and another",
        "(true ? -1 : 0u) > 0 && (true ? -1 : 0) < 0 && (true ? 1 : 1 / 0) == 1",
        "true || unknown()",
        "!(false && unknown())",
        "isInt<8>(-128) && !isInt<8>(128) && isUInt<8>(255) && !isUInt<8>(-1) && isShiftedUInt<4, 2>(60)",
        "llvm::isPowerOf2_32(64) && Log2_64(65) == 6 && isMask_32(255) && isShiftedMask_64(0xF0)",
        "countr_zero(8u) == 3 && countl_zero(1u) == 31 && countl_zero(1ull) == 63 && popcount(7u) == 3",
        "is_contained({90, 100}, 100) && any_of({1, 2}, [&](unsigned x) { return x > 1; })",
        "A::B::One == A::B::One && A::B::One != A::B::Two",
        "MVT::v2f16 != MVT::f16 && MVT::v2f16.getScalarType() == MVT::f16 && MVT::v4i8.getSizeInBits() == 32",
        "llvm::ADDRESS_SPACE_SHARED == 3 && CodeGenOptLevel::None < CodeGenOptLevel::Default",
        "ISD::isSignedIntSetCC(ISD::SETLT) && !isSignedIntSetCC(ISD::SETULT)",
    ],
)
def test_true_conditions(condition):
    assert run(condition) is True
    assert run(f"!({condition}\n)") is False


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ("if (Imm < 2) return true; else if (Imm == 5) { return true; } return false;", [0, 1, 5]),
        (
            "switch (Imm) { case 1: case 2: return true; default: break; case 4: return true; } return 0;",
            [1, 2, 4],
        ),
        ("int n = 0; switch (Imm) { case 1: n++; [[fallthrough]]; case 2: n += 1; } return n == 2;", [1]),
        ("for (unsigned x : {3, 6}) { if (x != Imm) continue; return true; } return false;", [3, 6]),
        ("int sum = 0; for (int i = 0; i < Imm; ++i) sum += i; return sum == 6;", [4]),
        ("unsigned v = Imm; int n = 0; while (v) { v >>= 1; n++; } return n == 2;", [2, 3]),
        ("unsigned u = Imm; return u - 3 < 2;", [3, 4]),
        ("uint8_t b = 250; b += Imm; return b < 2;", [6, 7]),
        ("int x = 1; { int x = 2; } return Imm == x;", [1]),
        ("auto odd = [=](int64_t v) -> bool { return v & 1; }; return odd(Imm) && Imm > 4;", [5, 7]),
        ("const int table[] = {0, 1, 0, 0, 0, 0, 0, 1}; assert(Imm < 8); return table[Imm];", [1, 7]),
    ],
)
def test_statements(body, accepted):
    assert [number for number in range(8) if run(body, "int64", INT64(number))] == accepted


@pytest.mark.parametrize(
    "condition",
    [
        "Imm.getZExtValue() == 0xF0 && Imm.getSExtValue() == -16 && Imm.isNegative()",
        "Imm.ugt(100) && Imm.slt(0) && Imm.isIntN(8) && !Imm.isIntN(7) && Imm.isSignedIntN(5)",
        "Imm.sext(16) == 0xFFF0 && Imm.zext(16) == 0xF0 && Imm.trunc(5) == 16",
        "Imm.lshr(4) == 15 && Imm.ashr(4).isAllOnes() && Imm.shl(4).isZero() && Imm.rotl(2) == 0xC3",
        "(~Imm).isMask() && (-Imm).isPowerOf2() && Imm.isShiftedMask() && (Imm | 8) == 0xF8",
        "Imm[4] && !Imm[3]",
        "Imm.concat(APInt(4, 1)) == 0xF01 && Imm.countr_zero() == 4 && Imm.countl_one() == 4",
    ],
)
def test_apint(condition):
    assert run(f"return {condition};", "APInt", APInt(8, 0xF0)) is True


@pytest.mark.parametrize(
    "condition",
    [
        "Imm.isAllOnes() && Imm != -1 && (Imm & -1).getActiveBits() == 64 && (~Imm).isZero()",
        "APInt(128, -1).getActiveBits() == 64 && APInt(128, -1, true) == Imm && Imm + -1 == -2",
        "Imm.slt(0) && Imm.ugt(-1) && Imm.getSExtValue() == -1 && (-Imm).isOne() && Imm.lshr(64) == -1",
    ],
)
def test_a_plain_number_meets_a_wide_apint_as_64_unsigned_bits(condition):
    assert run(f"return {condition};", "APInt", APInt(128, -1)) is True


def test_apfloat():
    def check(condition, vt, bits):
        return run(f"return {condition};", "APFloat", APFloat(vt, bits))

    assert check("Imm.convertToFloat() == 1.0f && Imm.isExactlyValue(1.0)", "bf16", 0x3F80)
    assert check("Imm.isZero() && Imm.isNegZero() && !Imm.isExactlyValue(0.0)", "f16", 0x8000)
    assert check("Imm.isPosInfinity() && !Imm.isFinite()", "f32", 0x7F800000)
    assert check("Imm.isDenormal() && Imm.bitcastToAPInt() == 1", "f64", 1)
    assert check("&Imm.getSemantics() == &llvm::APFloat::IEEEsingle()", "f32", 0)
    assert not check("&Imm.getSemantics() == &llvm::APFloat::IEEEsingle()", "f64", 0)


@pytest.mark.parametrize(
    ("body", "message", "marked"),
    [
        ("return Imm > 0 && hasMagic();", "the name 'hasMagic'", "hasMagic"),
        ("return Imm == Foo::Limit;", "the name 'Foo::Limit'", "Imm == Foo::Limit"),
        ("return Foo::A == Bar::A;", "the name 'Foo::A'", "Foo::A == Bar::A"),
        ("return APInt(8, 1).frob();", "the name 'frob'", "frob"),
        ("return APInt(8, 1).__class__;", "the name '__class__'", "__class__"),
        ('return __import__("os");', "the name '__import__'", "__import__"),
        ("return 1 / (Imm - 1);", "this use of '/'", "1 / (Imm - 1)"),
        ("return 1 << 40;", "this use of '<<'", "1 << 40"),
        ("return APInt(1 << 30, 1).isOne();", "this call of 'APInt'", "APInt"),
        ('return APFloat("one").isZero();', "this call of 'APFloat'", "APFloat"),
        ("return APInt(8, 256).isZero();", "this call of 'APInt'", "APInt"),
        ("return APInt(8, 1) == APInt(9, 1);", "this use of '=='", "APInt(8, 1) == APInt(9, 1)"),
        ("return APInt::getAllOnes(65).getZExtValue();", "this call of 'getZExtValue'", "getZExtValue"),
        ("int x; return x;", "'x' before it has a value", "x"),
        ("goto done;", "the syntax at 'goto'", "goto"),
        ("return 09;", "the number '09'", "09"),
        ("while (true) {} return 1;", "C++ that runs for more than 20,000 steps", "while (true) {}"),
        ("if (!Imm) return 1;", "C++ that ends without returning a value", "if (!Imm) return 1;"),
        ("return " + "(" * 5000 + "1" + ")" * 5000 + ";", "C++ that nests or recurses this deeply", "p"),
        ("auto f = [](auto g) { return g(g); }; return f(f);", "C++ that nests or recurses this deeply", "p"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_name_the_cause_and_its_place(body, message, marked):
    with pytest.raises(NotModelledError) as caught:
        run(body, "int64", INT64(1))
    assert caught.value.diagnostic.message == f"not modelled: {message}, in the predicate 'p'"
    assert caught.value.diagnostic.span.text == marked
