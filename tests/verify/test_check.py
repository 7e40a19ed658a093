"""`nvisel check`, `--rev` and the formats, on edits to a repository that holds a small target and a test."""

import json
import os
import re
import shutil

import pytest

from nvisel.cli import main
from nvisel.tools.check import proofs

pytest.importorskip("z3")
pytestmark = pytest.mark.usefixtures("ptxas")

MORE = """\
include "NVPTX.td"
class Sm<int n> : Predicate<"Subtarget->getSmVersion() >= " # n>;
class Ptx<int n> : Predicate<"Subtarget->getPTXVersion() >= " # n>;
def small : ImmLeaf<i32, [{ return Imm >= 1 && Imm < 8; }]>;
def int_nvvm_novel : Intrinsic<[], [llvm_i32_ty]>;
def NOVEL : Instruction<(outs), (ins B32:$n), "nanosleep.u32 $n;", [(int_nvvm_novel i32:$n)]>,
  Requires<[Sm<70>, Ptx<63>]>;
let AddedComplexity = 50 in {
  def ANDN : Instruction<(outs B32:$d), (ins B32:$a, B32:$b), "lop3.b32 $d, $a, $b, 0, 0x30;", []>;
  def : Pat<(and i32:$a, (not i32:$b)), (ANDN $a, $b)>, Requires<[Sm<50>, Ptx<43>]>;
  def : Pat<(sub (xor i32:$a, small:$n), i32:$b), (SUBi32rr (XORb32ri $a, imm:$n), $b)>;
  def : Instruction<(outs B32:$d), (ins B32:$a),
    "{{\\n\\t.reg .b32 t;\\n\\tnot.b32 t, $a;\\n\\tneg.s32 $d, t;\\n\\t}}", [(set i32:$d, (add i32:$a, 1))]>;
  def : Instruction<(outs B16:$d), (ins B16:$a), "add.rn.f16 $d, $a, $a;",
    [(set f16:$d, (fadd f16:$a, f16:$a))]>, Requires<[Sm<53>]>;
}
"""
PROCESSORS = "foreach row = [[30, 0], [70, 60], [90, 78]] in defm : GPU<row[0], row[1]>;\n"
TEST = """\
; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_90 | FileCheck %s
; CHECK: nanosleep.u32
define void @f(i32 %n) {
  call void @llvm.nvvm.novel(i32 %n)
  ret void
}
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory, root, commit):
    top = tmp_path_factory.mktemp("check") / "my repo"
    shutil.copytree(root / "td", top / "td")
    (top / "td/more.td").write_text(MORE)
    processors = top / "td/Processors.td"  # Each of them costs a run of ptxas.
    processors.write_text(re.sub(r"(?s)foreach row.*(?=class hasSM)", PROCESSORS, processors.read_text()))
    (top / "tests/lit").mkdir(parents=True)
    (top / "tests/lit/novel.ll").write_text(TEST)
    commit(top)
    return top


@pytest.fixture
def edit(original):
    saved = {}

    def replace(before, after, file="td/more.td"):
        text = (original / file).read_text()
        assert before in text
        saved.setdefault(original / file, text)
        (original / file).write_text(text.replace(before, after))

    yield replace
    for path, text in saved.items():
        path.write_text(text)


@pytest.fixture
def run(original, capfd):
    def command(name, *arguments):
        status = main([name, "--td", str(original / "td/more.td"), *map(str, arguments)])
        captured = capfd.readouterr()
        assert "error" not in captured.err, captured.err
        return status, captured.out

    return command


@pytest.fixture
def check(run):
    """The status, and each finding's check and line."""

    def command(*arguments, name="check"):
        status, text = run(name, "--format", "json", "-j1" if name != "lint" else "--all", *arguments)
        return status, {(each["check"], each["line"]) for each in json.loads(text)["findings"]}

    return command


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ANDN", "/* Renamed. */ AND_NOT"),
        ("Imm < 8", "Imm <= 7"),
    ],
)
def test_a_change_of_form_passes(edit, run, original, before, after):
    def state():
        return {each: each.read_bytes() for each in original.rglob("*") if each.is_file()}

    edit(before, after)
    files = state()
    status, text = run("check", "-j1")
    assert (status, text.splitlines()[0]) == (0, "OK: nothing new is wrong since HEAD")
    assert state() == files


@pytest.mark.parametrize(
    ("before", "after", "finding"),
    [
        ("[Sm<70>, Ptx<63>]", "[]", ("rejected", 7)),
        ("Sm<70>", "Sm<80>", ("lost", 7)),
        ("(ANDN $a, $b)>", "(ANDN $b, $a)>", ("refuted", 10)),
        ("Sm<50>", "Sm<80>", ("longer", 10)),
        ("nanosleep.u32 $n;", "bar.sync $n;", ("changed", 6)),
        ("  def : Pat<(and", "  foreach twice = [1, 2] in def : Pat<(and", ("shadowed", 10)),
        ("$a, 1))]>;", "$a, 1))]>, Requires<[Sm<90>]>;", ("changed", 13)),
        ("def small", "def small small", ("invalid", 4)),
        (".reg .b32 t;", ".reg .b16 t;", ("rejected", 13)),
        ("Requires<[Sm<53>]>", "Requires<[]>", ("rejected", 15)),
    ],
)
def test_a_fault_is_an_error_at_the_changed_line(edit, check, before, after, finding):
    edit(before, after)
    status, findings = check("--no-tests")
    assert status == 1 and finding in findings


def test_the_readme_shows_what_its_example_prints(edit, run, root):
    example = r"\$ sed -i 's/(.*)/(.*)/' (\S+)\n\$ \S*nvisel check\n(?s:(.*?))\.\.\.\n"
    *change, shown = re.search(example, (root / "README.md").read_text()).groups()
    edit(*change)
    assert run("check", "--no-tests", "-j1")[1].startswith(shown)


def test_a_wrong_printer_is_followed_only_until_that_is_known(edit, check):
    edit('".rz"', '".rn"', "td/NVPTXInstPrinter.cpp")
    status, findings = check("--no-tests")
    assert status == 1 and {"refuted", "skipped"} <= dict(findings).keys()


def test_legality_is_followed(edit, check):
    edit(
        "BITREVERSE}, MVT::i16, Expand",
        "BITREVERSE}, MVT::i16, Legal",
        "td/NVPTXISelLowering.cpp",
    )
    status, findings = check("--no-tests", "--only", "bitreverse of")
    assert status == 1 and "lost" in dict(findings)


def test_what_no_witness_shows_is_still_judged(edit, check):
    actions = "setOperationAction(ISD::TRAP, MVT::Other, Expand);\n"
    actions += "setOperationAction(ISD::LOAD, MVT::v8i64, Expand);"
    edit("setTargetDAGCombine(", f"{actions}\nsetTargetDAGCombine(", "td/NVPTXISelLowering.cpp")
    edit("  def ANDN", "  let isConvergent = 1 in def ANDN")
    status, findings = check("--no-tests")
    assert (status, dict(findings).keys()) == (1, {"changed", "cpp", "property"})


def test_a_processor_needs_a_version_that_knows_it(edit, check):
    edit("[90, 78]", "[90, 70]", "td/Processors.td")
    status, findings = check("--no-tests")
    assert status == 1 and "rejected" in dict(findings)


def test_a_test_that_expects_the_new_ptx_leaves_it_only_unproved(edit, check):
    edit("nanosleep.u32 $n;", "bar.sync $n;")
    assert check() == (1, {("changed", 6), ("test", 2)})
    edit("nanosleep.u32", "bar.sync", "tests/lit/novel.ll")
    assert check() == (2, {("unproved", 6)})


def test_what_cannot_be_checked_is_not_passed(edit, check, monkeypatch):
    edit("Imm < 8", "Imm < 9")
    monkeypatch.setattr(proofs, "has_solver", lambda: False)
    assert check("--no-tests") == (2, {("unproved", 4)})


def test_an_addition_passes_and_its_test_is_saved(edit, check, original, nvisel, tmp_path, monkeypatch):
    either = "def : Pat<(or i32:$a, (not i32:$b)), (ORN $a, $b)>, Requires<[Sm<50>, Ptx<43>]>;"
    edit(
        "  def ANDN",
        'def ORN : Instruction<(outs B32:$d), (ins B32:$a, B32:$b), "lop3.b32 $d, $a, $b, 0, 0xf3;", []>;\n'
        f"{either}\n  def ANDN",
    )
    (tmp_path / "or.ll").write_text("; mine\n")
    assert check("--save", tmp_path) == (0, {("ptx", 10), ("untested", 10)})
    assert (tmp_path / "or.ll").read_text() == "; mine\n"
    assert "; CHECK-NEXT:    lop3.b32" in (tmp_path / "or.2.ll").read_text()
    assert nvisel("lit", "--td", original / "td/more.td", "--ptxas", tmp_path / "or.2.ll").returncode == 0
    monkeypatch.setenv("LLVM_PTXAS_EXECUTABLE", os.devnull)
    assert check("--no-tests") == (2, {("unassembled", 10)})


def test_a_users_witness_is_compared(edit, check, tmp_path):
    edit("Imm >= 1 && Imm < 8", "Imm * 3 == 3003")
    edit("(SUBi32rr (XORb32ri $a, imm:$n), $b)", "(SUBi32rr $b, (XORb32ri $a, imm:$n))")
    assert check("--rev", "HEAD", name="diff") == (2, {("unwitnessed", 11)})
    text = (
        "define i32 @f(i32 %a, i32 %b) {\n  %x = xor i32 %a, 1001\n  %y = sub i32 %x, %b\n  ret i32 %y\n}\n"
    )
    (tmp_path / "mine.ll").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    assert check("--rev", "HEAD", "--witness", tmp_path / "mine.ll", name="diff") == (1, {("ptx", 11)})


def test_the_other_commands_take_a_revision(edit, check):
    edit("0x30", "0x0c")
    edit("[Sm<70>, Ptx<63>]", "[Sm<70>, Ptx<60>]")
    edit("nanosleep.u32 $n;", "nanosleep.u32 1;")
    assert check("--rev", "HEAD", name="lint") == (0, {("unprinted", 6)})
    assert check("--rev", "HEAD", "--only", "novel", name="verify") == (1, {("rejected", 6)})
    assert check("--rev", "HEAD", name="prove") == (1, {("refuted", 9)})


def test_github_and_sarif_keep_users_text_as_text(edit, run, tmp_path, monkeypatch):
    edit("nanosleep.u32 $n;", "a%0A|<b>`{{x}} $n;\\n::error::c;")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    status, text = run("check", "--no-tests", "--format", "github")
    command, verdict = text.splitlines()
    assert status == 1 and verdict.startswith("nvisel: WRONG")
    assert command.startswith("::error title=nvisel%3A rejected,file=td/more.td,line=6,col=")
    assert "a%250A|<b>" in command
    summary = (tmp_path / "summary").read_text()
    assert "\n+ a%0A|<b>`{x}" in summary and "\n::" not in summary
    (result,) = json.loads(run("check", "--no-tests", "--format", "sarif")[1])["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], result["level"]) == ("rejected", "error")
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("td/more.td", 6)
    assert "{{x}}" in result["message"]["text"]
