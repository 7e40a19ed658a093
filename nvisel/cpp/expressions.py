"""An expression's tree in, a closure out, which reaches only the variables of its frame and its scope.

Names are looked up when they are reached, so an unknown one harms only the evaluation that needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from nvisel.cpp.arithmetic import (
    BOOL,
    COMPARISONS,
    Arithmetic,
    Overloaded,
    Symbol,
    binary,
    common_type,
    truth,
    type_of,
    unary,
)
from nvisel.cpp.lexer import CppError
from nvisel.cpp.parser import Tree, TypeName
from nvisel.cpp.storage import (
    UNKNOWN,
    Cell,
    Flag,
    Pointer,
    Scope,
    construct,
    convert,
    is_boolean,
    number_type,
    to_number,
    value_of,
)

Frame = list[Any]
"""The scope, then the cell of each local variable."""
Closure = Callable[[Frame], Any]

MEANINGLESS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
_PLACES = ("name", "pointee", "element", "assign", "member", "choose", "comma", "declare")
"""The kinds of tree whose closure may give a variable's cell in place of its value."""


class Routine:
    """A function that is itself interpreted, and so may take its arguments by reference."""

    def call(self, arguments: Sequence[Any]) -> Any:
        """Each argument is a value or a cell."""
        raise NotImplementedError

    def result_type(self, arguments: Sequence[Any]) -> Arithmetic | None:
        raise NotImplementedError

    def __call__(self, *arguments: object) -> Any:
        return self.call(arguments)


class _Meter:
    """The state of the evaluation in progress."""

    steps_left = 0
    limit = 0
    depth = 0
    statement: tuple[Tree, Any] | None = None
    """The last expression statement begun outside a lambda, and the function that holds it."""

    def spend(self, tree: Tree) -> None:
        self.steps_left -= 1 + (tree.end - tree.start) // 256
        if self.steps_left < 0:
            raise tree.error(f"C++ that runs for more than {self.limit:,} steps")


METER = _Meter()


def misuse(tree: Tree, what: str, values: Iterable[object]) -> CppError:
    """The error for an operation on these values. It names an enumerator of unknown number, if any."""
    symbol = next((value for value in values if isinstance(value, Symbol)), None)
    return tree.error(f"the name '{symbol}'" if symbol else what)


def attempt(tree: Tree, what: str, function: Any, *arguments: object) -> Any:
    """Call a function, and turn a Python error into a `CppError` at the tree."""
    try:
        return function(*arguments)
    except MEANINGLESS:
        raise misuse(tree, what, arguments) from None


def _invoke(tree: Tree, what: str, function: Any, arguments: list[Any]) -> Any:
    METER.spend(tree)
    if isinstance(function, Routine):
        return attempt(tree, what, function.call, arguments)
    values = [each.value if isinstance(each, Cell) else each for each in arguments]
    if isinstance(function, Arithmetic):
        return attempt(tree, "this conversion", to_number, function, *values or [0])
    return attempt(tree, what, function, *values)


def _store(tree: Tree, cell: object, value: object) -> Cell:
    if not isinstance(cell, Cell):
        raise tree.error("an assignment to anything but a variable")
    attempt(tree, "this assignment", cell.store, value)
    return cell


class ExpressionCompiler:
    """Each kind of tree has the method `on_KIND`, which takes the tree and its parts."""

    def __init__(self) -> None:
        self.variables: dict[str, int] = {}
        self.aliases: dict[str, TypeName] = {}
        self.is_probing = False
        """Whether only the type of the result matters. Nothing is then changed, and no number can fail."""

    def place(self, tree: Tree) -> Closure:
        """Compile an lvalue: the closure gives a cell if the tree names a variable, or else a value."""
        if self.is_probing and (probe := self._probe(tree, *tree.parts)):
            return probe
        closure: Closure = getattr(self, f"on_{tree.kind}")(tree, *tree.parts)
        return closure

    def value(self, tree: Tree) -> Closure:
        place, is_probing = self.place(tree), self.is_probing
        if tree.kind not in _PLACES:
            return place

        def run(frame: Frame) -> Any:
            found = place(frame)
            if not isinstance(found, Cell):
                return found
            if is_probing and found.ctype:
                return found.ctype(0)
            if found.value is UNKNOWN:
                raise tree.error(
                    f"'{tree.parts[0] if tree.kind == 'name' else 'this'}' before it has a value"
                )
            return found.value

        return run

    def test(self, tree: Tree) -> Closure:
        if tree.kind == "choose":
            condition, then, otherwise = map(self.test, tree.parts)
            return lambda frame: then(frame) if condition(frame) else otherwise(frame)
        value = self.value(tree)

        def run(frame: Frame) -> Any:
            found = value(frame)
            return found if found is True or found is False else attempt(tree, "this condition", truth, found)

        return run

    def unaliased(self, type_name: TypeName) -> TypeName:
        meaning = self.aliases.get(type_name.name)
        if meaning is None:
            return type_name._replace(arguments=tuple(map(self.unaliased, type_name.arguments)))
        is_pointer = meaning.is_pointer or type_name.is_pointer
        return meaning._replace(
            is_pointer=is_pointer, is_reference=meaning.is_reference or type_name.is_reference
        )

    def on_literal(self, tree: Tree, value: object) -> Closure:
        return lambda frame: value

    def on_name(self, tree: Tree, name: str) -> Closure:
        if slot := self.variables.get(name):
            return lambda frame: frame[slot] or Cell(UNKNOWN)
        first, separator, rest = name.partition("::")
        name = self.aliases[first].name + separator + rest if first in self.aliases else name

        def run(frame: Frame) -> object:
            found = frame[0].lookup(name)
            if found is not UNKNOWN:
                return found
            if "::" in name:
                return Symbol(name)
            raise tree.error(f"the name '{name}'")

        return run

    def on_list(self, tree: Tree, items: list[Tree]) -> Closure:
        values = [self.value(item) for item in items]
        return lambda frame: tuple([value(frame) for value in values])

    def on_call(self, tree: Tree, callee: Tree, arguments: list[Tree]) -> Closure:
        name = callee.parts[0] if callee.kind == "name" else "operator()"
        if name in ("assert", "static_assert", "LLVM_DEBUG"):  # As in a release build.
            return lambda frame: None
        if name in ("llvm_unreachable", "report_fatal_error", "reportFatalUsageError"):
            return self.on_refusal(tree, "C++ that stops llc here")
        function, places = self.value(callee), [self.place(argument) for argument in arguments]
        what, invoke = f"this call of '{name}'", _probe_call if self.is_probing else _invoke

        def run(frame: Frame) -> Any:
            found = function(frame)
            if isinstance(found, Symbol):
                raise callee.error(f"the name '{found}'")
            return invoke(callee, what, found, [place(frame) for place in places])

        return run

    def on_member(
        self, tree: Tree, owner: Tree, arrow: bool, name: str, arguments: list[Tree] | None
    ) -> Closure:
        receiver, places = self.place(owner), [self.place(argument) for argument in arguments or ()]
        spelling, what = "->" * arrow + name, f"this call of '{name}'"
        invoke = _probe_call if self.is_probing else _invoke

        def run(frame: Frame) -> Any:
            found = receiver(frame)
            if isinstance(found, Flag) and name in ("getNumOccurrences", "getValue"):
                return found.value if name == "getValue" else found.occurrences
            found = value_of(found)
            if arrow and isinstance(found, Pointer):
                found = found.cell.value
            if isinstance(found, Scope):
                member, given = found.lookup(name), []
                if member is not UNKNOWN and arguments is None:
                    return member
            else:
                methods = frame[0].methods(found)
                member, given = methods.get(spelling) or methods.get(name, UNKNOWN), [found]
            if member is UNKNOWN:
                raise misuse(tree, f"the name '{name}'", [found])
            return invoke(tree, what, member, given + [place(frame) for place in places])

        return run

    def on_unary(self, tree: Tree, symbol: str, operand: Tree) -> Closure:
        value, what = (self.test if symbol == "!" else self.value)(operand), f"this use of '{symbol}'"
        return lambda frame: attempt(tree, what, unary, symbol, value(frame))

    def on_binary(self, tree: Tree, symbol: str, left: Tree, right: Tree) -> Closure:
        first, second, what = self.value(left), self.value(right), f"this use of '{symbol}'"
        operate = _probe_binary if self.is_probing else binary
        return lambda frame: attempt(tree, what, operate, symbol, first(frame), second(frame))

    def on_logical(self, tree: Tree, symbol: str, left: Tree, right: Tree) -> Closure:
        first, second = self.test(left), self.test(right)
        if symbol == "&&":
            return lambda frame: first(frame) and second(frame)
        return lambda frame: first(frame) or second(frame)

    def on_comma(self, tree: Tree, left: Tree, right: Tree) -> Closure:
        first, second = self.place(left), self.place(right)
        return lambda frame: (first(frame), second(frame))[1]

    def on_choose(self, tree: Tree, condition: Tree, then: Tree, otherwise: Tree) -> Closure:
        """A number is converted to the type that both arms have in common, so the other arm is probed."""
        test = (lambda frame: True) if self.is_probing else self.test(condition)
        trees, arms = (otherwise, then), (self.place(otherwise), self.place(then))
        prober = ExpressionCompiler()
        prober.variables, prober.aliases, prober.is_probing = self.variables.copy(), self.aliases.copy(), True
        probes: dict[bool, Closure] = {}

        def run(frame: Frame) -> object:
            taken = test(frame)
            found = arms[taken](frame)
            if not (ctype := type_of(found)):
                return found
            try:
                if taken not in probes:
                    probes[taken] = prober.value(trees[not taken])
                other = probes[taken](frame)
            except (CppError, AttributeError):
                raise trees[not taken].error("the type of this arm of '?:'") from None
            other_type = type_of(other)
            if other_type is None or other_type is ctype:
                return found
            return attempt(tree, "this conversion", common_type(ctype, other_type), value_of(found))

        return run

    def on_convert(self, tree: Tree, type_name: TypeName, operand: Tree) -> Closure:
        if is_boolean(type_name := self.unaliased(type_name)):
            return self.test(operand)
        if type_name.name == "void" and not type_name.is_pointer:
            return self.on_comma(tree, operand, Tree("literal", tree.start, tree.end, None))
        if type_name.is_reference and number_type(type_name, Scope({})):
            raise tree.error("a cast to a reference")
        value = self.value(operand)
        return lambda frame: attempt(tree, "this conversion", convert, type_name, value(frame), frame[0])

    def on_construct(
        self, tree: Tree, type_name: TypeName, arguments: list[Tree], is_braced: bool
    ) -> Closure:
        values, type_name = self.on_list(tree, arguments), self.unaliased(type_name)
        what = f"this call of '{type_name.name}'"
        return lambda frame: attempt(tree, what, construct, type_name, values(frame), is_braced, frame[0])

    def on_address(self, tree: Tree, operand: Tree) -> Closure:
        place = self.place(operand)

        def run(frame: Frame) -> object:
            found = place(frame)
            value = value_of(found)
            is_copyable = value is UNKNOWN or type_of(value) or isinstance(value, Overloaded)
            if is_copyable and not isinstance(found, Cell):
                raise tree.error("the address of this")
            return Pointer(found) if is_copyable else value

        return run

    def on_pointee(self, tree: Tree, operand: Tree) -> Closure:
        value = self.value(operand)

        def run(frame: Frame) -> object:
            found = value(frame)
            if found is None or type(found) in (str, tuple) or isinstance(found, Overloaded):
                return attempt(tree, "this use of '*'", unary, "*", found)
            return found

        return run

    def on_element(self, tree: Tree, sequence: Tree, index: Tree) -> Closure:
        first = self.value(sequence)
        second = (lambda frame: 0) if self.is_probing else self.value(index)
        return lambda frame: attempt(tree, "this use of '[]'", binary, "[]", first(frame), second(frame))

    def on_assign(self, tree: Tree, symbol: str, target: Tree, source: Tree) -> Closure:
        place, value, what = self.place(target), self.value(source), f"this use of '{symbol}='"

        def run(frame: Frame) -> Cell:
            given, cell = value(frame), place(frame)
            return _store(
                tree, cell, attempt(tree, what, binary, symbol, value_of(cell), given) if symbol else given
            )

        return run

    def on_step(self, tree: Tree, symbol: str, target: Tree) -> Closure:
        """`x++`: the value from before the update."""
        place, what = self.place(target), f"this use of '{symbol * 2}'"

        def run(frame: Frame) -> object:
            before = value_of(cell := place(frame))
            _store(tree, cell, attempt(tree, what, binary, symbol, before, 1))
            return before

        return run

    def on_refusal(self, tree: Tree, what: str) -> Closure:
        def run(frame: Frame) -> None:
            raise tree.error(what)

        return run

    def _probe(self, tree: Tree, *parts: Any) -> Closure | None:
        """A closure that gives a value of the tree's type without side effects, if one is needed."""
        if tree.kind == "logical" or (tree.kind in ("unary", "binary") and parts[0] in ("!", *COMPARISONS)):
            return lambda frame: False
        if tree.kind in ("assign", "step", "comma"):
            return self.value(parts[1])
        if tree.kind == "convert" and (ctype := number_type(self.unaliased(parts[0]), Scope({}))):
            return lambda frame: ctype(0)
        return None


def _probe_binary(symbol: str, left: object, right: object) -> object:
    left_type, right_type = type_of(left), type_of(right)
    return (
        binary(symbol, left_type(1), right_type(1))
        if left_type and right_type
        else binary(symbol, left, right)
    )


def _probe_call(tree: Tree, what: str, function: Any, arguments: list[Any]) -> Any:
    """The library's functions that give a value change nothing, so they are simply called."""
    if not isinstance(function, Routine):
        return _invoke(tree, what, function, arguments)
    ctype = attempt(tree, what, function.result_type, arguments)
    if ctype is None:
        raise tree.error(what)
    return False if ctype is BOOL else ctype(0)
