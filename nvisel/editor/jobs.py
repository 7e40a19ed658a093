"""A function in; its results out, worked out in a fork while the server goes on. Cancelling ends the fork."""

from __future__ import annotations

import asyncio
import gc
import os
import pickle
import signal
import traceback
import warnings
from collections.abc import Callable, Iterable
from typing import NoReturn, TypeVar

_Item = TypeVar("_Item")
_HEADER_SIZE = 8
_BACKGROUND_NICENESS = 10


async def stream(
    work: Callable[[], Iterable[_Item]], receive: Callable[[_Item], object], is_background: bool = False
) -> None:
    """Hand each item to `receive` as soon as the work yields it. Items are pickled."""
    loop = asyncio.get_running_loop()
    reading, writing = os.pipe()
    # The server's other threads only read standard input and tables, under no lock that a job takes.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        _work(work, writing, is_background)
    os.close(writing)
    reader, transport = asyncio.StreamReader(), None
    try:
        pipe = open(reading, "rb", buffering=0)  # noqa: SIM115 (the transport closes it)
        transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
        while size := int.from_bytes(await reader.readexactly(_HEADER_SIZE)):
            receive(pickle.loads(await reader.readexactly(size)))
    except asyncio.IncompleteReadError:
        raise RuntimeError("a job failed: this is a fault in nvisel, and the log has its traceback") from None
    finally:
        os.kill(child, signal.SIGKILL)
        if transport:
            transport.close()
        loop.run_in_executor(None, os.waitpid, child, 0)


async def result(work: Callable[[], _Item]) -> _Item:
    found: list[_Item] = []
    await stream(lambda: [work()], found.append)
    return found[0]


def _work(work: Callable[[], Iterable[object]], pipe: int, is_background: bool) -> NoReturn:
    try:
        gc.freeze()  # A collection would touch, and so copy, every page of the server.
        gc.enable()
        # Keep nothing of the server's open: not the editor's streams, nor a lock on the cache.
        os.dup2(pipe, 3)
        os.closerange(4, 1024)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if is_background:
            os.nice(_BACKGROUND_NICENESS)
        with open(3, "wb") as output:
            for item in work():
                content = pickle.dumps(item)
                output.write(len(content).to_bytes(_HEADER_SIZE) + content)
                output.flush()
            output.write(bytes(_HEADER_SIZE))
    except BrokenPipeError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
