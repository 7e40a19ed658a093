"""UnreachableBlockElim: removes the blocks that no path reaches, and their entries in phis."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import reverse_postorder
from nvisel.passes.editing import replace, take_incoming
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
            for source in [source for source in phi.blocks if source not in reached]:
                take_incoming(phi, source)
            if len(phi.operands) == 1:
                settled[phi] = phi.operands[0]
    replace(function, settled)
