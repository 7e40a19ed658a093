"""Whether a pattern fits a node, and if not, which of its checks fail.

A `Matcher` is a pattern compiled to a list of checks, and only `Matcher.match` runs them. When selecting, it
stops at the first failure. When explaining, it goes on and collects them all.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from nvisel.caching import owned_cache
from nvisel.cpp.snippet import Snippet
from nvisel.dag.factory import DAG
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.knownbits import known_bits
from nvisel.dag.node import Value
from nvisel.diagnostics import NotModelledError, not_modelled
from nvisel.select.nodes import CONSTANTS
from nvisel.select.scope import SelectorScope
from nvisel.semantics.valuetypes import POINTER, bits, unsigned
from nvisel.target.description import Description
from nvisel.target.model import Path, Pattern, Position
from nvisel.target.subtarget import Subtarget

Test = Callable[[Value, list[Any], SelectorScope], object]
"""Takes the value at a position, the values at the positions before it, and the scope for C++."""


class Miss(NamedTuple):
    """A check that failed."""

    kind: str
    """`opcode`, `value`, `arity`, `type`, `same`, `memory`, `predicate`, `requires`, `fold` or `complex`."""
    position: Position
    wanted: Any
    found: Value


def _has_types(value: Value, types: tuple[str, ...], pointer_type: str) -> bool:
    found = value.node.types if len(types) > 1 else (value.type,)
    wanted = [pointer_type if vt == POINTER else vt for vt in types]
    return len(found) >= len(types) and all(vt in ("", own) for vt, own in zip(wanted, found, strict=False))


def _is_same_mask(dag: SelectionDAG, parent: Value, value: Value, literal: int) -> bool:
    """Combining clears the bits of an `and` or `or` mask that change nothing; such a mask still matches."""
    missing = unsigned(literal & ~value.number, bits(value.type))
    zeros, ones = known_bits(dag, parent.operands[0]) if isinstance(dag, DAG) else (0, 0)
    return not value.number & ~literal and not missing & ~(zeros if parent.opcode == "and" else ones)


def _checks(position: Position, parent: Position, slots: dict[Path, int]) -> Iterator[tuple[str, Any, Test]]:
    """The kind, wanted value and test of each check on one node. Later ones rely on the earlier."""
    opcode, literal = position.opcode, position.value
    needed = position.arity + position.has_chain if position.arity else 0
    is_mask = parent.opcode in ("and", "or") and position.path[-1:] == (1,) and not parent.predicates
    if isinstance(literal, int) and is_mask and unsigned(literal, 32).bit_count() != 1:
        above = slots[parent.path]

        def is_mask_like(value: Value, values: list[Any], scope: SelectorScope) -> bool:
            return value.opcode in CONSTANTS and _is_same_mask(scope.dag, values[above], value, literal)

        yield "value", literal, is_mask_like
    elif isinstance(literal, int):
        yield "value", literal, lambda value, _, __: value.payload == literal and value.opcode in CONSTANTS
    elif literal is not None:
        yield "value", literal, lambda value, _, __: value.payload == literal
    elif opcode:
        yield "opcode", opcode, lambda value, _, __: value.opcode == opcode
    if needed:
        yield "arity", position.arity, lambda value, _, __: len(value.operands) >= needed
    if any(types := position.types) and (len(types) > 1 or POINTER in types):
        yield "type", types, lambda value, _, scope: _has_types(value, types, scope.context.pointer_type)
    elif any(types):
        yield "type", types, lambda value, _, __: value.type == types[0]
    if position.same_as is not None:
        twin = slots[position.same_as]
        yield "same", position.name, lambda value, values, _: values[twin] in (value, None)
    if position.memory:
        from nvisel.select.memory_checks import memory_test

        for field, setting in position.memory:
            yield "memory", (field, setting), memory_test(field, setting)
    for predicate in position.predicates:
        yield "predicate", predicate, _predicate_test(predicate)


def _predicate_test(predicate: Snippet) -> Test:
    return lambda value, _, scope: scope.accepts(predicate, value)


class Matcher:
    """One pattern, compiled to the checks that each node under it must pass."""

    __slots__ = ("build", "chained", "complex", "pattern", "steps")

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        positions = pattern.positions
        slots = {position.path: slot for slot, position in enumerate(positions)}
        self.steps: list[tuple[int, int, Position, list[tuple[str, Any, Test]]]] = []
        """For each position: the slot of its parent, which operand of that it is, and its checks."""
        for position in positions:
            parent = slots[position.path[:-1]]
            index = position.path[-1] + positions[parent].has_chain if position.path else -1
            self.steps.append((parent, index, position, list(_checks(position, positions[parent], slots))))
        self.complex = [slot for slot, position in enumerate(positions) if position.complex_pattern]
        self.chained = [slot for slot, position in enumerate(positions) if position.has_chain]
        self.build: Any = None
        """The compiled result, once the rule has won."""

    def match(self, node: Value, scope: SelectorScope, misses: list[Miss] | None = None) -> list[Any] | None:
        """The value at each position of the pattern, or None if it does not fit.

        Given a list of `misses`, it goes on after a failure and adds each failed check to the list. A
        ComplexPattern's value is the tuple of operands that it selects.
        """
        values: list[Any] = []
        for parent, index, position, checks in self.steps:
            if index < 0:
                value = node
            elif values[parent] is None:
                values.append(None)
                continue
            else:
                value = values[parent].operands[index]
            for kind, wanted, test in checks:
                if misses:
                    if _passes_or_is_unknown(test, value, values, scope):
                        continue
                elif test(value, values, scope):
                    continue
                if misses is None:
                    return None
                misses.append(Miss(kind, position, wanted, value))
                if kind in ("opcode", "arity"):
                    value = None  # type: ignore[assignment]
                break
            values.append(value)
        for predicate in self.pattern.requires:
            if not (scope.holds(predicate) if not misses else _passes_or_is_unknown(scope.holds, predicate)):
                if misses is None:
                    return None
                misses.append(Miss("requires", self.pattern.positions[0], predicate, node))
        if misses:
            return None
        miss = (self.complex or self.chained) and self._last_checks(values, scope)
        if miss and misses is not None:
            misses.append(miss)
        return None if miss else values

    def _last_checks(self, values: list[Any], scope: SelectorScope) -> Miss | None:
        """Whether chained nodes can fold, and the ComplexPatterns: these are slow or make nodes."""
        positions = self.pattern.positions
        if self.chained and self.chained[-1]:
            from nvisel.select.chains import unfoldable

            if slot := unfoldable(self.pattern, values, scope.context.options.opt_level):
                return Miss("fold", positions[slot], None, values[slot])
        for slot in self.complex:
            name = positions[slot].complex_pattern
            select = scope.context.hooks.get(name)
            if not callable(select):
                raise not_modelled(
                    f"the complex pattern's function '{name}'", self.pattern.span, self.pattern.trail
                )
            selected = select(scope.dag, values[slot])
            if selected is None:
                return Miss("complex", positions[slot], name, values[slot])
            values[slot] = selected
        return None


def _passes_or_is_unknown(test: Callable[..., object], *arguments: object) -> object:
    """Run a test that selection would not have reached, so C++ that is not modelled is no error."""
    try:
        return test(*arguments)
    except NotModelledError:
        return True


@owned_cache
def _compiled_rules(description: Description) -> dict[int, Matcher]:
    """The `Matcher` for each pattern that has been tried, by its `id`. All subtargets share them."""
    return {}


class Index:
    """A description's patterns, narrowed by what one subtarget allows and by a node's outline.

    The outline is the root, the type, and the opcodes of the first operands. It settles most checks, so the
    first candidate usually wins.
    """

    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._rules = _compiled_rules(subtarget.description)
        self._allowed: dict[tuple[str, str], list[Pattern]] = {}
        self._candidates: dict[tuple[str, ...], list[Matcher]] = {}

    def _rule(self, pattern: Pattern) -> Matcher:
        rule = self._rules.get(id(pattern))
        if rule is None:
            rule = self._rules[id(pattern)] = Matcher(pattern)
        return rule

    def everything(self, root: str) -> list[Matcher]:
        """All of a root's patterns, in priority order."""
        return [self._rule(pattern) for pattern in self._subtarget.description.patterns(root)]

    def candidates(self, root: str, node: Value) -> list[Matcher]:
        """The patterns that may fit a node, in priority order."""
        operands = node.operands
        if len(operands) > 1:
            outline: tuple[str, ...] = (root, node.type, operands[0].opcode, operands[1].opcode)
        else:
            outline = (root, node.type, operands[0].opcode) if operands else (root, node.type)
        found = self._candidates.get(outline)
        if found is None:
            allowed = self._allowed_for(root, node.type)
            found = [self._rule(each) for each in allowed if _has_operands(each, outline[2:])]
            self._candidates[outline] = found
        return found

    def _allowed_for(self, root: str, vt: str) -> list[Pattern]:
        if (root, vt) not in self._allowed:
            self._allowed[root, vt] = [
                pattern
                for pattern in self._subtarget.description.patterns(root)
                if pattern.positions[0].types[:1] in ((), (vt,), ("",), (POINTER,))
                and all(self._subtarget.decides(predicate) is not False for predicate in pattern.requires)
            ]
        return self._allowed[root, vt]


def _has_operands(pattern: Pattern, opcodes: tuple[str, ...]) -> bool:
    """Whether a pattern allows these opcodes as the first operands of its root."""
    found: dict[Path, str] = {
        (index - pattern.positions[0].has_chain,): opcode for index, opcode in enumerate(opcodes)
    }
    return all(
        found.get(each.path, each.opcode) == each.opcode
        for each in pattern.positions
        if each.opcode and each.value is None
    )


@owned_cache
def index_for(subtarget: Subtarget) -> Index:
    return Index(subtarget)
