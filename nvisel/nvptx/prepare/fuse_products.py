"""NVPTXIRPeephole: a sum and a product that may both contract become `llvm.fma`, even across blocks."""

from __future__ import annotations

from nvisel import ir
from nvisel.nvptx.release import release_of
from nvisel.passes.editing import Builder, erase, users
from nvisel.passes.work import Work

_PROMISES = frozenset({"nnan", "ninf", "nsz"})
"""These hold if either operation has them. Any other flag needs both."""


def run(work: Work) -> None:
    sums = [each for each in work.function.instructions() if _may_contract(each, "fadd", "fsub")]
    if not sums or not release_of(work.context.description).fuses_in_the_ir:
        return
    used, products = users(work.function), dict[ir.Instruction, ir.Instruction]()
    for total in sums:
        for operand in total.operands:
            if (
                isinstance(operand, ir.Instruction)
                and _may_contract(operand, "fmul")
                and len(used[operand]) == 1
            ):
                products.setdefault(total, operand)
    work.rewrite(
        products.__contains__,
        lambda builder, total: _fused(builder, total, products[total]),
        "this sum was fused with its product",
    )
    erase(products.values())


def _may_contract(operation: ir.Instruction, *opcodes: str) -> bool:
    return (
        operation.opcode in opcodes
        and "contract" in operation.flags
        and operation.type in (ir.FLOAT, ir.DOUBLE)
    )


def _fused(builder: Builder, total: ir.Instruction, product: ir.Instruction) -> ir.Value:
    (a, b), (left, right), type = product.operands, total.operands, total.type
    addend = right if left is product else left
    if total.opcode == "fsub" and left is product:
        addend = builder.compute("fneg", type, addend, flags=total.flags)
    elif total.opcode == "fsub":
        a = builder.compute("fneg", type, a, flags=product.flags)
    fused = builder.call("llvm.fma", type, a, b, addend, overloads=[type])
    fused.flags = (total.flags & product.flags) | (total.flags | product.flags) & _PROMISES
    return fused
