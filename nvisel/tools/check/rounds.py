"""A change in; the roots that it reaches out, a few for each edited line first and then ever more.

One line of a class or a printer can reach thousands of patterns. Once it is known to be wrong, the rest would
only say so again. Nothing is left out for a line that has no error.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from math import inf

from nvisel.diagnostics import Span
from nvisel.tools.diff.changes import Changes
from nvisel.tools.findings import Finding

_SIZES = (16, 64, 256, inf)
"""About how many patterns each round takes for a line. The last takes the rest."""
_OF_A_STAND_IN = 4
_Line = tuple[str, int] | None


def _line(span: Span | None) -> _Line:
    return span and (span.source.name, span.line)


class Rounds:
    def __init__(self, changes: Changes, stops_early: bool) -> None:
        self._changes, self._sizes = changes, _SIZES if stops_early else _SIZES[-1:]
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

    def _take(self, pending: list[str], size: float) -> Iterator[str]:
        """Those that are really reached. Only now is a root typed."""
        while pending and size > 0:
            if (root := pending.pop(0)) in self._sides or self._changes.of_root(root):
                size -= len(self._changes.descriptions[1].examine(root).patterns) or _OF_A_STAND_IN
                yield root

    def until(self, errors: Callable[[], Iterable[Finding]]) -> Iterator[list[str]]:
        """`errors` gives those found so far."""
        for size in self._sizes:
            for line in filter(None, (_line(each.span) for each in errors() if self._sizes[1:])):
                self._given_up += [line] if self._pending.pop(line, None) else []
            roots = [root for pending in self._pending.values() for root in self._take(pending, size)]
            if roots:
                yield sorted(roots, key=self._order.__getitem__)

    @property
    def is_complete(self) -> bool:
        return not self._given_up

    def left_out(self) -> Iterator[Finding]:
        message = "this line is wrong, so not all that it reaches was compared, as it is with --all"
        return (Finding("skipped", "", message, self._spans[line]) for line in self._given_up)
