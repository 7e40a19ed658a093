"""No attribute, metadata kind, property or flag that llc knows is silently ignored."""

import re
import shutil
import subprocess

import pytest

from nvisel import NviselError, Options, compile_ir, load_description
from nvisel.diagnostics import NotModelledError
from nvisel.ir.syntax.attributes import ATTRIBUTES
from nvisel.nvptx.prepare import marks

LISTED = [
    *marks.MODELLED.split(),
    *marks.WITHOUT_EFFECT.split(),
    *" ".join(marks.REFUSED.values()).split(),
    *marks.REFUSED_WHERE,
]
PROBE = """
declare i32 @h(i32, ptr) {callee}
define i32 @f(i32 %x, ptr %p) {function} {{
  %slot = alloca [64 x i8]
  %c = call i32 @h(i32 %x, ptr %slot)
  %l = load i32, ptr %p {load}
  switch i32 %x, label %trap [i32 0, label %a i32 1, label %b i32 2, label %d i32 3, label %e]
a: ret i32 %c
b: ret i32 %l
d: ret i32 %x
e: ret i32 7
trap:
  call void @llvm.trap() {trap}
  unreachable
}}
!0 = !{{}}
"""
OPTIONS = Options(mcpu="sm_80")


def probe(function="", callee="", load="", trap=""):
    return PROBE.format(function=function, callee=callee, load=load, trap=trap)


def ptx(text, description=None, options=OPTIONS):
    return " ".join(compile_ir(text, description, options).ptx.split())


def test_each_mark_stands_in_one_table():
    assert len(LISTED) == len(set(LISTED))
    assert set(LISTED) >= ATTRIBUTES


def test_the_tables_hold_all_of_llvms_attributes(llvm_tree):
    text = (llvm_tree / "llvm/include/llvm/IR/Attributes.td").read_text()
    assert set(re.findall(r'def \w+\s*: \w*Attr<"([^"]+)"', text)) <= set(LISTED)


def test_llc_agrees_that_the_string_attributes_have_no_effect(llvm_tool):
    values = {"frame-pointer": "all", "zero-call-used-regs": "all"}
    names = [name for name in marks.WITHOUT_EFFECT.split() if "-" in name]
    marked = " ".join(f'"{name}"="{values.get(name, "800" if "size" in name else "true")}"' for name in names)
    command = [llvm_tool("llc"), "-mtriple=nvptx64", "-mcpu=sm_80"]
    plain, other = (subprocess.check_output(command, input=probe(each), text=True) for each in ("", marked))
    assert plain == other
    assert ptx(probe(marked)) == ptx(probe())


@pytest.mark.parametrize(
    ("place", "mark", "name"),
    [
        ("function", '"instrument-function-entry-inlined"="mcount"', "instrument-function-entry-inlined"),
        ("function", '"patchable-function-entry"="2"', "patchable-function-entry"),
        ("function", "sspstrong", "sspstrong"),
        ("function", "alignstack(32)", "alignstack"),
        ("function", 'gc "shadow-stack"', "gc"),
        ("function", "prologue i32 1", "prologue"),
        ("function", "!pcsections !0", "!pcsections"),
        ("callee", "returns_twice", "returns_twice"),
        ("trap", '"trap-func-name"="stop"', "trap-func-name"),
        ("load", ", !mem.cache_hint !0", "!mem.cache_hint"),
    ],
)
def test_what_would_change_the_ptx_is_refused(place, mark, name):
    with pytest.raises(NotModelledError, match=f"not modelled: (the metadata )?'{name}'"):
        ptx(probe(**{place: mark}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (probe(callee='"dontcall-error"="too slow"'), 'call to h marked "dontcall-error": too slow'),
        (probe('"frame-pointer"="bogus"'), "invalid value for 'frame-pointer' attribute: bogus"),
        (probe().replace("%c = call", "%c = musttail call"), "PTX has no tail calls"),
        ("@g = appending addrspace(1) global [1 x i8] [i8 1]", "PTX has no 'appending' linkage"),
    ],
)
def test_what_llc_fails_on_is_an_error(text, message):
    with pytest.raises(NviselError, match=message):
        ptx(text)


def test_a_call_that_is_warned_of():
    (warning,) = compile_ir(probe(callee='"dontcall-warn"')).warnings
    assert 'call to h marked "dontcall-warn"\n' in warning


def test_a_mark_that_llc_does_not_know_is_ignored_as_llc_ignores_it():
    assert ptx(probe('"my-tool"="1"', load=", !my.kind !0")) == ptx(probe())


def test_a_mark_that_the_targets_own_sources_read_is_refused(root, tmp_path):
    shutil.copytree(root / "td", tmp_path / "td")
    (tmp_path / "td/Printer.cpp").write_text('if (F.hasFnAttribute("nvvm.shiny")) O << ".shiny";')
    with pytest.raises(NotModelledError, match=r"(?s)'nvvm\.shiny'.*llc reads it in Printer\.cpp"):
        ptx(probe('"nvvm.shiny"'), load_description(tmp_path / "td/NVPTX.td"))


def test_jump_tables_can_be_forbidden():
    assert "brx.idx" in ptx(probe())
    assert "brx.idx" not in ptx(probe('"no-jump-tables"="true"'))


def test_a_body_from_elsewhere_is_declared_only_ahead_of_itself():
    body = "define available_externally void @e() { ret void }\n"
    caller = "define void @f() {\n call void @e()\n ret void }\n"
    assert ".func e" not in ptx(body + caller)
    assert ".weak .func e" in ptx(caller + body)


def test_a_variables_alignment_is_used():
    text = """@g = addrspace(1) global [8 x i32] zeroinitializer, align 16
    define i64 @f(i32 %x) {
      store i32 %x, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 4), align 1
      %address = ptrtoint ptr addrspace(1) @g to i64
      %low = and i64 %address, 15
      ret i64 %low
    }"""
    assert "st.global.b32 [g+4], %r1; st.param.b64 [func_retval0], 0;" in ptx(text)


@pytest.mark.parametrize(
    "statement",
    [
        "%r = call float @llvm.nvvm.ex2.approx.f32(float 1.0)",
        "%r = call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 true)",
        "%r = ptrtoaddr ptr %p to i64",
        "%r = fadd float 1.0, +inf",
        "call void @llvm.lifetime.start.p0(ptr %p)",
        "call void %p() nocreateundeforpoison",
    ],
)
def test_a_checkout_does_not_take_the_ir_of_a_later_release(llvm_tree, statement):
    text = f"define void @f(ptr %p) {{\n{statement}\nret void\n}}"
    assert "ret;" in ptx(text)
    with pytest.raises(NviselError, match=r"later LLVM|intrinsic|takes 2 arguments"):
        ptx(text, load_description(llvm=llvm_tree))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-code-model=tiny", "takes small, medium or large, not 'tiny'"),
        ("-frame-pointer=bogus", "or none, not 'bogus'"),
        ("-enable-misched", "not modelled: the machine scheduler"),
    ],
)
def test_flags_are_checked(nvisel, flag, message):
    done = nvisel("llc", flag)
    assert done.returncode == 1
    assert message in done.stderr
