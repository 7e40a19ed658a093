"""`nvisel llc` as a process: llc's conventions, and what happens to output when input is bad."""

import os
import re
import subprocess
import sys

import pytest

from nvisel import Options
from nvisel.cli import llc

GOOD = "define i32 @good(i32 %x) {\n  %r = mul i32 %x, 3\n  ret i32 %r\n}\n"
BAD = "define void @bad(ptr %p, fp128 %q) {\n  %r = fneg fp128 %q\n  store fp128 %r, ptr %p\n  ret void\n}\n"


def test_standard_input_to_standard_output(nvisel):
    done = nvisel("llc", stdin=GOOD)
    assert (done.returncode, done.stderr) == (0, "")
    assert ".address_size 64" in done.stdout
    assert "mul.lo.s32 \t%r2, %r1, 3;" in done.stdout


def test_the_output_goes_beside_the_input(nvisel, tmp_path):
    (tmp_path / "my kernel.ll").write_text(GOOD)
    assert nvisel("llc", tmp_path / "my kernel.ll").stdout == ""
    assert "mul.lo.s32" in (tmp_path / "my kernel.s").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        "-march=nvptx -mcpu=sm_80 -mattr=+ptx75 -O0 -verify-machineinstrs -",
        "--mtriple nvptx-nvidia-cuda --mcpu=sm_80 -mattr=+ptx70 -mattr +ptx75 -O=1 -asm-verbose=false",
    ],
)
def test_flags_are_spelt_as_llc_takes_them(nvisel, flags):
    assert ".version 7.5\n.target sm_80\n.address_size 32" in nvisel("llc", *flags.split(), stdin=GOOD).stdout


def test_opcodes_have_the_shape_of_mir(nvisel):
    text = nvisel("llc", "-stop-after=finalize-isel", stdin=GOOD).stdout
    assert re.search(r"^name: +good$.*^body: +\|$.*^    %\d+:b32 = MULTi32ri .*^\.\.\.$", text, re.M | re.S)


def test_keep_going_prints_what_compiles(nvisel):
    done = nvisel("llc", "--keep-going", stdin=BAD + GOOD)
    assert done.returncode == 1
    assert "<stdin>:2:3: error: not modelled: arithmetic on fp128" in done.stderr
    assert ("good(" in done.stdout, "bad(" in done.stdout) == (True, False)


def test_a_failure_leaves_the_output_as_it_was(nvisel, tmp_path):
    (tmp_path / "out.ptx").write_text("earlier")
    assert nvisel("llc", "-o", tmp_path / "out.ptx", stdin=GOOD + BAD).returncode == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.ptx", "earlier")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("llc -global-isel", "not modelled: the flag '-global-isel'"),
        ("llc -stop-after=greedy", "not modelled: -stop-after=greedy"),
        ("llc -mtriple=x86_64-linux", "the target is 'x86_64'"),
        ("llc -O9", "-O takes 0, 1, 2 or 3, not '9'"),
        ("llc -tail-dup-size=-1", "-tail-dup-size takes a whole number, not '-1'"),
        ("llc -mcpu", "-mcpu needs a value"),
        ("llc -asm-verbose=yes", "-asm-verbose takes true or false, not 'yes'"),
        ("llc missing.ll", "cannot read 'missing.ll': No such file or directory"),
        ("llc - extra.ll", "unexpected argument 'extra.ll'"),
        ("llc -o missing/out.ptx", "cannot write 'missing/out.ptx'"),
        ("compile", "no command 'compile'"),
    ],
)
def test_a_mistake_gets_a_message_and_status_one(nvisel, tmp_path, arguments, message):
    done = nvisel(*arguments.split(), stdin=GOOD, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize("arguments", ["llc", "llc --help", "explain"])
def test_a_closed_pipe_ends_quietly(arguments, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "nvisel", *arguments.split()]
    done = subprocess.run(command, input=GOOD, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert done.stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["llc", "explain"])
def test_a_full_disk_is_not_our_fault(name):
    command = [sys.executable, "-m", "nvisel", name]
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            command, input=GOOD, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (done.returncode, done.stderr) == (1, "nvisel: error: [Errno 28] No space left on device\n")


def test_the_default_output_is_never_the_input(nvisel, tmp_path):
    (tmp_path / "k.s").write_text(GOOD)
    nvisel("llc", tmp_path / "k.s")
    assert (tmp_path / "k.s").read_text() == GOOD
    assert "mul.lo.s32" in (tmp_path / "k.s.s").read_text()


def test_llc_tells_its_version(nvisel):
    assert re.fullmatch(r"nvisel \d\S+\n", nvisel("llc", "-version").stdout)


def test_compiling_imports_no_heavy_library(nvisel):
    nvisel("llc", stdin=GOOD)
    imports = nvisel("llc", stdin=GOOD, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "nvisel.pipeline" in imports
    assert not re.findall(r"\| +(?:attrs|rich|networkx|numpy|nvisel\.tablegen\.parser)$", imports, re.M)


@pytest.mark.parametrize(
    "line",
    [
        "-mcpu=sm_80 -mattr=+ptx70,+sm_80 -O3 -nvptx-short-ptr -Ia -I b k.ll -o out",
        "--mcpu sm_80 -mattr +ptx70 --mattr=+sm_80 -O=3 --nvptx-short-ptr=1 -I=a -Ib -o=out k.ll",
        "-mcpu=sm_90 -mcpu=sm_80 -mattr=+ptx70,+sm_80 -O 3 -nvptx-short-ptr=TRUE -Ia -Ib --o out -- k.ll",
    ],
)
def test_flags_may_be_spelt_in_each_of_llvms_ways(line):
    options = Options(mcpu="sm_80", mattr="+ptx70,+sm_80", opt_level=3, nvptx_short_ptr=True)
    assert llc.parse(line.split()) == llc.Invocation("k.ll", options, ["a", "b"], o="out")
