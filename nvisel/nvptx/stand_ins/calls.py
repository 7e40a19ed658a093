"""Selection of the stores and loads that carry a call's arguments and result, and of jump tables."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.node import Node, Value
from nvisel.nvptx.accesses import possibly_immediate
from nvisel.select.stand_in import Selection
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits


def load_parameter(selection: Selection, node: Node) -> Sequence[Value]:
    chain, _, offset, glue = node.operands
    name = f"LoadParamMem{node.opcode.removeprefix('NVPTXISD::LoadParam')}I{bits(node.memory.type)}"
    operands = [selection.dag.target_constant(offset.number)]
    return selection.emit(name, node.types, operands, chain, glue).results


def store_parameter(selection: Selection, node: Node) -> Sequence[Value]:
    """The name ends in an `r` for each value in a register, and an `i` for each immediate."""
    dag, stored = selection.dag, node.memory.type
    chain, index, offset, *values, glue = node.operands
    takes_immediates = stored[0] == "i" or stored in ("f32", "f64")
    kinds = "".join(
        "i" if takes_immediates and each.opcode.startswith("Constant") else "r" for each in values
    )
    values = [
        possibly_immediate(dag, each) if kind == "i" else each
        for each, kind in zip(values, kinds, strict=True)
    ]
    type_name = stored.upper() if values[1:] and stored in ("f32", "f64") else f"I{bits(stored)}"
    if kinds == "r" and stored == "i8" and values[0].type != "i16":
        type_name += f"Trunc{values[0].type.upper()}"
    operands = [*values, dag.target_constant(index.number), dag.target_constant(offset.number)]
    name = f"{node.opcode.removeprefix('NVPTXISD::')}{type_name}_{kinds}"
    return selection.emit(name, node.types, operands, chain, glue).results


def branch_table(selection: Selection, node: Node) -> Sequence[Value]:
    """Select each node of a jump table as the BRX instruction of the same name."""
    piece = node.opcode.removeprefix("NVPTXISD::Brx").upper()
    operands = [each for each in node.operands if each.type not in (CHAIN, GLUE)]
    trailing = [each for each in node.operands if each not in operands]
    if piece != "ITEM":
        operands[-1] = selection.dag.target_constant(operands[-1].number)
    return selection.emit(f"BRX_{piece}", node.types, operands, *trailing).results
