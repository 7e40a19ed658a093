"""The FileCheck that stands in for LLVM's. Each verdict is also put to LLVM's, where that is installed."""

import re
import subprocess
from pathlib import Path

import pytest

from nvisel.diagnostics import NotModelledError, NviselError, Source
from nvisel.testing import filecheck

NOT_FOUND = "expected string not found in input"
EXCLUDED = "excluded string found in input"
CASES = [
    ("CHECK: a\nCHECK: b", "a\nb\n", "", None),
    ("CHECK: b\nCHECK: a", "a\nb\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a \t b", "a\tb\n", "", None),
    ("CHECK: a b", "a\tb\n", "--strict-whitespace", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a\r\nCHECK-NEXT: b{{$}}\r\n", "a\r\nb\r\n", "", None),
    (
        "CHECK: a\nCHECK-NEXT: c",
        "a\nb\nc\n",
        "",
        "CHECK-NEXT: it matches 2 lines further on, not on the next line",
    ),
    (
        "CHECK: a\nCHECK-NEXT: b",
        "a b\nb\n",
        "",
        "CHECK-NEXT: it matches on the same line, not on the next line",
    ),
    (
        "CHECK: a\nCHECK-SAME: b",
        "a\nb\n",
        "",
        "CHECK-SAME: it matches on the next line, not on the same line",
    ),
    ("CHECK: a\nCHECK-SAME: {{^}}b", "ab\n", "", None),
    ("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb\n", "", None),
    (
        "CHECK: a\nCHECK-EMPTY:",
        "a\nb\n\n",
        "",
        "CHECK-EMPTY: it matches 2 lines further on, not on the next line",
    ),
    ("CHECK-COUNT-2: a\nCHECK-NOT: a", "a\na\na\n", "", f"CHECK-NOT: {EXCLUDED}"),
    ("CHECK-NOT: a\nCHECK: a", "a\n", "", None),
    ("CHECK: a\nCHECK-NOT: b\nCHECK: c", "a\nb\nc\n", "", f"CHECK-NOT: {EXCLUDED}"),
    ("CHECK: x\nCHECK-DAG: b\nCHECK-DAG: a\nCHECK-NEXT: c", "x\na\nb\nc\n", "", None),
    ("CHECK-DAG: a\nCHECK-DAG: a", "a\n", "", f"CHECK-DAG: {NOT_FOUND}"),
    ("CHECK-DAG: a\nCHECK-DAG: a", "a\n", "-allow-deprecated-dag-overlap", None),
    ("CHECK-DAG: b\nCHECK-NOT: x\nCHECK-DAG: a", "a\nb\n", "", f"CHECK-DAG: {NOT_FOUND}"),
    ("CHECK-LABEL: f:\nCHECK: x\nCHECK-LABEL: g:", "f:\ng:\nx\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: [[R:%r[0-9]+]] =\nCHECK: use [[R]];", "%r1 =\nuse %r1;\n", "", None),
    ("CHECK: [[R:%r[0-9]+]] =\nCHECK: use [[R]];", "%r1 =\nuse %r2;\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: [[V]]", "four\n", "-DV=four", None),
    ("\nCHECK: line [[@LINE+1]]", "line 3\n", "", None),
    ("CHECK{LITERAL}: [[x]]", "[[x]]\n", "", None),
    ("CHECK: a", "a b\n", "--match-full-lines", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a", "a\nb\n", "--implicit-check-not=b", f"IMPLICIT-CHECK-NOT: {EXCLUDED}"),
    ("A: a\nSM90A: b\nCOM: A: c", "a\n", "-check-prefix A", None),
    ("A: x\nB: b", "b\n", "--check-prefixes=A --check-prefixes=B", f"A: {NOT_FOUND}"),
    ("A: a", "a\n", "--check-prefixes=A,B", "no directive has the prefix 'B'"),
    ("A: a", "a\n", "--check-prefixes=A,B --allow-unused-prefixes", None),
    ("CHECK-NEXT: a", "\na\n", "", "CHECK-NEXT: no directive comes before it"),
    ("CHECK-NOT: a", "", "", "'<stdin>' is empty"),
    ("CHECK-NOT: a", "", "--allow-empty", None),
]


def failures(checks, text, options=""):
    files = {
        "checks": Source("checks", checks.replace("\r", "")),
        "-": Source("<stdin>", text.replace("\r", "")),
    }
    try:
        return filecheck.check(["checks", *options.split()], files.__getitem__)
    except NviselError as problem:
        return [problem]


@pytest.mark.parametrize(("checks", "text", "options", "message"), CASES)
def test_verdict(checks, text, options, message):
    found = [each.diagnostic.message for each in failures(checks, text, options)]
    assert len(found) == bool(message)
    assert all(message in each for each in found)


def test_llvm_gives_the_same_verdicts(llvm_tool, tmp_path):
    program = Path(llvm_tool("llc")).parent.parent / "libexec" / "llvm" / "FileCheck"
    program = program if program.exists() else llvm_tool("FileCheck")
    for checks, text, options, message in CASES:
        (tmp_path / "checks").write_bytes(checks.encode() + b"\n")
        command = [program, tmp_path / "checks", *options.split()]
        result = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        assert bool(result.returncode) == bool(message), checks
        for directive in re.findall(r"^CHECK[-A-Z]*(?=:)", message or ""):
            assert directive in result.stderr.decode()


def test_a_failure_shows_the_check_the_position_and_the_nearest_line():
    (failure,) = failures("; CHECK: start\n; CHECK: add.s64 %r1\n", "start\nmov %r2\nadd.s32 %r1\n")
    assert [line for line in str(failure).splitlines() if ": error" in line or ": note" in line] == [
        f"checks:2:10: error: CHECK: {NOT_FOUND}",
        "<stdin>:2:1: note: the search starts here",
        "<stdin>:3:1: note: this line comes nearest",
    ]


def test_each_label_starts_afresh():
    found = failures("CHECK-LABEL: f:\nCHECK: x\nCHECK-LABEL: g:\nCHECK: y", "f:\ng:\n")
    assert [each.diagnostic.span.line for each in found] == [2, 4]


@pytest.mark.parametrize(
    ("checks", "options", "message"),
    [
        ("CHECK: [[#NUMBER:]] [[#NUMBER+1]]", "", "this numeric substitution"),
        ("CHECK: 1", "--ignore-case", "FileCheck's option '--ignore-case'"),
    ],
)
def test_what_only_llvms_can_do_is_refused(checks, options, message):
    (failure,) = failures(checks, "1 2\n", options)
    assert isinstance(failure, NotModelledError)
    assert failure.diagnostic.message == f"not modelled: {message}"
