"""A launch in; every thread run to its end, in an order that is the same each time.

A round gives each ready thread one turn, which lasts until it waits or has looped for a while. Clusters run
one after another; more are let in when threads keep spinning, since they may be waiting for a later block.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from itertools import islice

from nvisel.device.cpu import faults
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import FIRST_LOCAL
from nvisel.device.cpu.threads import Cluster, Frame, Launch, Thread, indices

_CALLS_IN_A_TURN = 256
_PATIENCE = 16
"""Rounds of spinning before more clusters are let in."""
_MOST_RESIDENT_THREADS = 1 << 16
_MOST_RESIDENT_BLOCKS = 1 << 10
_IDLE_POLLS = 20_000
"""Failed tests of mbarriers, with nothing else happening, that count as waiting for ever."""
_LEAST_IDLE_ROUNDS = 32
_WAIT_FIRST = "a block loses its shared memory when it ends, so it must first wait for the copy", None


class Stuck(Exception):
    """No thread can go on, or time is up. Holds the error's name."""


class Scheduler:
    def __init__(self, launch: Launch, start: Callable[[Thread], Frame], seconds: float) -> None:
        self.launch, self._start, self._deadline = launch, start, time.monotonic() + seconds
        self._waiting: Iterator[Cluster] = (Cluster(launch, each) for each in indices(launch.cluster_count))
        self.resident: dict[Cluster, None] = {}
        self.running: Thread | None = None

    def threads(self) -> Iterator[Thread]:
        """The threads that have begun and not ended."""
        return (t for cluster in self.resident for block in cluster.blocks for t in block.threads if t.frames)

    def run(self) -> None:
        launch, spinning, idle, arrivals = self.launch, 0, 0, 0
        while self.resident or self._admit(1):
            turns, launch.ready, launch.pauses = launch.ready, [], 0
            for thread in turns:
                if time.monotonic() > self._deadline:
                    raise Stuck("TIMEOUT")
                self._resume(thread)
            self._converge()
            for barrier in [*launch.polled]:
                barrier.deliver()
            spinning = spinning + 1 if launch.pauses else spinning
            idle, arrivals = (idle if launch.arrivals == arrivals else 0), launch.arrivals
            if self.resident and (not launch.ready or spinning == _PATIENCE):
                if spinning == _PATIENCE:
                    spinning = 0
                    self._admit(len(self.resident))
                is_idle = not launch.ready
                if is_idle and (not launch.polled or idle > _IDLE_POLLS):
                    raise Stuck(faults.DEADLOCK)
                for barrier in [*launch.polled]:
                    barrier.disappoint()
                idle += min(len(launch.ready), _IDLE_POLLS // _LEAST_IDLE_ROUNDS) if is_idle else 0

    def _admit(self, count: int) -> bool:
        if some := next(iter(self.resident), None):
            blocks = min(_MOST_RESIDENT_THREADS // len(some.blocks[0].threads), _MOST_RESIDENT_BLOCKS)
            count = min(count, max(blocks // len(some.blocks) - len(self.resident), 0))
        for cluster in islice(self._waiting, count):
            self.resident[cluster] = None
            for block in cluster.blocks:
                for thread in block.threads:
                    thread.frames.append(self._start(thread))
                self.launch.ready += block.threads
        return bool(self.resident)

    def _converge(self) -> None:
        """Release each warp's lanes that wait at a maskless instruction, the earliest in the text first."""
        warps = self.launch.converging
        for warp in [*warps]:
            warp.converging.pop(min(warp.converging))()
            if not warp.converging:
                del warps[warp]

    def _resume(self, thread: Thread) -> None:
        self.running, frames, answer, calls = thread, thread.frames, thread.answer, 0
        while frames:
            try:
                callee = frames[-1].send(answer)
            except StopIteration as end:
                del frames[-1:]
                answer = end.value
                continue
            if callee is None:
                if frames:
                    return
                break
            frames.append(callee)
            answer, calls = None, calls + 1
            if calls == _CALLS_IN_A_TURN:
                thread.pause()
                return
        thread.answer = answer
        self._end(thread)

    def _end(self, thread: Thread) -> None:
        warp, block, cluster = thread.warp, thread.block, thread.block.cluster
        thread.pop(FIRST_LOCAL)
        self.launch.arrivals += 1
        warp.live &= ~(1 << thread.lane)
        block.live_warps -= not warp.live
        cluster.live -= 1
        block.ended.append(thread)
        cluster.ended.append(thread)
        for barrier in [*warp.meetings.values()]:
            barrier.reconsider()
        for barrier in [*block.barriers.values(), *filter(None, [cluster.barrier])]:
            barrier.reconsider()
        if not block.live_warps:
            for copy in block.copies:
                if copy.agent is None:
                    deed = f"starts a copy that is still under way when block {block.index} ends"
                    raise KernelFault(faults.UNFINISHED_COPY, deed, _WAIT_FIRST).by(
                        copy.thread, copy.instruction
                    )
        if not cluster.live:
            del self.resident[cluster]
            for copy_out in cluster.last_copies:
                copy_out.land()
