"""What can go wrong while a description is parsed or evaluated.

A fault holds only a token's index, because many are caught and dropped. One that reaches the user
becomes a diagnostic in `Keeper.diagnose`.
"""

from __future__ import annotations

from collections.abc import Iterable


class Fault(Exception):
    """An error in the description."""

    def __init__(self, message: str, place: int | None = None, note: tuple[str, int] | None = None) -> None:
        self.message = message
        self.place = place
        self.note = note
        self.frames: list[tuple[object, str | int | None]] = []
        """The environment and the key of all that was being resolved, innermost first."""

    def locate(self, place: int) -> None:
        if self.place is None:
            self.place = place


class Unresolved(Fault):
    """An expression has no value, as when an operand is `?`. That is an error only if one is needed."""


class NotYet(Unresolved):
    """The value depends on which records exist, so each record that uses it must ask for itself."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about a name that may be misspelt."""
    from difflib import get_close_matches

    close = get_close_matches(name, [each for each in known if each != name], n=1, cutoff=0.8)
    return f"; did you mean '{close[0]}'?" if close else ""
