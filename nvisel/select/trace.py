"""The observer of a compilation: the events that the stages and the matcher report as they run.

Nodes change and die as selection goes on, so an observer copies what it wants to keep. Every method here does
nothing; a subclass overrides those that it needs.
"""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.dag.trace import StageObserver
from nvisel.select.matcher import Miss
from nvisel.select.stand_in import StandIn
from nvisel.target.model import Pattern


class Observer(StageObserver):
    wants_candidates = False
    """Whether to hear of every pattern that loses. The matcher then tries them all, without its index."""
    wants_originals = True
    """Whether `matched` and `stood_in` need the node as it was before selection."""

    def started(self, context: Context) -> None:
        """Compilation of a function begins, before its IR passes."""

    def selecting(self, node: Node, context: Context) -> None:
        """Selection of a node begins. One of `matched` and `stood_in` follows, unless it fails."""

    def rejected(self, node: Node, pattern: Pattern, misses: Sequence[Miss]) -> None:
        """A candidate failed these checks. Candidates come in priority order, the winner's place left out."""

    def outranked(self, node: Node, pattern: Pattern) -> None:
        """A candidate fits too, but comes after the winner."""

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        """A pattern won, and `results` stand for the node's from now on.

        `node` is a copy, since the node itself has usually become the instruction, under the same id.
        """

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        """A stand-in for LLVM's C++ selected the node, and `results` are about to replace the node's."""

    def finished(self, context: Context) -> None:
        """A function's machine code is final."""


def machine_nodes(results: Sequence[Value]) -> list[Node]:
    """The machine nodes that one pattern or stand-in has just made, operands first."""
    found = list(dict.fromkeys(value.node for value in results if value.node.is_machine))
    for node in found:
        below = (each.node for each in node.operands if each.node.is_machine)
        found += dict.fromkeys(each for each in below if each not in found)
    return found[::-1]
