"""A parsed snippet in, a callable `Function` out, made of closures.

A closure reaches only the locals of its frame and the names of its `Scope`. Names are looked up when they
are reached, so an unknown one harms only the evaluation that needs it. Calls and loops draw on a budget.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nvisel.caching import owned_cache
from nvisel.cpp.arithmetic import (
    Symbol,
    binary,
    convert,
    convert_like,
    in_common_type,
    truth,
    unary,
)
from nvisel.cpp.parser import Fault, Parser, Tree
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NviselError, Span, not_modelled

STEP_LIMIT = 20_000
"""The calls and loop iterations of one evaluation; a long one counts as several."""

UNKNOWN: Any = object()
_BREAK, _CONTINUE, _NEXT = object(), object(), object()
_MEANINGLESS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, struct.error)
_VARIABLES = {
    "predicate": (),
    "node": ("N", "Op"),
    "transform": ("N", "V"),
    "int64": ("Imm",),
    "APInt": ("Imm",),
    "APFloat": ("Imm",),
}

Frame = list[Any]
"""The scope, then each local variable."""
Closure = Callable[[Frame], Any]
"""A statement returns `_NEXT`, `_BREAK`, `_CONTINUE`, or the function's result."""
Methods = Mapping[str, Callable[..., object]]


class Scope:
    """The names that C++ may use; also an object, such as `Subtarget`, whose members they are."""

    steps = 0
    depth = 0

    def __init__(self, names: Mapping[str, object]) -> None:
        self.names = names

    def lookup(self, name: str) -> object:
        return self.names.get(name, UNKNOWN)

    def methods(self, receiver: object) -> Methods:
        """Those of a value that is not itself a scope. Each takes the value first."""
        return getattr(receiver, "METHODS", {})

    def spend(self, tree: Tree) -> None:
        self.steps += 1 + (tree.end - tree.start) // 64
        if self.steps > STEP_LIMIT:
            raise tree.fault(f"C++ that runs for more than {STEP_LIMIT:,} steps")


def _misuse(tree: Tree, what: str, values: Iterable[object]) -> Fault:
    """Blame an enumerator whose number was needed, if there is one."""
    symbol = next((value for value in values if isinstance(value, Symbol)), None)
    return tree.fault(f"the name '{symbol}'" if symbol else what)


def _apply(tree: Tree, what: str, function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except _MEANINGLESS:
        raise _misuse(tree, what, arguments) from None


def _is_plain(tree: Tree) -> bool:
    """Whether it is arithmetic on literals and names, which is harmless to evaluate."""
    kinds = ("literal", "name", "unary", "binary", "logical", "convert", "choose")
    return tree.kind in kinds and all(_is_plain(part) for part in tree.parts if isinstance(part, Tree))


class _Compiler:
    def __init__(self) -> None:
        self.variables: dict[str, int] = {}
        self.types: dict[int, str] = {}
        self.size = 1

    def allocate(self, name: str) -> int:
        self.variables[name] = self.size
        self.size += 1
        return self.size - 1

    def compile(self, tree: Tree) -> Closure:
        closure: Closure = _KINDS[tree.kind](self, tree, *tree.parts)
        return closure

    def test(self, tree: Tree) -> Closure:
        value = self.compile(tree)

        def run(frame: Frame) -> Any:
            found = value(frame)
            return found if found is True or found is False else _apply(tree, "this condition", truth, found)

        return run

    def literal(self, tree: Tree, value: object) -> Closure:
        return lambda frame: value

    def name(self, tree: Tree, name: str) -> Closure:
        slot = self.variables.get(name)

        def run(frame: Frame) -> object:
            found = frame[slot] if slot else frame[0].lookup(name)
            if found is not UNKNOWN:
                return found
            if "::" in name:
                return Symbol(name)
            raise tree.fault(f"'{name}' before it has a value" if slot else f"the name '{name}'")

        return run

    def items(self, tree: Tree, items: list[Tree]) -> Closure:
        values = [self.compile(item) for item in items]
        return lambda frame: tuple([value(frame) for value in values])

    def call(self, tree: Tree, callee: Tree, arguments: list[Tree]) -> Closure:
        name = callee.parts[0] if callee.kind == "name" else "operator()"
        if name == "assert":  # As in a release build.
            return self.literal(tree, None)
        function, values = self.compile(callee), [self.compile(argument) for argument in arguments]
        what = f"this call of '{name}'"

        def run(frame: Frame) -> Any:
            found = function(frame)
            if isinstance(found, Symbol):
                raise callee.fault(f"the name '{found}'")
            given = [value(frame) for value in values]
            frame[0].spend(tree)
            return _apply(callee, what, found, *given)

        return run

    def member(
        self, tree: Tree, owner: Tree, arrow: bool, name: str, arguments: list[Tree] | None
    ) -> Closure:
        receiver, values = self.compile(owner), [self.compile(argument) for argument in arguments or ()]
        spelling, what = ("->" if arrow else "") + name, f"this call of '{name}'"

        def run(frame: Frame) -> Any:
            found = receiver(frame)
            if isinstance(found, Scope):
                member, given = found.lookup(name), []
                if member is not UNKNOWN and arguments is None:
                    return member
            else:
                methods = frame[0].methods(found)
                member, given = methods.get(spelling) or methods.get(name, UNKNOWN), [found]
            if member is UNKNOWN:
                raise _misuse(tree, f"the name '{name}'", [found])
            frame[0].spend(tree)
            return _apply(tree, what, member, *given, *[value(frame) for value in values])

        return run

    def unary(self, tree: Tree, symbol: str, operand: Tree) -> Closure:
        value, what = self.compile(operand), f"this use of '{symbol}'"
        return lambda frame: _apply(tree, what, unary, symbol, value(frame))

    def binary(self, tree: Tree, symbol: str, left: Tree, right: Tree) -> Closure:
        first, second, what = self.compile(left), self.compile(right), f"this use of '{symbol}'"
        return lambda frame: _apply(tree, what, binary, symbol, first(frame), second(frame))

    def logical(self, tree: Tree, symbol: str, left: Tree, right: Tree) -> Closure:
        first, second = self.test(left), self.test(right)
        if symbol == "&&":
            return lambda frame: first(frame) and second(frame)
        return lambda frame: first(frame) or second(frame)

    def choose(self, tree: Tree, condition: Tree, then: Tree, otherwise: Tree) -> Closure:
        """The result has the type that both arms convert to. That of an arm with calls is not known."""
        test, arms = self.test(condition), (self.compile(otherwise), self.compile(then))
        is_plain = (_is_plain(otherwise), _is_plain(then))

        def run(frame: Frame) -> object:
            taken = test(frame)
            value = arms[taken](frame)
            try:
                return in_common_type(value, arms[not taken](frame)) if is_plain[not taken] else value
            except Fault:
                return value

        return run

    def convert(self, tree: Tree, type_name: str, operand: Tree) -> Closure:
        value = self.compile(operand)
        return lambda frame: _apply(tree, "this conversion", convert, type_name, value(frame))

    def declare(self, tree: Tree, type_name: str, name: str, initial: Tree | None) -> Closure:
        value = self.convert(tree, type_name, initial) if initial else self.literal(tree, UNKNOWN)
        slot = self.allocate(name)
        self.types[slot] = type_name

        def run(frame: Frame) -> object:
            frame[slot] = value(frame)
            return frame[slot]

        return run

    def assign(self, tree: Tree, target: Tree, source: Tree) -> Closure:
        slot = self.variables.get(target.parts[0]) if target.kind == "name" else None
        if not slot:
            raise target.fault("an assignment to anything but a local variable")
        value = self.convert(tree, self.types.get(slot, "auto"), source)

        def run(frame: Frame) -> object:
            frame[slot] = _apply(tree, "this assignment", convert_like, frame[slot], value(frame))
            return frame[slot]

        return run

    def before(self, tree: Tree, variable: Tree, update: Tree) -> Closure:
        """`x++`: the value from before the update."""
        read, write = self.compile(variable), self.compile(update)
        return lambda frame: (read(frame), write(frame))[0]

    def function(self, tree: Tree, parameters: Sequence[tuple[str, str]], result: str, body: Tree) -> Closure:
        """A lambda shares the frame in which it was made, which is how it captures."""
        outer = self.variables.copy()
        slots = [(type_name, self.allocate(name)) for type_name, name in parameters]
        statements = self.compile(body)
        self.variables = outer

        def call(frame: Frame, arguments: Sequence[object]) -> object:
            frame[0].spend(tree)
            for (type_name, slot), argument in zip(slots, arguments, strict=True):
                frame[slot] = convert(type_name, argument)
            found = statements(frame)
            if found is _NEXT or found is _BREAK or found is _CONTINUE:
                raise tree.fault("C++ that ends without returning a value")
            return _apply(tree, "this result", convert, result, found)

        return lambda frame: lambda *arguments: call(frame, arguments)

    def block(self, tree: Tree, statements: list[Tree]) -> Closure:
        outer = self.variables.copy()
        steps = [self.compile(statement) for statement in statements]
        self.variables = outer
        if len(steps) == 1:
            return steps[0]

        def run(frame: Frame) -> object:
            for step in steps:
                if (outcome := step(frame)) is not _NEXT:
                    return outcome
            return _NEXT

        return run

    def discard(self, tree: Tree, expression: Tree) -> Closure:
        value = self.compile(expression)
        return lambda frame: (value(frame), _NEXT)[1]

    def give(self, tree: Tree, value: Tree) -> Closure:
        return self.compile(value)

    def jump(self, tree: Tree, word: str) -> Closure:
        return self.literal(tree, _BREAK if word == "break" else _CONTINUE)

    def branch(self, tree: Tree, condition: Tree, then: Tree, otherwise: Tree | None) -> Closure:
        outer = self.variables.copy()
        test, first = self.test(condition), self.compile(then)
        second = self.compile(otherwise) if otherwise else self.literal(tree, _NEXT)
        self.variables = outer
        return lambda frame: first(frame) if test(frame) else second(frame)

    def switch(self, tree: Tree, subject: Tree, arms: list[tuple[Tree | None, Tree]]) -> Closure:
        value = self.compile(subject)
        labels = [(index, label, self.compile(label)) for index, (label, _) in enumerate(arms) if label]
        default = next((index for index, (label, _) in enumerate(arms) if not label), len(arms))
        bodies = [self.compile(body) for _, body in arms]

        def run(frame: Frame) -> object:
            found = value(frame)
            taken = (
                i for i, at, label in labels if _apply(at, "this case", binary, "==", found, label(frame))
            )
            for body in bodies[next(taken, default) :]:
                if (outcome := body(frame)) is not _NEXT:
                    return _NEXT if outcome is _BREAK else outcome
            return _NEXT

        return run

    def _repeat(self, tree: Tree, rounds: Callable[[Frame], Iterable[None]], body: Tree) -> Closure:
        statements = self.compile(body)

        def run(frame: Frame) -> object:
            for _ in rounds(frame):
                frame[0].spend(tree)
                outcome = statements(frame)
                if outcome is not _NEXT and outcome is not _CONTINUE:
                    return _NEXT if outcome is _BREAK else outcome
            return _NEXT

        return run

    def loop(self, tree: Tree, first: Tree | None, condition: Tree, step: Tree | None, body: Tree) -> Closure:
        outer, nothing = self.variables.copy(), self.literal(tree, None)
        begin = self.compile(first) if first else nothing
        test, advance = self.test(condition), self.compile(step) if step else nothing

        def rounds(frame: Frame) -> Iterable[None]:
            begin(frame)
            while test(frame):
                yield None
                advance(frame)

        run = self._repeat(tree, rounds, body)
        self.variables = outer
        return run

    def each(self, tree: Tree, type_name: str, name: str, items: Tree, body: Tree) -> Closure:
        outer, values = self.variables.copy(), self.compile(items)
        slot = self.allocate(name)

        def rounds(frame: Frame) -> Iterable[None]:
            found = values(frame)
            if not isinstance(found, tuple):
                raise items.fault("a loop over this")
            for item in found:
                frame[slot] = _apply(items, "this conversion", convert, type_name, item)
                yield None

        run = self._repeat(tree, rounds, body)
        self.variables = outer
        return run


_KINDS: dict[str, Callable[..., Closure]] = {
    "literal": _Compiler.literal,
    "name": _Compiler.name,
    "list": _Compiler.items,
    "call": _Compiler.call,
    "member": _Compiler.member,
    "unary": _Compiler.unary,
    "binary": _Compiler.binary,
    "logical": _Compiler.logical,
    "choose": _Compiler.choose,
    "convert": _Compiler.convert,
    "declare": _Compiler.declare,
    "assign": _Compiler.assign,
    "before": _Compiler.before,
    "lambda": _Compiler.function,
    "block": _Compiler.block,
    "discard": _Compiler.discard,
    "return": _Compiler.give,
    "jump": _Compiler.jump,
    "if": _Compiler.branch,
    "switch": _Compiler.switch,
    "loop": _Compiler.loop,
    "each": _Compiler.each,
}


class Function:
    """Compiled C++. Whatever it cannot do is a not-modelled error, placed in the text that it came from."""

    def __init__(self, name: str, parse: Callable[[], Tree], locate: Callable[[int, int], Span]) -> None:
        """`parse` gives a `lambda` tree, and `locate` the place of two offsets in its text."""
        self.name = name
        self._locate = locate
        compiler = _Compiler()
        try:
            self._bind = compiler.compile(parse())
        except (Fault, RecursionError) as problem:
            raise self._refusal(problem) from None
        self._locals = [UNKNOWN] * (compiler.size - 1)

    @property
    def span(self) -> Span:
        return self._locate(0, 0)

    def _refusal(self, problem: Fault | RecursionError) -> NviselError:
        if isinstance(problem, Fault):
            return not_modelled(f"{problem.what}, in {self.name}", self._locate(problem.start, problem.end))
        return not_modelled(f"C++ that nests or recurses this deeply, in {self.name}", self.span)

    def __call__(self, scope: Scope, *arguments: object) -> Any:
        if not scope.depth:
            scope.steps = 0
        scope.depth += 1
        try:
            return self._bind([scope, *self._locals])(*arguments)
        except (Fault, RecursionError) as problem:
            raise self._refusal(problem) from None
        finally:
            scope.depth -= 1


@owned_cache
def compile_snippet(snippet: Snippet) -> Function:
    """Its arguments are `N` and `Op` for a node's predicate, `N` and `V` for a transform, or else `Imm`."""
    name, code, span, kind = snippet

    def parse() -> Tree:
        parser = Parser(code)
        body = parser.expression() if kind == "predicate" else parser.statements("")
        parser.expect("")
        parameters = [("auto", variable) for variable in _VARIABLES[kind]]
        return Tree("lambda", 0, len(code), parameters, "auto" if kind == "transform" else "bool", body)

    def locate(start: int, end: int) -> Span:
        """Code that TableGen pasted together is nowhere in the file, so its record stands for it."""
        text = span.source.text
        at = text.find(code, span.start, span.end + len(code) + 400)
        return span if at < 0 or start == end else Span(span.source, at + start, at + end)

    role = "transform" if kind == "transform" else "predicate"
    return Function(f"a {role}" if name.startswith("anonymous_") else f"the {role} '{name}'", parse, locate)
