"""Stretches of preprocessed text in, one list of tokens out.

A token is its own text, and its place is its index in the list. Offsets are found again only when a
span is wanted. Text that is no token comes out as a single character, for the parser to refuse.

In a header, which is a file outside the main file's folder, a `def` with a plain name and no body may
come out as one token. Most of them belong to other targets, and are never split or parsed.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from nvisel.diagnostics import Source, Span, error
from nvisel.tablegen import limits

END = "\0end"
NEXT = "\0next"
"""Follows a statement that is parsed alone, unless it is the last."""

# No group here is possessive or atomic: Python before 3.11.5 matches those wrongly.
COMMENT = r"/\*(?:[^*/]++|\*(?!/)|/(?!\*))*\*/"
SPACE = rf"\s*+(?:(?://[^\n]*+|{COMMENT})\s*+)*"
STRING = r'"[^"\\\n]*+(?:\\[^\n][^"\\\n]*+)*"'
DIRECTIVE = r"\#(?:ifdef|ifndef|else|endif|define)(?=\s|/[/*]|\Z)"
_TOKEN = (
    rf"[,<>:;()=\]{{}}]|[A-Za-z_]\w*+|{STRING}|\[\{{.*?\}}\]|0x[0-9a-fA-F]++|0b[01]++"
    r"|\d++(?=x[0-9a-fA-F]|b[01])|[$!]?\w++|[-+]\d++|\.\.\.|.|\Z"
)


def _arguments(depth: int) -> str:
    """A regex for `<...>` with no brace, comment, directive or `!instances` in it, at most `depth` deep."""
    plain = r'[^<>"{};#/!]*+'
    inner = f"|{_arguments(depth - 1)}" if depth > 1 else ""
    return rf"<{plain}(?:(?:{STRING}|!(?!instances){inner}){plain})*>"


_PARENT = rf"\s*+(?:{_arguments(4)}\s*+)?"
_WHOLE_DEF = rf"def[ ]\s*+[A-Za-z_]\w*+\s*+:(?:\s*+\w++{_PARENT},)*\s*+\w++{_PARENT};"
FLAGS = re.ASCII | re.DOTALL
_TOKENS = re.compile(f"{SPACE}({_TOKEN})", FLAGS)
_HEADER_TOKENS = re.compile(f"{SPACE}({_WHOLE_DEF}|{_TOKEN})", FLAGS)
_DEF_HEAD = re.compile(rf"(\w++){_PARENT}", FLAGS)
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
    """Consecutive tokens of one file. It is scanned again only as far as a span is asked for."""

    __slots__ = ("_ends", "_matches", "anchor", "is_header", "source", "start")

    def __init__(self, source: Source, matches: Iterator[re.Match[str]], anchor: int, start: int) -> None:
        self.source = source
        self.anchor = anchor
        self.start = start
        self.is_header = False
        self._matches = matches
        self._ends: list[int] = []

    def end(self, index: int) -> int:
        if index >= len(self._ends):
            self._ends += map(re.Match.end, islice(self._matches, index + 1 - len(self._ends)))
        return self._ends[index]


class Tokens:
    """All the tokens of one load. A parser starts at some place, and stops at the next END or NEXT."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._runs: list[_Run] = []
        self._firsts: list[int] = []

    def add(self, source: Source, start: int, end: int, whole_defs: bool = False, anchor: int = 0) -> None:
        """`anchor` is the caller's own number for this stretch of text."""
        pattern = _HEADER_TOKENS if whole_defs else _TOKENS
        found = pattern.findall(source.text, start, end)
        while found and not found[-1]:
            found.pop()
        self._append(_Run(source, pattern.finditer(source.text, start, end), anchor, start), found)
        self._runs[-1].is_header = whole_defs
        if len(self.texts) > limits.TOKENS:
            raise error(f"the files hold over {limits.TOKENS:,} tokens", Span(source, start, start))

    def finish(self, source: Source, offset: int, last: str = END) -> None:
        self._append(_Run(source, _TOKENS.finditer(source.text, offset, offset), 0, offset), [last])

    def _append(self, run: _Run, texts: list[str]) -> None:
        self._runs.append(run)
        self._firsts.append(len(self.texts))
        self.texts += texts

    def span(self, place: int) -> Span:
        index = bisect_right(self._firsts, place) - 1
        run, text = self._runs[index], self.texts[place]
        end = run.end(place - self._firsts[index])
        return Span(run.source, end if text in (END, NEXT) else end - len(text), end)

    def anchor(self, place: int) -> tuple[int, int]:
        """The number and the offset of the stretch of text that a token is in."""
        run = self._runs[bisect_right(self._firsts, place) - 1]
        return run.anchor, run.start

    def is_in_header(self, place: int) -> bool:
        return self._runs[bisect_right(self._firsts, place) - 1].is_header

    def split(self, place: int) -> int:
        """Add the tokens of a whole `def` to the list, and return the place of its name."""
        source, start, end = self.span(place)
        first, found = len(self.texts), _TOKENS.findall(self.texts[place])
        found[-1] = END
        self._append(_Run(source, _TOKENS.finditer(source.text, start, end), *self.anchor(place)), found)
        return first + 1
