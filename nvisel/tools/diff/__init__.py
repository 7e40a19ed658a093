"""Two descriptions in; a finding out for each way in which they compile a witness differently."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from nvisel.diagnostics import note
from nvisel.target.subtarget import ptx_version_text
from nvisel.tools.diff.changes import Changes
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
        is_certain = new.is_modelled or (
            difference.root in changes.descriptions[0].roots and not changes.code.edited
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


def beside_differences(changes: Changes, comparison: Comparison) -> Iterator[Finding]:
    """Targets that only one side has, and the parts of the change that could not be compared."""
    yield from _lone_targets(changes)
    yield from (
        changes.edits.placed(each)
        for each in (*comparison.unwitnessed.values(), *changes.unseen_properties())
    )
    yield from changes.unseen_code(bool(comparison.differences))
    outputs = [
        each for one in comparison.differences for each in (one.old, one.new) if isinstance(each, Output)
    ]
    shown = {opcode for each in outputs for opcode in (*each.selected, *dict(each.code))}
    for name in changes.loose.keys() - shown:
        old, new = (each.instruction(name) for each in changes.sides)
        if old and new and (old.shape, old.allowed) != (new.shape, new.allowed):
            message = f"{name} changed, and no witness compiles differently for it"
            instruction = changes.descriptions[1].catalog.records[name]
            yield changes.edits.placed(Finding("property", name, message, instruction.span))


def diff(
    changes: Changes,
    only: re.Pattern[str] | None = None,
    jobs: int | None = 1,
    own: Mapping[str, Witness] = {},
) -> tuple[list[Finding], int]:
    """The findings, and how many witnesses were compiled."""
    comparison = compare(changes, only, jobs, None, own)
    old, new = [
        gather(each, changes.roots, only)[1] if changes.roots else [] for each in changes.descriptions
    ]
    findings = [describe(each, changes) for each in comparison.differences]
    return [
        *(each for each in changes.since(old, new) if each.check != "fixed"),
        *findings,
        *beside_differences(changes, comparison),
    ], comparison.compared
