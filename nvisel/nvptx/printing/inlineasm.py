"""An INLINEASM instruction in, its text with the operands filled in out."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from nvisel import ir
from nvisel.diagnostics import NviselError, error
from nvisel.machinecode import MachineInstruction

_ESCAPE = re.compile(r"(\$(?:[$(|)]|\d{1,9}|\{\d{1,9}(?::.)?\}|\{:\w*\})?)", re.ASCII)


def expand_inline_asm(
    instruction: MachineInstruction, spell: Callable[[Any], str], unique_number: Callable[[], int]
) -> str:
    asm, *inputs = instruction.inputs
    operands = [*instruction.outputs, *inputs]

    def fault(problem: str) -> NviselError:
        return error(f"inline asm {problem}", instruction.span)

    def substitute(escape: str) -> str:
        number, _, modifier = escape[1:].strip("{}").partition(":")
        if not number:
            if modifier == "uid":
                return str(unique_number())
            if modifier in ("comment", "private"):
                return "//" if modifier == "comment" else ""
            raise fault(f"has '{escape}', which is not an operand; a dollar sign is written '$$'")
        if int(number) >= len(operands):
            raise fault(f"uses '{escape}', but has {len(operands)} operands")
        operand = operands[int(number)]
        if modifier in ("", "r") or (modifier in "ca" and isinstance(operand, int | ir.GlobalValue)):
            return spell(operand)
        if modifier == "a":
            return f"[{spell(operand)}]"
        if modifier == "n" and isinstance(operand, int):
            return str(-operand)
        raise fault(f"has '{escape}', whose modifier does not suit its operand")

    # `$(a$|b$)` offers one spelling for each dialect. PTX is the first.
    dialect: int | None = None
    text = ""
    for position, piece in enumerate(_ESCAPE.split(asm.text)):
        if piece == "$(":
            if dialect is not None:
                raise fault("nests one '$(' in another")
            dialect = 0
        elif piece == "$|" and dialect is not None:
            dialect += 1
        elif piece == "$)" and dialect is not None:
            dialect = None
        elif not dialect and position % 2:
            text += {"$$": "$", "$|": "|", "$)": "}"}.get(piece) or substitute(piece)
        elif not dialect:
            text += piece
    body = f"\t{text}\n" if asm.text else ""
    return f"// begin inline asm\n{body}\t// end inline asm"
