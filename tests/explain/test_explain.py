import pytest

KERNEL = """\
@bar = addrspace(3) global i64 undef
define void @copy(ptr addrspace(7) %to, ptr addrspace(1) %from, i16 %ctas, i64 %policy) {
  %next = getelementptr i8, ptr addrspace(1) %from, i64 16
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) @bar, \
ptr addrspace(1) %next, i32 256, i16 %ctas, i64 %policy, i1 true, i1 false)
  ret void
}
define i32 @sum(i32 %"[bold]a", i32 %b) {
  %m = mul i32 %"[bold]a", %b ; [/red] \x1b[2J
  %r = add i32 %m, %b ; [/red] \x1b[2J
  call void @llvm.nvvm.barrier0()
  ret i32 %r
}
"""
HOPPER = ["-mcpu=sm_90", "-mattr=+ptx80"]


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "k.ll").write_text(KERNEL)
    return tmp_path / "k.ll"


def only_node(found):
    (function,) = found["functions"]
    (node,) = function["nodes"]
    return node


def test_flags_candidates_and_slots(report, kernel, either):
    node = only_node(report("explain", kernel, "--intrinsic", "cp.async", *HOPPER, *either))
    assert (node["line"], node["flags"]) == (4, {"MultiCast": "on", "CacheHint": "off"})
    candidates = {each["name"]: each for each in node["candidates"]}
    assert [name for name, each in candidates.items() if each["outcome"] == "chosen"] == [
        "CP_ASYNC_BULK_G2S_MC"
    ]
    assert candidates["CP_ASYNC_BULK_G2S"]["reasons"] == ["MultiCast is on, not off"]
    (instruction,) = node["instructions"]
    slots = {each["name"]: each["value"] for each in instruction["slots"]}
    assert slots == {"dst": "%to", "src": "%from + 16", "size": "256", "mbar": "@bar", "mask": "%ctas"}
    assert node["dropped"] == ["argument 5 (%policy)"]


def test_candidates_come_in_priority_order(report, kernel, either):
    candidates = only_node(report("explain", kernel, "--line", "9", *either))["candidates"]
    fitting = [
        (each["name"], each["outcome"], each["complexity"]) for each in candidates if not each["reasons"]
    ]
    # Three for each of add and mul, and one for the predicate on the mul.
    assert fitting == [("MAD32rrr", "chosen", 7), ("ADDi32rr", "outranked", 3)]


def test_the_ptx_is_what_llc_prints(report, command, kernel, either):
    printed = [
        " ".join(line.split()) for line in command("llc", kernel, "-o", "-", *HOPPER, *either)[1].splitlines()
    ]
    functions = report("explain", kernel, *HOPPER, *either)["functions"]
    explained = [
        each["ptx"] for function in functions for node in function["nodes"] for each in node["instructions"]
    ]
    assert sorted(explained) == sorted(line for line in printed if line.endswith(";") and line[0] != ".")


def test_upgrades_and_stand_ins_are_labelled(report, kernel, tmp_path):
    (function,) = report("explain", kernel, "--function", "@sum")["functions"]
    assert ("upgrade", 10) in [(step["kind"], step["line"]) for step in function["steps"]]
    (tmp_path / "field.ll").write_text(
        "define i32 @f(i32 %a) {\n%s = lshr i32 %a, 3\n%r = and i32 %s, 7\nret i32 %r\n}"
    )
    (function,) = report("explain", tmp_path / "field.ll")["functions"]
    assert [node["stand_in"] for node in function["nodes"] if node["stand_in"]] == ["tryBFE"]


def test_text_from_the_input_stays_text(command, kernel):
    status, text, _ = command("explain", kernel, "--function", "sum", "-v")
    assert status == 0
    assert "; [/red] ?[2J" in text
    assert "(%[bold]a)" in text


def test_the_default_fits_a_screen_and_keeps_what_matters(command, tmp_path):
    filler = "".join(
        f"define i32 @f{n}(i32 %a) {{\n%r = sub i32 {n}, %a\nret i32 %r\n}}\n" for n in range(60)
    )
    (tmp_path / "k.ll").write_text(filler + KERNEL)
    text = command("explain", tmp_path / "k.ll", *HOPPER)[1]
    assert len(text.splitlines()) <= 45
    assert "MultiCast = on, CacheHint = off" in text
    assert " more rows. Narrow with" in text
    assert command("explain", tmp_path / "k.ll", *HOPPER, "-v")[1].count(" for sm_90 with PTX 8.0\n") == 62


def test_a_failure_is_explained_and_the_rest_goes_on(command, kernel):
    status, text, errors = command("explain", kernel, "-mcpu=sm_80")
    assert status == 1
    assert "nothing selects it" in text
    assert "@sum" in text
    assert "try -mcpu=sm_90 -mattr=+ptx80" in errors


def test_llc_prints_the_same_trace(command, kernel):
    trace = command("llc", kernel, "-o", "-", "-debug-only=isel", *HOPPER)[2]
    assert "CP_ASYNC_BULK_G2S_MC" in trace
    assert trace == command("explain", kernel, "-v", *HOPPER)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--function", "sun"], "no function 'sun' is defined\nnvisel: note: there is @sum"),
        (["--line", "1"], "no node is on these lines or has this name"),
        (["--line", "x"], "'x' is not a line or a range such as 10-20"),
    ],
)
def test_narrowing_to_nothing(command, kernel, arguments, message):
    status, text, errors = command("explain", kernel, *arguments)
    assert (status, text) == (1, "")
    assert message in errors


def test_the_default_table_is_about_nodes(command, tmp_path):
    lines = [f"  %v{n + 1} = fadd float %v{n}, 1.0\n" for n in range(8)]
    (tmp_path / "k.ll").write_text(
        "define float @f(float %x) {\n  %same = bitcast float %x to float\n"
        f"  %v0 = tail call contract float @llvm.sqrt.f32(float %same)\n{''.join(lines)}  ret float %v8\n}}"
    )
    assert "early-cse" not in command("explain", tmp_path / "k.ll")[1]
    assert "early-cse" in command("explain", tmp_path / "k.ll", "--line", "2")[1]
    assert "fsqrt contract t" in (shown := command("dag", tmp_path / "k.ll")[1])
    assert "tail" not in shown


def test_inline_assembly_has_a_card_and_a_graph_of_its_line(command, tmp_path):
    (tmp_path / "k.ll").write_text(
        "define i32 @f(ptr addrspace(3) %p, i32 %x) {\n"
        '  %v = call i32 asm "ld.shared.b32 $0, [$1+$2];", "=r,r,n"(ptr addrspace(3) %p, i32 8)\n'
        "  %sum = mul i32 %v, %x\n  ret i32 %sum\n}"
    )
    status, text, _ = command("explain", tmp_path / "k.ll", "--line", "2")
    assert status == 0
    assert "ld.shared.b32 %r1, [%r2+8];" in text
    assert "$0 = %r1 (%v), $1 = %r2" in text
    status, text, _ = command("dag", tmp_path / "k.ll", "--line", "2", "--stage", "built")
    assert (status, "inlineasm" in text, "mul" in text) == (0, True, False)
    assert "no instruction is on these lines" in command("dag", tmp_path / "k.ll", "--line", "9")[2]
