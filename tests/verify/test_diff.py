"""Each kind of change is listed with its targets, and a change of form alone is not."""

import shutil
import subprocess

import pytest
from target.toy import write

BASE = """
class Sm<int n> : Predicate<"Subtarget->getSmVersion() >= " # n>;
def int_nvvm_commit : Intrinsic<[], []>;
def COMMIT : Op<(outs), (ins), "commit;", [(int_nvvm_commit)]>, Requires<[Sm<90>]>;
def SUB : Op<(outs W:$d), (ins W:$a, W:$b), "sub.s32 $d, $a, $b;", []>;
def : Pat<(sub i32:$a, i32:$b), (SUB $a, $b)>;
def : Op<(outs W:$d), (ins W:$a, W:$b), "mul.lo.s32 $d, $a, $b;", [(set i32:$d, (mul W:$a, W:$b))]>;
"""
NEWER = 'def FAST : Op<(outs), (ins), "fast;", [(int_nvvm_commit)]>, Requires<[Sm<120>]>;\ndef COMMIT'


@pytest.fixture
def changed(tmp_path, report):
    def run(before, after):
        assert before in BASE
        for name in ("old", "new"):
            (tmp_path / name).mkdir()
        return report(
            "diff", write(tmp_path / "old", BASE), write(tmp_path / "new", BASE.replace(before, after))
        )

    return run


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("Sm<90>", "Sm<89>", "COMMIT now compiles on sm_89 [gained]"),
        ("Sm<90>", "Sm<100>", "COMMIT no longer compiles on sm_90 or sm_90a [lost]"),
        ('"commit;"', '"commit.all;"', "COMMIT prints other PTX on sm_90 or later [ptx]"),
        ("(SUB $a, $b)", "(SUB $b, $a)", "the pattern for SUB prints other PTX on any processor [ptx]"),
        ("def COMMIT", NEWER, "FAST gets FAST in place of COMMIT on sm_120 or later [opcode]"),
        (
            "def : Pat<(sub i32:$a, i32:$b), (SUB $a, $b)>;",
            "",
            "the pattern for SUB no longer compiles on any processor [lost]",
        ),
    ],
)
def test_a_change_is_listed(changed, before, after, message):
    assert changed(before, after)["messages"] == [message]


@pytest.mark.parametrize(
    ("before", "after"),
    [("def SUB", "def : Sm<1>;\ndef : Sm<2>;\ndef SUB"), ('>= " # n', '> " # !sub(n, 1)')],
)
def test_renumbering_and_respelling_need_no_compilation(changed, before, after):
    found = changed(before, after)
    assert found["messages"] == [] and found["witnesses_compared"] == 0


def test_a_changed_pattern_that_selects_the_same_is_no_difference(changed):
    found = changed("(sub i32:$a, i32:$b), (SUB $a, $b)", "(sub i32:$x, i32:$y), (SUB $x, $y)")
    assert found["messages"] == [] and found["witnesses_compared"] == 1


def test_a_change_that_has_no_witness_is_not_passed(changed):
    found = changed(
        "def SUB",
        'def NEVER : Op<(outs), (ins), "never;", [(int_nvvm_commit)]>, Requires<[Sm<999>]>;\ndef SUB',
    )
    assert found["messages"] == ["no witness for NEVER: no processor meets its predicates [unwitnessed]"]


def test_a_method_that_only_a_stand_in_asks_is_seen(tmp_path, root, report):
    header = shutil.copytree(root / "td", tmp_path / "td") / "NVPTXSubtarget.h"
    header.write_text(
        header.read_text().replace("Fences() const { return since(90", "Fences() const { return since(100")
    )
    found = report("diff", header.parent / "NVPTX.td", "--only", r"atomic_fence \(acquire\)")
    (message,) = found["messages"]
    assert "gets atomic_thread_fence_acquire_sys in place of atomic_thread_fence_acq_rel_sys" in message
    assert message.endswith("on sm_90 or sm_90a with PTX 8.6 or later [opcode]")


@pytest.fixture
def repository(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    main = write(tmp_path, 'include "more.td"')
    (tmp_path / "more.td").write_text(BASE)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", "-C", tmp_path, *command], check=True)
    return main


def test_against_a_revision(repository, report):
    def state():
        return {each: each.read_bytes() for each in repository.parent.rglob("*") if each.is_file()}

    assert report("diff", "--rev", "HEAD", "--td", repository)["messages"] == []
    (repository.parent / "more.td").write_text(BASE.replace("[(int_nvvm_commit)]", "[]"))
    before = state()
    (finding,) = report("diff", "--rev", "HEAD", "--td", repository)["findings"]
    assert finding["message"] == "COMMIT no longer compiles on sm_90 or later"
    assert (finding["file"], finding["line"]) == ("HEAD:more.td", 4)
    assert state() == before


def test_a_mistake_is_named(repository, failure):
    assert "has no revision 'nowhere'" in failure("diff", "--rev", "nowhere", "--td", repository)
    assert "has no revision '--all'" in failure("diff", "--rev=--all", "--td", repository)
    assert "either as OLD or with --rev" in failure("diff")
    assert "is not an LLVM checkout" in failure("diff", repository.parent, repository)
    untracked = shutil.copy(repository, repository.parent / "untracked.td")
    assert "the revision 'HEAD' has no 'untracked.td'" in failure("diff", "--rev", "HEAD", "--td", untracked)
