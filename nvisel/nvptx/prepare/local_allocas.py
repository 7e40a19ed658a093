"""An `alloca` in the local address space becomes a generic one and a cast: a stack slot's address is generic.

llc takes the one address for the other. That is kept for its own description, wherever it assembles.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.nvptx.release import release_of
from nvisel.passes.editing import Builder, clone
from nvisel.passes.work import Work
from nvisel.semantics.spaces import LOCAL


def run(work: Work) -> None:
    is_as_wide = work.layout.pointer_bits(LOCAL) == work.layout.pointer_bits()
    if not (is_as_wide and release_of(work.context.description).confuses_stack_addresses):
        work.rewrite(
            lambda each: each.opcode == "alloca" and each.type.address_space,
            _generic,
            "this stack slot is reached through its generic address",
        )


def _generic(builder: Builder, alloca: ir.Instruction) -> ir.Value:
    if alloca.type.address_space != LOCAL:
        raise error(f"the stack is local memory, not addrspace({alloca.type.address_space})", alloca.span)
    generic = builder.add(clone(alloca))
    generic.type = ir.PTR
    return builder.cast("addrspacecast", generic, alloca.type)
