"""A simple SROA: a stack slot whose address stays put becomes one SSA variable for each of its parts.

A slot qualifies if it is only loaded from, stored to and copied into, all at constant offsets, and the parts
so accessed are the same or do not overlap. Phis are placed on demand, and the needless ones then removed.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from nvisel import ir
from nvisel.ir.cfg import predecessors
from nvisel.ir.folding import is_zero
from nvisel.passes import pointers
from nvisel.passes.editing import REMOVED, Builder, clone, prepend, replace, rewrite, substitute, users
from nvisel.passes.work import Work


class _Variable(NamedTuple):
    slot: ir.Instruction
    offset: int
    type: ir.Type
    is_padding: bool = False
    """Unread bytes of a copy that fit no register. LLVM keeps a slot for them, and copies into it."""


_Accesses = dict[ir.Instruction, list[tuple[_Variable, int]]]
"""For each user of a promoted slot, the variables that it touches and their offsets from its pointer."""


def run(work: Work) -> None:
    used_by = users(work.function)
    accesses: _Accesses = {}
    for slot in work.each("alloca"):
        if slot.block is work.function.blocks[0] and (found := _analyse(slot, used_by, work.layout)):
            accesses |= found
            work.report("this slot's address is never needed, so its contents are kept in registers", slot)
    if accesses:
        _Renamer(work, accesses).rename()
        work.remove_dead()


def _analyse(
    slot: ir.Instruction, used_by: dict[ir.Value, list[ir.Instruction]], layout: ir.DataLayout
) -> _Accesses | None:
    count = slot.operands[0]
    if not isinstance(count, ir.ConstantInt) or count.value != 1:
        return None
    accesses: _Accesses = {slot: []}
    variables: dict[int, _Variable] = {}
    fills: dict[ir.Instruction, range] = {}
    pending = [(slot, 0)]
    while pending:
        pointer, offset = pending.pop()
        for user in used_by.get(pointer, ()):
            accesses[user] = []
            step = pointers.constant_offset(user, layout) if user.opcode == "getelementptr" else None
            is_cast = user.opcode in ("bitcast", "addrspacecast") and user.type.kind == "pointer"
            if step is not None or is_cast:
                pending.append((user, offset + (step or 0)))
            elif type := _accessed_type(user, pointer):
                variable = variables.setdefault(offset, _Variable(slot, offset, type))
                if not _converts(variable.type, type):
                    return None
                accesses[user] = [(variable, 0)]
            elif length := _filled_length(user):
                fills[user] = range(offset, offset + length)
            elif not user.callee_name.startswith("llvm.lifetime."):
                return None
    extents = {each: range(at, at + layout.store_size(each.type)) for at, each in sorted(variables.items())}
    bounds = [range(0), *extents.values(), range(layout.size(slot.element_type), 0)]
    if any(first.stop > second.start for first, second in pairwise(bounds)):
        return None
    for fill, filled in fills.items():
        for variable, extent in extents.items():
            if filled.start <= extent.start and extent.stop <= filled.stop:
                accesses[fill].append((variable, extent.start - filled.start))
            elif filled.start < extent.stop and extent.start < filled.stop:
                return None
        inside = [each for each in extents.values() if each.start in filled]
        for first, second in pairwise([range(filled.start), *inside, range(filled.stop, 0)]):
            size = second.start - first.stop
            if size not in (0, 1, 2, 4, 8) and fill.operands[1].type.kind == "pointer":
                if size == layout.size(slot.element_type):
                    return None
                padding = _Variable(slot, first.stop, ir.array_type(ir.I8, size), is_padding=True)
                accesses[fill].append((padding, first.stop - filled.start))
    return accesses


def _accessed_type(access: ir.Instruction, pointer: ir.Value) -> ir.Type | None:
    if access.opcode not in ("load", "store") or access.flags or access.ordering:
        return None
    if access.opcode == "load":
        return access.type
    return None if access.operands[0] is pointer else access.operands[0].type


def _filled_length(call: ir.Instruction) -> int:
    """The bytes that a call sets to zero or copies in from elsewhere; 0 for any other instruction."""
    if not pointers.is_memory_intrinsic(call) or pointers.is_volatile_intrinsic(call):
        return 0
    _, source, length, _ = call.operands
    origin = pointers.underlying_object(source)
    is_elsewhere = not isinstance(origin, ir.Instruction) or origin.opcode in ("call", "load")
    is_simple = is_elsewhere if source.type.kind == "pointer" else is_zero(source)
    return length.value if is_simple and isinstance(length, ir.ConstantInt) else 0


def _converts(one: ir.Type, other: ir.Type) -> bool:
    return one is other or 0 < one.scalar.bits * (one.count or 1) == other.scalar.bits * (other.count or 1)


class _Renamer:
    def __init__(self, work: Work, accesses: _Accesses) -> None:
        self._work = work
        self._accesses = accesses
        self._latest: dict[tuple[_Variable, ir.Block], ir.Value] = {}
        self._loaded: dict[ir.Value, ir.Value] = {}
        self._paddings: list[ir.Instruction] = []
        self._phis: list[tuple[_Variable, ir.Instruction]] = []

    def rename(self) -> None:
        function = self._work.function
        rewrite(self._work.module, function, self._accesses.__contains__, self._expand)
        prepend(function.blocks[0], self._paddings)
        sources = predecessors(function)
        # The list grows as reading a predecessor asks for a phi there too.
        for variable, phi in self._phis:
            phi.blocks = sources[phi.block].copy()
            phi.operands = [self._read(variable, source) for source in phi.blocks]
            phi.block.instructions.insert(0, phi)
        phis = [phi for _, phi in self._phis]
        substitute(phis, {load: self._resolve(load) for load in self._loaded})
        _remove_needless(function, phis)

    def _resolve(self, value: ir.Value) -> ir.Value:
        while value in self._loaded:
            value = self._loaded[value]
        return value

    def _expand(self, builder: Builder, user: ir.Instruction) -> ir.Value:
        for variable, offset in self._accesses[user]:
            if user.opcode == "load":
                self._loaded[user] = builder.cast("bitcast", self._read(variable, builder.block), user.type)
                return self._loaded[user]
            if user.opcode == "store":
                value = builder.cast("bitcast", self._resolve(user.operands[0]), variable.type)
            elif user.operands[1].type.kind == "pointer":
                source = user.operands[1]
                step = ir.ConstantInt(self._work.layout.index_type(source.type), offset)
                align = ir.common_align(user.argument_attributes[1].get("align", 1), offset)
                if variable.is_padding:
                    self._paddings.append(padding := clone(variable.slot))
                    padding.element_type, padding.align = (
                        variable.type,
                        ir.common_align(padding.align, variable.offset),
                    )
                    builder.copy(padding, builder.offset(source, step), variable.type.count)
                    continue
                value = builder.load(variable.type, builder.offset(source, step), align)
            else:
                value = ir.zero(variable.type)
            self._latest[variable, builder.block] = value
        return REMOVED

    def _read(self, variable: _Variable, block: ir.Block) -> ir.Value:
        if (variable, block) not in self._latest:
            if block is variable.slot.block:
                return ir.Undef(variable.type)
            phi = self._latest[variable, block] = ir.Instruction("phi", variable.type, [], variable.slot.span)
            phi.block = block
            self._phis.append((variable, phi))
        return self._latest[variable, block]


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
