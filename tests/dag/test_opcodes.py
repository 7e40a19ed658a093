"""mypy checks an opcode on either side of `==`. This checks those in tuples and in calls."""

import ast
from typing import get_args

from nvisel.dag.opcodes import Opcode

TAKE_AN_OPCODE = {"op", "binary", "shift", "node", "leaf", "existing", "can_create", "is_legal", "with_width"}


def named_opcodes(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple(items)]):
                yield from items if ast.unparse(left).endswith("opcode") else ()
            case ast.Call(ast.Attribute(attr="on"), items):
                yield from items
            case ast.Call(ast.Attribute(attr=method), [first, *_]) if method in TAKE_AN_OPCODE:
                yield first


def test_every_opcode_that_the_dags_rules_name_is_declared(root):
    folders = ["dag/combine", "dag/legalize", "nvptx/lowering", "nvptx/stand_ins", "select"]
    found = {
        (path.name, each.value)
        for folder in folders
        for path in (root / "nvisel" / folder).glob("*.py")
        for each in named_opcodes(ast.parse(path.read_text()))
        if isinstance(each, ast.Constant) and "::" not in each.value
    }
    assert len(found) > 200
    assert {each for each in found if each[1] not in get_args(Opcode)} == set()
