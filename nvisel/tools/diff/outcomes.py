"""Witnesses in; for each, the targets on which two descriptions compile it differently, and how, out.

Targets that answer all the relevant predicates alike form a class. A class is tried at its two ends, and is
halved for as long as they disagree about a difference. Where only predicates decide, one end will do.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from nvisel.tools.diff.legality import Pair
from nvisel.tools.witness.comparing import dataflow, instruction_lines, plain_opcode
from nvisel.tools.witness.model import Refusal, Witness
from nvisel.tools.witness.running import Compiler


class View(NamedTuple):
    """What counts of a compilation."""

    opcodes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    is_refused: bool = False


Differences = dict[tuple[View, View], list[Pair]]


def _ends(run: Sequence[Pair], is_uniform: bool) -> tuple[Pair, Pair]:
    return run[-1 if is_uniform else 0], run[-1]


class Contrast:
    def __init__(self, old: Compiler, new: Compiler, with_opcodes: bool) -> None:
        self._compilers, self._with_opcodes = (old, new), with_opcodes

    def _view(self, side: int, witness: Witness, pair: Pair) -> View:
        outcome = self._compilers[side][witness.on(pair[side])]
        if isinstance(outcome, Refusal):
            return View(is_refused=True)
        opcodes = sorted(plain_opcode(opcode) for opcode, _ in outcome.code if self._with_opcodes)
        return View(tuple(opcodes), tuple(instruction_lines(outcome.ptx)))

    def _views(self, witness: Witness, pair: Pair) -> tuple[View, View] | None:
        """None if they are alike."""
        old, new = self._view(0, witness, pair), self._view(1, witness, pair)
        are_alike = old == new or (
            (old.is_refused, old.opcodes) == (new.is_refused, new.opcodes)
            and dataflow(old.lines) == dataflow(new.lines)
        )
        return None if are_alike else (old, new)

    def differences(
        self, classes: Mapping[Witness, Sequence[Sequence[Pair]]], uniform: Container[Witness]
    ) -> dict[Witness, Differences]:
        """Each list of targets ends with one that was really compiled."""
        found: dict[Witness, Differences] = {witness: {} for witness in classes}
        pending = [(witness, each) for witness, own in classes.items() for each in own]
        while pending:
            ends = [(witness, pair) for witness, each in pending for pair in _ends(each, witness in uniform)]
            for side, compiler in enumerate(self._compilers):
                compiler.compile(witness.on(pair[side]) for witness, pair in ends)
            runs, pending = pending, []
            for witness, run in runs:
                first, last = (self._views(witness, each) for each in _ends(run, witness in uniform))
                if first != last:
                    pending += [(witness, run[: len(run) // 2]), (witness, run[len(run) // 2 :])]
                elif first:
                    found[witness].setdefault(first, []).extend(run)
        return found
