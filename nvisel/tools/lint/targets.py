"""Where predicates hold: each is run on every processor with every PTX version that it can have.

A set of targets is an int with one bit for each. A predicate that needs more than the subtarget, such as
`useF32FTZ()`, or that a switch such as `-nvptx-no-f16-math` changes, is free: it may be true or false, and
only its own negation depends on it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import product

from attrs import frozen

from nvisel.cpp.snippet import Snippet
from nvisel.select.targets import target_text
from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import all_targets

_FREE_LIMIT = 8
"""Free predicates beyond this many are not split into cases, which can only hide a finding."""

World = dict[str, bool]
"""A value for some of the free predicates."""


@frozen
class Verdicts:
    true: int
    open: int
    """Where the free predicate decides."""
    free: str
    is_negated: bool


class TargetSpace:
    """Every target of a description, and where among them each predicate holds."""

    def __init__(self, description: Description) -> None:
        self._subtargets = all_targets(description)
        self.everywhere = (1 << len(self._subtargets)) - 1
        self._verdicts: dict[str, Verdicts] = {}
        features, processors = description.features, description.processors
        switches = [
            name for name in features.keys() - processors if features[name].value in ("true", "false")
        ]
        newest = self._subtargets[-1]
        flipped = newest.options._replace(
            mattr=",".join([newest.options.mattr, *switches]), nvptx_no_f16_math=True
        )
        self._switched = Subtarget(newest.description, flipped, lambda _: None)

    def _of(self, predicate: Snippet) -> Verdicts:
        if predicate.code not in self._verdicts:
            answers = [subtarget.decides(predicate) for subtarget in self._subtargets]
            if answers[-1] != self._switched.decides(predicate):
                answers = [None if each == answers[-1] else each for each in answers]
            true = sum(1 << index for index, answer in enumerate(answers) if answer)
            undecided = sum(1 << index for index, answer in enumerate(answers) if answer is None)
            self._verdicts[predicate.code] = Verdicts(true, undecided, *_without_negations(predicate.code))
        return self._verdicts[predicate.code]

    def free(self, predicates: Iterable[Snippet]) -> set[str]:
        return {each.free for each in map(self._of, predicates) if each.open}

    def worlds(self, predicates: Iterable[Snippet]) -> list[World]:
        """Every way to set the free ones among some predicates."""
        names = sorted(self.free(predicates))[:_FREE_LIMIT]
        return [dict(zip(names, values, strict=True)) for values in product((False, True), repeat=len(names))]

    def where(self, predicates: Iterable[Snippet], world: World, assume: bool) -> int:
        """The targets on which all hold. One that the world leaves open is taken to be `assume`."""
        targets = self.everywhere
        for each in map(self._of, predicates):
            holds = world[each.free] != each.is_negated if each.free in world else assume
            targets &= each.true | (each.open if holds else 0)
        return targets

    def possible(self, predicates: Sequence[Snippet]) -> bool:
        return any(self.where(predicates, world, True) for world in self.worlds(predicates))

    def counterexample(self, premises: Sequence[Snippet], *alternatives: Sequence[Snippet]) -> str | None:
        """A target that meets the premises but none of the alternatives, if there is one."""
        for world in self.worlds([*premises, *(each for group in alternatives for each in group)]):
            left = self.where(premises, world, True)
            for group in alternatives:
                left &= ~self.where(group, world, False)
            if left:
                return target_text(self._subtargets[(left & -left).bit_length() - 1])
        return None

    def implies(self, premises: Sequence[Snippet], *alternatives: Sequence[Snippet]) -> bool:
        return self.counterexample(premises, *alternatives) is None


def _without_negations(code: str) -> tuple[str, bool]:
    """A condition without the `!` and brackets that enclose all of it, and whether they negate it."""
    code, is_negated = "".join(code.split()), False
    while True:
        outline, count = code, 1
        while count:
            outline, count = re.subn(r"\([^()]*\)", "#", outline)
        if outline == "#" and code != "#":
            code = code[1:-1]
        elif re.fullmatch(r"!+([\w.#]|->|::)+", outline):
            code, is_negated = code[1:], not is_negated
        else:
            return code, is_negated
