"""What front ends hand over: line tables, bitcode, MIR, and IR that a real llc has prepared."""

import os
import subprocess

import pytest

from nvisel import NviselError, Options, compile_ir

TRIPLE = 'target triple = "nvptx64-nvidia-cuda"\n'
LINES = f"""{TRIPLE}
define void @f(ptr %p, i32 %x) !dbg !4 {{
  %v = load i32, ptr %p, !dbg !6
  %s = mul i32 %v, %x, !dbg !8
  store i32 %s, ptr %p, !dbg !7
  ret void, !dbg !7
}}
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!2}}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: DebugDirectivesOnly)
!1 = !DIFile(filename: "k.cu", directory: "/src")
!2 = !{{i32 2, !"Debug Info Version", i32 3}}
!3 = !DISubroutineType(types: !{{}})
!4 = distinct !DISubprogram(file: !1, line: 3, scopeLine: 3, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(file: !9, line: 1, scopeLine: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocation(line: 4, column: 7, scope: !4)
!7 = !DILocation(line: 5, column: 3, scope: !4)
!8 = !DILocation(line: 2, column: 9, scope: !5, inlinedAt: !6)
!9 = !DIFile(filename: "k.h", directory: "/src")
"""
PAIR = f"""{TRIPLE}
define float @f(ptr %p) {{
  %q = getelementptr float, ptr %p, i64 1
  %a = load float, ptr %p, align 8
  %b = load float, ptr %q, align 4
  %s = fadd float %a, %b
  ret float %s
}}
"""
LOOP = f"""{TRIPLE}
define void @f(ptr %p, i64 %n) {{
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}}
"""


def ptx(text, **options):
    compiled = compile_ir(text, None, Options(mcpu="sm_80", **options)).ptx
    return " ".join(compiled[compiled.index(".visible") :].split())


def printed_by(llc, text, *flags):
    command = [llc, "-mcpu=sm_80", *flags, "-o", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def test_a_line_table_is_printed():
    found = ptx(LINES)
    assert ".loc 2 2 9 // k.h:2:9 @[ k.cu:4:7 ] mul.lo.s32" in found
    assert found.endswith('.file 1 "/src/k.cu" .file 2 "/src/k.h"')
    assert ".loc" not in ptx(LINES.replace("Debug Info Version", "other"))


def test_a_line_table_is_llcs(llvm_tool):
    assert ptx(LINES).partition(".file")[0] in " ".join(printed_by(llvm_tool("llc"), LINES).split())


@pytest.mark.parametrize(
    ("text", "switch", "sign"),
    [
        (PAIR, {"disable_nvptx_load_store_vectorizer": True}, "ld.b32"),
        (PAIR, {"start_before": "codegenprepare"}, "ld.b32"),
        (LOOP, {"disable_lsr": True}, "shl.b64"),
    ],
)
def test_a_pass_can_be_left_out(text, switch, sign):
    assert sign in ptx(text, **switch)
    assert sign not in ptx(text)


def test_an_unknown_start_is_refused():
    with pytest.raises(NviselError, match="-start-before=greedy"):
        ptx(PAIR, start_before="greedy")


def test_the_ir_of_a_mir_file_is_not_prepared_again(nvisel, tmp_path):
    indented = "".join(f"  {line}\n" for line in PAIR.splitlines())
    (tmp_path / "f.mir").write_text(f"--- |\n{indented}...\n---\nname: f\n...\n")
    assert nvisel("llc", tmp_path / "f.mir", "-o", "-").stdout.count("ld.b32") == 2


@pytest.mark.parametrize("text", [PAIR, LOOP])
def test_llc_can_prepare(llvm_tool, nvisel, text):
    done = nvisel("llc", "-mcpu=sm_80", "--prepare-with", llvm_tool("llc"), stdin=text)
    assert " ".join(done.stdout.split()).endswith(ptx(text))


def test_an_llc_that_is_not_there_is_reported(nvisel, tmp_path):
    done = nvisel("llc", "--prepare-with", tmp_path / "llc", stdin=PAIR)
    assert (done.returncode, "--prepare-with takes the path of an llc" in done.stderr) == (1, True)


def test_bitcode_is_read_through_llvm_dis(nvisel, tmp_path):
    (tmp_path / "f.bc").write_bytes(b"BC\xc0\xde\0\0\0\0")
    command, path = ["llc", tmp_path / "f.bc", "-o", "-"], {**os.environ, "PATH": str(tmp_path)}
    assert "llvm-dis" in nvisel(*command, env=path).stderr
    (tmp_path / "llvm-dis").write_text(f"#!/bin/sh\necho '{PAIR}'\n")
    (tmp_path / "llvm-dis").chmod(0o755)
    assert "add.rn.f32" in nvisel(*command, env=path).stdout
