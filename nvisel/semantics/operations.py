"""The generic operations on values, one row each: its names in the DAG, IR and TableGen, and its meaning.

A meaning takes `Values`, the `Site` where the operation is used, and the operands. It is that of one lane,
and it is total: where LangRef makes the result poison it still gives a value, and the row says when.
`outcomes.py` adds vectors, flags and the rest of what LangRef leaves open.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nvisel.semantics import conditions, derived
from nvisel.semantics.formats import FORMATS, Rounding
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.valuetypes import bits, lanes, scalar_bits

if TYPE_CHECKING:
    from nvisel.semantics.values import RealFunction, V, Values


class Site:
    """The types at which an operation is used. A carry is an i1.

    `detail` stands for the operand that is no value: a setcc's condition code, or the type that a
    sign_extend_inreg starts from.
    """

    def __init__(self, type: str, operand_types: Sequence[str], detail: str = "") -> None:
        self.type = type
        self.operand_types = operand_types
        self.detail = detail
        self.width = bits(type)
        self.source = operand_types[0]
        self.source_width = bits(self.source)


Meaning = Callable[..., Any]
"""`(values, site, *operands)` to a value, for any kind of values."""


class Operation(NamedTuple):
    name: str
    """The opcode in the DAG."""
    ir: str
    """The instruction or intrinsic that becomes this node, if one does."""
    node: str
    """The SDNode record that patterns name it by, if there is one."""
    arity: int | None
    """None for one operand a lane."""
    meaning: Meaning
    commutative: bool = False
    poison: Meaning | None = None
    """When the result is poison, whatever the flags."""
    undefined: Meaning | None = None
    """When the program's behaviour is undefined."""
    carry: Meaning | None = None
    """The second result."""
    kind: str = "bits"
    """`bits`; `whole` if it sees vectors whole; `float` if it reads or makes floats as numbers, so that a
    denormal mode applies and a NaN's payload is open; `approximate` if LangRef also fixes no last digit."""

    def of_bits(self, site: Site, operands: Sequence[int]) -> int:
        result: int = self.meaning(NUMBERS, site, *operands)
        return result

    def fold(self, site: Site, operands: Sequence[int]) -> int | None:
        """The result's bits, unless it is poison, undefined, or a NaN, whose payload the target picks."""
        if any(test(NUMBERS, site, *operands) for test in (self.poison, self.undefined) if test):
            return None
        result, format = self.of_bits(site, operands), FORMATS.get(site.type)
        return None if format and self.kind == "float" and derived.is_nan(NUMBERS, result, format) else result


# Integers


def _primitive(name: str) -> Meaning:
    return lambda v, at, a, b: getattr(v, name)(a, b, at.width)


def _by_sign(function: Meaning, signed: bool) -> Meaning:
    return lambda v, at, a, b: function(v, a, b, at.width, signed)


def _count(function: Meaning) -> Meaning:
    """NVPTX's patterns count the bits of an i64 in an i32."""
    return lambda v, at, a: derived.resize(v, function(v, a, at.source_width), at.source_width, at.width)


def _by_zero(v: "Values[V]", at: Site, a: "V", b: "V") -> "V":
    return derived.equals(v, b, 0, at.width)


def _by_zero_or_overflows(v: "Values[V]", at: Site, a: "V", b: "V") -> "V":
    overflows = v.and_(derived.equals(v, a, 1 << at.width - 1, at.width), derived.equals(v, b, -1, at.width))
    return v.or_(_by_zero(v, at, a, b), overflows)


def _high_product(v: "Values[V]", a: "V", b: "V", width: int, signed: bool) -> "V":
    return v.extract(derived.full_product(v, a, b, width, signed), width, width)


def _amount(v: "Values[V]", at: Site, amount: "V") -> "V":
    return derived.shift_amount(v, amount, bits(at.operand_types[1]), at.width)


def _shift(name: str) -> Meaning:
    """Too large an amount is poison. Its value is PTX's, on which the expansion of wide shifts relies."""
    return lambda v, at, a, amount: getattr(v, name)(a, _amount(v, at, amount), at.width)


def _is_oversized(v: "Values[V]", at: Site, a: "V", amount: "V") -> "V":
    return v.ult(v.constant(at.width - 1, at.width), _amount(v, at, amount))


def _funnel_shift(left: bool) -> Meaning:
    def meaning(v: "Values[V]", at: Site, high: "V", low: "V", amount: "V") -> "V":
        size = bits(at.operand_types[2])
        amount = derived.resize(v, v.urem(amount, v.constant(at.width, size), size), size, at.width)
        return derived.funnel_shift(v, high, low, amount, at.width, left)

    return meaning


def _saturating(name: str, signed: bool) -> Meaning:
    def meaning(v: "Values[V]", at: Site, *operands: "V") -> "V":
        wide = at.width + 2
        exact = getattr(v, name)(*(derived.resize(v, x, at.width, wide, signed) for x in operands), wide)
        return derived.saturate(v, exact, wide, at.width, signed)

    return meaning


def _with_carry(name: str, arity: int) -> Operation:
    def whole(v: "Values[V]", at: Site, a: "V", b: "V", carry: "V | None" = None) -> "tuple[V, V]":
        return derived.add_with_carry(v, a, b, carry, at.width, subtracts=name.startswith("sub"))

    return Operation(
        name,
        "",
        name,
        arity,
        lambda *given: whole(*given)[0],
        name[0] == "a",
        carry=lambda *given: whole(*given)[1],
    )


def _three_way(signed: bool) -> Meaning:
    def meaning(v: "Values[V]", at: Site, a: "V", b: "V") -> "V":
        is_greater = v.zext(derived.less(v, b, a, at.source_width, signed), 1, at.width)
        return v.select(derived.less(v, a, b, at.source_width, signed), v.constant(-1, at.width), is_greater)

    return meaning


def _resize(signed: bool) -> Meaning:
    return lambda v, at, a: derived.resize(v, a, at.source_width, at.width, signed)


def _extend_in_register(signed: bool) -> Meaning:
    return lambda v, at, a: derived.resize(
        v, v.extract(a, 0, scalar_bits(at.detail)), scalar_bits(at.detail), at.width, signed
    )


def _is_not_extended(signed: bool) -> Meaning:
    return lambda v, at, a: derived.differs(v, a, _extend_in_register(signed)(v, at, a))


def _same(v: "Values[V]", at: Site, a: "V") -> "V":
    return a


def _setcc(v: "Values[V]", at: Site, a: "V", b: "V") -> "V":
    outcomes = conditions.OUTCOMES[at.detail]
    if at.source in FORMATS:
        holds = derived.compare_floats(v, outcomes, a, b, FORMATS[at.source])
    else:
        holds = derived.compare_integers(v, outcomes, a, b, at.source_width, at.detail in conditions.SIGNED)
    return derived.resize(v, holds, 1, at.width)


def _ignores_a_nan(v: "Values[V]", at: Site, *operands: "V") -> "V":
    """SETEQ and its kin say nothing of floats that are unordered."""
    ignores = at.source in FORMATS and at.detail in conditions.SIGNED | conditions.EQUALITY
    return derived.any_of(v, [derived.is_nan(v, x, FORMATS[at.source]) for x in operands if ignores])


def _select(v: "Values[V]", at: Site, condition: "V", yes: "V", no: "V") -> "V":
    return v.select(derived.resize(v, condition, at.source_width, 1), yes, no)


# Floats


def _rounded(name: str, rounding: Rounding = "rn") -> Meaning:
    return lambda v, at, *operands: getattr(v, name)(*operands, FORMATS[at.type], rounding)


def _in_format(function: Meaning, *options: object) -> Meaning:
    return lambda v, at, *operands: function(v, *operands, FORMATS[at.type], *options)


def _copysign(v: "Values[V]", at: Site, magnitude: "V", sign: "V") -> "V":
    """The two may differ in type."""
    sign = derived.sign_bit(v, sign, bits(at.operand_types[1]))
    return v.concat(sign, v.extract(magnitude, 0, at.width - 1), at.width - 1)


def _convert(v: "Values[V]", at: Site, a: "V") -> "V":
    return v.convert(a, FORMATS[at.source], FORMATS[at.type], "rn")


def _from_integer(signed: bool) -> Meaning:
    return lambda v, at, a: v.from_integer(a, at.source_width, signed, FORMATS[at.type], "rn")


def _to_integer(signed: bool) -> Meaning:
    return lambda v, at, a: derived.to_integer_saturated(v, a, FORMATS[at.source], at.width, signed, "rz")


def _does_not_fit(signed: bool) -> Meaning:
    def test(v: "Values[V]", at: Site, a: "V") -> "V":
        format = FORMATS[at.source]
        beyond = derived.out_of_range(v, v.fround(a, format, "rz"), format, at.width, signed)
        return derived.any_of(v, [derived.is_nan(v, a, format), *beyond])

    return test


def _real_function(name: "RealFunction") -> Operation:
    def meaning(v: "Values[V]", at: Site, a: "V") -> "V":
        return v.real_function(name, a, FORMATS[at.type])

    return Operation(f"f{name}", f"llvm.{name}", f"f{name}", 1, meaning, kind="approximate")


# Vectors. An integer that goes into a lane or comes out of one may be wider than the lane.


def _build_vector(v: "Values[V]", at: Site, *elements: "V") -> "V":
    width = scalar_bits(at.type)
    return derived.join(v, [derived.resize(v, x, at.source_width, width) for x in elements], width)


def _extract(v: "Values[V]", at: Site, vector: "V", index: "V") -> "V":
    width = scalar_bits(at.source)
    chosen, *others = derived.split(v, vector, lanes(at.source), width)
    for number, lane in enumerate(others, 1):
        chosen = v.select(derived.equals(v, index, number, bits(at.operand_types[-1])), lane, chosen)
    return derived.resize(v, chosen, width, at.width)


def _insert(v: "Values[V]", at: Site, vector: "V", element: "V", index: "V") -> "V":
    width = scalar_bits(at.type)
    element = derived.resize(v, element, bits(at.operand_types[1]), width)
    parts = [
        v.select(derived.equals(v, index, number, bits(at.operand_types[-1])), element, lane)
        for number, lane in enumerate(derived.split(v, vector, lanes(at.type), width))
    ]
    return derived.join(v, parts, width)


def _is_no_lane(v: "Values[V]", at: Site, *operands: "V") -> "V":
    return v.ult(v.constant(lanes(at.source) - 1, bits(at.operand_types[-1])), operands[-1])


def _concatenate(v: "Values[V]", at: Site, *parts: "V") -> "V":
    return derived.join(v, parts, at.source_width)


def _float(
    name: str, ir: str, node: str, arity: int, meaning: Meaning, commutative: bool = False
) -> Operation:
    return Operation(name, ir, node, arity, meaning, commutative, kind="float")


def _float_extreme(name: str, nan_wins: bool) -> Operation:
    meaning = _in_format(derived.float_extreme, name.startswith("max"), nan_wins)
    return _float(f"f{name}", f"llvm.{name}", f"f{name}", 2, meaning, commutative=True)


_TABLE = (
    Operation("add", "add", "add", 2, _primitive("add"), commutative=True),
    Operation("sub", "sub", "sub", 2, _primitive("sub")),
    Operation("mul", "mul", "mul", 2, _primitive("mul"), commutative=True),
    Operation("mulhs", "", "mulhs", 2, _by_sign(_high_product, True), commutative=True),
    Operation("mulhu", "", "mulhu", 2, _by_sign(_high_product, False), commutative=True),
    Operation("sdiv", "sdiv", "sdiv", 2, _primitive("sdiv"), undefined=_by_zero_or_overflows),
    Operation("srem", "srem", "srem", 2, _primitive("srem"), undefined=_by_zero_or_overflows),
    Operation("udiv", "udiv", "udiv", 2, _primitive("udiv"), undefined=_by_zero),
    Operation("urem", "urem", "urem", 2, _primitive("urem"), undefined=_by_zero),
    *(_with_carry(name, arity) for name, arity in (("addc", 2), ("adde", 3), ("subc", 2), ("sube", 3))),
    Operation("saddsat", "llvm.sadd.sat", "saddsat", 2, _saturating("add", True), commutative=True),
    Operation("uaddsat", "llvm.uadd.sat", "uaddsat", 2, _saturating("add", False), commutative=True),
    Operation("ssubsat", "llvm.ssub.sat", "ssubsat", 2, _saturating("sub", True)),
    Operation("usubsat", "llvm.usub.sat", "usubsat", 2, _saturating("sub", False)),
    Operation("smin", "llvm.smin", "smin", 2, _by_sign(derived.minimum, True), commutative=True),
    Operation("smax", "llvm.smax", "smax", 2, _by_sign(derived.maximum, True), commutative=True),
    Operation("umin", "llvm.umin", "umin", 2, _by_sign(derived.minimum, False), commutative=True),
    Operation("umax", "llvm.umax", "umax", 2, _by_sign(derived.maximum, False), commutative=True),
    Operation("abds", "", "abds", 2, _by_sign(derived.distance, True), commutative=True),
    Operation("abdu", "", "abdu", 2, _by_sign(derived.distance, False), commutative=True),
    Operation("abs", "llvm.abs", "abs", 1, lambda v, at, a: derived.absolute(v, a, at.width)),
    Operation("scmp", "llvm.scmp", "", 2, _three_way(True)),
    Operation("ucmp", "llvm.ucmp", "", 2, _three_way(False)),
    # Bits
    Operation("and", "and", "and", 2, lambda v, at, a, b: v.and_(a, b), commutative=True),
    Operation("or", "or", "or", 2, lambda v, at, a, b: v.or_(a, b), commutative=True),
    Operation("xor", "xor", "xor", 2, lambda v, at, a, b: v.xor(a, b), commutative=True),
    Operation("shl", "shl", "shl", 2, _shift("shl"), poison=_is_oversized),
    Operation("srl", "lshr", "srl", 2, _shift("lshr"), poison=_is_oversized),
    Operation("sra", "ashr", "sra", 2, _shift("ashr"), poison=_is_oversized),
    Operation("fshl", "llvm.fshl", "fshl", 3, _funnel_shift(left=True)),
    Operation("fshr", "llvm.fshr", "fshr", 3, _funnel_shift(left=False)),
    Operation("ctpop", "llvm.ctpop", "ctpop", 1, _count(derived.population)),
    Operation("ctlz", "llvm.ctlz", "ctlz", 1, _count(derived.leading_zeros)),
    Operation("cttz", "llvm.cttz", "cttz", 1, _count(derived.trailing_zeros)),
    Operation("bitreverse", "llvm.bitreverse", "bitreverse", 1, _count(derived.reverse)),
    Operation("bswap", "llvm.bswap", "bswap", 1, lambda v, at, a: derived.reverse(v, a, at.width, 8)),
    # Casts
    Operation("truncate", "trunc", "trunc", 1, _resize(False)),
    Operation("zero_extend", "zext", "zext", 1, _resize(False)),
    Operation("sign_extend", "sext", "sext", 1, _resize(True)),
    Operation("any_extend", "", "anyext", 1, _resize(False)),
    Operation("sign_extend_inreg", "", "sext_inreg", 1, _extend_in_register(True)),
    Operation("assertsext", "", "assertsext", 1, _same, poison=_is_not_extended(True)),
    Operation("assertzext", "", "assertzext", 1, _same, poison=_is_not_extended(False)),
    Operation("bitcast", "bitcast", "bitconvert", 1, _same, kind="whole"),
    Operation("freeze", "freeze", "freeze", 1, _same),
    _float("fp_round", "fptrunc", "fpround", 1, _convert),
    _float("fp_extend", "fpext", "fpextend", 1, _convert),
    _float("sint_to_fp", "sitofp", "sint_to_fp", 1, _from_integer(True)),
    _float("uint_to_fp", "uitofp", "uint_to_fp", 1, _from_integer(False)),
    Operation(
        "fp_to_sint", "fptosi", "fp_to_sint", 1, _to_integer(True), poison=_does_not_fit(True), kind="float"
    ),
    Operation(
        "fp_to_uint", "fptoui", "fp_to_uint", 1, _to_integer(False), poison=_does_not_fit(False), kind="float"
    ),
    _float("fp_to_sint_sat", "llvm.fptosi.sat", "fp_to_sint_sat", 1, _to_integer(True)),
    _float("fp_to_uint_sat", "llvm.fptoui.sat", "fp_to_uint_sat", 1, _to_integer(False)),
    # Comparison and selection
    Operation("setcc", "", "setcc", 2, _setcc, poison=_ignores_a_nan, kind="float"),
    Operation("select", "select", "select", 3, _select, kind="whole"),
    Operation("vselect", "", "vselect", 3, _select),
    # Floats
    Operation("fneg", "fneg", "fneg", 1, _in_format(derived.fneg)),
    Operation("fabs", "llvm.fabs", "fabs", 1, _in_format(derived.fabs)),
    Operation("fcopysign", "llvm.copysign", "fcopysign", 2, _copysign),
    _float("fadd", "fadd", "fadd", 2, _rounded("fadd"), commutative=True),
    _float("fsub", "fsub", "fsub", 2, _in_format(derived.fsub, "rn")),
    _float("fmul", "fmul", "fmul", 2, _rounded("fmul"), commutative=True),
    _float("fdiv", "fdiv", "fdiv", 2, _rounded("fdiv")),
    _float("frem", "frem", "frem", 2, _in_format(derived.truncated_remainder)),
    _float("fma", "llvm.fma", "fma", 3, _rounded("fma")),
    _float("fsqrt", "llvm.sqrt", "fsqrt", 1, _rounded("fsqrt")),
    _float("ffloor", "llvm.floor", "ffloor", 1, _rounded("fround", "rm")),
    _float("fceil", "llvm.ceil", "fceil", 1, _rounded("fround", "rp")),
    _float("ftrunc", "llvm.trunc", "ftrunc", 1, _rounded("fround", "rz")),
    _float("fround", "llvm.round", "fround", 1, _rounded("fround", "rna")),
    _float("froundeven", "llvm.roundeven", "froundeven", 1, _rounded("fround")),
    _float("frint", "llvm.rint", "frint", 1, _rounded("fround")),
    _float("fnearbyint", "llvm.nearbyint", "fnearbyint", 1, _rounded("fround")),
    _float("fcanonicalize", "llvm.canonicalize", "fcanonicalize", 1, _convert),
    *(_float_extreme(name, nan_wins=False) for name in ("minnum", "maxnum", "minimumnum", "maximumnum")),
    *(_float_extreme(name, nan_wins=True) for name in ("minimum", "maximum")),
    _real_function("sin"),
    _real_function("cos"),
    _real_function("tanh"),
    _real_function("exp2"),
    _real_function("log2"),
    # Vectors and pairs
    Operation("build_vector", "", "build_vector", None, _build_vector, kind="whole"),
    Operation("scalar_to_vector", "", "scalar_to_vector", 1, _resize(False), kind="whole"),
    Operation(
        "extract_vector_elt", "extractelement", "extractelt", 2, _extract, poison=_is_no_lane, kind="whole"
    ),
    Operation(
        "insert_vector_elt", "insertelement", "insertelt", 3, _insert, poison=_is_no_lane, kind="whole"
    ),
    Operation("concat_vectors", "", "concat_vectors", None, _concatenate, kind="whole"),
    Operation("build_pair", "", "", 2, _concatenate, kind="whole"),
)

OPERATIONS = {operation.name: operation for operation in _TABLE}
COMMUTATIVE = frozenset(operation.name for operation in _TABLE if operation.commutative)
"""IR's instructions among these have the same names."""
BY_IR_NAME = {operation.ir: operation for operation in _TABLE if operation.ir}
