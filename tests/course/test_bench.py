"""What the playground's worker answers, here on the ordinary Python."""

import json

import pytest

from nvisel.cli import main
from nvisel.cli.playground import read_flags
from nvisel.course.exercise import BUILT_IN, read_exercises
from nvisel.course.playground.bench import Bench
from nvisel.course.playground.site import catalogue

EXAMPLES = {each["id"]: {"files": {}, **each["work"]} for each in catalogue(read_exercises())["examples"]}


@pytest.fixture(scope="module")
def ask():
    bench = Bench(BUILT_IN, read_flags)
    return lambda kind, name, **more: json.loads(
        bench.answer(json.dumps({**EXAMPLES[name], "kind": kind, **more}))
    )


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_opens_at_a_line_whose_pattern_is_in_the_file_shown(ask, name):
    compiled = ask("compile", name)
    assert compiled["problems"] == []
    assert [compiled["telling"], EXAMPLES[name]["open"]] in [each[:2] for each in compiled["patterns"]]
    assert compiled["telling"] in [line for _, line in compiled["ptx"]]


def test_the_first_example_has_the_whole_matrix(ask):
    found = {
        text.strip()
        for short in ("", " --nvptx-short-ptr")
        for text, _ in ask("compile", "bulk_variants", flags=f"-mcpu=sm_90 -mattr=+ptx80{short}")["opcodes"]
    }
    assert found >= {
        f"CP_ASYNC_BULK_{way}{width}{flags}"
        for way, variants in {"G2S": ("", "_MC", "_CH", "_MC_CH"), "S2G": ("", "_CH")}.items()
        for flags in variants
        for width in ("", "_SHARED32")
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bulk_copy", range(1, 257)),
        ("tile_load", [12 * y + x + 1 if x < 12 and y < 6 else 0 for y in range(3, 7) for x in range(8, 16)]),
        ("wmma", [sum(range(4 * row, 4 * row + 4)) for row in range(8) for _ in range(8)]),
        ("warp_sum", [sum(range(51))]),
    ],
)
def test_each_launch_gives_the_right_buffer(ask, name, expected):
    ran = ask("run", name)
    assert ran["problems"] == []
    assert ran["buffers"][-1]["values"] == [str(each) for each in expected]


@pytest.mark.parametrize(
    ("old", "new", "file", "message"),
    [
        ('"total"]', '"totl"]', "launch.toml", "no buffer 'totl'"),
        ("shape = 1 ", "shape = [1024, 2048] ", "launch.toml", "the limit here is"),
        ('"float32", shape = 1', '"int8", fill = 200, shape = 1', "launch.toml", "does not fit in int8"),
        ('50, "total', '60, "total', "input.ll", "values"),
    ],
)
def test_a_bad_launch_is_placed(ask, old, new, file, message):
    [problem] = ask("run", "warp_sum", launch=EXAMPLES["warp_sum"]["launch"].replace(old, new))["problems"]
    assert (problem["file"], message in problem["message"]) == (file, True), problem


@pytest.mark.parametrize("flags", ["--help", "'", "-nonsense", "--prepare-with=llc", "-mcpu=sm_1"])
def test_bad_flags_are_an_error(ask, flags):
    [problem] = ask("compile", "wmma", flags=flags)["problems"]
    assert problem["severity"] == "error"
    assert "a fault in nvisel" not in problem["message"]


def test_a_site_is_not_built_over_other_files(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["playground", "--build", str(tmp_path)]) == 1
    assert "has other files in it" in capsys.readouterr().err


def test_the_dag_is_that_of_the_block_with_the_line(ask):
    lines = EXAMPLES["warp_sum"]["ir"].split("\n")
    line = next(number for number, text in enumerate(lines, 1) if "atomicrmw" in text)
    assert "(add)" in ask("dag", "warp_sum", line=line, stage="selected")["title"]
