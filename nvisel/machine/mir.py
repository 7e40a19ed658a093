"""Machine functions in, text in the shape of llc's MIR out: each function's name, frame and body.

Flags, memory operands and probabilities are left out, so LLVM's own tools cannot read it back.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from nvisel import ir
from nvisel.dag.node import InlineAsm
from nvisel.machinecode import (
    FloatImmediate,
    FrameSlot,
    MachineFunction,
    MachineInstruction,
    SpecialRegister,
)
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import ir_name


def print_mir(functions: Iterable[MachineFunction]) -> str:
    return "".join(map(_function, functions))


def _function(function: MachineFunction) -> str:
    name = function.source.name
    if not re.fullmatch(r"[\w.^-]+", name, re.ASCII):
        name = "'" + name.replace("'", "''") + "'"
    lines = ["---", f"name:            {name}", "stack:" if function.frame else "stack:           []"]
    for number, slot in enumerate(function.frame):
        lines.append(f"  - {{ id: {number}, size: {max(slot.size, 0)}, alignment: {slot.align} }}")
    lines.append("body:             |")
    for block in function.blocks:
        label = block.source.name
        suffix = f" (%ir-block.{label})" if label.isdigit() else (f".{quoted(label)}" if label else "")
        lines.append(f"  bb.{block.number}{suffix}:")
        if block.successors:
            lines += [f"    successors: {', '.join(map(repr, block.successors))}", "  "]
        lines += [f"    {instruction_text(instruction)}" for instruction in block.instructions]
        lines.append("  ")
    lines[-1] = "...\n"
    return "\n".join(lines)


def instruction_text(instruction: MachineInstruction) -> str:
    """One instruction as MIR spells it: `%3:b32 = ADDi32rr %1, %2`."""
    outputs = ", ".join(
        _operand(each) if isinstance(each, SpecialRegister) else f"{each}:{each.register_class.name.lower()}"
        for each in instruction.outputs
    )
    text = f"{instruction.opcode} {', '.join(map(_operand, instruction.inputs))}".rstrip()
    return f"{outputs} = {text}" if outputs else text


def quoted(name: str) -> str:
    """A name as IR spells it after its sigil."""
    if re.fullmatch(r"[A-Za-z_.-][\w.-]*", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%02X" % byte[0][0], data).decode() + '"'


def _operand(operand: Any) -> str:
    match operand:
        case str():
            return f"&{quoted(operand)}"
        case InlineAsm():
            return f"&{quoted(operand.text)}"
        case ir.GlobalValue():
            return f"@{quoted(operand.name)}"
        case FrameSlot():
            return f"%stack.{operand.number}"
        case SpecialRegister():
            return f"${operand.name}"
        case FloatImmediate():
            type, value = ir_name(operand.type), FORMATS[operand.type].decode(operand.bits)
            return f"{type} {value:e}" if float(f"{value:e}") == value else f"{type} {value!r}"
    return str(operand)
