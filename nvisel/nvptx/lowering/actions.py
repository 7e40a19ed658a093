"""The rule that carries out each legalise action. The description's C++ says which action a node gets."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.legalize import expansions, floating, vectors
from nvisel.dag.node import Node
from nvisel.diagnostics import Diagnostic, error, not_modelled, note
from nvisel.nvptx.lowering import halves, memory, operations, packed
from nvisel.semantics import valuetypes as vts
from nvisel.target.lowering.legality import Action

ALWAYS: dict[str, Rule] = {
    **dict.fromkeys(["load", "store"], memory.scalar_access),
    "addrspacecast": operations.cast_between_spaces,
    **dict.fromkeys(["dynamic_stackalloc", "stacksave", "stackrestore"], operations.local_stack),
    "vector_shuffle": packed.shuffle_bytes,
    "br_jt": operations.branch_table,
    **dict.fromkeys(["intrinsic_void", "intrinsic_w_chain"], memory.intrinsic_on_words),
    "intrinsic_wo_chain": operations.plain_intrinsic,
}
"""For nodes that are built in a form of nvisel's own, whether they are Legal or Custom."""
WHEN_LEGAL: dict[str | tuple[str, str], Rule] = {
    **dict.fromkeys(["fneg", "fabs"], operations.mark_hidden_nan),
    **{(opcode, "i1"): expansions.expand_one_bit_unary for opcode in ("ctpop", "ctlz", "cttz")},
}
CUSTOM: dict[str | tuple[str, str], Rule] = {
    **dict.fromkeys(["fshl", "fshr"], operations.funnel_shift_by_words),
    **dict.fromkeys(["ctpop", "ctlz"], operations.count_to_a_word),
    **{
        (opcode, "v2i16"): vectors.unroll
        for opcode in ("add", "sub", "mul", "shl", "srem", "urem", "abs", "smin", "smax", "umin", "umax")
    },
    "bswap": packed.swap_bytes,
    ("select", "i1"): operations.select_predicate,
    **dict.fromkeys(["fadd", "fsub", "fmul"], halves.bfloat_arithmetic_as_fma),
    "fcopysign": operations.copy_sign,
    **{("fround", vt): operations.round_half_away for vt in ("f32", "f64")},
    "frem": operations.remainder,
    **dict.fromkeys(["fp_extend", "fp_to_sint", "fp_to_uint"], halves.from_bfloat),
    **dict.fromkeys(["fp_round", "sint_to_fp", "uint_to_fp"], halves.to_bfloat),
    **{("build_vector", vt): packed.build_word for vt in ("v2f16", "v2bf16", "v2i16", "v4i8")},
    "extract_vector_elt": vectors.extract_by_selects,
    ("extract_vector_elt", "v4i8"): packed.extract_byte,
    ("insert_vector_elt", "v4i8"): packed.insert_byte,
}
"""What `LowerOperation` does, by opcode or by opcode and type."""
EXPAND: dict[str | tuple[str, str], Rule] = {
    **{opcode: expansions.EXPANSIONS[opcode] for opcode in expansions.EXPANSIONS},
    "abs": operations.absolute_value,
    "bitreverse": expansions.expand_bitreverse,
    ("bswap", "i16"): expansions.expand_two_byte_swap,
    **{(opcode, "i1"): expansions.expand_one_bit_unary for opcode in ("abs", "bitreverse")},
    ("setcc", "i1"): expansions.expand_one_bit_setcc,
    "sign_extend_inreg": expansions.expand_sign_extend_inreg,
    "atomic_load_sub": operations.atomic_subtract,
    **dict.fromkeys(["fneg", "fabs", "fcopysign"], floating.change_sign_bit),
    **dict.fromkeys(["fminimum", "fmaximum"], floating.expand_minimum),
    "fcanonicalize": floating.expand_canonicalize,
    "flog2": operations.refuse_inexact_log2,
    "stackaddress": operations.refuse_stack_address,
}
"""For scalars. `dag.legalize.fallbacks` has those that no release needs."""
_EXPAND_VECTOR: dict[str, Rule] = {
    "extract_vector_elt": vectors.extract_by_selects,
    "insert_vector_elt": vectors.insert_by_selects,
    "sign_extend_inreg": expansions.expand_sign_extend_inreg,
}
_NOT_LANEWISE = ("load", "store", "build_vector", "bitcast", "select", "CopyToReg", "CopyFromReg")
_LIBRARY_CALLS = (
    *(
        "fadd",
        "fmul",
        "fdiv",
        "frem",
        "fma",
        "fsqrt",
        "fsin",
        "fcos",
        "ftan",
        "ftanh",
        "fasin",
        "facos",
        "fatan",
    ),
    *("fatan2", "fsinh", "fcosh", "fexp", "fexp2", "fexp10", "flog", "flog10", "fpow", "fceil", "ffloor"),
    *("fnearbyint", "frint", "fround", "froundeven", "ftrunc", "sdiv", "udiv"),
)
"""Expanding one of these is calling the runtime library."""


def cited(action: Action, opcode: str, vt: str) -> Diagnostic:
    return note(f"'{opcode}' on {vt} is marked {action.name} here", action.span)


def refusal(action: Action, opcode: str, vt: str) -> Rule:
    """A rule that reports an error, for an action that nvisel cannot carry out."""

    def refuse(dag: DAG, node: Node) -> Replacement:
        why = [cited(action, opcode, vt)]
        if action.name == "LibCall" or (action.name == "Expand" and opcode in _LIBRARY_CALLS):
            message = f"'{opcode}' on {vt} becomes a call of a library that NVPTX lacks; no pattern sees it"
            raise error(message, node.span, why)
        raise not_modelled(f"what {action.name} makes of '{opcode}' on {vt}", node.span, why)

    return refuse


def _expansion(opcode: str, vt: str, has_arithmetic: bool) -> Rule | None:
    """The rule for Expand. `has_arithmetic` says whether the type has a legal fma."""
    if not vts.is_vector(vt):
        return EXPAND.get((opcode, vt)) or EXPAND.get(opcode) or _fallbacks().get(opcode)
    if opcode in ("fneg", "fabs", "fcopysign") and has_arithmetic and vts.bits(vt) == 32:
        return floating.change_sign_bit
    return None if opcode in _NOT_LANEWISE else _EXPAND_VECTOR.get(opcode, vectors.unroll)


def _fallbacks() -> dict[str, Rule]:
    from nvisel.dag.legalize.fallbacks import FALLBACKS

    return FALLBACKS


def _promotion(opcode: str, vt: str) -> Rule | None:
    if vts.is_float(vt):
        return halves.promote if opcode.startswith("f") or opcode == "setcc" else None
    if opcode in ("ctpop", "ctlz"):
        return operations.count_in_a_word if vt == "i16" else None
    from nvisel.dag.legalize.fallbacks import PROMOTED_BY, promote_integer

    return promote_integer if opcode in PROMOTED_BY else None


def rule_for(action: Action, opcode: str, vt: str, has_arithmetic: bool) -> Rule | None:
    """The rule for an action on an opcode and a type; None leaves the node to the patterns."""
    if action.name in ("Legal", "Custom") and opcode in ALWAYS:
        return ALWAYS[opcode]
    if action.name == "Legal":
        return WHEN_LEGAL.get((opcode, vt)) or WHEN_LEGAL.get(opcode)
    rule = None
    if action.name == "Custom":
        rule = CUSTOM.get((opcode, vt)) or CUSTOM.get(opcode)
    elif action.name == "Expand":
        rule = _expansion(opcode, vt, has_arithmetic)
    elif action.name == "Promote" and not vts.is_vector(vt):
        rule = _promotion(opcode, vt)
    return rule or refusal(action, opcode, vt)
