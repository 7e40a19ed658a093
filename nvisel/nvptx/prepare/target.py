"""NVPTX's answers to what the target-neutral passes ask, as LLVM's NVPTXTTIImpl and NVPTXAA give them."""

from functools import partial

from nvisel import ir
from nvisel.context import Context
from nvisel.passes.work import Target
from nvisel.semantics.spaces import GENERIC, SHARED, SHARED_CLUSTER


def nvptx_target(context: Context) -> Target:
    def packs(type: ir.Type) -> bool:
        return type.bits == 16 or (type is ir.FLOAT and bool(context.subtarget.has("hasF32x2Instructions")))

    cost, is_free_cast = partial(_cost, context.layout), partial(_is_free_cast, context.layout)
    return Target(range(-(1 << 31), 1 << 31), _may_overlap, packs, cost, is_free_cast)


def _may_overlap(one: int, other: int) -> bool:
    return one == other or GENERIC in (one, other) or {one, other} == {SHARED, SHARED_CLUSTER}


def _is_free_cast(layout: ir.DataLayout, cast: ir.Instruction) -> bool:
    """Whether both types take the same kind of register. An i8 is kept in 16 bits."""
    if cast.opcode not in ("ptrtoint", "inttoptr", "trunc", "bitcast"):
        return False
    source, result = cast.operands[0].type, cast.type
    if source.kind in ("float", "vector") or result.kind in ("float", "vector"):
        return source is result
    return layout.bits(source) == layout.bits(result) or (source is ir.I16 and result is ir.I8)


def _cost(layout: ir.DataLayout, instruction: ir.Instruction) -> int:
    opcode, type = instruction.opcode, instruction.type
    if opcode == "getelementptr":
        return not all(isinstance(each, ir.Constant) for each in instruction.operands[1:])
    if opcode in ("freeze", "extractvalue") or _is_free_cast(layout, instruction):
        return 0
    if opcode in ("add", "mul", "and", "or", "xor") and type is ir.I64:
        return 2
    return 0 if opcode == "trunc" and type is ir.I32 else 4 if opcode in ("fdiv", "frem") else 1
