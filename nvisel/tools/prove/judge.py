"""A pattern in; a verdict on it out.

Each case is put to the solver with float arithmetic left uninterpreted, which settles nearly all at once.
What is left is tested on numbers, and then solved exactly. Every refutation is one that fails on numbers,
with the compiler's own matcher and printer, so a fault in the solver's terms cannot make a false one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import z3

from nvisel.dag.node import Memory
from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.select.matcher import Matcher
from nvisel.semantics.terms import TERMS, OpaqueArithmetic, Term, holds
from nvisel.semantics.values import V
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.tools.prove import samples
from nvisel.tools.prove.cases import Cases
from nvisel.tools.prove.claims import Claim, claim_of
from nvisel.tools.prove.confirming import confirmed
from nvisel.tools.prove.effects import without_strength
from nvisel.tools.prove.instances import Case, Instance
from nvisel.tools.prove.lowered import Lowering
from nvisel.tools.prove.refutations import Refutation
from nvisel.tools.prove.results import Judgement
from nvisel.tools.prove.source import MisstatedError
from nvisel.tools.prove.statements import Statements, UndefinedCallError
from nvisel.tools.prove.trials import NumberTrial, TermTrial, TooManyPathsError, Trial, explore

_QUICK_EFFORT, _FULL_EFFORT = 1_500_000, 4_000_000
"""In z3's own units of work, which unlike seconds give the same verdict on every machine."""
_PATIENCE_MS = 60_000
_EXAMPLES, _EXAMPLES_A_CASE = 12, 3
"""Lowering may fold away the first counterexample's constants, or never make its condition code."""
_OPAQUE = OpaqueArithmetic()


def _outline(case: Case, claim: Claim[int]) -> object:
    """All of a case that the values depend on."""
    payloads = [
        each._replace(ordering="", scope="", volatile=False) if isinstance(each, Memory) else each
        for each in case.payloads.values()
    ]
    return without_strength(claim.ptx), case.setting, *payloads, *case.flags.items()


class _Search:
    """Looks for a refutation of one pattern, where none of the rivals matches."""

    def __init__(self, judge: Judge, pattern: Pattern, rivals: Sequence[Pattern]) -> None:
        self._judge, self._pattern = judge, pattern
        self._matcher, self._rivals = Matcher(pattern), [judge.matcher(each) for each in rivals]
        self._proved: set[object] = set()
        self._has_branched = False
        self.applies = False
        self.doubt = ""
        """Why some case was only tested."""

    def _claim(self, case: Case, trial: Trial[V]) -> Claim[V] | None:
        """None if the pattern is not selected, or the source means nothing, or the compiler would refuse."""
        try:
            instance = Instance(
                self._pattern, case, self._judge.cases.context(case.target, case.setting), trial
            )
            if any(map(instance.match, self._rivals)) or (matched := instance.match(self._matcher)) is None:
                return None
            return claim_of(instance, matched, self._judge.statements)
        except UndefinedCallError:
            return None
        except (NotModelledError, MisstatedError):
            raise
        except NviselError as problem:
            self._judge.refusal = problem.diagnostic.message
            return None

    def _test(self, case: Case, choosers: Iterable[samples.Chooser]) -> list[Refutation]:
        trials = map(NumberTrial, choosers)
        claims = ((trial, claim) for trial in trials if (claim := self._claim(case, trial)))
        failures = (Refutation(case, *each) for each in claims if each[1].failed or each[1].shape_faults)
        return list(islice(failures, _EXAMPLES_A_CASE))

    def _replay(self, case: Case, trial: TermTrial, model: z3.ModelRef) -> list[Refutation]:
        numbers = trial.constants() | trial.numbers_in(model)
        return self._test(case, [lambda name, vt: numbers.get(name, 0)])

    def _solve(self, trial: TermTrial, failures: list[Term], effort: int) -> z3.ModelRef | bool:
        """An input that sets one of the bits; or else whether there is none, and not merely none found."""
        formula = z3.And(*trial.conditions, z3.Or([holds(each) for each in failures]))
        formula = z3.simplify(z3.substitute(formula, *trial.pinned()))
        if z3.is_false(formula) or formula.get_id() in self._judge.impossible:
            return True
        solver = z3.Solver()
        solver.set(rlimit=effort, timeout=_PATIENCE_MS)
        solver.add(formula)
        answer = solver.check()
        if answer == z3.unsat:
            self._judge.impossible[formula.get_id()] = formula
        return solver.model() if answer == z3.sat else bool(answer == z3.unsat)

    def _wrong_values(self, case: Case, trial: TermTrial, claim: Claim[Term]) -> list[Refutation]:
        failures = [~each.holds for each in claim.checks if not trial.is_zero(~each.holds)]
        quick = not failures or self._solve(trial, failures, _QUICK_EFFORT)
        if quick is True:
            return []
        found = self._test(case, samples.choosers(trial.constants()))
        if found or (quick is not False and (found := self._replay(case, trial, quick))) or self.doubt:
            return found
        exact = TermTrial(TERMS, trial.decisions)
        checks = (self._claim(case, exact) or claim).checks
        answer = self._solve(exact, [~each.holds & each.is_settled for each in checks], _FULL_EFFORT)
        if answer is True:
            if self._solve(exact, [~each.holds for each in checks], _FULL_EFFORT) is not True:
                self.doubt = "the result depends on bits that an inner operation leaves open"
        elif answer is False:
            self.doubt = "the solver gave up"
        elif not (found := self._replay(case, exact, answer)):
            self.doubt = "the solver knows too little of an approximate function"
        return found

    def _in_case(self, case: Case) -> Iterator[Refutation]:
        """Most accesses differ only in their strength, which does not take a solver: one stands for all."""
        trial = NumberTrial(lambda name, vt: 1)
        claim = (
            self._claim(case, trial) if any(isinstance(e, Memory) for e in case.payloads.values()) else None
        )
        outline = claim and _outline(case, claim)
        if claim and outline in self._proved:
            if claim.shape_faults or claim.other_faults:
                yield Refutation(case, trial, claim)
            return
        self._has_branched = False
        found = list(islice(self._solved(case), _EXAMPLES_A_CASE))
        if not found and not self._has_branched:
            self._proved.add(outline)
        yield from found

    def _solved(self, case: Case) -> Iterator[Refutation]:
        try:
            for trial, claim in explore(_OPAQUE, partial(self._claim, case)):
                self._has_branched |= bool(trial.untried)
                if claim is None:
                    continue
                self.applies = True
                found = [] if claim.shape_faults else self._wrong_values(case, trial, claim)
                yield from found
                if not found and (claim.shape_faults or claim.other_faults):
                    shown = NumberTrial(next(samples.choosers(trial.constants())))
                    if concrete := self._claim(case, shown):
                        yield Refutation(case, shown, concrete)
        except TooManyPathsError:
            self.doubt = "its C++ or its printer needs each value of a constant, and there are too many"
            yield from self._test(case, samples.choosers({}))

    def refutations(self, cases: Iterable[Case]) -> Iterator[Refutation]:
        """Wrong values and effects come first; then effects that are too weak, and liberties not given."""
        lesser: list[Refutation] = []
        for case in cases:
            if lesser and any(isinstance(each, Memory) for each in case.payloads.values()):
                break  # The cases that are left differ only in how strong they ask the access to be.
            for found in (
                self._in_case(case) if self._judge.lowering.lets_through(self._pattern, case) else ()
            ):
                if found.claim.failed or found.claim.shape_faults:
                    yield found
                else:
                    lesser.append(found)
        yield from lesser


class Judge:
    def __init__(self, description: Description, statements: Statements) -> None:
        self.description = description
        self.statements = statements
        self.cases = Cases(description)
        self.lowering = Lowering(description)
        self.impossible: dict[int, z3.BoolRef] = {}
        """The formulas that have been found to have no solution. Keeping each keeps its id its own."""
        self.refusal = ""
        self._matchers: dict[int, Matcher] = {}

    def matcher(self, pattern: Pattern) -> Matcher:
        return self._matchers.get(id(pattern)) or self._matchers.setdefault(id(pattern), Matcher(pattern))

    def _refuted(self, pattern: Pattern, root: str, first: Refutation) -> Judgement | _Search:
        """A general pattern may rely on earlier ones to take what it would get wrong."""
        listed = self.description.examine(root).patterns
        rivals = [each for each in listed if each.rank < pattern.rank]
        search = _Search(self, pattern, rivals)
        forms = [each for each in listed if each.name == pattern.name]
        found = islice(search.refutations(self.cases.of(pattern, rivals)), _EXAMPLES)
        if best := confirmed(self.description, pattern, forms, found):
            return best
        return search if search.applies else first.judgement()._replace(reach="shadowed")

    def __call__(self, pattern: Pattern, root: str) -> Judgement:
        self.refusal = ""
        search = _Search(self, pattern, ())
        try:
            if first := next(search.refutations(self.cases.of(pattern)), None):
                outcome = self._refuted(pattern, root, first)
                if isinstance(outcome, Judgement):
                    return outcome
                search = outcome
        except NotModelledError as problem:
            return Judgement("unmodelled", problem.diagnostic.message)
        if not search.applies:
            return Judgement("unmodelled", self.refusal or "no node that has a meaning was found to match it")
        return Judgement("tested", search.doubt) if search.doubt else Judgement("proved")
