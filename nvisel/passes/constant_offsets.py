"""SeparateConstOffsetFromGEP: `&a[i + 4]` becomes `&a[i]` plus a constant, which an access adds for free."""

from __future__ import annotations

from nvisel import ir
from nvisel.ir.folding import is_zero
from nvisel.passes import pointers
from nvisel.passes.editing import Builder, clone
from nvisel.passes.work import Work

_LOOK_THROUGH = 6
_Extensions = tuple[ir.Instruction, ...]
"""The `sext` and `zext` that stand between an index and a part of it, outermost first."""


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


def _split(builder: Builder, address: ir.Instruction, work: Work) -> ir.Value | None:
    layout, index_type = work.layout, work.layout.index_type(address.type)
    steps = {}
    for position, type in enumerate(pointers.indexed_types(address), 1):
        if type.kind != "struct":
            # An index of another width is extended with its sign, or cut.
            index = builder.resize(address.operands[position], index_type, "sext")
            address.operands[position] = index
            if found := _constant_part(index, (), _LOOK_THROUGH):
                steps[position] = found * layout.size(type.element)
    base, offset = address.operands[0], sum(steps.values())
    if not steps and isinstance(base, ir.Instruction) and base.opcode == "getelementptr":
        indices = zip(pointers.indexed_types(base), base.operands[1:], strict=True)
        if any(type.kind != "struct" and not is_zero(index) for type, index in indices):
            offset = pointers.constant_offset(base, layout) or 0
            base = base.operands[0]
    if not (offset or steps) or offset not in work.target.offsets:
        return None
    variable = clone(address)
    variable.flags, variable.operands[0] = frozenset(), base
    for position in steps:
        rest = _without_constant(builder, address.operands[position], (), _LOOK_THROUGH)
        variable.operands[position] = rest or ir.zero(index_type)
    return builder.offset(builder.add(variable), ir.ConstantInt(index_type, offset), frozenset())


def _distributes(sum: ir.Instruction, extensions: _Extensions) -> bool:
    """Whether extending the terms of a sum gives the same as extending the sum."""
    if sum.opcode == "or":
        return "disjoint" in sum.flags
    needed = {"nsw" if extension.opcode == "sext" else "nuw" for extension in extensions}
    return sum.opcode in ("add", "sub") and needed <= sum.flags and len(needed) < 2


def _constant_part(value: ir.Value, extensions: _Extensions, depth: int) -> int:
    """The first constant term of an index."""
    if isinstance(value, ir.ConstantInt):
        for extension in reversed(extensions):
            number = value.signed if extension.opcode == "sext" else value.value
            value = ir.ConstantInt(extension.type, number)
        return value.signed
    if not isinstance(value, ir.Instruction) or not depth:
        return 0
    if value.opcode in ("sext", "zext"):
        return _constant_part(value.operands[0], (*extensions, value), depth - 1)
    if not _distributes(value, extensions):
        return 0
    left, right = value.operands
    sign = -1 if value.opcode == "sub" else 1
    return _constant_part(left, extensions, depth - 1) or sign * _constant_part(right, extensions, depth - 1)


def _without_constant(
    builder: Builder, value: ir.Value, extensions: _Extensions, depth: int
) -> ir.Value | None:
    """An index less the term that `_constant_part` found in it, or None if that leaves nothing."""
    if not isinstance(value, ir.Instruction):
        return None
    if value.opcode in ("sext", "zext"):
        return _without_constant(builder, value.operands[0], (*extensions, value), depth - 1)
    side = 0 if _constant_part(value.operands[0], extensions, depth - 1) else 1
    other = value.operands[1 - side]
    for extension in reversed(extensions):
        other = builder.cast(extension.opcode, other, extension.type)
    rest = _without_constant(builder, value.operands[side], extensions, depth - 1)
    if rest is None and (side or value.opcode != "sub"):
        return other
    rest = rest or ir.zero(other.type)
    opcode = "sub" if value.opcode == "sub" else "add"
    return builder.binary(opcode, other, rest) if side else builder.binary(opcode, rest, other)
