"""The first half of SROA: a stack slot whose address stays put is cut into a slot for each of its parts.

Where it can be, each use becomes a load or a store of a whole new slot, which `promote_allocas` then removes.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import REMOVED, Builder, Inserter, clone, replace, rewrite, users
from nvisel.passes.pointers import is_plain_access
from nvisel.passes.promote_allocas import is_promotable, static_slots
from nvisel.passes.split_allocas.pieces import Piece, expand_use
from nvisel.passes.split_allocas.slices import Slice, derived_uses, parts_of, slices_of
from nvisel.passes.work import NONE, READS, Work

_MOST_ROUNDS = 16
_MOST_MEMBERS = 256


def run(work: Work) -> None:
    used_by = users(work.function)
    slots = [
        each
        for each in static_slots(work)
        if not is_promotable(each, used_by) or each.element_type.is_aggregate
    ]
    if not slots:
        return
    uses = [use for slot in slots for use in derived_uses(slot, used_by, work.layout)]
    _load_before_choosing(
        work, {user: used_by.get(user, []) for user, _, _ in uses if user.opcode in ("phi", "select")}
    )
    aggregates = {
        user for user, pointer, _ in uses if is_plain_access(user, pointer) and _has_few_members(user)
    }
    work.rewrite(aggregates.__contains__, partial(_by_members, work.layout), "this is done member by member")
    for _ in range(_MOST_ROUNDS):
        if not (slots := _split(work, slots)):
            break


def _members(type: ir.Type, layout: ir.DataLayout) -> Iterator[tuple[tuple[int, ...], ir.Type, int]]:
    """Each scalar or vector in an aggregate, with its indices and its offset."""
    if not type.is_aggregate:
        yield (), type, 0
    for index in range((type.count or len(type.fields)) if type.is_aggregate else 0):
        start = layout.offsets(type)[index] if type.fields else index * layout.size(type.element)
        for path, member, offset in _members(type.member(index), layout):
            yield (index, *path), member, start + offset


def _has_few_members(access: ir.Instruction) -> bool:
    def count(type: ir.Type) -> int:
        return type.count * count(type.element) if type.kind == "array" else sum(map(count, type.fields)) or 1

    type = pointers.accessed_type(access)
    return type.is_aggregate and count(type) <= _MOST_MEMBERS


def _by_members(layout: ir.DataLayout, builder: Builder, access: ir.Instruction) -> ir.Value:
    type, pointer = pointers.accessed_type(access), access.operands[-1]
    whole: ir.Value = ir.Undef(type, True)
    for path, member, offset in _members(type, layout):
        place = builder.offset(pointer, ir.ConstantInt(layout.index_type(pointer.type), offset))
        align = ir.common_align(access.align, offset)
        if access.opcode == "load":
            whole = builder.make("insertvalue", type, whole, builder.load(member, place, align), indices=path)
        else:
            builder.store(
                builder.compute("extractvalue", member, access.operands[0], indices=path), place, align
            )
    return whole if access.opcode == "load" else REMOVED


def _load_before_choosing(work: Work, choices: dict[ir.Instruction, list[ir.Instruction]]) -> None:
    """A load through a choice between slots becomes a choice between loads."""
    replaced: dict[ir.Value, ir.Value] = {}
    slots = set(static_slots(work))
    for choice, loads in choices.items():
        arms = choice.operands[choice.opcode == "select" :]
        if not all(_may_be_early(work, slots, choice, load) for load in loads):
            continue
        for load in loads:
            places = [each.terminator for each in choice.blocks] or [load, load]
            pairs = dict.fromkeys(zip(places, arms, strict=True))
            loaded = {
                (at, arm): Inserter(work.module, at).load(load.type, arm, load.align) for at, arm in pairs
            }
            replaced[load] = new = Inserter(work.module, choice if choice.blocks else load).add(clone(choice))
            new.type, new.operands[-len(arms) :] = (
                load.type,
                [loaded[each] for each in zip(places, arms, strict=True)],
            )
            work.report("each slot that this may read is read, and the choice is made of the values", load)
        replaced[choice] = REMOVED
    replace(work.function, replaced)


def _may_be_early(
    work: Work, slots: set[ir.Instruction], choice: ir.Instruction, load: ir.Instruction
) -> bool:
    if load.opcode != "load" or not is_plain_access(load, choice) or load.type.is_aggregate:
        return False
    for arm in choice.operands[choice.opcode == "select" :]:
        slot, offset = pointers.split_offset(arm, work.layout)
        if not isinstance(slot, ir.Instruction) or slot not in slots:
            return False
        is_inside = 0 <= offset <= work.layout.size(slot.element_type) - work.layout.store_size(load.type)
        if not is_inside or ir.common_align(slot.align, offset) < load.align:
            return False
    listed = load.block.instructions
    return choice.opcode == "select" or (
        load.block is choice.block
        and all(work.effect(each) in (NONE, READS) for each in listed[: listed.index(load)])
    )


def _split(work: Work, slots: list[ir.Instruction]) -> list[ir.Instruction]:
    """Gives the slots to look at again: those that are copied to or from one that was cut."""
    used_by, again = users(work.function), dict[ir.Value, None]()
    pieces: dict[ir.Instruction, list[Piece]] = {}
    uses: dict[ir.Instruction, dict[Slice, list[Piece]]] = {}
    for slot in reversed(slots):
        slices = None if slot in again else slices_of(slot, used_by, work.layout)
        own = [Piece(work, slot, part) for part in parts_of(slices or [])]
        if slices is None or (len(own) == 1 and own[0].changes_nothing(slot)):
            continue
        pieces[slot] = own
        uses |= {user: {} for user, _, _ in derived_uses(slot, used_by, work.layout) if user not in uses}
        for piece in own:
            for each in piece.part.slices:
                uses[each.user].setdefault(each, []).append(piece)
        copies = [each.user for each in slices if each.user.opcode == "call"]
        again |= {pointers.underlying_object(end): None for copy in copies for end in copy.operands[:2]}
        work.report(f"this slot's address is never needed, so it was cut into {len(own)}", slot)

    def expand(builder: Builder, instruction: ir.Instruction) -> ir.Value | None:
        for piece in pieces.get(instruction, ()):
            builder.add(piece.slot)
        return (
            expand_use(builder, instruction, uses[instruction]) if instruction in uses else ir.Undef(ir.PTR)
        )

    if not pieces:
        return []
    rewrite(work.module, work.function, lambda each: each in pieces or each in uses, expand)
    work.remove_dead()
    made = {piece.slot for own in pieces.values() for piece in own if piece.is_copied}
    return [slot for slot in static_slots(work) if slot in again or slot in made]
