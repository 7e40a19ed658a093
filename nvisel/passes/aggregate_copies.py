"""NVPTXLowerAggrCopies: a large value that is only loaded to be stored is copied by a loop."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import REMOVED, Builder, erase, users
from nvisel.passes.work import WRITES, Work

_SMALLEST_LOOP = 128


def run(work: Work) -> None:
    copies: dict[ir.Instruction, ir.Instruction] = {}
    for block in work.function.blocks:
        # The loop reads at the store, so nothing may have written since the load.
        fresh: set[ir.Value] = set()
        for each in block.instructions:
            is_aggregate_load = each.opcode == "load" and not each.type.bits
            if is_aggregate_load and work.layout.store_size(each.type) >= _SMALLEST_LOOP:
                fresh.add(each)
            elif fresh and work.effect(each) == WRITES:
                stored = each.operands[0] if each.opcode == "store" else None
                if isinstance(stored, ir.Instruction) and stored in fresh:
                    copies[each] = stored
                fresh.clear()
    if not copies:
        return
    from nvisel.passes.memory_loops import move

    used_by = users(work.function)
    copies = {store: load for store, load in copies.items() if len(used_by[load]) == 1}

    def expand(builder: Builder, store: ir.Instruction) -> ir.Value:
        load = copies[store]
        length = ir.ConstantInt(ir.I32, work.layout.store_size(load.type))
        move(work, builder, store.operands[1], load.operands[0], length, store.flags | load.flags)
        return REMOVED

    erase(copies.values())
    work.rewrite(copies.__contains__, expand, "this copy is large, so it became a loop over bytes")
