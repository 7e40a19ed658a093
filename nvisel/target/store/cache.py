"""The cache of frozen descriptions, one file for each main .td file and list of include folders.

An entry is used only if nvisel's own code and every input read the same as when it was made, and if no
file has appeared where an include found none. It is written whole or not at all, and carries a checksum.
Trouble with the cache is never an error: nvisel then does the work again.
"""

import marshal
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_hash
from typing import NamedTuple

from nvisel.diagnostics import NviselError, Source
from nvisel.files import replace_file
from nvisel.target.store.frozen import Tables

SIZE_LIMIT = 128 << 20
ENTRY_LIMIT = 256
_PATIENCE = 60.0
"""Seconds to wait for another process that is building the same entry; it may have been suspended."""

_CODE = (
    "tablegen",
    "target/store/freeze.py",
    "target/store/frozen.py",
    "target/store/cache.py",
    "diagnostics.py",
)
"""All that decides what an entry holds."""


class Snapshot(NamedTuple):
    """Frozen records, with the state of the files that they came from."""

    tables: Tables
    sources: tuple[Source, ...]
    absent: tuple[str, ...]
    """Where includes looked and found nothing."""

    def is_current(self) -> bool:
        texts = [_read(source.name) for source in self.sources]
        return texts == [source.text for source in self.sources] and not any(map(os.path.isfile, self.absent))


def cached(key: tuple[str, ...], build: Callable[[], Snapshot]) -> Snapshot:
    """The stored snapshot for a key if it is current, or else a new one, which is stored."""
    if os.environ.get("NVISEL_NO_CACHE", "") not in ("", "0"):
        return build()
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "nvisel")
    path = os.path.join(folder, source_hash(ascii((key, _code_digest())).encode()).hex() + ".description")
    snapshot = _load(path)
    if snapshot:
        return snapshot
    with _turn_to_build(path) as is_shared:
        snapshot = _load(path) if is_shared else None
        if not snapshot:
            snapshot = build()
            with suppress(OSError, NviselError):
                _store(path, snapshot)
                _evict(folder)
    return snapshot


@cache
def _code_digest() -> bytes:
    package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    parts = [sys.version.encode()]
    for name in _CODE:
        path = os.path.join(package, name)
        found = [os.path.join(top, each) for top, _, files in os.walk(path) for each in files]
        for file in sorted([each for each in (path, *found) if each.endswith(".py")]):
            with open(file, "rb") as stream:
                parts.append(source_hash(stream.read()))
    return source_hash(b"".join(parts))


def _read(path: str) -> str | None:
    try:
        return Source.read(path).text
    except NviselError:
        return None


def _digest(text: str) -> bytes:
    return source_hash(text.encode(errors="surrogatepass"))


def _load(path: str) -> Snapshot | None:
    try:
        with open(path, "rb", buffering=0) as stream:
            checksum, content = stream.read(8), stream.readall()
    except OSError:
        return None
    if source_hash(content) != checksum:
        return None
    digests, absent, length, indexes = marshal.loads(content)
    sources = []
    for name, digest in digests:
        text = _read(name)
        if text is None or _digest(text) != digest:
            return None
        sources.append(Source(name, text))
    if any(map(os.path.isfile, absent)):
        return None
    with suppress(OSError):
        os.utime(path)
    return Snapshot(Tables(memoryview(content)[len(content) - length :], *indexes), tuple(sources), absent)


def _store(path: str, snapshot: Snapshot) -> None:
    digests = [(source.name, _digest(source.text)) for source in snapshot.sources]
    encoded, *indexes = snapshot.tables
    content = marshal.dumps((digests, snapshot.absent, len(encoded), indexes)) + encoded
    replace_file(path, source_hash(content) + content)


def _evict(folder: str) -> None:
    """Remove what has gone unused the longest, until the rest is within the limits."""
    files = sorted([(each.stat().st_mtime, each.stat().st_size, each.path) for each in os.scandir(folder)])
    total = sum(size for _, size, _ in files)
    for index, (_, size, path) in enumerate(files[:-1]):
        if total > SIZE_LIMIT or len(files) - index > ENTRY_LIMIT:
            os.unlink(path)
            total -= size


@contextmanager
def _turn_to_build(path: str) -> Iterator[bool]:
    """Wait while another process builds an entry, and say if the entry is worth another look.

    The lock only saves work, so going on without it is safe.
    """
    lock = None
    with suppress(OSError, ImportError):
        import fcntl

        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        lock = os.open(path + ".lock", os.O_CREAT | os.O_RDWR, 0o600)
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
    try:
        yield lock is not None
    finally:
        if lock is not None:
            os.close(lock)
