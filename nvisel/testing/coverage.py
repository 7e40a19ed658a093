"""A description and the number of times that each pattern won in; a report by .td line, JSON or lcov out.

A line in a multiclass or a loop holds all the records that were made from it.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

import attrs
from rich.console import Console
from rich.text import Text

from nvisel.target.description import Description
from nvisel.target.inventory import pattern_records

_PATTERNS_SHOWN = 3


@attrs.frozen
class Count:
    text: str
    hits: int


@attrs.frozen
class CoveredLine:
    file: str
    number: int
    patterns: tuple[Count, ...]

    @property
    def missed(self) -> list[Count]:
        return [pattern for pattern in self.patterns if not pattern.hits]


@attrs.frozen
class Coverage:
    lines: tuple[CoveredLine, ...]

    @property
    def total(self) -> int:
        return sum(len(line.patterns) for line in self.lines)

    @property
    def selected(self) -> int:
        return self.total - sum(len(line.missed) for line in self.lines)

    @property
    def percent(self) -> float:
        return 100 * self.selected / self.total if self.total else 100.0

    def by_file(self) -> Iterator[tuple[str, Coverage]]:
        for file, lines in groupby(self.lines, key=lambda line: line.file):
            yield file, Coverage(tuple(lines))


def measure(description: Description, selected: Mapping[str, int]) -> Coverage:
    counts = [
        (each.span, Count(f"{each.source_text} -> {each.result_text}", selected.get(each.name, 0)))
        for each in (record.first for record in pattern_records(description).values())
    ]
    counts += [
        (fault.diagnostic.span or description.span, Count(f"unusable: {fault.diagnostic.message}", 0))
        for root in description.roots
        for fault in description.examine(root).errors
    ]
    by_line: dict[tuple[str, int], list[Count]] = defaultdict(list)
    for span, count in counts:
        by_line[os.path.abspath(span.source.name), span.line].append(count)
    return Coverage(tuple(CoveredLine(*place, tuple(counts)) for place, counts in sorted(by_line.items())))


def lcov(coverage: Coverage) -> str:
    """A tracefile in which each of a line's patterns is a branch, so that viewers show partial lines."""
    rows = []
    for file, part in coverage.by_file():
        rows += ["TN:", f"SF:{file}"]
        for line in part.lines:
            rows.append(f"DA:{line.number},{sum(pattern.hits for pattern in line.patterns)}")
            rows += [f"BRDA:{line.number},0,{index},{each.hits}" for index, each in enumerate(line.patterns)]
        lines_hit = sum(len(line.missed) < len(line.patterns) for line in part.lines)
        rows += [f"BRF:{part.total}", f"BRH:{part.selected}", f"LF:{len(part.lines)}", f"LH:{lines_hit}"]
        rows.append("end_of_record")
    return "".join(f"{row}\n" for row in rows)


def as_json(coverage: Coverage) -> dict[str, object]:
    lines = [
        {"file": line.file, "line": line.number, "patterns": [attrs.asdict(each) for each in line.patterns]}
        for line in coverage.lines
    ]
    return {"selected": coverage.selected, "total": coverage.total, "lines": lines}


def print_report(coverage: Coverage) -> None:
    console = Console(highlight=False, soft_wrap=True)
    if coverage.selected < coverage.total:
        console.print("\nPatterns that no test selected:")
    for line in coverage.lines:
        if missed := line.missed:
            place = f"{_short(line.file)}:{line.number}"
            console.print(Text.assemble((place, "bold"), f": {len(missed)} of {len(line.patterns)}"))
            rows = [pattern.text for pattern in missed[:_PATTERNS_SHOWN]]
            if len(missed) > _PATTERNS_SHOWN:
                rows.append(f"and {len(missed) - _PATTERNS_SHOWN} more")
            console.print(Text("\n".join(f"    {row}" for row in rows), "dim"))
    console.print("\nPattern coverage:")
    parts = [*((_short(file), part) for file, part in coverage.by_file()), ("all", coverage)]
    for name, part in parts:
        # Rounded down, so that 100.0% means every pattern.
        percent = f"{int(part.percent * 10) / 10:7.1f}%"
        style = "green" if part.selected == part.total else "yellow"
        console.print(Text.assemble((percent, style), f" {part.selected:5} of {part.total:<5} {name}"))


def _short(file: str) -> str:
    return min(os.path.relpath(file), file, key=len)
