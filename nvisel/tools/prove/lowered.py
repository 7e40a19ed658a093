"""Whether lowering leaves an atomic's ordering to selection, or sees to it with fences.

A pattern answers only for the orderings that are left to it. The real pipeline is asked which they are.
"""

from __future__ import annotations

from functools import cache

from nvisel.context import Context
from nvisel.dag.node import Memory, Node
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.pipeline import compile_module
from nvisel.select.trace import Observer
from nvisel.semantics.valuetypes import bits
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.target.subtarget import Subtarget
from nvisel.tools.calls import ir_type
from nvisel.tools.prove.accesses import kind_of
from nvisel.tools.prove.instances import Case


class _Orderings(Observer):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self.seen: set[str] = set()
        self.has_fence = False

    def selecting(self, node: Node, context: Context) -> None:
        if kind_of(node.opcode) == "fence":
            self.has_fence = True
        elif kind_of(node.opcode) == self._kind and node.memory.ordering:
            self.seen.add(node.memory.ordering)


def _instruction(opcode: str, vt: str, ordering: str) -> str:
    type, align = ir_type(vt), f"align {bits(vt) // 8}"
    if kind_of(opcode) == "load":
        return f"%old = load atomic volatile {type}, ptr %p {ordering}, {align}"
    if kind_of(opcode) == "store":
        return f"store atomic {type} %v, ptr %p {ordering}, {align}"
    if opcode == "atomic_cmp_swap":
        return f"%old = cmpxchg ptr %p, {type} %v, {type} %w {ordering} monotonic"
    name = "xchg" if opcode == "atomic_swap" else opcode.removeprefix("atomic_load_")
    return f"%old = atomicrmw {name} ptr %p, {type} %v {ordering}"


class AtomicLowering:
    def __init__(self, description: Description) -> None:
        self._description = description
        self._keeps = cache(self._keeps_ordering)

    def _keeps_ordering(self, opcode: str, vt: str, ordering: str, target: Subtarget) -> bool:
        type, watcher = ir_type(vt), _Orderings(kind_of(opcode))
        body = _instruction(opcode, vt, ordering)
        text = f"define void @f(ptr %p, {type} %v, {type} %w) {{\n{body}\nret void\n}}"
        try:
            module = read_module(Source("<atomic>", text))
            compile_module(
                module, self._description, target.options, observer=watcher, stop_after_selection=True
            )
        except NviselError:
            return False
        return ordering in watcher.seen and not watcher.has_fence

    def lets_through(self, pattern: Pattern, case: Case) -> bool:
        for position in pattern.positions:
            access = case.payloads.get(position.path)
            is_strong = isinstance(access, Memory) and access.ordering not in ("", "monotonic")
            if is_strong and position.opcode != "atomic_fence":
                assert isinstance(access, Memory)
                if not self._keeps(position.opcode, access.type, access.ordering, case.target):
                    return False
        return True
