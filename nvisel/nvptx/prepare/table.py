"""The passes that llc runs on a function before selection, in its order and under its names.

A pass's module is imported only when a function has something for it to do.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nvisel import passes
from nvisel.context import Context
from nvisel.diagnostics import listed, not_modelled, note
from nvisel.nvptx import prepare
from nvisel.nvptx.prepare.marks import check_function
from nvisel.nvptx.prepare.target import nvptx_target
from nvisel.passes.editing import Log
from nvisel.passes.work import Work, remove_dead_code, remove_unused

if TYPE_CHECKING:
    import nvisel.nvptx.prepare.exact_remainder
    import nvisel.nvptx.prepare.expand_atomics
    import nvisel.nvptx.prepare.fuse_products
    import nvisel.nvptx.prepare.infer_address_spaces
    import nvisel.nvptx.prepare.invariant_loads
    import nvisel.nvptx.prepare.local_allocas
    import nvisel.nvptx.prepare.local_atomics
    import nvisel.nvptx.prepare.lower_arguments
    import nvisel.nvptx.prepare.lower_unreachable
    import nvisel.nvptx.prepare.reflect
    import nvisel.nvptx.prepare.variadic_lists
    import nvisel.nvptx.prepare.variadics
    import nvisel.passes.aggregate_copies
    import nvisel.passes.bypass_division
    import nvisel.passes.constant_offsets
    import nvisel.passes.count_zeros
    import nvisel.passes.early_cse
    import nvisel.passes.empty_blocks
    import nvisel.passes.equal_values
    import nvisel.passes.fold_branches
    import nvisel.passes.forward_loads
    import nvisel.passes.hoist_allocas
    import nvisel.passes.loop_form
    import nvisel.passes.loop_reduce
    import nvisel.passes.masked_accesses
    import nvisel.passes.memory_alignment
    import nvisel.passes.memory_loops
    import nvisel.passes.overflow_checks
    import nvisel.passes.promote_allocas
    import nvisel.passes.reassociate
    import nvisel.passes.reductions
    import nvisel.passes.sink
    import nvisel.passes.speculate
    import nvisel.passes.split_allocas
    import nvisel.passes.straight_line
    import nvisel.passes.unreachable_blocks
    import nvisel.passes.vectorise
    import nvisel.passes.wide_division  # noqa: F401


class Pass(NamedTuple):
    name: str
    """As the trace shows it."""
    llc_name: str
    """Of the pass of llc that it stands for, or is part of."""
    load: Callable[[], Callable[[Work], None]]
    triggers: str
    """It runs if the function has one of these: see `_census`."""


_DIVISIONS = frozenset(("udiv", "sdiv", "urem", "srem"))
_ACCESSES = frozenset(("load", "store"))
_TRANSFERS = "llvm.memcpy llvm.memmove llvm.memset"
_QUESTIONS = "__nvvm_reflect __nvvm_reflect_ocl llvm.nvvm.reflect llvm.is llvm.objectsize"
_POINTERS = "kernel byval alloca addrspacecast variables"
_VARIADICS = "variadic va_arg llvm.va_start llvm.va_copy llvm.va_end"
_EXPANSIONS = "expand-atomics variadics loop-reduce masked-accesses reductions"
PASSES = (
    Pass("memory-loops", "pre-isel-intrinsic-lowering", lambda: passes.memory_loops.run, _TRANSFERS),
    Pass("wide-division", "expand-large-div-rem", lambda: passes.wide_division.run, "long-division"),
    Pass("reflect", "nvvm-reflect", lambda: prepare.reflect.run, _QUESTIONS),
    Pass("lower-arguments", "nvptx-lower-args", lambda: prepare.lower_arguments.run, "kernel byval"),
    Pass("split-allocas", "sroa", lambda: passes.split_allocas.run, "alloca"),
    Pass("promote-allocas", "sroa", lambda: passes.promote_allocas.run, "alloca"),
    Pass("local-allocas", "nvptx-lower-alloca", lambda: prepare.local_allocas.run, "alloca"),
    Pass("infer-address-spaces", "nvptx-lower-alloca", lambda: prepare.infer_address_spaces.run, _POINTERS),
    Pass("local-atomics", "nvptx-atomic-lower", lambda: prepare.local_atomics.run, "atomicrmw"),
    Pass("constant-offsets", "separate-const-offset-from-gep", lambda: passes.constant_offsets.run, "index"),
    Pass("dead-code", "separate-const-offset-from-gep", lambda: remove_dead_code, "constant-offsets"),
    Pass("speculate", "speculative-execution", lambda: passes.speculate.run, "blocks"),
    Pass("straight-line", "slsr", lambda: passes.straight_line.run, "arithmetic"),
    Pass("dead-code", "early-cse", lambda: remove_dead_code, "always"),
    Pass("forward-loads", "early-cse", lambda: passes.forward_loads.run, "O3"),
    Pass("early-cse", "early-cse", lambda: passes.early_cse.run, "always"),
    Pass("dead-code", "early-cse", lambda: remove_dead_code, "early-cse"),
    Pass("reassociate", "nary-reassociate", lambda: passes.reassociate.run, "arithmetic"),
    Pass("early-cse", "early-cse", lambda: passes.early_cse.run, "reassociate"),
    Pass("expand-atomics", "atomic-expand", lambda: prepare.expand_atomics.run, "atomic"),
    Pass("variadics", "expand-variadics", lambda: prepare.variadics.run, _VARIADICS),
    Pass("exact-remainder", "expand-variadics", lambda: prepare.exact_remainder.run, "frem"),
    Pass("loop-form", "loop-simplify", lambda: passes.loop_form.run, "loops"),
    Pass("loop-reduce", "loop-reduce", lambda: passes.loop_reduce.run, "counters"),
    Pass("masked-accesses", "scalarize-masked-mem-intrin", lambda: passes.masked_accesses.run, "llvm.masked"),
    Pass("reductions", "expand-reductions", lambda: passes.reductions.run, "llvm.vector"),
    Pass("equal-values", "early-cse", lambda: passes.equal_values.run, "O3"),
    Pass("dead-code", "early-cse", lambda: remove_unused, _EXPANSIONS),
    Pass("early-cse", "early-cse", lambda: passes.early_cse.run, _EXPANSIONS),
    Pass("vectorise", "load-store-vectorizer", lambda: passes.vectorise.run, "accesses"),
    Pass("split-allocas", "sroa", lambda: passes.split_allocas.run, "alloca"),
    Pass("promote-allocas", "sroa", lambda: passes.promote_allocas.run, "alloca"),
    Pass("invariant-loads", "nvptx-tag-invariant-loads", lambda: prepare.invariant_loads.run, "load"),
    Pass("fuse-products", "nvptx-ir-peephole", lambda: prepare.fuse_products.run, "fmul"),
    Pass(
        "lower-unreachable", "nvptx-lower-unreachable", lambda: prepare.lower_unreachable.run, "unreachable"
    ),
    Pass("bypass-division", "codegenprepare", lambda: passes.bypass_division.run, "long-division"),
    Pass("empty-blocks", "codegenprepare", lambda: passes.empty_blocks.run, "blocks"),
    Pass("count-zeros", "codegenprepare", lambda: passes.count_zeros.run, "llvm.cttz"),
    Pass("sink", "codegenprepare", lambda: passes.sink.run, "blocks"),
    Pass("overflow-checks", "codegenprepare", lambda: passes.overflow_checks.run, "checks"),
    Pass("fold-branches", "codegenprepare", lambda: passes.fold_branches.run, "blocks"),
    Pass("aggregate-copies", "nvptx-lower-aggr-copies", lambda: passes.aggregate_copies.run, "store"),
    Pass("hoist-allocas", "alloca-hoisting", lambda: passes.hoist_allocas.run, "alloca"),
    Pass("variadic-lists", "nvptx-isel", lambda: prepare.variadic_lists.run, _VARIADICS),
    Pass("memory-alignment", "nvptx-isel", lambda: passes.memory_alignment.run, f"variables {_TRANSFERS}"),
)
_TRIGGERED = [(each, each.triggers.split()) for each in PASSES]
_EVEN_AT_O0 = (
    *("memory-loops", "wide-division", "reflect", "lower-arguments", "expand-atomics", "variadics"),
    *("masked-accesses", "reductions", "lower-unreachable", "aggregate-copies", "hoist-allocas"),
    *("exact-remainder", "local-allocas", "variadic-lists"),
)
_SWITCHES = {
    "separate-const-offset-from-gep": "disable_separate_const_offset_from_gep",
    "loop-simplify": "disable_lsr",
    "loop-reduce": "disable_lsr",
    "load-store-vectorizer": "disable_nvptx_load_store_vectorizer",
    "codegenprepare": "disable_cgp",
}


def prepare_function(context: Context, log: Log) -> None:
    check_function(context)
    work, options = Work(context, nvptx_target(context), log), context.options
    if len(context.function.blocks) > 1:
        work.rule = "unreachable-blocks"
        passes.unreachable_blocks.run(work)
        work.spare_dead(sweeps=3)  # One in each early CSE. In a single block, the DAG drops what they leave.
    present, counted_at = _census(work), len(work.changes)
    start = options.start_before or ("nvptx-isel" if context.module.is_prepared else "")
    for each, triggers in _TRIGGERED[_start(start) :]:
        if present.isdisjoint(triggers):
            continue
        settings = context.parent.options if each.name == "loop-form" else options  # Even if optnone.
        if not (settings.opt_level or each.name in _EVEN_AT_O0):
            continue
        if each.llc_name not in _SWITCHES or not getattr(options, _SWITCHES[each.llc_name]):
            work.rule = each.name
            each.load()(work)
        if counted_at != len(work.changes):
            present, counted_at = _census(work), len(work.changes)


def _start(before: str) -> int:
    names = [each.llc_name for each in PASSES] if before else [""]
    if before not in names:
        known = note(f"nvisel can start before {listed(dict.fromkeys(names), 'or')}")
        raise not_modelled(f"-start-before={before}", None, [known])
    return names.index(before)


def _census(work: Work) -> set[str]:
    """The opcodes, each callee's name and its first two parts, the passes that have fired, and some facts."""
    function, opcodes = work.function, list[str]()
    present, above = {"always", *work.changes}, set()
    for block in function.blocks:
        above.add(block)
        if not above.isdisjoint(block.successors):
            present.add("loops")
        for instruction in block.instructions:
            opcodes.append(instruction.opcode)
            if instruction.ordering:
                present.add("atomic")
            elif instruction.opcode in _DIVISIONS:
                present.add("long-division" if instruction.type.scalar.bits > 32 else "")
            elif instruction.opcode in _ACCESSES:
                present.add("" if instruction.flags else "plain access")
            elif instruction.callee is not None:
                name = instruction.callee_name
                present |= {name, ".".join(name.split(".")[:2])}
                present.add("variadic" if instruction.signature.variadic else "")
    if "loops" in present:
        work.note_uses(function.instructions())
    facts = {
        "blocks": len(function.blocks) > 1,
        "counters": "loops" in present and "phi" in opcodes,
        "variables": bool(work.module.variables),
        "kernel": function.is_kernel,
        "byval": True in ["byval" in argument.attributes for argument in function.arguments],
        "index": "getelementptr" in opcodes,
        "arithmetic": sum(map(opcodes.count, ("add", "mul", "getelementptr"))) > 1,
        "O3": work.context.options.opt_level == 3,
        "checks": "icmp" in opcodes and "add" in opcodes,
        "accesses": "plain access" in present and max(opcodes.count("load"), opcodes.count("store")) > 1,
    }
    return present.union(opcodes, filter(facts.get, facts))
