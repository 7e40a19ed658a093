"""PTX and opcodes in a form that leaves out what is no difference: numbering, spacing and the schedule."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

_REGISTER = re.compile(r"%(?:r[dsq]?|p|fd?)\d+\b")
_PURE = re.compile(r"(ld\.param|mov|cvta?|add|sub|mul|and|or|xor|not|sh[lr]|se[tl]p|prmt)\.")


def plain_opcode(opcode: str) -> str:
    return re.sub(r"anonymous_\d+", "anonymous", opcode)


def instruction_lines(ptx: str) -> list[str]:
    """The body of the last function, without register declarations or extra white space.

    Of the comments, only a witness's inline assembly stays: it shows where an operand is.
    """
    body = re.sub(r"//(?! %[a-z]+\d).*", "", ptx.rpartition("\n{\n")[2])
    lines = [" ".join(line.split()) for line in body.splitlines()]
    return [each for each in lines if each.strip("{}") and not each.startswith(".reg")]


def dataflow(lines: Sequence[str]) -> list[str]:
    """The lines that have an effect, in order, with each register named after the line that defines it."""
    names: dict[str, str] = {}
    effects: list[str] = []
    for line in lines:
        defined = [each for each in dict.fromkeys(_REGISTER.findall(line)) if each not in names]
        text = _REGISTER.sub(lambda register: names.get(register[0], register[0].rstrip("0123456789")), line)
        if not (defined and _PURE.match(line)):
            effects.append(text := f"{len(effects)} {text}")
        names.update({each: f"<{hash((text, at))}>" for at, each in enumerate(defined)})
    return effects


def only_in(lines: Sequence[str], others: Sequence[str]) -> str:
    """Register numbers are set aside first, since one more instruction shifts them all."""

    def shape(line: str) -> str:
        return re.sub(r"(?<=%[a-z])\d+|(?<=%r[a-z])\d+", "", line)

    extra = Counter(map(shape, lines)) - Counter(map(shape, others))
    shown = [each for each in lines if shape(each) in extra]
    if not shown and len(lines) == len(others):
        shown = [each for each in lines if each not in others]
    return " ".join(shown[:4]) + (" ..." if len(shown) > 4 else "") or "nothing more"
