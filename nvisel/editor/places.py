"""nvisel's spans and diagnostics in; the protocol's ranges, locations and diagnostics out.

A span may be in an older text than the editor now has. It is moved by what the two texts have in common.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from lsprotocol import types as lsp
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from nvisel.caching import owned_cache
from nvisel.diagnostics import Diagnostic, Source, Span

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_MOST_NOTES = 12


class Document(Source):
    """An open file. Its name is its real path, and its text is as `Source.read` would give it."""

    def __init__(self, uri: str, path: str, text: str) -> None:
        super().__init__(os.path.realpath(path), re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
        self.uri = uri


@owned_cache
def real_path(source: Source) -> str:
    return os.path.realpath(source.name)


def _common_length(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def moved(offset: int, old: str, new: str) -> int:
    """Where a place in one text is in another. Where they differ, it goes to the nearest equal line."""
    start = len(old) if old == new else _common_length(old, new)
    if offset <= start:
        return offset
    if len(old) - offset <= _common_length(old[start:][::-1], new[start:][::-1]):
        return offset + len(new) - len(old)
    place, lines = Span(Source("", old), offset, offset), new.split("\n")
    same = [number for number, text in enumerate(lines) if text == place.line_text and text.strip()]
    line = min(same or [min(place.line, len(lines)) - 1], key=lambda number: abs(number + 1 - place.line))
    return sum(map(len, lines[:line])) + line + min(place.column - 1, len(lines[line]))


class Places:
    def __init__(self, documents: dict[str, Document], codec: PositionCodec) -> None:
        self.documents = documents
        """By real path."""
        self._codec = codec

    def offset(self, document: Document, position: lsp.Position) -> int:
        if position.line >= len(document.line_starts):
            return len(document.text)
        head = Span(document, document.line_starts[position.line], 0)
        inside = self._codec.position_from_client_units(
            [head.line_text + "\n"], lsp.Position(0, position.character)
        )
        return head.start + min(inside.character, len(head.line_text))

    def position(self, source: Source, offset: int) -> lsp.Position:
        line = source.line_at(offset) - 1
        return lsp.Position(
            line, self._codec.client_num_units(source.text[source.line_starts[line] : offset])
        )

    def current(self, span: Span) -> Span:
        """The same place in the editor's text."""
        document = self.documents.get(real_path(span.source))
        if document is None or document is span.source:
            return span
        start = moved(span.start, span.source.text, document.text)
        return Span(document, start, min(start + span.end - span.start, len(document.text)))

    def location(self, span: Span) -> lsp.Location:
        source, start, end = self.current(span)
        uri = source.uri if isinstance(source, Document) else from_fs_path(real_path(source))
        return lsp.Location(uri or "", lsp.Range(self.position(source, start), self.position(source, end)))

    def locations(self, spans: Iterable[Span]) -> list[lsp.Location]:
        distinct = {(real_path(span.source), span.start): span for span in spans}
        return list(map(self.location, distinct.values()))

    def diagnostic(self, diagnostic: Diagnostic, span: Span, code: str | None = None) -> lsp.Diagnostic:
        """Shown at `span`. Notes without a place join the message, and the others are related to it."""
        notes = diagnostic.notes[:_MOST_NOTES]
        if diagnostic.span and diagnostic.span != span:
            notes = (diagnostic, *notes)
        return lsp.Diagnostic(
            self.location(span).range,
            _printable("\n".join([diagnostic.message, *(each.message for each in notes if not each.span)])),
            _SEVERITIES[diagnostic.severity],
            code,
            source="nvisel",
            related_information=[
                lsp.DiagnosticRelatedInformation(self.location(each.span), _printable(each.message))
                for each in notes
                if each.span
            ],
        )


def _printable(text: str) -> str:
    """Bytes that were not UTF-8 cannot be sent."""
    return text.encode(errors="replace").decode()


def code_block(lines: Iterable[str], language: str = "text") -> str:
    """Markdown in which nothing of the lines is markup."""
    text = _printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def escaped(text: str) -> str:
    """As one line of Markdown. An underscore inside a word is no markup."""
    return re.sub(
        r"[\\`*\[\]<>&|~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _printable(" ".join(text.split()))
    )
