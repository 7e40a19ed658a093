"""Tokens in, typed expressions out: types, literals, names, suffixes and template arguments.

Every name is bound and every type is checked here, once, however often the expression later runs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.tablegen import limits, operators
from nvisel.tablegen.bang import parse_operator
from nvisel.tablegen.cursor import RESERVED, Cursor, Globals, is_identifier, is_number, number_value
from nvisel.tablegen.environment import Expression, Table
from nvisel.tablegen.expressions import (
    UNSET_VALUE,
    FieldReference,
    ListLiteral,
    apply,
    coerce,
    concatenate,
    gather,
)
from nvisel.tablegen.faults import Fault, suggestion
from nvisel.tablegen.layout import Template
from nvisel.tablegen.lexer import END, NEXT
from nvisel.tablegen.records import Keeper
from nvisel.tablegen.suffixes import SUFFIXES
from nvisel.tablegen.types import (
    BIT,
    DAG,
    INT,
    STRING,
    UNSET,
    BitsType,
    ListType,
    Type,
    bits_type,
    common_type,
)
from nvisel.tablegen.values import Bits, Code, Dag

_CONTINUES_VALUE = frozenset([*SUFFIXES, "#"])
_ENDS_PASTE = frozenset(":;{")
_DAG_OPERATOR_STARTS = frozenset(["!cast", "!getdagop", "!getop", "?", "["])


class ValueParser(Cursor):
    def __init__(self, keeper: Keeper, names: Globals, position: int) -> None:
        super().__init__(keeper, names, position)
        self.own_name: str | None = None
        """The name by which a `def` may refer to itself."""
        self.prefixed: set[Expression] = set()
        """A multiclass's `NAME`, and the `defvar`s that use it."""
        self.uses_prefix = False

    # Value ::= SimpleValue ("{" RangeList "}" | "[" Slices "]" | "." Name | "#" Value?)*
    def parse_value(
        self, expected: Type | None = None, as_name: bool = False, pastes: bool = True
    ) -> Expression:
        """`expected` only guides the typing of lists. In a name, an unbound identifier is its own text."""
        texts = self.texts
        place = self.position
        token = texts[place]
        self.position = place + 1
        value = self.globals.literals.get(token)
        if value is None:
            parse = _SIMPLE_VALUES.get(token[0])
            value = parse(self, token, expected) if parse else None
            if value is None:
                value = self._parse_named(token, as_name)
        while (token := texts[self.position]) in _CONTINUES_VALUE:
            if (token == "{" and as_name) or (token == "#" and not pastes):
                break
            self.position += 1
            value = self._parse_paste(value, expected) if token == "#" else SUFFIXES[token](self, value)
        return value

    def _parse_named(self, name: str, as_name: bool) -> Expression:
        place = self.position - 1
        if name in RESERVED:
            self.position = place
            raise self.unexpected("a value")
        if self.texts[self.position] == "<":
            self.position = place
            return self._parse_instance()
        if self.layout and name in self.layout.shape.types:
            return FieldReference(name, self.layout.shape.types[name], place)
        found = self.locals.get(name)
        if found:
            if found in self.prefixed:
                self.uses_prefix = True
            return found
        if not as_name:
            record = self.keeper.records.get(name)
            if record and record.id < self.now:
                return Expression(record.type, record)
            found = self.globals.variables.get(name)
            if found:
                return found
        if not is_identifier(name):
            self.position = place
            raise self.unexpected("a value")
        if as_name:
            return Expression(STRING, name)
        if record := self.keeper.instances.get(name):
            return Expression(record.type, record)
        if self.layout and name == self.own_name:
            own_type = self.layout.shape.type
            return Expression(own_type, None, partial(self.keeper.cast, own_type, name))
        fields = self.layout.shape.types if self.layout else ()
        known = [*fields, *self.locals, *self.globals.variables, *self.keeper.records]
        known += self.keeper.unread_names("def", "defvar", "defset")
        raise Fault(f"'{name}' is not defined{suggestion(name, known)}", place)

    def _parse_number(self, token: str, expected: Type | None) -> Expression | None:
        if not is_number(token):
            return None
        number = number_value(token, self.position - 1)
        if token.startswith("0b"):
            value = Expression(bits_type(len(token) - 2), Bits.of(number % (1 << 64), len(token) - 2))
        else:
            value = Expression(INT, number)
        self.globals.literals[token] = value
        return value

    def _parse_string(self, token: str, expected: Type | None) -> Expression:
        self.position -= 1
        return Expression(STRING, self.string())

    # List ::= "[" (Value ("," Value)* ","?)? "]" ("<" Type ">")?
    def _parse_list(self, token: str, expected: Type | None) -> Expression:
        if token != "[":
            return Expression(STRING, Code(token[2:-2]))
        texts = self.texts
        place = self.position - 1
        if expected and type(expected) is not ListType:
            raise Fault(f"expected a value of type '{expected}', found a list", place)
        wanted = expected.element if type(expected) is ListType else None
        elements = []
        found: Type | None = None
        while texts[self.position] != "]":
            start = self.position
            element = self.parse_value(wanted)
            elements.append(element)
            if element.type is not found and element.type is not UNSET:
                before, found = found, common_type(found, element.type) if found else element.type
                if found is None:
                    raise Fault(f"a list of '{before}' cannot hold {element.describe()}", start)
            if texts[self.position] != ",":
                break
            self.position += 1
        self.expect("]")
        if self.accept("<"):
            stated = self.parse_type()
            self.expect(">")
            if found and not found.converts_to(stated):
                raise Fault(f"a list of '{stated}' cannot hold values of type '{found}'", place)
            found = stated
        if found and wanted and not found.converts_to(wanted):
            raise Fault(f"expected a list of '{wanted}', found a list of '{found}'", place)
        found = found or wanted
        if found is None:
            raise Fault("this list needs a type, as in []<int>", place)
        whole = gather(elements, found.list())
        return ListLiteral(whole, elements) if whole.run else whole

    # Bits ::= "{" (Value ("," Value)*)? "}"
    def _parse_bits(self, token: str, expected: Type | None) -> Expression:
        place = self.position - 1
        pieces: list[Expression] = []
        width = 0
        while not self.accept("}"):
            if pieces:
                self.expect(",")
            start = self.position
            piece = self.parse_value()
            if type(piece) is FieldReference and piece.type is BIT:
                piece = piece.as_bit()
            piece_type = piece.type if type(piece.type) is BitsType else bits_type(1)
            if coerce(piece, piece_type, start) is None:
                raise Fault(f"expected bits, found {piece.describe()}", start)
            pieces.append(apply(partial(_bits_of, piece_type), [piece], piece_type, start))
            width += piece_type.width
        if width > limits.BITS_WIDTH:
            raise Fault(f"the number of bits must be in 0...{limits.BITS_WIDTH:,}", place)
        return apply(_join_bits, [gather(pieces[::-1], INT.list())], bits_type(width), place)

    # Dag ::= "(" Value (":" Variable)? (Argument ("," Argument)*)? ")"
    # Argument ::= Value (":" Variable)? | Variable
    def _parse_dag(self, token: str, expected: Type | None) -> Expression:
        texts = self.texts
        if texts[self.position] not in _DAG_OPERATOR_STARTS and not is_identifier(texts[self.position]):
            raise self.unexpected("the operator of a dag")
        operator = self.parse_value()
        name = self._parse_dag_name() if self.accept(":") else None
        arguments = []
        names: list[str | None] = []
        more = texts[self.position] != ")"
        while more:
            is_bare = texts[self.position][0] == "$"
            arguments.append(UNSET_VALUE if is_bare else self.parse_value())
            names.append(self._parse_dag_name() if is_bare or self.accept(":") else None)
            more = self.accept(",")
        if not self.accept(")"):
            raise self.unexpected("',' or ')'")
        values, all_names = gather(arguments, DAG), tuple(names)
        if operator.run is None and values.run is None:
            return Expression(DAG, Dag(operator.value, name, values.value, all_names))
        run_operator, run_values = operator.runner(), values.runner()
        return Expression(
            DAG, None, lambda scope: Dag(run_operator(scope), name, run_values(scope), all_names)
        )

    def _parse_dag_name(self) -> str:
        token = self.texts[self.position]
        if token[0] != "$" or not token[1:].isidentifier():
            raise self.unexpected("a name such as $x")
        self.position += 1
        return token[1:]

    # Instance ::= Name "<" Arguments ">"
    def _parse_instance(self) -> Expression:
        place = self.position
        template = self.parse_class_name("a value")
        arguments = self.parse_arguments(template)
        instantiate = self.keeper.instantiator(template, tuple(arguments), place)
        values = gather(list(arguments.values()), template.type)
        run_values = values.run
        if run_values is None:
            record = instantiate(values.value, self.no_variables())
            return Expression(record.type, record)
        self.keeper.expect_instances(template)
        return Expression(template.type, None, lambda scope: instantiate(run_values(scope), scope))

    # Arguments ::= ("<" (Value ("," Value)*)? ("," Name "=" Value)* ">")?
    def parse_arguments(self, template: Template) -> Table:
        texts = self.texts
        place = self.position - 1
        parameters = template.parameters
        arguments: Table = {}
        has_named = False
        more = self.accept("<") and not self.accept(">")
        while more:
            start = self.position
            if len(arguments) == len(parameters):
                raise Fault(f"too many template arguments: '{template.name}' takes {len(parameters)}", start)
            if texts[start] not in (END, NEXT) and texts[start + 1] == "=":
                has_named = True
                name = self.identifier("the name of a template argument")
                parameter = next((each for each in parameters if each.name == name), None)
                if parameter is None:
                    raise Fault(f"'{template.name}' has no template argument '{name}'", start)
                if parameter.key in arguments:
                    raise Fault(f"template argument '{name}' is given twice", start)
                start = self.position = start + 2
            elif has_named:
                raise Fault("a positional template argument cannot follow a named one", start)
            else:
                parameter = parameters[len(arguments)]
            given = self.parse_value(parameter.type)
            value = given if given.type is parameter.type else coerce(given, parameter.type, start)
            if value is None or (has_named and given.type is UNSET):
                what = f"template argument '{parameter.name}' of '{template.name}'"
                raise Fault(f"{what} has type '{parameter.type}', and cannot be {given.describe()}", start)
            arguments[parameter.key] = value
            more = texts[self.position] == ","
            if not more and texts[self.position] != ">":
                raise self.unexpected("',' or '>'")
            self.position += 1
        if len(arguments) < len(parameters):
            for name, _, key, default in parameters:
                if default is None and key not in arguments:
                    message = f"template argument '{name}' of '{template.name}' has no value"
                    raise Fault(message, place, ("it is declared here", key))
        return arguments

    def _parse_paste(self, left: Expression, expected: Type | None) -> Expression:
        place = self.position - 1
        if type(left.type) is ListType:
            if self.texts[self.position] in _ENDS_PASTE:
                return left
            right = self.parse_value(expected)
            joined = common_type(left.type, right.type)
            if joined is None:
                raise Fault(f"cannot paste {right.describe()} to {left.describe()}", place)
            return self.join_lists([left, right], joined if left.run or right.run else left.type, place)
        parts = [left]
        while self.texts[self.position] not in _ENDS_PASTE:
            parts.append(self.parse_value(None, as_name=True, pastes=False))
            if not self.accept("#"):
                break
        if any(part.type is UNSET for part in parts):
            raise Fault("cannot paste '?'", place)
        return concatenate(parts, self.keeper.budget, place)


def _bits_of(wanted: BitsType, value: Any) -> Any:
    return operators.convert(value, wanted) or Bits((None,) * wanted.width)


def _join_bits(pieces: tuple[Bits, ...]) -> Bits:
    return Bits(tuple([bit for piece in pieces for bit in piece.bits]))


_SIMPLE_VALUES: dict[str, Callable[[ValueParser, str, Type | None], Expression | None]] = {
    '"': ValueParser._parse_string,
    "[": ValueParser._parse_list,
    "{": ValueParser._parse_bits,
    "(": ValueParser._parse_dag,
    "!": parse_operator,
    **dict.fromkeys("0123456789+-", ValueParser._parse_number),
}
