"""Files in, one list of tokens out, with includes spliced in and the preprocessor applied.

A token is its own text, and its place is its index in the list. Offsets are found again only when a
span is wanted. Text that is no token comes out as a single character, for the parser to refuse.

In a header, which is a file outside the main file's folder, a `def` with a plain name and no body may
come out as one token. Most of them belong to other targets, and are never split or parsed.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice

from nvisel.diagnostics import Source, Span, error, note
from nvisel.tablegen import limits

END = "\0end"

# No group here is possessive or atomic: Python before 3.11.5 matches those wrongly.
_PLAIN_COMMENT = r"/\*(?:[^*/]++|\*(?!/)|/(?!\*))*\*/"
_SPACE = rf"\s*+(?:(?://[^\n]*+|{_PLAIN_COMMENT})\s*+)*"
_STRING = r'"[^"\\\n]*+(?:\\[^\n][^"\\\n]*+)*"'
_DIRECTIVE = r"\#(ifdef|ifndef|else|endif|define)(?=\s|/[/*]|\Z)"
# What the one regex cannot do takes the rest of the file as its token, which ends the scan there.
_STOP = r"(?:include\b|\#(?:ifdef|ifndef|else|endif|define)(?=\s|/[/*]|\Z)|/\*|\[\{).*"
_TOKEN = (
    rf"[,<>:;()=\]{{}}]|[A-Za-hj-z_]\w*+|{_STRING}|\[\{{.*?\}}\]|{_STOP}|0x[0-9a-fA-F]++|0b[01]++"
    r"|\d++(?=x[0-9a-fA-F]|b[01])|[$!]?\w++|[-+]\d++|\.\.\.|.|\Z"
)


def _arguments(depth: int) -> str:
    """A regex for `<...>` with no brace, comment, directive or `!instances` in it, at most `depth` deep."""
    plain = r'[^<>"{};#/!]*+'
    inner = f"|{_arguments(depth - 1)}" if depth > 1 else ""
    return rf"<{plain}(?:(?:{_STRING}|!(?!instances){inner}){plain})*>"


_PARENT = rf"\s*+(?:{_arguments(4)}\s*+)?"
_WHOLE_DEF = rf"def[ ]\s*+[A-Za-z_]\w*+\s*+:(?:\s*+\w++{_PARENT},)*\s*+\w++{_PARENT};"
_FLAGS = re.ASCII | re.DOTALL
_TOKENS = re.compile(f"{_SPACE}({_TOKEN})", _FLAGS)
_HEADER_TOKENS = re.compile(f"{_SPACE}({_WHOLE_DEF}|{_TOKEN})", _FLAGS)
_DEF_HEAD = re.compile(rf"(\w++){_PARENT}", _FLAGS)
_STOPPED = re.compile(rf"include\b|{_DIRECTIVE}|/\*|\[\{{(?!.*\}}\])", _FLAGS)
_ESCAPES = {"\\": "\\", "'": "'", '"': '"', "t": "\t", "n": "\n"}


def is_whole_def(token: str) -> bool:
    return token.startswith("def ")


def def_head(token: str) -> list[str]:
    """The name of a whole `def`, then those of its parent classes."""
    return _DEF_HEAD.findall(token, 4)


def unquote(token: str) -> str | None:
    """The value of a string literal, or None if it has an unknown escape."""
    if "\\" not in token:
        return token[1:-1]
    try:
        return re.sub(r"\\(.)", lambda found: _ESCAPES[found[1]], token[1:-1])
    except KeyError:
        return None


class _Run:
    """Consecutive tokens that one scan found in one file. It is scanned again only as far as is asked."""

    __slots__ = ("_ends", "_matches", "source")

    def __init__(self, source: Source, pattern: re.Pattern[str], start: int) -> None:
        self.source = source
        self._matches = map(re.Match.end, pattern.finditer(source.text, start))
        self._ends: list[int] = []

    def end(self, index: int) -> int:
        if index >= len(self._ends):
            self._ends += islice(self._matches, index + 1 - len(self._ends))
        return self._ends[index]


class Tokens:
    """The tokens of a file and of all that it includes, followed by END."""

    def __init__(
        self, path: str, include_dirs: Iterable[str], defines: Iterable[str], whole_defs: bool
    ) -> None:
        self.texts: list[str] = []
        self.sources: dict[str, Source] = {}
        self.absent: dict[str, None] = {}
        self._runs: list[_Run] = []
        self._firsts: list[int] = []
        self._folder = os.path.dirname(path)
        self._include_dirs = tuple(include_dirs)
        self._macros = set(defines)
        self._whole_defs = whole_defs
        self._directives = 0
        for macro in self._macros:
            if not (macro.isascii() and macro.isidentifier()):
                raise error(f"'{macro}' is not a valid macro name")
        main = self._read(path)
        self._scan_file(main, ())
        self._add(_Run(main, _TOKENS, len(main.text)), [END])

    def span(self, place: int) -> Span:
        index = bisect_right(self._firsts, place) - 1
        run = self._runs[index]
        end = run.end(place - self._firsts[index])
        return Span(run.source, end if self.texts[place] == END else end - len(self.texts[place]), end)

    def split(self, place: int) -> int:
        """Add the tokens of a whole `def` to the list, and return the place of its name."""
        source, start, _ = self.span(place)
        first = len(self.texts)
        found = _TOKENS.findall(self.texts[place])
        found[-1] = END
        self._add(_Run(source, _TOKENS, start), found)
        return first + 1

    def _add(self, run: _Run, texts: list[str]) -> None:
        if texts:
            self._runs.append(run)
            self._firsts.append(len(self.texts))
            self.texts += texts

    def _read(self, path: str) -> Source:
        if path not in self.sources:
            self.sources[path] = Source.read(path)
        return self.sources[path]

    def _scan_file(self, source: Source, includers: tuple[Span, ...]) -> None:
        text = source.text
        is_header = self._whole_defs and _folder_of(source.name) != os.path.abspath(self._folder)
        pattern = _HEADER_TOKENS if is_header else _TOKENS
        conditions: list[Span] = []
        offset = 0
        while True:
            found = pattern.findall(text, offset)
            while found and not found[-1]:
                found.pop()
            stop = _STOPPED.match(found[-1]) if found else None
            end = len(text) - len(found.pop()) if stop else len(text)
            self._add(_Run(source, pattern, offset), found)
            if len(self.texts) > limits.TOKENS:
                raise error(f"the files hold over {limits.TOKENS:,} tokens", Span(source, offset, offset))
            if not stop:
                break
            offset = self._handle_stop(Span(source, end, end + stop.end()), conditions, includers)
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
            self._add(_Run(source, re.compile("#"), stop.start), ["#"])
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
        found = re.compile(f"{_SPACE}({_STRING})").match(source.text, keyword.end)
        name = found and unquote(found[1])
        if not found or not name:
            raise error("expected a file name in quotes after 'include'", keyword)
        span = Span(source, *found.span(1))
        # llvm-tblgen has no rule for the main file's folder, but LLVM's build always passes it with -I.
        folders = dict.fromkeys(["", *self._include_dirs, self._folder])
        for path in (os.path.join(folder, name) for folder in folders):
            if os.path.isfile(path):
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
    pattern = re.compile(_DIRECTIVE)
    while offset := source.text.find("\n", offset) + 1:
        offset = _skip_blanks(source, offset)
        found = pattern.match(source.text, offset)
        if found and found[1] != "define":
            directive = Span(source, *found.span())
            closes = len(conditions) == depth and found[1] in ("else", "endif")
            _track_condition(directive, conditions)
            offset, _ = _directive_operand(directive)
            if closes:
                return offset
    return len(source.text)
