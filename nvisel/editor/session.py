"""The editor's open files in; their diagnostics and hints out, kept up with every edit."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from nvisel.diagnostics import Diagnostic, NviselError, Source, Span
from nvisel.editor import discovery, jobs, programs
from nvisel.editor.checks import Checks, News
from nvisel.editor.names import NameIndex
from nvisel.editor.places import Document, Places, real_path
from nvisel.editor.programs import LineSelections
from nvisel.editor.projects import Project
from nvisel.editor.reach import Reach
from nvisel.editor.runs import DescriptionPaths, LlcLine, ParseFlags, chosen_run
from nvisel.files import Files
from nvisel.options import Options

_CHECK_DELAY = 0.1
_SURVEY_DELAY = 1.0
"""Seconds without an edit before the checks start, and before the tests are compiled."""
_SAMPLE = "define i32 @f(ptr %p) {\n %a = load i32, ptr %p\n %b = add i32 %a, 1\n ret i32 %b\n}"


class Tasks(dict[object, "asyncio.Task[Any]"]):
    """At most one for each key: a new one cancels the last."""

    def start(self, key: object, work: Coroutine[Any, Any, Any]) -> None:
        self.stop(key)
        self[key] = asyncio.create_task(work)
        self[key].add_done_callback(_log_failure)

    def stop(self, key: object) -> None:
        if key in self:
            self.pop(key).cancel()


def _log_failure(task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and task.exception():
        logging.getLogger(__name__).error("background work failed", exc_info=task.exception())


class Workbench:
    """A project with what has been found out about it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.checks = Checks()
        self.reach = Reach(project.paths[0], discovery.test_folder(project.paths[0]))
        self.later_errors: list[tuple[str, lsp.Diagnostic]] = []
        """With their files. The tables themselves know only the first error."""
        self.is_warm = False

    def names(self) -> NameIndex | None:
        """For a job. If the includes or directives are broken, it is of the files as they were saved."""
        (main, *folders), files = self.project.paths, self.project.files()
        for each in (files, Files()):
            with suppress(NviselError):
                return NameIndex(main, tuple(folders), each, self.project.tables.history)
        return None


class Session:
    def __init__(self, server: LanguageServer, default: DescriptionPaths, parse: ParseFlags) -> None:
        self.documents: dict[str, Document] = {}
        """By real path, as are the others."""
        self.runs: dict[str, LlcLine] = {}
        """Of the files that hold IR."""
        self._homes: dict[str, discovery.Paths] = {}
        self._benches: dict[discovery.Paths, Workbench] = {}
        self._unsaved: dict[str, str] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._server = server
        self._default = default
        self._parse = parse
        self._tasks = Tasks()

    @property
    def places(self) -> Places:
        return Places(self.documents, self._server.workspace.position_codec)

    def bench(self, path: str) -> Workbench | None:
        return self._benches.get(self._homes.get(path, ()))

    def update(self, document: Document, may_be_saved: bool) -> None:
        """Take a file's new text, whether it is opened, edited or saved."""
        path = document.name
        self.documents[path] = document
        if path.endswith(".td"):
            self._unsaved[path] = document.text
            with suppress(NviselError):
                if may_be_saved and Source.read(path).text == document.text:
                    del self._unsaved[path]
        try:
            if not path.endswith(".td"):
                self.runs[path] = run = chosen_run(document, self._parse)
                self._homes[path] = discovery.for_program(path, run.choice, self._default)
            elif may_be_saved or path not in self._homes:
                self._homes[path] = discovery.for_table(document, self._default)
        except NviselError as problem:
            self._homes.pop(path, None)
            self._tasks.stop(path)
            span = self.runs[path].span if path in self.runs else Span(document, 0, 0)
            self._publish(document.uri, [self.places.diagnostic(problem.diagnostic, span)])
        self._follow(path, may_be_saved)

    def close(self, path: str) -> None:
        if document := self.documents.pop(path, None):
            for table in (self.runs, self._homes, self._unsaved):
                table.pop(path, None)
            self._tasks.stop(path)
            self._publish(document.uri, [])
            self._follow(path, False)

    def stop(self) -> None:
        self._homes.clear()
        self._follow("", False)
        for key in list(self._tasks):
            self._tasks.stop(key)

    def _follow(self, path: str, may_be_saved: bool) -> None:
        homes = set(self._homes.values())
        for paths in self._benches.keys() - homes:
            self._benches.pop(paths).project.close()
            for kind in ("checks", "tests"):
                self._tasks.stop((paths, kind))
            self._publish_tables()
        for paths in homes - self._benches.keys():
            self._benches[paths] = Workbench(Project(paths, self._unsaved.copy, self._tables_changed))
        bench = self.bench(path)
        if path.endswith(".td"):
            for each in self._benches.values():
                each.project.touch()
        elif bench:
            self._tasks.start(path, self._select(bench, self.documents[path]))
        if bench and may_be_saved and any(bench.project.tables):
            self._start_checks(bench)

    def _tables_changed(self, project: Project) -> None:
        bench, description = self._benches[project.paths], project.tables.description
        bench.later_errors = []
        if description and not bench.is_warm:
            # What the first compilation imports and works out is then there for every job.
            sample, bench.is_warm = Document("", "sample.ll", _SAMPLE), True
            programs.explain(
                sample, 3, LlcLine(Span(sample, 0, 0), DescriptionPaths(), Options()), description
            )
        for path in self.runs:
            if self.bench(path) is bench:
                self._tasks.start(path, self._select(bench, self.documents[path], is_news=True))
        self._start_checks(bench)

    def _start_checks(self, bench: Workbench) -> None:
        self._publish_tables()
        if any(self.bench(path) is bench for path in self.documents.keys() - self.runs.keys()):
            self._tasks.start((bench.project.paths, "checks"), self._check(bench))
            if not bench.project.tables.error:
                bench.reach.is_complete = False
                self._tasks.start((bench.project.paths, "tests"), self._survey(bench))

    async def selection(self, path: str) -> LineSelections | None:
        """Of the latest text, with the latest tables."""
        while bench := self.bench(path):
            await bench.project.settled()
            if (task := self._tasks.get(path)) is None:
                break
            await asyncio.wait([task])
            if self._tasks.get(path) is task:
                selection: LineSelections | None = task.result()
                return selection
        return None

    async def _select(
        self, bench: Workbench, document: Document, is_news: bool = False
    ) -> LineSelections | None:
        if not any(bench.project.tables):
            return None
        (description, _, error), run = bench.project.tables, self.runs[document.name]
        selection, shown = None, []
        if description:
            selection = await jobs.result(partial(programs.select, document, run, description, self.places))
            shown = selection.diagnostics
        if error:
            outcome = "the last good tables are used" if description else "nothing can be selected"
            message = f"the description has an error, so {outcome}"
            notice = Diagnostic("warning" if description else "error", message, None, (error,))
            shown = [*shown, self.places.diagnostic(notice, run.span)]
        self._publish(document.uri, shown, is_due=True)
        workspace = self._server.client_capabilities.workspace
        if is_news and workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self._server.workspace_inlay_hint_refresh(None)
        return selection

    async def _check(self, bench: Workbench) -> None:
        await asyncio.sleep(_CHECK_DELAY)
        description, _, error = bench.project.tables
        if error:
            bench.later_errors = await jobs.result(partial(self._later_errors, bench))
            self._publish_tables()
        elif description:

            def receive(news: News) -> None:
                if bench.checks.take(news):
                    self._publish_tables()

            await jobs.stream(
                partial(bench.checks.run, description, self.documents), receive, is_background=True
            )

    def _later_errors(self, bench: Workbench) -> list[tuple[str, lsp.Diagnostic]]:
        names = bench.names()
        return [
            (real_path(each.span.source), self.places.diagnostic(each, each.span))
            for each in (names.later_errors() if names else ())
            if each.span
        ]

    async def _survey(self, bench: Workbench) -> None:
        await asyncio.sleep(_SURVEY_DELAY)
        if (description := bench.project.tables.description) and bench.reach.folder:
            survey = partial(bench.reach.survey, description, self._parse, not self._unsaved)
            await jobs.stream(survey, bench.reach.take, is_background=True)
        bench.reach.is_complete = True

    def _publish_tables(self) -> None:
        """Each open .td file gets the findings of its own description, and its error wherever that is."""
        places = self.places
        for path, document in self.documents.items():
            bench = self.bench(path)
            if path in self.runs or not bench or not any(bench.project.tables):
                continue
            description, _, error = bench.project.tables
            shown = [each for file, each in bench.later_errors if file == path]
            if error:
                spans = [each.span for each in (error, *error.notes) if each.span]
                here = next((each for each in spans if real_path(each.source) == path), None)
                if not here and spans:
                    error = error._replace(
                        message=f"in {os.path.basename(spans[0].source.name)}: {error.message}"
                    )
                shown.insert(0, places.diagnostic(error, here or Span(document, 0, 0)))
            for check, each in bench.checks.diagnostics(description) if description else ():
                spans = [note.span for note in (each, *each.notes) if note.span]
                if real_path(spans[0].source) == path:
                    shown.append(places.diagnostic(each, spans[0], check))
            self._publish(document.uri, shown)

    def _publish(self, uri: str, diagnostics: list[lsp.Diagnostic], is_due: bool = False) -> None:
        if is_due or self._published.get(uri) != diagnostics:
            self._published[uri] = diagnostics
            self._server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics))
