"""TableGen records in, `Tables` out: the kept fields, and an index of patterns by their root.

No pattern is typed here, so a fault in one is met only by those who need its root.
"""

from __future__ import annotations

import marshal
import re
from collections.abc import Callable, Iterator
from typing import Any

from nvisel.diagnostics import Span, error
from nvisel.tablegen.limits import deep_stack
from nvisel.tablegen.records import Def, Keeper
from nvisel.tablegen.values import Bits, Dag
from nvisel.target.store.frozen import (
    DEFAULTS,
    KINDS,
    LISTED_KINDS,
    FrozenDag,
    Place,
    Tables,
    intrinsic_name,
    node_opcode,
)

NESTING_LIMIT = 100


class _WrongShapeError(Exception):
    """A value is not what its field must hold."""


@deep_stack()
def freeze(records: Keeper) -> Tables:
    return _Freezer(records).tables()


def _integer(value: object) -> int:
    number = value.value if isinstance(value, Bits) else value
    if not isinstance(number, int):
        raise _WrongShapeError
    return int(number)


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise _WrongShapeError
    return value


def _list_of(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def convert_list(value: object) -> tuple[Any, ...]:
        if not isinstance(value, tuple):
            raise _WrongShapeError
        return tuple(map(convert, value))

    return convert_list


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _our_intrinsics(records: list[Def]) -> Iterator[Def]:
    """Other targets' intrinsics, which are most of LLVM's, are kept only if a pattern names them.

    Reading a field costs the parsing of its record, so one record answers for all of `int_x86_...`.
    """
    is_foreign = {"nvvm": False}
    for record in records:
        word = record.name.removeprefix("int_").partition("_")[0]
        if word not in is_foreign:
            is_foreign[word] = record.get("TargetPrefix") == word
        if not is_foreign[word]:
            yield record


class _Freezer:
    def __init__(self, records: Keeper) -> None:
        self.records = records
        self.source_numbers = {id(each): n for n, each in enumerate(records.tokens.sources.values())}
        self.queue: list[Def] = []
        self.kinds: dict[str, str] = {}
        """Of each record that is kept."""
        self.kinds_by_classes: dict[tuple[str, ...], str] = {}
        self.fields: dict[str, dict[str, Any]] = {}
        self.dags: dict[int, tuple[Dag, FrozenDag]] = {}
        self.notes: dict[tuple[str, Place | None], int] = {}
        self.fragment_roots: dict[str, frozenset[str]] = {}
        converters: dict[str, Callable[[Any], Any]] = {
            "int": _integer,
            "string": _string,
            "record": self.keep,
            "dag": self.dag,
        }
        converters |= {f"list of {shape}": _list_of(convert) for shape, convert in converters.items()}
        self.plans = {
            kind: [
                (field, shape, DEFAULTS.get(shape), converters[shape.removeprefix("optional ")])
                for field, shape in fields.items()
            ]
            for kind, fields in KINDS.items()
        }

    def tables(self) -> Tables:
        by_kind: dict[str, list[Def]] = {kind: [] for kind in KINDS}
        for record in self.records.records.values():
            by_kind[self.kind(record)].append(record)
        for kind in LISTED_KINDS:
            for record in by_kind[kind]:
                self.keep(record)
        patterns = sorted(map(self.keep, by_kind["Pattern"]), key=_natural_order)
        for record in _our_intrinsics(by_kind["Intrinsic"]):
            self.keep(record)
        # The queue grows meanwhile, by the records that fields name.
        encoded = {record.name: self.encode(record) for record in self.queue}
        kept: dict[str, list[str]] = {kind: [] for kind in KINDS}
        for name, kind in self.kinds.items():
            kept[kind].append(name)
        listed = {kind: tuple(kept[kind]) for kind in LISTED_KINDS}
        intrinsics = {intrinsic_name(n, self.fields[n].get("LLVMName", "")): n for n in kept["Intrinsic"]}
        instructions = [record.name for record in sorted(by_kind["Instruction"], key=lambda each: each.id)]
        rules = tuple([name for name in (*instructions, *patterns) if self.source(name)])
        return Tables(
            encoded,
            listed,
            intrinsics,
            rules,
            self.index(rules),
            self.sole_emitters(rules),
            tuple(self.notes),
        )

    def kind(self, record: Def) -> str:
        classes = record.shape.class_names
        kind = self.kinds_by_classes.get(classes)
        if kind is None:
            kind = self.kinds_by_classes[classes] = next((each for each in KINDS if each in classes), "")
        return kind

    def keep(self, record: object) -> str:
        if not isinstance(record, Def):
            raise _WrongShapeError
        name = record.name
        if name not in self.kinds:
            self.kinds[name] = self.kind(record)
            self.queue.append(record)
        return name

    def encode(self, record: Def) -> bytes:
        kind, get = self.kinds[record.name], record.get
        fields = self.fields[record.name] = {}
        for field, shape, default, convert in self.plans[kind]:
            value = get(field)
            if (value is not None and value != default) or shape == "record":
                try:
                    fields[field] = convert(value)
                except _WrongShapeError:
                    nesting = f", nested at most {NESTING_LIMIT} deep" if "dag" in shape else ""
                    what = f"a value of type {shape.removeprefix('optional ')}{nesting}"
                    message = f"field '{field}' of '{record.name}' must hold {what}"
                    raise error(message, record.span, record.trail) from None
        trail: tuple[int, ...] = ()
        if kind in ("Instruction", "Pattern"):
            notes = [(each.message, each.span and self.place(each.span)) for each in record.trail]
            trail = tuple([self.notes.setdefault(each, len(self.notes)) for each in notes])
        last_class = record.shape.class_names[-1] if record.shape.class_names else ""
        return marshal.dumps((kind, last_class, record.id, self.place(record.span), trail, fields))

    def place(self, span: Span | None) -> Place:
        return (self.source_numbers[id(span.source)], span.start, span.end) if span else (0, 0, 0)

    def dag(self, dag: object, depth: int = 0) -> FrozenDag:
        if not isinstance(dag, Dag) or depth > NESTING_LIMIT:
            raise _WrongShapeError
        known = self.dags.get(id(dag))
        if known:
            return known[1]
        kinds = self.kinds
        arguments = [
            each.name if isinstance(each, Def) and each.name in kinds else self.argument(each, depth)
            for each in dag.args
        ]
        names = tuple([name or "" for name in dag.names])
        frozen = (self.argument(dag.operator, depth), dag.name or "", tuple(arguments), names)
        self.dags[id(dag)] = dag, frozen
        return frozen

    def argument(self, value: object, depth: int) -> Any:
        if isinstance(value, Def):
            return self.keep(value)
        if isinstance(value, Dag):
            return self.dag(value, depth + 1)
        if isinstance(value, tuple) and all(isinstance(each, Def) for each in value):
            return list(map(self.keep, value))
        number = value.value if isinstance(value, Bits) else value
        if isinstance(number, int):
            return int(number)
        return None if value is None else False

    def source(self, rule: str) -> Any:
        """The tree that a record matches, without its `set`; None if it has no pattern to speak of."""
        fields = self.fields[rule]
        if self.kinds[rule] == "Pattern":
            trees = (
                [fields["PatternToMatch"]] if "PatternToMatch" in fields and "ResultInstrs" in fields else []
            )
        else:
            trees = fields.get("Pattern", [])
        if not trees or any(dag[0] == "null_frag" or "null_frag" in dag[2] for dag in _walk(trees)):
            return None
        return trees[0]

    def index(self, rules: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
        roots: dict[str, list[int]] = {}
        for number, rule in enumerate(rules):
            fields = self.fields[rule]
            tree = fields.get("PatternToMatch") or fields["Pattern"][0]
            for root in sorted(self.roots(tree, ())) or [""]:
                roots.setdefault(root, []).append(number)
        return {root: tuple(numbers) for root, numbers in roots.items()}

    def roots(self, tree: Any, enclosing: tuple[str, ...]) -> frozenset[str]:
        """The opcodes or intrinsics at the top of a tree, once its fragments are expanded."""
        if type(tree) is int:
            return frozenset({"Constant"})
        operator, arguments = (tree[0], tree[2]) if type(tree) is tuple else (tree, ())
        kind = self.kinds[operator] if type(operator) is str else ""
        inner: frozenset[str] = frozenset()
        if arguments and (kind == "ValueType" or type(operator) is list or operator in ("set", "bitconvert")):
            inner = self.roots(arguments[-1], enclosing)  # A bitconvert that changes nothing is dropped.
        if kind == "SDNode":
            return inner | {node_opcode(self.fields[operator].get("Opcode", ""))}
        if kind == "Intrinsic":
            return frozenset({intrinsic_name(operator, self.fields[operator].get("LLVMName", ""))})
        if kind not in ("PatFrags", "ComplexPattern"):
            return inner
        if operator not in self.fragment_roots:
            if operator in enclosing or len(enclosing) > NESTING_LIMIT:
                span = next(each.span for each in self.queue if each.name == operator)
                raise error(f"fragment '{operator}' expands for ever", span)
            fields = self.fields[operator]
            bodies = fields.get("Fragments") or fields.get("RootNodes", ())
            found = [self.roots(body, (*enclosing, operator)) for body in bodies]
            self.fragment_roots[operator] = frozenset().union(*found)
        return self.fragment_roots[operator]

    def sole_emitters(self, rules: tuple[str, ...]) -> dict[str, str]:
        first: dict[str, str] = {}
        for rule in rules:
            results = self.fields[rule].get("ResultInstrs")
            emitted = [rule]
            if results:
                operators = [dag[0] for dag in _walk(results) if type(dag[0]) is str]
                emitted = [name for name in operators if self.kinds[name] == "Instruction"]
            if len(emitted) == 1:
                first.setdefault(emitted[0], rule)
        return first


def _walk(trees: list[FrozenDag]) -> Iterator[FrozenDag]:
    """Each dag in some trees. One that is shared comes once, so a huge tree of few parts costs little."""
    stack, seen = list(trees), set()
    while stack:
        dag = stack.pop()
        if id(dag) not in seen:
            seen.add(id(dag))
            yield dag
            stack += [each for each in dag[2] if type(each) is tuple]
