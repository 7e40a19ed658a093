"""The parts of an intrinsic node, whose operands are a chain if it has one, the id, and the arguments."""

from __future__ import annotations

from nvisel.dag.node import Node, Value
from nvisel.select.nodes import CONSTANTS
from nvisel.semantics.valuetypes import bits, unsigned
from nvisel.target.description import Description
from nvisel.target.model import INTRINSIC_OPCODES


def root_of(node: Value) -> str:
    """The key under which a node's patterns are listed: its opcode, or its intrinsic's name."""
    if node.opcode not in INTRINSIC_OPCODES:
        return node.opcode
    return node.operands[node.opcode != "intrinsic_wo_chain"].name


def arguments_of(node: Value) -> list[Value]:
    return node.operands[1 + (node.opcode != "intrinsic_wo_chain") :]


def check_flag_words(description: Description, node: Node) -> None:
    """Refuse a flag argument that breaks its FlagWord's layout, even if a pattern takes any value."""
    if not description.has_flag_words:
        return
    from nvisel.target.flagwords import flag_words

    for word in flag_words(description, root_of(node)):
        argument = arguments_of(node)[word.argument]
        if argument.opcode not in CONSTANTS:
            raise word.not_constant(node.span)
        word.check(unsigned(argument.number, bits(argument.type)), node.span)
