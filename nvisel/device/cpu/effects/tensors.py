"""Tensor copies, by tiles and by im2col: which elements of the tensor go where in shared memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect, invalid
from nvisel.device.cpu.effects.accesses import pack, unpack
from nvisel.device.cpu.effects.copies import (
    BULK_ALIGNMENT,
    BY_MBARRIER,
    REDUCTIONS,
    Combine,
    alignment_rule,
    claim,
    put,
    receivers,
    reducing,
    replacing,
    send_to_global,
)
from nvisel.device.cpu.effects.mbarriers import mbarrier_at
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import Region
from nvisel.device.cpu.races import Access
from nvisel.device.cpu.threads import Copy, Thread
from nvisel.device.job import TENSOR_MAP_ALIGNMENT, TENSOR_MAP_BYTES, Encoding
from nvisel.device.tensormaps import ELEMENT_BYTES, misaligned_coordinate
from nvisel.diagnostics import not_modelled
from nvisel.ptx.atomics import ATOMIC_TYPES
from nvisel.ptx.meanings import meaning
from nvisel.ptx.syntax import Address, Instruction
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.valuetypes import signed

_SHARED_ALIGNMENT = 128
_SHARED_RULE = f"a tensor copy needs a shared-memory address that is a multiple of {_SHARED_ALIGNMENT}"
_UNIT = BULK_ALIGNMENT
_NAN_FILL = b"\xf7\x7f"
_LARGEST_BOX = 256 << 10
_PTX_TYPES = {
    "uint32": "u32",
    "int32": "s32",
    "uint64": "u64",
    "int64": "s64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float64": "f64",
}


class _Unit(NamedTuple):
    """Sixteen bytes of a box. The first `inside` of them lie in the tensor, from `in_tensor` on."""

    in_shared: int
    in_tensor: int
    inside: int


def _tile_rows(map: Encoding, at: Sequence[int]) -> Iterator[Sequence[int]]:
    axes = [
        range(first, first + size, step)
        for first, size, step in zip(at, map.box, map.element_strides, strict=True)
    ]
    return (row[::-1] for row in product(*axes[:0:-1]))


def _pixel_rows(map: Encoding, at: Sequence[int], offsets: Sequence[int]) -> Iterator[Sequence[int]]:
    """The walk goes through the bounding box row by row, and from one image on to the next."""
    (lower, upper), pixel = map.corners, [*at[1:]]
    ends = [size + high for size, high in zip(map.dims[1:], upper, strict=False)]
    if not all(low <= each < end for low, each, end in zip(lower, pixel, ends, strict=False)):
        raise KernelFault(
            faults.ILLEGAL_INSTRUCTION, f"starts an im2col copy at {pixel[:-1]}, outside the corners"
        )
    for _ in range(map.box[1]):
        yield [each + offset for each, offset in zip(pixel, (*offsets, 0), strict=True)]
        for axis, step in enumerate(map.element_strides[1:]):
            pixel[axis] += step
            if axis == len(ends) or pixel[axis] < ends[axis]:
                break
            pixel[axis] = lower[axis]


def _units(map: Encoding, at: Sequence[int], offsets: Sequence[int], address: int) -> list[_Unit]:
    """A swizzle pads each row to its width, and permutes the units of 128 bytes by the bits above them."""
    size, units = ELEMENT_BYTES[map.type], list[_Unit]()
    if at[0] * size % _UNIT:
        raise KernelFault(
            faults.ILLEGAL_INSTRUCTION, f"copies from x = {at[0]}", (misaligned_coordinate(at[0], size), None)
        )
    row_bytes, pattern = map.box[0] * size, max(map.swizzle // _UNIT - 1, 0)
    for number, row in enumerate(_pixel_rows(map, at, offsets) if map.corners else _tile_rows(map, at)):
        is_inside = all(0 <= each < end for each, end in zip(row, map.dims[1:], strict=True))
        row_start = sum(each * stride for each, stride in zip(row, map.strides, strict=True))
        if number * row_bytes > _LARGEST_BOX:
            raise KernelFault(faults.ILLEGAL_ADDRESS, "copies a box that is larger than any shared memory")
        for column in range(0, row_bytes, _UNIT):
            x, linear = at[0] * size + column, address + number * max(row_bytes, map.swizzle) + column
            inside = max(min(map.dims[0] * size - x, _UNIT), 0) if is_inside and x >= 0 else 0
            units.append(_Unit((linear ^ (linear >> 7 & pattern) * _UNIT) - address, row_start + x, inside))
    return units


def _map_at(
    thread: Thread, address: int, rank: int, is_im2col: bool, instruction: Instruction
) -> tuple[Encoding, Region]:
    region, start = thread.locate("generic", address, TENSOR_MAP_BYTES, 1, "reads a tensor map of")
    if region.space in ("local", "shared"):
        remark = "a kernel's parameter is copied there unless it is marked grid_constant"
        deed = f"uses a tensor map in {region.space} memory, where the copy engine cannot read it"
        raise KernelFault(
            faults.ILLEGAL_ADDRESS, deed, *([(remark, None)] if region.space == "local" else [])
        )
    thread.locate("generic", address, TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT, "reads a tensor map of")
    found = thread.launch.tensor_maps.get(bytes(region.data[start : start + TENSOR_MAP_BYTES]))
    if not found:
        raise KernelFault(
            faults.ILLEGAL_INSTRUCTION, f"uses bytes of '{region.name}' that are not a tensor map"
        )
    map = found[0]
    if (len(map.dims), bool(map.corners)) != (rank, is_im2col):
        given, wanted = (
            f"{n}d {'im2col' if flag else 'tiled'}"
            for n, flag in ((len(map.dims), map.corners), (rank, is_im2col))
        )
        raise KernelFault(faults.ILLEGAL_INSTRUCTION, f"uses a {given} tensor map for a {wanted} copy")
    if map.interleave:
        raise not_modelled("a tensor map with an interleaved layout, on the CPU", instruction.span)
    return found


def _loaded(map: Encoding, tensor: Region, unit: _Unit) -> bytes:
    content = bytes(tensor.data[unit.in_tensor : unit.in_tensor + unit.inside]) if unit.inside else b""
    if map.type.startswith("tfloat32"):
        rounded = meaning("cvt.rn.tf32.f32", 1, 1).compute
        content = pack([rounded(NUMBERS, [each])[0] for each in unpack(content, 4)], 4)
    return content + (_NAN_FILL * 8 if map.nan_fill else bytes(_UNIT))[unit.inside :]


def _in_shared(
    thread: Thread, space: str, address: int, units: list[_Unit], access: Access, writes: bool
) -> tuple[Region, int]:
    with alignment_rule(_SHARED_RULE):
        reach = max(unit.in_shared for unit in units) + _UNIT
        region, start = thread.locate(space, address, reach, _SHARED_ALIGNMENT, "copies")
    claim(thread, region, start, [(unit.in_shared, _UNIT) for unit in units], access, writes)
    return region, start


def _reduction(operation: str, map: Encoding) -> Combine:
    type = "f32" if "float32" in map.type else _PTX_TYPES.get(map.type, "")
    if operation in ("and", "or", "xor") and type in ("u32", "s32", "u64"):
        type = f"b{type[1:]}"
    if type not in ATOMIC_TYPES[operation]:
        raise KernelFault(
            faults.ILLEGAL_INSTRUCTION, f"reduces with .{operation}, which {map.type} elements do not have"
        )
    return reducing(operation, type, map.type.endswith("ftz"))


def _tensor_operand(decoder: Decoder, position: int, rank: int) -> tuple[str, str]:
    operand = decoder.instruction.operands[position]
    if not isinstance(operand, Address) or len(operand.others) != 1:
        raise invalid("expected a tensor map and its coordinates", operand.span)
    return decoder.address(operand, "generic"), decoder.values(operand.others[0], "s32", rank)


def _load(decoder: Decoder, rank: int, space: str) -> None:
    instruction, is_im2col = decoder.instruction, decoder.choice(("tile", "im2col"), "tile") == "im2col"
    decoder.choice([BY_MBARRIER])
    decoder.ignore("cta_group::1")
    multicasts = decoder.flag("multicast::cluster")
    hinted = decoder.flag("L2::cache_hint")
    target, _, barrier, *rest = decoder.operands(3 + is_im2col + multicasts + hinted)

    def start(
        thread: Thread,
        to: int,
        map_address: int,
        at: Sequence[int],
        reported_to: int,
        offsets: Sequence[int],
        mask: int | None,
    ) -> None:
        map, tensor = _map_at(thread, map_address, rank, is_im2col, instruction)
        units = _units(map, [signed(each, 32) for each in at], offsets, to)
        for address, barrier_address in receivers(thread, to, reported_to, mask):
            access = Access.of_copy(thread, instruction)
            place = _in_shared(thread, space, address, units, access, writes=True)

            def move(place: tuple[Region, int] = place) -> None:
                for unit in units:
                    put(place[0], place[1] + unit.in_shared, _loaded(map, tensor, unit))

            copy = Copy(move, access, size=len(units) * _UNIT)
            mbarrier_at(thread, space, barrier_address, instruction).receive(copy)

    decoder.do(
        start,
        decoder.address(target, space),
        *_tensor_operand(decoder, 1, rank),
        decoder.address(barrier, space),
        decoder.values(rest[0], "u16", rank - 2) if is_im2col else "()",
        decoder.value(rest[is_im2col], "b16") if multicasts else "None",
    )


def _store(decoder: Decoder, rank: int) -> None:
    instruction, is_im2col = decoder.instruction, decoder.choice(("tile", "im2col_no_offs"), "tile") != "tile"
    operation = decoder.choice(REDUCTIONS) if instruction.modifiers[0] == "reduce" else ""
    decoder.choice(["bulk_group"])
    source = decoder.operands(2 + decoder.flag("L2::cache_hint"))[1]

    def start(thread: Thread, map_address: int, at: Sequence[int], origin: int) -> None:
        map, tensor = _map_at(thread, map_address, rank, is_im2col, instruction)
        at = [signed(each, 32) for each in at]
        combine = _reduction(operation, map) if operation else replacing
        if min(at) < 0:
            raise KernelFault(
                faults.ILLEGAL_INSTRUCTION, f"stores at {at}, but a store's coordinates cannot be negative"
            )
        if map.corners and (min(map.corners[0]) < 0 or max(map.corners[1]) > 0):
            raise KernelFault(faults.ILLEGAL_INSTRUCTION, "stores by a map whose corners leave the tensor")
        units, access = _units(map, at, [0] * (rank - 2), origin), Access.of_copy(thread, instruction)
        region, first = _in_shared(thread, "shared", origin, units, access, writes=False)
        # Hopper writes a whole unit, even where the tensor's row ends inside it.
        contents = [
            (unit.in_tensor, bytes(region.data[(here := first + unit.in_shared) : here + _UNIT]))
            for unit in units
            if unit.inside
        ]
        if any(offset + _UNIT > tensor.size for offset, _ in contents):
            raise KernelFault(
                faults.ILLEGAL_ADDRESS,
                f"stores past the end of '{tensor.name}', which has {tensor.size} bytes",
                (f"a tensor store writes {_UNIT} bytes at a time, even at the end of a row", None),
            )

        def move() -> None:
            for offset, content in contents:
                put(tensor, offset, content, combine)

        send_to_global(thread, Copy(move, access))

    decoder.do(start, *_tensor_operand(decoder, 0, rank), decoder.address(source, "shared"))


@effect("cp.async.bulk.tensor", "cp.reduce.async.bulk.tensor")
def _tensor_copy(decoder: Decoder) -> None:
    rank, spaces = int(decoder.choice(("1d", "2d", "3d", "4d", "5d"))[0]), (decoder.space(), decoder.space())
    if spaces == ("global", "shared"):
        _store(decoder, rank)
    elif (
        spaces in (("shared", "global"), ("shared::cluster", "global"))
        and decoder.instruction.modifiers[0] == "async"
    ):
        _load(decoder, rank, spaces[0])
    else:
        raise decoder.invalid(f"cannot copy to {spaces[0]} memory from {spaces[1]} memory")
