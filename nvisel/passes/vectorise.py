"""LoadStoreVectorizer: joins loads, or stores, of neighbouring bytes into one access of a vector.

Accesses of one object are put in groups at constant distances. A group is cut wherever something between
two of them may touch their bytes, then at gaps, and then into pieces that are aligned to their whole size.
The loads join at the first of them and the stores at the last.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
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


class _Access(NamedTuple):
    offset: int
    instruction: ir.Instruction
    size: int


def run(work: Work) -> None:
    if "noimplicitfloat" in work.function.attributes:
        return
    vectoriser = _Vectoriser(work)
    for block in work.function.blocks:
        for accesses in _classes(work, block):
            for group in vectoriser.groups(accesses):
                for run in vectoriser.undisturbed(group):
                    for piece in _aligned(work, sorted(run, key=lambda each: each.offset)):
                        vectoriser.join(piece)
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


def _aligned(work: Work, run: list[_Access]) -> Iterator[list[_Access]]:
    """Of accesses in order of address, each longest stretch without a gap that one access can cover."""
    start, widest = 0, work.target.vector_bytes(accessed(run[0].instruction)[0].type.address_space)
    while start < len(run):
        first, sizes = run[start], [run[start].size]
        for each in run[start + 1 : start + widest]:
            if each.offset != first.offset + sizes[-1] or sizes[-1] + each.size > widest:
                break
            sizes.append(sizes[-1] + each.size)
        fitting = (
            n
            for n in range(len(sizes), 1, -1)
            if _alignment(first.instruction, sizes[n - 1]) % sizes[n - 1] == 0
        )
        count = next(fitting, 1)
        if count > 1:
            yield run[start : start + count]
        start += count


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

    def join(self, piece: list[_Access]) -> None:
        work, first = self._work, piece[0].instruction
        if not self.joined:
            work.spare_dead()
        accesses, listed = [each.instruction for each in piece], first.block.instructions
        pointer, scalars = accessed(first)[0], [accessed(each)[1].scalar for each in accesses]
        bits = work.layout.bits(scalars[0])
        lane = scalars[0] if all(each.kind == "float" for each in scalars) else ir.integer_type(bits)
        type = ir.vector_type(lane, 8 * sum(each.size for each in piece) // bits)
        builder = Inserter(work.module, (min if first.opcode == "load" else max)(accesses, key=listed.index))
        if first.opcode == "load":
            whole = builder.load(type, pointer, first.align)
            self._hand_out(builder, whole, accesses)
            _bring_up(pointer, whole, self.lanes)
        else:
            whole = builder.make(
                "store", ir.VOID, _gather(builder, type, accesses), pointer, align=first.align
            )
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

    def _hand_out(self, builder: Inserter, whole: ir.Instruction, loads: list[ir.Instruction]) -> None:
        at, lane = 0, whole.type.element
        for load in loads:
            if count := load.type.count:
                rest, lanes = ir.Undef(whole.type, True), tuple(range(at, at + count))
                part = builder.make("shufflevector", ir.vector_type(lane, count), whole, rest, indices=lanes)
            else:
                part = builder.make("extractelement", lane, whole, ir.ConstantInt(ir.I32, at))
            self.lanes[load] = builder.cast(
                "inttoptr" if load.type.kind == "pointer" else "bitcast", part, load.type
            )
            at += count or 1


def _gather(builder: Inserter, type: ir.Type, stores: list[ir.Instruction]) -> ir.Value:
    vector: ir.Value = ir.Undef(type, True)
    at = 0
    for value in [store.operands[0] for store in stores]:
        for index in range(value.type.count or 1):
            part = value
            if value.type.count:
                part = builder.compute(
                    "extractelement", value.type.element, value, ir.ConstantInt(ir.I32, index)
                )
            part = builder.cast("ptrtoint" if part.type.kind == "pointer" else "bitcast", part, type.element)
            vector = builder.compute("insertelement", type, vector, part, ir.ConstantInt(ir.I32, at))
            at += 1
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
