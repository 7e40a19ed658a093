"""From the command line's choice of files to a description.

The same description is handed out again for as long as its inputs read the same.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Sequence
from functools import cache, partial

from nvisel.diagnostics import error
from nvisel.files import Files, anew
from nvisel.target.code.files import TargetCode, checkout_version
from nvisel.target.description import Description
from nvisel.target.store import cache as store
from nvisel.target.store.snapshots import Snapshot, Snapshots

_CHECKOUT_MAIN = os.path.join("lib", "Target", "NVPTX", "NVPTX.td")
_OLDEST_LLVM = 21
_LIVE_LIMIT = 4
_LOADS_A_COLLECTION = 8
"""An old description is a few objects that hold megabytes of text, so Python is slow to look for it."""
_live: dict[tuple[str, ...], Loader] = {}

StrPath = str | os.PathLike[str]


class Loader:
    """Follows one description through the edits to its files."""

    def __init__(self, main: str, folders: Sequence[str], files: Files) -> None:
        self.snapshots = Snapshots(main, folders, files)
        self._last: tuple[Snapshot, Description] | None = None
        self._loads = 0
        self.load: Callable[[], Description] = self._follow

    def pin(self) -> None:
        """Look at the files once more, and from then on give the same description."""
        self.load = cache(self._follow)

    def _follow(self) -> Description:
        snapshot, sources = self.snapshots.current()
        code = TargetCode(list(snapshot.digests), builtin_target(), self.snapshots.files.read)
        if self._last and self._last[1].code.reads_like(code):
            if self._last[0] is snapshot:
                return self._last[1]
            code = self._last[1].code
        # What is cached in a source must go when the description does, so each has its own.
        own = tuple([anew(each) for each in sources])
        key = "".join(snapshot.digests.values()) if self.snapshots.is_stored else ""
        self._last = snapshot, Description(partial(self.snapshots.tables_of, snapshot), own, code, key)
        self._loads += 1
        if not self._loads % _LOADS_A_COLLECTION:
            gc.collect()
        return self._last[1]


def pin_loaded() -> None:
    """Stop following edits to the descriptions that this process has loaded so far."""
    for loader in _live.values():
        loader.pin()


def builtin_target() -> str:
    """The path of our own NVPTX.td: inside the package once installed, and beside it in a clone."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    installed = os.path.join(package, "td", "NVPTX.td")
    in_clone = os.path.join(os.path.dirname(package), "td", "NVPTX.td")
    return installed if os.path.isfile(installed) else in_clone


def locate(td: StrPath | None, include_dirs: Sequence[StrPath], llvm: StrPath | None) -> tuple[str, ...]:
    """The main file, followed by the folders in which to look for includes."""
    if td and llvm:
        raise error("--td and --llvm each name a description; give only one")
    folders = [os.fspath(each) for each in include_dirs]
    if td:
        return os.fspath(td), *folders
    checkout = os.fspath(llvm or os.environ.get("NVISEL_LLVM", ""))
    if not checkout:
        return builtin_target(), *folders
    for top in (os.path.join(checkout, "llvm"), checkout):
        main = os.path.join(top, _CHECKOUT_MAIN)
        if os.path.isfile(main):
            if (version := checkout_version(top)) and version[0] < _OLDEST_LLVM:
                raise error(f"'{checkout}' is LLVM {version[0]}; nvisel needs LLVM {_OLDEST_LLVM} or later")
            return main, *folders, os.path.dirname(main), os.path.join(top, "include")
    origin = "" if llvm else " (from NVISEL_LLVM)"
    raise error(
        f"'{checkout}'{origin} is not an LLVM checkout: it has no {os.path.join('llvm', _CHECKOUT_MAIN)}"
    )


def load_description(
    td: StrPath | None = None, include_dirs: Sequence[StrPath] = (), llvm: StrPath | None = None
) -> Description:
    """The description of a TableGen file, of a checkout, or else the built-in one, as its files now read."""
    main, *folders = paths = locate(td, include_dirs, llvm)
    if not os.path.isfile(main):  # A pipe can be read only once, so there is nothing to compare it with.
        from nvisel.target.store.rebuilding import rebuild

        tables, _, sources, _ = rebuild(main, folders, Files(), None)
        return Description(lambda: tables, sources, TargetCode([e.name for e in sources], builtin_target()))
    key = (*paths, *map(os.path.abspath, paths))
    _live[key] = loader = _live.pop(key) if key in _live else Loader(main, folders, Files())
    if len(_live) > _LIVE_LIMIT:
        del _live[next(iter(_live))]
    return loader.load()


def load_briefly(td: str | None, include_dirs: Sequence[str], llvm: str | None) -> Description:
    """For a process that ends before its files change. It reads only those whose text it needs."""
    main, *folders = locate(td, include_dirs, llvm)
    if not os.path.isfile(main):
        return load_description(td, include_dirs, llvm)
    key = "digests", os.path.abspath(main)
    files = Files(known := store.load(key) or {})
    description = Loader(main, folders, files).load()
    if files.digests() != known:
        store.save(key, files.digests())
    return description
