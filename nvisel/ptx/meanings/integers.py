"""Integer arithmetic."""

from __future__ import annotations

from nvisel.ptx.meanings.forms import INTEGERS, Form, means
from nvisel.semantics import derived
from nvisel.semantics.values import V, Values

_WORDS = "u32|s32|u64|s64"


@means(
    f"add {INTEGERS}|u16x2|s16x2: T = T T",
    f"sub {INTEGERS}: T = T T",
    "add|sub sat s32: T = T T",
    f"add|sub cc {_WORDS}: T = T T",
    f"addc|subc cc? {_WORDS}: T = T T",
)
def _add(v: Values[V], form: Form, a: V, b: V, carry: V | None = None) -> V | tuple[V, V]:
    subtracts, width = form.opcode.startswith("sub"), 2 * form.width if "wide" in form else form.width
    if "cc" in form or carry is not None:
        both = derived.add_with_carry(v, a, b, carry, width, subtracts)
        return both if "cc" in form else both[0]
    combine = v.sub if subtracts else v.add
    if "sat" in form:
        return derived.saturate(v, combine(v.sext(a, 32, 33), v.sext(b, 32, 33), 33), 33, 32, signed=True)
    return combine(a, b, width)


@means(f"mul hi|lo {INTEGERS}: T = T T", "mul wide u16|u32|s16|s32: W = T T", "mul24 hi|lo u32|s32: T = T T")
def _multiply(v: Values[V], form: Form, a: V, b: V) -> V:
    if form.opcode.endswith("24"):
        product = derived.full_product(v, v.extract(a, 0, 24), v.extract(b, 0, 24), 24, form.signed)
        return v.extract(product, 16 if "hi" in form else 0, 32)
    if "lo" in form:
        return v.mul(a, b, form.width)
    product = derived.full_product(v, a, b, form.width, form.signed)
    return product if "wide" in form else v.extract(product, form.width, form.width)


@means(
    f"mad hi|lo {INTEGERS}: T = T T T",
    "mad wide u16|u32|s16|s32: W = T T W",
    "mad24 hi|lo u32|s32: T = T T T",
    "mad|mad24 hi sat s32: T = T T T",
    f"mad hi|lo cc {_WORDS}: T = T T T",
    f"madc hi|lo cc? {_WORDS}: T = T T T",
)
def _multiply_add(v: Values[V], form: Form, a: V, b: V, c: V, carry: V | None = None) -> V | tuple[V, V]:
    return _add(v, form, _multiply(v, form, a, b), c, carry)


@means(f"div|rem {INTEGERS}: T = T T")
def _divide(v: Values[V], form: Form, a: V, b: V) -> V:
    """The ISA leaves division by zero open; the hardware gives all ones."""
    unsigned, signed = (v.udiv, v.sdiv) if form.opcode == "div" else (v.urem, v.srem)
    result = (signed if form.signed else unsigned)(a, b, form.width)
    return v.select(derived.equals(v, b, 0, form.width), v.constant(-1, form.width), result)


@means(f"sad {INTEGERS}: T = T T T")
def _add_distance(v: Values[V], form: Form, a: V, b: V, c: V) -> V:
    return v.add(derived.distance(v, a, b, form.width, form.signed), c, form.width)


@means("abs|neg s16|s32|s64: T = T")
def _change_sign(v: Values[V], form: Form, a: V) -> V:
    return (derived.absolute if form.opcode == "abs" else derived.negate)(v, a, form.width)


@means(f"min|max {INTEGERS}|u16x2|s16x2: T = T T", "min|max relu s32|s16x2: T = T T")
def _extreme(v: Values[V], form: Form, a: V, b: V) -> V:
    chosen = (derived.minimum if form.opcode == "min" else derived.maximum)(v, a, b, form.width, form.signed)
    if "relu" in form:
        return derived.maximum(v, chosen, v.constant(0, form.width), form.width, signed=True)
    return chosen


@means("dp4a u32|s32 u32|s32: D = D T D", "dp2a lo|hi u32|s32 u32|s32: D = D T D")
def _dot_product(v: Values[V], form: Form, a: V, b: V, total: V) -> V:
    count = 4 if form.opcode == "dp4a" else 2
    width, factors = 32 // count, derived.split(v, b, 4, 8)[2 if "hi" in form else 0 :]
    for x, y in zip(derived.split(v, a, count, width), factors[:count], strict=True):
        x = derived.resize(v, x, width, 32, form.types[0] == "s32")
        y = derived.resize(v, y, 8, 32, form.signed)
        total = v.add(total, v.mul(x, y, 32), 32)
    return total
