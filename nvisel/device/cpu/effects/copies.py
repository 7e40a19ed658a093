"""`cp.async` and the bulk copies. A copy is checked when it starts, and moves its bytes when waited for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect
from nvisel.device.cpu.effects.accesses import CACHE_HINTS, pack, unpack
from nvisel.device.cpu.effects.mbarriers import mbarrier_at
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import RANK_SHIFT, Region
from nvisel.device.cpu.races import Access
from nvisel.device.cpu.threads import Copy, Thread
from nvisel.ptx.atomics import ATOMIC_TYPES, combined
from nvisel.ptx.syntax import TYPE_BITS, Instruction, Name
from nvisel.semantics.numbers import NUMBERS

Combine = Callable[[bytes, bytes], bytes]
"""What a copy leaves, from what was there and what it brings."""

BULK_ALIGNMENT = 16
BY_MBARRIER = "mbarrier::complete_tx::bytes"
REDUCTIONS = ("add", "min", "max", "inc", "dec", "and", "or", "xor")


def replacing(old: bytes, new: bytes) -> bytes:
    return new


def reducing(operation: str, type: str, flushes: bool) -> Combine:
    size = TYPE_BITS[type] // 8

    def combine(old: bytes, new: bytes) -> bytes:
        pairs = zip(unpack(old, size), unpack(new, size), strict=True)
        return pack([combined(NUMBERS, operation, type, flushes, *pair) for pair in pairs], size)

    return combine


def put(region: Region, start: int, content: bytes, combine: Combine = replacing) -> None:
    end = start + len(content)
    region.data[start:end] = combine(bytes(region.data[start:end]), content)


@contextmanager
def alignment_rule(rule: str) -> Iterator[None]:
    try:
        yield
    except KernelFault as fault:
        if fault.name == faults.MISALIGNED_ADDRESS:
            fault.remarks += ((rule, None),)
        raise


def _groups(thread: Thread, kind: str) -> list[list[Copy]]:
    return thread.copies.setdefault(kind, [[]])


@effect("cp.async")
def _copy(decoder: Decoder) -> None:
    instruction = decoder.instruction
    sizes = (16,) if decoder.choice(("ca", "cg")) == "cg" else (4, 8, 16)
    if (decoder.space(), decoder.space()) != ("shared", "global"):
        raise decoder.invalid("must copy to .shared from .global")
    decoder.ignore(*CACHE_HINTS)
    hinted = decoder.flag("L2::cache_hint")
    target, source, stated, *rest = decoder.operands(3 + hinted, 1)
    size = decoder.immediate(stated)
    if size not in sizes:
        raise decoder.invalid(f"cannot copy {size} bytes")
    wanted = str(size)
    if len(rest) > hinted:
        is_flag = isinstance(rest[0], Name) and decoder.names.symbol(rest[0]).bits == 1
        wanted = (
            f"0 if {decoder.value(rest[0], 'pred')} else {size}" if is_flag else decoder.value(rest[0], "u32")
        )

    def start(thread: Thread, to: int, origin: int, length: int) -> None:
        if length > size:
            raise KernelFault(faults.UNDEFINED, f"reads {length} bytes for a copy of {size}")
        into, at = thread.locate("shared", to, size, size, "copies")
        out_of, first = thread.locate("global", origin, length, size, "copies") if length else (into, 0)
        access = Access.of_copy(thread, instruction)
        assert into.shadow
        into.shadow.write(access, at, size)
        copy = Copy(
            lambda: put(into, at, bytes(out_of.data[first : first + length]).ljust(size, b"\0")), access
        )
        _groups(thread, "async")[-1].append(copy)

    decoder.do(start, decoder.address(target, "shared"), decoder.address(source, "global"), wanted)


def _commit(thread: Thread, kind: str) -> None:
    _groups(thread, kind).append([])


def _wait(thread: Thread, kind: str, spared: int, only_reading: bool) -> None:
    """Finish all but the last `spared` groups. `.read` frees only their sources; they land later."""
    groups = _groups(thread, kind)
    half_done = thread.copies.setdefault("read", []) if kind == "bulk" else []
    count = max(len(groups) - 1 - spared, 0)
    half_done += groups[:count]
    for group in groups[:count]:
        for copy in group:
            copy.finish(thread, thread.time)
    del groups[:count]
    count = 0 if only_reading else max(len(half_done) + len(groups) - 1 - spared, 0)
    for group in half_done[:count]:
        for copy in group:
            copy.land()
            thread.block.cluster.last_copies.pop(copy, None)
    del half_done[:count]


@effect("cp.async.commit_group", "cp.async.wait_group", "cp.async.wait_all")
@effect("cp.async.bulk.commit_group", "cp.async.bulk.wait_group")
def _group(decoder: Decoder) -> None:
    words = decoder.instruction.modifiers
    kind, spared = repr("bulk" if "bulk" in words else "async"), decoder.operands(int("wait_group" in words))
    if "wait_group" not in words:
        decoder.do(_commit, kind)
    if "commit_group" not in words:
        only_reading = "bulk" in words and decoder.flag("read")
        decoder.do(_wait, kind, str(max([0, *map(decoder.immediate, spared)])), str(only_reading))


@effect("cp.async.mbarrier.arrive")
def _arrive_when_done(decoder: Decoder) -> None:
    instruction, space, is_counted = decoder.instruction, decoder.space("shared"), decoder.flag("noinc")
    decoder.choice(["b64"])

    def attach(thread: Thread, address: int) -> None:
        barrier, groups = mbarrier_at(thread, space, address, instruction), _groups(thread, "async")
        for group in groups:
            group[:] = [copy for copy in group if copy.accesses[0].agent is None]
        copies = [copy for group in groups for copy in group]
        barrier.pending += not is_counted

        def arrive() -> None:
            for copy in copies:
                copy.land()
                copy.finish(barrier, barrier.phase + 1)
            try:
                barrier.arrive(1)
            except KernelFault as fault:
                raise fault.by(thread, instruction) from None

        barrier.releases.release(thread)
        barrier.incoming.append(arrive)

    decoder.do(attach, decoder.address(decoder.operands(1)[0], space))


Pieces = Sequence[tuple[int, int]]
"""The parts of a span of shared memory that a copy touches: offsets and sizes."""


def claim(thread: Thread, region: Region, start: int, pieces: Pieces, access: Access, writes: bool) -> None:
    """Mark shared memory as in use by a bulk copy, until that is waited for."""
    assert region.shadow
    for offset, size in pieces:
        (region.shadow.write if writes else region.shadow.read)(access, start + offset, size)
    thread.block.cluster.blocks[region.start >> RANK_SHIFT].copies.append(access)


def send_to_global(thread: Thread, copy: Copy) -> None:
    _groups(thread, "bulk")[-1].append(copy)
    thread.block.cluster.last_copies[copy] = None


def receivers(thread: Thread, address: int, barrier: int, mask: int | None) -> list[tuple[int, int]]:
    """The address and the mbarrier in each block that a copy to shared memory reaches."""
    if mask is None:
        if address >> RANK_SHIFT != barrier >> RANK_SHIFT:
            raise KernelFault(faults.UNDEFINED, "copies to one block, but reports to the mbarrier of another")
        return [(address, barrier)]
    blocks = thread.block.cluster.blocks
    if mask >> len(blocks):
        deed = (
            f"multicasts with the mask {mask:#x}, but its cluster has {faults.counted(len(blocks), 'block')}"
        )
        raise KernelFault(faults.LAUNCH_FAILED, deed)
    bases = [block.base for block in blocks if mask >> block.rank & 1]
    return [(base + address % (1 << RANK_SHIFT), base + barrier % (1 << RANK_SHIFT)) for base in bases]


def _masked(mask: int) -> Combine:
    return lambda old, new: bytes(new[at] if mask >> at % 16 & 1 else old[at] for at in range(len(old)))


def _start_bulk(
    thread: Thread,
    instruction: Instruction,
    spaces: tuple[str, str],
    combine: Combine,
    to: int,
    origin: int,
    size: int,
    barrier: int,
    mask: int | None,
) -> None:
    if size % BULK_ALIGNMENT:
        raise KernelFault(faults.UNDEFINED, f"copies {size} bytes, which is no multiple of {BULK_ALIGNMENT}")
    out_of, first = thread.locate(spaces[1], origin, size, BULK_ALIGNMENT, "copies")
    whole, sent = [(0, size)], []
    if out_of.shadow:
        sent = [Access.of_copy(thread, instruction)]
        claim(thread, out_of, first, whole, sent[0], writes=False)
    # Shared memory may be reused as soon as it has been read, which can be before the bytes arrive.
    snapshot = bytes(out_of.data[first : first + size]) if sent else None

    def mover(into: Region, at: int) -> Callable[[], None]:
        return lambda: put(into, at, snapshot or bytes(out_of.data[first : first + size]), combine)

    if spaces[0] == "global":
        send_to_global(
            thread, Copy(mover(*thread.locate("global", to, size, BULK_ALIGNMENT, "copies")), *sent)
        )
        return
    for address, reported_to in receivers(thread, to, barrier, mask):
        into, at = thread.locate(spaces[0], address, size, BULK_ALIGNMENT, "copies")
        access = Access.of_copy(thread, instruction, is_strong=combine is not replacing)
        claim(thread, into, at, whole, access, writes=True)
        mbarrier_at(thread, spaces[0], reported_to, instruction).receive(
            Copy(mover(into, at), access, *sent, size=size)
        )


@effect("cp.async.bulk", "cp.reduce.async.bulk")
def _bulk_copy(decoder: Decoder) -> None:
    instruction, spaces = decoder.instruction, (decoder.space(), decoder.space())
    combine: Combine = replacing
    if spaces not in (
        ("global", "shared"),
        ("shared", "global"),
        ("shared::cluster", "global"),
        ("shared::cluster", "shared"),
    ):
        raise decoder.invalid(f"cannot copy to {spaces[0]} memory from {spaces[1]} memory")
    reports = decoder.choice(["bulk_group" if spaces[0] == "global" else BY_MBARRIER]) == BY_MBARRIER
    if instruction.modifiers[0] == "reduce":
        operation = decoder.choice(REDUCTIONS)
        decoder.ignore("noftz")
        # The ISA says that a sum of f32 flushes subnormals, but Hopper keeps them.
        combine = reducing(operation, decoder.choice(ATOMIC_TYPES[operation]), flushes=False)
    multicasts = reports and decoder.flag("multicast::cluster")
    is_masked = not reports and decoder.flag("cp_mask")
    target, source, size, *rest = decoder.operands(
        3 + reports + multicasts + decoder.flag("L2::cache_hint") + is_masked
    )

    def start(thread: Thread, to: int, origin: int, length: int, barrier: int, mask: int | None) -> None:
        how = _masked(mask) if is_masked and mask is not None else combine
        with alignment_rule(f"a bulk copy needs addresses and a size that are multiples of {BULK_ALIGNMENT}"):
            _start_bulk(thread, instruction, spaces, how, to, origin, length, barrier, mask)

    decoder.do(
        start,
        decoder.address(target, spaces[0]),
        decoder.address(source, spaces[1]),
        decoder.value(size, "u32"),
        decoder.address(rest[0], spaces[0]) if reports else "0",
        decoder.value(rest[1 if multicasts else -1], "b16") if multicasts or is_masked else "None",
    )
