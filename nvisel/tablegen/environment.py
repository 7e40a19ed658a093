"""Expressions, and the environments that hold their variables and compute each one on first use.

A record has one environment for its fields and for the template arguments of all its classes. Each
iteration of a `foreach` and each instantiation of a multiclass has one too, called a scope. A field's key
is its name, and any other variable's is the place of its declaration, so keys never clash.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from nvisel.tablegen.faults import Fault, NotYet, Unresolved
from nvisel.tablegen.printer import brief
from nvisel.tablegen.types import UNSET, Type

Key = str | int
Run = Callable[["Environment"], Any]


class Expression:
    """A constant `value`, or else a function `run` from an environment to one."""

    __slots__ = ("run", "type", "value")

    def __init__(self, type: Type, value: Any, run: Run | None = None) -> None:
        self.type = type
        self.value = value
        self.run = run

    def runner(self) -> Run:
        if self.run is not None:
            return self.run
        value = self.value
        return lambda _: value

    def describe(self) -> str:
        if self.type is UNSET:
            return "'?'"
        return f"a value of type '{self.type}'" if self.run else f"{brief(self.value)} of type '{self.type}'"


Table = dict[Key, Expression]

NO_BINDINGS: Table = {}
NO_LOOPS: dict[str, Key] = {}


class Observer(Protocol):
    """A record or a moment that asks which records exist. It sees those whose id is below `now`."""

    now: int


class Moment:
    """An observer that is not a record."""

    __slots__ = ("now",)

    def __init__(self, now: int) -> None:
        self.now = now


class Origin(Protocol):
    """The statement that made a scope."""

    place: int

    def describe(self, scope: Environment) -> str: ...


class Environment(dict[Key, Any]):
    """Entries come from `own`, else from `inherited`, else from the parent."""

    __slots__ = ("inherited", "loop_variables", "observer", "origin", "own", "parent")

    own: Table
    inherited: Table
    parent: Environment
    observer: Observer | None
    """The record. A scope serves many records, so it has none."""
    origin: Origin
    """Set in scopes alone."""
    loop_variables: dict[str, Key]
    """Set in records alone: the variables of the `foreach` statements that made the record."""

    def __missing__(self, key: Key) -> Any:
        expression = self.own.get(key) or self.inherited.get(key)
        try:
            if expression is None:
                value = self._ask_parent(key)
            elif expression.run is None:
                value = expression.value
            else:
                value = expression.run(self)
        except Fault as fault:
            fault.frames.append((self, key))
            raise
        self[key] = value
        return value

    def _ask_parent(self, key: Key) -> Any:
        try:
            return self.parent[key]
        except NotYet:
            if self.observer is None:
                raise
            return self.parent.seen_by(self.observer)[key]

    def seen_by(self, observer: Observer) -> Environment:
        """A copy of this scope and its parents, for values that depend on which records exist."""
        copy = Environment(self)
        copy.own, copy.inherited, copy.origin = self.own, self.inherited, self.origin
        copy.parent = self.parent.seen_by(observer)
        copy.observer = observer
        return copy

    def scopes(self) -> Iterator[Environment]:
        """This scope and each one around it, but for the outermost."""
        scope = self
        while type(scope) is not Outermost:
            yield scope
            scope = scope.parent

    def horizon(self) -> int:
        """The id of the first record that an expression evaluated here cannot see."""
        return self.observer.now if self.observer else self.parent.horizon()


class Outermost(Environment):
    """The scope of a top-level statement, or of constant folding. It has no variables."""

    __slots__ = ("end",)

    def __init__(self, end: int, observer: Observer | None = None) -> None:
        self.own = self.inherited = NO_BINDINGS
        self.observer = observer
        self.loop_variables = NO_LOOPS
        self.end = end

    def __missing__(self, key: Key) -> Any:
        raise Unresolved("this depends on a variable that has no value here")

    def seen_by(self, observer: Observer) -> Environment:
        return Outermost(observer.now, observer)

    def horizon(self) -> int:
        return self.end
