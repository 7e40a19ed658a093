"""Every result that LangRef allows an operation, given operands that are not poison.

`outcome` applies a row of the operation table lane by lane, with a node's flags and the denormal mode.
`allows` says whether some other computation's result is one of them, which is the question of refinement.
A vector is its lanes side by side, lane 0 lowest.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Generic

from nvisel.semantics import derived
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.operations import OPERATIONS, Operation, Site
from nvisel.semantics.values import V, Values
from nvisel.semantics.valuetypes import bits, lanes, scalar, scalar_bits


@dataclass(frozen=True)
class Outcome(Generic[V]):
    value: V
    """One result that is allowed."""
    unflushed: V
    """Another. A denormal mode only permits a flush, and may come before rounding up to a normal number."""
    open_bits: V
    """A mask of the bits that may be anything."""
    any_nan: V
    """One bit a lane: any NaN will do as well."""
    poison: V
    """One bit a lane."""
    undefined: V
    """One bit: the program's behaviour is undefined."""
    carry: V | None = None


def outcome(
    v: Values[V],
    operation: Operation,
    site: Site,
    operands: Sequence[V],
    flags: Collection[str] = (),
    flushed: Collection[str] = (),
) -> Outcome[V]:
    """`flags` are spelt as in IR, and `flushed` names the formats whose mode is preserve-sign."""
    count, width = lanes(site.type), scalar_bits(site.type)
    if operation.kind == "whole" or count == 1:
        return _unsplit(v, operation, site, operands, flags, flushed)
    lane = Site(scalar(site.type), [scalar(vt) for vt in site.operand_types], site.detail)
    columns = [
        derived.split(v, operand, count, bits(vt))
        for operand, vt in zip(operands, lane.operand_types, strict=True)
    ]
    parts = [_unsplit(v, operation, lane, row, flags, flushed) for row in zip(*columns, strict=True)]
    return Outcome(
        derived.join(v, [part.value for part in parts], width),
        derived.join(v, [part.unflushed for part in parts], width),
        derived.join(v, [part.open_bits for part in parts], width),
        derived.join(v, [part.any_nan for part in parts], 1),
        derived.join(v, [part.poison for part in parts], 1),
        derived.any_of(v, [part.undefined for part in parts]),
    )


def allows(v: Values[V], vt: str, allowed: Outcome[V], result: V) -> V:
    """Whether a result of the type is one of those allowed."""
    count, width, format = lanes(vt), scalar_bits(vt), FORMATS.get(scalar(vt))
    verdicts = []
    for lane in range(count):
        got, value, unflushed, open_bits = (
            v.extract(each, lane * width, width)
            for each in (result, allowed.value, allowed.unflushed, allowed.open_bits)
        )
        ways = [v.eq(v.or_(got, open_bits), v.or_(each, open_bits)) for each in (value, unflushed)]
        if format:
            ways.append(v.and_(v.extract(allowed.any_nan, lane, 1), derived.is_nan(v, got, format)))
        verdicts.append(derived.any_of(v, [*ways, v.extract(allowed.poison, lane, 1)]))
    return v.or_(allowed.undefined, reduce(v.and_, verdicts))


def _unsplit(
    v: Values[V],
    operation: Operation,
    site: Site,
    operands: Sequence[V],
    flags: Collection[str],
    flushed: Collection[str],
) -> Outcome[V]:
    count, reads_numbers = lanes(site.type), operation.kind in ("float", "approximate")

    def read(value: V, vt: str) -> V:
        return derived.flush(v, value, FORMATS[vt]) if reads_numbers and vt in flushed else value

    operands = [read(*pair) for pair in zip(operands, site.operand_types, strict=True)]
    unflushed = operation.meaning(v, site, *operands)
    value = read(unflushed, site.type)
    if site.type in flushed and operation.name in ("fmul", "fdiv", "fma", "fp_round"):
        format = FORMATS[site.type]
        unflushed = v.select(
            derived.is_least_normal(v, value, format), derived.signed_zero(v, value, format), unflushed
        )
    poison = [operation.poison(v, site, *operands)] if operation.poison else []
    poison += _broken_promises(v, operation, site, operands, value, flags)
    any_nan = _nan_results(v, operation, site, operands, value) if reads_numbers else []
    return Outcome(
        value,
        unflushed,
        _open_bits(v, operation, site, value, flags),
        derived.resize(v, derived.any_of(v, any_nan), 1, count),
        derived.resize(v, derived.any_of(v, poison), 1, count, signed=True),
        operation.undefined(v, site, *operands) if operation.undefined else v.constant(0, 1),
        operation.carry(v, site, *operands) if operation.carry else None,
    )


def _open_bits(v: Values[V], operation: Operation, site: Site, value: V, flags: Collection[str]) -> V:
    if "nsz" in flags and (format := FORMATS.get(site.type)):
        either_sign, none = v.constant(format.sign, site.width), v.constant(0, site.width)
        return v.select(derived.is_zero(v, value, format), either_sign, none)
    fixed = {
        "any_extend": site.source_width,
        "extract_vector_elt": scalar_bits(site.source),
        "scalar_to_vector": scalar_bits(site.type),
    }
    return v.constant(-1 << fixed.get(operation.name, site.width), site.width)


def _nan_results(v: Values[V], operation: Operation, site: Site, operands: Sequence[V], value: V) -> list[V]:
    """When the result may be a NaN. minnum may give one for a signalling NaN, or take it as quiet."""
    format = FORMATS.get(site.type)
    if format is None:
        return []
    tests = [derived.is_nan(v, value, format)]
    if operation.name in ("fminnum", "fmaxnum"):
        quiet = format.infinity | format.quiet
        tests += [
            v.and_(derived.is_nan(v, x, format), derived.is_smaller(v, x, quiet, format)) for x in operands
        ]
    return tests


def _wraps(v: Values[V], name: str, site: Site, operands: Sequence[V], value: V, signed: bool) -> V:
    width = site.width
    if name == "truncate":
        return derived.differs(v, operands[0], derived.resize(v, value, width, site.source_width, signed))
    if name == "shl":
        back = OPERATIONS["sra" if signed else "srl"].meaning(v, site, value, operands[1])
        return derived.differs(v, operands[0], back)
    wide = 2 * width if name == "mul" else width + 1
    *widened, wrapped = (derived.resize(v, x, width, wide, signed) for x in (*operands, value))
    return derived.differs(v, getattr(v, name)(*widened, wide), wrapped)


def _broken_promises(
    v: Values[V], operation: Operation, site: Site, operands: Sequence[V], value: V, flags: Collection[str]
) -> Iterator[V]:
    """For each flag, when it makes the result poison."""
    name, first, last, width = operation.name, operands[0], operands[-1], site.source_width
    # Of a select, only the value that is chosen counts.
    seen = [] if name in ("select", "vselect") else list(zip(operands, site.operand_types, strict=True))
    floats = [(each, FORMATS[vt]) for each, vt in (*seen, (value, site.type)) if vt in FORMATS]
    for flag in flags:
        match flag, name:
            case ("nsw" | "nuw", "add" | "sub" | "mul" | "shl" | "truncate"):
                yield _wraps(v, name, site, operands, value, signed=flag == "nsw")
            case ("exact", "srl" | "sra"):
                yield derived.differs(v, first, OPERATIONS["shl"].meaning(v, site, value, last))
            case ("exact", "sdiv" | "udiv"):
                yield derived.differs(v, first, v.mul(value, last, width))
            case ("disjoint", "or"):
                yield derived.differs(v, v.and_(first, last), v.constant(0, width))
            case ("nneg", "zero_extend" | "uint_to_fp"):
                yield derived.sign_bit(v, first, width)
            case ("samesign", "setcc"):
                yield derived.sign_bit(v, v.xor(first, last), width)
            case ("zero_undef", "ctlz" | "cttz"):
                yield derived.equals(v, first, 0, width)
            case ("nnan", _):
                yield from (derived.is_nan(v, *pair) for pair in floats)
            case ("ninf", _):
                yield from (derived.is_infinite(v, *pair) for pair in floats)
