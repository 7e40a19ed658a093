"""LLVM's NVPTXTargetLowering: the calling convention, which operations are legal, and lowering the rest."""

from __future__ import annotations

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.dag.build.builder import Builder
from nvisel.dag.combine import COMBINES
from nvisel.dag.combine.arithmetic import LAST_RULES
from nvisel.dag.combine.table import Rules, merged
from nvisel.dag.factory import DAG, Lowering, Replacement, Rule
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Span, error
from nvisel.nvptx.lowering import parameters, permutes, release_combines
from nvisel.nvptx.lowering.actions import ALWAYS, cited, refusal, rule_for
from nvisel.nvptx.lowering.combines import RULES
from nvisel.nvptx.lowering.memory import OWN_TYPE_RULES, extend_with_zeros
from nvisel.semantics import spaces
from nvisel.semantics import valuetypes as vts
from nvisel.target.lowering.legality import Action, Legality
from nvisel.target.subtarget import Subtarget

_TYPED_BY_OPERAND = frozenset({"setcc", "extract_vector_elt", "sint_to_fp", "uint_to_fp"})
_NEVER_LEGALISED = frozenset({"CopyToReg", "CopyFromReg"})
"""Their actions are about types that no register holds, which `OWN_TYPE_RULES` have dealt with."""
_ESTIMATES = ("fsqrt", "fdiv")
"""The generic combiner asks the target about these itself."""


class NVPTXLowering(Lowering):
    def __init__(self, legality: Legality) -> None:
        self.legality = legality
        self.legal_types = legality.types
        tables = legality.tables
        self.acted_on = {
            *tables.operations,
            *ALWAYS,
            "setcc",
            "fneg",
            "fabs",
            "ctpop",
            "ctlz",
            "cttz",
        } - _NEVER_LEGALISED
        wanted = {*tables.combined, *_ESTIMATES}
        own = Rules({op: each for op, each in RULES.items() if op in wanted or "::" in op})
        self.combines = merged(COMBINES, own, release_combines.RULES, permutes.RULES, LAST_RULES)
        self.combines_by_outline = {}
        self._rules: dict[tuple[str, ...], Rule | None] = {}

    def _subject(self, node: Node) -> tuple[str, ...]:
        """The key of a node's action: its opcode, a type, and a condition or a kind of access."""
        opcode = node.opcode
        if opcode == "setcc":
            return opcode, node.operands[0].type, node.operands[2].name.lower()
        if opcode == "sign_extend_inreg":
            return opcode, node.operands[1].name
        if opcode == "stackaddress":
            return opcode, vts.CHAIN
        if opcode in ("load", "store"):
            vt, memory = (node if opcode == "load" else node.operands[1]).type, node.memory
            return (
                (opcode, vt)
                if vt == memory.type
                else (opcode, vt, memory.extension or "truncate", memory.type)
            )
        return opcode, (node.operands[0] if opcode in _TYPED_BY_OPERAND else node).type

    def _action(self, opcode: str, vt: str, *more: str) -> Action:
        if len(more) == 2:
            return self.legality.access(more[0], vt, more[1])
        by_condition = self.legality.operation(more[0], vt) if more else Action()
        if opcode == "sign_extend_inreg" and vt not in ("i1", "i8", "i16", "i32", "i64"):
            return self.legality.operation(opcode, vt)._replace(name="Expand")
        return by_condition if by_condition.name != "Legal" else self.legality.operation(opcode, vt)

    def _rule(self, opcode: str, vt: str, *more: str) -> Rule | None:
        action = self._action(opcode, vt, *more)
        if len(more) < 2:
            return rule_for(action, opcode, vt, self.legality.operation("fma", vt).name == "Legal")
        if action.name == "Custom" and more[0] == "any":
            return extend_with_zeros
        if action.name != "Expand" or more[1] == "i1" or not vts.is_integer(vt) or vts.is_vector(vt):
            return (
                ALWAYS[opcode] if action.name != "Expand" or more[1] == "i1" else refusal(action, opcode, vt)
            )
        from nvisel.dag.legalize.fallbacks import extend_after_load, truncate_before_store

        return extend_after_load if opcode == "load" else truncate_before_store

    def action(self, node: Node) -> Rule | None:
        if node.opcode not in self.acted_on:
            return None
        subject = self._subject(node)
        if subject not in self._rules:
            self._rules[subject] = self._rule(*subject)
        return self._rules[subject]

    def reason(self, node: Node) -> tuple[str, Span | None]:
        return self._action(*self._subject(node))

    def is_legal(self, opcode: str, vt: str) -> bool:
        entry = self.legality.tables.operations.get(opcode, {}).get(vt)
        return vt in self.legal_types and (entry is None or entry[0] == "Legal")

    def is_legal_access(self, kind: str, vt: str, stored: str) -> bool:
        name = self.legality.access(kind, vt, stored).name
        return name == "Legal" or (name == "Custom" and kind == "any")

    def has_shuffle(self, vt: str) -> bool:
        is_packed_bytes = vt == "v4i8" and vt in self.legal_types
        return is_packed_bytes and self.legality.operation("vector_shuffle", vt).name in ("Legal", "Custom")

    def promoted_type(self, node: Node) -> str:
        opcode, vt, *_ = self._subject(node)
        if wider := self.legality.promoted_type(opcode, vt):
            return wider
        why = cited(self.legality.operation(opcode, vt), opcode, vt)
        raise error(f"there is no wider type to promote '{opcode}' on {vt} to", node.span, [why])

    def legalize_types(self, dag: DAG, node: Node) -> Replacement:
        rule = OWN_TYPE_RULES.get(node.opcode)
        return rule(dag, node) if rule else None

    def is_constant_memory(self, address_space: int) -> bool:
        return address_space in (spaces.CONSTANT, spaces.PARAM)


@owned_cache
def lowering_for(subtarget: Subtarget) -> NVPTXLowering:
    """The lowering for a subtarget. Subtargets with the same features share one."""
    known, key = subtarget.description.caches, (NVPTXLowering, subtarget.identity)
    if key not in known:
        known[key] = NVPTXLowering(Legality(subtarget))
    lowering: NVPTXLowering = known[key]
    return lowering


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
