"""Early tail duplication: a short block that cannot fall through is copied into each block that jumps to it.

It works on SSA machine code without jumps, and only where no predecessor has another successor. The block
itself goes. Where the copies of a value meet again, they get a phi.
"""

from __future__ import annotations

from itertools import count

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.uses import Uses, first_terminator, phi_count, phi_edges
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register

_NEVER_COPIED = ("isConvergent", "isNotDuplicable", "isReturn", "isCall", "isBarrier")
_Predecessors = dict[MachineBlock, list[MachineBlock]]


def duplicate_tails(machine: MachineFunction, longest: int) -> None:
    """`longest` counts a block's instructions with its jump."""
    candidates = [block for block in machine.blocks[1:] if _is_short(block, longest)]
    if not candidates:
        return
    predecessors, uses, turns = Flow(machine.blocks).predecessors, None, count(1)
    for block in candidates:
        sources = predecessors[block]
        if not sources or not all(map(_only_jumps, sources)) or not _is_short(block, longest):
            continue
        at = machine.blocks.index(block)
        if {block, *machine.blocks[at + 1 : at + 2]}.isdisjoint(block.successors):
            uses = uses or Uses(machine)
            sources.sort(key=lambda source: source is machine.blocks[at - 1])
            for source in sources:
                source.rewired = next(turns)
            _duplicate(block, predecessors, uses)
            del machine.blocks[at]
    if uses:
        uses.sweep()


def _only_jumps(block: MachineBlock) -> bool:
    return len(block.successors) == 1 and first_terminator(block) == len(block.instructions)


def _is_short(block: MachineBlock, longest: int) -> bool:
    body = block.instructions[phi_count(block) :][: 2 * longest + 1]
    if sum(each.opcode != "IMPLICIT_DEF" for each in body) + bool(block.successors) > longest:
        return False
    return bool(block.instructions) and all(map(_may_be_copied, body))


def _may_be_copied(instruction: MachineInstruction) -> bool:
    """What has unknown effects may be a barrier, which all threads must reach at one place."""
    if instruction.opcode == "INLINEASM":
        return bool(instruction.inputs[0].text == "exit;")
    has = instruction.has
    is_opaque = has("hasSideEffects") and has("mayLoad") == has("mayStore") and not has("isBranch")
    return not is_opaque and not any(map(has, _NEVER_COPIED))


def _duplicate(block: MachineBlock, predecessors: _Predecessors, uses: Uses) -> None:
    sources = predecessors.pop(block)
    results: dict[Register, dict[MachineBlock, Register]] = {}
    phi_copies = [copy for source in sources for copy in _copy_into(source, block, results, uses)]
    for each in block.instructions:
        if each in uses.block_of:
            uses.remove(each)
    for successor in block.successors:
        predecessors[successor] = [each for each in predecessors[successor] if each is not block] + sources
        for phi in successor.instructions[: phi_count(successor)]:
            at = phi.inputs.index(block)
            value = phi.inputs[at - 1]
            first, *others = [(results.get(value, {}).get(source, value), source) for source in sources]
            uses.remove(phi)
            phi.inputs[at - 1 : at + 1] = first
            phi.inputs += [operand for edge in others for operand in edge]
            uses.add(phi, successor)
    for register, copies in results.items():
        _Merger(copies, predecessors, uses).rewrite(register)
    for copy in phi_copies:
        if uses.has_one_use(copy.inputs[0]):
            uses.remove(copy)
            uses.replace(copy.outputs[0], copy.inputs[0])


def _copy_into(
    source: MachineBlock,
    block: MachineBlock,
    results: dict[Register, dict[MachineBlock, Register]],
    uses: Uses,
) -> list[MachineInstruction]:
    """Gives the copies that stand for the block's phis."""
    local: dict[Register, Register] = {}
    phi_copies, body = [], []
    for each in filter(uses.block_of.__contains__, block.instructions):
        copy = each.clone([uses.machine.new_register(old.register_class) for old in each.outputs])
        if each.opcode == "PHI":
            local[each.outputs[0]] = value = each.inputs[each.inputs.index(source) - 1]
            copy.opcode, copy.inputs = "COPY", [value]
            phi_copies.append(copy)
        else:
            copy.inputs = [local.get(one, one) if type(one) is Register else one for one in each.inputs]
            local.update(zip(each.outputs, copy.outputs, strict=True))
            body.append(copy)
        for old, new in zip(each.outputs, copy.outputs, strict=True):
            results.setdefault(old, {})[source] = new
    source.instructions += body
    at = first_terminator(source)
    source.instructions[at:at] = phi_copies
    source.successors, source.weights = block.successors.copy(), block.weights.copy()
    for copy in body + phi_copies:
        uses.add(copy, source)
    return phi_copies


class _Merger:
    """Gives each use of a register that is gone the copy of it that arrives there."""

    def __init__(self, copies: dict[MachineBlock, Register], predecessors: _Predecessors, uses: Uses) -> None:
        self._copies, self._predecessors, self._uses = copies, predecessors, uses
        self._phis: dict[MachineBlock, MachineInstruction] = {}

    def rewrite(self, register: Register) -> None:
        uses = self._uses
        while uses.users[register]:  # Each new phi starts out as one more user.
            user = next(iter(uses.users[register]))
            block = uses.block_of[user]
            if user.opcode != "PHI":
                uses.substitute(user, register, self._at_top(block, register))
                continue
            edges = [
                (self._copies.get(edge) or self._at_top(edge, register) if value is register else value, edge)
                for value, edge in phi_edges(user)
            ]
            uses.remove(user)
            user.inputs = [operand for edge in edges for operand in edge]
            uses.add(user, block)

    def _at_top(self, block: MachineBlock, register: Register) -> Register:
        while len(above := self._predecessors[block]) == 1 and above[0] not in self._copies:
            block = above[0]
        if block not in self._phis:
            if only := self._only_arrival(block):
                return only
            inputs = [operand for source in above for operand in (register, source)]
            phi = MachineInstruction(
                "PHI", None, [self._uses.machine.new_register(register.register_class)], inputs
            )
            block.instructions.insert(0, phi)
            self._uses.add(phi, block)
            self._phis[block] = phi
        result: Register = self._phis[block].outputs[0]
        return result

    def _only_arrival(self, block: MachineBlock) -> Register | None:
        found, pending, seen = set[Register](), [block], set[MachineBlock]()
        while pending and len(found) < 2:
            for source in self._predecessors[pending.pop()]:
                if source in self._copies:
                    found.add(self._copies[source])
                elif source not in seen:
                    seen.add(source)
                    pending.append(source)
        return found.pop() if len(found) == 1 else None
