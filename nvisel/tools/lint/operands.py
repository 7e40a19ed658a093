"""Findings about one pattern alone: operands that no node can match, and predicates that cannot hold."""

from __future__ import annotations

from collections.abc import Iterator

from nvisel.diagnostics import note
from nvisel.semantics.valuetypes import bits, signed, unsigned
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Path, Pattern, Position
from nvisel.tools.findings import Finding, label, listing
from nvisel.tools.lint.sources import constant_opcode
from nvisel.tools.lint.targets import TargetSpace

_CONSTANTS = {
    "Constant": ("imm", "timm"),
    "ConstantFP": ("fpimm", "a target constant"),
    "TargetConstant": ("timm", "imm"),
}
"""How a pattern spells each kind of constant, and the other kind."""


def check_matchable(description: Description, pattern: Pattern, targets: TargetSpace) -> Iterator[Finding]:
    """Each finding is a reason why the pattern never matches."""
    positions = {position.path: position for position in pattern.positions}
    for position in pattern.positions[1:]:
        if isinstance(position.value, int):
            yield from _check_literal(description, pattern, position, position.value, positions)
        elif position.opcode in _CONSTANTS:
            yield from _check_constant(description, pattern, position, positions)
    if not targets.possible(pattern.requires):
        yield unmet(label(pattern), pattern, targets)


def unmet(name: str, subject: Pattern | Instruction, targets: TargetSpace) -> Finding:
    culprits = list(subject.requires)
    for predicate in subject.requires:
        others = [each for each in culprits if each is not predicate]
        if not targets.possible(others):
            culprits = others
    codes = listing([f"'{' '.join(each.code.split())}'" for each in culprits])
    together = " together" if len(culprits) > 1 else ""
    message = f"no processor meets the predicates of {name}: {codes} can never hold{together}"
    return Finding(
        "unmet", name, message, subject.span, subject.trail if isinstance(subject, Pattern) else ()
    )


def _argument(position: Position, positions: dict[Path, Position]) -> tuple[int, str]:
    """The number of an intrinsic's argument, and the intrinsic's name; no name under any other node."""
    first = positions[(*position.path[:-1], 0)]
    return position.path[-1] - 1, str(first.value) if first.opcode == "IntrinsicID" else ""


def _check_constant(
    description: Description, pattern: Pattern, position: Position, positions: dict[Path, Position]
) -> Iterator[Finding]:
    actual = constant_opcode(description, pattern, position.path)
    if actual and actual.startswith("Target") != position.opcode.startswith("Target"):
        index, name = _argument(position, positions)
        written, right = _CONSTANTS[position.opcode]
        fact = "is immarg" if actual == "TargetConstant" else "is not immarg"
        message = (
            f"argument {index} of {name} {fact}, so '{written}' never matches {position.text}; use '{right}'"
        )
        yield Finding.of("immarg", pattern, message)


def _check_literal(
    description: Description,
    pattern: Pattern,
    position: Position,
    value: int,
    positions: dict[Path, Position],
) -> Iterator[Finding]:
    vt = position.inferred[0]
    width = bits(vt) if vt else 0
    parent = positions[position.path[:-1]]
    is_mask = (
        parent.opcode in ("and", "or") and not parent.predicates and unsigned(value, 32).bit_count() != 1
    )
    if not width or is_mask:
        return
    index, name = _argument(position, positions)
    where = f"argument {index} of {name}" if name else f"operand {position.path[-1]} of {parent.opcode}"
    if signed(value, width) != value:
        reason = (
            "a true i1 is -1"
            if width == 1
            else f"constants are sign-extended, so write {signed(value, width)}"
        )
        yield Finding.of("literal", pattern, f"{value} never matches {where}, which is {vt}: {reason}")
    intrinsic = description.intrinsic(name)
    for argument, low, high in intrinsic.ranges if intrinsic else ():
        if argument == index and not (low <= value < high or low <= unsigned(value, width) < high):
            yield Finding.of(
                "literal", pattern, f"{value} never matches {where}, which is in [{low}, {high})"
            )


def check_guards(description: Description, pattern: Pattern, targets: TargetSpace) -> Iterator[Finding]:
    """LLVM checks only a pattern's own predicates, and never those of the instructions in its result."""
    for instruction in map(description.instruction, reversed(pattern.result.opcodes)):
        if instruction and instruction.requires and instruction.requires != pattern.requires:
            target = targets.counterexample(pattern.requires, instruction.requires)
            if target:
                message = f"this pattern can emit {instruction.name} where its Requires fails, as on {target}"
                yield Finding.of("unguarded", pattern, message, note("it is defined here", instruction.span))
