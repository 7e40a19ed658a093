"""StraightLineStrengthReduce: computes `b + 3*s` as `(b + 2*s) + s`, where the first has been computed.

It does the same for `(b + i) * s` and for `&b[i * s]`. Unrolled loops are full of all three.
"""

from collections.abc import Iterator
from typing import NamedTuple

from nvisel import ir
from nvisel.ir.folding import is_zero
from nvisel.passes import pointers
from nvisel.passes.editing import Inserter, replace
from nvisel.passes.work import Work

_LOOK_BACK = 50
_READ = ("add", "mul", "getelementptr")


class _Reading(NamedTuple):
    """One way to see an instruction as `base + multiple * stride`, or as `(base + multiple) * stride`."""

    instruction: ir.Instruction
    base: ir.Value | int
    """For an address, the position of the index that is left out of its base."""
    multiple: int
    stride: ir.Value

    @property
    def family(self) -> tuple[object, ...]:
        user, _, _, stride = self
        return user.opcode, user.type, stride.type, _identity(stride)


def _identity(value: ir.Value) -> object:
    return value.value if type(value) is ir.ConstantInt else value


def run(work: Work) -> None:
    gainers = [
        user for user in work.function.instructions() if user.opcode in _READ and _may_gain(work, user)
    ]
    if not gainers:
        return
    from nvisel.passes.analysis.evolution import Evolution

    evolution = Evolution(work)
    shape = evolution.shape

    def address(reading: _Reading, left_out: int) -> object:
        indices = list(map(evolution.of, reading.instruction.operands[1:]))
        indices[left_out] = evolution.constant(indices[left_out].bits, 0)
        return evolution.address(reading.instruction, indices)

    def have_one_base(one: _Reading, other: _Reading) -> bool:
        if isinstance(one.base, int) and isinstance(other.base, int):
            return address(one, one.base) is address(other, other.base)
        assert isinstance(one.base, ir.Value) and isinstance(other.base, ir.Value)
        return evolution.are_equal(one.base, other.base)

    # Most instructions share no stride with one that may gain. Their readings only count towards _LOOK_BACK.
    strides = {
        _identity(each.stride) for user in gainers for each in _readings(work, user) if _can_gain(work, each)
    }
    families: dict[object, list[tuple[int, _Reading]]] = {}
    bases, count, scaled = {}, 0, set(gainers)
    for user in [user for block in shape.preorder() for user in block.instructions if user.opcode in _READ]:
        is_plain = user.opcode != "getelementptr" and user not in scaled
        if is_plain and strides.isdisjoint(map(_identity, user.operands)):
            count += len(set(user.operands)) if user.type.kind == "integer" else 0
            continue
        for reading in _readings(work, user):
            family = families.setdefault(reading.family, [])
            for at, earlier in reversed(family) if family and _can_gain(work, reading) else ():
                if at < count - _LOOK_BACK:
                    break
                if shape.precedes(earlier.instruction, user) and have_one_base(earlier, reading):
                    bases[user] = reading, earlier
                    break
            family.append((count, reading))
            count += 1
    if not bases:
        return
    settled: dict[ir.Value, ir.Value] = {}
    for user, (reading, earlier) in reversed(bases.items()):
        settled[user] = _step_from(work, earlier, reading)
        work.report("this is an earlier value plus a multiple of their stride", user)
    replace(work.function, settled)
    work.remove_dead()


def _with_constant(value: ir.Value, opcode: str) -> tuple[ir.Value, int] | None:
    """The operands of an `add` or a `mul` with a constant, however it is spelt."""
    if type(value) is not ir.Instruction or len(value.operands) != 2:
        return None
    if type(right := value.operands[1]) is not ir.ConstantInt:
        return None
    if value.opcode == opcode or (opcode == "add" and "disjoint" in value.flags):
        return value.operands[0], right.signed
    is_shift = opcode == "mul" and value.opcode == "shl" and right.value < right.type.bits - 1
    return (value.operands[0], 1 << right.value) if is_shift else None


def _readings(work: Work, user: ir.Instruction) -> Iterator[_Reading]:
    if user.opcode in ("add", "mul") and user.type.kind == "integer":
        one, other = user.operands
        for left, right in [(one, other)] if one is other else [(one, other), (other, one)]:
            if user.opcode == "add":
                stride, multiple = _with_constant(right, "mul") or (right, 1)
                yield _Reading(user, left, multiple, stride)
            else:
                yield _Reading(user, *(_with_constant(left, "add") or (left, 0)), right)
    elif user.opcode == "getelementptr" and user.type.kind == "pointer":
        for position, type in enumerate(pointers.indexed_types(user)):
            index = user.operands[position + 1]
            is_extended = isinstance(index, ir.Instruction) and index.opcode == "sext"
            forms = [index, *(index.operands if isinstance(index, ir.Instruction) and is_extended else ())]
            for form in forms if type.kind != "struct" else ():
                size = work.layout.size(type.element)
                if form.type.bits <= work.layout.bits(user.type):
                    yield _Reading(user, position, size, form)
                    if (
                        isinstance(form, ir.Instruction)
                        and "nsw" in form.flags
                        and (found := _with_constant(form, "mul"))
                    ):
                        yield _Reading(user, position, size * found[1], found[0])


def _may_gain(work: Work, user: ir.Instruction) -> bool:
    """Most instructions have no constant multiple, and so most functions need no search."""
    if user.opcode == "getelementptr":
        return user.type.kind == "pointer" and not pointers.is_free_address(user, work)
    if user.opcode != "add" and user.opcode != "mul":
        return False
    inner, (left, right) = "mul" if user.opcode == "add" else "add", user.operands
    return bool(_with_constant(left, inner) or _with_constant(right, inner))


def _can_gain(work: Work, reading: _Reading) -> bool:
    user = reading.instruction
    if user.opcode == "getelementptr":
        is_simplest = abs(reading.multiple) == 1 and sum(not is_zero(each) for each in user.operands[1:]) < 2
        return not is_simplest and not pointers.is_free_address(user, work)
    return reading.multiple != 0 if user.opcode == "mul" else abs(reading.multiple) > 1


def _step_from(work: Work, earlier: _Reading, reading: _Reading) -> ir.Value:
    user, times = reading.instruction, reading.multiple - earlier.multiple
    builder, is_address = Inserter(work.module, user), user.opcode == "getelementptr"
    step = builder.resize(
        reading.stride, work.layout.index_type(user.type) if is_address else user.type, "sext"
    )
    is_shift = abs(times).bit_count() == 1
    if abs(times) != 1:
        step = (
            builder.binary("shl", step, abs(times).bit_length() - 1)
            if is_shift
            else builder.binary("mul", step, times)
        )
    # The earlier value may be poison where this one is not, if it was promised not to wrap.
    earlier.instruction.flags &= user.flags
    if not is_address:
        return builder.binary("sub" if is_shift and times < 0 else "add", earlier.instruction, step)
    step = builder.binary("sub", ir.zero(step.type), step) if is_shift and times < 0 else step
    return builder.offset(earlier.instruction, step, user.flags & {"inbounds"})
