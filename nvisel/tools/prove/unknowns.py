"""A pattern's inputs as solver terms, which stand for every number.

A constant in the DAG is a Python integer to the matcher and to the C++ interpreter. An `UnknownInteger` acts
as one. When something branches on it, the run takes one way, and `explore` repeats the run for the other.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import z3

from nvisel.cpp import arithmetic
from nvisel.cpp.arithmetic import INT, Arithmetic, Overloaded
from nvisel.semantics import conditions, derived
from nvisel.semantics.formats import F64, FloatFormat
from nvisel.semantics.terms import TERMS, Term, Terms, holds
from nvisel.semantics.valuetypes import bits, is_float
from nvisel.tools.prove.trials import Trial

_PATH_LIMIT, _VALUE_LIMIT = 300, 70
_CONDITIONS = {"==": "SETOEQ", "!=": "SETUNE", "<": "SETOLT", "<=": "SETOLE", ">": "SETOGT", ">=": "SETOGE"}
_ZEROS = {zero.get_id(): zero for zero in (z3.BitVecVal(0, width) for width in range(1, 129))}
_Result = TypeVar("_Result")


class TooManyPathsError(Exception):
    """Something needs to know a constant that has too many values to try each."""


class TermTrial(Trial[Term]):
    """The run that takes the given branches first, and then the first that is possible."""

    def __init__(self, v: Terms, decided: list[int]) -> None:
        super().__init__(v)
        self.conditions: list[z3.BoolRef] = []
        """What the branches taken so far say of the inputs."""
        self.decisions: list[int] = []
        self.untried: list[list[int]] = []
        self._replayed = decided
        self._variables: dict[str, Term] = {}

    def input(self, name: str, vt: str) -> Term:
        if name not in self._variables:
            self.types[name], self._variables[name] = vt, z3.BitVec(name, bits(vt))
        return _resized(self._variables[name], bits(vt))

    def constant(self, name: str, vt: str) -> UnknownInteger:
        term = self.input(name, vt)
        return UnknownInteger(self, z3.ZeroExt(1, term) if is_float(vt) else term)

    def bits_of(self, payload: Any, width: int) -> Term:
        if isinstance(payload, UnknownInteger):
            return z3.simplify(_resized(payload.term, width))
        return super().bits_of(payload, width)

    def is_zero(self, value: Term) -> bool:
        return value.get_id() in _ZEROS or z3.simplify(value).get_id() in _ZEROS

    def are_same(self, a: Term, b: Term) -> bool:
        return bool(a.eq(b))

    def numbers_in(self, model: z3.ModelRef) -> dict[str, int]:
        """The inputs that the model has a value for."""
        values = {name: model[variable] for name, variable in self._variables.items()}
        return {name: value.as_long() for name, value in values.items() if value is not None}

    def constants(self) -> dict[str, int]:
        """Values for the constants that this run has branched on."""
        model = self.example() if self.conditions else None
        return {} if model is None else self.numbers_in(model)

    def pinned(self) -> list[tuple[Term, Term]]:
        """The constants that this run's branches leave one value, each with that value."""
        pairs = [(self._variables[name], number) for name, number in self.constants().items()]
        only = [(each, number) for each, number in pairs if self.example(each != number) is None]
        return [(each, self.v.constant(number, each.size())) for each, number in only]

    def example(self, *more: z3.BoolRef) -> z3.ModelRef | None:
        """Values that take this run's branches."""
        solver = z3.SimpleSolver()
        solver.add(*self.conditions, *more)
        return None if solver.check() == z3.unsat else solver.model()

    def _next(self, decide: Callable[[], int]) -> int:
        at = len(self.decisions)
        self.decisions.append(self._replayed[at] if at < len(self._replayed) else decide())
        return self.decisions[-1]

    def branch(self, condition: z3.BoolRef) -> bool:
        condition = z3.simplify(condition)
        if z3.is_true(condition) or z3.is_false(condition):
            return bool(z3.is_true(condition))

        def first_way() -> bool:
            can_hold = self.example(condition) is not None
            if can_hold and self.example(z3.Not(condition)) is not None:
                self.untried.append([*self.decisions, False])
            return can_hold

        holds = bool(self._next(first_way))
        self.conditions.append(condition if holds else z3.Not(condition))
        return holds

    def each_value(self, term: Term) -> int:
        """A value of the term. Later runs take the others."""

        def some_value() -> int:
            model = self.example()
            assert model is not None
            return int(model.eval(term, model_completion=True).as_signed_long())

        for _ in range(_VALUE_LIMIT):
            if self.branch(term == (value := self._next(some_value))):
                return value
        raise TooManyPathsError


def explore(v: Terms, run: Callable[[TermTrial], _Result]) -> Iterator[tuple[TermTrial, _Result]]:
    """Runs that between them cover every value of the constants."""
    pending: list[list[int]] = [[]]
    for _ in range(_PATH_LIMIT):
        trial = TermTrial(v, pending.pop())
        yield trial, run(trial)
        pending += trial.untried
        if not pending:
            return
    raise TooManyPathsError


def _resized(term: Term, width: int) -> Term:
    spare = width - term.size()
    return z3.SignExt(spare, term) if spare > 0 else z3.Extract(width - 1, 0, term) if spare else term


def _floor_quotient(a: Term, b: Term) -> Term:
    return (a - a % b) / b  # z3's % takes the divisor's sign, as Python's does.


def _binary(function: Callable[[Term, Term], Term], width: Callable[[int, int], int]) -> tuple[Any, Any]:
    """The method and its reflection. `width` is enough bits for the result never to wrap."""

    def method(self: UnknownInteger, other: object) -> Any:
        return self.combined(function, width, self, other)

    def reflection(self: UnknownInteger, other: object) -> Any:
        return self.combined(function, width, other, self)

    return method, reflection


def _comparison(function: Callable[[Term, Term], z3.BoolRef]) -> Any:
    def method(self: UnknownInteger, other: object) -> Any:
        pair = _in_one_width(self, other, max)
        return NotImplemented if pair is None else self.trial.branch(function(*pair))

    return method


def _in_one_width(a: object, b: object, width: Callable[[int, int], int]) -> tuple[Term, Term] | None:
    terms = [
        each.term if isinstance(each, UnknownInteger) else z3.BitVecVal(int(each), each.bit_length() + 1)
        for each in (a, b)
        if isinstance(each, UnknownInteger | int)
    ]
    if len(terms) < 2:
        return None
    size = width(terms[0].size(), terms[1].size())
    return _resized(terms[0], size), _resized(terms[1], size)


def _one_more(a: int, b: int) -> int:
    return max(a, b) + 1


class UnknownInteger(arithmetic.Term):
    """An integer without bounds, as a signed term that grows as wide as it must."""

    def __init__(self, trial: TermTrial, term: Term, ctype: Arithmetic = INT) -> None:
        self.trial = trial
        self.term = term
        self.ctype = ctype

    def typed(self, ctype: Arithmetic) -> UnknownInteger:
        return UnknownInteger(self.trial, self.term, ctype)

    def real(self, format: FloatFormat) -> UnknownReal:
        return UnknownReal(self, format)

    def combined(
        self, function: Callable[[Term, Term], Term], width: Callable[[int, int], int], a: object, b: object
    ) -> Any:
        pair = _in_one_width(a, b, width)
        return NotImplemented if pair is None else UnknownInteger(self.trial, function(*pair))

    __add__, __radd__ = _binary(operator.add, _one_more)
    __sub__, __rsub__ = _binary(operator.sub, _one_more)
    __mul__, __rmul__ = _binary(operator.mul, operator.add)
    __floordiv__, __rfloordiv__ = _binary(_floor_quotient, lambda a, b: max(a, b) + 2)
    __mod__, __rmod__ = _binary(operator.mod, max)
    __and__, __rand__ = _binary(operator.and_, max)
    __or__, __ror__ = _binary(operator.or_, max)
    __xor__, __rxor__ = _binary(operator.xor, max)
    __rshift__, __rrshift__ = _binary(operator.rshift, max)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__

    def __lshift__(self, amount: Any) -> Any:
        return self * (1 << operator.index(amount))

    def __rlshift__(self, number: int) -> int:
        return number << operator.index(self)

    def __invert__(self) -> UnknownInteger:
        return UnknownInteger(self.trial, ~self.term)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> UnknownInteger:
        size = self.term.size() + 1
        return UnknownInteger(self.trial, derived.absolute(TERMS, _resized(self.term, size), size))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        return self.trial.each_value(self.term)

    def bit_length(self) -> UnknownInteger:
        size = self.term.size() + 1
        return UnknownInteger(self.trial, size - derived.leading_zeros(TERMS, abs(self).term, size))

    def bit_count(self) -> UnknownInteger:
        term = abs(self).term
        ones = [z3.ZeroExt(15, z3.Extract(at, at, term)) for at in range(term.size())]
        return UnknownInteger(self.trial, z3.Sum(ones))


class UnknownReal(Overloaded):
    """The number that a float's bits stand for. It can be compared, and widened."""

    def __init__(self, bits: UnknownInteger, format: FloatFormat) -> None:
        self._bits, self._format = bits, format

    def converted(self, ctype: Arithmetic) -> UnknownReal:
        if ctype.width < self._format.width:
            raise TypeError
        return self

    def _double(self) -> Term:
        return TERMS.convert(_resized(self._bits.term, self._format.width), self._format, F64, "rn")

    def operate(self, symbol: str, left: Any, right: Any) -> bool:
        other, format = right if left is self else left, self._format
        if symbol in ("==", "!=") and isinstance(other, float | int) and other:  # Bits are quicker to solve.
            pattern = format.encode(other)
            return (format.decode(pattern) == other and self._bits == pattern) == (symbol == "==")
        a, b = (
            each._double() if isinstance(each, UnknownReal) else TERMS.constant(F64.encode(each), 64)
            for each in (left, right)
        )
        outcomes = conditions.OUTCOMES[_CONDITIONS[symbol]]
        return self._bits.trial.branch(holds(derived.compare_floats(TERMS, outcomes, a, b, F64)))
