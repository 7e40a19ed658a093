"""LoadStoreVectorizer: joins loads, or stores, of neighbouring bytes into one access of a vector.

Accesses of one object are put in groups at constant distances. A group is cut wherever something between
two of them may touch their bytes, then at gaps, and then into pieces that are aligned to their whole size.
The loads join at the first of them and the stores at the last. Where the target can mask lanes, small gaps
are filled, a piece may be rounded up to a power of two, and loads may overlap.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.analysis.aliasing import Aliasing, accessed
from nvisel.passes.editing import Inserter, erase, replace_uses, splice
from nvisel.passes.work import NONE, Work

if TYPE_CHECKING:
    from nvisel.passes.analysis.evolution import Evolution

_MOST_GROUPS = 64
_STACK_ALIGN = 4
_Places = dict[ir.Instruction, int]
"""The first lane of each access that is joined."""


class _Access(NamedTuple):
    offset: int
    instruction: ir.Instruction
    size: int
    gap_align: int = 0
    """Only a gap has it. Its `instruction` is then the access below it."""


def run(work: Work) -> None:
    if "noimplicitfloat" in work.function.attributes:
        return
    vectoriser = _Vectoriser(work)
    for block in work.function.blocks:
        for accesses in _classes(work, block):
            for group in vectoriser.groups(accesses):
                for run in vectoriser.undisturbed(group):
                    for piece, size in _aligned(
                        work, _filled(work, sorted(run, key=lambda each: each.offset))
                    ):
                        vectoriser.join(piece, size)
    if vectoriser.joined:
        replace_uses(work.function, vectoriser.lanes)
        work.remove_dead()


def _classes(work: Work, block: ir.Block) -> list[list[ir.Instruction]]:
    """Accesses that could share a vector. None is moved past an instruction that may not return."""
    classes: dict[tuple[object, ...], list[ir.Instruction]] = {}
    stretch = 0
    for each in block.instructions:
        if each.opcode not in ("load", "store") or each.flags or each.ordering:
            stretch += not work.passes_control_on(each)
            continue
        pointer, type = accessed(each)
        if type.is_aggregate or type.element.kind == "pointer":
            continue
        bits, lane, space = work.layout.bits(type), work.layout.bits(type.scalar), pointer.type.address_space
        if bits % 8 == 0 and lane.bit_count() == 1 and bits <= 4 * work.target.vector_bytes(space):
            origin = pointers.underlying_object(pointer)
            is_chosen = isinstance(origin, ir.Instruction) and origin.opcode == "select"
            origin = origin.operands[0] if isinstance(origin, ir.Instruction) and is_chosen else origin
            classes.setdefault((stretch, origin, space, lane, each.opcode), []).append(each)
    return [each for each in classes.values() if len(each) > 1]


def _alignment(first: ir.Instruction, size: int) -> int:
    """A stack slot can be given a little more alignment than it has."""
    slot = accessed(first)[0]
    if (
        isinstance(slot, ir.Instruction)
        and slot.opcode == "alloca"
        and first.align % size
        and _STACK_ALIGN % size == 0
    ):
        slot.align = first.align = max(slot.align, _STACK_ALIGN)
    return first.align


def _can_mask(work: Work, access: ir.Instruction, size: int, align: int) -> bool:
    pointer, type = accessed(access)
    vector = ir.vector_type(type.scalar, 8 * size // work.layout.bits(type.scalar))
    return work.target.can_mask(access.opcode == "store", vector, align, pointer.type.address_space)


def _widest(work: Work, access: _Access) -> int:
    return work.target.vector_bytes(accessed(access.instruction)[0].type.address_space)


def _filled(work: Work, run: list[_Access]) -> list[_Access]:
    """With a member for each gap of one access, or of two where that makes four."""
    if not run or not _can_mask(work, run[0].instruction, *[_widest(work, run[0])] * 2):
        return run
    best = max(run, key=lambda each: each.instruction.align)
    filled, below, length = run[:1], run[0], 1
    for each in run[1:]:
        end = below.offset + below.size
        gaps = range(end, each.offset, each.size)
        is_short = each.offset - end in (each.size, 2 * each.size * (length % 4 == 1))
        if gaps and below.size == each.size and is_short:
            aligns = (ir.common_align(best.instruction.align, abs(at - best.offset)) for at in gaps)
            filled += [
                below._replace(offset=at, gap_align=align) for at, align in zip(gaps, aligns, strict=True)
            ]
            length += len(gaps)
        elif gaps:
            length = 0
        filled.append(each)
        below, length = each if each.offset + each.size >= end else below, length + 1
    return filled


def _aligned(work: Work, run: list[_Access]) -> Iterator[tuple[list[_Access], int]]:
    """Of accesses in order of address, each longest stretch that one access can cover, with its size."""
    start, widest = 0, _widest(work, run[0])
    has_masks = _can_mask(work, run[0].instruction, widest, widest)
    while start < len(run):
        first, sizes = run[start], [run[start].size]
        for each in islice(run, start + 1, None):
            end = each.offset + each.size - first.offset
            is_next = end == sizes[-1] + each.size
            may_overlap = (
                has_masks
                and first.instruction.opcode == "load"
                and each.offset % first.size == first.offset % first.size
            )
            if end > widest or not (is_next or (may_overlap and end < sizes[-1] + each.size)):
                break
            sizes.append(max(end, sizes[-1]))
        pieces = ((run[start : start + count], sizes[count - 1]) for count in range(len(sizes), 1, -1))
        piece, size = next(
            ((each, size) for each, used in pieces if (size := _covering(work, each, used))), ([first], 0)
        )
        if size and (len(piece) > 2 or size > sizes[1] or not any(each.gap_align for each in piece)):
            yield piece, size
        start += len(piece)


def _covering(work: Work, piece: list[_Access], used: int) -> int:
    """The size of the one access that can stand for these, or 0."""
    first, size = piece[0], 1 << (used - 1).bit_length()
    align = first.gap_align or _alignment(first.instruction, used)
    needs_mask = size > used or any(each.gap_align for each in piece)
    return (
        size
        if align % size == 0 and (not needs_mask or _can_mask(work, first.instruction, size, align))
        else 0
    )


class _Vectoriser:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._aliasing = Aliasing(work)
        self.joined = False
        self.lanes: dict[ir.Value, ir.Value] = {}

    @cached_property
    def _evolution(self) -> "Evolution":
        from nvisel.passes.analysis.evolution import Evolution

        return Evolution(self._work)

    def groups(self, accesses: Sequence[ir.Instruction]) -> list[list[_Access]]:
        layout, groups = self._work.layout, list[tuple[ir.Value, list[_Access]]]()
        if all(each.align <= layout.store_size(accessed(each)[1]) >= _STACK_ALIGN for each in accesses):
            return []
        for each in accesses:
            pointer, type = accessed(each)
            for index, (origin, members) in enumerate(groups[:_MOST_GROUPS]):
                if (offset := self._distance(origin, pointer)) is not None:
                    members.append(_Access(offset, each, layout.store_size(type)))
                    groups.insert(0, groups.pop(index))
                    break
            else:
                groups.insert(0, (pointer, [_Access(0, each, layout.store_size(type))]))
        return [members for _, members in groups if len(members) > 1]

    def _distance(self, origin: ir.Value, to: ir.Value, depth: int = 3) -> int | None:
        (origin, start), (to, end) = (pointers.split_offset(each, self._work.layout) for each in (origin, to))
        between = (
            0
            if origin is to
            else self._evolution.distance(self._evolution.of(origin), self._evolution.of(to))
        )
        if between is None and isinstance(origin, ir.Instruction) and isinstance(to, ir.Instruction):
            if origin.opcode == to.opcode == "getelementptr":
                between = self._index_distance(origin, to)
            elif origin.opcode == to.opcode == "select" and origin.operands[0] is to.operands[0] and depth:
                arms = {self._distance(origin.operands[arm], to.operands[arm], depth - 1) for arm in (1, 2)}
                between = arms.pop() if len(arms) == 1 else None
        return None if between is None else between + end - start

    def _index_distance(self, origin: ir.Instruction, to: ir.Instruction) -> int | None:
        """Of addresses whose last indices are extended from two that differ by what cannot carry out."""
        from nvisel.passes.analysis.known_bits import known_bits

        (*path, one), (*other_path, other) = origin.operands, to.operands
        if path != other_path or origin.element_type is not to.element_type:
            return None
        if not (isinstance(one, ir.Instruction) and isinstance(other, ir.Instruction)):
            return None
        if one.opcode != other.opcode or one.opcode not in ("sext", "zext"):
            return None
        steps = self._evolution.distance(*(self._evolution.of(each.operands[0]) for each in (one, other)))
        if steps is None:
            return None
        lower = (one if steps >= 0 else other).operands[0]
        room = known_bits(self._work, lower)[0] & (1 << lower.type.bits - (one.opcode == "sext")) - 1
        stride = self._work.layout.size(pointers.indexed_types(origin)[-1].element)
        return steps * stride if room >= abs(steps) else None

    def undisturbed(self, group: list[_Access]) -> Iterator[list[_Access]]:
        """Cut a group so that each member can move to the first of its run, or for stores to the last."""
        is_load, listed = group[0].instruction.opcode == "load", group[0].instruction.block.instructions
        members = {each.instruction: each for each in group}
        stretch = listed[listed.index(group[0].instruction) : listed.index(group[-1].instruction) + 1]
        run: list[_Access] = []
        passed: list[ir.Instruction] = []
        for each in stretch if is_load else reversed(stretch):
            if access := members.get(each):
                if "invariant.load" not in each.metadata and any(
                    self._blocks(e, access, members) for e in passed
                ):
                    yield run if is_load else run[::-1]
                    run, passed = [], []
                run.append(access)
            is_harmless = (
                each.opcode == "load" and not each.ordering and (is_load or "invariant.load" in each.metadata)
            )
            if not is_harmless and self._work.effect(each) != NONE:
                passed.append(each)
        yield run if is_load else run[::-1]

    def _blocks(self, other: ir.Instruction, access: _Access, members: dict[ir.Instruction, _Access]) -> bool:
        if member := members.get(other):
            return -member.size < member.offset - access.offset < access.size
        return self._aliasing.may_conflict(other, access.instruction)

    def join(self, piece: list[_Access], size: int) -> None:
        work, start = self._work, piece[0]
        if not self.joined:
            work.spare_dead()
        members = [each for each in piece if not each.gap_align]
        accesses, first = [each.instruction for each in members], members[0].instruction
        pointer, scalars = accessed(first)[0], [accessed(each)[1].scalar for each in accesses]
        bits, is_store = work.layout.bits(scalars[0]), first.opcode == "store"
        lane = scalars[0] if all(each.kind == "float" for each in scalars) else ir.integer_type(bits)
        type = ir.vector_type(lane, 8 * size // bits)
        places = {each.instruction: 8 * (each.offset - start.offset) // bits for each in members}
        builder = Inserter(
            work.module, (max if is_store else min)(accesses, key=first.block.instructions.index)
        )
        stored = [_gather(builder, type, places)] if is_store else []
        step = ir.ConstantInt(work.layout.index_type(pointer.type), start.offset - members[0].offset)
        pointer = builder.offset(pointer, step, frozenset())
        whole = _access(builder, type, stored, pointer, start.gap_align or first.align, places)
        if not is_store:
            self._hand_out(builder, whole, places)
            _bring_up(pointer, whole, self.lanes)
        shared = [kind for kind in first.metadata if all(kind in each.metadata for each in accesses)]
        whole.metadata = {
            kind: first.metadata[kind]
            for kind in shared
            if kind == "invariant.load"
            or (kind in ("alias.scope", "noalias") and len({e.metadata[kind] for e in accesses}) == 1)
        }
        for each in accesses:
            work.report(f"this joined its neighbours in one {first.opcode} of {type}", each)
        erase(accesses)
        self.joined = True

    def _hand_out(self, builder: Inserter, whole: ir.Instruction, places: _Places) -> None:
        lane = whole.type.element
        for load, at in places.items():
            if count := load.type.count:
                rest, lanes = ir.Undef(whole.type, True), tuple(range(at, at + count))
                part = builder.make("shufflevector", ir.vector_type(lane, count), whole, rest, indices=lanes)
            else:
                part = builder.make("extractelement", lane, whole, ir.ConstantInt(ir.I32, at))
            self.lanes[load] = builder.cast(
                "inttoptr" if load.type.kind == "pointer" else "bitcast", part, load.type
            )


def _access(
    builder: Inserter, type: ir.Type, stored: list[ir.Value], pointer: ir.Value, align: int, places: _Places
) -> ir.Instruction:
    """A load, or a store of a value. It has a mask if the accesses that it stands for leave lanes out."""
    used = {at + lane for each, at in places.items() for lane in range(accessed(each)[1].count or 1)}
    name, result = ("store", ir.VOID) if stored else ("load", type)
    if len(used) == type.count:
        return builder.make(name, result, *stored, pointer, align=align)
    bits: list[ir.Constant] = [ir.ConstantInt(ir.I1, lane in used) for lane in range(type.count)]
    operands = [*stored, pointer, ir.ConstantAggregate(type.with_scalar(ir.I1), bits), ir.Undef(type, True)][
        :3
    ]
    call = builder.call(f"llvm.masked.{name}", result, *operands, overloads=[type, pointer.type])
    call.argument_attributes = [{"align": align} if each is pointer else {} for each in operands]
    return call


def _gather(builder: Inserter, type: ir.Type, places: _Places) -> ir.Value:
    vector: ir.Value = ir.Undef(type, True)
    for store, at in places.items():
        value = store.operands[0]
        for index in range(value.type.count or 1):
            part = value
            if value.type.count:
                part = builder.compute(
                    "extractelement", value.type.element, value, ir.ConstantInt(ir.I32, index)
                )
            part = builder.cast("ptrtoint" if part.type.kind == "pointer" else "bitcast", part, type.element)
            vector = builder.compute("insertelement", type, vector, part, ir.ConstantInt(ir.I32, at + index))
    return vector


def _bring_up(pointer: ir.Value, load: ir.Instruction, lanes: dict[ir.Value, ir.Value]) -> None:
    """The lowest address may have been computed below the first load."""
    listed = load.block.instructions
    below = listed[listed.index(load) + 1 :]
    needed, later = {pointer}, []
    for each in reversed(below):
        if each in needed:
            each.operands = [lanes.get(operand, operand) for operand in each.operands]
            needed.update(each.operands)
            later.append(each)
    erase(later)
    splice(before={load: later[::-1]} if later else {})
