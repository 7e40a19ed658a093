"""Which IR value a DAG value stands for, kept up to date as combines and selection replace it."""

from __future__ import annotations

from collections.abc import Mapping

from nvisel import ir
from nvisel.dag.dump import payload_text
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import Span
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.select.intrinsics import arguments_of

_Named = tuple[ir.Argument | ir.Instruction, str]
"""An IR value, and which member of it if it is an aggregate."""


class Provenance:
    def __init__(self, values: Mapping[ir.Value, Value | list[Value]] | None = None) -> None:
        self._named: dict[Value, list[_Named]] = {}
        self._users: dict[ir.Value, set[Span | None]] = {}
        for value, built in (values or {}).items():
            parts = built if isinstance(built, list) else [built]
            if isinstance(value, ir.Argument | ir.Instruction) and value.name:
                for index, part in enumerate(parts):
                    self._named.setdefault(part, []).append((value, f"[{index}]" if len(parts) > 1 else ""))
        blocks = {value.block for value in values or () if isinstance(value, ir.Instruction)}
        for instruction in [each for block in blocks for each in block.instructions]:
            for operand in instruction.operands:
                self._users.setdefault(operand, set()).add(instruction.span)

    def replace(self, old: Value, new: Value) -> None:
        if old in self._named and old is not new:
            self._named[new] = list(dict.fromkeys([*self._named.get(new, ()), *self._named[old]]))[:8]

    def name(self, value: Value, user: Span | None) -> str:
        """`%x`, `@g` or a number; empty for an intermediate value.

        A cast that costs nothing gives a value two names; the one that the instruction at `user` wrote wins.
        """
        if not value.operands and not value.node.is_machine and value.opcode != "FrameIndex":
            is_plain = value.opcode.endswith(("Constant", "ConstantFP", "GlobalAddress"))
            return payload_text(value) if is_plain else "undef" if value.opcode == "undef" else ""
        named = self._named.get(value)
        if not named:
            return self.name(value.operands[0], user) if _is_move(value) else ""
        written = [each for each in named if each[0].span == user or user in self._users.get(each[0], ())]
        source, member = (written or named)[0]
        return f"%{source.name}{member}"


def _is_move(value: Value) -> bool:
    return value.opcode in ("assertzext", "assertsext", "freeze")


def dropped_arguments(intrinsic: Node, made: list[Node]) -> list[int]:
    """The arguments that appear in none of the instructions made for an intrinsic, whole or as an address."""
    printed: set[object] = set()
    for node in made:
        for slot in parse_asm_string(node.instruction):
            if isinstance(slot, Slot) and slot.position >= len(node.instruction.outs):
                printed.add(identity(node.operands[slot.position - len(node.instruction.outs)]))

    def is_printed(value: Value) -> bool:
        """An addressing mode or a larger pattern may have taken it apart."""
        parts = [value]
        for _ in range(3):
            parts += [
                operand
                for part in parts
                for operand in part.operands[:2]
                if operand.operands or operand.payload
            ]
        return identity(value) in printed or any(
            identity(part) in printed
            for part in parts
            if "Constant" not in part.opcode and value.opcode != "load"
        )

    return [index for index, value in enumerate(arguments_of(intrinsic)) if made and not is_printed(value)]


def identity(value: Value) -> object:
    """A key for a value that stays the same when a leaf becomes a target leaf."""
    return value if value.operands or value.node.is_machine else (value.type, value.payload)
