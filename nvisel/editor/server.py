"""The protocol's requests in, their answers out."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Protocol, TypeVar

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from nvisel.diagnostics import Source, Span
from nvisel.editor import expansion, jobs, programs
from nvisel.editor.completion import complete
from nvisel.editor.names import NameIndex, word_at
from nvisel.editor.places import Document, code_block, escaped, moved, real_path
from nvisel.editor.runs import DescriptionPaths, ParseFlags
from nvisel.editor.session import Session, Workbench
from nvisel.tablegen.limits import STACK_FRAMES

_Answer = TypeVar("_Answer")
_PATIENCE = 0.3
"""Seconds that a request waits for the tables to catch up, before it makes do with the last ones."""
_STACK_BYTES = 64 << 20
_DEFINITION_LINES = 8


class _AtPosition(Protocol):
    text_document: lsp.TextDocumentIdentifier
    position: lsp.Position


class _OfDocument(Protocol):
    @property
    def text_document(
        self,
    ) -> lsp.TextDocumentIdentifier | lsp.TextDocumentItem | lsp.VersionedTextDocumentIdentifier: ...


def _path(params: _OfDocument) -> str:
    """Empty for what is not a .td or .ll file."""
    path = to_fs_path(params.text_document.uri) or ""
    return os.path.realpath(path) if path.endswith((".td", ".ll")) else ""


class Requests:
    def __init__(self, server: LanguageServer, session: Session) -> None:
        self._server = server
        self._session = session

    def changed(self, params: _OfDocument) -> None:
        if path := _path(params):
            uri = params.text_document.uri
            document = Document(uri, path, self._server.workspace.get_text_document(uri).source)
            self._session.update(document, not isinstance(params, lsp.DidChangeTextDocumentParams))

    def closed(self, params: _OfDocument) -> None:
        self._session.close(_path(params))

    async def _ask(
        self, params: _AtPosition, work: Callable[[Workbench, Document, int], _Answer]
    ) -> _Answer | None:
        path, session = _path(params), self._session
        if bench := session.bench(path):
            await bench.project.settled(_PATIENCE)
        if not bench or not (document := session.documents.get(path)):
            return None
        return await jobs.result(
            partial(work, bench, document, session.places.offset(document, params.position))
        )

    async def _locations(
        self, params: _AtPosition, find: Callable[[NameIndex, Source, int], list[Span]]
    ) -> list[lsp.Location] | None:
        def work(bench: Workbench, document: Document, offset: int) -> list[lsp.Location]:
            names = bench.names()
            if not names or not (source := names.sources.get(document.name)):
                return []
            return self._session.places.locations(
                find(names, source, moved(offset, document.text, source.text))
            )

        return await self._ask(params, work) or None

    async def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        if _path(params) not in self._session.runs:
            return await self._locations(params, NameIndex.definitions)
        selection = await self._session.selection(_path(params))
        return selection.origins.get(params.position.line) if selection else None

    async def references(self, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
        def find(names: NameIndex, source: Source, offset: int) -> list[Span]:
            uses, declarations = names.references(source, offset), names.definitions(source, offset)
            if params.context.include_declaration:
                return [*declarations, *uses]
            return [each for each in uses if each not in declarations]

        return None if _path(params) in self._session.runs else await self._locations(params, find)

    async def completion(self, params: lsp.CompletionParams) -> lsp.CompletionList | None:
        def work(bench: Workbench, document: Document, offset: int) -> lsp.CompletionList:
            names = bench.names()
            return complete(document, offset, names.everything() if names else ())

        return None if _path(params) in self._session.runs else await self._ask(params, work)

    async def inlay_hints(self, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        if _path(params) not in self._session.runs:
            return None
        selection = await self._session.selection(_path(params))
        lines = range(params.range.start.line, params.range.end.line + 1)
        return [each for each in selection.hints if each.position.line in lines] if selection else None

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        text = await self._ask(params, self._on_program if _path(params) in self._session.runs else _on_table)
        return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text)) if text else None

    def _on_program(self, bench: Workbench, document: Document, offset: int) -> str:
        description, run = bench.project.tables.description, self._session.runs[document.name]
        if not description or run.problem:
            return ""
        return programs.explain(document, document.line_at(offset), run, description)


def _on_table(bench: Workbench, document: Document, offset: int) -> str:
    """The instruction or intrinsic under the cursor, or what the line makes, or the word's definition."""
    if description := bench.project.tables.description:
        entries = expansion.named(description, word_at(document, offset).text)
        for source in description.catalog.records.sources:
            if not entries and real_path(source) == document.name:
                at = moved(offset, document.text, source.text)
                entries = expansion.made_by(description, Span(source, at, at))
        if entries:
            return expansion.describe(description, entries, bench.reach)
    names = bench.names()
    own = names.sources.get(document.name) if names else None
    for span in names.definitions(own, moved(offset, document.text, own.text))[:1] if names and own else ():
        head = span.source.text[span.start - span.column + 1 :].partition(";")[0].partition("{\n")[0]
        quoted = code_block(head.rstrip().splitlines()[:_DEFINITION_LINES], "tablegen")
        return f"{quoted}\n\n{escaped(span.short_place)}"
    return ""


def serve(default: DescriptionPaths, parse: ParseFlags) -> None:
    """Speak the protocol on the standard streams, until the editor says to stop or goes away."""
    # The limit is the whole process's, so it must not go up and down as one thread reads tables.
    sys.setrecursionlimit(STACK_FRAMES)
    threading.stack_size(_STACK_BYTES)
    gc.freeze()
    gc.set_threshold(100_000)
    server = LanguageServer("nvisel", version("nvisel"))
    session = Session(server, default, parse)
    requests = Requests(server, session)
    for method, handler, options in (
        (lsp.TEXT_DOCUMENT_DID_OPEN, requests.changed, None),
        (lsp.TEXT_DOCUMENT_DID_CHANGE, requests.changed, None),
        (lsp.TEXT_DOCUMENT_DID_SAVE, requests.changed, None),
        (lsp.TEXT_DOCUMENT_DID_CLOSE, requests.closed, None),
        (lsp.TEXT_DOCUMENT_HOVER, requests.hover, None),
        (lsp.TEXT_DOCUMENT_DEFINITION, requests.definition, None),
        (lsp.TEXT_DOCUMENT_REFERENCES, requests.references, None),
        (lsp.TEXT_DOCUMENT_COMPLETION, requests.completion, lsp.CompletionOptions(["(", ":"])),
        (lsp.TEXT_DOCUMENT_INLAY_HINT, requests.inlay_hints, None),
        (lsp.SHUTDOWN, lambda params: session.stop(), None),
    ):
        server.feature(method, options)(
            partial(handler)
        )  # pygls marks a handler, which a method cannot bear.
    # pygls closes its stream, and nothing else may write to it.
    output = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    server.start_io(stdout=output)
