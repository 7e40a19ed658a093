"""A job and its inputs in; the results out, worked out on all cores where processes can be forked.

A fork inherits the loaded description, which would take longer to send than to use. Only results are pickled.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

_Input = TypeVar("_Input")
_Result = TypeVar("_Result")

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Takes the items of a long step, its title and their number, and hands the items out as it counts them."""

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


def shares(keys: Sequence[object], size: int) -> list[range]:
    """Runs of indices of about one size. Neighbours with equal keys stay together."""
    starts = [0]
    for index in range(1, len(keys)):
        if index - starts[-1] >= size and keys[index] != keys[index - 1]:
            starts.append(index)
    return [range(start, end) for start, end in pairwise([*starts, len(keys)]) if start < end]
