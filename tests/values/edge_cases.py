"""One kernel of floating-point operations, rows of awkward operands for it, and what LangRef makes of them.

Expected bits come from exact rational arithmetic, rounded here. Nothing is shared with nvisel.
"""

import math
import operator
import random
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

FORMATS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}
SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
ANY_NAN = -1


def width(type):
    return 1 + sum(FORMATS[type]) if type in FORMATS else int(type[1:])


def decode(type, bits):
    exponent_bits, fraction_bits = FORMATS[type]
    exponent, fraction = divmod(bits % (1 << width(type) - 1), 1 << fraction_bits)
    if exponent == (1 << exponent_bits) - 1:
        number = math.nan if fraction else math.inf
    else:
        scale = max(exponent, 1) - (1 << exponent_bits - 1) + 1 - fraction_bits
        number = math.ldexp(fraction + (bool(exponent) << fraction_bits), scale)
    return -number if bits >> width(type) - 1 else number


def encode(type, number):
    exponent_bits, fraction_bits = FORMATS[type]
    infinity, least = (1 << exponent_bits) - 1 << fraction_bits, 2 - (1 << exponent_bits - 1)
    if number != number:
        return ANY_NAN
    sign = (number < 0 or (number == 0 and math.copysign(1, number) < 0)) << width(type) - 1
    if abs(number) in (0, math.inf):
        return sign | (infinity if number else 0)
    size = abs(Fraction(number))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent = max(exponent - (size < Fraction(2) ** exponent), least)
    steps = round(size / Fraction(2) ** (exponent - fraction_bits))
    return sign | min((exponent - least << fraction_bits) + steps, infinity)


def _exactly(function):
    """Floats settle zeros, infinities and NaNs; fractions settle the rest."""

    def apply(*numbers):
        exact = all(map(math.isfinite, numbers)) and function(*map(Fraction, numbers))
        return exact or function(*numbers)

    return apply


def _fma(a, b, c):
    return (
        c
        if math.isinf(c) and math.isfinite(a) and math.isfinite(b)
        else _exactly(lambda *x: x[0] * x[1] + x[2])(a, b, c)
    )


def _divide(a, b):
    return _exactly(operator.truediv)(a, b) if b else a * math.copysign(math.inf, b)


def _whole(function):
    return lambda a: math.copysign(function(a), a) if math.isfinite(a) else a


def _extreme(choose, keeps_nan):
    def apply(a, b):
        if a != a or b != b:
            return math.nan if keeps_nan else a if b != b else b
        return choose(a, b, key=lambda each: (each, math.copysign(1, each)))

    return apply


_INSTRUCTIONS = {
    "fadd": _exactly(operator.add),
    "fsub": _exactly(operator.sub),
    "fmul": _exactly(operator.mul),
    "fdiv": _divide,
    "frem": lambda a, b: math.fmod(a, b) if b and not math.isinf(a) else math.nan,
}
_CALLS = {
    ("sqrt", 1): lambda a: math.sqrt(a) if a >= 0 else math.nan,
    ("floor", 1): _whole(math.floor),
    ("ceil", 1): _whole(math.ceil),
    ("trunc", 1): _whole(math.trunc),
    ("rint", 1): _whole(round),
    ("round", 1): _whole(lambda a: math.floor(abs(Fraction(a)) + Fraction(1, 2))),
    ("canonicalize", 1): lambda a: a,
    ("minnum", 2): _extreme(min, False),
    ("maxnum", 2): _extreme(max, False),
    ("minimum", 2): _extreme(min, True),
    ("maximum", 2): _extreme(max, True),
    ("fma", 3): _fma,
}


class Case(NamedTuple):
    """`code` computes `%r` from `%a`, `%b` and `%c`. In it `{T}` and `{R}` are the types, `{S}` a suffix."""

    code: str
    source: str
    result: str
    expect: Callable[..., int]
    """From the three operands' bits to the result's."""
    only_moves_bits: bool = False
    lanes: int = 1
    operands: Callable[[random.Random], list[int]] | None = None

    @property
    def name(self):
        return f"{self.code} on {self.lanes} x {self.source} to {self.result}"


def _arithmetic(code, type, function, count, result=None):
    def expect(*bits):
        return encode(result or type, function(*(decode(type, each) for each in bits[:count])))

    return Case(code, type, result or type, expect)


def _call(name, count):
    return f"%r = call {{R}} @llvm.{name}.{{S}}({', '.join(f'{{T}} %{each}' for each in 'abc'[:count])})"


def _from_integer(type, size, is_signed):
    def expect(bits, *_):
        return encode(type, bits - (is_signed and bits >> size - 1) * (1 << size))

    return Case(f"%r = {'us'[is_signed]}itofp {{T}} %a to {{R}}", f"i{size}", type, expect)


def _cases_of(type):
    sign = 1 << width(type) - 1
    for name, function in _INSTRUCTIONS.items():
        yield _arithmetic(f"%r = {name} {{T}} %a, %b", type, function, 2)
    for (name, count), function in _CALLS.items():
        yield _arithmetic(_call(name, count), type, function, count)
    yield Case("%r = fneg {T} %a", type, type, lambda a, *_: a ^ sign, True)
    yield Case(_call("fabs", 1), type, type, lambda a, *_: a & ~sign, True)
    yield Case(_call("copysign", 2), type, type, lambda a, b, _: a & ~sign | b & sign, True)
    yield _arithmetic("%n = fneg {T} %a; %r = fmul {T} %n, %b", type, _exactly(lambda a, b: -a * b), 2)
    for name, holds in (("olt", operator.lt), ("une", operator.ne)):
        yield Case(
            f"%r = fcmp {name} {{T}} %a, %b",
            type,
            "i1",
            lambda a, b, _, holds=holds: holds(decode(type, a), decode(type, b)),
        )
    for other in FORMATS:
        if width(other) != width(type):
            cast = "fpext" if width(other) > width(type) else "fptrunc"
            yield _arithmetic(f"%r = {cast} {{T}} %a to {{R}}", type, lambda a: a, 1, other)
    for size in (1, 8, 24, 32, 64):
        yield from (_from_integer(type, size, is_signed) for is_signed in (False, True))


def _scalar_cases_of(type):
    clamp = "%l = fcmp olt {T} %a, 0.0; %h = fcmp ogt {T} %a, 1.0; %m = select i1 %l, {T} 0.0, {T} %a"
    clamp += "; %r = select i1 %h, {T} 1.0, {T} %m"
    yield _arithmetic(clamp, type, lambda a: 0.0 if a < 0 else 1.0 if a > 1 else a, 1)
    there_and_back = f"%f = uitofp i1 %a to {type}; %r = fptoui {type} %f to i1"
    yield Case(there_and_back, "i1", "i1", lambda a, *_: a)
    from_compare = "%l = icmp ult i32 %a, %b; %r = sitofp i1 %l to {R}"
    yield Case(from_compare, "i32", type, lambda a, b, _: encode(type, -(a < b)))
    total = "store volatile {T} %a, ptr %slot; %o = atomicrmw fadd ptr %slot, {T} %b monotonic"
    yield _arithmetic(f"{total}; %r = load volatile {{T}}, ptr %slot", type, _exactly(operator.add), 2)
    if type == "bfloat":
        power = _arithmetic(_call("exp2", 1), type, lambda a: 2.0**a, 1)
        yield power._replace(operands=lambda source: [encode(type, source.randrange(-133, -120))] * 3)


CASES = [
    *(case._replace(lanes=lanes) for type in FORMATS for case in _cases_of(type) for lanes in (1, 2)),
    *(case for type in FORMATS for case in _scalar_cases_of(type)),
]


def _operand(type, source):
    size = width(type)
    if type not in FORMATS:  # Often just past a tie, which a first rounding would turn into one.
        top = source.randrange(size)
        near_tie = 1 << top | 1 << max(top - source.choice([8, 11, 24, 53]), 0) | 1
        return source.choice([near_tie, -near_tie, source.getrandbits(size)]) % (1 << size)
    exponent_bits, fraction_bits = FORMATS[type]
    top, one = (1 << exponent_bits) - 1, (1 << exponent_bits - 1) - 1
    exponent = source.choice([0, 0, 1, one - 1, one, one + 3, top - 1, top, source.randrange(top)])
    if type == "double" and source.random() < 0.3:
        exponent = one - source.choice([15, 20, 127, 130])
    near_tie = 1 << max(fraction_bits - source.choice([1, 8, 11, 24]), 0) | source.getrandbits(1)
    fraction = source.choice([0, 1, near_tie, (1 << fraction_bits) - 1, source.getrandbits(fraction_bits)])
    if exponent == top and fraction:
        fraction |= 1 << fraction_bits - 1  # LangRef lets a signalling NaN go either way.
    return source.getrandbits(1) << size - 1 | exponent << fraction_bits | fraction


_TIES_WITH_A_TAIL = {"half": [0x3E00, 0x4C01, 0x8001], "bfloat": [0x3FC0, 0x3F81, 0x8001]}
"""A product that lies halfway between two results, and an addend that a float cannot hold beside it."""


def rows(case, count):
    source = random.Random(case.name)
    draw = case.operands or (lambda source: [_operand(case.source, source) for _ in range(3)])
    found = [draw(source) for _ in range(count)]
    if "fma" in case.code:
        found[0] = _TIES_WITH_A_TAIL.get(case.source, found[0])
    return found


def kernel(cases, attributes=""):
    """`@cases(slots)`: for each thread and case, three operands and a result, of 64 bits each."""
    lines = [
        f"define ptx_kernel void @cases(ptr %slots) {attributes} {{",
        "%thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
        f"%row = getelementptr [{4 * len(cases)} x i64], ptr %slots, i32 %thread",
    ]
    for number, case in enumerate(cases):
        lines += [
            line.replace("%", f"%c{number}.").replace("$row", "%row") for line in _lines(case, 4 * number)
        ]
    return "\n".join([*lines, "ret void", "}"])


def _lines(case, at):
    source, result, suffix = case.source, case.result, SUFFIXES.get(case.source)
    if case.lanes > 1:
        source, result, suffix = f"<2 x {source}>", f"<2 x {result}>", f"v2{suffix}"
    yield f"%slot = getelementptr i64, ptr $row, i32 {at + 3}"
    for offset, name in enumerate("abc"):
        yield f"%{name}.at = getelementptr i64, ptr $row, i32 {at + offset}"
        load = f"load volatile {case.source}, ptr %{name}.at, align 8"
        if case.lanes == 1:
            yield f"%{name} = {load}"
            continue
        yield from (f"%{name}.{lane} = {load}" for lane in "xy")
        yield f"%{name}.low = insertelement {source} poison, {case.source} %{name}.x, i32 0"
        yield f"%{name} = insertelement {source} %{name}.low, {case.source} %{name}.y, i32 1"
    yield from case.code.format(T=source, R=result, S=suffix).split("; ")
    for lane in range(2) if case.lanes > 1 else ():
        yield f"%r{lane} = extractelement {result} %r, i32 {lane}"
    for name in ("r0", "r1") if case.lanes > 1 else ("r",):
        yield f"store volatile {case.result} %{name}, ptr %slot, align 8"


def _is_subnormal_float(type, bits):
    return type == "float" and bits != ANY_NAN and 0 < bits & 0x7FFF_FFFF <= 0x80_0000


def mistakes(cases, slots, flushes):
    """`slots[thread][case]` after the kernel has run. Where floats flush, their subnormals are left open."""
    for number, case in enumerate(cases):
        for row in slots:
            *operands, found = map(int, row[number])
            expected = case.expect(*operands)
            touched = [(case.source, each) for each in operands] + [(case.result, expected)]
            if flushes and not case.only_moves_bits and any(_is_subnormal_float(*each) for each in touched):
                continue
            if found != expected and not (expected == ANY_NAN and math.isnan(decode(case.result, found))):
                yield f"{case.name}: {[*map(hex, operands)]} gives {found:#x}, not {expected:#x}"
                break
