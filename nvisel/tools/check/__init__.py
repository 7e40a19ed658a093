"""A change in; what it did out: what is newly wrong, what compiles differently, and what went unchecked.

Other PTX for the same IR is an error unless something accounts for it: a proof, equal results on the CPU, a
fault in the old PTX, or a test that comes with the change. Only a proof, or equal results of integer
arithmetic, makes it checked.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import attrs

from nvisel.diagnostics import Source, note
from nvisel.target.inventory import PatternRecord
from nvisel.tools import diff, lint
from nvisel.tools.check.evidence import Assembled, Run, assemble, run_both
from nvisel.tools.check.proofs import Proofs, prove_change
from nvisel.tools.check.rounds import Rounds
from nvisel.tools.check.targets import missing_guards, new_targets
from nvisel.tools.check.tests import Suite, Tests
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.comparison import Comparison, Difference, Witnessed, compare
from nvisel.tools.diff.records import is_anonymous
from nvisel.tools.findings import Check, Finding
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.comparing import instruction_lines, is_integer_arithmetic, opcode_of, readable
from nvisel.tools.witness.model import Output, Refusal, Witness

_TOLERATED = ("tie", "unguarded")
"""Of lint's checks. What they find does harm only if it changes some PTX, and then that is reported."""
_SHARED = re.compile(r"(ldu?|st)\.(?!param)|atom|red|fence|membar|bar|mbarrier|shfl|vote|match|cp\.|cvta")
"""One thread's results say nothing of an ordering, a scope or an address space."""
_ADVICE = "if this is meant, add or update a test that expects it"
CHECKS = {
    **{
        name: Check(
            "warning" if name in (*_TOLERATED, "unchecked") else "error",
            each.summary,
            is_gap=name == "unchecked",
        )
        for name, each in lint.CHECKS.items()
        if each.is_default or name in _TOLERATED
    },
    "rejected": Check("error", "ptxas rejects PTX that is new"),
    "refuted": Check("error", "a pattern's PTX does not mean what its DAG means"),
    "lost": Check("error", "IR no longer compiles, although ptxas took its PTX"),
    "changed": Check("error", "IR compiles to other PTX, and no proof or test of the change accounts for it"),
    "longer": Check("error", "IR compiles to more instructions, and no test of the change expects them"),
    "test": Check("error", "a test now fails"),
    "untested": Check("warning", "a changed pattern that no test selects"),
    "unproved": Check("warning", "new PTX or new conditions that could not be proved right", is_gap=True),
    "unassembled": Check("warning", "new PTX that ptxas could not judge", is_gap=True),
    "unrun": Check("warning", "a test that could not tell", is_gap=True),
    **diff.GAPS,
    "processors": diff.CHECKS["processors"],
    "ptx": Check("note", "IR compiles to other PTX, which is right"),
    "gained": Check("note", "IR now compiles, or there is a new target"),
    "skipped": Check("note", "work that was left out, and could not have changed the verdict"),
    "fixed": Check("note", "a fault that is gone"),
}


@attrs.frozen
class Judged:
    findings: list[Finding]
    counts: dict[str, int]
    untested: list[Witnessed]
    """The changed patterns that no test selected, and that are not known to be wrong."""


@attrs.frozen
class _Judge:
    changes: Changes
    assembled: Mapping[Difference, Assembled]
    runs: Mapping[Difference, Run]
    proofs: Proofs
    tests: Tests | None
    has_unmodelled_code: bool

    def __call__(self, difference: Difference) -> Finding:
        finding, assembled = diff.describe(difference, self.changes), self.assembled.get(difference)
        run = self.runs.get(difference)
        check, why = self._verdict(difference, finding, assembled, run)
        said = [note(why)] if why else []
        if run and check != "fixed":
            said.append(note(run.account if run.agrees is not None else f"not run on the CPU: {run.account}"))
        if check == "rejected":
            said[0] = note(finding.message)
            finding = attrs.evolve(finding, message=why, cause=re.sub(r"'[^']*'| on sm_.*?:", "", why))
        cause = why if check == "unproved" else finding.cause
        return attrs.evolve(finding, check=check, notes=(*said, *finding.notes), cause=cause)

    def _verdict(
        self, difference: Difference, finding: Finding, assembled: Assembled | None, run: Run | None
    ) -> tuple[str, str]:
        """The check that a difference comes under, and why."""
        old, new, _ = assembled or ({}, {}, False)
        was_rejected = next((own[0].message for own in old.values() if own), "")
        if finding.check == "unmodelled":
            return finding.check, ""
        if isinstance(difference.new, Refusal):
            return self._loss(difference, was_rejected if all(old.values()) else "", bool(old))
        if assembled and assembled.rejection:
            header, complaint = assembled.rejection
            what = opcode_of(complaint.line) or finding.subject
            return "rejected", f"ptxas rejects '{what}' on {header}: {complaint.message}"
        names = [name for _, name in difference.winners]
        if not self.proofs.refuted.keys().isdisjoint(names):
            return "refuted", ""
        doubt = next((self.proofs.doubts[name] for name in names if name in self.proofs.doubts), "")
        is_proved = difference.is_by_patterns and not doubt
        doubt = f"not proved: {doubt or 'the difference is not that of a pattern'}"
        if isinstance(difference.old, Output):
            is_meant = any(own and not new.get(header) for header, own in old.items())
            is_meant |= difference.root in self.proofs.mended_roots
            is_meant |= bool(self.tests and self.tests.vouch_for(difference))
            lines = (*finding.sides[0], *finding.sides[1])
            agrees = bool(run and run.agrees) and not any(map(_SHARED.match, map(opcode_of, lines)))
            if not (is_meant or is_proved or agrees):
                return "changed", f"{doubt}; {_ADVICE}"
            if not is_meant and _length(difference.new) > _length(difference.old):
                return "longer", _ADVICE
            if not is_meant and difference.is_narrower:
                return "changed", f"its pattern has lost targets on which ptxas took its PTX; {_ADVICE}"
            is_proved |= agrees and all(map(is_integer_arithmetic, lines))
        elif difference.is_wider:
            is_proved = True  # Only its targets are new, and those are for ptxas to judge.
        if not is_proved:
            return "unproved", doubt
        if not assembled or not assembled.is_judged:
            return (
                "unassembled",
                "this ptxas has none of these processors" if assembled else "there is no ptxas",
            )
        if was_rejected and not any(new.values()):
            return "fixed", f"ptxas said of the old PTX: {was_rejected}"
        return finding.check, ""

    def _loss(self, difference: Difference, rejection: str, was_read: bool) -> tuple[str, str]:
        new, root = self.changes.descriptions[1], difference.root
        if rejection and root in new.roots and not re.search("requires|support|target", rejection):
            return "unassembled", f"ptxas cannot judge its targets, as it says of any: {rejection}"
        if rejection:
            return "fixed", f"ptxas said of its PTX: {rejection}"
        if root.startswith("llvm.") and not new.intrinsic(root):
            return "unmodelled", "the intrinsic is gone, and whether old IR is upgraded is decided in C++"
        if root not in new.roots and self.has_unmodelled_code:
            return "unmodelled", "no pattern selects it, and the C++ that may do so changed"
        return ("lost", "") if was_read else ("unassembled", "no ptxas could say whether its PTX was valid")


def _length(output: Output) -> int:
    """Moves cost nothing once ptxas has been over them."""
    return sum(opcode_of(each)[:4] not in ("", "mov.") for each in readable(instruction_lines(output.ptx)))


def _errors(findings: Iterable[Finding]) -> list[Finding]:
    return [each for each in findings if CHECKS[each.check].severity == "error"]


@attrs.define
class _Checker:
    """Takes some roots at a time, and gathers what it finds."""

    changes: Changes
    ptxas: Ptxas | None
    tests: Tests | None
    only: re.Pattern[str] | None
    jobs: int | None
    meanings: Sequence[Source]
    comparison: Comparison = attrs.Factory(Comparison)
    changed: set[str] = attrs.Factory(set)
    """The records of patterns, like `proved` and `wrong`."""
    proved: set[str] = attrs.Factory(set)
    wrong: set[str] = attrs.Factory(set)

    def lint(self, roots: Sequence[str], instructions: Collection[str] = ()) -> list[Finding]:
        found = self.changes.new_lint(CHECKS, roots, instructions)
        return [each for each in found if not self.only or self.only.search(each.message)]

    def _unwitnessed(self, comparison: Comparison, changed: Mapping[str, PatternRecord]) -> Iterator[Finding]:
        """A proved pattern needs no witness, unless it gives ptxas something new to judge."""
        changes = self.changes
        for name, finding in comparison.unwitnessed.items():
            written = changed[name].written if name in changed and name in self.proved else []
            if not written or any(
                changes.widening(root, each)
                or any(
                    opcode in changes.instructions or is_anonymous(opcode) for opcode in each.result.opcodes
                )
                for root, each in written
            ):
                yield changes.edits.placed(finding)

    def compare(
        self, roots: Sequence[str], own: Mapping[str, Witness] = {}, is_rough: bool = False
    ) -> list[Finding]:
        changes, ptxas, jobs = self.changes, self.ptxas, self.jobs
        comparison = compare(changes, roots, self.only, jobs, ptxas, own, is_rough)
        differences, changed = comparison.differences, changes.records(1, self.only, roots)
        sides = [(each.old, each.new, each.edges) for each in differences]
        assembled = dict(zip(differences, assemble(sides, ptxas, jobs), strict=True)) if ptxas else {}
        rejected = {each for each, found in assembled.items() if found.rejection}
        named = {each.about.subject for each in rejected}  # Their other targets would add nothing.
        differences[:] = [e for e in differences if e in rejected or e.about.subject not in named]
        proofs = prove_change(changes, roots, comparison, rejected, self.only, jobs, self.meanings, is_rough)
        runs = run_both([each for each in differences if each not in rejected], jobs)
        judge = _Judge(changes, assembled, runs, proofs, self.tests, bool(changes.unmodelled_code()))
        judged = {each: judge(each) for each in differences}
        self.comparison.add(comparison)
        self.changed |= changed.keys()
        self.proved |= proofs.proved
        self.wrong |= proofs.refuted.keys()
        self.wrong |= {name for each, found in judged.items() if _errors([found]) for _, name in each.winners}
        shown = {name: found.sides for each, found in judged.items() for _, name in each.winners}
        unshown = [each for each in comparison.widened if each.about.subject not in named]
        return [
            *self._unwitnessed(comparison, changed),
            *proofs.findings,
            *(attrs.evolve(each, sides=shown.get(name, each.sides)) for name, each in proofs.refuted.items()),
            *(each for each in judged.values() if each.check != "refuted"),
            *(map(changes.edits.placed, missing_guards(unshown, ptxas, jobs)) if ptxas else ()),
        ]

    def unshown(self) -> Iterator[Finding]:
        """Other PTX that no witness shows is an error, unless the change comes with tests."""
        for finding in diff.unshown(self.changes, self.comparison):
            if finding.check == "ptx":
                check = "unproved" if self.tests and self.tests.edited else "changed"
                why = "no witness shows it" + ("" if check == "unproved" else f"; {_ADVICE}")
                finding = attrs.evolve(finding, check=check, notes=(note(why), *finding.notes))
            yield finding


def check(
    changes: Changes,
    ptxas: Ptxas | None,
    suite: Suite | None = None,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    own: Mapping[str, Witness] = {},
    meanings: Sequence[Source] = (),
    stops_early: bool = False,
) -> Judged:
    """If it `stops_early`, a line that is known to be wrong is not followed to all that it reaches."""
    tests = Tests(suite) if suite else None
    checker, rounds = _Checker(changes, ptxas, tests, only, jobs, meanings), Rounds(changes, stops_early)
    findings = [*diff.without_witnesses(changes), *new_targets(changes, ptxas)]
    findings += checker.compare([], own) if own else []
    for roots in rounds.until(lambda: _errors(findings)):
        findings.extend([*checker.lint(roots), *checker.compare(roots, is_rough=rounds.is_rough)])
    findings += [*changes.unmodelled_code(), *rounds.left_out()]
    if rounds.is_complete:
        findings += [*checker.lint([], changes.instructions), *(() if only else checker.unshown())]
    untested = checker.comparison.witnessed
    if tests:
        untested = tests.run_others(changes, checker.comparison, bool(_errors(findings)))
        findings += tests.findings
    counts = {
        "patterns_changed": len(checker.changed),
        "witnesses_compared": checker.comparison.compared,
        "patterns_proved": len(checker.proved),
        "tests_run": len(tests.results) if tests else 0,
    }
    return Judged(findings, counts, [each for each in untested if each.record not in checker.wrong])
