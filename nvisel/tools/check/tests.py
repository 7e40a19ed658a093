"""A change and a folder of lit tests in; the tests that it breaks, and the patterns that none selects, out.

All of LLVM's tests take minutes. Those that name a changed intrinsic or instruction are run, the smallest
first, and their coverage says which changed patterns they reach.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from nvisel.diagnostics import Source, Span, note
from nvisel.testing.format import TestResult, is_input
from nvisel.testing.runner import SUFFIXES
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.comparison import Comparison, Difference, Witnessed
from nvisel.tools.findings import Finding, counted, listing
from nvisel.tools.witness.comparing import contrasted, instruction_lines, opcode_of
from nvisel.tools.witness.model import Output

_BUDGET, _BUDGET_ONCE_WRONG = 1_200_000, 200_000
"""In characters that llc reads. Each 200,000 take about a second."""
_OF_A_RUN, _OF_A_GENERATOR = 30_000, 2_000_000
_GREEN = ("PASS", "XFAIL", "UNSUPPORTED")
_LOG_LINES = 3


@attrs.frozen
class Suite:
    folder: Path
    old_folder: Path
    """Where the old side has the same tests, which tells the edited ones."""
    run: Callable[[int, Sequence[Path]], Mapping[Path, TestResult]]
    """Takes a side, 0 for the old description, and the tests."""
    runs_all: bool = False


def _opcodes(difference: Difference) -> list[list[str]]:
    """Those of the lines that differ, on each side."""
    lines = [
        instruction_lines(each.ptx) if isinstance(each, Output) else []
        for each in (difference.old, difference.new)
    ]
    return [[*filter(None, map(opcode_of, side))] for side in contrasted(*lines)]


def _keywords(comparison: Comparison) -> set[str]:
    """Of several instructions, the one with the longest name says most."""
    groups = [side for each in comparison.differences for side in _opcodes(each)]
    groups += [
        [*map(opcode_of, contrasted([], instruction_lines(each.output.ptx))[1])]
        for each in comparison.witnessed
    ]
    roots = [each.root for each in comparison.differences] + [each.root for each in comparison.witnessed]
    longest = (max(each, key=len, default="") for each in groups)
    return {*(each for each in roots if each.startswith("llvm.")), *filter(None, longest)}


def _chosen(texts: Mapping[Path, str], keywords: set[str], budget: int) -> tuple[list[Path], list[Path]]:
    """The tests to run, and those that might matter but are too large. A generator names only a family."""
    families = {re.sub(r"^llvm\.nvvm\.|\..*", "", each) for each in keywords}
    costs = {}
    for path, text in texts.items():
        if path.suffix == ".py" and not families.isdisjoint(re.findall(r"[a-z]+\d?", path.name + text)):
            costs[path] = _OF_A_GENERATOR
        elif any(each in text for each in keywords):
            costs[path] = (_OF_A_RUN + len(text)) * len(re.findall(r"(?m)^\W*RUN:(?!.*ptxas).*llc", text))
    chosen: list[Path] = []
    left: list[Path] = []
    for path in sorted(costs, key=costs.__getitem__):
        budget -= costs[path]
        (chosen if budget >= 0 else left).append(path)
    return chosen, left


def _failure(check: str, path: Path, message: str, result: TestResult) -> Finding:
    """At the directive that failed, if FileCheck names one."""
    source, log = Source.read(path), re.findall(r"(?m)^# \| (.*)", result.log)
    place = re.search(rf"{re.escape(path.name)}:(\d+):\d+: error", result.log)
    start = source.line_starts[min(int(place[1]), len(source.line_starts)) - 1] if place else 0
    first = next((at for at, line in enumerate(log) if "error" in line.lower()), 0)
    shown = "\n    ".join(
        line.replace(str(path.parent) + "/", "") for line in log[first : first + _LOG_LINES]
    )
    notes = (note(f"its output:\n    {shown}"),) if shown else ()
    return Finding(check, result.name, f"{result.name} {message}", Span(source, start, start), notes)


def _failures(
    suite: Suite, results: Mapping[Path, TestResult], edited: set[Path], changed: set[str]
) -> Iterator[Finding]:
    failing = [path for path, each in results.items() if each.code not in _GREEN]
    before = suite.run(0, failing) if failing else {}
    for path in failing:
        result, has_passed = results[path], path in before and before[path].code in _GREEN
        if result.not_modelled and (has_passed or path in edited):
            yield _failure("unrun", path, f"is not modelled: {result.not_modelled}", result)
        elif has_passed or (path in edited and not changed.isdisjoint(result.selected)):
            yield _failure("test", path, "now fails" if has_passed else "fails on a changed pattern", result)
        elif path in edited:
            yield _failure("unrun", path, "fails on both sides, perhaps for a pass that nvisel lacks", result)


class Tests:
    """Those that the change edits or adds run at once, since they say what it is meant to do."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        paths = [
            each
            for each in sorted(suite.folder.rglob("*"))
            if each.suffix in SUFFIXES and "Inputs" not in each.parts and each.is_file()
            if not is_input(each, each.read_bytes())
        ]
        self._texts = {each: text for each in paths if "RUN:" in (text := Source.read(each).text)}
        twins = {each: suite.old_folder / each.relative_to(suite.folder) for each in self._texts}
        self.edited = {
            each
            for each, twin in twins.items()
            if not twin.is_file() or Source.read(twin).text != self._texts[each]
        }
        self.results: dict[Path, TestResult] = {}
        self.findings: list[Finding] = []
        self._run(sorted(self.edited))

    def _run(self, paths: Sequence[Path]) -> None:
        results = self._suite.run(1, paths) if paths else {}
        self.results |= results
        if paths and not results:
            self.findings.append(Finding("unrun", "", f"lit ran no test in '{self._suite.folder}'", None))

    def vouch_for(self, difference: Difference) -> bool:
        """Whether a test of the change's own passes, and expects the new PTX."""
        passing = [path for path, each in self.results.items() if path in self.edited and each.code == "PASS"]
        root = [difference.root] if difference.root.startswith("llvm.") else []
        words = [*root, *_opcodes(difference)[1]] if passing else []
        return any(all(each in self._texts[path] for each in words) for path in passing)

    def run_others(self, changes: Changes, comparison: Comparison, is_wrong: bool) -> list[Witnessed]:
        """Gives the changed patterns that no test selects. For a wrong change, a few tests are enough."""
        others = {path: text for path, text in self._texts.items() if path not in self.edited}
        chosen, left = _chosen(others, _keywords(comparison), _BUDGET_ONCE_WRONG if is_wrong else _BUDGET)
        if self._suite.runs_all:
            chosen, left = [*others], []
        self._run(chosen)
        changed = {each.record for each in comparison.witnessed}
        self.findings += _failures(self._suite, self.results, self.edited, changed)
        if left and not is_wrong:
            matters = any(isinstance(each.old, Output) for each in comparison.differences)
            names = listing([each.name for each in left])
            message = f"{counted(len(left), 'large test')} did not run, as --all would have: {names}"
            self.findings.append(Finding("unrun" if matters else "skipped", "", message, None))
        selected = {name for each in self.results.values() for name in each.selected}
        unreached = [each for each in comparison.witnessed if each.record not in selected]
        for each in unreached if not (left or is_wrong) else ():
            finding = attrs.evolve(
                each.about, check="untested", message=f"no test selects {each.about.subject}"
            )
            self.findings.append(changes.edits.placed(finding))
        return unreached
