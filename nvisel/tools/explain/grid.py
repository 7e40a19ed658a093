"""Rows of cells in aligned columns, of which the last takes the width that is left.

rich's own tables measure every cell several times, which is too slow for the thousands in a large kernel.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

import attrs
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.text import Text

_GAP = 2
_LONGEST_LABEL = 60
_LEAST_FOR_THE_LAST = 16
_NEW_LINE = Segment.line()


@lru_cache(maxsize=4096)
def _folded(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False)


def _lines(console: Console, cell: Text | Grid, width: int) -> list[list[Segment]]:
    if isinstance(cell, Grid):
        return list(cell.lines(console, width))
    text, is_styled = cell.plain, console.is_terminal
    if (cell.spans and is_styled) or not text.isascii():
        return [list(line.render(console)) for line in cell.wrap(console, width, overflow="fold")]
    style = console.get_style(cell.style) if cell.style and is_styled else None
    if len(text) <= width:
        return [[Segment(text, style)]]
    return [[Segment(part, style)] for part in _folded(text, width)]


@attrs.frozen
class Grid:
    rows: Sequence[tuple[Sequence[Text], Text | Grid]]
    """Each row's labels, and then its last cell."""
    indent: int = 0

    def lines(self, console: Console, width: int) -> Iterator[list[Segment]]:
        columns = zip(*[labels for labels, _ in self.rows], strict=True)
        widths = [min(max([each.cell_len for each in column]), _LONGEST_LABEL) for column in columns]
        width -= self.indent + _GAP * len(widths)
        while sum(widths) + _LEAST_FOR_THE_LAST > width and max(widths, default=0) > 1:
            widths[widths.index(max(widths))] -= 1
        widths.append(max(width - sum(widths), 1))
        for labels, last in self.rows:
            cells = [_lines(console, *each) for each in zip((*labels, last), widths, strict=True)]
            for parts in zip_longest(*cells, fillvalue=list[Segment]()):
                line, blank = [], self.indent
                for part, room in zip(parts[:-1], widths, strict=False):
                    if part:
                        line += [Segment(" " * blank), *part]
                        blank = -Segment.get_line_length(part)
                    blank += room + _GAP
                yield [*line, Segment(" " * blank), *parts[-1]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> list[Segment]:
        lines = self.lines(console, options.max_width)
        if console.is_terminal:
            return [each for line in lines for each in (*line, _NEW_LINE)]
        return [Segment("".join([each.text for line in lines for each in (*line, _NEW_LINE)]))]


def stacked(cells: Sequence[Text | Grid]) -> Grid:
    return Grid([((), each) for each in cells])
