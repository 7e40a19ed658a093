"""The records of one load, and the keeper that makes and finds them.

A record is a shape and an environment, and a field is evaluated when it is first read. In a strict load
every field is evaluated as soon as its record exists, which finds each error that llvm-tblgen would.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

from nvisel.diagnostics import Diagnostic, NviselError, Span, error, note
from nvisel.tablegen import limits, regexes
from nvisel.tablegen.environment import NO_LOOPS, Environment, Expression, Key, Outermost
from nvisel.tablegen.expressions import PatchedBits
from nvisel.tablegen.faults import Fault, NotYet, Unresolved
from nvisel.tablegen.layout import Check, Class, Layout, Let, Shape
from nvisel.tablegen.lexer import Tokens
from nvisel.tablegen.operators import represent, to_int, to_string
from nvisel.tablegen.printer import show
from nvisel.tablegen.types import STRING, BitsType, RecordType, Type
from nvisel.tablegen.values import UNRESOLVED, Bits, Code, Record

Report = Callable[[Diagnostic], None]

NEVER = 1 << 62
"""Later than every record."""
_NO_SCOPE = Outermost(NEVER)
_MOST_NOTES = 12
_STEPS_AN_INSTANCE = 16


class Def(Record):
    __slots__ = ("fields", "id", "is_anonymous", "keeper", "now", "place", "shape")

    fields: Environment
    now: int

    def __init__(self, keeper: Keeper, name: str, shape: Shape, place: int, is_anonymous: bool) -> None:
        self.keeper = keeper
        self.name = name
        self.id = self.now = keeper.count
        """Grows in the order in which LLVM creates records."""
        self.shape = shape
        self.type = shape.type
        self.place = place
        self.is_anonymous = is_anonymous

    def bind(self, layout: Layout, scope: Environment, loop_variables: dict[str, Key] = NO_LOOPS) -> None:
        self.fields = fields = Environment(scope)
        fields.own = layout.own
        fields.inherited = layout.shape.table
        fields.parent = scope
        fields.observer = self
        fields.loop_variables = loop_variables

    @property
    def span(self) -> Span:
        return self.keeper.tokens.span(self.place)

    @property
    def trail(self) -> list[Diagnostic]:
        return self.keeper.trail(self.fields.parent)

    def text(self) -> str:
        shape = self.shape
        lines = [self.name + " {" + ("\t// " + " ".join(shape.class_names) if shape.ancestors else "")]
        for field in sorted(shape.types, key=lambda field: field not in shape.loose):
            value = self.resolve(field)
            keyword = "field " if field in shape.loose else ""
            field_type = "code" if type(value) is Code else shape.types[field]
            lines.append(f"  {keyword}{field_type} {field} = {show(value)};")
        return "\n".join(lines) + "\n}\n"

    def get(self, field: str) -> Any:
        """A field's value, or None if it is unset or the record has no such field."""
        if field not in self.shape.types:
            return None
        try:
            fields = self.fields
            source = fields.own.get(field) or fields.inherited[field]
            value = source.value if source.run is None else self.resolve(field)
        except Fault as fault:
            raise self.keeper.diagnose(fault) from None
        except RecursionError:
            raise self.keeper.diagnose(Fault(limits.TOO_DEEP, self.place)) from None
        return str(value) if type(value) is Code else value

    def resolve(self, field: str) -> Any:
        """Evaluate a field. One that LLVM allows to stay unresolved gives a symbol."""
        try:
            return self.fields[field]
        except Unresolved:
            if field not in self.shape.loose and type(self) is not Instance:
                raise
        field_type = self.shape.types[field]
        if type(field_type) is BitsType:
            return Bits(tuple(self._resolve_bit(field, position) for position in range(field_type.width)))
        return UNRESOLVED

    def _resolve_bit(self, field: str, position: int) -> Any:
        source = self.fields.own.get(field) or self.fields.inherited[field]
        try:
            return source.bit(self.fields, position) if type(source) is PatchedBits else UNRESOLVED
        except Unresolved:
            return UNRESOLVED

    def force(self) -> None:
        own, inherited = self.fields.own, self.fields.inherited
        computed = [field for field in self.shape.types if (own.get(field) or inherited[field]).run]
        self.keeper.budget.spend(len(computed) + len(self.shape.types) // 8)
        for field in computed:
            self.resolve(field)


class UnparsedDef(Def):
    """A record of which only the name and the classes are known, until a field is first wanted."""

    __slots__ = ("lets", "parse")

    lets: tuple[Let, ...]
    parse: Callable[[UnparsedDef], Layout]

    @property
    def span(self) -> Span:
        source, start, _ = super().span
        start = source.text.index(self.name, start + len("def"))
        return Span(source, start, start + len(self.name))

    def peek(self, field: str) -> Any:
        """Like `get`, but a constant from a class or a `let` needs no parsing."""
        source = self.shape.table.get(field)
        for let in self.lets:
            if let.field == field:
                source = None if let.positions or let.join else let.value
        return source.value if source and source.run is None else self.get(field)

    def __getattr__(self, attribute: str) -> Any:
        if attribute != "fields":
            raise AttributeError(attribute)
        self.bind(self.parse(self), Outermost(self.id))
        return self.fields


class Instance(Def):
    """What `Class<...>` makes as a value. Its name may be left until it is wanted."""

    __slots__ = ("arguments", "find_name")

    arguments: tuple[Any, ...]
    find_name: Callable[[Instance], str]

    def __getattr__(self, attribute: str) -> Any:
        if attribute != "name":
            raise AttributeError(attribute)
        self.name = self.find_name(self)
        self.keeper.instances[self.name] = self
        return self.name


def _record_name(fields: Environment) -> str:
    if not isinstance(fields.observer, Def):
        raise Unresolved("NAME has no value outside a record")
    return fields.observer.name


RECORD_NAME = Expression(STRING, None, _record_name)
"""What `NAME` means in a class."""


class Keeper:
    """All the classes and records of one load, like LLVM's RecordKeeper."""

    def __init__(self, tokens: Tokens, is_strict: bool, report: Report | None) -> None:
        self.records: dict[str, Def] = {}
        """The records of `def` statements."""
        self.tokens = tokens
        self.is_strict = is_strict
        self._report = report
        self.budget = limits.Budget()
        self.count = 0
        """The id of the next record."""
        self.horizon = NEVER
        """The id of the first record that the statement being read cannot see."""
        self.empty_shape = Shape()
        self.classes: dict[str, Class] = {}
        self.instances: dict[str, Def] = {}
        """The records that `Class<...>` has made as a value."""
        self.asking: set[Layout | None] = set()
        """The classes that use `!exists`."""
        self.defsets: list[tuple[Type, list[Def], int]] = []
        self._memos: dict[tuple[Class, tuple[Key, ...]], dict[tuple[Any, ...], Instance]] = {}
        self._anonymous_count = 0

    def anonymous_name(self) -> str:
        self._anonymous_count += 1
        return f"anonymous_{self._anonymous_count - 1}"

    def claim(self, reserved: str) -> str:
        """The name for a record of an anonymous `def`: the reserved one first, and then fresh ones."""
        return self.anonymous_name() if reserved in self.records else reserved

    def name_instance(self, record: Instance, template: Class, keys: tuple[Key, ...]) -> None:
        record.name = self.anonymous_name()
        self.instances[record.name] = record

    def define(self, keyword: str, name: str, place: int) -> None:
        """A hook, called before a class, multiclass, type or global variable is defined."""

    def unread_names(self, *keywords: str) -> Iterable[str]:
        """The names that skipped statements with these keywords define, for "did you mean"."""
        return ()

    def add(self, record: Def) -> None:
        """Enter the record of a `def` statement."""
        self.count += 1
        if len(self.records) >= limits.RECORDS:
            raise Fault(f"the description has over {limits.RECORDS:,} records", record.place)
        previous = self.records.setdefault(record.name, record)
        if previous is not record:
            message = f"'{record.name}' is already defined"
            raise Fault(message, record.place, ("the first definition is here", previous.place))
        if self.is_strict:
            record.force()
        for check in record.shape.checks:
            self.check(check, record.fields)
        for element_type, members, place in self.defsets:
            if not record.type.is_a(element_type):
                message = f"'{record.name}' is not a '{element_type}', so it cannot join the defset"
                raise Fault(message, record.place, ("the defset is here", place))
            members.append(record)

    def expect_instances(self, template: Class) -> None:
        """Take note of a `Class<...>` whose arguments are not yet known."""
        lineage = [self.classes[name].layout for name in template.layout.shape.ancestors]
        if not self.asking.isdisjoint([template.layout, *lineage]):
            # An instance keeps the answer of its first user, so from here on users must come in order.
            self.is_strict = True

    def instantiator(self, template: Class, keys: tuple[Key, ...], place: int) -> Callable[..., Def]:
        """The function from the values of some template arguments to the one record that has them."""
        memo = self._memos.setdefault((template, keys), {})

        def instantiate(values: tuple[Any, ...], environment: Environment) -> Def:
            record = memo.get(values)
            if record is None:
                self.budget.spend(_STEPS_AN_INSTANCE)
                layout = template.layout.copy() if template.is_open else template.layout
                record = memo[values] = Instance(self, "", self._instance_shape(template), place, True)
                del record.name
                record.arguments = values
                self.name_instance(record, template, keys)
                record.now = min(record.now, environment.horizon())
                record.bind(layout, _NO_SCOPE)
                record.fields.update(zip(keys, values, strict=True))
                if self.is_strict:
                    record.force()
                for check in record.shape.checks:
                    self.check(check, record.fields)
            return record

        return instantiate

    def _instance_shape(self, template: Class) -> Shape:
        shape = self.empty_shape.extended(template, template.place)
        if template.is_open:
            del self.empty_shape.extensions[template.layout]
        return shape

    def check(self, check: Check, environment: Environment) -> None:
        """Run an `assert` or a `dump`."""
        try:
            if check.condition and to_int(check.condition.runner()(environment)):
                return
            message = check.message.runner()(environment)
            text = message if isinstance(message, str) else represent(message).rstrip()
            if check.condition:
                raise Fault(f"assertion failed: {text}")
        except Fault as cause:
            fault = Fault(cause.message, cause.place, cause.note)  # A check cannot stay unresolved.
            fault.locate(check.place)
            fault.frames = [*cause.frames, (environment, None)]
            raise fault from None
        if self._report:
            self._report(note(text, self.tokens.span(check.place)))

    def find(self, name: str, environment: Environment) -> Def | None:
        """The record of this name, if LLVM would already have it when it evaluated something here."""
        record = self.records.get(name)
        if record is None:
            return self.instances.get(name)
        return record if record.id < environment.horizon() or record is environment.observer else None

    def cast(self, wanted: RecordType, name: Any, environment: Environment, place: int | None = None) -> Def:
        """The record that `!cast` finds. `place` is the cast's, for the editor's references."""
        record = self.find(to_string(name), environment)
        if record is None:
            raise (Fault if environment.observer else NotYet)(f"record '{name}' is not defined yet")
        if not record.type.is_a(wanted):
            raise Fault(f"record '{name}' has type '{record.type}', not '{wanted}'")
        return record

    def exists(self, wanted: Type, name: Any, environment: Environment) -> int:
        if environment.observer is None:
            raise NotYet("!exists has no answer outside a record")
        record = self.find(to_string(name), environment)
        return int(record is not None and record.type.is_a(wanted))

    def matching(self, wanted: Type, regex: Any, environment: Environment) -> tuple[Def, ...]:
        """What `!instances` gives. A load that uses it is strict, so all earlier records exist."""
        if environment.observer is None:
            raise NotYet("!instances has no answer outside a record")
        self.budget.spend((len(self.records) + len(self.instances)) // 16)
        found = [
            record
            for record in (*self.records.values(), *self.instances.values())
            if str(wanted) in record.shape.ancestors and record is not environment.observer
        ]
        matches = regexes.search(to_string(regex), [record.name for record in found])
        return tuple(sorted(compress(found, matches), key=_natural_order))

    def trail(self, scope: Environment) -> list[Diagnostic]:
        """A note for each `foreach` and `defm` that made a scope, innermost first."""
        return [
            note(each.origin.describe(each), self.tokens.span(each.origin.place)) for each in scope.scopes()
        ]

    def diagnose(self, fault: Fault) -> NviselError:
        """The fault, with a note for each record and each instantiation that led to it."""
        notes = [note(fault.note[0], self.tokens.span(fault.note[1]))] if fault.note else []
        fields: dict[Def, str] = {}
        scope: Environment | None = None
        for environment, key in fault.frames:
            assert isinstance(environment, Environment)
            record = environment.observer
            if isinstance(record, Def) and environment is record.fields:
                fields[record] = f"field '{key}' of " if isinstance(key, str) else fields.get(record, "")
                scope = environment.parent
            elif scope is None or scope is _NO_SCOPE:
                scope = environment
        for record, field in fields.items():
            fault.locate(record.place)
            notes.append(note(f"in {field}{self._title(record)}", record.span))
        if len(notes) > _MOST_NOTES:
            del notes[_MOST_NOTES // 2 : -_MOST_NOTES // 2]
        if scope is not None:
            notes += self.trail(scope)[:_MOST_NOTES]
        return error(fault.message, None if fault.place is None else self.tokens.span(fault.place), notes)

    def _title(self, record: Def) -> str:
        if type(record) is Instance:
            return f"this instance of '{record.type}'"
        return "this anonymous record" if record.is_anonymous else f"'{record}'"


def _natural_order(record: Def) -> list[str | tuple[int, str]]:
    """LLVM sorts names with each run of digits as a number."""
    parts = re.split(r"(\d+)", record.name)
    # A digit after the text keeps the order between a name that goes on with digits and one that does not.
    return [(len(p), p) if i % 2 else p + ("0" if i < len(parts) - 1 else "") for i, p in enumerate(parts)]
