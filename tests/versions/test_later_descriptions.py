"""The built-in target, edited into the forms that LLVM's description took after release 21.

The expected PTX is what llc 22 prints, or follows from the PTX ISA where a form is later than that.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from nvisel import NotModelledError, NviselError, Options, compile_file, compile_ir, load_description
from nvisel.tools.lint.targets import TargetSpace

SM_90 = Options(mcpu="sm_90")
LOWERING = Path(__file__).parent.parent / "lowering"

HINTS = """
def UsedBytesMask : Operand<i32, "printUsedBytesMaskPragma">;
def EvictionAndPrefetchHint : Operand<i32, "printHint">;
def CachePolicy : Operand<i64, "printPolicy">;
def LdStCode : Operand<i32, "printAtomicCode">;
"""
PRINTERS = """
void printUsedBytesMaskPragma(const MCInst *MI, int At, raw_ostream &O) { flag(MI, At, O, 0, ""); }
void printHint(const MCInst *MI, int At, raw_ostream &O, StringRef Level) { flag(MI, At, O, -1, Level); }
void printPolicy(const MCInst *MI, int At, raw_ostream &O) { if (MI->getOperand(At).getReg()) O << "?"; }
void printNegatedPredicate(const MCInst *MI, int At, raw_ostream &O) { flag(MI, At, O, -1, "!"); }
void printRegisterOrSinkSymbol(const MCInst *MI, int At, raw_ostream &O) { printOperand(MI, At, O); }
};"""
LOWERED = """
  setOperationAction(ISD::BSWAP, {MVT::i32, MVT::i64, MVT::v2i16}, Custom);
  setOperationAction(ISD::ABS, Integers, Expand);
  if (STI.hasF32x2Instructions())
    addRegisterClass(MVT::v2f32, &NVPTX::B64RegClass);
  setTargetDAGCombine("""
LATER_FORMS = [
    ("NVPTXInstPrinter.cpp", r"\};\n\Z", lambda _: PRINTERS),
    ("NVPTXISelLowering.cpp", r"MVT::f64, MVT::v2f32\}\)\n", "MVT::f64})\n"),
    ("NVPTXISelLowering.cpp", r"setTargetDAGCombine\(", lambda _: LOWERED),
    ("Memory.td", r"def LdStCode .*", HINTS),
    ("Memory.td", r"defm : Access<type, lanes>;", "defvar unused = 0;"),
    ("Memory.td", r"fromWidth, ADDR:\$\w+",
     r"\g<0>, UsedBytesMask:$u, EvictionAndPrefetchHint:$e, CachePolicy:$c"),
    ("Memory.td", r'"ld(\.global\.nc)?" #', r'"${u}ld\1${e:l1}${c}" #'),
    ("Memory.td", r"Operand<Any>", 'Operand<Any, "printRegisterOrSinkSymbol">'),
    ("Call.td", r"def (LoadParamMem|StoreParam)", r"def Unused\1"),
    ("Move.td", r"def I?MOV(\d+)r", r"def MOV_B\1_r"),
    ("Move.td", r'IMOV # registers.Size # "r"', 'MOV_B # registers.Size # "_r"'),
    ("Move.td", r"def : Pat<\(bswap[^;]*;", "defvar unused = 0;"),
    ("Bitwise.td", r"def : Pat<\(bswap[^;]*;", ""),
    ("Branch.td", r",\s*\[\(table_.*\)\]>", ">"),
    ("Branch.td", r"def Block ", 'def Negated : OperandWithDefaultOps<i1, (ops (i1 0))> {\n'
     'let PrintMethod = "printNegatedPredicate"; }\n\\g<0>'),
    ("Branch.td", r'\$target\), "@\$a', '$target, Negated:$not), "@${not}$a'),
    ("Operands.td", r"i64, v2f32", "i64, v2i32, v2f32"),
    ("Tcgen05.td", r"def v # count", "if !ne(count, 2) then \\g<0>"),
    ("Operands.td", r"def B1 ", "def v2i32 : VectorOf<2, i32>;\n\\g<0>"),
    ("Integer.td", r"\(abs type", "(abs_min_poison type"),
    ("Nodes.td", r'\["abs", ', '["abs", "abs_min_poison", '),
    ("NVPTXAsmPrinter.cpp", r"\Z", "bool isUnused() { return MRI->use_empty(VR) && MRI->def_empty(VR); }"),
    ("NVPTX.td", r"\Z", 'def ATOM_CAS_B128 : Instruction<(outs), (ins), "">;'),
]  # fmt: skip

FEATURE_BITS = """
class Bit<string name, string member, string value, list<SubtargetFeature> implied>
    : SubtargetFeature<name, member, value>, Predicate<"Subtarget->hasFeature(NVPTX::" # NAME # ")"> {
  let Implies = implied;
}
def PTX70 : Bit<"ptx70", "PTXVersion", "70", []>;
def PTX78 : Bit<"ptx78", "PTXVersion", "78", [PTX70]>;
def PTX90 : Bit<"ptx90", "PTXVersion", "90", [PTX78]>;
def SM80 : Bit<"sm_80", "HasArchitecture", "true", []>;
def SM90 : Bit<"sm_90", "HasArchitecture", "true", [SM80]>;
foreach chip = [SM80, SM90] in def : Processor<chip.Name, [chip]>;
class hasSM"""


def edited(root, folder, edits):
    shutil.copytree(root / "td", folder / "td")
    (folder / "td" / "NVPTXAsmPrinter.cpp").touch()
    for name, pattern, replacement in edits:
        path = folder / "td" / name
        text, count = re.subn(pattern, replacement, path.read_text())
        assert count, f"{name} has no {pattern}"
        path.write_text(text)
    return load_description(folder / "td" / "NVPTX.td")


@pytest.fixture(scope="module")
def later(root, tmp_path_factory):
    return edited(root, tmp_path_factory.mktemp("later"), LATER_FORMS)


@pytest.fixture(scope="module")
def by_bits(root, tmp_path_factory):
    edits = [
        ("Processors.td", r"(?s)foreach version.*?class hasSM", lambda _: FEATURE_BITS),
        ("Barrier.td", r"lanes\)>, Since<30, 60>", "lanes)>, Requires<[SM90, PTX78]>"),
        ("NVPTXSubtarget.h", r"return FullSmVersion / 10;", "return NVPTX::getSmVersion(Arch) / 10;"),
        ("NVPTXSubtarget.h", "public:", "StringRef getTargetName() { return NVPTX::getArchName(Arch); }"),
    ]  # fmt: skip
    return edited(root, tmp_path_factory.mktemp("bits"), edits)


def code(text, description=None, options=SM_90):
    """The statements of the last function."""
    ptx = compile_ir(text, description, options).ptx
    lines = [" ".join(line.partition("//")[0].split()) for line in ptx[ptx.rindex("\n{") :].splitlines()]
    return [line for line in lines[2:-1] if line and not line.startswith(".reg")]


def test_a_side_clue_does_not_change_the_release(root, tmp_path):
    clues = [
        ("Move.td", r"\Z", 'def MOV_B32_r : Move<"u32", B32, B32>;'),
        ("NVPTXAsmPrinter.cpp", r"\Z", "// MRI->def_empty(VR)\n/*\n def_empty */"),
    ]
    kernels = LOWERING / "kernels.ll"
    changed = compile_file(kernels, edited(root, tmp_path, clues), SM_90)
    assert changed.ptx == compile_file(kernels, options=SM_90).ptx


def test_hint_operands_print_as_nothing(later):
    text = """define void @f(ptr addrspace(1) %p, ptr %q) {
      %v = load <4 x i32>, ptr addrspace(1) %p, !invariant.load !{}
      store volatile <4 x i32> %v, ptr %q
      ret void
    }"""
    assert code(text, later) == [
        "ld.param.b64 %rd1, [f_param_0];",
        "ld.global.nc.v4.b32 {%r1, %r2, %r3, %r4}, [%rd1];",
        "ld.param.b64 %rd2, [f_param_1];",
        "st.volatile.v4.b32 [%rd2], {%r1, %r2, %r3, %r4};",
        "ret;",
    ]


def test_a_call_moves_its_parameters_by_ordinary_stores_and_loads(later):
    text = """declare i32 @g(i32, i8)
    define i32 @f(i32 %a) {
      %r = call i32 @g(i32 %a, i8 3)
      ret i32 %r
    }"""
    assert code(text, later) == [
        "ld.param.b32 %r1, [f_param_0];",
        "{",
        *(f".param .b32 {name};" for name in ("param0", "param1", "retval0")),
        "st.param.b32 [param0], %r1;",
        "st.param.b32 [param1], 3;",
        "call.uni (retval0), g, (param0, param1);",
        "ld.param.b32 %r2, [retval0];",
        "}",
        "st.param.b32 [func_retval0], %r2;",
        "ret;",
    ]


def test_a_byval_argument_is_read_at_its_own_alignment(later):
    text = """define internal void @g(ptr byval([4 x i32]) align 4 %s) { ret void }
    define void @f(ptr %p) {
      call void @g(ptr byval([4 x i32]) align 4 %p)
      ret void
    }"""
    lines = code(text, later)
    assert ".param .align 16 .b8 param0[16];" in lines
    assert [line.split()[0] for line in lines if "[%rd" in line] == ["ld.b32"] * 4


def test_pairs_of_floats_are_packed_only_for_f32x2_arithmetic(later):
    text = "define <2 x float> @f(<2 x float> %a) { ret <2 x float> %a }"
    assert code(text, later)[0] == "ld.param.v2.b32 {%r1, %r2}, [f_param_0];"
    assert code(text, later, Options(mcpu="sm_100"))[0] == "ld.param.b64 %rd1, [f_param_0];"


def test_an_atomic_of_128_bits_names_the_method_that_it_needs(later):
    text = "define void @f(ptr %p) {\n%r = atomicrmw xchg ptr %p, i128 0 monotonic\nret void\n}"
    with pytest.raises(NotModelledError, match=r"not modelled: .*hasAtomSwap128"):
        code(text, later)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("llvm.bswap(i32 %a)", ["prmt.b32 %r2, %r1, 0, 0x123U;"]),
        ("llvm.abs(i32 %a, i1 true)", ["abs.s32 %r2, %r1;"]),
        ("llvm.abs(i32 %a, i1 false)", ["neg.s32 %r2, %r1;", "max.s32 %r3, %r1, %r2;"]),
    ],
)
def test_what_lost_its_pattern_is_lowered(later, call, expected):
    assert code(f"define i32 @f(i32 %a) {{\n%r = call i32 @{call}\nret i32 %r\n}}", later)[1:-2] == expected


def test_copies_branches_and_jump_tables_differ_only_in_register_numbers(later):
    cases = range(6)
    text = f"""define i32 @f(i32 %a, ptr %p) {{
      switch i32 %a, label %end [{" ".join(f"i32 {n}, label %c{n}" for n in cases)}]
      {" ".join(f"c{n}: store volatile i32 {n}, ptr %p br label %end" for n in cases)}
    end:
      %r = phi i32 [%a, %0], {", ".join(f"[{7 * n}, %c{n}]" for n in cases)}
      ret i32 %r
    }}"""
    ours, built_in = "\n".join(code(text, later)), "\n".join(code(text))
    assert "brx.idx" in ours
    assert re.sub(r"%[a-z]+\d+", "%", ours) == re.sub(r"%[a-z]+\d+", "%", built_in)
    numbers = {int(number) for number in re.findall(r"%r(\d+)", ours)}
    assert numbers == set(range(1, len(numbers) + 1))


@pytest.mark.parametrize("name", ["calls.ll", "memory.ll", "kernels.ll"])
def test_whole_programs_assemble(later, ptxas, name, tmp_path):
    options = Options(mcpu="sm_80", mattr="+ptx80")
    (tmp_path / "out.ptx").write_text(compile_file(LOWERING / name, later, options).ptx)
    done = subprocess.run([ptxas, "-c", "-O0", "-arch=sm_80", "out.ptx"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


WARP_SYNC = "define void @f() {\ncall void @llvm.nvvm.bar.warp.sync(i32 1)\nret void\n}"


def test_a_feature_is_its_own_predicate(by_bits):
    assert ".version 7.8\n.target sm_90\n" in compile_ir(WARP_SYNC, by_bits, SM_90).ptx
    with pytest.raises(NviselError, match="-mcpu=sm_90"):
        code(WARP_SYNC, by_bits, Options(mcpu="sm_80"))


def test_a_ptx_version_below_the_processors_first_is_refused(by_bits):
    with pytest.raises(NviselError, match=r"sm_90 needs PTX 7\.8 or later, but -mattr asks for 7\.0"):
        code(WARP_SYNC, by_bits, Options(mcpu="sm_90", mattr="+ptx70"))


def test_a_default_processor_that_only_cpp_knows_is_not_guessed(by_bits):
    with pytest.raises(NotModelledError, match="this description's default processor"):
        code(WARP_SYNC, by_bits, Options())


def test_blocks_that_are_clusters(by_bits):
    text = """define ptx_kernel void @f() "nvvm.blocksareclusters" "nvvm.reqntid"="32" "nvvm.cluster_dim"="2"
    { ret void }"""
    ptx = compile_ir(text, by_bits, Options(mcpu="sm_90", mattr="+ptx90")).ptx
    assert ".reqntid 32\n.reqnctapercluster 2\n.blocksareclusters\n" in ptx
    with pytest.raises(NviselError, match=r"needs PTX 9\.0 or later"):
        code(text, by_bits)


def test_lint_tries_only_the_versions_that_a_processor_has(by_bits):
    assert TargetSpace(by_bits).everywhere.bit_count() == 3 + 2  # sm_80 from PTX 7.0, and sm_90 from 7.8.


def test_what_an_earlier_description_lacks_is_named_where_it_is_needed(root, tmp_path):
    edits = [
        ("Memory.td", r"defm : Access<type, lanes>;", "defvar unused = 0;"),
        ("Memory.td", "def ST # name", 'def ST # name # "_areg"'),
        ("NVPTXSubtarget.h", r"bool (hasF32x2Instructions|hasMemoryOrdering)", r"bool unused_\1"),
    ]
    earlier = edited(root, tmp_path, edits)
    assert code(WARP_SYNC, earlier) == ["bar.warp.sync 1;", "ret;"]
    with pytest.raises(NotModelledError, match=r"2:1: .*'store' in a description without ST_i32"):
        code("define i32 @f() {\nret i32 1\n}", earlier)
    with pytest.raises(NotModelledError, match=r"NVPTXSubtarget\.h:1:1: .*has no hasMemoryOrdering"):
        code("define void @f() {\nfence seq_cst\nret void\n}", earlier)
