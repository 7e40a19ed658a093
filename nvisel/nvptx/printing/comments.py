"""The comments that llc sets in a column to the right of a line."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.ir import align_to

COLUMN = 40


def commented(text: str, comments: Sequence[str]) -> str:
    """`text`, with the first comment after its last line and each of the others on a line below."""
    if not comments:
        return text
    # As llc counts, a tab that is already at a tab stop takes no room.
    *tabbed, rest = text.rpartition("\n")[2].split("\t")
    width = sum([align_to(len(field), 8) for field in tabbed]) + len(rest)
    return (
        text + " " * max(COLUMN - width, 1) + ("\n" + " " * COLUMN).join([f"// {each}" for each in comments])
    )
