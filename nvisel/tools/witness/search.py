"""Subjects in; for each, a witness that the matcher was seen to select it for, or the reason for none.

Every subject has a sequence of candidates, the plainest first. They are tried in rounds, so that the
candidates of many subjects share a compilation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

import attrs

from nvisel.cpp.snippet import Snippet
from nvisel.options import Options
from nvisel.select.targets import meets
from nvisel.semantics.valuetypes import is_integer
from nvisel.target.flagwords import flag_words
from nvisel.target.model import Pattern
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import SETTINGS, Oracle, all_targets, flag_values, partition
from nvisel.tools.findings import Finding
from nvisel.tools.witness.model import Output, Refusal, Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.subjects import RETURN, Subject
from nvisel.tools.witness.writer import Plan, UnwritableError, write_witness

_Pending = dict[Subject, Iterator[tuple[Witness, Plan | None]]]
_CANDIDATE_LIMIT, _MINOR_LIMIT = 60, 12
_ALTERNATIVES = 4
_BOUNDS = 3
_POWERS = [sign * (1 << bit) + step for sign in (1, -1) for bit in range(64) for step in (0, -1)]
_CONSTANTS = ((3, 5, 7), (1, 32), (32,), (0,), (1,), (128,), (16,), (8,), (-1,), (1, 0), (4,))
"""Distinct odd numbers survive the combiner best; PTX may insist on one of the others."""
_POINTERS = (Options(), Options(nvptx_short_ptr=True), Options("nvptx"))
_OLDER = (90, 80, 70)
"""Lowering changes most at these processors, so some nodes exist only just before them."""


@attrs.frozen(eq=False)
class Found:
    subject: Subject
    witness: Witness
    output: Output
    opcodes: tuple[str, ...]
    """What the subject itself made."""
    plan: Plan | None

    def finding(self, check: str, message: str, notes: Iterable[str], test: str, cause: str = "") -> Finding:
        """A stand-in has no place in the description, but its instruction has."""
        opcode = "" if self.subject.pattern or not self.opcodes else self.opcodes[-1]
        return self.subject.finding(check, message, notes, test, opcode, cause)


def _verdicts(predicates: Sequence[Snippet]) -> Callable[[Subtarget], object]:
    return lambda target: tuple([target.decides(each) for each in predicates])


def _distinct_predicates(patterns: Iterable[Pattern]) -> list[Snippet]:
    return list({each.code: each for pattern in patterns for each in pattern.requires}.values())


class Search:
    def __init__(
        self,
        compiler: Compiler,
        is_preferred: Callable[[Subtarget], bool] = lambda _: True,
        own: Iterable[Witness] = (),
    ) -> None:
        """A witness is for the newest preferred target that will do. The user's `own` are tried first."""
        self._own = list(own)
        self._compiler, self._description = compiler, compiler.description
        self._targets = sorted(all_targets(self._description), key=is_preferred)
        self._oracles = [Oracle(self._targets[-1], setting) for setting in SETTINGS]
        self._can_return = RETURN in self._description.roots
        self._homes: dict[tuple[object, ...], list[Subtarget]] = {}
        self.reasons: dict[Subject, str] = {}
        """Why each subject that has no witness has none."""

    def _targets_for(self, subject: Subject) -> list[Subtarget]:
        """The newest first; then one for each set of rivals, and some old ones."""
        requires = subject.pattern.requires if subject.pattern else ()
        rivals = _distinct_predicates(self._description.examine(subject.root).patterns)
        key = tuple([each.code for each in requires]), tuple([each.code for each in rivals])
        if key not in self._homes:
            allowed = list(filter(meets(requires), self._targets))
            classes = partition(reversed(allowed), _verdicts(rivals))
            if not subject.pattern:
                classes += partition(reversed(allowed), lambda each: each.full_sm % 10 and each.full_sm)
            older = [next((each for each in reversed(allowed) if each.sm < sm), None) for sm in _OLDER]
            self._homes[key] = list(dict.fromkeys(filter(None, [each[0] for each in classes] + older)))
        return self._homes[key]

    def _plans(self, pattern: Pattern) -> Iterator[Plan]:
        """The plainest plan for each setting, then departures from it in one respect, then in several."""
        oracles = [each for each in self._oracles if each.allows(pattern.requires)]
        styles = (False, True) if self._can_return else (True,)
        for oracle, is_opaque in product(oracles, styles):
            yield Plan(oracle, is_opaque=is_opaque)
            if oracle is oracles[0]:
                yield from (Plan(oracle, alternative=at, is_opaque=is_opaque) for at in range(_ALTERNATIVES))
        for oracle in oracles[:1]:
            for pointers, at in product(_POINTERS, range(_ALTERNATIVES)):
                yield Plan(oracle, alternative=at, is_opaque=styles[0], pointers=pointers)
            for constants, is_opaque, at in product(_CONSTANTS, styles, range(_ALTERNATIVES)):
                yield Plan(oracle, constants, at, is_opaque)

    def _written(self, subject: Subject, plans: Iterable[Plan]) -> Iterator[tuple[Witness, Plan]]:
        assert subject.pattern
        seen = set()
        for plan in plans:
            try:
                witness = write_witness(self._description, subject.pattern, plan, self._can_return)
            except UnwritableError as problem:
                self.reasons.setdefault(subject, str(problem))
                continue
            if witness not in seen:
                seen.add(witness)
                yield witness, plan

    def _candidates(self, subject: Subject) -> Iterator[tuple[Witness, Plan | None]]:
        targets = self._targets_for(subject)
        if not targets:
            self.reasons[subject] = "no processor meets its predicates"
        elif not subject.pattern:
            yield from ((Witness(subject.program).on(each), None) for each in targets if subject.program)
        else:
            yield from ((each.on(targets[0]), None) for each in self._own)
            for count, (witness, plan) in enumerate(self._written(subject, self._plans(subject.pattern))):
                yield from ((witness.on(each), plan) for each in (targets if count < 2 else targets[:1]))

    def _rounds(self, pending: _Pending) -> Iterator[list[Found]]:
        """Each round's finds. The caller removes from `pending` the subjects that need no more."""
        while pending:
            tries = {subject: next(candidates, None) for subject, candidates in pending.items()}
            self._compiler.compile(each[0] for each in tries.values() if each)
            found = []
            for subject, attempt in tries.items():
                if attempt is None:
                    del pending[subject]
                    continue
                outcome = self._compiler[attempt[0]]
                opcodes = None if isinstance(outcome, Refusal) else subject.opcodes_in(outcome)
                if isinstance(outcome, Output) and opcodes is not None:
                    found.append(Found(subject, attempt[0], outcome, opcodes, attempt[1]))
                elif not self.reasons.get(subject, "").startswith("its "):
                    self.reasons[subject] = _miss(outcome)
            yield found

    def find(
        self, subjects: Iterable[Subject], is_minor: Callable[[Subject], bool] = lambda _: False
    ) -> list[Found]:
        """A witness for each subject that has one. Minor subjects get fewer tries, to save time."""
        witnessed: dict[Subject, Found | None] = dict.fromkeys(subjects)
        pending: _Pending = {
            each: islice(
                self._candidates(each),
                len(self._own) + (_MINOR_LIMIT if is_minor(each) else _CANDIDATE_LIMIT),
            )
            for each in witnessed
        }
        for finds in self._rounds(pending):
            for found in finds:
                witnessed[found.subject] = found
                del pending[found.subject]
        self.reasons = {
            each: self.reasons.get(each, "no setting meets its predicates")
            for each, found in witnessed.items()
            if not found
        }
        return [found for found in witnessed.values() if found]

    def unwitnessed(self) -> dict[Subject, Finding]:
        return {
            each: each.finding("unwitnessed", f"no witness for {each.name}: {reason}")
            for each, reason in self.reasons.items()
        }

    def at_bounds(self, finds: Iterable[Found]) -> list[Found]:
        """More witnesses for the same subjects, with each constant in turn at the edges of what it may be."""
        tries = [
            (found.subject, Witness(witness.text, found.witness.options), plan)
            for found in finds
            if found.plan
            for witness, plan in self._written(found.subject, _bounding_plans(found.subject, found.plan))
        ]
        self._compiler.compile(witness for _, witness, _ in tries)
        outputs = [
            (*each, outcome) for each in tries if isinstance(outcome := self._compiler[each[1]], Output)
        ]
        return [
            Found(subject, witness, output, opcodes, plan)
            for subject, witness, plan, output in outputs
            if (opcodes := subject.opcodes_in(output)) is not None
        ]

    def under_settings(self, found: Found) -> Iterator[Witness]:
        """Its witness with each setting of flags and attributes, whether it is then selected or not."""
        plans = [found.plan._replace(oracle=each) for each in self._oracles] if found.plan else []
        return (witness for witness, _ in self._written(found.subject, plans))

    def improve(self, faulty: Iterable[Found], sound: Callable[[list[Found]], list[Found]]) -> list[Found]:
        """Witnesses for the same subjects that differ only in their constants, and that `sound` keeps."""

        def variants(found: Found, plan: Plan) -> Iterator[tuple[Witness, Plan | None]]:
            plans = (plan._replace(constants=each) for each in _CONSTANTS)
            for witness, other in self._written(found.subject, plans):
                if witness.text != found.witness.text:
                    yield Witness(witness.text, found.witness.options), other

        reasons, better = dict(self.reasons), []
        pending = {each.subject: variants(each, each.plan) for each in faulty if each.plan}
        for finds in self._rounds(pending):
            for found in sound(finds):
                better.append(found)
                del pending[found.subject]
        self.reasons = reasons
        return better


def _bounding_plans(subject: Subject, plan: Plan) -> Iterator[Plan]:
    """For a constant with predicates, the least and greatest likely values; for a flag, all of a few."""
    positions, intrinsic = subject.free_constants, subject.description.intrinsic(subject.root)
    wished = [plan.constants[min(at, len(plan.constants) - 1)] for at in range(len(positions))]
    for at, position in enumerate(positions):
        values, vt = [], position.inferred[0]
        if intrinsic and len(position.path) == 1:
            values = flag_values(
                intrinsic, position.path[0] - 1, flag_words(subject.description, subject.root)
            )
        if position.predicates and is_integer(vt):
            values = sorted(plan.oracle.integers(position, vt, values or _POWERS))
        for value in dict.fromkeys(values[:_BOUNDS] + values[-_BOUNDS:]):
            yield plan._replace(constants=(*wished[:at], value, *wished[at + 1 :]))


def _miss(outcome: Output | Refusal) -> str:
    if isinstance(outcome, Refusal):
        return f"its IR is refused: {outcome.message}"
    made = [each for each in dict.fromkeys(reversed(outcome.selected)) if not each.startswith(("LD_", "ST_"))]
    return f"its IR is selected as {', '.join(made) or 'nothing'}"
