"""`nvisel run --device cpu` from the outside: places in its errors, the trace, PTX files and checkouts."""

import json
import re
import subprocess
import sys

import pytest

from nvisel import Options, compile_file
from nvisel.cli import main

EXAMPLES = ["bulk_round_trip", "im2col", "misaligned_tile", "multicast", "tensor_reduce", "tile_load"]


@pytest.fixture
def edited(root, tmp_path):
    def edit(name, old="", new=""):
        for suffix in (".ll", ".toml"):
            text = (root / "examples/gpu" / name).with_suffix(suffix).read_text()
            (tmp_path / name).with_suffix(suffix).write_text(text.replace(old, new))
        return ["run", "--device", "cpu", str(tmp_path / f"{name}.toml")]

    return edit


def test_an_error_has_the_thread_and_its_lines_of_ir_and_ptx(edited, tmp_path, capsys):
    assert main(edited("bulk_round_trip", "call void @await(i32 1024)", "")) == 1
    printed = capsys.readouterr().err
    assert re.search(
        r"error: .*UNFINISHED_COPY \(thread \(\d+, 0, 0\) of block \(0, 0, 0\) reads .*\n  %word = load",
        printed,
    )
    assert re.search(r"started that copy here\n  call void @llvm.nvvm.cp.async.bulk.global", printed)
    line = int(re.search(r"<PTX of bulk_round_trip.ll>:(\d+):", printed)[1])
    ptx = compile_file(tmp_path / "bulk_round_trip.ll", None, Options(mcpu="sm_90", mattr="+ptx80")).ptx
    assert "ld.shared" in ptx.split("\n")[line - 1]


def test_a_deadlock_names_its_caller_and_meets_an_expected_timeout(edited, tmp_path, capsys):
    command = edited("tile_load", "@await(i32 128)", "@await(i32 160)")
    assert main(command) == 1
    assert re.search(r"missing 32 bytes.*called from here\n  call void @await", capsys.readouterr().err, re.S)
    launch = tmp_path / "tile_load.toml"
    launch.write_text('expect_error = "TIMEOUT"\n' + launch.read_text().partition("[expect")[0])
    assert main([*command, "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)["error"] == "DEADLOCK"


def test_the_trace_follows_one_thread(edited, capsys):
    command = [*edited("bulk_round_trip"), "--trace", "--thread"]
    assert main([*command, "3"]) == 0
    printed = capsys.readouterr().err
    assert re.findall(r"bulk_round_trip.ll:\d+ +\d+  mov.u32 %r\d+, %tid.x; +%r\d+ = (\d+)", printed) == ["3"]
    assert re.search(r"ld.shared.* = 70\n.*add.* = 71\n", printed)
    assert main([*command, "256"]) == 1
    assert "there is no thread (256, 0, 0) to trace" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["bulk_round_trip", "tile_load"])
def test_a_launch_file_may_name_ptx(edited, tmp_path, capsys, name):
    command = edited(name, f'"{name}.ll"', '"kernel.ptx"')
    ptx = compile_file(tmp_path / f"{name}.ll", None, Options(mcpu="sm_90", mattr="+ptx80")).ptx
    (tmp_path / "kernel.ptx").write_bytes(b"\xef\xbb\xbf" + ptx.replace("\n", "\r\n").encode())
    assert main(command) == 0
    assert main([*command, "-mcpu=sm_80"]) == 1
    assert "is written for sm_90" in capsys.readouterr().err


def test_32_bit_code_runs(edited):
    assert main(edited("tensor_reduce", "nvptx64", "nvptx")) == 0


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("flags", [[], ["--nvptx-short-ptr"]], ids=["wide", "short"])
def test_the_examples_run_under_a_checkout(root, llvm_tree, name, flags):
    assert (
        main(["run", "--device=cpu", f"{root}/examples/gpu/{name}.toml", f"--llvm={llvm_tree}", *flags]) == 0
    )


def test_the_executor_needs_no_numpy_and_no_cuda():
    code = "import sys; sys.modules['numpy'] = sys.modules['cuda'] = None\n"
    code += "from nvisel.device.cpu.execution import call\n"
    ptx = ".version 8.0 .target sm_90 .func (.reg .b32 r) f(.reg .b32 a) { popc.b32 r, a; }"
    code += f"print(call({ptx!r}, 'f', [7]))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "3\n"
