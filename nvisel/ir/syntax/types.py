"""Parses types. A named type is read on first use, wherever it is defined, and `T*` is read as `ptr`."""

from __future__ import annotations

from collections.abc import Callable

from nvisel.diagnostics import NviselError, Source, not_modelled
from nvisel.ir import types
from nvisel.ir.syntax.cursor import MAX_NESTING, Cursor, canonical
from nvisel.ir.types import PTR, Type

MAX_INTEGER_BITS = 1 << 23
MAX_SCALARS = 1 << 16
"""In a vector, and in any value that a function handles. A variable or a stack slot may hold more."""

_KEYWORDS = (
    *(types.VOID, types.LABEL, types.METADATA, types.TOKEN, PTR),
    *(types.HALF, types.BFLOAT, types.FLOAT, types.DOUBLE, types.X86_FP80, types.FP128, types.PPC_FP128),
)
_SUFFIXES = frozenset(("*", "addrspace", "("))
_CLOSERS = {"[": "]", "<": ">", "{": "}"}
_SCALARS = ("integer", "float", "pointer")
_STORABLE = (*_SCALARS, "vector", "array", "struct")


class TypeParser(Cursor):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.types = {type.name: type for type in _KEYWORDS}
        """The types that one token spells, as far as they have been met."""
        self._spelt: dict[tuple[str, ...], Type] = {}
        """Likewise those that take several tokens, which IR repeats in full at every use."""
        self._definitions: dict[str, int] = {}
        self._definition_ends: dict[str, int] = {}
        self._unfinished: set[Type] = set()
        self._sized: set[Type] = set()
        for at in self.positions("type"):
            name = canonical(self.tokens[at - 2])
            if self.tokens[at - 1] == "=" and name[:1] == "%":
                if name in self._definitions:
                    raise self.redefined(name, at - 2, self.span(self._definitions[name] - 3))
                self._definitions[name] = at + 1

    def type(self) -> Type:
        """Type ::= BaseType ('*' | 'addrspace' '(' N ')' '*' | '(' Parameters ')')*"""
        tokens, start = self.tokens, self.at
        type = self.types.get(tokens[start])
        if type is None:
            type = self._remembered(self._base_type, _CLOSERS.get(tokens[start]))
        else:
            self.at = start + 1
            if type is PTR and tokens[start + 1] == "addrspace":
                type = self._remembered(self._pointer_type, ")")
        while tokens[self.at] in _SUFFIXES:
            if tokens[self.at] == "(":
                type = self._function_type(type)
            elif tokens[start] == "ptr" and type.kind == "pointer":
                raise self.fail("'ptr*' is not a type: write 'ptr'")
            else:
                type = self._pointer_type()
                self.expect("*")
        return type

    def _remembered(self, parse: Callable[[], Type], closer: str | None) -> Type:
        """Parse a type, unless the tokens up to the next `closer` have spelt one before."""
        if self.depth or not closer:  # Inside another type, a name or a limit may mean something else.
            return parse()
        start = self.at
        try:
            end = self.tokens.index(closer, start) + 1
        except ValueError:
            return parse()
        spelling = tuple(self.tokens[start:end])
        type = self._spelt.get(spelling)
        if type:
            self.at = end
        else:
            type = parse()
            if self.at == end:
                self._spelt[spelling] = type
        return type

    def _pointer_type(self) -> Type:
        return types.pointer_type(self.address_space())

    def value_type(self) -> Type:
        """A type that a value may have."""
        start = self.at
        type = self.type()
        if type.kind in ("void", "function", "label"):
            raise self.fail(f"a value cannot have type '{type}'", start)
        return type

    def sized_type(self) -> Type:
        """A type that memory may hold."""
        start = self.at
        type = self.type()
        if type not in self._sized and not self.is_sized(type):
            raise self.fail(f"type '{type}' has no size", start)
        return type

    def is_sized(self, type: Type) -> bool:
        if type not in self._sized:
            parts = (type.element,) if type.kind == "array" else type.fields
            if type.kind not in _STORABLE or type.opaque or not all(map(self.is_sized, parts)):
                return False
            self._sized.add(type)
        return True

    def too_large(self, type: Type, at: int) -> NviselError:
        return self.fail(f"a value of type '{type}' has more than the limit of {MAX_SCALARS} scalars", at)

    def address_space(self) -> int:
        """AddressSpace ::= ('addrspace' '(' N ')')?"""
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        # The layout's own spaces, for allocas, globals and programs, are all 0 on this target.
        space = 0 if any(map(self.accept, ('"A"', '"G"', '"P"'))) else self.number(24)
        self.expect(")")
        return space

    def type_definition(self) -> None:
        """TypeDefinition ::= '%'name '=' 'type' (Type | 'opaque')"""
        name = canonical(self.take())
        self.expect("=")
        self.expect("type")
        self._named_type(name)
        self.at = self._definition_ends[name]

    def _base_type(self) -> Type:
        start, token = self.at, self.peek()
        if token[:1] == "i" and token[1:].isdigit():
            if len(token) > 9 or not 0 < int(token[1:]) <= MAX_INTEGER_BITS:
                raise self.fail(f"an integer type has 1 to {MAX_INTEGER_BITS} bits")
            return self.types.setdefault(self.take(), types.integer_type(int(token[1:])))
        if token[:1] == "%":
            if canonical(token) not in self._definitions:
                raise self.fail(f"expected a type, but no type '{token}' is defined")
            self.at += 1
            # A pointee is not looked into, so a structure may point to itself.
            return types.I8 if self.peek() in ("*", "addrspace") else self._named_type(canonical(token))
        if token == "target":
            raise not_modelled("target extension types", self.span(start))
        if token not in ("[", "<", "{"):
            raise self.unexpected("a type", self.types)
        self.descend()
        type = types.struct_type(*self._fields()) if self._at_struct() else self._sequence_type()
        self.depth -= 1
        return self._within_limit(type, start)

    def _within_limit(self, type: Type, at: int) -> Type:
        if type.depth > MAX_NESTING:
            raise self.fail(f"this type is nested deeper than the limit of {MAX_NESTING} levels", at)
        return type

    def _at_struct(self) -> bool:
        return self.peek() == "{" or self.tokens[self.at : self.at + 2] == ["<", "{"]

    def _member(self, kinds: tuple[str, ...], of: str) -> Type:
        start = self.at
        type = self.type()
        if type.kind not in kinds:
            raise self.fail(f"{of} cannot hold '{type}'", start)
        if type in self._unfinished:
            raise self.fail(f"type '{type}' contains itself", start)
        return type

    def _fields(self) -> tuple[tuple[Type, ...], bool]:
        """Struct ::= '{' Types '}' | '<' '{' Types '}' '>'"""
        packed = self.accept("<")
        self.expect("{")
        fields = tuple([self._member(_STORABLE, "a structure") for _ in self.items("}")])
        if packed:
            self.expect(">")
        return fields, packed

    def _sequence_type(self) -> Type:
        """Sequence ::= '[' N 'x' Type ']' | '<' N 'x' Type '>'"""
        start, is_vector = self.at, self.take() == "<"
        if self.peek() == "vscale":
            raise not_modelled("scalable vectors, which NVPTX does not have", self.span(self.at))
        token = self.peek()
        if token[-1:] == "x" and token[:-1].isdigit() and len(token) < 20:
            count = int(self.take()[:-1])
        else:
            count = self.number()
            self.expect("x")
        element = self._member(_SCALARS, "a vector") if is_vector else self._member(_STORABLE, "an array")
        self.expect(">" if is_vector else "]")
        if not is_vector:
            return types.array_type(element, count)
        if not 0 < count <= MAX_SCALARS:
            raise self.fail(f"a vector has 1 to {MAX_SCALARS} elements", start)
        return types.vector_type(element, count)

    def _function_type(self, result: Type) -> Type:
        if result.kind in ("function", "label", "metadata"):
            raise self.fail(f"a function cannot return '{result}'")
        self.descend()
        self.expect("(")
        parameters, variadic = [], False
        for _ in self.items(")"):
            if variadic:
                raise self.fail("nothing may follow '...'")
            variadic = self.accept("...")
            if not variadic:
                parameters.append(self.value_type())
        self.depth -= 1
        return types.function_type(result, tuple(parameters), variadic)

    def _named_type(self, name: str) -> Type:
        if name in self.types:
            return self.types[name]
        resume = self.at
        start = self.at = self._definitions[name]
        self.descend()
        if self.peek() == "opaque" or self._at_struct():
            type = self.types[name] = Type("struct", self.tokens[start - 3])
            type.opaque = self.accept("opaque")
            if not type.opaque:
                self._unfinished.add(type)
                type.set_fields(*self._fields())
                self._unfinished.remove(type)
        else:
            type = self.types[name] = self.type()
        self.depth -= 1
        self._definition_ends[name], self.at = self.at, resume
        return self._within_limit(type, start)
