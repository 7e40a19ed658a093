"""Floating-point arithmetic, and the modifiers that it shares with conversions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from nvisel.ptx.meanings.forms import ROUNDINGS, Form, means
from nvisel.semantics import derived
from nvisel.semantics.formats import F32, F64, FloatFormat
from nvisel.semantics.values import RealFunction, V, Values

_HALVES, _BFLOATS = "f16|f16x2", "bf16|bf16x2"
_OUT_OF_BOUNDS_NAN = 0x7FF7
"""What a tensor copy fills in, for both f16 and bf16."""
_UPPER_WORD = FloatFormat("the upper word of an f64", F64.exponent_bits, F64.fraction_bits - 32)
_FUNCTIONS: dict[str, RealFunction] = {
    "sin": "sin",
    "cos": "cos",
    "tanh": "tanh",
    "ex2": "exp2",
    "lg2": "log2",
    "rsqrt": "rsqrt",
}


def flushed(v: Values[V], form: Form, a: V, format: FloatFormat) -> V:
    return derived.flush(v, a, format) if "ftz" in form else a


def clamped(v: Values[V], form: Form, a: V, format: FloatFormat) -> V:
    """A result after `.sat`, which is in [+0, 1] even for a NaN, or `.relu`, which keeps a NaN."""
    if "sat" not in form and "relu" not in form:
        return a
    zero, width = v.constant(0, format.width), format.width
    if "relu" in form:
        return v.select(derived.sign_bit(v, a, width), zero, a)
    limited = derived.minimum(v, a, v.constant(format.one, width), width, signed=False)
    return v.select(v.ult(v.constant(format.infinity, width), a), zero, limited)


def flushed_if_tiny(v: Values[V], result: V, doubled: V, format: FloatFormat) -> V:
    """Flush a result that is the least normal number only because it was rounded up to it.

    The hardware rounds as if exponents had no floor. Twice the result shows what that gives.
    """
    is_tiny = derived.is_smaller(v, doubled, 2 * format.least_normal, format)
    is_flushed = v.and_(derived.is_least_normal(v, result, format), is_tiny)
    return v.select(is_flushed, derived.signed_zero(v, result, format), result)


def with_payload(v: Values[V], result: V, operands: Sequence[V]) -> V:
    """Give an f64 NaN result the payload of the last NaN operand, made quiet."""
    nan = v.constant(F64.sign | F64.infinity, 64)
    for operand in operands:
        nan = v.select(derived.is_nan(v, operand, F64), operand, nan)
    return v.select(derived.is_nan(v, result, F64), v.or_(nan, v.constant(F64.quiet, 64)), result)


def _rounded(v: Values[V], form: Form, format: FloatFormat, operands: Sequence[V]) -> V:
    a, b, rounding = operands[0], operands[-1], form.rounding
    match form.opcode:
        case "add":
            return v.fadd(a, b, format, rounding)
        case "sub":
            return derived.fsub(v, a, b, format, rounding)
        case "mul":
            return v.fmul(a, b, format, rounding)
        case "div":
            return v.fdiv(a, b, format, rounding)
        case "rcp":
            return v.fdiv(v.constant(format.one, format.width), a, format, rounding)
        case "sqrt":
            return v.fsqrt(a, format, rounding)
        case "fma" | "mad":
            return v.fma(a, operands[1], b, format, rounding)
    return v.real_function(_FUNCTIONS[form.opcode], a, format)


def _doubled(v: Values[V], form: Form, operands: Sequence[V]) -> V:
    """Twice a product or a quotient that is small, with its terms doubled before it is rounded."""
    format = form.format
    if form.opcode == "rcp":
        return v.fdiv(v.constant(format.encode(2), format.width), operands[0], format, form.rounding)
    scaled = [x if index == 1 else v.fadd(x, x, format, "rn") for index, x in enumerate(operands)]
    return _rounded(v, form, format, scaled)


@means(
    f"add|sub|mul {ROUNDINGS}? ftz? sat? f32: T = T T",
    f"add|sub|mul {ROUNDINGS}? ftz? f32x2: T = T T",
    f"add|sub|mul {ROUNDINGS}? f64: T = T T",
    f"add|sub|mul rn? ftz? sat? {_HALVES}: T = T T",
    f"add|sub|mul rn? {_BFLOATS}: T = T T",
    f"fma|mad {ROUNDINGS} ftz? sat? f32: T = T T T",
    f"fma {ROUNDINGS} ftz? f32x2: T = T T T",
    f"fma|mad {ROUNDINGS} f64: T = T T T",
    f"fma rn ftz? sat|relu? {_HALVES}: T = T T T",
    f"fma rn relu? {_BFLOATS}: T = T T T",
    f"div {ROUNDINGS}|full ftz? f32: T = T T",
    f"div {ROUNDINGS} f64: T = T T",
    f"rcp|sqrt {ROUNDINGS}|approx ftz? f32: T = T",
    f"rcp {ROUNDINGS} ftz? f64: T = T",
    f"sqrt {ROUNDINGS} f64: T = T",
    "rsqrt|sin|cos|lg2|ex2 approx ftz? f32: T = T",
    "rsqrt approx f64: T = T",
    f"tanh approx f32|{_HALVES}|{_BFLOATS}: T = T",
    f"ex2 approx {_HALVES}: T = T",
    f"ex2 approx ftz {_BFLOATS}: T = T",
)
def _arithmetic(v: Values[V], form: Form, *operands: V) -> V:
    format = form.format
    if format is F64:
        by_rank = operands[::-1] if form.opcode == "div" else (operands[0], *operands[:0:-1])
        return with_payload(v, _rounded(v, form, F64, operands), by_rank)
    numbers = [flushed(v, form, each, format) for each in operands]
    result = flushed(v, form, _rounded(v, form, format, numbers), format)
    if "ftz" in form and form.opcode in ("mul", "fma", "mad", "div", "rcp") and "approx" not in form:
        result = flushed_if_tiny(v, result, _doubled(v, form, numbers), format)
    return clamped(v, form, result, format)


@means(f"add|sub {ROUNDINGS}? sat? f32 f16|bf16: D = T D", f"fma {ROUNDINGS} sat? f32 f16|bf16: D = T T D")
def _mixed_precision(v: Values[V], form: Form, *operands: V) -> V:
    widened = [v.convert(each, form.format, F32, "rn") for each in operands[:-1]]
    return clamped(v, form, _rounded(v, form, F32, [*widened, operands[-1]]), F32)


@means(f"fma rn oob relu? {_HALVES}|{_BFLOATS}: T = T T T")
def _fma_or_zero(v: Values[V], form: Form, a: V, b: V, c: V) -> V:
    is_outside = [derived.equals(v, derived.fabs(v, x, form.format), _OUT_OF_BOUNDS_NAN, 16) for x in (a, b)]
    return v.select(derived.any_of(v, is_outside), v.constant(0, 16), _arithmetic(v, form, a, b, c))


@means("div approx ftz? f32: T = T T")
def _quick_divide(v: Values[V], form: Form, a: V, b: V) -> V:
    """It multiplies by the reciprocal, which is flushed to zero for a divisor above 2**126."""
    has_reciprocal = derived.is_smaller(v, b, F32.encode(2.0**126) + 1, F32)
    is_too_large = v.not_(v.or_(has_reciprocal, derived.is_nan(v, b, F32)), 1)
    infinity = derived.copysign(v, v.constant(F32.infinity, 32), b, F32)
    return _arithmetic(v, form, a, v.select(is_too_large, infinity, b))


@means("rcp|rsqrt approx ftz f64: T = T")
def _of_upper_word(v: Values[V], form: Form, a: V) -> V:
    upper = _rounded(v, form, _UPPER_WORD, [derived.flush(v, v.extract(a, 32, 32), _UPPER_WORD)])
    return v.concat(derived.flush(v, upper, _UPPER_WORD), v.constant(0, 32), 32)


@means(f"abs|neg ftz? f32|{_HALVES}: T = T", f"abs|neg f64|{_BFLOATS}: T = T")
def _change_sign(v: Values[V], form: Form, a: V) -> V:
    """These are additions in the hardware, so a NaN does not simply change its sign."""
    format = form.format
    changed = (derived.fabs if form.opcode == "abs" else derived.fneg)(v, flushed(v, form, a, format), format)
    return v.select(
        derived.is_nan(v, a, format),
        derived.nan_in(v, a, F64, F64) if format is F64 else v.constant(format.nan, form.width),
        changed,
    )


@means("copysign f32|f64: T = T T")
def _copysign(v: Values[V], form: Form, sign: V, magnitude: V) -> V:
    return derived.copysign(v, magnitude, sign, form.format)


@means(
    f"min|max ftz? NaN? xorsign.abs? f32|{_HALVES}: T = T T",
    f"min|max NaN? xorsign.abs? {_BFLOATS}: T = T T",
    "min|max ftz? NaN? abs? f32: T = T T T",
    "min|max f64: T = T T",
)
def _extreme(v: Values[V], form: Form, *operands: V) -> V:
    format = form.format
    numbers = [flushed(v, form, derived.fabs(v, x, format) if "abs" in form else x, format) for x in operands]
    result = reduce(
        lambda a, b: derived.float_extreme(v, a, b, format, form.opcode == "max", "NaN" in form), numbers
    )
    if format is F64:
        return with_payload(v, result, operands)
    if "xorsign" not in form:
        return result
    signed = derived.copysign(v, result, reduce(v.xor, operands), format)
    return v.select(derived.is_nan(v, result, format), result, signed)
