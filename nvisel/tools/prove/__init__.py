"""A description in; for each of its patterns, whether the PTX that it prints means what its DAG means.

`judge.py` is the place to start reading. Only `solving.py` and `unknowns.py` need z3.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec

import attrs

from nvisel.diagnostics import Diagnostic, Source, Span, error, note
from nvisel.target.description import Description
from nvisel.target.inventory import PatternRecord
from nvisel.target.model import Pattern
from nvisel.tools.choices import compilable
from nvisel.tools.findings import Check, Finding, label
from nvisel.tools.prove.kept import KeptJudgements
from nvisel.tools.prove.results import Judgement
from nvisel.tools.prove.statements import Statements, read_comments, read_file
from nvisel.tools.workers import in_parallel, progress, shares

CHECKS = {
    "refuted": Check("error", "the PTX does not mean what the DAG means"),
    "invalid": Check("error", "the pattern cannot be read"),
    "tested": Check("note", "the solver gave no answer, and edge and random values agree"),
    "unmodelled": Check("note", "something in the pattern has no meaning here"),
}
_WORST_FIRST = ("refuted", "unmodelled", "tested", "proved")
_REACH = {
    "confirmed": "the CPU executor gives the same wrong value for its test",
    "reached": "its test selects this pattern",
    "unreached": "no IR was found that lowering lets through to this pattern with these values",
    "shadowed": "an earlier pattern always wins, so this one is never selected",
}
_SHARE = 24


@attrs.frozen
class Proof:
    """The judgement on one pattern. Of several alternatives, it is the one that fares worst."""

    root: str
    pattern: Pattern
    judgement: Judgement

    @property
    def places(self) -> list[Span]:
        """The pattern's own line, and then the statements that made it."""
        return [self.pattern.span, *(each.span for each in self.pattern.trail if each.span)]

    def _notes(self) -> Iterator[Diagnostic]:
        judgement = self.judgement
        if judgement.verdict == "refuted":
            yield note(f"{self.pattern.source_text} becomes\n    " + judgement.ptx.replace("\n", "\n    "))
            inputs = ", ".join(f"{name} = {value}" for name, value in judgement.inputs)
            yield note(f"with {'; '.join(filter(None, [inputs, judgement.setting]))}")
            yield note(_REACH[judgement.reach])

    def finding(self) -> Finding | None:
        verdict, reason, cause = self.judgement[:3]
        if verdict == "proved":
            return None
        notes, pattern = (*self._notes(), *self.pattern.trail), self.pattern
        return Finding(verdict, label(pattern), reason, pattern.span, notes, self.judgement.test, cause)

    def as_json(self) -> dict[str, object]:
        places = [f"{each.source.name}:{each.line}" for each in self.places]
        said = {name: value for name, value in self.judgement._asdict().items() if value and name != "cause"}
        known = {
            "places": places,
            "opcodes": self.pattern.result.opcodes,
            "pattern": self.pattern.source_text,
        }
        return {"verdict": "", **known, **said} | (
            {"inputs": dict(self.judgement.inputs)} if "inputs" in said else {}
        )


def has_solver() -> bool:
    return find_spec("z3") is not None


def statements_for(description: Description, files: Iterable[Source] = ()) -> Statements:
    """Those in files of meanings come first, then those in the description's comments, then nvisel's own."""
    return Statements(
        [*(each for file in files for each in read_file(file)), *read_comments(description.td_sources)]
    )


def judgements(
    description: Description,
    patterns: Sequence[tuple[str, Pattern]],
    statements: Statements | None = None,
    jobs: int | None = 1,
) -> list[Judgement]:
    """One for each pattern, which is given with its root."""
    if not has_solver():
        raise error("proofs need z3", notes=[note("install nvisel with its extra: pip install '.[prove]'")])
    statements = statements or statements_for(description)
    kept = KeptJudgements(description, statements)
    if missing := [each for each in patterns if not kept.get(*each)]:
        from nvisel.tools.prove.solving import Prover

        judge = Prover(compilable(description), statements)
        runs = shares(missing, id, min(_SHARE, len(missing) // 4 + 2))
        made = in_parallel(lambda run: [judge(pattern, root) for root, pattern in run], runs, jobs)
        try:
            for run, found in zip(runs, progress(made, "Proving", len(runs)), strict=True):
                for (root, pattern), judgement in zip(run, found, strict=True):
                    kept.put(root, pattern, judgement)
        finally:
            kept.save()
    return [known for each in patterns if (known := kept.get(*each))]


def prove(
    description: Description,
    records: Mapping[str, PatternRecord],
    jobs: int | None = None,
    meanings: Iterable[Source] = (),
) -> dict[str, Proof]:
    """By the record's name. `meanings` are files of statements."""
    patterns = [each for record in records.values() for each in record.written]
    found = judgements(description, patterns, statements_for(description, meanings), jobs)
    proofs = [Proof(*each, judgement) for each, judgement in zip(patterns, found, strict=True)]
    proofs.sort(key=lambda each: _WORST_FIRST.index(each.judgement.verdict), reverse=True)
    worst = {each.pattern.name: each for each in proofs}
    return {name: worst[name] for name in records}
