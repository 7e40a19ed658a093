"""`read_records` as the rest of nvisel uses it: files, includes, values, places, and work that is put off."""

import json
import subprocess

import pytest

from nvisel.cli import main
from nvisel.diagnostics import NviselError
from nvisel.files import Files
from nvisel.tablegen.preprocessor import Preprocessor
from nvisel.tablegen.reader import read_records
from nvisel.tablegen.values import Bits, Dag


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
    records = read_records(write("a.td", text))
    op, a = records.records.values()
    assert [a.get(field) for field in "icl"] == [3, "x", (1,)]
    assert type(a.get("c")) is str
    assert a.get("b") == Bits((1, 0, 1))
    assert a.get("b").value == 5
    assert a.get("d") == Dag(op, "o", (1, op), ("x", None))
    assert (a.get("u"), a.get("absent")) == (None, None)
    assert (a.shape.class_names, op.shape.class_names) == (("Base", "C"), ())


def test_records_are_made_in_source_order_and_keep_their_trail(write):
    text = "multiclass M {\n foreach i = [2, 1] in\n  def _ # i;\n def _0;\n}\ndefm b : M;\ndefm a : M;"
    records = list(read_records(write("a.td", text)).records.values())
    assert [each.name for each in sorted(records, key=lambda each: each.id)] == [
        f"{prefix}_{number}" for prefix in "ba" for number in (2, 1, 0)
    ]
    assert records[4].span.line == 3
    assert [(each.span.line, each.message) for each in records[4].trail] == [
        (2, "in the iteration with i = 1"),
        (7, "in this instantiation of multiclass 'M'"),
    ]


def test_only_a_real_instances_operator_makes_a_load_strict(write):
    assert not read_records(write("a.td", '// !instances<A>()\ndef a { string s = "!instances"; }')).is_strict
    write("lib/h.td", "class A; class B<list<A> l>; def b : B<!instances<A>()>;")
    assert read_records(write("a.td", 'include "lib/h.td"')).is_strict


def test_a_file_as_an_editor_saves_it(write):
    clean = '#ifndef A\n// 注释\ndef a {\n\tstring s = "текст";\n\tcode c = [{x\ny}];\n}\n#endif'
    record = read_records(write("a b.td", "\ufeff" + clean.replace("\n", "\r\n"))).records["a"]
    assert (record.get("s"), record.get("c"), record.span.line) == ("текст", "x\ny", 3)


def test_includes_take_the_first_folder_that_has_the_file(write, tmp_path):
    write("second/b.td", "#ifdef ON\ndef second;\n#endif\n")
    write("third/b.td", "def third;")
    folders = [tmp_path / name for name in ("first", "second", "third")]
    records = read_records(write("a.td", 'include "b.td"\ndef after;'), folders, ["ON"])
    assert list(records.records) == ["second", "after"]
    preprocessor = Preprocessor(Files(), map(str, folders), ["ON"], {})
    preprocessor.run(str(tmp_path / "a.td"))
    assert list(preprocessor.sources) == [str(tmp_path / "a.td"), str(folders[1] / "b.td")]
    assert list(preprocessor.absent) == ["b.td", str(folders[0] / "b.td")]


def test_a_missing_include_says_where_it_looked(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NviselError) as caught:
        read_records(write("main/a.td", 'include "b.td"'), ["lib"])
    assert "a.td:1:9: error: cannot find include file 'b.td'" in str(caught.value)
    assert f"looked in '{tmp_path}', '{tmp_path}/lib', '{tmp_path}/main'" in str(caught.value)


def test_a_guarded_file_may_include_itself(write):
    assert list(
        read_records(write("a.td", '#ifndef A\n#define A\ninclude "a.td"\ndef a;\n#endif\n')).records
    ) == ["a"]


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
    records = read_records(
        write("a.td", 'include "lib/h.td"\ndef user { int I = scoped.Uses[1].I; }')
    ).records
    assert list(records) == ["d", "scoped", "x", "broken", "early", "late", "user"]
    assert (records["scoped"].get("I"), records["scoped"].get("Cost"), records["user"].get("I")) == (5, 2, 7)
    assert (records["d"].span.line, records["d"].span.column, records["d"].trail) == (4, 5, [])
    assert records["broken"].shape.class_names == ("Base",)
    with pytest.raises(NviselError, match=r"h\.td:10:19: error: template argument 'i' of 'Base' has type"):
        records["broken"].get("I")
    with pytest.raises(NviselError, match=r"h\.td:11:19: error: 'late' is not defined"):
        records["early"].get("Uses")


def test_a_header_def_still_runs_its_asserts(write):
    write("lib/h.td", HEADER + "def bad : Checked<0>;")
    with pytest.raises(NviselError, match="assertion failed: zero"):
        read_records(write("a.td", 'include "lib/h.td"'))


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
