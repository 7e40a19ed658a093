"""A C++ file in, what it declares out: each function, constant, type and enumerator, by its qualified name.

Bodies are skipped, not parsed. `llvm::` and unnamed namespaces are left out of names. Conditions of the
preprocessor are decided as in a release build; what stands under one that cannot be decided is marked.
"""

from __future__ import annotations

import re
from itertools import pairwise

from nvisel.cpp.lexer import COMMENT, DIRECTIVE, QUOTED, CppError, Lexer, without

Declaration = tuple[str, int, int, int]
"""Its kind, and the offsets of its start, its name and its end. An enumerator starts with its enumeration.

The kinds are function, prototype, variable, alias, enum and enumerator, or else why it cannot be used.
"""
Outline = tuple[dict[str, list[Declaration]], list[str], list[tuple[int, int]]]
"""The declarations by name, the namespaces that it uses, and the ranges that the preprocessor removes."""

_LINES = re.compile(rf"{COMMENT}|{QUOTED}|^[ \t]*({DIRECTIVE})", re.DOTALL | re.MULTILINE)
_CLASS_KEYS = ("class", "struct", "union")


def _decide(word: str, condition: str, defined: dict[str, int], following: str) -> bool | None:
    if word in ("if", "elif") and (test := re.fullmatch(r"(!?) ?defined ?\(? ?(\w+) ?\)?", condition)):
        word, condition = "ifndef" if test[1] else "ifdef", test[2]
    if word in ("if", "elif"):
        return {"true": True, "false": False}.get(
            condition, int(condition) != 0 if condition.isdigit() else None
        )
    if condition in defined or condition == "NDEBUG":
        return word == "ifdef"
    is_guard = word == "ifndef" and following.split()[:2] == ["define", condition]
    return is_guard or None


def _preprocess(text: str) -> tuple[list[tuple[int, int]], dict[str, int]]:
    """The ranges to remove, and where each macro is defined. Undecided conditions and includes stay."""
    lines = [(*each.span(1), re.sub(COMMENT, " ", each[1][1:])) for each in _LINES.finditer(text) if each[1]]
    removed: list[tuple[int, int]] = []
    defined: dict[str, int] = {}
    states: list[str] = []  # Each open condition is on, waiting for an arm to take, done, or undecided.
    for (start, end, line), (until, _, following) in pairwise([*lines, (len(text), 0, "")]):
        word, condition = re.findall(r"\s*(\w*)(.*)", " ".join(line.split()))[0]
        state = states[-1] if states else ""
        if word in ("if", "ifdef", "ifndef"):
            state = "done" if {"waiting", "done"} & {*states} else "waiting"
            states.append(state)
        if word in ("if", "ifdef", "ifndef", "elif", "else") and states and state != "undecided":
            verdict = word == "else" or _decide(word, condition.strip(), defined, following)
            chosen = {True: "on", False: "waiting", None: "undecided"}[verdict]
            state = states[-1] = chosen if state == "waiting" else "done"
        elif word == "endif" and states:
            states.pop()
        is_live = not {"waiting", "done"} & {*states}
        if word == "define" and is_live:
            defined[re.findall(r"\s*(\w*)", condition)[0]] = start
        is_conditional = word.startswith(("if", "el", "endif"))
        if not is_live or not (word == "include" or (is_conditional and state == "undecided")):
            removed.append((start, end if is_live else until))
    return removed, defined


class _Reader(Lexer):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.declarations: dict[str, list[Declaration]] = {}
        self.namespaces: list[str] = []
        self.undecided = 0

    def add(self, name: str, kind: str, start: int, at: int) -> None:
        kind = "under a condition of the preprocessor" if self.undecided else kind
        self.declarations.setdefault(name, []).append((kind, start, at, self.previous_end))

    def members(self, prefix: str) -> None:
        """Up to the end of the file, or past the brace that closes a namespace or a class."""
        while self.token and not self.accept("}"):
            if self.token.startswith("#"):
                word = self.advance()[1:].lstrip()
                self.undecided += word.startswith(("if", "elif")) and (word[0] == "i" or not self.undecided)
                self.undecided -= word.startswith("endif")
            elif self.token in (";", ":", "public", "private", "protected"):
                self.advance()
            elif self.accept("namespace"):
                name = self.advance() if self.at_name() else ""
                if self.accept("{"):
                    self.members(prefix if name in ("", "llvm") else f"{prefix}{name}::")
                else:
                    self.head()
            else:
                self.declaration(prefix)

    def head(self) -> list[tuple[str, int]]:
        """The tokens up to a `;` or a body, with their offsets. A bracket stands for its whole group."""
        tokens: list[tuple[str, int]] = []
        words: set[str] = set()
        while self.token not in ("", ";", "}"):
            initializes = "=" in words or ({"(", ":"} <= words and tokens[-1][0] not in ("(", "{"))
            if self.token == "{" and not initializes:
                break
            if self.token.endswith("operator"):
                at, name = self.start, self.advance() + self.advance()
                while self.token not in ("(", ""):
                    name += self.advance()
                tokens.append((name, at))
            tokens.append((self.token, self.start))
            words.add(self.token)
            if self.token in ("(", "[", "{"):
                self.skip_group()
                if len(tokens) == 2 and tokens[0][0].isupper() and self.token not in ("{", ":", ";", "const"):
                    return []  # A macro that needs no semicolon.
            else:
                self.advance()
        return tokens

    def declaration(self, prefix: str) -> None:
        start, tokens = self.start, self.head()
        words = [word for word, _ in tokens]
        is_template = words[:1] == ["template"]
        if not words or words[0] in ("friend", "static_assert"):
            return self.skip_group() if self.token == "{" else None
        if words[:2] == ["using", "namespace"]:
            return self.namespaces.append(words[-1])
        if words[0] in ("using", "typedef"):
            name, at = tokens[1 if words[0] == "using" and words[1:] else -1]
            return self.add(prefix + name.rpartition("::")[2], "alias", start, at)
        split = next((i for i, word in enumerate(words) if i and word in ("(", "=", "[", ":")), len(words))
        name, at = tokens[split - 1 - (words[split - 1] == "final")]
        is_call = words[split : split + 1] == ["("]
        if self.token == "{" and not is_call and "enum" in words:
            return self.enumeration(prefix, "" if name == "enum" else name, "class" in words, start, at)
        if not is_call and any(key in words for key in (*_CLASS_KEYS, '"C"', "enum")):
            if self.accept("{"):
                self.members(prefix if name == '"C"' else f"{prefix}{name}{'<>' if is_template else ''}::")
            return None
        kind = "variable"
        if is_call and "cl::opt" not in words:
            kind = "function" if self.token == "{" else "prototype"
        if self.token == "{":
            self.skip_group()
        return self.add(prefix + name, "a template" if is_template else kind, start, at)

    def enumeration(self, prefix: str, name: str, is_scoped: bool, start: int, at: int) -> None:
        homes = ([f"{prefix}{name}::"] if name else []) + ([] if is_scoped else [prefix])
        previous = self.advance()
        while self.token not in ("", "}"):
            if previous in ("{", ",") and self.at_name():
                for home in homes:
                    self.add(home + self.token, "enumerator", start, self.start)
            previous = self.token
            self.skip_group() if previous == "(" else self.advance()
        self.advance()
        self.add(prefix + name, "enum", start, at)


def outline(text: str) -> Outline:
    """Raises `CppError` if brackets do not match."""
    removed, macros = _preprocess(text)
    reader = _Reader(without(text, removed))
    reader.members("")
    if reader.token:
        raise CppError("a '}' that closes nothing", reader.previous_end - 1, reader.previous_end)
    for name, at in macros.items():
        reader.declarations[f"#{name}"] = [("a macro", at, at, at + 1)]
    return reader.declarations, reader.namespaces, removed
