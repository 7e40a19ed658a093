"""The `llvm.vector.reduce.*` that no IR pass has spelt out: the vector is halved until it is legal."""

from __future__ import annotations

import math
from functools import reduce

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.build.instructions import refuse_fp128
from nvisel.dag.factory import DAG
from nvisel.dag.node import Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.formats import FORMATS

_OPCODES = {"fmin": "fminnum", "fmax": "fmaxnum"}


def _neutral(dag: DAG, opcode: str, vt: str, flags: frozenset[str]) -> Value:
    """The value that leaves the other operand as it is."""
    if vts.is_integer(vt):
        lowest = 1 << vts.bits(vt) - 1
        return dag.constant(
            {"mul": 1, "and": -1, "umin": -1, "smax": lowest, "smin": lowest - 1}.get(opcode, 0), vt
        )
    value = {"fadd": -0.0, "fmul": 1.0}.get(opcode, -math.inf if "max" in opcode else math.inf)
    if opcode.endswith("num") and "nnan" not in flags:
        value = -math.nan if "max" in opcode else math.nan
    # Where infinities are ruled out, the largest finite number lies just below.
    return dag.float_bits(FORMATS[vt].constant(value) - (math.isinf(value) and "ninf" in flags), vt)


def build_reduction(builder: Builder, call: ir.Instruction) -> Value:
    refuse_fp128(call)
    dag, flags, name = builder.dag, call.flags, call.callee_name.split(".")[3]
    opcode, (*start, vector) = _OPCODES.get(name, name), map(builder.value, call.operands)

    def step(left: Value, right: Value) -> Value:
        return dag.binary(opcode, left, right, flags)

    lanes = dag.lanes(vector)
    if start and "reassoc" not in flags:
        return reduce(step, lanes, start[0])
    own = dag.lowering.legalize_types(dag, dag.node("vecreduce", (lanes[0].type,), lanes, opcode, flags))
    if isinstance(own, Value):
        return own
    lanes += [_neutral(dag, opcode, lanes[0].type, flags)] * (
        (1 << (len(lanes) - 1).bit_length()) - len(lanes)
    )
    while len(lanes) > 2 and not dag.lowering.is_legal_type(vts.vector(len(lanes), lanes[0].type)):
        half = len(lanes) // 2
        lanes = dag.lanes(step(dag.vector(lanes[:half]), dag.vector(lanes[half:])))
    return reduce(step, [*start, reduce(step, lanes)])
