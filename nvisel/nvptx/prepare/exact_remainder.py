"""`frem` as a loop on the significands. PTX has no remainder, and x - trunc(x / y) * y is not one.

That formula is left for a call that allows approximations, and for a description whose C++ uses it.
"""

from __future__ import annotations

from functools import partial

from nvisel import ir
from nvisel.nvptx.hooks import flushes_denormals
from nvisel.nvptx.release import release_of
from nvisel.passes.editing import Builder, add_incoming
from nvisel.passes.work import Work
from nvisel.semantics.formats import FORMATS


def run(work: Work) -> None:
    if release_of(work.context.description).approximates_remainder or work.context.allows("unsafe"):
        return
    work.rewrite(
        lambda each: each.opcode == "frem" and "afn" not in each.flags and each.type.scalar.format,
        partial(_expand, flushes_denormals(work.context)),
        "PTX has no exact remainder, so this became a loop",
    )


def _expand(flushes: bool, builder: Builder, remainder: ir.Instruction) -> ir.Value:
    type, operands = remainder.type, remainder.operands
    if flushes and type.scalar is ir.FLOAT:
        operands = [builder.call("llvm.canonicalize", type, each, overloads=[type]) for each in operands]
    if type.kind != "vector":
        return _remainder(builder, *operands)
    result: ir.Value = ir.Undef(type, True)
    for lane in range(type.count):
        index = ir.ConstantInt(ir.I32, lane)
        pair = [builder.lane(each, lane) for each in operands]
        result = builder.make("insertelement", type, result, _remainder(builder, *pair), index)
    return result


def _number(value: int) -> ir.Value:
    return ir.ConstantInt(ir.I64, value)


def _remainder(builder: Builder, x: ir.Value, y: ir.Value) -> ir.Value:
    format, integer = FORMATS[x.type.mangled], ir.integer_type(x.type.bits)
    binary, compare, select = builder.binary, builder.compare, builder.select
    fraction = format.fraction_bits
    spare = 63 - fraction

    def least(a: ir.Value, b: ir.Value) -> ir.Value:
        return select(compare("ult", a, b), a, b)

    def split(magnitude: ir.Value) -> tuple[ir.Value, ir.Value]:
        """It is `significand << exponent` times the least subnormal."""
        field = binary("lshr", magnitude, fraction)
        exponent = binary("sub", field, least(field, _number(1)))
        return binary("sub", magnitude, binary("shl", exponent, fraction)), exponent

    x_bits, y_bits = (builder.resize(builder.cast("bitcast", each, integer), ir.I64) for each in (x, y))
    x_size, y_size = binary("and", x_bits, format.sign - 1), binary("and", y_bits, format.sign - 1)
    is_by_zero = compare("eq", y_size, 0)
    (dividend, high), (divisor, low) = split(x_size), split(select(is_by_zero, _number(1), y_size))
    gap = binary("sub", high, least(high, low))

    # Bring down as many of the dividend's trailing zeros at a time as 64 bits have room for.
    start, loop, end = builder.block, builder.new_block("frem-loop"), builder.new_block("frem-end")
    builder.jump(loop)
    builder.enter(loop)
    so_far, zeros = builder.phi((dividend, start)), builder.phi((gap, start))
    step = least(zeros, _number(spare))
    rest, zeros_left = binary("urem", binary("shl", so_far, step), divisor), binary("sub", zeros, step)
    add_incoming(so_far, rest, loop)
    add_incoming(zeros, zeros_left, loop)
    builder.branch(compare("eq", zeros_left, 0), end, loop)
    builder.enter(end)

    leading = builder.call("llvm.ctlz", ir.I64, rest, ir.zero(ir.I1), overloads=[ir.I64])
    shift = least(binary("sub", leading, spare), low)
    size = binary("add", binary("shl", rest, shift), binary("shl", binary("sub", low, shift), fraction))
    size = select(compare("ult", x_size, y_size), x_size, select(compare("eq", rest, 0), rest, size))
    is_beyond = binary("or", compare("uge", x_size, format.infinity), compare("ugt", y_size, format.infinity))
    signed = binary("or", size, binary("and", x_bits, format.sign))
    result = select(binary("or", is_by_zero, is_beyond), _number(format.nan), signed)
    return builder.cast("bitcast", builder.resize(result, integer), x.type)
