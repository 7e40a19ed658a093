"""A tensor map as the user describes it in; the arguments with which the driver encodes it out.

The limits are those that cuda.h documents for cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col. The driver
answers every breach with the same CUDA_ERROR_INVALID_VALUE, so each is named here first.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import TYPE_CHECKING, Any

from attrs import frozen

from nvisel.device.job import Encoding
from nvisel.device.settings import Setting
from nvisel.diagnostics import note

if TYPE_CHECKING:
    from numpy.typing import NDArray

ELEMENT_BYTES = {
    "uint8": 1,
    **dict.fromkeys(["uint16", "float16", "bfloat16"], 2),
    **dict.fromkeys(["uint32", "int32", "float32", "float32_ftz", "tfloat32", "tfloat32_ftz"], 4),
    **dict.fromkeys(["uint64", "int64", "float64"], 8),
}
_CORNER_BITS = {3: 16, 4: 8, 5: 5}
_ORDER = note("a tensor map counts dimensions from the innermost, the reverse of a buffer's shape")


@frozen(eq=False, kw_only=True)
class _TensorMap:
    buffer: NDArray[Any]
    type: str | None = None
    dims: Sequence[int] | None = None
    strides: Sequence[int] | None = None
    element_strides: Sequence[int] | None = None
    interleave: int = 0
    swizzle: int = 0
    l2_promotion: int = 0
    nan_fill: bool = False


@frozen(eq=False, kw_only=True)
class TiledMap(_TensorMap):
    """A tensor map that copies a `box` of a buffer. Every list starts at the innermost dimension.

    `type`, `dims` and `strides` (in bytes, from the second dimension on) default to the buffer's own.
    `interleave`, `swizzle` and `l2_promotion` are in bytes, with 0 for none.
    """

    box: Sequence[int]


@frozen(eq=False, kw_only=True)
class Im2colMap(_TensorMap):
    """A tensor map that gathers `channels` of each of `pixels` pixels, from a buffer such as N×H×W×C.

    The corners move the ends of the range that pixels are taken from. All else is as for TiledMap.
    """

    channels: int
    pixels: int
    lower_corner: Sequence[int] | None = None
    upper_corner: Sequence[int] | None = None


TensorMap = TiledMap | Im2colMap


def encode(given: Setting, buffer: NDArray[Any], number: int) -> Encoding:
    """`given` is a table of a tensor map's fields, and `number` that of its buffer in the job."""
    is_im2col = "box" not in given.value
    type = _element_type(given["type"], buffer)
    interleave = given["interleave"].otherwise(0).size_among(0, 16, 32)
    swizzle = given["swizzle"].otherwise(0).size_among(0, 32, 64, 128)
    if interleave == 32 and swizzle != 32:
        raise given["swizzle"].must_be("32 when 'interleave' is 32")
    dims = given["dims"].otherwise(buffer.shape[::-1]).integers(1, 2**32, 1, 5)
    if len(dims) < 3 and (is_im2col or interleave):
        kind = "im2col" if is_im2col else "interleaved"
        raise given.error(f"has rank {len(dims)}, but an {kind} tensor needs 3 to 5 dimensions")
    strides = _strides(given, dims, ELEMENT_BYTES[type], max(interleave, 16), buffer.nbytes)
    if is_im2col:
        inner, corners = given["channels"], _corners(given, dims)
        box: tuple[int, ...] = inner.integer(1, 256), given["pixels"].integer(1, 1024)
    else:
        inner, corners = given["box"], ()
        box = inner.integers(1, 256, len(dims))
    if not interleave:
        _check_row(inner, box[0], ELEMENT_BYTES[type], swizzle)
    nan_fill = given["nan_fill"].otherwise(False).boolean()
    if nan_fill and "float" not in type:
        raise given["nan_fill"].error(f"needs floating-point elements, not {type}")
    steps = given["element_strides"].otherwise([1] * len(dims)).integers(1, 8, len(dims))
    promotion = given["l2_promotion"].otherwise(0).size_among(0, 64, 128, 256)
    return Encoding(
        number, type, dims, strides, box, corners, steps, interleave, swizzle, promotion, nan_fill
    )


def _element_type(given: Setting, buffer: NDArray[Any]) -> str:
    if not given.given and buffer.dtype.name not in ELEMENT_BYTES:
        raise given.error(f"is needed, as tensor maps have no {buffer.dtype.name} elements")
    type = given.otherwise(buffer.dtype.name).name_among(ELEMENT_BYTES, "tensor element type")
    if ELEMENT_BYTES[type] != buffer.itemsize:
        raise given.error(
            f"has {ELEMENT_BYTES[type]}-byte elements, but the buffer holds {buffer.dtype.name}"
        )
    return type


def _strides(given: Setting, dims: tuple[int, ...], size: int, unit: int, available: int) -> tuple[int, ...]:
    stated = given["strides"]
    packed = [*accumulate(dims[:-1], mul, initial=size)][1:]
    strides = stated.otherwise(packed).integers(0, 2**40 - 1, len(packed))
    for index, stride in enumerate(strides):
        if stride % unit:
            culprit = stated.one_or_more()[index] if stated.given else given
            rule = f"a stride must be a multiple of {unit} bytes"
            raise culprit.error(f"steps {stride} bytes in dimension {index + 1}, but {rule}", [_ORDER])
    reach = size + sum((dim - 1) * stride for dim, stride in zip(dims, (size, *strides), strict=True))
    if reach > available:
        raise given.error(f"spans {reach} bytes, but its buffer has only {available}", [_ORDER])
    return strides


def _corners(given: Setting, dims: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    spatial, bound = dims[1:-1], 1 << _CORNER_BITS[len(dims)] - 1
    lower, upper = (
        given[key].otherwise([0] * len(spatial)).integers(-bound, bound - 1, len(spatial))
        for key in ("lower_corner", "upper_corner")
    )
    for index, (size, low, high) in enumerate(zip(spatial, lower, upper, strict=True), 1):
        if size + high <= low:
            raise given.error(
                f"has no pixel between its corners: dimension {index} runs from {low} to {size - 1 + high}"
            )
    return lower, upper


def _check_row(given: Setting, count: int, size: int, swizzle: int) -> None:
    row = f"makes rows of {count} × {size} = {count * size} bytes"
    if count * size % 16:
        raise given.error(f"{row}, but a row must be a multiple of 16 bytes", [_ORDER])
    if swizzle and count * size > swizzle:
        raise given.error(f"{row}, but a row must fit in the swizzle's {swizzle}", [_ORDER])


def misaligned_coordinate(x: int, element_bytes: int) -> str:
    """Why a tensor copy cannot start at this innermost coordinate."""
    rule = f"with {element_bytes * 8}-bit elements, x must be a multiple of {16 // element_bytes}"
    return f"x = {x} breaks the 16-byte alignment of this copy: {rule}"
