"""A pattern or an instruction in, the lines of TableGen that define it out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from nvisel.diagnostics import Source, Span

_TOKENS = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|\[\{[\s\S]*?\}\]|[;{}<>()\[\]]')
_LONGEST = 24


def _statement(span: Span) -> Span:
    """A record's span is one token. Its statement runs to a `;`, or to the end of its body."""
    depth = 0
    for token in _TOKENS.finditer(span.source.text, span.start):
        depth += (token[0] in ("{", "<", "(", "[")) - (token[0] in ("}", ">", ")", "]"))
        if depth <= 0 and token[0] in (";", "}"):
            return span._replace(end=token.end())
    return span


class Excerpts:
    """Keeps each line once, however many patterns come from it."""

    def __init__(self) -> None:
        self.files: list[dict[str, object]] = []
        self._known: dict[Source, tuple[int, list[str], dict[int, str]]] = {}

    def quote(self, span: Span, is_statement: bool) -> tuple[int, int, int]:
        """A number in `files`, and the first and last line."""
        if span.source not in self._known:
            texts: dict[int, str] = {}
            self._known[span.source] = len(self.files), span.source.text.split("\n"), texts
            self.files.append({"name": os.path.basename(span.source.name), "lines": texts})
        number, lines, texts = self._known[span.source]
        quoted = _statement(span) if is_statement else span
        first, last = quoted.line, min(quoted.last_line, quoted.line + _LONGEST)
        texts |= {line: lines[line - 1] for line in range(first, last + 1)}
        return number, first, last

    def surroundings(self, spans: Iterable[Span | None]) -> list[tuple[int, int, int]]:
        """The heads of the loops, and the whole of each `defm`, that made a record."""
        return [self.quote(span, span.line_text.lstrip().startswith("def")) for span in spans if span]
