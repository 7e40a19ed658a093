"""From GVN, which llc runs at -O3: where a branch has found two integers equal, the older serves for both.

The remainder of an unrolled loop so starts from the loop's bound, and not from its counter.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from nvisel import ir
from nvisel.ir.cfg import Dominators, predecessors, reverse_postorder
from nvisel.passes.work import Work

_DEFINED = ir.Instruction, ir.Argument, ir.ConstantInt
_MOST_USES = 128
"""A value with more is left alone, or a chain of tests of it would take quadratic time."""


def _equalities(function: ir.Function) -> Iterator[tuple[ir.Block, ir.Block, list[ir.Value]]]:
    """An edge, and two integers that are equal on it."""
    for block in function.blocks:
        branch = block.terminator
        if branch.opcode != "br" or len(set(branch.blocks)) != 2:
            continue
        match branch.operands[0]:
            case ir.Instruction(opcode="icmp", predicate="eq" | "ne" as predicate, operands=pair):
                if pair[0].type.kind == "integer" and all(isinstance(each, _DEFINED) for each in pair):
                    yield block, branch.blocks[predicate == "ne"], pair


def run(work: Work) -> None:
    function = work.function
    if not (equalities := list(_equalities(function))):
        return
    dominators, sources = Dominators(function), predecessors(function)
    in_order = [each for block in reverse_postorder(function) for each in block.instructions]
    ages: dict[ir.Value, int] = {value: age for age, value in enumerate([*function.arguments, *in_order])}
    uses: dict[ir.Value, list[tuple[ir.Instruction, int]]] = defaultdict(list)
    for user in in_order:
        for at, value in enumerate(user.operands):
            uses[value].append((user, at))
    for source, target, pair in equalities:
        older, newer = sorted(pair, key=lambda each: ages.get(each, -1))
        if newer not in ages or newer is older or len(uses[newer]) > _MOST_USES:
            continue
        is_only_way = all(each is source or dominators.dominates(target, each) for each in sources[target])
        for user, at in uses[newer]:
            place = user.blocks[at] if user.opcode == "phi" else user.block
            is_on_edge = user.opcode == "phi" and place is source and user.block is target
            if is_on_edge or (is_only_way and dominators.dominates(target, place)):
                user.operands[at] = older
                work.report("a branch has shown this operand to equal an older value", user)
