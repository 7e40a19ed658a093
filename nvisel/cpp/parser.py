"""C++ text in, a tree out: expressions, declarations, `if`, `switch`, loops and lambdas.

Types are kept as their last word, since only arithmetic ones change a value. Anything else is a `Fault`.
"""

from __future__ import annotations

import re
from typing import Any

from nvisel.cpp.arithmetic import ARITHMETIC_TYPES, parse_number

_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*|/\*.*?\*/)*
    ( [A-Za-z_]\w*(?:::[A-Za-z_]\w*)* | \.?\d(?:[eEpP][-+]|[\w.'])* | "[^"\\\n]*"
    | -> | \+\+ | -- | && | \|\| | (?:<<|>>|[-+*/%&|^<>=!])=? | . | \Z )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_QUALIFIERS = {"const", "constexpr", "static"}
_INTEGER_WORDS = {"unsigned", "signed", "long", "short", "int", "char"}
_TEMPLATES = {
    *("cast", "dyn_cast", "isa", "static_cast", "isInt", "isUInt", "isShiftedInt", "isShiftedUInt"),
    *("SignExtend32", "SignExtend64", "maskTrailingOnes"),
}


class Fault(Exception):
    """Something at these offsets of the text cannot be interpreted."""

    def __init__(self, what: str, start: int, end: int) -> None:
        self.what = what
        self.start = start
        self.end = end


class Tree:
    """`parts` depend on `kind`; the compiler's method for that kind lists them."""

    __slots__ = ("end", "kind", "parts", "start")

    def __init__(self, kind: str, start: int, end: int, *parts: Any) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.parts = parts

    def fault(self, what: str) -> Fault:
        return Fault(what, self.start, self.end)


class Parser:
    """Reads from an offset, a token at a time, so one method of a long header costs only its own text."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self.token = ""
        self.start = self.end = self.previous_end = offset
        self.advance()

    def advance(self) -> str:
        passed, self.previous_end = self.token, self.end
        found = _TOKEN.match(self.text, self.end)
        assert found
        self.token = found[1].removeprefix("llvm::")
        self.start, self.end = found.span(1)
        return passed

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected()

    def unexpected(self) -> Fault:
        what = f"the syntax at '{self.token}'" if self.token else "C++ that ends here"
        return Fault(what, self.start, self.end)

    def at_name(self) -> bool:
        return self.token[:1].isidentifier()

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected()
        return self.advance()

    def tree(self, kind: str, start: int, *parts: Any) -> Tree:
        return Tree(kind, start, self.previous_end, *parts)

    def _mark(self) -> tuple[str, int, int, int]:
        return self.token, self.start, self.end, self.previous_end

    def _rewind(self, mark: tuple[str, int, int, int]) -> None:
        self.token, self.start, self.end, self.previous_end = mark

    # type ::= qualifier* (integer-word+ | name ('<' ... '>')?) ('const' | '*' | '&')*
    def optional_type(self) -> str:
        while self.token in _QUALIFIERS:
            self.advance()
        if self.token in _INTEGER_WORDS:
            words = set()
            while self.token in _INTEGER_WORDS:
                words.add(self.advance())
            width = 64 if "long" in words else 16 if "short" in words else 8 if "char" in words else 32
            name = f"{'u' * ('unsigned' in words)}int{width}_t"
        elif self.at_name():
            name = self.advance().removeprefix("std::")
            if self.accept("<"):
                while self.token[:1].isalnum() or self.token in (",", "*"):
                    self.advance()
                if not self.accept(">"):
                    return ""
        else:
            return ""
        while self.token in ("const", "*", "&"):
            self.advance()
        return name

    # parameters ::= '(' (type name? (',' type name?)*)? ')'
    def parameters(self) -> list[tuple[str, str]]:
        self.expect("(")
        found: list[tuple[str, str]] = []
        while not self.accept(")"):
            if found:
                self.expect(",")
            if not (type_name := self.optional_type()):
                raise self.unexpected()
            found.append((type_name, self.advance() if self.at_name() else ""))
        return found

    def statements(self, *closers: str) -> Tree:
        start, found = self.start, []
        while self.token not in closers:
            found.append(self.statement())
        return self.tree("block", start, found)

    def block(self) -> Tree:
        self.expect("{")
        body = self.statements("}")
        self.advance()
        return body

    def statement(self) -> Tree:
        start = self.start
        if self.token == "{":
            return self.block()
        if self.token in ("if", "switch", "for", "while"):
            compound = {"if": self._if, "switch": self._switch, "for": self._for, "while": self._while}
            return compound[self.advance()](start)
        if self.accept("return"):
            found = self.tree("return", start, self.expression())
        elif self.token in ("break", "continue"):
            found = self.tree("jump", start, self.advance())
        elif self.token == ";":
            found = self.tree("block", start, [])
        elif self.text.startswith("[[fallthrough]]", start):
            self.end = start + len("[[fallthrough]]")
            self.advance()
            found = self.tree("block", start, [])
        elif self.token in ("do", "goto", "else", "using", "try", "throw", "case", "default"):
            raise self.unexpected()
        else:
            found = self.tree("discard", start, self._declaration_or_expression())
        self.expect(";")
        return found

    def _optional_declarator(self) -> tuple[str, str] | None:
        mark = self._mark()
        type_name = self.optional_type()
        if type_name and self.at_name():
            name = self.advance()
            if self.accept("["):
                self.expect("]")
                type_name = "array"
            if self.token in ("=", "(", "{", ";", ":"):
                return type_name, name
        self._rewind(mark)
        return None

    # declaration ::= type name ('=' expression | '(' arguments ')' | '{' arguments '}')?
    def _declaration_or_expression(self) -> Tree:
        start = self.start
        declared = self._optional_declarator()
        if declared is None:
            return self.expression()
        value = None
        if self.accept("="):
            value = self.expression()
        elif self.token in ("(", "{"):
            arguments = self._list(")" if self.advance() == "(" else "}")
            value = self.tree("call", start, self.tree("name", start, declared[0]), arguments)
        return self.tree("declare", start, *declared, value)

    def _condition(self) -> Tree:
        self.expect("(")
        condition = self._declaration_or_expression()
        self.expect(")")
        return condition

    def _if(self, start: int) -> Tree:
        condition, then = self._condition(), self.statement()
        return self.tree("if", start, condition, then, self.statement() if self.accept("else") else None)

    # switch ::= 'switch' condition '{' (('case' expression | 'default') ':' statement*)* '}'
    def _switch(self, start: int) -> Tree:
        subject, arms = self._condition(), []
        self.expect("{")
        while not self.accept("}"):
            label = None
            if not self.accept("default"):
                self.expect("case")
                label = self.expression()
            self.expect(":")
            arms.append((label, self.statements("case", "default", "}")))
        return self.tree("switch", start, subject, arms)

    def _while(self, start: int) -> Tree:
        return self.tree("loop", start, None, self._condition(), None, self.statement())

    # for ::= 'for' '(' (type name ':' expression | statement expression ';' expression) ')' statement
    def _for(self, start: int) -> Tree:
        self.expect("(")
        mark = self._mark()
        declared = self._optional_declarator()
        if declared and self.accept(":"):
            items = self.expression()
            self.expect(")")
            return self.tree("each", start, *declared, items, self.statement())
        self._rewind(mark)
        first, condition = self.statement(), self.expression()
        self.expect(";")
        step = self.expression()
        self.expect(")")
        return self.tree("loop", start, first, condition, step, self.statement())

    # expression ::= binary ('?' expression ':' expression | assignment-operator expression)?
    def expression(self) -> Tree:
        start, left = self.start, self._binary(1)
        if self.accept("?"):
            then = self.expression()
            self.expect(":")
            return self.tree("choose", start, left, then, self.expression())
        if self.token in _ASSIGNMENTS:
            symbol, value = self.advance()[:-1], self.expression()
            if symbol:
                value = self.tree("binary", start, symbol, left, value)
            return self.tree("assign", start, left, value)
        return left

    def _binary(self, lowest: int) -> Tree:
        start, left = self.start, self._unary()
        while (level := _PRECEDENCE.get(self.token, 0)) >= lowest:
            symbol, right = self.advance(), self._binary(level + 1)
            left = self.tree("logical" if level <= 2 else "binary", start, symbol, left, right)
        return left

    def _stepped(self, start: int, symbol: str, variable: Tree) -> Tree:
        one = self.tree("literal", start, 1)
        return self.tree("assign", start, variable, self.tree("binary", start, symbol[0], variable, one))

    def _unary(self) -> Tree:
        start = self.start
        if self.token in ("*", "&"):  # A pointer and what it points to are one value here.
            self.advance()
            return self._unary()
        if self.token in ("!", "-", "+", "~"):
            return self.tree("unary", start, self.advance(), self._unary())
        if self.token in ("++", "--"):
            return self._stepped(start, self.advance(), self._unary())
        if self.token == "(":
            mark = self._mark()
            self.advance()
            type_name = self.optional_type()
            if (type_name in ARITHMETIC_TYPES or type_name == "void") and self.accept(")"):
                return self.tree("convert", start, type_name, self._unary())
            self._rewind(mark)
        return self._postfix(self._primary())

    def _postfix(self, found: Tree) -> Tree:
        start = found.start
        while True:
            if self.accept("("):
                found = self.tree("call", start, found, self._list(")"))
            elif self.token in (".", "->"):
                arrow, at = self.advance() == "->", self.start
                name = self.name()
                end = self.previous_end
                arguments = self._list(")") if self.accept("(") else None
                found = Tree("member", at, end, found, arrow, name, arguments)
            elif self.accept("["):
                found = self.tree("binary", start, "[]", found, self.expression())
                self.expect("]")
            elif self.token in ("++", "--"):
                found = self.tree("before", start, found, self._stepped(start, self.advance(), found))
            else:
                return found

    def _list(self, closer: str) -> list[Tree]:
        found = []
        while not self.accept(closer):
            found.append(self.expression())
            if self.token != closer:
                self.expect(",")
        return found

    def _primary(self) -> Tree:
        start, token = self.start, self.token
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("{"):
            return self.tree("list", start, self._list("}"))
        if self.accept("["):
            return self._lambda(start)
        if len(token) > 1 and token[0] == '"':
            return self.tree("literal", start, self.advance()[1:-1])
        if token.lstrip(".")[:1].isdigit():
            try:
                return self.tree("literal", start, parse_number(self.advance()))
            except (ValueError, OverflowError):
                raise Fault(f"the number '{token}'", start, self.previous_end) from None
        name = self.tree("name", start, self.name())
        return self._template_call(name) if token in _TEMPLATES and self.accept("<") else name

    # lambda ::= '[' '&'? ']' parameters ('->' type)? block
    def _lambda(self, start: int) -> Tree:
        while not self.accept("]"):
            if not self.at_name() and self.token not in ("&", "=", ","):
                raise self.unexpected()
            self.advance()
        parameters = self.parameters()
        result = self.optional_type() if self.accept("->") else "auto"
        return self.tree("lambda", start, parameters, result, self.block())

    def _template_call(self, function: Tree) -> Tree:
        """Template arguments become leading ones: a type as its name."""
        arguments = []
        while True:
            at = self.start
            argument = self.tree("literal", at, self.optional_type()) if self.at_name() else self._primary()
            arguments.append(argument)
            if self.accept(">"):
                break
            self.expect(",")
        self.expect("(")
        return self.tree("call", function.start, function, arguments + self._list(")"))
