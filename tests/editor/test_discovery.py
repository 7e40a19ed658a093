"""Which description and which flags a file gets, and how places follow an edit."""

import os

import pytest

from nvisel.cli.lsp import _flags
from nvisel.diagnostics import Source
from nvisel.editor import discovery
from nvisel.editor.places import Document, code_block, escaped, moved
from nvisel.editor.runs import DescriptionPaths, read_runs
from nvisel.target.loading import builtin_target

TARGET = "tree/llvm/lib/Target/NVPTX"


@pytest.fixture
def top(tmp_path):
    texts = {
        f"{TARGET}/NVPTX.td": 'include "NVPTXInstrInfo.td"',
        f"{TARGET}/NVPTXInstrInfo.td": 'include "NVPTXIntrinsics.td"',
        f"{TARGET}/NVPTXIntrinsics.td": "",
        f"{TARGET}/Mine.td": 'include "NVPTX.td"',
        "tree/llvm/include/llvm/IR/IntrinsicsNVVM.td": "",
        "away/idea.td": 'include "NVPTX.td"\ninclude "part.td"',
        "away/part.td": "",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path.resolve()


@pytest.mark.parametrize(
    ("file", "main"),
    [
        (f"{TARGET}/NVPTXIntrinsics.td", f"{TARGET}/NVPTX.td"),
        ("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td", f"{TARGET}/NVPTX.td"),
        (f"{TARGET}/Mine.td", f"{TARGET}/Mine.td"),
        ("away/part.td", "away/idea.td"),
    ],
)
def test_a_table_finds_its_main_file(top, file, main):
    found, *folders = discovery.for_table(Source.read(top / file), DescriptionPaths())
    assert found == str(top / main)
    assert folders[-1] == (
        str(top / "tree/llvm/include") if "tree" in file else os.path.dirname(builtin_target())
    )


def test_a_program_takes_its_run_line_then_the_servers_choice_then_its_checkout(top):
    test, mine = str(top / "tree/llvm/test/CodeGen/NVPTX/a.ll"), DescriptionPaths(str(top / "away/idea.td"))
    assert discovery.for_program(test, DescriptionPaths(), DescriptionPaths())[0] == str(
        top / TARGET / "NVPTX.td"
    )
    assert discovery.for_program(test, DescriptionPaths(), mine)[0] == mine.td
    assert discovery.for_program(test, mine, DescriptionPaths(llvm=str(top / "tree")))[0] == mine.td
    assert (
        discovery.for_program(str(top / "a.ll"), DescriptionPaths(), DescriptionPaths())[0]
        == builtin_target()
    )


def test_run_lines_as_people_write_them():
    text = (
        "\ufeff; DEFINE: %{go} = llc -mcpu=sm_70\r\n; RUN: %{go} < %s -O0 | FileCheck %s\r\n"
        "; RUN: not llc %s -mcpu=sm_80 \\\r\n; RUN:\t-mattr='+ptx80' -o /dev/null 2>&1 | FileCheck %s\r\n"
        "; RUN: %if ptxas %{ llc < %s -mcpu=sm_90 | %ptxas-verify %}\r\n; RUN: opt < %s\r\n"
        "; RUN: nvisel llc --td %S/x.td %s > %t\r\n; RUN: llc -help -bogus\r\n"
    )
    runs = read_runs(Document("", "/a/b.ll", text), _flags)
    assert [(run.span.line, run.options.mcpu) for run in runs[:3]] == [
        (2, "sm_70"),
        (3, "sm_80"),
        (5, "sm_90"),
    ]
    assert (runs[0].options.opt_level, runs[1].options.mattr, runs[3].choice.td) == (0, "+ptx80", "/a/x.td")
    assert "-bogus" in str(runs[4].problem)


def test_a_place_follows_its_line():
    old, new = "a\nkeep me\nb\n", "x\ny\nkeep me\nz\n"
    assert [new[moved(old.index(each), old, new) :][:2] for each in ("keep", "me")] == ["ke", "me"]
    assert moved(len(old), old, "") == 0


def test_text_stays_text_in_markdown():
    assert code_block(["```", "x"]) == "````text\n```\nx\n````"
    assert escaped("_a_b_ [x](y) <i>") == r"\_a_b\_ \[x\](y) \<i\>"
