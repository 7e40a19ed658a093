"""Random kernels and reduced cases compute, on the CPU executor, what their IR says."""

import re
from pathlib import Path

import pytest
from differential import compilers, harness
from differential.evaluator import UndefinedError, evaluate
from differential.generator import generate
from differential.loops import generate_loops
from differential.reducer import reduce
from differential.slots import generate_slots

from nvisel import Options, compile_ir
from nvisel.device.cpu.execution import call
from nvisel.diagnostics import NviselError

CASES = sorted(Path(__file__).with_name("cases").glob("*.ll"))


def verdict(compile, text, seed=0):
    return compilers.verdict(compile, text, compilers.options_for(seed), evaluate(text))


@pytest.mark.parametrize("seed", range(56))
def test_a_random_kernel_computes_what_its_ir_says(seed):
    assert verdict(compilers.nvisel_compiler(), generate(seed), seed) == ""


@pytest.mark.parametrize("seed", range(12))
def test_random_loops_compute_what_their_ir_says(seed):
    assert verdict(compilers.nvisel_compiler(), generate_loops(seed)) == ""


@pytest.mark.parametrize("seed", range(16))
def test_cutting_and_forwarding_slots_changes_no_byte(seed):
    """At -O0 every slot stays in memory."""

    def written(level):
        ptx, out = compile_ir(generate_slots(seed), options=Options(opt_level=level)).ptx, bytearray(512)
        call(ptx, "f", [bytearray(range(1, 129)), out, seed % 2, 0xA7])
        return out

    assert written(2 + seed // 2 % 2) == written(0) != bytes(512)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_reduced_case_computes_what_its_ir_says(case):
    assert verdict(compilers.nvisel_compiler(), case.read_text()) == ""


@pytest.mark.parametrize("seed", range(100, 110))
def test_the_evaluator_and_the_executor_agree_on_llcs_ptx(llvm_tool, seed):
    assert verdict(compilers.llc_compiler(llvm_tool("llc")), generate(seed), seed) == ""


def kernel(body):
    return f"""define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {{
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = getelementptr [{harness.OUTPUT_ROW} x i8], ptr %out, i32 %thread
  {body}
  ret void
}}"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%v = shl i32 1, %s32\n store i32 %v, ptr %row", "poison"),
        ("%v = add nuw i32 %s32, %s32\n store i32 %v, ptr %row", "poison"),
        ("%f = fdiv float 0.0, 0.0\n store float %f, ptr %row", "poison"),
        ("%v = udiv i32 1, %thread", "division"),
        ("store i32 1, ptr %out", "race"),
        ("%p = getelementptr i8, ptr %row, i32 2\n store i32 1, ptr %p, align 4", "misaligned"),
    ],
)
def test_the_evaluator_refuses_a_kernel_without_one_right_result(body, reason):
    with pytest.raises(UndefinedError, match=reason):
        evaluate(kernel(body))


@pytest.mark.parametrize("kind", [("load", "store", "%row"), ("gather", "scatter", "%lanes")])
@pytest.mark.parametrize("mask", ["%varying", "<i1 1, i1 0, i1 1, i1 1>"])
def test_a_masked_access_is_a_choice_lane_by_lane(kind, mask):
    load, store, address = kind
    start = """%bits = trunc i32 %thread to i4
  %varying = bitcast i4 %bits to <4 x i1>
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %row, align 4
  %old = load <4 x i32>, ptr %row, align 4
  %far = getelementptr i32, ptr %row, i32 8
  %other = add <4 x i32> %old, %old"""
    chosen = f"""%got = select <4 x i1> {mask}, <4 x i32> %old, <4 x i32> %other
  %put = select <4 x i1> {mask}, <4 x i32> %other, <4 x i32> %old
  store <4 x i32> %put, ptr %row, align 4"""
    tail = f"{'ptr' if load == 'load' else '<4 x ptr>'} {address}, i32 4, <4 x i1> {mask}"
    masked = f"""%lanes = getelementptr i32, ptr %row, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %got = call <4 x i32> @llvm.masked.{load}({tail}, <4 x i32> %other)
  call void @llvm.masked.{store}(<4 x i32> %other, {tail})"""
    texts = [
        kernel(f"{start}\n{each}\n store <4 x i32> %got, ptr %far, align 4") for each in (masked, chosen)
    ]
    compile, options = compilers.nvisel_compiler(), compilers.options_for(0)
    assert compilers.verdict(compile, texts[0], options, evaluate(texts[1])) == ""


def test_wrong_code_is_caught_and_reduced():
    honest = compilers.nvisel_compiler()

    def faulty(text, options):
        return honest(text, options).replace("shr.s32", "shr.u32")

    def fails(text):
        try:
            return verdict(faulty, text).startswith("wrong")
        except (UndefinedError, NviselError):
            return False

    text = kernel(
        "%a = mul i32 %thread, 5\n  %b = xor i32 %s32, %a\n  %c = ashr i32 %b, 3\n  %d = add i32 %c, %a\n"
        "  store i32 %d, ptr %row\n  %p = getelementptr i8, ptr %row, i32 4\n  store i32 %a, ptr %p"
    )
    assert verdict(honest, text) == ""
    assert re.findall(r"mul|xor|ashr|add|store", reduce(text, fails)) == ["ashr", "store"]
