"""A description in; the subjects that need a witness out: each pattern as written, and each stand-in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import attrs

from nvisel.diagnostics import NviselError, Span, note
from nvisel.nvptx.release import release_of
from nvisel.nvptx.stand_ins import BY_OPCODE, stand_ins
from nvisel.target.description import Description
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.target.model import Pattern, Position
from nvisel.tools.calls import calls
from nvisel.tools.findings import Finding, label
from nvisel.tools.witness.model import NAME, Output
from nvisel.tools.witness.programs import PROGRAMS

RETURN = "NVPTXISD::RET_GLUE"


@attrs.frozen(eq=False)
class Subject:
    description: Description
    root: str
    name: str
    winners: tuple[int | tuple[str, str], ...]
    """The keys of `Output.winners` that count as it: a pattern's own, and those of its commuted forms."""
    span: Span | None = None
    pattern: Pattern | None = None
    program: str = ""
    """For a stand-in: the module that should reach it."""

    def finding(
        self,
        check: str,
        message: str,
        notes: Iterable[str] = (),
        test: str = "",
        opcode: str = "",
        cause: str = "",
    ) -> Finding:
        """`opcode` is the instruction to point at, where the subject is not to blame or has no place."""
        if blamed := opcode and self.description.instruction(opcode):
            return Finding(check, opcode, message, blamed.span, (*map(note, notes),), test, cause)
        trail = self.pattern.trail if self.pattern else ()
        return Finding(check, self.name, message, self.span, (*map(note, notes), *trail), test, cause)

    @property
    def free_constants(self) -> list[Position]:
        """The operands that take a constant but do not say which, in the order in which a plan wishes."""
        intrinsic = self.description.intrinsic(self.root)
        positions = self.pattern.positions if self.pattern else ()
        immediates = {(at + 1,) for at in intrinsic.immargs} if intrinsic else set()
        return [
            each
            for each in positions
            if each.value is None
            and each.same_as is None
            and ("Constant" in each.opcode or each.path in immediates)
        ]

    def opcodes_in(self, output: Output) -> tuple[str, ...] | None:
        """The opcodes that it selected in a compilation, or None if it was not used."""
        return next((output.winners[each] for each in self.winners if each in output.winners), None)


def _outline(pattern: Pattern) -> list[str]:
    """A key that is the same for a pattern and its commuted forms."""
    nodes = [
        repr((each.opcode, each.inferred, each.value, each.memory, [check.code for check in each.predicates]))
        for each in pattern.positions
    ]
    return sorted(nodes)


def _pattern_subjects(description: Description, root: str) -> Iterator[Subject]:
    for record in pattern_records(description, [root]).values():
        for _, pattern in record.written:
            twins = [id(each) for each in record.commuted if _outline(each) == _outline(pattern)]
            yield Subject(description, root, label(pattern), (id(pattern), *twins), pattern.span, pattern)


def stand_in_roots(description: Description) -> list[str]:
    """The roots that stand-ins select. A partial target, which cannot even select a return, has none."""
    if RETURN not in description.roots:
        return []
    with_patterns = set(description.roots)
    release = release_of(description)
    has_nodes = {
        "Param": release.has_parameter_instructions,
        "MLoad": release.takes("LD_i32", "usedBytes"),
        "SWAP_B128": description.instruction("ATOM_CAS_B128") is not None,
    }
    absent = {root for root in BY_OPCODE for word, has in has_nodes.items() if word in root and not has}
    return [
        *(
            root
            for root, stand_in in BY_OPCODE.items()
            if root not in absent and (stand_in.before_patterns or root not in with_patterns)
        ),
        *(name for name in description.intrinsic_names if name not in with_patterns and stand_ins(name)),
    ]


def _stand_in_subjects(description: Description, root: str) -> Iterator[Subject]:
    stand_in, intrinsic = stand_ins(root), description.intrinsic(root)
    assert stand_in
    programs = PROGRAMS.get(root, {"": ""})
    if intrinsic and root not in PROGRAMS:
        programs = {}
        for call in calls(description, intrinsic, root):
            variant = ", ".join([*call.types, *map(" ".join, call.flags.items())])
            programs[variant] = call.text.replace("@matrix", f"@{NAME}")
    for variant, program in programs.items():
        if not all(map(description.intrinsic, re.findall(r"@(llvm\.[\w.]+)", program))):
            continue  # The description does not offer what this case would call.
        name = f"{stand_in.label} for {root}" + (f" ({variant})" if variant else "")
        yield Subject(
            description, root, name, ((stand_in.label, root),), intrinsic and intrinsic.span, program=program
        )


def _is_chosen(subject: Subject, only: re.Pattern[str]) -> bool:
    opcodes = subject.pattern.result.opcodes if subject.pattern else []
    return any(map(only.search, [subject.root, subject.name, *opcodes]))


def is_chosen(record: PatternRecord, only: re.Pattern[str] | None) -> bool:
    """By its intrinsic or node, its name, or an instruction that it emits."""
    names = (name for root, each in record.written for name in (root, label(each), *each.result.opcodes))
    return not only or any(map(only.search, names))


def gather(
    description: Description, roots: Iterable[str], only: re.Pattern[str] | None
) -> tuple[list[Subject], list[Finding]]:
    """The subjects of some roots, and why any others could not be read."""
    with_stand_ins = set(stand_in_roots(description))
    subjects: list[Subject] = []
    problems: list[NviselError] = []
    for root in ("", *roots):
        own = list(description.examine(root).errors)
        subjects += _pattern_subjects(description, root)
        try:
            subjects += _stand_in_subjects(description, root) if root in with_stand_ins else ()
        except NviselError as problem:
            own.append(problem)
        problems += own if not only or only.search(root) else ()
    unreadable = [Finding.unreadable(each, "unwitnessed") for each in problems]
    return [each for each in subjects if not only or _is_chosen(each, only)], unreadable
