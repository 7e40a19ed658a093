"""A change in; what it did out: what is newly wrong, what compiles differently, and what went unchecked.

Other PTX for the same IR is an error unless something accounts for it: a proof, equal results on the CPU, a
fault in the old PTX, or a test that comes with the change. Only a proof, or equal results of integer
arithmetic, makes it checked.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import attrs

from nvisel.diagnostics import Source, note
from nvisel.tools import diff, lint
from nvisel.tools.check.evidence import Assembled, Run, assemble, run_both
from nvisel.tools.check.proofs import Proofs, prove_change
from nvisel.tools.check.tests import Suite, Tested, run_tests
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.comparison import Difference, Witnessed, compare
from nvisel.tools.findings import Check, Finding
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.comparing import instruction_lines, is_integer_arithmetic, opcode_of, readable
from nvisel.tools.witness.model import Output, Refusal, Witness

_TOLERATED = ("tie", "unguarded")
"""Of lint's checks. What they find does harm only if it changes some PTX, and then that is reported."""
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
    "skipped": Check("note", "large tests that did not run, where no PTX changed"),
    "fixed": Check("note", "a fault that is gone"),
}


@attrs.frozen
class Report:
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
    tested: Tested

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
        for header, complaints in new.items():
            if complaints and not old.get(header):
                what = opcode_of(complaints[0].line) or finding.subject
                return "rejected", f"ptxas rejects '{what}' on {header}: {complaints[0].message}"
        names = [name for _, name in difference.winners]
        if not self.proofs.refuted.keys().isdisjoint(names):
            return "refuted", ""
        doubt = next((self.proofs.doubts[name] for name in names if name in self.proofs.doubts), "")
        is_proved = difference.is_by_patterns and not doubt
        doubt = f"not proved: {doubt or 'the difference is not that of a pattern'}"
        if isinstance(difference.old, Output):
            is_meant = bool(was_rejected) or difference.root in self.proofs.mended_roots
            is_meant |= self.tested.vouches_for(difference)
            agrees = bool(run and run.agrees)
            if not (is_meant or is_proved or agrees):
                return "changed", f"{doubt}; if this is meant, add or update a test that expects it"
            if not is_meant and _length(difference.new) > _length(difference.old):
                return "longer", "if this is meant, add or update a test that expects it"
            is_proved |= agrees and all(map(is_integer_arithmetic, (*finding.sides[0], *finding.sides[1])))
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
        if rejection:
            return "fixed", f"ptxas said of its PTX: {rejection}"
        if root.startswith("llvm.") and not new.intrinsic(root):
            return "unmodelled", "the intrinsic is gone, and whether old IR is upgraded is decided in C++"
        if root not in new.roots and any(self.changes.unseen_code(True)):
            return "unmodelled", "no pattern selects it, and the C++ that may do so changed"
        return ("lost", "") if was_read else ("unassembled", "no ptxas could say whether its PTX was valid")


def _length(output: Output) -> int:
    """Moves cost nothing once ptxas has been over them."""
    return sum(opcode_of(each)[:4] not in ("", "mov.") for each in readable(instruction_lines(output.ptx)))


def _is_wrong(findings: Sequence[Finding]) -> bool:
    return any(CHECKS[each.check].severity == "error" for each in findings)


def check(
    changes: Changes,
    ptxas: Ptxas | None,
    suite: Suite | None = None,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    own: Mapping[str, Witness] = {},
    meanings: Sequence[Source] = (),
) -> Report:
    findings = [each for each in changes.new_lint(CHECKS) if not only or only.search(each.message)]
    comparison = compare(changes, only, jobs, ptxas, own)
    differences = comparison.differences
    proofs = prove_change(changes, comparison, only, jobs, meanings)
    changed = changes.records(1, only)
    for name in proofs.proved & comparison.unwitnessed.keys():
        if set(changed[name].first.result.opcodes).isdisjoint(changes.instructions):
            del comparison.unwitnessed[name]  # It is right, and gives ptxas nothing new to judge.
    findings += [*diff.beside_differences(changes, comparison), *proofs.findings]
    assembled = assemble(differences, ptxas, jobs) if ptxas else {}
    judge = _Judge(changes, assembled, run_both(differences, jobs), proofs, Tested())
    if suite:
        is_wrong = _is_wrong(
            [
                *findings,
                *proofs.refuted.values(),
                *(each for each in map(judge, differences) if each.check not in ("changed", "longer")),
            ]
        )
        judge = attrs.evolve(judge, tested=run_tests(suite, changes, comparison, is_wrong))
    judged = {each: judge(each) for each in differences}
    sides = {name: found.sides for each, found in judged.items() for _, name in each.winners}
    findings += [
        attrs.evolve(each, sides=sides.get(name, each.sides)) for name, each in proofs.refuted.items()
    ]
    findings += [each for each in judged.values() if each.check != "refuted"]
    wrong = proofs.refuted.keys() | {
        name for each, found in judged.items() if _is_wrong([found]) for _, name in each.winners
    }
    counts = {
        "patterns_changed": len(changed),
        "witnesses_compared": comparison.compared,
        "patterns_proved": len(proofs.proved),
        "tests_run": judge.tested.count,
    }
    untested = judge.tested.unreached if suite else comparison.witnessed
    return Report(
        [*findings, *judge.tested.findings], counts, [each for each in untested if each.record not in wrong]
    )
