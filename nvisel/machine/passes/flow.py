"""The shape of a machine function's control flow: predecessors, dominators and natural loops.

It is a snapshot: a pass that changes edges makes a new one.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

from nvisel.diagnostics import Span
from nvisel.ir.cfg import DominatorTree, postorder
from nvisel.ir.loops import NaturalLoop, innermost_loops
from nvisel.machinecode import MachineBlock

Loop = NaturalLoop[MachineBlock]
_successors = attrgetter("successors")


class Flow:
    def __init__(self, blocks: Sequence[MachineBlock]) -> None:
        self.blocks = blocks
        self.order = postorder(blocks[0], _successors)[::-1]
        """The reachable blocks in reverse postorder."""
        self.predecessors: dict[MachineBlock, list[MachineBlock]] = {block: [] for block in blocks}
        """The reachable ones, in that order too: it is the order in which LLVM selects blocks."""
        for block in sorted(self.order, key=lambda block: block.rewired):
            for successor in block.successors:
                self.predecessors[successor].append(block)

    @cached_property
    def dominators(self) -> DominatorTree[MachineBlock]:
        return DominatorTree(self.blocks[0], _successors)

    @cached_property
    def post_dominators(self) -> DominatorTree[MachineBlock | None]:
        """Its root, None, stands for leaving the function."""
        exits = [block for block in self.order if not block.successors]
        return DominatorTree[MachineBlock | None](
            None, lambda block: self.predecessors[block] if block else exits
        )

    def depth(self, block: MachineBlock) -> int:
        loop = self.loop_of.get(block)
        return loop.depth if loop else 0

    @cached_property
    def loops(self) -> list[Loop]:
        """Each before the loops inside it."""
        return [loop for block in self.order if (loop := self.loop_of.get(block)) and loop.header is block]

    @cached_property
    def loop_of(self) -> dict[MachineBlock, Loop]:
        """The innermost loop around each block that is in one."""
        if not self.blocks[0].successors:
            return {}
        position = {block: at for at, block in enumerate(self.blocks)}
        if all(position[block] < position[each] for block in self.blocks for each in block.successors):
            return {}
        return innermost_loops(self.order, self.predecessors, self.dominators, _place)


def _place(block: MachineBlock) -> Span | None:
    return next((each.span for each in block.instructions if each.span), None)
