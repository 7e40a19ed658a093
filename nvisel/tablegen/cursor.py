"""A position in the token list, and the steps that every part of the parser takes from it."""

from __future__ import annotations

from nvisel.tablegen.faults import Fault
from nvisel.tablegen.lexer import END, is_whole_def

KEYWORDS = frozenset(
    "assert bit bits class code dag def defm defset deftype defvar dump else false field foreach if in "  # noqa: SIM905
    "include int let list multiclass string then true".split()
)


def is_identifier(token: str) -> bool:
    """An identifier may start with digits, unless that makes it a number."""
    if token.isidentifier():
        return token.isascii() and token not in KEYWORDS
    return token[0].isdigit() and token.isascii() and not is_number(token)


def is_number(token: str) -> bool:
    if not token.isascii():
        return False
    if token.startswith("0x"):
        return token[2:3] != "" and token[2] in "0123456789abcdefABCDEF"
    if token.startswith("0b"):
        return token[2:3] in ("0", "1")
    return token.lstrip("+-").isdigit()


class Cursor:
    def __init__(self, texts: list[str], position: int) -> None:
        self.texts = texts
        self.position = position

    def accept(self, text: str) -> bool:
        if self.texts[self.position] == text:
            self.position += 1
            return True
        return False

    def expect(self, text: str) -> None:
        if self.texts[self.position] != text:
            raise self.unexpected(f"'{text}'")
        self.position += 1

    def identifier(self, what: str) -> str:
        token = self.texts[self.position]
        if not is_identifier(token):
            raise self.unexpected(what)
        self.position += 1
        return token

    def unexpected(self, wanted: str) -> Fault:
        token = self.texts[self.position]
        if token == '"':
            return Fault("this string has no closing quote on its line", self.position)
        if token == END:
            found = "the end of the file"
        else:
            found = "'def'" if is_whole_def(token) else repr(token if len(token) < 40 else token[:37] + "...")
        return Fault(f"expected {wanted}, found {found}", self.position)
