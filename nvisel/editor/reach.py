"""A description and a folder of tests in; the patterns and instructions that each test selects out.

After an edit, only the tests that met a changed root are compiled again. The results are kept on disk.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache as cached
from pathlib import Path

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NviselError, Source
from nvisel.editor.fingerprints import Fingerprints
from nvisel.editor.runs import ParseFlags, read_runs
from nvisel.files import digest
from nvisel.ir.reader import read_module
from nvisel.pipeline import compile_module
from nvisel.select.intrinsics import root_of
from nvisel.select.stand_in import StandIn
from nvisel.select.trace import Observer, machine_nodes
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.target.store import cache

Row = tuple[str, dict[str, str], frozenset[str]]
"""The digest of a test, the fingerprint of each root that it met, and the records that it selected."""

_SAVE_EVERY = 50


class Reach:
    def __init__(self, main: str, folder: str | None) -> None:
        self.folder = folder
        self.is_complete = False
        self.rows: dict[str, Row] = {}
        self._key = "reach", cache.code_digest("editor", "select", "dag", "nvptx"), main, folder or ""

    def tests_of(self, names: Iterable[str]) -> dict[str, frozenset[str]]:
        """The tests that select any of some records, with all that they select."""
        wanted = set(names)
        return {test: row[2] for test, row in sorted(self.rows.items()) if not wanted.isdisjoint(row[2])}

    def take(self, news: dict[str, Row | None]) -> None:
        self.rows = {test: row for test, row in (self.rows | news).items() if row}

    def survey(
        self, description: Description, parse: ParseFlags, is_saved: bool
    ) -> Iterator[dict[str, Row | None]]:
        """For a job: the changes to make to `rows`. Those that are out of date go first."""
        fingerprint = cached(Fingerprints(description).of_root)
        known: dict[str, Row] = (cache.load(self._key) or {}) | self.rows
        rows, pending = {}, []
        for path in sorted(Path(self.folder).rglob("*.ll")) if self.folder else ():
            with suppress(NviselError):
                source = Source.read(path)
                row = known.get(source.name)
                if (
                    row
                    and row[0] == digest(source)
                    and all(fingerprint(root) == was for root, was in row[1].items())
                ):
                    rows[source.name] = row
                else:
                    pending.append(source)
        yield {
            **dict.fromkeys(self.rows.keys() - rows),
            **{test: rows[test] for test in rows.keys() - self.rows},
        }
        for count, source in enumerate(sorted(pending, key=lambda each: len(each.text)), 1):
            seen = _compile(source, description, parse)
            rows[source.name] = (
                digest(source),
                {root: fingerprint(root) for root in seen.roots},
                frozenset(seen.names),
            )
            yield {source.name: rows[source.name]}
            if is_saved and (count == len(pending) or not count % _SAVE_EVERY):
                cache.save(self._key, rows)


class _Seen(Observer):
    def __init__(self) -> None:
        self.roots = {""}
        self.names: set[str] = set()

    def selecting(self, node: Node, context: Context) -> None:
        self.roots.add(root_of(node))

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        self.names.update([pattern.name, *pattern.result.opcodes])

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        self.names.update(each.opcode for each in machine_nodes(results))


def _compile(source: Source, description: Description, parse: ParseFlags) -> _Seen:
    seen = _Seen()
    runs = [run for run in read_runs(source, parse) if not (run.problem or run.choice.td or run.choice.llvm)]
    for options in dict.fromkeys(run.options for run in runs):
        with suppress(NviselError):
            module = read_module(source)
            seen.roots.update(each.name for each in map(description.intrinsic, module.functions) if each)
            compile_module(
                module, description, options, observer=seen, keep_going=True, stop_after_selection=True
            )
    return seen
