"""The targets that a change opens up in; what ptxas has against them out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import attrs

from nvisel.diagnostics import note
from nvisel.select.targets import all_subtargets
from nvisel.tools.check.evidence import assemble
from nvisel.tools.diff.changes import Changes
from nvisel.tools.diff.comparison import Widened
from nvisel.tools.findings import Finding, listing
from nvisel.tools.verify.ptxas import Ptxas
from nvisel.tools.witness.comparing import opcode_of
from nvisel.tools.witness.model import Header


def missing_guards(patterns: Sequence[Widened], ptxas: Ptxas, jobs: int | None) -> Iterator[Finding]:
    """A guard that the PTX needs is missed even where lowering happens to keep the node from the pattern."""
    sides = [(None, each.output, each.edges) for each in patterns]
    for pattern, assembled in zip(patterns, assemble(sides, ptxas, jobs), strict=True):
        own = " ".join(
            " ".join(text.split()) for name, text in pattern.output.code if name in pattern.opcodes
        )
        faults = [(at, each) for at, found in assembled.new.items() for each in found if each.line]
        for header, complaint in [(at, each) for at, each in faults if each.line in own][:1]:
            message = f"ptxas rejects '{opcode_of(complaint.line)}' on {header}: {complaint.message}"
            why = note(f"the predicates of {pattern.about.subject} used to rule that target out")
            yield attrs.evolve(
                pattern.about, check="rejected", message=message, notes=(why, *pattern.about.notes)
            )


def new_targets(changes: Changes, ptxas: Ptxas | None) -> Iterator[Finding]:
    """No witness is compared on them, so at least ptxas must take each processor with its lowest version."""
    span, unknown = changes.descriptions[1].span, []
    for header in {each.name: Header(each.name, each.ptx) for each in changes.lone_targets[1][::-1]}.values():
        versions = all_subtargets(changes.descriptions[1])[header.processor]
        higher = [each.ptx for each in versions if each.ptx > header.version]
        if ptxas and ptxas.can_read(header):
            continue
        if ptxas and any(ptxas.can_read(header._replace(version=each)) for each in higher):
            message = f"ptxas rejects {header}, which is too old a version for it"
            yield changes.edits.placed(Finding("rejected", header.processor, message, span))
        else:
            unknown.append(str(header))
    if unknown:
        message = f"{'this ptxas lacks' if ptxas else 'there is no ptxas for'} {listing(unknown)}"
        yield changes.edits.placed(Finding("unassembled", "", message, span))
