"""Follows includes and applies `#ifdef`: a main file in, the passages of text to parse out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from nvisel.diagnostics import Source, Span, error, note
from nvisel.files import Files, digest
from nvisel.tablegen import limits
from nvisel.tablegen.lexer import DIRECTIVE, SPACE, STRING, unquote
from nvisel.tablegen.splitter import BETWEEN, MORE, Scan, State, scan

Scans = dict[tuple[str, int, State, bool], Scan]
"""By the digest of a file's text, and the other arguments of the scan."""


class Passage(NamedTuple):
    """A piece, as the splitter finds them, of some file."""

    source: Source
    start: int
    end: int
    kind: int
    digest: int
    is_header: bool
    """Whether the file is outside the main file's folder."""


class Preprocessor:
    def __init__(
        self, files: Files, include_dirs: Iterable[str], defines: Iterable[str], known: Scans
    ) -> None:
        self.passages: list[Passage] = []
        self.sources: dict[str, Source] = {}
        self.absent: dict[str, None] = {}
        """Every path at which an include looked and found no file."""
        self.scans: Scans = {}
        self._files = files
        self._include_dirs = tuple(include_dirs)
        self._macros = set(defines)
        self._known = known
        self._state = BETWEEN
        self._directives = 0
        for macro in self._macros:
            if not (macro.isascii() and macro.isidentifier()):
                raise error(f"'{macro}' is not a valid macro name")

    def run(self, path: str) -> list[Passage]:
        self._folder = os.path.dirname(path)
        self._scan_file(self._read(path), ())
        return self.passages

    def _read(self, path: str) -> Source:
        if path not in self.sources:
            self.sources[path] = self._files.read(path)
        return self.sources[path]

    def _scan_file(self, source: Source, includers: tuple[Span, ...]) -> None:
        is_header = _folder_of(source.name) != os.path.abspath(self._folder)
        conditions: list[Span] = []
        offset = 0
        while True:
            key = digest(source), offset, self._state, is_header
            found = self.scans.get(key) or self._known.get(key) or scan(source.text, *key[1:])
            pieces, start, end, self._state = self.scans[key] = found
            self.passages += [Passage(source, *piece, is_header) for piece in pieces]
            if len(self.passages) > limits.STATEMENTS:
                message = f"the files hold over {limits.STATEMENTS:,} top-level statements"
                raise error(message, Span(source, offset, offset))
            if start == end:
                break
            offset = self._handle_stop(Span(source, start, end), conditions, includers)
        if conditions:
            raise error("this conditional has no #endif in its file", conditions[-1])

    def _handle_stop(self, stop: Span, conditions: list[Span], includers: tuple[Span, ...]) -> int:
        """Deal with what ended a scan, and return the offset at which the next one starts."""
        source = stop.source
        self._directives += 1
        if self._directives > limits.DIRECTIVES:
            raise error(f"the files hold over {limits.DIRECTIVES:,} includes and directives", stop)
        if stop.text == "[{":
            raise error("this code block is never closed", stop)
        if stop.text == "/*":
            return _skip_comment(source, stop.start)
        if stop.text == "include":
            return self._include(stop, includers)
        before = stop.line_text[: stop.column - 1].strip()
        if before and not (before.endswith("*/") and (before.startswith("/*") or "/*" not in before)):
            self.passages.append(Passage(source, stop.start, stop.start + 1, MORE, 0, False))
            self._state = self._state[0], True
            return stop.start + 1
        offset, is_live = self._directive(stop, conditions)
        return offset if is_live else _skip_dead_lines(source, offset, conditions)

    def _directive(self, directive: Span, conditions: list[Span]) -> tuple[int, bool]:
        """Apply a preprocessor line. Return where it ends, and whether the text after it counts."""
        word = directive.text
        offset, macro = _directive_operand(directive)
        if word == "#define":
            self._macros.add(macro)
            return offset, True
        _track_condition(directive, conditions)
        if word in ("#else", "#endif"):
            return offset, word == "#endif"
        return offset, (macro in self._macros) == (word == "#ifdef")

    def _include(self, keyword: Span, includers: tuple[Span, ...]) -> int:
        source = keyword.source
        found = re.compile(f"{SPACE}({STRING})").match(source.text, keyword.end)
        name = found and unquote(found[1])
        if not found or not name:
            raise error("expected a file name in quotes after 'include'", keyword)
        span = Span(source, *found.span(1))
        # llvm-tblgen has no rule for the main file's folder, but LLVM's build always passes it with -I.
        folders = dict.fromkeys(["", *self._include_dirs, self._folder])
        for path in (os.path.join(folder, name) for folder in folders):
            if self._files.exists(path):
                break
            self.absent[path] = None
        else:
            looked = ", ".join(dict.fromkeys(f"'{os.path.abspath(folder)}'" for folder in folders))
            raise error(f"cannot find include file '{name}'", span, [note(f"looked in {looked}")])
        if len(includers) >= limits.INCLUDE_DEPTH:
            chain = [note("included from here", each) for each in dict.fromkeys(includers) if each != span]
            raise error(f"includes form a cycle, or nest over {limits.INCLUDE_DEPTH} deep", span, chain[:5])
        self._scan_file(self._read(path), (span, *includers))
        return span.end


def _folder_of(path: str) -> str:
    return os.path.dirname(os.path.abspath(path))


def _skip_comment(source: Source, start: int) -> int:
    """The end of a block comment, which may hold others."""
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(source.text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise error("this comment is never closed", Span(source, start, start + 2))


def _skip_blanks(source: Source, offset: int) -> int:
    """Skip spaces and block comments, but not the end of the line."""
    text = source.text
    while text.startswith((" ", "\t", "/*"), offset):
        offset = _skip_comment(source, offset) if text[offset] == "/" else offset + 1
    return offset


def _directive_operand(directive: Span) -> tuple[int, str]:
    """Where a preprocessor line ends, and the macro that it names, if it takes one."""
    source, _, offset = directive
    macro = ""
    if directive.text not in ("#else", "#endif"):
        found = re.compile(r"[ \t]*([A-Za-z_]\w*)", re.ASCII).match(source.text, offset)
        if not found:
            raise error(f"expected a macro name after {directive.text}", directive)
        offset, macro = found.end(), found[1]
    offset = _skip_blanks(source, offset)
    if offset < len(source.text) and not source.text.startswith(("\n", "//"), offset):
        raise error(f"only a comment may follow {directive.text}", Span(source, offset, offset + 1))
    return offset, macro


def _track_condition(directive: Span, conditions: list[Span]) -> None:
    """Keep the latest directive of each open conditional."""
    word = directive.text
    if word in ("#else", "#endif"):
        if not conditions:
            raise error(f"{word} has no #ifdef or #ifndef before it", directive)
        previous = conditions.pop()
        if word == previous.text:
            raise error("a conditional has a second #else", directive, [note("the first is here", previous)])
    if word != "#endif":
        conditions.append(directive)


def _skip_dead_lines(source: Source, offset: int, conditions: list[Span]) -> int:
    """Skip to the end of the #else or #endif that closes the innermost conditional."""
    depth = len(conditions)
    pattern = re.compile(DIRECTIVE)
    while offset := source.text.find("\n", offset) + 1:
        offset = _skip_blanks(source, offset)
        found = pattern.match(source.text, offset)
        if found and found[0] != "#define":
            directive = Span(source, *found.span())
            closes = len(conditions) == depth and found[0] in ("#else", "#endif")
            _track_condition(directive, conditions)
            offset, _ = _directive_operand(directive)
            if closes:
                return offset
    return len(source.text)
