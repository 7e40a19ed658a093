"""A fault, a deadlock or a traced instruction in; words for it out, placed in the PTX and in the IR."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from traceback import walk_tb
from types import GeneratorType

from nvisel.device.cpu import faults
from nvisel.device.cpu.faults import KernelFault, Remark
from nvisel.device.cpu.threads import Thread
from nvisel.device.cpu.translation import instruction_at
from nvisel.device.job import LaunchError, launch_error
from nvisel.diagnostics import Diagnostic, NviselError, Span, note
from nvisel.ptx.syntax import Instruction
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import signed

Origins = Callable[[], Iterable[tuple[Span, Span]]]
"""In order, pieces of the PTX and the places in the IR that they come from."""

_MOST_CALLERS = 4
_MOST_GROUPS = 6
_TYPE = re.compile(r"[us]\d+|b?f\d+")


def _stack(thread: Thread) -> list[Instruction]:
    """The instructions at which a thread's calls are suspended, the innermost first."""
    frames = [each.gi_frame for each in reversed(thread.frames) if isinstance(each, GeneratorType)]
    return [found for frame in frames if frame and (found := instruction_at(frame, frame.f_lineno))]


class Reporter:
    def __init__(self, kernel: str, origins: Origins, output: Callable[[str], object]) -> None:
        self._kernel, self._list_origins, self._output = kernel, origins, output

    @cached_property
    def _origins(self) -> list[tuple[Span, Span]]:
        return [*self._list_origins()]

    def _origin(self, span: Span) -> Span | None:
        index = bisect(self._origins, span.start, key=lambda pair: pair[0].start) - 1
        return self._origins[index][1] if index >= 0 and span.start < self._origins[index][0].end else None

    def placed(self, message: str, span: Span | None) -> list[Diagnostic]:
        """A note at the IR, where that is known, and one at the PTX."""
        origin = span and self._origin(span)
        return [note(message, origin), note("in the PTX", span)] if origin else [note(message, span)]

    def _error(
        self, name: str, meaning: str, stack: Sequence[Instruction], remarks: Iterable[Remark]
    ) -> LaunchError:
        message = f"'{self._kernel}' failed while running: {name} ({meaning})"
        first, *notes = self.placed(message, stack[0].span if stack else None)
        notes += [self.placed("called from here", each.span)[0] for each in stack[1 : _MOST_CALLERS + 1]]
        notes += [each for text, place in remarks for each in self.placed(text, place and place.span)]
        return launch_error(name, message, first.span, notes)

    def fault(self, fault: KernelFault, running: Thread) -> LaunchError:
        thread: object
        if fault.culprit:
            thread, stack = fault.culprit[0], [fault.culprit[1]]
        else:
            raised = [found for each in walk_tb(fault.__traceback__) if (found := instruction_at(*each))]
            thread, stack = running, raised + _stack(running)
        return self._error(fault.name, f"{thread} {fault.deed}", stack, fault.remarks)

    def standstill(self, name: str, threads: Iterable[Thread], seconds: float) -> LaunchError:
        """Say who is where, and what each waits for."""
        groups: dict[tuple[object, int], tuple[list[Thread], list[Instruction]]] = {}
        for thread in threads:
            if stack := _stack(thread):
                groups.setdefault((thread.obstacle, id(stack[0])), ([], stack))[0].append(thread)
        # A block's barrier mostly waits for threads that are stuck elsewhere, so the fewest come first.
        shown = sorted(groups.values(), key=lambda group: len(group[0]))[:_MOST_GROUPS]
        remarks: list[Remark] = []
        for (first, *others), stack in shown:
            who = f"{first} and {faults.counted(len(others), 'other')}" if others else str(first)
            verbs = ("wait", "are") if others else ("waits", "is")
            doing = (
                f"{verbs[0]} {first.obstacle.awaited()}"
                if first.obstacle
                else f"{verbs[1]} still running here"
            )
            remarks.append((f"{who} {doing}", stack[0]))
        if name == faults.DEADLOCK:
            return self._error(name, remarks[0][0], shown[0][1], remarks[1:])
        return self._error(name, f"stopped after {seconds:g} s", [], remarks)

    def relocate(self, problem: NviselError) -> None:
        """Point a complaint about the PTX at the IR too."""
        found = problem.diagnostic
        if isinstance(problem, LaunchError):
            found = found._replace(
                message=f"'{self._kernel}' failed while loading the PTX: {problem.name} ({found.message})"
            )
        first, *notes = self.placed(found.message, found.span)
        problem.diagnostic = found._replace(span=first.span, notes=(*notes, *found.notes))

    def trace(self, instruction: Instruction, values: Iterable[tuple[str, int, int]] | None) -> None:
        span, origin = instruction.span, self._origin(instruction.span)
        types = [word for word in instruction.modifiers if _TYPE.fullmatch(word)] or [""]
        shown = (
            "skipped"
            if values is None
            else ", ".join(f"{name} = {_spelt(bits, width, types[0])}" for name, bits, width in values)
        )
        place = f"{origin.short_place:<20} " if origin else " " * 21 if self._origins else ""
        self._output(f"{place}{span.line:>5}  {' '.join(span.text.split()):<48} {shown}".rstrip() + "\n")


def _spelt(bits: int, width: int, type: str) -> str:
    if width == 1:
        return "true" if bits else "false"
    if type in FORMATS and FORMATS[type].width == width:
        return f"{FORMATS[type].decode(bits):.{width // 4 + 1}g} ({bits:#x})"
    number = bits if type.startswith("u") else signed(bits, width)
    return str(number) if abs(number) < 1 << 20 else hex(bits)
