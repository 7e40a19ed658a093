"""A description in; for a record or a root, a text that changes whenever what it is made of does.

Work that was done on one description can be kept for the next where the fingerprint is the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from nvisel.target.description import Description
from nvisel.target.store.cache import digest
from nvisel.target.store.frozen import KINDS

_SHARED_KINDS = ("RegisterClass", "SubtargetFeature", "Processor", "FlagWord")


class Fingerprints:
    def __init__(self, description: Description) -> None:
        self._records = description.catalog.records
        self._known: dict[str, str] = {}
        listed = self._records.tables.listed
        self._shared = description.code.digest
        self._shared = self.of(name for kind in _SHARED_KINDS for name in listed[kind])

    def of(self, names: Iterable[str]) -> str:
        """Of some records in order, with the C++ and the records on which every pattern depends."""
        return digest(self._shared + "".join(map(self._record, names)))

    def of_root(self, root: str) -> str:
        tables = self._records.tables
        intrinsic = [tables.intrinsics[root]] if root in tables.intrinsics else []
        return self.of([*intrinsic, *tables.roots.get(root, ())])

    def _record(self, name: str) -> str:
        if name not in self._known:
            self._known[name] = name  # A record may name itself.
            entry = self._records[name]
            shapes = KINDS[entry.kind]
            links = [
                value for field, value in entry.fields.items() if shapes[field].endswith(("record", "dag"))
            ]
            named = "".join(map(self._record, dict.fromkeys(self._names_in(links))))
            # Places count from a statement, and so stay when other statements change.
            self._known[name] = digest(f"{name}{entry.place}{entry.trail}{entry.fields}{named}")
        return self._known[name]

    def _names_in(self, values: Iterable[object]) -> Iterator[str]:
        for value in values:
            if isinstance(value, tuple | list):
                yield from self._names_in(value)
            elif isinstance(value, str) and value in self._records.tables.records:
                yield value
