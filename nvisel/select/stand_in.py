"""Stand-ins: Python for the nodes that LLVM selects in C++.

A stand-in runs only when no pattern matches, and never for an intrinsic that has patterns. So a family that
LLVM moves into its tables is selected by those tables at once.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value

Operands = Mapping[str, Value | Sequence[Value]] | Sequence[Value]
"""By operand name, with a sequence for a base and an offset; or flat, in the order of `ins`."""

NO_REGISTER = "noreg"
SILENT_OPERANDS: dict[str, int | str] = {
    "UsedBytesMask": -1,
    "EvictionAndPrefetchHint": 0,
    "CachePolicy": NO_REGISTER,
}
"""Kinds of operand that only carry a hint, each with the value that gives none and prints as nothing."""


class Selection(Protocol):
    """What a stand-in works with."""

    dag: SelectionDAG
    context: Context

    def emit(self, name: str, types: tuple[str, ...], operands: Operands, *trailing: Value) -> Node:
        """A machine node, once the instruction is known to exist, to take these operands and to be allowed.

        `types` ends with the chain and glue results, and `trailing` holds the chain and glue operands.
        """


class StandIn(NamedTuple):
    label: str
    """The C++ function that it stands for: `tryLoad`."""
    select: Callable[[Selection, Node], Sequence[Value] | None]
    """Returns the replacement for each of the node's results, or None to decline."""
    before_patterns: bool = False


StandIns = Callable[[str], StandIn | None]
"""From a root: an opcode, or an intrinsic's name."""
