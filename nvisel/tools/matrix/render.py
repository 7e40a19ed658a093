"""A matrix's rows in, rich renderables out. What all rows share is said once, so that the rest fits."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import compress, takewhile

from rich.console import RenderableType
from rich.text import Text

from nvisel.tools.matrix.rows import MatrixRow
from nvisel.tools.terminal import plain

_WORTH_SHARING = 16
_LONGEST_SEQUENCE = 3
"""A longer one is shown by its mnemonics alone."""


def _shared_start(texts: Sequence[str]) -> str:
    """The leading part of the mnemonic that all have, in whole words."""
    if len(texts) < 2:
        return ""
    columns = zip(*[text.partition(" ")[0].split(".") for text in texts], strict=False)
    shared = ".".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    return shared if len(shared) >= _WORTH_SHARING else ""


def _cells(row: MatrixRow, name: str, shared: str, targets: list[str]) -> list[Text]:
    cells = [plain(".".join(row.call.types)), Text(f"{row.pointer_bits}-bit" if row.pointer_bits else "-")]
    cells += [plain(value, "dim" if value == "off" else "") for value in row.call.flags.values()]
    opcodes, ptx = row.outcome.opcodes, ("~" if shared else "") + row.outcome.ptx.removeprefix(shared)
    if len(opcodes) > _LONGEST_SEQUENCE:
        opcodes, ptx = (f"{len(opcodes)} instructions",), re.sub(r" [^;]*; *", "; ", ptx).rstrip()
    cells.append(plain(" + ".join(opcodes) or "-", "bold"))
    if refusal := row.outcome.refusal:
        return [*cells, Text("-"), plain(refusal.removeprefix(f"cannot select {name}: "), "red")]
    return [*cells, Text(f"[{targets.index(str(row.targets)) + 1}]", "cyan"), plain(ptx, "green")]


def _aligned(headers: list[str], body: list[list[Text]], width: int) -> Iterator[Text]:
    """The last column goes on a line of its own if the screen is too narrow for it."""
    lines = [[plain(header, "bold") for header in headers], *body]
    widths = [max(cell.cell_len for cell in column) + 2 for column in zip(*lines, strict=True)]
    fits = sum(widths) - 2 <= width
    for number, (*cells, last) in enumerate(lines):
        padded = [cell + " " * (size - cell.cell_len) for cell, size in zip(cells, widths, strict=False)]
        line = Text.assemble(*padded, last if fits else "")
        line.rstrip()
        yield line
        if not number:
            yield Text("-" * min(sum(widths) - 2, width), "dim")
        elif not fits:
            yield Text.assemble("    ", last)


def table(name: str, rows: Sequence[MatrixRow], width: int) -> Iterator[RenderableType]:
    working = [row for row in rows if not row.outcome.refusal]
    shared = _shared_start([row.outcome.ptx for row in working])
    targets = list(dict.fromkeys(str(row.targets) for row in working))
    has_targets = len(targets) > 1
    headers = ["types", "pointers", *rows[0].call.flags, "opcode", "on", "ptx"]
    shown = [any(row.call.types for row in rows), any(row.pointer_bits for row in rows)]
    shown += [*(True for _ in headers[2:-2]), has_targets, True]
    body = [list(compress(_cells(row, name, shared, targets), shown)) for row in rows]
    yield from (plain(name, "bold magenta"), Text())
    yield from _aligned(list(compress(headers, shown)), body, width)
    yield Text()
    if shared:
        yield Text.assemble("~ is ", plain(shared, "green"))
    for number, text in enumerate(targets, 1):
        yield Text.assemble((f"[{number}] ", "cyan") if has_targets else "On ", plain(text))
    if any(row.pointer_bits == 32 for row in rows):
        yield Text("32-bit pointers to shared, constant and local memory come with --nvptx-short-ptr", "dim")
