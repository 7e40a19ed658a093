"""Pieces of PTX in; for each, what ptxas has against it out.

All the pieces for one target go through one ptxas, and an error's line says whose it is. A piece is accepted
only by a run that succeeds: the faulty ones are taken out and the rest are run again.
"""

from __future__ import annotations

import os
import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from nvisel.diagnostics import error, note
from nvisel.programs import run
from nvisel.tools.witness.model import Header
from nvisel.tools.witness.running import halves, numbered, unnumbered

_FILE = "batch.ptx"
_MESSAGE = re.compile(
    rf"^ptxas (?:{_FILE}, line (\d+); )?(?:error|fatal) *: (?!Ptx assembly aborted)(.*)", re.M
)
_EMPTY_FUNCTION = ".visible .func witness()\n{\nret;\n}\n"


class Piece(NamedTuple):
    header: Header
    ptx: str


class Complaint(NamedTuple):
    message: str
    line: str = ""
    """The PTX, if ptxas names a line."""


class Ptxas:
    def __init__(self, path: str) -> None:
        self._path = path
        self._architectures = {*re.findall(r"'(sm_\d+[a-z]?)'", run([path, "--help"]).stdout)}
        if not self._architectures:
            raise error(f"'{path}' is not ptxas", notes=[note("its --help lists no architecture")])
        self._oldest = min(self._architectures, key=_number)
        self._usable: dict[Header, bool] = {}

    def knows(self, processor: str) -> bool:
        return processor in self._architectures

    def architecture(self, header: Header) -> str | None:
        """What to assemble for. PTX for a processor that ptxas has dropped is still read for a later one."""
        processor = header.processor
        if self.knows(processor):
            return processor
        return self._oldest if _number(processor) < _number(self._oldest) else None

    def can_read(self, header: Header) -> bool:
        """Whether it takes an empty function with this version, target and address size."""
        if header not in self._usable:
            self._usable[header] = bool(self.architecture(header)) and not self._run(
                header, [_EMPTY_FUNCTION], True
            )
        return self._usable[header]

    def can_judge(self, header: Header) -> bool:
        """Whether its acceptance means anything."""
        return self.knows(header.processor) and self.can_read(header)

    def assemble(self, pieces: Iterable[Piece], generate: bool) -> dict[Piece, list[Complaint]]:
        """Without `generate`, ptxas stops after its own checks, which is five times as quick.

        A piece that it cannot read is left out. For a dropped processor, only complaints of a target or a
        version that is too old are kept: the others may be about the later processor.
        """
        groups: dict[Header, list[Piece]] = {}
        for piece in dict.fromkeys(pieces):
            groups.setdefault(piece.header, []).append(piece)
        found: dict[Piece, list[Complaint]] = {}
        for header, group in groups.items():
            if self.knows(header.processor):
                found |= self._sift(group, generate)
            elif self.architecture(header):
                for piece, complaints in self._sift(group, False).items():
                    found[piece] = [each for each in complaints if " requires " in each.message]
        return found

    def _sift(self, group: Sequence[Piece], generate: bool) -> dict[Piece, list[Complaint]]:
        found: dict[Piece, list[Complaint]] = {piece: [] for piece in group}
        pending, header = [group], group[0].header
        while pending and self._usable.get(header, True):
            batch = pending.pop()
            complaints = self._run(header, [each.ptx for each in batch], generate)
            # It has got past the header. Only in generating code does it refuse 32 bits.
            if None not in complaints and header.pointer_bits == 64:
                self._usable[header] = True
            elif not self.can_read(header):
                break
            unplaced = complaints.pop(None, [])
            found |= {batch[index]: own for index, own in complaints.items() if index is not None}
            if complaints:
                pending += filter(
                    None, [[each for index, each in enumerate(batch) if index not in complaints]]
                )
            elif unplaced and batch[1:]:
                pending += halves(batch)
            elif unplaced:
                found[batch[0]] = unplaced
        return found if self._usable[header] else {}

    def _run(self, header: Header, texts: Sequence[str], generate: bool) -> dict[int | None, list[Complaint]]:
        """The complaints by the index of their text, or under None."""
        parts = [header.directives, *[numbered(text, number) for number, text in enumerate(texts)]]
        architecture, whole = str(self.architecture(header)), "".join(parts)
        flags = ["-c", "-O0", f"-arch={architecture}"] if generate else [f"-arch=compute{architecture[2:]}"]
        with tempfile.TemporaryDirectory(prefix="nvisel-") as folder:
            with open(os.path.join(folder, _FILE), "w", encoding="utf-8", errors="replace") as stream:
                stream.write(whole)
            done = run([self._path, *flags, _FILE, "-o", "batch.o"], folder=folder)
        if not done.returncode:
            return {}
        ends, lines = list(accumulate(part.count("\n") for part in parts)), whole.split("\n")
        found: dict[int | None, list[Complaint]] = {}
        for line, message in dict.fromkeys(_MESSAGE.findall(done.stderr)):
            index = bisect_right(ends, int(line or 1) - 1) - 1
            if 0 <= index < len(texts):
                text = " ".join(unnumbered(lines[int(line) - 1]).split())
                found.setdefault(index, []).append(Complaint(unnumbered(message), text))
            else:
                found.setdefault(None, []).append(Complaint(unnumbered(message)))
        return found or {None: [Complaint(f"ptxas ended with the status {done.returncode}")]}


def _number(processor: str) -> int:
    return int("".join(filter(str.isdecimal, processor)) or 0)
