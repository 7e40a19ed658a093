"""cvt: between integers and floats, to and from the formats that only store numbers, and packing."""

from __future__ import annotations

from nvisel.ptx.meanings.floats import clamped, flushed, flushed_if_tiny, with_payload
from nvisel.ptx.meanings.forms import INTEGERS, ROUNDINGS, Form, means, width_of
from nvisel.semantics import derived
from nvisel.semantics.formats import BF16, F16, F32, F64, FORMATS, SMALL_FORMATS, TF32, FloatFormat
from nvisel.semantics.values import V, Values

_INTEGERS = f"u8|s8|{INTEGERS}"
_TO_WHOLE = "rni|rzi|rmi|rpi"
_SMALL_PAIRS = "|".join(f"{name}x2" for name in SMALL_FORMATS)


def _limits(type: str) -> tuple[int, int]:
    return derived.limits(width_of(type), signed=type[0] == "s")


def _overflowing(to: str) -> str:
    """The integer types with a value that this one lacks. Only from them may a conversion say `.sat`."""
    lowest, highest = _limits(to)
    return "|".join(t for t in _INTEGERS.split("|") if _limits(t)[0] < lowest or _limits(t)[1] > highest)


@means(
    f"cvt {_INTEGERS} {_INTEGERS}: D = T",
    *(f"cvt sat {to} {_overflowing(to)}: D = T" for to in _INTEGERS.split("|")),
)
def _between_integers(v: Values[V], form: Form, a: V) -> V:
    to = width_of(form.types[0])
    if "sat" not in form:
        return derived.resize(v, a, form.width, to, form.signed)
    wide = max(form.width, to) + 1
    return derived.saturate(
        v, derived.resize(v, a, form.width, wide, form.signed), wide, to, form.types[0][0] == "s"
    )


@means(
    f"cvt {_TO_WHOLE} ftz? sat? {_INTEGERS} f32: D = T",
    f"cvt {_TO_WHOLE} sat? {_INTEGERS} f16|f64: D = T",
    f"cvt {_TO_WHOLE} {_INTEGERS} bf16: D = T",
)
def _to_integer(v: Values[V], form: Form, a: V) -> V:
    """It always saturates. A NaN gives zero, or just the top bit if either type has 64 bits."""
    format, to, signed = form.format, width_of(form.types[0]), form.types[0][0] == "s"
    result = derived.to_integer_saturated(v, flushed(v, form, a, format), format, to, signed, form.rounding)
    if 64 in (to, form.width):
        return v.select(derived.is_nan(v, a, format), v.constant(1 << to - 1, to), result)
    return result


@means(
    f"cvt {ROUNDINGS} ftz? sat? f32 {_INTEGERS}: D = T",
    f"cvt {ROUNDINGS} sat? f16|f64 {_INTEGERS}: D = T",
    f"cvt {ROUNDINGS} bf16 {_INTEGERS}: D = T",
)
def _from_integer(v: Values[V], form: Form, a: V) -> V:
    to = FORMATS[form.types[0]]
    return clamped(v, form, v.from_integer(a, form.width, form.signed, to, form.rounding), to)


@means(
    f"cvt {_TO_WHOLE}? ftz? sat? f32 f32: D = T",
    *(f"cvt {_TO_WHOLE}? sat? {type} {type}: D = T" for type in ("f16", "f64")),
    f"cvt {_TO_WHOLE}? bf16 bf16: D = T",
)
def _within_format(v: Values[V], form: Form, a: V) -> V:
    format = form.format
    if not form.modifiers and form.width > 16:
        return a
    a = flushed(v, form, a, format)
    is_rounded = form.modifiers - {"ftz", "sat"}
    result = v.fround(a, format, form.rounding) if is_rounded else v.convert(a, format, format, "rn")
    return clamped(v, form, with_payload(v, result, [a]) if format is F64 else result, format)


def _converted(v: Values[V], form: Form, a: V, source: FloatFormat, to: FloatFormat) -> V:
    """`.ftz` bears only on an f32, and the hardware ignores it on the way to f16.

    A NaN keeps its payload to and from f64. `.satfinite` makes an infinity the largest number.
    """
    if (source, to) == (BF16, F32) and "ftz" not in form:
        return v.concat(a, v.constant(0, 16), 16)
    if "ftz" in form and source is F32 and to is not F16:
        a = v.convert(derived.flush(v, a, F32), F32, F32, "rn")
    result = v.convert(a, source, to, form.rounding)
    if F64 in (source, to):
        result = v.select(derived.is_nan(v, a, source), derived.nan_in(v, a, source, to), result)
    if "ftz" in form and source is F64:
        result = flushed_if_tiny(v, result, v.convert(v.fadd(a, a, F64, "rn"), F64, F32, form.rounding), F32)
    if "satfinite" in form:
        result = v.sub(result, v.zext(derived.is_infinite(v, result, to), 1, to.width), to.width)
    return clamped(v, form, flushed(v, form, result, F32) if to is F32 else result, to)


@means(
    "cvt ftz? sat? f32 f16: D = T",
    f"cvt {ROUNDINGS}? ftz? f32 bf16: D = T",
    "cvt ftz? sat? f64 f32: D = T",
    "cvt sat? f64 f16: D = T",
    f"cvt {ROUNDINGS}? f64 bf16: D = T",
    f"cvt {ROUNDINGS} ftz? sat? f32 f64: D = T",
    f"cvt {ROUNDINGS} ftz? sat? f16 f32: D = T",
    f"cvt {ROUNDINGS} sat? f16 f64: D = T",
    f"cvt {ROUNDINGS} ftz? bf16 f32: D = T",
    f"cvt {ROUNDINGS} bf16 f64: D = T",
    f"cvt {ROUNDINGS}? bf16 f16: D = T",
    f"cvt {ROUNDINGS}? f16 bf16: D = T",
    "cvt rn|rz relu? satfinite? f16|bf16 f32: D = T",
)
def _between_formats(v: Values[V], form: Form, a: V) -> V:
    return _converted(v, form, a, form.format, FORMATS[form.types[0]])


@means("cvt rn|rz relu? satfinite? f16x2|bf16x2 f32: D = T T")
def _to_pair(v: Values[V], form: Form, high: V, low: V) -> V:
    to = FORMATS[form.types[0].removesuffix("x2")]
    return derived.join(v, [_converted(v, form, each, F32, to) for each in (low, high)], to.width)


@means("cvt rna satfinite? tf32 f32: D = T", "cvt rn|rz relu? satfinite? tf32 f32: D = T")
def _to_tf32(v: Values[V], form: Form, a: V) -> V:
    """A tf32 lies in the upper bits of its register.

    `.rna` only cuts a NaN short, even to an infinity, and `.satfinite` then steps it down as it would one.
    """
    spare = F32.width - TF32.width
    result = _converted(v, form, a, F32, TF32)
    if form.rounding == "rna":
        cut = v.extract(a, spare, TF32.width)
        stepped = v.sub(cut, v.constant("satfinite" in form, TF32.width), TF32.width)
        result = v.select(derived.is_nan(v, a, F32), stepped, result)
    return v.concat(result, v.constant(0, spare), spare)


def _two_floats(v: Values[V], form: Form, operands: tuple[V, ...]) -> list[V]:
    """As f32, lowest lane first. Of two operands, the first is the upper lane."""
    if form.lanes == 1:
        return list(operands[::-1])
    return [v.convert(each, form.format, F32, "rn") for each in derived.split(v, operands[0], 2, 16)]


def _to_small(v: Values[V], form: Form, a: V, name: str) -> V:
    """Rounds the bits of an f32 by hand, since these formats use the exponent of infinity for numbers."""
    format, largest = SMALL_FORMATS[name]
    dropped, size = F32.fraction_bits - format.fraction_bits, derived.fabs(v, a, F32)
    # Adding a power of two whose last digit is the least subnormal leaves the count of those in the low bits.
    anchor = v.constant(F32.encode(format.decode(1) * F32.least_normal), 32)
    subnormal = v.sub(v.fadd(size, anchor, F32, "rn"), anchor, 32)
    rebias = (format.bias - F32.bias << F32.fraction_bits) + (1 << dropped - 1) - 1
    nudged = v.add(v.add(size, v.constant(rebias, 32), 32), v.zext(v.extract(size, dropped, 1), 1, 32), 32)
    normal = derived.minimum(
        v, v.lshr(nudged, v.constant(dropped, 32), 32), v.constant(largest, 32), 32, False
    )
    is_subnormal = derived.is_smaller(v, a, F32.encode(format.decode(format.least_normal)), F32)
    magnitude = v.extract(v.select(is_subnormal, subnormal, normal), 0, format.width - 1)
    result = clamped(v, form, v.concat(derived.sign_bit(v, a, 32), magnitude, format.width - 1), format)
    return v.select(derived.is_nan(v, a, F32), v.constant(format.nan, format.width), result)


@means(
    f"cvt rn satfinite relu? {_SMALL_PAIRS} f32: D = T T",
    "cvt rn satfinite relu? e4m3x2|e5m2x2 f16x2: D = T",
    by_lane=False,
)
def _to_small_pair(v: Values[V], form: Form, *operands: V) -> V:
    name, room = form.types[0].removesuffix("x2"), width_of(form.types[0]) // 2
    lanes = [_to_small(v, form, each, name) for each in _two_floats(v, form, operands)]
    return derived.join(
        v, [derived.resize(v, lane, SMALL_FORMATS[name][0].width, room) for lane in lanes], room
    )


def _from_small(v: Values[V], form: Form, a: V) -> V:
    """Its bits, laid over an f16's, are the number but for the difference in bias."""
    format, largest = SMALL_FORMATS[form.type]
    magnitude = v.zext(v.extract(a, 0, format.width - 1), format.width - 1, 15)
    aligned = v.shl(magnitude, v.constant(F16.fraction_bits - format.fraction_bits, 15), 15)
    scale = v.constant(F16.encode(2.0 ** (F16.bias - format.bias)), 16)
    number = v.fmul(v.concat(derived.sign_bit(v, a, format.width), aligned, 15), scale, F16, "rn")
    is_nan = v.and_(v.ult(v.constant(largest, 15), magnitude), v.not_(derived.is_infinite(v, number, F16), 1))
    return clamped(v, form, v.select(is_nan, v.constant(F16.nan, 16), number), F16)


@means(f"cvt rn relu? f16x2 {_SMALL_PAIRS}: D = T", by_lane=False)
def _from_small_pair(v: Values[V], form: Form, a: V) -> V:
    return derived.join(v, [_from_small(v, form, each) for each in derived.split(v, a, 2, form.width)], 16)


def _to_scale(v: Values[V], form: Form, a: V) -> V:
    """A ue8m0 is an exponent alone: 0 is 2**-127, and all ones a NaN."""
    exponent = v.extract(a, F32.fraction_bits, 8)
    if form.rounding == "rp":
        is_least = derived.is_smaller(v, a, F32.least_normal // 2 + 1, F32)
        stays = [is_least, derived.equals(v, v.extract(a, 0, 23), 0, 23), derived.is_nan(v, a, F32)]
        exponent = v.select(derived.any_of(v, stays), exponent, v.add(exponent, v.constant(1, 8), 8))
    if "satfinite" not in form:
        return exponent
    return v.select(
        derived.is_nan(v, a, F32), exponent, derived.minimum(v, exponent, v.constant(0xFE, 8), 8, False)
    )


@means(
    "cvt rz|rp satfinite? ue8m0x2 f32: D = T T", "cvt rz|rp satfinite? ue8m0x2 bf16x2: D = T", by_lane=False
)
def _to_scale_pair(v: Values[V], form: Form, *operands: V) -> V:
    return derived.join(v, [_to_scale(v, form, each) for each in _two_floats(v, form, operands)], 8)


@means("cvt rn bf16x2 ue8m0x2: D = T", by_lane=False)
def _from_scale_pair(v: Values[V], form: Form, a: V) -> V:
    lanes = []
    for exponent in derived.split(v, a, 2, 8):
        lane = v.zext(v.concat(exponent, v.constant(0, BF16.fraction_bits), BF16.fraction_bits), 15, 16)
        for special, bits in ((0, BF16.least_normal // 2), (0xFF, BF16.nan)):
            lane = v.select(derived.equals(v, exponent, special, 8), v.constant(bits, 16), lane)
        lanes.append(lane)
    return derived.join(v, lanes, 16)


@means("cvt pack sat u16|s16 s32: u32 = T T", "cvt pack sat u2|s2|u4|s4|u8|s8 s32 b32: u32 = s32 s32 T")
def _pack(v: Values[V], form: Form, high: V, low: V, rest: V | None = None) -> V:
    to, signed = width_of(form.types[0]), form.types[0][0] == "s"
    pair = derived.join(v, [derived.saturate(v, each, 32, to, signed) for each in (low, high)], to)
    return pair if rest is None else v.concat(v.extract(rest, 0, 32 - 2 * to), pair, 2 * to)
