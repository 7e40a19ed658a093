"""Checks what only a whole function shows: that phis match the edges, and definitions dominate their uses."""

from __future__ import annotations

from nvisel.diagnostics import NviselError, error, note
from nvisel.ir.cfg import Dominators, predecessors
from nvisel.ir.values import Block, Constant, Function, Instruction, Value


def verify_function(function: Function, looks_ahead: bool = True) -> None:
    """`looks_ahead` may be False if it is known that no value is used above its definition."""
    sources = predecessors(function)
    if branches := sources[function.blocks[0]]:
        raise error("the entry block cannot be branched to", branches[0].terminator.span)
    for phi in function.blocks[0].phis():
        raise error("the entry block has no predecessor, so it cannot have a phi", phi.span)
    for block in function.blocks:
        phis = [instruction for instruction in block.instructions if instruction.opcode == "phi"]
        for position, phi in enumerate(phis):
            if block.instructions[position] is not phi:
                raise error("a phi must come before the other instructions of its block", phi.span)
            _check_edges(phi, sources[block])
    if looks_ahead or len(function.blocks) > 1:
        _check_dominance(function)


def _check_edges(phi: Instruction, sources: list[Block]) -> None:
    incoming: dict[Block, Value] = {}
    for block, value in zip(phi.blocks, phi.operands, strict=True):
        first = incoming.setdefault(block, value)
        if first is not value and not (isinstance(first, Constant) and isinstance(value, Constant)):
            raise error(f"this phi has two different values for '%{block.name}'", phi.span)
    if sorted(map(id, phi.blocks)) == sorted(map(id, sources)):
        return
    for block in (*sources, *phi.blocks):
        edges, entries = sources.count(block), phi.blocks.count(block)
        if not entries:
            raise error(f"this phi has no value for its predecessor '%{block.name}'", phi.span)
        if not edges:
            raise error(f"this phi names '%{block.name}', which does not branch to its block", phi.span)
        if edges != entries:
            raise error(
                f"this phi needs one entry for each of the {edges} edges from '%{block.name}'", phi.span
            )


def _check_dominance(function: Function) -> None:
    dominators = Dominators(function)
    for block in dominators.children:
        available: set[Value] = set()
        for user in block.instructions:
            if user.opcode == "phi":
                for source, value in zip(user.blocks, user.operands, strict=True):
                    if isinstance(value, Instruction) and not dominators.dominates(value.block, source):
                        raise _not_dominated(value, user)
            else:
                for value in user.inputs:
                    if value not in available and isinstance(value, Instruction):
                        if value.block is block or not dominators.dominates(value.block, block):
                            raise _not_dominated(value, user)
                        available.add(value)
            available.add(user)


def _not_dominated(value: Instruction, user: Instruction) -> NviselError:
    message = f"the definition of '%{value.name}' does not dominate this use: some path gets here without it"
    return error(message, user.span, [note("it is defined here", value.span)])
