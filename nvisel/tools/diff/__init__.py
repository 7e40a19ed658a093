"""Two descriptions in; a finding out for each way in which they compile a witness differently."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from nvisel.diagnostics import note
from nvisel.target.subtarget import ptx_version_text
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.code import STOPS
from nvisel.tools.diff.comparison import Comparison, Difference, compare
from nvisel.tools.findings import Check, Finding, listing
from nvisel.tools.witness.comparing import contrasted, instruction_lines, opcode_of, plain_opcode
from nvisel.tools.witness.model import Output, Refusal, Witness
from nvisel.tools.witness.subjects import gather
from nvisel.tools.witness.tests import matching_test, refusing_test

GAPS = {
    "unwitnessed": Check("warning", "a changed pattern for which no witness was found", is_gap=True),
    "unmodelled": Check(
        "warning", "a witness that one side compiles and nvisel cannot on the other", is_gap=True
    ),
    "cpp": Check("warning", "changed C++ whose effect nvisel cannot see", is_gap=True),
    "property": Check("warning", "a changed property or guard whose effect no witness shows", is_gap=True),
}
CHECKS = {
    "ptx": Check("error", "a witness compiles to other PTX"),
    "opcode": Check("error", "with --opcodes: a witness keeps its PTX, and gets other opcodes"),
    "lost": Check("error", "a witness is refused on a target where it compiled"),
    "processors": Check("error", "a processor or PTX version that only the old description has"),
    "invalid": Check("error", "a pattern that can no longer be read"),
    "gained": Check("note", "a witness compiles on a target that refused it, or there is a new target"),
    **GAPS,
}


def _words(lines: Iterable[str]) -> Counter[str]:
    return Counter(word for line in lines for word in re.findall(r"^[^.]+|\.[^.]+", opcode_of(line)))


def _kind_of_change(old: list[str], new: list[str]) -> str:
    """What differences with one cause have in common."""
    lost, gained = (sorted(a - b) for a, b in ((_words(old), _words(new)), (_words(new), _words(old))))
    if lost and gained:
        return f"{listing(gained)} in place of {listing(lost)}"
    return f"no {listing(lost, 'or')}" if lost else f"{listing(gained)} added" if gained else "other operands"


def describe(difference: Difference, changes: Changes) -> Finding:
    """As `ptx`, `opcode`, `gained`, `lost` or `unmodelled`, at the changed line if that is known."""
    old, new, about, where = difference.old, difference.new, difference.about, difference.where
    lines = [instruction_lines(each.ptx) if isinstance(each, Output) else [] for each in (old, new)]
    before, after = contrasted(*lines)
    notes, cause = about.notes, where
    if isinstance(new, Refusal):
        is_certain = (
            new.is_modelled
            or STOPS in new.message
            or (difference.root in changes.descriptions[0].roots and not changes.code.edited)
        )
        check, change = "lost" if is_certain else "unmodelled", "no longer compiles"
        notes = (note(new.message), *notes)
    elif isinstance(old, Refusal):
        check, change = "gained", "now compiles"
    elif before or after:
        cause = _kind_of_change(before, after)
        check, change = "ptx", f"compiles to other PTX ({cause})"
    else:
        a, b = (Counter(plain_opcode(opcode) for opcode, _ in each.code) for each in (old, new))
        check, cause, change = "opcode", "", f"gets {listing([*b - a])} in place of {listing([*a - b])}"
    message = f"{about.subject} {change} on {where}"
    test = (
        matching_test(message, difference.witness, lines[1])
        if lines[1]
        else refusing_test(message, difference.witness)
    )
    finding = Finding(
        check, about.subject, message, about.span, notes, test, cause, (tuple(before), tuple(after))
    )
    return changes.edits.placed(finding, difference.places)


def _lone_targets(changes: Changes) -> Iterator[Finding]:
    names, versions = {each.name for each, _ in changes.pairs}, {each.ptx for each, _ in changes.pairs}
    for side, (check, which) in enumerate((("processors", "old"), ("gained", "new"))):
        lone = {
            each.name
            if each.name not in names
            else (f"{each.name} with " if each.ptx in versions else "")
            + f"PTX {ptx_version_text(each.ptx)}": None
            for each in changes.lone_targets[side]
        }
        if lone:
            notes = (note("witnesses are compared only on the targets that both have"),)
            message = f"only the {which} description has {', '.join(lone)}"
            yield changes.edits.placed(Finding(check, which, message, changes.descriptions[1].span, notes))


def _unshown_actions(changes: Changes, comparison: Comparison) -> Iterator[Finding]:
    shown = {
        each.about.subject
        for each in comparison.differences
        if isinstance(each.new, Output) or each.new.is_modelled
    }
    roots = {each.root for each in comparison.differences}
    statements = {each.span for each in changes.code.legality if each.root in roots}
    for change in changes.code.legality:
        name, span = change.name, change.span
        if name in shown:
            continue
        if found := change.consequence(changes.descriptions[1], changes.code.lowered):
            message = f"{name} is {change.new} in place of {change.old}, {found[1]}"
            yield Finding(found[0], name, message, span, cause=found[1])
        elif not (span in statements and name in comparison.cases):
            yield Finding("cpp", name, f"legality changes for {name}, and no witness shows it", span)


def _unshown_instructions(
    changes: Changes, comparison: Comparison, outputs: Sequence[Output]
) -> Iterator[Finding]:
    shown = {opcode for each in outputs for opcode in (*each.selected, *dict(each.code))}
    guarded = {opcode for each in comparison.witnessed for opcode in each.output.selected}
    for name in sorted(changes.loose.keys() - shown):
        old, new = (each.instruction(name) for each in changes.sides)
        if old and new and old.shape == new.shape and name in guarded:
            continue  # Its Requires has moved to the patterns that emit it.
        if old and new and (old.shape, old.allowed) != (new.shape, new.allowed):
            span = changes.descriptions[1].catalog.records[name].span
            if changes.is_reworded(name) and not outputs:
                yield Finding("ptx", name, f"{name} prints other PTX", span)
            else:
                message = f"{name} changed, and no witness compiles differently for it"
                yield Finding("property", name, message, span)


def unshown(changes: Changes, comparison: Comparison) -> Iterator[Finding]:
    """The changed actions, printers and instructions that no witness compiles differently for.

    Where it is certain that they change some code, that is a difference, unless other C++ may make up for it.
    """
    pairs = [
        [each for each in (one.old, one.new) if isinstance(each, Output)] for one in comparison.differences
    ]
    is_open = bool(changes.unmodelled_code())
    for finding in (
        *_unshown_actions(changes, comparison),
        *_unshown_instructions(changes, comparison, [each for pair in pairs for each in pair]),
        *changes.code.unshown_printers([(pair[0].ptx, pair[-1].ptx) for pair in pairs]),
        *changes.code.unshown_methods(bool(pairs)),
    ):
        is_doubtful = is_open and finding.check not in GAPS
        yield changes.edits.placed(attrs.evolve(finding, check="cpp") if is_doubtful else finding)


def without_witnesses(changes: Changes) -> Iterator[Finding]:
    """Targets that only one side has, instructions that C++ misses, and properties that changed."""
    yield from _lone_targets(changes)
    for name in changes.loose:
        if (use := changes.code.instructions_named.get(name)) and not changes.sides[1].instruction(name):
            span = changes.descriptions[0].catalog.records[name].span
            message = f"{name} is gone, but the C++ still names it"
            yield changes.edits.placed(Finding("invalid", name, message, span, (note("here", use),)))
    yield from map(changes.edits.placed, changes.edited.unseen_properties())


def diff(
    changes: Changes,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    own: Mapping[str, Witness] = {},
) -> tuple[list[Finding], int]:
    """The findings, and how many witnesses were compiled."""
    comparison = compare(changes, changes.reached_roots(), only, jobs, None, own)
    old, new = [
        gather(each, changes.roots, only)[1] if changes.roots else [] for each in changes.descriptions
    ]
    findings = [describe(each, changes) for each in comparison.differences]
    return [
        *(each for each in changes.since(old, new) if each.check != "fixed"),
        *findings,
        *map(changes.edits.placed, comparison.unwitnessed.values()),
        *without_witnesses(changes),
        *changes.unmodelled_code(),
        *(() if only else unshown(changes, comparison)),
    ], comparison.compared
