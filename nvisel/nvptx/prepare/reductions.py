"""ExpandReductions: `llvm.vector.reduce.*` becomes shuffles that halve the vector, or a step a lane."""

from __future__ import annotations

import math

from nvisel import ir
from nvisel.diagnostics import not_modelled
from nvisel.ir.floats import FRACTION_BITS, float_to_bits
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

    if not _may_halve(operation, flags):
        total = start[0] if start else lane(0)
        for index in range(not start, type.count):
            total = combine(total, lane(index))
        return total
    if type.count.bit_count() != 1:
        type = ir.vector_type(type.element, 1 << type.count.bit_length())
        padded: ir.Value = ir.ConstantAggregate(type, [_neutral(operation, type.element, flags)] * type.count)
        for index in range(vector.type.count):
            padded = builder.compute(
                "insertelement", type, padded, lane(index), ir.ConstantInt(ir.I32, index)
            )
        vector = padded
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


def _neutral(operation: str, type: ir.Type, flags: frozenset[str]) -> ir.Constant:
    """The value that leaves the other operand as it is."""
    if type.kind == "integer":
        lowest = 1 << type.bits - 1
        return ir.ConstantInt(
            type, {"mul": 1, "and": -1, "umin": -1, "smax": lowest, "smin": lowest - 1}.get(operation, 0)
        )
    if type not in FRACTION_BITS:
        raise not_modelled(f"a reduction of '{type}'")
    value = {"fadd": -0.0, "fmul": 1.0}.get(operation, -math.inf if "max" in operation else math.inf)
    # Where infinities are ruled out, the largest finite number lies just below.
    return ir.ConstantFloat(type, float_to_bits(type, value) - (math.isinf(value) and "ninf" in flags))
