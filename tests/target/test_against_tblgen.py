"""Our patterns against those of llvm-tblgen -gen-dag-isel: trees, types, complexity and order."""

import subprocess
from pathlib import Path

from target.dag_isel import compare
from target.toy import HERE

from nvisel.target.loading import load_description, locate


def generate(tblgen, main, *folders):
    command = [tblgen, "-gen-dag-isel", main, *(f"-I{folder}" for folder in folders)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_awkward_patterns(llvm_tool):
    tblgen = llvm_tool("llvm-tblgen")
    include = Path(tblgen).parent.parent / "include"
    description = load_description(HERE / "awkward.td", [include])
    agreed, *differences = compare(description, generate(tblgen, HERE / "awkward.td", include))
    assert differences == [[], [], []]
    assert agreed > 50


def test_nvptx_of_a_checkout(llvm_tool, llvm_tree):
    generated = generate(llvm_tool("llvm-tblgen"), *locate(None, (), llvm_tree))
    agreed, only_theirs, only_ours, misordered = compare(load_description(llvm=llvm_tree), generated)
    assert agreed == generated.count("// Src:")
    assert only_theirs == misordered == []
    assert len(only_ours) <= 1  # One pattern is written twice, and LLVM's table drops the second.
