"""The executor's tensor copies and tensor cores against numpy, and against the ISA's fragment layouts."""

import numpy
import pytest
from device.kernels import job
from device.silicon import cases, loads, registers, stores, tensor_load, tensor_store

from nvisel.device.cpu.execution import execute

IMAGE = numpy.arange(1, 1 + 3 * 4 * 5 * 8, dtype="u4").reshape(3, 4, 5, 8)
GROUP, MEMBER = numpy.divmod(numpy.arange(32), 4)


def loaded(tensor, box, at, shape, *offsets, **options):
    out = execute(
        tensor_load("uint32", tensor.shape[::-1], box, at, offsets, data=tensor.tobytes(), **options)
    )[1]
    assert out[4096], "the copy did not bring the bytes that its box has"
    return numpy.frombuffer(out, "u4", numpy.prod(shape), options.get("into", 0)).reshape(shape)


def test_a_strided_tile_is_padded_with_zeros():
    found = loaded(IMAGE, (8, 5, 3, 2), (4, -1, 2, 2), (2, 3, 3, 8), steps=(1, 2, 1, 1))
    assert (found == numpy.pad(IMAGE, ((0, 1), (0, 1), (1, 0), (0, 4)))[2:4, 2:5, 0:5:2, 4:12]).all()


@pytest.mark.parametrize(("swizzle", "into"), [(32, 0), (64, 0), (128, 0), (128, 384)])
def test_a_swizzle_follows_the_shared_address(swizzle, into):
    rows = numpy.arange(16 * swizzle // 4, dtype="u4").reshape(16, -1)
    lines = loaded(rows, rows.shape[::-1], (0, 0), (swizzle // 8, 8, 4), swizzle=swizzle, into=into)
    straight = [line[numpy.arange(8) ^ at % (swizzle // 16)] for at, line in enumerate(lines, into // 128)]
    assert (numpy.ravel(straight) == rows.ravel()).all()


def test_im2col_gathers_a_tap_of_a_strided_convolution():
    found = loaded(
        IMAGE, (8, 14), (0, 1, 1, 0), (14, 8), 2, 0, corners=((-1, -1), (-1, -1)), steps=(1, 2, 2, 1)
    )
    taps = numpy.pad(IMAGE, ((0, 0), (1, 1), (1, 1), (0, 0)))[:, 0:4:2, 2:7:2]
    assert (found == taps.reshape(-1, 8)[4:]).all()


def test_a_reduction_is_clipped_to_the_tensor():
    launch = tensor_store("uint32", (40, 6), (32, 4), (16, 3), "max")
    tile, tensor = (numpy.frombuffer(each, "u4").copy() for each in launch.buffers)
    corner = tensor.reshape(6, 40)[3:, 16:]
    numpy.maximum(corner, tile[:128].reshape(4, 32)[:3, :24], out=corner)
    assert execute(launch)[1] == tensor.tobytes()


@pytest.mark.parametrize("layout", ["row", "col"])
@pytest.mark.parametrize(
    ("shape", "type", "dtype", "counts"),
    [
        ((16, 16, 16), "f16", "f2", (8, 8, 8)),
        ((8, 32, 16), "f16", "f2", (8, 8, 8)),
        ((32, 8, 16), "s8", "i1", (4, 1, 8)),
        ((16, 16, 8), "tf32", "f4", (4, 4, 8)),
        ((8, 8, 4), "f64", "f8", (1, 1, 2)),
    ],
)
def test_wmma_multiplies(shape, type, dtype, counts, layout):
    (m, n, k), total = shape, {"s8": "s32", "f64": "f64"}.get(type, "f32")
    wide, kind = {"s32": "i4", "f32": "f4", "f64": "f8"}[total], "d" if type == "f64" else "r"
    a, b, c = (numpy.random.default_rng(k).integers(-9, 9, size) for size in ((m, k), (k, n), (m, n)))
    order, name = "C" if layout == "row" else "F", f"m{m}n{n}k{k}"
    parts = [each.astype(as_).tobytes(order).ljust(1024) for each, as_ in ((a, dtype), (b, dtype), (c, wide))]
    held = [registers(8 * at, count, kind) for at, count in enumerate(counts)]
    body = "".join(
        f"wmma.load.{role}.sync.aligned.{layout}.{name}.{element} {held[at]}, [%in+{1024 * at}];"
        for at, (role, element) in enumerate(zip("abc", (type, type, total), strict=True))
    )
    types = f"{total}.{total}" if type == "f16" else f"{total}.{type}.{type}.{total}"
    body += f"wmma.mma.sync.aligned.{layout}.{layout}.{name}.{types} {held[2]}, {', '.join(held)};"
    body += f"wmma.store.d.sync.aligned.{layout}.{name}.{total} [%out], {held[2]};"
    expected = (a @ b + c).astype(wide).tobytes(order)
    assert execute(job(body, b"".join(parts), len(expected), threads=32))[1] == expected


def test_mma_holds_its_elements_where_the_isa_says():
    a, b, c = (numpy.random.default_rng(1).integers(-9, 9, size) for size in ((16, 16), (16, 8), (16, 8)))
    lanes = numpy.zeros((32, 256), "u1")
    for i in range(8):
        lanes.view("f2")[:, i] = a[GROUP + (i & 2) * 4, MEMBER * 2 + i % 2 + (i & 4) * 2]
    for i in range(4):
        lanes.view("f2")[:, 8 + i] = b[MEMBER * 2 + i % 2 + (i & 2) * 4, GROUP]
        lanes.view("f4")[:, 6 + i] = c[GROUP + (i & 2) * 4, MEMBER * 2 + i % 2]
    operands = ", ".join(registers(*each) for each in ((6, 4), (0, 4), (4, 2), (6, 4)))
    body = loads(0, 10) + f"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {operands};" + stores(6, 4)
    found = numpy.frombuffer(execute(job(body, lanes.tobytes(), 2048, threads=32))[1], "f4").reshape(32, 16)
    for i in range(4):
        assert (found[:, i] == (a @ b + c)[GROUP + (i & 2) * 4, MEMBER * 2 + i % 2]).all()


@pytest.mark.parametrize("turn", ["", ".trans"])
def test_ldmatrix_and_stmatrix_spread_each_row_over_four_lanes(turn):
    """Lane i gives the address of row 13i mod 64."""
    for mnemonic in ("ld", "st"):
        launch = cases()[f"{mnemonic}matrix.sync.aligned.m8n8.x4{turn}.shared.b16"]()
        given, out = (numpy.frombuffer(each, "u2") for each in execute(launch))
        memory, lanes = (given, out) if mnemonic == "ld" else (out, given)
        squares = memory.reshape(-1, 8)[numpy.arange(32) * 13 % 64].reshape(4, 8, 8)
        squares = squares.transpose(0, 2, 1) if turn else squares
        assert (
            lanes.reshape(32, -1)[:, :8] == squares.reshape(4, 32, 2).transpose(1, 0, 2).reshape(32, 8)
        ).all()


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("shfl.sync.up.b32 %r4, %t, 3, 0x1800, -1", lambda t: t - 3 if t % 8 >= 3 else t),
        ("shfl.sync.down.b32 %r4, %t, 3, 0x101F, -1", lambda t: t + 3 if t % 16 < 13 else t),
        ("shfl.sync.bfly.b32 %r4, %t, 5, 31, -1", lambda t: t ^ 5),
        ("shfl.sync.idx.b32 %r4, %t, 10, 0x181F, -1", lambda t: t - t % 8 + 2),
        ("vote.sync.ballot.b32 %r4, !%p1, -1", lambda t: 0xFFFF_FFE0),
        ("shr.u32 %r1, %t, 2; match.any.sync.b32 %r4, %r1, -1", lambda t: 15 << t - t % 4),
        ("mov.b32 %r4, 0; @%p1 redux.sync.add.u32 %r4, %t, 31", lambda t: 10 if t < 5 else 0),
        ("mov.b32 %r4, 0; @!%p1 elect.sync %r4|%p2, 0xFFFFFFE0", lambda t: 0 if t < 5 else 5),
        (
            "mov.b32 %r4, 0; @%p1 activemask.b32 %r4; activemask.b32 %r5; xor.b32 %r4, %r4, %r5",
            lambda t: 2**32 - (32 if t < 5 else 1),
        ),
        ("bar.red.popc.u32 %r4, 0, %p1", lambda t: 5),
    ],
    ids=range(10),
)
def test_lanes_exchange_values(instruction, expected):
    out = execute(job(f"setp.lt.u32 %p1, %t, 5; {instruction};" + stores(4, 1), out=2048, threads=32))[1]
    assert numpy.frombuffer(out, "u4")[::16].tolist() == [*map(expected, range(32))]
