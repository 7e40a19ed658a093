"""Where a pattern's inputs come from. Here they are numbers; in `unknowns.py` they are solver terms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic

from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.values import V, Values
from nvisel.semantics.valuetypes import bits, is_float, signed, unsigned


class Trial(Generic[V]):
    """One run over a pattern."""

    def __init__(self, v: Values[V]) -> None:
        self.v = v
        self.types: dict[str, str] = {}
        """The value type of each input that has been asked for."""

    def input(self, name: str, vt: str) -> V:
        raise NotImplementedError

    def constant(self, name: str, vt: str) -> Any:
        """The payload of a constant node whose value is an input."""
        raise NotImplementedError

    def bits_of(self, payload: Any, width: int) -> V:
        return self.v.constant(payload, width)

    def is_zero(self, value: V) -> bool:
        """Whether the value is zero without asking the solver."""
        return not value

    def are_same(self, a: V, b: V) -> bool:
        """Whether two values are equal without asking the solver."""
        return a == b


class NumberTrial(Trial[int]):
    def __init__(self, choose: Callable[[str, str], int]) -> None:
        super().__init__(NUMBERS)
        self._choose = choose
        self.numbers: dict[str, int] = {}

    def input(self, name: str, vt: str) -> int:
        if name not in self.numbers:
            self.types[name], self.numbers[name] = vt, self._choose(name, vt)
        return unsigned(self.numbers[name], bits(vt))

    def constant(self, name: str, vt: str) -> int:
        number = self.input(name, vt)
        return number if is_float(vt) else signed(number, bits(vt))
