"""How often each edge and block is expected to run, by LLVM's static heuristics.

Only the order of blocks and where instructions sink depend on this, never what the code computes.
"""

from __future__ import annotations

from collections.abc import Iterable

from nvisel import ir
from nvisel.ir.loops import TRIPS
from nvisel.machine.passes.flow import Flow
from nvisel.machinecode import MachineBlock, MachineFunction

_ORDINARY, _COLD, _NO_RETURN, _UNREACHABLE = 0xFFFFF, 0xFFFF, 1, 0
_MOST_TRIPS = 4096
_SCALE = 2**31
_LIKELY, _UNLIKELY, _CERTAIN = 5 / 8, 3 / 8, 1 - 2**-20

_INTEGER_ODDS = {
    ("eq", 0): _UNLIKELY,
    ("ne", 0): _LIKELY,
    ("slt", 0): _UNLIKELY,
    ("sgt", 0): _LIKELY,
    ("slt", 1): _UNLIKELY,
    ("eq", -1): _UNLIKELY,
    ("ne", -1): _LIKELY,
    ("sgt", -1): _LIKELY,
}
_POINTER_ODDS = {"eq": _UNLIKELY, "ne": _LIKELY}
_FLOAT_ODDS = {
    "oeq": _LIKELY,
    "ueq": _UNLIKELY,
    "one": _LIKELY,
    "une": _LIKELY,
    "ord": _CERTAIN,
    "uno": 1 - _CERTAIN,
}


def estimate_probabilities(machine: MachineFunction) -> None:
    """Fill in each block's `weights`."""
    flow = Flow(machine.blocks)
    rare = _rarely_run(flow)
    for block in machine.blocks:
        if len(block.successors) < 2:
            block.weights = dict.fromkeys(block.successors, 1.0)
            continue
        if block.weights:  # Lowering a switch gave it these.
            continue
        weights = _stated(block) or _by_destination(block, flow, rare) or _by_condition(block)
        total = sum(weights)
        block.weights = {each: weight / total for each, weight in zip(block.successors, weights, strict=True)}


def _rarely_run(flow: Flow) -> dict[MachineBlock, int]:
    """The weight of each block that is cold or a dead end, or leads only to such blocks."""
    rare: dict[MachineBlock, int] = {}
    for block in reversed(flow.order):
        called = [
            {**call.attributes, **getattr(call.callee, "attributes", {})}
            for call in block.source.instructions
            if call.callee is not None
        ]
        if block.source.terminator.opcode == "unreachable":
            rare[block] = _NO_RETURN if any("noreturn" in each for each in called) else _UNREACHABLE
        elif any("cold" in each for each in called):
            rare[block] = _COLD
        elif block.successors and all(each in rare for each in block.successors):
            rare[block] = max(rare[each] for each in block.successors)
    return rare


def _per_successor(block: MachineBlock, weights: Iterable[float]) -> list[float]:
    """From a weight for each target of the IR terminator to one for each machine successor."""
    totals: dict[ir.Block, float] = {}
    for target, weight in zip(block.source.successors, weights, strict=False):
        totals[target] = totals.get(target, 0) + weight
    return [totals.get(each.source) or 2**-31 for each in block.successors]


def _stated(block: MachineBlock) -> list[float] | None:
    profile = block.source.terminator.metadata.get("prof")
    if profile is None or profile.operands[:1] != ["branch_weights"]:
        return None
    return _per_successor(
        block, [each.value for each in profile.operands if isinstance(each, ir.ConstantInt)]
    )


def _by_destination(block: MachineBlock, flow: Flow, rare: dict[MachineBlock, int]) -> list[float] | None:
    loop = flow.loop_of.get(block)
    weights: list[float] = []
    for successor in block.successors:
        weight = rare.get(successor, _ORDINARY)
        leaves_loop = loop is not None and successor not in loop.blocks
        weights.append(max(weight // TRIPS, 1) if weight and leaves_loop else weight)
    return weights if any(weights) and set(weights) != {_ORDINARY} else None


def _by_condition(block: MachineBlock) -> list[float]:
    branch = block.source.terminator
    chance = _chance_of(branch.operands[0])
    return _per_successor(block, (chance, 1 - chance))


def _chance_of(condition: ir.Value) -> float:
    if not isinstance(condition, ir.Instruction) or condition.opcode not in ("icmp", "fcmp"):
        return 0.5
    left, right = condition.operands
    if condition.opcode == "fcmp":
        return _FLOAT_ODDS.get(condition.predicate, 0.5)
    if left.type.kind == "pointer":
        return _POINTER_ODDS.get(condition.predicate, 0.5)
    match left:
        case ir.Instruction(opcode="and", operands=[_, ir.ConstantInt(value=mask)]) if mask.bit_count() == 1:
            return 0.5
    if isinstance(right, ir.ConstantInt):
        return _INTEGER_ODDS.get((condition.predicate, right.signed), 0.5)
    return 0.5


def block_frequencies(flow: Flow) -> dict[MachineBlock, float]:
    """The expected runs of each block for one run of the function, rounded so that equal ones tie."""
    trips: dict[MachineBlock, float] = {}
    rank = {block: at for at, block in enumerate(flow.order)}

    def spread(blocks: Iterable[MachineBlock], start: MachineBlock) -> dict[MachineBlock, float]:
        runs = dict.fromkeys(blocks, 0.0)
        runs[start] = 1.0
        for block in runs:
            runs[block] *= trips.get(block, 1.0)
            # Each share is rounded to 31 bits of what is left. That settles ties, in LLVM too.
            left, chances_left = runs[block], sum(block.weights.values())
            for successor in sorted(block.weights, key=rank.__getitem__):
                chance = block.weights[successor]
                share = left * round(_SCALE * chance / max(chances_left, chance)) / _SCALE if chance else 0
                left, chances_left = left - share, chances_left - chance
                if successor in runs and rank[successor] > rank[block]:
                    runs[successor] += share
        return runs

    for loop in reversed(flow.loops):
        runs = spread(loop.blocks, loop.header)
        again = sum(
            runs[each] * each.weights[loop.header] for each in flow.predecessors[loop.header] if each in runs
        )
        trips[loop.header] = 1 / max(1 - again, 1 / _MOST_TRIPS)
    runs = spread(flow.order, flow.blocks[0])
    return {block: rounded(runs.get(block, 0.0)) for block in flow.blocks}


def rounded(frequency: float) -> float:
    return float(f"{frequency:.12g}")
