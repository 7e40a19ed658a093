"""A function's tree in, a callable `Function` out: statements, variables and lambdas, as closures.

A statement's closure returns `_NEXT`, `_BREAK`, `_CONTINUE`, or the function's result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nvisel.caching import owned_cache
from nvisel.cpp.arithmetic import Arithmetic, Symbol, binary, integer, type_of
from nvisel.cpp.expressions import METER, Closure, ExpressionCompiler, Frame, Routine, attempt
from nvisel.cpp.lexer import CppError
from nvisel.cpp.parser import AUTO, Parameter, Parser, Tree, TypeName
from nvisel.cpp.snippet import Snippet
from nvisel.cpp.storage import (
    SEQUENCES,
    STRINGS,
    UNKNOWN,
    Array,
    Cell,
    Scope,
    bind,
    construct,
    convert,
    elements,
    is_boolean,
    number_type,
)
from nvisel.diagnostics import NviselError, Span, not_modelled

_BREAK, _CONTINUE, _NEXT = object(), object(), object()
_LONGEST_ARRAY = 4096
_VARIABLES = {
    "predicate": (),
    "node": ("N", "Op"),
    "transform": ("N", "V"),
    "int64": ("Imm",),
    "APInt": ("Imm",),
    "APFloat": ("Imm",),
}


def _nothing(frame: Frame) -> object:
    return _NEXT


def _in_turn(steps: Sequence[Closure]) -> Closure:
    def run(frame: Frame) -> object:
        for step in steps:
            if (outcome := step(frame)) is not _NEXT:
                return outcome
        return _NEXT

    return steps[0] if len(steps) == 1 else run


class _Lambda(Routine):
    """A function's body, with the variables that it has captured."""

    def __init__(self, run: Callable[[Frame, Sequence[Any]], Any], result: TypeName, frame: Frame) -> None:
        self._run = run
        self._result = result
        self._frame = frame

    def call(self, arguments: Sequence[Any]) -> Any:
        return self._run(self._frame.copy(), arguments)

    def result_type(self, arguments: Sequence[Any]) -> Arithmetic | None:
        return number_type(self._result, self._frame[0])


class _Compiler(ExpressionCompiler):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function
        self.size = 1
        self.results: list[TypeName] = []
        """Of the function, and of each lambda that is being compiled inside it."""

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer = self.variables.copy(), self.aliases.copy()
        yield
        self.variables, self.aliases = outer

    def allocate(self, name: str) -> int:
        self.variables[name] = self.size
        self.size += 1
        return self.size - 1

    def statement(self, tree: Tree | None) -> Closure:
        with self.nested():
            return self.place(tree) if tree else _nothing

    def on_alias(self, tree: Tree, name: str, meaning: TypeName) -> Closure:
        self.aliases[name] = self.unaliased(meaning)
        return _nothing

    def on_declarations(self, tree: Tree, declarations: list[Tree]) -> Closure:
        steps = [self.place(each) for each in declarations]
        return lambda frame: ([step(frame) for step in steps], _NEXT)[1]

    def _variable(self, tree: Tree, type_name: TypeName, name: str, make: Callable[[Frame], Cell]) -> Closure:
        if type_name.is_static and not type_name.is_const:
            raise tree.error("a static variable that may change")
        slot = self.allocate(name)

        def run(frame: Frame) -> Cell:
            cell = frame[slot] = make(frame)
            return cell

        return run

    def on_declare(self, tree: Tree, written: TypeName, name: str, initial: Tree | None) -> Closure:
        type_name = self.unaliased(written)
        if initial and initial.kind == "construct" and type_name.is_reference and len(initial.parts[1]) == 1:
            initial = initial.parts[1][0]
        if initial is None and type_name.name in ("optional", *SEQUENCES, *STRINGS):
            initial = Tree("list", tree.start, tree.end, [])
        is_test = (
            is_boolean(type_name) and not type_name.is_reference and initial and initial.kind == "choose"
        )
        compile_initial = self.test if is_test else self.place if type_name.is_reference else self.value
        value = compile_initial(initial) if initial else None

        def make(frame: Frame) -> Cell:
            if value is None:
                return Cell(UNKNOWN, number_type(type_name, frame[0]))
            cell: Cell = attempt(tree, f"the type '{written.name}'", bind, type_name, value(frame), frame[0])
            return cell

        return self._variable(tree, written, name, make)

    def on_array(
        self, tree: Tree, written: TypeName, name: str, size: Tree | None, initial: Tree | None
    ) -> Closure:
        count = size and self.value(size)
        values = initial and self.value(initial)
        element = self.unaliased(written)

        def fill(frame: Frame) -> Cell:
            scope, given = frame[0], list(elements(values(frame))) if values else []
            length = integer(count(frame)) if count else len(given)
            if not len(given) <= length <= _LONGEST_ARRAY:
                raise ValueError
            cells = [bind(element, each, scope) for each in given]
            while len(cells) < length:
                value = construct(element, (), True, scope) if values or written.is_static else UNKNOWN
                cells.append(Cell(value, number_type(element, scope)))
            return Cell(Array(cells))

        return self._variable(tree, written, name, lambda frame: attempt(tree, "this array", fill, frame))

    def on_lambda(
        self,
        tree: Tree,
        by_reference: dict[str, bool],
        parameters: list[Parameter],
        written: TypeName,
        body: Tree,
    ) -> Closure:
        """A lambda's variables have slots of their own in the frame, which each call copies."""
        default, result = by_reference.get("", True), self.unaliased(written)
        copied = [slot for name, slot in self.variables.items() if not by_reference.get(name, default)]
        defaults = [each.default and self.value(each.default) for each in parameters]
        with self.nested():
            slots = [(self.unaliased(each.type), self.allocate(each.name)) for each in parameters]
            self.results.append(result)
            statements = self.place(body)
            self.results.pop()

        def call(frame: Frame, arguments: Sequence[Any]) -> object:
            METER.spend(tree)
            if len(arguments) < len(slots):
                arguments = [*arguments, *[each(frame) for each in defaults[len(arguments) :] if each]]
            for (type_name, slot), argument in zip(slots, arguments, strict=True):
                frame[slot] = bind(type_name, argument, frame[0])
            found = statements(frame)
            if found is _NEXT and result.name in ("void", "auto"):
                return None
            if found is _NEXT or found is _BREAK or found is _CONTINUE:
                raise tree.error("C++ that ends without returning a value")
            if result.is_reference and type_of(found):
                raise tree.error("a function that returns a reference to a number")
            if result.name == "void" and not result.is_pointer:
                return None
            return attempt(tree, f"a result of the type '{written.name}'", convert, result, found, frame[0])

        def capture(frame: Frame) -> _Lambda:
            captured = frame.copy()
            for slot in copied:
                captured[slot] = frame[slot] and frame[slot].copy()
            return _Lambda(call, result, captured)

        return capture

    def on_block(self, tree: Tree, statements: list[Tree]) -> Closure:
        with self.nested():
            return _in_turn([self.place(statement) for statement in statements])

    def on_discard(self, tree: Tree, expression: Tree) -> Closure:
        value, here = self.place(expression), (tree, self.function) if len(self.results) == 1 else None

        def run(frame: Frame) -> object:
            METER.statement = here or METER.statement
            value(frame)
            return _NEXT

        return run

    def on_return(self, tree: Tree, value: Tree | None) -> Closure:
        if value is None:
            return lambda frame: None
        return (
            self.test(value) if is_boolean(self.results[-1]) and value.kind != "list" else self.value(value)
        )

    def on_jump(self, tree: Tree, word: str) -> Closure:
        return self.on_literal(tree, _BREAK if word == "break" else _CONTINUE)

    def on_if(self, tree: Tree, condition: Tree, then: Tree, otherwise: Tree | None) -> Closure:
        with self.nested():
            test, first, second = self.test(condition), self.statement(then), self.statement(otherwise)
        return lambda frame: first(frame) if test(frame) else second(frame)

    def on_switch(self, tree: Tree, subject: Tree, arms: list[tuple[Tree | None, list[Tree]]]) -> Closure:
        steps: list[Closure] = []
        labels, default = [], None
        with self.nested():
            value = self.value(subject)
            for label, statements in arms:
                if label:
                    labels.append((len(steps), label, self.value(label)))
                else:
                    default = len(steps)
                steps += map(self.place, statements)
        by_symbol: dict[object, int] = {}

        def entry(frame: Frame, found: Any) -> int | None:
            """Named labels, such as hundreds of intrinsics, are looked up and not tried in turn."""
            if type(found) is Symbol and not by_symbol:
                values = {label(frame): first for first, _, label in reversed(labels)}
                for each in values:
                    attempt(subject, "this case", binary, "==", found, each)
                by_symbol.update(values)
            if type(found) is Symbol and by_symbol:
                attempt(subject, "this case", binary, "==", found, next(iter(by_symbol)))
                return by_symbol.get(found, default)
            equal = (
                i for i, at, label in labels if attempt(at, "this case", binary, "==", found, label(frame))
            )
            return next(equal, default)

        def run(frame: Frame) -> object:
            first = entry(frame, value(frame))
            outcome = _NEXT if first is None else _in_turn(steps[first:])(frame)
            return _NEXT if outcome is _BREAK else outcome

        return run

    def _repeat(self, tree: Tree, rounds: Callable[[Frame], Iterable[None]], body: Tree) -> Closure:
        statements, head = self.statement(body), Tree("", tree.start, min(tree.end, tree.start + 200))

        def run(frame: Frame) -> object:
            for _ in rounds(frame):
                METER.spend(head)
                outcome = statements(frame)
                if outcome is not _NEXT and outcome is not _CONTINUE:
                    return _NEXT if outcome is _BREAK else outcome
            return _NEXT

        return run

    def on_loop(
        self, tree: Tree, condition: Tree, step: Tree | None, body: Tree, tests_after: bool
    ) -> Closure:
        def rounds(frame: Frame) -> Iterable[None]:
            if tests_after:
                yield None
            while test(frame):
                yield None
                advance(frame)

        with self.nested():
            test, advance = self.test(condition), self.statement(step)
            return self._repeat(tree, rounds, body)

    def on_each(self, tree: Tree, variable: Parameter, items: Tree, body: Tree) -> Closure:
        values, type_name = self.value(items), self.unaliased(variable.type)

        def rounds(frame: Frame) -> Iterable[None]:
            for item in attempt(items, "a loop over this", elements, values(frame)):
                frame[slot] = attempt(items, "this conversion", bind, type_name, item, frame[0])
                yield None

        with self.nested():
            slot = self.allocate(variable.name)
            return self._repeat(tree, rounds, body)


class Function:
    """Compiled C++. Whatever it cannot do is a not-modelled error, placed in the text that it came from."""

    def __init__(self, name: str, parse: Callable[[], Tree], locate: Callable[[int, int], Span]) -> None:
        """`parse` gives a `lambda` tree, and `locate` the place of two offsets in its text."""
        self.name = name
        self.locate = locate
        compiler = _Compiler(self)
        try:
            self._capture = compiler.place(parse())
        except (CppError, RecursionError) as problem:
            raise self._refusal(problem) from None
        self._locals = [None] * (compiler.size - 1)

    def _refusal(self, problem: CppError | RecursionError) -> NviselError:
        if isinstance(problem, CppError):
            return not_modelled(f"{problem.what}, in {self.name}", self.locate(problem.start, problem.end))
        return not_modelled(f"C++ that nests or recurses this deeply, in {self.name}", self.locate(0, 0))

    def __call__(self, scope: Scope, *arguments: object) -> Any:
        if not METER.depth or scope.step_limit > METER.limit:
            METER.steps_left = METER.limit = scope.step_limit
        METER.depth += 1
        try:
            return self._capture([scope, *self._locals]).call(arguments)
        except (CppError, RecursionError) as problem:
            raise self._refusal(problem) from None
        finally:
            METER.depth -= 1


def current_statement() -> Span:
    """The place of the statement that is running; inside a lambda, that of its call."""
    assert METER.statement
    tree, function = METER.statement
    span: Span = function.locate(tree.start, tree.end)
    return span


@owned_cache
def compile_snippet(snippet: Snippet) -> Function:
    """Compile a record's C++, as a function of `N` and `Op`, of `N` and `V`, or of `Imm`."""
    name, code, span, kind = snippet

    def parse() -> Tree:
        parser = Parser(code)
        body = parser.tree("return", 0, parser.expression()) if kind == "predicate" else parser.statements("")
        parser.expect("")
        parameters = [Parameter(AUTO, variable) for variable in _VARIABLES[kind]]
        return Tree(
            "lambda", 0, len(code), {}, parameters, AUTO if kind == "transform" else TypeName("bool"), body
        )

    def locate(start: int, end: int) -> Span:
        """Code that TableGen pasted together is nowhere in the file, so its record stands for it."""
        text = span.source.text
        at = text.find(code, span.start, span.end + len(code) + 400)
        return span if at < 0 or start == end else Span(span.source, at + start, at + end)

    role = "transform" if kind == "transform" else "predicate"
    return Function(f"a {role}" if name.startswith("anonymous_") else f"the {role} '{name}'", parse, locate)
