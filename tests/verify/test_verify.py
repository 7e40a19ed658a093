"""Each check finds its fault in a small description, and stays silent on the nearest sound one."""

import pytest
from target.toy import HERE, describe, write

from nvisel.cli import main
from nvisel.tools.verify import verify
from nvisel.tools.verify.ptxas import Piece, Ptxas
from nvisel.tools.witness.model import Header

PREDICATES = """
class Sm<int n> : Predicate<"Subtarget->getSmVersion() >= " # n>;
class Ptx<int n> : Predicate<"Subtarget->getPTXVersion() >= " # n>;
"""
# The PTX ISA gives cp.async.bulk.commit_group to sm_90 and PTX 8.0.
COMMIT = (
    PREDICATES
    + """
def int_nvvm_commit : Intrinsic<[], []>;
def COMMIT : Op<(outs), (ins), "cp.async.bulk.commit_group;", [(int_nvvm_commit)]>, Requires<[%s]>;
"""
)
WITH_CONSTANT = """
def chosen : ImmLeaf<i32, [{ return %s; }]>;
def ADD : Op<(outs W:$d), (ins W:$a, i32imm:$b), "add.s32 $d, $a, $b;",
             [(set i32:$d, (add W:$a, chosen:$b))]>;
"""
HEADER = Header("sm_90", 80)


def witnesses(folder, text):
    found = verify(describe(folder, text), None)
    return {
        subject.name: witness for subject, witness in zip(found.subjects, found.witnesses, strict=True)
    }, found.findings


def test_a_constant_is_found_by_running_the_predicate(tmp_path):
    found, findings = witnesses(tmp_path, WITH_CONSTANT % "Imm > 4000 && Imm % 2 == 1")
    assert not findings
    assert "add i32 %a0, 2147483647" in found["ADD"].text


def test_a_constant_is_taken_from_the_predicate(tmp_path):
    found, _ = witnesses(tmp_path, WITH_CONSTANT % "Imm == 0x1234")
    assert "add i32 %a0, 4660" in found["ADD"].text


def test_a_predicate_that_nothing_meets_is_named(tmp_path):
    found, (finding,) = witnesses(tmp_path, WITH_CONSTANT % "Imm != Imm")
    assert found == {"ADD": None}
    assert finding.message == "no witness for ADD: no likely value meets the predicates of chosen:$b"


def test_a_pattern_that_never_wins_has_no_witness(tmp_path):
    twin = 'def TWIN : Op<(outs), (ins), "twin;", [(int_nvvm_commit)]>, Requires<[Sm<90>]>;'
    found, (finding,) = witnesses(tmp_path, COMMIT % "Sm<80>" + twin)
    assert found["COMMIT"] and not found["TWIN"]
    assert finding.message == "no witness for TWIN: its IR is selected as COMMIT"


def test_a_pattern_that_wins_only_on_older_targets_has_one(tmp_path):
    fallback = 'def OLD : Op<(outs), (ins), "old;", [(int_nvvm_commit)]>;'
    found, findings = witnesses(tmp_path, COMMIT % "Sm<53>" + fallback)
    assert not findings
    assert found["OLD"].options.mcpu == "sm_52"


def test_a_commuted_form_is_not_counted(tmp_path):
    mad = """def MAD : Op<(outs W:$d), (ins W:$a, W:$b, W:$c), "mad.lo.s32 $d, $a, $b, $c;",
                          [(set i32:$d, (add W:$c, (mul W:$a, W:$b)))]>;"""
    found, findings = witnesses(tmp_path, mad)
    assert list(found) == ["MAD"] and not findings
    assert len(describe(tmp_path, mad).patterns("add")) > 1


@pytest.mark.usefixtures("ptxas")
@pytest.mark.parametrize(
    ("requires", "start", "end"),
    [
        (
            "Sm<80>, Ptx<80>",
            "rejects 'cp.async.bulk.commit_group' on sm_80",
            ".target sm_90 or higher [rejected]",
        ),
        ("Sm<90>", "rejects 'cp.async.bulk.commit_group' on sm_90 with PTX 7.8", "8.0 or later [rejected]"),
        ("Sm<100>", "accepts 'cp.async.bulk.commit_group' on sm_90 with PTX 8.8 and sm_90a", "[refused]"),
        ("Sm<90>, Ptx<81>", "accepts 'cp.async.bulk.commit_group' on sm_90 with PTX 8.0", "[refused]"),
    ],
)
def test_a_wrong_predicate_is_found(tmp_path, report, requires, start, end):
    (message,) = report("verify", "--td", write(tmp_path, COMMIT % requires))["messages"]
    assert message.startswith(f"ptxas {start}") and message.endswith(end)


@pytest.mark.usefixtures("ptxas")
def test_the_right_predicates_pass(tmp_path, report):
    found = report("verify", "--td", write(tmp_path, COMMIT % "Sm<90>, Ptx<80>"))
    assert found["messages"] == [] and found["edges"]["checked"] > 2


@pytest.mark.usefixtures("ptxas")
def test_a_processor_that_ptxas_lacks_is_not_passed(tmp_path, report):
    found = report("verify", "--td", write(tmp_path, WITH_CONSTANT % "true"))
    assert found["messages"] == [] and found["edges"]["not_checked"]["sm_20"] == 1


@pytest.mark.usefixtures("ptxas")
def test_a_constant_that_ptx_forbids_is_no_finding(tmp_path, report):
    text = """
    def int_nvvm_sync : Intrinsic<[], [Word]>;
    def SYNC : Op<(outs), (ins i32imm:$n), "bar.sync 0, $n;", [(int_nvvm_sync imm:$n)]>;
    """
    found = report("verify", "--td", write(tmp_path, text), "--list")
    assert found["messages"] == []
    assert "(i32 32)" in found["witnesses"][0]["ir"]  # A barrier counts whole warps.


def test_each_error_in_a_batch_goes_to_its_own_piece(ptxas):
    bodies = ["ret;", "add.u32 ,,;", "ret;", "jump.high;", "fence.proxy.async;"]
    pieces = [
        Piece(HEADER, f".visible .func witness()\n{{\n// {at}\n{each}\n}}\n")
        for at, each in enumerate(bodies)
    ]
    found = Ptxas(ptxas).assemble(pieces, generate=True)
    assert [{each.line for each in found[piece]} for piece in pieces] == [
        set(),
        {bodies[1]},
        set(),
        {bodies[3]},
        set(),
    ]


@pytest.mark.usefixtures("ptxas")
def test_a_finding_is_saved_with_the_flags_that_show_it(tmp_path, report):
    saved = tmp_path / "saved"
    report("verify", "--td", write(tmp_path, COMMIT % "Sm<100>"), "--save", saved)
    assert [each.name for each in saved.iterdir()] == ["refused-commit.ll"]
    assert "-mcpu=sm_90 -mattr=+ptx88" in (saved / "refused-commit.ll").read_text()


def test_every_witness_can_be_saved_and_run(tmp_path, nvisel, capsys):
    assert main(["verify", "--no-ptxas", "--only", "^abs$", "--list", "--save", str(tmp_path)]) == 0
    assert "witnesses: 3 of 3 patterns" in capsys.readouterr().out
    assert sorted(each.name for each in tmp_path.iterdir()) == ["abs_s16.ll", "abs_s32.ll", "abs_s64.ll"]
    done = nvisel("lit", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_text_shows_the_place_and_the_witness(tmp_path, capsys, ptxas):
    assert main(["verify", "--td", str(write(tmp_path, COMMIT % "Sm<90>")), "-I", str(HERE)]) == 1
    text = capsys.readouterr().out
    assert "toy.td:7:5: error: ptxas rejects" in text and "call void @llvm.nvvm.commit()" in text
    assert text.endswith("1 error and no warnings\n")


def test_an_unreadable_pattern_is_an_error(tmp_path, report):
    text = 'def BAD : Op<(outs W:$d), (ins X:$a), "bad;", [(set i32:$d, (add X:$a, X:$a))]>;'
    (message,) = report("verify", "--no-ptxas", "--td", write(tmp_path, text))["messages"]
    assert message.endswith("[invalid]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--no-ptxas", "--only", "("], "'(' is not a regular expression"),
        (["--no-ptxas", "--only", "nothing"], "no intrinsic, node or instruction matches 'nothing'"),
        (["--no-ptxas", "--llc", "no-such-llc"], "cannot find the program 'no-such-llc'"),
        (["--no-ptxas", "--llc", "true"], "is not an llc for NVPTX"),
        ([], "or give --no-ptxas"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, failure, arguments, message):
    monkeypatch.setenv("LLVM_PTXAS_EXECUTABLE", str(tmp_path / "absent"))
    assert message in failure("verify", "--td", write(tmp_path, COMMIT % ""), *arguments)
