"""NVPTXAtomicLower: PTX has no atomics on local memory, which no other thread can see anyway."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.atomic_operations import updated_value
from nvisel.passes.editing import Builder
from nvisel.passes.work import Work
from nvisel.semantics.spaces import LOCAL


def run(work: Work) -> None:
    work.rewrite(
        lambda update: update.opcode == "atomicrmw" and update.operands[0].type.address_space == LOCAL,
        _expand,
        "this memory is the thread's own, so a load and a store will do",
    )


def _expand(builder: Builder, update: ir.Instruction) -> ir.Value:
    pointer, operand = update.operands
    old = builder.load(update.type, pointer, update.align)
    builder.store(updated_value(builder, update.operation, old, operand), pointer, update.align)
    return old
