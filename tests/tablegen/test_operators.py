"""Seeded random expressions give llvm-tblgen's values, both when folded and when run on arguments."""

import random
import re
import subprocess

import pytest

from nvisel.tablegen.dump import as_text
from nvisel.tablegen.reader import read_records

TYPES = {"I": "int", "S": "string", "L": "list<int>", "T": "list<string>", "D": "dag", "R": "Node"}
LEAVES = {
    "I": ["0", "1", "-1", "2", "7", "63", "-40", "255", "0x7fffffffffffffff", "-9223372036854775808"],
    "S": ['""', '"a"', '"Ab"', '"abab"', '"10"', '"9"', '"x y.z"'],
    "L": ["[]<int>", "[1]", "[3, 1, 2]", "[0, 0, -5]"],
    "T": ["[]<string>", '["a"]', '["b", "", "a"]'],
    "D": ["(op)", "(op 1:$a, leaf)", '(op "s", (op node:$b), ?:$c)'],
    "R": ["op", "node", "leaf"],
}
# `@X` is an operand of type X, and `%` makes a loop's variable unique. No form can fail.
FORMS = {
    "I": [
        *(f"!{name}(@I, @I)" for name in ("add", "sub", "mul", "and", "or", "xor")),
        *(f"!{name}(@I, !and(@I, 63))" for name in ("shl", "sra", "srl")),
        *(f"!add(0, !{name}(@{t}, @{t}))" for name in ("eq", "ne", "lt", "le", "gt", "ge") for t in "IS"),
        *(f"!{name}(@{t})" for name in ("size", "empty") for t in "SLD"),
        "!mul(@I, @I, @I)",
        "!div(@I, !or(!and(@I, -4), 2))",
        "!not(@I)",
        "!logtwo(!or(!srl(@I, 1), 1))",
        "!find(@S, @S)",
        '!find(!strconcat(@S, "ab"), @S, 2)',
        "!head(!listconcat(@L, [4]))",
        "!cast<int>(!listconcat(@L, [4, 5])[1])",
        "!foldl(@I, @L, total%, each%, !sub(each%, total%))",
        "!isa<Leaf>(@R)",
        "!add(0, !eq(@R, @R))",
        "!exists<Leaf>(!strconcat(!cast<string>(@R), @S))",
        '!add(0, !match(@S, "^(a|A)b+|[[:digit:]]{2}$"))',
        "!cast<int>(!cast<bits<8>>(!and(@I, 255)){6...2})",
        "!cast<Node>(@R).Number",
        "Twice<@I>.value",
    ],
    "S": [
        "!strconcat(@S, @S, @S)",
        "!cast<string>(@I)",
        "!toupper(@S)",
        "!tolower(@S)",
        '!subst("a", @S, @S)',
        '!substr(!strconcat(@S, "xy"), 1)',
        '!substr(!strconcat("xy", @S), 2, !and(@I, 3))',
        "!interleave(@L, @S)",
        "!interleave(@T, @S)",
        "!repr(@L)",
        "!repr(@D)",
        '!getdagname(!setdagname(!con(@D, (op 0)), 0, "n"), 0)',
    ],
    "L": [
        "!listconcat(@L, @L, @L)",
        "!listremove(@L, @L)",
        "!listsplat(@I, !and(@I, 3))",
        "!listflatten([@L, @L])",
        "!tail(!listconcat([0], @L))",
        "!range(@T)",
        "!range(!and(@I, 7), !and(@I, 7), !sub(!and(@I, 6), 3))",
        "!foreach(each%, @L, !xor(each%, @I))",
        "!filter(each%, @L, !gt(each%, @I))",
        "!listconcat(@L, [1, 2, 3])[2...0, 1]",
    ],
    "T": ["[@S, @S]", "!listremove(@T, @T)", '!foreach(each%, @L, "n" # each%)'],
    "D": [
        "!con(@D, @D)",
        "(op @I:$i, @S, @D, @R)",
        "!dag(op, @L, ?)",
        "!dag(op, ?, @T)",
        "!setdagop(!setdagop(@D, @R), op)",
        '!setdagarg(!con(@D, (op 0:$k)), "k", @L)',
    ],
    "R": ["!getdagop<Node>(@D)", "!subst(@R, @R, @R)", "!cast<Node>(!cast<string>(@R))"],
}
PRELUDE = """
class Node<int number> { int Number = number; }
class Leaf : Node<3>;
def op : Node<1>; def node : Node<2>; def leaf : Leaf;
class Twice<int i> { int value = !add(i, i); }
"""


def expression(rng, kind, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([*LEAVES[kind], *[f"argument{kind}"] * 3])
    form = rng.choice([*FORMS[kind], f"!if(@I, @{kind}, @{kind})", f"!cond(@I: @{kind}, 1: @{kind})"])
    form = form.replace("%", str(depth))
    return re.sub("@(.)", lambda found: expression(rng, found[1], depth - 1), form)


def description(seed):
    rng = random.Random(seed)
    parameters = ", ".join(f"{name} argument{kind}" for kind, name in TYPES.items())
    lines = [PRELUDE]
    for number, kind in enumerate(rng.choices("IIISSLLTDR", k=150)):
        lines.append(f"class C{number}<{parameters}> {{ {TYPES[kind]} value = {expression(rng, kind, 3)}; }}")
        lines.append(f"def test{number} : C{number}<{', '.join(rng.choice(LEAVES[t]) for t in TYPES)}>;")
    return "\n".join(lines)


def values(text):
    return dict(re.findall(r"def (test\d+) .*\n(.*)", text))


@pytest.mark.parametrize("seed", range(8))
def test_operators_agree_with_llvm(seed, llvm_tool, tmp_path):
    path = tmp_path / "random.td"
    path.write_text(description(seed))
    command = [llvm_tool("llvm-tblgen"), "--no-warn-on-unused-template-args", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr == ""
    assert len(values(done.stdout)) == 150
    assert values(as_text(read_records(path))) == values(done.stdout)
