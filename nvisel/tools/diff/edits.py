"""Two descriptions in; the files and lines in which they differ out. Comments and spacing do not count."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import NamedTuple

import attrs

from nvisel.cpp.lexer import COMMENT, QUOTED
from nvisel.diagnostics import Source, Span, note
from nvisel.target.description import Description
from nvisel.tools.findings import Finding

CPP_SUFFIXES = (".cpp", ".h", ".def")
_COMMENT_OR_STRING = re.compile(f"({COMMENT})|{QUOTED}", re.DOTALL)
_TOKEN = re.compile(rf"{QUOTED}|\w+|[-+*/%&|^<>=!:.]+|\S")
_STRUCTURE = re.compile(rf"{COMMENT}|{QUOTED}|([;(\[{{}}\])])", re.DOTALL)


class Hunk(NamedTuple):
    lines: tuple[range, range]
    """In the old file and in the new. A side that has none has the line that follows."""
    span: Span
    """Its first line in the new file; for a deletion, the line that follows."""


class EditedFile(NamedTuple):
    sources: tuple[Source, Source]
    """A side that lacks the file has an empty text."""
    hunks: list[Hunk]


def without_comments(text: str) -> str:
    """At the same offsets."""
    return _COMMENT_OR_STRING.sub(lambda each: re.sub(".", " ", each[0]) if each[1] else each[0], text)


def tokens(code: str) -> str:
    return " ".join(_TOKEN.findall(without_comments(code)))


def _files(description: Description) -> dict[str, str]:
    """By their path from the main file's folder."""
    main, *others = description.inputs
    home = os.path.dirname(os.path.abspath(main))
    return {"": main} | {os.path.relpath(each, home): each for each in reversed(others)}


def _hunks(old: Source, new: Source) -> Iterator[Hunk]:
    numbered = [
        [
            (at, text)
            for at, line in enumerate(without_comments(each.text).split("\n"), 1)
            if (text := line.strip())
        ]
        for each in (old, new)
    ]
    texts = [[text for _, text in side] for side in numbered]
    for kind, *bounds in SequenceMatcher(None, texts[0], texts[1]).get_opcodes():
        before, after = numbered[0][bounds[0] : bounds[1]], numbered[1][bounds[2] : bounds[3]]
        if (
            kind != "equal"
            and len({tokens(" ".join(text for _, text in each)) for each in (before, after)}) > 1
        ):
            (old_line, _), (line, text) = (
                (side[at:] or side[-1:] or [(1, "")])[0]
                for side, at in zip(numbered, bounds[::2], strict=True)
            )
            start = max(new.line_starts[line - 1], new.text.find(text[:1], new.line_starts[line - 1]))
            old_lines = range(old_line, before[-1][0] + 1 if before else old_line + 1)
            new_lines = range(line, after[-1][0] + 1 if after else line + 1)
            yield Hunk((old_lines, new_lines), Span(new, start, start + len(text)))


def _statement_ends(text: str, start: int) -> Iterator[int]:
    depth = 0
    for each in _STRUCTURE.finditer(text, start):
        depth += (each[1] in ("(", "[", "{")) - (each[1] in (")", "]", "}"))
        if depth <= 0 and each[1] in (";", "}"):
            yield each.end()


class Edits:
    def __init__(self, old: Description, new: Description) -> None:
        before, after = _files(old), _files(new)
        shared = {*map(os.path.realpath, before.values())} & {*map(os.path.realpath, after.values())}
        self.files: list[EditedFile] = []
        for key in before | after:
            if os.path.realpath(path := after.get(key) or before[key]) not in shared:
                a, b = (
                    Source.read(each[key]) if key in each else Source(path, "") for each in (before, after)
                )
                if a.text != b.text and (hunks := list(_hunks(a, b))):
                    self.files.append(EditedFile((a, b), hunks))
        self._by_name = {
            os.path.abspath(source.name): (side, each)
            for each in self.files
            for side, source in enumerate(each.sources)
            if source.text
        }
        self._outermost_ends = cache(lambda text: [0, *_statement_ends(text, 0), len(text)])
        self._hunk_within = cache(self._find_hunk)

    def _find_hunk(self, span: Span, is_outermost: bool) -> Hunk | None:
        """The first in the statement that starts at a span, or in the outermost one around that."""
        side, file = self._by_name.get(os.path.abspath(span.source.name), (0, None))
        if not file:
            return None
        source, first = file.sources[side], span.line
        end = next(_statement_ends(source.text, span.start), span.end)
        if is_outermost:
            ends = self._outermost_ends(source.text)
            first = source.line_at(max(each for each in ends if each <= span.start)) + 1
            end = min(each for each in ends if each >= span.start)
        last = source.line_at(end)
        for hunk in file.hunks:
            lines = hunk.lines[side]
            if lines[0] <= last and first <= lines[-1]:
                is_inside = (
                    side and lines[0] < span.line <= lines[-1]
                )  # A long hunk may hold many statements.
                return hunk._replace(span=span) if is_inside else hunk
        return None

    @cached_property
    def _lone(self) -> Hunk | None:
        """The first, if all are in one function or outermost statement."""
        if len(self.files) != 1:
            return None
        first, *_, last = self.files[0].hunks * 2
        ends = self._outermost_ends(first.span.source.text)
        return None if any(first.span.start < each <= last.span.start for each in ends) else first

    def _edit_behind(self, places: Sequence[Span]) -> Span | None:
        hunks = (self._hunk_within(span, is_outermost) for is_outermost in (False, True) for span in places)
        hunk = next(filter(None, hunks), self._lone)
        return hunk.span if hunk else None

    def cause_of(self, places: Iterable[Span | None]) -> Span | None:
        """The changed line that most likely explains what is written at some places, or else the first."""
        known = list(filter(None, places))
        return self._edit_behind(known) or next(iter(known), None)

    def placed(self, finding: Finding, related: Iterable[Span] = ()) -> Finding:
        """At the changed line that most likely explains it. Its own place then becomes a note."""
        own = finding.span
        edit = self._edit_behind(list(filter(None, [own, *(each.span for each in finding.notes), *related])))
        if not edit or (own and (own.source.name, own.line) == (edit.source.name, edit.line)):
            return finding
        notes = [note(f"{finding.subject or 'it'} is defined here", own)] if own else []
        return attrs.evolve(finding, span=edit, notes=(*finding.notes, *notes))
