"""IR as read in; IR as llc's DAG builder would see it out.

`upgrade_module` and `prepare_module` run once, in that order; `prepare_function` runs the table of passes
below. Each pass is a module with a `run(work)`, imported only when a function has something for it.
After them every block is reachable, every access states its alignment, and every atomic is one that PTX has.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nvisel import passes
from nvisel.context import Context
from nvisel.nvptx import prepare
from nvisel.nvptx.prepare.marks import check_function
from nvisel.nvptx.prepare.module import prepare_module, upgrade_module
from nvisel.nvptx.prepare.target import nvptx_target
from nvisel.passes.editing import Log
from nvisel.passes.work import Work, remove_dead_code

if TYPE_CHECKING:
    import nvisel.nvptx.prepare.exact_remainder
    import nvisel.nvptx.prepare.expand_atomics
    import nvisel.nvptx.prepare.infer_address_spaces
    import nvisel.nvptx.prepare.invariant_loads
    import nvisel.nvptx.prepare.local_atomics
    import nvisel.nvptx.prepare.lower_arguments
    import nvisel.nvptx.prepare.lower_unreachable
    import nvisel.nvptx.prepare.reflect
    import nvisel.nvptx.prepare.variadics
    import nvisel.passes.aggregate_copies
    import nvisel.passes.bypass_division
    import nvisel.passes.constant_offsets
    import nvisel.passes.count_zeros
    import nvisel.passes.early_cse
    import nvisel.passes.empty_blocks
    import nvisel.passes.fold_branches
    import nvisel.passes.hoist_allocas
    import nvisel.passes.memory_alignment
    import nvisel.passes.memory_loops
    import nvisel.passes.promote_allocas
    import nvisel.passes.reductions
    import nvisel.passes.sink
    import nvisel.passes.speculate
    import nvisel.passes.unreachable_blocks
    import nvisel.passes.wide_division  # noqa: F401
else:
    __getattr__ = passes.submodule_loader(__name__)

__all__ = ["prepare_function", "prepare_module", "upgrade_module"]


class Pass(NamedTuple):
    name: str
    load: Callable[[], Callable[[Work], None]]
    """Gives the pass. Its module is imported only then."""
    triggers: str
    """It runs if the function has one of these: see `_census`."""
    only_when_optimising: bool = False


_DIVISIONS = "udiv sdiv urem srem"
_MEMORY_INTRINSICS = "llvm.memcpy llvm.memmove llvm.memset"
PASSES = (
    Pass("unreachable-blocks", lambda: passes.unreachable_blocks.run, "blocks"),
    Pass("memory-loops", lambda: passes.memory_loops.run, _MEMORY_INTRINSICS),
    Pass("wide-division", lambda: passes.wide_division.run, _DIVISIONS),
    Pass(
        "reflect",
        lambda: prepare.reflect.run,
        "__nvvm_reflect __nvvm_reflect_ocl llvm.nvvm.reflect llvm.is llvm.objectsize",
    ),
    Pass("lower-arguments", lambda: prepare.lower_arguments.run, "kernel byval"),
    Pass("promote-allocas", lambda: passes.promote_allocas.run, "alloca", True),
    Pass(
        "infer-address-spaces",
        lambda: prepare.infer_address_spaces.run,
        "kernel byval alloca addrspacecast variables",
        True,
    ),
    Pass("local-atomics", lambda: prepare.local_atomics.run, "atomicrmw", True),
    Pass("constant-offsets", lambda: passes.constant_offsets.run, "getelementptr", True),
    Pass("speculate", lambda: passes.speculate.run, "blocks", True),
    Pass("dead-code", lambda: remove_dead_code, "always", True),
    Pass("early-cse", lambda: passes.early_cse.run, "always", True),
    Pass("dead-code", lambda: remove_dead_code, "early-cse", True),
    Pass("expand-atomics", lambda: prepare.expand_atomics.run, "atomic"),
    Pass(
        "variadics", lambda: prepare.variadics.run, "variadic va_arg llvm.va_start llvm.va_copy llvm.va_end"
    ),
    Pass("exact-remainder", lambda: prepare.exact_remainder.run, "frem"),
    Pass("reductions", lambda: passes.reductions.run, "llvm.vector"),
    Pass("early-cse", lambda: passes.early_cse.run, "expand-atomics variadics reductions", True),
    Pass("promote-allocas", lambda: passes.promote_allocas.run, "variadics", True),
    Pass("invariant-loads", lambda: prepare.invariant_loads.run, "load", True),
    Pass("lower-unreachable", lambda: prepare.lower_unreachable.run, "unreachable"),
    Pass("bypass-division", lambda: passes.bypass_division.run, _DIVISIONS, True),
    Pass("empty-blocks", lambda: passes.empty_blocks.run, "blocks", True),
    Pass("count-zeros", lambda: passes.count_zeros.run, "llvm.cttz", True),
    Pass("memory-alignment", lambda: passes.memory_alignment.run, f"variables {_MEMORY_INTRINSICS}", True),
    Pass("sink", lambda: passes.sink.run, "blocks", True),
    Pass("fold-branches", lambda: passes.fold_branches.run, "blocks", True),
    Pass("aggregate-copies", lambda: passes.aggregate_copies.run, "store"),
    Pass("hoist-allocas", lambda: passes.hoist_allocas.run, "alloca"),
)


def prepare_function(context: Context, log: Log) -> None:
    check_function(context.function, context.description, context.warn)
    work = Work(context, nvptx_target(context), log)
    present, counted_at = _census(work), 0
    for name, load, triggers, only_when_optimising in PASSES:
        if counted_at != len(work.changes):
            present, counted_at = _census(work), len(work.changes)
        if (context.options.opt_level or not only_when_optimising) and not present.isdisjoint(
            triggers.split()
        ):
            work.rule = name
            load()(work)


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
