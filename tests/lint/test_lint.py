"""Each check finds its fault, and stays silent on the nearest sound description."""

import json

import pytest
from target.toy import HERE, describe, write

from nvisel.cli import main
from nvisel.target.loading import load_description
from nvisel.tools.lint import CHECKS, lint

COMMIT = """
def int_nvvm_commit : Intrinsic<[], []>;
class Commit<list<Predicate> all> : Op<(outs), (ins), "commit;", [(int_nvvm_commit)]>, Requires<all>;
def Fast : Predicate<"useFast()">;
def Slow : Predicate<"!(useFast())">;
"""
WAIT = "def int_nvvm_wait : Intrinsic<[], [Word], [%s]>;"
WAIT_FOR = 'def WAIT : Op<(outs), (ins i32imm:$n), "wait $n;", [(int_nvvm_wait %s:$n)]>;'
TWO = 'class Two<dag source> : Op<(outs W:$d), (ins W:$a, W:$b), "op $d, $a, $b;", [(set i32:$d, source)]>;'
COPY = """
def int_nvvm_copy : Intrinsic<[], [Word, Word, Flag, Flag], [ImmArg<2>, ImmArg<3>]>;
class Copy<int masked, int hinted, string asm>
    : Op<(outs), (ins W:$mask, W:$hint), asm, [(int_nvvm_copy W:$mask, W:$hint, masked, hinted)]>;
def PLAIN : Copy<0, 0, "copy;">;
def MASKED : Copy<-1, 0, "copy $mask;">;
def BOTH : Copy<-1, -1, "copy $mask, $hint;">;
"""
ARRIVE = """
def int_nvvm_arrive : Intrinsic<[], [SharedPointer]>;
class Arrive<RegisterClass width> : Op<(outs), (ins width:$p), "arrive [$p];", [(int_nvvm_arrive width:$p)]>;
def WIDE : Arrive<X>;
"""
TOUCH = """
def int_nvvm_touch : Intrinsic<[], [AnyPointer]>;
multiclass Touch<int space> {
  defvar test = "return cast<MemSDNode>(N)->getAddressSpace() == " # space # ";";
  defvar touch = PatFrag<(ops node:$p), (int_nvvm_touch node:$p), test>;
  def _32 : Op<(outs), (ins W:$p), "touch [$p];", [(touch W:$p)]>;
  def _64 : Op<(outs), (ins X:$p), "touch [$p];", [(touch X:$p)]>;
}
"""
SWAP = """
def swap : PatFrag<(ops node:$p, node:$v), (atomic_swap node:$p, node:$v)> { let AddressSpaces = %s; }
def SWAP : Op<(outs W:$d), (ins X:$p, W:$v), "swap $d, [$p], $v;", [(set i32:$d, (swap X:$p, W:$v))]>;
"""
WORD = """
class FlagField<string name, int low, int width, list<string> values> {
  string Name = name; int Low = low; int Width = width; list<string> Values = values;
}
class FlagWord { Intrinsic Op = int_nvvm_wait; int Argument = 0; list<FlagField> Fields; }
def : FlagWord { let Fields = [FlagField<"Hint", 0, 1, []>, FlagField<"Mode", 2, 3, ["fast", "slow"]>]; }
foreach word = [0, 1, 4] in def WAIT#word : Op<(outs), (ins), "wait;", [(int_nvvm_wait word)]>;
"""

CASES = {
    "implied predicate": (
        COMMIT
        + "let AddedComplexity = 1 in def OLD : Commit<[AtLeast<80>]>; def NEW : Commit<[AtLeast<90>]>;",
        "shadowed: NEW can never be chosen: OLD outranks it (complexity 9 against 8),"
        " and sm >= 90 implies sm >= 80",
    ),
    "newer first": (
        COMMIT
        + "let AddedComplexity = 1 in def NEW : Commit<[AtLeast<90>]>; def OLD : Commit<[AtLeast<80>]>;",
    ),
    "two ranges between them": (
        COMMIT + "def A : Commit<[Below<80>]>; def B : Commit<[AtLeast<80>]>; def C : Commit<[]>;",
        "shadowed: C can never be chosen: A and B outrank it, and one of them always applies",
    ),
    "an option and its negation": (
        COMMIT + "def A : Commit<[Fast]>; def B : Commit<[Slow]>; def C : Commit<[AtLeast<70>]>;",
        "shadowed: C can never be chosen: A and B outrank it, and one of them always applies",
    ),
    "a commuted duplicate": (
        TWO + "def A : Two<(mul (sub W:$a, 1), W:$b)>;"
        "let CodeSize = 4 in def B : Two<(mul (sub W:$a, 1), W:$b)>;",
        "shadowed: B can never be chosen: A outranks it (a cheaper result)",
    ),
    "a constant on the left": (
        'def A : Op<(outs W:$d), (ins W:$a), "op $d, $a;", [(set i32:$d, (add 1, W:$a))]>;',
        "shadowed: (add:i32 1, W:$a) never matches: a constant is always the last commutative operand",
    ),
    "tie of sources": (
        TWO + "def A : Two<(sub (mul W:$a, W:$a), W:$b)>; def B : Two<(sub W:$a, (mul W:$b, W:$b))>;",
        "tie: B ties with A, which wins only because it comes first",
    ),
    "tie of predicates": (
        COMMIT + "def A : Commit<[Below<90>]>; def B : Commit<[AtLeast<80>]>;",
        "tie: B ties with A, which wins only because it comes first",
    ),
    "no tie across a boundary": (COMMIT + "def A : Commit<[Below<90>]>; def B : Commit<[AtLeast<90>]>;",),
    "imm for an immarg": (
        WAIT % "ImmArg<0>" + WAIT_FOR % "imm",
        "immarg: argument 0 of llvm.nvvm.wait is immarg, so 'imm' never matches imm:$n; use 'timm'",
    ),
    "timm for a register": (
        WAIT % "" + WAIT_FOR % "timm",
        "immarg: argument 0 of llvm.nvvm.wait is not immarg, so 'timm' never matches timm:$n; use 'imm'",
    ),
    "timm for an immarg": (WAIT % "ImmArg<0>" + WAIT_FOR % "timm",),
    "only constants": (
        WAIT % "" + WAIT_FOR % "imm",
        "hole: nothing selects llvm.nvvm.wait with a variable as argument 0",
    ),
    "part of a range": (
        WAIT % "ImmArg<0>, Range<0, 0, 4>"
        + 'def low : ImmLeaf<i32, "return Imm < 3;", timm>;'
        + WAIT_FOR % "low",
        "hole: nothing selects llvm.nvvm.wait with argument 0 = 3",
    ),
    "outside the range": (
        WAIT % "ImmArg<0>, Range<0, 0, 4>" + 'def W4 : Op<(outs), (ins), "wait;", [(int_nvvm_wait 4)]>;',
        "literal: 4 never matches argument 0 of llvm.nvvm.wait, which is in [0, 4)",
    ),
    "a packed word": (
        WAIT % "ImmArg<0>" + WORD,
        "hole: nothing selects llvm.nvvm.wait with Hint = on and Mode = slow",
    ),
    "no pattern": (WAIT % "", "hole: nothing selects llvm.nvvm.wait"),
    "every flag": (COPY + 'def HINTED : Copy<0, -1, "copy $hint;">;',),
    "a missing combination": (
        COPY,
        "hole: nothing selects llvm.nvvm.copy with argument 2 = false and argument 3 = true",
    ),
    "true as 1": (
        COPY + 'def HINTED : Copy<0, 1, "copy $hint;">;',
        "literal: 1 never matches argument 3 of llvm.nvvm.copy, which is i1: a true i1 is -1",
    ),
    "a forgotten operand": (
        COPY + 'def HINTED : Copy<0, -1, "copy;">;',
        "unprinted: the asm string of HINTED never prints $hint, to which a pattern gives a live value",
    ),
    "a forgotten result": (
        'def A : Op<(outs W:$d), (ins), "op;">;',
        "unprinted: the asm string of A never prints $d, its result",
    ),
    "an unknown operand": (
        'def A : Op<(outs W:$d), (ins), "op $e;">;',
        "asm: the asm string of A uses '$e', which is not one of its operands",
    ),
    "one width": (ARRIVE, "hole: nothing selects llvm.nvvm.arrive with 32-bit pointers (--nvptx-short-ptr)"),
    "both widths": (ARRIVE + "def NARROW : Arrive<W>;",),
    "a missing space": (
        TOUCH + "defm GENERIC : Touch<0>; defm SHARED : Touch<3>;",
        "hole: nothing selects llvm.nvvm.touch with a pointer to the global address space",
    ),
    "the usual spaces": (TOUCH + "foreach n = [0, 1, 3] in defm TOUCH#n : Touch<n>;",),
    "an atomic's missing space": (
        SWAP % [0, 1],
        "hole: nothing selects atomic_swap of i32 in the shared address space",
    ),
    "an atomic's usual spaces": (SWAP % [0, 1, 3],),
    "contradictory predicates": (
        COMMIT + "def A : Commit<[AtLeast<90>, Fast, Below<80>]>;",
        "unmet: no processor meets the predicates of A: 'Subtarget->getSmVersion() >= 90' and"
        " 'Subtarget->getSmVersion() < 80' can never hold together",
    ),
    "a type contradiction": (
        WAIT % "" + 'def A : Op<(outs), (ins X:$n), "wait $n;", [(int_nvvm_wait X:$n)]>;',
        "invalid: type contradiction: $n is i64 (class X), but argument 0 of llvm.nvvm.wait is i32",
    ),
}
OPTIONAL_CASES = {
    "ordered": (
        COMMIT + "def NEW : Commit<[AtLeast<90>]>; def OLD : Commit<[AtLeast<80>]>;",
        "OLD ties with NEW, which wins only because it comes first",
    ),
    "nvptx32": (
        ARRIVE.replace("SharedPointer", "LLVMQualPointerType<1>"),
        "nothing selects llvm.nvvm.arrive with 32-bit pointers (nvptx)",
    ),
    "unguarded": (
        WAIT % "" + 'def A : Op<(outs), (ins W:$n), "wait $n;">, Requires<[AtLeast<90>]>;'
        "def : Pat<(int_nvvm_wait i32:$n), (A $n)>, Requires<[AtLeast<89>]>;",
        "this pattern can emit A where its Requires fails, as on sm_89 with PTX 7.8",
    ),
}


def by_default(description):
    return [f"{each.check}: {each.message}" for each in lint(description) if CHECKS[each.check].is_default]


@pytest.mark.parametrize("name", CASES)
def test_default_checks(tmp_path, name):
    text, *expected = CASES[name]
    assert by_default(describe(tmp_path, text)) == expected


@pytest.mark.parametrize("check", OPTIONAL_CASES)
def test_optional_checks(tmp_path, capsys, check):
    text, message = OPTIONAL_CASES[check]
    command = ["lint", "--td", str(write(tmp_path, text)), "-I", str(HERE)]
    assert main(command) == 0
    assert capsys.readouterr().out.startswith("no errors and no warnings")
    for flags in (["--enable", check], ["--all"]):
        assert main(command + flags) == 0
        assert f"warning: {message} [{check}]" in capsys.readouterr().out


def test_one_line_is_one_finding_and_an_error_fails(tmp_path, capsys):
    path = write(tmp_path, 'foreach n = 1...6 in\n  def A#n : Op<(outs), (ins), "op $x;">;')
    command = ["lint", "--td", str(path), "-I", str(HERE)]
    assert main(command) == 1
    lines = capsys.readouterr().out.splitlines()
    assert (
        lines[0]
        == f"{path}:3:7: error: the asm string of A1 uses '$x', which is not one of its operands [asm]"
    )
    assert lines[-2:] == [
        "nvisel: note: 5 more from this line: A2, A3, A4 and 2 others",
        "1 error and no warnings in no patterns",
    ]
    assert main([*command, "--format", "json"]) == 1
    document = json.loads(capsys.readouterr().out)
    (finding,) = document["findings"]
    assert (document["errors"], finding["check"], finding["line"], len(finding["instances"])) == (
        1,
        "asm",
        3,
        6,
    )
    assert main([*command, "--disable", "asm"]) == 0


def test_the_built_in_target_is_clean():
    assert by_default(load_description()) == []
