"""The comparison of values finds a wrong one wherever it goes, and only then."""

import subprocess
import sys
from pathlib import Path

PROGRAM = """; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_80
declare void @sink(i32)
define i32 @returned(ptr byval({i8, i32}) %pair) {
  %at = getelementptr i8, ptr %pair, i64 4
  %a = load i32, ptr %at
  %r = xor i32 %a, 77
  ret i32 %r
}
define void @stored(ptr %table, i32 %a) {
  %p = load ptr, ptr %table
  %r = xor i32 %a, 77
  store i32 %r, ptr %p
  ret void
}
define void @passed(<2 x i32> %v) {
  %a = extractelement <2 x i32> %v, i32 1
  %r = xor i32 %a, 77
  call void @sink(i32 %r)
  ret void
}
define i32 @untouched(i32 %a) {
  ret i32 %a
}
"""


def test_a_changed_constant_shows_in_a_result_a_store_and_an_argument(llvm_tool, tmp_path):
    (program := tmp_path / "program.ll").write_text(PROGRAM)
    (other := tmp_path / "llc").write_text(f'#!/bin/sh\n{llvm_tool("llc")} "$@" | sed "s/, 77;/, 76;/"\n')
    other.chmod(0o755)
    command = [sys.executable, Path(__file__).with_name("same_values.py"), "--all", "--llc", other, program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "4 functions: 3 WRONG, 1 same")
