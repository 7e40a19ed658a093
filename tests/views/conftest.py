import pytest

from nvisel.cli import main

SOURCES = {
    "copy": """\
define void @copy(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from, i16 %ctas) {
entry:
  %second = getelementptr i8, ptr addrspace(1) %from, i64 256
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %second, i32 512,
      i16 %ctas, i64 0, i1 true, i1 false)
  ret void
}

define i32 @mad(i32 %a, i32 %b) {
entry:
  %product = mul i32 %a, %b
  %sum = add i32 %product, 7
  %half = udiv i32 %sum, 2
  ret i32 %half
}
""",
    "loop": """\
declare void @sink(float)

define void @total(ptr addrspace(1) %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%more, %loop]
  %at = getelementptr float, ptr addrspace(1) %p, i64 %i
  %x = load volatile float, ptr addrspace(1) %at
  %more = fadd float %sum, %x
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  call void @sink(float %more)
  ret void
}
""",
    "folds": """\
define float @fused(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %sum = fadd contract float %product, %c
  ret float %sum
}

define ptr @wide(ptr addrspace(3) %base, i32 %i) {
  %generic = addrspacecast ptr addrspace(3) %base to ptr
  %long = zext i32 %i to i64
  %at = getelementptr float, ptr %generic, i64 %long
  ret ptr %at
}

define void @jumps(i32 %x, i1 %c, ptr %p) {
entry:
  %y = call i32 asm "mov.u32 $0, %clock;", "=r"()
  %z = add i32 %x, %y
  br label %test
test:
  %v = load volatile i32, ptr %p
  %again = icmp ne i32 %v, %z
  br i1 %again, label %body, label %end
body:
  store volatile i32 %y, ptr %p
  br label %test
end:
  ret void
}
""",
    "hostile": r"""
define i32 @f(i32 %"</script><img>", i32 %"\\N&lt;[b]$data") {
"<!--<script>\1B[2J\0A\FF ]]>":
  ; </script><script>alert(1)</script> $style <b>bold</b>
  %"名前\22" = add i32 %"</script><img>", %"\\N&lt;[b]$data"
  call void asm sideeffect "// </td><b>\22", ""()
  ret i32 %"名前\22"
}
""",
}


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    for name, text in SOURCES.items():
        (folder / f"{name}.ll").write_text(text, encoding="utf-8")
    return {name: folder / f"{name}.ll" for name in SOURCES}


@pytest.fixture
def dag(capsys):
    """Run `nvisel dag` for sm_90, and give its status, output and errors."""

    def run(*arguments):
        status = main(["dag", "-mcpu=sm_90", "-mattr=+ptx80", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run
