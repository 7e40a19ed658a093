"""Divides a description into units, and works out which of them an edit has made stale.

A unit is a top-level statement, or one that stands in nothing but `let ... in {` blocks. In a header it
is a paragraph of them. A unit depends on each earlier one that defines a word of its text, or a name that it
has looked up with `!cast` or `!exists`. It is stale if it is new, has moved, or depends on a stale one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from nvisel.diagnostics import Span, error
from nvisel.tablegen.lexer import COMMENT, FLAGS, STRING
from nvisel.tablegen.preprocessor import Passage
from nvisel.tablegen.splitter import CLOSING, DEFVAR, MORE, OPENING, STATEMENT

TAGS = range(100_000, 1_000_000)
_MOST_UNITS = len(TAGS) // 4
WORDS = re.compile(rf"(\w++)|{STRING}|//[^\n]*+|{COMMENT}|\[\{{.*?\}}\]|[$!][A-Za-z_]\w*+", FLAGS)


class EntangledError(Exception):
    """The statements do not stand alone, so the description must be read as one unit."""


class Summary(NamedTuple):
    """What is kept of a unit from one reading to the next."""

    digest: int
    records: dict[str, str]
    """The name of each, and that of its last parent class."""
    names: tuple[tuple[str, str], ...]
    """What else it defines, as a keyword such as `class` and a name."""
    lookups: frozenset[str]

    def defined(self) -> list[str]:
        """The names that another unit could use."""
        named = [name for name in self.records if not name.startswith("anonymous_")]
        return named + [name for _, name in self.names]


class Unit:
    """A statement. Or else a scope: the head of a `let` block, or a `defvar` in one."""

    def __init__(self, kind: int, passage: Passage, scope: Unit | None, position: int) -> None:
        self.kind = kind
        self.passages = [passage]
        self.scope = scope
        self.position = position
        self.digest: int = hash((scope.digest if scope else 0, passage.digest, passage.is_header))
        self._words: set[str] | None = None
        self.tag = 0
        """A statement's own number, which comes from its text and so outlasts edits to the others."""

    @property
    def words(self) -> set[str]:
        if self._words is None:
            self._words = set()
            for source, start, end, *_ in self.passages:
                self._words.update(WORDS.findall(source.text, start, end))
        return self._words


def divide(passages: list[Passage], is_tolerant: bool = False) -> list[Unit]:
    """Group passages into units. With `is_tolerant`, an unclosed `let` block is no error."""
    units: list[Unit] = []
    blocks: list[Unit] = []
    scope, may_go_on = None, False
    for passage in passages:
        kind = passage.kind
        if kind == MORE and may_go_on:
            units[-1].passages.append(passage)
            units[-1].digest = hash((units[-1].digest, passage.digest, passage.is_header))
        elif kind == CLOSING and blocks:
            scope = blocks.pop().scope
        else:
            is_scope = kind == OPENING or (kind == DEFVAR and blocks)
            units.append(Unit(kind if is_scope else STATEMENT, passage, scope, len(units)))
            if is_scope:
                scope = units[-1]
            if kind == OPENING:
                blocks.append(units[-1])
        may_go_on = kind not in (OPENING, CLOSING)
    if blocks and not is_tolerant:
        source, _, end = blocks[-1].passages[0][:3]
        raise error("this '{' has no closing '}'", Span(source, end - 1, end))
    if len(units) > _MOST_UNITS:
        raise EntangledError
    _give_tags([unit for unit in units if unit.kind == STATEMENT])
    return units


def undivided(passages: list[Passage]) -> list[Unit]:
    """The whole description as one unit."""
    unit = Unit(STATEMENT, passages[0], None, 0)
    unit.passages, unit.tag, unit.digest = passages, TAGS[0], 0
    return [unit]


def _give_tags(units: list[Unit]) -> None:
    taken = {0}
    attempts: dict[int, int] = {}
    for unit in units:
        while unit.tag in taken:
            attempt = attempts[unit.digest] = attempts.get(unit.digest, 0) + 1
            unit.tag = TAGS[hash((unit.digest, attempt)) % len(TAGS)]
        taken.add(unit.tag)


class Plan:
    """Which units are as they were. `before` holds the summaries of the last reading by tag, in order."""

    def __init__(self, units: list[Unit], before: dict[int, Summary]) -> None:
        self.units = units
        self.kept: dict[Unit, Summary] = {}
        self._first_change = len(units)
        self._changed: set[str] = set()
        ranks, last = {tag: rank for rank, tag in enumerate(before)}, -1
        after_last = 0
        for unit in units:
            if unit.kind == STATEMENT:
                rank = ranks.get(unit.tag, -1)
                is_kept = rank > last and before[unit.tag].digest == unit.digest
                if not is_kept or rank > last + 1:
                    self._first_change = min(self._first_change, after_last)
                if is_kept:
                    self.kept[unit], last, after_last = before[unit.tag], rank, unit.position + 1
        self._first_change = min(self._first_change, after_last)
        self.edited = set(self.stale)
        """Those that are stale by their own text or place."""
        tags = {unit.tag for unit in self.kept}
        self.spread(name for tag, summary in before.items() if tag not in tags for name in summary.defined())

    @property
    def stale(self) -> list[Unit]:
        return [unit for unit in self.units if unit.kind == STATEMENT and unit not in self.kept]

    def spread(self, names: Iterable[str]) -> bool:
        """Mark stale every unit that depends on these names, and say whether there was any."""
        count = len(self.kept)
        news = set(names) - self._changed if count else set()
        while news:
            self._changed |= news
            news = self._pass(news)
        return len(self.kept) < count

    def _pass(self, names: set[str]) -> set[str]:
        """Go through the units once, and return the names that have changed as a result."""
        reached: set[Unit | None] = set()
        news: set[str] = set()
        for unit in self.units:
            summary = self.kept.get(unit)
            if summary is None and unit.kind == STATEMENT:
                continue
            # The summary counts wherever a unit stands: a class looks up names for its later instances.
            is_reached = unit.scope in reached or (summary and _concerns(summary, names))
            if is_reached or (unit.position >= self._first_change and not names.isdisjoint(unit.words)):
                reached.add(unit)
                self._first_change = min(self._first_change, unit.position)
                if summary:
                    defined = self.kept.pop(unit).defined()
                    news.update(defined)
                    names.update(defined)
        return news - self._changed


def _concerns(summary: Summary, names: set[str]) -> bool:
    return not (
        names.isdisjoint(summary.lookups)
        and names.isdisjoint(summary.records)
        and names.isdisjoint([name for _, name in summary.names])
    )
