"""Findings about asm strings: one that cannot be printed, and a live operand that it leaves out.

An operand is dead, and rightly left out, where the flag that governs it is off. Which flag that is shows in
the family: it is the one whose value best foretells whether the operand is printed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import frozen

from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Path, Pattern, Result
from nvisel.tools.findings import Finding


def printed_operands(instruction: Instruction) -> set[str] | None:
    """None if the asm string is wrong, or has no mnemonic, as with a pseudo-instruction or a comment."""
    try:
        parts = parse_asm_string(instruction)
    except NviselError:
        return None
    if not any(map(str.islower, instruction.asm.partition("//")[0])):
        return None
    return {part.operand.name for part in parts if isinstance(part, Slot)}


def check_asm_string(instruction: Instruction) -> Iterator[Finding]:
    try:
        parse_asm_string(instruction)
    except NotModelledError:
        return
    except NviselError as problem:
        yield Finding("asm", instruction.name, problem.diagnostic.message, instruction.span)
    printed = printed_operands(instruction)
    for operand in instruction.outs if printed is not None else ():
        if operand.name not in (printed or ()):
            yield _unprinted(instruction, operand.name, "its result")


def _unprinted(instruction: Instruction, operand: str, role: str) -> Finding:
    message = f"the asm string of {instruction.name} never prints ${operand}, {role}"
    return Finding("unprinted", instruction.name, message, instruction.span)


@frozen
class _Use:
    """A matched value that a pattern hands to an instruction."""

    flags: dict[Path, bool]
    instruction: Instruction
    operand: str
    is_printed: bool


def check_inputs(description: Description, patterns: Sequence[Pattern]) -> Iterator[Finding]:
    """For the patterns of one root."""
    uses: dict[Path, list[_Use]] = {}
    for pattern in patterns:
        flags = {each.path: bool(each.value) for each in pattern.positions if isinstance(each.value, int)}
        paths = {each.name: each.path for each in pattern.positions}
        for instruction, operand, name in _inputs(description, pattern, pattern.result):
            printed = printed_operands(instruction)
            if printed is not None:
                uses.setdefault(paths[name], []).append(_Use(flags, instruction, operand, operand in printed))
    scores = {path: _agreements(each) for path, each in uses.items()}
    claimed = {flag for each in scores.values() for flag, score in each.items() if score == 1}
    for path, family in uses.items():
        ranked = [(score, flag not in claimed, flag) for flag, score in scores[path].items()]
        governor = max(ranked)[2] if ranked else None
        for use in family:
            if not use.is_printed and (governor is None or use.flags.get(governor, True)):
                yield _unprinted(use.instruction, use.operand, "to which a pattern gives a live value")


def _agreements(family: Sequence[_Use]) -> dict[Path, float]:
    """For each flag, the share of the uses that are printed just when it is on."""
    flags = {flag for use in family for flag in use.flags}
    return {
        flag: sum(use.is_printed == use.flags.get(flag, True) for use in family) / len(family)
        for flag in flags
    }


def _inputs(
    description: Description, pattern: Pattern, result: Result
) -> Iterator[tuple[Instruction, str, str]]:
    """Each instruction of a result, an operand of it, and the `$name` of the source that fills that."""
    instruction = description.instruction(str(result.value)) if result.kind == "instruction" else None
    if instruction is None:
        return
    compound = {each.name for each in pattern.positions if each.complex_pattern}
    given = iter(result.operands)
    for operand in instruction.ins:
        left = operand.width
        while left > 0 and (value := next(given, None)):
            left -= operand.width if value.kind == "bound" and value.value in compound else 1
            yield from _inputs(description, pattern, value)
            while value.kind == "transform":
                value = value.operands[0]
            if value.kind == "bound":
                yield instruction, operand.name, str(value.value)
