"""A change in; the roots that it reaches out, a few for each edited line first and then ever more.

One line of a class or a printer can reach thousands of patterns. Once it is known to be wrong, the rest would
only say so again. A wrong change as large as a release is surveyed roughly after its first few hundred
patterns. Nothing is left out of a change that has no error.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from math import inf

from nvisel.diagnostics import Span
from nvisel.tools.diff.changes import Changes
from nvisel.tools.findings import Finding

_SIZES = (16, 64, 256, inf)
"""About how many patterns each round takes for a line. The last takes the rest."""
_IN_A_BATCH = 250
_OF_A_STAND_IN = 4
_Line = tuple[str, int] | None


def _line(span: Span | None) -> _Line:
    return span and (span.source.name, span.line)


class Rounds:
    def __init__(self, changes: Changes, stops_early: bool) -> None:
        self._changes, self._stops_early = changes, stops_early
        self.is_rough = False
        self._spans: dict[_Line, Span | None] = {}
        self._pending: dict[_Line, list[str]] = {}
        self._given_up: list[_Line] = []
        places = {root: changes.edits.cause_of(changes.places_of(root)) for root in changes.candidates}
        sides = {each.root: changes.edits.cause_of([each.span]) for each in changes.code.legality}
        sides |= {root: changes.edits.cause_of([]) for root in changes.side_roots if root not in sides}
        shuffled = random.Random(0).sample([*places], len(places))  # Neighbours tend to fare alike.
        for root in dict.fromkeys([*shuffled, *sides]):
            span = places.get(root) or sides.get(root)
            self._spans[_line(span)] = span
            self._pending.setdefault(_line(span), []).append(root)
        self._order = {root: at for at, root in enumerate(places | sides)}
        self._sides = sides.keys()

    def _size(self, root: str) -> int:
        return max(len(each.examine(root).patterns) for each in self._changes.descriptions) or _OF_A_STAND_IN

    def _take(self, pending: list[str], size: float) -> Iterator[str]:
        """Those that are really reached. Only now is a root typed."""
        while pending and size > 0:
            if (root := pending.pop(0)) in self._sides or self._changes.of_root(root):
                size -= self._size(root)
                yield root

    def until(self, errors: Callable[[], Sequence[Finding]]) -> Iterator[list[str]]:
        """`errors` gives those found so far."""
        compared = 0
        for size in _SIZES if self._stops_early else _SIZES[-1:]:
            for line in filter(None, (_line(each.span) for each in errors() if self._stops_early)):
                self._given_up += [line] if self._pending.pop(line, None) else []
            roots = [root for pending in self._pending.values() for root in self._take(pending, size)]
            roots.sort(key=self._size)
            while roots:
                is_large = compared >= _IN_A_BATCH and sum(map(self._size, roots)) >= _IN_A_BATCH
                self.is_rough |= is_large and self._stops_early and bool(errors())
                is_whole = self.is_rough or not self._stops_early
                batch = [*self._take(roots, inf if is_whole else max(compared, _IN_A_BATCH))]
                compared += sum(map(self._size, batch))
                yield sorted(batch, key=self._order.__getitem__)

    @property
    def is_complete(self) -> bool:
        return not self._given_up and not self.is_rough

    def left_out(self) -> list[Finding]:
        if self.is_rough:
            message = "the change is large and wrong, so most of it had a few witnesses on one target each"
            return [Finding("skipped", "", f"{message}; --all compares everything", None)]
        message = "this line is wrong, so not all that it reaches was compared, as it is with --all"
        return [Finding("skipped", "", message, self._spans[line]) for line in self._given_up]
