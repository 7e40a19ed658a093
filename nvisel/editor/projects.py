"""Edits in; the latest description that could be read out, with the error that keeps it from being newer.

Tables are reread in a thread, one reading at a time. Edits that come meanwhile are taken up together.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from nvisel.diagnostics import Diagnostic, NviselError
from nvisel.editor.discovery import Paths
from nvisel.files import Files
from nvisel.target.description import Description
from nvisel.target.loading import Loader
from nvisel.target.store.rebuilding import History

_POLL_SECONDS = 0.5
_READER = ThreadPoolExecutor(1)


class LastReading(NamedTuple):
    description: Description | None = None
    history: History | None = None
    error: Diagnostic | None = None


class Project:
    def __init__(
        self, paths: Paths, unsaved: Callable[[], dict[str, str]], changed: Callable[[Project], None]
    ) -> None:
        self.paths = paths
        self.tables = LastReading()
        self._unsaved = unsaved
        self._changed = changed
        self._files = Files()
        self._loader = Loader(paths[0], paths[1:], self._files)
        self._is_edited = asyncio.Event()
        self._is_settled = asyncio.Event()
        self.touch()
        self._task = asyncio.create_task(self._follow())

    def close(self) -> None:
        self._task.cancel()
        self._is_settled.set()

    def touch(self) -> None:
        """Some file may have changed."""
        self._is_edited.set()
        self._is_settled.clear()

    def files(self) -> Files:
        """For a job: the text as it is now, even if the tables are behind."""
        files = Files()
        files.unsaved = self._unsaved()
        return files

    async def settled(self, patience: float | None = None) -> None:
        """Wait for the tables to catch up. Once there are some, wait no longer than `patience`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience if any(self.tables) else None):
                await self._is_settled.wait()

    async def _follow(self) -> None:
        """Files that change on the disk, as C++ files do, are found by looking now and then."""
        loop = asyncio.get_running_loop()
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._is_edited.wait()
            is_edited = self._is_edited.is_set()
            self._is_edited.clear()
            tables = await loop.run_in_executor(_READER, self._read, self._unsaved(), is_edited)
            if tables != self.tables:
                self.tables = tables
                self._changed(self)
            if not self._is_edited.is_set():
                self._is_settled.set()

    def _read(self, unsaved: dict[str, str], is_edited: bool) -> LastReading:
        self._files.unsaved = unsaved
        if self.tables.error and not is_edited and not self._files.has_changed():
            return self.tables
        try:
            description = self._loader.load()
        except NviselError as problem:
            return self.tables._replace(error=problem.diagnostic)
        except Exception as problem:  # Or the server would stop following edits, and nobody would know.
            message = f"internal error, a fault in nvisel: {problem!r}"
            return self.tables._replace(error=Diagnostic("error", message))
        return LastReading(description, self._loader.snapshots.history())
