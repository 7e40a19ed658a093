"""Which operations a subtarget lacks at which types, and the rule that replaces each. All else is legal."""

from __future__ import annotations

from collections import defaultdict

from nvisel.dag.factory import EVERY_TYPE, Rule
from nvisel.dag.legalize import expansions, floating, memory, vectors
from nvisel.nvptx.lowering import halves, operations, packed
from nvisel.options import Options
from nvisel.target.subtarget import Subtarget

PACKED_TYPES = ("v2f16", "v2bf16", "v2i16", "v4i8", "v2f32")

_NUMERIC_EXTREMES = "fminnum fmaxnum fminimumnum fmaximumnum"
_ROUNDINGS = "fceil ffloor fnearbyint frint froundeven ftrunc"
_ALWAYS_UNROLLED = (
    "sub mul mulhs mulhu sdiv udiv srem urem shl srl sra abs ctpop ctlz cttz bitreverse fshl fshr "
    "saddsat uaddsat ssubsat usubsat scmp ucmp fp_to_sint fp_to_uint fp_to_sint_sat fp_to_uint_sat "
    "sint_to_fp uint_to_fp fp_extend fp_round fdiv frem fsqrt fsin fcos ftanh flog2 fround fcanonicalize "
    + _ROUNDINGS
)


class _Table(defaultdict[str, dict[str, Rule]]):
    def lacks(self, opcodes: str, types: str, rule: Rule, unless: object = False) -> None:
        """Opcodes and types are lists of words."""
        if not unless:
            for opcode in opcodes.split():
                self[opcode].update(dict.fromkeys(types.split(), rule))

    def lacks_half(self, opcodes: str, vt: str, unless: object, rule: Rule = halves.promote) -> None:
        """For a 16-bit float, and for its pair, which is then unrolled."""
        self.lacks(opcodes, vt, rule, unless)
        self.lacks(opcodes, f"v2{vt}", vectors.unroll, unless)


def _integers(table: _Table, subtarget: Subtarget) -> None:
    for opcode in ("saddsat", "uaddsat", "ssubsat", "usubsat", "scmp", "ucmp", "cttz", "fshl", "fshr"):
        table.lacks(opcode, "i1 i16 i32 i64", expansions.EXPANSIONS[opcode])
    table.lacks("fp_to_sint_sat fp_to_uint_sat", "i1 i16 i32 i64", expansions.expand_saturating_conversion)
    if subtarget.has("hasHWROT32"):
        del table["fshl"]["i32"], table["fshr"]["i32"]
        table.lacks("fshl fshr", "i64", operations.funnel_shift_by_words)
    table.lacks("sign_extend_inreg", EVERY_TYPE, expansions.expand_sign_extend_inreg)
    table.lacks("ctpop ctlz", "i16", operations.count_in_a_word)
    table.lacks("ctpop ctlz", "i64", operations.count_to_a_word)
    table.lacks("bswap", "i16", expansions.expand_two_byte_swap)
    roots = subtarget.description.roots
    table.lacks("bswap", "i32 i64 v2i16", packed.swap_bytes, unless="bswap" in roots)
    table.lacks("abs", "i16 i32 i64", operations.absolute_value, unless="abs_min_poison" not in roots)
    table.lacks("bitreverse", "i16", expansions.expand_bitreverse)
    table.lacks("select", "i1", operations.select_predicate)
    table.lacks("abs bitreverse ctpop ctlz", "i1", expansions.expand_one_bit_unary)
    table.lacks("setcc", "i1", expansions.expand_one_bit_setcc)


def _floats(table: _Table, subtarget: Subtarget, options: Options) -> None:
    sm, ptx = subtarget.sm, subtarget.ptx
    half, bfloat = subtarget.has("allowFP16Math"), subtarget.has("hasBF16Math")
    ampere, hopper = sm >= 80 and ptx >= 70, sm >= 90 and ptx >= 78
    table.lacks("fneg fabs", EVERY_TYPE, operations.mark_hidden_nan)
    table.lacks_half("fadd fsub fmul fma", "f16", unless=half)
    table.lacks_half(_NUMERIC_EXTREMES, "f16", unless=half and ampere)
    table.lacks_half("fminimum fmaximum", "f16", half and ampere, floating.expand_minimum)
    table.lacks_half("fexp2", "f16", unless=half and sm >= 75 and ptx >= 70)
    table.lacks_half("fabs", "f16", unless=half and ptx >= 65)
    table.lacks_half("fneg", "f16", half and ptx >= 60, floating.change_sign_bit)
    table.lacks("setcc", "f16", halves.promote, unless=half)
    table.lacks_half("fadd fsub fmul fma fabs", "bf16", unless=bfloat)
    if bfloat and not hopper:
        table.lacks("fadd fsub fmul", "bf16 v2bf16", halves.bfloat_arithmetic_as_fma)
    table.lacks_half(_NUMERIC_EXTREMES, "bf16", unless=bfloat and ampere)
    table.lacks_half("fminimum fmaximum", "bf16", bfloat and ampere, floating.expand_minimum)
    table.lacks_half("fexp2", "bf16", unless=hopper)
    table.lacks_half("fneg", "bf16", bfloat, floating.change_sign_bit)
    table.lacks(f"setcc {_ROUNDINGS}", "bf16", halves.promote, unless=hopper)
    table.lacks("fdiv frem fsqrt fsin fcos ftanh fround flog2", "f16 bf16", halves.promote)
    for vt, has_arithmetic in (("f16", half), ("bf16", bfloat)):
        table.lacks("fcopysign", vt, floating.change_sign_bit)
        table.lacks("fcopysign", f"v2{vt}", floating.change_sign_bit if has_arithmetic else vectors.unroll)
    if half:
        table.lacks("fabs", "v2f16", floating.change_sign_bit, unless=ptx >= 65)
    table.lacks("fcopysign", "f32 f64", operations.copy_sign)
    table.lacks("fround", "f32 f64", operations.round_half_away)
    table.lacks("frem", "f32 f64", operations.remainder)
    table.lacks("fminimum fmaximum", "f32", floating.expand_minimum, unless=ampere)
    table.lacks("fminimum fmaximum", "f64", floating.expand_minimum)
    table.lacks("fcanonicalize", "f16 bf16 f32 f64", floating.expand_canonicalize)
    table.lacks("flog2", "f32", operations.refuse_inexact_log2, unless=options.nvptx_approx_log2f32)
    table.lacks("flog2", "f64", operations.refuse_inexact_log2)
    table.lacks("fp_extend", "f32 f64", halves.from_bfloat, unless=hopper)
    table.lacks("fp_to_sint fp_to_uint", "i1 i16 i32 i64", halves.from_bfloat, unless=hopper)
    table.lacks("fp_round sint_to_fp uint_to_fp", "bf16", halves.to_bfloat, unless=hopper)


def _vectors(table: _Table, subtarget: Subtarget) -> None:
    every = " ".join(PACKED_TYPES)
    table.lacks(_ALWAYS_UNROLLED, every, vectors.unroll)
    table.lacks("add smin smax umin umax", "v4i8", vectors.unroll)
    has_i16_pairs = subtarget.sm >= 90 and subtarget.ptx >= 80
    table.lacks("add smin smax umin umax", "v2i16", vectors.unroll, unless=has_i16_pairs)
    table.lacks("fadd fsub fmul fma", "v2f32", vectors.unroll, unless=subtarget.has("hasF32x2Instructions"))
    table.lacks(f"fneg fabs fcopysign {_NUMERIC_EXTREMES} fminimum fmaximum fexp2", "v2f32", vectors.unroll)
    table.lacks("extract_vector_elt", every, vectors.extract_by_selects)
    table.lacks("insert_vector_elt", every, vectors.insert_by_selects)
    table.lacks("build_vector", "v2f16 v2bf16 v2i16 v4i8", packed.build_word)
    table.lacks("extract_vector_elt", "v4i8", packed.extract_byte)
    table.lacks("insert_vector_elt", "v4i8", packed.insert_byte)


def _memory(table: _Table) -> None:
    table.lacks("load", EVERY_TYPE, memory.split_load)
    table.lacks("store", EVERY_TYPE, memory.split_store)
    table.lacks("atomic_load_sub", "i32 i64", operations.atomic_subtract)
    table.lacks("addrspacecast", EVERY_TYPE, operations.cast_between_spaces)
    table.lacks("dynamic_stackalloc stacksave stackrestore", EVERY_TYPE, operations.local_stack)
    table.lacks("br_jt", EVERY_TYPE, operations.branch_table)
    table.lacks("intrinsic_wo_chain", EVERY_TYPE, operations.plain_intrinsic)


def action_table(subtarget: Subtarget, options: Options) -> dict[str, dict[str, Rule]]:
    table = _Table(dict)
    _integers(table, subtarget)
    _floats(table, subtarget, options)
    _vectors(table, subtarget)
    _memory(table)
    return dict(table)
