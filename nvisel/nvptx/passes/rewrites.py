"""NVPTX's small machine passes, each of which knows a few instructions by LLVM's names for them."""

from __future__ import annotations

from collections.abc import Container

from nvisel.context import Context
from nvisel.diagnostics import not_modelled
from nvisel.machine.passes.uses import Uses, rename
from nvisel.machinecode import MachineInstruction, Register
from nvisel.nvptx import abi
from nvisel.nvptx.release import release_of
from nvisel.semantics import spaces
from nvisel.target.model import Instruction

_MOVES = {"i1": "IMOV1r", "i16": "MOV16r", "i32": "IMOV32r", "i64": "IMOV64r", "i128": "IMOV128r"}
_PROXIES = frozenset({"ProxyRegB1", "ProxyRegB16", "ProxyRegB32", "ProxyRegB64"})
_PARAMETER_ADDRESSES = frozenset({"MOV32_PARAM", "MOV64_PARAM"})
_LOCAL_CASTS = frozenset({"cvta_local", "cvta_local_64", "cvta_to_local", "cvta_to_local_64"})


def required(name: str, purpose: str, context: Context) -> Instruction:
    """An instruction that a pass must insert."""
    instruction = context.description.instruction(name)
    if instruction is None:
        raise not_modelled(f"{purpose} in a description with no instruction {name}", context.function.span)
    return instruction


def find(opcodes: Container[str], context: Context) -> list[MachineInstruction]:
    return [each for each in context.machine.instructions() if each.opcode in opcodes]


def load_operands(instruction: MachineInstruction) -> tuple[int, int, int] | None:
    """For an `ld`, where its ordering, its address space and its base address are among the inputs."""
    if instruction.instruction is None or not instruction.opcode.startswith(("LD_", "LDV_")):
        return None
    positions, at = {}, 0
    for operand in instruction.instruction.ins:
        positions[operand.name] = at
        at += operand.width
    if not positions.keys() >= {"sem", "addsp", "addr"}:
        return None
    return positions["sem"], positions["addsp"], positions["addr"]


def free_plain_loads(context: Context) -> None:
    """Let loads that are neither volatile nor atomic move. Nothing writes a function's own parameters."""
    parameters = set(abi.parameter_symbols(context.function))
    layouts: dict[str, tuple[int, int, int] | None] = context.answers.setdefault(load_operands, {})
    for instruction in context.machine.instructions():
        if instruction.mobility != "ordered":
            continue
        if instruction.opcode not in layouts:
            layouts[instruction.opcode] = load_operands(instruction)
        if layout := layouts[instruction.opcode]:
            ordering, space, base = map(instruction.inputs.__getitem__, layout)
            if space == spaces.PARAM and base in parameters:
                instruction.mobility = "pure"
            elif not ordering and not isinstance(base, str):
                instruction.mobility = "load"


def forward_parameters(context: Context) -> None:
    """A `byval` parameter that is only loaded from is read in place, so it needs no local copy."""
    moves = find(_PARAMETER_ADDRESSES, context)
    if not moves:
        return
    uses, entry = Uses(context.machine), context.machine.blocks[0]
    for move in moves:
        addresses = [move]
        loads: list[MachineInstruction] = []
        for address in addresses:
            for user in uses.users[address.outputs[0]]:
                (addresses if user.opcode in _LOCAL_CASTS else loads).append(user)
        layouts = [layout for load in loads if (layout := load_operands(load))]
        if uses.block_of[move] is not entry or len(layouts) < len(loads):
            continue
        for load, (_, space, base) in zip(loads, layouts, strict=True):
            load.inputs[space], load.inputs[base] = spaces.PARAM, move.inputs[0]
        for address in addresses:
            uses.remove(address)
    uses.sweep()


def erase_proxy_registers(context: Context) -> None:
    """A ProxyReg only keeps a call's result inside its call sequence during selection."""
    sources: dict[Register, Register] = {each.outputs[0]: each.inputs[0] for each in find(_PROXIES, context)}
    if not sources:
        return
    context.machine.erase(lambda each: each.opcode in _PROXIES)
    for result, source in sources.items():
        while source in sources:
            source = sources[result] = sources[source]
    rename(context.machine, sources)


def lower_copies(context: Context) -> None:
    for copy in find({"COPY"}, context):
        register_class = copy.outputs[0].register_class
        name = _MOVES.get(register_class.types[0])
        if name is None:
            raise not_modelled(f"a copy between registers of the class {register_class.name}", copy.span)
        name = release_of(context.description).move(name)
        copy.opcode, copy.instruction = name, required(name, "a register copy", context)
