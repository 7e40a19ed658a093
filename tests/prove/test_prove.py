"""The prover on patterns added to the built-in target. Each fault follows from LangRef or the PTX ISA."""

import json
import os
import re
import subprocess
import sys

import pytest

import nvisel
from nvisel.cli import main
from nvisel.diagnostics import Source
from nvisel.target.inventory import pattern_records
from nvisel.target.loading import builtin_target
from nvisel.tools.prove import prove

pytest.importorskip("z3")

TD = os.path.dirname(builtin_target())
RRR = "(outs B32:$d), (ins B32:$a, B32:$b)"
BULK = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"


def instruction(name, asm, source, operands=RRR):
    return f'let AddedComplexity = 99 in def {name} : Instruction<{operands}, "{asm}", [{source}]>;\n'


def binary(name, asm, dag, type="i32"):
    return instruction(name, asm, f"(set {type}:$d, {dag})")


def bulk(name, asm, flags="-1, -1"):
    call = "int_nvvm_cp_async_bulk_global_to_shared_cluster addr:$d, addr:$m, addr:$s, i32:$n, i16:$k, i64:$p"
    operands = "(outs), (ins ADDR:$d, ADDR:$m, ADDR:$s, B32:$n, B16:$k, B64:$p)"
    return instruction(name, asm, f"({call}, {flags})", operands)


def atomic(name, asm, node="atomic_load_max"):
    fragment = (
        f"def {name}_node : PatFrag<(ops node:$p, node:$b), ({node} node:$p, node:$b),"
        ' "return ChkMemSDNodeAddressSpace(N, llvm::ADDRESS_SPACE_GLOBAL);">;\n'
    )
    source = f"(set i32:$d, ({name}_node addr:$p, i32:$b))"
    return fragment + instruction(name, asm, source, "(outs B32:$d), (ins ADDR:$p, B32:$b)")


def scaled(name, bound):
    return f"""
    def {name}_small : ImmLeaf<i32, "return Imm >= 0 && Imm < {bound};">;
    def {name}_power : SDNodeXForm<imm, "return getI32Imm(uint64_t(1) << N->getZExtValue(), SDLoc(N));">;
    def {name} : Instruction<(outs B64:$d), (ins B32:$a, i32imm:$b), "mul.wide.s32 $d, $a, $b;">;
    let AddedComplexity = {99 - bound} in
      def : Pat<(shl (i64 (sext i32:$a)), {name}_small:$b), ({name} $a, ({name}_power $b))>;
    """


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """One file for all the tests, so that only its own statements are read again."""
    return tmp_path_factory.mktemp("prove") / "Mine.td"


@pytest.fixture
def command(path, capsys):
    def run(text, *arguments):
        path.write_text(f'include "NVPTX.td"\n{text}')
        status = main(["prove", "--td", str(path), "-I", TD, "--only", "^MINE", "-j1", *map(str, arguments)])
        output = capsys.readouterr()
        return status, output.out + output.err

    return run


@pytest.fixture
def result(path):
    def run(text, *meanings):
        path.write_text(f'include "NVPTX.td"\n{text}')
        description = nvisel.load_description(path, [TD])
        roots = [each for each in description.roots if re.search(rf"\({record_name(each)} ", text)]
        records = pattern_records(description, roots).items()
        mine = {name: each for name, each in records if "MINE" in each.first.result_text}
        (proof,) = prove(description, mine, 1, map(Source.read, meanings)).values()
        return proof.as_json()

    return run


def record_name(root):
    return {"any_extend": "anyext"}.get(root) or root.replace("llvm.", "int_").replace(".", "_")


RIGHT = {
    "another sign that does not count": binary("MINE", "add.u32 $d, $b, $a;", "(add i32:$a, i32:$b)"),
    "an oversized shift is poison": binary("MINE", "shf.l.wrap.b32 $d, 0, $a, $b;", "(shl i32:$a, i32:$b)"),
    "several instructions": binary(
        "MINE",
        "{{ .reg .b32 t; not.b32 t, $b; add.s32 t, t, 1; add.s32 $d, $a, t; }}",
        "(sub i32:$a, i32:$b)",
    ),
    "a NaN's payload is open": binary(
        "MINE", "fma.rn.f32 $d, $a, 0f3F800000, $b;", "(fadd f32:$a, f32:$b)", "f32"
    ),
    "anyext leaves bits open": instruction(
        "MINE", "cvt.s32.s16 $d, $a;", "(set i32:$d, (anyext i16:$a))", "(outs B32:$d), (ins B16:$a)"
    ),
    "a predicate's bound": scaled("MINE", 31),
    "modifiers in another order": bulk(
        "MINE", f"{BULK}.L2::cache_hint.multicast::cluster [$d], [$s], $n, [$m], $k, $p;"
    ),
    "a stronger atomic": atomic("MINE", "atom.acq_rel.sys.global.max.s32 $d, [$p], $b;"),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_pattern_is_not_refuted(result, case):
    assert result(RIGHT[case])["verdict"] in (("proved", "tested") if "payload" in case else ("proved",))


WRONG_VALUES = {
    "sign": binary("MINE", "max.u32 $d, $a, $b;", "(smax i32:$a, i32:$b)"),
    "operand order": binary("MINE", "sub.s32 $d, $b, $a;", "(sub i32:$a, i32:$b)"),
    "rounding": binary("MINE", "add.rz.f32 $d, $a, $b;", "(fadd f32:$a, f32:$b)", "f32"),
    "flushing": binary("MINE", "add.rn.ftz.f32 $d, $a, $b;", "(fadd f32:$a, f32:$b)", "f32"),
    "one input in four billion": binary(
        "MINE",
        "{{ .reg .pred p; setp.eq.b32 p, $a, 0x12345678; xor.b32 $d, $a, $b; @p mov.b32 $d, 0; }}",
        "(xor i32:$a, i32:$b)",
    ),
    "a predicate's bound": scaled("MINE", 32),
    "an atomic's sign": atomic("MINE", "atom.acq_rel.sys.global.max.u32 $d, [$p], $b;"),
}


@pytest.mark.parametrize("case", WRONG_VALUES)
def test_a_wrong_value_is_refuted_and_the_executor_confirms_it(result, case):
    found = result(WRONG_VALUES[case])
    assert (found["verdict"], found["reach"]) == ("refuted", "confirmed")
    assert found["expected"] != found["actual"] and found["inputs"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            bulk("MINE", f"{BULK}.multicast::cluster [$d], [$s], $n, [$m], $k;", "0, -1"),
            "it lacks the cache hint .L2::cache_hint; it has the multicast .multicast::cluster",
        ),
        (bulk("MINE", f"{BULK} [$s], [$d], $n, [$m];", "0, 0"), "the destination is "),
        (
            bulk(
                "MINE",
                "cp.async.bulk.global.shared::cluster.mbarrier::complete_tx::bytes [$d], [$s], $n, [$m];",
                "0, 0",
            ),
            "its destination is global, and must be shared::cluster",
        ),
        (atomic("MINE", "atom.sys.global.max.s32 $d, [$p], $b;"), "it is not acquire"),
        (
            atomic("MINE", "atom.acq_rel.cta.global.max.s32 $d, [$p], $b;"),
            "its scope is .cta, and must be .gpu",
        ),
        (
            atomic("MINE", "atom.acq_rel.sys.max.s32 $d, [$p], $b;"),
            "its state space is generic, and must be global",
        ),
        (
            binary("MINE", "div.full.f32 $d, $a, $b;", "(fdiv f32:$a, f32:$b)", "f32"),
            "div.full.f32 is approximate",
        ),
        (binary("MINE", "mul.f32 $d, $a, $b;", "(fmul f32:$a, f32:$b)", "f32"), "ptxas may fuse mul.f32"),
    ],
)
def test_a_wrong_effect_or_liberty_is_named(result, text, reason):
    found = result(text)
    assert (found["verdict"], found["reach"]) == ("refuted", "reached")
    assert reason in found["reason"]


def test_a_setting_that_a_predicate_sees_is_tried(result):
    wrong = binary("MINE", "add.rz.f32 $d, $a, $b;", "(fadd f32:$a, f32:$b)", "f32")
    found = result(f"let Predicates = [doF32FTZ] in {wrong}")
    assert found["verdict"] == "refuted" and "preserve-sign" in found["setting"]


def test_a_pattern_that_never_wins_says_so(result):
    assert result(WRONG_VALUES["sign"].replace("= 99", "= -9"))["reach"] == "shadowed"


def test_a_pattern_that_lowering_keeps_nodes_from_says_so(result):
    node = 'def saddsat : SDNode<"ISD::SADDSAT", SDTIntBinOp>;\n'
    found = result(node + binary("MINE", "add.s32 $d, $a, $b;", "(saddsat i32:$a, i32:$b)"))
    assert (found["verdict"], found["reach"]) == ("refuted", "unreached")


def test_an_unknown_instruction_is_unmodelled(result):
    found = result(binary("MINE", "vadd.s32.s32.s32 $d, $a, $b;", "(add i32:$a, i32:$b)"))
    assert found["verdict"] == "unmodelled" and "'vadd.s32.s32.s32'" in found["reason"]


def test_text_that_is_no_ptx_is_not_proved(result):
    found = result(binary("MINE", "add.s32 $d $a $b", "(add i32:$a, i32:$b)"))
    assert found["verdict"] == "unmodelled" and "which is not PTX" in found["reason"]


def test_json_gives_the_places_of_the_defm_chain(command, path):
    body = RIGHT["another sign that does not count"].replace("MINE", "_inner")
    status, output = command(f"multiclass Family {{\n{body}}}\ndefm MINE : Family;\n", "--format", "json")
    (found,) = json.loads(output)["results"]
    assert (status, found["verdict"], found["opcodes"]) == (0, "proved", ["MINE_inner"])
    assert found["places"] == [f"{path}:{line}" for line in (3, 5)]


def majority(table):
    declared = "def int_nvvm_majority : Intrinsic<[llvm_i32_ty], !listsplat(llvm_i32_ty, 3), [IntrNoMem]>;\n"
    source = "(set i32:$d, (int_nvvm_majority i32:$a, i32:$b, i32:$c))"
    operands = "(outs B32:$d), (ins B32:$a, B32:$b, B32:$c)"
    return declared + instruction("MINE", f"lop3.b32 $d, $a, $b, $c, {table};", source, operands)


MAJORITY = "majority(a, b, c) = (or (and $a, $b),\n   (and $c, (or $a, $b)))"
COMMENT = "// MEANS: " + MAJORITY.replace("\n", "\n//") + "\n"


def test_a_new_intrinsic_is_unmodelled_until_its_meaning_is_stated(result, tmp_path):
    assert result(majority(0xE8))["reason"] == "not modelled: the meaning of llvm.nvvm.majority"
    assert result(COMMENT + majority(0xE8))["verdict"] == "proved"
    assert result(COMMENT + majority(0xEA))["verdict"] == "refuted"
    (tmp_path / "mine.meanings").write_bytes(("\ufeff# Mine\n" + MAJORITY).replace("\n", "\r\n").encode())
    assert result(majority(0xE8), tmp_path / "mine.meanings")["verdict"] == "proved"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("majority = 1", "expected a meaning, such as"),
        ("majority(a, b, c) = (vote $a, $b)", "'vote' is no generic operation"),
        ("majority(a, b, c) = (and $a, $z)", "'$z' is neither a parameter nor a number"),
        ("majority(a, b, c) = (and $a)", "'and' takes 2 operands"),
        ("majority(a, b, c) = (and $a, $b", "a '(' is never closed"),
        ("majority(a, b, c) = and.b32 $a, $a, $b;", "nothing writes $result"),
        ("majority(a, b, c) = and.b32 $result, $a, $z;", "$z is neither a parameter nor a result"),
        ("majority(a, b, c) = <a:and|or>.b32 $result, $a, $b;", "nothing to put in '<a:and|or>'"),
    ],
)
def test_a_faulty_statement_is_an_error_at_its_line(result, statement, message):
    with pytest.raises(nvisel.NviselError, match=f"Mine.td:2:.*{re.escape(message)}"):
        result(f"// MEANS: {statement}\n{majority(0xE8)}")


def test_a_saved_test_fails_until_the_pattern_is_mended(command, result, path, tmp_path):
    def lit():
        arguments = ["lit", "--td", path, "-I", TD, tmp_path]
        return subprocess.run([sys.executable, "-m", "nvisel", *arguments], capture_output=True, text=True)

    status, output = command(WRONG_VALUES["sign"], "--save", tmp_path)
    assert status == 1 and "Mine.td:2:" in output and "max.u32 %result, %a, %b;" in output
    assert "FAIL: " in lit().stdout
    assert result(WRONG_VALUES["sign"].replace("u32", "s32"))["verdict"] == "proved"
    assert "PASS: " in lit().stdout


def test_choosing_nothing_is_no_pass(command):
    status, output = command("")
    assert status == 1 and "no pattern matches '^MINE'" in output
