"""The tensor cores' instructions: WMMA, `mma.sync`, `ldmatrix`, `stmatrix` and `movmatrix`.

Every fragment is a list of tiles of 8 rows. In a tile, each group of four lanes holds a row. B is kept
transposed, so that its rows run along K as A's do. WMMA's layouts, which the ISA leaves open, are Hopper's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from nvisel.device.cpu.decoding import Decoder, effect
from nvisel.device.cpu.effects.accesses import pack, unpack
from nvisel.device.cpu.effects.products import ELEMENT_BITS, Matrix, Product, multiply
from nvisel.device.cpu.effects.warps import whole_warp
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.races import Access
from nvisel.device.cpu.threads import WARP, Thread
from nvisel.diagnostics import not_modelled
from nvisel.ptx.syntax import Instruction, Operand

Registers = Sequence[int]

_SHAPES = [
    f"m{m}n{n}k{k}"
    for m, n in ((8, 8), (16, 8), (16, 16), (32, 8), (8, 32))
    for k in (4, 8, 16, 32, 64, 128, 256)
]
_ROW_BYTES = 16


class _Fragment(NamedTuple):
    rows: int
    columns: int
    bits: int
    places: tuple[tuple[tuple[int, int], ...], ...]
    """For each lane, the row and column of each element."""

    @property
    def register_type(self) -> str:
        return f"b{max(self.bits, 32)}"

    @property
    def registers(self) -> int:
        return len(self.places[0]) * self.bits // max(self.bits, 32)

    def gather(self, lanes: Sequence[Registers]) -> Matrix:
        """Where an element is held twice, the first counts."""
        matrix, per = [[0] * self.columns for _ in range(self.rows)], max(32 // self.bits, 1)
        for places, registers in zip(self.places, lanes, strict=True):
            for at, (row, column) in reversed([*enumerate(places)]):
                matrix[row][column] = registers[at // per] >> at % per * self.bits & (1 << self.bits) - 1
        return matrix

    def scatter(self, matrix: Matrix) -> list[Registers]:
        per = max(32 // self.bits, 1)
        return [
            [
                sum(
                    matrix[row][column] << at * self.bits
                    for at, (row, column) in enumerate(places[first : first + per])
                )
                for first in range(0, len(places), per)
            ]
            for places in self.places
        ]


@cache
def _fragment(role: str, shape: tuple[int, ...], type: str, is_wmma: bool) -> _Fragment:
    (m, n, k), bits = shape, ELEMENT_BITS[type]
    rows, columns = {"a": (m, k), "b": (n, k)}.get(role, (m, n))
    run = 2 if role == "c" else max(32 // bits, 1)
    # Eight rows by many columns is computed as its transpose, with A and B in each other's place.
    is_turned = m < n
    tall, wide = (columns, rows) if is_turned and role == "c" else (rows, columns)
    corners = [(row, column) for row in range(0, tall, 8) for column in range(0, wide, 4 * run)]
    if role != ("a" if is_turned else "b"):
        corners.sort(key=lambda corner: (corner[0] // 16, corner[1]))
    if is_wmma and type == "f16" and role != "c":
        corners *= 8 // len(corners)
    places = [
        [(row + lane // 4, column + lane % 4 * run + at) for row, column in corners for at in range(run)]
        for lane in range(WARP)
    ]
    if is_turned and role == "c":
        places = [[(column, row) for row, column in lane] for lane in places]
    return _Fragment(rows, columns, bits, tuple(map(tuple, places)))


def _shape(decoder: Decoder) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", decoder.choice(_SHAPES))))


def _checked(decoder: Decoder, role: str, shape: tuple[int, ...], type: str) -> _Fragment:
    if role != "c" and shape[2] * ELEMENT_BITS[type] % 128:
        raise not_modelled(f"'{decoder.instruction.opcode}' on the CPU", decoder.instruction.span)
    return _fragment(role, shape, type, decoder.instruction.mnemonic == "wmma")


def _assign(decoder: Decoder, result: Operand, count: int, type: str, expression: str) -> None:
    results = [(each, type) for each in decoder.elements(result, count)]
    decoder.assign(results, expression if count > 1 else f"({expression})[0]")


def _each_lane(lanes: Sequence[Thread], instruction: Instruction, act: Callable[[Thread], None]) -> None:
    for thread in lanes:
        try:
            act(thread)
        except KernelFault as fault:
            raise fault.by(thread, instruction) from None


@effect("mma", "wmma.mma")
def _multiply(decoder: Decoder) -> None:
    decoder.refuse_leftovers("sp")
    shape, is_wmma = _shape(decoder), decoder.instruction.mnemonic == "wmma"
    layouts = decoder.choice(("row", "col")), decoder.choice(("row", "col"))
    types = [decoder.choice(ELEMENT_BITS) for _ in range(2)]
    if is_wmma and not set(decoder.modifiers) & set(ELEMENT_BITS):
        types[1:1] = "f16", "f16"
    else:
        types += [decoder.choice(ELEMENT_BITS) for _ in range(2)]
    operation = decoder.choice(("xor", "and")) if types[1] == "b1" and decoder.choice(["popc"]) else ""
    rounding = decoder.choice(("rn", "rz", "rm", "rp"), "rn") if types[0] == "f64" else "rn"
    saturates = types[0] == "s32" and decoder.flag("satfinite")
    how = Product._make([*types, operation, rounding, saturates, is_wmma])
    d, a, b, c = (_checked(decoder, role, shape, type) for role, type in zip("cabc", types, strict=True))
    if not how.exists or not (is_wmma or layouts == ("row", "col")):
        raise decoder.invalid("is no valid combination of layouts and types")
    result, *sources = decoder.operands(4)

    def act(lanes: list[Thread], brought: list[tuple[Registers, ...]]) -> list[Registers]:
        matrices = [
            each.gather(held) for each, held in zip((a, b, c), zip(*brought, strict=True), strict=True)
        ]
        return d.scatter(multiply(how, *matrices))

    given = [
        decoder.values(each, f.register_type, f.registers) for each, f in zip(sources, (a, b, c), strict=True)
    ]
    _assign(decoder, result, d.registers, d.register_type, whole_warp(decoder, act, f"({', '.join(given)})"))


@effect("wmma.load.a", "wmma.load.b", "wmma.load.c", "wmma.store.d")
def _move_fragment(decoder: Decoder) -> None:
    instruction, role = decoder.instruction, decoder.instruction.modifiers[1].replace("d", "c")
    stores, space = instruction.modifiers[0] == "store", decoder.space("global", "shared")
    is_across = (decoder.choice(("row", "col")) == "row") == (role == "b")
    fragment = _checked(decoder, role, _shape(decoder), decoder.choice(ELEMENT_BITS))
    first, second, *stride = decoder.operands(2, 1)
    address, registers = (first, second) if stores else (second, first)
    bits, size = fragment.bits, max(fragment.bits // 8, 1)
    length = fragment.rows if is_across else fragment.columns
    alignment = min(length * bits // 8, _ROW_BYTES)

    def act(lanes: list[Thread], brought: list[tuple[int, int, Registers]]) -> list[Registers]:
        matrix = (
            fragment.gather([each[2] for each in brought])
            if stores
            else [[0] * fragment.columns for _ in range(fragment.rows)]
        )

        def move(thread: Thread) -> None:
            base, step, _ = brought[thread.lane]
            for row, column in fragment.places[thread.lane]:
                line, along = (column, row) if is_across else (row, column)
                start = base + line * step * bits // 8
                at, needed = start + along * bits // 8, 1 if along else alignment
                if stores:
                    thread.write(
                        space, at, pack([matrix[row][column]], size), needed, Access(thread, instruction)
                    )
                else:
                    held = int.from_bytes(thread.read(space, at, size, needed, instruction), "little")
                    matrix[row][column] = held >> along * bits % 8 & (1 << bits) - 1

        _each_lane(lanes, instruction, move)
        return fragment.scatter(matrix)

    step = decoder.value(stride[0], "u32") if stride else str(length)
    held = decoder.values(registers, fragment.register_type, fragment.registers) if stores else "()"
    moved = whole_warp(decoder, act, f"({decoder.address(address, space)}, {step}, {held})")
    if stores:
        decoder.assign([], moved)
    else:
        _assign(decoder, registers, fragment.registers, fragment.register_type, moved)


_SQUARE = _fragment("c", (8, 8, 8), "f16", False)


def _transposed(matrix: Matrix) -> Matrix:
    return [[*column] for column in zip(*matrix, strict=True)]


@effect("ldmatrix", "stmatrix")
def _move_squares(decoder: Decoder) -> None:
    """Lanes 8i to 8i+7 give the addresses of the rows of matrix i, which goes to each lane's register i."""
    instruction = decoder.instruction
    space = decoder.space("shared")
    stores = decoder.instruction.mnemonic == "stmatrix"
    decoder.choice(["m8n8"])
    decoder.choice(["b16"])
    count = int(decoder.choice(("x1", "x2", "x4"))[1])
    turn = _transposed if decoder.flag("trans") else list[list[int]]
    address, registers = decoder.operands(2)[:: 1 if stores else -1]

    def store(lanes: list[Thread], brought: list[tuple[int, Registers]]) -> list[None]:
        rows = [
            row for at in range(count) for row in turn(_SQUARE.gather([each[1][at:] for each in brought]))
        ]

        def write(t: Thread) -> None:
            t.write(space, brought[t.lane][0], pack(rows[t.lane], 2), _ROW_BYTES, Access(t, instruction))

        _each_lane(lanes[: 8 * count], instruction, write)
        return [None] * WARP

    def load(lanes: list[Thread], addresses: list[int]) -> list[Registers]:
        rows: Matrix = []

        def read(t: Thread) -> None:
            rows.append(unpack(t.read(space, addresses[t.lane], _ROW_BYTES, _ROW_BYTES, instruction), 2))

        _each_lane(lanes[: 8 * count], instruction, read)
        squares = [_SQUARE.scatter(turn(rows[first : first + 8])) for first in range(0, len(rows), 8)]
        return [[square[lane][0] for square in squares] for lane in range(WARP)]

    at = decoder.address(address, space)
    if stores:
        decoder.assign([], whole_warp(decoder, store, f"({at}, {decoder.values(registers, 'b32', count)})"))
    else:
        _assign(decoder, registers, count, "b32", whole_warp(decoder, load, at))


@effect("movmatrix")
def _transpose(decoder: Decoder) -> None:
    for word in ("m8n8", "trans", "b16"):
        decoder.choice([word])
    result, source = decoder.operands(2)

    def act(lanes: list[Thread], brought: list[Registers]) -> list[Registers]:
        return _SQUARE.scatter(_transposed(_SQUARE.gather(brought)))

    _assign(decoder, result, 1, "b32", whole_warp(decoder, act, decoder.values(source, "b32", 1)))
