"""A position in the token list, and the steps that every part of the parser takes from it."""

from __future__ import annotations

from nvisel.tablegen.faults import Fault
from nvisel.tablegen.lexer import END, is_whole_def, unquote
from nvisel.tablegen.operators import wrap

RESERVED = frozenset(
    {END, "assert", "class", "def", "defm", "defset", "deftype", "defvar", "dump", "foreach", "if", "let"}
    | {"multiclass", "else", "field", "in", "include", "then", "true", "false"}
    | {"bit", "bits", "code", "dag", "int", "list", "string"}
)


def is_identifier(token: str) -> bool:
    """An identifier may start with digits, unless that makes it a number."""
    if token.isidentifier():
        return token.isascii() and token not in RESERVED
    return token[0].isdigit() and token.isascii() and not is_number(token)


def is_number(token: str) -> bool:
    if not token.isascii():
        return False
    if token.startswith("0x"):
        return token[2:3] != "" and token[2] in "0123456789abcdefABCDEF"
    if token.startswith("0b"):
        return token[2:3] in ("0", "1")
    return token.lstrip("+-").isdigit()


def number_value(token: str, place: int) -> int:
    base = {"0x": 16, "0b": 2}.get(token[:2], 10)
    number = int(token, base) if len(token) < 1000 else 1 << 64
    if not -(1 << 63) <= number < 1 << 64:
        raise Fault("this number does not fit in 64 bits", place)
    return wrap(number)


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

    def string(self) -> str:
        """One or more string literals, joined."""
        text = ""
        while (token := self.texts[self.position])[0] == '"':
            if token == '"':
                raise self.unexpected("a string")
            piece = unquote(token)
            if piece is None:
                raise Fault(r"""a string's only escapes are \\, \', \", \t and \n""", self.position)
            text += piece
            self.position += 1
        return text

    def unexpected(self, wanted: str) -> Fault:
        token = self.texts[self.position]
        if token == '"':
            return Fault("this string has no closing quote on its line", self.position)
        if token == END:
            found = "the end of the file"
        else:
            found = "'def'" if is_whole_def(token) else repr(token if len(token) < 40 else token[:37] + "...")
        return Fault(f"expected {wanted}, found {found}", self.position)
