"""PTX text in; a cursor over its tokens out, which also reads constant expressions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import TypeVar

from nvisel.diagnostics import NviselError, Source, Span, error

T = TypeVar("T")

_TOKEN = re.compile(
    r"""(//[^\n]*|/\*.*?\*/)
    | [A-Za-z_$%][\w$]* | \.\w+(?:::\w+)* | \d+(?:\.\d*)?[eE][-+]?\d+\b | \d+\.\d* | \d\w*
    | "(?:[^"\\\n]|\\.)*" | << | >> | /\* | \S""",
    re.X | re.S | re.A,
)
_INTEGER = re.compile(r"(?:(0[xX][0-9a-fA-F]{1,32}|0[bB][01]{1,128}|[1-9]\d{0,39})|(0[0-7]{0,43}))U?")
_DEEPEST = 100


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, lambda left, right: left << (right & 63)),
    ">>": (4, lambda left, right: left >> (right & 63)),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _quotient),
}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}


class PtxCursor:
    """`word` is the next token, and is empty at the end of the text."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._matches = (match for match in _TOKEN.finditer(source.text) if not match.lastindex)
        self.word, self.start, self._last_end, self._depth = "", 0, 0, 0
        self.take()

    def take(self) -> str:
        word, self._last_end = self.word, self.start + len(self.word)
        match = next(self._matches, None)
        self.word, self.start = (match[0], match.start()) if match else ("", self._last_end)
        if self.word == "/*":
            raise error("this comment has no end", self.here())
        return word

    def here(self) -> Span:
        return Span(self.source, self.start, self.start + len(self.word))

    def since(self, start: int) -> Span:
        return Span(self.source, start, self._last_end)

    def expected(self, what: str) -> NviselError:
        found = f"'{self.word[:40]}'" if self.word else "the end of the text"
        return error(f"expected {what}, but found {found}", self.here())

    def accept(self, word: str) -> bool:
        return self.word == word and bool(self.take())

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.expected(f"'{word}'")

    @property
    def at_name(self) -> bool:
        return self.word[:1].isalpha() or self.word.startswith(("_", "$", "%"))

    def name(self) -> str:
        if not self.at_name:
            raise self.expected("a name")
        return self.take()

    def skip_line(self) -> None:
        end = self.source.text.find("\n", self.start)
        while self.word and (self.start < end or end < 0):
            self.take()

    def skip_past(self, word: str) -> None:
        while self.word and self.word != word:
            self.take()
        self.expect(word)

    def nested(self, read: Callable[[], T]) -> T:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise error(f"nested more than {_DEEPEST} deep", self.here())
        result = read()
        self._depth -= 1
        return result

    def separated(self, read: Callable[[], T], closer: str) -> tuple[T, ...]:
        """Items with commas between them, and the token that closes the list."""
        items = [] if self.word == closer else [read()]
        while self.accept(","):
            items.append(read())
        self.expect(closer)
        return tuple(items)

    def integer(self, left: int | None = None, above: int = 0) -> int:
        """A constant expression. `left` is its first term, if that has been read."""
        value = self.term() if left is None else left
        while self.word in _BINARY and _BINARY[self.word][0] > above:
            place, (level, apply) = self.here(), _BINARY[self.take()]
            right = self.integer(None, level)
            if apply is _quotient and not right:
                raise error("division by zero", place)
            value = (apply(value, right) + 2**63) % 2**64 - 2**63
        return value

    def term(self) -> int:
        if self.word in _UNARY:
            return _UNARY[self.take()](self.nested(self.term))
        if self.accept("("):
            value = self.nested(self.integer)
            self.expect(")")
            return value
        if self.accept("WARP_SZ"):
            return 32
        if not (match := _INTEGER.fullmatch(self.word)):
            raise self.expected("an integer")
        self.take()
        return int(match[1], 0) if match[1] else int(match[2], 8)
