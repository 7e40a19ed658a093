"""Operations on half and bfloat that a processor lacks, computed in a wider format.

LLVM goes by way of f32 whatever comes of it: a second rounding, a flushed subnormal or a changed NaN.
Unless the description's C++ does that, the result here is the one that LangRef defines.
"""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.legalize import floating
from nvisel.dag.node import Node, Value
from nvisel.nvptx.hooks import flushes_denormals
from nvisel.nvptx.release import release_of
from nvisel.semantics.valuetypes import bits

_APPROXIMATIONS = {"fexp2": "ex2", "flog2": "lg2", "fsin": "sin", "fcos": "cos"}
_WIDE_INTEGERS = {"i32": "i", "i64": "ll"}
"""Those that a float cannot hold, as the llvm.nvvm conversions name them."""


def _is_exact(dag: DAG) -> bool:
    return not release_of(dag.context.description).widens_halves_inexactly


def _would_flush(dag: DAG) -> bool:
    """Whether going through f32 would flush a subnormal bfloat that LangRef keeps."""
    return _is_exact(dag) and flushes_denormals(dag.context)


def _rounded_to_odd(dag: DAG, name: str, *operands: Value) -> Value:
    """A float whose last bit is set if any were lost, so that rounding it again is rounding once.

    `name` is an intrinsic with `{}` for its rounding. Down and up give neighbours unless it is exact.
    """
    chopped, down, up = (
        dag.as_integer(dag.intrinsic(f"llvm.nvvm.{name.format(rounding)}", "f32", *operands))
        for rounding in ("rz", "rm", "rp")
    )
    return dag.bitcast(dag.binary("or", chopped, dag.binary("and", dag.binary("xor", down, up), 1)), "f32")


def promote(dag: DAG, node: Node) -> Replacement:
    opcode, vt = node.opcode, node.operands[0].type
    if opcode == "fabs" and _is_exact(dag):
        return floating.change_sign_bit(dag, node)
    if opcode == "fma" and _is_exact(dag):
        singles = [dag.resize_float(each, "f32") for each in node.operands]
        return dag.resize_float(_rounded_to_odd(dag, "fma.{}.f", *singles), vt)
    if vt != "bf16" or not _would_flush(dag):
        return floating.promote(dag, node, dag.lowering.promoted_type(node))
    if opcode not in _APPROXIMATIONS:
        return floating.promote(dag, node, "f64")
    if _APPROXIMATIONS[opcode] != "ex2" and "afn" not in node.flags:
        return floating.promote(dag, node, "f32")  # Whether it may be approximated is decided there.
    single = dag.resize_float(node.operands[0], "f32")
    return dag.resize_float(dag.intrinsic(f"llvm.nvvm.{_APPROXIMATIONS[opcode]}.approx.f", "f32", single), vt)


def bfloat_arithmetic_as_fma(dag: DAG, node: Node) -> Replacement:
    """Before sm_90 a stand-in selects it as an fma. LLVM lets the denormal mode of floats apply instead."""
    return (
        floating.promote(dag, node, "f32") if not _is_exact(dag) and flushes_denormals(dag.context) else None
    )


def from_bfloat(dag: DAG, node: Node) -> Replacement:
    """Before sm_90, a conversion from bfloat goes by way of f32."""
    (value,), subtarget = node.operands, dag.context.subtarget
    if value.type != "bf16":
        return None
    if subtarget.sm < 80 or subtarget.ptx < 71:
        single = floating.bfloat_to_float(dag, value)
    else:
        single = dag.resize_float(value, "f32")
    if node.type == "f32":
        return single
    result = dag.op(node.opcode, node.type, single)
    if node.type != "f64" or not _would_flush(dag):
        return result
    steps = dag.op("uint_to_fp", "f64", dag.binary("and", dag.as_integer(value), 0x7F))
    subnormal = dag.binary("fcopysign", dag.binary("fmul", steps, dag.real(2.0**-133, "f64")), result)
    return dag.select(dag.setcc(result, dag.real(0, "f64"), "SETOEQ"), subnormal, result)


def to_bfloat(dag: DAG, node: Node) -> Replacement:
    """Before sm_90, a conversion to bfloat goes by way of f32."""
    (value,), subtarget = node.operands, dag.context.subtarget
    if node.type != "bf16":
        return None
    if node.opcode != "fp_round":
        if bits(value.type) < 32 or not _is_exact(dag):
            return dag.resize_float(dag.op(node.opcode, "f32", value), "bf16")
        sign = "u" if node.opcode == "uint_to_fp" else ""
        return dag.resize_float(
            _rounded_to_odd(dag, f"{sign}{_WIDE_INTEGERS[value.type]}2f.{{}}", value), "bf16"
        )
    if value.type == "f64" and _would_flush(dag):
        return dag.resize_float(_rounded_to_odd(dag, "d2f.{}", value), "bf16")
    if subtarget.sm < 80 or subtarget.ptx < 70:
        return floating.round_to_bfloat(dag, value)
    return None if value.type == "f32" else dag.resize_float(floating.round_to_odd_float(dag, value), "bf16")
