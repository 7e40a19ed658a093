"""From GVN, which llc runs at -O3: a load takes the value that an earlier access left at its address.

Early CSE forgets all of memory at each write. This asks of each write whether it can touch these bytes, on
every path from the access to the load.
"""

from __future__ import annotations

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
    known: dict[ir.Value, ir.Value] = {}
    for block in reverse_postorder(work.function):
        for at, load in enumerate(block.instructions):
            is_plain = load.opcode == "load" and not load.flags and not load.ordering
            if is_plain and (value := _content(work, aliasing, sources, load, at)):
                known[load] = value
                work.report("nothing since the last access to this address can have changed it", load)
    replace(work.function, known)


def _content(
    work: Work, aliasing: Aliasing, sources: dict[ir.Block, list[ir.Block]], load: ir.Instruction, at: int
) -> ir.Value | None:
    """The value, if all paths back from the load reach one and the same access first, or a new slot."""
    address, room = pointers.split_offset(load.operands[0], work.layout), _FURTHEST
    base = address[0]
    if isinstance(base, ir.Instruction) and base.opcode == "addrspacecast":
        base = base.operands[0]
    is_slot = isinstance(base, ir.Instruction) and base.opcode == "alloca"
    pending, seen, found = [(load.block, at)], set[ir.Block](), set[ir.Instruction]()
    while pending:
        block, end = pending.pop()
        for each in reversed(block.instructions[max(end - room - 1, 0) : end]):
            room -= 1
            if (each is base and is_slot) or (each is not load and _is_twin(work, each, load.type, address)):
                found.add(each)
                break
            if room <= 0 or each is base or (not each.blocks and aliasing.may_conflict(each, load)):
                return None
        else:
            if not sources[block]:
                return None
            pending += [(source, len(source.instructions)) for source in set(sources[block]) - seen]
            seen.update(sources[block])
    if len(found) != 1:
        return None
    access = found.pop()
    if access is base:
        return ir.Undef(load.type)
    return access if access.opcode == "load" else access.operands[0]


def _is_twin(work: Work, other: ir.Instruction, type: ir.Type, address: tuple[ir.Value, int]) -> bool:
    if other.opcode not in ("load", "store") or other.flags or other.ordering:
        return False
    pointer, own_type = accessed(other)
    return own_type is type and pointers.split_offset(pointer, work.layout) == address
