"""Parses what stands at the top level of a file, and gives a module in which every name is defined."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from nvisel.diagnostics import Source, error, not_modelled, note
from nvisel.ir.syntax.attributes import ATTRIBUTES
from nvisel.ir.syntax.cursor import MAX_NESTING, canonical
from nvisel.ir.syntax.instructions import read_blocks
from nvisel.ir.syntax.locals import LocalParser
from nvisel.ir.types import Type, function_type
from nvisel.ir.values import Alias, Argument, Attributes, Function, GlobalValue, GlobalVariable, Module
from nvisel.ir.verifier import verify_function

_Global = TypeVar("_Global", bound=GlobalValue)

_LINKAGES = frozenset(
    (
        *("private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"),
        *("common", "appending", "extern_weak", "external"),
    )
)
_MARKS = frozenset(
    (
        *("dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"),
        *("thread_local", "unnamed_addr", "local_unnamed_addr", "externally_initialized"),
        *("no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit"),
    )
)
_TEXT_PROPERTIES = ("section", "partition", "code_model", "gc")
_CONSTANT_PROPERTIES = ("prefix", "prologue", "personality")


class ModuleParser(LocalParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.module = Module(source)

    def read(self) -> Module:
        while token := self.peek():
            entity = _ENTITIES.get(token if token[0].isalpha() else token[0])
            if entity is None:
                raise self.unexpected("a function, a global or metadata", _ENTITIES)
            entity(self)
        self._declare_intrinsics()
        for name, at in (self.undefined_globals | self.undefined_nodes).items():
            raise self.fail(f"use of undefined {'metadata' if name[0] == '!' else 'value'} '{name}'", at)
        self._check_aliases()
        for at in self.positions("ptrtoaddr"):
            self.recent_spellings["ptrtoaddr"] = "22", self.span(at)
        self.module.recent_spellings = self.recent_spellings
        return self.module

    def _declare_intrinsics(self) -> None:
        """An intrinsic needs no declaration, but where it has one its calls must agree with it."""
        for call in self.intrinsic_calls:
            callee = call.callee
            assert isinstance(callee, Function)
            if self.undefined_globals.pop("@" + callee.name, None) is not None:
                Function.__init__(callee, callee.name, call.signature)
                self.module.functions[callee.name] = callee
            elif callee.span and callee.value_type is not call.signature:
                message = f"this call has type '{call.signature}', but '@{callee.name}' is declared otherwise"
                raise error(message, call.span, [note(f"declared as '{callee.value_type}'", callee.span)])

    def _check_aliases(self) -> None:
        for alias in self.module.aliases.values():
            target, seen = alias.aliasee, {alias}
            while isinstance(target, Alias):
                if target in seen:
                    raise error(f"the alias '@{alias.name}' leads round in a circle", alias.span)
                seen.add(target)
                if len(seen) > MAX_NESTING:
                    message = f"this alias leads through more than the limit of {MAX_NESTING} others"
                    raise error(message, alias.span)
                target = target.aliasee

    def _target(self) -> None:
        """Target ::= 'target' ('triple' | 'datalayout') '=' string"""
        self.at += 1
        what = self.one_of(frozenset(("triple", "datalayout")), "'triple' or 'datalayout'")
        self.expect("=")
        if what == "triple":
            self.module.triple = self.string()
        else:
            self.module.data_layout = self.string()

    def _source_filename(self) -> None:
        self.at += 1
        self.expect("=")
        self.string()

    def _module_asm(self) -> None:
        self.at += 1
        self.expect("asm")
        self.module.asm.append(self.string())

    def _comdat_or_summary(self) -> None:
        """Neither `$f = comdat any` nor the link-time summary `^0 = module: (...)` reaches PTX."""
        is_comdat = self.take()[0] == "$"
        self.expect("=")
        if is_comdat:
            self.expect("comdat")
        if not self.peek()[:1].isalpha():
            raise self.unexpected("a keyword")
        self.at += 1
        if is_comdat:
            return
        if self.peek() == "(":
            self.skip_brackets()
        else:
            self.number()

    def _use_order(self) -> None:
        self.at += 1
        self.typed_constant()
        self.skip_use_order()

    def _metadata(self) -> None:
        """Metadata ::= NodeDefinition | '!'name '=' '!' '{' Node,* '}'"""
        if self.peek()[1:].isdigit():
            self.node_definition()
        else:
            nodes = self.module.metadata.setdefault(self.take()[1:], [])
            for token in "=!{":
                self.expect(token)
            nodes += [self.node() for _ in self.items("}")]
        if self.forwards:
            self.leave_function(None)

    def _properties(self, found: Attributes) -> None:
        """Read the words that may stand around a global's name, in any order."""
        while True:
            word = self.peek()
            if word in _MARKS or word == "comdat":
                self.at += 1
                found[word] = self.skip_brackets() if self.peek() == "(" else True
            elif word in _TEXT_PROPERTIES or word in _CONSTANT_PROPERTIES:
                self.at += 1
                found[word] = self.string() if word in _TEXT_PROPERTIES else self.typed_constant()
            else:
                return

    def _define_global(self, at: int, made: _Global, linkage: str, properties: Attributes) -> _Global:
        """Register a global. If it has been used already, the object made then becomes it."""
        name = "@" + made.name
        made.linkage, made.properties = linkage or "external", properties
        known = self.globals.setdefault(name, made)
        if known is made:
            return made
        if name not in self.undefined_globals or not isinstance(known, type(made)):
            raise self.redefined(name, at, known.span)
        used_at = self.undefined_globals.pop(name)
        if known.type is not made.type:
            raise self.mistyped(made, known.type, used_at)
        for field in ("type", *GlobalValue.__slots__):
            setattr(known, field, getattr(made, field))
        return known

    def _variable(self) -> None:
        """Variable ::= '@'name '=' Linkage? Marks ('global' | 'constant') Type Constant? (',' Property)*"""
        at, name = self.at, canonical(self.take())[1:]
        self.expect("=")
        linkage = self.take() if self.peek() in _LINKAGES else ""
        properties: Attributes = {}
        self._properties(properties)
        space = self.address_space()
        self._properties(properties)
        kind = self.one_of(frozenset(("global", "constant", "alias", "ifunc")), "'global' or 'constant'")
        if kind == "ifunc":
            raise not_modelled("'ifunc'", self.span(self.at - 1))
        if kind == "alias":
            self._alias(at, name, linkage, properties)
            return
        is_declaration = linkage in ("external", "extern_weak")
        value_type = self.value_type() if is_declaration else self.sized_type()
        made = GlobalVariable(name, value_type, space, self.span(at))
        variable = self.module.variables[name] = self._define_global(at, made, linkage, properties)
        variable.constant = kind == "constant"
        if not is_declaration:
            variable.initializer = self.constant(variable.value_type)
        self._trailing_properties(variable)

    def _trailing_properties(self, value: GlobalValue) -> None:
        while self.accept(","):
            start = self.at
            if self.accept("align"):
                value.properties["align"] = self.alignment()
            elif self.peek()[:1] == "!":
                kind = self.take()[1:]
                value.metadata[kind] = self.node()
            else:
                self._properties(value.properties)
            if self.at == start and not self.accept("sanitize_memtag"):
                raise self.unexpected("a property of a global, such as 'align'")
        value.properties.update(self.attributes())

    def _alias(self, at: int, name: str, linkage: str, properties: Attributes) -> None:
        """Alias ::= '@'name '=' Linkage? Marks 'alias' Type ',' Constant"""
        value_type = self.type()
        self.expect(",")
        is_expression = self.peek() in ("bitcast", "getelementptr", "addrspacecast", "inttoptr")
        aliasee = self.expression() if is_expression else self.typed_constant()
        if aliasee.type.kind != "pointer":
            raise self.fail("an alias must be of a pointer", at)
        made = Alias(name, value_type, aliasee.type.address_space, self.span(at))
        alias = self.module.aliases[name] = self._define_global(at, made, linkage, properties)
        alias.aliasee = aliasee
        self._trailing_properties(alias)

    def _function(self) -> None:
        """Function ::= ('define' | 'declare') Linkage? Marks Convention Attributes Type '@'name Rest Body?"""
        is_definition = self.take() == "define"
        metadata = self.attachments()
        linkage = self.take() if self.peek() in _LINKAGES else ""
        properties: Attributes = {}
        self._properties(properties)
        convention, result_attributes, result = self.convention(), self.attributes(), self.type()
        if self.peek()[:1] != "@":
            raise self.unexpected("the function's name")
        at, name = self.at, canonical(self.take())[1:]
        arguments, signature = self._parameters(result)
        self._properties(properties)
        made = Function(name, signature, self.span(at), self.address_space())
        function = self.module.functions[name] = self._define_global(at, made, linkage, properties)
        function.arguments, function.metadata = arguments, metadata
        function.convention, function.result_attributes = convention, result_attributes
        for _ in range(2):  # Attributes may stand both before and after a property such as `section`.
            function.attributes.update(self.attributes())
            self._properties(properties)
        if "align" in function.attributes:
            properties["align"] = function.attributes.pop("align")
        if is_definition:
            if function.is_intrinsic:
                raise self.fail(
                    "a name that starts with 'llvm.' is an intrinsic's, and cannot be defined", at
                )
            metadata.update(self.attachments())
            if self.peek() != "{":
                raise self.unexpected("an attribute or '{'", ATTRIBUTES)
            read_blocks(self, function)
        looks_ahead = bool(self.forwards)
        self.leave_function(function)
        if is_definition:
            verify_function(function, looks_ahead)

    def _parameters(self, result: Type) -> tuple[list[Argument], Type]:
        if result.kind in ("function", "label", "metadata"):
            raise self.fail(f"a function cannot return '{result}'", self.at - 2)
        self.expect("(")
        arguments: list[Argument] = []
        tokens, variadic = self.tokens, False
        for _ in self.items(")"):
            at = self.at
            if variadic:
                raise self.fail("nothing may follow '...'")
            if tokens[at] == "...":
                variadic = self.accept("...")
                continue
            type, attributes = self.value_type(), {} if tokens[self.at][:1] == "%" else self.attributes()
            if "byval" in attributes and type.kind != "pointer":
                raise self.fail(f"'byval' needs a pointer, not '{type}'", at)
            name = self.take() if tokens[self.at][:1] == "%" else ""
            arguments.append(Argument(type, "", len(arguments), attributes, self.span(at, self.at - 1)))
            self.define(name, arguments[-1], self.at - 1)
        return arguments, function_type(result, tuple([argument.type for argument in arguments]), variadic)


_ENTITIES: dict[str, Callable[[ModuleParser], None]] = {
    "define": ModuleParser._function,
    "declare": ModuleParser._function,
    "target": ModuleParser._target,
    "source_filename": ModuleParser._source_filename,
    "module": ModuleParser._module_asm,
    "attributes": ModuleParser.attribute_group,
    "uselistorder": ModuleParser._use_order,
    "@": ModuleParser._variable,
    "%": ModuleParser.type_definition,
    "!": ModuleParser._metadata,
    "$": ModuleParser._comdat_or_summary,
    "^": ModuleParser._comdat_or_summary,
}
