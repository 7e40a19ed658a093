"""SeparateConstOffsetFromGEP: `&a[i + 4]` becomes `&a[i]` plus a constant, which an access adds for free."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.folding import is_zero
from nvisel.passes import pointers
from nvisel.passes.editing import Builder, clone
from nvisel.passes.work import Work

_LOOK_THROUGH = 12
_CASTS = ("sext", "zext", "trunc")
_Path = list[tuple[ir.Instruction, int]]
"""From an index down to a constant in it: each instruction on the way, and which of its operands is next."""


def run(work: Work) -> None:
    def is_variable(address: ir.Instruction) -> bool:
        if address.opcode != "getelementptr" or address.type.kind != "pointer":
            return False
        return not all(isinstance(index, ir.ConstantInt) for index in address.operands[1:])

    work.rewrite(
        is_variable,
        lambda builder, address: _split(builder, address, work),
        "the constant part of this address is added last",
    )
    if any(work.each("sext")) and any(map(_narrow_operands, work.function.instructions())):
        _rejoin_extensions(work)


def _split(builder: Builder, address: ir.Instruction, work: Work) -> ir.Value | None:
    layout, index_type = work.layout, work.layout.index_type(address.type)
    paths: dict[int, _Path] = {}
    is_trusted, offset = "inbounds" in address.flags and work.target.trusts_inbounds(), 0
    for position, type in enumerate(pointers.indexed_types(address), 1):
        if type.kind != "struct":
            # An index of another width is extended with its sign, or cut.
            index = builder.resize(address.operands[position], index_type, "sext")
            address.operands[position] = index
            if (path := _find(index, frozenset(), is_trusted, _LOOK_THROUGH)) is not None:
                paths[position] = path
                offset += _constant_at(builder, index, path) * layout.size(type.element)
    if not paths:
        return _add_base_offset_last(builder, address, work)
    if offset not in work.target.offsets:
        return None
    variable, steps = clone(address), [step for path in paths.values() for step, _ in path]
    for position, path in paths.items():
        variable.operands[position] = _without_constant(builder, path, []) or ir.zero(index_type)
    if not all("nuw" in each.flags or each.opcode in ("or", "sext", "zext") for each in (address, *steps)):
        variable.flags = _if_rising(work, address.flags, offset, [variable.operands[each] for each in paths])
    return builder.offset(builder.add(variable), ir.ConstantInt(index_type, offset), variable.flags)


def _if_rising(work: Work, flags: frozenset[str], offset: int, indices: list[ir.Value]) -> frozenset[str]:
    """The flags of the variable part of an address: `inbounds` only if no step goes backwards."""
    from nvisel.passes.analysis.known_bits import is_non_negative

    is_rising = offset >= 0 and "inbounds" in flags and all(is_non_negative(work, each) for each in indices)
    return frozenset(["inbounds"] if is_rising else ())


def _add_base_offset_last(builder: Builder, address: ir.Instruction, work: Work) -> ir.Value | None:
    base = address.operands[0]
    if not isinstance(base, ir.Instruction) or base.opcode != "getelementptr":
        return None
    indices = zip(pointers.indexed_types(base), base.operands[1:], strict=True)
    only_selects_fields = all(type.kind == "struct" or is_zero(index) for type, index in indices)
    offset = pointers.constant_offset(base, work.layout)
    if not offset or offset not in work.target.offsets or only_selects_fields:
        return None
    variable = clone(address)
    variable.operands[0] = base.operands[0]
    variable.flags = _if_rising(work, address.flags & base.flags, offset, address.operands[1:])
    step = ir.ConstantInt(work.layout.index_type(address.type), offset)
    return builder.offset(builder.add(variable), step, variable.flags)


def _find(value: ir.Value, needed: frozenset[str], is_trusted: bool, depth: int) -> _Path | None:
    """The first constant term. `needed` are the flags with which a sum may be extended term by term."""
    if not isinstance(value, ir.Instruction) or not depth:
        return [] if isinstance(value, ir.ConstantInt) and value.value else None
    opcode, last = value.opcode, value.operands[-1] if value.operands else None
    is_raised = opcode == "add" and isinstance(last, ir.ConstantInt) and last.signed >= 0
    if opcode in ("sext", "zext"):
        needed = needed | {"nsw"} if opcode == "sext" else frozenset(["nuw"])
    elif not (
        "disjoint" in value.flags
        or (is_raised and is_trusted)
        or (opcode == "add" and needed <= value.flags)
        or (opcode == "sub" and needed <= value.flags - {"nuw"})
        or (opcode == "trunc" and not needed)
    ):
        return None
    for side, operand in enumerate(value.operands):
        if (path := _find(operand, needed, is_trusted and opcode == "sext", depth - 1)) is not None:
            return [(value, side), *path]
    return None


def _cast(builder: Builder, value: ir.Value, casts: list[ir.Instruction]) -> ir.Value:
    for cast in reversed(casts):
        value = builder.compute(cast.opcode, cast.type, value)
    return value


def _constant_at(builder: Builder, index: ir.Value, path: _Path) -> int:
    leaf = path[-1][0].operands[path[-1][1]] if path else index
    constant = _cast(builder, leaf, [step for step, _ in path if step.opcode in _CASTS])
    assert isinstance(constant, ir.ConstantInt)
    negations = sum(step.opcode == "sub" and side for step, side in path)
    return -constant.signed if negations % 2 else constant.signed


def _without_constant(builder: Builder, path: _Path, casts: list[ir.Instruction]) -> ir.Value | None:
    """The index less its constant, with the casts moved on to each term. None if that leaves nothing."""
    if not path:
        return None
    step, side = path[0]
    if step.opcode in _CASTS:
        return _without_constant(builder, path[1:], [*casts, step])
    other = _cast(builder, step.operands[1 - side], casts)
    rest = _without_constant(builder, path[1:], casts)
    if rest is None and (side or step.opcode != "sub"):
        return other
    rest, opcode = rest or ir.zero(other.type), "sub" if step.opcode == "sub" else "add"
    return builder.binary(opcode, other, rest) if side else builder.binary(opcode, rest, other)


def _narrow_operands(total: ir.Instruction) -> list[ir.Value]:
    """Of a sum or a difference of two sign extensions."""
    parts = total.operands if total.opcode in ("add", "sub") else ()
    found = [each.operands[0] for each in parts if isinstance(each, ir.Instruction) and each.opcode == "sext"]
    return found if len(found) == 2 else []


def _rejoin_extensions(work: Work) -> None:
    """`sext a + sext b` is `sext (a + b)` again, where that sum has been computed and cannot have wrapped."""
    from nvisel.passes.analysis.poison import poison_is_fatal
    from nvisel.passes.analysis.shape import Shape

    def key(opcode: str, operands: list[ir.Value]) -> object:
        return opcode, frozenset(operands) if opcode == "add" else tuple(operands)

    shape, sums = Shape(work.module, work.function), dict[object, list[ir.Instruction]]()
    narrow: dict[ir.Instruction, ir.Instruction] = {}
    for each in (each for block in shape.preorder() for each in block.instructions):
        for earlier in sums.get(key(each.opcode, _narrow_operands(each)), ()):
            if shape.precedes(earlier, each) and poison_is_fatal(work, shape, earlier):
                narrow[each] = earlier
        if each.opcode in ("add", "sub") and "nsw" in each.flags:
            sums.setdefault(key(each.opcode, each.operands), []).append(each)
    work.rewrite(
        narrow.__contains__,
        lambda builder, total: builder.cast("sext", narrow[total], total.type),
        "this sum has been computed already, before it was extended",
    )
