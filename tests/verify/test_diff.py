"""Each kind of change is listed with its targets, and a change of form alone is not."""

import shutil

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
    def run(before, after, *options):
        assert before in BASE
        for name in ("old", "new"):
            (tmp_path / name).mkdir(exist_ok=True)
        return report(
            "diff",
            write(tmp_path / "old", BASE),
            write(tmp_path / "new", BASE.replace(before, after)),
            *options,
        )

    return run


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("Sm<90>", "Sm<89>", "COMMIT now compiles on sm_89 [gained]"),
        ("Sm<90>", "Sm<100>", "COMMIT no longer compiles on sm_90 or sm_90a [lost]"),
        ('"commit;"', '"commit.all;"', "COMMIT compiles to other PTX (.all added) on sm_90 or later [ptx]"),
        (
            "(SUB $a, $b)",
            "(SUB $b, $a)",
            "the pattern for SUB compiles to other PTX (other operands) on any processor [ptx]",
        ),
        (
            "def COMMIT",
            NEWER,
            "FAST compiles to other PTX (fast in place of commit) on sm_120 or later [ptx]",
        ),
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
    [
        ("def SUB", "def : Sm<1>;\ndef : Sm<2>;\ndef SUB"),
        ('>= " # n', '> " # !sub(n, 1)'),
        ("SUB", "MINUS"),
        ("$a", "$left"),
    ],
)
def test_renumbering_and_respelling_need_no_compilation(changed, before, after):
    found = changed(before, after)
    assert found["messages"] == [] and found["witnesses_compared"] == 0


def test_a_changed_pattern_that_selects_the_same_is_no_difference(changed):
    found = changed("def : Pat<(sub", "let AddedComplexity = 1 in def : Pat<(sub")
    assert found["messages"] == [] and found["witnesses_compared"] == 1


def test_an_addition_is_no_error_and_opcodes_are_an_option(changed):
    assert changed("Sm<90>", "Sm<89>")["status"] == 0
    (message,) = changed("SUB", "MINUS", "--opcodes")["messages"]
    assert message.endswith("gets MINUS in place of SUB on any processor [opcode]")


def test_a_change_that_has_no_witness_is_not_passed(changed):
    found = changed(
        "def SUB",
        'def NEVER : Op<(outs), (ins), "never;", [(int_nvvm_commit)]>, Requires<[Sm<999>]>;\ndef SUB',
    )
    assert found["messages"] == ["no witness for NEVER: no processor meets its predicates [unwitnessed]"]
    assert found["status"] == 2


def test_a_method_of_the_subtarget_is_followed(tmp_path, root, report):
    header = shutil.copytree(root / "td", tmp_path / "td") / "NVPTXSubtarget.h"
    header.write_text(
        header.read_text().replace("Fences() const { return since(90", "Fences() const { return since(100")
    )
    (message,) = report("diff", header.parent / "NVPTX.td", "--only", "fence_acquire_sys")["messages"]
    assert message.endswith("(.acquire in place of .acq_rel) on sm_90 or sm_90a with PTX 8.6 or later [ptx]")


@pytest.fixture
def repository(tmp_path, commit):
    main = write(tmp_path, 'include "more.td"')
    (tmp_path / "more.td").write_text(BASE)
    commit(tmp_path)
    return main


def test_against_a_revision(repository, report):
    def state():
        return {each: each.read_bytes() for each in repository.parent.rglob("*") if each.is_file()}

    assert report("diff", "--rev", "HEAD", "--td", repository)["messages"] == []
    (repository.parent / "more.td").write_text(BASE.replace("[(int_nvvm_commit)]", "[]"))
    before = state()
    finding, *_ = report("diff", "--rev", "HEAD", "--td", repository)["findings"]
    assert finding["message"] == "COMMIT no longer compiles on sm_90 or later"
    assert (finding["file"], finding["line"]) == ("more.td", 4)
    assert state() == before


def test_a_mistake_is_named(repository, failure):
    assert "has no revision 'nowhere'" in failure("diff", "--rev", "nowhere", "--td", repository)
    assert "has no revision '--all'" in failure("diff", "--rev=--all", "--td", repository)
    assert "either as OLD or with --rev" in failure("diff")
    assert "is not an LLVM checkout" in failure("diff", repository.parent, repository)
    untracked = shutil.copy(repository, repository.parent / "untracked.td")
    assert "the revision 'HEAD' has no 'untracked.td'" in failure("diff", "--rev", "HEAD", "--td", untracked)
