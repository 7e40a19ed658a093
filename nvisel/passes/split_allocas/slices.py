"""A stack slot in; out, the bytes that each of its uses touches, and the parts into which those cut it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.pointers import is_plain_access
from nvisel.passes.work import Work

Users = dict[ir.Value, list[ir.Instruction]]


class Slice(NamedTuple):
    start: int
    stop: int
    user: ir.Instruction
    pointer: ir.Value
    """The operand by which the user reaches the slot."""
    type: ir.Type | None = None
    """Of a load or a store."""
    may_split: bool = False


class Part(NamedTuple):
    start: int
    stop: int
    slices: list[Slice]
    """All that touch it. One that may be split can reach beyond."""


def derived_uses(
    slot: ir.Instruction, used_by: Users, layout: ir.DataLayout
) -> list[tuple[ir.Instruction, ir.Value, int]]:
    """Each user of a pointer at a constant offset from the slot, with that pointer and offset."""
    pending, found = [(slot, 0)], []
    for pointer, offset in pending:
        for user in dict.fromkeys(used_by.get(pointer, ())):
            step = pointers.constant_offset(user, layout) if user.opcode == "getelementptr" else None
            if step is not None or (
                user.opcode in ("bitcast", "addrspacecast") and user.type.kind == "pointer"
            ):
                pending.append((user, offset + (step or 0)))
            else:
                found.append((user, pointer, offset))
    return list(found)


def slices_of(slot: ir.Instruction, used_by: Users, layout: ir.DataLayout) -> list[Slice] | None:
    """None if its address escapes, or a use is not known to stay inside it."""
    found = []
    for user, pointer, at in derived_uses(slot, used_by, layout):
        if is_plain_access(user, pointer):
            type = pointers.accessed_type(user)
            size = layout.store_size(type)
            found.append(
                Slice(at, at + size, user, pointer, type, type.kind == "integer" and type.bits == 8 * size)
            )
        elif pointers.is_memory_intrinsic(user) and isinstance(length := user.operands[2], ir.ConstantInt):
            ends = [pointers.underlying_object(each) for each in user.operands[:2]]
            if pointers.is_volatile_intrinsic(user) or ends[0] is ends[1]:
                return None
            found.append(Slice(at, at + length.value, user, pointer, None, True))
        elif user.opcode in ("phi", "select") and all(
            is_plain_access(e, user) for e in used_by.get(user, ())
        ):
            sizes = [layout.store_size(pointers.accessed_type(each)) for each in used_by.get(user, ())]
            found.append(Slice(at, at + max(sizes, default=1), user, pointer))
        elif not user.callee_name.startswith("llvm.lifetime."):
            return None
    size = layout.size(slot.element_type)
    is_known = len({each.user for each in found if each.may_split}) == sum(each.may_split for each in found)
    return found if is_known and all(0 <= each.start < each.stop <= size for each in found) else None


def parts_of(slices: list[Slice]) -> list[Part]:
    """Uses that overlap and may not be split share a part. The others fill the stretches between."""
    ordered = sorted(slices, key=lambda each: each.start)
    starts, reach = [each.start for each in ordered], list(accumulate((each.stop for each in ordered), max))

    def is_inside_a_use(offset: int) -> bool:
        below = bisect_left(starts, offset)
        return bool(below) and reach[below - 1] > offset

    def is_whole(each: Slice) -> bool:
        return not each.may_split or (each.type is not None and any(map(is_inside_a_use, each[:2])))

    fixed = _joined([each for each in ordered if is_whole(each)])
    cuts = sorted({end for extent in (*fixed, *_joined(ordered)) for end in extent})
    parts = [Part(start, stop, []) for start, stop in pairwise(cuts)]
    for each in slices:
        for part in parts[bisect_right(cuts, each.start) - 1 : bisect_left(cuts, each.stop)]:
            part.slices.append(each)
    return [part for part in parts if part.slices]


def _joined(ordered: list[Slice]) -> list[tuple[int, int]]:
    extents: list[tuple[int, int]] = []
    for each in ordered:
        if extents and each.start < extents[-1][1]:
            extents[-1] = extents[-1][0], max(extents[-1][1], each.stop)
        else:
            extents.append((each.start, each.stop))
    return extents


def type_of(part: Part, whole: ir.Type, work: Work) -> ir.Type:
    """That with which it is accessed, or else that of the member of the slot that it is."""
    size = part.stop - part.start
    types = list({each.type: None for each in part.slices if each.type and each[:2] == part[:2]})
    vectors = [each for each in types if each.kind == "vector"]
    if len(types) == 1 or vectors:
        return (vectors or types)[0]
    member = _member(whole, part.start, size, work.layout)
    if member and not (member.kind == "array" and member.element.kind == "integer"):
        return member
    if 8 * size in work.target.integer_bits or any(each.kind == "integer" for each in types):
        return ir.integer_type(8 * size)
    return member or ir.array_type(ir.I8, size)


def _member(type: ir.Type, offset: int, size: int, layout: ir.DataLayout) -> ir.Type | None:
    """The innermost member that lies just there, or else a run of an array's elements."""
    found = None
    while offset + size <= layout.size(type):
        found = type if layout.size(type) == size else found
        if type.kind == "struct" and type.fields:
            index = bisect_right(layout.offsets(type), offset) - 1
            type, offset = type.fields[index], offset - layout.offsets(type)[index]
        elif type.kind in ("array", "vector") and (stride := layout.size(type.element)):
            if size > stride and not offset % stride and not size % stride:
                return found if found is type else ir.array_type(type.element, size // stride)
            type, offset = type.element, offset % stride
        else:
            break
    return found
