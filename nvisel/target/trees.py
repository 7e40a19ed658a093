"""Pattern trees: a frozen dag in, one tree for each way to expand its fragments out.

The size and depth of what comes out are bounded, so code that walks these trees may recurse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any

from nvisel.diagnostics import NviselError, error, not_modelled
from nvisel.target.catalog import Catalog
from nvisel.target.store.frozen import Entry
from nvisel.target.typesets import Types, intersect, show

DEPTH_LIMIT = 100
NODE_LIMIT = 200_000
"""For all the work on one pattern."""
ALTERNATIVE_LIMIT = 4096

_SOURCE_OPERATORS = frozenset({"SDNode", "Intrinsic"})
_RESULT_OPERATORS = frozenset({"SDNode", "Instruction", "SDNodeXForm"})
_LEAVES = frozenset(
    {"ValueType", "RegisterClass", "RegisterOperand", "PointerLikeRegClass", "Register", "CondCode"}
    | {"ComplexPattern", "Operand", "OperandWithDefaultOps"}
)
_PLACEHOLDERS = frozenset({"node", "srcvalue", "immAllOnesV", "immAllZerosV"})


class Tree:
    """A leaf has None for children. Its `kind` is its record's, or `integer`, `id` (an intrinsic's) or ``."""

    __slots__ = ("children", "fragments", "kind", "name", "record", "transform", "types", "value", "why")

    def __init__(
        self, kind: str, record: str, name: str, children: list[Tree] | None, types: list[Types | None]
    ) -> None:
        self.kind = kind
        self.record = record
        self.name = name
        self.children = children
        self.types = types
        """For each result, the types that it may still have."""
        self.why = ""
        """What last narrowed the types, for messages."""
        self.value = 0
        self.fragments: tuple[str, ...] = ()
        """Those that ask something of this node, innermost first."""
        self.transform = ""

    def with_children(self, children: list[Tree] | None) -> Tree:
        tree = Tree(self.kind, self.record, self.name, children, self.types.copy())
        tree.why, tree.value, tree.fragments = self.why, self.value, self.fragments
        tree.transform = self.transform
        return tree

    def clone(self) -> Tree:
        return self.with_children(self.children and [child.clone() for child in self.children])

    def walk(self) -> list[Tree]:
        """In preorder."""
        found = [self]
        for child in self.children or ():
            if child.children:
                found += child.walk()
            else:
                found.append(child)
        return found

    def text(self) -> str:
        """Much as TableGen would spell it, with an operator's types and fragments attached to it."""
        if self.kind == "integer":
            return str(self.value)
        name = self.name
        if not self.children and (self.children is None or self.kind == "SDNode"):
            label = self.fragments[-1] if self.fragments else self.record
            return f"{label}:${name}".lstrip(":") if name else label
        head = self.record + "".join([f":{min(each)}" for each in self.types if each and len(each) == 1])
        head += "".join([f"<{each}>" for each in self.fragments[-1:]])
        operands = ", ".join([child.text() for child in self.children or () if child.kind != "id"])
        return (f"({head} {operands})" if operands else f"({head})") + (f":${name}" if name else "")

    def subject(self) -> str:
        """How a message refers to it."""
        if self.name:
            return f"${self.name}"
        return f"the result of '{self.record}'" if self.children is not None else f"'{self.text()}'"


class Reader:
    """Builds the trees of one rule. Errors are placed at the rule."""

    def __init__(self, catalog: Catalog, rule: Entry, infer: Callable[[Reader, Tree], None]) -> None:
        self.catalog = catalog
        self.records = catalog.records
        self.rule = rule
        self._infer = infer
        self._budget = NODE_LIMIT

    def error(self, message: str) -> NviselError:
        return error(message, self.rule.span, self.records.trail(self.rule))

    def not_modelled(self, what: str) -> NviselError:
        return not_modelled(what, self.rule.span, self.records.trail(self.rule))

    def spend(self, nodes: int) -> None:
        self._budget -= nodes
        if self._budget < 0:
            raise self.error(f"this pattern expands to more than {NODE_LIMIT} nodes")

    def narrow(self, tree: Tree, index: int, types: Types | None, why: str) -> bool:
        """Keep only some of a result's types, and say whether that changed anything."""
        if index >= len(tree.types):
            raise self.error(f"'{tree.record}' has no result, so it cannot be {why}")
        old = tree.types[index]
        if types is None or old is types:
            return False
        new = types if old is None else intersect(old, types)
        if new == old:
            return False
        if not new:
            raise self.contradiction(tree, old, f"{why} is {show(types)}")
        tree.types[index], tree.why = new, why
        return True

    def contradiction(self, tree: Tree, types: Types | None, demand: str) -> NviselError:
        if types is None:
            return self.error(f"type contradiction: for {tree.subject()}, {demand}")
        return self.error(f"type contradiction: {tree.subject()} is {show(types)} ({tree.why}), but {demand}")

    def read(self, value: Any, name: str, is_source: bool, enclosing: tuple[str, ...] = ()) -> list[Tree]:
        """The trees for a dag or one of its arguments: one for each alternative of its fragments."""
        if type(value) is tuple:
            return self._read_dag(value, name, is_source, enclosing)
        if type(value) is str:
            kind = self.records[value].kind
            if kind in _LEAVES or value in _PLACEHOLDERS:
                return [Tree(kind, value, name, None, [None])]
            if kind in ("SDNode", "PatFrags"):
                return self._read_dag((value, "", (), ()), name, is_source, enclosing)
            raise self.error(f"'{value}' cannot be an operand in a pattern")
        if type(value) is int:
            if name:
                raise self.error(f"the constant {value} cannot have a name (${name})")
            tree = Tree("integer", "", "", None, [None])
            tree.value = value
            return [tree]
        if value is None and name:
            return [Tree("", "", name, None, [None])]
        raise self.error("an operand in a pattern must be a record, a number, a dag or a $name")

    def _read_dag(self, dag: Any, name: str, is_source: bool, enclosing: tuple[str, ...]) -> list[Tree]:
        operator, own_name, arguments, names = dag
        self.spend(1 + len(arguments))
        if len(enclosing) > DEPTH_LIMIT:
            raise self.error(f"this pattern is nested more than {DEPTH_LIMIT} deep")
        kind = self.records[operator].kind if type(operator) is str else ""
        inside = (*enclosing, "")
        operands = [self.read(*each, is_source, inside) for each in zip(arguments, names, strict=True)]
        if kind == "ValueType" or type(operator) is list:
            return self._cast(operator if type(operator) is list else [operator], operands, name)
        name = own_name or name
        if kind == "ComplexPattern":
            raise self.not_modelled(f"the ComplexPattern '{operator}' with named parts")
        if kind != "PatFrags" and kind not in (_SOURCE_OPERATORS if is_source else _RESULT_OPERATORS):
            side = "the source" if is_source else "the result"
            raise self.error(f"'{operator}' cannot be an operator in {side} of a pattern")
        if kind == "PatFrags":
            trees = list(self._expand(operator, name, operands, is_source, enclosing))
            self._check_count(len(trees))
            return trees
        if kind == "Intrinsic":
            operands.insert(0, [Tree("id", operator, "", None, [None])])
        count = self._result_count(operator, kind)
        return [Tree(kind, operator, name, each, [None] * count) for each in self._combinations(operands)]

    def _combinations(self, operands: list[list[Tree]]) -> list[list[Tree]]:
        count = prod(map(len, operands))
        if count == 1:
            return [[each[0] for each in operands]]
        self._check_count(count)
        return [list(map(self._copy, each)) for each in product(*operands)]

    def _check_count(self, count: int) -> None:
        if count > ALTERNATIVE_LIMIT:
            raise self.error(f"this pattern has more than {ALTERNATIVE_LIMIT} alternatives")

    def _copy(self, tree: Tree) -> Tree:
        self.spend(len(tree.walk()))
        return tree.clone()

    def _result_count(self, operator: str, kind: str) -> int:
        if kind == "SDNode":
            profile = self.records.of_kind(self.records[operator]["TypeProfile"], "SDTypeProfile")
            count = int(profile["NumResults"])
            self.spend(abs(count))
            return count
        if kind == "Intrinsic":
            return len(self.catalog.intrinsics[operator].results)
        return len(self.catalog.signatures[operator].outs) if kind == "Instruction" else 1

    def _cast(self, types: list[str], operands: list[list[Tree]], name: str) -> list[Tree]:
        if len(operands) != 1:
            raise self.error(f"a cast to {', '.join(types)} takes one operand, not {len(operands)}")
        if name:
            raise self.error(f"a cast cannot have a name (${name}); name its operand")
        for tree in operands[0]:
            if len(tree.types) != len(types):
                raise self.error(
                    f"'{tree.record}' has {len(tree.types)} results, but is cast to {len(types)}"
                )
            for index, vt in enumerate(types):
                self.narrow(
                    tree, index, self.catalog.types[self.records.of_kind(vt, "ValueType").name], "its cast"
                )
        return operands[0]

    def _expand(
        self,
        operator: str,
        name: str,
        operands: list[list[Tree]],
        is_source: bool,
        enclosing: tuple[str, ...],
    ) -> Iterator[Tree]:
        fragment = self.records[operator]
        if operator in enclosing:
            raise error(f"fragment '{operator}' expands for ever", fragment.span)
        formals = fragment["Operands"][3]
        if len(formals) != len(operands):
            raise self.error(f"fragment '{operator}' takes {len(formals)} operands, not {len(operands)}")
        transform = fragment["OperandTransform"]
        for body in fragment["Fragments"]:
            for template in self.read(body, "", is_source, (*enclosing, operator)):
                if any(_is_formal(each) and each.types[0] for each in template.walk()):
                    self._infer(self, template)  # A cast on a formal is lost, but not what follows from it.
                if self.catalog.checks[operator] and operator not in template.fragments:
                    template.fragments += (operator,)
                if transform and self.catalog.snippets[transform].code:
                    template.transform = transform
                template.name = name
                for actuals in self._combinations(operands):
                    yield self._substitute(template, fragment, dict(zip(formals, actuals, strict=True)), 0)

    def _substitute(self, tree: Tree, fragment: Entry, actuals: dict[str, Tree], depth: int) -> Tree:
        if depth and _is_formal(tree):
            if tree.name not in actuals:
                raise error(f"fragment '{fragment.name}' has no operand ${tree.name}", fragment.span)
            actual = actuals[tree.name]
            if not actual.children:
                return actual.with_children(actual.children)
            if depth + _depth(actual) > DEPTH_LIMIT:
                raise self.error(f"this pattern is nested more than {DEPTH_LIMIT} deep")
            return self._copy(actual)
        children = tree.children
        self.spend(1 + len(children or ()))
        return tree.with_children(
            children and [self._substitute(c, fragment, actuals, depth + 1) for c in children]
        )


def _is_formal(tree: Tree) -> bool:
    return tree.kind == "" and tree.record in ("", "node")


def _depth(tree: Tree) -> int:
    return 1 + max(map(_depth, tree.children or ()), default=0)
