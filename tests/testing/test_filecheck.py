"""The FileCheck that stands in for LLVM's. Each verdict is also put to LLVM's, where that is installed."""

import random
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
    ("CHECK: A{{b}}", "aB\n", "--ignore-case", None),
    (r"CHECK: r{{\d+}}", "r1\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: {{[(]?}}a [[R:b+]]\nCHECK-SAME: [[R]]", "a bb bb\n", "", None),
    ("CHECK: {{((a)|(b))}}[[R:c]]\nCHECK-NOT: [[R]]", "ac c\n", "", f"CHECK-NOT: {EXCLUDED}"),
    ("CHECK: {{a|ab}}\nCHECK: b", "ab\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: [[R:a|ab]]{{b?}}\nCHECK: [[R]]", "ab a\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a{{[^x]}}b", "a\nb\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a{{[[:space:]]}}b", "a\nb\n", "", None),
    ("CHECK: <{{.}}>", "<\u00e9>\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: a[[V:b*]]\nCHECK: [[V]]", "a\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: {{a+?}}", "a\n", "", "invalid regular expression"),
    ("CHECK: {{a|}}", "a\n", "", "invalid regular expression"),
    ("CHECK: [[#N:17]];", "16;\n", "", f"CHECK: {NOT_FOUND}"),
    ("CHECK: r[[#N:]]\nCHECK: r[[#N+1]]", "r7 r8\n", "", None),
    ("CHECK-NOT: [[V]]", "a\n", "", "'V' is not defined"),
    ("CHECK-LABEL: [[V:a]]", "a\n", "", "cannot define or use a variable"),
    ("CHECK-LABEL: a\nCHECK: [[V]]", "a b\n", "-DV=b --enable-var-scope", "'V' is not defined"),
    ("CHECK: a\nCHECK_NEXT: b", "a\n", "", "'CHECK_NEXT:' is not a directive"),
    ("CHECK: a\nCHECK-DAG-NOT: b", "a\n", "", "'CHECK-DAG-NOT:' is not a directive"),
    ("CHECK: a\nCHECK-COUNT-0: b", "a\n", "", "is not a directive"),
    ("CHECK: a\nCHECK:", "a\n", "", "has no pattern"),
    ("A.B: a", "a\n", "--check-prefix=A.B", "is not a word"),
    ("A: a\nB: a", "a a\n", "--check-prefix=A,B", "is not a word"),
    ("A: a", "a\n", "--check-prefixes=A,A", "is twice among"),
    ("RUN: a", "a\n", "--check-prefix=RUN", "is twice among"),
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


@pytest.fixture
def llvms(llvm_tool, tmp_path):
    program = Path(llvm_tool("llc")).parent.parent / "libexec" / "llvm" / "FileCheck"
    program = program if program.exists() else llvm_tool("FileCheck")

    def run(checks, text, options):
        (tmp_path / "checks").write_bytes(checks.encode() + b"\n")
        command = [program, tmp_path / "checks", *options.split()]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=False)

    return run


def random_case(choose):
    def regex():
        atoms = ["a", "b", "ab", ".", "[ab]", "[^a]", "(a|ab)", "(ab)", "(b|ba)", "^", "$", "|", "()", " "]
        return "".join(
            choose(atoms) + choose(["", "", "", "*", "+", "?", "{1,2}b"]) for _ in range(choose([1, 2]))
        )

    def piece():
        return choose(
            ["a", "b", " ", f"{{{{{regex()}}}}}", f"[[{choose('XY')}:{regex()}]]", f"[[{choose('XY')}]]"]
        )

    kinds = ["", "", "", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-COUNT-2"]
    lines = [f"CHECK{choose(kinds) if at else ''}: {piece()}{piece()}" for at in range(choose([1, 2, 3]))]
    text = "".join(choose("aaabbb \n") for _ in range(24))
    options = choose(["", "", "--match-full-lines", "--implicit-check-not=bbb", "--strict-whitespace"])
    return "\n".join(lines), text, f"-DX=a -DY=b {options}"


def test_random_checks_get_llvms_verdict(llvms, count=150):
    choose, verdicts = random.Random(1).choice, set()
    for case in (random_case(choose) for _ in range(count)):
        found = failures(*case)
        if not any(isinstance(each, NotModelledError) for each in found):
            assert bool(found) == bool(llvms(*case).returncode), case
            verdicts.add(bool(found))
    assert verdicts == {False, True}


def test_llvm_gives_the_same_verdicts(llvms):
    for checks, text, options, message in CASES:
        result = llvms(checks, text, options)
        assert bool(result.returncode) == bool(message), checks
        for directive in re.findall(r"^CHECK[-A-Z]*(?=: (?:it|ex|no))", message or ""):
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
        ("CHECK: [[#%x,NUMBER:]]", "", "this numeric substitution"),
        ("CHECK: 1", "-D#N=1", "FileCheck's option '-D#N=1'"),
    ],
)
def test_what_only_llvms_can_do_is_refused(checks, options, message):
    (failure,) = failures(checks, "1 2\n", options)
    assert isinstance(failure, NotModelledError)
    assert failure.diagnostic.message == f"not modelled: {message}"
