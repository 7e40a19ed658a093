"""A job and its inputs in; the results out, worked out on all cores where processes can be forked.

A fork inherits the loaded description, which would take longer to send than to use. Only results are pickled.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from typing import Any, TypeVar

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")

_inherited: list[Any] = []


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _adopt(job: Callable[[Any], object], inputs: Sequence[object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # An idle worker would print a traceback.
    _inherited[:] = job, inputs


def _work(index: int) -> Any:
    """Ctrl-C ends the job under way, with any program that it runs, and then those that are queued."""
    if not _inherited:
        raise KeyboardInterrupt
    job, inputs = _inherited
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return job(inputs[index])
    except KeyboardInterrupt:
        _inherited.clear()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def in_parallel(
    job: Callable[[_Input], _Result], inputs: Sequence[_Input], jobs: int | None
) -> Iterator[_Result]:
    """The results, in the order of the inputs."""
    jobs = min(jobs or _core_count(), len(inputs))
    if jobs < 2 or "fork" not in multiprocessing.get_all_start_methods():
        yield from map(job, inputs)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _adopt, (job, inputs))
    try:
        yield from pool.map(_work, range(len(inputs)))
    finally:
        pool.shutdown(cancel_futures=True)


def shares(items: Iterable[_Input], key: Callable[[_Input], object], size: int) -> list[list[_Input]]:
    """Split items into runs of about `size`, for the workers. Neighbours with equal keys stay together."""
    runs: list[list[_Input]] = []
    for _, neighbours in groupby(items, key):
        if not runs or len(runs[-1]) >= size:
            runs.append([])
        runs[-1] += neighbours
    return runs


def progress(items: Iterable[_Input], title: str, total: int | None = None) -> Iterable[_Input]:
    """The items, counted by a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    # Without a thread to refresh it, the bar is safe to have while worker processes are forked.
    return track(items, title, total, auto_refresh=False, console=Console(stderr=True), transient=True)
