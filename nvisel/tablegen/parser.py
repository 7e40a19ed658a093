"""Tokens in, records out: TableGen's statements.

A statement at the top level runs as soon as it is parsed, since the next one may name its records. One
inside a `foreach`, an `if` or a multiclass is kept for that to run.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from nvisel.tablegen import limits
from nvisel.tablegen.cursor import Globals
from nvisel.tablegen.environment import Expression, Table
from nvisel.tablegen.expansion import (
    Amendment,
    CheckStatement,
    Defm,
    DefStatement,
    Foreach,
    If,
    Instantiation,
    Multiclass,
    Statement,
    run_top_level,
)
from nvisel.tablegen.expressions import FieldReference, LoopVariable, coerce_for_field, concatenate, variable
from nvisel.tablegen.extensions import join_to_field
from nvisel.tablegen.faults import Fault, suggestion
from nvisel.tablegen.layout import Check, Class, Layout, Let, Parameter, Shape, Template
from nvisel.tablegen.lexer import END, NEXT, def_head, is_whole_def
from nvisel.tablegen.operators import is_complete
from nvisel.tablegen.records import RECORD_NAME, Def, Keeper, UnparsedDef
from nvisel.tablegen.suffixes import parse_range, parse_ranges
from nvisel.tablegen.types import INT, STRING, UNSET, BitsType, ListType, RecordType, bits_type
from nvisel.tablegen.value_parser import ValueParser


class Parser(ValueParser):
    def __init__(self, keeper: Keeper, names: Globals, position: int) -> None:
        super().__init__(keeper, names, position)
        self.lets: tuple[Let, ...] = ()
        self.multiclass: Multiclass | None = None
        self.block: list[Statement] | None = None
        """Where statements are kept; None if they run at once."""
        self.defvars: Table | None = None
        """The table of the innermost record, loop or multiclass."""
        self.declared: set[str] | None = None
        """The `defvar`s of the innermost scope; None if that is the global one."""

    def parse_file(self, is_opening: bool = False) -> None:
        """Parse up to END or NEXT. An opening is `let ... in {`, whose statements other parsers will read."""
        try:
            while is_opening and self.accept("let"):
                self._parse_let_head()
            if is_opening:
                self.expect("{")
                self.declared = set()
            while self.texts[self.position] not in (END, NEXT):
                self._parse_statement()
        except RecursionError:
            raise Fault(limits.TOO_DEEP, self.position - 1) from None
        except Fault as fault:
            fault.locate(self.position - 1)
            raise

    def _parse_statement(self) -> None:
        token = self.texts[self.position]
        parse = _STATEMENTS.get(token)
        if parse is None:
            if not is_whole_def(token):
                raise self.unexpected("a statement such as 'class', 'def', 'defm' or 'let'")
            parse = Parser._parse_whole_def
        self.position += 1
        parse(self)

    def _add(self, statement: Statement) -> None:
        if self.block is None:
            run_top_level(statement, self.keeper)
        else:
            self.block.append(statement)

    def _parse_braces(self) -> None:
        opening = self.position
        self.expect("{")
        while not self.accept("}"):
            if self.texts[self.position] in (END, NEXT):
                raise Fault("this '{' has no closing '}'", opening)
            self._parse_statement()

    # Scope ::= Statement | "{" Statement* "}"
    def _parse_scope(self) -> None:
        outer = self.locals, self.declared
        self.declared = set()
        if self.texts[self.position] == "{":
            self._parse_braces()
        else:
            self._parse_statement()
        self.locals, self.declared = outer

    def _parse_kept_scope(self) -> list[Statement]:
        kept: list[Statement] = []
        outer, self.block = self.block, kept
        self._parse_scope()
        self.block = outer
        return kept

    def _refuse_nesting(self, what: str) -> None:
        if self.multiclass or (self.block is not None and what != "defset"):
            where = "a multiclass" if self.multiclass else "a 'foreach' or an 'if'"
            raise Fault(f"a {what} cannot be defined inside {where}", self.position - 1)

    def _refuse_semicolon(self) -> None:
        if self.texts[self.position] == ";":
            raise Fault("no ';' may follow the '}' of a body", self.position)

    # Class ::= "class" Name Parameters? Record
    def _parse_class(self) -> None:
        self._refuse_nesting("class")
        place = self.position
        name = self.identifier("a class name")
        keeper = self.keeper
        if name in self.globals.types:
            raise Fault(f"'{name}' is already a type", place)
        keeper.define("class", name, place)
        template = keeper.classes.get(name)
        if template is None:
            template = keeper.classes[name] = Class(name, place, keeper.empty_shape)
        elif template.parameters or template.layout.shape.types or template.layout.shape.parents:
            raise Fault(f"class '{name}' is already defined", place, ("it is here", template.place))
        template.place, template.layout, template.is_open = place, Layout(keeper.empty_shape), True
        outer = self.locals
        self.locals = outer | {"NAME": RECORD_NAME}
        self.layout = template.layout
        self._parse_parameters(template, template.layout.own)
        self._parse_record(template.layout)
        self.locals = outer
        template.is_open = False

    # Parameters ::= "<" Type Name ("=" Value)? ("," Type Name ("=" Value)?)* ">"
    def _parse_parameters(self, template: Template, defaults: Table) -> None:
        more = self.accept("<")
        while more:
            self.accept("field")
            wanted = self.parse_type()
            key = self.position
            name = self._parse_new_name("a name for the template argument")
            if any(each.name == name for each in template.parameters):
                raise Fault(f"'{template.name}' already has a template argument '{name}'", key)
            default = None
            if self.accept("="):
                given = self.parse_value(wanted)
                default = coerce_for_field(given, wanted, key)
                if default is None:
                    raise Fault(f"'{name}' has type '{wanted}', and cannot be {given.describe()}", key)
                defaults[key] = default
                if not default.run and not is_complete(default.value):
                    default = None
            template.parameters.append(Parameter(name, wanted, key, default))
            self.locals = self.locals | {name: variable(key, wanted)}
            more = self.accept(",")
            if not more:
                self.expect(">")

    def _parse_new_name(self, what: str) -> str:
        name = self.identifier(what)
        if name == "NAME":
            raise Fault("'NAME' is reserved", self.position - 1)
        return name

    # Record ::= (":" Class Arguments ("," Class Arguments)*)? (";" | "{" Item* "}")
    def _parse_record(self, layout: Layout) -> None:
        self.layout = layout
        more = self.accept(":")
        while more:
            place = self.position
            parent = self.parse_class_name()
            if parent.is_open:
                raise Fault(f"class '{parent.name}' cannot derive from itself", place)
            layout.inherit(parent, self.parse_arguments(parent), place)
            more = self.accept(",")
        for let in self.lets:
            layout.assign(let)
        if not self.accept(";"):
            if not self.accept("{"):
                raise self.unexpected("';' or '{'")
            outer = self.locals, self.declared, self.defvars
            self.declared, self.defvars = set(), layout.own
            while not self.accept("}"):
                self._parse_item(layout)
            self.locals, self.declared, self.defvars = outer
            self._refuse_semicolon()
        self.layout = None

    # Item ::= "let" Mode? Name ("{" RangeList "}")? "=" Value ";" | Declaration | Defvar | Assert | Dump
    def _parse_item(self, layout: Layout) -> None:
        if self.accept("let"):
            join, place = self._parse_let_mode(), self.position
            field = self.identifier("a field name")
            wanted = layout.field_type(field, place)
            positions = parse_ranges(self, "}")[::-1] if self.accept("{") else ()
            if positions and type(wanted) is BitsType:
                wanted = bits_type(len(positions))
            self.expect("=")
            layout.assign(Let(field, positions, self.parse_value(wanted), place, join))
            self.expect(";")
        elif self.accept("defvar"):
            self._parse_defvar()
        elif self.accept("assert") or self.accept("dump"):
            layout.add_check(self._parse_check())
        else:
            self._parse_declaration(layout)

    # Declaration ::= "field"? Type Name ("=" Value)? ";"
    def _parse_declaration(self, layout: Layout) -> None:
        is_loose = self.accept("field")
        wanted = self.parse_type()
        place = self.position
        field = self._parse_new_name("a field name")
        if self.declared and field in self.declared:
            raise Fault(f"'{field}' is already a variable here", place)
        layout.declare(field, wanted, is_loose, place)
        if self.accept("="):
            layout.assign(Let(field, (), self.parse_value(wanted), place))
        self.expect(";")

    def _parse_name(self) -> Expression | None:
        """The name of a `def` or a `defm`. In a multiclass it starts with `NAME`, unless it uses that."""
        if self.texts[self.position] in (":", ";", "{"):
            return None
        place = self.position
        self.uses_prefix = False
        name = self.parse_value(STRING, as_name=True)
        if name.type is UNSET and not self.multiclass:
            return None
        if name.type is not STRING:
            raise Fault(f"a name must be a string, not {name.describe()}", place)
        return name if self.uses_prefix else self._with_prefix(name, place)

    def _with_prefix(self, name: Expression, place: int) -> Expression:
        if self.multiclass is None:
            return name
        return concatenate([variable(self.multiclass.place, STRING), name], self.keeper.budget, place)

    # Def ::= "def" Value? Record
    def _parse_def(self) -> None:
        place = self.position
        name = self._parse_name()
        statement_name = name or self.keeper.anonymous_name()
        layout = self._parse_def_body(name.value if name else None)
        self._add(DefStatement(statement_name, layout, place if name else place - 1))

    def _parse_def_body(self, name: str | None) -> Layout:
        layout = Layout(self.keeper.empty_shape)
        self.own_name = name
        self._parse_record(layout)
        self.own_name = None
        return layout

    def _parse_whole_def(self) -> None:
        """A `def` that is one token. If it can, it becomes a record without being parsed."""
        place = self.position - 1
        name, *parents = def_head(self.texts[place])
        shape = None if self.block is not None or name in self.locals else self._shape_of(parents, place)
        if shape:
            record = UnparsedDef(self.keeper, name, shape, place, False)
            record.lets, record.parse = self.lets, partial(self._parse_later, self.locals)
            self.keeper.add(record)
        else:
            self.position = self.keeper.tokens.split(place)
            self._parse_def()
            self.position = place + 1

    def _parse_later(self, variables: dict[str, Expression], record: UnparsedDef) -> Layout:
        """Parse a whole `def` with what stood around it. It sees only earlier records."""
        parser = Parser(self.keeper, self.globals, self.keeper.tokens.split(record.place) + 1)
        parser.locals, parser.lets, parser.now = variables, record.lets, record.id
        return parser._parse_def_body(record.name)

    def _shape_of(self, parents: list[str], place: int) -> Shape | None:
        shape = self.keeper.empty_shape
        for name in parents:
            parent = self.keeper.classes.get(name)
            if parent is None:
                return None
            shape = shape.extensions.get(parent.layout) or shape.extended(parent, place)
        return shape

    # Multiclass ::= "multiclass" Name Parameters? (":" Instantiation,+)? (";" | "{" Statement+ "}")
    def _parse_multiclass(self) -> None:
        self._refuse_nesting("multiclass")
        place = self.position
        name = self.identifier("a multiclass name")
        self.keeper.define("multiclass", name, place)
        multiclass = Multiclass(name, place)
        previous = self.globals.multiclasses.setdefault(name, multiclass)
        if previous is not multiclass:
            raise Fault(f"multiclass '{name}' is already defined", place, ("it is here", previous.place))
        outer = self.locals, self.declared
        prefix = variable(place, STRING)
        self.prefixed = {prefix}
        self.locals, self.declared = self.locals | {"NAME": prefix}, set()
        self.multiclass, self.block, self.defvars = multiclass, multiclass.body, multiclass.table
        self._parse_parameters(multiclass, multiclass.table)
        more = self.accept(":")
        while more:
            multiclass.body.append(self._parse_instantiation(prefix))
            more = self.accept(",")
        if not (multiclass.body and self.accept(";")):
            if self.texts[self.position : self.position + 2] == ["{", "}"]:
                raise Fault("the body of a multiclass cannot be empty", self.position)
            self._parse_braces()
            self._refuse_semicolon()
        self.multiclass = self.block = self.defvars = None
        self.locals, self.declared = outer

    # Instantiation ::= Multiclass Arguments
    def _parse_instantiation(self, name: Expression) -> Instantiation:
        place = self.position
        wanted = self.identifier("a multiclass name")
        multiclass = self.globals.multiclasses.get(wanted)
        if multiclass is None:
            hint = "; it is a class, so use 'def'"
            if wanted not in self.keeper.classes:
                hint = suggestion(
                    wanted, [*self.globals.multiclasses, *self.keeper.unread_names("multiclass")]
                )
            raise Fault(f"there is no multiclass '{wanted}'{hint}", place)
        return Instantiation(multiclass, name, self.parse_arguments(multiclass), place)

    # Defm ::= "defm" Value? ":" Instantiation ("," Instantiation)* ("," Class Arguments)* ";"
    def _parse_defm(self) -> None:
        place = self.position - 1
        name = self._parse_name() or self._with_prefix(
            Expression(STRING, self.keeper.anonymous_name()), place
        )
        self.expect(":")
        instantiations = [self._parse_instantiation(name)]
        parents: list[tuple[Class, Table, int]] = []
        while self.accept(","):
            start = self.position
            if parents or self.texts[start] in self.keeper.classes:
                parent = self.parse_class_name()
                parents.append((parent, self.parse_arguments(parent), start))
            else:
                instantiations.append(self._parse_instantiation(name))
        self.expect(";")
        amendment = Amendment(parents, self.lets) if parents or self.lets else None
        self._add(Defm(instantiations, amendment, place))

    # Foreach ::= "foreach" Name "=" ("{" RangeList "}" | Range | Value) "in" Scope
    def _parse_foreach(self) -> None:
        place = self.position
        name = self.identifier("a name for the variable")
        self.expect("=")
        start = self.position
        if self.accept("{"):
            values = Expression(INT.list(), tuple(parse_ranges(self, "}")))
        else:
            values = self.parse_value()
        if type(values.type) is not ListType:
            if values.type is not INT:
                raise Fault(f"expected a list or a range, found {values.describe()}", start)
            values = Expression(INT.list(), parse_range(self, values, start))
        assert type(values.type) is ListType
        self.expect("in")
        loop = Foreach(name, values, place)
        outer = self.locals, self.defvars
        self.locals = self.locals | {name: LoopVariable(name, place, values.type.element)}
        self.defvars = loop.defvars
        loop.body = self._parse_kept_scope()
        self.locals, self.defvars = outer
        self._add(loop)

    # If ::= "if" Value "then" Scope ("else" Scope)?
    def _parse_if(self) -> None:
        place = self.position
        condition = self.parse_value()
        self.expect("then")
        then = self._parse_kept_scope()
        self._add(If(condition, then, self._parse_kept_scope() if self.accept("else") else (), place))

    # Mode ::= "append" | "prepend"
    def _parse_let_mode(self) -> Callable[[Expression, Expression], Expression] | None:
        mode = self.texts[self.position]
        if mode not in ("append", "prepend") or not self.texts[self.position + 1].isidentifier():
            return None
        self.position += 1
        return partial(join_to_field, self, mode, self.position)

    # Let ::= "let" Mode? Name ("<" RangeList ">")? "=" Value ("," ...)* "in" Scope
    def _parse_let_head(self) -> None:
        lets: list[Let] = []
        while not lets or self.accept(","):
            join, place = self._parse_let_mode(), self.position
            field = self.identifier("a field name")
            positions = parse_ranges(self, ">")[::-1] if self.accept("<") else ()
            self.expect("=")
            lets.append(Let(field, positions, self.parse_value(), place, join))
        self.expect("in")
        self.lets = (*self.lets, *lets)

    def _parse_let(self) -> None:
        outer = self.lets
        self._parse_let_head()
        if self.texts[self.position] == "{":
            self._parse_scope()
        else:
            self._parse_statement()
        self.lets = outer

    def _define_global(self, keyword: str, name: str, place: int) -> None:
        self.keeper.define(keyword, name, place)
        if name in self.globals.variables or name in self.keeper.records:
            raise Fault(f"'{name}' is already a record or a global variable", place)

    # Defvar ::= "defvar" Name "=" Value ";"
    def _parse_defvar(self) -> None:
        place = self.position
        name = self.identifier("a name for the variable")
        if self.declared is None:
            self._define_global("defvar", name, place)
        elif name in self.declared or (self.layout and name in self.layout.shape.types):
            raise Fault(f"'{name}' is already a variable or a field here", place)
        self.expect("=")
        self.uses_prefix = False
        value = self.parse_value()
        self.expect(";")
        if self.declared is None:
            self.globals.variables[name] = value
            return
        if value.run and self.defvars is not None and type(value) not in (FieldReference, LoopVariable):
            self.defvars[place] = value
            value = variable(place, value.type)
            if self.uses_prefix:
                self.prefixed.add(value)
        self.declared.add(name)
        self.locals = self.locals | {name: value}

    # Defset ::= "defset" Type Name "=" "{" Statement* "}"
    def _parse_defset(self) -> None:
        self._refuse_nesting("defset")
        place = self.position
        wanted = self.parse_type()
        if type(wanted) is not ListType:
            raise Fault(f"a defset must be a list, not '{wanted}'", place)
        name = self.identifier("a name for the defset")
        self._define_global("defset", name, self.position - 1)
        self.expect("=")
        members: list[Def] = []
        self.keeper.defsets.append((wanted.element, members, place))
        self._parse_braces()
        self.keeper.defsets.pop()
        self.globals.variables[name] = Expression(wanted, tuple(members))

    # Deftype ::= "deftype" Name "=" Type ";"
    def _parse_deftype(self) -> None:
        name = self.identifier("a name for the type")
        self.keeper.define("deftype", name, self.position - 1)
        if name in self.globals.types or name in self.keeper.classes:
            raise Fault(f"'{name}' is already a type", self.position - 1)
        self.expect("=")
        found = self.parse_type()
        if type(found) is RecordType:
            raise Fault(f"a deftype cannot name the class '{found}'", self.position - 1)
        self.globals.types[name] = found
        self.expect(";")

    # Assert ::= "assert" Value "," Value ";"      Dump ::= "dump" Value ";"
    def _parse_check(self) -> Check:
        place = self.position
        condition = None
        if self.texts[place - 1] == "assert":
            condition = self.parse_value()
            self.expect(",")
        check = Check(condition, self.parse_value(), place)
        self.expect(";")
        return check

    def _parse_check_statement(self) -> None:
        self._add(CheckStatement(self._parse_check()))


_STATEMENTS: dict[str, Callable[[Parser], None]] = {
    "assert": Parser._parse_check_statement,
    "class": Parser._parse_class,
    "def": Parser._parse_def,
    "defm": Parser._parse_defm,
    "defset": Parser._parse_defset,
    "deftype": Parser._parse_deftype,
    "defvar": Parser._parse_defvar,
    "dump": Parser._parse_check_statement,
    "foreach": Parser._parse_foreach,
    "if": Parser._parse_if,
    "let": Parser._parse_let,
    "multiclass": Parser._parse_multiclass,
}
