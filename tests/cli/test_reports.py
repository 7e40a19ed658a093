"""The reports of the Python API, and the example notebook in a real kernel."""

import copy
import json
import traceback

import pytest

import nvisel
from nvisel.cli import main

IR = 'define i32 @f(i32 %a, i32 %"<b>") {\n  %c = sub i32 %a, %"<b>"\n  ret i32 %c\n}'
MINE = 'let AddedComplexity = 9 in def MINE : Plain<"sub.s32", [I32], (sub I32:$a, I32:$b)>;'


def test_a_report_is_the_commands_json_and_shows_input_as_text(capsys):
    assert main(["matrix", "cp.async.bulk.prefetch.L2", "--format=json"]) == 0
    assert nvisel.matrix("cp.async.bulk.prefetch.L2") == json.loads(capsys.readouterr().out)
    report = nvisel.explain(IR, line=2)
    assert json.loads(json.dumps(report)) == copy.deepcopy(report) == report
    assert "SUBi32rr" in str(report)
    assert "&lt;b&gt;" in report._repr_html_()
    assert "<b>" not in report._repr_html_()


def test_each_extension_stands_alone():
    extended = nvisel.extend_description(MINE)
    assert "MINE" not in nvisel.compile_ir(IR, nvisel.extend_description("")).opcodes["f"]
    assert "MINE" not in nvisel.compile_ir(IR).opcodes["f"]
    assert "MINE" in nvisel.compile_ir(IR, extended).opcodes["f"]


def test_an_error_has_its_place_and_none_of_the_compilers_frames():
    with pytest.raises(nvisel.NviselError, match=r"<extension>:2:9: error: .*Plane") as caught:
        nvisel.extend_description("\ndef X : Plane;")
    assert len(traceback.extract_tb(caught.tb)) == 2


def test_the_example_notebook_runs(root):
    pytest.importorskip("z3")
    client, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = client.execute(nbformat.read(root / "examples/patterns.ipynb", 4), cwd=str(root), timeout=600)
    *shown, failure = [cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"]
    expected = ["XORb32rr", "ANDXOR", "errors: 0", "refuted: 1", "'proved'", "<iframe", "G2S_SHARED32_MC_CH"]
    for output, text in zip(shown, expected, strict=True):
        assert text in output.data.get("text/html", output.data["text/plain"])
    assert failure.traceback[0].startswith("<string>:4:21: error: ")
    assert len(failure.traceback) <= 4
