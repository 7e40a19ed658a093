"""Values kept on disk between runs, one file for each key. A value is anything that `marshal` can write.

An entry is written whole or not at all, and carries a checksum. Trouble with the cache is never an error:
nvisel then does the work again.
"""

import marshal
import mmap
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_hash
from typing import Any

from nvisel.diagnostics import NviselError
from nvisel.files import replace_file

SIZE_LIMIT = 128 << 20
ENTRY_LIMIT = 4096
_SMALL_ENTRY = 1 << 18
"""One this small is read and not mapped, and rewriting it is no reason to look through the folder."""
_RECENT = 60.0
"""Seconds for which one use of an entry stands for all."""
_PATIENCE = 60.0
"""Seconds to wait for another process that is building the same entry; it may have been suspended."""

Key = tuple[str, ...]


def digest(text: str) -> str:
    return source_hash(text.encode(errors="surrogatepass")).hex()


@cache
def code_digest(*names: str) -> str:
    """For a key: it changes with Python and, as bytecode does, with the named files and folders of nvisel."""
    return digest(sys.version + "".join(map(_stamps, names)))


@cache
def _stamps(name: str) -> str:
    path = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), name)
    files = [path] if name.endswith(".py") else sorted([each.path for each in os.scandir(path)])
    states = [os.stat(each) for each in files if each.endswith(".py")]
    return str([(each.st_size, each.st_ctime_ns) for each in states])


def folder() -> str:
    """Where entries are kept. With the cache turned off, this fails as a cache out of reach would."""
    if os.environ.get("NVISEL_NO_CACHE", "") not in ("", "0"):
        raise OSError
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "nvisel")


def _path(key: Key) -> str:
    return f"{folder()}/{digest(ascii(key))}.{key[0]}"


def load(key: Key) -> Any:
    """What was saved under a key, or None. The key's first word names the kind of entry."""
    return load_with_bulk(key)[0]


def load_with_bulk(key: Key) -> tuple[Any, Callable[[], memoryview | None]]:
    """The function checks the bulk, which most runs never need, and gives None if it is damaged.

    A large bulk is mapped, not copied. That is safe because an entry is only ever replaced, never changed.
    """
    with suppress(OSError, ValueError), open(_path(key), "rb", buffering=0) as stream:
        status = os.fstat(stream.fileno())
        is_small = status.st_size <= _SMALL_ENTRY
        whole = memoryview(
            stream.read(status.st_size)
            if is_small
            else mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        )
        end = 8 + int.from_bytes(whole[:8])
        if head := _checked(whole[8:end]):
            if time.time() - status.st_mtime > _RECENT:
                with suppress(OSError):
                    os.utime(stream.name)
            return marshal.loads(head), lambda: _checked(whole[end:])
    return None, lambda: None


def _checked(part: memoryview) -> memoryview | None:
    return part[8:] if source_hash(part[8:]) == part[:8] else None


def _with_checksum(part: bytes) -> bytes:
    return source_hash(part) + part


def save(key: Key, value: Any) -> None:
    save_all([(key, value, ())])


def save_all(entries: Iterable[tuple[Key, Any, Iterable[bytes | memoryview]]]) -> None:
    """Each is a key, a value and the parts of its bulk."""
    with suppress(OSError, NviselError):
        has_grown = False
        for key, value, bulk in entries:
            path, encoded = _path(key), _with_checksum(marshal.dumps(value))
            content = len(encoded).to_bytes(8) + encoded + _with_checksum(b"".join(bulk))
            has_grown |= len(content) > _SMALL_ENTRY or not os.path.exists(path)
            os.makedirs(folder(), mode=0o700, exist_ok=True)
            replace_file(path, content)
        if has_grown:
            _evict(folder())


def _evict(folder: str) -> None:
    """Remove what has gone unused the longest, until the rest is within the limits."""
    files = sorted([(each.stat().st_mtime, each.stat().st_size, each.path) for each in os.scandir(folder)])
    total = sum(size for _, size, _ in files)
    for index, (_, size, path) in enumerate(files[:-1]):
        if total > SIZE_LIMIT or len(files) - index > ENTRY_LIMIT:
            os.unlink(path)
            total -= size


@contextmanager
def turn_to_build(key: Key) -> Iterator[None]:
    """Wait while another process builds an entry. The lock only saves work, so it may fail."""
    lock = None
    with suppress(OSError, ImportError):
        import fcntl

        path = _path(key)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        lock = os.open(path + ".lock", os.O_CREAT | os.O_RDWR, 0o600)
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
    try:
        yield
    finally:
        if lock is not None:
            os.close(lock)
