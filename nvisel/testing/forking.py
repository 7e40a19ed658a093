"""A function in; a run of it as if it were a program out, with this process's imports and description loaded.

`main` gets its own streams, folder and environment, and returns an exit status or a signal's negated number.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence


class Fork:
    """Runs `main` in a child process."""

    def __init__(
        self, main: Callable[[], int], streams: Sequence[int], folder: str, environment: Mapping[str, str]
    ) -> None:
        sys.stdout.flush()
        self._process = os.fork()
        if self._process:
            return
        status = 1
        try:
            gc.freeze()  # A collection would copy every page, and close descriptors that are used again.
            _move_to(streams, folder, environment, dict(os.environ))
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            signal.signal(signal.SIGPIPE, signal.SIG_IGN)
            status = _status_of(main)
        finally:
            os._exit(status)

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])


class Call:
    """Runs `main` here and now, so that the next call finds what this one has cached."""

    def __init__(
        self, main: Callable[[], int], streams: Sequence[int], folder: str, environment: Mapping[str, str]
    ) -> None:
        own_streams = sys.stdin, sys.stdout, sys.stderr
        own = [os.dup(number) for number in range(3)], os.getcwd(), dict(os.environ)
        try:
            _move_to(streams, folder, environment, own[2])
            self._status = _status_of(main)
        finally:
            _move_to(*own, environment)
            sys.stdin, sys.stdout, sys.stderr = own_streams
            for descriptor in own[0]:
                os.close(descriptor)
        gc.collect(0)  # The next call can then use the same memory, which is much quicker than new pages.

    def wait(self) -> int:
        return self._status


def _move_to(
    streams: Sequence[int], folder: str, environment: Mapping[str, str], old: Mapping[str, str]
) -> None:
    for number, descriptor in enumerate([*map(os.dup, streams)]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(folder)
    for name in old.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - old.items())


def _status_of(main: Callable[[], int]) -> int:
    try:
        with (
            open(0, closefd=False) as sys.stdin,
            open(1, "w", errors="replace", closefd=False) as sys.stdout,
            open(2, "w", buffering=1, errors="backslashreplace", closefd=False) as sys.stderr,
        ):
            try:
                return main()
            except SystemExit as request:
                return int(request.code or 0)
            except BrokenPipeError:
                raise
            except Exception:
                traceback.print_exc()
                return 1
    except BrokenPipeError:
        return 141
