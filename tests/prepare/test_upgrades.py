"""Old intrinsics and annotations become what LLVM 21 makes of them, and faulty calls are refused."""

import re
import subprocess

import pytest
from prepare.preparing import built_in, prepare

from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.prepare import upgrade_module

SHARED = "ptr addrspace(3)"
OPTIONAL = "i32, i16, i64, i1 1, i1 0"
BULK = f"void cp.async.bulk.global.to.shared.cluster({SHARED}, {SHARED}, ptr addrspace(1), {OPTIONAL})"
OLD_CALLS = [
    BULK,
    f"void cp.async.bulk.tensor.g2s.tile.1d({SHARED}, {SHARED}, ptr, {OPTIONAL})",
    f"{SHARED} mapa.shared.cluster({SHARED}, i32)",
    *("i32 brev32(i32)", "i32 clz.i(i32)", "i32 clz.ll(i64)", "i32 popc.ll(i64)", "i64 abs.ll(i64)"),
    *("i32 max.ui(i32, i32)", "i16 min.s(i16, i16)", "i64 bitcast.d2ll(double)", "float h2f(i16)"),
    *("i32 rotate.b32(i32, i32)", "i64 rotate.right.b64(i64, i32)", "i64 swap.lo.hi.b64(i64)"),
    *("void barrier0()", "void bar.sync(i32)", "void barrier(i32, i32)", "void barrier.sync.cnt(i32, i32)"),
    *("float atomic.load.add.f32.p0(ptr, float)", "i32 atomic.load.dec.32.p0(ptr, i32)"),
    *(f"{SHARED} ptr.gen.to.shared.p3.p0(ptr)", "float ldg.global.f.f32.p0(ptr, i32 4)"),
    *("i16 abs.bf16(i16)", "i32 fmax.bf16x2(i32, i32)"),
]


def calling(old, name="f"):
    """A function that calls `TYPE NAME(TYPES)`, passing its own arguments where no constant is given."""
    result, callee, listed = re.fullmatch(r"(.*?) ([\w.]{3,})(?<!addrspace)\((.*)\)", old).groups()
    types = listed.split(", ") if listed else []
    given = [each if re.search(r" \d+$", each) else f"{each} %a{n}" for n, each in enumerate(types)]
    call = f"call {result} @llvm.nvvm.{callee}({', '.join(given)})"
    body = f"{call}\nret void" if result == "void" else f"%r = {call}\nret {result} %r"
    declared = ", ".join(re.sub(r" \d+$", "", each) for each in types)
    parameters = ", ".join(each for each in given if "%" in each)
    declaration = f"declare {result} @llvm.nvvm.{callee}({declared})"
    return f"{declaration}\ndefine {result} @{name}({parameters}) {{\n{body}\n}}\n"


def shape(function):
    def operand(value):
        return getattr(value, "index", None), getattr(value, "value", None), value.type

    return [
        (
            each.opcode,
            each.callee_name,
            each.predicate,
            each.operation,
            each.type,
            *map(operand, each.operands),
        )
        for each in function.instructions()
    ]


def test_upgrades_are_llvms(llvm_tool):
    text = "".join(calling(old, f"f{number}") for number, old in enumerate(OLD_CALLS))
    upgraded = subprocess.run(
        [llvm_tool("opt"), "-S"], input=text, capture_output=True, text=True, check=True
    )
    ours, theirs = read_module(Source("old", text)), read_module(Source("new", upgraded.stdout))
    upgrade_module(ours, built_in(), lambda *step: None)
    for number, old in enumerate(OLD_CALLS):
        assert shape(ours.functions[f"f{number}"]) == shape(theirs.functions[f"f{number}"]), old


def test_a_moved_destination_is_logged_and_warned_of():
    prepared = prepare(calling(BULK))
    assert prepared.each("call")[0].operands[0].type.address_space == 7
    assert prepared.rules == ["upgrade-cluster-pointer"]
    assert "upgraded from addrspace(3) to addrspace(7)" in prepared.warnings[0].message


def test_a_current_call_is_left_alone():
    prepared = prepare(calling(BULK.replace(SHARED, "ptr addrspace(7)", 1)))
    assert not prepared.rules and not prepared.warnings


def test_annotations():
    prepared = prepare("""
        @t = addrspace(1) global i64 0
        define void @f(i32 %a, ptr byval(i32) %b) { ret void }
        !nvvm.annotations = !{!0, !1}
        !0 = !{ptr @f, !"kernel", i32 1, !"maxntidy", i32 8, !"minctasm", i32 2, !"grid_constant", !{i32 2}}
        !1 = !{ptr addrspace(1) @t, !"texture", i32 1}""")
    assert prepared.function.is_kernel
    assert prepared.function.attributes == {"nvvm.maxntid": "1,8", "nvvm.minctasm": "2"}
    assert ["nvvm.grid_constant" in each.attributes for each in prepared.function.arguments] == [False, True]
    assert prepared.module.variables["t"].annotations == {"texture": 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("i32 read.ptx.sreg.tdi.x()", r"no such intrinsic.*llvm.nvvm.read.ptx.sreg.tid.x.*extern"),
        ("i64 read.ptx.sreg.tid.x()", r"the result of 'llvm.nvvm.read.ptx.sreg.tid.x' must be i32, not i64"),
        ("void read.ptx.sreg.tid.x()", r"returns i32, not 'void'"),
        ("i32 read.ptx.sreg.tid.x(i32)", r"takes 0 arguments \(\), but 1 are given"),
        ("void mbarrier.init.shared(ptr, i32)", r"argument 0 of .* must be ptr addrspace\(3\), not ptr"),
        ("void cp.async.bulk.wait.group(i32)", r"argument 0 of .* must be a constant"),
        ("i32 fabs.i32(i32)", r"the result of 'llvm.nvvm.fabs' must be a float or a vector of them, not i32"),
        (
            f"void cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7), {SHARED}, ptr, {OPTIONAL}, i32 3)",
            r"immarg value 3 out of range \[0, 3\) in argument 8",
        ),
    ],
)
def test_faulty_calls(call, message):
    with pytest.raises(NviselError, match=f"(?s)test.ll:3:1: error: .*{message}"):
        prepare(calling(call))


def test_every_faulty_call_of_a_function_is_reported():
    with pytest.raises(NviselError, match=r"(?s)error: .*llvm.first.*error: .*llvm.second"):
        prepare("define void @f() { call void @llvm.first() call void @llvm.second() ret void }")
