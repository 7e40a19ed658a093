"""A function in; the facts of its control-flow graph out: predecessors, block order and dominators.

`postorder` and `DominatorTree` take any graph, so the machine passes use them too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Generic, TypeVar

from nvisel.ir.values import Block, Function

Vertex = TypeVar("Vertex")

_successors = attrgetter("successors")


def predecessors(function: Function) -> dict[Block, list[Block]]:
    """For each block, the source of each edge into it. A block with two edges to it is listed twice."""
    sources: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            sources[successor].append(block)
    return sources


def _search(
    root: Vertex, successors: Callable[[Vertex], Sequence[Vertex]]
) -> tuple[dict[Vertex, Vertex], list[Vertex]]:
    """Search depth first. Gives each vertex's parent, in preorder, and the postorder."""
    parents, finished = {root: root}, []
    stack = [(root, iter(successors(root)))]
    while stack:
        vertex, remaining = stack[-1]
        for successor in remaining:
            if successor not in parents:
                parents[successor] = vertex
                stack.append((successor, iter(successors(successor))))
                break
        else:
            finished.append(stack.pop()[0])
    return parents, finished


def postorder(root: Vertex, successors: Callable[[Vertex], Sequence[Vertex]]) -> list[Vertex]:
    return _search(root, successors)[1]


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each after all that dominate it."""
    return postorder(function.blocks[0], _successors)[::-1]


class DominatorTree(Generic[Vertex]):
    """Of the vertices that `root` reaches, by the semi-NCA method."""

    def __init__(self, root: Vertex, successors: Callable[[Vertex], Sequence[Vertex]]) -> None:
        tree, finished = _search(root, successors)
        vertices = list(tree)
        number = {vertex: index for index, vertex in enumerate(vertices)}
        sources: list[list[int]] = [[] for _ in vertices]
        for index, vertex in enumerate(vertices):
            for successor in successors(vertex):
                sources[number[successor]].append(index)
        dominator = [number[tree[vertex]] for vertex in vertices]
        semi = _semidominators(dominator, sources)
        self.parent: dict[Vertex, Vertex] = {}
        """The immediate dominator of each vertex but the root."""
        for index in range(1, len(vertices)):
            while dominator[index] > semi[index]:
                dominator[index] = dominator[dominator[index]]
            self.parent[vertices[index]] = vertices[dominator[index]]
        self.children: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in vertices}
        """Each list is in the graph's reverse postorder."""
        for vertex in finished[-2::-1]:
            self.children[self.parent[vertex]].append(vertex)
        self.postorder = postorder(root, self.children.__getitem__)
        self._subtree: dict[Vertex, range] = {}
        for at, vertex in enumerate(self.postorder):
            below = self.children[vertex]
            self._subtree[vertex] = range(self._subtree[below[0]].start if below else at, at + 1)

    def dominates(self, above: Vertex, below: Vertex) -> bool:
        """Whether both are reached, and every path to `below` passes `above`."""
        inner = self._subtree.get(below)
        return inner is not None and inner[-1] in self._subtree.get(above, ())


class Dominators(DominatorTree[Block]):
    """Those of an IR function, where any block dominates one that no path reaches."""

    def __init__(self, function: Function) -> None:
        super().__init__(function.blocks[0], _successors)

    def dominates(self, above: Block, below: Block) -> bool:
        return below not in self.children or super().dominates(above, below)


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
