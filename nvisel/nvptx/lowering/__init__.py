"""LLVM's NVPTXTargetLowering: the calling convention, what is legal, and how the rest is made so."""

from __future__ import annotations

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.dag.build.builder import Builder
from nvisel.dag.combine import COMBINES
from nvisel.dag.combine.table import merged
from nvisel.dag.factory import DAG, Lowering, Replacement
from nvisel.dag.node import Node, Value
from nvisel.nvptx.lowering import parameters
from nvisel.nvptx.lowering.actions import PACKED_TYPES, action_table
from nvisel.nvptx.lowering.combines import RULES
from nvisel.nvptx.lowering.memory import OWN_TYPE_RULES
from nvisel.options import Options
from nvisel.semantics import spaces
from nvisel.target.subtarget import Subtarget


class NVPTXLowering(Lowering):
    legal_types = frozenset({"i1", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", *PACKED_TYPES})
    combines = merged(COMBINES, RULES)

    def __init__(self, subtarget: Subtarget, options: Options) -> None:
        self._carries = ("i32", "i64") if subtarget.ptx >= 43 else ("i32",)
        holds = subtarget.description.register_class
        if not (subtarget.has("hasF32x2Instructions") if holds("v2i32") else holds("v2f32")):
            self.legal_types -= {"v2f32"}
        self.actions = action_table(subtarget, options)

    def legalize_types(self, dag: DAG, node: Node) -> Replacement:
        rule = OWN_TYPE_RULES.get(node.opcode)
        return rule(dag, node) if rule else None

    def has_carry_flag(self, vt: str) -> bool:
        return vt in self._carries

    def is_constant_memory(self, address_space: int) -> bool:
        return address_space in (spaces.CONSTANT, spaces.PARAM)


@owned_cache
def lowering_for(subtarget: Subtarget, options: Options) -> Lowering:
    return NVPTXLowering(subtarget, options)


class NVPTXConvention:
    """Arguments and results go through `.param` space. Calls are imported only where there are some."""

    def lower_arguments(self, builder: Builder, used: set[ir.Value]) -> None:
        parameters.lower_arguments(builder, used)

    def lower_return(self, builder: Builder, instruction: ir.Instruction) -> None:
        parameters.lower_return(builder, instruction)

    def lower_call(self, builder: Builder, call: ir.Instruction) -> list[Value]:
        if isinstance(call.callee, ir.InlineAsm):
            from nvisel.nvptx.lowering.inline_asm import lower_inline_asm

            return lower_inline_asm(builder, call, call.callee)
        from nvisel.nvptx.lowering.calls import lower_call

        return lower_call(builder, call)
