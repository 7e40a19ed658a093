"""Live ranges of registers just after phi elimination: where each of a register's values is needed.

Blocks and instructions have even positions, in layout order. A range is half open, so a value that an
instruction reads last does not overlap the one that it writes.
"""

from __future__ import annotations

from collections.abc import Collection

from nvisel.machine.passes.flow import Flow
from nvisel.machinecode import MachineBlock, MachineInstruction, Register


class LiveValue:
    """One definition of a register, or the meeting of several at the head of a block."""

    __slots__ = ("instruction", "merged_into", "position", "source")

    def __init__(self, position: int, instruction: MachineInstruction | None) -> None:
        self.position = position
        self.instruction = instruction
        self.source: LiveValue | None = None
        """The value that a COPY reads."""
        self.merged_into: LiveValue | None = None

    def current(self) -> LiveValue:
        """What this value has become through coalescing."""
        root = self
        while root.merged_into:
            root = root.merged_into
        value = self
        while value.merged_into and value.merged_into is not root:
            value.merged_into, value = root, value.merged_into
        return root


Segment = tuple[int, int, LiveValue]
"""A start, an end and the value that is live between them."""


def live_ranges(flow: Flow, registers: Collection[Register]) -> dict[Register, list[Segment]]:
    """The sorted segments of each register. One without a definition has none."""
    bounds: dict[MachineBlock, tuple[int, int]] = {}
    writes: dict[Register, dict[MachineBlock, list[LiveValue]]] = {register: {} for register in registers}
    reads: dict[Register, list[tuple[MachineBlock, int, LiveValue | None]]] = {each: [] for each in registers}
    copies: dict[int, LiveValue] = {}
    position = 0
    for block in flow.blocks:
        start = position
        for instruction in block.instructions:
            position += 2
            for operand in instruction.inputs:
                if type(operand) is Register and operand in reads:
                    earlier = writes[operand].get(block)
                    reads[operand].append((block, position, earlier[-1] if earlier else None))
            for register in instruction.outputs:
                if register in writes:
                    # Inline asm may be several instructions, and write an output before it reads an input.
                    is_early = instruction.opcode == "INLINEASM" and register not in instruction.inputs
                    value = LiveValue(position - is_early, instruction)
                    writes[register].setdefault(block, []).append(value)
                    if instruction.opcode == "COPY":
                        copies[position] = value
        position += 2
        bounds[block] = start, position
    ranges: dict[Register, list[Segment]] = {}
    for register in registers:
        written = writes[register]
        ends: dict[tuple[int, LiveValue], int] = {
            (value.position, value): (value.position + 1) | 1
            for values in written.values()
            for value in values
        }
        entering: dict[MachineBlock, LiveValue] = {}
        for block, at, local in reads[register] if written else ():
            if local is None and block not in entering:
                entering[block] = _live_in(block, written, flow, bounds, ends)
            seen = local or entering[block]
            key = local.position if local else bounds[block][0], seen
            ends[key] = max(ends.get(key, 0), at)
            if at in copies:
                copies[at].source = seen
        ranges[register] = _joined(sorted((start, end, value) for (start, value), end in ends.items()))
    return ranges


def _live_in(
    block: MachineBlock,
    written: dict[MachineBlock, list[LiveValue]],
    flow: Flow,
    bounds: dict[MachineBlock, tuple[int, int]],
    ends: dict[tuple[int, LiveValue], int],
) -> LiveValue:
    """The value that enters a block, made live all the way back to where it is written."""
    if len(written) > 1:
        # Only a phi's own register is written in several blocks: the predecessors of this one.
        for home, values in written.items():
            ends[values[-1].position, values[-1]] = bounds[home][1]
        return LiveValue(bounds[block][0], None)
    ((home, values),) = written.items()
    value = values[-1]
    ends[value.position, value] = bounds[home][1]
    pending = [] if (bounds[block][0], value) in ends else list(flow.predecessors[block])
    while pending:
        block = pending.pop()
        start, end = bounds[block]
        if block is not home and ends.get((start, value)) != end:
            ends[start, value] = end
            pending += flow.predecessors[block]
    return value


def _joined(segments: list[Segment]) -> list[Segment]:
    joined: list[Segment] = []
    for start, end, value in segments:
        if joined and joined[-1][1] == start and joined[-1][2] is value:
            start = joined.pop()[0]
        joined.append((start, end, value))
    return joined
