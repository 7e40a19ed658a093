"""Lowering against the real llc and ptxas, under the built-in description and under a checkout's."""

import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from nvisel import NotModelledError, NviselError, Options, compile_file, compile_ir, load_description

HERE = Path(__file__).parent
LIKE_LLC = ["calls.ll", "scalars.ll", "memory.ll"]
TARGETS = {
    "-mtriple=nvptx64 -mcpu=sm_80": Options(mcpu="sm_80"),
    "-mtriple=nvptx64 -mcpu=sm_90 -nvptx-short-ptr": Options(mcpu="sm_90", nvptx_short_ptr=True),
    "-mtriple=nvptx -mcpu=sm_75": Options(mtriple="nvptx", mcpu="sm_75"),
}


@pytest.fixture(params=["built-in", "checkout"])
def description(request):
    return load_description(
        llvm=request.getfixturevalue("llvm_tree") if request.param == "checkout" else None
    )


@pytest.mark.parametrize("flags", TARGETS)
@pytest.mark.parametrize("name", LIKE_LLC)
def test_the_ptx_is_llcs(llvm_tool, description, name, flags):
    command = [llvm_tool("llc"), *flags.split(), HERE / name, "-o", "-"]
    expected = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert compile_file(HERE / name, description, TARGETS[flags]).ptx.split() == expected.split()


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("name", [*LIKE_LLC, "kernels.ll"])
def test_the_ptx_assembles(ptxas, description, name, level, tmp_path):
    options = Options(mcpu="sm_80", mattr="+ptx80", opt_level=level)
    (tmp_path / "out.ptx").write_text(compile_file(HERE / name, description, options).ptx)
    done = subprocess.run(
        [ptxas, "-c", "-O0", "-arch=sm_80", "out.ptx"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_packed_truncation_converts_both_lanes():
    """llc 21.1.8 stores the bits of the first float here, unconverted."""
    text = """define <2 x half> @f(<2 x float> %v) {
      %h = fptrunc <2 x float> %v to <2 x half>
      ret <2 x half> %h
    }"""
    assert "cvt.rn.f16x2.f32" in compile_ir(text, options=Options(mcpu="sm_80")).ptx


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        ("%r = fadd fp128 %q, %q\nstore fp128 %r, ptr %p", NotModelledError, "arithmetic on fp128"),
        ("%r = sitofp i128 %w to float\nstore float %r, ptr %p", NotModelledError, "sint_to_fp on i128"),
        ('call void asm "$0", "{r0}"(i32 0)', NotModelledError, "the inline-assembly constraint '{r0}'"),
        ('call void asm "$0", "r"(double 1.0)', NviselError, "'r' asks for 32 bits, but its operand is f64"),
        ('call void asm "$0", "n"(i128 %w)', NviselError, "is not an integer constant"),
        ('fence syncscope("agent") seq_cst', NviselError, 'PTX has no syncscope("agent")'),
        ("store i32 0, ptr addrspace(4) null", NviselError, "constant memory cannot be stored to"),
        ("store atomic i32 0, ptr %p release, align 4", NviselError, "needs sm_70"),
        ("%a = alloca i8, i128 %w\nstore ptr %a, ptr %p", NviselError, "this target has no dynamic alloca"),
    ],
)
def test_what_cannot_be_lowered_is_named_with_its_place(body, kind, message):
    with pytest.raises(NviselError, match=re.escape(message)) as raised:
        compile_ir(f"define void @f(ptr %p, fp128 %q, i128 %w) {{\n{body}\nret void\n}}")
    assert type(raised.value) is kind
    assert str(raised.value).startswith("<string>:2:1: error: ")


@pytest.mark.parametrize(
    ("spaces", "warning"),
    [
        ((1, 3), "a cast from global to shared gives an undefined address"),
        ((1, 0, 3), "a cast from global to shared gives an undefined address"),
        ((3, 0, 5), "a cast from shared to local gives an undefined address"),
        ((3, 0, 3), None),
        ((3, 7), None),
    ],
)
def test_a_cast_between_disjoint_spaces_is_warned_of(spaces, warning):
    types = [f"ptr addrspace({space})" for space in spaces]
    casts = "".join(
        f"%p{at + 1} = addrspacecast {a} %p{at} to {b}\n" for at, (a, b) in enumerate(pairwise(types))
    )
    text = f"define {types[-1]} @f({types[0]} %p0) {{\n{casts}ret {types[-1]} %p{len(types) - 1} }}"
    warnings = compile_ir(text, options=Options(mcpu="sm_90")).warnings
    assert [each.splitlines()[0].partition("warning: ")[2] for each in warnings] == [warning] * bool(warning)


def test_an_insert_past_the_last_byte_is_poison_and_no_bfi():
    text = (
        "define <4 x i8> @f(<4 x i8> %v) {\n%r = insertelement <4 x i8> %v, i8 1, i32 99\nret <4 x i8> %r }"
    )
    assert "bfi" not in compile_ir(text, options=Options(opt_level=0)).ptx


def test_a_pointer_that_steps_thousands_of_times_folds_into_each_address():
    steps = "".join(
        f"%p{index + 1} = getelementptr i32, ptr %p{index}, i64 1\nstore i32 %a, ptr %p{index + 1}\n"
        for index in range(2_000)
    )
    ptx = compile_ir(f"define void @f(ptr %p0, i32 %a) {{\n{steps}ret void\n}}").ptx
    assert re.findall(r"st\.b32\s+\[%rd1\+(\d+)\]", ptx) == [str(4 * step) for step in range(1, 2_001)]
