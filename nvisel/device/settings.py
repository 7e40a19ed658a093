"""A value from a launch file or a Python call in; that value checked, or an error that names it, out.

Both ways of describing a launch go through the same checks. Those from a file also have places.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from attrs import evolve, field, frozen

from nvisel.device.places import Path, Places
from nvisel.diagnostics import Diagnostic, NviselError, Span, error, listed, note


def _suggestion(given: str, names: Collection[str], plural: str) -> list[Diagnostic]:
    if near := get_close_matches(given[:80].lower(), {name.lower() for name in names}, 1):
        return [note(f"did you mean '{next(name for name in names if name.lower() == near[0])}'?")]
    return [note(f"the {plural} are: {', '.join(names)}")] if names else []


@frozen(eq=False)
class Setting:
    """`value` is None where nothing was given."""

    value: Any
    path: Path = ()
    places: Places = field(factory=dict)

    def __getitem__(self, key: str) -> Setting:
        return Setting((self.value or {}).get(key), (*self.path, key), self.places)

    @property
    def given(self) -> bool:
        return self.value is not None

    @property
    def name(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)[1:]

    @property
    def span(self) -> Span | None:
        """The place of the value, or of the table that lacks it."""
        paths = (self.path[:length] for length in range(len(self.path), 0, -1))
        return next((self.places[path][1] for path in paths if path in self.places), None)

    @property
    def key_span(self) -> Span | None:
        return self.places[self.path][0] if self.path in self.places else self.span

    def error(self, complaint: str, notes: Iterable[Diagnostic] = ()) -> NviselError:
        return error(f"'{self.name}' {complaint}", self.span, notes)

    def must_be(self, wanted: str, notes: Iterable[Diagnostic] = ()) -> NviselError:
        if not self.given:
            return self.error(f"is missing; it must be {wanted}", notes)
        return self.error(f"must be {wanted}, not {_described(self.value)}", notes)

    def otherwise(self, default: object) -> Setting:
        return self if self.given else evolve(self, value=default)

    def table(self, keys: Collection[str] | None = None) -> dict[str, Setting]:
        """The entries of a table, which may have no others than `keys`."""
        if not isinstance(self.otherwise({}).value, dict):
            raise self.must_be("a table")
        entries = {key: self[key] for key in self.value or ()}
        for key, entry in entries.items():
            if keys is not None and key not in keys:
                raise error(
                    f"unknown key '{entry.name}'", entry.key_span, _suggestion(key, keys, "keys here")
                )
        return entries

    def elements(self) -> list[Setting]:
        if not isinstance(self.value, list | tuple):
            raise self.must_be("a list")
        return [Setting(each, (*self.path, index), self.places) for index, each in enumerate(self.value)]

    def integer(self, least: int, most: int) -> int:
        if isinstance(self.value, bool) or not isinstance(self.value, Integral):
            raise self.must_be("an integer")
        if not least <= int(self.value) <= most:
            raise self.must_be(f"from {least} to {most}")
        return int(self.value)

    def one_or_more(self) -> list[Setting]:
        return self.elements() if isinstance(self.value, list | tuple) else [self]

    def integers(self, least: int, most: int, count: int, up_to: int = 0) -> tuple[int, ...]:
        """A list of `count` integers, or of more with `up_to`. One alone needs no brackets."""
        numbers = tuple(each.integer(least, most) for each in self.one_or_more())
        if not count <= len(numbers) <= max(count, up_to):
            wanted = f"{count} to {up_to}" if up_to else str(count)
            raise self.error(f"needs {wanted} number{'' if wanted == '1' else 's'}, not {len(numbers)}")
        return numbers

    def number(self, least: float = -math.inf, most: float = math.inf) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, Real):
            raise self.must_be("a number")
        try:
            number = float(self.value)
        except OverflowError:
            raise self.error("is too large") from None
        if (least, most) != (-math.inf, math.inf) and not least <= number <= most:
            raise self.must_be(f"from {least:g} to {most:g}")
        return number

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.must_be("true or false")
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str) or "\0" in self.value:
            raise self.must_be("a string")
        return self.value

    def name_among(self, names: Collection[str], singular: str) -> str:
        if self.text() not in names:
            raise error(f"no {singular} '{self.value}'", self.span, _suggestion(self.value, names, "choices"))
        return self.text()

    def size_among(self, *sizes: int) -> int:
        if isinstance(self.value, bool) or not isinstance(self.value, Integral) or self.value not in sizes:
            raise self.must_be(listed(sizes, "or"))
        return int(self.value)


def _described(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 256:
        return f"an integer of {value.bit_length()} bits"
    if isinstance(value, Real | str):
        return f"the string {value[:40]!r}" if isinstance(value, str) else str(value)
    kinds = {"dict": "a table", "ndarray": "a buffer", "PlacedMap": "a tensor map"}
    return kinds.get(type(value).__name__, f"a {type(value).__name__}")
