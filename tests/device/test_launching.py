"""All between the caller and the driver, with a stand-in for the child. test_on_devices.py has a GPU."""

import subprocess
import sys

import numpy
import pytest

from nvisel import LaunchError, NoGpuError, NviselError, Options, TiledMap, launch
from nvisel.cli import main
from nvisel.device.gpu import worker
from nvisel.device.gpu.worker import Gpu, gpu_features

CHILD = """
import pickle, sys, time
from nvisel.device.gpu.worker import Gpu
from nvisel.device.job import launch_error
def reply(answer):
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()
reply({greeting})
job = pickle.load(sys.stdin.buffer)
reply({loaded})
reply({answer})
"""
OPTIONS = Options(mattr="+ptx80")


@pytest.fixture
def child(monkeypatch):
    def install(answer="list(job.buffers)", greeting='Gpu("Card", 90, "13.0")', loaded="None"):
        monkeypatch.setattr(worker, "_CHILD", CHILD.format(answer=answer, greeting=greeting, loaded=loaded))
        monkeypatch.setattr(worker, "DRIVER_LIBRARY", None)
        monkeypatch.setattr(worker, "find_spec", lambda name: True)

    return install


@pytest.fixture
def tile_load(root):
    def run(path=root / "examples/gpu/tile_load.ll", out=None, x=0, options=OPTIONS, **settings):
        image = numpy.ones((4, 8), "i4")
        arguments = [TiledMap(buffer=image, box=[8, 4]), image if out is None else out(image), x, 0]
        launch(path, arguments, options=options, **settings)
        return arguments[1]

    return run


def test_results_come_back_into_a_strided_array(child, tile_load):
    child("[job.buffers[0], bytes(range(4))]")
    assert tile_load(out=lambda image: numpy.zeros((2, 2), "u1").T).tolist() == [[0, 1], [2, 3]]


def test_overlapping_arrays_are_refused(tile_load):
    with pytest.raises(NviselError, match=r"'arguments\[1\]' overlaps another argument"):
        tile_load(out=lambda image: image[1:], options=OPTIONS._replace(mcpu="sm_90"))


def test_a_kernel_that_does_not_end_is_stopped(child, tile_load):
    child("time.sleep(60)")
    with pytest.raises(LaunchError, match=r"TIMEOUT \(stopped after 0.05 s\)") as caught:
        tile_load(timeout=0.05)
    assert caught.value.name == "TIMEOUT"


def test_the_cause_of_the_trap_is_named(child, tile_load):
    child('launch_error("CUDA_ERROR_ILLEGAL_INSTRUCTION", "illegal")')
    cause = "x = -3 breaks the 16-byte alignment"
    with (
        pytest.warns(UserWarning, match=cause),
        pytest.raises(LaunchError, match=rf"tile_load.ll:\d+:3: note: {cause}"),
    ):
        tile_load(x=-3)


def test_a_tensor_map_that_would_be_copied_gets_a_warning(child, tile_load, root, tmp_path):
    child()
    path = tmp_path / "copied.ll"
    path.write_text((root / "examples/gpu/tile_load.ll").read_text().replace("!nvvm.annotations = !{!0}", ""))
    with pytest.warns(
        UserWarning, match="'%map' is not marked grid_constant, so it is copied to local memory"
    ):
        tile_load(path)


def test_an_old_gpu_or_none_is_named_in_one_line(child, tile_load):
    child(greeting='Gpu("Card", 86, "12.4")')
    with pytest.raises(
        NoGpuError,
        match=r"^nvisel: error: the GPU, Card \(sm_86, CUDA 12.4\), is too old for sm_90 code; `--device",
    ):
        tile_load(options=OPTIONS._replace(mcpu="sm_90"))
    child(greeting='launch_error("CUDA_ERROR_NO_DEVICE", "none found")')
    with pytest.raises(
        NoGpuError, match=r"^nvisel: error: no GPU: CUDA_ERROR_NO_DEVICE \(none found\); `--device cpu`"
    ):
        tile_load()
    assert gpu_features() == set()


def test_a_missing_driver_is_named(monkeypatch, tile_load):
    def absent(name):
        raise OSError

    monkeypatch.setattr(worker, "find_spec", lambda name: True)
    monkeypatch.setattr(worker.ctypes, "CDLL", absent)
    with pytest.raises(NoGpuError, match="no NVIDIA driver"):
        tile_load()


def test_the_api_is_importable_without_the_extra_and_says_what_it_lacks():
    code = "import sys; sys.modules['numpy'] = None\nfrom nvisel import *\nlaunch('kernel.ll')"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert printed.endswith("the gpu extra is not installed (no module numpy): pip install 'nvisel[gpu]'\n")


def test_features_follow_the_rules_of_targets(child):
    child()
    assert {"gpu", "gpu-sm_70", "gpu-sm_90", "gpu-sm_90a"} <= (features := gpu_features())
    assert not {"gpu-sm_100", "gpu-sm_80a"} & features
    runs = Gpu("", 103, "").runs
    assert [*map(runs, ["sm_90", "sm_90a", "sm_100f", "sm_100a", "sm_120"])] == [
        True,
        False,
        True,
        False,
        False,
    ]


def test_the_command_judges_results_and_saves_them(child, root, tmp_path, capsys):
    child()
    assert (
        main(["run", str(root / "examples/gpu/bulk_round_trip.toml"), "-o", str(tmp_path / "out.npz")]) == 1
    )
    assert "FAILED: out: 256 of 256 elements are wrong\n  [0] is 0, expected 41\n" in capsys.readouterr().out
    assert numpy.load(tmp_path / "out.npz")["in"][:3].tolist() == [0, 10, 20]


@pytest.mark.parametrize(
    ("answer", "status", "verdict"),
    [
        (
            'launch_error("CUDA_ERROR_ILLEGAL_INSTRUCTION", "")',
            0,
            "ILLEGAL_INSTRUCTION, as expected",
        ),
        (
            'launch_error("CUDA_ERROR_ILLEGAL_ADDRESS", "")',
            1,
            "but got CUDA_ERROR_ILLEGAL_ADDRESS",
        ),
        ("list(job.buffers)", 1, "but got no error"),
    ],
)
def test_only_the_expected_error_passes(child, root, capsys, answer, status, verdict):
    child(answer)
    assert main(["run", str(root / "examples/gpu/misaligned_tile.toml")]) == status
    assert verdict in capsys.readouterr().out


def test_a_family_is_not_told_by_its_first_digits():
    assert [Gpu("", sm, "").runs("sm_100f") for sm in (100, 101, 103, 110)] == [True, False, True, False]
    assert [Gpu("", sm, "").runs("sm_101f") for sm in (101, 103)] == [True, False]


def test_slow_loading_is_not_the_kernels_timeout(child, tile_load, monkeypatch):
    child(loaded="time.sleep(60)")
    monkeypatch.setattr(worker, "_LOAD_SECONDS", 0.05)
    with pytest.raises(LaunchError, match="while loading the PTX") as caught:
        tile_load(timeout=0.05)
    assert caught.value.name == "LOAD_TIMEOUT"
