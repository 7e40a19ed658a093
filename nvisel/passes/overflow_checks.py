"""From CodeGenPrepare: a sum that is used, and a compare that asks if it wrapped, become one intrinsic.

The two are then computed together, where the first of them stood.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import Inserter, is_same, replace, users
from nvisel.passes.work import Work

_Users = dict[ir.Value, list[ir.Instruction]]


def run(work: Work) -> None:
    used_by = users(work.function)
    replaced: dict[ir.Value, ir.Value] = {}
    for test in list(work.each("icmp")):
        total = _checked_sum(test, used_by) if test.operands[0].type.kind == "integer" else None
        if total is None or total.block is not test.block or total in replaced:
            continue
        if any(user is not test for user in used_by.get(total, ())):
            builder = Inserter(work.module, min(total, test, key=test.block.instructions.index))
            builder.span, pair = total.span, ir.struct_type((total.type, ir.I1))
            call = builder.call("llvm.uadd.with.overflow", pair, *total.operands, overloads=[total.type])
            for index, old in enumerate((total, test)):
                replaced[old] = builder.make("extractvalue", old.type, call, indices=(index,))
            work.report("this asks whether a sum wrapped, so the two are computed together", test)
    replace(work.function, replaced)


def _is_sum(value: ir.Value, *wanted: ir.Value) -> bool:
    """Whether it is an `add` with each of these among its operands."""
    operands = value.operands if isinstance(value, ir.Instruction) and value.opcode == "add" else []
    return all(any(is_same(each, operand) for operand in operands) for each in wanted)


def _checked_sum(test: ir.Instruction, used_by: _Users) -> ir.Instruction | None:
    left, right = test.operands[::-1] if test.predicate == "ugt" else test.operands
    one, found = ir.ConstantInt(left.type, 1), None
    if test.predicate in ("ult", "ugt"):
        found = left if _is_sum(left, right) else None
    elif isinstance(right, ir.ConstantInt) and not isinstance(left, ir.Constant):
        question = test.predicate, right.signed
        if question == ("eq", 0) and _is_sum(left, one):
            found = left
        elif question in (("eq", -1), ("ne", 0)):
            step = one if right.value else ir.ConstantInt(left.type, -1)
            sums = (each for each in used_by[left] if _is_sum(each, step) and each.operands[0] is left)
            found = next((each for each in sums if is_same(each.operands[1], step)), None)
    return found if isinstance(found, ir.Instruction) else None
