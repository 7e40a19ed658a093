"""The barriers of a block, and that of a cluster. Threads that have ended are not waited for."""

from __future__ import annotations

from functools import partial

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect
from nvisel.device.cpu.effects.warps import Members, meet
from nvisel.device.cpu.faults import KernelFault, counted
from nvisel.device.cpu.races import Releases
from nvisel.device.cpu.threads import ALL_LANES, WARP, Block, Cluster, Thread

_BARRIERS = 16


class _BlockPhase:
    """A barrier counts whole warps. `count` is in threads, and 0 stands for all."""

    def __init__(self, block: Block, number: int, count: int) -> None:
        self._block, self._number, self.count = block, number, count
        self._releases, self._warps, self._waiting_warps, self._ayes, self._votes = Releases(), 0, 0, 0, 0
        self._waiters: list[tuple[Thread, str]] = []

    def arrive(self, members: Members) -> None:
        waiters = len(self._waiters)
        for thread, (action, _, vote) in members.items():
            self._releases.release(thread)
            self._ayes, self._votes = self._ayes + vote, self._votes + 1
            if action == "arrive":
                thread.wake()
            else:
                self._waiters.append((thread, action))
                thread.obstacle = self
        self._warps += 1
        self._waiting_warps += len(self._waiters) > waiters
        self._block.cluster.launch.arrivals += 1
        self.reconsider()

    def reconsider(self) -> None:
        block = self._block
        has_all = self._waiting_warps == block.live_warps and self.count <= len(block.warps) * WARP
        if not has_all and self._warps < (self.count // WARP or block.live_warps):
            return
        del block.barriers[self._number]
        while has_all and block.ended:
            self._releases.release(block.ended.pop())
        if has_all and len(block.cluster.blocks) == 1:
            block.forget_accesses(self._releases.clock)
        answers = {"popc": self._ayes, "and": self._ayes == self._votes, "or": self._ayes > 0}
        for thread, action in self._waiters:
            self._releases.acquire(thread)
            thread.wake(answers.get(action))

    def awaited(self) -> str:
        needed = counted(self.count // WARP or self._block.live_warps, "warp")
        return f"at barrier {self._number}, which has {self._warps} of the {needed} that it needs"


def _warp_arrives(number: int, members: Members) -> None:
    thread, (_, count, _) = next(iter(members.items()))
    phase = thread.block.barriers.get(number)
    if not isinstance(phase, _BlockPhase):
        phase = thread.block.barriers[number] = _BlockPhase(thread.block, number, count)
    everyone = len(thread.block.warps) * WARP
    if (count or everyone) != (phase.count or everyone):
        deed = (
            f"counts {count or 'all'} threads at barrier {number}, where others count {phase.count or 'all'}"
        )
        raise KernelFault(faults.ILLEGAL_INSTRUCTION, deed)
    phase.arrive(members)


_ARRIVALS = [partial(_warp_arrives, number) for number in range(_BARRIERS)]


def _arrive(thread: Thread, action: str, number: int, count: int, vote: int) -> None:
    if number >= _BARRIERS or count % WARP:
        deed = f"counts {count} threads at barrier {number}, but the {_BARRIERS} barriers count whole warps"
        raise KernelFault(faults.ILLEGAL_INSTRUCTION, deed)
    meet(number, _ARRIVALS[number], thread, ALL_LANES, (action, count, vote))


@effect("bar", "barrier")
def _block_barrier(decoder: Decoder) -> None:
    decoder.ignore("cta", "aligned")
    action, results, vote = decoder.choice(("sync", "arrive", "red")), [], "0"
    if action == "red":
        action = decoder.choice(("popc", "and", "or"))
        result, *operands, predicate = decoder.operands(3, 1)
        results = [(result, decoder.choice(["u32" if action == "popc" else "pred"]))]
        vote = decoder.value(predicate, "pred")
    else:
        operands = [*(decoder.operands(2) if action == "arrive" else decoder.operands(1, 1))]
    number, count, *_ = [*(decoder.value(each, "u32") for each in operands), "0"]
    decoder.assign(results, decoder.wait(_arrive, repr(action), number, count, vote))


class _ClusterPhase:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self.releases = cluster, Releases()
        self.arrived: set[Thread] = set()
        self.waiters: list[Thread] = []
        self._gone = len(cluster.ended)

    def reconsider(self) -> None:
        cluster = self._cluster
        self.arrived.difference_update(cluster.ended[self._gone :])
        self._gone = len(cluster.ended)
        if len(self.arrived) == cluster.live:
            cluster.barrier = None
            while cluster.ended:
                self.releases.release(cluster.ended.pop())
            for thread in self.waiters:
                self.releases.acquire(thread)
                thread.wake()

    def awaited(self) -> str:
        missing = self._cluster.live - len(self.arrived)
        return f"at the cluster's barrier, which lacks {counted(missing, 'thread')}"


def _arrive_in_cluster(thread: Thread) -> None:
    cluster = thread.block.cluster
    if thread.cluster_phase:
        raise KernelFault(faults.UNDEFINED, "arrives at the cluster's barrier again, without having waited")
    phase = cluster.barrier if isinstance(cluster.barrier, _ClusterPhase) else _ClusterPhase(cluster)
    cluster.barrier = thread.cluster_phase = phase
    phase.releases.release(thread)
    phase.arrived.add(thread)
    thread.launch.arrivals += 1
    phase.reconsider()


def _wait_in_cluster(thread: Thread) -> None:
    phase, thread.cluster_phase = thread.cluster_phase, None
    if not isinstance(phase, _ClusterPhase):
        raise KernelFault(faults.DEADLOCK, "waits at the cluster's barrier, which lacks its own arrival")
    if phase is thread.block.cluster.barrier:
        phase.waiters.append(thread)
        thread.obstacle = phase
    else:
        phase.releases.acquire(thread)
        thread.wake()


@effect("barrier.cluster")
def _cluster_barrier(decoder: Decoder) -> None:
    decoder.ignore("aligned", "release", "relaxed", "acquire")
    decoder.operands(0)
    if decoder.choice(("arrive", "wait")) == "arrive":
        decoder.do(_arrive_in_cluster)
    else:
        decoder.assign([], decoder.wait(_wait_in_cluster))
