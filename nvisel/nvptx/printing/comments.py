"""The comments that llc sets in a column to the right of a line."""

from __future__ import annotations

from collections.abc import Sequence

COLUMN = 40


def commented(text: str, comments: Sequence[str]) -> str:
    """`text`, with the first comment after its last line and each of the others on a line below."""
    if not comments:
        return text
    width = len(text.rpartition("\n")[2].expandtabs())
    return text + " " * max(COLUMN - width, 1) + ("\n" + " " * COLUMN).join(f"// {each}" for each in comments)
