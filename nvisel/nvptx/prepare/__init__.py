"""IR as read in; IR as llc's DAG builder would see it out.

`upgrade_module` and `prepare_module` run once, in that order; `prepare_function` runs the table of passes
below. Each pass is a module with a `run(work)`, imported only when a function has something for it.
After them every block is reachable, every access states its alignment, and every atomic is one that PTX has.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from nvisel.nvptx.prepare.marks import check_function
from nvisel.nvptx.prepare.module import prepare_module, upgrade_module
from nvisel.passes.editing import Log
from nvisel.passes.work import Work

if TYPE_CHECKING:
    from nvisel.context import Context

__all__ = ["prepare_function", "prepare_module", "upgrade_module"]


class Pass(NamedTuple):
    name: str
    triggers: str
    """It runs if the function has one of these: see `_census`."""
    only_when_optimising: bool = False


_DIVISIONS = "udiv sdiv urem srem"
_MEMORY_INTRINSICS = "llvm.memcpy llvm.memmove llvm.memset"
PASSES = (
    Pass("passes.unreachable_blocks", "blocks"),
    Pass("passes.memory_loops", _MEMORY_INTRINSICS),
    Pass("passes.wide_division", _DIVISIONS),
    Pass(
        "nvptx.prepare.reflect", "__nvvm_reflect __nvvm_reflect_ocl llvm.nvvm.reflect llvm.is llvm.objectsize"
    ),
    Pass("nvptx.prepare.lower_arguments", "kernel byval"),
    Pass("passes.promote_allocas", "alloca", True),
    Pass("nvptx.prepare.infer_address_spaces", "kernel byval alloca addrspacecast variables", True),
    Pass("nvptx.prepare.local_atomics", "atomicrmw", True),
    Pass("passes.constant_offsets", "getelementptr", True),
    Pass("passes.speculate", "blocks", True),
    Pass("passes.dead_code", "always", True),
    Pass("passes.early_cse", "always", True),
    Pass("passes.dead_code", "early-cse", True),
    Pass("nvptx.prepare.expand_atomics", "atomic"),
    Pass("nvptx.prepare.variadics", "variadic va_arg llvm.va_start llvm.va_copy llvm.va_end"),
    Pass("passes.reductions", "llvm.vector"),
    Pass("passes.early_cse", "expand-atomics variadics reductions", True),
    Pass("passes.promote_allocas", "variadics", True),
    Pass("nvptx.prepare.invariant_loads", "load", True),
    Pass("nvptx.prepare.lower_unreachable", "unreachable"),
    Pass("passes.bypass_division", _DIVISIONS, True),
    Pass("passes.empty_blocks", "blocks", True),
    Pass("passes.count_zeros", "llvm.cttz", True),
    Pass("passes.memory_alignment", f"variables {_MEMORY_INTRINSICS}", True),
    Pass("passes.sink", "blocks", True),
    Pass("passes.fold_branches", "blocks", True),
    Pass("passes.aggregate_copies", "store"),
    Pass("passes.hoist_allocas", "alloca"),
)


def prepare_function(context: "Context", log: Log) -> None:
    check_function(context.function, context.description, context.warn)
    work = Work(context, log)
    present, counted_at = _census(work), 0
    for name, triggers, only_when_optimising in PASSES:
        if counted_at != len(work.changes):
            present, counted_at = _census(work), len(work.changes)
        if (work.optimises or not only_when_optimising) and not present.isdisjoint(triggers.split()):
            work.rule = name.rpartition(".")[2].replace("_", "-")
            import_module(f"nvisel.{name}").run(work)


def _census(work: Work) -> set[str]:
    """The opcodes, each callee's name and its first two parts, the passes that have fired, and some facts."""
    function = work.function
    present = {"always", *work.changes}
    for block in function.blocks:
        for instruction in block.instructions:
            present.add(instruction.opcode)
            if instruction.ordering:
                present.add("atomic")
            elif instruction.callee is not None:
                name = instruction.callee_name
                present |= {
                    name,
                    ".".join(name.split(".")[:2]),
                    "variadic" if instruction.signature.variadic else "",
                }
    facts = {
        "blocks": len(function.blocks) > 1,
        "variables": bool(work.module.variables),
        "kernel": function.is_kernel,
        "byval": any("byval" in argument.attributes for argument in function.arguments),
    }
    return present | {fact for fact, holds in facts.items() if holds}
