"""Whether poison in a value would make the program undefined.

A flag such as `nsw` only makes a result poison. It proves that nothing wraps where that poison is sure to
reach an address, a divisor or a branch.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import islice

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.analysis.shape import Loop, Shape
from nvisel.passes.work import Work

_FURTHEST = 31
_STOPS_POISON = ("phi", "freeze", "call", "load", "store", "insertvalue", "insertelement", "shufflevector")
_PASSES_POISON = ("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.abs")
POISON_FLAGS = frozenset(("nuw", "nsw", "exact", "disjoint", "nneg", "inbounds", "nusw", "samesign"))


def _is_undefined(user: ir.Instruction, poisoned: Container[ir.Value]) -> bool:
    if user.opcode == "call":
        arguments = zip(user.operands, user.argument_attributes, strict=False)
        return any(value in poisoned and "noundef" in stated for value, stated in arguments)
    divisor = 1 if user.opcode in ("udiv", "sdiv", "urem", "srem") else None
    index = 0 if user.opcode in ("br", "switch") else pointers.ADDRESS_OPERAND.get(user.opcode, divisor)
    return index is not None and any(value in poisoned for value in user.operands[index : index + 1])


def _spreads(work: Work, user: ir.Instruction, poisoned: set[ir.Value]) -> bool:
    if poisoned.isdisjoint(user.operands[:1] if user.opcode == "select" else user.operands):
        return False
    return user.opcode not in _STOPS_POISON or work.intrinsic_name(user) in _PASSES_POISON


def _path(shape: Shape, start: ir.Instruction) -> Iterator[ir.Instruction]:
    """What follows an instruction for as long as control has no choice."""
    block, at, seen = start.block, shape.position(start) + 1, set()
    while block not in seen:
        seen.add(block)
        yield from (each for each in block.instructions[at : at + _FURTHEST] if each.opcode != "phi")
        if len(block.successors) != 1 or at + _FURTHEST < len(block.instructions):
            return
        block, at = block.successors[0], 0


def poison_is_fatal(work: Work, shape: Shape, value: ir.Instruction) -> bool:
    """Whether poison in the value is sure to cause undefined behaviour a few instructions later."""
    poisoned: set[ir.Value] = {value}
    for each in islice(_path(shape, value), _FURTHEST):
        if _is_undefined(each, poisoned):
            return True
        if not work.passes_control_on(each):
            break
        if _spreads(work, each, poisoned):
            poisoned.add(each)
    return False


def poison_is_fatal_in(work: Work, shape: Shape, loop: Loop, value: ir.Instruction) -> bool:
    """The same, before the loop is left. The value must be computed in every iteration."""
    exits, poisoned = shape.exiting(loop), set[ir.Value]([value])
    body = [each for block in loop.blocks for each in block.instructions]
    if len(exits) != 1 or not all(map(work.passes_control_on, body)):
        return False
    for each in body:
        if _is_undefined(each, poisoned) and shape.dominators.dominates(each.block, exits[0]):
            return True
        if _spreads(work, each, poisoned):
            poisoned.add(each)
    return False


def always_reaches(work: Work, shape: Shape, first: ir.Instruction, last: ir.Instruction) -> bool:
    """Whether control goes on from one instruction to another soon after, in its block or a loop's header."""
    stretches = [first.block.instructions[shape.position(first) : shape.position(last)]]
    if first.block is not last.block:
        loop = shape.loop_of.get(last.block)
        if not loop or loop.header is not last.block or shape.preheader(loop) is not first.block:
            return False
        stretches = [first.block.instructions[shape.position(first) :]]
        stretches.append(last.block.instructions[: shape.position(last)])
    return all(len(each) <= _FURTHEST and all(map(work.passes_control_on, each)) for each in stretches)
