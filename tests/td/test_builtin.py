"""The built-in target as a whole: LLVM reads it, its examples assemble, and editing it has an effect."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted([*ROOT.glob("examples/*.ll"), *ROOT.glob("examples/*.mlir")])
HOPPER = ("-mcpu=sm_90", "-mattr=+ptx80")


def flags_of(example):
    """The target that the example's own comment tells the reader to use."""
    command = re.search(r"nvisel \w+ (.*)", example.read_text())[1]
    return [word for word in shlex.split(command) if word.startswith(("-mcpu", "-mattr"))]


@pytest.fixture
def edited(tmp_path):
    """A copy of the description, with one piece of text replaced."""

    def edit(name, old, new):
        folder = shutil.copytree(ROOT / "td", tmp_path / "td")
        text = (folder / name).read_text()
        assert text.count(old) == 1
        (folder / name).write_text(text.replace(old, new))
        return folder / "NVPTX.td"

    return edit


def test_llvm_tblgen_reads_it(llvm_tool):
    command = [llvm_tool("llvm-tblgen"), "-I", ROOT / "td", ROOT / "td/NVPTX.td"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "def CP_ASYNC_BULK_TENSOR_G2S_3D_SHARED32_IM2COL_MC_CH {" in done.stdout


@pytest.mark.parametrize("width", [[], ["--nvptx-short-ptr"]], ids=["64", "32"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_assembles(nvisel, ptxas, tmp_path, example, width):
    if example.suffix == ".mlir" and not shutil.which("mlir-translate"):
        pytest.skip("needs mlir-translate")
    flags, ptx = flags_of(example), tmp_path / "example.ptx"
    compiled = nvisel("llc", example, *flags, *width, "-o", ptx)
    assert (compiled.returncode, compiled.stderr) == (0, "")
    command = [ptxas, "-c", flags[0].replace("-mcpu", "-arch"), ptx, "-o", tmp_path / "example.cubin"]
    assembled = subprocess.run(command, capture_output=True, text=True, check=False)
    assert assembled.returncode == 0, assembled.stderr


def test_editing_a_pattern_changes_the_selection(nvisel, edited):
    arguments = "llc", ROOT / "examples/bulk_copy.ll", *HOPPER, "-stop-after=finalize-isel", "-o", "-"
    assert re.findall(r"CP_ASYNC_BULK_G2S\w*", nvisel(*arguments).stdout) == ["CP_ASYNC_BULK_G2S"]

    td = edited("BulkCopy.td", "(ops multicast.Flag, hint.Flag)", "(ops !xor(multicast.Flag, -1), hint.Flag)")
    assert re.findall(r"CP_ASYNC_BULK_G2S\w*", nvisel(*arguments, "--td", td).stdout) == [
        "CP_ASYNC_BULK_G2S_MC"
    ]


def test_the_flag_words_layout_is_stated_once(nvisel, edited):
    td = edited("TensorCopy.td", '"LoadMode", low = 2', '"LoadMode", low = 8')
    example = (ROOT / "examples/flag_word.ll").read_text()

    moved = nvisel("llc", "--td", td, *HOPPER, stdin=example.replace("i32 7,", f"i32 {0x103},"))
    assert ".im2col.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint" in moved.stdout
    assert "error: reserved bit 2 is set" in nvisel("llc", "--td", td, *HOPPER, stdin=example).stderr


def test_fields_that_overlap_are_refused(nvisel, edited):
    td = edited("TensorCopy.td", '"MultiCast", low = 1', '"MultiCast", low = 0')
    done = nvisel("tblgen", td, "-I", td.parent)
    assert done.returncode == 1
    assert (
        "two fields of a flag word of int_nvvm_cp_async_bulk_tensor_gmem_to_smem_1d share a bit"
        in done.stderr
    )
