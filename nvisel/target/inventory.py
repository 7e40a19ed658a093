"""A description in; its patterns by record out: one entry for each Instruction or Pat that has one.

The matcher has more, since it expands a fragment's alternatives and commutes operands.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from nvisel.target.description import Description
from nvisel.target.model import COMMUTED, Pattern


class PatternRecord(NamedTuple):
    written: list[tuple[str, Pattern]]
    """Each alternative of its source, with the root that it is listed under."""
    commuted: list[Pattern]

    @property
    def first(self) -> Pattern:
        return self.written[0][1]


def pattern_records(description: Description, roots: Iterable[str] | None = None) -> dict[str, PatternRecord]:
    """By the record's name. Those that cannot be read are in `description.examine(root).errors` instead."""
    records: dict[str, PatternRecord] = {}
    for root in description.roots if roots is None else roots:
        for pattern in description.examine(root).patterns:
            record = records.setdefault(pattern.name, PatternRecord([], []))
            if pattern.rank[-1] < COMMUTED:
                record.written.append((root, pattern))
            else:
                record.commuted.append(pattern)
    return {name: record for name, record in records.items() if record.written}
