"""PTX text in; a module, or a bare run of statements, out.

Only the grammar is checked. Debug sections, line directives, pragmas and call prototypes are passed over.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

from nvisel.diagnostics import Source, error, not_modelled
from nvisel.ptx.syntax import (
    TYPE_BITS,
    Address,
    BranchTargets,
    Function,
    Instruction,
    Integer,
    Label,
    Module,
    Name,
    Operand,
    Pair,
    Real,
    Scope,
    Statement,
    Variable,
    Vector,
)
from nvisel.ptx.tokens import PtxCursor

_SPACES = (".reg", ".param", ".local", ".shared", ".global", ".const")
_LINKAGES = (".visible", ".extern", ".weak", ".common")
_OPAQUE_TYPES = ("texref", "samplerref", "surfref")
_REAL = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})|\d+\.\d*(?:[eE].*)?|\d+[eE][-+]?\d+")


def read_ptx(source: Source) -> Module:
    return _PtxReader(source).module()


def read_statements(source: Source) -> tuple[Statement, ...]:
    """What could stand in a function's body, such as the text of one machine instruction."""
    return _PtxReader(source).statements("")


class _PtxReader(PtxCursor):
    def module(self) -> Module:
        """module: `.version` number `.target` name, ... (variable | function | directive)*"""
        self.expect(".version")
        if not re.fullmatch(r"\d\d?\.\d\d?", self.word):
            raise self.expected("a version such as 8.0")
        version = tuple(map(int, self.take().split(".")))
        self.expect(".target")
        if not re.fullmatch(r"sm_\d{2,3}[af]?", self.word):
            raise self.expected("a processor such as sm_90")
        target = self.name()
        while self.accept(","):
            self.name()
        address_size = self.term() if self.accept(".address_size") else 32
        if address_size not in (32, 64):
            raise error("the address size must be 32 or 64", self.since(self.start - 1))
        module = Module(self.source, version, target, address_size, {}, {})
        aliases: dict[str, Name] = {}
        while self.word:
            if self.accept(".section"):
                self.skip_past("}")
            elif self.accept(".alias"):
                alias = self.name()
                self.expect(",")
                aliases[alias] = self._name()
                self.expect(";")
            elif not self._skip_directive():
                self._definition(module)
        for alias, aliasee in aliases.items():
            if aliasee.name not in module.functions:
                raise error(f"no function '{aliasee.name}'", aliasee.span)
            module.functions[alias] = module.functions[aliasee.name]
        return module

    def _definition(self, module: Module) -> None:
        external = self.word == ".extern"
        if self.word in _LINKAGES:
            self.take()
        if self.word in _SPACES:
            module.variables.update({each.name: each for each in self._variables(external)})
        elif self.word in (".entry", ".func"):
            function = self._function()
            earlier = module.functions.get(function.name)
            if not earlier or not earlier.body:
                module.functions[function.name] = function
            elif function.body:
                raise error(f"'{function.name}' is defined twice", function.span)
        elif self.word == "#":
            raise not_modelled("preprocessor directives in PTX", self.here())
        else:
            raise self.expected("a function or a variable")

    def _skip_directive(self) -> bool:
        if self.word in (".loc", ".file"):
            self.skip_line()
        elif self.word == ".pragma":
            self.skip_past(";")
        else:
            return False
        return True

    def _function(self) -> Function:
        """function: (`.entry` | `.func` parameters?) name parameters? directive* (scope | `;`)"""
        is_kernel = self.take() == ".entry"
        results = self._parameters()
        span, name = self.here(), self.name()
        parameters, directives = self._parameters(), {}
        while self.word.startswith("."):
            if not self._skip_directive():
                directive = self.take()[1:]
                numbers = [self.term()] if self.word[:1].isdigit() else []
                while self.accept(","):
                    numbers.append(self.term())
                directives[directive] = tuple(numbers)
        body = None if self.accept(";") else self._scope()
        return Function(name, is_kernel, results, parameters, directives, body, span)

    def _parameters(self) -> tuple[Variable, ...]:
        return (
            self.separated(lambda: self._declarator(self._variable_type()), ")") if self.accept("(") else ()
        )

    def _variables(self, external: bool = False) -> tuple[Variable, ...]:
        common = self._variable_type()._replace(external=external)
        return self.separated(lambda: self._declarator(common), ";")

    def _variable_type(self) -> Variable:
        """space (`.align` n | `.v2` | `.attribute(...)` | type | `.ptr` space? (`.align` n)?)*"""
        if self.word not in _SPACES:
            raise self.expected("a state space")
        span, space = self.here(), self.take()[1:]
        type, lanes, alignment, is_pointer, points_to = "", 1, 0, False, ""
        while self.word.startswith("."):
            place, word = self.here(), self.take()[1:]
            if word == "align":
                stated = self.term()
                if stated < 1 or stated & stated - 1:
                    raise error("an alignment must be a power of two", self.since(place.start))
                alignment = alignment if is_pointer else stated
            elif word in ("v2", "v4", "v8"):
                lanes = int(word[1])
            elif word == "attribute":
                self.skip_past(")")
            elif word == "ptr":
                is_pointer, points_to = True, self.take()[1:] if self.word in _SPACES else ""
            elif word in TYPE_BITS or word in _OPAQUE_TYPES:
                type = word
            else:
                raise error(f"'.{word}' is not a type", place)
        if not type:
            raise self.expected("a type")
        variable = Variable(space, type, "", span, lanes, points_to=points_to)
        return variable._replace(alignment=alignment or variable.size)

    def _declarator(self, common: Variable) -> Variable:
        """name (`<` n `>` | (`[` n? `]`)*) (`=` initialiser)?"""
        span, name = self.here(), self.name()
        elements, numbered, is_array = common.elements, None, self.word == "["
        if self.accept("<"):
            numbered = self.term()
            self.expect(">")
        while self.accept("["):
            elements *= 0 if self.word == "]" else self.integer()
            self.expect("]")
        if elements < 0:
            raise error(f"'{name}' has a negative size", span)
        initial: tuple[Operand, ...] = ()
        if self.accept("="):
            if common.type in _OPAQUE_TYPES:
                self.skip_past("}")
            else:
                initial = tuple(_leaves(self._operand()))
        if 0 < elements < len(initial):
            raise error(f"'{name}' has {elements} elements, but {len(initial)} initial values", span)
        named = common._replace(name=name, span=span, numbered=numbered, is_array=is_array)
        return named._replace(elements=elements or len(initial), initial=initial)

    def _scope(self) -> Scope:
        start = self.start
        self.expect("{")
        statements = self.nested(lambda: self.statements("}"))
        self.take()
        return Scope(statements, self.since(start))

    def statements(self, closer: str) -> tuple[Statement, ...]:
        found: list[Statement] = []
        while self.word != closer:
            if self.word == "{":
                found.append(self._scope())
            elif self.word in _SPACES:
                found += self._variables()
            elif self.word == "@" or self.at_name:
                found += self._instruction_or_label()
            elif not self._skip_directive() and not self.accept(";"):
                raise self.expected("an instruction")
        return tuple(found)

    def _instruction_or_label(self) -> list[Statement]:
        """instruction: (`@` `!`? name)? mnemonic modifier* operand, ... `;`"""
        start, guard = self.start, None
        if self.accept("@"):
            at, negated = self.start, self.accept("!")
            guard = Name(self.name(), self.since(at), negated)
        span, word = self.here(), self.name()
        if not guard and self.accept(":"):
            if self.accept(".branchtargets"):
                return [BranchTargets(word, self.separated(self._name, ";"), span)]
            if self.word in (".callprototype", ".calltargets"):
                self.skip_past(";")
                return []
            return [Label(word, span)]
        modifiers = []
        while self.word.startswith("."):
            modifiers.append(self.take()[1:])
        operands = self.separated(self._call_operand if word == "call" else self._operand_or_pair, ";")
        return [Instruction(word, tuple(modifiers), operands, guard, self.since(start))]

    def _call_operand(self) -> Operand:
        start = self.start
        if self.accept("("):
            return Vector(self.separated(self._operand, ")"), self.since(start))
        return self._operand()

    def _operand_or_pair(self) -> Operand:
        start, first = self.start, self._operand()
        return Pair(first, self._operand(), self.since(start)) if self.accept("|") else first

    def _operand(self) -> Operand:
        start = self.start
        if self.accept("{"):
            return Vector(self.nested(lambda: self.separated(self._operand, "}")), self.since(start))
        if self.accept("["):
            return self.nested(lambda: self._address(start))
        if self.word == "!" or (self.at_name and self.word != "WARP_SZ"):
            return self._name()
        negative = self.accept("-")
        if real := _REAL.fullmatch(self.word):
            self.take()
            digits = real[1] or real[2] or struct.pack(">d", float(real[0])).hex()
            width = 4 * len(digits)
            return Real(int(digits, 16) ^ negative << width - 1, width, self.since(start))
        if not self.word[:1].isalnum() and self.word not in ("(", "~", "+", "-"):
            raise self.expected("an operand")
        first = -self.term() if negative else self.term()
        if self.accept("("):
            masked = self._name()
            self.expect(")")
            return masked._replace(byte_mask=first, span=self.since(start))
        return Integer(self.integer(first), self.since(start))

    def _name(self) -> Name:
        start, negated = self.start, self.accept("!")
        name = self.name()
        if generic := name == "generic" and self.accept("("):
            name = self.name()
            self.expect(")")
        while self.word.startswith("."):
            name += self.take()
        offset = self.integer(0) if self.word in ("+", "-") else 0
        return Name(name, self.since(start), negated, offset, generic)

    def _address(self, start: int) -> Address:
        base = self._name() if self.at_name else None
        offset, others = base.offset if base else self.integer(), []
        while self.accept(","):
            others.append(self._operand())
        self.expect("]")
        return Address(base and base._replace(offset=0), offset, tuple(others), self.since(start))


def _leaves(operand: Operand) -> Iterator[Operand]:
    if isinstance(operand, Vector):
        for element in operand.elements:
            yield from _leaves(element)
    else:
        yield operand
