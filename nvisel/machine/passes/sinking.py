"""Machine sinking: an instruction whose results only one side of a branch needs moves down to that side.

PTX wants structured control flow, so no edge is split for it. An instruction only moves to a block that
its own dominates, never into a loop, and a load never moves past an ordered instruction.
"""

from __future__ import annotations

from collections import Counter

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.probability import block_frequencies
from nvisel.machine.passes.uses import Uses, phi_count, phi_edges
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register

_MOST_STEPS = 64
"""An instruction sinks a branch at a time. LLVM sets no limit; this one keeps the pass linear."""


def sink_instructions(machine: MachineFunction) -> None:
    forks = [block for block in machine.blocks if len(block.successors) > 1]
    if forks:
        sinker = _Sinker(machine)
        while sum(map(sinker.sink_from, forks)):
            pass
        sinker.uses.sweep()


class _Sinker:
    def __init__(self, machine: MachineFunction) -> None:
        self.uses = Uses(machine)
        self.steps: Counter[MachineInstruction] = Counter()
        self.phi_sources: dict[MachineInstruction, dict[Register, list[MachineBlock]]] = {}
        self.flow = Flow(machine.blocks)
        frequency = block_frequencies(self.flow)
        self.candidates = {
            block: sorted(dict.fromkeys([*block.successors, *below]), key=frequency.__getitem__)
            for block, below in self.flow.dominators.children.items()
        }
        """Where each block's instructions might go, coldest first."""

    def sink_from(self, block: MachineBlock) -> bool:
        """Whether anything changed."""
        uses = self.uses
        kept: list[MachineInstruction] = []
        sunk: dict[MachineBlock, list[MachineInstruction]] = {}
        loads_may_leave = True
        for instruction in reversed(block.instructions):
            mobility, target = instruction.mobility, None
            if instruction.opcode == "COPY" and self._absorb_copy(instruction):
                continue
            may_move = mobility == "pure" or (mobility == "load" and loads_may_leave)
            if may_move and instruction.opcode != "PHI":
                target = self._target(instruction, block)
            elif mobility == "ordered" and not instruction.has("isTerminator"):
                loads_may_leave = False
            if target and self._may_enter(instruction, block, target):
                self.steps[instruction] += 1
                uses.block_of[instruction] = target
                sunk.setdefault(target, []).append(instruction)
            else:
                kept.append(instruction)
        for target, arrivals in sunk.items():
            at = phi_count(target)
            target.instructions[at:at] = reversed(arrivals)
            for instruction in arrivals:
                instruction.is_moved = True
        changed = len(kept) < len(block.instructions)
        block.instructions = kept[::-1]
        return changed

    def _absorb_copy(self, copy: MachineInstruction) -> bool:
        uses = self.uses
        source = uses.copied_from(copy.outputs[0])
        if source is None or not uses.has_one_use(source) or uses.copied_from(source):
            return False
        for user in uses.users[copy.outputs[0]]:
            self.phi_sources.pop(user, None)
        uses.remove(copy)
        uses.replace(copy.outputs[0], source)
        return True

    def _sources(self, phi: MachineInstruction) -> dict[Register, list[MachineBlock]]:
        """The blocks that each input of a phi comes from."""
        if phi not in self.phi_sources:
            found = self.phi_sources[phi] = {}
            for value, block in phi_edges(phi):
                found.setdefault(value, []).append(block)
        return self.phi_sources[phi]

    def _needed_in(self, registers: list[Register]) -> set[MachineBlock]:
        """A phi needs its input at the end of the block that the input comes from."""
        blocks: set[MachineBlock] = set()
        for register in registers:
            for user in self.uses.users[register]:
                if user.opcode == "PHI":
                    blocks.update(self._sources(user).get(register, ()))
                else:
                    blocks.add(self.uses.block_of[user])
        return blocks

    def _next_step(self, block: MachineBlock, needed: set[MachineBlock]) -> MachineBlock | None:
        if block in needed:
            return None
        dominates = self.flow.dominators.dominates
        for candidate in self.candidates.get(block, ()):
            if all(dominates(candidate, each) for each in needed):
                return candidate if candidate is not block and dominates(block, candidate) else None
        return None

    def _target(self, instruction: MachineInstruction, block: MachineBlock) -> MachineBlock | None:
        if self.steps[instruction] == _MOST_STEPS:
            return None
        flow, needed = self.flow, self._needed_in(instruction.outputs)
        target = self._next_step(block, needed) if needed else None
        if target is None or not flow.post_dominators.dominates(target, block):
            return target
        # The target runs whenever this block does. Outside loops, that pays only as a step on the way.
        if flow.depth(block):
            return target
        users = [user for register in instruction.outputs for user in self.uses.users[register]]
        is_used_there = any(user.opcode != "PHI" and self.uses.block_of[user] is target for user in users)
        return None if is_used_there else target

    def _may_enter(self, instruction: MachineInstruction, block: MachineBlock, target: MachineBlock) -> bool:
        if self.flow.predecessors[target] == [block]:
            return True
        loop = self.flow.loop_of.get(target)
        return instruction.mobility == "pure" and (loop is None or loop.header is not target)
