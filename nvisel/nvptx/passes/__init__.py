"""What llc does between instruction selection and printing, as a table of passes in its order.

In goes SSA machine code with phis, copies and frame slots; out comes code in which every instruction
has a PTX spelling. Those that -O0 leaves out change how the code looks, and never what it computes.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from nvisel.context import Context
from nvisel.machine.passes import cse, deadcode, phis
from nvisel.machine.passes.coalescing import coalesce_registers
from nvisel.machinecode import MachineFunction
from nvisel.nvptx.passes import frame, rewrites
from nvisel.nvptx.passes.handles import replace_image_handles

_ALWAYS, _ABOVE_O0, _OPTIMISING = range(3)


class MachinePass(NamedTuple):
    run: Callable[[Context], None]
    level: int
    """When it runs. An `optnone` function gets the passes above -O0, but not the optimising ones."""
    needs_branches: bool = False
    """Whether it has nothing to do in a function of one block."""


def _anywhere(run: Callable[[MachineFunction], None], level: int = _OPTIMISING) -> MachinePass:
    return MachinePass(lambda context: run(context.machine), level)


def _on_branches(module: str, function: str, level: int = _OPTIMISING) -> MachinePass:
    """A function of `select.passes`, which is imported only if there are branches."""

    def run(context: Context) -> None:
        getattr(import_module(f"nvisel.machine.passes.{module}"), function)(context.machine)

    return MachinePass(run, level, needs_branches=True)


MACHINE_PASSES = {
    "replace-image-handles": MachinePass(replace_image_handles, _ALWAYS),
    "remove-unreachable-blocks": _on_branches("branches", "remove_unreachable_blocks", _ALWAYS),
    "remove-jumps": _on_branches("branches", "remove_jumps"),
    "estimate-probabilities": _on_branches("probability", "estimate_probabilities"),
    "bypass-jump-blocks": _on_branches("branches", "bypass_jump_blocks"),
    "optimise-phis": _on_branches("deadcode", "optimise_phis"),
    "free-plain-loads": MachinePass(rewrites.free_plain_loads, _OPTIMISING),
    "dead-instructions": _anywhere(deadcode.eliminate_dead_instructions),
    "hoist-invariants": _on_branches("hoisting", "hoist_invariants"),
    "cse": _anywhere(cse.eliminate_common_subexpressions),
    "sink": _on_branches("sinking", "sink_instructions"),
    "merge-copies": _anywhere(cse.merge_copies),
    "forward-parameters": MachinePass(rewrites.forward_parameters, _ALWAYS),
    "erase-proxy-registers": MachinePass(rewrites.erase_proxy_registers, _ALWAYS),
    "implicit-definitions": _anywhere(deadcode.drop_implicit_definitions, _ABOVE_O0),
    "eliminate-phis": _on_branches("phis", "eliminate_phis", _ALWAYS),
    "tie-operands": _anywhere(phis.tie_operands, _ALWAYS),
    "coalesce": _anywhere(coalesce_registers, _ABOVE_O0),
    "lay-out-frame": MachinePass(frame.lay_out_frame, _ALWAYS),
    "address-locals-directly": MachinePass(frame.address_locals_directly, _OPTIMISING),
    "fold-branches": _on_branches("branches", "fold_branches"),
    "lower-copies": MachinePass(rewrites.lower_copies, _ALWAYS),
    "place-blocks": _on_branches("placement", "place_blocks"),
    "insert-jumps": MachinePass(rewrites.insert_jumps, _OPTIMISING, needs_branches=True),
}


def run_machine_passes(context: Context) -> None:
    level = _ABOVE_O0 if "optnone" in context.function.attributes else _OPTIMISING
    if context.parent.options.opt_level == 0:
        level = _ALWAYS
    has_branches = len(context.machine.blocks) > 1
    for each in MACHINE_PASSES.values():
        if each.level <= level and (has_branches or not each.needs_branches):
            each.run(context)
