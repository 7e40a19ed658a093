"""Register coalescing: the two sides of a COPY become one register wherever that changes no value.

They may share a register if, wherever both are live, they are known to hold the same value. Copies are
taken in LLVM's order, and the side with more live segments gives its name, as it does there.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from operator import itemgetter

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.liveness import LiveValue, Segment, live_ranges
from nvisel.machine.passes.uses import rename
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register

_ROUNDS = 4
_start, _end = itemgetter(0), itemgetter(1)


def coalesce_registers(machine: MachineFunction) -> None:
    flow = Flow(machine.blocks)

    def priority(block: MachineBlock) -> tuple[int, int, int]:
        return -flow.depth(block), -len(flow.predecessors[block]) - len(block.successors), block.number

    copies = [
        each
        for block in sorted(machine.blocks, key=priority)
        for each in block.instructions
        if each.opcode == "COPY" and type(each.inputs[0]) is Register
    ]
    coalescer = _Coalescer(live_ranges(flow, {r for copy in copies for r in copy.outputs + copy.inputs}))
    for _ in range(_ROUNDS):
        tried, copies = copies, [copy for copy in copies if not coalescer.join(copy)]
        if len(copies) == len(tried):
            break
    rename(machine, {register: coalescer.name_of(register) for register in list(coalescer.renamed)})
    machine.erase(
        lambda each: each in coalescer.erased or (each.opcode == "COPY" and each.outputs == each.inputs)
    )


class _Coalescer:
    def __init__(self, ranges: dict[Register, list[Segment]]) -> None:
        self.ranges = ranges
        self.renamed: dict[Register, Register] = {}
        self.erased: set[MachineInstruction] = set()

    def name_of(self, register: Register) -> Register:
        path = []
        while register in self.renamed:
            path.append(register)
            register = self.renamed[register]
        self.renamed.update(dict.fromkeys(path, register))
        return register

    def join(self, copy: MachineInstruction) -> bool:
        """Whether the copy is gone."""
        target, source = self.name_of(copy.outputs[0]), self.name_of(copy.inputs[0])
        if target is source or copy in self.erased:
            return True
        if target.register_class != source.register_class:
            return False
        dropped, kept = sorted((source, target), key=lambda register: len(self.ranges[register]))
        large, small = self.ranges[kept], self.ranges[dropped]
        meetings = _meetings(small, large)
        if meetings is None:
            return False
        for value, other in meetings:
            if value.merged_into or (other and other.current() is value):
                continue
            if value.instruction:
                self.erased.add(value.instruction)
            if other:
                value.merged_into = other.current()
            else:
                _discard(small, value)
                _discard(large, value)
        for segment in self.ranges.pop(dropped):
            _insert(large, segment)
        self.renamed[dropped] = kept
        return True


def _meetings(small: list[Segment], large: list[Segment]) -> list[tuple[LiveValue, LiveValue | None]] | None:
    """The values that joining two registers makes redundant, or None if two of their values clash.

    Each comes with the value that it equals, or with None if it is undefined and gives way. Two values
    overlap only if one is defined while the other is live, so only definitions need to be looked at.
    """
    found: list[tuple[LiveValue, LiveValue | None]] = []
    for mine in small:
        for theirs in large[bisect_left(large, mine[0], key=_end) : bisect_right(large, mine[1], key=_start)]:
            for (start, end, value), (other_start, other_end, other) in ((mine, theirs), (theirs, mine)):
                value, other = value.current(), other.current()
                if not max(start, other_start) <= value.position <= other_end or value.position >= end:
                    continue
                if value.source and value.source.current() is other:
                    found.append((value, other))
                elif value.position == other_end:
                    continue
                elif _is_undefined(value) or _is_undefined(other):
                    found.append((value if _is_undefined(value) else other, None))
                elif value.instruction is None or (value.source and _origin(value) is _origin(other)):
                    # What meets at the head of a block is checked where it is written, in the predecessors.
                    found.append((value, other))
                else:
                    return None
    return found


def _discard(segments: list[Segment], undefined: LiveValue) -> None:
    """An undefined value has one segment, at the end of a block that leads to a phi."""
    at = bisect_left(segments, undefined.position, key=_start)
    if at < len(segments) and segments[at][2] is undefined:
        del segments[at]


def _is_undefined(value: LiveValue) -> bool:
    return value.instruction is not None and value.instruction.opcode == "IMPLICIT_DEF"


def _origin(value: LiveValue) -> LiveValue:
    """The value at the far end of a chain of copies."""
    seen = {value}
    while value.source and value.source.current() not in seen:
        value = value.source.current()
        seen.add(value)
    return value


def _insert(segments: list[Segment], segment: Segment) -> None:
    """Add a segment, as one with those that it overlaps and those of the same value that it touches."""
    start, end, value = segment
    value = value.current()
    first, last = bisect_left(segments, start, key=_end), bisect_right(segments, end, key=_start)
    if first < last and segments[first][1] == start and segments[first][2].current() is not value:
        first += 1
    if first < last and segments[last - 1][0] == end and segments[last - 1][2].current() is not value:
        last -= 1
    if first < last:
        start, end = min(start, segments[first][0]), max(end, segments[last - 1][1])
    segments[first:last] = [(start, end, value)]
