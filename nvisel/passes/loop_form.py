"""LoopSimplify: gives each loop a preheader, one latch, and exits that nothing else leads to."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.analysis.shape import Loop, Shape
from nvisel.passes.editing import is_same, replace
from nvisel.passes.work import Work


def run(work: Work) -> None:
    shape = Shape(work.module, work.function)
    for loop in shape.loops():
        if not shape.preheader(loop):
            _add_preheader(shape, loop)
            work.report("this loop got a preheader", loop.header)
        for exit in {
            each: None for block in loop.blocks for each in block.successors if each not in loop.blocks
        }:
            inside = [source for source in shape.sources[exit] if source in loop.blocks]
            if len(inside) < len(shape.sources[exit]):
                shape.split(inside, exit, _named(exit, ".loopexit"), work.function.blocks.index(exit))
                work.report("the loop that ends here got an exit of its own", exit)
        if not shape.latch(loop):
            _join_latches(shape, loop)
            work.report("the ways back to this block were joined into one", loop.header)
        settled: dict[ir.Value, ir.Value] = {}
        for phi in loop.header.phis():
            first, *others = [each for each in phi.operands if each is not phi]
            if all(is_same(first, each) for each in others):
                settled[phi] = first
                work.report("this never changes in its loop", phi)
        replace(work.function, settled)


def _named(block: ir.Block, suffix: str) -> str:
    return suffix if block.name.isdigit() else block.name + suffix


def _add_preheader(shape: Shape, loop: Loop) -> None:
    """It goes after an entry that a block of the loop follows, if there is one."""
    blocks, header = shape.function.blocks, loop.header
    entries = [source for source in shape.sources[header] if source not in loop.blocks]
    places = [blocks.index(entry) + 1 for entry in entries]
    fitting = [at for at in places if at < len(blocks) and blocks[at] in loop.blocks]
    at = blocks.index(header) if blocks.index(header) in places else (fitting or places)[0]
    shape.split(entries, header, _named(header, ".preheader"), at)


def _join_latches(shape: Shape, loop: Loop) -> None:
    latches = [source for source in shape.sources[loop.header] if source in loop.blocks]
    at = shape.function.blocks.index(latches[-1]) + 1
    jump = shape.split(latches, loop.header, _named(loop.header, ".backedge"), at).terminator
    for branch in [
        latch.terminator for latch in reversed(latches) if "llvm.loop" in latch.terminator.metadata
    ]:
        jump.metadata = {"llvm.loop": branch.metadata["llvm.loop"]}
        branch.metadata = {kind: node for kind, node in branch.metadata.items() if kind != "llvm.loop"}
