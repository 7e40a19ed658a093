"""Wait for a save, run what it can affect, and say how long the answer took. This ends only when interrupted.

A file's stamp is taken before the run that reads it, so a save during a run always starts another.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

_POLL_SECONDS = 0.05

Stamps = dict[Path, tuple[int, int, int]]


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """The files at or below these paths, without what editors keep beside a file."""
    for path in paths:
        yield from [path] * (not path.is_dir())
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith((".", "__"))]
            yield from (Path(folder, name) for name in names if name[0] not in ".#" and name[-1] != "~")


def _stamps(files: Iterable[Path]) -> Stamps:
    stamps = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamps[file] = status.st_ctime_ns, status.st_size, status.st_ino
    return stamps


def _wait_for_save(files: Callable[[], Iterable[Path]], before: Stamps) -> Stamps:
    """An editor may empty or move a file before it writes it, so the change must hold for one more look."""
    previous = before
    while True:
        time.sleep(_POLL_SECONDS)
        now = _stamps(files())
        if now == previous != before:
            return now
        previous = now


def watch(
    files: Callable[[], Iterable[Path]], load: Callable[[], None], run: Callable[[Sequence[Path]], None]
) -> NoReturn:
    """`load` may make `files` name more. `run` is told which have changed, and of none at first."""
    stamps, changed = _stamps(files()), list[Path]()
    while True:
        saved = max((stamps[file][0] / 1e9 for file in changed if file in stamps), default=None)
        load()
        stamps = _stamps(files()) | stamps
        run(changed)
        delay = f"{time.time() - saved:.2f} s from the save to this result. " if saved else ""
        print(f"\n{delay}Watching {len(stamps)} files; Ctrl-C stops.", flush=True)
        before, stamps = stamps, _wait_for_save(files, stamps)
        changed = sorted(file for file in before | stamps if before.get(file) != stamps.get(file))
        print(f"\nChanged: {', '.join(file.name for file in changed)}", flush=True)
