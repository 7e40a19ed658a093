"""Selection of tensor copies into shared memory, tensor reductions, and moves to and from tensor memory."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.node import Node, Value
from nvisel.nvptx.refusal import require
from nvisel.select.stand_in import Selection
from nvisel.semantics import spaces

_REDUCTIONS = ("add", "min", "max", "inc", "dec", "and", "or", "xor")


def _shape(selection: Selection, name: str) -> str:
    """`3D_SHARED32_IM2COL`, from a name that ends in `.im2col.3d`."""
    mode, dimensions = name.upper().split(".")[-2:]
    is_short = selection.context.pointer_in(spaces.SHARED) == "i32"
    return f"{dimensions}_SHARED32_{mode}" if is_short else f"{dimensions}_{mode}"


def copy_in(selection: Selection, node: Node) -> Sequence[Value] | None:
    """Each flag that is set keeps its operand, and adds a suffix to the instruction's name."""
    chain, intrinsic, *operands = node.operands
    if [each.type for each in operands[-5:]] != ["i16", "i64", "i1", "i1", "i32"]:
        return None
    *operands, mask, hint, has_mask, has_hint, group = operands
    subtarget = selection.context.subtarget
    if group.number:
        message = f"cta_group::{group.number} is not supported on {subtarget.name}"
        require(subtarget, "hasCpAsyncBulkTensorCTAGroupSupport", message, node.span, "cta group")
    name = f"CP_ASYNC_BULK_TENSOR_G2S_{_shape(selection, intrinsic.name)}"
    for flag, operand, suffix in ((has_mask, mask, "_MC"), (has_hint, hint, "_CH")):
        if flag.number:
            operands.append(operand)
            name += suffix
    return selection.emit(name, node.types, [*operands, group], chain).results


def reduce(selection: Selection, node: Node) -> Sequence[Value] | None:
    chain, intrinsic, *operands, hint, has_hint = node.operands
    reduction = intrinsic.name.split(".")[-3]
    if reduction not in _REDUCTIONS:
        return None
    name = f"CP_ASYNC_BULK_TENSOR_RED_{_shape(selection, intrinsic.name)}"
    if has_hint.number:
        operands.append(hint)
        name += "_CH"
    operands.append(selection.dag.target_constant(_REDUCTIONS.index(reduction)))
    return selection.emit(name, node.types, operands, chain).results


def move_tensor_memory(selection: Selection, node: Node) -> Sequence[Value]:
    chain, intrinsic, *operands, packs = node.operands
    direction, shape, count = intrinsic.name.split(".")[-3:]
    suffix = ("_PACK" if direction == "ld" else "_UNPACK") if packs.number else ""
    name = f"TCGEN05_{direction.upper()}_{shape}_{count}{suffix}"
    return selection.emit(name, node.types, operands, chain).results
