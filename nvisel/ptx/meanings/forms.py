"""How the table of meanings is written: rows of syntax, each of which stands for many forms.

A row is `syntax: results = operands`. The syntax is a list of words, each a choice (`rn|rz`) that a `?` makes
optional. Among the results and operands, `T` is the mnemonic's last type, `D` its first, and `W` twice `T`.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_args

from nvisel.semantics.formats import FORMATS, FloatFormat, Rounding

INTEGERS = "u16|u32|u64|s16|s32|s64"
BITS = "b16|b32|b64"
ROUNDINGS = "rn|rz|rm|rp"

_TYPE = re.compile(r"pred|(?:[bus]|b?f|tf)(\d+)(x2)?|u?e\dm\dx2")
_ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)


@cache
def is_type(word: str) -> bool:
    return bool(_TYPE.fullmatch(word))


def width_of(type: str) -> int:
    match = _TYPE.fullmatch(type)
    if match and match[1]:
        return int(match[1]) * (2 if match[2] else 1)
    return {"pred": 1, "e2m1x2": 8}.get(type, 16)


class Form:
    """A mnemonic taken apart. `type`, `width` and `signed` are those of one lane of its last type."""

    def __init__(self, mnemonic: str) -> None:
        self.opcode, *words = mnemonic.split(".")
        self.types = [word for word in words if is_type(word)]
        self.modifiers = frozenset(words) - set(self.types)
        self.type = self.types[-1].removesuffix("x2")
        self.lanes = 1 if self.type == self.types[-1] else 2
        self.width = width_of(self.types[-1]) // self.lanes
        self.signed = self.type[0] == "s"
        self.rounding: Rounding = next((r for r in _ROUNDINGS if {r, f"{r}i"} & self.modifiers), "rn")

    def __contains__(self, modifier: str) -> bool:
        return modifier in self.modifiers

    @property
    def format(self) -> FloatFormat:
        return FORMATS[self.type]


Function = Callable[..., Any]
"""`(values, form, *operands)` to a value or a tuple of them, for any kind of values."""
_F = TypeVar("_F", bound=Function)


class Row(NamedTuple):
    slots: list[list[list[str]]]
    """The choices at each place in the syntax. A choice is some words, or none."""
    results: list[str]
    operands: list[str]
    function: Function
    by_lane: bool

    def mnemonics(self, opcode: str) -> Iterator[str]:
        return (".".join(itertools.chain([opcode], *chosen)) for chosen in itertools.product(*self.slots))

    def spells(self, words: Sequence[str]) -> bool:
        """As ptxas does, this takes modifiers in any order. The order of types matters."""
        left = list(words)
        for slot in self.slots:
            next_type = next(filter(is_type, left), "")
            offered = {next_type, *itertools.filterfalse(is_type, left)}
            choice = next((choice for choice in slot if offered.issuperset(choice)), None)
            if choice is None:
                return False
            for word in choice:
                left.remove(word)
        return not left


ROWS: dict[str, list[Row]] = {}
"""By opcode."""


def means(*rows: str, by_lane: bool = True) -> Callable[[_F], _F]:
    """Give the rows this meaning. With `by_lane`, it is applied to each half of a pair such as `.f16x2`."""

    def enter(function: _F) -> _F:
        for row in rows:
            (opcodes, *words), results, operands = (part.split() for part in re.split("[:=]", row))
            slots = [[re.findall(r"\w+", each) for each in re.split("[|?]", word)] for word in words]
            for opcode in opcodes.split("|"):
                ROWS.setdefault(opcode, []).append(Row(slots, results, operands, function, by_lane))
        return function

    return enter
