"""PTX and opcodes in a form that leaves out what is no difference: numbering, spacing and the schedule."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

_REGISTER = re.compile(r"%(?:r[dsq]?|p|fd?)\d+\b")
_DECLARATION = re.compile(r"\.reg \.\w+ %(\w+<\d+>|SPL?);")
_PURE = re.compile(
    r"(mov|cvta?|add|sub|mul|mad|fma|min|max|abs|neg|and|or|xor|not|sh[lr]|se[tl]p|prmt)\.(?!cc)"
)
_PLAIN_LOAD = re.compile(r"ld(?!\S*\.(volatile|relaxed|acquire|mmio))\.")
_ARGUMENT = re.compile(r"ld\.param\.\w+ (%\w+), \[\w+_param_(\d+)\];")
_INTEGER_ARITHMETIC = re.compile(
    r"(?!ld|st|atom|red|bar|shfl|vote|match)[a-z0-9]+(\.(lo|hi|wide|[lg][te]|eq|ne|[lh]s|pred|[bsu]\d+))+ "
)


def plain_opcode(opcode: str) -> str:
    return re.sub(r"anonymous_\d+", "anonymous", opcode)


def instruction_lines(ptx: str) -> list[str]:
    """The body of the last function, without its own register declarations or extra white space.

    Of the comments, only a witness's inline assembly stays: it shows where an operand is.
    """
    body = re.sub(r"//(?! %[a-z]+\d).*", "", ptx.rpartition("\n{\n")[2])
    lines = [" ".join(line.split()) for line in body.splitlines()]
    braces = "{}" if body.count("}") == body.count("{") + 1 else ""  # If they do not match, they count.
    return [each for each in lines if each.strip(braces) and not _DECLARATION.fullmatch(each)]


def opcode_of(line: str) -> str:
    """`add.s32`; empty for a label, a directive or a comment."""
    found = re.match(r"(?:@\S+ )?([a-z][\w.:]*)", line.strip("{ "))
    return found[1] if found else ""


def is_integer_arithmetic(line: str) -> bool:
    return bool(_INTEGER_ARITHMETIC.match(line)) or line.startswith("st.param")


def _definitions(lines: Sequence[str]) -> list[list[str]]:
    """For each line, the registers that it is the first to name."""
    known: dict[str, int] = {}
    return [
        [each for each in dict.fromkeys(_REGISTER.findall(line)) if known.setdefault(each, at) == at]
        for at, line in enumerate(lines)
    ]


def dataflow(lines: Sequence[str]) -> list[str]:
    """The lines that have an effect, in order, with each register named after the line that defines it."""
    names: dict[str, str] = {}
    effects: list[str] = []
    for line, defined in zip(lines, _definitions(lines), strict=True):
        text = _REGISTER.sub(lambda register: names.get(register[0], register[0].rstrip("0123456789")), line)
        if not (defined and (_PURE.match(line) or re.match(r"ld\.param.*_param_", line))):
            text = f"{len(effects)} {text}"
            effects += [] if defined and _PLAIN_LOAD.match(line) else [text]
        names.update({each: f"<{hash((text, at))}>" for at, each in enumerate(defined)})
    return effects


def readable(lines: Sequence[str]) -> list[str]:
    """Without what is dead, and with `%arg0` for the register that holds the first argument."""
    live: list[str] = []
    needed: set[str] = set()
    for line, defined in reversed(list(zip(lines, _definitions(lines), strict=True))):
        if not (defined and (_PURE.match(line) or _PLAIN_LOAD.match(line)) and needed.isdisjoint(defined)):
            live.insert(0, line)
            needed.update(_REGISTER.findall(line))
    names = {found[1]: f"%arg{found[2]}" for found in map(_ARGUMENT.fullmatch, live) if found}
    return [
        _REGISTER.sub(lambda each: names.get(each[0], each[0]), line)
        for line in live
        if not _ARGUMENT.fullmatch(line)
    ]


def contrasted(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines of each that the other lacks. Registers' numbers count only if nothing else differs."""

    def shapes(lines: Sequence[str]) -> list[str]:
        return [_REGISTER.sub(lambda register: register[0].rstrip("0123456789"), each) for each in lines]

    if dataflow(old) != dataflow(new):
        for sides in ((readable(old), readable(new)), (old, new)):
            for a, b in (map(shapes, sides), sides):
                edits = [
                    each for each in SequenceMatcher(None, a, b, False).get_opcodes() if each[0] != "equal"
                ]
                if edits:
                    before = [line for _, start, end, _, _ in edits for line in sides[0][start:end]]
                    return before, [line for *_, start, end in edits for line in sides[1][start:end]]
    return [], []
