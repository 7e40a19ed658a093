"""A name that is no intrinsic in; the real names that it most likely meant out.

Names are compared a dotted part at a time. Earlier parts weigh more, as they name the family and the shape,
and a misspelt word or another form of the same shape costs less than a different one.
"""

from __future__ import annotations

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import accumulate

from nvisel.diagnostics import NviselError, Span, error, listed, note
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic

Fits = Callable[[Intrinsic], bool]
"""Whether an intrinsic would take the call as it is, which makes it likelier."""

_DECAY = 0.85
_GAP = 0.7
_REORDERED = 0.1
_FARTHEST = 1.1

_Parts = tuple[str, ...]
_SAME_STEM = 0.3
"""The cost of another form of one part, such as `warpx2_01_23` for `warpx2`."""
_NO_DIGITS = str.maketrans("", "", "0123456789")


@lru_cache(maxsize=1 << 16)
def _change(given: str, real: str) -> float:
    if given == real:
        return 0
    if given.partition("_")[0] == real.partition("_")[0]:
        return _SAME_STEM
    likeness = SequenceMatcher(None, given, real).ratio()
    is_other_number = given.translate(_NO_DIGITS) == real.translate(_NO_DIGITS)
    if is_other_number:
        return 1.1 - 0.2 * likeness
    return 1.2 - likeness if likeness > 0.6 else 1.2


def _distance_from(given: _Parts) -> Callable[[_Parts], float]:
    """An edit distance. Names share their first parts, so the work on each prefix is done once."""
    weights, in_order = [_DECAY**index for index in range(len(given))], sorted(given)

    @cache
    def column(real: _Parts) -> list[float]:
        """The distance of each prefix of `given` from `real`; any that is out of reach may be understated."""
        if not real:
            return list(accumulate([_GAP * weight for weight in weights], initial=0.0))
        before = column(real[:-1])
        if min(before) > _FARTHEST:
            return before
        costs = [before[0] + _GAP]
        for at, (part, weight) in enumerate(zip(given, weights, strict=True)):
            changed = before[at] + _change(part, real[-1]) * weight
            costs.append(min(changed, costs[at] + _GAP * weight, before[at + 1] + _GAP * weight * _DECAY))
        return costs

    return lambda real: _REORDERED if sorted(real) == in_order else column(real)[-1]


@lru_cache(maxsize=1 << 14)
def _parts(name: str) -> _Parts:
    return tuple([part[:64] for part in name.removeprefix("llvm.").removeprefix("nvvm.").split(".")[:24]])


def nearest_intrinsics(description: Description, name: str, fits: Fits = bool) -> list[str]:
    """The intrinsics whose names are nearest, best first. Only close runners-up are included."""
    names = description.intrinsic_names
    if name.startswith("llvm.nvvm."):
        names = tuple([each for each in names if each.startswith("llvm.nvvm.")])
    distance = _distance_from(_parts(name))
    scored = sorted([(distance(_parts(each)), each) for each in names])[:12]

    def fit(item: tuple[float, str]) -> tuple[float, str]:
        intrinsic = description.intrinsic(item[1])
        return item[0] + (0 if intrinsic and fits(intrinsic) else 0.15), item[1]

    scored = sorted(map(fit, scored))
    return [each for score, each in scored if score <= min(scored[0][0] + 0.1, _FARTHEST)][:6]


def _legal_forms(description: Description, name: str, best: str) -> str:
    """When one part has the right stem but the wrong suffix, list the suffixes that the stem does take."""
    given, real = name.split("."), best.split(".")
    differing = [i for i, (a, b) in enumerate(zip(given, real, strict=False)) if a != b]
    if len(differing) != 1 or _change(given[differing[0]], real[differing[0]]) != _SAME_STEM:
        return ""
    at = differing[0]
    stem, before, after = given[at].partition("_")[0], real[:at], real[at + 1 :]
    forms = [
        parts[at].removeprefix(stem)[1:]
        for parts in [each.split(".") for each in description.intrinsic_names]
        if len(parts) == len(real) and parts[:at] == before and parts[at + 1 :] == after
        if parts[at].partition("_")[0] == stem
    ]
    if not any(forms):
        return f"{stem} takes no suffix such as _{given[at].partition('_')[2]}"
    suffixes = listed(sorted(f"_{form}" for form in forms if form), "or")
    return f"{stem} needs the suffix {suffixes}" if all(forms) else f"{stem} takes no suffix, or {suffixes}"


def unknown_intrinsic(
    description: Description, name: str, span: Span | None, fits: Fits = bool
) -> NviselError:
    near = nearest_intrinsics(description, name, fits)
    legal = _legal_forms(description, name, near[0]) if near else ""
    notes = []
    if len(near) == 1:
        notes.append(note(f"did you mean {near[0]}?"))
    elif near:
        notes.append(note("\n  ".join(["the nearest names are:", *near])))
    if not legal:
        notes += map(note, description.unknown_intrinsic_notes)
    if span:
        notes.append(note("an llc that lacks it would print a call to an extern, which ptxas then rejects"))
    return error(f"no such intrinsic: {name}{'; ' + legal if legal else ''}", span, notes)
