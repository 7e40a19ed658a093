"""ExpandReductions: `llvm.vector.reduce.*` becomes shuffles that halve the vector, or a step a lane."""

from __future__ import annotations

from nvisel import ir
from nvisel.nvptx.prepare.editing import Builder
from nvisel.nvptx.prepare.work import Work

_PREFIX = "llvm.vector.reduce."
_OPCODES = ("add", "mul", "and", "or", "xor", "fadd", "fmul")
_FLOAT_EXTREMES = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}


def run(work: Work) -> None:
    work.rewrite(lambda call: call.callee_name.startswith(_PREFIX), _expand, "this reduction was spelt out")


def _expand(builder: Builder, call: ir.Instruction) -> ir.Value:
    operation = call.callee_name.removeprefix(_PREFIX).partition(".")[0]
    *start, vector = call.operands
    type, flags = vector.type, call.flags - {"tail", "notail"}

    def combine(left: ir.Value, right: ir.Value) -> ir.Value:
        if operation in _OPCODES:
            return builder.binary(operation, left, right, flags)
        name = "llvm." + _FLOAT_EXTREMES.get(operation, operation)
        step = builder.call(name, left.type, left, right, overloads=[left.type])
        step.flags = flags
        return step

    def lane(index: int) -> ir.Value:
        return builder.compute("extractelement", type.element, vector, ir.ConstantInt(ir.I32, index))

    if not _may_halve(operation, flags) or type.count.bit_count() != 1:
        total = start[0] if start else lane(0)
        for index in range(not start, type.count):
            total = combine(total, lane(index))
        return total
    half = type.count
    while half := half // 2:
        mask = (*range(half, 2 * half), *[-1] * (type.count - half))
        vector = combine(
            vector, builder.compute("shufflevector", type, vector, ir.Undef(type, True), indices=mask)
        )
    return combine(start[0], lane(0)) if start else lane(0)


def _may_halve(operation: str, flags: frozenset[str]) -> bool:
    if operation in ("fadd", "fmul"):
        return "reassoc" in flags
    return operation not in ("fmax", "fmin") or "nnan" in flags
