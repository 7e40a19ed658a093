"""What llc does between instruction selection and printing, as a table of passes in its order.

In goes SSA machine code with phis, copies and frame slots; out comes code in which every instruction
has a PTX spelling. Passes marked optional change how the code looks, and never what it computes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from nvisel.dag.context import Context
from nvisel.dag.machine import MachineFunction
from nvisel.nvptx.passes import frame, rewrites
from nvisel.nvptx.passes.handles import replace_image_handles
from nvisel.select.passes import branches, deadcode, phis
from nvisel.select.passes.coalescing import coalesce_registers
from nvisel.select.passes.cse import eliminate_common_subexpressions
from nvisel.select.passes.placement import place_blocks
from nvisel.select.passes.probability import estimate_probabilities
from nvisel.select.passes.sinking import sink_instructions


class MachinePass(NamedTuple):
    run: Callable[[Context], None]
    is_optional: bool = False
    """Whether -O0 and `optnone` leave it out."""
    needs_branches: bool = False
    """Whether it has nothing to do in a function of one block."""


def _generic(run: Callable[[MachineFunction], None]) -> Callable[[Context], None]:
    return lambda context: run(context.machine)


MACHINE_PASSES = {
    "replace-image-handles": MachinePass(replace_image_handles),
    "remove-unreachable-blocks": MachinePass(_generic(branches.remove_unreachable_blocks), False, True),
    "remove-jumps": MachinePass(_generic(branches.remove_jumps), True, True),
    "estimate-probabilities": MachinePass(_generic(estimate_probabilities), True, True),
    "bypass-jump-blocks": MachinePass(_generic(branches.bypass_jump_blocks), True, True),
    "optimise-phis": MachinePass(_generic(deadcode.optimise_phis), True, True),
    "free-plain-loads": MachinePass(rewrites.free_plain_loads, True),
    "dead-instructions": MachinePass(_generic(deadcode.eliminate_dead_instructions), True),
    "cse": MachinePass(_generic(eliminate_common_subexpressions), True),
    "sink": MachinePass(_generic(sink_instructions), True, True),
    "forward-parameters": MachinePass(rewrites.forward_parameters),
    "erase-proxy-registers": MachinePass(rewrites.erase_proxy_registers),
    "implicit-definitions": MachinePass(_generic(deadcode.drop_implicit_definitions), True),
    "eliminate-phis": MachinePass(_generic(phis.eliminate_phis), False, True),
    "tie-operands": MachinePass(_generic(phis.tie_operands)),
    "coalesce": MachinePass(_generic(coalesce_registers), True),
    "lay-out-frame": MachinePass(frame.lay_out_frame),
    "address-locals-directly": MachinePass(frame.address_locals_directly, True),
    "fold-branches": MachinePass(_generic(branches.fold_branches), True, True),
    "lower-copies": MachinePass(rewrites.lower_copies),
    "place-blocks": MachinePass(_generic(place_blocks), True, True),
    "insert-jumps": MachinePass(rewrites.insert_jumps, True, True),
}


def run_machine_passes(context: Context) -> None:
    optimises = context.options.opt_level > 0 and "optnone" not in context.function.attributes
    has_branches = len(context.machine.blocks) > 1
    for run, is_optional, needs_branches in MACHINE_PASSES.values():
        if (optimises or not is_optional) and (has_branches or not needs_branches):
            run(context)
