"""From CodeGenPrepare: tells memcpy, memmove and memset how well their pointers are known to be aligned."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.work import Work


def run(work: Work) -> None:
    for call in filter(pointers.is_memory_intrinsic, work.each("call")):
        attributes = list(call.argument_attributes)
        for index in 0, 1:
            known = _known_alignment(call.operands[index], work.layout)
            if known > attributes[index].get("align", 1):
                attributes[index] = {**attributes[index], "align": known}
                work.report(f"argument {index} is known to be aligned to {known} bytes", call)
        call.argument_attributes = attributes


def _known_alignment(pointer: ir.Value, layout: ir.DataLayout) -> int:
    base, offset = pointers.split_offset(pointer, layout)
    align = 1
    if isinstance(base, ir.Instruction) and base.opcode == "alloca":
        align = base.align
    elif isinstance(base, ir.Argument):
        align = base.attributes.get("align", 1)
    elif isinstance(base, ir.GlobalVariable):
        align = base.align or layout.alignment(base.value_type)
    return ir.common_align(align, offset)
