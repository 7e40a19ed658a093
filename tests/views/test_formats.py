"""`nvisel dag` as text, DOT and JSON, and the graphs of the Python API."""

import json
import re
import shutil
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import networkx as nx
import pytest

import nvisel
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.pipeline import compile_module
from nvisel.tools.views.capture import Capture

HOPPER = nvisel.Options(mcpu="sm_90", mattr="+ptx80")


def titles(listing):
    return [line for line in listing.splitlines() if line.startswith("@")]


def drawn_by_graphviz(text):
    program = shutil.which("dot") or pytest.skip("needs Graphviz")
    done = subprocess.run([program, "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert done.stderr == b""
    return ElementTree.fromstring(done.stdout)


def test_text_shows_each_stage_and_the_rule_between(dag, sources):
    status, out, _ = dag(sources["copy"], "--function", "mad")
    built, combined, legalised, selected = out.split("\n\n")
    assert status == 0
    assert "t5: i32 = mul t2, t4 ; %product, line 12" in " ".join(built.split())
    assert "udiv t7, Constant:i32<2> becomes" in combined
    assert "= srl t7, Constant:i32<1>" in combined.split("EntryToken")[1]
    assert legalised == "@mad, %bb.0 (entry): legalised\n  ; unchanged"
    assert "MAD32rri" in selected
    assert " mul " not in selected


def test_narrowing(dag, sources):
    _, out, _ = dag(sources["loop"], "--block=%loop", "--block=exit", "--stage=selected")
    assert titles(out) == ["@total, %bb.1 (loop): selected", "@total, %bb.2 (exit): selected"]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--block=lop", "no block 'lop' reaches selection"),
        ("--block=lop", "there are 'entry', 'loop', 'exit'"),
        ("--function=totl", "no function 'totl' is defined"),
        ("--stage=final", "invalid choice: 'final'"),
    ],
)
def test_narrowing_to_nothing_is_an_error(dag, sources, flag, message):
    status, out, err = dag(sources["loop"], flag)
    assert (status, out) == (1, "")
    assert message in err


def test_a_file_without_functions(dag, tmp_path):
    (tmp_path / "empty.ll").write_text("declare void @f()\n")
    status, _, err = dag(tmp_path / "empty.ll", "-o", tmp_path / "empty.html")
    assert status == 0
    assert "defines no function" in err


def test_a_function_that_fails_keeps_its_earlier_stages(dag, sources):
    status, out, err = dag(sources["copy"], "-mcpu=sm_80", "--stage=legalised", "--stage=selected")
    assert status == 1
    assert [title.replace(", %bb.0 (entry)", "") for title in titles(out)] == [
        "@copy: legalised",
        "@mad: legalised",
        "@mad: selected",
    ]
    assert "cannot select llvm.nvvm.cp.async.bulk.global.to.shared.cluster" in err


@pytest.mark.parametrize(
    ("name", "start"), [("a.html", "<!DOCTYPE"), ("a.dot", "digraph"), ("a.json", "{"), ("a.txt", "@mad")]
)
def test_the_output_name_chooses_the_format(dag, sources, tmp_path, name, start):
    assert dag(sources["copy"], "--function=mad", "-o", tmp_path / name) == (0, "", "")
    assert (tmp_path / name).read_text().startswith(start)


def test_a_page_has_a_limit(dag, tmp_path):
    (tmp_path / "long.ll").write_text("define void @f() {\n" + "fence seq_cst\n" * 10_000 + "ret void\n}")
    status, _, err = dag(tmp_path / "long.ll", "--format=html")
    assert status == 1
    assert "a page holds 10,000 instructions, and this has 10,001" in err


def test_the_blocks_that_a_switch_will_make_count_against_a_page(dag, tmp_path):
    cases = "".join(f"i32 {1009 * case}, label %a\n" for case in range(1_000))
    text = f"define void @f(i32 %x) {{\nswitch i32 %x, label %b [{cases}]\na: ret void\nb: ret void\n}}"
    (tmp_path / "switch.ll").write_text(text)
    status, _, err = dag(tmp_path / "switch.ll", "--format=html")
    assert status == 1
    assert "a page holds 2,000 blocks, counting two for each case of a switch, and this has 2,003" in err


def test_graphviz_draws_data_chains_and_glue_apart(dag, sources):
    drawing = drawn_by_graphviz(dag(sources["loop"], "--format=dot")[1])
    assert len(drawing.findall(".//*[@class='cluster']")) == 3 * 4
    paths = drawing.findall(".//*[@class='edge']/{*}path")
    assert len({(each.get("stroke"), each.get("stroke-dasharray")) for each in paths}) == 3


def test_names_stay_text_in_dot(dag, sources):
    drawing = drawn_by_graphviz(dag(sources["hostile"], "--format=dot", "--stage=built")[1])
    texts = "\n".join(each.text for each in drawing.findall(".//{*}text"))
    for name in ("%</s…ipt><img>", r"%\N&…;[b]$data", '%名前"', "</td><b>", r"<!--<script>\x1b[2J\n"):
        assert name in texts


def test_names_stay_text_on_a_terminal(dag, sources):
    _, out, _ = dag(sources["hostile"], "--stage=built")
    assert all(line.isprintable() for line in out.split("\n"))
    assert r"%\N&lt;[b]$data" in out


def test_json_is_the_graphs_of_the_api(dag, sources):
    document = json.loads(dag(sources["loop"], "--format=json")[1])
    graphs = nvisel.selection_dags(sources["loop"].read_text(), options=HOPPER)
    assert (len(graphs), document["diagnostics"]) == (3 * 4, [])
    for data, graph in zip(document["graphs"], graphs, strict=True):
        assert data == json.loads(json.dumps(nx.node_link_data(graph, edges="edges")))


def test_graphs_of_the_api(sources):
    graphs = nvisel.selection_dags(sources["copy"].read_text(), options=HOPPER)
    for graph in graphs:
        assert nx.is_directed_acyclic_graph(graph)
        assert nx.ancestors(graph, graph.graph["root"]) == set(graph) - {graph.graph["root"]}
    built, *_, selected = [graph for graph in graphs if graph.graph["function"] == "mad"]
    path = [built.nodes[node]["opcode"] for node in nx.dag_longest_path(built)]
    assert path[1:] == ["load", "mul", "add", "udiv", "store", "NVPTXISD::RET_GLUE"]
    (mad,) = [node for node, opcode in selected.nodes(data="opcode") if opcode == "MAD32rri"]
    operands = {
        key: (edge["name"], selected.nodes[source]["values"][0] or selected.nodes[source]["detail"])
        for source, _, key, edge in selected.in_edges(mad, keys=True, data=True)
    }
    assert operands == {0: ("a", "%a"), 1: ("b", "%b"), 2: ("c", "7")}
    assert (selected.nodes[mad]["line"], selected.nodes[mad]["machine"]) == (13, True)


@pytest.mark.parametrize(
    ("body", "opcode", "lines"),
    [
        ("%x = fmul contract float %f, %g; %r = fadd contract float %x, %f", "FMA", (2, 3)),
        (
            "%x = fmul contract float %f, %g; %y = fadd contract float %x, %f; "
            "%r = fadd contract float %x, %y",
            "FMA",
            (2, 3),
        ),
        ("%x = zext i32 %a to i64; %y = zext i32 %b to i64; %r = mul i64 %x, %y", "MULWIDE", (2, 3, 4)),
        ("%x = mul i32 %a, %b; %r = add i32 %x, 7", "MAD", (2, 3)),
        (
            "%x = load <4 x i32>, ptr addrspace(3) %s; store <4 x i32> %x, ptr null; %r = add i32 %a, 1",
            "STV",
            (3,),
        ),
        ("%x = xor i32 %a, 5; %y = xor i32 %x, 6; %r = xor i32 %y, 8", "XOR", (2, 3, 4)),
        ("%x = udiv i32 %a, %b; %r = udiv i32 %x, 4", "SRL", (3,)),
        ("%x = udiv i32 %a, %b; %y = or i32 %x, 0; %r = shl i32 %y, 4", "UDIV", (2,)),
        ("%x = addrspacecast ptr addrspace(3) %s to ptr; %r = getelementptr i8, ptr %x, i64 4", "CVTA", (2,)),
        (
            "%x = addrspacecast ptr addrspace(3) @shared to ptr; %r = select i1 %c, ptr %x, ptr null",
            "CVTA",
            (2,),
        ),
    ],
)
def test_an_instruction_has_the_lines_whose_work_it_does(body, opcode, lines):
    type = re.findall(r"\b(float|i32|i64|ptr) %", body)[-1]
    head = f"define {type} @f(float %f, float %g, i32 %a, i32 %b, i1 %c, ptr addrspace(3) %s) {{"
    text = "\n".join(
        [head, *body.split("; "), f"ret {type} %r", "}", "@shared = addrspace(3) global i32 undef"]
    )
    nodes = nvisel.selection_dags(text, options=HOPPER)[-1].nodes.values()
    assert lines in [node["lines"] for node in nodes if node["opcode"].upper().startswith(opcode)]


def test_narrowing_to_a_folded_line_shows_what_it_became(dag, sources):
    assert "FMA" in dag(sources["folds"], "--line=2", "--stage=selected")[1]


def test_the_api_raises_what_cannot_be_selected(sources):
    with pytest.raises(nvisel.NviselError, match="needs sm_90 or later"):
        nvisel.selection_dags(sources["copy"].read_text())


def test_compiling_does_not_import_networkx():
    script = "import nvisel, sys; nvisel.compile_ir(''); print('networkx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("name", ["copy", "loop"])
def test_watching_changes_nothing(sources, name):
    module = read_module(Source.read(sources[name]))
    watched = compile_module(module, nvisel.load_description(), HOPPER, observer=Capture(with_choices=True))
    assert watched.ptx() == nvisel.compile_file(sources[name], options=HOPPER).ptx


def test_the_manual_is_right(dag, root, sources, monkeypatch):
    manual = (root / "docs" / "dag.md").read_text(encoding="utf-8")
    monkeypatch.chdir(root)
    ((command, output),) = re.findall(r"```console\n\$ nvisel dag (.*?)\n(.*?)```", manual, re.S)
    lines_aside = partial(re.sub, r"line \d+", "line")
    assert lines_aside(dag(*command.split())[1]) == lines_aside(output)
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    exec(example, {})

    graph = nvisel.selection_dags(sources["loop"].read_text(), options=HOPPER)[-1]
    (*_, edge), *_ = graph.edges(data=True)
    table = manual.split("| Of | Attribute | Is |")[1]
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|[^|]*\|([^|]*)\|", table, re.M)))
    assert sorted(documented) == sorted([*graph.graph, *graph.nodes[graph.graph["root"]], *edge])
