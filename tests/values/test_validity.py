"""What llc prints and ptxas rejects is either printed validly or refused."""

import subprocess

import pytest

from nvisel import NviselError, Options, compile_ir

POINTERS = """
declare void @use(ptr, ptr addrspace(5))
define void @local_array(i32 %i) {
  %array = alloca [4 x i32], addrspace(5)
  %element = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store volatile i32 1, ptr addrspace(5) %element
  %generic = addrspacecast ptr addrspace(5) %array to ptr
  call void @use(ptr %generic, ptr addrspace(5) %array)
  ret void
}
define void @local_of_any_size(i32 %count) {
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %array
  ret void
}
define i32 @written_argument(ptr byval([8 x i32]) %array, i32 %i) {
  %element = getelementptr i32, ptr %array, i32 %i
  %old = load i32, ptr %element
  store i32 0, ptr %array
  ret i32 %old
}
define ptr addrspace(3) @same(ptr addrspace(3) %p) {
  ret ptr addrspace(3) %p
}
define ptr addrspace(3) @caller() {
  %p = call ptr addrspace(3) @same(ptr addrspace(3) null)
  ret ptr addrspace(3) %p
}
"""


@pytest.mark.parametrize("is_short", [False, True])
def test_pointers_of_either_width_assemble(is_short, ptxas, tmp_path):
    path = tmp_path / "pointers.ptx"
    path.write_text(compile_ir(POINTERS, None, Options(mcpu="sm_90", nvptx_short_ptr=is_short)).ptx)
    subprocess.run([ptxas, "-c", "-arch=sm_90", path, "-o", tmp_path / "pointers.o"], check=True)


@pytest.mark.parametrize(
    ("text", "features", "message"),
    [
        ("", "+sm_90", "makes the processor another than sm_80"),
        ("", "-ptx70", "sm_80 needs PTX 7.0"),
        ("define void @_() { ret void }", "", "is not one that PTX allows"),
        ("define ptx_kernel i32 @k() { ret i32 0 }", "", "return void"),
    ],
)
def test_what_cannot_assemble_is_refused(text, features, message):
    with pytest.raises(NviselError, match=message):
        compile_ir(text, None, Options(mcpu="sm_80", mattr=features))
