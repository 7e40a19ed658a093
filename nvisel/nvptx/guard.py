"""Refusing each result that goes through C++ which is modelled by hand, and which the checkout has changed.

A guard exists only for a checkout with such a change. Each stage names what it meets, in the words of
`target.code.mirrors`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.node import Node
from nvisel.diagnostics import Span, listed, not_modelled, note
from nvisel.nvptx.lowering import NVPTXLowering, lowering_for
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.select.intrinsics import root_of
from nvisel.select.stand_in import StandIn, StandIns
from nvisel.semantics.valuetypes import bits, is_vector
from nvisel.target.code.changes import Change, release_names
from nvisel.target.description import Description
from nvisel.target.lowering.legality import Legality
from nvisel.target.model import INTRINSIC_OPCODES


def _instruction_facts(instruction: ir.Instruction) -> Iterator[str]:
    yield instruction.opcode
    types = [each.type for each in (instruction, *instruction.operands)]
    facts = {
        "atomic": instruction.ordering,
        "vectors": any(each.kind == "vector" for each in types),
        "aggregates": instruction.opcode == "store" and types[1].kind in ("array", "struct"),
        "addresses": instruction.opcode in ("load", "store", "atomicrmw", "cmpxchg", "call")
        and any(each.kind == "pointer" for each in types),
    }
    if instruction.callee is not None:
        is_asm, name = isinstance(instruction.callee, ir.InlineAsm), instruction.callee_name
        facts |= {"asm": is_asm, "calls": not is_asm and not name.startswith("llvm.")}
        facts |= {"variadic": instruction.signature.variadic}
        yield from (name[:end] for end in range(6, len(name) + 1))
    yield from (fact for fact, holds in facts.items() if holds)


class Guard:
    def __init__(self, description: Description, changes: Iterable[Change]) -> None:
        self.description = description
        self.changes = {trigger: each for each in reversed(list(changes)) for trigger in each.triggers}

    def meet(self, triggers: Iterable[str], what: str, span: Span | None) -> None:
        """Raise `not modelled` if any of the triggers belongs to changed C++."""
        change = next((self.changes[each] for each in triggers if each in self.changes), None)
        if change is None:
            return
        place, releases = change.span(self.description.code), listed(release_names(), "or")
        how = f"nvisel models it by hand, in {change.model}," if change.model else "nvisel does not model it,"
        notes = [
            note(f"{how} and it is not as LLVM {releases} has it", place),
            note("if the change is LLVM's own or changes nothing, `nvisel doctor --accept` accepts it"),
        ]
        which = f"{change.title} ({place.short_place}), which this checkout has {change.status}"
        raise not_modelled(f"{what} goes through {which}", span, notes)

    def module(self, module: ir.Module) -> None:
        others = [each for each in module.functions.values() if not each.is_intrinsic]
        facts = {
            "module": True,
            "variables": module.variables,
            "aliases": module.aliases,
            "declarations": len(others) > 1,
            "internal": any(each.linkage in ("internal", "private") for each in others),
            "upgraded": any(
                name.startswith("llvm.nvvm.") and not self.description.intrinsic(name)
                for name in module.functions
            ),
        }
        self.meet([fact for fact, holds in facts.items() if holds], "this module", None)

    def function(self, function: ir.Function) -> None:
        facts = {
            "function": True,
            "kernel": function.is_kernel,
            "arguments": function.arguments,
            "addresses": function.arguments or function.result_type is not ir.VOID,
            "result": function.result_type is not ir.VOID,
            "byval": any("byval" in each.attributes for each in function.arguments),
        }
        self.meet([fact for fact, holds in facts.items() if holds], "this function", function.span)
        for instruction in function.instructions():
            triggers = list(_instruction_facts(instruction))
            if instruction.callee is not None and (
                intrinsic := self.description.intrinsic(instruction.callee_name)
            ):
                triggers += "build:*", f"build:{intrinsic.record}"
            self.meet(triggers, f"this '{instruction.opcode}'", instruction.span)

    def node(self, node: Node, *stages: str) -> None:
        names: list[str] = [node.opcode, "*"]
        if node.opcode in INTRINSIC_OPCODES and (intrinsic := self.description.intrinsic(root_of(node))):
            names.append(intrinsic.record)
        self.meet(
            [f"{stage}:{name}" for stage in stages for name in names], f"this '{root_of(node)}'", node.span
        )

    def selection(self, dag: DAG) -> StandIns:
        """The stand-ins to select a DAG with, if none of its nodes is refused."""
        for node in dag.nodes:
            if node.opcode.startswith("NVPTXISD::Brx"):
                self.meet(["select:br_jt", "Custom:br_jt"], "this jump table", node.span)
            self.node(node, "select", *(["Custom"] if node.opcode in INTRINSIC_OPCODES else []))
        return self._stand_in

    def lowering(self, context: Context) -> NVPTXLowering:
        """Check the function again after the IR passes, and return a lowering that checks each node."""
        self.function(context.function)
        return GuardedLowering(lowering_for(context.subtarget).legality, self)

    def _stand_in(self, root: str) -> StandIn | None:
        """None for a node whose case the checkout has taken out of its C++ selection."""
        intrinsic = self.description.intrinsic(root)
        return (
            None if f"patterns:{intrinsic.record if intrinsic else root}" in self.changes else stand_ins(root)
        )


class GuardedLowering(NVPTXLowering):
    def __init__(self, legality: Legality, guard: Guard) -> None:
        super().__init__(legality)
        self.guard = guard
        named = {each.partition(":")[2] for each in guard.changes if "combine:" in each}
        opcodes = {*self.combines, *named} if "*" in named else named
        self.combines = {
            **self.combines,
            **{each: [self.changed_combine, *self.combines.get(each, ())] for each in opcodes},
        }

    def changed_combine(self, dag: DAG, node: Node) -> Replacement:
        is_asked = "::" in node.opcode or node.opcode in self.legality.tables.combined
        self.guard.node(node, "combine", *(["target-combine"] if is_asked else []))
        return None

    def action(self, node: Node) -> Rule | None:
        if node.is_used and not node.is_dead and node.opcode in self.acted_on:
            name = "Custom" if node.opcode in INTRINSIC_OPCODES else self.reason(node)[0]
            self.guard.node(node, f"vector-{name}" if name == "Expand" and is_vector(node.type) else name)
        return super().action(node)

    def legalize_types(self, dag: DAG, node: Node) -> Replacement:
        illegal = [each.type for each in (*node.results, *node.operands) if not self.is_legal_type(each.type)]
        has_vectors = any(map(is_vector, illegal))
        self.guard.node(node, "vector-type" if has_vectors else "integer-type")
        if has_vectors or bits(illegal[0]) > 64 or node.opcode in INTRINSIC_OPCODES:
            is_result = not all(map(self.is_legal_type, node.types))
            if is_result or node.opcode in ("store", "bitcast", *INTRINSIC_OPCODES):
                self.guard.node(node, "replace" if is_result else "Custom")
        return super().legalize_types(dag, node)
