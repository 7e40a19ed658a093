"""Comparisons and selections."""

from __future__ import annotations

from nvisel.ptx.meanings.bits import logic
from nvisel.ptx.meanings.floats import flushed
from nvisel.ptx.meanings.forms import BITS, INTEGERS, Form, means, width_of
from nvisel.semantics import derived
from nvisel.semantics.conditions import ORDERED, OUTCOMES, UNORDERED
from nvisel.semantics.formats import F32, FORMATS
from nvisel.semantics.values import V, Values

_SIGNED = {name: OUTCOMES[f"SETO{name.upper()}"] for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_UNSIGNED = _SIGNED | {"lo": _SIGNED["lt"], "ls": _SIGNED["le"], "hi": _SIGNED["gt"], "hs": _SIGNED["ge"]}
_FLOAT = _SIGNED | {f"{name}u": each | UNORDERED for name, each in _SIGNED.items()}
_FLOAT |= {"num": ORDERED, "nan": UNORDERED}
_OUTCOMES = _UNSIGNED | _FLOAT
_OF_FLOATS = "|".join(_FLOAT)
_ANY = f"{BITS}|{INTEGERS}|f32|f64"


def _rows(opcode: str, results: str, *syntaxes: tuple[str, str]) -> list[str]:
    """Each syntax, which is its relations and the rest, with and without a predicate to combine with."""
    return [
        f"{opcode} {relations} {combining} {rest}: {results} = T T {predicate}"
        for relations, rest in syntaxes
        for combining, predicate in (("", ""), ("and|or|xor", "pred"))
    ]


def _sources(before: str) -> list[tuple[str, str]]:
    """The comparisons of every type that needs no `.ftz`."""
    return [
        ("eq|ne", f"{before} {BITS}"),
        ("|".join(_SIGNED), f"{before} s16|s32|s64"),
        ("|".join(_UNSIGNED), f"{before} u16|u32|u64"),
        (_OF_FLOATS, f"{before} f32|f64"),
    ]


def _compare(v: Values[V], form: Form, a: V, b: V) -> list[V]:
    """One answer a lane."""
    (outcomes,) = (_OUTCOMES[word] for word in form.modifiers if word in _OUTCOMES)
    if form.type not in FORMATS:
        return [derived.compare_integers(v, outcomes, a, b, form.width, form.signed)]
    format = form.format
    lanes = [(a, b)] if form.lanes == 1 else zip(*(derived.split(v, x, 2, 16) for x in (a, b)), strict=True)
    return [
        derived.compare_floats(v, outcomes, flushed(v, form, x, format), flushed(v, form, y, format), format)
        for x, y in lanes
    ]


def _combined(v: Values[V], form: Form, answers: list[V], predicate: V | None) -> tuple[V, ...]:
    if predicate is None:
        return tuple(answers)
    (name,) = form.modifiers & {"and", "or", "xor"}
    return tuple(logic(v, name)(answer, predicate) for answer in answers)


@means(
    *_rows("setp", "pred", *_sources(""), (_OF_FLOATS, "ftz f32|f16"), (_OF_FLOATS, "f16|bf16")),
    *_rows("setp", "pred pred", (_OF_FLOATS, "ftz? f16x2"), (_OF_FLOATS, "bf16x2")),
    by_lane=False,
)
def _set_predicates(v: Values[V], form: Form, a: V, b: V, predicate: V | None = None) -> tuple[V, ...]:
    return _combined(v, form, _compare(v, form, a, b), predicate)


@means(*_rows("setp", "pred pred", *_sources(""), (_OF_FLOATS, "ftz f32")))
def _set_with_opposite(v: Values[V], form: Form, a: V, b: V, predicate: V | None = None) -> tuple[V, ...]:
    (answer,) = _compare(v, form, a, b)
    return _combined(v, form, [answer, v.not_(answer, 1)], predicate)


@means(
    *_rows(
        "set",
        "D",
        *_sources("u32|s32|f32|f16|bf16"),
        (_OF_FLOATS, "ftz u32|s32|f32|f16 f32"),
        (_OF_FLOATS, "ftz? u16|s16|u32|s32|f16 f16"),
        (_OF_FLOATS, "u16|s16|u32|s32|bf16 bf16"),
        (_OF_FLOATS, "bf16 f16"),
        (_OF_FLOATS, "ftz? u32|s32|f16x2 f16x2"),
        (_OF_FLOATS, "u32|s32|bf16x2 bf16x2"),
    ),
    by_lane=False,
)
def _set(v: Values[V], form: Form, a: V, b: V, predicate: V | None = None) -> V:
    """True is 1.0 in a float, and all ones in an integer."""
    width, format = width_of(form.types[0]) // form.lanes, FORMATS.get(form.types[0].removesuffix("x2"))
    true, false = v.constant(format.one if format else -1, width), v.constant(0, width)
    answers = _set_predicates(v, form, a, b, predicate)
    return derived.join(v, [v.select(answer, true, false) for answer in answers], width)


@means(f"selp {_ANY}: T = T T pred")
def _select(v: Values[V], form: Form, a: V, b: V, predicate: V) -> V:
    return v.select(predicate, a, b)


@means(f"slct {_ANY} s32|f32: D = D D T", f"slct ftz {_ANY} f32: D = D D T")
def _select_by_sign(v: Values[V], form: Form, a: V, b: V, c: V) -> V:
    if form.signed:
        return v.select(derived.sign_bit(v, c, 32), b, a)
    return v.select(
        derived.compare_floats(v, _FLOAT["ge"], flushed(v, form, c, F32), v.constant(0, 32), F32), a, b
    )


@means("testp finite|infinite|number|notanumber|normal|subnormal f32|f64: pred = T")
def _test(v: Values[V], form: Form, a: V) -> V:
    """Zero counts as normal."""
    format, (asked,) = form.format, form.modifiers
    is_finite, is_nan = derived.is_smaller(v, a, format.infinity, format), derived.is_nan(v, a, format)
    is_subnormal = derived.differs(v, a, derived.flush(v, a, format))
    return {
        "finite": is_finite,
        "infinite": derived.is_infinite(v, a, format),
        "number": v.not_(is_nan, 1),
        "notanumber": is_nan,
        "normal": v.and_(is_finite, v.not_(is_subnormal, 1)),
        "subnormal": is_subnormal,
    }[asked]
