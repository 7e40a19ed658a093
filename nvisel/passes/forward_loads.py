"""From GVN, which llc runs at -O3: a load takes the value that an earlier access left at its address.

Early CSE forgets all of memory at each write. This asks of each write whether it can touch these bytes, on
every path from the access to the load.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from nvisel import ir
from nvisel.ir.cfg import predecessors, reverse_postorder
from nvisel.passes import pointers
from nvisel.passes.analysis.aliasing import Aliasing, accessed
from nvisel.passes.editing import replace
from nvisel.passes.work import Work

_FURTHEST = 500
"""The instructions that are looked at for one load."""


def run(work: Work) -> None:
    aliasing, sources = Aliasing(work), predecessors(work.function)
    accesses = [
        each for each in (*work.each("load"), *work.each("store")) if not each.flags and not each.ordering
    ]
    places = {
        each: (*pointers.split_offset(accessed(each)[0], work.layout), accessed(each)[1]) for each in accesses
    }
    counts, known = Counter(places.values()), dict[ir.Value, ir.Value]()
    for block in reverse_postorder(work.function):
        for at, load in enumerate(block.instructions):
            if load.opcode != "load" or load not in places:
                continue
            base = places[load][0]
            if isinstance(base, ir.Instruction) and base.opcode == "addrspacecast":
                base = base.operands[0]
            is_slot = isinstance(base, ir.Instruction) and base.opcode == "alloca"
            if not is_slot and counts[places[load]] == 1:
                continue
            last = _last_change(aliasing, sources, places, base, load, at)
            if last and (last is not base or is_slot):
                known[load] = (
                    ir.Undef(load.type)
                    if last is base
                    else last
                    if last.opcode == "load"
                    else last.operands[0]
                )
                work.report("nothing since the last access to this address can have changed it", load)
    replace(work.function, known)


def _last_change(
    aliasing: Aliasing,
    sources: dict[ir.Block, list[ir.Block]],
    places: Mapping[ir.Instruction, object],
    base: ir.Value,
    load: ir.Instruction,
    at: int,
) -> ir.Instruction | None:
    """What all paths back from a load reach first: another access of its place, or its address's base."""
    pending, seen, found, room = [(load.block, at)], set[ir.Block](), set[ir.Instruction](), _FURTHEST
    while pending:
        block, end = pending.pop()
        for each in reversed(block.instructions[max(end - room, 0) : end]):
            room -= 1
            if each is base or (each is not load and places.get(each) == places[load]):
                found.add(each)
                break
            if not room or (not each.blocks and aliasing.may_conflict(each, load)):
                return None
        else:
            if not sources[block] or room <= 0:
                return None
            pending += [(source, len(source.instructions)) for source in set(sources[block]) - seen]
            seen.update(sources[block])
    return found.pop() if len(found) == 1 else None
