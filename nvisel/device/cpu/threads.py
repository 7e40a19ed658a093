"""The state of a running launch: its clusters, blocks, warps and threads, and how a thread reaches memory."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, Protocol

from nvisel.device.cpu import faults
from nvisel.device.cpu.faults import KernelFault, counted
from nvisel.device.cpu.memory import (
    FIRST_LOCAL,
    FIRST_PARAMETER,
    PAGE_SHIFT,
    RANK_SHIFT,
    Memory,
    Region,
    Windows,
    junk,
)
from nvisel.device.cpu.races import Access, Clock, Releases
from nvisel.device.job import Encoding, Geometry
from nvisel.ptx.syntax import Instruction

WARP = 32
ALL_LANES = (1 << WARP) - 1

Index = tuple[int, ...]
Frame = Generator[Any, Any, Any]
"""A call of a PTX function. It yields None to wait until its thread is woken, or a Frame to call that."""

_MOST_STACK_BYTES = 512 << 10
_MOST_LOCAL_BYTES = 1 << 30
_MOST_UNCHECKED = 1 << 21
_NOTHING_KNOWN: Clock = {}


class Obstacle(Protocol):
    """What a thread can wait at."""

    def awaited(self) -> str:
        """Completes "it waits ...", saying what is still missing."""


class Barrier(Obstacle, Protocol):
    def reconsider(self) -> None:
        """A thread has ended, so fewer may be needed."""


class Polled(Obstacle, Protocol):
    def deliver(self) -> None:
        """Let the copies that report here land, until those who wait can go on."""

    def disappoint(self) -> None:
        """Wake the waiting threads with the answer that the phase is not complete."""


class Copy:
    """An asynchronous copy. `move` carries its bytes over, and `accesses` are those to shared memory."""

    def __init__(self, move: Callable[[], None], *accesses: Access, size: int = 0) -> None:
        self._move: Callable[[], None] | None = move
        self.accesses, self.size = accesses, size

    def land(self) -> None:
        move, self._move = self._move, None
        if move:
            move()

    def finish(self, agent: object, time: int) -> None:
        for access in self.accesses:
            access.finish(agent, time)


def indices(sizes: Sequence[int]) -> Iterator[Index]:
    """With x changing fastest."""
    return ((x, y, z) for z in range(sizes[2]) for y in range(sizes[1]) for x in range(sizes[0]))


class Launch:
    def __init__(self, geometry: Geometry, pointer_bits: int, output: Callable[[str], object]) -> None:
        self.geometry, self.output = geometry, output
        self.cluster_size = geometry.cluster or (1, 1, 1)
        self.cluster_count = tuple(
            all // each for all, each in zip(geometry.grid, self.cluster_size, strict=True)
        )
        self.windows = Windows(pointer_bits)
        self.memories = {
            "global": Memory("global", self.windows.first_global, 1 << (28 if pointer_bits == 64 else 16)),
            "const": Memory("const", 1 << 16, 1 << 16),
            "param": Memory("param", FIRST_PARAMETER, 256),
        }
        self.shared_layout = Memory("shared", 1 << 10, 1 << 13)
        """The variables of which each block gets a copy."""
        self.tensor_maps: dict[bytes, tuple[Encoding, Region]] = {}
        self.heap: dict[int, int] = {}
        self.heap_bytes = self.local_bytes = self.ticks = 0
        self.ready: list[Thread] = []
        self.pauses = self.arrivals = 0
        """How often a thread has given way to others, and how often one has reached a barrier or its end."""
        self.polled: dict[Polled, None] = {}
        self.converging: dict[Warp, None] = {}

    def tick(self) -> int:
        """The clocks advance when they are read, so that runs repeat and a loop that waits for one ends."""
        self.ticks += 1000
        return self.ticks


class Cluster:
    def __init__(self, launch: Launch, index: Index) -> None:
        self.launch, self.index = launch, index
        self.live = math.prod(launch.cluster_size) * math.prod(launch.geometry.block)
        self.blocks = [Block(self, rank, at) for rank, at in enumerate(indices(launch.cluster_size))]
        self.barrier: Barrier | None = None
        self.ended: list[Thread] = []
        """Those whose end no cluster barrier has published yet."""
        self.flags: dict[tuple[Region, int], Releases] = {}
        self.last_copies: dict[Copy, None] = {}
        """Copies to global memory that land when the cluster ends, unless they are waited for sooner."""

    def block_at(self, address: int) -> Block:
        """The owner of a shared::cluster address."""
        rank = address >> RANK_SHIFT
        if rank >= len(self.blocks):
            deed = f"uses {address:#x}, which is in the shared memory of no block of its cluster"
            raise KernelFault(faults.LAUNCH_FAILED, deed)
        if not self.blocks[rank].live_warps:
            deed = f"uses the shared memory of block {self.blocks[rank].index}, which has ended"
            raise KernelFault(faults.LAUNCH_FAILED, deed)
        return self.blocks[rank]


class Block:
    def __init__(self, cluster: Cluster, rank: int, in_cluster: Index) -> None:
        launch = cluster.launch
        self.cluster, self.rank, self.in_cluster = cluster, rank, in_cluster
        self.index = tuple(
            whole * size + part
            for whole, size, part in zip(cluster.index, launch.cluster_size, in_cluster, strict=True)
        )
        self.base = rank << RANK_SHIFT
        self.shared = Memory("shared", 0, 1 << 13)
        for region in launch.shared_layout.regions[1:]:
            self.shared.top = self.base + region.start
            self.shared.allocate(region.name, junk(region.size), 1)
        self.pages: dict[int, tuple[object, ...]] = {
            page: (
                region.start,
                region.start + region.size,
                region.data,
                region.shadow,
                region.shadow.unchecked,
            )
            for region in self.shared.regions
            if region.shadow
            for page in range(region.start >> PAGE_SHIFT, (region.start + region.size >> PAGE_SHIFT) + 1)
        }
        """A short cut to its shared variables."""
        self.live_warps = -(-math.prod(launch.geometry.block) // WARP)
        self.warps = [Warp(number) for number in range(self.live_warps)]
        self.threads = [Thread(self, *each) for each in enumerate(indices(launch.geometry.block))]
        self.barriers: dict[int, Barrier] = {}
        self.mbarriers: dict[int, Polled] = {}
        self.ended: list[Thread] = []
        """Those whose end no barrier of the block has published yet."""
        self.copies: list[Access] = []
        """Of bulk copies into or out of its shared memory, which must be done before it ends."""

    def forget_accesses(self, clock: Clock) -> None:
        for region in self.shared.regions:
            if region.shadow:
                region.shadow.forget(clock)


class Warp:
    def __init__(self, number: int) -> None:
        self.number, self.live = number, 0
        self.meetings: dict[object, Barrier] = {}
        self.converging: dict[int, Callable[[], None]] = {}
        """By place in the text, how to go on with the lanes that have stopped there for the others."""


class Thread:
    __slots__ = (
        "answer",
        "block",
        "carry",
        "cluster_phase",
        "copies",
        "fenced",
        "frames",
        "index",
        "is_traced",
        "known",
        "lane",
        "launch",
        "memories",
        "observed",
        "obstacle",
        "stack_bytes",
        "time",
        "warp",
    )

    def __init__(self, block: Block, number: int, index: Index) -> None:
        self.block, self.index, self.launch = block, index, block.cluster.launch
        self.warp, self.lane = block.warps[number // WARP], number % WARP
        self.warp.live |= 1 << self.lane
        self.memories = {
            "shared": block.shared,
            "local": Memory("local", FIRST_LOCAL, 256),
            **self.launch.memories,
        }
        self.frames: list[Frame] = []
        self.answer: Any = None
        """What its waiting instruction gives when it goes on."""
        self.obstacle: Obstacle | None = None
        self.carry = self.stack_bytes = 0
        self.is_traced = False
        self.time, self.known = 1, _NOTHING_KNOWN
        self.fenced: Releases | None = None
        """What its last fence lets a later strong write publish."""
        self.observed: dict[object, Releases] = {}
        """What its strong reads have seen, for its next fence to acquire."""
        self.cluster_phase: Barrier | None = None
        """The one that it has arrived at, and not yet waited for."""
        self.copies: dict[str, list[list[Copy]]] = {}
        """By kind, its groups of copies. The last is not committed yet."""

    def __str__(self) -> str:
        return f"thread {self.index} of block {self.block.index}"

    def wake(self, answer: object = None) -> None:
        self.answer, self.obstacle = answer, None
        self.launch.ready.append(self)

    def pause(self) -> None:
        self.launch.pauses += 1
        for region in self.block.shared.regions:
            if region.shadow and len(region.shadow.unchecked) > _MOST_UNCHECKED:
                region.shadow.catch_up()
        self.wake()

    def push(self, name: str, size: int, alignment: int) -> Region:
        self.stack_bytes += size
        self.launch.local_bytes += size
        if self.stack_bytes > _MOST_STACK_BYTES or self.launch.local_bytes > _MOST_LOCAL_BYTES:
            limits = f"{_MOST_STACK_BYTES >> 10} KiB for a thread and {_MOST_LOCAL_BYTES >> 30} GiB for all"
            raise KernelFault(faults.ILLEGAL_ADDRESS, f"overflows its stack; the limits are {limits}")
        return self.memories["local"].allocate(name, junk(size), alignment)

    def pop(self, top: int) -> None:
        freed = self.memories["local"].unwind(top)
        self.stack_bytes -= freed
        self.launch.local_bytes -= freed

    def locate(self, space: str, address: int, size: int, alignment: int, does: str) -> tuple[Region, int]:
        """The region that holds these bytes, and their offset in it. `does` is a verb for the message."""
        if space == "generic":
            space, address = self.launch.windows.split(address)
        if space == "shared::cluster":
            memory = self.block.cluster.block_at(address).shared
        else:
            memory = self.memories["local" if space == "param" and address >= FIRST_LOCAL else space]
        region = memory.regions[bisect(memory.starts, address) - 1]
        start = address - region.start
        if address & alignment - 1:
            deed = f"{does} {counted(size, 'byte')} {memory.whereabouts(address)}"
            raise KernelFault(
                faults.MISALIGNED_ADDRESS, f"{deed}; the address must be a multiple of {alignment}"
            )
        if start + size > region.size:
            deed = f"{does} {counted(size, 'byte')} out of bounds, {memory.whereabouts(address)}"
            raise KernelFault(faults.ILLEGAL_ADDRESS, deed)
        return region, start

    def read(
        self, space: str, address: int, size: int, alignment: int, instruction: Instruction
    ) -> bytearray:
        region, start = self.locate(space, address, size, alignment, "reads")
        if region.shadow:
            region.shadow.read(Access(self, instruction), start, size)
        return region.data[start : start + size]

    def write(
        self, space: str, address: int, content: bytes, alignment: int, access: Access
    ) -> tuple[Region, int]:
        size = len(content)
        region, start = self.locate(space, address, size, alignment, "writes")
        if region.shadow:
            region.shadow.write(access, start, size, region.data[start : start + size] != content)
        elif not region.is_writable:
            raise KernelFault(faults.UNDEFINED, f"writes to '{region.name}', in {region.space} memory")
        region.data[start : start + size] = content
        return region, start
