"""The members of LLVM's NVPTXDAGToDAGISel that a description's C++ snippets may name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nvisel.context import Context
from nvisel.cpp.arithmetic import Symbol
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.nvptx import accesses
from nvisel.nvptx.release import release_of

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
_UNSAID_SCOPE = 5


def flushes_denormals(context: Context, vt: str = "f32") -> bool:
    """`.ftz` flushes both results and operands, so the function must allow both."""
    attributes, options = context.function.attributes, context.options
    if environment := attributes.get("denormal_fpenv"):  # `ieee, float: preservesign|ieee`
        general, _, of_floats = str(environment).partition("float:")
        modes = (of_floats if vt == "f32" and of_floats else general).strip(", ").split("|")
    else:
        of_floats = attributes.get("denormal-fp-math-f32") or options.denormal_fp_math_f32
        general = attributes.get("denormal-fp-math", options.denormal_fp_math)
        modes = (of_floats if vt == "f32" and of_floats else general).split(",")
    flushes = [mode.strip() in ("preserve-sign", "preservesign") for mode in modes]
    return flushes[0] and (flushes[-1] or release_of(context.description).ignores_input_denormal_mode)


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
    if not context.subtarget.has("hasAtomScope"):
        return _UNSAID_SCOPE
    return 0 if node.memory.scope == "singlethread" else accesses.named_scope(context, node)


def _about_access(question: Callable[[Context, Node], int], context: Context) -> Callable[..., int]:
    return lambda dag, node: question(context, node)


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
        "getAddrSpace": _about_access(accesses.space, context),
        **{name: _about_access(question, context) for name, question in accesses.HOOKS.items()},
        "SelectStored": lambda dag, value: (accesses.possibly_immediate(dag, value),),
        "useF16FTZ": lambda dag: flushes_denormals(context, "f16"),
        "getDivF32Level": lambda dag, node: _division_level(context, node),
        "usePrecSqrtF32": lambda dag, node=None: needs_exact_root(context, node),
        "getPTXCmpMode": compare_mode,
        "SelectADDR": select_address,
    }
