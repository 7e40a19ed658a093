"""The judge with a solver, which can find a pattern right for every input.

Each case is put to the solver with float arithmetic left uninterpreted, which settles nearly all at once.
What is left is tested on numbers, and then solved exactly.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import z3

from nvisel.semantics.terms import TERMS, OpaqueArithmetic, Term, holds
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.tools.prove import samples
from nvisel.tools.prove.claims import Claim
from nvisel.tools.prove.instances import Case
from nvisel.tools.prove.judge import CounterexampleSearch, Judge
from nvisel.tools.prove.refutations import Refutation
from nvisel.tools.prove.statements import Statements
from nvisel.tools.prove.trials import NumberTrial
from nvisel.tools.prove.unknowns import TermTrial, TooManyPathsError, explore

_GLANCE, _QUICK_EFFORT, _FULL_EFFORT = 100_000, 1_500_000, 4_000_000
"""In z3's own units of work, which unlike seconds give the same verdict on every machine."""
_PATIENCE_MS = 60_000
_OPAQUE = OpaqueArithmetic()


class _SolverSearch(CounterexampleSearch):
    _judge: Prover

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
        failures = [~each.holds for each in claim.checks if not trial.are_same(each.wanted, each.found)]
        quick = not failures or self._solve(trial, failures, _GLANCE)
        if quick is True:
            return []
        doubt, found = self.doubt, self._test(case, samples.choosers(trial.constants()))
        if not found and quick is False and (quick := self._solve(trial, failures, _QUICK_EFFORT)) is True:
            self.doubt = doubt
            return []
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


class Prover(Judge):
    def __init__(self, description: Description, statements: Statements, rounds: int | None = None) -> None:
        super().__init__(description, statements, rounds)
        self.impossible: dict[int, z3.BoolRef] = {}
        """The formulas that have been found to have no solution. Keeping each keeps its id its own."""

    def search(self, pattern: Pattern, rivals: Sequence[Pattern]) -> CounterexampleSearch:
        return _SolverSearch(self, pattern, rivals)
