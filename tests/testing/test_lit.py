"""`nvisel lit`: results, lit's options, coverage and `--watch`."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

ADD = "define i32 @f(i32 %a, i32 %b) {\n  %c = add i32 %a, %b\n  ret i32 %c\n}\n"
PASSING = f"; RUN: llc < %s | FileCheck %s\n; CHECK: add.s32\n{ADD}"
WRONG = PASSING.replace("add.s32", "sub.s32")
REFUSED = PASSING.replace("llc", "llc -novel 2>&1")

SUITE = {
    "passes.ll": ("PASS", PASSING),
    "saved on windows.ll": ("PASS", "\ufeff" + PASSING.replace("\n", "\r\n")),
    "wrong.ll": ("FAIL", WRONG),
    "it's deep/files.ll": (
        "PASS",
        '; RUN: nvisel llc %s -o %t.ptx\n; RUN: FileCheck "%s" < %t.ptx\n; RUN: ls %S/files.ll\n' + PASSING,
    ),
    "started-by-another.ll": ("PASS", PASSING.replace("llc", "sh -c llc")),
    "crash.ll": ("PASS", "; RUN: not --crash llc < %s 2>&1 | FileCheck %s\n; CHECK: error:\nnonsense\n"),
    "no-crash.ll": ("FAIL", f"; RUN: not --crash llc < %s\n{ADD}"),
    "refused.ll": ("NOT MODELLED", REFUSED),
    "refused-then-wrong.ll": ("NOT MODELLED", "; RUN: not llc -novel < %s\n" + WRONG),
    "expects-a-refusal.ll": ("NOT MODELLED", f"; RUN: not llc -novel < %s\n{ADD}"),
    "lits-shell.ll": ("PASS", PASSING.replace("llc", "cd %S && llc")),
    "needs-opt.ll": ("NOT MODELLED", f"; RUN: opt -S %s\n{ADD}"),
    "known-gap.ll": ("NOT MODELLED", "; XFAIL: *\n" + REFUSED),
    "known-fault.ll": ("XFAIL", "; XFAIL: *\n" + WRONG),
    "mended.ll": ("XPASS", "; XFAIL: *\n" + PASSING),
    "asserts.ll": ("UNSUPPORTED", "; REQUIRES: asserts\n" + PASSING),
    "ptxas-is-off.ll": ("PASS", "; RUN: %if ptxas %{ false %}\n"),
    "no-run-line.ll": ("UNRESOLVED", ADD),
    "generated.py": (
        "PASS",
        "# RUN: %python %s > %t\n# RUN: llc < %t | FileCheck %t\nimport helper\nprint(helper.TEXT)\n",
    ),
    "helper.py": (None, f"TEXT = {PASSING.partition(chr(10))[2]!r}\n"),
    "Inputs/data.ll": (None, ADD),
    "lit.cfg.py": (None, "raise ValueError\n"),
    "built/lit.cfg": (None, "raise ValueError\n"),
    "built/lit.local.cfg": (None, 'config.excludes = ["left-out.ll"] * ("NVPTX" in config.root.targets)\n'),
    "built/left-out.ll": (None, WRONG),
    "built/kept.ll": ("PASS", PASSING),
}

EXTENSION = """\
include "NVPTX.td"
let AddedComplexity = 100 in
foreach n = [7, 9] in
def : Pat<(add (xor i32:$a, (i32 n)), i32:$b), (SUBi32rr $a, $b)>;
let AddedComplexity = 100 in
def : Pat<(add (ctpop i32:$a), i32:$b), (SUBi32rr $a, $b)>;
"""
COMMUTED = """\
; RUN: llc < %s | FileCheck %s
; CHECK: sub.s32
define i32 @f(i32 %a, i32 %b) {
  %x = xor i32 %a, 7
  %c = add i32 %b, %x
  ret i32 %c
}
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.fixture(scope="module")
def run(nvisel, tmp_path_factory):
    """One run of SUITE, with neither nvisel nor LLVM's FileCheck on the PATH."""
    top = tmp_path_factory.mktemp("lit")
    tests = write(top / "my tests", {name: text for name, (_, text) in SUITE.items()})
    (top / "bin").mkdir()
    for name in ("sh", "ls", "false"):
        (top / "bin" / name).symlink_to(shutil.which(name))
    options = [
        "-v",
        "-j2",
        "-o",
        "report.json",
        "--xunit-xml-output",
        "report.xml",
        "--scratch",
        "my scratch",
    ]
    result = nvisel("lit", "my tests", *options, cwd=top, env=os.environ | {"PATH": str(top / "bin")})
    return top, tests, result


def test_each_test_gets_its_result(run):
    top, _, result = run
    found = {test["name"]: test["code"] for test in json.loads((top / "report.json").read_text())["tests"]}
    assert found == {f"nvisel :: {name}": code for name, (code, _) in SUITE.items() if code}
    assert result.returncode == 1
    assert len(ElementTree.parse(top / "report.xml").findall(".//testcase")) == len(found)


def test_a_wrong_check_fails_with_filechecks_message(run):
    """Either FileCheck may have run: ours, or LLVM's if it is on the PATH."""
    assert re.search(
        r"wrong\.ll:2:10: error: CHECK: (expected string not found in input|expected)", run[2].stdout
    )


def test_refusals_are_listed_by_reason(run):
    assert re.search(
        r"Not modelled:\n  the flag '-novel'.*\n    in expects-.* and 1 more\n  the program 'opt'",
        run[2].stdout,
    )


def test_nothing_is_written_beside_the_tests(run):
    top, tests, _ = run
    assert {str(path.relative_to(tests)) for path in tests.rglob("*") if path.is_file()} == set(SUITE)
    assert list((top / "my scratch").rglob("files.ll.tmp.ptx"))


def test_for_a_checkout_llc_does_only_what_llvms_would(nvisel, root, tmp_path, monkeypatch):
    """The checkout is the built-in target, in LLVM's folders."""
    shutil.copytree(root / "td", tmp_path / "llvm/lib/Target/NVPTX")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert nvisel("doctor", "--llvm", tmp_path, "--accept").returncode == 0  # Its C++ is not LLVM's.
    llc = "llc -mtriple=nvptx64 < %s"
    commit = "define void @f() {\n  call void @llvm.nvvm.cp.async.bulk.commit.group()\n  ret void\n}\n"
    abort = f"; CHECK: LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.cp.async.bulk.commit.group\n{commit}"
    mir = f"; RUN: {llc} -stop-after=finalize-isel | FileCheck %s\n{ADD}"
    suite = {
        "no-triple.ll": ("NOT MODELLED", PASSING),
        "own-triple.ll": ("PASS", f'target triple = "nvptx64"\n{PASSING}'),
        "as-nvisel.ll": ("PASS", PASSING.replace("llc", "nvisel llc")),
        "aborts.ll": ("PASS", f"; RUN: not --crash {llc} 2>&1 | FileCheck %s\n{abort}"),
        "aborts-in-lits-shell.ll": ("PASS", f"; RUN: true && not --crash {llc} 2>&1 | FileCheck %s\n{abort}"),
        "abort-is-no-error.ll": ("NOT MODELLED", f"; RUN: not {llc}\n{commit}"),
        "unexpected-abort.ll": ("FAIL", f"; RUN: {llc}\n{commit}"),
        "our-words.ll": (
            "NOT MODELLED",
            f"; RUN: not --crash {llc} 2>&1 | FileCheck %s\n; CHECK: sm_90\n{commit}",
        ),
        "our-error.ll": ("NOT MODELLED", f"; RUN: not {llc} -mcpu=sm_1\n{ADD}"),
        "opcodes.ll": ("PASS", f"; CHECK: ADDi32rr\n{mir}"),
        "operands.ll": ("NOT MODELLED", f"; CHECK: ADDi32rr %\n{mir}"),
    }
    tests = write(tmp_path / "tests", {name: text for name, (_, text) in suite.items()})
    report = json.loads(nvisel("lit", "--llvm", tmp_path, tests, "--format", "json").stdout)
    found = {os.path.basename(each["file"]): each["result"] for each in report["tests"]}
    assert found == {name: code for name, (code, _) in suite.items()}


def test_filters_and_allowed_refusals(nvisel, tmp_path):
    write(tmp_path, {"a.ll": PASSING, "b.ll": REFUSED, "wrong.ll": WRONG})
    result = nvisel("lit", "--filter-out", "wrong", tmp_path, "--allow-not-modelled")
    assert result.returncode == 0
    assert re.findall(r"(\w+) *: 1 \(", result.stdout) == ["Excluded", "Unsupported", "Passed"]


def test_a_filecheck_on_the_path_and_ptxas_on_request(nvisel, tmp_path):
    script = "%if ptxas-12.0 && !ptxas-12.4 %{ %ptxas-verify -arch=sm_90 %} %else %{ false %}"
    programs = {"ptxas": 'echo "release 12.3, got $*"', "FileCheck": "echo the real one"}
    write(tmp_path, {"a.test": f"RUN: {script}\nRUN: %ptxas-verify\nRUN: FileCheck\n"})
    for name, line in programs.items():
        write(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{line}\n"}).joinpath("bin", name).chmod(0o755)
    environment = os.environ | {"LLVM_PTXAS_EXECUTABLE": str(tmp_path / "bin" / "ptxas")}
    result = nvisel("lit", "-a", "--path", tmp_path / "bin", tmp_path / "a.test", env=environment)
    assert result.returncode == 0
    assert re.findall("got (.*)", result.stdout) == ["-c - -arch=sm_90", "-arch=sm_60 -c -"]
    assert "the real one" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a test or a folder of tests"),
        (["absent"], "no test or folder 'absent'"),
        ([".", "--novel"], "unrecognized arguments: --novel"),
        ([".", "--llvm", "elsewhere"], "'elsewhere' is not an LLVM checkout"),
        (["."], "did not discover any tests"),
    ],
)
def test_mistakes(nvisel, tmp_path, arguments, message):
    result = nvisel("lit", *arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr


def test_coverage_is_by_line_and_counts_a_commuted_match(nvisel, root, tmp_path):
    write(tmp_path, {"more.td": EXTENSION, "a.ll": COMMUTED})
    options = ["--td", "more.td", "-I", root / "td", "--lcov", "patterns.info", "--fail-under", "100"]
    result = nvisel("lit", "a.ll", *options, cwd=tmp_path)
    assert "PASS: nvisel :: a.ll" in result.stdout
    assert re.search(r"more.td:4: 1 of 2\n    \(add.*xor.*, 9\)", result.stdout)
    assert "more.td:6: 1 of 1\n" in result.stdout
    assert re.search(r"33\.3% +1 of 3 +more.td", result.stdout)
    assert result.returncode == 1
    assert re.search(r"error: the tests select \d+ of \d+ patterns, which is under 100%", result.stderr)
    record = (tmp_path / "patterns.info").read_text().split("more.td\n")[1].split("end_of_record")[0]
    assert (
        " ".join(record.split())
        == "DA:4,1 BRDA:4,0,0,1 BRDA:4,0,1,0 DA:6,0 BRDA:6,0,0,0 BRF:3 BRH:1 LF:2 LH:1"
    )


def test_json_is_all_that_standard_output_holds(nvisel, root, tmp_path):
    write(tmp_path, {"more.td": EXTENSION, "a.ll": COMMUTED, "b.ll": REFUSED})
    options = ["--td", "more.td", "-I", root / "td", "--coverage", "--format", "json"]
    result = nvisel("lit", "a.ll", "b.ll", *options, cwd=tmp_path)
    assert "PASS: nvisel :: a.ll" in result.stderr
    report = json.loads(result.stdout)
    assert [each["result"] for each in report["tests"]] == ["PASS", "NOT MODELLED"]
    assert "-novel" in report["tests"][1]["not_modelled"]
    ours = [line for line in report["coverage"]["lines"] if line["file"].endswith("more.td")]
    assert {line["line"]: [each["hits"] for each in line["patterns"]] for line in ours} == {4: [1, 0], 6: [0]}


def test_no_color_reaches_lits_progress_bar(tmp_path):
    write(tmp_path, {"a.ll": PASSING})
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "nvisel", "lit", "-s", tmp_path]
    subprocess.run(command, stdout=terminal, env=os.environ | {"NO_COLOR": "1", "TERM": "xterm"}, check=True)
    shown = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert b"Testing" in shown
    assert not re.search(rb"\x1b\[3\dm", shown)


def test_watch_runs_what_a_save_affects(root, tmp_path):
    write(tmp_path, {"td/more.td": EXTENSION, "tests/a.ll": COMMUTED, "tests/b.ll": PASSING})
    options = ["--watch", "--td", "td/more.td", "-I", root / "td", "-o", "tests/report.json"]
    command = [sys.executable, "-m", "nvisel", "lit", "tests", *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}

    def after(files):
        write(tmp_path, files)
        text = ""
        while "Watching" not in text:
            text += watcher.stdout.readline() or pytest.fail(text)
        return sorted(re.findall(r"^(\w+): nvisel :: (\S+)", text, re.MULTILINE)), text

    def heed_interrupts():  # A shell makes its background jobs ignore them.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed_interrupts, **streams) as watcher:
        try:
            assert after({})[0] == [("PASS", "a.ll"), ("PASS", "b.ll")]
            results, text = after({"tests/b.ll": WRONG})
            assert results == [("FAIL", "b.ll")]
            assert re.search(r"Changed: b.ll\n.*\n\d+\.\d\d s from the save to this result", text, re.DOTALL)
            results, text = after({"td/more.td": "def broken"})
            assert not results
            assert "more.td:1:11: error:" in text
            assert after({"td/more.td": EXTENSION.replace("7", "8")})[0] == [
                ("FAIL", "a.ll"),
                ("FAIL", "b.ll"),
            ]
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait() == 130
        finally:
            watcher.kill()


@pytest.mark.parametrize(("closed", "arguments"), [(1, ["--help"]), (0, ["llc"]), (2, ["llc", "absent.ll"])])
def test_a_closed_stream_is_an_ordinary_error(nvisel, closed, arguments):
    result = nvisel(*arguments, preexec_fn=lambda: os.close(closed))
    assert result.returncode == 1
    assert closed == 2 or "Bad file descriptor" in result.stderr
