"""Two descriptions in; the witnesses whose opcodes, PTX or allowed targets differ between them out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import attrs

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import note
from nvisel.select.targets import Targets
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Pattern
from nvisel.target.subtarget import Subtarget, ptx_version_text
from nvisel.tools.choices import compilable
from nvisel.tools.diff.changes import Changes, Pair
from nvisel.tools.diff.outcomes import Contrast, Differences, View
from nvisel.tools.findings import Check, Finding, listing
from nvisel.tools.witness.comparing import only_in
from nvisel.tools.witness.model import Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.search import Found, Search, partition
from nvisel.tools.witness.subjects import Subject, gather
from nvisel.tools.witness.tests import matching_test, refusing_test
from nvisel.tools.workers import in_parallel, progress, shares

CHECKS = {
    "opcode": Check("error", "a witness is selected as other instructions"),
    "ptx": Check("error", "a witness keeps its instructions, and prints other PTX"),
    "gained": Check("error", "a witness compiles on a target that refused it"),
    "lost": Check("error", "a witness is refused on a target where it compiled"),
    "processors": Check("error", "a processor or PTX version that only one description has"),
    "invalid": Check("error", "a pattern that cannot be read"),
    "unwitnessed": Check("warning", "a changed pattern for which no witness was found"),
}
_SHARE = 128


@attrs.frozen
class Report:
    findings: list[Finding]
    compared: int
    """The witnesses that were compiled. Those of roots that are the same in both need not be."""


@attrs.frozen
class _Job:
    descriptions: tuple[Description, Description]
    changes: Changes
    _classes: dict[object, list[list[Pair]]] = attrs.Factory(dict)

    def _classes_for(self, found: Found) -> list[list[Pair]]:
        distinct: dict[tuple[int, str], Snippet] = {}
        for side, description in enumerate(self.descriptions):
            guarded: list[Pattern | Instruction] = [*description.examine(found.subject.root).patterns]
            guarded += filter(None, map(description.instruction, found.opcodes))
            distinct |= {(side, each.code): each for one in guarded for each in one.requires}

        def answers(pair: Pair) -> object:
            verdicts = [pair[side].decides(each) for (side, _), each in distinct.items()]
            return *verdicts, *(ask(target) for ask in self.changes.methods for target in pair)

        suspects = self.changes.suspects(found.subject)
        if (key := (frozenset(distinct), suspects)) not in self._classes:
            pairs = (pair for index, pair in enumerate(self.changes.pairs) if suspects >> index & 1)
            self._classes[key] = partition(pairs, answers)
        return self._classes[key]

    def __call__(self, subjects: Sequence[tuple[int, Subject]]) -> tuple[list[Finding], int]:
        """Each subject comes with its side: 0 for the old description, and 1 for the new."""
        compilers, faults = [*map(Compiler, self.descriptions)], []
        finds: dict[Witness, Found] = {}
        for side in (1, 0):  # A witness that both have is placed in the new description.
            search = Search(compilers[side])
            own = [each for at, each in subjects if at == side]
            kept = {each for each in own if self.changes.is_kept(each, side)}
            for found in search.find(own, kept.__contains__):
                finds.setdefault(found.witness.with_options(mcpu="", mattr=""), found)
            faults += [finding for each, finding in search.unwitnessed().items() if each not in kept]
        classes = {witness: self._classes_for(found) for witness, found in finds.items()}
        for witness, differences in Contrast(*compilers).differences(classes).items():
            found = finds[witness]
            faults += self._faults(found, differences)
        return faults, len(finds)

    def _faults(self, found: Found, differences: Differences) -> Iterator[Finding]:
        """One for each kind of difference, with the newest target as its example."""
        kinds: dict[tuple[str, str], dict[Subtarget, tuple[View, View]]] = {}
        for views, pairs in differences.items():
            kinds.setdefault(_describe(*views), {}).update({target: views for _, target in pairs})
        for (check, change), cases in kinds.items():
            where = Targets.where(self.descriptions[1], cases.__contains__)
            target = [*where.allowed.values()][-1][-1]
            (old, new), witness = cases[target], found.witness.on(target)
            message = f"{found.subject.name} {change} on {where}"
            notes = (f"old: {only_in(old.lines, new.lines)}", f"new: {only_in(new.lines, old.lines)}")
            shown = notes if old.lines and new.lines and old.lines != new.lines else ()
            test = (
                refusing_test(message, witness)
                if new.is_refused
                else matching_test(message, witness, new.lines)
            )
            yield found.finding(check, message, shown, test, str(where))


def _describe(old: View, new: View) -> tuple[str, str]:
    if old.is_refused or new.is_refused:
        return ("gained", "now compiles") if old.is_refused else ("lost", "no longer compiles")
    lost, gained = Counter(old.opcodes) - Counter(new.opcodes), Counter(new.opcodes) - Counter(old.opcodes)
    if lost or gained:
        return "opcode", f"gets {listing([*gained]) or 'nothing'} in place of {listing([*lost]) or 'nothing'}"
    return "ptx", "prints other PTX"


def _own_targets(description: Description, common: set[Subtarget], which: str) -> Iterator[Finding]:
    targets = Targets.where(description, lambda each: each not in common)
    shared_names, shared_versions = {each.name for each in common}, {each.ptx for each in common}
    lone = [each for versions in targets.allowed.values() for each in versions]
    names = {
        each.name
        if each.name not in shared_names
        else (f"{each.name} with " if each.ptx in shared_versions else "")
        + f"PTX {ptx_version_text(each.ptx)}": None
        for each in lone
    }
    if names:
        notes = (note("witnesses are compared only on the targets that both have"),)
        yield Finding(
            "processors",
            which,
            f"only the {which} description has {', '.join(names)}",
            description.span,
            notes,
        )


def diff(
    old: Description,
    new: Description,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
) -> Report:
    descriptions = old, new = compilable(old), compilable(new)
    changes = Changes(old, new)
    pairs, roots = changes.pairs, changes.roots
    found = [
        *_own_targets(old, {each[0] for each in pairs}, "old"),
        *_own_targets(new, {each[1] for each in pairs}, "new"),
    ]
    gathered = [gather(description, roots, only) for description in descriptions]
    found += [each for _, unreadable in gathered for each in unreadable]
    order = {root: at for at, root in enumerate(roots)}
    subjects = [
        (side, each)
        for side, (own, _) in enumerate(gathered)
        for each in own
        if changes.suspects(each) and (side or not changes.is_kept(each, side))
    ]
    subjects.sort(key=lambda each: order[each[1].root])
    parts = shares(subjects, lambda each: each[1].root, _SHARE)
    job = _Job(descriptions, changes)
    done = list(progress(in_parallel(job, parts, jobs), "Comparing", len(parts)))
    found += [each for faults, _ in done for each in faults]
    return Report(found, sum(count for _, count in done))
