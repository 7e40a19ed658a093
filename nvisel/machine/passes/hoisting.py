"""Loop-invariant code motion on SSA machine code: pure instructions move up into a loop's preheader.

LLVM only does this while registers are to spare. NVPTX describes a handful of physical registers that
it never uses, and their number is the limit, so little moves out of a loop that is at all busy.
"""

from __future__ import annotations

from collections import Counter

from nvisel.machine.passes.cse import expression
from nvisel.machine.passes.flow import Flow, Loop
from nvisel.machine.passes.uses import Uses, first_terminator, registers_read
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction

_LIMITS = {"i32": 7, "i64": 7}
_OTHER_LIMIT = 5

_Pressure = Counter[str]
"""Live registers, by the first type of their class."""


def hoist_invariants(machine: MachineFunction) -> None:
    flow = Flow(machine.blocks)
    if not flow.loops:
        return
    uses = Uses(machine)
    for loop in flow.loops:
        if loop.parent is None and (preheader := _preheader(loop, flow)):
            _Hoister(flow, uses, preheader).run(loop)
    uses.sweep()


def _preheader(loop: Loop, flow: Flow) -> MachineBlock | None:
    entries = [block for block in flow.predecessors[loop.header] if block not in loop.blocks]
    return entries[0] if len(entries) == 1 and len(entries[0].successors) == 1 else None


class _Hoister:
    """Walks one nest of loops down the dominator tree, counting live registers as LLVM does."""

    def __init__(self, flow: Flow, uses: Uses, preheader: MachineBlock) -> None:
        self.flow = flow
        self.uses = uses
        self.seen: set[object] = set()
        self.pressure: _Pressure = Counter()
        self.peak: _Pressure = Counter()
        """The most at the head of any block from the loop's header down to the current one."""
        self.hoisted: _Pressure = Counter()
        self.available: dict[object, MachineInstruction] = {}
        lead_in = [preheader]
        while len(lead_in[-1].successors) == 1 and len(flow.predecessors[lead_in[-1]]) == 1:
            lead_in += flow.predecessors[lead_in[-1]]
        for block in reversed(lead_in):
            for instruction in self._instructions(block):
                self._count(instruction, counts_live_in=True)
        for instruction in self._instructions(preheader):
            if instruction.mobility == "pure" and instruction.instruction:
                self.available.setdefault(expression(instruction), instruction)

    def _instructions(self, block: MachineBlock) -> list[MachineInstruction]:
        return [each for each in block.instructions if self.uses.block_of.get(each) is block]

    def _count(self, instruction: MachineInstruction, counts_live_in: bool = False) -> None:
        pressure = self.pressure
        for register in instruction.outputs:
            self.seen.add(register)
            pressure[register.register_class.types[0]] += 1
        for register in registers_read(instruction):
            kind, is_last = register.register_class.types[0], self.uses.has_one_use(register)
            if register in self.seen:
                pressure[kind] = max(pressure[kind] - is_last, 0)
            elif counts_live_in and not is_last:
                pressure[kind] += 1
            self.seen.add(register)

    def run(self, nest: Loop) -> None:
        pending: list[tuple[MachineBlock, _Pressure]] = [(nest.header, Counter())]
        while pending:
            block, above = pending.pop()
            # Peaks are kept net of what has been hoisted so far, which adds to all of them alike.
            entry = self.pressure.copy()
            entry.subtract(self.hoisted)
            self.peak = Counter({kind: max(count, above.get(kind, count)) for kind, count in entry.items()})
            loops = list(self.flow.loop_of[block].outwards())[::-1]
            for instruction in self._instructions(block):
                if instruction.mobility == "pure" and instruction.opcode != "PHI":
                    for loop in loops:  # Out of as many as will let it go.
                        if self._hoist(instruction, block, loop):
                            break
                if instruction in self.uses.block_of:
                    self._count(instruction)
            below = self.flow.dominators.children[block]
            pending += [(child, self.peak) for child in reversed(below) if child in nest.blocks]

    def _hoist(self, instruction: MachineInstruction, block: MachineBlock, loop: Loop) -> bool:
        uses = self.uses
        sources = [uses.definition.get(register) for register in registers_read(instruction)]
        if any(source and uses.block_of[source] in loop.blocks for source in sources):
            return False
        preheader = _preheader(loop, self.flow)
        cost: _Pressure = Counter(register.register_class.types[0] for register in instruction.outputs)
        cost.subtract(r.register_class.types[0] for r in registers_read(instruction) if uses.has_one_use(r))
        if preheader is None or not self._is_profitable(instruction, loop, cost):
            return False
        twin = self.available.get(expression(instruction))
        if twin and self.flow.dominators.dominates(uses.block_of[twin], block):
            uses.merge(instruction, twin)
            return True
        preheader.instructions.insert(first_terminator(preheader), instruction)
        instruction.is_moved = True
        uses.block_of[instruction] = preheader
        self.hoisted.update(cost)
        if instruction.opcode != "IMPLICIT_DEF":
            self.available[expression(instruction)] = instruction
        return True

    def _is_profitable(self, instruction: MachineInstruction, loop: Loop, cost: _Pressure) -> bool:
        if instruction.opcode == "IMPLICIT_DEF":
            return True
        uses = self.uses
        users = [user for register in instruction.outputs for user in uses.users[register]]
        makes_copy = any(
            user.opcode == "PHI"
            and not loop.blocks.keys().isdisjoint(self.flow.predecessors[uses.block_of[user]])
            for user in users
        )
        has_room = all(
            self.peak[kind] + self.hoisted[kind] + more < _LIMITS.get(kind, _OTHER_LIMIT)
            for kind, more in (+cost).items()
        )
        if instruction.opcode == "COPY":
            return not makes_copy and has_room and any(uses.block_of[user] in loop.blocks for user in users)
        if instruction.has("isAsCheapAsAMove"):
            return not makes_copy and not +cost
        return has_room or (instruction.has("mayLoad") and not makes_copy)
