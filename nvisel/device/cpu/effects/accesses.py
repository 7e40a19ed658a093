"""Loads, stores, atomics and fences. Memory is sequentially consistent; orderings matter only for races."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from struct import Struct

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, Symbol, effect, invalid
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import PAGE_SHIFT, Region
from nvisel.device.cpu.races import Access, Releases
from nvisel.device.cpu.threads import Thread
from nvisel.ptx.atomics import ATOMIC_TYPES, combined
from nvisel.ptx.syntax import TYPE_BITS, Address, Operand
from nvisel.semantics.numbers import NUMBERS

SCOPES = ("cta", "cluster", "gpu", "sys")
ORDERINGS = ("relaxed", "acquire", "release", "acq_rel")
CACHE_HINTS = (
    *("ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::no_allocate", "L2::64B", "L2::128B", "L2::256B"),
    *(f"L{level}::evict_{how}" for level in (1, 2) for how in ("normal", "unchanged", "first", "last")),
)
_NO_PAGE = 0, 0, None, None, None
_STRUCT_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_DATA_TYPES = [type for type in TYPE_BITS if type != "pred"]


def pack(values: Sequence[int], size: int) -> bytes:
    return b"".join([value.to_bytes(size, "little") for value in values])


def unpack(content: bytes | bytearray, size: int) -> list[int]:
    return [int.from_bytes(content[at : at + size], "little") for at in range(0, len(content), size)]


def _reader(size: int, count: int) -> Callable[[bytearray, int], Sequence[int]]:
    if size in _STRUCT_CODES:
        return Struct(f"<{count}{_STRUCT_CODES[size]}").unpack_from
    return lambda data, start: unpack(data[start : start + size * count], size)


def _shape(decoder: Decoder, types: Sequence[str]) -> tuple[str, int, int]:
    """The type, its size in bytes and the number of elements."""
    type = decoder.choice(types)
    return type, TYPE_BITS[type] // 8, int(decoder.choice(("v2", "v4", "v8"), "v1")[1])


def _ordering(decoder: Decoder, space: str) -> str:
    """An access's ordering, empty if plain. An ordered access yields, so that threads see flags."""
    ordering = decoder.choice((*ORDERINGS, "volatile"), "")
    decoder.ignore("weak", "mmio", *SCOPES, *CACHE_HINTS)
    if ordering and space != "local":
        decoder.lines.append("yield t.pause()")
    return ordering


def _observe(thread: Thread, place: tuple[Region, int], ordering: str) -> None:
    if published := thread.block.cluster.flags.get(place):
        if ordering in ("acquire", "acq_rel"):
            published.acquire(thread)
        else:
            thread.observed[place] = published


def _publish(thread: Thread, place: tuple[Region, int], ordering: str) -> None:
    releases, flags = ordering in ("release", "acq_rel"), thread.block.cluster.flags
    if releases or thread.fenced:
        published = Releases()
        for earlier in filter(None, (flags.get(place), thread.fenced)):
            published.merge(earlier.clock)
        if releases:
            published.release(thread)
        flags[place] = published


def _named_parameter(decoder: Decoder, address: Operand, space: str, size: int) -> tuple[Symbol, int] | None:
    """The `.param` variable at an address, if a Python local holds it, and the offset in bits."""
    if space != "param" or not isinstance(address, Address) or not address.base:
        return None
    symbol = decoder.names.symbol(address.base)
    if symbol.space != "param" or not symbol.local:
        return None
    if not 0 <= address.offset <= symbol.bits // 8 - size:
        raise invalid(f"these {size} bytes are not all inside '{address.base.name}'", address.span)
    return symbol, address.offset * 8


@effect("ld", "ldu")
def _load(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, decoder.space()
    ordering = _ordering(decoder, space)
    decoder.ignore("nc")
    type, size, count = _shape(decoder, _DATA_TYPES)
    result, address, *_ = decoder.operands(2 + decoder.flag("L2::cache_hint"))
    results, total = [(each, type) for each in decoder.elements(result, count)], size * count
    if named := _named_parameter(decoder, address, space, total):
        local, mask = decoder.names.use(named[0]), 256**size - 1
        pieces = [f"{local} >> {named[1] + 8 * size * at} & {mask}" for at in range(count)]
        decoder.assign(results, ", ".join(pieces), may_be_wider=True)
        return
    read, is_strong = _reader(size, count), bool(ordering)

    def load(thread: Thread, at: int) -> Sequence[int]:
        region, start = thread.locate(space, at, total, total, "reads")
        if region.shadow:
            region.shadow.read(Access(thread, instruction, is_strong), start, total)
        if is_strong:
            _observe(thread, (region, start), ordering)
        return read(region.data, start)

    where = decoder.address(address, space)
    if space == "shared" and not where.isidentifier():
        decoder.lines.append(f"at = {where}")
        where = "at"
    loaded = decoder.call(load, where)
    if space == "shared" and not is_strong:
        # Inner loops do little else, so the common case is written out: see `Shadow`.
        constant = decoder.names.constant
        decoder.lines += [
            f"first, end, data, shadow, unchecked = pages({where} >> {PAGE_SHIFT}, {constant(_NO_PAGE)})",
            f"if {where} + {total} <= end and shadow.is_quiet and not {where} & {total - 1}:",
            f" unchecked += t, t.time, {constant(instruction)}, {where}, {total}",
            f" x = {constant(read)}(data, {where} - first)",
            f"else: x = {loaded}",
        ]
        loaded = "x"
    decoder.assign(results, loaded if count > 1 else f"{loaded}[0]", may_be_wider=True)


@effect("st")
def _store(decoder: Decoder) -> None:
    instruction = decoder.instruction
    space = decoder.space("global", "local", "shared", "shared::cluster", "param")
    ordering = _ordering(decoder, space)
    type, size, count = _shape(decoder, _DATA_TYPES)
    address, source, *_ = decoder.operands(2 + decoder.flag("L2::cache_hint"))
    if named := _named_parameter(decoder, address, space, size * count):
        symbol, shift = named
        if symbol.address:
            raise decoder.invalid("cannot write a kernel's parameter")
        values = [decoder.value(each, type, True) for each in decoder.elements(source, count)]
        pieces = [f"{value} << {shift + 8 * size * at}" for at, value in enumerate(values)]
        if size * count * 8 < symbol.bits:
            pieces.append(f"{decoder.names.use(symbol)} & ~({256 ** (size * count) - 1} << {shift})")
        decoder.lines.append(f"{symbol.local} = {' | '.join(pieces)}")
        return

    write = (
        Struct(f"<{count}{_STRUCT_CODES[size]}").pack
        if size in _STRUCT_CODES
        else lambda *each: pack(each, size)
    )

    def store(thread: Thread, at: int, values: Sequence[int]) -> None:
        place = thread.write(
            space, at, write(*values), size * count, Access(thread, instruction, bool(ordering))
        )
        if ordering:
            _publish(thread, place, ordering)

    decoder.do(store, decoder.address(address, space), decoder.values(source, type, count, may_be_wider=True))


@effect("atom", "red")
def _atomic(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, decoder.space("global", "shared", "shared::cluster")
    ordering, operation = decoder.choice(ORDERINGS, "relaxed"), decoder.choice(ATOMIC_TYPES)
    decoder.ignore("noftz", *SCOPES)
    type, size, count = _shape(decoder, ATOMIC_TYPES[operation])
    answers, inputs, total = instruction.mnemonic == "atom", 2 if operation == "cas" else 1, size * count
    operands = decoder.operands(answers + 1 + inputs + decoder.flag("L2::cache_hint"))
    address, *sources = operands[answers : answers + 1 + inputs]

    def update(thread: Thread, at: int, *given: Sequence[int]) -> list[int]:
        region, start = place = thread.locate(space, at, total, total, "updates")
        if region.space not in ("global", "shared"):
            raise KernelFault(faults.UNDEFINED, f"makes an atomic access to {region.space} memory")
        _observe(thread, place, ordering)
        if region.shadow:
            region.shadow.write(Access(thread, instruction, True), start, total)
        old, is_global = unpack(region.data[start : start + total], size), region.space == "global"
        new = [combined(NUMBERS, operation, type, is_global, *each) for each in zip(old, *given, strict=True)]
        region.data[start : start + total] = pack(new, size)
        _publish(thread, place, ordering)
        return old

    done = decoder.call(
        update, decoder.address(address, space), *(decoder.values(each, type, count) for each in sources)
    )
    results = [(each, type) for each in decoder.elements(operands[0], count)] if answers else []
    decoder.assign(results, done if count > 1 else f"{done}[0]")


def _order(thread: Thread) -> None:
    for published in thread.observed.values():
        published.acquire(thread)
    thread.observed.clear()
    thread.fenced = Releases()
    thread.fenced.release(thread)


@effect("fence", "membar")
def _fence(decoder: Decoder) -> None:
    decoder.ignore(
        "sc",
        "gl",
        "mbarrier_init",
        "sync_restrict::shared::cta",
        "sync_restrict::shared::cluster",
        *ORDERINGS,
        *SCOPES,
    )
    decoder.do(_order)


@effect("fence.proxy", "membar.proxy", "prefetch", "prefetchu", "applypriority", "discard", "griddepcontrol")
@effect("cp.async.bulk.prefetch", "pmevent", "setmaxnreg")
def _hint(decoder: Decoder) -> None:
    """With no caches and one view of memory, these change nothing."""
    decoder.modifiers.clear()


@effect("createpolicy")
def _create_policy(decoder: Decoder) -> None:
    decoder.modifiers.clear()
    decoder.assign([(decoder.operands(1, 3)[0], "b64")], "0")
