"""A function in; its dominators and loops out, kept up to date as edges are split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from nvisel import ir
from nvisel.ir.cfg import Dominators, predecessors, reverse_postorder
from nvisel.ir.loops import NaturalLoop, innermost_loops
from nvisel.passes.editing import Builder, add_incoming, is_same, take_incoming
from nvisel.passes.names import Names

Loop = NaturalLoop[ir.Block]


class Shape:
    """Every block must be reachable."""

    def __init__(self, module: ir.Module, function: ir.Function) -> None:
        self._module = module
        self.function = function
        self.sources = {block: found[::-1] for block, found in predecessors(function).items()}
        """Each block's predecessors, the newest edge first, as LLVM lists them."""
        self._dominators: Dominators | None = None
        order = reverse_postorder(function)
        self.loop_of = innermost_loops(order, self.sources, self.dominators, lambda block: block.span)
        self.rank = {block: index for index, block in enumerate(order)}
        """Lower for a block than for those it dominates. Blocks added later have none."""
        self._positions: dict[ir.Instruction, int] = {}

    @property
    def dominators(self) -> Dominators:
        self._dominators = self._dominators or Dominators(self.function)
        return self._dominators

    @cached_property
    def _names(self) -> Names:
        return Names(self.function)

    def loops(self) -> list[Loop]:
        """In the order in which LLVM visits them: the last nest first, and inner loops before outer."""
        pending = [loop for loop in dict.fromkeys(self.loop_of.values()) if not loop.parent]
        pending.sort(key=lambda loop: -self.rank[loop.header])
        found = []
        while pending:
            found.append(pending.pop())
            pending += found[-1].children
        return found[::-1]

    def preorder(self) -> Iterator[ir.Block]:
        """Depth first down the dominator tree."""
        pending = [self.function.blocks[0]]
        while pending:
            yield (block := pending.pop())
            pending += reversed(self.dominators.children[block])

    def depth(self, block: ir.Block) -> int:
        return self.loop_of[block].depth if block in self.loop_of else 0

    def preheader(self, loop: Loop) -> ir.Block | None:
        outside = [source for source in self.sources[loop.header] if source not in loop.blocks]
        return outside[0] if len(outside) == 1 == len(outside[0].successors) else None

    def latch(self, loop: Loop) -> ir.Block | None:
        inside = [source for source in self.sources[loop.header] if source in loop.blocks]
        return inside[0] if len(inside) == 1 else None

    def exiting(self, loop: Loop) -> list[ir.Block]:
        return [block for block in loop.blocks if any(each not in loop.blocks for each in block.successors)]

    def position(self, instruction: ir.Instruction) -> int:
        """Its index in its block, or -1 once it has been erased."""
        listed, at = instruction.block.instructions, self._positions.get(instruction, 0)
        if at < len(listed) and listed[at] is instruction:
            return at
        self._positions.pop(instruction, None)
        self._positions.update(zip(listed, range(len(listed)), strict=True))
        return self._positions.get(instruction, -1)

    def precedes(self, value: ir.Value, user: ir.Instruction) -> bool:
        """Whether a value has been computed on every path to an instruction."""
        if not isinstance(value, ir.Instruction):
            return True
        if value.block is user.block:
            return self.position(value) < self.position(user)
        return self.dominators.dominates(value.block, user.block)

    def split(self, sources: Sequence[ir.Block], target: ir.Block, name: str, at: int) -> ir.Block:
        """Send the edges from some blocks through a new one, which gets an index in the layout."""
        builder = Builder(self._module, ir.Block(self._names.take(name), target.span), target.span)
        middle, edges = builder.block, [source for source in self.sources[target] if source in sources]
        for phi in target.phis():
            arriving = [(take_incoming(phi, source), source) for source in edges]
            is_uniform = all(is_same(value, arriving[0][0]) for value, _ in arriving)
            add_incoming(phi, arriving[0][0] if is_uniform else builder.phi(*arriving), middle)
        builder.jump(target)
        for source in sources:
            branch = source.terminator
            branch.blocks = [middle if each is target else each for each in branch.blocks]
        self.sources[middle] = edges
        self.sources[target] = [middle, *(each for each in self.sources[target] if each not in sources)]
        self.function.blocks.insert(at, middle)
        around = self.loop_of[target].outwards() if target in self.loop_of else ()
        for loop in [loop for loop in around if all(source in loop.blocks for source in sources)]:
            loop.blocks[middle] = None
            self.loop_of.setdefault(middle, loop)
        self._dominators = None
        return middle


def is_inside(value: ir.Value, loop: Loop) -> bool:
    return isinstance(value, ir.Instruction) and value.block in loop.blocks
