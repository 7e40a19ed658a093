"""An instruction's AsmString in; its literal text and its `$operand` slots out, read as TableGen's
assembly writer reads it."""

import re
from typing import NamedTuple

from nvisel.diagnostics import NviselError, error, not_modelled
from nvisel.target.model import Instruction, Operand

_TOKEN = re.compile(r"\\(.?)|\$\$|\$\{(\w*)(?::(\w+))?\}|\$(\w*)", re.ASCII | re.DOTALL)
_ONLY_DOUBLED = re.compile(r"[^{}\\]*(?:(?:(?<=\$)\{[\w:]*\}(?!\})|(?<!\$)\{\{[^{}|\\]*\}\})[^{}\\]*)*")
_ESCAPES = {"n": "\n", "t": "\t", **{character: character for character in "${|}\\"}}


class Slot(NamedTuple):
    """`$name` or `${name:modifier}`."""

    operand: Operand
    modifier: str
    position: int
    """Where the operand starts among the machine instruction's outputs and inputs together."""

    @property
    def operands(self) -> range:
        return range(self.position, self.position + self.operand.width)

    @property
    def is_plain(self) -> bool:
        """Whether the operand is spelt as it is, and not by a printer of the description's."""
        return not self.modifier and self.operand.printer in ("", "printOperand")


def parse_asm_string(instruction: Instruction) -> list[str | Slot]:
    """Literal text and slots in turn, with text first and last."""
    named: dict[str, tuple[Operand, int]] = {}
    position = 0
    for operand in (*instruction.outs, *instruction.ins):
        named[operand.name] = operand, position
        position += operand.width
    text = _first_variant(instruction)
    parts: list[str | Slot] = []
    literal, done = "", 0
    for token in _TOKEN.finditer(text):
        literal += text[done : token.start()]
        done = token.end()
        escaped, braced, modifier, bare = token.groups()
        name = braced or bare
        if name and name in named:
            operand, position = named[name]
            parts += literal, Slot(operand, modifier or "", position)
            literal = ""
        elif token[0] == "$$":
            literal += "$"
        elif escaped in _ESCAPES:
            literal += _ESCAPES[escaped]
        elif escaped is not None:
            raise _fault(instruction, f"has the unknown escape '{token[0]}'")
        elif name:
            raise _fault(instruction, f"uses '${name}', which is not one of its operands")
        elif modifier:
            raise not_modelled(f"'{token[0]}' in the asm string of {instruction.name}", instruction.span)
        else:
            raise _fault(instruction, "has a stray '$'; a dollar sign is written '$$'")
    return [*parts, literal + text[done:]]


def _first_variant(instruction: Instruction) -> str:
    """`{a|b}` offers one spelling for each assembly dialect, which is why PTX's braces are doubled."""
    text = instruction.asm
    if _ONLY_DOUBLED.fullmatch(text):
        return text.replace("{{", "{").replace("}}", "}")
    kept, start, depth = "", 0, 0
    for brace in re.finditer("[{}]", text):
        before = text[brace.start() - 1 : brace.start()]
        if brace[0] == "{" and depth:
            depth += 1
        elif brace[0] == "{" and before not in ("$", "\\"):
            kept, start, depth = kept + text[start : brace.start()], brace.end(), 1
        elif brace[0] == "}" and depth and before != "\\":
            depth -= 1
            if not depth:
                kept, start = kept + text[start : brace.start()].partition("|")[0], brace.end()
    if depth:
        raise _fault(instruction, "has a '{' that is never closed")
    return kept + text[start:]


def _fault(instruction: Instruction, problem: str) -> NviselError:
    return error(f"the asm string of {instruction.name} {problem}", instruction.span)
