"""The stages of a compilation, in order: an IR module and a description in, PTX or MIR out."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import partial
from typing import TYPE_CHECKING

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.context import Context, ModuleContext
from nvisel.dag.build.block import build_block, record_live_outs
from nvisel.dag.build.function import FunctionState
from nvisel.dag.combine.combiner import combine
from nvisel.dag.legalize.operations import legalize_operations, unroll_vectors
from nvisel.dag.legalize.types import legalize_types
from nvisel.diagnostics import Diagnostic, NviselError
from nvisel.machine.emit import emit_block
from nvisel.machine.schedule import schedule
from nvisel.nvptx.hooks import snippet_hooks
from nvisel.nvptx.lowering import NVPTXConvention, lowering_for
from nvisel.nvptx.passes import run_machine_passes
from nvisel.nvptx.prepare import prepare_function, prepare_module, upgrade_module
from nvisel.nvptx.printing import FunctionText, print_function, print_module
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.select.selector import select_dag
from nvisel.select.signatures import check_calls, with_later_calls
from nvisel.select.trace import Observer
from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget

if TYPE_CHECKING:
    from nvisel.nvptx.guard import Guard

_NOBODY = Observer()


@owned_cache
def _guard_for(description: Description) -> Guard | None:
    """What refuses the results that depend on edited C++ which nvisel models by hand, if there is any."""
    if not description.code.modelled:
        return None
    from nvisel.target.code.drift import drift_of

    if not (changes := [each for each in drift_of(description.code) if each.triggers]):
        return None
    from nvisel.nvptx.guard import Guard

    return Guard(description, changes)


def _select_block(
    function: FunctionState, block: ir.Block, observer: Observer | None, guard: Guard | None
) -> None:
    """One block of IR in; its machine instructions out, appended to the function's machine block."""
    context, dag = function.context, build_block(function, block, NVPTXConvention(), observer)
    reached = partial((observer or _NOBODY).stage, context.function, block, dag=dag)
    reached("built")
    combine(dag)
    reached("combined")
    legalize_types(dag)
    combine(dag)
    if unroll_vectors(dag):
        combine(dag)
    legalize_operations(dag)
    combine(dag)
    reached("legalised")
    record_live_outs(function, dag)
    select_dag(dag, context, guard.selection(dag) if guard else stand_ins, observer)
    reached("selected")
    emit_block(schedule(dag), function.blocks[block], context)
    dag.dissolve()


def _select_function(context: Context, observer: Observer | None, guard: Guard | None) -> None:
    """Run a function's IR passes, and then select each of its blocks."""
    check_calls(context.function, context.description)
    if guard:
        guard.function(context.function)
    (observer or _NOBODY).started(context)
    prepare_function(context, partial((observer or _NOBODY).step, "pass"))
    context.hooks = snippet_hooks(context)
    function = FunctionState(context, guard.lowering(context) if guard else lowering_for(context.subtarget))
    for block in function.blocks_to_select():
        _select_block(function, block, observer, guard)


class Compilation:
    """What `compile_module` made, by function."""

    def __init__(self, context: ModuleContext) -> None:
        self.context = context
        self.functions: dict[str, Context] = {}
        self.opcodes: dict[str, tuple[str, ...]] = {}
        """The machine opcodes straight after selection."""
        self.failures: dict[str, NviselError] = {}
        self.texts: dict[ir.Function, FunctionText] = {}

    def ptx(self) -> str:
        return print_module(self.context.module, self.texts, self.context)

    def mir(self) -> str:
        from nvisel.machine.mir import print_mir

        return print_mir(context.machine for context in self.functions.values())


def compile_module(
    module: ir.Module,
    description: Description,
    options: Options,
    warn: Callable[[Diagnostic], None] = lambda diagnostic: None,
    *,
    observer: Observer | None = None,
    only: Container[str] | None = None,
    keep_going: bool = False,
    stop_after_selection: bool = False,
) -> Compilation:
    """Compile each function of a module. The passes rewrite `module`, so read it anew for another run.

    `only` names the functions to compile. With `keep_going`, a function's error goes to `failures` and the
    function is left out.
    """
    if options.prepare_with:
        from nvisel.nvptx.prepare.borrowed import prepared_by_llc

        module = prepared_by_llc(module, options)
    subtarget, layout = Subtarget(description, options, warn), data_layout(module, options)
    done = Compilation(ModuleContext(module, options, description, subtarget, layout, warn))
    if guard := _guard_for(description):
        guard.module(module)
    for diagnostic in upgrade_module(module, description, partial((observer or _NOBODY).step, "upgrade")):
        warn(diagnostic)
    emitted = {name: function for name, function in module.functions.items() if function.is_emitted}
    prepare_module(done.context)
    for number, (name, function) in enumerate(emitted.items()):
        if only is not None and name not in only:
            continue
        context = Context(done.context, function, number)
        try:
            _select_function(context, observer, guard)
            done.opcodes[name] = tuple([each.opcode for each in context.machine.instructions()])
            if not stop_after_selection:
                run_machine_passes(context)
                done.texts[function] = print_function(context)
                (observer or _NOBODY).finished(context)
            done.functions[name] = context
        except NviselError as problem:
            if not keep_going:
                raise with_later_calls(problem, context) from None
            done.failures[name] = problem
    description.code.answers.save()
    return done
