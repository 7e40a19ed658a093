"""Directives and an input in; the directives that do not hold out.

Labels divide the input into blocks. Within a block, each directive is looked for after the one before it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import groupby, islice

from nvisel.diagnostics import NviselError, Source, Span, error, note
from nvisel.testing.filecheck.directives import NEWLINES_BEFORE, Directive, Piece
from nvisel.testing.filecheck.options import CheckOptions
from nvisel.testing.filecheck.regexes import longest

_LINES_COMPARED = 60
_EMPTY_LINE = re.compile(r"\n$", re.MULTILINE)


def _distance(newlines: int) -> str:
    return {0: "on the same line", 1: "on the next line"}.get(newlines, f"{newlines} lines further on")


class Matcher:
    def __init__(self, options: CheckOptions, subject: Source, everywhere: list[Directive]) -> None:
        self._switches, self._subject, self._everywhere = options.switches, subject, everywhere
        self._strings = dict(options.variables)
        self._numbers: dict[str, int] = {}

    def failures(self, directives: Sequence[Directive]) -> Iterator[NviselError]:
        start, first = 0, 0
        for last in [at for at, each in enumerate(directives) if each.kind == "LABEL"] + [len(directives)]:
            end = len(self._subject.text)
            try:
                end = self._expect(directives[last], start, end)[1] if last < len(directives) else end
            except NviselError as problem:
                yield problem
                return
            if first and "enable-var-scope" in self._switches:
                self._strings = {name: text for name, text in self._strings.items() if name[0] == "$"}
            try:
                self._check_block(directives[first : last + 1], start, end, is_last=last == len(directives))
            except NviselError as problem:
                yield problem
            start, first = end, last + 1

    def _check_block(self, directives: Sequence[Directive], position: int, end: int, is_last: bool) -> None:
        excluded = self._everywhere
        for kind, group in groupby(directives, key=lambda each: each.kind):
            if kind == "NOT":
                excluded = [*excluded, *group]
            elif kind == "DAG":
                start, after = self._match_unordered(list(group), position, end)
                self._exclude(excluded, position, start)
                position, excluded = after, []
            else:
                for directive in group:
                    start, after = self._match_in_order(directive, position, end)
                    self._exclude(excluded, position, start)
                    position, excluded = after, self._everywhere
        if is_last:
            self._exclude(excluded, position, end)

    def _match_in_order(self, directive: Directive, position: int, end: int) -> tuple[int, int]:
        start, after = self._expect(directive, position, end)
        for _ in range(directive.repeats - 1):
            after = self._expect(directive, after, end)[1]
        wanted = NEWLINES_BEFORE.get(directive.kind)
        newlines = self._subject.text.count("\n", position, start)
        if wanted is not None and wanted != newlines:
            notes = [
                note("it matches here", Span(self._subject, start, after)),
                note("the match before it ends here", Span(self._subject, position, position)),
            ]
            message = f"{directive.name}: it matches {_distance(newlines)}, not {_distance(wanted)}"
            raise error(message, directive.span, notes)
        return start, after

    def _match_unordered(self, group: Sequence[Directive], position: int, end: int) -> tuple[int, int]:
        taken: list[tuple[int, int]] = []
        for directive in group:
            start, after = self._expect(directive, position, end)
            while "allow-deprecated-dag-overlap" not in self._switches and (
                clashes := [other for other in taken if other[0] < after and start < other[1]]
            ):
                start, after = self._expect(directive, min(clashes)[1], end)
            taken.append((start, after))
        return min(taken)[0], max(after for _, after in taken)

    def _exclude(self, directives: Sequence[Directive], start: int, end: int) -> None:
        for directive in directives:
            if found := self._search(directive, start, end):
                notes = [note("it matches here", Span(self._subject, *found))]
                raise error(f"{directive.name}: excluded string found in input", directive.span, notes)

    def _expect(self, directive: Directive, start: int, end: int) -> tuple[int, int]:
        if found := self._search(directive, start, end):
            return found
        text = self._subject.text
        start += text.startswith("\n", start)
        notes = [note("the search starts here", Span(self._subject, start, start))]
        nearby = islice(re.compile(r"\S.*").finditer(text, start, end), _LINES_COMPARED)
        lines = {line[0]: line.span() for line in reversed(list(nearby))}
        for line in get_close_matches(directive.span.text, lines, n=1, cutoff=0.3):
            notes.append(note("this line comes nearest", Span(self._subject, *lines[line])))
        raise error(f"{directive.name}: expected string not found in input", directive.span, notes)

    def _search(self, directive: Directive, start: int, end: int) -> tuple[int, int] | None:
        """Where a directive first matches. Its variables are then set."""
        text, pieces, ignores_case = self._subject.text, directive.pieces, "ignore-case" in self._switches
        if directive.kind == "EMPTY":
            empty = _EMPTY_LINE.search(text, start, end)
            return empty and (empty.end(), empty.end())
        if len(pieces) == 1 and not ignores_case:  # Finding text costs far less than compiling for it.
            at = text.find(pieces[0].text, start, end)
            return None if at < 0 else (at, at + len(pieces[0].text))
        try:
            regexes = [self._regex(piece, pieces[:index]) for index, piece in enumerate(pieces)]
        except (KeyError, ValueError) as problem:
            why = f"{problem} is not defined" if isinstance(problem, KeyError) else problem
            raise error(f"{directive.name}: {why}", directive.span) from None
        if not any(regexes) and not any(each.defines for each in pieces):
            return None  # Only empty variables are left, and an empty expression matches nothing.
        flags = re.MULTILINE | re.ASCII | (re.IGNORECASE if ignores_case else re.NOFLAG)
        # To FileCheck, a line also starts where the search does.
        match = re.search("".join([f"({each})" for each in regexes]), text[start:end], flags)
        if not match:
            return None
        if any(re.search(r"\||\(\?:[^$]|^\\\d", each) for each in regexes):
            # Without a choice, a group or a back-reference, the greedy match is the longest.
            match = longest(regexes, match)
        for piece, found in zip(pieces, match.groups(), strict=True):
            if piece.defines and piece.kind == "sum":
                self._numbers[piece.defines] = int(found)
            elif piece.defines:
                self._strings[piece.defines] = found
        return start + match.start(), start + match.end()

    def _regex(self, piece: Piece, earlier: Sequence[Piece]) -> str:
        if piece.kind == "variable":
            groups = [
                at + 1 for at, each in enumerate(earlier) if each.defines == piece.text and each.kind != "sum"
            ]
            return rf"\{groups[-1]}" if groups else re.escape(self._strings[piece.text])
        if piece.kind == "sum" and piece.text:
            terms = re.findall(r"([+-]?)\s*([$\w]+)", piece.text)
            total = sum(
                int(f"{sign}{name if name.isdigit() else self._numbers[name]}") for sign, name in terms
            )
            if total < 0:
                raise ValueError(f"{piece.text} is negative")
            return str(total)
        return {"sum": "[0-9]+", "regex": piece.text}.get(piece.kind, re.escape(piece.text))
