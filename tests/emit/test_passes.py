"""Each machine pass shows in the PTX as it does in llc 21's, which is where the expected text is from."""

import re
import subprocess

import pytest

from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import load_description

SINKING = """
define void @f(i32 %a, ptr addrspace(3) %p, ptr addrspace(3) %q) {
  %before = load i32, ptr addrspace(3) %p
  call void asm sideeffect "wait;", "~{memory}"()
  %after = load i32, ptr addrspace(3) %q
  %product = mul i32 %before, %after
  %c = icmp eq i32 %a, 0
  br i1 %c, label %done, label %use
use:
  store i32 %product, ptr addrspace(3) %q
  br label %done
done:
  ret void
}
"""

SWAP = """
define void @f(i32 %a, i32 %b, ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %y, %loop ]
  %y = phi i32 [ %b, %entry ], [ %x, %loop ]
  %seen = load volatile i32, ptr addrspace(1) %p
  %c = icmp ult i32 %seen, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
"""

INVARIANT = """
define void @f(i32 %a, ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %triple = mul i32 %a, 3
  %seen = load volatile i32, ptr addrspace(1) %p
  %c = icmp ult i32 %seen, %triple
  br i1 %c, label %loop, label %done
done:
  ret void
}
"""

UNLIKELY = """
define void @f(i32 %a, ptr addrspace(1) %p) {
entry:
  %c = icmp ult i32 %a, 9
  br i1 %c, label %rare, label %usual, !prof !{!"branch_weights", i32 1, i32 1000}
rare:
  store volatile i32 1, ptr addrspace(1) %p
  ret void
usual:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
}
"""

BYVAL = """
define i32 @f(ptr byval([2 x i32]) align 4 %pair) {
  %second = getelementptr i32, ptr %pair, i32 1
  %value = load i32, ptr %second
  ret i32 %value
}
"""

CALL = """
declare i32 @g()
define i32 @f() {
  %value = call i32 @g()
  ret i32 %value
}
"""

TEXTURE = """
@image = internal addrspace(1) global i64 0
define i32 @f() {
  %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  %width = call i32 @llvm.nvvm.txq.width(i64 %handle)
  ret i32 %width
}
declare i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1))
declare i32 @llvm.nvvm.txq.width(i64)
!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}
"""


def ptx(text, llvm=None):
    return compile_module(read_module(Source("t.ll", text)), load_description(llvm=llvm), Options()).ptx()


def mnemonics(text):
    """The first word of each instruction, with `|` between blocks."""
    body = ptx(text).partition("// %bb.0:")[2]
    found = re.findall(r"^\t(?:@\S+ )?([a-z][\w.]*)|^(\$L|// %bb)", body, re.MULTILINE)
    return " ".join(word or "|" for word, _ in found)


def test_work_sinks_to_the_branch_that_needs_it_but_no_load_passes_a_side_effect():
    assert mnemonics(SINKING) == (
        "ld.param.b32 ld.param.b64 ld.shared.b32 wait setp.eq.b32 bra "
        "| ld.param.b64 ld.shared.b32 mul.lo.s32 st.shared.b32 | ret"
    )


def test_a_swap_keeps_the_three_moves_that_it_needs():
    assert mnemonics(SWAP).split("|")[1].count("mov.b32") == 3


def test_an_invariant_leaves_its_loop():
    assert "mul.lo.s32 | ld.volatile.global.b32 setp" in mnemonics(INVARIANT)


def test_the_unlikely_block_goes_last():
    assert re.findall(r"// %(rare|usual)", ptx(UNLIKELY)) == ["usual", "rare"]


def test_a_byval_parameter_is_read_in_place():
    assert mnemonics(BYVAL) == "ld.param.b32 st.param.b32 ret"
    assert "[f_param_0+4]" in ptx(BYVAL)


def test_a_calls_result_is_not_copied():
    assert mnemonics(CALL) == "call.uni ld.param.b32 st.param.b32 ret"


def test_a_texture_is_named_directly(llvm_tree):
    text = ptx(TEXTURE, llvm_tree)
    assert ".global .texref image;" in text
    assert "// %bb.0:\n\ttxq.width.b32 \t%r1, [image];" in text


@pytest.mark.parametrize("name", ["SINKING", "SWAP", "INVARIANT", "UNLIKELY", "BYVAL", "CALL"])
def test_llc_prints_the_same_bytes(llvm_tool, name):
    text, command = globals()[name], [llvm_tool("llc"), "-mtriple=nvptx64"]
    assert ptx(text) == subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
