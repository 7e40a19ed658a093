"""C++ tokens in, a tree out: expressions, declarations, `if`, `switch`, loops and lambdas.

Anything else is a `CppError`. Inside a nested block it is put off until the block is run.
"""

from typing import Any, NamedTuple

from nvisel.cpp.arithmetic import CHAR, TYPES, parse_number
from nvisel.cpp.lexer import CppError, Lexer

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_SPECIFIERS = {"const", "constexpr", "static", "inline", "virtual", "explicit", "enum", "typename"}
_INTEGER_WORDS = {"unsigned", "signed", "long", "short", "int", "char"}
_KEYWORDS = {"goto", "else", "try", "throw", "case", "default", "struct", "class", "new", "delete", "mutable"}
_TEMPLATES = {
    *("cast", "dyn_cast", "isa", "isInt", "isUInt", "isShiftedInt", "isShiftedUInt", "SignExtend32"),
    *("SignExtend64", "maskTrailingOnes", "getSubtarget", "seq", "std::min", "std::max", "countl_zero"),
    *("countl_one", "countr_zero", "countr_one", "popcount"),
}


class TypeName(NamedTuple):
    name: str
    arguments: tuple["TypeName", ...] = ()
    """A number among them is its digits."""
    is_pointer: bool = False
    is_reference: bool = False
    is_const: bool = False
    is_static: bool = False


AUTO = TypeName("auto")


class Tree:
    """`parts` depend on `kind`; the compiler's method for that kind lists them."""

    __slots__ = ("end", "kind", "parts", "start")

    def __init__(self, kind: str, start: int, end: int, *parts: Any) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.parts = parts

    def error(self, what: str) -> CppError:
        return CppError(what, self.start, self.end)


class Parameter(NamedTuple):
    type: TypeName
    name: str
    default: Tree | None = None


class Parser(Lexer):
    def tree(self, kind: str, start: int, *parts: Any) -> Tree:
        return Tree(kind, start, self.previous_end, *parts)

    def _attributes(self) -> None:
        while self.token == "[" and self.text.startswith("[[", self.start):
            self.skip_group()

    def _close_angle(self) -> bool:
        if not self.token.startswith(">"):
            return False
        self.end = self.start + 1
        self.advance()
        return True

    # template-arguments ::= (type | number) (',' (type | number))* '>'
    def _template_arguments(self) -> tuple[TypeName, ...] | None:
        found = []
        while argument := TypeName(self.advance()) if self.token.isdigit() else self.optional_type():
            found.append(argument)
            if not self.accept(","):
                return tuple(found) if self._close_angle() else None
        return None

    # type ::= specifier* (integer-word+ | name ('<' template-arguments)?) ('const' | '*' | '&')*
    def optional_type(self) -> TypeName | None:
        self._attributes()
        words: set[str] = set()
        while self.token in _SPECIFIERS or self.token in _INTEGER_WORDS:
            words.add(self.advance())
        arguments: tuple[TypeName, ...] | None = ()
        if words & _INTEGER_WORDS:
            width = 64 if "long" in words else 16 if "short" in words else 8 if "char" in words else 32
            name = f"{'u' if 'unsigned' in words else ''}int{width}_t"
            name = "char" if words & _INTEGER_WORDS == {"char"} else name
        elif self.at_name() and self.token not in _KEYWORDS:
            name = self.advance().removeprefix("std::")
            arguments = self._template_arguments() if self.accept("<") else ()
        else:
            return None
        while self.token in ("const", "*", "&", "&&"):
            words.add(self.advance())
        if arguments is None:
            return None
        is_const = "const" in words or "constexpr" in words
        return TypeName(name, arguments, "*" in words, bool(words & {"&", "&&"}), is_const, "static" in words)

    def type(self) -> TypeName:
        if found := self.optional_type():
            return found
        raise self.unexpected()

    # parameters ::= '(' (type name? ('=' expression)?),* ')'
    def parameters(self) -> list[Parameter]:
        self.expect("(")
        found: list[Parameter] = []
        while not self.accept(")"):
            if found:
                self.expect(",")
            type_name, name = self.type(), self.advance() if self.at_name() else ""
            found.append(Parameter(type_name, name, self.expression() if self.accept("=") else None))
        return [] if [each.type for each in found] == [TypeName("void")] else found

    def statements(self, *closers: str) -> Tree:
        start, found = self.start, []
        while self.token not in closers:
            found.append(self.statement())
        return self.tree("block", start, found)

    def block(self) -> Tree:
        mark = self.mark()
        self.expect("{")
        try:
            body = self.statements("}")
        except CppError as problem:
            if self.token in ("case", "default"):  # A jump to it would pass the start of the block.
                raise
            self.rewind(mark)
            self.skip_group()
            return Tree("refusal", problem.start, problem.end, problem.what)
        self.advance()
        return body

    def statement(self) -> Tree:
        self._attributes()
        start, token = self.start, self.token
        if token == "{":
            return self.block()
        if token in ("if", "switch", "for", "while"):
            compound = {"if": self._if, "switch": self._switch, "for": self._for, "while": self._while}
            return compound[self.advance()](start)
        if token.startswith("#include"):
            self.advance()
            path = self.tree("literal", start, token.removeprefix("#include").strip(' "<>'))
            include = self.tree("call", start, self.tree("name", start, "#include"), [path])
            return self.tree("discard", start, include)
        if self.accept("return"):
            found = self.tree("return", start, None if self.token == ";" else self._sequence())
        elif token in ("break", "continue"):
            found = self.tree("jump", start, self.advance())
        elif self.accept("do"):
            body = self.statement()
            self.expect("while")
            found = self.tree("loop", start, self._condition(), None, body, True)
        elif self.accept("using"):
            found = self.alias(start)
        elif token == ";" or self.accept("LLVM_FALLTHROUGH"):
            found = self.tree("block", start, [])
        else:
            found = self.optional_declaration() or self.tree("discard", start, self._sequence())
        self.expect(";")
        return found

    # alias ::= name '=' type | qualified-name
    def alias(self, start: int) -> Tree:
        name = self.name()
        meaning = self.type() if self.accept("=") else TypeName(name)
        return self.tree("alias", start, name.rpartition("::")[2], meaning)

    def _at_declarator(self, *followers: str) -> TypeName | None:
        """Read a type, if a name and then one of these tokens come after it."""
        mark, type_name = self.mark(), self.optional_type()
        if type_name and self.at_name():
            at_name = self.mark()
            self.advance()
            if self.token in followers:
                self.rewind(at_name)
                return type_name
        self.rewind(mark)
        return None

    # declaration ::= type declarator (',' declarator)*
    def optional_declaration(self) -> Tree | None:
        start, type_name = self.start, self._at_declarator("=", "(", "{", ";", ",", "[")
        if type_name is None:
            return None
        found = [self._declarator(start, type_name)]
        while self.accept(","):
            is_pointer, is_reference = self.accept("*"), self.accept("&")
            type_name = type_name._replace(is_pointer=is_pointer, is_reference=is_reference)
            found.append(self._declarator(self.start, type_name))
        return self.tree("declarations", start, found)

    # declarator ::= name ('[' expression? ']')? ('=' expression | '(' arguments ')' | '{' arguments '}')?
    def _declarator(self, start: int, type_name: TypeName) -> Tree:
        name, value = self.name(), None
        if self.accept("["):
            size = None if self.token == "]" else self.expression()
            self.expect("]")
            value = self.expression() if self.accept("=") or self.token == "{" else None
            return self.tree("array", start, type_name, name, size, value)
        if self.accept("="):
            value = self.expression()
        elif self.token in ("(", "{"):
            is_braced = self.advance() == "{"
            value = self.tree("construct", start, type_name, self._list("}" if is_braced else ")"), is_braced)
        return self.tree("declare", start, type_name, name, value)

    def _declaration_or_expression(self) -> Tree:
        start, type_name = self.start, self._at_declarator("=", "{")
        return self._declarator(start, type_name) if type_name else self._sequence()

    # condition ::= '(' (declaration-or-expression ';')? declaration-or-expression ')'
    def _condition(self) -> Tree:
        self.expect("(")
        start, found = self.start, self._declaration_or_expression()
        if self.accept(";"):
            found = self.tree("comma", start, found, self._declaration_or_expression())
        self.expect(")")
        return found

    def _if(self, start: int) -> Tree:
        self.accept("constexpr")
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
            arms.append((label, self.statements("case", "default", "}").parts[0]))
        return self.tree("switch", start, subject, arms)

    def _while(self, start: int) -> Tree:
        return self.tree("loop", start, self._condition(), None, self.statement(), False)

    # for ::= 'for' '(' (type name ':' expression | statement expression? ';' expression?) ')' statement
    def _for(self, start: int) -> Tree:
        self.expect("(")
        if type_name := self._at_declarator(":"):
            name = self.advance()
            self.advance()
            items = self.expression()
            self.expect(")")
            return self.tree("each", start, Parameter(type_name, name), items, self.statement())
        first = self.statement()
        condition = self.tree("literal", start, True) if self.token == ";" else self._sequence()
        self.expect(";")
        step = None if self.token == ")" else self._sequence()
        self.expect(")")
        loop = self.tree("loop", start, condition, step, self.statement(), False)
        return self.tree("block", start, [first, loop])

    def _sequence(self) -> Tree:
        start, found = self.start, self.expression()
        while self.accept(","):
            found = self.tree("comma", start, found, self.expression())
        return found

    # expression ::= binary ('?' sequence ':' expression | assignment-operator expression)?
    def expression(self) -> Tree:
        start, left = self.start, self._binary(1)
        if self.accept("?"):
            then = self._sequence()
            self.expect(":")
            return self.tree("choose", start, left, then, self.expression())
        if self.token in _ASSIGNMENTS:
            return self.tree("assign", start, self.advance()[:-1], left, self.expression())
        return left

    def _binary(self, lowest: int) -> Tree:
        start, left = self.start, self._unary()
        while (level := _PRECEDENCE.get(self.token, 0)) >= lowest:
            symbol, right = self.advance(), self._binary(level + 1)
            left = self.tree("logical" if level <= 2 else "binary", start, symbol, left, right)
        return left

    def _unary(self) -> Tree:
        start = self.start
        if self.token in ("*", "&"):
            return self.tree("pointee" if self.advance() == "*" else "address", start, self._unary())
        if self.token in ("!", "-", "+", "~"):
            return self.tree("unary", start, self.advance(), self._unary())
        if self.token in ("++", "--"):
            return self.tree(
                "assign", start, self.advance()[0], self._unary(), self.tree("literal", start, 1)
            )
        if self.token == "(":
            mark = self.mark()
            self.advance()
            if (type_name := self.optional_type()) and self.accept(")"):
                is_type = type_name.name in TYPES or type_name.name == "void" or type_name.is_pointer
                if is_type or self.token[:1].isalnum() or self.token[:1] in ("_", "~") or self.token == "!":
                    return self.tree("convert", start, type_name, self._unary())
            self.rewind(mark)
        return self._postfix(self._primary())

    def _postfix(self, found: Tree) -> Tree:
        start = found.start
        while True:
            if self.accept("("):
                found = self.tree("call", start, found, self._list(")"))
            elif self.token in (".", "->"):
                arrow, at = self.advance() == "->", self.start
                name, end = self.name(), self.previous_end
                arguments = self._template_call() if name in _TEMPLATES else None
                if arguments is None and self.accept("("):
                    arguments = self._list(")")
                found = Tree("member", at, end, found, arrow, name, arguments)
            elif self.accept("["):
                index = self._sequence()
                self.expect("]")
                found = self.tree("element", start, found, index)
            elif self.token in ("++", "--"):
                found = self.tree("step", start, self.advance()[0], found)
            else:
                return found

    def _list(self, closer: str) -> list[Tree]:
        found = []
        while not self.accept(closer):
            found.append(self.expression())
            if self.token != closer:
                self.expect(",")
        return found

    def _literal(self) -> object:
        start, token = self.start, self.token
        if token[0] == '"':
            text = self.quoted()
            while self.token[:1] == '"' and len(self.token) > 1:
                text += self.quoted()
            return text
        try:
            return CHAR(ord(self.quoted().encode())) if token[0] == "'" else parse_number(self.advance())
        except (ValueError, TypeError, OverflowError):
            raise CppError(f"the number '{token}'", start, self.previous_end) from None

    def _primary(self) -> Tree:
        start, token = self.start, self.token
        if self.accept("("):
            inner = self._sequence()
            self.expect(")")
            return inner
        if self.accept("{"):
            return self.tree("list", start, self._list("}"))
        if self.accept("["):
            return self._lambda(start)
        if token.lstrip(".")[:1].isdigit() or (len(token) > 1 and token[0] in "\"'"):
            return self.tree("literal", start, self._literal())
        if self.accept("static_cast"):
            self.expect("<")
            type_name = self.type()
            if not self._close_angle() or self.token != "(":
                raise self.unexpected()
            return self.tree("convert", start, type_name, self._primary())
        if token in _KEYWORDS:
            raise self.unexpected()
        name = self.tree("name", start, self.name())
        if self.accept("{"):
            return self.tree("construct", start, TypeName(token.removeprefix("std::")), self._list("}"), True)
        arguments = self._template_call() if token in _TEMPLATES else None
        return name if arguments is None else self.tree("call", start, name, arguments)

    def _template_call(self) -> list[Tree] | None:
        """Template arguments become leading ones: a type as its name."""
        start = self.start
        if not self.accept("<"):
            return None
        if (given := self._template_arguments()) is None:
            raise self.unexpected()
        values = [int(each.name) if each.name.isdigit() else each.name for each in given]
        self.expect("(")
        return [self.tree("literal", start, value) for value in values] + self._list(")")

    # lambda ::= '[' ('&' | '=' | '&'? name),* ']' parameters? ('->' type)? block
    def _lambda(self, start: int) -> Tree:
        by_reference: dict[str, bool] = {}  # The default is under no name.
        while not self.accept("]"):
            if by_reference:
                self.expect(",")
            is_reference = self.accept("&")
            is_default = self.accept("=") or (is_reference and not self.at_name())
            by_reference["" if is_default else self.name()] = is_reference
        parameters = self.parameters() if self.token == "(" else []
        result = self.type() if self.accept("->") else AUTO
        return self.tree("lambda", start, by_reference, parameters, result, self.block())
