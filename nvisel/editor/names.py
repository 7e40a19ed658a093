"""The text of a description as it is now, broken or not, in; where its names are defined and used out.

Only the statements that a question needs are read. One that is wrong is passed over.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nvisel.diagnostics import Diagnostic, NviselError, Source, Span
from nvisel.editor.places import real_path
from nvisel.files import Files
from nvisel.tablegen.environment import Environment
from nvisel.tablegen.incremental import Reading
from nvisel.tablegen.preprocessor import Passage, Preprocessor
from nvisel.tablegen.records import Def
from nvisel.tablegen.types import RecordType
from nvisel.tablegen.units import WORDS, Plan, Unit, divide
from nvisel.target.store.rebuilding import History

_UNDEFINED = re.compile(r"there is no (multi)?class|.* is not defined")
_MOST_USERS = 40
"""Of a class or a multiclass: how many statements are read to see what its casts find."""


def word_at(source: Source, offset: int) -> Span:
    """The identifier at a place or just before it, which may be empty."""
    line = Span(source, offset, offset)
    start = offset - line.column + 1
    for found in re.finditer(r"\w+", line.line_text):
        if start + found.start() <= offset <= start + found.end():
            return Span(source, start + found.start(), start + found.end())
    return line


class NameIndex(Reading):
    def __init__(self, main: str, folders: tuple[str, ...], files: Files, history: History | None) -> None:
        preprocessor = Preprocessor(files, folders, (), history.scans if history else {})
        units = divide(preprocessor.run(main), is_tolerant=True)
        super().__init__(Plan(units, history.summaries if history else {}))
        self.sources = {real_path(each): each for each in preprocessor.sources.values()}
        self.errors: list[tuple[Unit, Diagnostic]] = []
        self._casts: dict[Def, dict[int, None]] = {}
        """The places of the `!cast`s that have found each record."""
        self.read_stale()
        self._summaries = self.summaries()

    def _run(self, unit: Unit) -> None:
        running = len(self._running)
        try:
            super()._run(unit)
        except NviselError as problem:
            self.errors.append((unit, problem.diagnostic))
            del self._running[running:]
            self.defsets.clear()

    def _check_tokens(self, first: int) -> None:
        pass

    def _check_effects(self, is_entangled: bool) -> None:
        pass

    def cast(self, wanted: RecordType, name: Any, environment: Environment, place: int | None = None) -> Def:
        record = super().cast(wanted, name, environment)
        if place is not None:
            self._casts.setdefault(record, {})[place] = None
        return record

    def later_errors(self) -> list[Diagnostic]:
        """Those after the first, but for the ones that may only follow from another."""
        failed = {unit for unit, _ in self.errors}
        broken = {name for unit in failed for _, name in self.outcomes[unit].names}
        found = []
        for unit, diagnostic in self.errors[1:]:
            own = {name for _, name in self.outcomes[unit].names}
            is_sequel = unit.scope in failed or not unit.words.isdisjoint(broken - own)
            if unit in self.plan.edited and not is_sequel and not _UNDEFINED.match(diagnostic.message):
                found.append(diagnostic)
        return found

    def unit_at(self, source: Source, offset: int) -> Unit | None:
        return next(
            (
                unit
                for unit in self.plan.units
                for each in unit.passages
                if each.source is source and each.start <= offset <= each.end
            ),
            None,
        )

    def everything(self) -> Iterator[tuple[str, str]]:
        """Each global name with its keyword, or if it is a record's, with its class."""
        for summary in self._summaries.values():
            yield from summary.records.items()
            yield from ((name, keyword) for keyword, name in summary.names)

    def definitions(self, source: Source, offset: int) -> list[Span]:
        """A record that a `defm` made has the place of its `def`, and then that of each `defm` around it."""
        word, unit = word_at(source, offset), self.unit_at(source, offset)
        if included := re.match(r'\s*include\s+"([^"]+)"', word.line_text):
            return [
                Span(each, 0, 0) for path, each in self.sources.items() if path.endswith("/" + included[1])
            ][:1]
        if unit is None:
            return []
        is_name = word in set(self._occurrences(unit, word.text))
        if is_name and (found := self._declaration(unit, word) or self._globals_named(word.text)):
            return found
        if cast := self._cast_around(word):
            self._evaluate(self._with_users(unit))
            records = [
                record for record, places in self._casts.items() if cast in map(self.tokens.span, places)
            ]
            return [span for record in records for span in _origins(record)]
        return self._field(word.text) if is_name else []

    def references(self, source: Source, offset: int) -> list[Span]:
        """On the name of a `def` or a `defm`, they are those of every record that it makes."""
        word, unit = word_at(source, offset), self.unit_at(source, offset)
        if unit is None or not word.text:
            return []
        if declared := self._declaration(unit, word):
            users = [
                each
                for each in self.plan.units
                if each is unit or (each.scope and _is_inside(each, declared[0]))
            ]
            return [span for each in users for span in self._occurrences(each, word.text)]
        names = {word.text}
        if re.fullmatch(r".*\bdefm?\s[^:{;]*", word.line_text[: word.column - 1]):
            users = self._with_users(unit, len(self.plan.units))
            self.read(users)
            records = (record for each in users for record in self.outcomes[each].records)
            names = {
                record.name for record in records if any(_same_line(each, word) for each in _origins(record))
            } or names
        asking = [unit for unit, summary in self.plan.kept.items() if not names.isdisjoint(summary.lookups)]
        asking += [each for each in self.plan.stale if any(_has_cast(passage) for passage in each.passages)]
        self._evaluate([user for each in asking for user in self._with_users(each)])
        found = [
            span
            for each in self.plan.units
            for name in names & each.words
            for span in self._occurrences(each, name)
        ]
        casts = [place for record, places in self._casts.items() if record.name in names for place in places]
        return found + list(map(self.tokens.span, casts))

    def _globals_named(self, name: str) -> list[Span]:
        self.read(self.makers(name))
        places = [each.places[name] for each in self.outcomes.values() if name in each.places]
        record = self.records.get(name)
        return [*map(self.tokens.span, reversed(places)), *(_origins(record) if record else ())]

    def _occurrences(self, unit: Unit, name: str) -> Iterator[Span]:
        for source, start, end, *_ in unit.passages:
            for found in WORDS.finditer(source.text, start, end):
                if found[1] == name:
                    yield Span(source, *found.span())

    def _declarations(self, unit: Unit, name: str) -> list[Span]:
        """Of a template argument, a field or a variable, as far as the text around them tells."""
        before = re.compile(
            r"(?:!(?:foreach|filter)\(|\b(?!(?:let|defm?|class|multiclass|in|if|then|else)\b)\w+\s|>)\s*\Z"
        )
        return [
            span
            for span in self._occurrences(unit, name)
            if before.search(span.source.text, max(span.start - 80, 0), span.start)
            and span.source.text[span.end : span.end + 80].lstrip()[:1] in tuple("=,;>")
        ]

    def _declaration(self, unit: Unit, word: Span) -> list[Span]:
        """The nearest one before a use, in its statement or in the `let` blocks around it."""
        own = self._declarations(unit, word.text)
        own = own[: bisect_right([each.start for each in own], word.start)]
        is_global = (
            unit.scope is None and own and own[0].line_text.startswith(("defvar", "defset", "deftype"))
        )
        if own and not is_global:
            return own[-1:]
        return self._declaration(unit.scope, word) if unit.scope else []

    def _field(self, name: str) -> list[Span]:
        summaries = self._summaries
        classes = [
            unit
            for unit in self.plan.units
            if unit.tag in summaries and any(keyword == "class" for keyword, _ in summaries[unit.tag].names)
        ]
        found = [span for unit in classes if name in unit.words for span in self._declarations(unit, name)]
        return [span for span in found if span.line_text.rstrip().partition("//")[0].rstrip().endswith(";")]

    def _cast_around(self, word: Span) -> Span | None:
        """The nearest `!cast` before a place whose brackets are still open there."""
        text = word.source.text
        for found in reversed(
            list(re.compile(r"!cast\b").finditer(text, max(word.start - 400, 0), word.end))
        ):
            inside = text[found.end() : word.start]
            if inside.count("(") > inside.count(")") or "(" not in inside:
                return Span(word.source, *found.span())
        return None

    def _with_users(self, unit: Unit, most: int = _MOST_USERS) -> list[Unit]:
        """A statement, and if it defines a class or a multiclass, the later ones that build on that."""
        summaries, found, names = self._summaries, [], set[str]()
        for each in self.plan.units[unit.position :]:
            if each is unit or not names.isdisjoint(each.words):
                found.append(each)
                if each.tag in summaries:
                    names.update(name for keyword, name in summaries[each.tag].names if "class" in keyword)
            if not names or len(found) >= most:
                break
        return found

    def _evaluate(self, units: list[Unit]) -> None:
        self.read(units)
        for unit in dict.fromkeys(units):
            for record in self.outcomes[unit].records:
                for field in record.shape.types:
                    with suppress(NviselError):
                        record.get(field)


def _origins(record: Def) -> list[Span]:
    instantiations = [each.span for each in record.trail if each.span and "multiclass" in each.message]
    return [record.span, *instantiations]


def _has_cast(passage: Passage) -> bool:
    return passage.source.text.find("!cast", passage.start, passage.end) >= 0


def _same_line(first: Span, second: Span) -> bool:
    return first.source is second.source and first.line == second.line


def _is_inside(unit: Unit, declaration: Span) -> bool:
    """Whether a `defvar` of some `let` block around the unit is the declaration."""
    scope = unit.scope
    if scope is None:
        return False
    source, start, end, *_ = scope.passages[0]
    return (source is declaration.source and start <= declaration.start < end) or _is_inside(
        scope, declaration
    )
