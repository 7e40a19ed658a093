"""PTX around and between instructions. Expected text is llc 21's."""

import re
import subprocess

import pytest

from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.printing import InstructionPrinter
from nvisel.nvptx.printing.asmstring import parse_asm_string
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import load_description
from nvisel.target.model import Instruction, Operand


def compiled(text, keep_going=False, **options):
    options = Options(**{"mcpu": "sm_90", "mattr": "+ptx80", **options})
    return compile_module(
        read_module(Source("t.ll", text)), load_description(), options, keep_going=keep_going
    )


def ptx(text, **options):
    return compiled(text, **options).ptx()


G = "addrspace(1)"
TARGET = f"@t = {G} global [4 x i32] zeroinitializer\n"
GENERIC = f"addrspacecast (ptr {G} @t to ptr)"
VARIABLES = {
    f"@v = {G} global i32 -2": ".visible .global .align 4 .u32 v = -2;",
    "@v = internal addrspace(4) constant float 1.0": ".const .align 4 .f32 v = 0f3F800000;",
    "@v = weak global double 0.0, align 16": ".weak .global .align 16 .f64 v;",
    f"@v = common {G} global i8 0": ".common .global .align 1 .u8 v;",
    "@v = external addrspace(3) global [0 x i32]": ".extern .shared .align 4 .b8 v[];",
    f"@v = external {G} global ptr": ".extern .global .align 8 .b64 v;",
    f'@v = {G} global [4 x i8] c"hi\\00\\00"': ".visible .global .align 1 .b8 v[4] = {104, 105};",
    f"@v = {G} global {{i8, i16}} {{i8 1, i16 515}}": ".visible .global .align 8 .b8 v[4] = {1, 0, 3, 2};",
    f"@v = {G} global i128 256": ".visible .global .align 16 .b8 v[16] = {0, 1};",
    f"@v = {G} global ptr {GENERIC}\n{TARGET}": ".visible .global .align 8 .u64 v = generic(t);",
    f"@v = {G} global {{i32, ptr {G}}} {{i32 7, ptr {G} getelementptr (i32, ptr {G} @t, i64 2)}}\n{TARGET}": (
        ".visible .global .align 8 .u64 v[2] = {7, t+8};"
    ),
    f"@v = {G} global <{{i8, ptr {G}}}> <{{i8 9, ptr {G} @t}}>\n{TARGET}": (
        ".visible .global .align 8 .u8 v[9] = {9, 0xFF(t), 0xFF00(t), 0xFF0000(t), 0xFF000000(t), "
        "0xFF00000000(t), 0xFF0000000000(t), 0xFF000000000000(t), 0xFF00000000000000(t)};"
    ),
    f"@v.1 = internal {G} global i16 1": ".global .align 2 .u16 v_$_1 = 1;",
}

MODULE = """
module asm ".global .b32 mine;"
@tile = internal addrspace(3) global [4 x i32] undef
@table = addrspace(1) global ptr @later
@other = alias void (), ptr @later
declare {i32, i8} @external(<2 x float>, ptr byval({i64, i8}) align 8, i8)
declare void @unused()

define ptx_kernel void @kernel(ptr addrspace(1) align 16 %p, i1 %b, half %h) "nvvm.maxntid"="8,4"
    "nvvm.cluster_dim"="2,1,1" {
  store volatile i32 1, ptr addrspace(3) @tile
  store volatile ptr @external, ptr addrspace(1) @table
  ret void
}
define weak void @later() { ret void }
define internal void @local([2 x i32] %a) { ret void }
"""

LOOPS = """
define void @f(i32 %n, ptr addrspace(1) %p) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 1, %entry ], [ %j, %latch ]
  store volatile i32 %i, ptr addrspace(1) %p
  br label %inner
inner:
  %j = load volatile i32, ptr addrspace(1) %p
  %again = icmp ult i32 %j, %n
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  %more = icmp ugt i32 %j, 99
  br i1 %more, label %outer, label %done
done:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
"""

ASSEMBLY = r"""
define i32 @f(i32 %a) {
  %b = call i32 asm "{ op $0, ${1:r}, $2, ${2:n}; $$x $(p$|q$)\0A}", "=r,r,n"(i32 %a, i32 4)
  call void asm sideeffect "", ""()
  ret i32 %b
}
"""

FRAME = """
define void @f() {
  %a = alloca i8
  %b = alloca i64
  store volatile i8 1, ptr %a
  store volatile i64 2, ptr %b
  ret void
}
"""


@pytest.mark.parametrize(("text", "expected"), VARIABLES.items())
def test_variable(text, expected):
    assert ptx(text).splitlines()[-2] == expected


WHOLE_FILES = [(text, 2) for text in (*VARIABLES, MODULE, LOOPS, ASSEMBLY)] + [
    (text, 0) for text in (MODULE, LOOPS, ASSEMBLY, FRAME)
]


@pytest.mark.parametrize(("text", "level"), WHOLE_FILES, ids=range(len(WHOLE_FILES)))
def test_llc_prints_the_same_bytes(llvm_tool, text, level):
    command = [llvm_tool("llc"), "-mtriple=nvptx64", "-mcpu=sm_90", "-mattr=+ptx80", f"-O{level}"]
    reference = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    assert ptx(text, opt_level=level) == reference.stdout


def test_declarations_come_before_their_uses_and_only_when_needed():
    text = ptx(MODULE)
    assert text.index(".weak .func later\n()\n;") < text.index("table = later;")
    assert "unused" not in text
    assert (
        ".extern .func  (.param .align 4 .b8 func_retval0[8]) external\n(\n"
        "\t.param .align 8 .b8 external_param_0[8],\n"
        "\t.param .align 8 .b8 external_param_1[16],\n"
        "\t.param .b32 external_param_2\n)\n;"
    ) in text
    assert "\t.param .align 16 .b8 local_param_0[8]" in text
    assert text.endswith("}\n.alias other, later;\n")


def test_kernel_heading_and_its_own_shared_variable():
    text = ptx(MODULE)
    assert (
        ".visible .entry kernel(\n"
        "\t.param .u64 .ptr .global .align 16 kernel_param_0,\n"
        "\t.param .u8 kernel_param_1,\n"
        "\t.param .align 2 .b8 kernel_param_2[2]\n)\n"
        ".maxntid 8, 4\n.explicitcluster\n.reqnctapercluster 2, 1, 1\n{"
    ) in text
    assert "\t// demoted variable\n\t.shared .align 4 .b8 tile[16];\n// %bb.0:" in text


def test_loop_comments_and_the_unrolling_pragma():
    assert (
        "$L__BB0_2:                              // %inner\n"
        "                                        //   Parent Loop BB0_1 Depth=1\n"
        "                                        // =>  This Inner Loop Header: Depth=2\n"
        '\t.pragma "nounroll";\n'
    ) in ptx(LOOPS)
    assert "//" not in ptx(LOOPS, asm_verbose=False).partition("{")[2]


def test_inline_asm_operands():
    assert "\t// begin inline asm\n\t{ op %r1, %r2, 4, -4; $x p\n}\n\t// end inline asm\n" in ptx(ASSEMBLY)


def test_frame_objects_are_aligned_in_one_depot():
    text = ptx(FRAME, opt_level=0)
    assert "\t.local .align 8 .b8 \t__local_depot0[16];" in text
    assert re.findall(r"\[%SP.*\]", text) == ["[%SP]", "[%SP+8]"]


def test_a_function_that_fails_is_declared_for_its_callers():
    text = ptx(
        'define internal void @bad() { call void asm sideeffect "$3", ""()\n ret void }\n'
        "define void @good() { call void @bad()\n ret void }",
        keep_going=True,
    )
    assert ".extern .func bad\n()\n;" in text
    assert re.findall(r"Begin function (\w+)", text) == ["good"]


def test_each_slot_of_an_instruction_has_its_text():
    context = compiled("define i32 @f(i32 %a) { %b = add i32 %a, 5\n ret i32 %b }").functions["f"]
    add, printer = context.machine.blocks[0].instructions[1], InstructionPrinter(context)
    assert printer.text(add) == "add.s32 \t%r2, %r1, 5;"
    assert [(slot.position, text) for slot, text in printer.slots(add)] == [(0, "%r2"), (1, "%r1"), (2, "5")]


def test_mir_has_llcs_shape():
    module = read_module(Source("t.ll", LOOPS))
    mir = compile_module(module, load_description(), Options(), stop_after_selection=True).mir()
    assert mir.startswith("---\nname:            f\n")
    assert re.search(
        r"\n  bb.1.outer:\n    successors: %bb.2\n  \n    %0:b32 = PHI %\d+, %bb.0, %1, %bb.3\n", mir
    )
    assert mir.endswith("    Return\n...\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "@v = addrspace(3) global i32 1",
            {},
            "'v' has an initial value, which a variable in .shared cannot have",
        ),
        ("@v = addrspace(9) global i32 0", {}, "PTX has no variables in address space 9"),
        ("@a = global ptr @b\n@b = global ptr @a", {}, "circular dependency"),
        ('@"a b" = global i32 0', {}, "the name 'a b' has characters that PTX does not allow"),
        (
            "@t = global i8 0\n@v = global <{i8, ptr}> <{i8 0, ptr @t}>",
            {"mattr": "+ptx70", "mcpu": "sm_70"},
            "7.1",
        ),
        ("@v = global {[4000000000 x i8], i8} {[4000000000 x i8] undef, i8 1}", {}, "limit of 64 MiB"),
        ("@t = global i8 0\n@v = alias i8, ptr @t", {}, "PTX can alias only a function that has a body"),
        ('define ptx_kernel void @f() "nvvm.maxntid"="x" { ret void }', {}, "must be integers"),
        ('define void @f() { call void asm sideeffect "$0", ""()\n ret void }', {}, "has 0 operands"),
        ('define void @f() { call void asm sideeffect "$x", ""()\n ret void }', {}, "is not an operand"),
    ],
)
def test_refusal(text, options, message):
    with pytest.raises(NviselError, match=message) as raised:
        ptx(text, **options)
    assert raised.value.diagnostic.span.source.name == "t.ll"


def parsed(asm):
    operands = [
        Operand(name, "", None, (), "printOperand", width, None) for name, width in (("p", 2), ("x", 1))
    ]
    parts = parse_asm_string(Instruction("I", (), tuple(operands), asm, (), frozenset(), None))
    return "".join(part if isinstance(part, str) else f"<{part.position}{part.modifier}>" for part in parts)


@pytest.mark.parametrize(
    ("asm", "expected"),
    [("op${p:add} {{$x, ${x}y}};", "op<0add> {<2>, <2>y};"), (r"\{ $$L{a|b}\t\}", "{ $La\t}")],
)
def test_asm_string(asm, expected):
    assert parsed(asm) == expected


@pytest.mark.parametrize(
    ("asm", "message"),
    [("$y", "not one of its operands"), ("$ x", "stray"), ("{a", "never closed"), (r"\q", "unknown escape")],
)
def test_faulty_asm_string(asm, message):
    with pytest.raises(NviselError, match=message):
        parsed(asm)
