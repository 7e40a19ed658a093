"""A function in; a child process that runs it out, with this one's imports and description already loaded."""

from __future__ import annotations

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence


class Fork:
    """`main` starts as a new program would: with its own streams, folder and environment."""

    def __init__(
        self, main: Callable[[], int], streams: Sequence[int], folder: str, environment: Mapping[str, str]
    ) -> None:
        sys.stdout.flush()
        self._process = os.fork()
        if self._process:
            return
        status = 1
        try:
            _start_afresh(streams, folder, environment)
            try:
                status = main()
            except SystemExit as request:
                status = int(request.code or 0)
            sys.stdout.flush()
            sys.stderr.flush()
        except BrokenPipeError:
            status = 141
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)

    def wait(self) -> int:
        """The exit status, or the negated number of the signal that ended it."""
        return os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])


def _start_afresh(streams: Sequence[int], folder: str, environment: Mapping[str, str]) -> None:
    gc.freeze()  # A collection would copy every page, and close descriptors whose numbers are used again.
    for number, descriptor in enumerate([*map(os.dup, streams)]):
        os.dup2(descriptor, number)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", errors="replace", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    os.chdir(folder)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
