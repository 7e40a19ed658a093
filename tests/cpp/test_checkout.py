"""A contributor's edits of C++. What a rebuilt llc would do follows from LLVM's source."""

import json
import os
import re
import shutil
import subprocess

import pytest

from nvisel import NotModelledError, NviselError, Options, compile_ir, load_description
from nvisel.cli import main as cli_main
from nvisel.cli.doctor import main as doctor_main
from nvisel.cpp.outline import outline
from nvisel.device.cpu.execution import call as run
from nvisel.target.code.drift import changes_between

LOWERING, SELECTOR = "NVPTXISelLowering.cpp", "NVPTXISelDAGToDAG.cpp"
SM_90 = Options(mcpu="sm_90", mattr="+ptx80")
AFTER_THE_ACTIONS = "  computeRegisterProperties("


class Files:
    """A copy of a description, whose edits are undone after each test."""

    def __init__(self, folder, arguments, load):
        self.folder, self.arguments, self.load = folder, arguments, load
        self.originals = {}

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text()
        assert old in text
        self.originals.setdefault(path, text)
        path.write_text(text.replace(old, new, 1))

    def restore(self):
        while self.originals:
            path, text = self.originals.popitem()
            path.write_text(text)

    def code(self, body, vt="i32"):
        """The mnemonics that compute %r from %a and %b."""
        text = f"define {vt} @f({vt} %a, {vt} %b, ptr %p) {{\n{body}\nret {vt} %r\n}}"
        ptx = compile_ir(text, self.load(), SM_90).ptx
        words = [line.split()[0] for line in ptx[ptx.index("\n{") :].splitlines() if line.endswith(";")]
        return [each for each in words if each[0] != "." and ".param" not in each and each != "ret;"]


@pytest.fixture(scope="module")
def copied_checkout(llvm_tree, tmp_path_factory):
    top = tmp_path_factory.mktemp("checkout")
    for part in ("cmake", "llvm/lib/Target/NVPTX", "llvm/lib/CodeGen/SelectionDAG"):
        shutil.copytree(llvm_tree / part, top / part)
    shutil.copy(llvm_tree / "llvm/lib/CodeGen/TargetLoweringBase.cpp", top / "llvm/lib/CodeGen")
    (top / "llvm/include").symlink_to(llvm_tree / "llvm/include")
    return Files(top / "llvm/lib/Target/NVPTX", ["--llvm", top], lambda: load_description(llvm=top))


@pytest.fixture
def checkout(copied_checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    yield copied_checkout
    copied_checkout.restore()


@pytest.fixture(scope="module")
def copied_target(root, tmp_path_factory):
    folder = shutil.copytree(root / "td", tmp_path_factory.mktemp("own") / "td")
    return Files(folder, ["--td", folder / "NVPTX.td"], lambda: load_description(folder / "NVPTX.td"))


@pytest.fixture
def own(copied_target):
    yield copied_target
    copied_target.restore()


def mark(files, statement):
    last = AFTER_THE_ACTIONS if "--llvm" in files.arguments else "  setTargetDAGCombine("
    files.edit(LOWERING, last, f"{statement};\n{last}")


@pytest.mark.parametrize(
    ("statement", "body", "expected"),
    [
        (
            "setOperationAction(ISD::SMIN, MVT::i32, Expand)",
            "call i32 @llvm.smin(i32 %a, i32 %b)",
            "setp.lt.s32 selp.b32",
        ),
        (
            "setOperationAction(ISD::ABS, MVT::i32, Expand)",
            "call i32 @llvm.abs(i32 %a, i1 0)",
            "neg.s32 max.s32",
        ),
        ("setOperationAction(ISD::UDIV, MVT::i32, Promote)", "udiv i32 %a, %b", "div.u64"),
        ("setOperationAction(ISD::SREM, MVT::i32, Expand)", "srem i32 %a, %b", "div.s32 mul.lo.s32 sub.s32"),
    ],
)
def test_the_built_in_target_states_its_legality(own, statement, body, expected):
    assert len(own.code(f"%r = {body}")) == 1
    mark(own, statement)
    assert [each for each in own.code(f"%r = {body}") if not each.startswith("cvt")] == expected.split()


@pytest.mark.parametrize(
    ("opcode", "call", "expected"),
    [
        ("CTPOP", "ctpop(i32 %a)", 13),
        ("CTLZ", "ctlz(i32 %a, i1 0)", 3),
        ("BSWAP", "bswap(i32 %a)", 0x7856_3412),
    ],
)
def test_an_expansion_computes_the_same(own, opcode, call, expected):
    mark(own, f"setOperationAction(ISD::{opcode}, MVT::i32, Expand)")
    ptx = compile_ir(
        f"define i32 @f(i32 %a) {{\n%r = call i32 @llvm.{call}\nret i32 %r\n}}", own.load(), SM_90
    ).ptx
    assert {"CTPOP": "popc", "CTLZ": "clz", "BSWAP": "prmt"}[opcode] not in ptx
    assert run(ptx, "f", [0x1234_5678]) == expected


def test_a_load_extension_can_be_expanded(own):
    body = "%v = load i16, ptr %p\n%r = sext i16 %v to i32"
    assert own.code(body) == ["ld.s16"]
    mark(own, "setLoadExtAction(ISD::SEXTLOAD, MVT::i32, MVT::i16, Expand)")
    assert own.code(body) == ["ld.b16", "cvt.s32.s16"]


def test_an_action_that_is_not_modelled_is_refused_with_its_line(own):
    mark(own, "setOperationAction(ISD::XOR, MVT::i32, Custom)")
    with pytest.raises(
        NotModelledError, match=r"(?s)what Custom makes of 'xor' on i32.*Lowering.cpp:\d+:1: note"
    ):
        own.code("%r = xor i32 %a, %b")


def test_a_type_in_another_register_class_is_refused(own):
    mark(own, "addRegisterClass(MVT::i16, &NVPTX::B32RegClass)")
    with pytest.raises(NotModelledError, match="i16 in the register class B32, when B16 is the first"):
        own.code("%r = add i32 %a, %b")


def test_explain_cites_the_line(own, nvisel):
    mark(
        own,
        "setOperationAction(ISD::FADD, MVT::f16, Promote);\nsetOperationAction(ISD::FADD, MVT::f32, Legal)",
    )
    line = (own.folder / LOWERING).read_text().partition("setOperationAction(ISD::FADD, MVT::f16")[0].count(
        "\n"
    ) + 1
    text = "define half @f(half %a) {\n%r = fadd half %a, %a\nret half %r\n}"
    shown = nvisel("explain", *own.arguments, "-mcpu=sm_90", "--format=json", "-", stdin=text)
    (function,) = json.loads(shown.stdout)["functions"]
    assert any(f"(Promote, by {LOWERING}:{line})" in step["detail"] for step in function["steps"])
    (legality,) = [each["legality"] for each in function["nodes"] if each["root"] == "fadd"]
    assert (legality["action"], legality["line"]) == ("Legal", line + 1)


def test_a_copy_without_its_cpp_gets_the_built_in_targets(own):
    expected = own.code("%r = fdiv half %a, %b", "half")
    for path in own.folder.glob("*.cpp"):
        own.originals[path] = path.read_text()
        path.unlink()
    assert own.code("%r = fdiv half %a, %b", "half") == expected
    assert "div.rn.f32" in expected


def test_a_file_that_includes_the_target_may_add_a_printer_and_a_hook(root, tmp_path):
    (tmp_path / "Mine.td").write_text(
        'include "NVPTX.td"\ndef Lane : Operand<i32, "printLane">;\n'
        "def int_nvvm_pick : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;\n"
        'def PICK : Instruction<(outs), (ins Lane:$n), "pick$n;", [(int_nvvm_pick timm:$n)]>,\n'
        '  Requires<[Predicate<"isExact()">]>;'
    )
    (tmp_path / "MineISelDAGToDAG.cpp").write_text(
        "bool NVPTXDAGToDAGISel::isExact() { return !useF32FTZ(); }"
    )
    (tmp_path / "MineInstPrinter.cpp").write_text(
        "void NVPTXInstPrinter::printLane(const MCInst *MI, int At, raw_ostream &O) {\n"
        "  O << '.' << char('x' + MI->getOperand(At).getImm()); }"
    )
    text = "define i32 @f() {\ncall void @llvm.nvvm.pick(i32 2)\nret i32 1\n}"
    assert "pick.z;" in compile_ir(text, load_description(tmp_path / "Mine.td", [root / "td"])).ptx


def test_a_printer_and_its_enumeration_are_followed(checkout):
    body = "%r = call float @llvm.nvvm.i2f.rz(i32 1)"
    assert "cvt.rz.f32.s32" in checkout.code(body, "float")
    checkout.edit("MCTargetDesc/NVPTXInstPrinter.cpp", '".rz"', '".rp"')
    assert "cvt.rp.f32.s32" in checkout.code(body, "float")
    checkout.edit("NVPTX.h", "  RZ,\n  RM,", "  RM,\n  RZ,")
    assert "cvt.rm.f32.s32" in checkout.code(body, "float")


def test_a_sparse_checkout_needs_only_the_targets_folder(checkout):
    folder = checkout.folder / "../../CodeGen"
    body = "%r = call i32 @llvm.uadd.sat(i32 %a, i32 %b)"
    expected, moved = checkout.code(body), folder.rename(folder.with_name("Elsewhere"))
    try:
        assert checkout.code(body) == expected == ["not.b32", "min.u32", "add.s32"]
    finally:
        moved.rename(folder)


def test_a_hook_is_followed(checkout):
    assert checkout.code("%r = fdiv float %a, %b", "float") == ["div.rn.f32"]
    checkout.edit(
        LOWERING, "return NVPTX::DivPrecisionLevel::IEEE754;", "return NVPTX::DivPrecisionLevel::Full;"
    )
    assert checkout.code("%r = fdiv float %a, %b", "float") == ["div.full.f32"]


def test_a_pattern_is_reached_only_where_its_node_is_legal(checkout):
    patterns = "".join(
        f'def TANH_{vt} : BasicNVPTXInst<(outs {registers}:$d), (ins {registers}:$a), "tanh.approx.{vt}", '
        f"[(set {vt}:$d, (ftanh {vt}:$a))]>;\n"
        for vt, registers in (("f16", "B16"), ("f32", "B32"))
    )
    checkout.edit(
        "NVPTXInstrInfo.td", 'include "NVPTXIntrinsics.td"', f'{patterns}include "NVPTXIntrinsics.td"'
    )
    single, half = (f"%r = call {vt} @llvm.tanh({vt} %a)" for vt in ("float", "half"))
    with pytest.raises(NviselError, match=r"(?s)no pattern sees it.*TargetLoweringBase\.cpp"):
        checkout.code(single, "float")
    mark(checkout, "setOperationAction(ISD::FTANH, MVT::f32, Legal)")
    assert checkout.code(half, "half") == ["cvt.f32.f16", "tanh.approx.f32", "cvt.rn.f16.f32"]
    mark(checkout, "setFP16OperationAction(ISD::FTANH, MVT::f16, Legal, Promote)")
    assert checkout.code(half, "half") == ["tanh.approx.f16"]


def test_any_function_of_the_math_library_can_be_given_an_instruction(checkout):
    pattern = 'def TAN : BasicNVPTXInst<(outs B32:$d), (ins B32:$a), "tan", [(set f32:$d, (ftan f32:$a))]>;'
    checkout.edit(
        "NVPTXInstrInfo.td", 'include "NVPTXIntrinsics.td"', f'{pattern}\ninclude "NVPTXIntrinsics.td"'
    )
    mark(checkout, "setOperationAction(ISD::FTAN, MVT::f32, Legal)")
    assert checkout.code("%r = call float @llvm.tan(float %a)", "float") == ["tan"]


def test_an_alignment_that_is_only_stored_need_not_be_constant(checkout):
    assert "ldu.global.b32" in checkout.code("%r = call i32 @llvm.nvvm.ldu.global.i(ptr %p, i32 %a)")


def test_an_intrinsic_touches_memory_only_by_its_case(checkout):
    body = "%r = call i32 @llvm.nvvm.atomic.add.gen.i.cta(ptr %p, i32 %a)"
    checkout.edit(
        "NVPTXInstrInfo.td",
        'include "NVPTXIntrinsics.td"',
        """include "NVPTXIntrinsics.td"
        def anywhere : PatFrag<(ops node:$p, node:$a), (int_nvvm_atomic_add_gen_i_cta node:$p, node:$a),
                               [{ return cast<MemSDNode>(N)->getAddressSpace() == 0; }]>;
        let AddedComplexity = 99 in
        def SUM : NVPTXInst<(outs B32:$d), (ins B64:$p, B32:$a), "sum $d;",
                            [(set i32:$d, (anywhere i64:$p, i32:$a))]>;""",
    )
    assert checkout.code(body) == ["sum"]
    checkout.edit(LOWERING, "case Intrinsic::nvvm_atomic_add_gen_i_cta:", "")
    with pytest.raises(NviselError, match="getTgtMemIntrinsic has no case for it"):
        checkout.code(body)


PLAIN = "%r = xor i32 %a, %b"
HAND_MODELLED = [
    (SELECTOR, "tryBFE", "%s = lshr i32 %a, 3\n%r = and i32 %s, 7", "i32"),
    (SELECTOR, "getFenceOp", f"fence seq_cst\n{PLAIN}", "i32"),
    (LOWERING, "PerformREMCombine", "%r = srem i32 %a, %b", "i32"),
    (LOWERING, "LowerFROUND32", "%r = call float @llvm.round(float %a)", "float"),
    (LOWERING, "LowerCall", "%r = call i32 @f(i32 %a, i32 %b, ptr %p)", "i32"),
    (LOWERING, "shouldExpandAtomicRMWInIR", "%r = atomicrmw add ptr %p, i32 %a monotonic", "i32"),
    ("../../CodeGen/SelectionDAG/DAGCombiner.cpp", "visitSUB", "%r = sub i32 %a, %b", "i32"),
]


def add_statement(files, name, function, statement="(void)1;"):
    """At the start of a function. Gives the line of its name."""
    text = (files.folder / name).read_text()
    definition = next(
        each
        for key, declared in outline(text)[0].items()
        for each in declared
        if key.rpartition("::")[2] == function and each[0] in ("function", "a template")
    )
    head = text[: text.index("{", definition[2]) + 1]
    files.edit(name, head, head + statement)
    return text.count("\n", 0, definition[2]) + 1


@pytest.mark.parametrize(
    ("file", "function", "body", "vt"), HAND_MODELLED, ids=[each[1] for each in HAND_MODELLED]
)
def test_only_what_goes_through_a_changed_function_is_refused(checkout, file, function, body, vt):
    checkout.code(body, vt)
    line = add_statement(checkout, file, function)
    with pytest.raises(NotModelledError, match=rf"{function} \({os.path.basename(file)}:{line}\)"):
        checkout.code(body, vt)
    assert checkout.code(PLAIN) == ["xor.b32"]


def test_comments_layout_and_unused_additions_change_nothing(checkout):
    add_statement(checkout, SELECTOR, "tryBFE", " /* why */ // and how\r\n\n\t")
    checkout.edit(SELECTOR, "#define DEBUG_TYPE", "static int unused() { return 1; }\n#define DEBUG_TYPE")
    checkout.edit("NVPTX.h", "  RC16,\n", "  RC16,\n  RC32,\n")
    assert checkout.code(HAND_MODELLED[0][2]) == ["bfe.u32"]


def test_a_new_case_concerns_its_own_node(checkout):
    checkout.edit(
        SELECTOR,
        "  case ISD::ADDRSPACECAST:",
        "  case ISD::SUB: return SelectSub(N);\n  case ISD::ADDRSPACECAST:",
    )
    with pytest.raises(NotModelledError, match=r"the case ISD::SUB of NVPTXDAGToDAGISel::Select.*has added"):
        checkout.code("%r = sub i32 %a, %b")
    assert checkout.code(PLAIN) == ["xor.b32"]


def test_a_case_that_is_taken_out_leaves_its_node_to_the_patterns(checkout):
    checkout.edit(SELECTOR, "  case ISD::AND:\n  case ISD::SRA:", "  case ISD::SRA:")
    assert checkout.code(HAND_MODELLED[0][2]) == ["shr.u32", "and.b32"]


def test_a_setting_of_the_constructor_is_not_ignored(checkout):
    checkout.edit(LOWERING, "addBypassSlowDiv(64, 32);", "")
    with pytest.raises(NotModelledError, match=r"addBypassSlowDiv.*has removed"):
        checkout.code("%r = udiv i64 %a, %b", "i64")
    assert checkout.code(PLAIN) == ["xor.b32"]


def test_a_patch_is_told_apart_by_who_models_it(checkout, llvm_tree):
    before = load_description(llvm=llvm_tree).code
    add_statement(checkout, SELECTOR, "tryBFE")
    add_statement(checkout, LOWERING, "useF32FTZ")
    add_statement(checkout, "NVPTXAliasAnalysis.cpp", "alias")
    models = {
        each.name.rpartition("::")[2]: each.model for each in changes_between(before, checkout.load().code)
    }
    assert models == {"tryBFE": "nvptx/stand_ins", "useF32FTZ": "interpreted", "alias": ""}


@pytest.mark.parametrize("revision", [[], ["HEAD"]])
def test_accepted_drift_leaves_only_later_edits(checkout, capsys, revision):
    def doctor(*arguments):
        return doctor_main([*map(str, checkout.arguments), *arguments]), capsys.readouterr().out

    def refused(*arguments):
        status, text = doctor("--format=json", *arguments)
        names = [each["name"] for each in json.loads(text)["differences"] if each["kind"] == "refused"]
        assert status == bool(names)
        return names

    line = add_statement(checkout, SELECTOR, "tryBFE")
    assert f"{SELECTOR}:{line}: NVPTXDAGToDAGISel::tryBFE is changed" in doctor()[1]
    if revision:
        commit = "-c user.name=n -c user.email=n@example.com commit -qm m"
        for command in ("init -q", "add llvm/lib/Target", commit):
            subprocess.run(["git", "-C", checkout.arguments[1], *command.split()], check=True)
    assert refused("--accept", *revision) == []
    add_statement(checkout, LOWERING, "PerformREMCombine")
    assert checkout.code(HAND_MODELLED[0][2]) == ["bfe.u32"]
    assert refused() == ["PerformREMCombine"]
    assert len(refused("--forget")) == 2


def test_doctor_on_the_built_in_target(nvisel):
    done = nvisel("doctor", env={**os.environ, "PATH": ""})
    assert (done.returncode, "FileCheck      not found" in done.stdout) == (0, True)
    assert "only a checkout has C++ to accept" in nvisel("doctor", "--accept").stderr


def test_an_older_tree_is_told_so_in_one_line(nvisel, tmp_path):
    (tmp_path / "llvm/lib/Target/NVPTX").mkdir(parents=True)
    (tmp_path / "llvm/lib/Target/NVPTX/NVPTX.td").write_text("")
    numbers = {"MAJOR": 18, "MINOR": 1, "PATCH": 8}
    (tmp_path / "llvm/CMakeLists.txt").write_text(
        "".join(f"  set(LLVM_VERSION_{k} {n})\n" for k, n in numbers.items())
    )
    done = nvisel("llc", "--llvm", tmp_path, "-")
    assert done.stderr == f"nvisel: error: '{tmp_path}' is LLVM 18; nvisel needs LLVM 21 or later\n"


def test_llcs_own_words_for_an_error_are_quoted_from_the_checkout(checkout, tmp_path, capsys):
    (path := tmp_path / "shared.ll").write_text("@tile = addrspace(3) global i32 1\n")

    def quoted():
        assert cli_main(["llc", *map(str, checkout.arguments), str(path), "-o", "-"]) == 1
        return next(line for line in capsys.readouterr().err.splitlines() if "llc stops here too" in line)

    assert re.search(r"NVPTXAsmPrinter.cpp:\d+:\d+: note: .* LLVM ERROR: .*'tile'.*\(3\)$", quoted())
    checkout.edit("NVPTXAsmPrinter.cpp", '"initial value of \'" +', '"no room " "for \'" +')
    assert "LLVM ERROR: no room for 'tile'" in quoted()
