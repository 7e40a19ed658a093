"""An exercise and an answer in; a mark out.

An answer passes if every pattern that it adds is right, and the exercise's functions then meet their goals.
All else is the teacher's: the built-in target, the given records, and what each intrinsic means.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from nvisel.course.exercise import Exercise, Goal, flags_of
from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, Source, Span, error, note
from nvisel.files import Files
from nvisel.ir.reader import read_module
from nvisel.nvptx import abi
from nvisel.pipeline import compile_module
from nvisel.ptx.reader import read_ptx
from nvisel.ptx.syntax import Instruction, flattened
from nvisel.target.description import Description
from nvisel.target.extending import Extender
from nvisel.target.loading import builtin_target
from nvisel.target.model import COMMUTED, Pattern
from nvisel.target.store.frozen import Entry
from nvisel.tools import lint
from nvisel.tools.findings import by_line
from nvisel.tools.prove import Proof, has_solver
from nvisel.tools.prove.judge import Judge
from nvisel.tools.prove.statements import Statements, read_comments

Verdict = Literal["passed", "invalid", "wrong", "unchecked", "unfinished", "missing"]
METHODS = {
    "proved": "proved right for every input",
    "tested": "tested on edge and random values, not proved",
}
_CHECKS = {"shadowed", *(name for name, each in lint.CHECKS.items() if each.severity == "error")}
_MOST_PATTERNS = 200
_PLUMBING = ("ld.param", "st.param", "ret")
"""What every function needs, and no goal counts."""


@frozen
class Mark:
    verdict: Verdict
    method: str = ""
    """A key of METHODS, if the patterns were looked at."""
    reason: str = ""
    """The first fault, on one line."""
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def summary(self) -> str:
        if self.verdict == "passed":
            return f"every goal is met, and every pattern is {METHODS[self.method]}"
        return self.reason

    def as_json(self) -> dict[str, object]:
        said = {"verdict": self.verdict, "method": self.method or None, "summary": self.summary}
        return {**said, "diagnostics": [each.as_json() for each in self.diagnostics]}


class _Confined(Files):
    """An answer cannot include other files, such as the model answer or a neighbour's."""

    def exists(self, path: str) -> bool:
        is_built_in = os.path.dirname(path) == os.path.dirname(builtin_target()) and os.path.isfile(path)
        return is_built_in or self._unsaved_text(path) is not None


def _mnemonics(exercise: Exercise, goal: Goal, description: Description) -> list[str]:
    module = read_module(exercise.input)
    symbol = abi.symbol(module.functions[goal.function])
    ptx = compile_module(module, description, goal.options, only=[goal.function]).ptx()
    body = read_ptx(Source("<PTX>", ptx)).functions[symbol].body
    assert body
    names = [each.opcode for each in flattened(body.statements) if isinstance(each, Instruction)]
    return [name for name in names if not name.startswith(_PLUMBING)]


def _unmet(exercise: Exercise, goal: Goal, description: Description) -> Iterator[Diagnostic]:
    subject = " with ".join(filter(None, [f"@{goal.function}", flags_of(goal.options)]))
    try:
        names = _mnemonics(exercise, goal, description)
    except NviselError as problem:
        yield problem.diagnostic._replace(message=f"{subject}: {problem.diagnostic.message}")
        return

    def has(start: str) -> bool:
        return any(f"{name}.".startswith(f"{start}.") for name in names)

    faults = [f"must use {goal.uses}"] if goal.uses and not has(goal.uses) else []
    faults += [f"must not use {goal.avoids}"] if goal.avoids and has(goal.avoids) else []
    if goal.at_most is not None and len(names) > goal.at_most:
        faults.append(f"takes {len(names)} instructions, and {goal.at_most} will do")
    span = read_module(exercise.input).functions[goal.function].span
    for fault in faults[:1]:
        yield error(f"{subject} {fault}", span, [note(f"it has {', '.join(names) or 'none'}")]).diagnostic


def _fault(proof: Proof) -> Diagnostic:
    """The error for a failed proof, at the answer's own line even if a built-in multiclass made it."""
    judgement, finding = proof.judgement, proof.finding()
    assert finding
    inputs = ", ".join(f"{name} = {value}" for name, value in judgement.inputs)
    lead = "this pattern cannot be checked: " if judgement.verdict == "unmodelled" else ""
    message = lead + (f"with {inputs}, " if inputs else "") + judgement.reason
    return error(message, proof.places[-1] if _is_built_in(proof) else finding.span, finding.notes).diagnostic


def _is_built_in(proof: Proof) -> bool:
    return os.path.dirname(proof.pattern.span.source.name) == os.path.dirname(builtin_target())


def _own_records(base: Description, description: Description) -> dict[str, Entry]:
    """The records that the answer adds. It may not add processors or features."""
    records, given = description.catalog.records, set(base.catalog.records.tables.records)
    names = set(records.tables.records)
    if not given <= names:  # Something such as `!instances` has had every record numbered anew.
        given = {name for name in given if not name.startswith("anonymous_")}
    last_given = records[description.instruction_names[len(base.instruction_names) - 1]].id
    own = {name: records[name] for name in sorted(names - given) if records[name].id > last_given}
    for record in own.values():
        if record.kind in ("Processor", "SubtargetFeature"):
            raise error(f"an answer cannot define a {record.kind}", record.span)
    return own


def _once_a_line(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    lines: dict[object, Diagnostic] = {}
    for each in diagnostics:
        lines.setdefault(str(each.span or each.message), each)
    return list(lines.values())


class Marker:
    """Marks any number of answers, and reads the built-in target once."""

    def __init__(self, with_solver: bool = True) -> None:
        self._extender = Extender(builtin_target(), (), _Confined())
        self._judge: type[Judge] = Judge
        if with_solver and has_solver():
            from nvisel.tools.prove.solving import Prover

            self._judge = Prover

    def mark(self, exercise: Exercise, answer: Source) -> Mark:
        given = {exercise.given.name: exercise.given.text}
        base = self._extender.load(given)
        statements = Statements(read_comments(base.td_sources))
        try:
            description = self._extender.load(given | {answer.name: answer.text})
            return self._marked(exercise, description, _own_records(base, description), statements)
        except NviselError as problem:
            verdict: Verdict = "unchecked" if isinstance(problem, NotModelledError) else "invalid"
            return Mark(verdict, "", problem.diagnostic.message, (problem.diagnostic,))

    def _proofs(
        self, description: Description, statements: Statements, patterns: list[tuple[str, Pattern]]
    ) -> Iterator[Proof]:
        """One refutation is enough for all the patterns that a line makes."""
        judge, refuted = self._judge(description, statements), set[Span]()
        for root, pattern in patterns:
            if pattern.span not in refuted:
                yield (proof := Proof(root, pattern, judge(pattern, root)))
                if proof.judgement.verdict == "refuted":
                    refuted.add(pattern.span)

    def _marked(
        self, exercise: Exercise, description: Description, own: dict[str, Entry], statements: Statements
    ) -> Mark:
        listed = description.catalog.records.tables.roots
        added = {root: new for root, names in listed.items() if (new := own.keys() & names)}
        if (count := sum(map(len, added.values()))) > _MOST_PATTERNS:
            raise error(f"the answer has {count} patterns, and the limit is {_MOST_PATTERNS}")
        linter = lint.Linter(description)
        findings = [each for root in added for each in linter.root(root) if each.check in _CHECKS]
        linted = [group.diagnostic for group in by_line(findings, lint.CHECKS)]
        if errors := [each for each in linted if each.severity == "error"]:
            return Mark("invalid", "", errors[0].message, tuple(errors))
        # Commuted forms follow from the written one, unless it is the answer that says what commutes.
        has_own_nodes = any(each.kind in ("SDNode", "Intrinsic") for each in own.values())
        patterns = [
            (root, each)
            for root in added
            for each in description.patterns(root)
            if each.name in added[root] and (has_own_nodes or each.rank[-1] < COMMUTED)
        ]
        proofs = list(self._proofs(description, statements, patterns))
        verdicts = {each.judgement.verdict for each in proofs}
        method = "tested" if self._judge is Judge or "tested" in verdicts else "proved"
        faults: dict[Verdict, list[Diagnostic]] = {
            "wrong": [_fault(each) for each in proofs if each.judgement.verdict == "refuted"],
            "unchecked": [_fault(each) for each in proofs if each.judgement.verdict == "unmodelled"],
            "unfinished": [each for goal in exercise.goals for each in _unmet(exercise, goal, description)],
        }
        for verdict, found in faults.items():
            if found:
                return Mark(verdict, method, found[0].message, (*_once_a_line(found), *linted))
        return Mark("passed", method)
