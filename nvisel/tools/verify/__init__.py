"""The verifier: a description in; a witness for each pattern, and what ptxas and llc make of them, out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import attrs

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import error
from nvisel.select.targets import Targets, meets
from nvisel.target.description import Description
from nvisel.tools.choices import compilable
from nvisel.tools.findings import Check, Finding
from nvisel.tools.verify.assembly import Assembly
from nvisel.tools.verify.edges import Edges, find_edges
from nvisel.tools.verify.llc import Llc, LlcComparison
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.model import Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.search import Found, Search
from nvisel.tools.witness.subjects import Subject, gather, stand_in_roots
from nvisel.tools.workers import in_parallel, progress, shares

CHECKS = {
    "invalid": Check("error", "a pattern that cannot be read, so cannot be verified"),
    "rejected": Check("error", "PTX that the description allows and ptxas rejects"),
    "refused": Check("warning", "a target that ptxas accepts and the description refuses"),
    "unwitnessed": Check("warning", "a pattern or stand-in for which no witness was found"),
    "differs": Check("error", "with --llc: other opcodes or PTX than llc's"),
    "unguarded": Check("error", "with --llc: an instruction that llc emits where its Requires fails"),
}
_SHARE = 256
"""Subjects to a job: enough for starting ptxas to cost little, and few enough to keep all cores busy."""


@attrs.define
class Verification:
    subjects: list[Subject] = attrs.Factory(list)
    witnesses: list[Witness | None] = attrs.Factory(list)
    """One for each subject."""
    findings: list[Finding] = attrs.Factory(list)
    assembled: int = 0
    """Pairs of a witness and a target on which ptxas gave a verdict."""
    unchecked: Counter[str] = attrs.Factory(Counter)
    """Those on which it could not, by processor."""
    compared: int = 0


@attrs.frozen
class _Job:
    description: Description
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
            self._edges[key] = find_edges(Targets.where(self.description, meets(requires)), self._is_known)
        return self._edges[key]

    def __call__(self, subjects: Sequence[Subject]) -> Verification:
        compiler = Compiler(self.description)
        search = Search(compiler, lambda target: self._is_known(target.name))
        finds = {each.subject: each for each in search.find(subjects)}
        share = Verification(findings=[*search.unwitnessed().values()])
        if self.ptxas:
            assembly = Assembly(self.ptxas, compiler)
            sound = set(assembly.sound([*finds.values()]))
            faulty = [each for each in finds.values() if each not in sound]
            finds |= {each.subject: each for each in search.improve(faulty, assembly.sound)}
            share.findings += assembly.faults({each: self._edges_of(each) for each in finds.values()})
            share.assembled, share.unchecked = assembly.checked, assembly.unchecked
        if self.llc:
            comparison = LlcComparison(self.llc, compiler, self._edges_of)
            share.findings += comparison.faults([*finds.values()])
            share.compared = comparison.compared
        share.witnesses = [finds[each].witness if each in finds else None for each in subjects]
        return share


def verify(
    description: Description,
    ptxas: Ptxas | None,
    llc: Llc | None = None,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    roots: Sequence[str] | None = None,
) -> Verification:
    description = compilable(description)
    is_whole = roots is None
    roots = (
        list(dict.fromkeys([*description.roots, *stand_in_roots(description)])) if roots is None else roots
    )
    subjects, unreadable = gather(description, roots, only)
    if is_whole and only and not subjects and not unreadable:
        raise error(f"no intrinsic, node or instruction matches '{only.pattern}'")
    report = Verification(subjects, findings=unreadable)
    parts = shares(subjects, lambda each: each.root, _SHARE)
    for share in progress(in_parallel(_Job(description, ptxas, llc), parts, jobs), "Verifying", len(parts)):
        report.witnesses += share.witnesses
        report.findings += share.findings
        report.assembled += share.assembled
        report.unchecked += share.unchecked
        report.compared += share.compared
    return report
