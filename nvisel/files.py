"""Reading files with change detection, and replacing a file atomically."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Mapping
from importlib.util import source_hash

from nvisel.diagnostics import NviselError, Source, error, read_bytes

_SETTLED_SECONDS = 2
"""A file that was written more recently could be written again with the same timestamps."""


class _Undecoded(Source):
    """A file that is decoded, and perhaps read, on first use: a warm run needs only its digest."""

    __slots__ = ("content", "digest")

    def __init__(self, name: str, content: bytes | None, digest: str = "") -> None:
        super().__init__(name, "")
        del self.text
        self.content, self.digest = content, digest or source_hash(content or b"").hex()

    def __getattr__(self, attribute: str) -> str:
        if attribute != "text":
            raise AttributeError(attribute)
        if self.content is None:
            again = _Undecoded(*read_bytes(self.name))
            if again.digest != self.digest:
                raise error(f"'{self.name}' changed while nvisel was running")
            self.content = again.content
        self.text = Source.decode(self.name, self.content or b"").text
        return self.text


class Files:
    """The files as they now read. One whose text is unchanged gives the same `Source` again."""

    def __init__(self, digests: Mapping[object, str] = {}) -> None:
        """A file whose stamp is among an earlier process's `digests` is read only when it has to be."""
        self._digests = digests
        self.unsaved: dict[str, str] = {}
        """An editor's text, by real path. It stands for what is on the disk."""
        self._real_paths: dict[str, str] = {}
        self._known: dict[str, tuple[object, Source]] = {}

    def read(self, path: str) -> Source:
        old_stamp, old = self._known.get(path, (None, None))
        text = self._unsaved_text(path)
        stamp = _stamp(path) if text is None else None
        if old and stamp and stamp == old_stamp:
            return old
        if text is not None:
            source = Source(path, text)
        elif stamp in self._digests:
            source = _Undecoded(path, None, self._digests[stamp])
        else:
            source = _Undecoded(*read_bytes(path))
        if old and digest(old) == digest(source):
            source = old
        self._known[path] = stamp, source
        return source

    def digests(self) -> dict[object, str]:
        """By the stamp of each file that has been read, and has settled."""
        return {stamp: digest(source) for stamp, source in self._known.values() if stamp}

    def has_changed(self) -> bool:
        """Whether any file that has been read would now give another text."""
        for path, (_, source) in list(self._known.items()):
            try:
                if self.read(path) is not source:
                    return True
            except NviselError:
                del self._known[path]
                return True
        return False

    def exists(self, path: str) -> bool:
        return os.path.isfile(path) or self._unsaved_text(path) is not None

    def _unsaved_text(self, path: str) -> str | None:
        if not self.unsaved:
            return None
        if path not in self._real_paths:
            self._real_paths[path] = os.path.realpath(path)
        return self.unsaved.get(self._real_paths[path])


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if time.time() - max(status.st_ctime, status.st_mtime) < _SETTLED_SECONDS:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(source: Source) -> str:
    """A hash of a file's bytes, or of an editor's text."""
    if type(source) is _Undecoded:
        return source.digest
    key = (digest,)
    if key not in source.caches:
        source.caches[key] = source_hash(source.text.encode(errors="surrogatepass")).hex()
    return str(source.caches[key])


def anew(source: Source) -> Source:
    """The same text, with nothing cached."""
    return (
        _Undecoded(source.name, source.content, source.digest)
        if type(source) is _Undecoded
        else Source(source.name, source.text)
    )


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file whole or not at all. A link is followed, and a device or a pipe is written to."""
    final = os.path.realpath(path)
    draft = f"{final}.{os.getpid()}.tmp"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                stream.write(content)
            return
        with open(draft, "wb") as stream:
            stream.write(content)
        if os.path.exists(final):
            os.chmod(draft, os.stat(final).st_mode)
        os.replace(draft, final)
    except OSError as problem:
        raise error(f"cannot write '{os.fspath(path)}': {problem.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
