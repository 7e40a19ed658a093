"""NVPTX's answers to what the target-neutral passes ask, as LLVM's NVPTXTTIImpl and NVPTXAA give them."""

from functools import partial

from nvisel import ir
from nvisel.context import Context
from nvisel.nvptx.release import release_of
from nvisel.passes.work import Target
from nvisel.semantics.spaces import CONSTANT, GENERIC, PARAM, SHARED, SHARED_CLUSTER


def nvptx_target(context: Context) -> Target:
    def vector_bytes(space: int) -> int:
        return 32 if context.subtarget.has("has256BitVectorLoadStore", space) else 16

    return Target(
        offsets=range(-(1 << 31), 1 << 31),
        may_overlap=_may_overlap,
        expands_reductions=not release_of(context.description).reduces_in_the_dag,
        cost=partial(_cost, context.layout),
        is_free_cast=partial(_is_free_cast, context.layout),
        truncates_freely=lambda wide, narrow: wide is ir.I64 and narrow is ir.I32,
        trusts_inbounds=lambda: release_of(context.description).trusts_inbounds,
        integer_bits=(16, 32, 64),
        read_only_spaces=(CONSTANT, PARAM),
        vector_bytes=vector_bytes,
        can_mask=partial(_can_mask, context),
    )


def _can_mask(context: Context, is_store: bool, type: ir.Type, align: int, space: int) -> bool:
    """Where loads can state the bytes that they use, a constant mask needs no branches."""
    size = context.layout.store_size(type)
    if align < size or not release_of(context.description).takes("LD_i32", "usedBytes"):
        return False
    if not is_store:
        return context.layout.bits(type.element) >= 8
    return (
        size == 32 and type.count in (4, 8) and bool(context.subtarget.has("has256BitVectorLoadStore", space))
    )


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
