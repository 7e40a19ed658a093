"""From CodeGenPrepare: a 64-bit division is slow, so operands that fit in 32 bits take a 32-bit one."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.editing import Builder
from nvisel.passes.work import Work

_Pair = tuple[ir.Value, ir.Value]
"""A quotient and its remainder."""


def run(work: Work) -> None:
    if "optsize" in work.function.attributes or "minsize" in work.function.attributes:
        return
    # A division and a remainder of the same operands in one block share their branches.
    done: dict[tuple[object, ...], _Pair] = {}

    def expand(builder: Builder, division: ir.Instruction) -> ir.Value:
        key = division.block, division.opcode[0], *division.operands
        if key not in done:
            done[key] = _bypass(builder, division.opcode[0], *division.operands)
        return done[key][division.opcode.endswith("rem")]

    before = set(work.function.instructions())
    work.rewrite(_is_worth_bypassing, expand, "operands that fit in 32 bits now take a 32-bit division")
    if done:
        work.remove_dead(set(work.function.instructions()) - before)


def _is_worth_bypassing(division: ir.Instruction) -> bool:
    if division.opcode not in ("udiv", "sdiv", "urem", "srem") or division.type is not ir.I64:
        return False
    if any(map(_looks_long, division.operands)):
        return False
    return not isinstance(division.operands[1], ir.ConstantInt) or _is_short(division.operands[0])


def _looks_long(value: ir.Value) -> bool:
    """A large constant, or what looks like a hash."""
    if isinstance(value, ir.Instruction) and value.opcode == "mul":
        factor = value.operands[1]
        return isinstance(factor, ir.ConstantInt) and not -(1 << 31) <= factor.signed < 1 << 31
    if isinstance(value, ir.Instruction):
        return value.opcode == "xor" and not _is_short(value)
    return isinstance(value, ir.ConstantInt) and not _is_short(value)


def _is_short(value: ir.Value, depth: int = 4) -> bool:
    """Whether the upper half is known to be zero."""
    if not isinstance(value, ir.Instruction) or not depth:
        return isinstance(value, ir.ConstantInt) and not value.value >> 32
    if value.opcode in ("and", "or", "xor"):
        return (any if value.opcode == "and" else all)(_is_short(each, depth - 1) for each in value.operands)
    if value.opcode == "lshr":
        source, amount = value.operands
        return (isinstance(amount, ir.ConstantInt) and amount.value >= 32) or _is_short(source, depth - 1)
    return value.opcode == "zext" and value.operands[0].type.bits <= 32


def _narrow(builder: Builder, dividend: ir.Value, divisor: ir.Value) -> _Pair:
    divisor, dividend = builder.resize(divisor, ir.I32), builder.resize(dividend, ir.I32)
    quotient, remainder = builder.binary("udiv", dividend, divisor), builder.binary("urem", dividend, divisor)
    return builder.resize(quotient, ir.I64), builder.resize(remainder, ir.I64)


def _bypass(builder: Builder, sign: str, *operands: ir.Value) -> _Pair:
    dividend, divisor = operands
    unknown = [operand for operand in operands if not _is_short(operand)]
    if not unknown:
        return _narrow(builder, dividend, divisor)
    fast, slow, end = builder.new_block(""), builder.block, builder.new_block("")
    slow_pair: _Pair = ir.zero(ir.I64), dividend
    if sign == "u" and _is_short(dividend):
        # A divisor that is not above a short dividend is short too, and any other gives 0.
        builder.branch(builder.compare("uge", dividend, divisor), fast, end)
    else:
        slow = builder.new_block("")
        both = builder.binary("or", dividend, divisor) if unknown[1:] else unknown[0]
        builder.branch(builder.compare("eq", builder.binary("and", both, -1 << 32), 0), fast, slow)
    is_slow_block_new = slow is not builder.block
    builder.enter(fast)
    fast_pair = _narrow(builder, dividend, divisor)
    builder.jump(end)
    if is_slow_block_new:
        builder.enter(slow)
        slow_pair = (
            builder.binary(sign + "div", dividend, divisor),
            builder.binary(sign + "rem", dividend, divisor),
        )
        builder.jump(end)
    builder.enter(end)
    quotient, remainder = (builder.phi((fast_pair[part], fast), (slow_pair[part], slow)) for part in (0, 1))
    return quotient, remainder
