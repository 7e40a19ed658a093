"""An instance of a pattern in; what must hold for its PTX to be right out.

The same code runs on solver terms, where the claim is about every input, and on numbers, where it is a test.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Generic, NamedTuple

import attrs

from nvisel.diagnostics import NotModelledError, NviselError, not_modelled
from nvisel.ptx.atomics import updated
from nvisel.semantics import derived
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.outcomes import Outcome, allows
from nvisel.semantics.values import V, Values
from nvisel.semantics.valuetypes import bits, lanes, scalar
from nvisel.tools.prove import effects
from nvisel.tools.prove.assembly import CONTRACTION, Assembly
from nvisel.tools.prove.effects import Effect, Operand
from nvisel.tools.prove.instances import Instance, Listing
from nvisel.tools.prove.source import Reading, SourceMeaning
from nvisel.tools.prove.statements import Statements
from nvisel.tools.prove.trials import Trial

RESULT, STORED = "result", "value left in memory"
_FIRST_WITH_SCOPES = 60
"""Before this processor no atomic is seen beyond its own GPU."""


class Obligation(NamedTuple, Generic[V]):
    subject: str
    """`result`, or the part of an effect that a value is: `size`, `barrier`."""
    type: str
    wanted: V
    found: V
    holds: V
    is_settled: V
    """Whether failing it is a fault for certain. It is not where an inner operation left the result open."""


@attrs.define
class Claim(Generic[V]):
    ptx: str
    shape_faults: list[str]
    """These, and the next, are so whatever the inputs."""
    other_faults: list[str]
    checks: list[Obligation[V]]
    asked: str = ""
    """The opcodes of the effects that the source has."""

    @property
    def failed(self) -> Obligation[V] | None:
        """On numbers: the first check that fails for certain."""
        return next((each for each in self.checks if each.is_settled and not each.holds), None)


def _readings(instance: Instance[V], statements: Statements) -> dict[Reading, SourceMeaning[V]]:
    found = {Reading(): (first := SourceMeaning(instance, statements, Reading()))}
    for choices in product(*[(False, name in first.other_readings) for name in Reading._fields]):
        if (reading := Reading(*choices)) not in found:
            found[reading] = SourceMeaning(instance, statements, reading)
    return found


def _nan_lanes(v: Values[V], vt: str, a: V, b: V) -> V:
    """The lanes in which two values are different NaNs."""
    format = FORMATS[scalar(vt)]
    pairs = zip(*(derived.split(v, each, lanes(vt), format.width) for each in (a, b)), strict=True)
    both = [
        v.and_(v.and_(derived.is_nan(v, x, format), derived.is_nan(v, y, format)), derived.differs(v, x, y))
        for x, y in pairs
    ]
    return derived.join(v, both, 1)


def _allowed(
    trial: Trial[V], subject: str, vt: str, outcomes: dict[Reading, Outcome[V]], found: V
) -> Obligation[V]:
    """The check that a result is one that some reading allows. A NaN from inside may be any NaN."""
    v, first = trial.v, outcomes[Reading()]
    settled, permitted = v.constant(1, 1), list(outcomes.values())
    if trial.are_same(first.value, found):
        return _equal(v, subject, bits(vt), found, found)
    if filled := outcomes.get(Reading(fills=True)):
        if scalar(vt) in FORMATS:
            open_nans = _nan_lanes(v, vt, first.value, filled.value)
            permitted = [replace(each, any_nan=v.or_(each.any_nan, open_nans)) for each in permitted]
        settled = allows(v, vt, permitted[0], filled.value)
    holds = derived.any_of(v, [allows(v, vt, each, found) for each in permitted])
    return Obligation(subject, vt, first.value, found, holds, settled)


def _or_adjacent(v: Values[V], check: Obligation[V]) -> Obligation[V]:
    """Also allow each lane to be off by one in the last place."""
    width, count = bits(scalar(check.type)), lanes(check.type)
    pairs = zip(*(derived.split(v, each, count, width) for each in (check.wanted, check.found)), strict=True)
    far = [v.ult(v.constant(1, width), derived.distance(v, a, b, width, False)) for a, b in pairs]
    return check._replace(holds=v.or_(check.holds, v.not_(derived.any_of(v, far), 1)))


def _equal(v: Values[V], subject: str, width: int, wanted: V, found: V) -> Obligation[V]:
    return Obligation(subject, f"i{width}", wanted, found, v.eq(wanted, found), v.constant(1, 1))


def _fitted(v: Values[V], operand: Operand[V], width: int) -> V:
    return derived.resize(v, operand.value, operand.width or 64, width)


def _stored(trial: Trial[V], effect: Effect[V]) -> V:
    """What an atomic leaves in memory."""
    v, width = trial.v, effect.width
    operands = [_fitted(v, each, width) for each in effect.operands[1:]]
    return updated(v, effect.opcode, trial.input("memory", f"i{width}"), operands)


def _update_check(trial: Trial[V], wanted: dict[Reading, Effect[V]], found: Effect[V]) -> Obligation[V]:
    v, first, subject = trial.v, wanted[Reading()], STORED
    if first.stores:
        outcomes = {reading: each.stores[1] for reading, each in wanted.items() if each.stores}
        return _allowed(trial, subject, first.stores[0], outcomes, _stored(trial, found))
    return _equal(v, subject, first.width, _stored(trial, first), _stored(trial, found))


def _effect_checks(
    trial: Trial[V], wanted: dict[Reading, Effect[V]], found: Effect[V]
) -> Iterator[Obligation[V]]:
    v, first, always = trial.v, wanted[Reading()], trial.v.constant(1, 1)
    if first.guard is not None or found.guard is not None:
        guards = [always if each.guard is None else each.guard for each in (first, found)]
        yield _equal(v, "condition", 1, *guards)
    for at, (asked, given) in enumerate(zip(first.operands, found.operands, strict=True)):
        is_data = at and first.mnemonic in effects.ACCESSES
        if asked.name != "_" and not (is_data and first.mnemonic == "atom"):
            width = first.width if is_data else max(asked.width, given.width) or 64
            subject = asked.name.lstrip("$") or f"operand {at + 1}"
            yield _equal(v, subject, width, _fitted(v, asked, width), _fitted(v, given, width))
    if first.mnemonic == "atom":
        yield _update_check(trial, wanted, found)


def _liberty_fault(liberty: str, opcode: str) -> str:
    if liberty == CONTRACTION:
        return f"ptxas may fuse {opcode}, which has no rounding mode, but nothing allows contraction"
    return f"{opcode} is approximate, but nothing allows that approximation"


def claim_of(instance: Instance[V], matched: list[Any], statements: Statements) -> Claim[V]:
    trial, v = instance.trial, instance.trial.v
    readings = _readings(instance, statements)
    source = readings[Reading()]
    values = source.values()
    listing = Listing(instance, instance.select(matched), values)
    thread = Assembly(trial, [])
    thread.registers = listing.registers
    thread.widths = listing.widths
    thread.placeholders = listing.placeholders
    thread.opaque = source.opaque
    try:
        thread.run(listing.text)
    except NviselError as problem:
        if isinstance(problem, NotModelledError):
            raise
        raise not_modelled(
            f"the text '{listing.text}', which is not PTX: {problem.diagnostic.message}"
        ) from None
    _require_known(thread.effects, source.effects)
    claim = Claim[V](listing.text, list(effects.shape_faults(source.effects, thread.effects)), [], [])
    claim.asked = " ".join(f"{each.opcode};" for each in source.effects)
    if claim.shape_faults:
        return claim
    for own, other in effects.paired(source.effects, thread.effects):
        wanted = {reading: each.effects[own] for reading, each in readings.items()}
        claim.checks += _effect_checks(trial, wanted, thread.effects[other])
    for at, name in enumerate(listing.results if instance.is_used else ()):
        vt, allowed = source.results[at]
        found = derived.resize(v, *thread.held(name), bits(vt))
        outcomes = {reading: each.results[at].outcome for reading, each in readings.items()}
        check = _allowed(trial, name[1:] if listing.results[1:] else RESULT, vt, outcomes, found)
        claim.checks.append(_or_adjacent(v, check._replace(type=vt)) if source.is_approximate else check)
        if allowed.carry is not None:
            carry = trial.input("carry", "i1") if thread.carry is None else thread.carry
            claim.checks.append(_equal(v, "carry", 1, allowed.carry, carry))
    granted = source.liberties | ({"rsqrt.approx"} if "sqrt.approx" in source.liberties else set())
    claim.other_faults += [
        _liberty_fault(*each) for each in thread.liberties.items() if each[0] not in granted
    ]
    widest = "sys" if instance.context.subtarget.sm >= _FIRST_WITH_SCOPES else "gpu"
    claim.other_faults += effects.strength_faults(source.effects, thread.effects, widest)
    return claim


def _require_known(found: Sequence[Effect[V]], wanted: Sequence[Effect[V]]) -> None:
    """Refuse an unknown instruction as not modelled, since it might compute the right thing."""
    for effect in found:
        if effect.mnemonic not in {*effects.KNOWN, *(each.mnemonic for each in wanted)}:
            raise not_modelled(f"the meaning of the instruction '{effect.opcode}'")
