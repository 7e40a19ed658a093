"""A pattern in; a verdict on it out. This much needs no solver, and `solving.py` adds one.

Every refutation is one that fails on numbers, with the compiler's own matcher and printer, so a fault in the
solver's terms cannot make a false one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from nvisel.dag.node import Memory
from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.select.matcher import Matcher
from nvisel.semantics.values import V
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.tools.prove import samples
from nvisel.tools.prove.cases import Cases
from nvisel.tools.prove.claims import Claim, claim_of
from nvisel.tools.prove.confirming import confirmed
from nvisel.tools.prove.effects import without_strength
from nvisel.tools.prove.instances import Case, Instance
from nvisel.tools.prove.lowered import AtomicLowering
from nvisel.tools.prove.refutations import Refutation
from nvisel.tools.prove.results import Judgement
from nvisel.tools.prove.source import MisstatedError
from nvisel.tools.prove.statements import Statements, UndefinedCallError
from nvisel.tools.prove.trials import NumberTrial, Trial

_EXAMPLES, EXAMPLES_A_CASE = 12, 3
"""Lowering may fold away the first counterexample's constants, or never make its condition code."""


def _outline(case: Case, claim: Claim[int]) -> object:
    """All of a case that the values depend on."""
    payloads = [
        (each.type, each.extension) if isinstance(each, Memory) else each for each in case.payloads.values()
    ]
    return without_strength(claim.ptx + claim.asked), case.setting, *payloads, *case.flags.items()


class CounterexampleSearch:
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
        """What must hold in this case; None if the pattern is not selected or its source is undefined."""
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
        return list(islice(failures, EXAMPLES_A_CASE))

    def _in_case(self, case: Case, is_one_of_many: bool) -> Iterator[Refutation]:
        """The refutations in one case. An access that differs from a proved one only in strength skips z3."""
        trial = NumberTrial(lambda name, vt: 1)
        claim = self._claim(case, trial) if is_one_of_many else None
        outline = claim and _outline(case, claim)
        if claim and outline in self._proved:
            if claim.shape_faults or claim.other_faults:
                yield Refutation(case, trial, claim)
            return
        self._has_branched = False
        found = list(islice(self._solved(case), EXAMPLES_A_CASE))
        if not found and not self._has_branched:
            self._proved.add(outline)
        yield from found

    def _solved(self, case: Case) -> Iterator[Refutation]:
        self.doubt = "there is no solver"
        for trial in map(NumberTrial, islice(samples.choosers({}, self._mentioned), self._judge.rounds)):
            if claim := self._claim(case, trial):
                self.applies = True
                if claim.failed or claim.shape_faults or claim.other_faults:
                    yield Refutation(case, trial, claim)
                if not trial.numbers:
                    return

    @cached_property
    def _mentioned(self) -> list[int]:
        """The numbers in the pattern's predicates, and their neighbours: chance would seldom pass those."""
        code = " ".join(each.code for position in self._pattern.positions for each in position.predicates)
        numbers = [int(each, 0) for each in re.findall(r"(?i)\b(?:0x[\da-f]+|[1-9]\d{0,19})", code)]
        return [sign * each + step for each in numbers for sign in (1, -1) for step in (-1, 0, 1)]

    def refutations(self, cases: Iterable[Case]) -> Iterator[Refutation]:
        """Wrong values and effects come first; then effects that are too weak, and liberties not given."""
        lesser: list[Refutation] = []
        for count, case in enumerate(cases):
            is_access = any(isinstance(each, Memory) for each in case.payloads.values())
            if lesser and is_access:
                break  # The cases that are left differ only in how strong they ask the access to be.
            if not self._judge.lowering.lets_through(self._pattern, case):
                continue
            for found in self._in_case(case, is_access and count > 0):
                if found.claim.failed or found.claim.shape_faults:
                    yield found
                else:
                    lesser.append(found)
        yield from lesser


class Judge:
    """Tests patterns on numbers, so at best it finds one `tested`."""

    def __init__(self, description: Description, statements: Statements, rounds: int | None = None) -> None:
        self.rounds = rounds
        """How many sets of inputs to try in each case, if not all the samples."""
        self.description = description
        self.statements = statements
        self.cases = Cases(description)
        self.lowering = AtomicLowering(description)
        self.refusal = ""
        self._matchers: dict[int, Matcher] = {}

    def search(self, pattern: Pattern, rivals: Sequence[Pattern]) -> CounterexampleSearch:
        return CounterexampleSearch(self, pattern, rivals)

    def matcher(self, pattern: Pattern) -> Matcher:
        return self._matchers.get(id(pattern)) or self._matchers.setdefault(id(pattern), Matcher(pattern))

    def _refuted(self, pattern: Pattern, root: str, first: Refutation) -> Judgement | CounterexampleSearch:
        """Search again where no earlier pattern matches: a general pattern may rely on those."""
        listed = self.description.examine(root).patterns
        rivals = [each for each in listed if each.rank < pattern.rank]
        search = self.search(pattern, rivals)
        forms = [each for each in listed if each.name == pattern.name]
        found = islice(search.refutations(self.cases.of(pattern, rivals)), _EXAMPLES)
        if best := confirmed(self.description, pattern, forms, found):
            return best
        return search if search.applies else first.judgement()._replace(reach="shadowed")

    def __call__(self, pattern: Pattern, root: str) -> Judgement:
        self.refusal = ""
        search = self.search(pattern, ())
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
