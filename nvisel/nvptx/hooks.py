"""The members of LLVM's NVPTXDAGToDAGISel that a description's C++ snippets may name."""

from __future__ import annotations

from typing import Any

from nvisel.context import Context
from nvisel.cpp.arithmetic import Symbol
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error
from nvisel.nvptx.refusal import require
from nvisel.semantics import spaces

_COMPARISONS = ("EQ", "NE", "LT", "LE", "GT", "GE")
_COMPARE_MODES = {
    **{f"SET{order}{name}": mode for mode, name in enumerate(_COMPARISONS) for order in ("", "O")},
    **{f"SETU{name}": mode for mode, name in enumerate(_COMPARISONS, len(_COMPARISONS))},
    "SETO": 12,
    "SETUO": 13,
}
_DIVISION_LEVELS = ("Approx", "Full", "IEEE754", "IEEE754_NoFTZ")
_SYMBOLS = ("GlobalAddress", "ExternalSymbol", "FrameIndex")
_ORDERINGS = {"": 0, "unordered": 2, "monotonic": 2, "acquire": 4, "release": 5, "acq_rel": 6, "seq_cst": 7}
_SCOPES = ("singlethread", "block", "cluster", "device", "")


def flushes_denormals(context: Context) -> bool:
    attributes = context.function.attributes
    if modes := attributes.get("denormal_fpenv"):  # `ieee, float: preservesign`: the last covers float.
        return str(modes).rpartition(":")[2].lstrip().startswith("preservesign")
    mode = attributes.get("denormal-fp-math-f32") or context.options.denormal_fp_math_f32
    mode = mode or attributes.get("denormal-fp-math", context.options.denormal_fp_math)
    return bool(mode.startswith("preserve-sign"))


def allows_fma(context: Context) -> bool:
    options = context.options
    if options.nvptx_fma_level is not None:
        return options.nvptx_fma_level > 0
    return options.opt_level > 0 and (options.fp_contract == "fast" or context.allows("unsafe"))


def _may_approximate(context: Context, node: Node | None) -> bool:
    return context.allows("unsafe") or (node is not None and "afn" in node.flags)


def needs_exact_root(context: Context, node: Node | None = None) -> bool:
    chosen = context.options.nvptx_prec_sqrtf32
    return not _may_approximate(context, node) if chosen is None else chosen


def _division_level(context: Context, node: Node) -> str:
    level = context.options.nvptx_prec_divf32
    if level is None:
        level = 0 if _may_approximate(context, node) else 2
    return Symbol(f"NVPTX::DivPrecisionLevel::{_DIVISION_LEVELS[level]}")


def compare_mode(dag: SelectionDAG, condition: Value) -> Value:
    return dag.target_constant(_COMPARE_MODES[condition.name])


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


def _memory_order(context: Context, node: Node) -> int:
    return _ORDERINGS[node.memory.ordering] if context.subtarget.has("hasMemoryOrdering") else 0


def _atomic_scope(context: Context, node: Node) -> int:
    scope, subtarget = node.memory.scope, context.subtarget
    if not subtarget.has("hasAtomScope"):
        return len(_SCOPES)  # The device's scope, left unsaid.
    if scope not in _SCOPES:
        raise error(f'PTX has no syncscope("{scope}"); it has "block", "cluster" and "device"', node.span)
    if scope == "cluster":
        require(subtarget, "hasClusters", "this target has no cluster scope", node.span)
    return _SCOPES.index(scope)


def _address_space(dag: SelectionDAG, node: Node) -> int:
    space: int = node.memory.address_space
    return space if space in spaces.NAMES else spaces.GENERIC


def snippet_hooks(context: Context) -> dict[str, Any]:
    return {
        "useF32FTZ": lambda dag: flushes_denormals(context),
        "allowFMA": lambda dag: allows_fma(context),
        "allowUnsafeFPMath": lambda dag: context.allows("unsafe"),
        "doRsqrtOpt": lambda dag: context.options.nvptx_rsqrt_approx_opt,
        "doMulWide": context.parent.options.opt_level > 0,
        "doMADWideOpt": lambda dag: False,
        "getMemOrder": lambda dag, node: _memory_order(context, node),
        "getAtomicScope": lambda dag, node: _atomic_scope(context, node),
        "getAddrSpace": _address_space,
        "getDivF32Level": lambda dag, node: _division_level(context, node),
        "usePrecSqrtF32": lambda dag, node=None: needs_exact_root(context, node),
        "getPTXCmpMode": compare_mode,
        "SelectADDR": select_address,
    }
