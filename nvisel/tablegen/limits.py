"""How large a TableGen description may grow before it is refused.

Each limit is far above what LLVM's own files need, and low enough that endless input is refused in
seconds.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nvisel.tablegen.faults import Fault

INCLUDE_DEPTH = 100
DIRECTIVES = 20_000
"""Includes, preprocessor lines and nested comments, in all files together."""
TOKENS = 10_000_000
STATEMENTS = 1_000_000
ANCESTORS = 1_000
"""The classes of one record."""
BITS_WIDTH = 16_384
LIST_LENGTH = 1_000_000
STRING_LENGTH = 16_000_000
RECORDS = 500_000
STEPS = 8_000_000
"""Loop iterations and multiclass instantiations, weighed by their length, and the size of large values."""
MATCH_SECONDS = 5
OUTPUT_LENGTH = 500_000_000
STACK_FRAMES = 10_000
"""Python frames: over 2,000 levels of nested syntax, or hundreds of a class that instantiates itself."""

TOO_DEEP = "this is nested too deeply, or is defined in terms of itself without end"

_SMALL = 64
_ELEMENTS_A_STEP = 4
_CHARACTERS_A_STEP = 64


@contextmanager
def deep_stack() -> Iterator[None]:
    """Allow STACK_FRAMES while records are read or evaluated."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, STACK_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def check_list(length: int) -> None:
    if length > LIST_LENGTH:
        raise Fault(f"a list of {length:,} elements is over the limit of {LIST_LENGTH:,}")


def check_string(length: int) -> None:
    if length > STRING_LENGTH:
        raise Fault(f"a string of {length:,} characters is over the limit of {STRING_LENGTH:,}")


class Budget:
    """The steps that one load has left."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Fault(f"the description expands past the limit of {STEPS:,} steps")

    def spend_on_list(self, length: int) -> None:
        if length > _SMALL:
            check_list(length)
            self.spend(length // _ELEMENTS_A_STEP)

    def spend_on_string(self, length: int) -> None:
        check_string(length)
        self.spend(length // _CHARACTERS_A_STEP)
