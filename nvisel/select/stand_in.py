"""Stand-ins: Python for the nodes that LLVM selects in C++.

A stand-in runs only when no pattern matches, and never for an intrinsic that has patterns. So a family that
LLVM moves into its tables is selected by those tables at once.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NotModelledError, not_modelled, note
from nvisel.select.intrinsics import root_of
from nvisel.select.scope import SelectorScope
from nvisel.semantics.valuetypes import CHAIN, GLUE
from nvisel.target.model import Instruction, Operand

NamedOperands = dict[str, int | Value | Sequence[Value]]
Operands = NamedOperands | Sequence[Value]
"""By name, with a number for an immediate and a sequence for an address; or flat, in the order of `ins`."""

NO_REGISTER = "noreg"
SILENT_OPERANDS: dict[str, int | str] = {
    "UsedBytesMask": -1,
    "EvictionAndPrefetchHint": 0,
    "CachePolicy": NO_REGISTER,
}
"""Kinds of operand that only carry a hint, each with the value that gives none and prints as nothing."""


class Selection:
    """What a stand-in works with: the DAG, and a checked way to make machine nodes by name."""

    def __init__(self, scope: SelectorScope) -> None:
        self.dag = scope.dag
        self.context = scope.context
        self._scope = scope
        self._node: Node
        self._label = ""

    def run(self, stand_in: "StandIn", node: Node) -> Sequence[Value] | None:
        self._node, self._label = node, stand_in.label
        return stand_in.select(self, node)

    def emit(self, name: str, types: tuple[str, ...], operands: Operands, *trailing: Value) -> Node:
        """A machine node. It is an error unless the instruction exists, is allowed and takes these operands.

        `types` ends with the chain and glue results, and `trailing` holds the chain and glue operands.
        """
        instruction, flat = self._checked(name, types, operands)
        return self.dag.machine_node(instruction, types, [*flat, *trailing])

    def become(self, name: str, operands: Operands) -> list[Value]:
        """Like `emit`, for an instruction with the node's own results and chain. No new node is needed."""
        node = self._node
        instruction, flat = self._checked(name, node.types, operands)
        return self.dag.supplant(node, instruction, [*flat, node.operands[0]]).results

    def _checked(
        self, name: str, types: tuple[str, ...], operands: Operands
    ) -> tuple[Instruction, Sequence[Value]]:
        answers, key = self.context.answers, (Selection, name, types)
        instruction, width = answers.get(key) or answers.setdefault(key, self._usable(name, types))
        flat = self._by_name(instruction, operands) if isinstance(operands, dict) else operands
        if len(flat) != width:
            raise self._unexpected(instruction, f"it gives {len(flat)} operands")
        return instruction, flat

    def _usable(self, name: str, types: tuple[str, ...]) -> tuple[Instruction, int]:
        """The instruction, and how many operands it takes."""
        instruction = self.context.description.instruction(name)
        if instruction is None:
            reason = note(f"nvisel's stand-in for {self._label} selects that instruction")
            what = f"'{root_of(self._node)}' in a description without {name}"
            raise not_modelled(what, self._node.span, [reason])
        if not all(map(self._scope.holds, instruction.requires)):
            from nvisel.select.why.failure import unguarded

            raise unguarded(self._node, self._label, instruction, self._scope)
        results = len(types) - types.count(CHAIN) - types.count(GLUE)
        if results != len(instruction.outs):
            raise self._unexpected(instruction, f"it expects {results} results")
        return instruction, sum([operand.width for operand in instruction.ins])

    def _by_name(self, instruction: Instruction, operands: NamedOperands) -> list[Value]:
        """The operands in the order of `ins`, with defaults for those that were not given."""
        flat: list[Value] = []
        named = len(instruction.ins)
        for operand in instruction.ins:
            given = operands.get(operand.name)
            if isinstance(given, int):
                flat.append(self.dag.target_constant(given))
            elif isinstance(given, Value):
                flat.append(given)
            elif given is not None:
                flat += given
            else:
                flat += self._default(instruction, operand)
                named -= 1
        if named != len(operands):
            extra = sorted(set(operands) - {operand.name for operand in instruction.ins})
            raise self._unexpected(instruction, f"it also gives ${', $'.join(extra)}")
        return flat

    def _default(self, instruction: Instruction, operand: Operand) -> list[Value]:
        if operand.default and all(each.kind == "integer" for each in operand.default):
            return [self.dag.target_constant(int(str(each.value)), each.types[0]) for each in operand.default]
        if (silent := SILENT_OPERANDS.get(operand.kind)) is None:
            raise self._unexpected(instruction, f"it has no value for ${operand.name}")
        return [self.dag.leaf("Register" if silent == NO_REGISTER else "TargetConstant", "i32", silent)]

    def _unexpected(self, instruction: Instruction, problem: str) -> NotModelledError:
        why = note(f"nvisel's stand-in for {self._label} knows another form of it: {problem}")
        notes = [why, note("needed here", self._node.span)]
        return not_modelled(f"the operands of {instruction.name}", instruction.span, notes)


class StandIn(NamedTuple):
    label: str
    """The C++ function that it stands for: `tryLoad`."""
    select: Callable[[Selection, Node], Sequence[Value] | None]
    """Returns the replacement for each of the node's results, or None to decline."""
    before_patterns: bool = False


StandIns = Callable[[str], StandIn | None]
"""Finds the stand-in for a root, which is an opcode or an intrinsic's name."""
