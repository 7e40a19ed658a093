"""A main file and include folders in; its frozen records out, as the files now read.

The last snapshot is kept in memory and on disk. It is used again if every file reads the same and no file has
appeared where an include found none. Otherwise the next one is made from it, and only then is the TableGen
parser imported.
"""

from __future__ import annotations

import functools
import marshal
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from nvisel.diagnostics import NviselError, Source
from nvisel.files import Files, digest
from nvisel.target.store import cache
from nvisel.target.store.pool import Pool

if TYPE_CHECKING:
    from nvisel.target.store.frozen import Tables
    from nvisel.target.store.rebuilding import History

_CODE = ("tablegen", "target/store", "diagnostics.py", "files.py")
"""All that decides what an entry of the cache holds."""


class Snapshot:
    def __init__(
        self, tables: Callable[[], Tables | None], digests: dict[str, str], absent: tuple[str, ...]
    ) -> None:
        self.tables = tables
        """None if they are damaged. A run that finds all that it needs already built does not ask."""
        self.digests = digests
        """Of the text of each file, by its path."""
        self.absent = absent
        """Where includes looked and found nothing."""


class Snapshots:
    def __init__(self, main: str, folders: Sequence[str], files: Files) -> None:
        self.main = main
        self.folders = folders
        self.files = files
        self.last: Snapshot | None = None
        """It stays when an edit breaks the files."""
        self.is_stored = True
        """Whether other processes have the last one too."""
        self._history: History | None = None
        self._has_rebuilt = False
        self._key = cache.code_digest(*_CODE), main, *folders, *map(os.path.abspath, (main, *folders))

    def current(self) -> tuple[Snapshot, tuple[Source, ...]]:
        """With the sources that it came from."""
        sources = self._unchanged(self.last) if self.last else self._take_stored()
        if not sources:
            with cache.turn_to_build(("description", *self._key)):
                # Another process may have done the work meanwhile.
                sources = (None if self._history else self._take_stored()) or self._rebuild()
        assert self.last
        return self.last, sources

    def tables_of(self, snapshot: Snapshot) -> Tables:
        while not (tables := snapshot.tables()):
            self._rebuild()
            snapshot = self.last or snapshot
        return tables

    def history(self) -> History | None:
        """What each statement of the last snapshot gave, unless that has been lost from the cache."""
        from nvisel.target.store.rebuilding import History

        if self.last and not self._history:
            digests, stored = cache.load(("statements", *self._key)) or (None, None)
            if digests == list(self.last.digests.items()):
                self._history = History.from_plain(stored)
        return self._history

    def _unchanged(self, snapshot: Snapshot) -> tuple[Source, ...] | None:
        try:
            sources = tuple(map(self.files.read, snapshot.digests))
        except NviselError:
            return None
        is_same = list(map(digest, sources)) == list(snapshot.digests.values())
        return sources if is_same and not any(map(self.files.exists, snapshot.absent)) else None

    def _take_stored(self) -> tuple[Source, ...] | None:
        stored, bulk = cache.load_with_bulk(("description", *self._key))
        if not stored:
            return None
        (length, *sizes), *state = stored

        @functools.cache
        def tables() -> Tables | None:
            from nvisel.target.store.frozen import Tables

            content = bulk()
            return Tables(Pool.split(content[length:], sizes), *marshal.loads(content)) if content else None

        self.last = Snapshot(tables, *state)
        return self._unchanged(self.last)

    def _rebuild(self) -> tuple[Source, ...]:
        from nvisel.target.store.rebuilding import rebuild

        # A living process saves only its first result, from which any other process can catch up.
        self.is_stored = not self._has_rebuilt and not self.files.unsaved
        history = self.history()
        old = self.last.tables() if self.last and history else None
        before = (old, history) if old and history else None
        tables, self._history, sources, absent = rebuild(self.main, self.folders, self.files, before)
        self.last = Snapshot(lambda: tables, {each.name: digest(each) for each in sources}, absent)
        self._has_rebuilt = True
        if self.is_stored:
            shards = [marshal.dumps(tables[1:]), *tables.records.shards]
            statements = list(self.last.digests.items()), self._history.plain()
            whole = list(map(len, shards)), self.last.digests, absent
            cache.save_all(
                [(("statements", *self._key), statements, ()), (("description", *self._key), whole, shards)]
            )
        return sources
