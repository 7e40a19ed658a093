"""A change and what it compiles differently in; the patterns that it makes provably right or wrong out.

A pattern is put to the prover only if a witness cannot speak for it: its PTX is new, its C++ changed, or it
has no witness.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

import attrs

from nvisel.diagnostics import Source
from nvisel.target.inventory import PatternRecord, pattern_records
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.comparison import Comparison, Difference, places_of
from nvisel.tools.findings import Finding, label
from nvisel.tools.prove import Proof, has_solver, prove
from nvisel.tools.witness.model import Output


@attrs.define
class Proofs:
    findings: list[Finding] = attrs.Factory(list)
    proved: set[str] = attrs.Factory(set)
    refuted: dict[str, Finding] = attrs.Factory(dict)
    """By the record of the new description, like `proved`."""
    doubts: dict[str, str] = attrs.Factory(dict)
    """Why each other one is neither."""
    mended_roots: set[str] = attrs.Factory(set)
    """Those of the refutations that are gone."""


def _has_new_conditions(changes: Changes, record: PatternRecord) -> bool:
    """Whether it has C++ or a test of memory that no old pattern of its root had."""
    contents = (changes.counterparts(*each, 1) for each in record.written)
    return any(
        others and all(own.conditions != each.conditions for each in others) for own, others in contents
    )


def _refutations(proofs: dict[str, Proof]) -> Iterator[tuple[str, Proof, Finding]]:
    for name, proof in proofs.items():
        if proof.judgement.verdict == "refuted" and (finding := proof.finding()):
            yield name, proof, finding


def prove_change(
    changes: Changes,
    roots: Sequence[str],
    comparison: Comparison,
    rejected: Collection[Difference],
    only: re.Pattern[str] | None,
    jobs: int | None,
    meanings: Sequence[Source],
    is_rough: bool,
) -> Proofs:
    """What ptxas has `rejected` needs no proof. A rough comparison proves only what replaces other PTX."""
    old, new = changes.descriptions
    witnessed = {each.record for each in comparison.witnessed}
    winners = {name: root for each in comparison.differences for root, name in each.winners}
    changed = changes.records(1, only, {*roots, *winners.values()})
    unsettled = {
        name
        for name, each in changes.records(1, only, roots).items()
        if name in comparison.unwitnessed or (name in witnessed and _has_new_conditions(changes, each))
    }
    open_ones = [name for each in comparison.differences if each not in rejected for _, name in each.winners]
    result = Proofs()
    if is_rough:
        untried, unsettled = open_ones, set()
        pairs = [each for each in comparison.differences if isinstance(each.old, Output)]
        open_ones = [name for each in pairs if each not in rejected for _, name in each.winners]
        result.doubts = dict.fromkeys({*untried} - {*open_ones}, "it was not tried")
    everything = pattern_records(new, {*roots, *winners.values()})
    wanted = {name: everything[name] for name in (*open_ones, *sorted(unsettled))}
    proofs = prove(new, wanted, jobs, meanings) if wanted and has_solver() else {}
    for name, record in wanted.items():
        verdict, reason, *_ = proofs[name].judgement if proofs else ("", "z3 is not installed")
        if verdict in ("proved", "refuted"):
            result.proved.update([name] if verdict == "proved" else [])
            continue
        result.doubts[name] = reason = str(reason).removeprefix("not modelled: ")
        if name in unsettled and name in witnessed and name not in winners:
            message = f"the conditions of {label(record.first)} changed, and it is not proved: {reason}"
            finding = Finding.of("unproved", record.first, message)
            result.findings.append(changes.edits.placed(finding, places_of(changes, 1, record.first)))
    touched = {root for each in wanted.values() for root, _ in each.written}
    touched |= {each.root for each in comparison.differences}
    # An old fault is known to be gone only if all that replaces it is proved.
    unsure = {each.root for each in rejected} | {everything[name].written[0][0] for name in result.doubts}
    faulty = {proof.root for _, proof, _ in _refutations(proofs)}
    replaced = changes.records(0, only, sorted(faulty if is_rough else touched - unsure | faulty))
    before = prove(old, replaced, jobs, meanings) if replaced and has_solver() else {}
    known: dict[tuple[str, str], list[Finding]] = {}
    for _, proof, finding in _refutations(before):
        known.setdefault((proof.root, finding.cause), []).append(finding)
    for name, proof, finding in _refutations(proofs):
        if name in changed and known.get((proof.root, finding.cause)):
            known[proof.root, finding.cause].pop()
            result.doubts[name] = f"it is refuted, as it was before: {finding.message}"
        else:
            finding = attrs.evolve(finding, message=f"{finding.subject} is wrong: {finding.message}")
            result.refuted[name] = changes.edits.placed(finding, places_of(changes, 1, proof.pattern))
    for (root, _), findings in known.items():
        if findings and root not in unsure | faulty:
            result.findings += [each.as_fixed() for each in findings]
            result.mended_roots.add(root)
    return result
