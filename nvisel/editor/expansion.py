"""A place in a .td file in; Markdown out: the instructions and patterns that the line makes, or that the word
names, with their PTX, their targets and the tests that reach them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from nvisel.diagnostics import NviselError, Span
from nvisel.editor.places import code_block, escaped
from nvisel.editor.reach import Reach
from nvisel.select.targets import targets_meeting
from nvisel.select.why.wording import predicate_text
from nvisel.target.description import Description
from nvisel.target.model import Instruction, Pattern
from nvisel.target.store.frozen import Entry
from nvisel.tools.findings import listing

_SHOWN = 16
_NAMELESS = re.compile(r"(?<=<)anonymous_0\d+(?=>)")
"""A fragment that was made on the spot, as a pattern's text shows it."""
_RULES = ("Instruction", "Pattern")


def made_by(description: Description, place: Span) -> list[Entry]:
    """The records of the `def`, `defm` or `foreach` that starts on a line, or that the line is part of."""
    records = description.catalog.records
    tables, number = records.tables, records.sources.index(place.source)
    start = max(
        (at for source, at, _ in tables.anchors.values() if source == number and at <= place.start), default=0
    )
    line = place.line
    end = place.start - place.column + 1 + len(place.line_text)
    anchors = {
        key: at for key, (source, at, _) in tables.anchors.items() if source == number and start <= at <= end
    }
    by_line: dict[int, dict[str, Entry]] = {}
    for name in dict.fromkeys(
        [*tables.listed["Instruction"], *(n for each in tables.roots.values() for n in each)]
    ):
        if records.may_stand_in(name, anchors):
            entry = records[name]
            for span in (entry.span, *(each.span for each in records.trail(entry))):
                if span and span.source is place.source and start <= span.start <= end:
                    by_line.setdefault(span.line, {})[name] = entry
    nearest = max(by_line, default=0)
    between = place.source.text[place.source.line_starts[nearest - 1] : place.start - place.column]
    is_over = (
        nearest < line and between.rstrip().endswith((";", "}")) and between.count("{") <= between.count("}")
    )
    return (
        []
        if not nearest or is_over or not place.line_text.strip()
        else sorted(by_line[nearest].values(), key=lambda each: each.id)
    )


def named(description: Description, word: str) -> list[Entry]:
    """An instruction, or the rules that select an intrinsic."""
    records = description.catalog.records
    if word in description.instruction_names:
        return [records[word]]
    roots = [root for root, record in records.tables.intrinsics.items() if record == word]
    return records.in_order(records.tables.roots.get(roots[0], [])) if roots else []


def describe(description: Description, entries: Sequence[Entry], reach: Reach) -> str:
    """Records with the same predicates stand together, under their targets."""
    roots = {name: root for root, names in description.catalog.records.tables.roots.items() for name in names}
    groups: dict[str, list[str]] = {}
    for entry in entries[:_SHOWN]:
        try:
            found = description.examine(roots[entry.name]).patterns if entry.name in roots else ()
            pattern = min(
                (each for each in found if each.name == entry.name),
                key=lambda each: each.rank[-1],
                default=None,
            )
            lines = list(_lines(description, description.instruction(entry.name), pattern))
            groups.setdefault(_targets(description, entry), []).extend(
                lines or [f"{entry.name} cannot be used"]
            )
        except NviselError as problem:
            groups.setdefault("nothing", []).append(f"{entry.name}: {problem.diagnostic.message}")
    counts = [(sum(each.kind == kind for each in entries), kind.lower()) for kind in _RULES]
    title = " and ".join(f"{count} {kind}{'s' if count > 1 else ''}" for count, kind in counts if count)
    parts = [f"**{title}**" + (f", of which these are the first {_SHOWN}" if entries[_SHOWN:] else "")]

    def by_class(fragment: re.Match[str]) -> str:
        return description.catalog.records[fragment[0]].last_class

    for targets, lines in groups.items():
        parts += [f"On {escaped(targets)}:", code_block(_NAMELESS.sub(by_class, each) for each in lines)]
    return "\n\n".join([*parts, escaped(_tests([each.name for each in entries], reach))])


def _lines(
    description: Description, instruction: Instruction | None, pattern: Pattern | None
) -> Iterator[str]:
    emitted = (
        [instruction]
        if instruction
        else map(description.instruction, pattern.result.opcodes if pattern else ())
    )
    if instruction:
        yield instruction.name + (f"  selects {pattern.source_text}" if pattern else "")
    elif pattern:
        yield f"{pattern.source_text} -> {pattern.result_text}"
    for each in filter(None, emitted):
        yield from ("    " + " ".join(line.split()) for line in each.asm.splitlines() if line.strip())


def _targets(description: Description, entry: Entry) -> str:
    requires = description.catalog.requires(entry)
    if not requires:
        return "any processor"
    targets = targets_meeting(description, frozenset([requires]))
    text = str(targets)
    with suppress(StopIteration):
        sample = next(iter(targets.allowed.values()))[0]
        if open_ones := [predicate_text(each) for each in requires if sample.decides(each) is None]:
            text += f", if {' and '.join(open_ones)}"
    return text


def _tests(names: list[str], reach: Reach) -> str:
    if reach.folder is None:
        return "No folder of tests was found."
    tests = reach.tests_of(names)
    unreached = len(set(names).difference(*tests.values()))
    found = listing([os.path.relpath(each, reach.folder) for each in tests]) if tests else ""
    if not reach.is_complete:
        return f"Tests so far: {found}." if tests else "The tests are still being compiled."
    if not tests:
        return "No test reaches this."
    return f"Tests: {found}." + (f" No test reaches {unreached} of the {len(names)}." if unreached else "")
