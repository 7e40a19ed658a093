"""Valid IR that asks far too much of the back end is refused with a place."""

import pytest

import nvisel
from nvisel.dag import graph
from nvisel.nvptx.printing import variables


def function(body, arguments="ptr %p"):
    return f"define void @f({arguments}) {{\n{body}\n  ret void\n}}\n"


def nested_loops(depth):
    heads = [f"h{n}: store volatile i32 {n}, ptr %p\nbr label %h{n + 1}\n" for n in range(depth)]
    latches = [f"l{n}: br i1 %c, label %h{n}, label %l{n - 1}\n" for n in range(depth)]
    body = f"br label %h0\n{''.join(heads)}h{depth}: br label %l{depth - 1}\n{''.join(latches)}l-1:"
    return function(body, "ptr %p, i1 %c")


ALIASES = "".join(f"@a{n + 1} = alias void(), ptr @a{n}\n" for n in range(200))
SPARSE = " ".join(f"i32 {n * 100}, label %hit" for n in range(17_000))
WIDE = "<4096 x i4096>"
CASES = {
    "wide values": (
        function(f"%x = load {WIDE}, ptr %p\n%y = mul {WIDE} %x, %x\nstore {WIDE} %y, ptr %p"),
        "this block expands to more than the limit of 5,128 nodes",
    ),
    "many blocks": (
        "".join(
            function(
                "%x = load <64 x i128>, ptr %p\n%y = mul <64 x i128> %x, %x\nstore <64 x i128> %y, ptr %p"
            ).replace("@f", f"@f{n}")
            for n in range(9)
        ),
        "this module expands to more than the limit of",
    ),
    "many initialisers": (
        "".join(
            f"@g{n} = global {{[600 x i8], i8}} {{[600 x i8] zeroinitializer, i8 1}}\n" for n in range(2)
        ),
        "the module's initialisers are larger than the limit",
    ),
    "aliases": (
        f"declare void @a0()\n{ALIASES}",
        "this alias leads through more than the limit of 100 others",
    ),
    "switch": (
        function(
            f"switch i32 %x, label %end [{SPARSE}]\nhit: store i8 0, ptr null\nbr label %end\nend:", "i32 %x"
        ),
        "this switch needs more than the limit of 16,384 compares",
    ),
    "loops": (nested_loops(300), "loops are nested deeper than the limit of 256 levels"),
}


@pytest.fixture(autouse=True)
def a_limit_that_is_quick_to_reach(monkeypatch):
    monkeypatch.setattr(graph, "NODES_A_BLOCK", 5_000)
    monkeypatch.setattr(graph, "NODES_A_MODULE", 0)
    monkeypatch.setattr(graph, "NODES_A_CHARACTER", 1)
    monkeypatch.setattr(variables, "_LARGEST_INITIALISER", 1_000)


@pytest.mark.parametrize(("text", "message"), CASES.values(), ids=CASES)
def test_is_refused(text, message):
    with pytest.raises(nvisel.NviselError, match=rf"^<string>:\d+:\d+: error: {message}"):
        nvisel.compile_ir(text)


def test_a_long_block_may_have_more_nodes():
    body = "".join(f"store volatile i32 {n}, ptr %p\n" for n in range(3_000))
    assert nvisel.compile_ir(function(body)).ptx.count("st.volatile") == 3_000


def test_a_huge_file_is_not_even_read(tmp_path):
    with open(tmp_path / "huge.ll", "wb") as sparse:
        sparse.truncate(300 << 20)
    with pytest.raises(nvisel.NviselError, match="is larger than the limit of 256 MiB for a file"):
        nvisel.compile_file(tmp_path / "huge.ll")
