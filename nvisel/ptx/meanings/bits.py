"""Logic, shifts, bit fields, permutations and moves."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from nvisel.ptx.meanings.forms import BITS, INTEGERS, Form, means
from nvisel.semantics import derived
from nvisel.semantics.values import V, Values

_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}
"""For each mode of prmt, the plain selector that each value of its low two bits stands for."""


def logic(v: Values[V], name: str) -> Callable[[V, V], V]:
    return {"and": v.and_, "or": v.or_, "xor": v.xor}[name]


def _pick(v: Values[V], index: V, choices: Sequence[V]) -> V:
    """One of 2**n choices, by the low n bits of the index."""
    for bit in derived.split(v, index, len(choices).bit_length() - 1, 1):
        choices = [v.select(bit, odd, even) for even, odd in zip(choices[::2], choices[1::2], strict=True)]
    return choices[0]


@means(f"and|or|xor pred|{BITS}: T = T T")
def _bitwise(v: Values[V], form: Form, a: V, b: V) -> V:
    return logic(v, form.opcode)(a, b)


@means(f"not pred|{BITS}: T = T")
def _not(v: Values[V], form: Form, a: V) -> V:
    return v.not_(a, form.width)


@means(f"cnot {BITS}: T = T")
def _is_zero(v: Values[V], form: Form, a: V) -> V:
    return v.zext(derived.equals(v, a, 0, form.width), 1, form.width)


@means("lop3 b32: T = T T T u8", "lop3 and|or b32: T pred = T T T u8 pred")
def _look_up(v: Values[V], form: Form, a: V, b: V, c: V, table: V, q: V | None = None) -> V | tuple[V, V]:
    rows = [v.sext(bit, 1, 32) for bit in derived.split(v, table, 8, 1)]
    for mask in (c, b, a):
        pairs = zip(rows[::2], rows[1::2], strict=True)
        rows = [v.xor(clear, v.and_(mask, v.xor(clear, set))) for clear, set in pairs]
    if q is None:
        return rows[0]
    return rows[0], logic(v, "or" if "or" in form else "and")(
        derived.differs(v, rows[0], v.constant(0, 32)), q
    )


@means(f"shl {BITS}: T = T u32", f"shr {BITS}|{INTEGERS}: T = T u32")
def _shift(v: Values[V], form: Form, a: V, amount: V) -> V:
    shift = v.shl if form.opcode == "shl" else v.ashr if form.signed else v.lshr
    return shift(a, derived.shift_amount(v, amount, 32, form.width), form.width)


def _limited(v: Values[V], form: Form, count: V) -> V:
    """A count of bits, clamped to 32 or wrapped below it."""
    if "wrap" in form:
        return v.and_(count, v.constant(31, 32))
    return derived.minimum(v, count, v.constant(32, 32), 32, signed=False)


@means("shf l|r clamp|wrap b32: T = T T u32")
def _funnel_shift(v: Values[V], form: Form, low: V, high: V, amount: V) -> V:
    return derived.funnel_shift(v, high, low, _limited(v, form, amount), 32, left="l" in form)


@means("popc|clz b32|b64: u32 = T")
def _count(v: Values[V], form: Form, a: V) -> V:
    count = derived.population if form.opcode == "popc" else derived.leading_zeros
    return derived.resize(v, count(v, a, form.width), form.width, 32)


@means("bfind shiftamt? u32|u64|s32|s64: u32 = T")
def _find_leading_bit(v: Values[V], form: Form, a: V) -> V:
    width = form.width
    if form.signed:
        a = v.select(derived.sign_bit(v, a, width), v.not_(a, width), a)
    above = derived.resize(v, derived.leading_zeros(v, a, width), width, 32)
    found = above if "shiftamt" in form else v.sub(v.constant(width - 1, 32), above, 32)
    return v.select(derived.equals(v, a, 0, width), v.constant(-1, 32), found)


@means("fns b32: T = T u32 s32")
def _find_nth_bit(v: Values[V], form: Form, mask: V, base: V, offset: V) -> V:
    """Counts set bits from the base, up or down by the offset's sign. An offset of 0 asks for the base."""
    found, bits = v.constant(-1, 32), list(enumerate(derived.split(v, mask, 32, 1)))
    for step in (1, -1):
        count = v.constant(0, 32)
        for number, bit in bits[::step]:
            position = v.constant(number, 32)
            counts = v.and_(bit, v.not_(v.ult(position, base) if step > 0 else v.ult(base, position), 1))
            count = v.select(counts, v.add(count, v.constant(step, 32), 32), count)
            is_base = v.and_(v.eq(position, base), derived.equals(v, offset, 0, 32))
            found = v.select(v.and_(counts, v.or_(v.eq(count, offset), is_base)), position, found)
    # The hardware gives zero for the one offset that has no magnitude.
    return v.select(derived.equals(v, offset, 1 << 31, 32), v.constant(0, 32), found)


@means("brev b32|b64: T = T")
def _reverse(v: Values[V], form: Form, a: V) -> V:
    return derived.reverse(v, a, form.width)


def _low_mask(v: Values[V], count: V, width: int) -> V:
    return v.not_(v.shl(v.constant(-1, width), count, width), width)


def _low_bits(v: Values[V], form: Form, a: V, count: V) -> V:
    """The low bits, extended by the form's sign. None at all give zero."""
    width = form.width
    mask = _low_mask(v, count, width)
    if not form.signed:
        return v.and_(a, mask)
    top = v.xor(mask, v.lshr(mask, v.constant(1, width), width))
    return v.sub(v.xor(v.and_(a, mask), top), top, width)


def _bit_count(v: Values[V], a: V, width: int) -> V:
    """The ISA allows a start or a length up to 255. Past that, only the 32-bit forms wrap."""
    return v.zext(v.extract(a, 0, 8), 8, 32) if width == 32 else v.zext(a, 32, width)


@means("bfe u32|u64|s32|s64: T = T u32 u32")
def _extract_field(v: Values[V], form: Form, a: V, start: V, length: V) -> V:
    shifted = (v.ashr if form.signed else v.lshr)(a, _bit_count(v, start, form.width), form.width)
    return _low_bits(v, form, shifted, _bit_count(v, length, form.width))


@means("bfi b32|b64: T = T T u32 u32")
def _insert_field(v: Values[V], form: Form, field: V, into: V, start: V, length: V) -> V:
    width = form.width
    start = _bit_count(v, start, width)
    mask = v.shl(_low_mask(v, _bit_count(v, length, width), width), start, width)
    return v.or_(v.and_(v.shl(field, start, width), mask), v.and_(into, v.not_(mask, width)))


@means("szext clamp|wrap u32|s32: T = T u32")
def _extend(v: Values[V], form: Form, a: V, count: V) -> V:
    return _low_bits(v, form, a, _limited(v, form, count))


@means("bmsk clamp|wrap b32: T = u32 u32")
def _mask(v: Values[V], form: Form, start: V, length: V) -> V:
    return v.shl(_low_mask(v, _limited(v, form, length), 32), _limited(v, form, start), 32)


@means(f"prmt b32 {'|'.join(_PERMUTATIONS)}?: T = T T T")
def _permute(v: Values[V], form: Form, a: V, b: V, selector: V) -> V:
    """Each nibble of the selector names a byte of b:a, and its top bit asks for that byte's sign."""
    for mode in form.modifiers:
        selector = _pick(v, selector, [v.constant(each, 32) for each in _PERMUTATIONS[mode]])
    source, chosen = v.concat(b, a, 32), []
    for start in range(0, 16, 4):
        amount = v.zext(v.concat(v.extract(selector, start, 3), v.constant(0, 3), 3), 6, 64)
        byte = v.extract(v.lshr(source, amount, 64), 0, 8)
        chosen.append(v.select(v.extract(selector, start + 3, 1), v.sext(v.extract(byte, 7, 1), 1, 8), byte))
    return derived.join(v, chosen, 8)


_MOVED = f"{BITS}|{INTEGERS}|f32|f64"
_PACKINGS = [(width, count) for width in (16, 32, 64, 128) for count in (2, 4) if width >= 8 * count]


@means(
    f"mov pred|b128|{_MOVED}: T = T",
    f"mov v2 {_MOVED}: T T = T T",
    "mov v4 b16|b32|u16|u32|s16|s32|f32: T T T T = T T T T",
)
def _move(v: Values[V], form: Form, *values: V) -> tuple[V, ...]:
    return values


@means(*(f"mov b{width}: T = {f'b{width // count} ' * count}" for width, count in _PACKINGS))
def _pack(v: Values[V], form: Form, *parts: V) -> V:
    return derived.join(v, parts, form.width // len(parts))


@means(*(f"mov b{width}: b{width // 2} b{width // 2} = T" for width in (16, 32, 64, 128)))
def _halve(v: Values[V], form: Form, a: V) -> tuple[V, ...]:
    return tuple(derived.split(v, a, 2, form.width // 2))


@means(*(f"mov b{width}: {f'b{width // 4} ' * 4} = T" for width in (32, 64, 128)))
def _quarter(v: Values[V], form: Form, a: V) -> tuple[V, ...]:
    return tuple(derived.split(v, a, 4, form.width // 4))
