"""Incremental reading: after an edit, reads only the stale units and those that they depend on.

Nothing in a unit's records may tell which other units were read, or where it stands among them. So each
unit has its own range of ids, an anonymous record is named after its unit's tag, and an instance after its
class and arguments. LLVM numbers both in one sequence.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from importlib.util import source_hash
from itertools import count
from typing import Any

from nvisel.diagnostics import NviselError
from nvisel.tablegen.cursor import Globals
from nvisel.tablegen.environment import Environment, Key
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.layout import Check, Class
from nvisel.tablegen.lexer import END, NEXT, Tokens
from nvisel.tablegen.parser import Parser
from nvisel.tablegen.records import NEVER, Def, Instance, Keeper
from nvisel.tablegen.splitter import OPENING, STATEMENT
from nvisel.tablegen.units import TAGS, EntangledError, Plan, Summary, Unit
from nvisel.tablegen.values import Dag

UNIT_IDS = 1 << 20
"""More than the records that one unit may have."""


class UnitResult:
    """The records and names that one unit defined, and the names that it looked up."""

    def __init__(self, unit: Unit, parser: Parser) -> None:
        self.unit = unit
        self.parser = parser
        self.records: list[Def] = []
        self.names: list[tuple[str, str]] = []
        self.places: dict[str, int] = {}
        """Of each of those names."""
        self.lookups: set[str] = set()
        self.claims: dict[str, str] = {}
        """For each name that an anonymous `def` reserved, the first record that it made here."""
        self.numbers = count()


class Reading(Keeper):
    """A keeper that parses units on demand, each with its own range of record ids."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(Tokens(), False, None)
        self.plan = plan
        self.outcomes: dict[Unit, UnitResult] = {}
        self._globals = Globals()
        self._running: list[UnitResult] = []
        """A `!cast` may have one unit read in the middle of another."""
        self.count = NEVER
        self._homes: dict[str, UnitResult] = {}
        """Of each class."""
        self._spellings: dict[int, tuple[object, str]] = {}
        self._record_makers = {name: unit for unit, summary in plan.kept.items() for name in summary.records}
        self._definers: dict[str, list[Unit]] = {}
        for unit, summary in plan.kept.items():
            for _, name in summary.names:
                self._definers.setdefault(name, []).append(unit)

    def makers(self, name: str) -> list[Unit]:
        """The unchanged units that define a name."""
        maker = self._record_makers.get(name)
        return [*self._definers.get(name, ()), *([maker] if maker else [])]

    def read_stale(self) -> None:
        plan = self.plan
        # A class that was declared ahead changes for those that already name it, so both parts are read.
        twice = [(name, same) for name, same in self._definers.items() if same[1:]]
        parts = [[unit for unit in same if ("class", name) in plan.kept[unit].names] for name, same in twice]
        declared = [unit for same in parts if same[1:] for unit in same]
        used = {unit.scope for unit in plan.units}
        empty = [unit for unit in plan.units if unit.kind != STATEMENT and unit not in used]
        self.read([*plan.stale, *empty, *declared])

    def read(self, units: list[Unit]) -> None:
        """Read some units, after all that their text names."""
        needed = set(units)
        pending = list(needed)
        while pending:
            unit = pending.pop()
            named = [maker for word in unit.words for maker in self.makers(word)] if self.plan.kept else []
            for each in (unit.scope, *named):
                if (
                    each
                    and each.position < unit.position
                    and each not in needed
                    and each not in self.outcomes
                ):
                    needed.add(each)
                    pending.append(each)
        outer = self.count, self.horizon, self.defsets
        self.defsets = []
        for unit in sorted(needed, key=lambda each: each.position):
            if unit not in self.outcomes:
                self._run(unit)
        self.count, self.horizon, self.defsets = outer

    def _run(self, unit: Unit) -> None:
        tokens = self.tokens
        parser = Parser(self, self._globals, len(tokens.texts))
        for index, (source, start, end, _, _, is_header) in enumerate(unit.passages):
            tokens.add(source, start, end, is_header, anchor(unit, index))
        tokens.finish(source, end, END if unit is self.plan.units[-1] else NEXT)
        self._check_tokens(parser.position)
        self.count = unit.position * UNIT_IDS + 1
        parser.now = self.horizon = (unit.position + 1) * UNIT_IDS
        if unit.scope:
            outer = self.outcomes[unit.scope].parser
            parser.locals, parser.lets, parser.declared = outer.locals, outer.lets, set(outer.declared or ())
        variables = parser.locals
        self.outcomes[unit] = UnitResult(unit, parser)
        self._running.append(self.outcomes[unit])
        try:
            parser.parse_file(unit.kind == OPENING)
        except Fault as fault:
            raise self.diagnose(fault) from None
        self._running.pop()
        self._check_effects(unit.kind == STATEMENT and parser.locals is not variables)

    def _check_tokens(self, first: int) -> None:
        if "!instances" in self.tokens.texts[first:]:
            raise EntangledError

    def _check_effects(self, is_entangled: bool) -> None:
        if is_entangled or self.is_strict:
            raise EntangledError

    def add(self, record: Def) -> None:
        self._running[-1].records.append(record)
        Keeper.add(self, record)

    def check(self, check: Check, environment: Environment) -> None:
        """Run an assertion, unless its unit is unchanged and so has passed it before."""
        if not (self._running and self._running[-1].unit in self.plan.kept):
            super().check(check, environment)

    def define(self, keyword: str, name: str, place: int) -> None:
        self._running[-1].names.append((keyword, name))
        self._running[-1].places[name] = place
        if keyword == "class":
            self._check_effects(name in self.classes and self.classes[name].has_heirs)
            self._homes[name] = self._running[-1]

    def unread_names(self, *keywords: str) -> Iterable[str]:
        for unit, summary in self.plan.kept.items():
            if unit.position < self.horizon // UNIT_IDS:
                yield from summary.records if "def" in keywords else ()
                yield from (name for keyword, name in summary.names if keyword in keywords)

    def find(self, name: str, environment: Environment) -> Def | None:
        position = (environment.horizon() - 1) // UNIT_IDS
        if type(environment.observer) is Instance:
            self._homes[environment.observer.shape.class_names[-1]].lookups.add(name)
        else:
            self.outcomes[self.plan.units[position]].lookups.add(name)
        if (
            name not in self.records
            and (maker := self._record_makers.get(name))
            and maker.position < position
        ):
            self.read([maker])
        return super().find(name, environment)

    def anonymous_name(self) -> str:
        return f"anonymous_{self._running[-1].unit.tag}{next(self._running[-1].numbers)}"

    def claim(self, reserved: str) -> str:
        is_own = reserved.startswith(f"anonymous_{self._running[-1].unit.tag}")
        name = super().claim(reserved) if is_own else self.anonymous_name()
        self._running[-1].claims.setdefault(reserved, name)
        return name

    def name_instance(self, record: Instance, template: Class, keys: tuple[Key, ...]) -> None:
        record.find_name = partial(self._instance_name, template, keys)

    def _instance_name(self, template: Class, keys: tuple[Key, ...], record: Instance) -> str:
        names: dict[Key, str] = {each.key: each.name for each in template.parameters}
        spelling = self._spell((template.name, tuple([names[key] for key in keys]), record.arguments))
        return f"anonymous_0{int(spelling, 16) % 10**15}"

    def _spell(self, value: Any) -> str:
        """A short text that identifies a value, and is the same in every process."""
        if not isinstance(value, tuple | Dag):
            return repr(value)
        if id(value) not in self._spellings:
            parts = (
                value if isinstance(value, tuple) else (value.operator, value.name, value.args, value.names)
            )
            text = type(value).__name__ + ",".join(map(self._spell, parts))
            self._spellings[id(value)] = value, source_hash(text.encode(errors="surrogatepass")).hex()
        return self._spellings[id(value)][1]

    def summaries(self) -> dict[int, Summary]:
        """Each unit's summary, for the next plan. Call it last: evaluating fields adds lookups."""
        found = {}
        for unit in self.plan.units:
            summary, outcome = self.plan.kept.get(unit), self.outcomes.get(unit)
            if outcome and unit.scope:
                outcome.lookups |= self.outcomes[unit.scope].lookups
            if summary and outcome and outcome.lookups:
                summary = summary._replace(lookups=summary.lookups | outcome.lookups)
            elif outcome and not summary and unit.kind == STATEMENT:
                records = {each.name: "".join(each.shape.class_names[-1:]) for each in outcome.records}
                summary = Summary(unit.digest, records, tuple(outcome.names), frozenset(outcome.lookups))
            if summary:
                found[unit.tag] = summary
        return found

    def new_names(self) -> Iterable[str]:
        for unit, outcome in self.outcomes.items():
            if unit not in self.plan.kept:
                yield from (each.name for each in outcome.records if not each.name.startswith("anonymous_"))
                yield from outcome.places


class WholeReading(Reading):
    """Reads a description as one unit and in order, for those that cannot be divided."""

    def name_instance(self, record: Instance, template: Class, keys: tuple[Key, ...]) -> None:
        super().name_instance(record, template, keys)
        self.instances[record.name] = record  # `!instances` must find it.

    def _check_tokens(self, first: int) -> None:
        self.is_strict = "!instances" in self.tokens.texts

    def _check_effects(self, is_entangled: bool) -> None:
        pass


def anchor(unit: Unit, passage: int) -> int:
    """A stable number for one of a unit's passages. Cached places are relative to it."""
    return unit.tag + passage * TAGS.stop


def reread(plan: Plan) -> Reading:
    """Read the stale units, and start again if the names that they define make more units stale."""
    while True:
        reading = Reading(plan)
        try:
            reading.read_stale()
        except NviselError:
            if not plan.spread(reading.new_names()):
                raise
        else:
            if not plan.spread(reading.new_names()):
                return reading
