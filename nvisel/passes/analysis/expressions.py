"""Symbolic expressions for integers and pointers, as in LLVM's scalar evolution.

`{start, +, step}` is a recurrence: `start` on a loop's first trip, and `step` more on each later one.
Expressions are interned, so equal ones are one object. The operands of a sum or a product are sorted by
`Expression.key`, which is LLVM's order, as it decides the order of the instructions made from them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from nvisel import ir
from nvisel.passes.analysis.shape import Loop, Shape

CONSTANT, TRUNC, ZEXT, SEXT, SUM, PRODUCT, UDIV, RECURRENCE, UMAX, SMAX, UMIN, SMIN, PTRTOINT, OPAQUE = range(
    14
)
EXTREMES = {"llvm.umax": UMAX, "llvm.smax": SMAX, "llvm.umin": UMIN, "llvm.smin": SMIN}
NUW, NSW = 1, 2

_Key: TypeAlias = "tuple[int | str | _Key, ...]"
_OPCODE_ORDER = """
    add sub mul udiv sdiv urem srem shl lshr ashr and or xor alloca load getelementptr cmpxchg atomicrmw trunc
    zext sext fptoui fptosi ptrtoint inttoptr bitcast addrspacecast icmp fcmp phi call select va_arg
    extractelement extractvalue freeze
"""
_OPCODE_RANKS = {opcode: rank for rank, opcode in enumerate(_OPCODE_ORDER.split(), 10)}
_DEEPEST_VALUE = 2


class Expression:
    loop: Loop
    """Of a recurrence."""
    value: ir.Value
    """Of an opaque expression: the value that is not looked into."""

    def __init__(self, kind: int, type: ir.Type, bits: int, operands: Sequence[Expression] = ()) -> None:
        self.kind = kind
        self.type = type
        self.bits = bits
        self.operands = tuple(operands)
        self.number = 0
        """Of a constant, with its sign."""
        self.flags = 0
        """NUW and NSW, which hold wherever the operands are defined. More may be learnt later."""
        self.size: int = 1 + sum(each.size for each in operands)
        self.leaves: frozenset[ir.Instruction] = frozenset().union(*(each.leaves for each in operands))
        self.loops: frozenset[Loop] = frozenset().union(*(each.loops for each in operands))
        self.bounds: dict[bool, tuple[int, int]] = {}
        self._keys: dict[int, _Key] = {}

    @property
    def is_zero(self) -> bool:
        return self.kind == CONSTANT and not self.number

    @property
    def is_pointer(self) -> bool:
        return self.type.kind == "pointer"

    @property
    def factor(self) -> int:
        """The constant that a product starts with, or else 1."""
        return self.operands[0].number or 1 if self.kind == PRODUCT else 1

    def learn(self, flags: int) -> Expression:
        if flags & ~self.flags:
            self.flags, self.bounds = self.flags | flags, {}
        return self

    def parts(self) -> Iterator[Expression]:
        yield self
        for operand in self.operands:
            yield from operand.parts()

    def key(self, shape: Shape, depth: int = 0) -> _Key:
        if depth not in self._keys:
            details: _Key
            if self.kind == OPAQUE:
                details = _value_key(shape, self.value, depth + 1)
            elif self.kind == CONSTANT:
                details = self.bits, self.number % (1 << self.bits)
            else:
                inner_first = -shape.rank[self.loop.header] if self.kind == RECURRENCE else 0
                below = min(depth + 1, _DEEPEST_VALUE)
                details = inner_first, len(self.operands), *(each.key(shape, below) for each in self.operands)
            self._keys[depth] = self.kind, *details
        return self._keys[depth]

    def is_invariant(self, shape: Shape, loop: Loop) -> bool:
        if any(shape.dominators.dominates(loop.header, each.header) for each in self.loops):
            return False
        return not any(leaf.block in loop.blocks for leaf in self.leaves)

    def evolves_with(self, shape: Shape, loop: Loop) -> bool:
        """Whether it changes in a loop, and only by that loop's recurrences."""
        if loop not in self.loops or any(leaf.block in loop.blocks for leaf in self.leaves):
            return False
        return not any(shape.dominators.dominates(loop.header, each.header) for each in self.loops - {loop})

    def is_known_before(self, shape: Shape, block: ir.Block) -> bool:
        """Whether all that it is made of is defined above a block, but for the block's own recurrences."""
        dominates = shape.dominators.dominates
        if not all(dominates(each.header, block) for each in self.loops):
            return False
        return all(leaf.block is not block and dominates(leaf.block, block) for leaf in self.leaves)

    def is_ready_for(self, shape: Shape, loop: Loop) -> bool:
        return self.is_invariant(shape, loop) and self.is_known_before(shape, loop.header)


def _value_key(shape: Shape, value: ir.Value, depth: int) -> _Key:
    if depth > _DEEPEST_VALUE:
        return ()
    is_pointer = value.type.kind == "pointer"
    if isinstance(value, ir.Instruction):
        operands = [_value_key(shape, each, depth + 1) for each in value.inputs]
        return (
            is_pointer,
            _OPCODE_RANKS.get(value.opcode, 9),
            shape.depth(value.block),
            len(operands),
            *operands,
        )
    if isinstance(value, ir.Argument):
        return is_pointer, 3, value.index
    if isinstance(value, ir.GlobalValue):
        return is_pointer, 2, value.name
    return is_pointer, isinstance(value, ir.ConstantExpression)
