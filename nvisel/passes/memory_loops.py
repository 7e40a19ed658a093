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
    flags = frozenset(["volatile"] * is_volatile_intrinsic(call))
    family = call.callee_name.split(".")[1]
    if family == "memmove":
        move(work, builder, destination, source, length, flags)
    else:
        end = builder.new_block("split")
        _count_up(builder, length, _byte_step(builder, destination, source, flags), end)
        builder.enter(end)
    return REMOVED


def _byte_step(builder: Builder, destination: ir.Value, source: ir.Value, flags: frozenset[str]) -> _Step:
    """`source` is a pointer to copy from, or the byte to fill with."""

    def step(index: ir.Value) -> None:
        byte = source
        if source.type.kind == "pointer":
            byte = builder.load(ir.I8, builder.offset(source, index), 1, flags)
        builder.store(byte, builder.offset(destination, index), 1, flags)

    return step


def move(
    work: Work,
    builder: Builder,
    destination: ir.Value,
    source: ir.Value,
    length: ir.Value,
    flags: frozenset[str],
) -> None:
    """Copy bytes between ranges that may overlap: from the top down if the source lies lower."""
    step, end = _byte_step(builder, destination, source, flags), builder.new_block("memmove_done")
    if work.target.may_overlap(destination.type.address_space, source.type.address_space):
        common = source.type if source.type is destination.type else ir.PTR
        reading, writing = (builder.cast("addrspacecast", each, common) for each in (source, destination))
        is_lower = builder.compare("ult", reading, writing)
        backwards = builder.new_block("memmove_copy_backwards")
        forwards = builder.new_block("memmove_copy_forward")
        builder.branch(is_lower, backwards, forwards)
        builder.enter(backwards)
        _count_down(builder, length, step, end)
        builder.enter(forwards)
    _count_up(builder, length, step, end)
    builder.enter(end)


def _enter_loop(
    builder: Builder, length: ir.Value, first: ir.Value, name: str, end: ir.Block
) -> ir.Instruction:
    start, loop = builder.block, builder.new_block(name)
    if isinstance(length, ir.ConstantInt):
        builder.jump(loop)
    else:
        builder.branch(builder.compare("eq", length, 0), end, loop)
    builder.enter(loop)
    return builder.phi((first, start))


def _count_up(builder: Builder, length: ir.Value, step: _Step, end: ir.Block) -> None:
    index = _enter_loop(builder, length, ir.zero(length.type), "load-store-loop", end)
    step(_as_index(builder, index))
    following = builder.binary("add", index, 1)
    add_incoming(index, following, builder.block)
    builder.branch(builder.compare("ult", following, length), builder.block, end)


def _count_down(builder: Builder, length: ir.Value, step: _Step, end: ir.Block) -> None:
    remaining = _enter_loop(builder, length, length, "memmove_bwd_loop", end)
    index = builder.binary("sub", remaining, 1)
    step(_as_index(builder, index))
    add_incoming(remaining, index, builder.block)
    builder.branch(builder.compare("eq", index, 0), end, builder.block)


def _as_index(builder: Builder, count: ir.Value) -> ir.Value:
    """A length has no sign, but `getelementptr` would give a narrow index one."""
    return builder.resize(count, ir.I64) if count.type.bits < 32 else count
