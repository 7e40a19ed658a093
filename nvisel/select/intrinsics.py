"""The parts of an intrinsic node, whose operands are a chain if it has one, the id, and the arguments."""

from __future__ import annotations

from nvisel.dag.node import Value
from nvisel.target.model import INTRINSIC_OPCODES


def root_of(node: Value) -> str:
    """The key under which a node's patterns are listed: its opcode, or its intrinsic's name."""
    if node.opcode not in INTRINSIC_OPCODES:
        return node.opcode
    return node.operands[node.opcode != "intrinsic_wo_chain"].name


def arguments_of(node: Value) -> list[Value]:
    return node.operands[1 + (node.opcode != "intrinsic_wo_chain") :]
