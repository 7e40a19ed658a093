"""Tools for changing IR, which has no use lists: a pass rebuilds blocks, then replaces uses in one sweep."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nvisel import ir
from nvisel.diagnostics import Span
from nvisel.ir.folding import fold
from nvisel.ir.values import NO_FLAGS, NOTHING
from nvisel.passes.names import Names

Log = Callable[[str, str, Span | None], None]
"""Takes the name of a rule, a sentence on what it did, and the place."""

INBOUNDS = frozenset(("inbounds",))
REMOVED = ir.Undef(ir.VOID)
"""The replacement for an instruction that has no value."""


class Builder:
    """Appends instructions to a block, folding those whose operands are constants."""

    names: Names
    """Only the builder of `rewrite` has them, as no other may make blocks."""

    def __init__(self, module: ir.Module, block: ir.Block, span: Span | None = None) -> None:
        self.module = module
        self.block = block
        self.span = span
        self.layout: list[ir.Block] = []
        """The blocks entered so far."""

    def enter(self, block: ir.Block) -> ir.Block:
        self.block = block
        self.layout.append(block)
        return block

    def new_block(self, name: str) -> ir.Block:
        return ir.Block(self.names.take(name), self.span)

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        instruction.block = self.block
        self.block.instructions.append(instruction)
        return instruction

    def make(
        self, opcode: str, type: ir.Type, *operands: ir.Value, flags: frozenset[str] = NO_FLAGS, **extras: Any
    ) -> ir.Instruction:
        instruction = ir.Instruction(opcode, type, list(operands), self.span, flags)
        instruction.__dict__.update(extras)
        return self.add(instruction)

    def compute(
        self, opcode: str, type: ir.Type, *operands: ir.Value, flags: frozenset[str] = NO_FLAGS, **extras: Any
    ) -> ir.Value:
        constants = [operand for operand in operands if isinstance(operand, ir.Constant)]
        if len(constants) == len(operands) and (folded := fold(opcode, type, constants, **extras)):
            return folded
        return self.make(opcode, type, *operands, flags=flags, **extras)

    def binary(
        self, opcode: str, left: ir.Value, right: ir.Value | int, flags: Iterable[str] = ()
    ) -> ir.Value:
        return self.compute(opcode, left.type, left, _like(left, right), flags=frozenset(flags))

    def compare(self, predicate: str, left: ir.Value, right: ir.Value | int) -> ir.Value:
        type = left.type.with_scalar(ir.I1)
        return self.compute("icmp", type, left, _like(left, right), predicate=predicate)

    def select(self, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        return self.compute("select", if_true.type, condition, if_true, if_false)

    def cast(self, opcode: str, value: ir.Value, type: ir.Type) -> ir.Value:
        if value.type is type:
            return value
        if isinstance(value, ir.Constant) and opcode in ("addrspacecast", "ptrtoint", "inttoptr"):
            return constant_cast(opcode, value, type)
        return self.compute(opcode, type, value)

    def resize(self, value: ir.Value, type: ir.Type, extension: str = "zext") -> ir.Value:
        return self.cast("trunc" if type.bits < value.type.bits else extension, value, type)

    def lane(self, vector: ir.Value, index: int, index_type: ir.Type = ir.I32) -> ir.Value:
        return self.compute("extractelement", vector.type.element, vector, ir.ConstantInt(index_type, index))

    def load(
        self, type: ir.Type, pointer: ir.Value, align: int, flags: frozenset[str] = NO_FLAGS
    ) -> ir.Instruction:
        return self.make("load", type, pointer, flags=flags, align=align)

    def store(self, value: ir.Value, pointer: ir.Value, align: int, flags: frozenset[str] = NO_FLAGS) -> None:
        self.make("store", ir.VOID, value, pointer, flags=flags, align=align)

    def copy(self, destination: ir.Value, source: ir.Value, size: int) -> ir.Instruction:
        operands = destination, source, ir.ConstantInt(ir.I64, size)
        overloads = [each.type for each in operands]
        return self.call("llvm.memcpy", ir.VOID, *operands, ir.zero(ir.I1), overloads=overloads)

    def offset(self, pointer: ir.Value, bytes: ir.Value, flags: frozenset[str] = INBOUNDS) -> ir.Value:
        if isinstance(bytes, ir.ConstantInt) and not bytes.value:
            return pointer
        return self.make("getelementptr", pointer.type, pointer, bytes, flags=flags, element_type=ir.I8)

    def call(
        self, name: str, result: ir.Type, *arguments: ir.Value, overloads: Sequence[ir.Type] = ()
    ) -> ir.Instruction:
        """Call an intrinsic. The types in `overloads` complete its name."""
        signature = ir.function_type(result, tuple([argument.type for argument in arguments]))
        callee = self.module.declare(".".join([name, *(type.mangled for type in overloads)]), signature)
        attributes = [NOTHING] * len(arguments)
        return self.make(
            "call", result, *arguments, callee=callee, signature=signature, argument_attributes=attributes
        )

    def phi(self, *incoming: tuple[ir.Value, ir.Block]) -> ir.Instruction:
        values, blocks = zip(*incoming, strict=True)
        return self.make("phi", values[0].type, *values, blocks=list(blocks))

    def jump(self, target: ir.Block) -> None:
        self.make("br", ir.VOID, blocks=[target])

    def branch(self, condition: ir.Value, if_true: ir.Block, if_false: ir.Block) -> None:
        self.make("br", ir.VOID, condition, blocks=[if_true, if_false])


class Inserter(Builder):
    """Puts instructions just ahead of another, at its place in the source, and lists them in `made`."""

    def __init__(
        self, module: ir.Module, before: ir.Instruction, made: list[ir.Instruction] | None = None
    ) -> None:
        super().__init__(module, before.block, before.span)
        self._before = before
        self._made = [] if made is None else made

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        instruction.block = self.block
        self.block.instructions.insert(self.block.instructions.index(self._before), instruction)
        self._made.append(instruction)
        return instruction


def is_same(one: ir.Value, other: ir.Value) -> bool:
    """Equal numbers need not be one object."""
    if isinstance(one, ir.ConstantInt) and isinstance(other, ir.ConstantInt):
        return one.type is other.type and one.value == other.value
    if isinstance(one, ir.ConstantFloat) and isinstance(other, ir.ConstantFloat):
        return one.type is other.type and one.bits == other.bits
    return one is other


def _like(model: ir.Value, value: ir.Value | int) -> ir.Value:
    return ir.ConstantInt(model.type, value) if isinstance(value, int) else value


def constant_cast(opcode: str, value: ir.Constant, type: ir.Type) -> ir.Constant:
    return fold(opcode, type, [value]) or ir.ConstantExpression(opcode, type, [value])


def add_incoming(phi: ir.Instruction, value: ir.Value, block: ir.Block) -> None:
    phi.operands.append(value)
    phi.blocks = [*phi.blocks, block]


def incoming(phi: ir.Instruction, source: ir.Block) -> ir.Value:
    return phi.operands[phi.blocks.index(source)]


def take_incoming(phi: ir.Instruction, source: ir.Block) -> ir.Value:
    """Remove the entry for one edge, and give its value."""
    index = phi.blocks.index(source)
    phi.blocks = [*phi.blocks[:index], *phi.blocks[index + 1 :]]
    return phi.operands.pop(index)


def rename_sources(blocks: Iterable[ir.Block], renamed: Mapping[ir.Block, ir.Block]) -> None:
    """Tell the phis of some blocks that their edges now come from others."""
    for block in blocks if renamed else ():
        for phi in block.phis():
            phi.blocks = [renamed.get(source, source) for source in phi.blocks]


def clone(instruction: ir.Instruction) -> ir.Instruction:
    """A copy that belongs to no block yet."""
    old = instruction
    new = ir.Instruction(old.opcode, old.type, old.operands.copy(), old.span, old.flags, old.name)
    new.__dict__.update(old.__dict__)
    return new


def rewrite(
    module: ir.Module,
    function: ir.Function,
    wanted: Callable[[ir.Instruction], object],
    expand: Callable[[Builder, ir.Instruction], ir.Value | None],
) -> None:
    """Replace each wanted instruction with what `expand` builds in its place, or keep it on None.

    `expand` may end the block and enter new ones. The rest of the old block goes into the last of them.
    """
    chosen = set(filter(wanted, function.instructions()))
    if not chosen:
        return
    builder = Builder(module, function.blocks[0])
    builder.names = Names(function)
    replacements: dict[ir.Value, ir.Value] = {}
    ends: dict[ir.Block, ir.Block] = {}
    for block in function.blocks:
        old, builder.enter(block).instructions = block.instructions, []
        for instruction in old:
            builder.span = instruction.span
            if instruction in chosen and (value := expand(builder, instruction)):
                replacements[instruction] = value
            else:
                builder.add(instruction)
        if builder.block is not block:
            ends[block] = builder.block
    rename_sources(function.blocks, ends)
    function.blocks = builder.layout
    replace_uses(function, replacements)


def replace_uses(function: ir.Function, replacements: dict[ir.Value, ir.Value]) -> None:
    """A replacement may itself be replaced, as long as that never comes round in a circle."""
    if not replacements:
        return
    for value in replacements:
        chain = [value]
        while chain[-1] in replacements:
            chain.append(replacements[chain[-1]])
        for link in chain[:-1]:
            replacements[link] = chain[-1]
    substitute(function.instructions(), replacements)


def replace(function: ir.Function, replacements: dict[ir.Value, ir.Value]) -> None:
    """Replace the uses of instructions, and erase them."""
    erase(each for each in replacements if isinstance(each, ir.Instruction))
    replace_uses(function, replacements)


def substitute(instructions: Iterable[ir.Instruction], replacements: Mapping[ir.Value, ir.Value]) -> None:
    untouched = replacements.keys().isdisjoint
    for instruction in instructions:
        if not untouched(instruction.operands):
            instruction.operands = [replacements.get(value, value) for value in instruction.operands]
        if instruction.callee is not None:
            instruction.callee = replacements.get(instruction.callee, instruction.callee)


def splice(
    *,
    before: Mapping[ir.Instruction, Sequence[ir.Instruction]] = {},
    after: Mapping[ir.Instruction, Sequence[ir.Instruction]] = {},
) -> None:
    """Insert instructions next to others. What would land among the phis goes below them."""
    for block in {anchor.block for anchor in (*before, *after)}:
        merged: list[ir.Instruction] = []
        for instruction in block.instructions:
            if instruction in before:
                merged += before[instruction]
            merged.append(instruction)
            if instruction in after:
                merged += after[instruction]
        for instruction in merged:
            instruction.block = block
        block.instructions = sorted(merged, key=lambda instruction: instruction.opcode != "phi")


def prepend(block: ir.Block, instructions: Sequence[ir.Instruction]) -> None:
    """Insert instructions at the top of a block, below its phis."""
    for instruction in instructions:
        instruction.block = block
    top = sum(1 for _ in block.phis())
    block.instructions[top:top] = instructions


def erase(instructions: Iterable[ir.Instruction]) -> None:
    doomed = set(instructions)
    for block in {instruction.block for instruction in doomed}:
        block.instructions = [instruction for instruction in block.instructions if instruction not in doomed]


def users(function: ir.Function) -> dict[ir.Value, list[ir.Instruction]]:
    """For each value that is used, its user once for each use, in the order of the function."""
    found: dict[ir.Value, list[ir.Instruction]] = {}
    for instruction in function.instructions():
        for value in instruction.inputs:
            if value in found:
                found[value].append(instruction)
            else:
                found[value] = [instruction]
    return found
