"""From CodeGenPrepare: removes blocks that hold only phis and a jump, sending their predecessors on."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import Dominators, predecessors
from nvisel.passes.editing import incoming, rename_sources, substitute, take_incoming, users
from nvisel.passes.fold_branches import absorb
from nvisel.passes.work import Work

_MOST_EDGES = 1000
"""Each removal takes a pass over the target's phis, so a target with more edges is left alone."""
_Sources = dict[ir.Block, list[ir.Block]]


def run(work: Work) -> None:
    function = work.function
    candidates = [block for block in function.blocks[1:] if _is_mostly_empty(block)]
    if not candidates:
        return
    sources, used_by = predecessors(function), users(function)
    preheaders = _preheaders(function, sources)
    removed: set[ir.Block] = set()
    for block in candidates:
        if block in removed or not _is_mostly_empty(block):
            continue
        target, above = block.successors[0], sources[block]
        # A preheader is the place for what is hoisted out of its loop, unless the block above will do.
        is_needed = block in preheaders and (len(above) > 1 or len(above[0].successors) > 1)
        is_crowded = len(sources[target]) > _MOST_EDGES
        if is_needed or is_crowded or not _can_bypass(block, target, sources, used_by):
            continue
        work.report("this block only jumps on, so it was removed", block)
        if len(sources[target]) == 1:
            settled: dict[ir.Value, ir.Value] = {}
            absorb(block, target, settled)
            for old, new in settled.items():
                substitute(used_by.get(old, ()), settled)
                used_by.setdefault(new, []).extend(used_by.get(old, ()))
            removed.add(target)
            for below in dict.fromkeys(block.successors):
                sources[below] = [block if source is target else source for source in sources[below]]
            rename_sources(block.successors, {target: block})
        else:
            _bypass(block, target, sources, used_by)
            removed.add(block)
    function.blocks = [block for block in function.blocks if block not in removed]


def _is_mostly_empty(block: ir.Block) -> bool:
    jump = block.terminator
    is_bare = len(block.instructions) == 1 or block.instructions[-2].opcode == "phi"
    return is_bare and jump.opcode == "br" and not jump.operands and jump.blocks[0] is not block


def _preheaders(function: ir.Function, sources: _Sources) -> set[ir.Block]:
    dominators = Dominators(function)
    found = set()
    for header, edges in sources.items():
        outside = [source for source in edges if not dominators.dominates(header, source)]
        if len(outside) == 1 < len(edges):
            found.add(outside[0])
    return found


def _through(phi: ir.Instruction, block: ir.Block, source: ir.Block) -> ir.Value:
    """What a phi receives when control comes from `source` by way of `block`."""
    value = incoming(phi, block)
    return incoming(value, source) if isinstance(value, ir.Instruction) and value.block is block else value


def _can_bypass(
    block: ir.Block, target: ir.Block, sources: _Sources, used_by: dict[ir.Value, list[ir.Instruction]]
) -> bool:
    for phi in block.phis():
        for user in used_by.get(phi, ()):
            if user.opcode != "phi" or user.block is not target:
                return False
            if any(
                value is phi and edge is not block
                for value, edge in zip(user.operands, user.blocks, strict=True)
            ):
                return False
    shared = [source for source in sources[block] if target in source.successors]
    return all(incoming(phi, each) is _through(phi, block, each) for each in shared for phi in target.phis())


def _bypass(
    block: ir.Block, target: ir.Block, sources: _Sources, used_by: dict[ir.Value, list[ir.Instruction]]
) -> None:
    above = sources[block]
    for phi in target.phis():
        values = [_through(phi, block, source) for source in above]
        take_incoming(phi, block)
        phi.operands, phi.blocks = phi.operands + values, [*phi.blocks, *above]
        for value in values:
            used_by.setdefault(value, []).append(phi)
    for source in dict.fromkeys(above):
        branch = source.terminator
        branch.blocks = [target if each is block else each for each in branch.blocks]
        if "llvm.loop" in block.terminator.metadata:
            branch.metadata = {**branch.metadata, "llvm.loop": block.terminator.metadata["llvm.loop"]}
    sources[target].remove(block)
    sources[target] += above
