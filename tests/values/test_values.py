"""The built-in target computes what LangRef says, in the places where llc does not."""

import pytest

from nvisel import Options, compile_ir, load_description

SM_90 = Options(mcpu="sm_90", mattr="+ptx80")


def mnemonics(text, options=SM_90, description=None):
    """Those of the last function, but for the moves of its parameters and result."""
    ptx = compile_ir(text, description, options).ptx
    lines = [line.split() for line in ptx[ptx.rindex("\n{") :].splitlines() if line.startswith("\t")]
    return [
        each[0] for each in lines if each and not each[0].startswith((".", "ld.param", "st.param", "ret"))
    ]


@pytest.mark.parametrize(
    ("statement", "processor", "expected"),
    [
        ("cmpxchg ptr %p, i32 %a, i32 %a acq_rel monotonic", "sm_90", ["atom.acq_rel.sys.cas.b32"]),
        ("cmpxchg ptr %p, i32 %a, i32 %a acquire acquire", "sm_60", ["atom.sys.cas.b32", "membar.sys;"]),
        ("cmpxchg ptr %p, i32 %a, i32 %a monotonic monotonic", "sm_50", ["atom.cas.b32"]),
        (
            'cmpxchg ptr %p, i32 %a, i32 %a syncscope("block") seq_cst seq_cst',
            "sm_90",
            ["fence.sc.cta;", "atom.acquire.cta.cas.b32"],
        ),
        (
            'atomicrmw add ptr addrspace(1) %g, i32 %a syncscope("device") seq_cst',
            "sm_90",
            ["fence.sc.gpu;", "atom.acquire.gpu.global.add.u32"],
        ),
        (
            'atomicrmw xchg ptr %p, i32 %a syncscope("cluster") release',
            "sm_90",
            ["atom.release.cluster.exch.b32"],
        ),
        ("atomicrmw or ptr %p, i32 %a acq_rel", "sm_60", ["membar.sys;", "atom.sys.or.b32", "membar.sys;"]),
        ('atomicrmw or ptr %p, i32 %a syncscope("singlethread") seq_cst', "sm_90", ["atom.acquire.or.b32"]),
        ("atomicrmw nand ptr %p, i32 %a release", "sm_90", ["atom.release.sys.cas.b32"]),
        ("atomicrmw fadd ptr %p, float 1.0 monotonic", "sm_90", ["atom.relaxed.sys.cas.b32"]),
        (
            "atomicrmw fadd ptr addrspace(3) null, float 1.0 monotonic",
            "sm_90",
            ["atom.relaxed.sys.shared.add.f32"],
        ),
    ],
)
def test_an_atom_keeps_its_ordering_scope_and_subnormals(statement, processor, expected):
    text = f"define void @f(ptr %p, ptr addrspace(1) %g, i32 %a) {{\n%r = {statement}\nret void\n}}"
    found = mnemonics(text, Options(mcpu=processor))
    assert [each for each in found if each.startswith(("atom", "fence", "membar"))] == expected


@pytest.mark.parametrize(("type", "value", "printed"), [("i1", "true", 1), ("i3", -2, 6), ("i12", -1, 4095)])
def test_the_spare_bits_of_a_global_are_zero(type, value, printed):
    assert f" mode = {printed};" in compile_ir(f"@mode = addrspace(1) global {type} {value}").ptx


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('"denormal-fp-math-f32"="preserve-sign"', ["add.rn.f16", "cvt.f32.f16", "add.rn.ftz.f32"]),
        ('"denormal-fp-math"="preserve-sign"', ["add.rn.ftz.f16", "cvt.f32.f16", "add.rn.ftz.f32"]),
        ('"denormal-fp-math"="preserve-sign,ieee"', ["add.rn.f16", "cvt.f32.f16", "add.rn.f32"]),
    ],
)
def test_only_what_the_function_lets_flush_does(attributes, expected):
    text = f"""define float @f(half %a, half %b, float %c) {attributes} {{
      %sum = fadd half %a, %b
      %wide = fpext half %sum to float
      %r = fadd float %wide, %c
      ret float %r
    }}"""
    assert mnemonics(text) == expected


@pytest.mark.parametrize(
    ("use", "expected"), [("fmul float %n, %b", "neg.f32"), ("select i1 %p, float %n, float %b", "xor.b32")]
)
def test_a_sign_is_flipped_by_arithmetic_only_where_no_nan_shows(use, expected):
    text = f"define float @f(float %a, float %b, i1 %p) {{\n%n = fneg float %a\n%r = {use}\nret float %r\n}}"
    assert expected in mnemonics(text)


def test_an_approximate_remainder_needs_no_loop():
    text = "define float @f(float %a, float %b) {\n%r = frem fast float %a, %b\nret float %r\n}"
    assert mnemonics(text) == ["div.approx.f32", "cvt.rzi.f32.f32", "neg.f32", "fma.rn.f32"]


@pytest.mark.parametrize(
    ("result", "body", "wanted", "unwanted"),
    [
        ("bfloat", "%c = icmp slt i32 %a, 4\n%r = sitofp i1 %c to bfloat", "0xBF80, 0x0000", "cvt"),
        ("i1", "%f = uitofp i1 %p to float\n%r = fptoui float %f to i1", "func_retval0", "setp.eq"),
        ("float", "%f = bitcast i32 %a to float\n%r = frem float %f, %f", "cvt.rzi.f32.f32", "rem."),
    ],
)
def test_a_checkout_gives_what_its_llc_does(llvm_tree, result, body, wanted, unwanted):
    text = f"define {result} @f(i32 %a, i1 %p) {{\n{body}\nret {result} %r\n}}"
    ptx = compile_ir(text, load_description(llvm=llvm_tree), SM_90).ptx
    assert wanted in ptx
    assert unwanted not in ptx


def test_one_thread_needs_no_ordering():
    text = """define i32 @f(ptr %p, ptr %q) {
      store atomic i32 1, ptr %p syncscope("singlethread") seq_cst, align 4
      fence syncscope("singlethread") seq_cst
      %r = load atomic i32, ptr %q syncscope("singlethread") acquire, align 4
      ret i32 %r
    }"""
    assert mnemonics(text) == ["st.b32", "ld.b32"]


def test_a_checkout_prints_odd_widths_as_its_llc_does(llvm_tree):
    text = "@mode = addrspace(1) global i3 6\ndefine ptx_kernel void @k(i24 %a, i1 %b) {\nret void\n}"
    ptx = compile_ir(text, load_description(llvm=llvm_tree)).ptx
    assert all(each in ptx for each in (".u3 mode = -2;", ".u24 k_param_0", ".u8 k_param_1"))
