"""The frame: a function's stack objects become one `.local` array, the depot.

`%SPL` holds the depot's local address and `%SP` its generic one.
"""

from __future__ import annotations

from collections import Counter

from nvisel.context import Context
from nvisel.diagnostics import not_modelled
from nvisel.ir import align_to
from nvisel.machinecode import FrameObject, FrameSlot, MachineInstruction, Register, SpecialRegister
from nvisel.nvptx.passes.rewrites import required

_STACK_ALIGN = 8
_GENERIC_BASE, _LOCAL_BASE = SpecialRegister("SP"), SpecialRegister("SPL")
_ADDRESSES = ("LEA_ADDRi", "LEA_ADDRi64")
_CASTS_TO_LOCAL = ("cvta_to_local", "cvta_to_local_64")


def lay_out_frame(context: Context) -> None:
    machine = context.machine
    if not machine.frame:
        return
    offsets, size = [], 0
    for slot in machine.frame:
        offsets.append(align_to(size, slot.align))
        size = offsets[-1] + max(slot.size, 0)
    align = max(slot.align for slot in machine.frame)
    if any(slot.size < 0 for slot in machine.frame):
        size = align_to(size, _STACK_ALIGN)
    machine.depot = FrameObject(align_to(size, align), align)
    is_used = False
    for instruction in machine.instructions():
        inputs = instruction.inputs
        for at, operand in enumerate(inputs):
            if type(operand) is not FrameSlot:
                continue
            if at + 1 == len(inputs) or type(inputs[at + 1]) is not int:
                raise not_modelled(
                    f"a stack address with no offset in {instruction.opcode}", instruction.span
                )
            inputs[at : at + 2] = _GENERIC_BASE, inputs[at + 1] + offsets[operand.number]
            is_used = True
    if is_used:
        suffix = "_64" if context.pointer_type == "i64" else ""
        depot, cast = (
            required(name + suffix, "a stack frame", context) for name in ("MOV_DEPOT_ADDR", "cvta_local")
        )
        machine.blocks[0].instructions[:0] = [
            MachineInstruction(depot.name, depot, [_LOCAL_BASE], [context.function_number]),
            MachineInstruction(cast.name, cast, [_GENERIC_BASE], [_LOCAL_BASE]),
        ]


def address_locals_directly(context: Context) -> None:
    """`cvta.to.local(%SP + n)` is `%SPL + n`; after that, `%SP` may not be needed at all."""
    machine = context.machine
    if not machine.frame:
        return
    instructions = machine.instructions()
    writes = Counter(register for each in instructions for register in each.outputs)
    reads = Counter(operand for each in instructions for operand in each.inputs if type(operand) is Register)
    unused: set[MachineInstruction] = set()
    for block in machine.blocks:
        addresses: dict[Register, MachineInstruction] = {}
        for each in block.instructions:
            if each.opcode in _ADDRESSES and each.inputs[0] is _GENERIC_BASE and writes[each.outputs[0]] == 1:
                addresses[each.outputs[0]] = each
            elif each.opcode in _CASTS_TO_LOCAL and (address := addresses.get(each.inputs[0])):
                each.opcode, each.instruction = address.opcode, address.instruction
                each.inputs = [_LOCAL_BASE, address.inputs[1]]
                reads[address.outputs[0]] -= 1
                if not reads[address.outputs[0]]:
                    unused.add(address)
    if not any(_GENERIC_BASE in each.inputs for each in instructions if each not in unused):
        unused.update(each for each in machine.blocks[0].instructions[:2] if _GENERIC_BASE in each.outputs)
    machine.erase(unused.__contains__)
