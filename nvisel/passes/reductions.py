"""ExpandReductions: `llvm.vector.reduce.*` becomes shuffles that halve the vector, or a step a lane.

What neither suits is left to the DAG builder, and so is every reduction for a target that says so.
"""

from __future__ import annotations

from functools import reduce

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.passes.editing import Builder
from nvisel.passes.work import Work

_PREFIX = "llvm.vector.reduce."
_OPCODES = ("add", "mul", "and", "or", "xor", "fadd", "fmul")
_FLOAT_EXTREMES = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}


def run(work: Work) -> None:
    work.rewrite(
        lambda call: call.callee_name.startswith(_PREFIX),
        lambda builder, call: _Reduction(work, builder, call).expand(),
        "this reduction was spelt out",
    )


class _Reduction:
    def __init__(self, work: Work, builder: Builder, call: ir.Instruction) -> None:
        self._work = work
        self._builder = builder
        self._operation = call.callee_name.removeprefix(_PREFIX).partition(".")[0]
        self._flags = call.flags
        *self._start, self._vector = call.operands
        element = self._vector.type.element
        kind = "float" if self._operation.startswith("f") else "integer"
        if element.kind != kind or any(each.type is not element for each in (call, *self._start)):
            raise error(
                f"'{call.callee_name}' must reduce a vector of {kind}s to its element type", call.span
            )

    def expand(self) -> ir.Value | None:
        operation, flags, count = self._operation, self._flags, self._vector.type.count
        if not self._work.target.expands_reductions:
            return None
        if self._start and "reassoc" not in flags:
            lanes = (self._builder.lane(self._vector, index) for index in range(count))
            return reduce(self._combine, lanes, self._start[0])
        minds_nans = operation in _FLOAT_EXTREMES and (operation.endswith("imum") or "nnan" not in flags)
        if minds_nans or count.bit_count() != 1:
            return None
        return reduce(self._combine, [*self._start, self._by_shuffles()])

    def _combine(self, left: ir.Value, right: ir.Value) -> ir.Value:
        if self._operation in _OPCODES:
            return self._builder.binary(self._operation, left, right, self._flags)
        name = "llvm." + _FLOAT_EXTREMES.get(self._operation, self._operation)
        step = self._builder.call(name, left.type, left, right, overloads=[left.type])
        step.flags = self._flags
        return step

    def _by_shuffles(self) -> ir.Value:
        vector, type = self._vector, self._vector.type
        half = type.count
        while half := half // 2:
            mask = (*range(half, 2 * half), *[-1] * (type.count - half))
            upper = self._builder.compute("shufflevector", type, vector, ir.Undef(type, True), indices=mask)
            vector = self._combine(vector, upper)
        return self._builder.lane(vector, 0)
