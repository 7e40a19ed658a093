"""A control-flow graph in; its natural loops out. It takes any graph, so the machine passes use it too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic

from nvisel.diagnostics import Span, error
from nvisel.ir.cfg import DominatorTree, Vertex

TRIPS = 31
"""How much likelier LLVM takes staying in a loop to be than leaving it."""
_DEEPEST_NEST = 256
"""Each loop lists the blocks of those inside it, so the work grows with the square of this."""


class NaturalLoop(Generic[Vertex]):
    __slots__ = ("blocks", "children", "depth", "header", "parent")

    def __init__(self, header: Vertex) -> None:
        self.header = header
        self.parent: NaturalLoop[Vertex] | None = None
        self.children: list[NaturalLoop[Vertex]] = []
        self.depth = 1
        self.blocks: dict[Vertex, None] = {}
        """In reverse postorder, with those of inner loops."""

    def outwards(self) -> Iterator[NaturalLoop[Vertex]]:
        """This loop and those around it."""
        loop: NaturalLoop[Vertex] | None = self
        while loop:
            yield loop
            loop = loop.parent


def innermost_loops(
    order: Sequence[Vertex],
    predecessors: Mapping[Vertex, Sequence[Vertex]],
    dominators: DominatorTree[Vertex],
    place: Callable[[Vertex], Span | None],
) -> dict[Vertex, NaturalLoop[Vertex]]:
    """The innermost loop around each block that is in one. `order` is the reverse postorder."""
    loop_of: dict[Vertex, NaturalLoop[Vertex]] = {}
    for header in dominators.postorder:
        pending = [latch for latch in predecessors[header] if dominators.dominates(header, latch)]
        if not pending:
            continue
        loop = loop_of[header] = NaturalLoop(header)
        while pending:
            block = pending.pop()
            if block in loop_of:
                *_, outermost = loop_of[block].outwards()
                if outermost is not loop:
                    outermost.parent = loop
                    pending += predecessors[outermost.header]
            else:
                loop_of[block] = loop
                pending += predecessors[block]
    for block in order:
        if innermost := loop_of.get(block):
            if innermost.header is block and innermost.parent:
                innermost.depth = innermost.parent.depth + 1
                innermost.parent.children.append(innermost)
                if innermost.depth > _DEEPEST_NEST:
                    raise error(
                        f"loops are nested deeper than the limit of {_DEEPEST_NEST} levels", place(block)
                    )
            for around in innermost.outwards():
                around.blocks[block] = None
    return loop_of
