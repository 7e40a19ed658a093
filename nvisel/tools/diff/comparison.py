"""The changes between two descriptions in; the witnesses that compile differently out, as plain data.

A changed pattern is witnessed on its own side, with the constants at the bounds of its predicates too. A
pattern that both sides have is witnessed on the old one, so that it shows if another has taken its place.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import NamedTuple

import attrs

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import Span
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.select.targets import Targets, targets_meeting
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Pattern
from nvisel.tools.choices import partition
from nvisel.tools.diff.cases import Case, legality_cases
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.legality import Pair
from nvisel.tools.diff.outcomes import Contrast, Differences
from nvisel.tools.findings import Finding
from nvisel.tools.verify.assembly import Assembly, setting_variants
from nvisel.tools.verify.edges import find_edges
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.comparing import contrasted
from nvisel.tools.witness.model import Header, Output, Refusal, Witness
from nvisel.tools.witness.running import Compiler, Outcome
from nvisel.tools.witness.search import Found, Search
from nvisel.tools.witness.subjects import Subject, gather
from nvisel.tools.workers import in_parallel, progress, shares

_SHARE = 48
_OF_A_ROOT = 10
"""The most subjects that a rough comparison takes of one root and side."""


@attrs.frozen(eq=False)
class Difference:
    """A witness that two descriptions compile differently, in one way, on some targets."""

    root: str
    about: Finding
    """The name and place of what makes the difference, without a check or a message."""
    places: tuple[Span, ...]
    """Of all the definitions that bear on it."""
    witness: Witness
    """On one of the targets."""
    old: Outcome
    new: Outcome
    where: str
    edges: tuple[Header, ...]
    """The targets on which to assemble it."""
    winners: tuple[tuple[str, str], ...]
    """The root and record of each pattern that only the new compilation used."""
    is_by_patterns: bool
    """Whether these account for all that is new in it."""
    is_wider: bool
    """Whether they all had the same form before, for other targets."""
    is_narrower: bool
    """Whether a pattern that only the old compilation used has kept its form, and lost targets."""


class Witnessed(NamedTuple):
    """A new or changed pattern."""

    root: str
    record: str
    about: Finding
    witness: Witness
    """On the oldest target that will do."""
    output: Output


class Widened(NamedTuple):
    """A pattern or an instruction whose predicates allow more targets."""

    about: Finding
    output: Output
    opcodes: Sequence[str]
    edges: tuple[Header, ...]


@attrs.define
class Comparison:
    differences: list[Difference] = attrs.Factory(list)
    witnessed: list[Witnessed] = attrs.Factory(list)
    unwitnessed: dict[str, Finding] = attrs.Factory(dict)
    """The other new or changed patterns, by their record."""
    widened: list[Widened] = attrs.Factory(list)
    compared: int = 0
    """The witnesses that were compiled. Those of roots that are the same in both need not be."""
    cases: set[str] = attrs.Factory(set)
    """The names of the changed entries of legality that have a witness."""

    def add(self, other: Comparison) -> None:
        self.differences += other.differences
        self.witnessed += other.witnessed
        self.unwitnessed |= other.unwitnessed
        self.widened += other.widened
        self.compared += other.compared
        self.cases |= other.cases


def places_of(changes: Changes, side: int, pattern: Pattern) -> list[Span]:
    """Where a pattern, its instructions and its C++ are written, and the statements that instantiate them."""
    description = changes.descriptions[side]
    emitted = list(filter(None, map(description.instruction, pattern.result.opcodes)))
    snippets = [*pattern.requires, *(each for position in pattern.positions for each in position.predicates)]
    spans = [pattern.span, *(each.span for each in pattern.trail)]
    spans += [*(each.span for each in emitted), *(each.span for each in snippets)]
    printers = [operand.printer for each in emitted for operand in each.ins]
    spans += changes.code.edits_behind(" ".join([*printers, *(each.code for each in snippets)]))
    return list(filter(None, spans))


@attrs.define
class _Job:
    changes: Changes
    ptxas: Ptxas | None
    own: Mapping[str, Witness]
    is_rough: bool
    _classes: dict[object, list[list[Pair]]] = attrs.Factory(dict)
    _compilers: list[Compiler] = attrs.Factory(list)

    def _is_known(self, processor: str) -> bool:
        return not self.ptxas or self.ptxas.knows(processor)

    def _find(self, side: int, subjects: Sequence[Subject], result: Comparison) -> Iterator[Case]:
        changes, compiler = self.changes, self._compilers[side]
        search = Search(compiler, lambda target: self._is_known(target.name), self.own.values())
        kept = {each for each in subjects if not each.pattern or changes.is_kept(each, side)}
        finds = {each.subject: each for each in search.find(subjects, kept.__contains__)}
        for subject, finding in search.unwitnessed().items():
            if subject.pattern and subject not in kept and (side or self._may_be_missed(subject, finding)):
                result.unwitnessed[subject.pattern.name] = finding
        if self.ptxas and side:  # PTX may insist on one of the constants that a pattern leaves open.
            sound = Assembly(self.ptxas, compiler).sound
            open_ones = [each for each in finds.values() if each.subject.free_constants]
            finds |= {
                each.subject: each for each in search.improve({*open_ones} - {*sound(open_ones)}, sound)
            }
        changed = [each for subject, each in finds.items() if subject not in kept]
        result.witnessed += self._on_oldest_targets(changed) if side else ()
        for subject, found in finds.items():
            result.widened += self._widened(found, subject in kept) if side or subject in kept else ()
        bounded = [
            each for one, each in finds.items() if one not in kept or changes.has_other_ranges(one.root)
        ]
        for found in (*finds.values(), *search.at_bounds([] if self.is_rough else bounded)):
            variants = [] if found.subject in kept or self.is_rough else setting_variants(found)
            variants += (
                search.under_settings(found) if changes.asks_other_settings(found.subject, side) else ()
            )
            for witness in (found.witness, *variants):
                yield Case(
                    found.subject, witness, changes.suspects(found.subject, found.opcodes), found.opcodes
                )

    def _may_be_missed(self, subject: Subject, finding: Finding) -> bool:
        """Whether an old pattern without a witness is gone, and no other was seen to win in its place."""
        old, new = (len(each.contents(subject.root)) for each in self.changes.sides)
        return new < old and "is selected as" not in finding.message

    def _edges(self, pairs: Iterable[Pair], output: Output) -> tuple[Header, ...]:
        targets = Targets.where(self.changes.descriptions[1], {target for _, target in pairs}.__contains__)
        edges = find_edges(targets, self._is_known).inside
        return tuple(output.header._replace(processor=each.name, version=each.ptx) for each in edges)

    def _on_oldest_targets(self, finds: Sequence[Found]) -> Iterator[Witnessed]:
        compiler, oldest = self._compilers[1], {}
        for found in finds:
            assert found.subject.pattern
            allowed = targets_meeting(compiler.description, frozenset([found.subject.pattern.requires]))
            edges = find_edges(allowed, self._is_known).inside
            target = next((each for each in edges if self._is_known(each.name)), edges[0])
            oldest[found] = found.subject.pattern.name, found.witness.on(target)
        compiler.compile(witness for _, witness in oldest.values())
        for found, (record, witness) in oldest.items():
            subject, output = found.subject, compiler[witness]
            if not isinstance(output, Output) or subject.opcodes_in(output) is None:
                witness, output = found.witness, found.output
            yield Witnessed(subject.root, record, subject.finding("", ""), witness, output)

    def _widened(self, found: Found, is_kept: bool) -> Iterator[Widened]:
        """Takes a changed pattern of the new side, or else what both sides have."""
        changes, subject = self.changes, found.subject
        if subject.pattern and not is_kept:
            gains = {"": changes.widening(subject.root, subject.pattern)}
        else:
            gains = {
                each: changes.instruction_widening(each) for each in found.opcodes if each in changes.loose
            }
        for name, targets in gains.items():
            if targets and (not name or subject.pattern or not changes.of_root(subject.root)):
                about, edges = subject.finding("", ""), self._edges(changes.pairs_in(targets), found.output)
                if name:
                    about = Finding("", name, "", changes.descriptions[1].catalog.records[name].span)
                yield Widened(about, found.output, [name] if name else found.opcodes, edges)

    def _is_uniform(self, root: str) -> bool:
        """Whether only predicates decide what becomes of it."""
        sides = self.changes.descriptions
        return root.startswith("llvm.") and all(
            e.examine(root).patterns or not stand_ins(root) for e in sides
        )

    def _classes_for(self, case: Case) -> list[list[Pair]]:
        if self.is_rough:
            pairs = self.changes.pairs_in(case.targets)
            return [([each for each in pairs if each[1].name == case.witness.options.mcpu] or pairs)[-1:]]
        distinct: dict[tuple[int, str], Snippet] = {}
        for side, description in enumerate(self.changes.descriptions):
            guarded: list[Pattern | Instruction] = [*description.examine(case.subject.root).patterns]
            guarded += filter(None, map(description.instruction, case.opcodes))
            distinct |= {(side, each.code): each for one in guarded for each in one.requires}
        is_uniform = self._is_uniform(case.subject.root)
        asks = [ask for ask, where in self.changes.code.methods.values() if where and not is_uniform]

        # A stand-in may ask about the processor itself, so the one where it was seen is a class of its own.
        home = "" if case.subject.pattern else case.witness.options.mcpu

        def answers(pair: Pair) -> object:
            verdicts = [pair[side].decides(each) for (side, _), each in distinct.items()]
            processor = pair[1].name == home if case.subject.root else pair[1].name
            return *verdicts, *(ask(target) for ask in asks for target in pair), processor

        if (
            key := (frozenset(distinct), case.targets, home, bool(case.subject.root), is_uniform)
        ) not in self._classes:
            self._classes[key] = partition(self.changes.pairs_in(case.targets), answers)
        return self._classes[key]

    def __call__(self, share: Sequence[tuple[int, Subject] | Case]) -> Comparison:
        """A subject comes with its side: 0 for the old description, and 1 for the new."""
        old, new = self._compilers = [*map(Compiler, self.changes.descriptions)]
        result, cases = Comparison(), [each for each in share if isinstance(each, Case)]
        subjects = [each for each in share if not isinstance(each, Case)]
        for side in (0, 1):
            done = {each.subject.name for each in cases if not each.subject.pattern}
            cases += self._find(
                side, [each for at, each in subjects if at == side and each.name not in done], result
            )
        by_witness: dict[Witness, Case] = {}
        for case in filter(lambda each: each.targets, cases):
            earlier = by_witness.get(witness := case.witness.with_options(mcpu="", mattr=""), case)
            by_witness[witness] = case._replace(targets=case.targets | earlier.targets)
        classes = {witness: self._classes_for(case) for witness, case in by_witness.items()}
        uniform = {witness for witness, case in by_witness.items() if self._is_uniform(case.subject.root)}
        for witness, differences in (
            Contrast(old, new, self.changes.with_opcodes).differences(classes, uniform).items()
        ):
            result.differences += self._described(by_witness[witness], differences)
        result.compared = len(by_witness)
        return result

    def _described(self, case: Case, differences: Differences) -> Iterator[Difference]:
        """Those that differ in the same lines are said to hold on all their targets together."""
        keys = {
            (old, new): (old.is_refused, new.is_refused)
            if old.is_refused or new.is_refused
            else repr(contrasted(old.lines, new.lines))
            for old, new in differences
        }
        for views, pairs in differences.items():
            alike = {
                target
                for other, own in differences.items()
                if keys[other] == keys[views]
                for _, target in own
            }
            yield self._difference(
                case, pairs, str(Targets.where(self.changes.descriptions[1], alike.__contains__))
            )

    def _used(self, side: int, outcome: Outcome) -> dict[object, tuple[str, Pattern | None]]:
        """The patterns and stand-ins that won, by their content. Each comes with its root."""
        used: dict[object, tuple[str, Pattern | None]] = {}
        contents = self.changes.sides[side]
        for winner, opcodes in outcome.winners.items() if isinstance(outcome, Output) else ():
            if isinstance(winner, int):
                root, pattern = self._compilers[side].patterns[winner]
                used[contents.pattern(pattern)[:2]] = root, pattern
            else:
                used[winner, *(each and each[:2] for each in map(contents.instruction, opcodes))] = (
                    winner[1],
                    None,
                )
        return used

    def _is_incidental(self, used: tuple[str, Pattern | None], root: str) -> bool:
        own, others = self.changes.counterparts(used[0], used[1], 1) if used[1] else (None, [None])
        return used[0] != root and own in others

    def _difference(self, case: Case, pairs: Sequence[Pair], where: str) -> Difference:
        changes, subject, pair = self.changes, case.subject, pairs[-1]
        old, new = (each[case.witness.on(target)] for each, target in zip(self._compilers, pair, strict=True))
        before, after = self._used(0, old), self._used(1, new)
        if isinstance(old, Refusal):  # Moving arguments and results is as it was.
            before = {key: each for key, each in after.items() if self._is_incidental(each, subject.root)}
        sides = [
            [each for key, each in a.items() if key not in b] for a, b in ((before, after), (after, before))
        ]
        winners = [(root, pattern) for root, pattern in sides[1] if pattern]
        winners.sort(key=lambda each: each[0] != subject.root)
        side = int(subject.description is changes.descriptions[1])
        about = subject.finding("", "", opcode="" if subject.pattern else "".join(case.opcodes[-1:]))
        if winners and winners[0][0] == subject.root and subject.winners:
            about = Finding.of("", winners[0][1], "")
        places = [
            span for at in (1, 0) for _, each in sides[at] if each for span in places_of(changes, at, each)
        ]
        places += places_of(changes, side, subject.pattern) if subject.pattern else filter(None, [about.span])
        output = new if isinstance(new, Output) else old
        assert isinstance(output, Output)
        contents = [changes.counterparts(root, pattern, 1) for root, pattern in winners]
        return Difference(
            subject.root,
            about,
            tuple(places),
            case.witness.on(pair[1]),
            old,
            new,
            where,
            self._edges(pairs, output),
            tuple({(root, pattern.name): None for root, pattern in winners}),
            bool(winners) and len(winners) == len(sides[1]),
            all(any(own[:2] == each[:2] for each in others) for own, others in contents),
            any(changes.widening(root, pattern, 0) for root, pattern in sides[0] if pattern),
        )


def _is_for_a_fault(difference: Difference, new: Description) -> bool:
    """Whether it is only that a pattern cannot be read, which is reported as such."""
    faults = [each.diagnostic.message for each in new.examine(difference.root).errors]
    return isinstance(difference.new, Refusal) and difference.new.message in faults


def compare(
    changes: Changes,
    roots: Sequence[str],
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    ptxas: Ptxas | None = None,
    own: Mapping[str, Witness] = {},
    is_rough: bool = False,
) -> Comparison:
    """`own` holds the user's witnesses. With a `ptxas`, witnesses keep to what it can assemble.

    A rough comparison takes a few witnesses of each root, each on one target.
    """
    roots = list(filter(None, roots))
    order = {root: at for at, root in enumerate(roots)}
    subjects = [
        (side, each)
        for side, description in enumerate(changes.descriptions)
        for each in (gather(description, roots, only)[0] if roots else ())
        if changes.suspects(each) and not (side and changes.is_kept(each, side))
    ]
    subjects.sort(key=lambda each: order[each[1].root])
    if is_rough:
        groups = partition(subjects, lambda each: (each[0], each[1].root))
        subjects = [each for group in groups for each in group[:: ceil(len(group) / _OF_A_ROOT)]]
    cases = [each for each in legality_cases(changes, order) if not only or only.search(each.subject.name)]
    total, new = Comparison(cases={each.subject.name for each in cases}), changes.descriptions[1]
    cases += [Case(Subject(new, "", name, ()), witness, changes.everywhere) for name, witness in own.items()]
    parts: list[Sequence[tuple[int, Subject] | Case]] = [
        *shares(subjects, lambda each: each[1].root, _SHARE),
        *shares(cases, id, _SHARE),
    ]
    for each in progress(
        in_parallel(_Job(changes, ptxas, own, is_rough), parts, jobs), "Comparing", len(parts)
    ):
        total.add(each)
    total.differences = [each for each in total.differences if not _is_for_a_fault(each, new)]
    for witnessed in total.witnessed:  # One of a record's alternatives speaks for the rest.
        total.unwitnessed.pop(witnessed.record, None)
    return total
