"""Two descriptions in; the targets on which they might select a root differently out, without compiling.

It errs on the side of a change. Places, the names of records and operands, and the spelling of predicates do
not count. Only the roots that reach an edited record are typed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NviselError
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.target.model import Pattern, Result
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import all_targets
from nvisel.tools.diff.code import CodeChanges, Pair, as_set
from nvisel.tools.diff.edits import Edits, tokens
from nvisel.tools.findings import Finding, listing
from nvisel.tools.lint import lint_part
from nvisel.tools.witness.comparing import plain_opcode
from nvisel.tools.witness.subjects import Subject, is_chosen, stand_in_roots

_OF_TARGETS = ("SubtargetFeature", "Processor", "RegisterClass")
"""The kinds of record that a pattern can depend on without naming them."""


class Content(NamedTuple):
    """A pattern or an instruction, without what makes no difference."""

    shape: Hashable
    conditions: Hashable
    """The C++ and the tests of memory in it, which one witness cannot exhaust."""
    allowed: int


def _text(part: str | Slot) -> Hashable:
    if isinstance(part, str):
        return " ".join(f"<{part}>".split())
    return part.position, part.operand.printer, part.modifier


class _Side:
    def __init__(
        self, description: Description, targets: Sequence[Subtarget], code: CodeChanges, with_opcodes: bool
    ) -> None:
        self.description, self._targets, self._code = description, targets, code
        self._with_opcodes = with_opcodes
        self._verdicts: dict[str, tuple[int, bool]] = {}
        self.instruction = cache(self._instruction)
        self.contents = cache(lambda root: [*map(self.pattern, description.examine(root).patterns)])

    def _snippet(self, snippet: Snippet) -> Hashable:
        return snippet.kind, tokens(snippet.code), self._code.reaches(snippet.code) and self

    def _guarded(self, shape: Hashable, conditions: list[Hashable], requires: Iterable[Snippet]) -> Content:
        """A predicate that the target does not settle is among the conditions."""
        allowed, unsettled = (1 << len(self._targets)) - 1, set()
        for each in requires:
            if each.code not in self._verdicts:
                verdicts = [target.decides(each) for target in self._targets]
                self._verdicts[each.code] = as_set(one is not False for one in verdicts), None in verdicts
            where, is_open = self._verdicts[each.code]
            allowed &= where
            unsettled |= {self._snippet(each)} if is_open else set()
        return Content(shape, (*conditions, frozenset(unsettled)), allowed)

    def _edited_slots(self, name: str) -> list[tuple[int, frozenset[object]]]:
        """The inputs whose printer differs, each with the operands for which it does not."""
        found = self.description.instruction(name)
        assert found
        return [
            (found.ins.index(slot.operand) if slot.operand in found.ins else -1, alike)
            for slot in (parse_asm_string(found) if self._code.affected else ())
            if isinstance(slot, Slot)
            and (alike := self._code.printed_alike(slot.operand.printer, slot.modifier, slot.operand.width))
            is not None
        ]

    def _prints_otherwise(self, result: Result) -> bool:
        """A literal may be one that the edited printer has kept."""
        instruction, given = self.description.instruction(str(result.value)), result.operands
        is_aligned = instruction and len(instruction.ins) == len(given)
        return any(
            not (is_aligned and at >= 0 and given[at].kind == "integer" and (given[at].value,) in alike)
            for at, alike in self._edited_slots(str(result.value))
        )

    def _instruction(self, name: str) -> Content | None:
        try:
            found = self.description.instruction(name)
            if not found:
                return None
            text = tuple(map(_text, parse_asm_string(found)))
        except NviselError as problem:
            return self._guarded(problem.diagnostic.message, [], ())
        operands = [
            (each.register_class and each.register_class.size, each.types, each.width)
            for each in (*found.outs, *found.ins)
        ]
        opcode = plain_opcode(name) if self._with_opcodes else ""
        return self._guarded(
            (opcode, text, len(found.outs), *operands),
            [bool(self._edited_slots(name)) and self],
            found.requires,
        )

    def _result(self, result: Result, paths: dict[str, object], conditions: list[Hashable]) -> Hashable:
        value: object = paths.get(str(result.value)) if result.kind == "bound" else result.value
        if isinstance(value, Snippet):
            conditions.append(self._snippet(value))
            value = None
        elif result.kind == "instruction" and (emitted := self.instruction(str(value))):
            value = (
                emitted.shape,
                isinstance(emitted.shape, tuple) and self._prints_otherwise(result) and self,
            )
        operands = [self._result(each, paths, conditions) for each in result.operands]
        return result.kind, value, result.types, result.as_target, *operands

    def pattern(self, pattern: Pattern) -> Content:
        positions = [each._replace(name="", predicates=(), memory=(), text="") for each in pattern.positions]
        conditions: list[Hashable] = [
            (each.path, each.memory, *map(self._snippet, each.predicates))
            for each in pattern.positions
            if each.memory or each.predicates
        ]
        paths: dict[str, object] = {each.name: each.path for each in reversed(pattern.positions)}
        return self._guarded(
            (self._result(pattern.result, paths, conditions), *positions), conditions, pattern.requires
        )

    def outline(self, root: str) -> object:
        """All that matters about a root but for the targets of its patterns."""
        found, intrinsic = self.description.examine(root), self.description.intrinsic(root)
        words = [word[:-1] for word in flag_words(self.description, root)]
        faults = [each.diagnostic.message for each in found.errors], len(found.warnings)
        ranks = [each.rank[:-1] for each in found.patterns]
        return intrinsic and intrinsic[2:-1], words, faults, ranks, [each[:2] for each in self.contents(root)]


class _EditedRecords:
    """Which records differ, in their own fields or in those of a record that they name."""

    def __init__(self, old: Description, new: Description, code: CodeChanges) -> None:
        self._old, self._new, self._code = old.catalog.records, new.catalog.records, code
        self._known: dict[str, bool] = {}
        self._is_all_edited = False
        self._is_all_edited = any(
            self._old.tables.listed[kind] != self._new.tables.listed[kind]
            or any(map(self.has, self._new.tables.listed[kind]))
            for kind in _OF_TARGETS
        )

    def has(self, name: str) -> bool:
        if name not in self._known:
            self._known[name] = False  # A record may name itself.
            self._known[name] = self._is_all_edited or self._differs(name)
        return self._known[name]

    def _differs(self, name: str) -> bool:
        before, after = self._old.tables.records, self._new.tables.records
        if name not in before or name not in after:
            return True
        new = self._new[name]
        old = new if before[name] == after[name] else self._old[name]
        is_same = (old.kind, old.last_class, old.fields) == (new.kind, new.last_class, new.fields)
        return not is_same or any(map(self._holds, new.fields.values()))

    def _holds(self, value: object) -> bool:
        if isinstance(value, str):
            return self.has(value) if value in self._new.tables.records else self._code.reaches(value)
        return isinstance(value, tuple | list) and any(map(self._holds, value))

    def has_root(self, root: str) -> bool:
        before, after = (
            [each.name for each in records.in_order(records.tables.roots.get(root, []))]
            for records in (self._old, self._new)
        )
        declared = [records.tables.intrinsics.get(root) for records in (self._old, self._new)]
        return before != after or any(map(self.has, filter(None, [*after, *declared])))


class Changes:
    def __init__(self, old: Description, new: Description, with_opcodes: bool = False) -> None:
        self.with_opcodes = with_opcodes
        """Whether the name of an instruction counts."""
        self.descriptions, self.edits = (old, new), Edits(old, new)
        before = {(each.name, each.ptx): each for each in all_targets(old)} if self.edits.files else {}
        after = {(each.name, each.ptx): each for each in all_targets(new)} if self.edits.files else {}
        self.pairs: list[Pair] = [(before[key], each) for key, each in after.items() if key in before]
        self.lone_targets = [
            [each for key, each in a.items() if key not in b] for a, b in ((before, after), (after, before))
        ]
        """Those that only the old description has, and those that only the new one has."""
        self.everywhere = (1 << len(self.pairs)) - 1
        self.code = code = CodeChanges(old, new, self.edits, self.pairs)
        self.sides = [
            _Side(each, [pair[at] for pair in self.pairs], code, with_opcodes)
            for at, each in enumerate((old, new))
        ]
        edited = _EditedRecords(old, new, code)
        names = dict.fromkeys([*new.instruction_names, *old.instruction_names] if self.pairs else [])
        self.instructions = [name for name in names if edited.has(name) and self._instruction_changes(name)]
        self._edited_instructions = [name for name in names if edited.has(name)]
        asked = [
            where for name, (_, where) in code.methods.items() if where and code.is_asked_by_lowering(name)
        ]
        is_retyped = [each[1:] for each in old.register_classes] != [
            each[1:] for each in new.register_classes
        ]
        self._of_lowering = self.everywhere if is_retyped else reduce(or_, asked, 0)
        with_words = {
            each["Op"] for side in (old, new) for each in side.listed("FlagWord") if edited.has(each.name)
        }
        candidates = [
            root
            for root in dict.fromkeys(
                ["", *new.roots, *old.roots, *new.intrinsic_names, *old.intrinsic_names]
            )
            if self.pairs
            and (edited.has_root(root) or new.catalog.records.tables.intrinsics.get(root) in with_words)
        ]
        self._of_root = {root: where for root in candidates if (where := self._root_changes(root))}
        self.roots = list(self._of_root)
        """Those whose own patterns or signature changed."""
        patterns = [
            each for side in (old, new) for root in candidates for each in side.examine(root).patterns
        ]
        own, emitted = {each.name for each in patterns}, {n for each in patterns for n in each.result.opcodes}
        self.loose = {
            name: self._instruction_changes(name)
            for name in self.instructions
            if name not in own and (name not in emitted or self._keeps_shape(name))
        }
        """The changed instructions whose change need not show in any pattern, with the targets."""

    def _instruction_changes(self, name: str) -> int:
        before, after = (side.instruction(name) for side in self.sides)
        if before and after and before[:2] == after[:2]:
            return before.allowed ^ after.allowed
        return (before.allowed if before else 0) | (after.allowed if after else 0) or self.everywhere

    def _keeps_shape(self, name: str) -> bool:
        before, after = (side.instruction(name) for side in self.sides)
        return bool(before and after and before[:2] == after[:2])

    def _root_changes(self, root: str) -> int:
        old, new = self.sides
        if old.outline(root) != new.outline(root):
            return self.everywhere
        moved = (a.allowed ^ b.allowed for a, b in zip(old.contents(root), new.contents(root), strict=True))
        return reduce(or_, moved, 0)

    def reached_roots(self) -> list[str]:
        """Also those that a change to lowering or to a stand-in's instruction can reach."""
        roots = [*self.roots]
        for description in self.descriptions:
            roots += stand_in_roots(description) if self.loose or self._of_lowering else ()
            roots += [
                each for each in description.roots if self._of_lowering and not each.startswith("llvm.")
            ]
        return list(dict.fromkeys(filter(None, roots)))

    def suspects(self, subject: Subject, opcodes: Iterable[str] | None = None) -> int:
        """The targets on which its witness may differ. For a stand-in, knowing its opcodes narrows that."""
        where = self._of_root.get(subject.root, 0)
        if subject.pattern:
            return where if subject.root.startswith("llvm.") else where | self._of_lowering
        names = self.loose if opcodes is None else opcodes
        return reduce(or_, (self.loose.get(name, 0) for name in names), where | self._of_lowering)

    def counterparts(self, root: str, pattern: Pattern, side: int) -> tuple[Content, list[Content]]:
        """A pattern's content, and those of the root's patterns on the other side."""
        return self.sides[side].pattern(pattern), self.sides[1 - side].contents(root)

    def is_kept(self, subject: Subject, side: int) -> bool:
        """Whether the other description has the same pattern, for the same targets."""
        if not subject.pattern or subject.root not in self._of_root:
            return bool(subject.pattern)
        own, others = self.counterparts(subject.root, subject.pattern, side)
        return own in others

    def records(self, side: int, only: re.Pattern[str] | None) -> dict[str, PatternRecord]:
        """Those with a form that the other side lacks, or has for other targets."""
        return {
            name: record
            for name, record in pattern_records(self.descriptions[side], self.roots).items()
            if is_chosen(record, only)
            and any(
                own not in others
                for own, others in (self.counterparts(*each, side) for each in record.written)
            )
        }

    def new_lint(self, checks: Container[str]) -> list[Finding]:
        old, new = (
            [each for each in lint_part(description, self.roots, self.instructions) if each.check in checks]
            for description in self.descriptions
        )
        return self.since(old, new)

    def unseen_code(self, has_differences: bool) -> Iterator[Finding]:
        new = self.descriptions[1]
        selected = {
            each.record for each in filter(None, map(new.intrinsic, set(self.roots) & set(new.roots)))
        }
        return self.code.unseen(has_differences, selected)

    def unseen_properties(self) -> Iterator[Finding]:
        """They matter to the passes around a node, and a witness has none."""
        old, new = self.descriptions
        for name in (*self._edited_instructions, *self.roots):
            with suppress(NviselError):
                before, after = (each.instruction(name) or each.intrinsic(name) for each in (old, new))
                if before and after and (changed := sorted(before.properties ^ after.properties)):
                    message = f"{name} changed in {listing(changed)}, whose effect no witness shows"
                    yield Finding("property", name, message, after.span)

    def since(
        self,
        old: Iterable[Finding],
        new: Iterable[Finding],
        text: Callable[[Finding], str] = lambda each: each.message,
    ) -> list[Finding]:
        """The findings that only the new side has, and as `fixed` the old side's. Renaming makes none."""
        before, after = (each.catalog.records.tables.records for each in self.descriptions)

        def key(finding: Finding) -> tuple[str, str]:
            words = re.split(r"([\w$]+)", text(finding))
            is_local = [each.startswith("$") or (each in before) != (each in after) for each in words]
            return finding.check, "".join(
                "*" if local else each for each, local in zip(words, is_local, strict=True)
            )

        gone: dict[tuple[str, str], list[Finding]] = {}
        for finding in old:
            gone.setdefault(key(finding), []).append(finding)
        fresh = [each for each in new if not (gone.get(key(each)) and gone[key(each)].pop())]
        return [*map(self.edits.placed, fresh), *(each.as_fixed() for own in gone.values() for each in own)]
