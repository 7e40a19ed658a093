"""The linter: a description in, the faults in its patterns and instructions out. It needs no outside tool."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Instruction, Pattern
from nvisel.tools.lint import asm, holes, operands
from nvisel.tools.lint.findings import Finding
from nvisel.tools.lint.priority import check_priority
from nvisel.tools.lint.targets import Targets

Progress = Callable[[Sequence[str], str], Iterable[str]]
"""Takes the items of a long step and its title, and hands the items out as it counts them."""

_TARGET_PREFIX = "llvm.nvvm."
_LOWERED = (
    "llvm.nvvm.reflect",
    "llvm.nvvm.texsurf.handle",
    "llvm.nvvm.internal.addrspace.wrap",
    "llvm.nvvm.clusterlaunchcontrol.query_cancel.",
)
"""LLVM turns these into something else before selection."""


def lint(description: Description, progress: Progress = lambda items, _: items) -> Iterator[Finding]:
    """The findings of every check, default or not."""
    sound: dict[str, tuple[Pattern, ...]] = {}
    faulty: set[str] = set()
    for root in progress(("", *description.roots), "Typing patterns"):
        sound[root], errors, warnings = description.examine(root)
        yield from map(_refused, errors)
        yield from (Finding("shadowed", "", each.message, each.span, each.notes) for each in warnings)
        if errors:
            faulty.add(root)
    instructions: list[Instruction] = []
    broken: set[object] = set()
    for name in progress(description.instruction_names, "Reading instructions"):
        try:
            instructions += filter(None, [description.instruction(name)])
        except NviselError as problem:
            broken.add(name)
            yield _refused(problem)

    guarded: list[Pattern | Instruction] = [
        *instructions,
        *(each for group in sound.values() for each in group),
    ]
    targets = Targets(description, [predicate for each in guarded for predicate in each.requires])
    with_patterns = {pattern.name for group in sound.values() for pattern in group}
    for instruction in instructions:
        yield from asm.check_asm_string(instruction)
        if instruction.name not in with_patterns and not targets.possible(instruction.requires):
            yield operands.unmet(instruction.name, instruction, targets)
    for root in progress(description.roots, "Checking patterns"):
        live = []
        for pattern in sound[root]:
            faults = list(operands.check_matchable(description, pattern, targets))
            yield from faults
            if not faults and broken.isdisjoint(each.value for each in operands.emitted(pattern.result)):
                live.append(pattern)
                yield from operands.check_guards(description, pattern, targets)
        yield from check_priority(description, live, targets)
        yield from asm.check_inputs(description, live)
        # A hole where a pattern is wrong would only say the same again.
        if live and root not in faulty and len(live) == len(sound[root]):
            intrinsic = description.intrinsic(root)
            if intrinsic:
                yield from holes.check_intrinsic(intrinsic, live)
            elif not _is_selected_in_code(root):
                yield from holes.check_spaces(root, live)
    yield from _unselected_intrinsics(description)


def _refused(problem: NviselError) -> Finding:
    _, message, span, notes = problem.diagnostic
    return Finding(
        "unchecked" if isinstance(problem, NotModelledError) else "invalid", "", message, span, notes
    )


def _unselected_intrinsics(description: Description) -> Iterator[Finding]:
    """A file that only borrows LLVM's intrinsics, to try a few patterns, does not answer for the rest."""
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
