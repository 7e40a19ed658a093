"""Rewrites each `switch` as a search tree of compares and jump tables, in new blocks after its own.

A jump table is the private terminator `jump_table`: its operand indexes its blocks.
"""

from __future__ import annotations

from itertools import zip_longest
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context
from nvisel.diagnostics import error

_SHORTEST_TABLE = 4
_LEAST_DENSITY, _LEAST_DENSITY_FOR_SIZE = 0.1, 0.4
_LONGEST_CHAIN = 3
_MOST_CLUSTERS = 16_384


class _Cluster(NamedTuple):
    """Consecutive values: all go to one target, or each to its own in a table."""

    low: int
    high: int
    targets: tuple[ir.Block, ...]


def lower_switches(context: Context) -> None:
    function = context.function
    blocks: list[ir.Block] = []
    for block, following in zip_longest(function.blocks, function.blocks[1:]):
        blocks += _Tree(context, block, following).blocks if block.terminator.opcode == "switch" else [block]
    function.blocks = blocks


def _ranges(switch: ir.Instruction) -> list[_Cluster]:
    values = [value.signed for value in switch.operands[1:] if isinstance(value, ir.ConstantInt)]
    ranges: list[_Cluster] = []
    for value, target in sorted(zip(values, switch.blocks[1:], strict=True), key=lambda case: case[0]):
        if ranges and ranges[-1].high == value - 1 and ranges[-1].targets == (target,):
            ranges[-1] = ranges[-1]._replace(high=value)
        else:
            ranges.append(_Cluster(value, value, (target,)))
    return ranges


def _with_tables(ranges: list[_Cluster], default: ir.Block, density: float) -> list[_Cluster]:
    """Turn each longest run of ranges that is dense enough into a table."""
    clusters, start = [], 0
    while start < len(ranges):
        low, end, covered = ranges[start].low, start, 0
        while end < len(ranges):
            covered += ranges[end].high - ranges[end].low + 1
            if covered < density * (ranges[end].high - low + 1):
                break
            end += 1
        if end - start < _SHORTEST_TABLE:
            clusters.append(ranges[start])
            start += 1
            continue
        table = [default] * (ranges[end - 1].high - low + 1)
        for each in ranges[start:end]:
            table[each.low - low : each.high - low + 1] = each.targets * (each.high - each.low + 1)
        clusters.append(_Cluster(low, ranges[end - 1].high, tuple(table)))
        start = end
    return clusters


class _Tree:
    def __init__(self, context: Context, block: ir.Block, following: ir.Block | None) -> None:
        switch = block.instructions.pop()
        self._following = following
        self.blocks = [block]
        self._span, self._value, self._default = switch.span, switch.operands[0], switch.blocks[0]
        clusters = _ranges(switch)
        attributes = context.function.attributes
        if context.subtarget.ptx >= 60 and attributes.get("no-jump-tables") != "true":  # brx.idx
            is_small = "optsize" in attributes or "minsize" in attributes
            density = _LEAST_DENSITY_FOR_SIZE if is_small else _LEAST_DENSITY
            clusters = _with_tables(clusters, self._default, density)
        if len(clusters) > _MOST_CLUSTERS:
            raise error(f"this switch needs more than the limit of {_MOST_CLUSTERS:,} compares", switch.span)
        self._search(clusters, balanced=context.options.opt_level > 0)
        self._repair_phis(block, switch)

    def _add(self, opcode: str, type: ir.Type, *operands: ir.Value) -> ir.Instruction:
        instruction = ir.Instruction(opcode, type, list(operands), self._span)
        instruction.block = self.blocks[-1]
        instruction.block.instructions.append(instruction)
        return instruction

    def _constant(self, value: int) -> ir.Value:
        return ir.ConstantInt(self._value.type, value)

    def _branch(self, predicate: str, value: ir.Value, bound: int, yes: ir.Block, no: ir.Block) -> None:
        compare = self._add("icmp", ir.I1, value, self._constant(bound))
        compare.predicate = predicate
        self._add("br", ir.VOID, compare).blocks = [yes, no]

    def _new_block(self) -> ir.Block:
        return ir.Block(self.blocks[0].name, self._span)

    def _search(self, clusters: list[_Cluster], balanced: bool) -> None:
        """End the last block with the tests for these clusters."""
        if not clusters:
            self._add("br", ir.VOID).blocks = [self._default]
        elif balanced and len(clusters) > _LONGEST_CHAIN:
            middle, below, above = len(clusters) // 2, self._new_block(), self._new_block()
            self._branch("slt", self._value, clusters[middle].low, below, above)
            for block, half in ((below, clusters[:middle]), (above, clusters[middle:])):
                self.blocks.append(block)
                self._search(half, balanced)
        else:
            for at, cluster in enumerate(clusters):
                if balanced and cluster.targets == (self._following,):  # Tested last, it falls through.
                    clusters[at], clusters[-1] = clusters[-1], cluster
                    break
            for cluster in clusters[:-1]:
                following = self._new_block()
                self._test(cluster, following)
                self.blocks.append(following)
            self._test(clusters[-1], self._default)

    def _test(self, cluster: _Cluster, otherwise: ir.Block) -> None:
        low, high, targets = cluster
        if low == high:
            self._branch("eq", self._value, low, targets[0], otherwise)
            return
        if len(targets) == 1 and low == -1 << self._value.type.bits - 1:
            self._branch("sle", self._value, high, targets[0], otherwise)
            return
        index = self._add("sub", self._value.type, self._value, self._constant(low))
        if len(targets) == 1:
            self._branch("ule", index, high - low, targets[0], otherwise)
            return
        bits, table = index.type.bits, self._new_block()
        word = self._add("trunc" if bits > 32 else "zext", ir.I32, index)
        self._branch("ugt", index, high - low, otherwise, table)
        self.blocks.append(table)
        self._add("jump_table", ir.VOID, word).blocks = list(targets)

    def _repair_phis(self, original: ir.Block, switch: ir.Instruction) -> None:
        sources: dict[ir.Block, list[ir.Block]] = {target: [] for target in switch.blocks}
        for block in self.blocks:
            for successor in dict.fromkeys(block.successors):
                sources.get(successor, []).append(block)
        for target, blocks in sources.items():
            for phi in target.phis():
                incoming = dict(zip(phi.blocks, phi.operands, strict=True))
                incoming |= dict.fromkeys(blocks, incoming.pop(original))
                phi.blocks, phi.operands = list(incoming), list(incoming.values())
