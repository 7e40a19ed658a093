"""One use of a bang operator: reading its operands with their types checked, and compiling its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from nvisel.tablegen.cursor import Cursor
from nvisel.tablegen.environment import Expression, Run
from nvisel.tablegen.expressions import apply, fold, placed
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.operators import ARITHMETIC, COMPARISONS, to_list
from nvisel.tablegen.types import NUMBER, UNSET, Type, common_type

_TOKENS_A_STEP = 16
_HELD_TO_TYPE = frozenset(
    {*ARITHMETIC, *COMPARISONS, "!con", "!setdagop", "!getdagname"}
    | {"!match", "!strconcat", "!interleave", "!substr", "!find", "!foreach", "!filter", "!listsplat"}
)
"""LLVM checks these against the expected type, even if a `#` or a `[` is about to change theirs."""


class Call:
    """The parse of one use of a bang operator, from just after its name."""

    def __init__(self, parser: Cursor, name: str, expected: Type | None) -> None:
        self.parser = parser
        self.name = name
        self.expected = expected
        self.place = parser.position - 1
        self._count = 0

    def type_argument(self) -> Type:
        self.parser.expect("<")
        if self.parser.texts[self.parser.position] == "code":
            raise Fault(f"{self.name} takes 'string' in place of 'code'", self.parser.position)
        found = self.parser.parse_type()
        self.parser.expect(">")
        return found

    def separator(self) -> None:
        self.parser.expect("," if self._count else "(")
        self._count += 1

    def has_more(self) -> bool:
        return self.parser.texts[self.parser.position] == ","

    def operand(self, kinds: Sequence[str] = (), expected: Type | None = None) -> Expression:
        """Parse the next operand. If `kinds` are given, its type must be of one of them."""
        self.separator()
        place = self.parser.position
        found = self.parser.parse_value(expected)
        if kinds and found.type.kind not in kinds:
            raise Fault(f"{self.name} needs {' or '.join(kinds)} here, not {found.describe()}", place)
        return found

    def operands(self, kinds: Sequence[str], expected: Type | None = None) -> list[Expression]:
        found = [self.operand(kinds, expected), self.operand(kinds, expected)]
        while self.has_more():
            found.append(self.operand(kinds, expected))
        return found

    def typed_operand(self, expected: Type | None = None) -> Expression:
        return self.operand((*NUMBER, "string", "list", "dag", "record"), expected)

    def iterator(self) -> tuple[str, int]:
        """The name of a loop's variable, and its key."""
        parser = self.parser
        self.separator()
        name = parser.identifier("a name for the variable")
        if name in parser.iterators or (parser.layout and name in parser.layout.shape.types):
            raise Fault(f"'{name}' is already defined", parser.position - 1)
        return name, parser.position - 1

    def body(self, variables: dict[str, Expression], expected: Type | None = None) -> Expression:
        """The operand in which a loop's variables are visible."""
        parser = self.parser
        outer = parser.locals, parser.iterators
        parser.locals, parser.iterators = parser.locals | variables, parser.iterators.union(variables)
        found = self.operand((), expected)
        parser.locals, parser.iterators = outer
        return found

    def meter(self) -> Callable[[Any], tuple[Any, ...]]:
        """A function that checks a loop's list, and charges the budget for running the body over it."""
        spend = self.parser.keeper.budget.spend
        weight = 1 + (self.parser.position - self.place) // _TOKENS_A_STEP

        def paid(elements: Any) -> tuple[Any, ...]:
            checked = to_list(elements)
            spend(len(checked) * weight)
            return checked

        return paid

    def finish(self, result: Expression) -> Expression:
        self.parser.expect(")")
        found, wanted = result.type, self.expected
        is_held = self.name in _HELD_TO_TYPE and found is not UNSET
        if wanted and is_held and found.kind != wanted.kind and not found.converts_to(wanted):
            raise Fault(f"expected a value of type '{wanted}', but {self.name} gives '{found}'", self.place)
        return result

    def common_type(self, parts: Sequence[Expression], found: Type | None = None) -> Type:
        for part in parts:
            if part.type is not UNSET:
                before, found = found, common_type(found, part.type) if found else part.type
                if found is None:
                    raise Fault(f"{self.name} mixes type '{before}' with {part.describe()}", self.place)
        if found is None:
            raise Fault(f"{self.name} has nothing but '?' to take its type from", self.place)
        return found

    def apply(self, function: Callable[..., Any], operands: list[Expression], result: Type) -> Expression:
        return apply(function, operands, result, self.place)

    def apply_growing(
        self, function: Callable[..., Any], operands: list[Expression], result: Type
    ) -> Expression:
        return self.parser.apply_growing(function, operands, result, self.place)

    def compiled(self, run: Run, result: Type, may_be_constant: bool) -> Expression:
        expression = Expression(result, None, placed(run, self.place))
        return fold(expression, self.parser.no_variables()) if may_be_constant else expression
