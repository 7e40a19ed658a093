"""The value that each operation of `atomicrmw` leaves in memory, as ordinary instructions."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import Builder

_KEEPS_OLD_IF = {"max": "sgt", "min": "sle", "umax": "ugt", "umin": "ule"}
_INTRINSICS = {
    "fmax": "llvm.maxnum",
    "fmin": "llvm.minnum",
    "fmaximum": "llvm.maximum",
    "fminimum": "llvm.minimum",
    "usub_sat": "llvm.usub.sat",
}


def updated_value(builder: Builder, operation: str, old: ir.Value, operand: ir.Value) -> ir.Value:
    if operation in _KEEPS_OLD_IF:
        return builder.select(builder.compare(_KEEPS_OLD_IF[operation], old, operand), old, operand)
    if operation in _INTRINSICS:
        return builder.call(_INTRINSICS[operation], old.type, old, operand, overloads=[old.type])
    if operation == "nand":
        return builder.binary("xor", builder.binary("and", old, operand), -1)
    if operation == "uinc_wrap":
        above = builder.binary("add", old, 1)
        return builder.select(builder.compare("uge", old, operand), ir.zero(old.type), above)
    if operation == "udec_wrap":
        below = builder.binary("sub", old, 1)
        wraps = builder.binary("or", builder.compare("eq", old, 0), builder.compare("ugt", old, operand))
        return builder.select(wraps, operand, below)
    if operation == "usub_cond":
        return builder.select(builder.compare("uge", old, operand), builder.binary("sub", old, operand), old)
    return operand if operation == "xchg" else builder.binary(operation, old, operand)
