"""Names in a set of C++ files: which declaration each means, and its value.

A program has layers, and a name means what the first layer that defines it says: a description's own files
come before those that stand in for what it lacks. A declaration is parsed only when it is first used.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nvisel.cpp.arithmetic import INT, INT64, UINT64, UNSIGNED, Arithmetic, Symbol, binary, type_of
from nvisel.cpp.compiler import Function
from nvisel.cpp.expressions import MEANINGLESS, Routine
from nvisel.cpp.lexer import CppError, without
from nvisel.cpp.library import Library
from nvisel.cpp.parser import AUTO, Parameter, Parser, Tree, TypeName
from nvisel.cpp.storage import UNKNOWN, Constant, Flag, Methods, Scope, convert, number_type, value_of
from nvisel.diagnostics import NotModelledError, Source, Span, not_modelled

if TYPE_CHECKING:
    from nvisel.cpp.outline import Declaration, Outline

_USABLE = ("function", "prototype", "variable", "alias", "enum", "enumerator")


class Unit:
    """One file."""

    def __init__(self, source: Source, outline: Outline) -> None:
        self.source = source
        self.declarations, self.namespaces, self._removed = outline
        self.is_header = not source.name.endswith(".cpp")

    @cached_property
    def text(self) -> str:
        """What the preprocessor leaves, at the same offsets."""
        return without(self.source.text, self._removed)


class Signature:
    def __init__(self, result: TypeName, parameters: list[Parameter], body_at: int) -> None:
        self.result = result
        self.parameters = parameters
        self.body_at = body_at


class Definition:
    """A declaration in its file."""

    def __init__(self, unit: Unit, name: str, declaration: Declaration) -> None:
        self.unit = unit
        self.name = name
        self.home = name.rpartition("::")[0]
        self.kind, self.start, self.at, self.end = declaration

    @property
    def span(self) -> Span:
        """The place of its name."""
        return Span(self.unit.source, self.at, Parser(self.unit.text, self.at).end)

    def refusal(self, what: str) -> NotModelledError:
        return not_modelled(f"'{self.name}', {what}", self.span)

    def compiled(self, parse: Callable[[], Tree]) -> Function:
        def locate(start: int, end: int) -> Span:
            return Span(self.unit.source, start, end) if start < end else self.span

        return Function(self.name + ("()" if self.kind in ("function", "prototype") else ""), parse, locate)

    def evaluate(self, scope: Scope, *statements: Tree) -> Any:
        body = Tree("block", self.start, self.end, statements)
        return self.compiled(lambda: Tree("lambda", 0, 0, {}, [], AUTO, body))(scope)

    def parse(self, read: Callable[[Parser], Any]) -> Any:
        try:
            return read(Parser(self.unit.text, self.start))
        except CppError as problem:
            place = Span(self.unit.source, problem.start, problem.end)
            raise not_modelled(f"{problem.what}, in {self.name}", place) from None

    @cached_property
    def signature(self) -> Signature:
        def read(parser: Parser) -> Signature:
            result = parser.optional_type() or AUTO
            if parser.start != self.at:  # A constructor, or a macro among the specifiers.
                result = TypeName("void") if parser.previous_end > self.at else parser.type()
            parser = Parser(self.unit.text, self.unit.text.index("(", self.at))
            parameters = parser.parameters()
            while parser.token not in ("{", ";", ""):
                if parser.accept("->"):
                    result = parser.type()
                else:
                    parser.skip_group() if parser.token == "(" else parser.advance()
            return Signature(result, parameters, parser.start)

        signature: Signature = self.parse(read)
        return signature

    @property
    def parameter_types(self) -> list[object]:
        """What tells overloads apart, however each declaration qualifies the names."""
        return [(t.name.rpartition("::")[2], t.is_pointer) for t, _, _ in self.signature.parameters]

    def initialises(self, base: str) -> bool:
        """Whether a constructor's list of initialisers names this base class or member."""
        return bool(
            re.search(
                rf"[:,]\s*{base}\s*\(", self.unit.text[self.at : self.signature.body_at].partition(")")[2]
            )
        )

    @cached_property
    def function(self) -> Function:
        result, body_at = self.signature.result, self.signature.body_at
        plain = [each._replace(default=None) for each in self.signature.parameters]
        return self.compiled(
            lambda: Tree("lambda", 0, 0, {}, plain, result, Parser(self.unit.text, body_at).block())
        )


class Program:
    def __init__(self, layers: Sequence[Sequence[Unit]]) -> None:
        self.layers = layers
        self._declared: dict[tuple[int, str], list[Definition]] = {}
        self._found: dict[tuple[str, str, Unit | None], list[Definition]] = {}
        self._enumerations: dict[tuple[Unit, int], tuple[Arithmetic, dict[str, Any]]] = {}

    def _in_layer(self, layer: int, name: str) -> list[Definition]:
        if (layer, name) not in self._declared:
            found = [
                Definition(u, name, each) for u in self.layers[layer] for each in u.declarations.get(name, ())
            ]
            self._declared[layer, name] = found
        return self._declared[layer, name]

    def definition(self, name: str) -> Definition | None:
        """The first body of the function with exactly this qualified name."""
        found = (each for layer in range(len(self.layers)) for each in self._in_layer(layer, name))
        return next((each for each in found if each.kind == "function"), None)

    def find(self, name: str, home: str, unit: Unit | None) -> list[Definition]:
        """The declarations that a name means in a file, inside the class or the namespace `home`."""
        key = (name, home, unit)
        if key not in self._found:
            self._found[key] = self._search(name, home, unit)
        return self._found[key]

    def _search(self, name: str, home: str, unit: Unit | None) -> list[Definition]:
        if unit and (macro := unit.declarations.get(f"#{name}")):
            return [Definition(unit, name, macro[0])]
        prototypes: list[Definition] = []
        for layer in range(len(self.layers)):
            for prefix in _prefixes(home, unit):
                found = self._in_layer(layer, prefix + name)
                if not prefix:  # What another .cpp file keeps to itself comes last.
                    found = [d for d in found if d.unit.is_header or d.unit is unit or "::" in name] or found
                    found += [
                        d for d in self._in_layer(layer, name) if d not in found and _is_declared(found)
                    ]
                if found and not _is_declared(found):
                    return found
                if found:
                    prototypes = prototypes or found
                    break
        return prototypes

    def enumeration(self, member: Definition, this: Instance) -> tuple[Arithmetic, dict[str, Any]]:
        """The type that an `enum` or one of its enumerators declares, and the value of each enumerator."""
        key = (member.unit, member.start)
        if key not in self._enumerations:
            self._enumerations[key] = _enumeration(member, _Within(this, member))
        return self._enumerations[key]


def _is_declared(found: list[Definition]) -> bool:
    """Whether it is only declared, and defined somewhere else."""
    return bool(found) and all(each.kind == "prototype" for each in found)


def _prefixes(home: str, unit: Unit | None) -> Iterator[str]:
    while home:
        yield f"{home}::"
        home = home.rpartition("::")[0]
    yield ""
    yield from (f"{namespace}::" for namespace in (unit.namespaces if unit else ()))


def _enumerators(parser: Parser) -> tuple[str, TypeName | None, list[tuple[str, Tree | None]]]:
    """Its name, the type that it is stored as if that is fixed, and each enumerator with its initialiser."""
    while not parser.accept("enum"):
        parser.name()
    is_scoped = parser.accept("class") or parser.accept("struct")
    name = parser.advance() if parser.at_name() else "enum"
    base = parser.type() if parser.accept(":") else TypeName("int") if is_scoped else None
    parser.expect("{")
    members = []
    while not parser.accept("}"):
        members.append((parser.name(), parser.expression() if parser.accept("=") else None))
        if parser.token != "}":
            parser.expect(",")
    return name, base, members


def _enumeration(member: Definition, scope: _Within) -> tuple[Arithmetic, dict[str, Any]]:
    name, base, members = member.parse(_enumerators)
    stored = base and number_type(base, scope)
    if base and not stored:
        raise member.refusal(f"whose enumeration is stored as '{base.name}'")
    values: dict[str, Any] = {}
    following: Any = 0
    for enumerator, given in members:
        value = member.evaluate(scope, Tree("return", 0, 0, given)) if given else following
        if not isinstance(value, int):  # It counts on from a number that is not known.
            values[enumerator] = following = Symbol(f"{scope.home}::{enumerator}")
        else:
            values[enumerator] = stored(value) if stored else value
            following = binary("+", INT64(value), 1) if value >= INT.greatest else value + 1
        scope.found[enumerator] = values[enumerator]
    numbers = [each for each in values.values() if isinstance(each, int)]
    fitting = (t for t in (INT, UNSIGNED, INT64, UINT64) if all(t.least <= n <= t.greatest for n in numbers))
    stored = stored or next(fitting, UINT64)
    ctype = Arithmetic(name, stored.width, stored.least < 0, stored.promoted)
    return ctype, {each: ctype(value) if isinstance(value, int) else value for each, value in values.items()}


def _declared_variable(parser: Parser) -> tuple[TypeName, Tree | None, str]:
    """Its type and its declaration; for a `cl::opt`, the type held, the initial value and the flag's name."""
    mark, type_name = parser.mark(), parser.type()
    if type_name.name != "cl::opt":
        parser.rewind(mark)
        return type_name, parser.optional_declaration(), ""
    parser.name()
    parser.expect("(")
    flag = parser.quoted()
    while parser.token not in ("cl::init", ";", ""):
        parser.advance()
    initial = parser.expression() if parser.accept("cl::init") else parser.tree("literal", parser.start, 0)
    return type_name.arguments[0], initial, flag


class _Overloads(Routine):
    """The functions of one name. The arguments choose, and a choice that is not plain is refused."""

    def __init__(self, this: Instance, declared: list[Definition]) -> None:
        self._this = this
        self._declared = declared
        self._scopes: dict[Definition, _Within] = {}
        self._by_count: dict[int, list[tuple[Definition, Definition]]] = {}

    def _scope(self, definition: Definition) -> _Within:
        if definition not in self._scopes:
            self._scopes[definition] = _Within(self._this, definition)
        return self._scopes[definition]

    def _taking(self, count: int) -> list[tuple[Definition, Definition]]:
        """Each function that takes so many arguments: its body, and the declaration with its defaults."""
        bodies = [each for each in self._declared if each.kind == "function"]
        found = {}
        for each in self._declared:
            parameters = each.signature.parameters
            if len(parameters) >= count and all(one.default for one in parameters[count:]):
                same = [body for body in bodies if body.parameter_types == each.parameter_types]
                found[each if each in bodies or not same else same[0]] = each
        return list(found.items())

    def _cost(self, definition: Definition, arguments: Sequence[Any]) -> list[int]:
        """For each argument: 0 for a match, 1 for a promotion, 2 for a conversion, 3 for no way."""
        costs = []
        for (type_name, _, _), argument in zip(definition.signature.parameters, arguments, strict=False):
            wanted, given = number_type(type_name, self._scope(definition)), type_of(argument)
            if wanted is given or not (wanted and given):
                costs.append(0 if wanted is given or isinstance(value_of(argument), Symbol) else 3)
            elif wanted.promoted is not wanted and wanted.width > 16:
                costs.append(3)  # Nothing converts to an enumeration.
            else:
                costs.append(
                    1 if wanted is given.promoted or (given.name, wanted.name) == ("float", "double") else 2
                )
        return costs

    def choose(self, arguments: Sequence[Any], worst: int = 2) -> tuple[Definition, Definition] | None:
        if len(arguments) not in self._by_count:
            self._by_count[len(arguments)] = self._taking(len(arguments))
        viable = self._by_count[len(arguments)]
        if len(viable) == 1 and worst == 2:
            return viable[0]
        ranked = [(self._cost(pair[0], arguments), pair) for pair in viable]
        ranked = [(costs, pair) for costs, pair in ranked if max(costs, default=0) <= worst]
        best = [
            pair
            for costs, pair in ranked
            if all(min(a, b) == a for c, _ in ranked for a, b in zip(costs, c, strict=True))
        ]
        if len(best) != 1 and ranked:
            raise ranked[0][1][0].refusal("of whose overloads this call could mean several")
        return best[0] if best else None

    def call(self, arguments: Sequence[Any]) -> Any:
        if not (chosen := self.choose(arguments)):
            raise TypeError
        body, declaration = chosen
        if body.kind != "function":
            raise body.refusal("whose body is not in the files that are read")
        scope = self._scope(body)
        missing = declaration.signature.parameters[len(arguments) :]
        defaults = [declaration.evaluate(scope, Tree("return", 0, 0, each.default)) for each in missing]
        return body.function(scope, *arguments, *defaults)

    def result_type(self, arguments: Sequence[Any]) -> Arithmetic | None:
        chosen = self.choose(arguments)
        return chosen and number_type(chosen[0].signature.result, self._scope(chosen[0]))


class _Within(Scope):
    """The names that one declaration sees."""

    def __init__(self, this: Instance, definition: Definition | None) -> None:
        self.this = this
        self.unit = definition.unit if definition else None
        self.home = definition.home if definition else this.class_name
        self.step_limit = this.step_limit
        self.found: dict[str, object] = {}

    def methods(self, receiver: object) -> Methods:
        return self.this.methods(receiver)

    def lookup(self, name: str) -> object:
        if name in self.found:
            return self.found[name]
        found = self._resolve(name)
        if found is not UNKNOWN or "::" in name:  # An instance may yet be given the member.
            self.found[name] = found
        return found

    def _resolve(self, name: str) -> object:
        this = self.this
        declared = this.program.find(name, self.home, self.unit)
        if not self.home and (not declared or _is_declared(declared)):  # A header may leave out its class.
            declared = this.program.find(name, this.class_name, self.unit)
        is_member = not declared or declared[0].home == this.class_name
        given = (
            this.member(name) if is_member and not (declared and declared[0].kind == "a macro") else UNKNOWN
        )
        if given is not UNKNOWN:
            return given
        if declared:
            return this.value_of(declared)
        owner, _, last = name.rpartition("::")
        if (
            owner
            and (aliases := this.program.find(owner, self.home, self.unit))
            and aliases[0].kind == "alias"
        ):
            return _Within(this, aliases[0]).lookup(f"{_aliased(aliases[0]).name}::{last}")
        return Library.lookup(this, name)


def _aliased(alias: Definition) -> TypeName:
    meaning: TypeName = alias.parse(lambda p: p.type() if p.advance() == "typedef" else p.alias(0).parts[1])
    return meaning


class Instance(Library):
    """An object of one of a program's classes. `members` hold its data, and replace methods of the same name.

    `flags` gives the value of a `cl::opt` by the flag's name, or None if the command line does not set it.
    """

    def __init__(
        self,
        program: Program,
        class_name: str,
        members: Mapping[str, object],
        flags: Callable[[str], object] = lambda flag: None,
    ) -> None:
        super().__init__(members)
        self.program = program
        self.class_name = class_name
        self.flags = flags
        self._values: dict[Definition, object] = {}
        self._inside = _Within(self, None)

    def member(self, name: str) -> object:
        return self if name == "this" else self.names.get(name, UNKNOWN)

    def lookup(self, name: str) -> object:
        found = self.member(name)
        return self._inside.lookup(name) if found is UNKNOWN else found

    def call(self, name: str, *arguments: object) -> Any:
        """Run one of its functions for Python."""
        function = self.lookup(name)
        declared = self.program.find(name, self.class_name, None)
        if not callable(function):
            raise not_modelled(f"a description whose C++ has no {name}()")
        try:
            return function(*arguments)
        except MEANINGLESS:
            raise not_modelled(
                f"the parameters of {name}()", declared[0].span if declared else None
            ) from None

    def exact_overload(self, name: str, arguments: Sequence[Any]) -> Routine | None:
        """The function that takes exactly these types, in any namespace that a file declares it in."""
        homes = {
            key.rpartition("::")[0]
            for layer in self.program.layers
            for u in layer
            for key in u.declarations
            if key.endswith(name)
        }
        for home in sorted(homes):
            function = self.value_of(self.program.find(name, home, None))
            if isinstance(function, _Overloads) and function.choose(arguments, worst=0):
                return function
        return None

    def value_of(self, declared: list[Definition]) -> object:
        if declared[0] not in self._values:
            self._values[declared[0]] = self._evaluate(declared)
        return self._values[declared[0]]

    def _evaluate(self, declared: list[Definition]) -> object:
        first = declared[0]
        if unusable := [each for each in declared if each.kind not in _USABLE]:
            raise unusable[0].refusal(f"which is {unusable[0].kind}")
        if first.kind in ("function", "prototype"):
            return _Overloads(self, declared)
        if first.kind in ("enum", "enumerator"):
            ctype, values = self.program.enumeration(first, self)
            return ctype if first.kind == "enum" else values[first.name.rpartition("::")[2]]
        scope = _Within(self, first)
        if first.kind == "alias":
            meaning = _aliased(first)
            is_plain = not (meaning.is_pointer or meaning.is_reference or meaning.arguments)
            return scope.lookup(meaning.name) if is_plain and meaning.name != first.name else UNKNOWN
        return self._variable(first, scope)

    def _variable(self, variable: Definition, scope: _Within) -> object:
        type_name, tree, flag = variable.parse(_declared_variable)
        if flag:
            given = self.flags(flag)
            value = variable.evaluate(scope, Tree("return", 0, 0, tree)) if given is None else given
            return Flag(convert(type_name, value, scope), given is not None)
        if not type_name.is_const or not tree or not tree.parts[0][0].parts[-1]:
            raise variable.refusal("a variable whose value only the running llc has")
        name = Tree("name", variable.at, variable.end, tree.parts[0][0].parts[1])
        return Constant(variable.evaluate(scope, tree, Tree("return", 0, 0, name)))
