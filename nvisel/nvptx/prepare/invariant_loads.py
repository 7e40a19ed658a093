"""NVPTXTagInvariantLoads: marks the loads of global memory that cannot change, for `ld.global.nc`."""

from __future__ import annotations

from nvisel import ir
from nvisel.nvptx.prepare.lower_arguments import is_grid_constant, only_reads
from nvisel.passes import pointers
from nvisel.passes.work import Work
from nvisel.semantics.spaces import GLOBAL


def run(work: Work) -> None:
    verdicts: dict[ir.Value, bool] = {}
    for load in work.each("load"):
        if load.operands[0].type.address_space != GLOBAL or "invariant.load" in load.metadata:
            continue
        origin = pointers.underlying_object(load.operands[0])
        if origin not in verdicts:
            verdicts[origin] = _is_read_only(work, origin, verdicts)
        if verdicts[origin]:
            load.metadata = {**load.metadata, "invariant.load": ir.MetadataNode()}
            work.report(
                "nothing can write to this memory while the kernel runs, so the load is invariant", load
            )


def _is_read_only(work: Work, origin: ir.Value, verdicts: dict[ir.Value, bool]) -> bool:
    pending, seen = [origin], set()
    while pending:
        value = pointers.underlying_object(pending.pop())
        if value in seen or verdicts.get(value):
            continue
        seen.add(value)
        if isinstance(value, ir.Instruction) and value.opcode in ("phi", "select") and value not in verdicts:
            pending += value.operands[value.opcode == "select" :]
        elif isinstance(value, ir.Argument) and work.function.is_kernel:
            is_restricted = only_reads(value) and "noalias" in value.attributes
            if not is_restricted and not is_grid_constant(value):
                return False
        elif not (isinstance(value, ir.GlobalVariable) and value.constant):
            return False
    return True
