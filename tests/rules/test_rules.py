"""Each combine and each pass has a case that needs it.

A case is the function of the rule's own name in one of this folder's `.ll` files. With the rule, it
compiles to what llc 21 prints, which the `.ptx` file of the same name records. With the rule switched off,
it must not. To add a case, write the function and record llc's output:
`python tests/rules/test_rules.py LLC [LLC_22]`. The second records `llvm_22.ll`, which follows LLVM 22.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from nvisel import Options, load_description
from nvisel.cli.llc import parse
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.lowering import lowering_for
from nvisel.nvptx.passes import run_machine_passes
from nvisel.pipeline import compile_module
from nvisel.target.subtarget import Subtarget

FILES = sorted(Path(__file__).parent.glob("*.ll"))
TREES = {"checkout.ll": "llvm_tree", "variadic_arrays.ll": "llvm_tree", "llvm_22.ll": "llvm_22_tree"}
"""The fixture for each file that needs a checkout."""
OWN_CODE = {"exact_remainder", "local_allocas", "wide_division"}
"""These make code of their own, whose results other tests check. Only its presence is checked here."""


def modules(*packages):
    for package in map(importlib.import_module, packages):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield importlib.import_module(found.name)


def all_rules():
    """By name: the combines, each IR pass's `run`, and whatever `run_machine_passes` calls."""
    combines = lowering_for(Subtarget(load_description(), Options(), print)).combines
    rules = {rule.__name__: rule for found in combines.values() for rule in found}
    for module in modules("nvisel.passes", "nvisel.nvptx.prepare"):
        if hasattr(module, "run") and module.run.__module__ == module.__name__:
            rules[module.__name__.rpartition(".")[2]] = module.run
    homes = {
        each.__name__.rpartition(".")[2]: each
        for each in modules("nvisel.machine.passes", "nvisel.nvptx.passes")
    }
    for node in ast.walk(ast.parse(inspect.getsource(run_machine_passes))):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(home), name))):
                rules[name] = getattr(homes[home], name)
    return rules


RULES = all_rules()
CASES = {name: path for path in FILES for name in re.findall(r"^define .*?@(\w+)", path.read_text(), re.M)}


def normalised(body):
    """Lines with single spaces, and registers numbered as they first appear."""
    numbers = {}
    body = re.sub(r"(%[a-z]+)\d+", lambda name: f"{name[1]}{numbers.setdefault(name[0], len(numbers))}", body)
    return [" ".join(line.split()) for line in body.split("\n") if line.strip()]


def bodies(ptx):
    """Each function's instructions and labels. Neither comments nor its place in the file count."""
    code = re.sub(r"//(?! implicit-def).*|^\s*\.reg .*|(?<=\$L__BB)\d+|(?<=_depot)\d+", "", ptx, flags=re.M)
    found = re.findall(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?(\w+)[^;{]*\{(.*?)^\}", code, re.S | re.M)
    return dict(found)


def flags(path):
    """A file may add llc's flags of its own, on a line that starts with `; Flags:`."""
    own = re.findall(r"^; Flags:(.*)", path.read_text(), re.M)
    return ["-mtriple=nvptx64", "-mcpu=sm_90", "-mattr=+ptx80", *" ".join(own).split()]


def options(path):
    return parse(flags(path)).options


def record(llc, path):
    command = [llc, *flags(path), path, "-o", "-"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return "".join(
        f".func {name} {{\n" + "".join(f"  {line}\n" for line in normalised(body)) + "}\n"
        for name, body in bodies(printed).items()
    )


@cache
def recorded(path):
    return bodies(path.with_suffix(".ptx").read_text())


def compiled(name, description):
    """Compile one case. The file's other cases are only declared, which saves reading them."""
    text = re.sub(
        rf"^define (?![^@]*@{name}\()(?:internal )?(.*\)).*\{{\n(?s:.*?)^\}}",
        r"declare \1",
        CASES[name].read_text(),
        flags=re.M,
    )
    module = read_module(Source("case.ll", text))
    return bodies(compile_module(module, description, options(CASES[name])).ptx())[name]


def do_nothing(*arguments):
    return None


@pytest.mark.parametrize("name", RULES)
def test_a_case_compiles_as_in_llc_and_only_with_its_rule(name, monkeypatch, request):
    assert name in CASES, f"add a function @{name} that needs this rule to a .ll file in tests/rules"
    tree = TREES.get(CASES[name].name)
    description = load_description(llvm=tree and request.getfixturevalue(tree))
    with_rule = compiled(name, description)
    assert name in OWN_CODE or normalised(with_rule) == normalised(recorded(CASES[name])[name])
    monkeypatch.setattr(RULES[name], "__code__", do_nothing.__code__)
    try:
        without = compiled(name, description)
    except (NviselError, AssertionError, LookupError, ValueError):  # A later stage relied on the rule.
        return
    assert without != with_rule


@pytest.mark.parametrize(
    "path", [each for each in FILES if each.stem != "llvm_22"], ids=lambda path: path.name
)
def test_the_recordings_are_llcs(llvm_tool, path):
    assert record(llvm_tool("llc"), path) == path.with_suffix(".ptx").read_text()


if __name__ == "__main__":
    for each in FILES:
        for program in sys.argv[2:] if each.stem == "llvm_22" else sys.argv[1:2]:
            each.with_suffix(".ptx").write_text(record(program, each))
