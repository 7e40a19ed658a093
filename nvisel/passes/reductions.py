"""ExpandReductions: `llvm.vector.reduce.*` becomes shuffles that halve the vector, or a step a lane."""

from __future__ import annotations

import math
from functools import reduce

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.passes.editing import Builder
from nvisel.passes.work import Work
from nvisel.semantics.formats import FORMATS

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

    def expand(self) -> ir.Value:
        operation, flags, count = self._operation, self._flags, self._vector.type.count
        if self._start and "reassoc" not in flags:
            return reduce(self._combine, (self._lane(self._vector, i) for i in range(count)), self._start[0])
        minds_nans = operation in _FLOAT_EXTREMES and (operation.endswith("imum") or "nnan" not in flags)
        total = self._by_registers() if minds_nans or count.bit_count() != 1 else self._by_shuffles()
        return reduce(self._combine, [*self._start, total])

    def _combine(self, left: ir.Value, right: ir.Value) -> ir.Value:
        if self._operation in _OPCODES:
            return self._builder.binary(self._operation, left, right, self._flags)
        name = "llvm." + _FLOAT_EXTREMES.get(self._operation, self._operation)
        step = self._builder.call(name, left.type, left, right, overloads=[left.type])
        step.flags = self._flags
        return step

    def _lane(self, vector: ir.Value, index: int) -> ir.Value:
        return self._builder.compute(
            "extractelement", vector.type.element, vector, ir.ConstantInt(ir.I32, index)
        )

    def _by_shuffles(self) -> ir.Value:
        vector, type = self._vector, self._vector.type
        half = type.count
        while half := half // 2:
            mask = (*range(half, 2 * half), *[-1] * (type.count - half))
            upper = self._builder.compute("shufflevector", type, vector, ir.Undef(type, True), indices=mask)
            vector = self._combine(vector, upper)
        return self._lane(vector, 0)

    def _by_registers(self) -> ir.Value:
        """What llc leaves to its type legaliser, which halves the vector until it fits one register."""
        type = self._vector.type
        is_packed = self._work.target.packs(type.element)
        parts = [self._lane(self._vector, index) for index in range(type.count)]
        if is_packed:
            parts += [_neutral(self._operation, type.element, self._flags)] * (type.count % 2)
            parts = list(map(self._pair, parts[::2], parts[1::2]))
        while len(parts) > 1:
            half = 1 << (len(parts) - 1).bit_length() - 1
            parts = [reduce(self._combine, parts[index::half]) for index in range(half)]
        return self._combine(self._lane(parts[0], 0), self._lane(parts[0], 1)) if is_packed else parts[0]

    def _pair(self, *lanes: ir.Value) -> ir.Value:
        pair: ir.Value = ir.Undef(ir.vector_type(lanes[0].type, 2), True)
        for index, lane in enumerate(lanes):
            pair = self._builder.compute(
                "insertelement", pair.type, pair, lane, ir.ConstantInt(ir.I32, index)
            )
        return pair


def _neutral(operation: str, type: ir.Type, flags: frozenset[str]) -> ir.Constant:
    """The value that leaves the other operand as it is."""
    if type.kind == "integer":
        lowest = 1 << type.bits - 1
        return ir.ConstantInt(
            type, {"mul": 1, "and": -1, "umin": -1, "smax": lowest, "smin": lowest - 1}.get(operation, 0)
        )
    value = {"fadd": -0.0, "fmul": 1.0}.get(operation, -math.inf if "max" in operation else math.inf)
    if operation in ("fmax", "fmin") and "nnan" not in flags:
        value = math.nan
    # Where infinities are ruled out, the largest finite number lies just below.
    return ir.ConstantFloat(
        type, FORMATS[type.mangled].constant(value) - (math.isinf(value) and "ninf" in flags)
    )
