"""Commands that start as a fork of this process, with its imports and its description already loaded.

`subprocess` still makes the process and connects its streams, so lit's shell sees an ordinary child. Only the
last step differs: where the child would execute a new Python, it calls a function and exits.
"""

from __future__ import annotations

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

Main = Callable[[list[str]], int]


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Give an attribute another value for a while."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def forking(main: Main, programs: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """Meanwhile, starting the program at one of these paths calls `main` with its arguments and the rest."""
    start = subprocess.Popen

    def fork_or_start(arguments: Sequence[str], **options: Any) -> subprocess.Popen[Any]:
        first = programs.get(options.get("executable", ""))
        if first is not None:
            options["preexec_fn"] = partial(_become, main, [*first, *arguments[1:]], options["env"])
        return start(arguments, **options)

    with replaced(subprocess, "Popen", fork_or_start):
        yield


def _become(main: Main, arguments: list[str], environment: Mapping[str, str]) -> NoReturn:
    """Leave behind what executing a program would, call `main`, and never return to the parent's code."""
    status = 1
    try:
        # Collecting the parent's garbage would close descriptors whose numbers have been used again.
        gc.freeze()
        gc.enable()
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
        sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
        # One of these is the pipe on which the parent waits to hear that the program has started.
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        os.environ.clear()
        os.environ.update(environment)
        try:
            status = main(arguments)
        except SystemExit as request:
            status = int(request.code or 0)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
