"""Texture, sampler and surface handles that are known symbols are named directly, not through a register.

Each such instruction has a twin whose name has `I` for `R` at its end, one letter for each handle.
"""

from __future__ import annotations

from typing import Any

from nvisel.context import Context
from nvisel.machine.passes.uses import Uses
from nvisel.machinecode import MachineInstruction, Register
from nvisel.nvptx import abi
from nvisel.nvptx.passes.rewrites import find, load_operands, required

_HANDLE_SOURCES = frozenset({"texsurf_handles"})
_FAMILIES = ("TEX_", "TLD4_", "TXQ_", "SULD_", "SUST_", "SUQ_")


def replace_image_handles(context: Context) -> None:
    if not abi.is_opencl(context) and not (context.module.variables and find(_HANDLE_SOURCES, context)):
        return
    uses = Uses(context.machine)
    bypassed: list[MachineInstruction] = []
    for instruction in uses.block_of:
        stem, _, kinds = instruction.opcode.rpartition("_")
        if not stem.startswith(_FAMILIES) or kinds not in ("R", "RR"):
            continue
        for at in range(len(kinds)):
            register = instruction.inputs[at]
            symbol, path = _trace(register, uses, context)
            if symbol is not None:
                instruction.inputs[at] = symbol
                if register not in instruction.inputs:
                    del uses.users[register][instruction]
                kinds = f"{kinds[:at]}I{kinds[at + 1 :]}"
                bypassed += path
                if isinstance(symbol, str):
                    context.machine.image_handles.add(symbol)
        instruction.opcode = f"{stem}_{kinds}"
        instruction.instruction = required(instruction.opcode, "a named image handle", context)
    for instruction in bypassed:
        if instruction in uses.block_of and not uses.users[instruction.outputs[0]]:
            uses.remove(instruction)
    uses.sweep()


def _trace(register: Register, uses: Uses, context: Context) -> tuple[Any, list[MachineInstruction]]:
    """The global or parameter that a handle is, or None; and the instructions that carry it here."""
    path = []
    while definition := uses.definition.get(register):
        path.append(definition)
        if definition.opcode in _HANDLE_SOURCES:
            return definition.inputs[0], path
        if abi.is_opencl(context) and (layout := load_operands(definition)):
            base = definition.inputs[layout[2]]
            return base if isinstance(base, str) else None, path
        if definition.opcode not in ("COPY", "nvvm_move_i64"):
            break
        register = definition.inputs[0]
    return None, path
