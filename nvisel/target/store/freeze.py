"""A statement's records in; their kept fields, and the statement's share of each index, out.

No pattern is typed here, so a fault in one is met only by those who need its root.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nvisel.diagnostics import error
from nvisel.tablegen.environment import Environment
from nvisel.tablegen.incremental import UNIT_IDS, Reading, UnitResult, WholeReading
from nvisel.tablegen.records import Def, Instance, UnparsedDef
from nvisel.tablegen.units import EntangledError
from nvisel.tablegen.values import Bits, Dag
from nvisel.target.store.frozen import (
    DEFAULTS,
    KINDS,
    LISTED_KINDS,
    FrozenDag,
    Place,
    intrinsic_name,
    node_opcode,
)

NESTING_LIMIT = 100
_ALWAYS_KEPT = frozenset({*LISTED_KINDS, "Pattern", "Intrinsic"})
_CODE_FIELDS = ("CondString", "PredicateCode", "ImmediateCode", "XFormFunction")


class _WrongShapeError(Exception):
    """A value is not what its field must hold."""


class Part(NamedTuple):
    """One unit's share of the indexes of `Tables`."""

    listed: dict[str, list[str]]
    intrinsics: dict[str, str]
    roots: dict[str, list[str]]
    emitters: dict[str, list[str]]
    claims: dict[str, str]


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


class Freezer:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.encoded: dict[str, bytes] = {}
        self.homes: dict[str, int] = {}
        """The anchor of each encoded instance, which belongs to no one statement."""
        self.queue: list[Def] = []
        self.kinds: dict[str, str] = {}
        """Of each record that is kept."""
        self.kinds_by_classes: dict[tuple[str, ...], str] = {}
        self.fields: dict[str, dict[str, Any]] = {}
        self.dags: dict[int, tuple[Dag, FrozenDag]] = {}
        self.notes: dict[int, tuple[str, Place]] = {}
        """By the identity of a scope."""
        self.places: dict[int, Place] = {}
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

    def part(self, outcome: UnitResult) -> Part:
        """Encode a unit's patterns, intrinsics and listed records, and all that they name."""
        own = [
            each for each in outcome.records if self.kind(each) in _ALWAYS_KEPT and not self.is_stray(each)
        ]
        for record in own:
            self.keep(record)
        first = len(self.encoded)
        while len(self.encoded) < len(self.queue):  # It grows by the records that fields name.
            record = self.queue[len(self.encoded)]
            self.encoded[record.name] = self.encode(record)
        strays = [
            e for e in self.queue[first:] if self.is_stray(e) and self.kinds[e.name] != "SubtargetFeature"
        ]
        if strays and type(self.reading) is not WholeReading:
            raise EntangledError
        part = Part({}, {}, {}, {}, outcome.claims)
        for record in dict.fromkeys(own + strays):
            name, kind = record.name, self.kinds[record.name]
            if kind in LISTED_KINDS:
                part.listed.setdefault(kind, []).append(name)
                self.list_features(name, part)
            if kind == "Intrinsic":
                part.intrinsics[intrinsic_name(name, self.fields[name].get("LLVMName", ""))] = name
            elif (
                kind in ("Instruction", "Pattern") and type(record) is not Instance and self.has_source(name)
            ):
                self.index(name, part)
        return part

    def list_features(self, name: str, part: Part) -> None:
        """A processor or a feature may make its features on the spot, as instances."""
        fields = self.fields[name]
        for feature in fields.get("Features") or fields.get("Implies", ()):
            if feature in self.reading.instances and self.kinds[feature] == "SubtargetFeature":
                part.listed.setdefault("SubtargetFeature", []).append(feature)
                self.list_features(feature, part)

    def is_stray(self, record: Def) -> bool:
        """Whether a record is indexed only while another names it, and so belongs to no one unit."""
        kind = self.kind(record)
        if type(record) is Instance:
            return kind in _ALWAYS_KEPT
        if kind != "Intrinsic" or record.name.startswith("int_nvvm_"):
            return False
        # Other targets' intrinsics are most of those in LLVM's headers.
        prefix = record.peek("TargetPrefix") if type(record) is UnparsedDef else record.get("TargetPrefix")
        is_header = self.reading.tokens.is_in_header(record.place)
        return is_header and prefix == record.name.removeprefix("int_").partition("_")[0]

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
        trail = (
            tuple(map(self.note, record.fields.parent.scopes())) if kind in ("Instruction", "Pattern") else ()
        )
        if type(record) is Instance:
            # Who made it first depends on what else was read, so it takes its class's place.
            place = self.place(record.shape.parents[0].place)
            order = place[0], 0
            self.homes[record.name] = place[0]
            code = [
                fields[each] for each in _CODE_FIELDS if each in fields and fields[each] in record.arguments
            ]
            fields = fields | {"": code[0]} if code else fields
        else:
            place = self.place(record.place, record)
            order = self.reading.plan.units[record.id // UNIT_IDS].tag, record.id % UNIT_IDS
        return marshal.dumps((kind, "".join(record.shape.class_names[-1:]), order, place, trail, fields))

    def note(self, scope: Environment) -> tuple[str, Place]:
        if id(scope) not in self.notes:
            self.notes[id(scope)] = scope.origin.describe(scope), self.place(scope.origin.place)
        return self.notes[id(scope)]

    def place(self, token: int, record: Def | None = None) -> Place:
        if token not in self.places:
            _, start, end = record.span if record else self.reading.tokens.span(token)
            anchor, offset = self.reading.tokens.anchor(token)
            self.places[token] = anchor, start - offset, end - offset
        return self.places[token]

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

    def has_source(self, rule: str) -> bool:
        fields = self.fields[rule]
        if self.kinds[rule] == "Pattern":
            trees = (
                [fields["PatternToMatch"]] if "PatternToMatch" in fields and "ResultInstrs" in fields else []
            )
        else:
            trees = fields.get("Pattern", [])
        return bool(trees) and not any(dag[0] == "null_frag" or "null_frag" in dag[2] for dag in _walk(trees))

    def index(self, rule: str, part: Part) -> None:
        fields = self.fields[rule]
        for root in sorted(self.roots(fields.get("PatternToMatch") or fields["Pattern"][0], ())) or [""]:
            part.roots.setdefault(root, []).append(rule)
        emitted = [rule]
        if results := fields.get("ResultInstrs"):
            operators = [dag[0] for dag in _walk(results) if type(dag[0]) is str]
            emitted = [name for name in operators if self.kinds[name] == "Instruction"]
        if len(emitted) == 1:
            part.emitters.setdefault(emitted[0], []).append(rule)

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


def _walk(trees: list[FrozenDag]) -> Iterator[FrozenDag]:
    """Each dag in some trees. One that is shared comes once, so a huge tree of few parts costs little."""
    stack, seen = list(trees), set()
    while stack:
        dag = stack.pop()
        if id(dag) not in seen:
            seen.add(id(dag))
            yield dag
            stack += [each for each in dag[2] if type(each) is tuple]
