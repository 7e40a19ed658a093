"""What a launch file means, and how each mistake in one is reported. Nothing here needs a GPU."""

import json
import re
from collections import Counter

import numpy
import pytest

from nvisel import Options, compile_file
from nvisel.cli import main
from nvisel.device.buffers import Expectation, mismatches
from nvisel.device.launchfile import read_launch_file
from nvisel.device.places import read_toml
from nvisel.diagnostics import Source

KERNELS = """
define ptx_kernel void @plain(ptr %data, i8 %count, float %scale) "nvvm.maxntid"="64" { ret void }
define ptx_kernel void @mapped(ptr byval([128 x i8]) align 64 %map) { ret void }
define ptx_kernel void @bare() "nvvm.cluster_dim"="2" { ret void }
define void @helper() { ret void }
"""
HEAD = 'ir = "kernels.ll"\nmcpu = "sm_90"\n'
PLAIN = HEAD + 'kernel = "plain"\narguments = ["data", 1, 2]\n'
DATA = '[buffers.data]\ntype = "int32"\nshape = [4, 8]\n'
MAPPED = HEAD + 'kernel = "mapped"\narguments = ["map"]\n' + DATA + '[tensor_maps.map]\nbuffer = "data"\n'


@pytest.fixture
def write(tmp_path):
    folder = tmp_path / "a földer"
    folder.mkdir()
    (folder / "kernels.ll").write_text(KERNELS)
    numpy.save(folder / "good.npy", numpy.arange(6, dtype=">i2").reshape(2, 3).T)
    numpy.save(folder / "pickled.npy", numpy.array([{}]))
    (folder / "cut.npy").write_bytes((folder / "good.npy").read_bytes()[:-4])

    def write(text):
        (folder / "launch.toml").write_bytes(text.encode())
        return str(folder / "launch.toml")

    return write


@pytest.mark.parametrize(
    ("text", "culprit", "message"),
    [
        (PLAIN + "blok = 3\n" + DATA, "blok", "unknown key 'blok'.*did you mean 'block'"),
        (PLAIN + DATA + "Fill = 3", "Fill", "unknown key 'buffers.data.Fill'.*did you mean 'fill'"),
        (PLAIN + DATA + "block = 3", "block", r"'block' is inside \[buffers.data\]; move it above"),
        (PLAIN + "block = = 3", "= 3", "not valid TOML: invalid value"),
        (PLAIN + 'block = "32"\n' + DATA, '"32"', "'block' must be an integer, not the string '32'"),
        (PLAIN + "block = [1, 1, 65]\n" + DATA, "65", r"'block\[2\]' must be from 1 to 64, not 65"),
        (
            PLAIN + "block = [16, 8]\n" + DATA,
            "[16",
            'has 128 threads, but the kernel\'s "nvvm.maxntid" allows 64',
        ),
        (PLAIN + "grid = 3\ncluster = 2\n" + DATA, "3", r"multiple of the cluster, \[2, 1, 1\]"),
        (PLAIN + "timeout = nan\n" + DATA, "nan", "'timeout' must be from 0.001 to 86400"),
        (HEAD + 'kernel = "bare"\ncluster = 4', "4", r"'cluster' must be \[2, 1, 1\]"),
        (HEAD + 'kernel = "plane"', '"plane"', "no kernel 'plane'.*did you mean 'plain'"),
        (HEAD + 'kernel = "helper"', '"helper"', "'helper' is not a kernel"),
        ('ir = "absent.ll"', '"absent', "no file '.*absent.ll'"),
        (PLAIN.replace(", 2]", "]") + DATA, '["data"', "'arguments' has 2, but 'plain' takes 3.*i8 %count"),
        (PLAIN.replace("1,", "256,") + DATA, "256", "must be from -128 to 255.*parameter 'i8 %count'"),
        (PLAIN.replace("1,", "1.5,") + DATA, "1.5", r"'arguments\[1\]' must be an integer, not 1.5"),
        (PLAIN.replace("2]", "1e39]") + DATA, "1e39", "does not fit in float"),
        (PLAIN.replace('"data"', "7") + DATA, "7", "must be a buffer, not 7"),
        (PLAIN.replace('"data"', '"date"') + DATA, '"date"', "no buffer or tensor map 'date'.*mean 'data'"),
        (PLAIN + DATA.replace("int32", "int33"), '"int33"', "no element type 'int33'"),
        (PLAIN + "[buffers.data]\nshape = 4", "buffers.data", "'buffers.data.type' is missing"),
        (PLAIN + DATA.replace("4, 8", "99999, 99999"), "[99999", "past 256 MiB"),
        (PLAIN + DATA + "fill = 1\nrange = {}", "range", "'fill' and 'range' both say"),
        (PLAIN + DATA + "fill = 2147483648", "2147", "must be from -2147483648 to 2147483647"),
        (PLAIN + DATA + "range = {step = 100000000}", "{step", "would end at 3100000000"),
        (PLAIN + DATA + "random = {min = 1}", "{min", "'buffers.data.random.seed' is missing"),
        (PLAIN + DATA + "values = [[1, 2], [3]]", "[3]", "has 1 elements, but the first row has 2"),
        (PLAIN + DATA + "values = [1, 2]", "[1, 2]", r"has the shape \[2\], but the buffer's is \[4, 8\]"),
        (PLAIN + DATA + 'file = "good.npy"', '"int32"', "is int32, but the file holds int16"),
        (PLAIN + DATA + 'file = "pickled.npy"', '"pickled', "is not a whole .npy file of numbers"),
        (PLAIN + DATA + 'file = "cut.npy"', '"cut', "is not a whole .npy file of numbers"),
        (PLAIN + DATA + "[expect.dat]\nfill = 1", "expect.dat", "no buffer 'dat'.*did you mean 'data'"),
        (PLAIN + DATA + "[expect.data]\natol = 1", "expect.data", "needs one of the keys fill, range"),
        (HEAD + DATA + "[expect.data]\nfill = 1", "expect.data", "no argument gives it to the kernel"),
        (PLAIN + 'expect_error = "715"\n' + DATA, '"715"', "must be the name of a driver error"),
        (MAPPED, "tensor_maps", "needs either 'box', for tiles, or 'channels' and 'pixels'"),
        (MAPPED + "box = [8]", "[8]", "needs 2 numbers, not 1"),
        (MAPPED + "box = [4, 257]", "257", "must be from 1 to 256"),
        (MAPPED + "box = [2, 4]", "[2", "rows of 2 × 4 = 8 bytes, but a row must be a multiple of 16"),
        (MAPPED + "box = [16, 4]\nswizzle = 32", "[16", "a row must fit in the swizzle's 32"),
        (MAPPED + "box = [4, 4]\nswizzle = 48", "48", "must be 0, 32, 64 or 128"),
        (MAPPED + "box = [4, 4]\nstrides = [24]", "24", "a stride must be a multiple of 16 bytes"),
        (
            MAPPED + "box = [4, 4]\ndims = [8, 5]",
            "tensor_maps",
            "spans 160 bytes, but its buffer has only 128",
        ),
        (MAPPED + "box = [4, 4]\nnan_fill = true", "true", "needs floating-point elements, not int32"),
        (MAPPED + 'box = [4, 4]\ntype = "bfloat16"', '"bfloat16"', "has 2-byte elements"),
        (MAPPED + "channels = 4\npixels = 4", "tensor_maps", "an im2col tensor needs 3 to 5 dimensions"),
        (
            MAPPED.replace('"mapped"', '"plain"').replace('"map"]', '"map", 1, 2]') + "box = [4, 4]",
            '"map",',
            "byval",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_place(write, capsys, text, culprit, message):
    assert main(["run", write(text)]) == 1
    printed = capsys.readouterr().err
    line, column = map(int, re.search(r"launch.toml:(\d+):(\d+): error", printed).groups())
    assert text.split("\n")[line - 1][column - 1 :].startswith(culprit)
    assert re.search(message, printed, re.S)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no IR file"),
        (HEAD, "'kernel' is missing; it must be one of plain, mapped, bare"),
        ("grid = " + "[" * 50_000, "nested too deeply"),
        ("grid = " + "9" * 5000, "not valid TOML"),
    ],
    ids=["empty", "no kernel", "deep", "long"],
)
def test_a_hopeless_file_is_refused(write, capsys, text, message):
    assert main(["run", write(text)]) == 1
    assert message in capsys.readouterr().err


def test_ir_in_place_of_a_launch_file_is_recognised(capsys):
    assert main(["run", "kernel.ll"]) == 1
    assert "is not a launch file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('type = "uint8", shape = 2', [0, 0]),
        ('type = "int8", shape = [2, 2], range = {start = 100, step = -70}', [[100, 30], [-40, -110]]),
        ('type = "uint64", shape = 2, range = {start = 18446744073709551614}', [2**64 - 2, 2**64 - 1]),
        ('type = "float16", shape = 3, range = {step = 0.5}', [0, 0.5, 1]),
        ('type = "float32", values = [[1, 2.5]]', [[1, 2.5]]),
        ('type = "int32", shape = 5, random = {seed = 0, min = 0, max = 9}', [5, 0, 3, 3, 7]),
        ('file = "good.npy"', [[0, 3], [1, 4], [2, 5]]),
    ],
)
def test_contents(write, content, expected):
    array = read_launch_file(write(f"{HEAD}buffers.data = {{ {content} }}")).buffers["data"]
    assert array.tolist() == expected
    assert array.dtype.isnative


def test_a_file_saved_on_windows_means_the_same(write, capsys):
    text = PLAIN + "# 核函数 ✓\n" + DATA + "fill = 3"
    untidy = "\ufeff" + text.replace("\n", "\r\n").replace(" = ", "\t=\t")
    assert read_launch_file(write(untidy)).buffers["data"].tolist() == [[3] * 8] * 4
    assert main(["run", "--dry-run", "--format=json", write(untidy)]) == 0
    assert json.loads(capsys.readouterr().out)["target"] == "sm_90"


def test_places_survive_quotes_comments_and_nesting():
    text = '''a . "b.]#" = """x ] " # y""" # [c]\nd = [ # ]\n'''
    text += """ {e = 'f"'}, [1979-05-27 07:32:00, 2], ]\n['g'.h]\ni = -1"""
    places = {path: value.text for path, (_, value) in read_toml(Source("", text))[1].items()}
    assert places["a", "b.]#"] == '"""x ] " # y"""'
    assert [places["d", 0, "e"], places["d", 1, 1], places["g", "h", "i"]] == ["'f\"'", "2", "-1"]


def test_comparison_is_exact_unless_a_tolerance_is_given():
    def wrong(found, expected, rtol=0, atol=0):
        return mismatches(numpy.array(found), Expectation(numpy.array(expected), rtol, atol))[1]

    assert wrong([2**62, 1], [2**62 + 1, 1]) == [(0,)]
    assert wrong([numpy.nan, numpy.nan, numpy.inf], [numpy.nan, 1, numpy.inf], atol=9) == [(1,)]
    assert wrong([100.9, 101.2, 0.05], [100, 100, 0], rtol=0.01, atol=0.1) == [(1,)]


def test_every_example_is_well_formed_and_only_the_trap_warns(root, capsys):
    warned = {}
    for path in (root / "examples/gpu").glob("*.toml"):
        assert main(["run", "--dry-run", str(path)]) == 0
        warned[path.stem] = capsys.readouterr().err
    assert "x must be a multiple of 4" in warned.pop("misaligned_tile")
    assert set(warned.values()) == {""}


def test_the_examples_select_all_twelve_bulk_copies(root):
    counts = Counter(
        opcode
        for name in ("bulk_round_trip", "multicast")
        for short in (False, True)
        for options in [Options(mcpu="sm_90a", mattr="+ptx80", nvptx_short_ptr=short)]
        for opcodes in compile_file(root / f"examples/gpu/{name}.ll", None, options).opcodes.values()
        for opcode in opcodes
        if re.match("CP_ASYNC_BULK_(G2S|S2G)", opcode)
    )
    directions = [("G2S", ""), ("G2S", "_MC"), ("S2G", "")]
    assert set(counts) == {
        f"CP_ASYNC_BULK_{direction}{width}{multicast}{hint}"
        for direction, multicast in directions
        for width in ("", "_SHARED32")
        for hint in ("", "_CH")
    }


SHARED = "@s = addrspace(3) global [{} x i8] undef\n"
SHARED += "define ptx_kernel void @k() {{ store i8 1, ptr addrspace(3) @s ret void }}"
BY_VALUE = "define ptx_kernel void @k(i8 %a, ptr byval([{} x i64]) %b) {{ ret void }}"
WORDS = 'arguments = [0, "b"]\nbuffers.b = {{ type = "int64", shape = {} }}'
BOUNDED = "define ptx_kernel void @k() {} {{ ret void }}"


@pytest.mark.parametrize(
    ("module", "keys", "message"),
    [
        (BY_VALUE.format(543), WORDS.format(543), None),
        (BY_VALUE.format(544), WORDS.format(544), "needs 4360 bytes, but the limit is 4352"),
        (BY_VALUE.format(544), 'mattr = "+ptx81"\n' + WORDS.format(544), None),
        (BY_VALUE.format(4095), 'mattr = "+ptx81"\n' + WORDS.format(4095), "the limit is 32764"),
        (BOUNDED.format('"nvvm.reqntid"="1,1,128"'), "", 'no launch can meet "nvvm.reqntid"'),
        (BOUNDED.format('"nvvm.reqntid"="64,32"'), "", 'no launch can meet "nvvm.reqntid"'),
        (BOUNDED.format('"nvvm.cluster_dim"="64"'), "", 'no launch can meet "nvvm.cluster_dim"'),
        (BOUNDED.format('"nvvm.cluster_dim"="0"'), "", "'cluster' is missing"),
        (BOUNDED.format('"nvvm.maxclusterrank"="64"'), "cluster = [8, 8]", "64 blocks, but CUDA allows 16"),
        (SHARED.format(49153), "", "the limit is 49152 for static shared memory"),
        (SHARED.format(49152), "shared_bytes = 200000", "needs 249152 bytes, but the limit is 232448"),
        (
            "define ptx_kernel void @k(ptr byval([128 x i8]) align 16 %map) { ret void }",
            'arguments = ["m"]\nbuffers.b = { type = "int32", shape = 4 }\n'
            'tensor_maps.m = { buffer = "b", box = 4 }',
            "error: 'arguments[0]' is a tensor map, which needs a parameter 'ptr byval([128 x i8]) align 64'",
        ),
    ],
    ids=range(12),
)
def test_a_dry_run_refuses_what_no_gpu_can_launch(tmp_path, capsys, module, keys, message):
    (tmp_path / "kernels.ll").write_text(module)
    (tmp_path / "k.toml").write_text(HEAD + keys)
    assert main(["run", "--dry-run", str(tmp_path / "k.toml")]) == (1 if message else 0)
    assert (message or "") in capsys.readouterr().err
