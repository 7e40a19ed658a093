"""A position in the token list, the names in scope there, and the steps that all of the parser shares."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nvisel.tablegen import limits, operators
from nvisel.tablegen.environment import Environment, Expression, Outermost
from nvisel.tablegen.expansion import Multiclass
from nvisel.tablegen.expressions import UNSET_VALUE, apply, gather
from nvisel.tablegen.faults import Fault, suggestion
from nvisel.tablegen.layout import Class, Layout
from nvisel.tablegen.lexer import END, NEXT, is_whole_def, unquote
from nvisel.tablegen.records import NEVER, Keeper
from nvisel.tablegen.types import BIT, DAG, INT, STRING, Type, bits_type

_SIMPLE_TYPES = {"bit": BIT, "int": INT, "string": STRING, "code": STRING, "dag": DAG}
RESERVED = frozenset(
    {
        END,
        NEXT,
        "assert",
        "class",
        "def",
        "defm",
        "defset",
        "deftype",
        "defvar",
        "dump",
        "foreach",
        "if",
        "let",
    }
    | {"multiclass", "else", "field", "in", "include", "then", "true", "false"}
    | {"bit", "bits", "code", "dag", "int", "list", "string"}
)


def is_identifier(token: str) -> bool:
    """An identifier may start with digits, unless that makes it a number."""
    if token.isidentifier():
        return token.isascii() and token not in RESERVED
    return token[0].isdigit() and token.isascii() and not is_number(token)


def is_number(token: str) -> bool:
    if not token.isascii():
        return False
    if token.startswith("0x"):
        return token[2:3] != "" and token[2] in "0123456789abcdefABCDEF"
    if token.startswith("0b"):
        return token[2:3] in ("0", "1")
    return token.lstrip("+-").isdigit()


def number_value(token: str, place: int) -> int:
    base = {"0x": 16, "0b": 2}.get(token[:2], 10)
    number = int(token, base) if len(token) < 1000 else 1 << 64
    if not -(1 << 63) <= number < 1 << 64:
        raise Fault("this number does not fit in 64 bits", place)
    return operators.wrap(number)


class Globals:
    """The names that are visible everywhere, other than those of classes and records."""

    def __init__(self) -> None:
        self.variables: dict[str, Expression] = {}
        self.types: dict[str, Type] = dict(_SIMPLE_TYPES)
        self.multiclasses: dict[str, Multiclass] = {}
        self.literals = {"true": Expression(INT, 1), "false": Expression(INT, 0), "?": UNSET_VALUE}
        """Tokens that always mean the same value. Numbers join them as they are met."""


class Cursor:
    def __init__(self, keeper: Keeper, names: Globals, position: int) -> None:
        self.texts = keeper.tokens.texts
        self.position = position
        self.keeper = keeper
        self.globals = names
        self.locals: dict[str, Expression] = {}
        """Never changed in place, so that leaving a scope is one assignment."""
        self.iterators: frozenset[str] = frozenset()
        """The variables of the enclosing `!foreach`, `!filter` and `!foldl`."""
        self.layout: Layout | None = None
        """The record or class whose fields are visible."""
        self.now = NEVER
        """The id of the first record that cannot be named."""

    def parse_value(self, expected: Type | None = None) -> Expression:
        raise NotImplementedError

    def accept(self, text: str) -> bool:
        if self.texts[self.position] == text:
            self.position += 1
            return True
        return False

    def expect(self, text: str) -> None:
        if self.texts[self.position] != text:
            raise self.unexpected(f"'{text}'")
        self.position += 1

    def identifier(self, what: str) -> str:
        token = self.texts[self.position]
        if not is_identifier(token):
            raise self.unexpected(what)
        self.position += 1
        return token

    def string(self) -> str:
        """One or more string literals, joined."""
        text = ""
        while (token := self.texts[self.position])[0] == '"':
            if token == '"':
                raise self.unexpected("a string")
            piece = unquote(token)
            if piece is None:
                raise Fault(r"""a string's only escapes are \\, \', \", \t and \n""", self.position)
            text += piece
            self.position += 1
        return text

    def unexpected(self, wanted: str) -> Fault:
        token = self.texts[self.position]
        if token == '"':
            return Fault("this string has no closing quote on its line", self.position)
        if token in (END, NEXT):
            found = "the end of the file" if token == END else "the next statement"
        else:
            found = "'def'" if is_whole_def(token) else repr(token if len(token) < 40 else token[:37] + "...")
        return Fault(f"expected {wanted}, found {found}", self.position)

    def no_variables(self) -> Environment:
        """An environment in which to try for a constant."""
        return Outermost(self.now)

    # Type ::= "bit" | "int" | "string" | "code" | "dag" | "bits" "<" Int ">" | "list" "<" Type ">" | Name
    def parse_type(self) -> Type:
        token = self.texts[self.position]
        if token in self.globals.types:
            self.position += 1
            return self.globals.types[token]
        if token not in ("bits", "list"):
            return self.parse_class_name("a type").type
        self.position += 1
        self.expect("<")
        found = self.parse_type().list() if token == "list" else bits_type(self._parse_width())
        self.expect(">")
        return found

    def _parse_width(self) -> int:
        token = self.texts[self.position]
        if not is_number(token) or token.startswith("0b"):
            raise self.unexpected("a number of bits")
        width = number_value(token, self.position)
        if not 0 <= width <= limits.BITS_WIDTH:
            raise Fault(f"the number of bits must be in 0...{limits.BITS_WIDTH:,}", self.position)
        self.position += 1
        return width

    def parse_class_name(self, what: str = "a class name") -> Class:
        found = self.keeper.classes.get(self.texts[self.position])
        if found is None:
            name = self.identifier(what)
            hint = "; it is a multiclass, so use 'defm'"
            if name not in self.globals.multiclasses:
                hint = suggestion(name, [*self.keeper.classes, *self.keeper.unread_names("class")])
            raise Fault(f"there is no class '{name}'{hint}", self.position - 1)
        self.position += 1
        return found

    def join_lists(self, lists: list[Expression], joined: Type, place: int) -> Expression:
        return self.apply_growing(operators.flatten, [gather(lists, joined.list())], joined, place)

    def apply_growing(
        self, function: Callable[..., Any], operands: list[Expression], result: Type, place: int
    ) -> Expression:
        """Apply an operator whose cost grows with its result, and pay for that from the budget."""
        budget = self.keeper.budget
        spend = budget.spend_on_string if result is STRING else budget.spend_on_list

        def paid(*values: Any) -> Any:
            value = function(*values)
            spend(len(value.args if result is DAG else value))
            return value

        return apply(paid, operands, result, place)
