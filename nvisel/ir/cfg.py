"""A function in; the facts of its control-flow graph out: predecessors, block order and dominators."""

from __future__ import annotations

from nvisel.ir.values import Block, Function


def predecessors(function: Function) -> dict[Block, list[Block]]:
    """For each block, the source of each edge into it. A block with two edges to it is listed twice."""
    sources: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            sources[successor].append(block)
    return sources


def _search(function: Function) -> tuple[dict[Block, Block], list[Block]]:
    """Search depth first from the entry. Gives each block's parent, in preorder, and the postorder."""
    entry = function.blocks[0]
    parents, finished = {entry: entry}, []
    stack = [(entry, iter(entry.successors))]
    while stack:
        block, successors = stack[-1]
        for successor in successors:
            if successor not in parents:
                parents[successor] = block
                stack.append((successor, iter(successor.successors)))
                break
        else:
            finished.append(stack.pop()[0])
    return parents, finished


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each after all that dominate it."""
    return _search(function)[1][::-1]


class Dominators:
    """The dominator tree of the reachable blocks, by the semi-NCA method."""

    __slots__ = ("_extent", "children", "parent")

    def __init__(self, function: Function) -> None:
        tree, _ = _search(function)
        blocks = list(tree)
        number = {block: index for index, block in enumerate(blocks)}
        sources = predecessors(function)
        dominator = [number[tree[block]] for block in blocks]
        semi = _semidominators(dominator, [[number[s] for s in sources[b] if s in number] for b in blocks])
        self.parent: dict[Block, Block] = {}
        self.children: dict[Block, list[Block]] = {block: [] for block in blocks}
        for index in range(1, len(blocks)):
            while dominator[index] > semi[index]:
                dominator[index] = dominator[dominator[index]]
            self.parent[blocks[index]] = blocks[dominator[index]]
            self.children[blocks[dominator[index]]].append(blocks[index])
        size = dict.fromkeys(blocks, 1)
        for block in reversed(self.parent):
            size[self.parent[block]] += size[block]
        self._extent = {blocks[0]: range(len(blocks))}
        for block in blocks:
            start = self._extent[block].start + 1
            for child in self.children[block]:
                self._extent[child] = range(start, start + size[child])
                start += size[child]

    def dominates(self, above: Block, below: Block) -> bool:
        """Whether every path to `below` passes `above`. That is true of a block that no path reaches."""
        inner = self._extent.get(below)
        return inner is None or inner.start in self._extent.get(above, ())


def _semidominators(parent: list[int], sources: list[list[int]]) -> list[int]:
    """Blocks are numbered in preorder. `least[n]` is the least semidominator from n up to `ancestor[n]`."""
    semi = list(range(len(parent)))
    least, ancestor = semi.copy(), parent.copy()
    for block in range(len(parent) - 1, 0, -1):
        for source in sources[block]:
            path, top = [], source
            while ancestor[top] > block:
                path.append(top)
                top = ancestor[top]
            for step in reversed(path):
                least[step] = min(least[step], least[ancestor[step]])
                ancestor[step] = ancestor[top]
            semi[block] = min(semi[block], least[source])
        least[block] = semi[block]
    return semi
