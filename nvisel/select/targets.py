"""A condition on subtargets in; the processors and PTX versions that meet it out, as data and in words.

The answer comes from trying each processor of the description with each PTX version that it can use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from nvisel.caching import owned_cache
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import Diagnostic, listed, note
from nvisel.options import Options
from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget, ptx_version_text

Condition = Callable[[Subtarget], object]


@owned_cache
def all_subtargets(description: Description) -> dict[str, list[Subtarget]]:
    """Each processor, oldest first, with each of its PTX versions, lowest first."""
    versions = sorted(
        (int(feature.value), name)
        for name, feature in description.features.items()
        if feature.field == "PTXVersion" and feature.value.isdecimal()
    )

    def make(processor: str, mattr: str = "") -> Subtarget:
        return Subtarget(description, Options(mcpu=processor, mattr=mattr), lambda _: None)

    plain = sorted(map(make, description.processors), key=lambda each: each.full_sm)
    return {
        each.name: [make(each.name, f"+{name}") for version, name in versions if version >= each.ptx]
        or [each]
        for each in plain
    }


def meets(*alternatives: Iterable[Snippet]) -> Condition:
    """A test of whether a subtarget meets one of the lists. Predicates on the function count as true."""
    lists = [tuple(each) for each in alternatives]
    return lambda subtarget: any(all(subtarget.decides(p) is not False for p in each) for each in lists)


def flags_for(subtarget: Subtarget) -> str:
    mattr = subtarget.options.mattr
    return f"-mcpu={subtarget.name}" + (f" -mattr={mattr}" if mattr else "")


def target_text(subtarget: Subtarget) -> str:
    return f"{subtarget.name} with PTX {ptx_version_text(subtarget.ptx)}"


class Targets(NamedTuple):
    """The subtargets that meet a condition, among all that there are."""

    everything: dict[str, list[Subtarget]]
    allowed: dict[str, list[Subtarget]]

    @classmethod
    def where(cls, description: Description, condition: Condition) -> Targets:
        everything = all_subtargets(description)
        found = {name: list(filter(condition, versions)) for name, versions in everything.items()}
        return cls(everything, {name: versions for name, versions in found.items() if versions})

    def nearest(self, current: Subtarget) -> Subtarget | None:
        """The same processor if it will do, or else the next newer one; and no older a PTX if possible.

        Going back, it is the first of the latest generation, which tools know longest: ptxas 13 has sm_100a
        but no sm_101a.
        """
        if not self.allowed:
            return None

        def remoteness(versions: list[Subtarget]) -> tuple[bool, int, int]:
            sm = versions[0].full_sm
            return sm < current.full_sm, abs(sm // 100 - current.full_sm // 100), sm

        versions = min(self.allowed.values(), key=remoteness)
        return next((each for each in versions if each.ptx >= current.ptx), versions[-1])

    def _processors_text(self, names: list[str]) -> str:
        order = list(self.everything)
        first, last = order.index(names[0]), order.index(names[-1])
        if names == order:
            return "any processor"
        if len(names) > 2 and names == order[first : last + 1]:
            return f"{names[0]} or later" if last == len(order) - 1 else f"{names[0]} to {names[-1]}"
        return listed(names, "or")

    def _groups(self) -> list[tuple[list[str], range, int]]:
        """Group the processors by their PTX bounds: names, the lower bounds that fit, and the upper one.

        Where a processor's own first version is allowed, any bound up to that will do, and 0 means none.
        """
        groups: list[tuple[list[str], range, int]] = []
        for name, versions in self.allowed.items():
            own, low, high = self.everything[name], versions[0].ptx, versions[-1].ptx
            bounds, high = range(0 if low == own[0].ptx else low, low + 1), 0 if high == own[-1].ptx else high
            for index, (names, others, upper) in enumerate(groups):
                shared = range(max(bounds.start, others.start), min(bounds.stop, others.stop))
                if shared and upper == high:
                    groups[index] = [*names, name], shared, upper
                    break
            else:
                groups.append(([name], bounds, high))
        return groups

    def __str__(self) -> str:
        parts = []
        for names, bounds, upper in self._groups():
            low, high = ptx_version_text(bounds.start), ptx_version_text(upper)
            if upper and low == high:
                versions = f" with PTX {low}"
            elif bounds.start:
                versions = f" with PTX {low} to {high}" if upper else f" with PTX {low} or later"
            else:
                versions = f" with PTX {high} or earlier" if upper else ""
            parts.append(self._processors_text(names) + versions)
        return "; or ".join(parts) or "no processor"


@owned_cache
def targets_meeting(description: Description, alternatives: frozenset[tuple[Snippet, ...]]) -> Targets:
    return Targets.where(description, meets(*alternatives))


def target_notes(current: Subtarget, condition: Condition) -> list[Diagnostic]:
    """Say which targets meet a condition, and give the flags for the nearest."""
    targets = Targets.where(current.description, condition)
    nearest = targets.nearest(current)
    if nearest is None:
        return [note("no processor of this description allows it")]
    return [note(f"it needs {targets}: try {flags_for(nearest)}")]
