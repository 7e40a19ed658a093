"""Differences in; what ptxas says of each side's PTX, and whether both compute the same on the CPU, out."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from nvisel import ir
from nvisel.device.cpu.execution import call
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.ptx.reader import read_ptx
from nvisel.ptx.syntax import Module
from nvisel.semantics import spaces
from nvisel.semantics.formats import FloatFormat
from nvisel.tools.diff.comparison import Difference
from nvisel.tools.verify.ptxas import Complaint, Piece, Ptxas
from nvisel.tools.witness.model import NAME, Header, Output
from nvisel.tools.witness.running import Outcome
from nvisel.tools.workers import in_parallel, progress

_RUNS = 40
_BUFFER_BYTES = 256
_PARTIAL = re.compile(r"\b(shl|[al]shr|[su]div|[su]rem|fpto[su]i|(extract|insert)element|alloca)\b")
"""IR that has no defined result for some operands."""
_REALS = (0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, 0.1, 3.0, 1e4, float("inf"), float("-inf"), float("nan"))


class Assembled(NamedTuple):
    """By the targets that ptxas can read. An empty list is its acceptance, and a refused side has nothing."""

    old: dict[Header, list[Complaint]]
    new: dict[Header, list[Complaint]]
    is_judged: bool
    """Whether ptxas has any of the processors. Of the others it checks only the versions."""

    @property
    def rejection(self) -> tuple[Header, Complaint] | None:
        """The first that is new."""
        known = {(header, each.message) for header, own in self.old.items() for each in own}
        found = [(header, each) for header, own in self.new.items() for each in own]
        return next(((header, each) for header, each in found if (header, each.message) not in known), None)


def _assemble(ptxas: Ptxas, pieces: Sequence[Piece]) -> tuple[dict[Piece, list[Complaint]], bool]:
    return ptxas.assemble(pieces, generate=False), ptxas.can_judge(pieces[0].header)


_Sides = tuple[Outcome | None, Outcome, Sequence[Header]]
"""An old and a new outcome, and the targets on which to assemble both."""


def assemble(sides: Sequence[_Sides], ptxas: Ptxas, jobs: int | None) -> list[Assembled]:
    """One target comes first: ptxas stops at a syntax error, so each costs a run on every target."""
    found = _assemble_all([(old, new, edges[-1:]) for old, new, edges in sides], ptxas, jobs)
    sound = [at for at, each in enumerate(found) if not each.rejection and sides[at][2][1:]]
    for at, each in zip(sound, _assemble_all([sides[at] for at in sound], ptxas, jobs), strict=True):
        found[at] = each
    return found


def _assemble_all(sides: Sequence[_Sides], ptxas: Ptxas, jobs: int | None) -> list[Assembled]:
    pieces = [
        [{edge: Piece(edge, each.ptx) for edge in edges} if isinstance(each, Output) else {} for each in both]
        for *both, edges in sides
    ]
    by_header: dict[Header, list[Piece]] = {}
    for piece in (piece for both in pieces for side in both for piece in side.values()):
        by_header.setdefault(piece.header, []).append(piece)
    runs = in_parallel(partial(_assemble, ptxas), [*by_header.values()], jobs)
    done = dict(zip(by_header, progress(runs, "Assembling", len(by_header)), strict=True))
    found = []
    for both in pieces:
        old, new = (
            {edge: done[edge][0][each] for edge, each in side.items() if each in done[edge][0]}
            for side in both
        )
        found.append(Assembled(old, new, any(done[edge][1] for side in both for edge in side)))
    return found


class Run(NamedTuple):
    agrees: bool | None
    """None if the executor cannot run both."""
    account: str


def _lanes(type: ir.Type, layout: ir.DataLayout) -> tuple[int, int, FloatFormat | None]:
    """How many, their width, and their format if they are floats."""
    element = type.element if type.kind == "vector" else type
    if element.kind not in ("integer", "float"):
        raise TypeError(f"a value of type {type}")
    return (
        type.count if type.kind == "vector" else 1,
        layout.bits(element),
        element.format if element.kind == "float" else None,
    )


def _argument(type: ir.Type, layout: ir.DataLayout, choose: random.Random, is_tame: bool) -> int | bytes:
    if type.kind == "pointer" and type.address_space in (spaces.GENERIC, spaces.GLOBAL):
        return choose.randbytes(_BUFFER_BYTES)
    count, width, format = _lanes(type, layout)

    def lane() -> int:
        if is_tame:
            return format.encode(choose.uniform(0, 100)) if format else choose.randint(1, 3) % (1 << width)
        edges = [0, 1, 2, 7, width, (1 << width) - 1, 1 << width - 1, (1 << width - 1) - 1]
        edges += [format.encode(each) for each in _REALS] if format else []
        return choose.choice([*edges, *(choose.getrandbits(width) for _ in edges)]) % (1 << width)

    return sum(lane() << width * index for index in range(count))


def _outcome(module: Module, arguments: Sequence[int | bytes], type: ir.Type, layout: ir.DataLayout) -> str:
    """What a call returns and leaves in memory. All NaNs are one."""
    given = [each if isinstance(each, int) else bytearray(each) for each in arguments]
    bits = call(module, NAME, given, seconds=1)
    count, width, format = _lanes(type, layout) if bits is not None else (0, 0, None)
    lanes = [(bits or 0) >> width * index & (1 << width) - 1 for index in range(count)]
    words = [repr(format.decode(each)) if format else hex(each) for each in lanes]
    for before, after in zip(arguments, given, strict=True):
        if isinstance(before, bytes) and isinstance(after, bytearray) and before != after:
            words.append(
                f"memory {bytes(b for a, b in zip(before, after, strict=True) if a != b)[:16].hex()}"
            )
    return ", ".join(words) or "nothing"


def _run(difference: Difference) -> Run:
    text, choose, layout = difference.witness.text, random.Random(0), ir.DataLayout("e")
    outputs = [each for each in (difference.old, difference.new) if isinstance(each, Output)]
    if " asm " in text:
        return Run(None, "its operands come from inline assembly")
    try:
        signature = read_module(Source(NAME, text)).functions[NAME].value_type
        modules = [read_ptx(Source("<PTX>", each.header.directives + each.ptx)) for each in outputs]
        for _ in range(_RUNS):
            arguments = [
                _argument(each, layout, choose, bool(_PARTIAL.search(text))) for each in signature.fields
            ]
            old, new = (_outcome(each, arguments, signature.element, layout) for each in modules)
            if old != new:
                shown = ", ".join(hex(each) if isinstance(each, int) else "a buffer" for each in arguments)
                return Run(False, f"on the CPU, {NAME}({shown}) gave {old} and now gives {new}")
    except (NviselError, TypeError) as problem:
        return Run(None, problem.diagnostic.message if isinstance(problem, NviselError) else str(problem))
    return Run(True, f"on the CPU, both give the same for {_RUNS} sets of arguments")


def run_both(differences: Sequence[Difference], jobs: int | None) -> Mapping[Difference, Run]:
    """Those that compile on both sides."""
    both = [each for each in differences if isinstance(each.old, Output) and isinstance(each.new, Output)]
    runs: Iterator[Run] = in_parallel(_run, both, jobs if both[8:] else 1)
    return dict(zip(both, progress(runs, "Running", len(both)), strict=True))
