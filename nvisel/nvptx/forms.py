"""Which of the forms that LLVM has given an instruction a description uses.

Every answer comes from the description's own instructions, patterns and register classes.
"""

from __future__ import annotations

from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget

_RENAMED = {
    "IMOV1r": "MOV_B1_r",
    "MOV16r": "MOV_B16_r",
    "IMOV32r": "MOV_B32_r",
    "IMOV64r": "MOV_B64_r",
    "IMOV128r": "MOV_B128_r",
    "IMOV32i": "MOV_B32_i",
    "BFMOV16i": "MOV_BF16_i",
}


def current_name(description: Description, name: str) -> str:
    """What the description calls a move."""
    return _RENAMED[name] if description.instruction(_RENAMED[name]) else name


def numbers_only_named_registers(description: Description) -> bool:
    """No record says so: LLVM stopped numbering unused registers in the release that renamed its moves."""
    return description.instruction(_RENAMED["IMOV32r"]) is not None


def takes(description: Description, name: str, operand: str) -> bool:
    instruction = description.instruction(name)
    return instruction is not None and any(each.name == operand for each in instruction.ins)


def has_parameter_instructions(description: Description) -> bool:
    """Without them, a call's arguments and result move by ordinary stores and loads."""
    return description.instruction("LoadParamMemI32") is not None


def packs_floats(subtarget: Subtarget) -> bool:
    """Where a register also holds two integers, such pairs are kept for processors with f32x2 arithmetic."""
    register_class = subtarget.description.register_class
    if register_class("v2i32"):
        return bool(subtarget.has("hasF32x2Instructions"))
    return register_class("v2f32") is not None


def states_ordering(description: Description, atomic: str) -> bool:
    """Whether the instructions for an atomic node take its ordering and scope as operands."""
    return any(takes(description, str(each.result.value), "sem") for each in description.patterns(atomic))
