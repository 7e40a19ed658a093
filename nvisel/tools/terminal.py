"""Where reports are shown: a rich console that is the same everywhere but on a terminal."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.text import Text

from nvisel.diagnostics import printable

_WIDTH, _HEIGHT = 140, 45
"""The size of a report that goes to a file or a pipe."""


def plain(text: str, style: str = "") -> Text:
    """Text from the input: never markup, and with nothing in it that a terminal would obey."""
    return Text(printable(text), style)


class Screen:
    def __init__(self, stream: TextIO, width: int | None = None) -> None:
        """`width` is for a stream that is not a terminal; COLUMNS overrides it."""
        self._stream = stream
        is_terminal = stream.isatty()
        self.console = Console(
            file=stream,
            force_terminal=is_terminal and not os.environ.get("NO_COLOR"),
            width=None if is_terminal or "COLUMNS" in os.environ else width or _WIDTH,
            markup=False,
            emoji=False,
            highlight=False,
        )
        self.height = max(self.console.height - 2, 22) if is_terminal else _HEIGHT

    def show(self, parts: Iterable[RenderableType]) -> None:
        for part in parts:
            with self.console.capture() as captured:
                # On its own, a Text would lose its `no_wrap`. Every part fits the width by itself.
                self.console.print(Group(part), crop=False)
            self._stream.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))
        self._stream.flush()
