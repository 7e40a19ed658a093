"""PreISelIntrinsicLowering: with no C library, a long or variable memcpy, memmove or memset is a loop."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from nvisel import ir
from nvisel.passes.editing import REMOVED, Builder, add_incoming
from nvisel.passes.pointers import is_memory_intrinsic, is_volatile_intrinsic
from nvisel.passes.work import Work

_LONGEST_INLINE = 64
_Step = Callable[[ir.Value], object]
"""Builds the work for the byte at an index."""


def run(work: Work) -> None:
    work.rewrite(_is_long, partial(_expand, work), "this is long, or of unknown length, so it became a loop")


def _is_long(call: ir.Instruction) -> bool:
    if call.opcode != "call" or not is_memory_intrinsic(call):
        return False
    length = call.operands[2]
    return not isinstance(length, ir.ConstantInt) or length.value > _LONGEST_INLINE


def _expand(work: Work, builder: Builder, call: ir.Instruction) -> ir.Value:
    destination, source, length, _ = call.operands
    flags = frozenset(["volatile"] if is_volatile_intrinsic(call) else [])
    family = call.callee_name.split(".")[1]
    step = _byte_step(builder, destination, source, flags)
    if family == "memset":
        end = builder.new_block("split")
        loop = builder.new_block("loadstoreloop")
        builder.branch(builder.compare("eq", ir.zero(length.type), length), end, loop)
        _count_up(builder, length, step, loop, end)
        builder.enter(end)
    else:
        (move if family == "memmove" else copy)(work, builder, destination, source, length, flags)
    return REMOVED


def _byte_step(builder: Builder, destination: ir.Value, source: ir.Value, flags: frozenset[str]) -> _Step:
    """`source` is a pointer to copy from, or the byte to fill with."""

    def step(index: ir.Value) -> None:
        byte = source
        if source.type.kind == "pointer":
            byte = builder.load(ir.I8, builder.offset(source, index), 1, flags)
        builder.store(byte, builder.offset(destination, index), 1, flags)

    return step


def copy(
    work: Work,
    builder: Builder,
    destination: ir.Value,
    source: ir.Value,
    length: ir.Value,
    flags: frozenset[str],
) -> None:
    """Copy bytes from the bottom up."""
    if isinstance(length, ir.ConstantInt):
        end, loop = builder.new_block("memcpy-split"), builder.new_block("load-store-loop")
        builder.jump(loop)
    else:
        end = builder.new_block("post-loop-memcpy-expansion")
        loop = builder.new_block("loop-memcpy-expansion")
        builder.branch(builder.compare("ne", length, 0), loop, end)
    builder.names.take("loop-index")
    _count_up(builder, length, _byte_step(builder, destination, source, flags), loop, end)
    builder.enter(end)


def move(
    work: Work,
    builder: Builder,
    destination: ir.Value,
    source: ir.Value,
    length: ir.Value,
    flags: frozenset[str],
) -> None:
    """Copy bytes between ranges that may overlap: from the top down if the source lies lower."""
    if not work.target.may_overlap(destination.type.address_space, source.type.address_space):
        return copy(work, builder, destination, source, length, flags)
    common = source.type if source.type is destination.type else ir.PTR
    reading, writing = (builder.cast("addrspacecast", each, common) for each in (source, destination))
    is_empty = None if isinstance(length, ir.ConstantInt) else builder.compare("eq", length, 0)
    step, end = _byte_step(builder, destination, source, flags), builder.new_block("memmove_done")
    names = ("copy_backwards", "copy_forward") if is_empty else ("bwd_loop", "fwd_loop")
    ways = [builder.new_block(f"memmove_{name}") for name in names]
    start = builder.block
    builder.branch(builder.compare("ult", reading, writing), *ways)
    for way, is_down in zip(ways, (True, False), strict=True):
        loop, before = way, start
        if is_empty:
            before, loop = builder.enter(way), builder.new_block(f"memmove_{'bf'[not is_down]}wd_main_loop")
            builder.branch(is_empty, end, loop)
        builder.enter(loop)
        count = builder.phi((length if is_down else ir.zero(length.type), before))
        index = builder.binary("sub", count, 1) if is_down else count
        step(_as_index(builder, index))
        following = index if is_down else builder.binary("add", count, 1)
        add_incoming(count, following, loop)
        builder.branch(builder.compare("eq", following, 0 if is_down else length), end, loop)
    builder.enter(end)
    return None


def _count_up(builder: Builder, length: ir.Value, step: _Step, loop: ir.Block, end: ir.Block) -> None:
    start = builder.block
    builder.enter(loop)
    index = builder.phi((ir.zero(length.type), start))
    step(_as_index(builder, index))
    following = builder.binary("add", index, 1)
    add_incoming(index, following, loop)
    builder.branch(builder.compare("ult", following, length), loop, end)


def _as_index(builder: Builder, count: ir.Value) -> ir.Value:
    """A length has no sign, but `getelementptr` would give a narrow index one."""
    return builder.resize(count, ir.I64) if count.type.bits < 32 else count
