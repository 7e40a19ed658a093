"""NVPTXAllocaHoisting: moves each alloca of constant size to the entry block, to be a slot of the frame."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import erase, splice
from nvisel.passes.work import Work


def run(work: Work) -> None:
    entry = work.function.blocks[0]
    slots = [
        each
        for each in work.each("alloca")
        if each.block is not entry and isinstance(each.operands[0], ir.ConstantInt)
    ]
    for slot in slots:
        work.report("this has a constant size, so it moved to the entry block", slot)
    erase(slots)
    splice(before={entry.terminator: slots})
