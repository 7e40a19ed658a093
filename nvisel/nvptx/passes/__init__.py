"""The passes between instruction selection and printing, in llc's order.

In goes SSA machine code with phis, copies and frame slots; out comes code in which every instruction
has a PTX spelling. Those that -O0 leaves out change how the code looks, and never what it computes.
"""

from nvisel.context import Context
from nvisel.machine.passes import cse, deadcode, phis
from nvisel.nvptx.passes import frame, handles, rewrites


def run_machine_passes(context: Context) -> None:
    """An `optnone` function gets the passes above -O0, but not the optimising ones."""
    machine, is_above_o0 = context.machine, context.parent.options.opt_level > 0
    optimises, has_branches = context.options.opt_level > 0, len(machine.blocks) > 1
    handles.replace_image_handles(context)
    if optimises and has_branches:
        from nvisel.machine.passes import branches, duplication, hoisting, placement, probability, sinking

        branches.remove_jumps(machine)
        probability.estimate_probabilities(machine)
        branches.bypass_jump_blocks(machine)
        is_small = not context.function.attributes.keys().isdisjoint(("optsize", "minsize"))
        duplication.duplicate_tails(machine, 1 if is_small else context.options.tail_dup_size)
        deadcode.optimise_phis(machine)
    if optimises:
        rewrites.free_plain_loads(context)
        deadcode.eliminate_dead_instructions(machine)
        if has_branches:
            hoisting.hoist_invariants(machine)
        cse.eliminate_common_subexpressions(machine)
        if has_branches:
            sinking.sink_instructions(machine)
        cse.merge_copies(machine)
    rewrites.forward_parameters(context)
    rewrites.erase_proxy_registers(context)
    if is_above_o0:
        deadcode.drop_implicit_definitions(machine)
    phis.eliminate_phis(machine)
    phis.tie_operands(machine)
    if is_above_o0 and any(block.holds("COPY") for block in machine.blocks):
        from nvisel.machine.passes import coalescing

        coalescing.coalesce_registers(machine)
    frame.lay_out_frame(context)
    if optimises:
        frame.address_locals_directly(context)
    if optimises and has_branches:
        branches.merge_and_move_blocks(machine)
    rewrites.lower_copies(context)
    if optimises and has_branches:
        placement.place_blocks(machine)
        branches.insert_jumps(machine, rewrites.required("GOTO", "a jump", context))
