"""IR text in; its tokens, and a position among them, out.

A token is its own text: `%x`, `@"a b"`, `!7`, `entry:`, `c"..."`, `-1.5e+00`, `(`. The empty token ends the
file. The whole file is split by one regular expression, and a span is made only when asked for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from nvisel.diagnostics import NviselError, Source, Span, error, note

MAX_CHARACTERS = 64 << 20
MAX_NESTING = 100

_STRING_OR_COMMENT = re.compile(r'"[^"]*"?|;[^\n]*(?:\n;[^\n]*)*|/\*(?s:.*?)(?:\*/|\Z)')
_WORD = r"[-+0-9A-Z_a-z.$\\]"
_TOKEN = re.compile(
    rf'[ \t-\r]*(?:[,=()]|[%@!$c]"[^"]*"?:?|(?:[%@!#^]|){_WORD}+(?::|)|"[^"]*"?:?|\S)', re.ASCII
)
"""A token with the space before it. `(?:x|)` is `x?`, and quicker."""


def _blank_comment(match: re.Match[str]) -> str:
    text = match[0]
    return text if text[0] == '"' or (text[0] == "/" and not text.endswith("*/")) else " " * len(text)


def unescape(quoted: str) -> bytes:
    data = quoted.encode("utf-8", "surrogateescape")
    if "\\" not in quoted:
        return data
    return re.sub(rb"\\(?:\\|([0-9A-Fa-f]{2}))", lambda m: bytes([int(m[1] or b"5c", 16)]), data)


def unquote(text: str) -> str:
    """The meaning of a name or a string, which need not be in quotes."""
    return unescape(text[1:-1]).decode("utf-8", "surrogateescape") if text[:1] == '"' else text


def canonical(name: str) -> str:
    """One spelling for `%x` and `%"x"`. But `%"2"` is a name, and `%2` a number."""
    return name[0] + unquote(name[1:]) if name[1:2] == '"' and not name[2:-1].isdigit() else name


class Cursor:
    def __init__(self, source: Source) -> None:
        if len(source.text) > MAX_CHARACTERS:
            raise error(f"'{source.name}' is larger than the limit of {MAX_CHARACTERS >> 20} MiB of IR")
        self.source = source
        spaced = _TOKEN.findall(_STRING_OR_COMMENT.sub(_blank_comment, source.text).rstrip(" \t\n\r\f\v"))
        self.count = len(spaced)
        self.tokens = list(map(str.lstrip, spaced))
        if not all(self.tokens):  # What only Python takes for space is a token, and so an error.
            self.tokens = [token or text[-1] for token, text in zip(self.tokens, spaced, strict=True)]
        self.tokens += [""] * 4
        spaced += [""] * 4
        self.ends = list(accumulate(map(len, spaced)))
        """The offset just past each token."""
        self.at = 0
        self.depth = 0
        if self.tokens[self.count - 1].count('"') == 1:
            raise self.fail("this string has no closing quote", self.count - 1)

    def span(self, first: int, last: int | None = None) -> Span:
        start = self.ends[first] - len(self.tokens[first])
        return tuple.__new__(Span, (self.source, start, self.ends[last or first]))

    def fail(self, message: str, at: int | None = None) -> NviselError:
        return error(message, self.span(self.at if at is None else at))

    def unexpected(self, wanted: str, choices: Iterable[str] = ()) -> NviselError:
        from difflib import get_close_matches
        from unicodedata import name

        token = self.tokens[self.at][:40].partition("\n")[0]
        found = f"'{token}'" if token else "the end of the file"
        if len(token) == 1 and not "!" <= token <= "~":
            found = f"U+{ord(token):04X} {name(token, 'character')}, which only comments and quotes may hold"
        near = [note(f"did you mean '{word}'?") for word in get_close_matches(token, sorted(choices), 1, 0.7)]
        return error(f"expected {wanted}, found {found}", self.span(self.at), near)

    def redefined(self, name: str, at: int, first: Span | None) -> NviselError:
        return error(
            f"'{name}' is defined twice", self.span(at), [note("first here", first)] if first else []
        )

    def peek(self) -> str:
        return self.tokens[self.at]

    def take(self) -> str:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] == token:
            self.at += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.unexpected(f"'{token}'")
        self.at += 1

    def one_of(self, words: frozenset[str], what: str) -> str:
        if self.tokens[self.at] not in words:
            raise self.unexpected(what, words)
        return self.take()

    def number(self, bits: int = 64) -> int:
        token = self.tokens[self.at]
        if not (token.isdigit() and token.isascii()):
            raise self.unexpected("a number")
        if len(token) > 40 or int(token) >> bits:
            raise self.fail(f"this number does not fit in {bits} bits")
        self.at += 1
        return int(token)

    def string(self) -> str:
        token = self.tokens[self.at]
        if token[:1] != '"' or token[-1] != '"':
            raise self.unexpected("a string")
        return unquote(self.take())

    def items(self, closer: str) -> Iterator[None]:
        """Yield once for each item of a list with commas, then step over its closing token."""
        if self.accept(closer):
            return
        yield
        while self.tokens[self.at] == ",":
            self.at += 1
            yield
        if not self.accept(closer):
            raise self.unexpected(f"',' or '{closer}'")

    def skip_brackets(self) -> str:
        """Step over `( ... )`, and give what is inside as text."""
        start, depth = self.at, 1
        self.expect("(")
        while depth:
            if not self.peek():
                raise self.fail("this '(' is never closed", start)
            depth += {"(": 1, ")": -1}.get(self.take(), 0)
        return " ".join(self.tokens[start + 1 : self.at - 1]).replace(" ,", ",")

    def positions(self, token: str) -> Iterator[int]:
        at = -1
        for _ in range(self.tokens.count(token) if token in self.source.text else 0):
            at = self.tokens.index(token, at + 1)
            yield at

    def descend(self) -> None:
        """Enter something nested. The caller takes one from `depth` on leaving it."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.fail(f"this is nested deeper than the limit of {MAX_NESTING} levels")
