"""The statements that make records: parsed once, then run once for each scope in which they stand.

Records are made in LLVM's order. Running a `def` evaluates its name and nothing else.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from nvisel.tablegen import limits
from nvisel.tablegen.environment import (
    NO_BINDINGS,
    NO_LOOPS,
    Environment,
    Expression,
    Moment,
    Outermost,
    Run,
    Table,
)
from nvisel.tablegen.faults import Fault, NotYet
from nvisel.tablegen.layout import Check, Class, Layout, Let, Template
from nvisel.tablegen.operators import to_int, to_list, to_string
from nvisel.tablegen.printer import brief
from nvisel.tablegen.records import Def, Keeper


class Expansion:
    """The state of one top-level statement as it runs."""

    def __init__(self, keeper: Keeper, frozen: int | None) -> None:
        self.keeper = keeper
        self.frozen = frozen
        """LLVM decides every condition under a top-level `defm` before it adds any of the records."""
        self.amendments: tuple[Amendment, ...] = ()
        """Those of the enclosing `defm`s, innermost first."""
        self.loop_variables = NO_LOOPS

    def settle(self, run: Run, scope: Environment) -> Any:
        """Evaluate an expression now, against the records that exist so far."""
        try:
            return run(scope)
        except NotYet:
            return run(scope.seen_by(Moment(self.keeper.count if self.frozen is None else self.frozen)))

    def run_all(self, statements: Sequence[Statement], scope: Environment) -> None:
        try:
            for statement in statements:
                statement.run(self, scope)
        except Fault as fault:
            if fault.place is None or not fault.frames:
                fault.locate(statement.place)
                fault.frames.append((scope, None))
            raise


class Statement(Protocol):
    place: int

    def run(self, expansion: Expansion, scope: Environment) -> None: ...


def run_top_level(statement: Statement, keeper: Keeper) -> None:
    scope = Outermost(keeper.horizon)
    try:
        Expansion(keeper, keeper.count if type(statement) is Defm else None).run_all([statement], scope)
    except RecursionError:
        raise Fault(limits.TOO_DEEP, statement.place) from None
    scope.end = keeper.count


class DefStatement:
    def __init__(self, name: Expression | str, layout: Layout, place: int) -> None:
        """A name that is a plain str is the one that an anonymous record gets the first time."""
        self._name = None if isinstance(name, str) else name.runner()
        self._reserved = name if isinstance(name, str) else ""
        self._layout = layout
        self.place = place

    def run(self, expansion: Expansion, scope: Environment) -> None:
        keeper = expansion.keeper
        if self._name:
            name = str(to_string(expansion.settle(self._name, scope)))
        else:
            name = keeper.claim(self._reserved)
        layout = self._layout
        for amendment in expansion.amendments:
            layout = amendment.results.get(layout) or amendment.apply(layout)
        record = Def(keeper, name, layout.shape, self.place, not self._name)
        record.bind(layout, scope, expansion.loop_variables)
        keeper.add(record)


class CheckStatement:
    def __init__(self, check: Check) -> None:
        self._check = check
        self.place = check.place

    def run(self, expansion: Expansion, scope: Environment) -> None:
        expansion.keeper.check(self._check, scope.seen_by(Moment(expansion.keeper.count)))


class If:
    def __init__(
        self, condition: Expression, then: Sequence[Statement], otherwise: Sequence[Statement], place: int
    ) -> None:
        self._condition = condition.runner()
        self._then = then
        self._otherwise = otherwise
        self.place = place

    def run(self, expansion: Expansion, scope: Environment) -> None:
        chosen = self._then if to_int(expansion.settle(self._condition, scope)) else self._otherwise
        if chosen:
            expansion.run_all(chosen, scope)


class Foreach:
    """Its place is that of its variable, and so is the variable's key."""

    def __init__(self, name: str, values: Expression, place: int) -> None:
        self._name = name
        self._values = values.runner()
        self.place = place
        self.defvars: Table = {}
        self.body: Sequence[Statement] = ()

    def run(self, expansion: Expansion, scope: Environment) -> None:
        values = to_list(expansion.settle(self._values, scope))
        expansion.keeper.budget.spend(len(values) * (1 + len(self.body) // 4))
        outer = expansion.loop_variables
        expansion.loop_variables = outer | {self._name: self.place}
        for value in values:
            inner = Environment(scope)
            inner[self.place] = value
            inner.own = self.defvars
            inner.inherited = NO_BINDINGS
            inner.parent = scope
            inner.observer = None
            inner.origin = self
            expansion.run_all(self.body, inner)
        expansion.loop_variables = outer

    def describe(self, scope: Environment) -> str:
        return f"in the iteration with {self._name} = {brief(scope[self.place])}"


class Multiclass(Template):
    """The key of its `NAME` is its place."""

    def __init__(self, name: str, place: int) -> None:
        super().__init__(name, place)
        self.table: Table = {}
        """The default arguments and the `defvar`s."""
        self.body: list[Statement] = []


class Instantiation:
    """A multiclass with its arguments, as named by a `defm` or by a multiclass that inherits from it."""

    def __init__(self, multiclass: Multiclass, name: Expression, arguments: Table, place: int) -> None:
        self._multiclass = multiclass
        self._body = tuple(multiclass.body)  # One that names itself gets only what it has so far.
        self._arguments = {key: _in_parent(each) for key, each in arguments.items()}
        self._arguments[multiclass.place] = _in_parent(name)
        self.place = place

    def run(self, expansion: Expansion, scope: Environment) -> None:
        expansion.keeper.budget.spend(2 + len(self._body) // 4)
        inner = Environment()
        inner.own = self._arguments
        inner.inherited = self._multiclass.table
        inner.parent = scope
        inner.observer = None
        inner.origin = self
        expansion.run_all(self._body, inner)

    def describe(self, scope: Environment) -> str:
        return f"in this instantiation of multiclass '{self._multiclass.name}'"


def _in_parent(argument: Expression) -> Expression:
    run = argument.run
    return argument if run is None else Expression(argument.type, None, lambda scope: run(scope.parent))


class Amendment:
    """What a `defm` does to each of its records: more parent classes, then the `let`s around it."""

    def __init__(self, parents: Sequence[tuple[Class, Table, int]], lets: Sequence[Let]) -> None:
        self._parents = parents
        self._lets = lets
        self.results: dict[Layout, Layout] = {}

    def apply(self, layout: Layout) -> Layout:
        amended = layout.copy()
        for parent in self._parents:
            amended.inherit(*parent)
        for let in self._lets:
            amended.assign(let)
        self.results[layout] = amended
        return amended


class Defm:
    def __init__(
        self, instantiations: Sequence[Instantiation], amendment: Amendment | None, place: int
    ) -> None:
        self._instantiations = instantiations
        self._amendment = amendment
        self.place = place

    def run(self, expansion: Expansion, scope: Environment) -> None:
        outer = expansion.amendments
        if self._amendment:
            expansion.amendments = (self._amendment, *outer)
        for instantiation in self._instantiations:
            instantiation.run(expansion, scope)
        expansion.amendments = outer
