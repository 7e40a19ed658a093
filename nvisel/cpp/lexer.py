"""C++ text in, tokens out, one at a time, so that one function of a long file costs only its own text.

A qualified name is one token, without `llvm::` or white space. So is a whole line of the preprocessor.
"""

from __future__ import annotations

import re

COMMENT = r"//[^\n]*|/\*.*?\*/"
QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'"""
DIRECTIVE = r"\#(?:[^\n\\]|\\.)*"
TOKEN = re.compile(
    rf"""(?:\s|{COMMENT})*
    ( [A-Za-z_]\w*(?:\s*::\s*~?[A-Za-z_]\w*)* | \.?\d(?:[eEpP][-+]|[\w.'])* | {QUOTED} | {DIRECTIVE}
    | -> | \+\+ | -- | && | \|\| | :: | (?:<<|>>|[-+*/%&|^<>=!])=? | . | \Z )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\", '"': '"', "'": "'"}

Mark = tuple[str, int, int, int]


class CppError(Exception):
    """Something at these offsets of the text cannot be interpreted."""

    def __init__(self, what: str, start: int, end: int) -> None:
        self.what = what
        self.start = start
        self.end = end


def without(text: str, ranges: list[tuple[int, int]]) -> str:
    """The text with these ranges blanked by spaces, so that offsets do not change."""
    pieces: list[str] = []
    at = 0
    for start, end in ranges:
        pieces += text[at:start], " " * (end - start)
        at = end
    return "".join(pieces) + text[at:]


class Lexer:
    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self.token = ""
        self.start = self.end = self.previous_end = offset
        self.advance()

    def advance(self) -> str:
        passed, self.previous_end = self.token, self.end
        found = TOKEN.match(self.text, self.end)
        assert found
        token = found[1]
        if "::" in token and token[0] != '"':
            token = "".join(token.split()).removeprefix("llvm::")
        self.token = token
        self.start, self.end = found.span(1)
        return passed

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected()

    def unexpected(self) -> CppError:
        what = f"the syntax at '{self.token.splitlines()[0]}'" if self.token else "C++ that ends here"
        return CppError(what, self.start, self.end)

    def at_name(self) -> bool:
        return self.token[:1].isidentifier()

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected()
        return self.advance()

    def quoted(self) -> str:
        """The characters of a string or a character literal."""
        start, end, body = self.start, self.end, self.advance()[1:-1]
        try:
            return re.sub(r"\\(0\d|.)", lambda escape: _ESCAPES[escape[1]], body) if "\\" in body else body
        except KeyError:
            raise CppError("an escape in this literal", start, end) from None

    def mark(self) -> Mark:
        return self.token, self.start, self.end, self.previous_end

    def rewind(self, mark: Mark) -> None:
        self.token, self.start, self.end, self.previous_end = mark

    def skip_group(self) -> None:
        """From an opening bracket to just after the one that closes it."""
        opener, depth = self.token, 0
        brackets = rf"{COMMENT}|{QUOTED}|\d[\w']*|(\{opener})|(\{_CLOSERS[opener]})"
        for found in re.compile(brackets, re.DOTALL).finditer(self.text, self.start):
            if found.lastindex:
                depth += 1 if found.lastindex == 1 else -1
                if not depth:
                    self.end = found.end()
                    self.advance()
                    return
        raise CppError(f"a '{opener}' that is never closed", self.start, self.end)
