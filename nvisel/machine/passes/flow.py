"""The shape of a machine function's control flow: predecessors, dominators and natural loops.

It is a snapshot: a pass that changes edges makes a new one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from nvisel.diagnostics import error
from nvisel.ir.cfg import DominatorTree, postorder
from nvisel.machinecode import MachineBlock

_DEEPEST_NEST = 256
"""Each loop lists the blocks of those inside it, so the work grows with the square of this."""


class Loop:
    __slots__ = ("blocks", "children", "depth", "header", "parent")

    def __init__(self, header: MachineBlock) -> None:
        self.header = header
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1
        self.blocks: dict[MachineBlock, None] = {}
        """In reverse postorder, with those of inner loops."""

    def outwards(self) -> Iterator[Loop]:
        """This loop and those around it."""
        loop: Loop | None = self
        while loop:
            yield loop
            loop = loop.parent


class Flow:
    def __init__(self, blocks: Sequence[MachineBlock]) -> None:
        self.blocks = blocks
        self.order = postorder(blocks[0], _successors)[::-1]
        """The reachable blocks in reverse postorder."""
        self.predecessors: dict[MachineBlock, list[MachineBlock]] = {block: [] for block in blocks}
        """The reachable ones, in that order too: it is the order in which LLVM selects blocks."""
        for block in self.order:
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
        loop_of: dict[MachineBlock, Loop] = {}
        position = {block: at for at, block in enumerate(self.blocks)}
        if all(position[block] < position[each] for block in self.blocks for each in block.successors):
            return loop_of
        dominators = self.dominators
        for header in dominators.postorder:
            pending = [latch for latch in self.predecessors[header] if dominators.dominates(header, latch)]
            if not pending:
                continue
            loop = loop_of[header] = Loop(header)
            while pending:
                block = pending.pop()
                if block in loop_of:
                    *_, outermost = loop_of[block].outwards()
                    if outermost is not loop:
                        outermost.parent = loop
                        pending += self.predecessors[outermost.header]
                else:
                    loop_of[block] = loop
                    pending += self.predecessors[block]
        for block in self.order:
            if innermost := loop_of.get(block):
                if innermost.header is block and innermost.parent:
                    innermost.depth = innermost.parent.depth + 1
                    innermost.parent.children.append(innermost)
                    if innermost.depth > _DEEPEST_NEST:
                        span = next((each.span for each in block.instructions if each.span), None)
                        raise error(f"loops are nested deeper than the limit of {_DEEPEST_NEST} levels", span)
                for around in innermost.outwards():
                    around.blocks[block] = None
        return loop_of


def _successors(block: MachineBlock) -> list[MachineBlock]:
    return block.successors
