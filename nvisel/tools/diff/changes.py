"""Two descriptions in; the targets on which they might select a root differently out, without compiling.

It errs on the side of a change. Places, the names of records and operands, and the spelling of predicates do
not count. Only the roots that reach an edited record are typed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Sequence
from functools import cache, cached_property, reduce
from operator import or_
from typing import NamedTuple

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NviselError, Span
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.target.model import Operand, Pattern, Result
from nvisel.target.store.frozen import Entry
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import all_targets
from nvisel.tools.diff.code import CodeChanges, as_set
from nvisel.tools.diff.edits import Edits, tokens
from nvisel.tools.diff.legality import Pair
from nvisel.tools.diff.records import RecordChanges, is_anonymous
from nvisel.tools.findings import Finding
from nvisel.tools.lint import lint_part
from nvisel.tools.witness.comparing import plain_opcode
from nvisel.tools.witness.subjects import Subject, is_chosen, stand_in_roots


class Content(NamedTuple):
    """A pattern or an instruction, without what makes no difference."""

    shape: Hashable
    conditions: tuple[Hashable, ...]
    """The C++ and the tests of memory in it, which one witness cannot exhaust; the open predicates last."""
    allowed: int


def _text(part: str | Slot) -> Hashable:
    if isinstance(part, str):
        return " ".join(f"<{part}>".split())
    return part.position, part.operand.printer, part.modifier


def _default(operand: Operand) -> Hashable:
    return tuple(each.value for each in operand.default or () if each.kind == "integer")


class _Side:
    def __init__(
        self, description: Description, targets: Sequence[Subtarget], code: CodeChanges, with_opcodes: bool
    ) -> None:
        self.description, self._targets, self._code = description, targets, code
        self._with_opcodes = with_opcodes
        self._verdicts: dict[str, tuple[int, bool]] = {}
        self.like: _Side | None = None
        """A side with the same targets, whose verdicts hold here too unless they run edited C++."""
        self.instruction = cache(self._instruction)
        self.contents = cache(lambda root: [*map(self.pattern, description.examine(root).patterns)])

    def _snippet(self, snippet: Snippet) -> Hashable:
        return snippet.kind, tokens(snippet.code), self._code.reaches(snippet.code) and self

    def verdict(self, predicate: Snippet) -> tuple[int, bool]:
        """The targets on which it may hold, and whether any of them leaves it open."""
        if self.like and not self._code.reaches(predicate.code):
            return self.like.verdict(predicate)
        if predicate.code not in self._verdicts:
            verdicts = [target.decides(predicate) for target in self._targets]
            self._verdicts[predicate.code] = as_set(each is not False for each in verdicts), None in verdicts
        return self._verdicts[predicate.code]

    def _guarded(self, shape: Hashable, conditions: list[Hashable], requires: Iterable[Snippet]) -> Content:
        """A predicate that the target does not settle is among the conditions."""
        allowed, unsettled = (1 << len(self._targets)) - 1, set()
        for each in requires:
            where, is_open = self.verdict(each)
            allowed &= where
            unsettled |= {self._snippet(each)} if is_open else set()
        return Content(shape, (*conditions, frozenset(unsettled)), allowed)

    def predicate(self, name: str) -> Content:
        snippet = self.description.catalog.snippets[name]
        return self._guarded(None, [], [snippet] if snippet.code else [])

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

    def text(self, name: str) -> object:
        found = self.instruction(name)
        return found.shape[1] if found and isinstance(found.shape, tuple) else None

    def _instruction(self, name: str) -> Content | None:
        try:
            found = self.description.instruction(name)
            if not found:
                return None
            text = tuple(map(_text, parse_asm_string(found)))
        except NviselError as problem:
            return self._guarded(problem.diagnostic.message, [], ())
        operands = [
            (each.register_class and each.register_class.size, each.types, each.width, _default(each))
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


def _may_emit(root: str, instruction: str) -> bool:
    """Of a stand-in. One for an intrinsic emits instructions that are named after the intrinsic's family."""
    return not root.startswith("llvm.") or "_".join(root.split(".")[2:4]) in instruction.lower()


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
        self._retargeted = as_set(a.identity != b.identity for a, b in self.pairs)
        if [each[1:] for each in old.register_classes] != [each[1:] for each in new.register_classes]:
            self._retargeted = self.everywhere
        self.sides[1].like = None if self._retargeted else self.sides[0]
        asked = [
            where for name, (_, where) in code.methods.items() if where and code.is_asked_by_lowering(name)
        ]
        self._of_lowering = reduce(or_, asked, self._retargeted)
        words = [*code.affected, "CondString"] if self._retargeted else [*code.affected]
        self.edited = RecordChanges(self.descriptions, words, code.reaches, self._decide_alike, with_opcodes)
        self.of_root = cache(self._of_root)
        self.candidates = self._candidates() if self.pairs else {}
        """The roots that reach an edited record, each with the first such."""
        names = dict.fromkeys([*new.instruction_names, *old.instruction_names] if self.pairs else [])
        self.instructions = {
            name: where
            for name in names
            if not is_anonymous(name)
            and self.edited.is_edited(name)
            and (where := self._instruction_changes(name))
        }
        """The named ones that changed, with the targets. Only a pattern can emit an anonymous one."""
        self.loose = {name: where for name, where in self.instructions.items() if self._is_loose(name)}
        """Those whose change need not show in any pattern."""

    def pairs_in(self, targets: int) -> list[Pair]:
        return [pair for index, pair in enumerate(self.pairs) if targets >> index & 1]

    def _decide_alike(self, old: str, new: str) -> bool:
        before, after = (
            e.catalog.snippets[n].code for e, n in zip(self.descriptions, (old, new), strict=True)
        )
        if before == after and not self._retargeted and not self.code.reaches(after):
            return True
        return self.sides[0].predicate(old) == self.sides[1].predicate(new)

    def _candidates(self) -> dict[str, Entry]:
        old, new = self.descriptions
        roots = dict.fromkeys(["", *new.roots, *old.roots, *new.intrinsic_names, *old.intrinsic_names])
        found = {root: entry for root in roots if (entry := self.edited.edit_of(root))}
        for side in (old, new):
            for word in side.listed("FlagWord"):
                if self.edited.is_edited(word.name):
                    found.setdefault(side.catalog.intrinsics[word["Op"]].name, word)
        return found

    def places_of(self, root: str) -> list[Span]:
        """Where a candidate's first edited record is written, and the statements that instantiate it."""
        entry = self.candidates[root]
        records = next(
            each.catalog.records
            for each in self.descriptions
            if each.catalog.records.get(entry.name) is entry
        )
        return [entry.span, *(records.span(place) for _, place in entry.trail)]

    def _is_loose(self, name: str) -> bool:
        sides = [each for each in self.descriptions if name in each.catalog.records.tables.records]
        if name in self.code.instructions_named:
            return True
        if any(each.has_own_pattern(name) for each in sides):
            return False
        is_emitted = (
            any(name in each.catalog.records.tables.emitters for each in sides) or name in self._emitted
        )
        return not is_emitted or self._keeps_shape(name)

    @cached_property
    def _emitted(self) -> set[str]:
        """By the patterns with several instructions, of the roots that reach an edited record."""
        names = set()
        for records in (each.catalog.records for each in self.descriptions):
            for root in self.candidates:
                for entry in map(records.__getitem__, records.tables.roots.get(root, ())):
                    names.update(re.findall(r"\w+", repr(entry.fields.get("ResultInstrs", ""))))
        return names

    def _instruction_changes(self, name: str) -> int:
        before, after = (side.instruction(name) for side in self.sides)
        if before and after and before[:2] == after[:2]:
            return before.allowed ^ after.allowed
        return (before.allowed if before else 0) | (after.allowed if after else 0) or self.everywhere

    def _keeps_shape(self, name: str) -> bool:
        before, after = (side.instruction(name) for side in self.sides)
        return bool(before and after and before[:2] == after[:2])

    def is_reworded(self, name: str) -> bool:
        """Whether an instruction that both sides have prints other text."""
        before, after = (side.text(name) for side in self.sides)
        return before != after

    def _of_root(self, root: str) -> int:
        """The targets on which its own patterns or signature changed."""
        old, new = self.sides
        if root not in self.candidates:
            return 0
        if old.outline(root) != new.outline(root):
            return self.everywhere
        moved = (a.allowed ^ b.allowed for a, b in zip(old.contents(root), new.contents(root), strict=True))
        emitted = {name for each in new.description.examine(root).patterns for name in each.result.opcodes}
        return reduce(or_, [*moved, *map(self.instruction_widening, emitted & self.loose.keys())], 0)

    @cached_property
    def roots(self) -> list[str]:
        return list(filter(self.of_root, self.candidates))

    @cached_property
    def side_roots(self) -> list[str]:
        """Those that a change to legality, to lowering or to a stand-in's instruction can reach."""
        roots = [each.root for each in self.code.legality]
        for description in self.descriptions if self.loose or self._of_lowering else ():
            own = stand_in_roots(description)
            likely = [root for root in own if any(_may_emit(root, name) for name in self.loose)]
            roots += sorted(likely, key=lambda root: not root.startswith("llvm."))
            roots += own if self._of_lowering else ()
            roots += [
                each for each in description.roots if self._of_lowering and not each.startswith("llvm.")
            ]
        return list(dict.fromkeys(roots))

    def reached_roots(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.roots, *self.side_roots])))

    def suspects(self, subject: Subject, opcodes: Iterable[str] | None = None) -> int:
        """The targets on which its witness may differ. For a stand-in, knowing its opcodes narrows that."""
        where = self.of_root(subject.root)
        if subject.pattern:
            return where if subject.root.startswith("llvm.") else where | self._of_lowering
        names = self.loose if opcodes is None else opcodes
        return reduce(or_, (self.loose.get(name, 0) for name in names), where | self._of_lowering)

    def counterparts(self, root: str, pattern: Pattern, side: int) -> tuple[Content, list[Content]]:
        """A pattern's content, and those of the root's patterns on the other side."""
        return self.sides[side].pattern(pattern), self.sides[1 - side].contents(root)

    def is_kept(self, subject: Subject, side: int) -> bool:
        """Whether the other description has the same pattern, for the same targets."""
        if not subject.pattern or not self.of_root(subject.root):
            return bool(subject.pattern)
        own, others = self.counterparts(subject.root, subject.pattern, side)
        return own in others

    def widening(self, root: str, pattern: Pattern, side: int = 1) -> int:
        """The targets that a pattern has, and the same form lacks on the other side."""
        own, others = self.counterparts(root, pattern, side)
        before = [each.allowed for each in others if each.shape == own.shape]
        return own.allowed & ~reduce(or_, before) if before else 0

    def instruction_widening(self, name: str) -> int:
        before, after = (side.instruction(name) for side in self.sides)
        return after.allowed & ~before.allowed if before and after and before.shape == after.shape else 0

    def has_other_ranges(self, root: str) -> bool:
        before, after = (each.intrinsic(root) for each in self.descriptions)
        return bool(before and after and before.ranges != after.ranges)

    def asks_other_settings(self, subject: Subject, side: int) -> bool:
        """Whether the other side has its form, but with other predicates about the function or the flags."""
        if not subject.pattern or not self.of_root(subject.root):
            return False
        own, others = self.counterparts(subject.root, subject.pattern, side)
        theirs = [each.conditions[-1] for each in others if each.shape == own.shape]
        return bool(theirs) and own.conditions[-1] not in theirs

    def records(
        self, side: int, only: re.Pattern[str] | None, roots: Iterable[str]
    ) -> dict[str, PatternRecord]:
        """Those with a form that the other side lacks, or has for other targets."""
        return {
            name: record
            for name, record in pattern_records(self.descriptions[side], filter(self.of_root, roots)).items()
            if is_chosen(record, only)
            and any(
                own not in others
                for own, others in (self.counterparts(*each, side) for each in record.written)
            )
        }

    def new_lint(
        self, checks: Container[str], roots: Iterable[str], instructions: Collection[str]
    ) -> list[Finding]:
        """Also about the instructions that these roots' patterns emit."""
        roots, sides = list(filter(self.of_root, roots)), []
        for description in self.descriptions:
            patterns = [each for root in roots for each in description.examine(root).patterns]
            names = {*instructions, *(name for each in patterns for name in each.result.opcodes)}
            names &= {*self.instructions, *filter(is_anonymous, names)}
            sides.append([each for each in lint_part(description, roots, names) if each.check in checks])
        return self.since(sides[0], sides[1])

    def unmodelled_code(self) -> list[Finding]:
        """Ask when the roots have been compared, since their printers are then known."""
        new = self.descriptions[1]
        selected = set(self.candidates) & set(new.roots)
        return self.code.unmodelled({each.record for each in filter(None, map(new.intrinsic, selected))})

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
