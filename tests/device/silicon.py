"""Kernels that hold the executor's effects to a Hopper GPU. To record what one gives, for test_silicon.py:

python tests/device/silicon.py > tests/device/h100.json
"""

import hashlib
import json
import math
import random
import struct
import sys
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from device.kernels import CLUSTER_SYNC, FETCH, PREPARE, SEND, copy, job, row, wait

from nvisel.device.gpu.worker import Worker
from nvisel.device.job import Encoding, LaunchError
from nvisel.device.tensormaps import ELEMENT_BYTES
from nvisel.ptx.atomics import ATOMIC_TYPES
from nvisel.semantics.formats import FORMATS

PAIR = {"grid": (2, 1, 1), "cluster": (2, 1, 1)}
_FLOATS = {
    "float16": "f16",
    "bfloat16": "bf16",
    "float64": "f64",
    "tf32": "f32",
    "f16x2": "f16",
    "bf16x2": "bf16",
}


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def numbers(type, size, seed=0, wild=True):
    """Elements of a type. Floats are near 1, and if `wild` also zero, subnormal, tiny or infinite."""
    generator = random.Random(seed)
    format = FORMATS.get("f32" if "float32" in type else _FLOATS.get(type, type))
    if not format:
        words = [
            generator.choice([generator.randrange(4), generator.getrandbits(32)]) for _ in range(size // 4)
        ]
        return struct.pack(f"<{len(words)}I", *words)

    def one():
        kind, sign = generator.randrange(400) if wild else 399, generator.choice([0, format.sign])
        if kind < 160:
            return sign | (
                format.infinity
                if kind < 1
                else 0
                if kind < 30
                else generator.randrange(3 * format.least_normal)
            )
        return sign | format.one + generator.randrange(-6 * format.least_normal, 4 * format.least_normal)

    return b"".join(one().to_bytes(format.width // 8, "little") for _ in range(size * 8 // format.width))


def registers(first, count, kind="r"):
    return "{" + ", ".join(f"%{kind}{first + at}" for at in range(count)) + "}"


def loads(first, count, offset=0, kind="r"):
    """From the thread's 256 bytes of the input."""
    size = 4 if kind == "r" else 8
    each = (f"ld.global.b{size * 8} %{kind}{first + at}, [%d38+{offset + at * size}];" for at in range(count))
    return row("%d38", "%in", 256) + "".join(each) + "\n"


def stores(first, count, kind="r"):
    size = 4 if kind == "r" else 8
    each = (f"st.global.b{size * 8} [%d38+{at * size}], %{kind}{first + at};" for at in range(count))
    return row("%d38", "%out", 64) + "".join(each) + "\n"


def tensor(type, dims, box, corners=(), steps=None, swizzle=0, nan=False, interleave=0, buffer=0):
    pitch = -(-dims[0] * ELEMENT_BYTES[type] // 32) * 32
    *strides, size = accumulate(dims[1:], lambda stride, dim: stride * dim, initial=pitch)
    steps = steps or (1,) * len(dims)
    return Encoding(
        buffer, type, dims, tuple(strides), box, corners, steps, interleave, swizzle, 0, nan
    ), size


def braces(numbers):
    return "{" + ", ".join(map(str, numbers)) + "}"


def tensor_load(type, dims, box, at, offsets=(), into=0, brings=None, data=None, **options):
    map, size = tensor(type, dims, box, **options)
    steps = 1, *map.element_strides[1:]
    counts = box if map.corners else [-(-n // step) for n, step in zip(box, steps, strict=True)]
    mode, tail = ("im2col", f", {braces(offsets)}") if offsets else ("tile", "")
    opcode = f"cp.async.bulk.tensor.{len(at)}d.shared::cluster.global.{mode}.mbarrier::complete_tx::bytes"
    body = (
        copy("tile", "%out", 4096)
        + PREPARE
        + f"@%first {opcode} [%s+{into}], [%d39, {braces(at)}], [%bar]{tail};\n"
    )
    body += wait(brings or math.prod(counts) * ELEMENT_BYTES[type]) + copy("%out", "tile", 4096)
    body += "@%p8 st.global.u8 [%out+4096], 1;"
    return job(body, data or noise(size), b"\xee" * 4097, threads=8, shared=4096, map=map)


def tensor_store(type, dims, box, at, operation="", **options):
    map, size = tensor(type, dims, box, buffer=1, **options)
    mode = "im2col_no_offs" if map.corners else "tile"
    start, middle = ("cp.reduce.async", f".{operation}") if operation else ("cp.async", "")
    opcode = f"{start}.bulk.tensor.{len(at)}d.global.shared::cta{middle}.{mode}.bulk_group"
    body = copy("tile", "%in", 2048) + f"@%first {opcode} [%d39, {braces(at)}], [%s];" + SEND
    return job(body, numbers(type, 2048, 1), numbers(type, size, 2), threads=8, shared=2048, map=map)


def _tensor_cases():
    for swizzle, width, into in product((32, 64, 128), (16, 32, 64, 128), (0, 384)):
        if width <= swizzle:
            options = {"into": into, "swizzle": swizzle}
            yield (
                f"swizzle {swizzle} of {width} at {into}",
                partial(tensor_load, "uint8", (160, 20), (width, 11), (16, 1), **options),
            )
    for rank in range(1, 6):
        dims, box = (21, 5, 4, 3, 3)[:rank], (16, 3, 2, 2, 3)[:rank]
        for at in ((-8, -1, 1, -1, 1)[:rank], (8, 3, 2, 1, 0)[:rank]):
            yield f"tile at {at}", partial(tensor_load, "uint16", dims, box, at)
            if at[0] > 0 or rank == 2:
                yield f"tile store at {at}", partial(tensor_store, "uint16", dims, box, at)
    for steps in ((1, 2, 1), (1, 3, 2), (2, 1, 1), (4, 2, 1)):
        yield (
            f"tile steps {steps}",
            partial(tensor_load, "uint32", (40, 9, 5), (16, 7, 3), (4, -1, 1), steps=steps),
        )
        yield (
            f"tile store steps {steps}",
            partial(tensor_store, "uint32", (40, 9, 5), (16, 7, 3), (4, 1, 1), steps=steps),
        )
    for type in (each for each in ELEMENT_BYTES if "float" in each):
        edges = struct.pack(
            "<8I", 0x3F801000, 0x3F803000, 0x7F800001, 0xFFFFFFFF, 0x7F7FFFFF, 0x1000, 0x807FF000, 0xFF800000
        )
        data = edges + numbers(type, 2048)
        yield f"NaN fill {type}", partial(tensor_load, type, (27, 6), (32, 8), (0, -1), nan=True, data=data)
        yield f"store {type}", partial(tensor_store, type, (32, 6), (32, 4), (0, 1))
    for type, operation in (
        ("uint8", ""),
        ("uint32", ""),
        ("uint64", ""),
        ("uint32", "add"),
        ("float16", "max"),
    ):
        yield (
            f"a row that ends inside a unit: {operation or 'store'} {type}",
            partial(tensor_store, type, (21, 5), (32, 3), (0, 1), operation),
        )
    yield "store with swizzle", partial(tensor_store, "uint32", (40, 12), (16, 10), (28, 4), swizzle=64)
    yield (
        "store with a wide swizzle",
        partial(tensor_store, "uint32", (40, 12), (8, 10), (28, 1), swizzle=128),
    )
    for interleave in (16, 32):
        options = {"interleave": interleave, "swizzle": interleave & 32}
        yield (
            f"interleave {interleave}",
            partial(tensor_load, "uint16", (16, 6, 5), (8, 3, 2), (1, 1, 1), data=noise(8192), **options),
        )
    valid = {
        "uint32": "add min max inc dec and or xor",
        "int32": "add min max and or xor inc",
        "uint64": "add min max and or xor",
    }
    valid |= {
        "int64": "min max add and or xor",
        "float16": "add min max",
        "bfloat16": "add min max",
        "float32": "add min and",
    }
    valid |= {
        "float32_ftz": "add",
        "tfloat32": "add",
        "tfloat32_ftz": "add",
        "float64": "add",
        "uint16": "add",
    }
    for type, operations in valid.items():
        for operation in operations.split():
            yield (
                f"tensor {operation} {type}",
                partial(tensor_store, type, (40, 6), (32, 4), (16, 1), operation),
            )
    image = "uint32", (12, 5, 4, 3)
    for name, (dims, box, at, offsets, options) in {
        "3d": ((8, 7, 3), (8, 20), (0, 2, 0), (1,), {"corners": ((-1,), (-2,))}),
        "4d": (image[1], (8, 50), (8, 1, 2, 0), (2, 1), {"corners": ((-1, -2), (-1, 0))}),
        "past the last image": (image[1], (4, 40), (4, 0, 0, 2), (0, 0), {"corners": ((0, 0), (1, 1))}),
        "strided": (
            image[1],
            (4, 30),
            (0, 1, -1, 0),
            (1, 0),
            {"corners": ((-1, -1), (0, 0)), "steps": (1, 2, 3, 1)},
        ),
        "strided off the grid": (
            image[1],
            (4, 30),
            (0, 0, 0, 0),
            (0, 0),
            {"corners": ((-1, -1), (0, 0)), "steps": (1, 2, 2, 1)},
        ),
        "strided images": (
            image[1],
            (4, 30),
            (0, 0, 0, 0),
            (0, 0),
            {"corners": ((0, 0), (0, 0)), "steps": (1, 1, 1, 2)},
        ),
        "swizzled": (
            image[1],
            (8, 24),
            (-4, 0, 0, 0),
            (0, 1),
            {"corners": ((0, 0), (-1, -1)), "swizzle": 32},
        ),
        "5d": ((4, 3, 3, 2, 2), (4, 60), (0, 0, -1, 0, 0), (1, 2, 1), {"corners": ((-1, -1, 0), (-1, 0, 0))}),
        "before the corner": (image[1], (4, 20), (0, -2, 0, 0), (0, 0), {"corners": ((-1, -1), (0, 0))}),
        "after the corner": (image[1], (4, 20), (0, 4, 0, 0), (0, 0), {"corners": ((0, 0), (-1, -1))}),
    }.items():
        yield f"im2col {name}", partial(tensor_load, "uint32", dims, box, at, offsets, **options)
    for corners in (((0, 0), (0, 0)), ((1, 0), (-1, -1)), ((-1, 0), (0, 0)), ((0, 0), (0, 1))):
        yield f"im2col store {corners}", partial(tensor_store, *image, (8, 30), (8, 1, 1, 1), corners=corners)


def _atomic(operation, type, place):
    bits = {"f16x2": 32, "bf16x2": 32}.get(type) or int(type.lstrip("busf"))
    register = {16: "%h", 32: "%r", 64: "%d", 128: "%q"}[bits]
    pointers = {
        "global": row("%d9", "%out", 16),
        "shared": row("%r9", "%s", 16),
        "generic": row("%r9", "%s", 16) + "cvt.u64.u32 %d9, %r9; cvta.shared.u64 %d9, %d9;",
        "shared::cluster": row("%r9", "%s", 16) + "mapa.shared::cluster.u32 %r9, %r9, 0;",
    }
    opcode = (
        "atom"
        + ("" if place == "generic" else f".{place}")
        + f".{operation}"
        + (".noftz" if "f16" in type else "")
    )
    body = ".reg .b128 %q<4>; mov.u32 %r8, %cluster_ctarank; setp.eq.u32 %p1, %r8, 0; @!%p1 bra go;"
    body += (
        copy("tile", "%out", 1024)
        + "go:"
        + CLUSTER_SYNC
        + f"setp.ne.u32 %p2, %r8, {int('cluster' in place)}; @%p2 bra done;"
    )
    body += (
        row("%d8", "%in", 32)
        + pointers[place]
        + f"ld.global.b{bits} {register}1, [%d8]; ld.global.b{bits} {register}2, [%d8+16];"
    )
    address = "%r9" if "shared" in place else "%d9"
    operands = f"{register}1, {register}2" if operation == "cas" else f"{register}1"
    body += f"{opcode}.{type} {register}3, [{address}], {operands};"
    body += f"st.global.b{bits} [%d8], {register}3; done:" + CLUSTER_SYNC
    body += "" if place == "global" else "@!%p1 ret;" + copy("%out", "tile", 1024)
    return job(body, numbers(type, 2048, 1), numbers(type, 1024, 2), threads=64, **PAIR)


def _bulk_reduction(operation, type):
    operation += ".noftz" if "f16" in type and operation == "add" else ""
    opcode = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation}"
    body = copy("tile", "%in", 512) + f"{opcode}.{type} [%out], [%s], 512;" + SEND
    return job(body, numbers(type, 512, 1), numbers(type, 512, 2))


def _memory_cases():
    for operation, types in ATOMIC_TYPES.items():
        for type in types:
            if operation == "add" or "f16" not in type:
                for place in (
                    ("global", "shared", "generic", "shared::cluster") if "f" in type else ["global"]
                ):
                    yield f"atom {operation} {type} {place}", partial(_atomic, operation, type, place)
            if operation not in ("exch", "cas") and "x2" not in type:
                yield f"bulk {operation} {type}", partial(_bulk_reduction, operation, type)
    body = row("%d1", "%out", 16) + loads(0, 4) + f"red.global.add.v4.f32 [%d1], {registers(0, 4)};"
    yield "red.v4", partial(job, body, numbers("f32", 8192, 1), numbers("f32", 512, 2), threads=32)
    body = (
        row("%r1", "%s", 16)
        + row("%d1", "%in", 16)
        + "rem.u32 %r2, %t, 17; cp.async.cg.shared.global [%r1], [%d1], 16, %r2;"
    )
    yield (
        "cp.async fills",
        partial(
            job,
            body + "cp.async.wait_all; bar.sync 0;" + copy("%out", "tile", 512),
            noise(512),
            512,
            threads=32,
        ),
    )
    arrival = "cp.async.mbarrier.arrive.shared.b64 [%bar]; bar.sync 0;" + wait(0) + copy("%out", "tile", 512)
    yield (
        "cp.async reports to an mbarrier",
        partial(job, PREPARE + body + arrival, noise(512), 512, threads=32),
    )
    body = (
        "mov.u32 %r1, %cluster_ctarank; setp.eq.u32 %p1, %r1, 0;"
        + copy("tile", "%in", 512)
        + PREPARE
        + CLUSTER_SYNC
    )
    body += "mapa.shared::cluster.u32 %r2, %s, 1; mapa.shared::cluster.u32 %r3, %bar, 1; @!%p1 bra receive;"
    across = "async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
    body += f"cp.reduce.{across}.add.u32 [%r2], [%s+256], 128, [%r3];"
    body += f"cp.{across} [%r2+128], [%s], 64, [%r3]; bra end;"
    yield (
        "block to block",
        partial(
            job,
            body + "receive:" + wait(192) + copy("%out", "tile", 512) + "end:" + CLUSTER_SYNC,
            noise(512),
            512,
            **PAIR,
        ),
    )


def _warp_cases():
    def lanes(body, count, threads=32):
        return partial(
            job,
            loads(0, 3) + body + stores(4, count),
            numbers("u32", 256 * threads),
            64 * threads,
            threads=threads,
        )

    truth = "selp.u32 %r5, 1, 0, %p1;"
    for mode in ("up", "down", "bfly", "idx"):
        body = f"shfl.sync.{mode}.b32 %r4|%p1, %t, %r1, %r2, -1;" + truth
        yield f"shfl {mode}", lanes(body, 2, 256)
    halves = "setp.lt.u32 %p2, %t, 20; selp.u32 %r3, 0xFFFFF, 0xFFF00000, %p2; setp.lt.u32 %p3, %r0, 4;"
    for name, body in {
        **{
            mode: f"vote.sync.{mode}.pred %p1, !%p3, %r3; vote.sync.ballot.b32 %r4, %p3, %r3;" + truth
            for mode in ("all", "any", "uni")
        },
        "match any": "match.any.sync.b32 %r4, %r0, %r3; mov.b32 %r5, 0;",
        "match all": "selp.u32 %r0, 7, %r0, %p2; match.all.sync.b32 %r4|%p1, %r0, %r3;" + truth,
        **{
            f"redux {each}": f"redux.sync.{each} %r4, %r0, %r3; mov.b32 %r5, 0;"
            for each in ("add.s32", "min.s32", "max.u32", "xor.b32")
        },
        "elect": "elect.sync %r4|%p1, %r3;" + truth,
        "activemask": "mov.b32 %r4, 0; @%p3 bra join; activemask.b32 %r4; "
        "join: bar.warp.sync -1; activemask.b32 %r5;",
    }.items():
        yield name, lanes(halves + body, 2)
    body = "setp.lt.u32 %p3, %r0, 4; bar.red.popc.u32 %r4, 0, %p3; bar.red.and.pred %p1, 1, 96, !%p3;" + truth
    yield "bar.red in a ragged block", lanes(body, 2, 70)
    yield (
        "bar.red after exits",
        lanes("setp.gt.u32 %p2, %t, 40; @%p2 exit;" + body.replace("1, 96", "1"), 2, 96),
    )
    names = [
        "laneid",
        "lanemask_eq",
        "lanemask_le",
        "lanemask_lt",
        "lanemask_ge",
        "lanemask_gt",
        "dynamic_smem_size",
    ]
    yield (
        "lane registers",
        lanes("".join(f"mov.u32 %r{at}, %{name};" for at, name in enumerate(names, 4)), len(names), 40),
    )
    names = [
        f"{name}.{axis}"
        for name in ("clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid")
        for axis in "xyz"
    ]
    names += ["cluster_ctarank", "cluster_nctarank"]
    body = "mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ctaid.y; mad.lo.u32 %t, %r2, 4, %r1;"
    body += "getctarank.shared::cluster.u32 %r18, %s;"
    body += "".join(f"mov.u32 %r{at}, %{name};" for at, name in enumerate(names, 4)) + stores(4, 15)
    yield "cluster registers", partial(job, body, out=24 * 64, grid=(4, 6, 1), cluster=(2, 3, 1))
    body = ".local .b32 own; cvta.local.u64 %d0, own; cvta.shared.u64 %d1, tile;"
    body += "mapa.u64 %d2, %d1, 1; cvta.const.u64 %d3, c;"
    body += "mov.u64 %d4, %in; mov.u32 %t, %cluster_ctarank;" + row("%d9", "%out", 32)
    for at, (pointer, space) in enumerate(
        product(range(5), ("local", "shared", "shared::cluster", "const", "global"))
    ):
        body += f"isspacep.{space} %p1, %d{pointer}; @%p1 st.global.u8 [%d9+{at}], 1;"
    yield "isspacep", partial(job, body, before=".const .b32 c;", **PAIR)
    body = "mbarrier.init.shared.b64 [%bar], 5;"
    body += "mbarrier.arrive.noComplete.shared.b64 %d1, [%bar], 2; mbarrier.pending_count.b64 %r4, %d1;"
    tests = [
        "mbarrier.test_wait.parity.shared.b64 %p1, [%bar], 1;",
        "mbarrier.test_wait.shared.b64 %p1, [%bar], %d1;",
    ]
    tests += [
        "mbarrier.arrive_drop.shared.b64 %d2, [%bar], 3;" + tests[1],
        "mbarrier.arrive.shared.b64 %d2, [%bar], 2;" + tests[0],
    ]
    body += "".join(f"{test} selp.u32 %r{at}, 1, 0, %p1;" for at, test in enumerate(tests, 5))
    yield "mbarrier phases", partial(job, body + stores(4, 5))


_WMMA = {
    **dict.fromkeys(((16, 16, 16), (32, 8, 16), (8, 32, 16)), ("f16", "bf16", "s8", "u8")),
    **{(16, 16, 8): ("tf32",), (8, 8, 4): ("f64",), (8, 8, 32): ("s4", "u4"), (8, 8, 128): ("b1",)},
}
_MMA = {
    **{
        (16, 8, 4): ("tf32", "f64"),
        (16, 8, 8): ("f16", "bf16", "tf32", "f64"),
        (16, 8, 16): ("f16", "bf16", "s8", "f64"),
    },
    **{(16, 8, 32): ("u8", "s4"), (16, 8, 64): ("s4",), (16, 8, 128): ("b1",), (16, 8, 256): ("b1",)},
    **{(8, 8, 4): ("f64",), (8, 8, 16): ("s8",), (8, 8, 32): ("u4",), (8, 8, 128): ("b1",)},
}


def _count(rows, columns, type):
    bits = 32 if type == "tf32" else int(type.lstrip("busf"))
    return rows * columns * bits // 32 // max(bits, 32)


def _product(opcode, shape, type, types, wild):
    (m, n, k), kind = shape, "d" if type == "f64" else "r"
    counts = [_count(m, k, type), _count(n, k, type), *(_count(m, n, each) for each in types[::-1])]
    if opcode.startswith("wmma") and type == "f16":
        counts[:2] = 8, 8
    body = "".join(loads(8 * at, counts[at], 64 * at, kind) for at in range(3))
    body += f"{opcode} {', '.join(registers(8 * at, counts[at], kind) for at in (3, 0, 1, 2))};" + stores(
        24, counts[3], kind
    )
    lanes = [numbers(type, 128, lane, wild) + numbers(types[1], 128, 99 + lane, wild) for lane in range(32)]
    return job(body, b"".join(lanes), 2048, threads=32)


def _matrix_cases():
    for family, table in (("wmma.mma", _WMMA), ("mma", _MMA)):
        for shape, type in ((shape, type) for shape, types in table.items() for type in types):
            name = "m{}n{}k{}".format(*shape)
            sums = {"f16": ["f16", "f32"], "bf16": ["f32"], "tf32": ["f32"], "f64": ["f64"]}.get(
                type, ["s32"]
            )
            pairs = product(sums, sums) if family != "mma" else zip(sums, sums, strict=True)
            options = {"b1": [".xor.popc", ".and.popc"], "f64": ["", ".rm"]}.get(
                type, ["", ".satfinite"][: 1 + (sums == ["s32"])]
            )
            layouts = (
                ["row.col", "col.row"] if family != "mma" and type in ("f16", "tf32", "s8") else ["row.col"]
            )
            for (d, c), option, layout, wild in product(pairs, options, layouts, (False, True)):
                if wild and (sums == ["s32"] or layout != "row.col" or shape[0] != 16):
                    continue
                types = f"{d}.{c}" if (family, type) == ("wmma.mma", "f16") else f"{d}.{type}.{type}.{c}"
                early = option if "popc" in option and family != "mma" else ""
                opcode = (
                    f"{family}{early}.sync.aligned.{layout}.{name}"
                    if family != "mma"
                    else f"mma.sync.aligned.{name}.{layout}"
                )
                opcode += f".{types}{'' if early else option}"
                yield opcode + (" wild" if wild else ""), partial(_product, opcode, shape, type, (d, c), wild)
            if family == "mma" or type[0] == "u":
                continue
            m, n, k = shape
            fragments = [("load.a", type, m, k), ("load.b", type, n, k)]
            fragments += [
                (use, each, m, n) for each in sums for use in ("load.c", "store.d") if type != "bf16"
            ]
            for (use, element, rows, columns), layout in product(fragments, ("row", "col")):
                if element in ("s4", "b1") and (layout == "row") != (use == "load.a"):
                    continue
                kind, opcode = (
                    "d" if type == "f64" else "r",
                    f"wmma.{use}.sync.aligned.{layout}.{name}.global.{element}",
                )
                count = 8 if element == "f16" and use[-1] in "ab" else _count(rows, columns, element)
                held, stride = (
                    registers(0, count, kind),
                    "" if layout == "row" else f", {256 if type == 'b1' else 64}",
                )
                if use == "store.d":
                    body = loads(0, count, 0, kind) + f"{opcode} [%out], {held}{stride};"
                else:
                    body = f"{opcode} {held}, [%in]{stride};" + stores(0, count, kind)
                yield opcode, partial(job, body, noise(8192), 8192, threads=32)
    scattered = "mul.lo.u32 %r9, %t, 13; and.b32 %r9, %r9, 63; mad.lo.u32 %r9, %r9, 16, %s;" + copy(
        "tile", "%in", 1024
    )
    for count, turn in product((1, 2, 4), ("", ".trans")):
        form, held = f"matrix.sync.aligned.m8n8.x{count}{turn}.shared.b16", registers(0, count)
        body = scattered + f"ld{form} {held}, [%r9];" + stores(0, count)
        yield f"ld{form}", partial(job, body, noise(8192), 2048, threads=32)
        body = (
            scattered + loads(0, count) + f"st{form} [%r9], {held}; bar.sync 0;" + copy("%out", "tile", 1024)
        )
        yield f"st{form}", partial(job, body, noise(8192), 2048, threads=32)
    body = loads(0, 1) + "movmatrix.sync.aligned.m8n8.trans.b16 %r1, %r0;" + stores(1, 1)
    yield "movmatrix", partial(job, body, noise(8192), 2048, threads=32)


def _fault_cases():
    """%r1 is a zero that the assembler cannot see."""
    start = (
        ".local .align 8 .b8 own[64]; ld.global.u32 %r1, [%in]; cvt.u64.u32 %d1, %r1; add.u32 %s, %s, %r1;"
    )
    start += "cvta.local.u64 %d2, own; add.u64 %d2, %d2, %d1; cvta.const.u64 %d3, c; add.u64 %d3, %d3, %d1;"
    tiles = tensor("uint32", (8, 8), (8, 4))[0]
    tile = "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
    for name, body in {
        "null": "ld.global.u32 %r2, [%d1];",
        "far past global": "ld.global.u32 %r2, [%in+0x10000000];",
        "far past shared": "ld.shared.u32 %r2, [%s+400000];",
        "far past local": "ld.u32 %r2, [%d2+0x2000000];",
        "misaligned global": "ld.global.u32 %r2, [%in+2];",
        "misaligned shared": "add.u32 %s, %s, 4; st.shared.v2.u32 [%s], {%r1, %r1}; bar.sync 0; "
        "ld.shared.u32 %r2, [tile];",
        "misaligned atomic": "atom.global.add.u32 %r2, [%in+2], 1;",
        "atomic on local": "ld.global.u64 %d4, [%in]; xor.b64 %d2, %d2, %d4; atom.add.u32 %r2, [%d2], 1;",
        "atomic on a constant": "ld.global.u64 %d4, [%in]; xor.b64 %d3, %d3, %d4; "
        "atom.add.u32 %r2, [%d3], 1;",
        "store to a constant": "ld.global.u64 %d4, [%in]; xor.b64 %d3, %d3, %d4; st.u32 [%d3], 1;",
        "mbarrier in global": "mbarrier.init.b64 [%in], 1;",
        "multicast beyond the cluster": PREPARE
        + f"mov.b16 %h1, 3; {FETCH}.multicast::cluster [%s], [%in], 32, [%bar], %h1;"
        + wait(32),
        "trap": "trap;",
        "block beyond the cluster": "add.u32 %r1, %r1, 5; "
        "mapa.shared::cluster.u32 %r3, %s, %r1; ld.shared::cluster.u32 %r2, [%r3];",
        "misaligned cp.async": "cp.async.ca.shared.global [%s], [%in+4], 16; cp.async.wait_all;",
        "misaligned bulk source": PREPARE + f"{FETCH} [%s], [%in+8], 32, [%bar];" + wait(32),
        "misaligned bulk target": PREPARE + f"{FETCH} [%s+8], [%in], 32, [%bar];" + wait(32),
        "odd bulk size": PREPARE + f"add.u32 %r1, %r1, 24; {FETCH} [%s], [%in], %r1, [%bar];" + wait(24),
        "bulk far past shared": PREPARE + f"{FETCH} [%s+400000], [%in], 32, [%bar];" + wait(32),
        "bulk from null": PREPARE + f"{FETCH} [%s], [%d1], 32, [%bar];" + wait(32),
        "misaligned mbarrier": "add.u32 %r3, %s, 4; mbarrier.init.shared.b64 [%r3], 1; "
        "mbarrier.arrive.shared.b64 %d5, [%r3];",
        "too many arrivals": PREPARE
        + "add.u32 %r1, %r1, 3; mbarrier.arrive.shared.b64 %d5, [%bar], %r1;"
        + wait(0),
        "misaligned tile target": PREPARE + f"{tile} [%s+64], [%d39, {{0, 0}}], [%bar];" + wait(128),
        "misaligned tile x": PREPARE + f"{tile} [%s], [%d39, {{1, 0}}], [%bar];" + wait(128),
        "not a tensor map": PREPARE + f"{tile} [%s], [%in, {{0, 0}}], [%bar];" + wait(128),
        "tensor map in local": PREPARE + f"{tile} [%s], [%d2, {{0, 0}}], [%bar];" + wait(128),
        "tensor map of another rank": PREPARE
        + f"{tile.replace('2d', '3d')} [%s], [%d39, {{0, 0, 0}}], [%bar];"
        + wait(128),
    }.items():
        text = start.replace("own[64]", "own[128]") + body + "st.global.u32 [%out], %r2;"
        yield (
            name,
            partial(job, "mov.u32 %r2, 0;" + text, map=tiles, before=".const .b32 c;", cluster=(1, 1, 1)),
        )


def cases():
    """By name, functions that make the jobs."""
    return dict(
        each
        for family in (_tensor_cases, _memory_cases, _warp_cases, _matrix_cases, _fault_cases)
        for each in family()
    )


def outcome(run, launch):
    """The error's name, or a digest of the buffers."""
    try:
        return hashlib.sha256(b"".join(run(launch))).hexdigest()[:16]
    except LaunchError as problem:
        return problem.name


def on_gpu(processes=8):
    def share(named):
        with Worker() as worker:
            return {name: outcome(worker.run, make()) for name, make in named}

    every = [*cases().items()]
    with ThreadPoolExecutor(processes) as pool:
        done = ChainMap(*pool.map(share, [every[at::processes] for at in range(processes)]))
    return {name: done[name] for name, _ in every}


if __name__ == "__main__":
    print(json.dumps(on_gpu(), indent=0))
