"""A set of targets in; those just inside and just outside it out."""

from __future__ import annotations

from collections.abc import Callable

import attrs

from nvisel.select.targets import Targets
from nvisel.target.subtarget import Subtarget


@attrs.frozen
class Edges:
    oldest: Subtarget
    inside: tuple[Subtarget, ...]
    """Each processor with its lowest version, and the last processor of any run with its highest."""
    outside: tuple[Subtarget, ...]
    """Each refused processor with its newest version, and each allowed one with the nearest refused."""
    summary: str


def find_edges(targets: Targets, is_known: Callable[[str], bool]) -> Edges:
    """The targets at the boundary. Of processors that ptxas lacks, only the first of a run is kept."""
    inside: list[Subtarget] = []
    outside: list[Subtarget] = []
    names = list(targets.everything)
    for before, name, after in zip([None, *names], names, [*names[1:], None], strict=False):
        versions, allowed = targets.everything[name], targets.allowed.get(name)
        if not allowed:
            outside.append(versions[-1])
            continue
        plain = targets.allowed.get(name.rstrip("af")) if name[-1] in "af" else None
        if plain and plain[0].ptx <= allowed[0].ptx and after in targets.allowed:
            continue  # It has all that its plain processor has.
        if is_known(name) or before not in targets.allowed or name[-1] in "af":
            inside.append(allowed[0])
        if after not in targets.allowed or allowed[-1] is not versions[-1]:
            inside.append(allowed[-1])
        low, high = versions.index(allowed[0]), versions.index(allowed[-1])
        outside += versions[max(low - 1, 0) : low] + versions[high + 1 : high + 2]
    return Edges(inside[0], tuple(dict.fromkeys(inside)), tuple(outside), str(targets))
