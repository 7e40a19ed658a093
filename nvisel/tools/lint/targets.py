"""Where predicates hold: each is run on every processor with every PTX version that it can have.

A set of targets is an int with one bit for each. A predicate that needs more than the subtarget, such as
`useF32FTZ()`, is free: it may be true or false anywhere, and only its own negation depends on it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import product

from attrs import frozen

from nvisel.cpp.snippet import Snippet
from nvisel.options import Options
from nvisel.select.targets import target_text
from nvisel.target.description import Description, Feature, Processor
from nvisel.target.subtarget import Subtarget, TooOldError

_FREE_LIMIT = 8
"""Free predicates beyond this many are not split into cases, which can only hide a finding."""
_VERSION_LIMIT = 64
_SUFFIXES = {0: "", 2: "f", 3: "a"}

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
    """Every processor, PTX version and switch of a description, and where among them each predicate holds."""

    def __init__(self, description: Description, predicates: Iterable[Snippet]) -> None:
        self._subtargets = list(_subtargets(_with_versions(description, predicates)))
        self.everywhere = (1 << len(self._subtargets)) - 1
        self._verdicts: dict[str, Verdicts] = {}

    def _of(self, predicate: Snippet) -> Verdicts:
        if predicate.code not in self._verdicts:
            answers = [subtarget.decides(predicate) for subtarget in self._subtargets]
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


def _with_versions(description: Description, predicates: Iterable[Snippet]) -> Description:
    """A small file may have no processors or PTX versions. It gets those around the numbers it tests."""
    has_ptx = any(feature.field == "PTXVersion" for feature in description.features.values())
    if description.processors and has_ptx:
        return description
    numbers = {int(text) for each in predicates for text in re.findall(r"\b\d{2,4}\b", each.code)} | {60, 90}
    versions = sorted({number + step for number in numbers for step in (-1, 0, 1)})[:_VERSION_LIMIT]
    full = {
        *(10 * sm + suffix for sm in versions if sm < 200 for suffix in (0, 3)),
        *(n for n in versions if n >= 200),
    }
    span = description.span
    wider = copy(description)
    wider.features = dict(description.features)
    if not has_ptx:
        wider.features |= {f"ptx{n}": Feature(f"ptx{n}", "PTXVersion", str(n), (), span) for n in versions}
    if not description.processors:
        names = {n: f"sm_{n // 10}" + _SUFFIXES.get(n % 10, f".{n % 10}") for n in sorted(full)}
        wider.features |= {
            name: Feature(name, "FullSmVersion", str(n), (), span) for n, name in names.items()
        }
        wider.processors = {name: Processor(name, (name,), span) for name in names.values()}
    return wider


def _subtargets(description: Description) -> Iterator[Subtarget]:
    """Switches, such as a feature that no processor has, are tried one at a time and all together."""
    features = description.features
    versions = [name for name, feature in features.items() if feature.field == "PTXVersion"]
    flags = [name for name, feature in features.items() if feature.value in ("true", "false")]
    switches = [name for name in flags if name not in description.processors]
    settings = dict.fromkeys([(), *[(name,) for name in switches], tuple(switches)])
    for processor, setting in product(description.processors, settings):
        seen = set()
        for version in versions:
            options = Options(mcpu=processor, mattr=",".join((version, *setting)))
            try:
                subtarget = Subtarget(description, options, lambda _: None)
            except TooOldError:
                continue
            if subtarget.ptx not in seen:
                seen.add(subtarget.ptx)
                yield subtarget
        yield Subtarget(description, options._replace(nvptx_no_f16_math=True), lambda _: None)
