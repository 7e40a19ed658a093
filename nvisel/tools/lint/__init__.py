"""The linter: a description in, the faults in its patterns and instructions out. It needs no outside tool."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator

from nvisel.diagnostics import NviselError
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic
from nvisel.tools.findings import Check, Finding
from nvisel.tools.lint import asm, holes, operands
from nvisel.tools.lint.priority import check_priority
from nvisel.tools.lint.targets import TargetSpace
from nvisel.tools.workers import progress

CHECKS = {
    "invalid": Check("error", "a record that llvm-tblgen rejects, such as a type contradiction"),
    "immarg": Check("error", "imm for an immarg, or timm for an argument that is not one"),
    "literal": Check("error", "a number that no node can hold, such as 1 for a true i1"),
    "asm": Check("error", "an asm string that cannot be printed"),
    "unprinted": Check("warning", "a live operand that the asm string leaves out"),
    "shadowed": Check("warning", "a pattern that can never win"),
    "tie": Check("warning", "two patterns between which only source order decides"),
    "hole": Check("warning", "an intrinsic, flag, address space or pointer width that nothing selects"),
    "unmet": Check("warning", "predicates that no processor meets"),
    "unchecked": Check("warning", "a pattern that nvisel does not model"),
    "ordered": Check("warning", "a tie in which the special case comes first, or either will do", False),
    "nvptx32": Check("warning", "an intrinsic that nothing selects on 32-bit nvptx", False),
    "unguarded": Check("warning", "a pattern that emits an instruction where its Requires fails", False),
}
_TARGET_PREFIX = "llvm.nvvm."
_LOWERED = (
    "llvm.nvvm.reflect",
    "llvm.nvvm.prmt",
    "llvm.nvvm.texsurf.handle",
    "llvm.nvvm.internal.addrspace.wrap",
    "llvm.nvvm.clusterlaunchcontrol.query_cancel.",
)
"""LLVM turns these into something else before selection."""


def lint(description: Description) -> Iterator[Finding]:
    """The findings of every check, default or not."""
    linter = Linter(description)
    for root in progress(("", *description.roots), "Checking patterns"):
        yield from linter.root(root)
    for name in progress(description.instruction_names, "Checking instructions"):
        yield from linter.instruction(name)
    yield from linter.intrinsics()


def lint_part(
    description: Description, roots: Collection[str], instructions: Iterable[str]
) -> Iterator[Finding]:
    """Those about some roots and instructions, which the description need not have."""
    names = set(description.instruction_names).intersection(instructions)
    linter = Linter(description) if roots or names else None
    if linter:
        yield from (each for root in roots for each in linter.root(root))
        yield from (each for name in sorted(names) for each in linter.instruction(name))
        if not set(description.roots).issuperset(roots):
            yield from (each for each in linter.intrinsics() if not each.subject or each.subject in roots)


class Linter:
    """Runs the checks on one root or instruction at a time, so that callers can keep the results."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._targets = TargetSpace(description)

    def root(self, root: str) -> Iterator[Finding]:
        """Rules with no root at all are under ''."""
        _, errors, warnings = self._description.examine(root)
        yield from map(_refused, errors)
        yield from (Finding("shadowed", "", each.message, each.span, each.notes) for each in warnings)
        try:
            yield from _check_root(self._description, root, self._targets) if root else ()
        except NviselError as problem:
            yield _refused(problem)

    def instruction(self, name: str) -> Iterator[Finding]:
        try:
            instruction = self._description.instruction(name)
        except NviselError as problem:
            yield _refused(problem)
            return
        assert instruction
        yield from asm.check_asm_string(instruction)
        if not self._description.has_own_pattern(name) and not self._targets.possible(instruction.requires):
            yield operands.unmet(name, instruction, self._targets)

    def intrinsics(self) -> Iterator[Finding]:
        return _unselected_intrinsics(self._description)


def _check_root(description: Description, root: str, targets: TargetSpace) -> Iterator[Finding]:
    patterns, errors, _ = description.examine(root)
    live = []
    for pattern in patterns:
        faults = list(operands.check_matchable(description, pattern, targets))
        yield from faults
        if not faults:
            live.append(pattern)
            yield from operands.check_guards(description, pattern, targets)
    yield from check_priority(description, live, targets)
    yield from asm.check_inputs(description, live)
    if errors or not live or len(live) < len(patterns):
        return  # A hole where a pattern is wrong would only say the same again.
    intrinsic = description.intrinsic(root)
    if intrinsic:
        yield from holes.check_intrinsic(description, intrinsic, live)
    elif not _is_selected_in_code(root):
        yield from holes.check_spaces(root, live)


def _refused(problem: NviselError) -> Finding:
    return Finding.unreadable(problem, "unchecked")


def _unselected_intrinsics(description: Description) -> Iterator[Finding]:
    """Intrinsics with no pattern. Those of an included file count only if most of them have one."""
    declared: dict[str, list[Intrinsic]] = {}
    for name in description.intrinsic_names:
        try:
            intrinsic = description.intrinsic(name) if name.startswith(_TARGET_PREFIX) else None
        except NviselError as problem:
            yield _refused(problem)
            continue
        if intrinsic:
            declared.setdefault(intrinsic.span.source.name, []).append(intrinsic)
    roots = set(description.roots)
    home = os.path.dirname(os.path.abspath(description.inputs[0]))
    for file, intrinsics in declared.items():
        missing = [
            each for each in intrinsics if each.name not in roots and not _is_selected_in_code(each.name)
        ]
        is_own = os.path.dirname(os.path.abspath(file)) == home
        if is_own or 2 * len(missing) < len(intrinsics):
            yield from map(holes.unselected, missing)


def _is_selected_in_code(root: str) -> bool:
    return root.startswith(_LOWERED) or stand_ins(root) is not None
