"""`load` as the rest of nvisel uses it: files, includes, values, places, and work that is put off."""

import json
import subprocess

import pytest

from nvisel.cli import main
from nvisel.diagnostics import NviselError
from nvisel.tablegen import Bits, Dag, load


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_file


def test_fields_are_plain_values(write):
    text = """def op; class Base; class C : Base;
    def a : C { int i = 3; code c = [{x}]; list<int> l = [1];
                bits<3> b = 5; dag d = (op:$o 1:$x, op); int u; }"""
    records = load(write("a.td", text))
    op, a = records.defs.values()
    assert [a[field] for field in "icl"] == [3, "x", (1,)]
    assert type(a["c"]) is str
    assert a["b"] == Bits((1, 0, 1))
    assert a["b"].value == 5
    assert a["d"] == Dag(op, "o", (1, op), ("x", None))
    assert (a.get("u", 7), a.get("absent", 7)) == (None, 7)
    assert (a.classes, a.isa("Base"), op.isa("Base")) == (("Base", "C"), True, False)
    assert records.derived("Base") == [a]
    with pytest.raises(NviselError, match=r"a\.td:2:9: error: 'a' has no field 'absent'"):
        a["absent"]


def test_records_are_made_in_source_order_and_keep_their_trail(write):
    text = "multiclass M {\n foreach i = [2, 1] in\n  def _ # i;\n def _0;\n}\ndefm b : M;\ndefm a : M;"
    records = list(load(write("a.td", text)).defs.values())
    assert [each.name for each in sorted(records, key=lambda each: each.id)] == [
        f"{prefix}_{number}" for prefix in "ba" for number in (2, 1, 0)
    ]
    assert records[4].span.line == 3
    assert [(each.span.line, each.message) for each in records[4].trail] == [
        (2, "in the iteration with i = 1"),
        (7, "in this instantiation of multiclass 'M'"),
    ]


def test_derived_finds_records_that_unread_fields_make(write):
    text = "class P<int i> { int I = i; } class Makes<int i> { P p = P<i>; } def a : Makes<1>; def b : P<2>;"
    assert sorted(each["I"] for each in load(write("a.td", text)).derived("P")) == [1, 2]


def test_dumps_are_kept_as_messages(write):
    records = load(write("a.td", 'class C<int i> { dump "i is " # i; } def a : C<1>; dump "done";'))
    assert [each.message for each in records.messages] == ["i is 1", "done"]


def test_a_file_as_an_editor_saves_it(write):
    clean = '#ifndef A\n// 注释\ndef a {\n\tstring s = "текст";\n\tcode c = [{x\ny}];\n}\n#endif'
    record = load(write("a b.td", "\ufeff" + clean.replace("\n", "\r\n"))).defs["a"]
    assert (record["s"], record["c"], record.span.line) == ("текст", "x\ny", 3)


def test_includes_take_the_first_folder_that_has_the_file(write, tmp_path):
    write("second/b.td", "#ifdef ON\ndef second;\n#endif\n")
    write("third/b.td", "def third;")
    folders = [tmp_path / name for name in ("first", "second", "third")]
    records = load(write("a.td", 'include "b.td"\ndef after;'), folders, ["ON"])
    assert list(records.defs) == ["second", "after"]
    assert [source.name for source in records.sources] == [str(tmp_path / "a.td"), str(folders[1] / "b.td")]
    assert records.absent == ("b.td", str(folders[0] / "b.td"))


def test_a_missing_include_says_where_it_looked(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NviselError) as caught:
        load(write("main/a.td", 'include "b.td"'), ["lib"])
    assert "a.td:1:9: error: cannot find include file 'b.td'" in str(caught.value)
    assert f"looked in '{tmp_path}', '{tmp_path}/lib', '{tmp_path}/main'" in str(caught.value)


def test_a_guarded_file_may_include_itself(write):
    assert list(load(write("a.td", '#ifndef A\n#define A\ninclude "a.td"\ndef a;\n#endif\n')).defs) == ["a"]


HEADER = """class Base<int i> { int I = i; int Cost = 0; }
class Mark<list<Base> uses = []> { list<Base> Uses = uses; }
class Checked<int i> { assert i, "zero"; }
def d : Base<1>;
let Cost = 2 in {
  defvar local = 5;
  def scoped : Base<local>, Mark<[d, Base<7>]>;
}
foreach name = ["x"] in def name : Base<3>;
def broken : Base<"text">;
def early : Mark<[late]>;
def late : Base<4>;
"""


def test_a_header_def_is_parsed_when_it_is_read(write):
    write("lib/h.td", HEADER)
    records = load(write("a.td", 'include "lib/h.td"\ndef user { int I = scoped.Uses[1].I; }')).defs
    assert list(records) == ["d", "scoped", "x", "broken", "early", "late", "user"]
    assert (records["scoped"]["I"], records["scoped"]["Cost"], records["user"]["I"]) == (5, 2, 7)
    assert (records["d"].span.line, records["d"].span.column, records["d"].trail) == (4, 5, ())
    assert records["broken"].classes == ("Base",)
    with pytest.raises(NviselError, match=r"h\.td:10:19: error: template argument 'i' of 'Base' has type"):
        records["broken"]["I"]
    with pytest.raises(NviselError, match=r"h\.td:11:19: error: 'late' is not defined"):
        records["early"]["Uses"]


def test_a_header_def_still_runs_its_asserts(write):
    write("lib/h.td", HEADER + "def bad : Checked<0>;")
    with pytest.raises(NviselError, match="assertion failed: zero"):
        load(write("a.td", 'include "lib/h.td"'))


def test_the_command_checks_everything_and_spares_its_output(write, capsys):
    write("lib/h.td", HEADER)
    output = write("out.txt", "before")
    assert main(["tblgen", str(write("a.td", 'include "lib/h.td"')), "-o", str(output)]) == 1
    assert "h.td:10:19: error: template argument 'i'" in capsys.readouterr().err
    assert output.read_text() == "before"


def test_json_is_llvms(write, llvm_tool, capsys):
    text = """class C<bits<2> b> { bits<3> B = { b, 0 }; field bits<2> r; bits<2> R = r;
                                 list<string> L = ["\\t"]; }
    def op;
    multiclass M { def _a : C<2> { dag D = (op:$n op:$x, ?, [1]); } }
    #ifdef ON
    defm m : M;
    #endif
    """
    arguments = [str(write("a.td", text)), "-DON", "--dump-json"]
    expected = subprocess.run([llvm_tool("llvm-tblgen"), *arguments], capture_output=True, check=True).stdout
    assert main(["tblgen", *arguments]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(expected)
