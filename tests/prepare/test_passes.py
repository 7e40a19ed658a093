"""Each IR pass does its job and stops where it must, and all of them together keep a program's meaning."""

import subprocess

import pytest
from prepare.irtext import print_module
from prepare.preparing import prepare
from prepare.programs import program

from nvisel import ir
from nvisel.diagnostics import NviselError


def function(parameters, body, before="", result="void"):
    return f"{before}\ndefine {result} @f({parameters}) {{\n{body}\n}}"


def kernel(parameters, body, before=""):
    return function(parameters, body + "\nret void", before, "ptx_kernel void")


def spaces(prepared, opcode):
    return [each.operands[opcode == "store"].type.address_space for each in prepared.each(opcode)]


@pytest.mark.parametrize(("passes", "opt_level"), [("verify", 0), ("verify", 2), ("sroa,simplifycfg", 2)])
def test_random_programs_print_the_same_after_the_passes(llvm_tool, passes, opt_level):
    def through(text, tool, *flags):
        return subprocess.run(
            [llvm_tool(tool), *flags], input=text, capture_output=True, text=True, check=True
        )

    text = through(program(range(25)), "opt", "-S", f"-passes={passes}").stdout
    prepared = prepare(text, opt_level=opt_level)
    expected = through(text, "lli", "-O0").stdout
    assert len(set(expected.split())) > 50
    assert {"expand-atomics", "memory-loops", "wide-division", "reductions"} <= set(prepared.rules)
    assert through(print_module(prepared.module), "lli", "-O0").stdout == expected


COPY = "%v = load i32, ptr %in\nstore i32 %v, ptr %out"


def test_a_kernels_pointers_are_global_when_optimising_for_cuda():
    text = kernel("ptr %in, ptr %out", COPY)
    assert spaces(prepare(text), "store") == [1]
    assert spaces(prepare(text, opt_level=0), "store") == [0]
    assert spaces(prepare(text, mtriple="nvptx64-nvidia-nvcl"), "store") == [0]


def test_a_pointer_that_may_be_in_two_spaces_stays_generic():
    body = "%in = select i1 %c, ptr %out, ptr addrspacecast (ptr addrspace(3) @s to ptr)\n" + COPY
    prepared = prepare(kernel("ptr %out, i1 %c", body, "@s = addrspace(3) global i32 undef"))
    assert (spaces(prepared, "load"), spaces(prepared, "store")) == ([0], [1])


def test_a_generic_variable_becomes_global():
    prepared = prepare(function("", "store i32 1, ptr @g\nret void", "@g = global i32 0\n@p = global ptr @g"))
    assert prepared.each("store")[0].operands[1] is prepared.module.variables["g"]
    assert spaces(prepared, "store") == [1]
    assert prepared.module.variables["p"].initializer.opcode == "addrspacecast"


@pytest.mark.parametrize(("attributes", "is_invariant"), [("noalias readonly", True), ("readonly", False)])
def test_only_restricted_memory_is_invariant(attributes, is_invariant):
    load = prepare(kernel(f"ptr {attributes} %in, ptr %out", COPY)).each("load")[0]
    assert ("invariant.load" in load.metadata) == is_invariant


def test_a_byval_argument_that_is_only_read_stays_in_parameter_space():
    prepared = prepare(
        kernel("ptr byval([4 x i32]) %s, ptr %out", "%in = getelementptr i32, ptr %s, i32 2\n" + COPY)
    )
    assert spaces(prepared, "load") == [101]
    assert not prepared.each("alloca")


@pytest.mark.parametrize(
    ("attribute", "mcpu", "copies"),
    [("", "sm_90", 1), ('"nvvm.grid_constant"', "sm_90", 0), ('"nvvm.grid_constant"', "sm_60", 1)],
)
def test_a_byval_argument_that_escapes_is_copied_unless_grid_constant(attribute, mcpu, copies):
    text = kernel(f"ptr byval(i64) {attribute} %s", "call void @g(ptr %s)", "declare void @g(ptr)")
    assert len(prepare(text, mcpu=mcpu).each("alloca")) == copies


def test_a_slot_is_promoted_only_if_its_parts_are_known():
    body = "%s = alloca [2 x i32]\n%e = getelementptr i32, ptr %s, i32 INDEX\nstore i32 %a, ptr %e\n"
    text = function("i32 %a", body + "%v = load i32, ptr %e\nret i32 %v", result="i32")
    assert prepare(text.replace("INDEX", "1")).opcodes == ["ret"]
    assert spaces(prepare(text.replace("INDEX", "%a")), "store") == [5]


def test_a_load_is_reused_only_until_something_may_write():
    body = "%a = load i32, ptr %p\nBETWEEN\n%b = load i32, ptr %p\n%s = add i32 %a, %b\nret i32 %s"
    text = function("ptr %p, ptr %q", body, result="i32")
    assert len(prepare(text.replace("BETWEEN", "")).each("load")) == 1
    assert len(prepare(text.replace("BETWEEN", "store i8 0, ptr %q")).each("load")) == 2


def test_a_convergent_call_is_not_shared_between_blocks():
    body = (
        "%a = call i32 @g()\nbr i1 %c, label %l, label %r\nl: %b = call i32 @g()\nret i32 %b\nr: ret i32 %a"
    )
    for attributes, calls in ("", 1), ("convergent", 2):
        text = function("i1 %c", body, f"declare i32 @g() memory(none) {attributes}", "i32")
        assert len(prepare(text).each("call")) == calls


@pytest.mark.parametrize(("flag", "offset"), [("nsw", 12), ("", None)])
def test_a_constant_leaves_an_index_only_if_the_sum_cannot_wrap(flag, offset):
    body = f"%j = add {flag} i32 %i, 3\n%e = getelementptr i32, ptr %p, i32 %j\nret ptr %e"
    last = prepare(function("ptr %p, i32 %i", body, result="ptr")).each("getelementptr")[-1]
    assert getattr(last.operands[1], "value", None) == offset


def test_a_compare_and_an_offset_sink_to_their_users():
    body = """%c = icmp eq i32 %a, 0
        %e = getelementptr i32, ptr %p, i32 5
        br i1 %d, label %l, label %r
        l: store i1 %c, ptr %e
        ret void
        r: ret void"""
    blocks = prepare(function("ptr %p, i32 %a, i1 %d", body)).function.blocks
    assert [each.opcode for each in blocks[0].instructions] == ["br"]
    assert [each.opcode for each in blocks[1].instructions] == ["icmp", "getelementptr", "store", "ret"]


@pytest.mark.parametrize(("mcpu", "kept"), [("sm_70", "old"), ("sm_90", "new")])
def test_reflection_removes_the_other_targets_code_even_at_o0(mcpu, kept):
    before = '@s = constant [12 x i8] c"__CUDA_ARCH\\00"\ndeclare i32 @__nvvm_reflect(ptr)'
    body = """%arch = call i32 @__nvvm_reflect(ptr @s)
        %c = icmp sge i32 %arch, 800
        br i1 %c, label %new, label %old
        new: ret void
        old: ret void"""
    assert [
        b.name for b in prepare(function("", body, before), mcpu=mcpu, opt_level=0).function.blocks[1:]
    ] == [kept]


@pytest.mark.parametrize(("mcpu", "loops"), [("sm_50", 1), ("sm_60", 0)])
def test_an_atomic_that_the_target_lacks_is_a_loop(mcpu, loops):
    text = function("ptr %p", "atomicrmw fadd ptr %p, double 1.0 monotonic\nret void")
    assert len(prepare(text, mcpu=mcpu).each("cmpxchg")) == loops


def test_a_misaligned_atomic_is_refused():
    with pytest.raises(NviselError, match=r"(?s)test.ll:3:1: error: unsupported cmpxchg.*aligned to 2"):
        prepare(function("ptr %p", "atomicrmw add ptr %p, i32 1 monotonic, align 2\nret void"))


@pytest.mark.parametrize(("before", "exits"), [("", 1), ("call void @llvm.trap()", 0)])
def test_unreachable_exits_unless_a_trap_does(before, exits):
    calls = prepare(function("", f"{before}\nunreachable")).each("call")
    assert sum(isinstance(call.callee, ir.InlineAsm) for call in calls) == exits


def test_variadic_arguments_arrive(llvm_tool):
    text = """define i32 @f(i32 %first, ...) {
          %list = alloca ptr
          call void @llvm.va_start(ptr %list)
          %a = va_arg ptr %list, i8
          %b = va_arg ptr %list, i64
          %wide = zext i8 %a to i64
          %difference = sub i64 %b, %wide
          %result = trunc i64 %difference to i32
          ret i32 %result
        }
        define i32 @main() {
          %status = call i32 (i32, ...) @f(i32 0, i8 3, i64 45)
          ret i32 %status
        }"""
    printed = print_module(prepare(text).module)
    assert "..." not in printed
    assert subprocess.run([llvm_tool("lli")], input=printed, text=True, check=False).returncode == 42
