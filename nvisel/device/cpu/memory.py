"""The state spaces. Each variable, buffer and stack frame is a region of its own, with a gap after it.

So an access that leaves its object faults, even where a GPU would have hit the next one.
"""

from __future__ import annotations

from bisect import bisect

from nvisel.device.cpu.faults import counted
from nvisel.device.cpu.races import Shadow

JUNK = 0xCD
"""Every byte of memory, and of a register, that nothing has written."""

RANK_SHIFT = 24
"""As on Hopper, a shared address has its block's rank in the cluster above its offset."""

PAGE_SHIFT = 10
"""A shared variable starts where any swizzle pattern does, as the first one does on a GPU."""

FIRST_PARAMETER, FIRST_LOCAL = 1 << 12, 1 << 24
"""A device function's parameters are in local memory, and their addresses tell them from a kernel's."""


class Region:
    __slots__ = ("data", "is_writable", "name", "shadow", "size", "space", "start")

    def __init__(self, space: str, name: str, start: int, data: bytearray) -> None:
        self.space, self.name, self.start, self.data, self.size = space, name, start, data, len(data)
        self.is_writable = space not in ("const", "param")
        self.shadow = Shadow(name, start) if space == "shared" else None


_NOTHING = Region("", "", 0, bytearray())


class Memory:
    """One state space, as one launch, block or thread has it."""

    __slots__ = ("_gap", "regions", "space", "starts", "top")

    def __init__(self, space: str, first: int, gap: int) -> None:
        self.space, self.top, self._gap = space, first, gap
        self.starts, self.regions = [0], [_NOTHING]

    def allocate(self, name: str, data: bytearray, alignment: int) -> Region:
        region = Region(self.space, name, self.top + -self.top % alignment, data)
        self.starts.append(region.start)
        self.regions.append(region)
        self.top = region.start + region.size + self._gap
        return region

    def free(self, start: int) -> Region:
        index = self.starts.index(start)
        del self.starts[index]
        return self.regions.pop(index)

    def unwind(self, top: int) -> int:
        """Free all that was allocated since `top`, and say how many bytes that was."""
        freed, self.top = 0, top
        while self.starts[-1] >= top:
            self.starts.pop()
            freed += self.regions.pop().size
        return freed

    def whereabouts(self, address: int) -> str:
        """An address in words, by the nearest region."""
        index = bisect(self.starts, address)
        near = self.regions[max(index - 1, 1) : index + 1]
        region = min(
            near, key=lambda each: max(each.start - address, address - each.start - each.size), default=None
        )
        if not region or not -self._gap <= address - region.start <= region.size + self._gap:
            return f"at {address:#x}, where there is no {self.space} memory"
        return (
            f"at offset {address - region.start} of '{region.name}', which has {counted(region.size, 'byte')}"
        )


class Windows:
    """Where each state space lies among generic addresses. A global address is its own generic one."""

    def __init__(self, pointer_bits: int) -> None:
        self._shift = 32 if pointer_bits == 64 else 28
        first = 0x7F00 if pointer_bits == 64 else 1
        self._spaces = dict(enumerate(["shared::cluster", "local", "const", "param"], first))
        self.bases = {space: number << self._shift for number, space in self._spaces.items()}
        self.bases |= {"shared": first << self._shift, "global": 0}
        self.first_global = first + 4 << self._shift

    def split(self, address: int) -> tuple[str, int]:
        space = self._spaces.get(address >> self._shift, "global")
        return space, address - self.bases[space]


def junk(size: int) -> bytearray:
    return bytearray([JUNK]) * size
