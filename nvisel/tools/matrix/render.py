"""A matrix's rows in, rich renderables out. What all rows share is said once, so that the rest fits."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from nvisel.tools.matrix.rows import Row
from nvisel.tools.terminal import plain

_WORTH_SHARING = 16


def _shared_start(texts: Sequence[str]) -> str:
    """The leading part of the mnemonic that all have, in whole words."""
    if len(texts) < 2:
        return ""
    columns = zip(*[text.partition(" ")[0].split(".") for text in texts], strict=False)
    shared = ".".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    return shared if len(shared) >= _WORTH_SHARING else ""


def _refusal(row: Row, name: str) -> Text:
    return plain(re.sub(rf"^cannot select {re.escape(name)}: ", "", row.outcome.refusal), "red")


def table(name: str, rows: Sequence[Row]) -> Iterator[RenderableType]:
    working = [row for row in rows if not row.outcome.refusal]
    shared = _shared_start([row.outcome.ptx for row in working])
    targets = list(dict.fromkeys(str(row.targets) for row in working))
    has_types, has_pointers = any(row.call.types for row in rows), any(row.pointer_bits for row in rows)
    grid = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="bold"
    )
    for header in [*["types"] * has_types, *["pointers"] * has_pointers, *rows[0].call.flags]:
        grid.add_column(plain(header), no_wrap=True)
    grid.add_column(
        "opcode", overflow="fold", min_width=min(max(len(" + ".join(r.outcome.opcodes)) for r in rows), 60)
    )
    if len(targets) > 1:
        grid.add_column("on", no_wrap=True)
    grid.add_column("ptx", overflow="fold")
    for row in rows:
        cells = [plain(".".join(row.call.types))] * has_types
        cells += [Text(f"{row.pointer_bits}-bit" if row.pointer_bits else "-")] * has_pointers
        cells += [plain(value, "dim" if value == "off" else "") for value in row.call.flags.values()]
        cells.append(plain(" + ".join(row.outcome.opcodes) or "-", "bold"))
        if len(targets) > 1:
            cells.append(Text(f"[{targets.index(str(row.targets)) + 1}]" if row in working else "-", "cyan"))
        ptx = plain("~" * bool(shared) + row.outcome.ptx.removeprefix(shared), "green")
        grid.add_row(*cells, _refusal(row, name) if row.outcome.refusal else ptx)
    yield from (plain(name, "bold magenta"), Text(), grid, Text())
    if shared:
        yield Text.assemble("~ is ", plain(shared, "green"))
    for number, text in enumerate(targets, 1):
        yield Text.assemble((f"[{number}] ", "cyan") if len(targets) > 1 else "On ", plain(text))
    if any(row.pointer_bits == 32 for row in rows):
        yield Text("32-bit pointers to shared, constant and local memory come with --nvptx-short-ptr", "dim")
