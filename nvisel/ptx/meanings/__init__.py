"""What each PTX instruction without effects computes, for the executor and the prover alike.

`meaning` takes a mnemonic and gives the types of its operands and results, and a function on any `Values`.
Where the ISA leaves a result open, the function gives what a Hopper GPU does. An
approximate instruction gives the correctly rounded result, which lies within the ISA's bound.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from nvisel.ptx.meanings import bits, comparisons, conversions, floats, integers  # noqa: F401
from nvisel.ptx.meanings.forms import ROWS, Form, Row, width_of
from nvisel.semantics import derived
from nvisel.semantics.values import V, Values

__all__ = ["Meaning", "NoMeaning", "every_form", "is_pure", "meaning"]


class NoMeaning(Exception):
    """The message names the instruction, and what is wrong with it."""


class Meaning:
    """One form of an instruction. The carry flag, where it is used, is the last operand or result."""

    def __init__(self, mnemonic: str, row: Row) -> None:
        self.mnemonic = mnemonic
        self._form = form = Form(mnemonic)
        self._function = row.function
        self._lanes = form.lanes if row.by_lane else 1
        self.is_approximate = "approx" in form or "full" in form
        self.reads_carry = form.opcode in ("addc", "subc", "madc")
        self.writes_carry = "cc" in form
        named = {"T": form.types[-1], "D": form.types[0], "W": f"{form.type[0]}{2 * form.width}"}
        operands = [*row.operands, "pred"] if self.reads_carry else row.operands
        results = [*row.results, "pred"] if self.writes_carry else row.results
        self.operand_types = tuple(named.get(each, each) for each in operands)
        self.result_types = tuple(named.get(each, each) for each in results)
        self.operand_widths = tuple(map(width_of, self.operand_types))
        self.result_widths = tuple(map(width_of, self.result_types))

    def compute(self, v: Values[V], operands: Sequence[V]) -> tuple[V, ...]:
        """The results, from operands of exactly the widths listed."""
        form = self._form
        if self._lanes == 1:
            results = self._function(v, form, *operands)
            return results if isinstance(results, tuple) else (results,)
        rows = zip(*(derived.split(v, operand, self._lanes, form.width) for operand in operands), strict=True)
        return (derived.join(v, [self._function(v, form, *row) for row in rows], form.width),)


def is_pure(mnemonic: str) -> bool:
    """Whether the opcode belongs to this table, whatever its modifiers."""
    return mnemonic.partition(".")[0] in ROWS


@cache
def meaning(mnemonic: str, result_count: int, operand_count: int) -> Meaning:
    """The counts are as the instruction is written, with `{a, b}` and `p|q` as two."""
    opcode, *words = mnemonic.split(".")
    if opcode not in ROWS:
        raise NoMeaning(f"the instruction '{opcode}' is not modelled")
    rows = [row for row in ROWS[opcode] if row.spells(words)]
    for row in rows:
        if (len(row.results), len(row.operands)) == (result_count, operand_count):
            return Meaning(mnemonic, row)
    if rows:
        shapes = " or ".join(f"{len(row.results)} and {len(row.operands)}" for row in rows)
        given = f"{result_count} and {operand_count}"
        raise NoMeaning(f"the destinations and sources of '{mnemonic}' must number {shapes}, not {given}")
    known = {word for row in ROWS[opcode] for slot in row.slots for choice in slot for word in choice}
    if unknown := [word for word in words if word not in known]:
        raise NoMeaning(f"'.{unknown[0]}' in '{mnemonic}' is not modelled")
    raise NoMeaning(f"'{mnemonic}' is no valid combination of modifiers and types")


def every_form() -> list[tuple[str, int, int]]:
    """The arguments of each call of `meaning` that succeeds, with the modifiers in one order."""
    forms = (
        (mnemonic, len(row.results), len(row.operands))
        for opcode, rows in ROWS.items()
        for row in rows
        for mnemonic in row.mnemonics(opcode)
    )
    return list(dict.fromkeys(forms))
