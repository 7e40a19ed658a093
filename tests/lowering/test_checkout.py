"""What a contributor does to a checkout needs no change to nvisel."""

import shutil

import pytest

from nvisel import NotModelledError, NviselError, Options, compile_ir, load_description

PLAIN = "define i32 @g(i32 %x) {\n%r = add i32 %x, 1\nret i32 %r\n}"
CALL = "define i32 @f(i32 %x) {\n%r = call i32 @llvm.nvvm.frob(i32 %x)\nret i32 %r\n}"


@pytest.fixture
def edited(llvm_tree, tmp_path):
    """A copy of the checkout with a new intrinsic, whose pattern requires the given C++."""

    def edit(condition):
        for folder in ("include", "lib/Target/NVPTX"):
            shutil.copytree(llvm_tree / "llvm" / folder, tmp_path / folder)
        with (tmp_path / "include/llvm/IR/IntrinsicsNVVM.td").open("a") as file:
            file.write('let TargetPrefix = "nvvm" in\n')
            file.write("def int_nvvm_frob : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]>;\n")
        with (tmp_path / "lib/Target/NVPTX/NVPTXIntrinsics.td").open("a") as file:
            file.write('def FROB : BasicNVPTXInst<(outs B32:$d), (ins B32:$a), "frob.b32",\n')
            file.write(f'  [(set i32:$d, (int_nvvm_frob i32:$a))]>, Requires<[Predicate<"{condition}">]>;\n')
        header = tmp_path / "lib/Target/NVPTX/NVPTXSubtarget.h"
        method = "public:\n  bool hasFrob() const { return SmVersion > 89; }"
        header.write_text(header.read_text().replace("public:", method))
        return load_description(llvm=tmp_path)

    return edit


def test_a_new_intrinsic_pattern_and_predicate(edited):
    description = edited("Subtarget->hasFrob()")
    assert "frob.b32 \t%r2, %r1;" in compile_ir(CALL, description, Options(mcpu="sm_90")).ptx
    with pytest.raises(NviselError, match="hasFrob"):
        compile_ir(CALL, description, Options(mcpu="sm_80"))


def test_unknown_cpp_fails_only_the_node_that_needs_it(edited):
    description = edited("askTheOracle()")
    assert "ADDi32ri" in compile_ir(PLAIN, description).opcodes["g"]
    with pytest.raises(NotModelledError, match=r"(?s)NVPTXIntrinsics\.td:\d+.*askTheOracle"):
        compile_ir(CALL, description)


def test_a_rounding_that_llc_leaves_out_is_kept_by_the_built_in_target_and_warned_of(nvisel, llvm_tree):
    pair = """define <2 x half> @f(<2 x float> %x) {
      %r = fptrunc <2 x float> %x to <2 x half>
      ret <2 x half> %r
    }"""
    own = nvisel("llc", "-mcpu=sm_80", stdin=pair)
    assert "cvt.rn.f16x2.f32" in own.stdout
    assert not own.stderr
    theirs = nvisel("llc", "--llvm", llvm_tree, "-mtriple=nvptx64", "-mcpu=sm_80", stdin=pair)
    assert "cvt" not in theirs.stdout
    assert "warning: llc stores the low bits of this value and does not round it" in theirs.stderr
