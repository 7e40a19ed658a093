"""What the target-independent stages ask of the target: LLVM's TargetLowering."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nvisel import ir
from nvisel.dag.node import Node, Value
from nvisel.semantics import valuetypes as vts

if TYPE_CHECKING:
    from nvisel.dag.build.builder import Builder
    from nvisel.dag.factory import DAG, Replacement, Rule

EVERY_TYPE = "*"
_TYPED_BY_OPERAND = frozenset({"setcc", "extract_vector_elt"})


class Lowering:
    legal_types: frozenset[str]
    actions: Mapping[str, Mapping[str, Rule]]
    """By opcode and type, the rule for an operation that the target lacks or lowers in its own way."""
    combines: Mapping[str, Sequence[Rule]]
    """Every combine, by opcode: the target's follow the generic ones."""

    def is_legal_type(self, vt: str) -> bool:
        return vt in self.legal_types or not vts.bits(vt)

    def is_legal(self, opcode: str, vt: str) -> bool:
        return vt in self.legal_types and vt not in self.actions.get(opcode, ())

    def action(self, node: Node) -> Rule | None:
        by_type = self.actions.get(node.opcode)
        if by_type is None:
            return None
        vt = node.operands[0].type if node.opcode in _TYPED_BY_OPERAND else node.type
        return by_type.get(vt) or by_type.get(EVERY_TYPE)

    def legalize_types(self, dag: DAG, node: Node) -> Replacement:
        """The target's own way, if it has one, with a node that has an illegal result or operand."""
        raise NotImplementedError

    def lower_arguments(self, builder: Builder, used: set[ir.Value]) -> None:
        """Define each argument that is used."""
        raise NotImplementedError

    def lower_return(self, builder: Builder, instruction: ir.Instruction) -> None:
        raise NotImplementedError

    def lower_call(self, builder: Builder, call: ir.Instruction) -> list[Value]:
        """A call of a function or of inline assembly."""
        raise NotImplementedError

    def has_carry_flag(self, vt: str) -> bool:
        """Whether addc, adde, subc and sube are legal at this type."""
        raise NotImplementedError

    def is_constant_memory(self, address_space: int) -> bool:
        raise NotImplementedError
