"""A description in; its lint findings and refutations out, worked out again only where an edit has reached.

A check has a subject: a root, an instruction, or the proof of a root's patterns. Its findings are kept under
the subject's fingerprint, with places that count from their statements, and so hold for later descriptions.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from nvisel.caching import owned_cache
from nvisel.diagnostics import Diagnostic, Severity, Source
from nvisel.editor.fingerprints import Fingerprints
from nvisel.editor.places import real_path
from nvisel.target.description import Description
from nvisel.target.inventory import pattern_records
from nvisel.target.store.cache import digest
from nvisel.target.store.frozen import Place
from nvisel.tools import lint, prove
from nvisel.tools.findings import Finding
from nvisel.tools.lint import Linter

_CHECKS = lint.CHECKS | {"refuted": prove.CHECKS["refuted"]}
_MEANING = re.compile(r"// MEANS:.*(?:\n[ \t]*//.*)*")

Subject = tuple[str, str]
"""A kind of check, and a name."""


class Kept(NamedTuple):
    """A finding or one of its notes, without its source."""

    check: str
    severity: Severity
    message: str
    place: Place | None
    notes: tuple[Kept, ...]


class News(NamedTuple):
    fingerprints: dict[Subject, str] | None
    """First, of all subjects."""
    findings: dict[Subject, tuple[Kept, ...]]


class Checks:
    def __init__(self) -> None:
        self._fingerprints: dict[Subject, str] = {}
        self._findings: dict[Subject, tuple[Kept, ...]] = {}
        """Of the subjects that have been checked."""
        self._edits: dict[Subject, int] = {}
        """When each was last reached by one."""

    def take(self, news: News) -> bool:
        """Take a job's results, and say whether the diagnostics may have changed."""
        if news.fingerprints is None:
            self._findings |= news.findings
            return any(news.findings.values())
        old, self._fingerprints = self._fingerprints, news.fingerprints
        latest = max(self._edits.values(), default=0) + bool(old)
        self._edits = {
            each: self._edits[each] if old.get(each) == now else latest
            for each, now in news.fingerprints.items()
        }
        self._findings = {
            each: kept for each, kept in self._findings.items() if old[each] == news.fingerprints.get(each)
        }
        return True

    def diagnostics(self, description: Description) -> Iterator[tuple[str, Diagnostic]]:
        """One for each check and line, with the check's name. A multiclass can make hundreds."""
        groups: dict[tuple[str, Source, int], dict[str, Diagnostic]] = {}
        for kept in (each for found in self._findings.values() for each in found):
            if (diagnostic := _restored(description, kept)).span:
                key = kept.check, diagnostic.span.source, diagnostic.span.line
                groups.setdefault(key, {}).setdefault(diagnostic.message, diagnostic)
        for (check, *_), group in groups.items():
            first, *others = group.values()
            more = f" (and {len(others)} more from this line)" if others else ""
            yield check, first._replace(message=first.message + more)

    def run(self, description: Description, open_files: Container[str]) -> Iterator[News]:
        """Run the outdated checks in a fork, edited subjects first. Only open files' patterns are proved."""
        work = dict(_work(description, open_files))
        self.take(news := News({subject: fingerprint for subject, (fingerprint, _) in work.items()}, {}))
        yield news
        pending = [subject for subject in work if subject not in self._findings]
        # A proof is as urgent as its root, and not merely because its file has just been opened.
        pending.sort(key=lambda each: -self._edits[("root", each[1]) if each[0] == "proof" else each])
        for subject in pending:
            found = [(each, _CHECKS[each.check]) for each in work[subject][1]()]
            kept = [
                _kept(
                    description, each.check, Diagnostic(check.severity, each.message, each.span, each.notes)
                )
                for each, check in found
                if check.is_default
            ]
            yield News(None, {subject: tuple(kept)})


def _work(
    description: Description, open_files: Container[str]
) -> Iterator[tuple[Subject, tuple[str, Callable[[], Iterable[Finding]]]]]:
    records, linter = description.catalog.records, Linter(description)
    fingerprints = Fingerprints(description)
    roots = {root: fingerprints.of_root(root) for root in records.tables.roots}
    for root, fingerprint in roots.items():
        yield ("root", root), (fingerprint, partial(linter.root, root))
    for name in description.instruction_names:
        yield ("instruction", name), (fingerprints.of([name]), partial(linter.instruction, name))
    unselected = [record for name, record in records.tables.intrinsics.items() if name not in roots]
    yield ("intrinsics", ""), (fingerprints.of(unselected), linter.intrinsics)
    shown = {each for each in records.sources if real_path(each) in open_files} if prove.has_solver() else ()
    meanings = digest(str([_MEANING.findall(each.text) for each in records.sources]))
    for root, fingerprint in roots.items() if shown else ():
        if root and (
            names := [each for each in records.tables.roots[root] if records[each].span.source in shown]
        ):
            yield (
                ("proof", root),
                (digest(f"{fingerprint}{names}{meanings}"), partial(_refuted, description, root, names)),
            )


def _refuted(description: Description, root: str, names: list[str]) -> Iterator[Finding]:
    records = {name: each for name, each in pattern_records(description, [root]).items() if name in names}
    proofs = prove.prove(description, records, jobs=1).values() if records else ()
    return filter(None, [each.finding() for each in proofs if each.judgement.verdict == "refuted"])


@owned_cache
def _anchors(description: Description) -> dict[Source, list[tuple[int, int]]]:
    records = description.catalog.records
    found: dict[Source, list[tuple[int, int]]] = {}
    for anchor, (source, offset, _) in records.tables.anchors.items():
        found.setdefault(records.sources[source], []).append((offset, anchor))
    return {source: sorted(each) for source, each in found.items()}


def _kept(description: Description, check: str, diagnostic: Diagnostic) -> Kept:
    severity, message, span, notes = diagnostic
    anchors, place = _anchors(description).get(span.source, []) if span else [], None
    if span and (index := bisect_right(anchors, span.start, key=lambda each: each[0])):
        offset, anchor = anchors[index - 1]
        place = anchor, span.start - offset, span.end - offset
    elif span:
        message = f"{span.short_place}: {message}"
    return Kept(check, severity, message, place, tuple([_kept(description, check, each) for each in notes]))


def _restored(description: Description, kept: Kept) -> Diagnostic:
    """A kept finding in the present description. It has no span if its statement has been edited."""
    records, span = description.catalog.records, None
    if kept.place and kept.place[0] in records.tables.anchors:
        span = records.span(kept.place)
    return Diagnostic(
        kept.severity, kept.message, span, tuple([_restored(description, each) for each in kept.notes])
    )
