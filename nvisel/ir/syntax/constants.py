"""Parses values: the names of locals and globals, and constants of every kind.

A global used ahead of its definition is made at once, and the definition fills that same object in.
"""

from __future__ import annotations

import re
from functools import cached_property

from nvisel.diagnostics import NviselError, Source, error, not_modelled, note
from nvisel.ir import types
from nvisel.ir.syntax.attributes import AttributeParser
from nvisel.ir.syntax.cursor import canonical, unescape
from nvisel.ir.syntax.types import MAX_SCALARS
from nvisel.ir.types import I1, VOID, Type
from nvisel.ir.typing_rules import CASTS, TypeRuleError, address_type, check_cast, lane_type, shuffle_mask
from nvisel.ir.values import (
    NO_FLAGS,
    Alias,
    Constant,
    ConstantAggregate,
    ConstantBytes,
    ConstantExpression,
    ConstantFloat,
    ConstantInt,
    Function,
    GlobalValue,
    GlobalVariable,
    Undef,
    Value,
    Zero,
    zero,
)
from nvisel.semantics.formats import F64, FloatFormat

WRAP_FLAGS = frozenset(("nuw", "nsw"))
ADDRESS_FLAGS = frozenset(("inbounds", "nusw", "nuw"))
FAST_MATH_FLAGS = frozenset(("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))

_ARITHMETIC = ("add", "sub", "mul", "xor")
_EXPRESSIONS = frozenset(
    (*_ARITHMETIC, *CASTS, "ptrtoaddr", "getelementptr", "extractelement", "insertelement", "shufflevector")
)
_BRACKETS = {"[": ("array", "]"), "{": ("struct", "}")}
_HEX_FLOATS = {
    "H": types.HALF,
    "R": types.BFLOAT,
    "K": types.X86_FP80,
    "L": types.FP128,
    "M": types.PPC_FP128,
}
_FLOAT = r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?|0x([HRKLM]?)([0-9A-Fa-f]{1,32})"
_GlobalClass = type[Function] | type[GlobalVariable] | type[Alias]


def _in_format(bits: int, source: FloatFormat, to: FloatFormat) -> int:
    """The nearest number. A NaN keeps as much of its payload as fits, and stays signalling if it is."""
    converted = to.constant(source.decode(bits))
    payload = (bits % source.least_normal << to.fraction_bits) >> source.fraction_bits
    return converted & ~to.quiet | payload if bits % source.sign > source.infinity and payload else converted


class Forward(Value):
    """A placeholder for a local that is used before its definition."""

    __slots__ = ("at", "name")

    def __init__(self, type: Type, name: str, at: int) -> None:
        self.type = type
        self.name = name
        self.at = at


class ConstantParser(AttributeParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.locals: dict[str, Value] = {}
        self.forwards: list[Forward] = []
        self.globals: dict[str, GlobalValue] = {}
        self.undefined_globals: dict[str, int] = {}
        self._literals: dict[tuple[Type, str], Constant] = {}
        self._flag_sets: dict[tuple[str, ...], frozenset[str]] = {}

    def typed_value(self) -> Value:
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        token = self.tokens[self.at]
        value = self.locals.get(token) or (self._literals.get((type, token)) if type.bits else None)
        if value is None:
            if token[:1] != "%":
                if type.leaves > MAX_SCALARS:
                    raise self.too_large(type, self.at)
                return self.constant(type)
            value = self.locals.get(canonical(token))
            if value is None:
                value = Forward(type, canonical(token), self.at)
                self.forwards.append(value)
        if value.type is not type:
            raise self.mistyped(value, type, self.at)
        self.at += 1
        return value

    def mistyped(self, value: Value, wanted: Type, at: int) -> NviselError:
        span = getattr(value, "span", None)
        message = f"'{self.tokens[at]}' has type '{value.type}', but '{wanted}' is expected here"
        return error(message, self.span(at), [note("it is defined here", span)] if span else [])

    def flags(self, allowed: frozenset[str]) -> frozenset[str]:
        tokens = self.tokens
        start = end = self.at
        while tokens[end] in allowed:
            end += 1
        if start == end:
            return NO_FLAGS
        self.at, words = end, tuple(tokens[start:end])
        if words not in self._flag_sets:
            self._flag_sets[words] = FAST_MATH_FLAGS if "fast" in words else frozenset(words)
        return self._flag_sets[words]

    def typed_constant(self) -> Constant:
        return self.constant(self.value_type())

    def constant(self, type: Type) -> Constant:
        start, token = self.at, self.tokens[self.at]
        if literal := self._literals.get((type, token)):
            self.at += 1
            return literal
        if type.kind in ("void", "function", "label", "metadata"):
            raise self.fail(f"a constant cannot have type '{type}'")
        if token[:1] == "@":
            return self.global_value(type)
        if token not in _EXPRESSIONS and token not in ("[", "{", "<", "splat"):
            literal = self._literals[type, token] = self._literal(type)
            return literal
        self.descend()
        constant = self.expression() if token in _EXPRESSIONS else self._aggregate(type)
        self.depth -= 1
        if constant.type is not type:
            raise self.fail(f"this constant has type '{constant.type}', but '{type}' is expected here", start)
        return constant

    def global_value(self, type: Type | None) -> GlobalValue:
        """A global by name. With no type it is a callee, whose pointer type is not written."""
        name = canonical(self.tokens[self.at])
        value = self.globals.get(name)
        if value is None:
            if type and type.kind != "pointer":
                raise self.fail(f"'{name}' is a pointer, but '{type}' is expected here")
            usual = Function if name.startswith("@llvm.") else GlobalVariable
            is_intrinsic_call = usual is Function and self.tokens[self.at + 1] == "("
            make = usual if is_intrinsic_call else self._global_classes.get(name, usual)
            value = self.globals[name] = make(name[1:], VOID, address_space=0, span=None)
            value.type = type or types.PTR
            self.undefined_globals[name] = self.at
        elif type and value.type is not type:
            raise self.mistyped(value, type, self.at)
        self.at += 1
        return value

    @cached_property
    def _global_classes(self) -> dict[str, _GlobalClass]:
        classes: dict[str, _GlobalClass] = {}
        name, after_keyword = "", False
        wanted = {"define", "declare", "alias", *[each for each in set(self.tokens) if each[:1] == "@"]}
        for token in filter(wanted.__contains__, self.tokens):
            if token[:1] == "@":
                name = token
                if after_keyword:
                    classes[canonical(name)], after_keyword = Function, False
            elif token == "alias":
                classes[canonical(name)] = Alias
            else:
                after_keyword = True
        return classes

    def _literal(self, type: Type) -> Constant:
        token = self.peek()
        value: Constant
        if token in ("undef", "poison"):
            value = Undef(type, token == "poison")
        elif token == "zeroinitializer":
            value = zero(type)
        elif (token, type.kind) in (("null", "pointer"), ("none", "token")):
            value = Zero(type)
        elif token in ("true", "false") and type is I1:
            value = ConstantInt(I1, token == "true")
        elif token[:2] == 'c"' and token[-1] == '"':
            value = ConstantBytes(unescape(token[2:-1]))
            if value.type is not type:
                raise self.fail(f"this string has type '{value.type}', but '{type}' is expected here")
        elif token in ("blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"):
            raise not_modelled(f"the constant '{token}'", self.span(self.at))
        elif type.kind == "integer" and (token.removeprefix("-").isdigit() or token[1:3] == "0x"):
            return ConstantInt(type, self.integer_literal())
        elif type.kind == "float" and (match := re.fullmatch(_FLOAT, token)):
            value = ConstantFloat(type, self._float_bits(type, match))
        elif type.kind == "float" and re.fullmatch(rf"f0x[0-9A-Fa-f]{{1,{type.bits // 4}}}", token):
            value = ConstantFloat(type, int(token[3:], 16))
            self.recent_spellings[token] = "after 22", self.span(self.at)
        elif type.format and token in ("+inf", "-inf", "+qnan", "-qnan"):
            value = ConstantFloat(type, type.format.constant(float(token.replace("q", ""))))
            self.recent_spellings[token] = "after 22", self.span(self.at)
        elif token[:1] == "%":
            raise self.fail(f"expected a constant, but '{token}' is a local value")
        else:
            raise self.unexpected(f"a value of type '{type}'")
        self.at += 1
        return value

    def _float_bits(self, type: Type, match: re.Match[str]) -> int:
        letter, digits = match.groups()
        bits = int(digits, 16) if digits else F64.encode(float(match[0]))
        fits = _HEX_FLOATS[letter] is type if letter else type.format
        if not fits or bits >> (type.bits if letter else 64):
            raise self.unexpected(f"a value of type '{type}'")
        if letter or not type.format:
            # The two halves of a 128-bit float are written low one first.
            return (bits >> 64 | bits << 64) & (1 << 128) - 1 if type.bits == 128 else bits
        narrow = _in_format(bits, F64, type.format)
        if (nearest := _in_format(narrow, type.format, F64)) != bits:
            hint = note(f"the nearest is 0x{nearest:016X}")
            raise error(f"{match[0]} is not exactly a '{type}'", self.span(self.at), [hint])
        return narrow

    def _aggregate(self, type: Type) -> Constant:
        """Aggregate ::= '[' Constants ']' | '<' Constants '>' | '<'? '{' Constants '}' '>'? | Splat"""
        start, opener = self.at, self.take()
        packed = opener == "<" and type.kind == "struct" and self.accept("{")
        kind, closer = _BRACKETS.get("{" if packed else opener, ("vector", ">"))
        if kind != type.kind or packed != type.packed:
            self.at = start
            raise self.unexpected(f"a value of type '{type}'")
        count = type.count or len(type.fields)
        if opener == "splat":
            self.expect("(")
            elements = [self._element(type.element)] * count
            self.expect(")")
            return ConstantAggregate(type, elements)
        elements = []
        for _ in self.items(closer):
            if len(elements) == count:
                raise self.fail(f"'{type}' has only {count} elements")
            elements.append(self._element(type.member(len(elements))))
        if len(elements) != count:
            raise self.fail(f"'{type}' has {count} elements, but {len(elements)} are given", start)
        if packed:
            self.expect(">")
        return ConstantAggregate(type, elements)

    def _element(self, wanted: Type) -> Constant:
        start, type = self.at, self.type()
        if type is not wanted:
            raise self.fail(f"this element has type '{type}', but '{wanted}' is expected here", start)
        return self.constant(type)

    def expression(self) -> Constant:
        """Expression ::= opcode Flags '(' (Constant 'to' Type | (Type ',')? Constants) ')'"""
        start = self.at
        try:
            return self._expression()
        except TypeRuleError as problem:
            raise self.fail(str(problem), start) from None

    def _expression(self) -> Constant:
        from nvisel.ir.folding import fold

        opcode, element = self.take().replace("ptrtoaddr", "ptrtoint"), VOID
        flags = self.flags(ADDRESS_FLAGS if opcode == "getelementptr" else WRAP_FLAGS)
        if self.accept("inrange"):
            self.skip_brackets()
        self.expect("(")
        if opcode == "getelementptr":
            element = self.sized_type()
            self.expect(",")
        operands = [self.typed_constant()]
        while self.accept(","):
            operands.append(self.typed_constant())
        type = operands[0].type
        mask: tuple[int, ...] = ()
        if opcode in CASTS and len(operands) == 1:
            self.expect("to")
            type = self.type()
            check_cast(opcode, operands[0].type, type)
        elif opcode == "getelementptr":
            type = address_type(element, operands)
        elif opcode == "extractelement" and len(operands) == 2:
            type = lane_type(*operands)
        elif opcode == "shufflevector" and len(operands) == 3:
            type, mask = shuffle_mask(operands[0], operands[1], operands.pop())
        elif opcode == "insertelement" and len(operands) == 3:
            if lane_type(operands[0], operands[2]) is not operands[1].type:
                raise TypeRuleError(f"'{type}' cannot hold '{operands[1].type}'")
        elif (
            opcode not in _ARITHMETIC
            or [o.type for o in operands] != [type] * 2
            or type.scalar.kind != "integer"
        ):
            raise TypeRuleError(f"these are not the operands of a constant '{opcode}'")
        self.expect(")")
        folded = fold(opcode, type, operands, indices=mask)
        if folded is None and mask:
            raise not_modelled("a constant 'shufflevector' of an expression", self.span(self.at - 1))
        return folded or ConstantExpression(opcode, type, operands, flags, element)
