"""The methods of NVPTXDAGToDAGISel that are modelled in Python, and calls into the interpreted ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.nvptx import accesses
from nvisel.select.scope import SelectorScope

_SYMBOLS = ("GlobalAddress", "ExternalSymbol", "FrameIndex")
_UNSAID_SCOPE = 5


def _ask(context: Context, name: str, *arguments: object, dag: SelectionDAG | None = None) -> Any:
    if not arguments and name in context.answers:
        return context.answers[name]
    return SelectorScope(dag or SelectionDAG(), context).ask(name, *arguments)


def flushes_denormals(context: Context) -> bool:
    return bool(_ask(context, "useF32FTZ"))


def allows_fma(context: Context) -> bool:
    return bool(_ask(context, "allowFMA"))


def needs_exact_root(context: Context) -> bool:
    return bool(_ask(context, "usePrecSqrtF32", None))


def compare_mode(dag: SelectionDAG, context: Context, condition: Value) -> Value:
    mode: Value = _ask(context, "getPTXCmpMode", condition, dag=dag)
    return mode


def select_address(dag: SelectionDAG, address: Value) -> tuple[Value, Value]:
    """The one addressing mode: a register or a symbol, plus a 32-bit offset."""
    offset = 0
    while address.opcode == "add" or (address.opcode == "or" and "disjoint" in address.node.flags):
        base, step = address.operands
        if step.opcode != "Constant" or not -(1 << 31) <= offset + step.number < 1 << 31:
            break
        address, offset = base, offset + step.number
    displacement = dag.target_constant(offset)
    if address.opcode in _SYMBOLS:
        address = dag.leaf(f"Target{address.opcode}", address.type, address.payload)
    return address, displacement


def _atomic_scope(context: Context, node: Node) -> int:
    if not context.subtarget.has("hasAtomScope"):
        return _UNSAID_SCOPE
    return 0 if node.memory.scope == "singlethread" else accesses.named_scope(context, node)


def _about_access(question: Callable[[Context, Node], int], context: Context) -> Callable[..., int]:
    return lambda dag, node: question(context, node)


def snippet_hooks(context: Context) -> dict[str, Any]:
    return {
        "doMulWide": context.parent.options.opt_level > 0,
        "getAtomicScope": lambda dag, node: _atomic_scope(context, node),
        **{name: _about_access(question, context) for name, question in accesses.HOOKS.items()},
        "SelectStored": lambda dag, value: (accesses.possibly_immediate(dag, value),),
        "SelectADDR": select_address,
    }
