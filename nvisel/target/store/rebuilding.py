"""Files, and the tables of their last good reading, in; new tables out.

Only the statements that an edit can reach are read and frozen again. A first reading is the same work with
nothing to keep, and the result is the same either way, but for records that nothing names any more.
"""

from __future__ import annotations

import gc
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from nvisel.diagnostics import Source
from nvisel.files import Files
from nvisel.tablegen.incremental import UNIT_IDS, Reading, WholeReading, anchor, reread
from nvisel.tablegen.limits import deep_stack
from nvisel.tablegen.preprocessor import Preprocessor, Scans
from nvisel.tablegen.units import EntangledError, Plan, Summary, divide, undivided
from nvisel.target.store.freeze import Freezer, Part
from nvisel.target.store.frozen import LISTED_KINDS, Tables
from nvisel.target.store.pool import Pool


class History(NamedTuple):
    """What the next rebuild needs, beside the tables."""

    scans: Scans
    summaries: dict[int, Summary]
    parts: dict[int, Part]
    """By tag, as the summaries are. A unit that adds nothing to the indexes has none."""
    homes: dict[str, int]
    """The anchor of each instance's class. An instance is kept for as long as that is."""

    def plain(self) -> tuple[object, ...]:
        tables = ({tag: tuple(each) for tag, each in table.items()} for table in (self.summaries, self.parts))
        return self.scans, *tables, self.homes

    @classmethod
    def from_plain(cls, plain: Any) -> History:
        scans, summaries, parts, homes = plain
        return cls(
            scans,
            {tag: Summary._make(each) for tag, each in summaries.items()},
            {tag: Part._make(each) for tag, each in parts.items()},
            homes,
        )


class Rebuilt(NamedTuple):
    tables: Tables
    history: History
    sources: tuple[Source, ...]
    absent: tuple[str, ...]


def rebuild(
    main: str, folders: Sequence[str], files: Files, before: tuple[Tables, History] | None
) -> Rebuilt:
    # Nearly all of the objects made here live to the end, so looking for garbage is wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with deep_stack():
            return _rebuild(main, folders, files, before)
    finally:
        if was_collecting:
            gc.enable()


def _rebuild(
    main: str, folders: Sequence[str], files: Files, before: tuple[Tables, History] | None
) -> Rebuilt:
    records, history = (before[0].records, before[1]) if before else (Pool(), History({}, {}, {}, {}))
    preprocessor = Preprocessor(files, folders, (), history.scans)
    passages = preprocessor.run(main)
    try:
        reading = reread(Plan(divide(passages), history.summaries))
        records, parts, homes = _freeze(reading, records, history)
        summaries = reading.summaries()
    except EntangledError:
        reading = WholeReading(Plan(undivided(passages), {}))
        reading.read_stale()
        records, parts, homes = _freeze(reading, Pool(), History({}, {}, {}, {}))
        summaries = reading.summaries()
    sources = tuple(preprocessor.sources.values())
    numbers = {source: number for number, source in enumerate(sources)}
    anchors = {
        anchor(unit, index): (numbers[passage.source], passage.start, unit.position * UNIT_IDS)
        for unit in reading.plan.units
        if unit.tag
        for index, passage in enumerate(unit.passages)
    }
    homeless = [name for name, home in homes.items() if home not in anchors]
    for name in homeless:
        del homes[name]
    tables = _tables(records.updated(homeless, {}), anchors, parts.values())
    return Rebuilt(
        tables, History(preprocessor.scans, summaries, parts, homes), sources, tuple(preprocessor.absent)
    )


def _freeze(
    reading: Reading, records: Pool, history: History
) -> tuple[Pool, dict[int, Part], dict[str, int]]:
    kept = {unit.tag for unit in reading.plan.kept}
    removed = [name for tag in history.summaries.keys() - kept for name in history.summaries[tag].records]
    freezer, parts = Freezer(reading), {}
    for unit in reading.plan.units:
        if unit.tag:
            part = history.parts.get(unit.tag) if unit.tag in kept else freezer.part(reading.outcomes[unit])
            if part and any(part):
                parts[unit.tag] = part
    return records.updated(removed, freezer.encoded), parts, history.homes | freezer.homes


def _tables(records: Pool, anchors: dict[int, tuple[int, int, int]], parts: Iterable[Part]) -> Tables:
    listed: dict[str, list[str]] = {kind: [] for kind in LISTED_KINDS}
    roots: dict[str, list[str]] = {}
    emitters: dict[str, list[str]] = {}
    intrinsics: dict[str, str] = {}
    claims: dict[str, str] = {}
    for part in parts:
        for whole, own in ((listed, part.listed), (roots, part.roots), (emitters, part.emitters)):
            for key, names in own.items():
                whole.setdefault(key, []).extend(names)
        intrinsics |= part.intrinsics
        for reserved, name in part.claims.items():
            claims.setdefault(reserved, name)
    reserved_names = {name: reserved for reserved, name in claims.items() if name != reserved}
    return Tables(records, anchors, listed, intrinsics, roots, emitters, reserved_names)
