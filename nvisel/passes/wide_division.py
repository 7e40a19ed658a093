"""ExpandLargeDivRem: PTX divides up to 64 bits and has no library, so wider integers divide bit by bit."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import Builder, add_incoming
from nvisel.passes.work import Work


def run(work: Work) -> None:
    work.rewrite(_is_too_wide, _expand, "this division is wider than 64 bits, so it became a loop")


def _is_too_wide(division: ir.Instruction) -> bool:
    if division.opcode not in ("udiv", "sdiv", "urem", "srem") or division.type.bits <= 64:
        return False
    divisor = division.operands[1]
    if not isinstance(divisor, ir.ConstantInt):
        return True
    return (abs(divisor.signed) if division.opcode[0] == "s" else divisor.value).bit_count() != 1


def _expand(builder: Builder, division: ir.Instruction) -> ir.Value:
    def negate_if(value: ir.Value, sign: ir.Value) -> ir.Value:
        return builder.binary("sub", builder.binary("xor", value, sign), sign)

    is_remainder = division.opcode.endswith("rem")
    if division.opcode[0] == "u":
        return _divide(builder, *division.operands)[is_remainder]
    signs = [builder.binary("ashr", operand, division.type.bits - 1) for operand in division.operands]
    magnitude = _divide(builder, *map(negate_if, division.operands, signs))[is_remainder]
    return negate_if(magnitude, signs[0] if is_remainder else builder.binary("xor", signs[0], signs[1]))


def _divide(builder: Builder, dividend: ir.Value, divisor: ir.Value) -> tuple[ir.Value, ir.Value]:
    """Long division. The dividend's bits shift out into the remainder as the quotient's shift in."""
    type, start = dividend.type, builder.block
    loop, end = builder.new_block("udiv-loop"), builder.new_block("udiv-end")
    builder.jump(loop)
    builder.enter(loop)
    phis = [
        builder.phi((first, start)) for first in (dividend, ir.zero(type), ir.ConstantInt(ir.I32, type.bits))
    ]
    digits, partial, steps = phis
    doubled = builder.binary("shl", partial, 1)
    brought_down = builder.binary("or", doubled, builder.binary("lshr", digits, type.bits - 1))
    fits = builder.compare("uge", brought_down, divisor)
    remainder = builder.select(fits, builder.binary("sub", brought_down, divisor), brought_down)
    quotient = builder.binary("or", builder.binary("shl", digits, 1), builder.resize(fits, type))
    steps_left = builder.binary("add", steps, -1)
    for phi, value in zip(phis, (quotient, remainder, steps_left), strict=True):
        add_incoming(phi, value, loop)
    builder.branch(builder.compare("eq", steps_left, 0), end, loop)
    builder.enter(end)
    return quotient, remainder
