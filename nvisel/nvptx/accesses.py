"""A load, store, atomic or fence in; the immediates that PTX's modifiers are printed from out.

Patterns reach these through `HOOKS`, and stand-ins call them. The numbers are those of LLVM's printers.
"""

from __future__ import annotations

from collections.abc import Callable

from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error
from nvisel.nvptx.refusal import require
from nvisel.semantics import spaces
from nvisel.semantics.orderings import SCOPES
from nvisel.semantics.valuetypes import bits

WEAK, _RELAXED, _ACQUIRE, _RELEASE, _VOLATILE, _RELAXED_MMIO = 0, 2, 4, 5, 8, 9
_SIGNED, _UNTYPED = 1, 3
_SCOPES = {name: number for number, name in enumerate(SCOPES, 1)}
_PRIVATE_SPACES = (spaces.LOCAL, spaces.CONSTANT, spaces.PARAM)
"""No other thread writes these, so an access needs no ordering."""


def _stored(node: Node) -> list[Value]:
    return node.operands[1:-1]


def named_scope(context: Context, node: Node) -> int:
    name = node.memory.scope
    if name not in _SCOPES:
        problem = error(f'PTX has no syncscope("{name}"); it has "block", "cluster" and "device"', node.span)
        known = ", ".join(each or "<empty string>" for each in dict.fromkeys(("singlethread", "", *SCOPES)))
        raise (
            problem
            if name == "singlethread"
            else problem.as_in_llc("scope", scopeName=name, make_range=known)
        )
    if name == "cluster":
        what = ".cluster scope fence" if node.opcode == "atomic_fence" else "cluster scope"
        message = "this target has no cluster scope"
        require(context.subtarget, "hasClusters", message, node.span, "clusters", FailureMessage=what)
    return _SCOPES[name]


def order(context: Context, node: Node) -> int:
    """The code of an access's PTX ordering. A `seq_cst` access already has its fence before it."""
    memory, has = node.memory, context.subtarget.has
    if memory.is_simple or memory.address_space in _PRIVATE_SPACES:
        return WEAK
    if memory.ordering in ("", "unordered", "monotonic"):
        if not memory.volatile:
            return _RELAXED if has("hasMemoryOrdering") else _VOLATILE
        is_mmio = memory.ordering and memory.address_space == spaces.GLOBAL and has("hasRelaxedMMIO")
        return _RELAXED_MMIO if is_mmio else _VOLATILE
    message = f"this target has no ordering '{memory.ordering}'"
    require(context.subtarget, "hasMemoryOrdering", message, node.span, "ordering", Ordering=memory.ordering)
    return _RELEASE if _stored(node) else _ACQUIRE


def scope(context: Context, node: Node) -> int:
    if not node.memory.ordering or order(context, node) in (WEAK, _VOLATILE):
        return 0
    return _SCOPES[""] if node.memory.volatile else named_scope(context, node)


def space(context: Context, node: Node) -> int:
    number = node.memory.address_space
    if number == spaces.SHARED_CLUSTER:
        require(context.subtarget, "hasClusters", "this target has no shared::cluster memory", node.span)
    if number == spaces.CONSTANT and len(node.results) == 1:
        stop = "constant store" if len(_stored(node)) > 1 else ""
        raise error("constant memory cannot be stored to", node.span).as_in_llc(stop)
    return number if number in spaces.NAMES else spaces.GENERIC


def sign(context: Context, node: Node) -> int:
    return _SIGNED if node.memory.extension == "sign" else _UNTYPED


def width(context: Context, node: Node) -> int:
    """The bits that each register of the access moves."""
    return bits(node.memory.type) // (len(node.results) - 1 or len(_stored(node)))


def possibly_immediate(dag: SelectionDAG, value: Value) -> Value:
    """An operand that may be a register or an immediate. Registers are untyped, so a bitcast is dropped."""
    source = value.operands[0] if value.opcode == "bitcast" else value
    if source.opcode in ("Constant", "ConstantFP"):
        return dag.leaf(f"Target{source.opcode}", source.type, source.payload)
    return source


HOOKS: dict[str, Callable[[Context, Node], int]] = {
    "getAccessOrder": order,
    "getAccessScope": scope,
    "getAccessSpace": space,
    "getAccessSign": sign,
    "getAccessWidth": width,
    "getFenceScope": named_scope,
}
