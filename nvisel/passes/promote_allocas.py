"""The second half of SROA: a stack slot that is only loaded and stored whole becomes an SSA variable.

Phis are placed on demand, and the needless ones then removed.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.cfg import predecessors
from nvisel.passes import pointers
from nvisel.passes.editing import REMOVED, Builder, replace, rewrite, substitute, users
from nvisel.passes.work import Work


def run(work: Work) -> None:
    used_by = users(work.function)
    slots: dict[ir.Instruction, ir.Instruction] = {}
    for slot in static_slots(work):
        if is_promotable(slot, used_by):
            slots |= dict.fromkeys([slot, *used_by.get(slot, ())], slot)
            work.report("this slot's address is never needed, so its contents are kept in registers", slot)
    if slots:
        _Renamer(work, slots).rename()
        work.remove_dead()


def static_slots(work: Work) -> list[ir.Instruction]:
    slots = (each for each in work.function.blocks[0].instructions if each.opcode == "alloca")
    return [
        each for each in slots if isinstance(count := each.operands[0], ir.ConstantInt) and count.value == 1
    ]


def is_promotable(slot: ir.Instruction, used_by: dict[ir.Value, list[ir.Instruction]]) -> bool:
    def is_whole(user: ir.Instruction) -> bool:
        return pointers.is_plain_access(user, slot) and pointers.accessed_type(user) is slot.element_type

    return all(
        is_whole(user) or user.callee_name.startswith("llvm.lifetime.") for user in used_by.get(slot, ())
    )


class _Renamer:
    def __init__(self, work: Work, slots: dict[ir.Instruction, ir.Instruction]) -> None:
        """`slots` gives the slot for each of its users, and for itself."""
        self._work = work
        self._slots = slots
        self._latest: dict[tuple[ir.Instruction, ir.Block], ir.Value] = {}
        self._loaded: dict[ir.Value, ir.Value] = {}
        self._phis: list[tuple[ir.Instruction, ir.Instruction]] = []

    def rename(self) -> None:
        function = self._work.function
        rewrite(self._work.module, function, self._slots.__contains__, self._expand)
        sources = predecessors(function)
        # The list grows as reading a predecessor asks for a phi there too.
        for slot, phi in self._phis:
            phi.blocks = sources[phi.block].copy()
            phi.operands = [self._read(slot, source) for source in phi.blocks]
            phi.block.instructions.insert(0, phi)
        phis = [phi for _, phi in self._phis]
        substitute(phis, {load: self._resolve(load) for load in self._loaded})
        _remove_needless(function, phis)

    def _resolve(self, value: ir.Value) -> ir.Value:
        while value in self._loaded:
            value = self._loaded[value]
        return value

    def _expand(self, builder: Builder, user: ir.Instruction) -> ir.Value:
        if user.opcode == "load":
            self._loaded[user] = self._read(self._slots[user], builder.block)
            return self._loaded[user]
        if user.opcode == "store":
            self._latest[self._slots[user], builder.block] = self._resolve(user.operands[0])
        return REMOVED

    def _read(self, slot: ir.Instruction, block: ir.Block) -> ir.Value:
        if (slot, block) not in self._latest:
            if block is slot.block:
                return ir.Undef(slot.element_type)
            phi = self._latest[slot, block] = ir.Instruction("phi", slot.element_type, [], slot.span)
            phi.block = block
            self._phis.append((slot, phi))
        return self._latest[slot, block]


def _remove_needless(function: ir.Function, phis: list[ir.Instruction]) -> None:
    """A phi of just one value besides itself is that value. Removing one may show up the phis that use it."""
    settled: dict[ir.Value, ir.Value] = {}

    def resolve(value: ir.Value) -> ir.Value:
        while value in settled:
            settled[value] = settled.get(settled[value], settled[value])  # Halve the path for next time.
            value = settled[value]
        return value

    dependants = {
        value: {user: None for user in found if user.opcode == "phi"}
        for value, found in users(function).items()
    }
    pending = dict.fromkeys(phis)
    while pending:
        batch, pending = pending, {}
        for phi in batch:
            others = set(map(resolve, phi.operands)) - {phi}
            if len(others) == 1 and phi not in settled:
                settled[phi] = value = others.pop()
                affected = {user: None for user in dependants.get(phi, ()) if user not in settled}
                dependants.setdefault(value, {}).update(affected)
                pending |= affected
    replace(function, settled)
