"""Statements of meaning in; for one call of an intrinsic, the PTX or the DAG that it stands for out.

    statement:  name `(` parameter, ... `)` `=` body   |   `let` word `=` spellings

A name may have holes, and so cover a family. docs/prove.md describes the form for users.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import index
from pathlib import Path

import attrs

from nvisel.diagnostics import Source, Span, error

_IN_FILE = re.compile(r"^[^\s#].*(?:\n[ \t]+\S.*)*", re.M)
_IN_COMMENT = re.compile(r"(?<=// MEANS:).*(?:\n[ \t]*//(?: {2}|\t).*)*")
_STATEMENT = re.compile(r"(?P<name>[^\s(]+)\s*\((?P<parameters>[^()]*)\)\s*=\s*(?P<body>\S.*)")
_LET = re.compile(r"let (?P<word>\w+) = (?P<spellings>.*)")
_HOLE = re.compile(r"<(\w+)(?:\.(\w+)|\[(\d{1,2})(?:\.\.(\d{1,2}))?\])?(?::([^<>]*))?>")
_PARAMETER = re.compile(r"([A-Za-z]\w*)(?:\[(\d{0,3})\])?")

Facts = Callable[[str, str], int | str | None]
"""Takes an argument's name or `result`, and `value`, `bits`, `type` or `space`. None if there is no such."""


class UndefinedCallError(Exception):
    """The statement gives this value of a flag no meaning, so the call may do anything."""


@attrs.frozen
class Statement:
    name: re.Pattern[str]
    spellings: dict[str, dict[str, str]]
    """For each hole of the name that has a list: what each spelling stands for in the body."""
    parameters: str
    body: str
    span: Span

    def _words(self, name: str) -> dict[str, str]:
        match = self.name.fullmatch(name)
        assert match
        return {
            hole: self.spellings.get(hole, {}).get(text, text) for hole, text in match.groupdict().items()
        }

    def _filled(self, text: str, words: dict[str, str], facts: Facts) -> str:
        def fill(hole: re.Match[str]) -> str:
            word, fact, low, high, choices = hole.groups()
            found = words[word] if word in words and not fact else facts(word, fact or "value")
            if found is None:
                raise error(f"this meaning has nothing to put in '{hole[0]}'", self.span)
            if choices is None:
                return found if isinstance(found, str) else str(index(found))
            number = int(bool(found)) if isinstance(found, str) else found
            if low:
                number = number >> int(low) & (1 << abs(int(high or low) - int(low)) + 1) - 1
            chosen = next((each for at, each in enumerate(choices.split("|")) if number == at), "?")
            if chosen == "?":
                raise UndefinedCallError
            return chosen

        count = 1
        while count:  # Innermost holes first.
            text, count = _HOLE.subn(fill, text)
        return text

    def arguments(self, name: str, count: int) -> dict[str, list[str]] | None:
        """For each parameter, the names of the arguments that it takes; None if the count does not fit."""
        listed = self._filled(self.parameters, self._words(name), lambda word, fact: None)
        sizes: dict[str, str | None] = {}
        for text in filter(None, map(str.strip, listed.split(","))):
            parameter = _PARAMETER.fullmatch(text)
            if not parameter or parameter[1] in (*sizes, "result"):
                raise error(f"'{text}' cannot be the name of a parameter here", self.span)
            sizes[parameter[1]] = parameter[2]
        rest = count - sum(1 if size is None else int(size or 0) for size in sizes.values())
        found = {
            word: [word] if size is None else [f"{word}{index}" for index in range(int(size or rest))]
            for word, size in sizes.items()
        }
        return found if sum(map(len, found.values())) == count else None

    def text(self, name: str, lists: dict[str, list[str]], facts: Facts) -> str:
        """The body, with its holes filled and each list written out."""
        text = self._filled(self.body, self._words(name), facts)
        for word, members in lists.items():
            written = ", ".join(f"${each}" for each in members)
            text = re.sub(rf"\${word}\b", written or "\0", text)
        text = re.sub(r"(, )?(\{\0\}|\[\0\]|\0)", "", text)  # An empty list takes its punctuation along.
        return re.sub(r" +(?=\.[a-zA-Z]\w*::)", "", text)  # A mnemonic may go on in the next line.


def _name(text: str, lets: dict[str, str], span: Span) -> tuple[re.Pattern[str], dict[str, dict[str, str]]]:
    regex, spellings, done = "" if re.match(r"llvm\.|\w+::", text) else r"llvm\.nvvm\.", {}, 0
    for hole in _HOLE.finditer(text):
        word, choices = hole[1], lets.get(hole[5] or hole[1], hole[5])
        if f"<{word}>" in regex:
            raise error(f"the name has two holes called '{word}'", span)
        if choices is not None:
            pairs = [choice.strip().split("=") for choice in choices.split("|")]
            spellings[word] = {pair[0]: pair[-1] for pair in pairs}
        spelt = "|".join(map(re.escape, spellings[word])) if word in spellings else r"\w+"
        regex += f"{re.escape(text[done : hole.start()])}(?P<{word}>{spelt})"
        done = hole.end()
    try:
        return re.compile(regex + re.escape(text[done:])), spellings
    except re.error:
        raise error("the name of a hole must start with a letter", span) from None


def _read(source: Source, finder: re.Pattern[str]) -> Iterator[Statement]:
    lets: dict[str, str] = {}
    for found in finder.finditer(source.text):
        span, text = Span(source, *found.span()), " ".join(found[0].replace("//", "").split())
        if let := _LET.fullmatch(text):
            lets[let["word"]] = let["spellings"]
        elif parts := _STATEMENT.fullmatch(text):
            yield Statement(*_name(parts["name"], lets, span), parts["parameters"], parts["body"], span)
        else:
            raise error("expected a meaning, such as `ex2.approx.f(a) = ex2.approx.f32 $result, $a;`", span)


def read_file(source: Source) -> list[Statement]:
    """A statement starts a line and goes on in indented ones. A line that starts with # is a comment."""
    return list(_read(source, _IN_FILE))


def read_comments(sources: Iterable[Source]) -> list[Statement]:
    """The statements after `// MEANS:` in TableGen files."""
    return [each for source in sources if "// MEANS:" in source.text for each in _read(source, _IN_COMMENT)]


@cache
def built_in() -> list[Statement]:
    return read_file(Source.read(str(Path(__file__).with_name("nvvm.meanings"))))


class Statements:
    """The user's statements, and then nvisel's own."""

    def __init__(self, stated: Sequence[Statement] = ()) -> None:
        self._stated, self._all = stated, [*stated, *built_in()]
        self.about = cache(self._about)

    def stated_about(self, name: str) -> list[object]:
        """What the user says of an intrinsic, or for a node of any node, without its place."""
        own = [each for each in self._stated if each.name.fullmatch(name) or "::" in each.name.pattern]
        return [(each.name.pattern, each.spellings, each.parameters, each.body) for each in own]

    def _about(self, name: str) -> list[Statement]:
        return [each for each in self._all if each.name.fullmatch(name)]
