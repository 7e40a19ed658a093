"""The Python API on the CPU executor, and on a real GPU if there is one."""

import attrs
import numpy
import pytest

from nvisel.device.api import launch
from nvisel.device.gpu.worker import Worker, gpu_features
from nvisel.device.job import Encoding, Geometry, Job, LaunchError
from nvisel.device.settings import Setting
from nvisel.device.tensormaps import TiledMap, encode
from nvisel.diagnostics import NviselError
from nvisel.options import Options

needs_gpu = pytest.mark.skipif("gpu-sm_90" not in gpu_features(), reason="needs a GPU of sm_90 or later")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=needs_gpu)])
def device(request):
    return request.param


@pytest.fixture
def run(tmp_path, device):
    def run(parameters, body, arguments=(), before="", **settings):
        path = tmp_path / "kernel.ll"
        path.write_text(f"{before}\ndefine ptx_kernel void @k({parameters}) {{\n{body}\nret void\n}}")
        launch(path, arguments, device=device, **settings)

    return run


def test_every_kind_of_argument_arrives(run):
    types = ["i1", "i8", "i16", "i32", "i64", "half", "bfloat", "float", "double", "<2 x i32>"]
    values = [True, -2, 515, -4, 2**63 + 5, 1.5, -2.0, 0.25, 0.1, numpy.array([6, 7], "i4")]
    body = [
        f"%p{i} = getelementptr i64, ptr %out, i32 {i}\nstore {t} %a{i}, ptr %p{i}"
        for i, t in enumerate(types)
    ]
    body.append("%last = getelementptr i64, ptr %out, i32 10\n%v = load i64, ptr %s\nstore i64 %v, ptr %last")
    parameters = ", ".join(["ptr %out", *(f"{t} %a{i}" for i, t in enumerate(types)), "ptr byval(i64) %s"])
    out = numpy.zeros(22, "u8")[::2]  # Not contiguous.
    run(parameters, "\n".join(body), [out, *values, numpy.array([8], "i8")])
    floats = [0x3E00, 0xC000, 0x3E80_0000, 0x3FB9_9999_9999_999A]
    assert out.tolist() == [1, 254, 515, 2**32 - 4, 2**63 + 5, *floats, 7 << 32 | 6, 8]


def test_the_geometry_arrives_and_large_dynamic_shared_memory_works(run):
    names = [
        "nctaid.x",
        "nctaid.y",
        "nctaid.z",
        "ntid.x",
        "ntid.y",
        "ntid.z",
        "cluster.nctaid.x",
        "cluster.nctaid.y",
    ]
    body = [
        f"%v{i} = call i32 @llvm.nvvm.read.ptx.sreg.{name}()\n"
        f"%s{i} = getelementptr i32, ptr addrspace(3) @dynamic, i32 {25_000 + i}\n"
        f"store volatile i32 %v{i}, ptr addrspace(3) %s{i}\n"
        f"%w{i} = load volatile i32, ptr addrspace(3) %s{i}\n"
        f"%p{i} = getelementptr i32, ptr %out, i32 {i}\nstore i32 %w{i}, ptr %p{i}"
        for i, name in enumerate(names)
    ]
    out, dynamic = numpy.zeros(8, "i4"), "@dynamic = external addrspace(3) global [0 x i32]"
    sizes = {"grid": (4, 3, 5), "block": (6, 7, 2), "cluster": (2, 3), "shared_bytes": 101_000}
    run("ptr %out", "\n".join(body), [out], dynamic, **sizes)
    assert out.tolist() == [4, 3, 5, 6, 7, 2, 2, 3]


def test_swizzle_and_nan_fill_reach_the_copy_engine(root, device):
    image, out = numpy.arange(24, dtype="f4").reshape(3, 8), numpy.zeros((4, 8), "f4")
    tiles = TiledMap(buffer=image, box=[8, 4], swizzle=32, l2_promotion=128, nan_fill=True)
    launch(
        root / "examples/gpu/tile_load.ll", [tiles, out, 0, 0], options=Options(mattr="+ptx80"), device=device
    )
    # The 32-byte swizzle leaves the first 128 bytes as they are.
    assert out[:3].tolist() == image.tolist()
    assert numpy.isnan(out[3]).all()


def test_a_tensor_map_that_is_copied_faults_as_the_warning_says(root, tmp_path, device):
    path = tmp_path / "copied.ll"
    path.write_text((root / "examples/gpu/tile_load.ll").read_text().replace("!nvvm.annotations = !{!0}", ""))
    image = numpy.ones((4, 8), "i4")
    with (
        pytest.warns(UserWarning, match="not marked grid_constant"),
        pytest.raises(LaunchError, match="while running"),
    ):
        launch(
            path,
            [TiledMap(buffer=image, box=[8, 4]), image.copy(), 0, 0],
            options=Options(mattr="+ptx80"),
            device=device,
        )


@pytest.mark.parametrize("device", [pytest.param("gpu", marks=needs_gpu)])
def test_the_jit_log_is_reported(run):
    with pytest.raises(LaunchError, match=r"(?s)while loading the PTX.*JIT log.*frobnicate") as caught:
        run("", 'call void asm sideeffect "frobnicate;", ""()')
    assert caught.value.name == "CUDA_ERROR_INVALID_PTX"


@pytest.mark.parametrize("device", [pytest.param("gpu", marks=needs_gpu)])
def test_a_slow_kernel_is_stopped_and_the_next_launch_works(run):
    three_seconds = """br label %loop
        loop:
        %count = phi i32 [0, %0], [%next, %loop]
        call void asm sideeffect "nanosleep.u32 500000;", ""()
        %next = add i32 %count, 1
        %again = icmp ult i32 %next, 6000
        br i1 %again, label %loop, label %done
        done:"""
    with pytest.raises(LaunchError, match=r"TIMEOUT \(stopped after 0.5 s\)"):
        run("", three_seconds, timeout=0.5)
    out = numpy.zeros(1, "i4")
    run("ptr %out", "store i32 9, ptr %out", [out])
    assert out[0] == 9


_TILED = Encoding(0, "int32", (64, 8, 8), (256, 2048), (8, 4, 2), (), (1, 1, 1), 0, 0, 0, False)
_IM2COL = attrs.evolve(_TILED, box=(8, 16), corners=((0,), (0,)))
_RANK_4 = attrs.evolve(_IM2COL, dims=(64, 8, 8, 1), strides=(256, 2048, 16384), element_strides=(1,) * 4)
_EDGES = [
    (_TILED, "box", [(256, 4, 2), (260, 4, 2), (4, 1, 1), (6, 1, 1), (8, 256, 1), (8, 257, 1), (8, 0, 1)]),
    (_TILED, "strides", [(16, 16), (264, 2048), (0, 0)]),
    (_TILED, "element_strides", [(1, 8, 1), (1, 9, 1), (0, 1, 1)]),
    (_TILED, "nan_fill", [True]),
    (attrs.evolve(_TILED, swizzle=32), "box", [(8, 4, 2), (12, 4, 2)]),
    (attrs.evolve(_TILED, interleave=32), "swizzle", [32]),
    (attrs.evolve(_TILED, dims=(64,), strides=(), element_strides=(1,)), "box", [(8,)]),
    (_IM2COL, "box", [(256, 16), (260, 16), (6, 16), (4, 1024), (4, 1025), (4, 0)]),
    (_IM2COL, "corners", [((-32768,), (0,)), ((-32769,), (0,)), ((3,), (-4,)), ((4,), (-4,)), ((5,), (-4,))]),
    (_RANK_4, "corners", [((-128, 0), (0, 127)), ((-129, 0), (0, 0)), ((0, 0), (0, 128))]),
]


@needs_gpu
def test_our_limits_on_tensor_maps_are_the_drivers():
    ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .align 64 .b8 map[128]) { ret; }"
    buffer, disagreements = numpy.zeros(4096, "i4"), []
    with Worker() as worker:
        for encoding in (
            attrs.evolve(base, **{key: value}) for base, key, values in _EDGES for value in values
        ):
            fields = attrs.asdict(encoding)
            if encoding.corners:
                fields["channels"], fields["pixels"] = fields.pop("box")
                fields["lower_corner"], fields["upper_corner"] = encoding.corners
            try:
                ours = encode(Setting(fields), buffer, 0) == encoding
            except NviselError:
                ours = False
            try:
                theirs = bool(worker.run(Job(ptx, "k", Geometry(), (encoding,), (buffer.tobytes(),), 30)))
            except LaunchError:
                theirs = False
            if ours != theirs:
                disagreements.append((encoding, theirs))
    assert disagreements == []
