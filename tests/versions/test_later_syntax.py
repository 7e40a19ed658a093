"""TableGen and IR as LLVM writes them after release 21."""

import pytest

from nvisel import NviselError, Options, compile_ir
from nvisel.tablegen.reader import read_records


def fields(tmp_path, text):
    (tmp_path / "t.td").write_text(f"def op;\n{text}")
    return read_records(str(tmp_path / "t.td")).records["a"]


@pytest.mark.parametrize(
    ("type", "expression", "expected"),
    [
        ("string", "!getdagopname((op:$x 1))", "x"),
        ("string", "!getdagopname((op 1))", None),
        ("string", '!getdagopname(!setdagopname((op:$x 1), "y"))', "y"),
        ("string", '!switch(n, 1: "one", 2: "two", "many")', "two"),
        ("string", '!switch(!add(n, 1), 1: "one", 2: "two", "many")', "many"),
        ("int", '!switch("b", "a": !div(1, !sub(n, 2)), "b": 5, 0)', 5),
        ("list<int>", "!sort(x, [31, 12, n, 11], !div(x, 10))", (2, 12, 11, 31)),
        ("list<string>", '!sort(x, ["b", "10", "9"], x)', ("10", "9", "b")),
    ],
)
def test_operators(tmp_path, type, expression, expected):
    assert (
        fields(tmp_path, f"class C<int n> {{ {type} v = {expression}; }} def a : C<2>;").get("v") == expected
    )


def test_let_appends_and_prepends(tmp_path):
    record = fields(
        tmp_path,
        """class C<int n> { list<int> l = [n]; string s = "b"; dag d = (op 1); list<int> u = ?; int append; }
        multiclass M { let append l = [2] in def "" : C<1> { let prepend s = "a"; let append d = (op 2); } }
        let prepend l = [0], append u = [9], append = 4 in defm a : M;""",
    )
    assert (record.get("l"), record.get("s"), record.get("d").args) == ((0, 1, 2), "ab", (1, 2))
    assert (record.get("u"), record.get("append")) == ((9,), 4)


def test_a_number_cannot_be_appended_to(tmp_path):
    with pytest.raises(NviselError, match="'let append' needs a list, a string or a dag"):
        fields(tmp_path, "def a { int n = 1; let append n = 2; }")


@pytest.mark.parametrize(
    ("type", "statement", "expected"),
    [
        ("i64", "add i64 ptrtoaddr (ptr addrspace(1) @g to i64), 1", "mov.b64 %rd1, g;"),
        ("float", "fadd float %x, f0x3FC00000", "0f3FC00000;"),
        ("float", "fadd float %x, -inf", "0fFF800000;"),
        ("float", "call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)", "ex2.approx.ftz.f32"),
        ("i32", "call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %b)", "bar.red.popc.u32"),
        ("i1", "call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %b)", "bar.red.or.pred"),
    ],
)
def test_ir(type, statement, expected):
    text = f"""@g = addrspace(1) global i32 0
    define {type} @f(float %x, i1 %b) {{
      %r = {statement}
      ret {type} %r
    }}"""
    assert expected in " ".join(compile_ir(text, options=Options(mcpu="sm_80")).ptx.split())


@pytest.mark.parametrize(
    ("modes", "flushes"),
    [("preservesign", True), ("ieee, float: preservesign", True), ("preservesign, float: ieee", False)],
)
def test_the_denormal_environment(modes, flushes):
    text = f"""define float @f(float %x) denormal_fpenv({modes}) {{
      %r = fadd float %x, %x
      ret float %r
    }}"""
    assert (".ftz" in compile_ir(text).ptx) == flushes
