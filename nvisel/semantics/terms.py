"""The interface of values on z3's terms. Only the prover imports it: z3 is the extra `prove`."""

from __future__ import annotations

from functools import lru_cache
from typing import TypeAlias

import z3

from nvisel.semantics.formats import FloatFormat, Rounding
from nvisel.semantics.values import RealFunction

Term: TypeAlias = z3.BitVecRef

_ROUNDINGS = {"rn": z3.RNE(), "rna": z3.RNA(), "rz": z3.RTZ(), "rm": z3.RTN(), "rp": z3.RTP()}
_constant = lru_cache(maxsize=4096)(z3.BitVecVal)
_FALSE, _TRUE = _constant(0, 1), _constant(1, 1)


def _bit(condition: z3.BoolRef) -> Term:
    return z3.If(condition, _TRUE, _FALSE)


def _sort(format: FloatFormat) -> z3.FPSortRef:
    return z3.FPSort(format.exponent_bits, format.fraction_bits + 1)


def _real(a: Term, format: FloatFormat) -> z3.FPRef:
    return z3.fpBVToFP(a, _sort(format))


def _bits(real: z3.FPRef, format: FloatFormat) -> Term:
    return z3.If(z3.fpIsNaN(real), z3.BitVecVal(format.nan, format.width), z3.fpToIEEEBV(real))


def _ordered(a: Term, b: Term) -> tuple[Term, Term]:
    """The operands of a commutative operation in one order, so that both orders give the same term."""
    return (a, b) if a.get_id() <= b.get_id() else (b, a)


def _uninterpreted(name: str, format: FloatFormat, *operands: Term) -> Term:
    """Some function of floats, of which it is known only that a NaN gives a NaN."""
    sort = z3.BitVecSort(format.width)
    function = z3.Function(f"{name}.{format.name}", *[sort] * (len(operands) + 1))
    has_nan = z3.Or([z3.UGT(each & (format.sign - 1), format.infinity) for each in operands])
    return z3.If(has_nan, z3.BitVecVal(format.nan, format.width), function(*operands))


class Terms:
    """Every operation is exact."""

    def variable(self, name: str, width: int) -> Term:
        return z3.BitVec(name, width)

    def constant(self, number: int, width: int) -> Term:
        return _constant(number, width)

    def select(self, condition: Term, yes: Term, no: Term) -> Term:
        return z3.If(condition == _TRUE, yes, no)

    def extract(self, a: Term, start: int, count: int) -> Term:
        return a if count == a.size() else z3.Extract(start + count - 1, start, a)

    def concat(self, high: Term, low: Term, low_width: int) -> Term:
        return z3.Concat(high, low)

    def zext(self, a: Term, width: int, wider: int) -> Term:
        return z3.ZeroExt(wider - width, a)

    def sext(self, a: Term, width: int, wider: int) -> Term:
        return z3.SignExt(wider - width, a)

    def and_(self, a: Term, b: Term) -> Term:
        return a & b

    def or_(self, a: Term, b: Term) -> Term:
        return a | b

    def xor(self, a: Term, b: Term) -> Term:
        return a ^ b

    def not_(self, a: Term, width: int) -> Term:
        return ~a

    def shl(self, a: Term, amount: Term, width: int) -> Term:
        return a << amount

    def lshr(self, a: Term, amount: Term, width: int) -> Term:
        return z3.LShR(a, amount)

    def ashr(self, a: Term, amount: Term, width: int) -> Term:
        return a >> amount

    def add(self, a: Term, b: Term, width: int) -> Term:
        return a + b

    def sub(self, a: Term, b: Term, width: int) -> Term:
        return a - b

    def mul(self, a: Term, b: Term, width: int) -> Term:
        a, b = _ordered(a, b)
        return a * b

    def udiv(self, a: Term, b: Term, width: int) -> Term:
        return z3.UDiv(a, b)

    def sdiv(self, a: Term, b: Term, width: int) -> Term:
        return a / b

    def urem(self, a: Term, b: Term, width: int) -> Term:
        return z3.URem(a, b)

    def srem(self, a: Term, b: Term, width: int) -> Term:
        return z3.SRem(a, b)

    def eq(self, a: Term, b: Term) -> Term:
        return _TRUE if a.eq(b) else _bit(a == b)

    def ult(self, a: Term, b: Term) -> Term:
        return _bit(z3.ULT(a, b))

    def slt(self, a: Term, b: Term, width: int) -> Term:
        return _bit(a < b)

    def _arithmetic(self, name: str, format: FloatFormat, rounding: Rounding, *operands: Term) -> Term:
        reals = [_real(each, format) for each in operands]
        return _bits(getattr(z3, name)(_ROUNDINGS[rounding], *reals), format)

    def fadd(self, a: Term, b: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpAdd", format, rounding, *_ordered(a, b))

    def fmul(self, a: Term, b: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpMul", format, rounding, *_ordered(a, b))

    def fdiv(self, a: Term, b: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpDiv", format, rounding, a, b)

    def fma(self, a: Term, b: Term, c: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpFMA", format, rounding, *_ordered(a, b), c)

    def fsqrt(self, a: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpSqrt", format, rounding, a)

    def fround(self, a: Term, format: FloatFormat, rounding: Rounding) -> Term:
        return self._arithmetic("fpRoundToIntegral", format, rounding, a)

    def fremainder(self, a: Term, b: Term, format: FloatFormat) -> Term:
        return _bits(z3.fpRem(_real(a, format), _real(b, format)), format)

    def feq(self, a: Term, b: Term, format: FloatFormat) -> Term:
        return _bit(z3.fpEQ(_real(a, format), _real(b, format)))

    def flt(self, a: Term, b: Term, format: FloatFormat) -> Term:
        return _bit(z3.fpLT(_real(a, format), _real(b, format)))

    def convert(self, a: Term, source: FloatFormat, target: FloatFormat, rounding: Rounding) -> Term:
        return _bits(z3.fpFPToFP(_ROUNDINGS[rounding], _real(a, source), _sort(target)), target)

    def from_integer(self, a: Term, width: int, signed: bool, to: FloatFormat, rounding: Rounding) -> Term:
        convert = z3.fpSignedToFP if signed else z3.fpUnsignedToFP
        return z3.fpToIEEEBV(convert(_ROUNDINGS[rounding], a, _sort(to)))

    def to_integer(self, a: Term, source: FloatFormat, width: int, signed: bool, rounding: Rounding) -> Term:
        convert = z3.fpToSBV if signed else z3.fpToUBV
        return convert(_ROUNDINGS[rounding], _real(a, source), z3.BitVecSort(width))

    def real_function(self, name: RealFunction, a: Term, format: FloatFormat) -> Term:
        return _uninterpreted(name, format, a)


class OpaqueArithmetic(Terms):
    """Float arithmetic and products of unknowns are uninterpreted, which spares the solver its circuits.

    What holds of these terms holds of the exact ones, but a counterexample may be none.
    """

    def mul(self, a: Term, b: Term, width: int) -> Term:
        if any(z3.is_bv_value(z3.simplify(each)) for each in (a, b)):
            return a * b
        a, b = _ordered(a, b)
        product = z3.Function(f"mul.{width}", *[z3.BitVecSort(width)] * 3)
        return z3.If(z3.ULE(a, b), product(a, b), product(b, a))

    def _arithmetic(self, name: str, format: FloatFormat, rounding: Rounding, *operands: Term) -> Term:
        return _uninterpreted(f"{name}.{rounding}", format, *operands)

    def fremainder(self, a: Term, b: Term, format: FloatFormat) -> Term:
        return _uninterpreted("fpRem", format, a, b)


TERMS = Terms()


def holds(bit: Term) -> z3.BoolRef:
    return bit == _TRUE
