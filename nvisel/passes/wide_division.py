"""ExpandLargeDivRem: PTX divides up to 64 bits and has no library, so wider integers divide bit by bit.

The steps and their order are llc's. Signs are taken off first, and a remainder comes from the quotient.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import Builder, add_incoming
from nvisel.passes.work import Work

_TRUE = ir.ConstantInt(ir.I1, 1)


def run(work: Work) -> None:
    work.rewrite(_is_too_wide, _expand, "this division is wider than 64 bits, so it became a loop")


def _is_too_wide(division: ir.Instruction) -> bool:
    if division.opcode not in ("udiv", "sdiv", "urem", "srem") or division.type.bits <= 64:
        return False
    divisor = division.operands[1]
    if not isinstance(divisor, ir.ConstantInt):
        return True
    return (abs(divisor.signed) if division.opcode[0] == "s" else divisor.value).bit_count() != 1


def _frozen(builder: Builder, *values: ir.Value) -> list[ir.Value]:
    return [builder.make("freeze", each.type, each) for each in values]


def _expand(builder: Builder, division: ir.Instruction) -> ir.Value:
    binary = builder.binary
    if division.opcode[0] == "u":
        return (_quotient if division.opcode == "udiv" else _remainder)(builder, *division.operands)
    operands = _frozen(builder, *division.operands)
    signs = [binary("ashr", each, division.type.bits - 1) for each in operands]
    pairs = list(zip(operands, signs, strict=True))
    if division.opcode == "srem":
        flipped = [(binary("xor", value, sign), sign) for value, sign in pairs]
        sign, magnitude = signs[0], _remainder(builder, *[binary("sub", *each) for each in flipped])
    else:
        magnitudes = [binary("sub", binary("xor", sign, value), sign) for value, sign in pairs]
        sign = binary("xor", signs[1], signs[0])
        magnitude = _quotient(builder, *magnitudes)
    return binary("sub", binary("xor", magnitude, sign), sign)


def _remainder(builder: Builder, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    dividend, divisor = _frozen(builder, dividend, divisor)
    product = builder.binary("mul", divisor, _quotient(builder, dividend, divisor))
    return builder.binary("sub", dividend, product)


def _quotient(builder: Builder, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    """Long division, with one round for each bit that the quotient may have."""
    type, start, binary, compare = dividend.type, builder.block, builder.binary, builder.compare
    top, zero = type.bits - 1, ir.zero(type)
    start.name = builder.names.take(f"{'' if start.name.isdigit() else start.name}_udiv-special-cases")
    end, finish, loop, preheader, align = (
        builder.new_block(f"udiv-{name}") for name in ("end", "loop-exit", "do-while", "preheader", "bb1")
    )
    builder.layout += [finish, loop, preheader, align]

    # The quotient is zero, or the dividend itself.
    operands = divisor, dividend = _frozen(builder, divisor, dividend)
    has_zero = binary("or", compare("eq", divisor, 0), compare("eq", dividend, 0))
    counts = [builder.call("llvm.ctlz", type, each, _TRUE, overloads=[type]) for each in operands]
    gap = binary("sub", counts[0], counts[1])
    gives_zero = builder.select(has_zero, _TRUE, compare("ugt", gap, top))
    is_by_one = compare("eq", gap, top)
    early = builder.select(gives_zero, zero, dividend)
    builder.branch(builder.select(gives_zero, _TRUE, is_by_one), end, align)

    builder.block = align
    rounds = binary("add", gap, 1)
    low_bits = binary("shl", dividend, binary("sub", ir.ConstantInt(type, top), gap))
    builder.branch(compare("eq", rounds, 0), finish, preheader)
    builder.block = preheader
    high_bits, most = binary("lshr", dividend, rounds), binary("add", divisor, -1)
    builder.jump(loop)

    # The dividend's bits shift out of `digits` into `partial` as the quotient's shift in.
    builder.block = loop
    phis = bit, left, partial, digits = [
        builder.phi((first, preheader)) for first in (zero, rounds, high_bits, low_bits)
    ]
    widened = binary("or", binary("shl", partial, 1), binary("lshr", digits, top))
    next_digits = binary("or", bit, binary("shl", digits, 1))
    fits = binary("ashr", binary("sub", most, widened), top)
    next_bit = binary("and", fits, 1)
    next_partial = binary("sub", widened, binary("and", fits, divisor))
    next_left = binary("add", left, -1)
    for phi, value in zip(phis, (next_bit, next_left, next_partial, next_digits), strict=True):
        add_incoming(phi, value, loop)
    builder.branch(compare("eq", next_left, 0), finish, loop)

    builder.block = finish
    last_bit = builder.phi((zero, align), (next_bit, loop))
    quotient = binary("or", last_bit, binary("shl", builder.phi((low_bits, align), (next_digits, loop)), 1))
    builder.jump(end)
    builder.enter(end)
    return builder.phi((quotient, finish), (early, start))
