"""A prepared function in; out, whatever in it goes beyond the plain code of an ordinary kernel.

Plain code has branches, addresses and arithmetic on whole registers, in forms for which LLVM has no fold that
nvisel lacks. A fold needs something to work with: two constants, a value that meets itself, a telling
constant such as zero, or two accesses to one address. So an expression has one harmless constant at most.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from nvisel import ir
from nvisel.passes import pointers

_WORDS = (ir.I32, ir.I64)
_FLOATS = (ir.FLOAT, ir.DOUBLE)
_MOVING = ("load", "store", "call", "ret", "br", "phi", "alloca", "addrspacecast", "atomicrmw")
_INTEGER = ("add", "sub", "mul", "shl", "sext", "zext", "getelementptr", "icmp")
_FLOATING = ("fadd", "fsub", "fmul", "fdiv", "fcmp")
_NARROWEST_RANGE = 31
"""A special register may be known to lie below some number, but every one can be this."""
_ORDERS = ("olt", "ogt", "ole", "oge", "oeq", "une")


class _Expression(NamedTuple):
    """An integer or an address, as far as one block's DAG sees it."""

    key: object
    """Equal for values that may be one node."""
    leaves: frozenset[object]
    has_constant: bool = False
    is_offset: bool = False
    """Whether the constant was added last, so that further arithmetic might move it."""
    flags: frozenset[str] = frozenset()


def unplain(function: ir.Function) -> Iterator[tuple[str, ir.Instruction]]:
    """Each with words for what it is."""
    for block in function.blocks:
        reader = _Reader()
        for each in block.instructions:
            if what := _beyond_the_vocabulary(each) or reader.read(each):
                yield what, each


def _beyond_the_vocabulary(each: ir.Instruction) -> str:
    for value in (each, *each.operands):
        is_condition = value.type is ir.I1 and (each.opcode == "br" or (value is each and each.predicate))
        if not (is_condition or value.type in (*_WORDS, *_FLOATS, ir.VOID) or value.type.kind == "pointer"):
            return "a value of this type"
        if isinstance(value, ir.Undef | ir.ConstantAggregate):
            return "an undefined value"
    if each.opcode not in (*_MOVING, *_INTEGER, *_FLOATING) or isinstance(each.callee, ir.InlineAsm):
        return "this instruction"
    if each.callee_name.startswith("llvm.") and (
        ".nvvm." not in each.callee_name or "warpsize" in each.callee_name
    ):
        return "this intrinsic"
    if each.opcode == "br" and each.operands:
        condition = each.operands[0]
        if not isinstance(condition, ir.Instruction) or not condition.predicate or len(set(each.blocks)) < 2:
            return "this branch"
    return "this floating-point operation" if each.opcode in _FLOATING and not _is_plain_float(each) else ""


def _is_plain_float(each: ir.Instruction) -> bool:
    constants = [operand for operand in each.operands if isinstance(operand, ir.Constant)]
    if (
        each.flags - {"contract"}
        or each.predicate not in ("", *_ORDERS)
        or len(constants) > (each.opcode != "fdiv")
    ):
        return False
    return all(
        isinstance(one, ir.ConstantFloat) and 0 < one.value < 1e30 and one.value not in (1, 2)
        for one in constants
    )


class _Reader:
    """Of one block."""

    def __init__(self) -> None:
        self._expressions: dict[ir.Value, _Expression] = {}
        self._stored: set[object] = set()
        self._extended: dict[object, str] = {}

    def _of(self, value: ir.Value) -> _Expression:
        if isinstance(value, ir.ConstantInt):
            return _Expression(value.value, frozenset(), True)
        if isinstance(value, ir.ConstantExpression):
            base = pointers.underlying_object(value)
            return _Expression(base, frozenset([base]), value.opcode != "addrspacecast")
        return self._expressions.get(value) or _Expression(
            value, frozenset([value]), isinstance(value, ir.Zero)
        )

    def read(self, each: ir.Instruction) -> str:
        """Gives what is not plain about it, if anything."""
        operands = list(map(self._of, each.operands))
        key = each.opcode, each.callee, *(operand.key for operand in operands)
        if each.opcode == "store":
            value, place = operands
            is_repeat = place.key in self._stored or value.key == ("load", None, place.key)
            self._stored.add(place.key)
            return "a second access to this address" if is_repeat else ""
        if each.opcode in ("fcmp", "fsub", "fdiv") and operands[0].key == operands[1].key:
            return "this floating-point operation"
        if each.opcode in _INTEGER:
            return "" if self._read_integer(each, key, operands) else "this arithmetic"
        leaf = key if each.opcode in ("load", "call") else each
        is_cast = each.opcode == "addrspacecast"
        self._expressions[each] = operands[0] if is_cast else _Expression(leaf, frozenset([leaf]))
        return ""

    def _read_integer(self, each: ir.Instruction, key: object, operands: list[_Expression]) -> bool:
        terms = [one for one in operands if one.key != 0 or each.opcode != "getelementptr"]
        leaves = frozenset[object]().union(*(one.leaves for one in terms))
        constants = sum(one.has_constant for one in terms)
        is_offset = each.opcode in ("add", "sub") and not terms[-1].leaves
        flags = each.flags.union(*(one.flags for one in terms))
        self._expressions[each] = _Expression(key, leaves, bool(constants), is_offset, flags)
        moves = [one.has_constant if each.opcode == "sub" else one.is_offset for one in terms if one.leaves]
        if any(moves) and each.opcode in ("add", "sub", "mul", "icmp"):
            return False
        has_range = any(isinstance(leaf, tuple) and leaf[0] == "call" for leaf in leaves)
        if each.opcode in (
            "sext",
            "zext",
        ):  # Flags, or a special register's range, may turn one into the other.
            is_repeat = self._extended.setdefault(terms[0].key, each.opcode) != each.opcode
            may_be_unsigned = each.opcode == "sext" and ("nuw" in flags or (has_range and flags))
            if is_repeat or may_be_unsigned or (has_range and constants):
                return False
        if constants > 1:
            return False
        return 0 < len(leaves) == sum(len(one.leaves) for one in terms) and _is_plain_integer(each)


def _is_plain_integer(each: ir.Instruction) -> bool:
    left, right = each.operands[0], each.operands[-1]
    if each.opcode == "getelementptr":
        return all(index.type is ir.I64 or isinstance(index, ir.Constant) for index in each.operands[1:])
    if isinstance(left, ir.Constant) or (each.opcode == "shl" and not isinstance(right, ir.ConstantInt)):
        return False
    if not isinstance(right, ir.ConstantInt):
        return True
    if isinstance(left, ir.Instruction) and left.opcode == "sub":
        return False
    if each.opcode != "icmp":
        return right.signed > (each.opcode == "mul") and (each.opcode != "shl" or right.value < 16)
    if isinstance(left, ir.Instruction) and (left.opcode in _INTEGER or ".sreg.n" in left.callee_name):
        return False
    is_open = isinstance(left, ir.Argument) or (isinstance(left, ir.Instruction) and left.opcode == "load")
    least = 0 if each.predicate in ("eq", "ne") or (is_open and each.predicate[0] == "s") else 2
    return least <= right.signed < (1 << 30 if is_open else _NARROWEST_RANGE)
