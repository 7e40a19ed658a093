"""Raises the alignment of memcpy, memmove, memset and accesses to variables to the pointer's own."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.work import Work


def run(work: Work) -> None:
    for access in work.function.instructions():
        pointer = access.operands[-1] if access.opcode in ("load", "store") else None
        if (
            isinstance(pointer, ir.Constant)
            and (known := pointers.known_alignment(pointer, work.layout)) > access.align
        ):
            access.align = known
            work.report(f"this address is known to be aligned to {known} bytes", access)
    for call in filter(pointers.is_memory_intrinsic, work.each("call")):
        attributes = list(call.argument_attributes)
        for index in 0, 1:
            known = pointers.known_alignment(call.operands[index], work.layout)
            if known > attributes[index].get("align", 1):
                attributes[index] = {**attributes[index], "align": known}
                work.report(f"argument {index} is known to be aligned to {known} bytes", call)
        call.argument_attributes = attributes
