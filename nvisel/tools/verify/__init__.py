"""The verifier: a description in; a witness for each pattern, and what ptxas and llc make of them, out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import attrs

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import error
from nvisel.target.description import Description
from nvisel.tools.findings import WorkerFinding
from nvisel.tools.verify.assembly import Assembly
from nvisel.tools.verify.edges import Edges, find_edges
from nvisel.tools.verify.findings import Finding
from nvisel.tools.verify.llc import Comparison, Llc
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.model import Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.search import Found, Search
from nvisel.tools.witness.subjects import Subject, compilable, gather, stand_in_roots
from nvisel.tools.workers import Progress, in_parallel, shares

_SHARE = 256
"""Subjects to a job: enough for starting ptxas to cost little, and few enough to keep all cores busy."""


@attrs.define
class _Share:
    """What a worker sends back."""

    witnesses: dict[int, Witness] = attrs.Factory(dict)
    faults: list[WorkerFinding] = attrs.Factory(list)
    assembled: int = 0
    unchecked: Counter[str] = attrs.Factory(Counter)
    compared: int = 0


@attrs.frozen
class Report:
    witnesses: dict[Subject, Witness | None]
    findings: list[Finding]
    assembled: int
    """Pairs of a witness and a target on which ptxas gave a verdict."""
    unchecked: Counter[str]
    """Those on which it could not, by processor."""
    compared: int


@attrs.frozen
class _Job:
    description: Description
    subjects: Sequence[Subject]
    ptxas: Ptxas | None
    llc: Llc | None
    _edges: dict[tuple[str, ...], Edges] = attrs.Factory(dict)

    def _is_known(self, processor: str) -> bool:
        return not self.ptxas or self.ptxas.knows(processor)

    def _edges_of(self, found: Found) -> Edges:
        requires: Sequence[Snippet]
        if found.subject.pattern:
            requires = found.subject.pattern.requires
        else:
            instructions = filter(None, map(self.description.instruction, found.opcodes))
            requires = [predicate for each in instructions for predicate in each.requires]
        key = tuple([each.code for each in requires])
        if key not in self._edges:
            self._edges[key] = find_edges(self.description, requires, self._is_known)
        return self._edges[key]

    def __call__(self, indices: Sequence[int]) -> _Share:
        index_of = {self.subjects[index]: index for index in indices}
        compiler, share = Compiler(self.description), _Share()
        search = Search(compiler, lambda target: self._is_known(target.name))
        finds = {index_of[each.subject]: each for each in search.find(index_of)}
        for subject, reason in search.reasons.items():
            share.faults.append(
                WorkerFinding("unwitnessed", index_of[subject], f"no witness for {subject.name}: {reason}")
            )
        if self.ptxas:
            assembly = Assembly(self.ptxas, compiler, self._edges_of)
            sound = {each.subject for each in assembly.sound([*finds.values()])}
            faulty = [each for each in finds.values() if each.subject not in sound]
            finds |= {index_of[each.subject]: each for each in search.improve(faulty, assembly.sound)}
            share.faults += assembly.faults(finds)
            share.assembled, share.unchecked = assembly.checked, assembly.unchecked
        if self.llc:
            comparison = Comparison(self.llc, compiler, self._edges_of)
            share.faults += comparison.faults(finds)
            share.compared = comparison.compared
        share.witnesses = {index: each.witness for index, each in finds.items()}
        return share


def verify(
    description: Description,
    ptxas: Ptxas | None,
    llc: Llc | None = None,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    progress: Progress = lambda items, title, total: items,
) -> Report:
    description = compilable(description)
    subjects, problems = gather(
        description, dict.fromkeys([*description.roots, *stand_in_roots(description)]), only
    )
    if only and not subjects and not problems:
        raise error(f"no intrinsic, node or instruction matches '{only.pattern}'")
    findings = [*map(Finding.unreadable, problems)]
    parts = shares([each.root for each in subjects], _SHARE)
    done = list(
        progress(in_parallel(_Job(description, subjects, ptxas, llc), parts, jobs), "Verifying", len(parts))
    )
    witnesses = {index: witness for share in done for index, witness in share.witnesses.items()}
    findings += [
        Finding.from_fault(each, subjects[each.subject], description)
        for share in done
        for each in share.faults
    ]
    return Report(
        {subject: witnesses.get(index) for index, subject in enumerate(subjects)},
        findings,
        sum(share.assembled for share in done),
        sum((share.unchecked for share in done), Counter()),
        sum(share.compared for share in done),
    )
