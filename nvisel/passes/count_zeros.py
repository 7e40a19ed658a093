"""From CodeGenPrepare: PTX has no cheap `cttz`, so a zero operand branches round it."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.folding import is_zero
from nvisel.passes.editing import Builder
from nvisel.passes.work import Work


def run(work: Work) -> None:
    def must_count_zero(call: ir.Instruction) -> bool:
        if work.intrinsic_name(call) != "llvm.cttz" or not 0 < call.type.bits <= 64:
            return False
        return is_zero(call.operands[1]) and not isinstance(call.operands[0], ir.Constant)

    work.rewrite(must_count_zero, _guard, "a branch now gives the count for zero")


def _guard(builder: Builder, call: ir.Instruction) -> ir.Value:
    start, count, end = builder.block, builder.new_block("cond.false"), builder.new_block("cond.end")
    value = builder.make("freeze", call.type, call.operands[0])
    builder.branch(builder.compare("eq", value, 0), end, count)
    builder.enter(count)
    counted = builder.call("llvm.cttz", call.type, value, ir.ConstantInt(ir.I1, 1), overloads=[call.type])
    builder.jump(end)
    builder.enter(end)
    return builder.phi((ir.ConstantInt(call.type, call.type.bits), start), (counted, count))
