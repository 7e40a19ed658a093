"""UnreachableBlockElim: removes the blocks that no path reaches, and their entries in phis."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import reverse_postorder
from nvisel.passes.editing import replace
from nvisel.passes.work import Work


def run(work: Work) -> None:
    function = work.function
    reached = set(reverse_postorder(function))
    if len(reached) == len(function.blocks):
        return
    for block in function.blocks:
        if block not in reached:
            work.report("no path reaches this block, so it was removed", block)
    function.blocks = [block for block in function.blocks if block in reached]
    settled: dict[ir.Value, ir.Value] = {}
    for phi in work.each("phi"):
        if not reached.issuperset(phi.blocks):
            phi.operands = [
                value for value, source in zip(phi.operands, phi.blocks, strict=True) if source in reached
            ]
            phi.blocks = [source for source in phi.blocks if source in reached]
            if len(phi.operands) == 1:
                settled[phi] = phi.operands[0]
    replace(function, settled)
