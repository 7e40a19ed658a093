"""From the command line's choice of files to a description.

The same description is handed out again for as long as its inputs read the same. A new one comes from
the cache if it can, and only otherwise is the TableGen parser imported.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nvisel.diagnostics import NviselError, Source, error
from nvisel.target.code.files import TargetCode
from nvisel.target.description import Description
from nvisel.target.store import cache
from nvisel.target.store.frozen import Tables

_CHECKOUT_MAIN = os.path.join("lib", "Target", "NVPTX", "NVPTX.td")
_LIVE_LIMIT = 4
_CODE = ("tablegen", "target/store", "diagnostics.py")
"""All that decides what an entry of the cache holds."""
_live: dict[tuple[str, ...], tuple[Snapshot, Description]] = {}

StrPath = str | os.PathLike[str]


class Snapshot(NamedTuple):
    """Frozen records, with the state of the files that they came from."""

    tables: Tables
    sources: tuple[Source, ...]
    absent: tuple[str, ...]
    """Where includes looked and found nothing."""


def _unchanged(digests: dict[str, str], absent: tuple[str, ...]) -> tuple[Source, ...] | None:
    try:
        sources = tuple(map(Source.read, digests))
    except NviselError:
        return None
    is_same = [cache.digest(each.text) for each in sources] == list(digests.values())
    return sources if is_same and not any(map(os.path.isfile, absent)) else None


def _stored(key: cache.Key) -> Snapshot | None:
    digests, absent, tables = cache.load(key) or ({}, (), ())
    sources = _unchanged(digests, absent)
    return Snapshot(Tables(*tables), sources, absent) if sources else None


def _digests(snapshot: Snapshot) -> dict[str, str]:
    return {each.name: cache.digest(each.text) for each in snapshot.sources}


def _cached(key: cache.Key, main: str, folders: Sequence[str]) -> Snapshot:
    if snapshot := _stored(key):
        return snapshot
    with cache.turn_to_build(key):
        if not (snapshot := _stored(key)):
            snapshot = _build(main, folders)
            cache.save(key, (_digests(snapshot), snapshot.absent, tuple(snapshot.tables)))
    return snapshot


def builtin_target() -> str:
    """The path of our own NVPTX.td: inside the package once installed, and beside it in a clone."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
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
    snapshot: Snapshot | None
    if not os.path.isfile(main):  # A pipe can be read only once, so there is nothing to compare it with.
        snapshot = _build(main, folders)
        return Description(snapshot.tables, snapshot.sources, _code(snapshot))
    key = ("description", cache.code_digest(*_CODE), *paths, *map(os.path.abspath, paths))
    snapshot, description = _live.pop(key, None) or (None, None)
    if not snapshot or not _unchanged(_digests(snapshot), snapshot.absent):
        snapshot, description = _cached(key, main, folders), None
    code = _code(snapshot)
    if not description or not description.code.reads_like(code):
        description = Description(snapshot.tables, snapshot.sources, code)
    _live[key] = snapshot, description
    if len(_live) > _LIVE_LIMIT:
        del _live[next(iter(_live))]
    return description


def load_once(main: str, folders: Sequence[str], rename: Callable[[str], str]) -> Description:
    """For files that will not stay: nothing is cached, and messages name them as `rename` says."""
    snapshot = _build(main, folders)
    code = _code(snapshot)
    for source in (*snapshot.sources, *code.sources):
        source.name = rename(source.name)
    return Description(snapshot.tables, snapshot.sources, code)


def _code(snapshot: Snapshot) -> TargetCode:
    return TargetCode([each.name for each in snapshot.sources], builtin_target())


def _build(main: str, folders: Sequence[str]) -> Snapshot:
    from nvisel.tablegen.reader import read_records
    from nvisel.target.store.freeze import freeze

    # Nearly all of the millions of objects made here live to the end, so looking for garbage is wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        records = read_records(main, folders)
        return Snapshot(freeze(records), tuple(records.tokens.sources.values()), tuple(records.tokens.absent))
    finally:
        if was_collecting:
            gc.enable()
