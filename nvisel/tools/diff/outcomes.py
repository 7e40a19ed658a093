"""Witnesses in; for each, the targets on which two descriptions compile it differently, and how, out.

Targets that answer all the relevant predicates alike form a class. A class is tried at its two ends, and is
halved for as long as they disagree about a difference.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nvisel.tools.diff.changes import Pair
from nvisel.tools.witness.comparing import dataflow, instruction_lines, plain_opcode
from nvisel.tools.witness.model import Refusal, Witness
from nvisel.tools.witness.running import Compiler


class View(NamedTuple):
    """What counts of a compilation."""

    opcodes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    is_refused: bool = False


Differences = dict[tuple[View, View], list[Pair]]


def _view(compiler: Compiler, witness: Witness) -> View:
    outcome = compiler[witness]
    if isinstance(outcome, Refusal):
        return View(is_refused=True)
    opcodes = tuple([plain_opcode(opcode) for opcode, _ in outcome.code])
    return View(opcodes, tuple(instruction_lines(outcome.ptx)))


def _are_alike(old: View, new: View) -> bool:
    return old == new or (
        old.is_refused == new.is_refused
        and sorted(old.opcodes) == sorted(new.opcodes)
        and dataflow(old.lines) == dataflow(new.lines)
    )


class Contrast:
    def __init__(self, old: Compiler, new: Compiler) -> None:
        self._compilers = old, new

    def _compile(self, cases: Sequence[tuple[Witness, Pair]]) -> None:
        for side, compiler in enumerate(self._compilers):
            compiler.compile(witness.on(pair[side]) for witness, pair in cases)

    def _views(self, witness: Witness, pair: Pair) -> tuple[View, View] | None:
        """None if they are alike."""
        old, new = (
            _view(each, witness.on(target)) for each, target in zip(self._compilers, pair, strict=True)
        )
        return None if _are_alike(old, new) else (old, new)

    def differences(self, classes: Mapping[Witness, Sequence[Sequence[Pair]]]) -> dict[Witness, Differences]:
        found: dict[Witness, Differences] = {witness: {} for witness in classes}
        pending = [(witness, each) for witness, own in classes.items() for each in own]
        while pending:
            self._compile([(witness, pair) for witness, each in pending for pair in (each[0], each[-1])])
            runs, pending = pending, []
            for witness, run in runs:
                first, last = self._views(witness, run[0]), self._views(witness, run[-1])
                if first != last:
                    pending += [(witness, run[: len(run) // 2]), (witness, run[len(run) // 2 :])]
                elif first:
                    found[witness].setdefault(first, []).extend(run)
        return found
