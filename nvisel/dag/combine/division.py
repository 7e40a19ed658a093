"""Division by a constant, as shifts or as a multiplication by its reciprocal.

The method is Granlund and Montgomery's: with m = ceil(2^p / d), x / d is (x * m) >> p for every x up to a
bound, provided that the bound times the error m * d - 2^p stays under 2^p.
"""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, constant
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative, leading_zeros
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import bits, is_vector, signed, trailing_zeros, unsigned

RULES = Rules()


def _reciprocal(divisor: int, largest: int, width: int) -> tuple[int, int]:
    """The multiplier, and the shift that follows taking the product's high half."""
    worst, power = largest - (largest + 1) % divisor, width
    while (divisor - (1 << power) % divisor) * worst >= 1 << power:
        power += 1
    return (1 << power) // divisor + 1, power - width


def _unsigned_quotient(dag: DAG, x: Value, divisor: int) -> Value:
    width = bits(x.type)
    if divisor.bit_count() == 1:
        return dag.shift("srl", x, divisor.bit_length() - 1)
    largest = (1 << max(width - leading_zeros(dag, x), divisor.bit_length())) - 1
    multiplier, shift = _reciprocal(divisor, largest, width)
    if multiplier >> width and divisor % 2 == 0:
        twos = trailing_zeros(divisor)
        x = dag.shift("srl", x, twos)
        multiplier, shift = _reciprocal(divisor >> twos, largest >> twos, width)
    high = dag.binary("mulhu", x, multiplier)
    if multiplier >> width:
        # The multiplier has one bit too many: add x once more, halved so that the sum cannot overflow.
        high, shift = dag.binary("add", dag.shift("srl", dag.binary("sub", x, high), 1), high), shift - 1
    return dag.shift("srl", high, shift)


def _signed_quotient(dag: DAG, x: Value, divisor: int) -> Value:
    width, size = bits(x.type), abs(divisor)
    if size == 1:
        return x if divisor == 1 else dag.negate(x)
    if size.bit_count() == 1:
        twos = size.bit_length() - 1
        bias = dag.shift("srl", dag.shift("sra", x, width - 1), width - twos)
        quotient = dag.shift("sra", dag.binary("add", x, bias), twos)
        return dag.negate(quotient) if divisor < 0 else quotient
    multiplier, shift = _reciprocal(size, (1 << width - 1) - (divisor > 0), width)
    multiplier *= divisor // size
    high = dag.binary("mulhs", x, multiplier)
    if signed(multiplier, width) != multiplier:
        high = dag.binary("add" if divisor > 0 else "sub", high, x)
    high = dag.shift("sra", high, shift)
    return dag.binary("add", high, dag.shift("srl", high, width - 1))


def _exact_quotient(dag: DAG, x: Value, divisor: int, shift: str) -> Value:
    """With no remainder, dividing by an odd number is multiplying by its modular inverse."""
    twos = trailing_zeros(divisor)
    return dag.binary("mul", dag.shift(shift, x, twos), pow(divisor >> twos, -1, 1 << bits(x.type)))


@RULES.on("sdiv", "srem")
def divide_non_negatives_unsigned(dag: DAG, node: Node) -> Replacement:
    if all(is_non_negative(dag, operand) for operand in node.operands[::-1]):
        return dag.op(f"u{node.opcode[1:]}", node.type, *node.operands)
    return None


@RULES.on("sdiv", "srem", "udiv", "urem")
def divide_by_constant(dag: DAG, node: Node) -> Replacement:
    (x, right), is_signed, is_remainder = node.operands, node.opcode[0] == "s", node.opcode.endswith("rem")
    if right.opcode == "shl" and constant(right.operands[0]) == 1 and not is_signed:
        if is_remainder:
            return dag.binary("and", x, dag.binary("add", right, -1))
        return dag.shift("srl", x, right.operands[1])
    if right.opcode != "Constant" or not right.number or is_vector(node.type):
        return None
    if node.type == "i1":
        return dag.constant(0, "i1") if is_remainder else x
    divisor = right.number if is_signed else unsigned(right.number, bits(node.type))
    if node.opcode == "urem" and divisor.bit_count() == 1:
        return dag.binary("and", x, divisor - 1)
    if "exact" in node.flags:
        return _exact_quotient(dag, x, divisor, "sra" if is_signed else "srl")
    if "minsize" in dag.context.function.attributes and abs(divisor).bit_count() > 1:
        return None
    quotient = (_signed_quotient if is_signed else _unsigned_quotient)(dag, x, divisor)
    return dag.binary("sub", x, dag.binary("mul", quotient, right)) if is_remainder else quotient


@RULES.on("setcc")
def compare_remainder(dag: DAG, node: Node) -> Replacement:
    """x % C == 0 needs no quotient: the multiples of an odd C are what its inverse maps to small numbers."""
    remainder, wanted, condition = node.operands
    if remainder.opcode not in ("urem", "srem") or condition.name not in conditions.EQUALITY:
        return None
    (x, right), rest = remainder.operands, constant(wanted)
    if rest is None or right.opcode != "Constant" or "minsize" in dag.context.function.attributes:
        return None
    is_signed, width = remainder.opcode == "srem", bits(x.type)
    divisor = abs(right.number) if is_signed else unsigned(right.number, width)
    if divisor.bit_count() < 2 or not remainder.has_one_use or not 0 <= rest < (1 if is_signed else divisor):
        return None
    twos = trailing_zeros(divisor)
    odd = divisor >> twos
    mapped = dag.binary("mul", dag.binary("sub", x, rest), pow(odd, -1, 1 << width))
    largest = ((1 << width) - 1 - rest) // divisor
    if is_signed:
        bias = ((1 << width - 1) - 1) // odd & -1 << twos
        mapped, largest = dag.binary("add", mapped, bias), 2 * bias >> twos
    if twos:  # Low bits that are set rotate to the top.
        mapped = dag.op("fshl", x.type, mapped, mapped, dag.constant(width - twos, x.type))
    return dag.setcc(mapped, largest, "SETULE" if condition.name == "SETEQ" else "SETUGT")
