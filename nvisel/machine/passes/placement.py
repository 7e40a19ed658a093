"""Block placement: blocks are ordered so that the likeliest edges fall through and loops stay together.

Blocks are gathered into chains, innermost loops first, and the entry's chain ends up as the layout.
Every block is placed exactly once and keeps its number. Jumps are put back afterwards.
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count

from nvisel.machine.passes.flow import Flow, Loop
from nvisel.machine.passes.probability import block_frequencies, rounded
from nvisel.machinecode import MachineBlock, MachineFunction

_HOT = 4
"""An edge may fall into a block ahead of its other predecessors if it is this many times hotter."""
_MOST_PREDECESSORS = 1000

_Region = dict[MachineBlock, None]


def place_blocks(machine: MachineFunction) -> None:
    if len(machine.blocks) < 3:
        return
    placer = _Placer(Flow(machine.blocks))
    for loop in reversed(placer.flow.loops):
        placer.place_loop(loop)
    machine.blocks = placer.grow(machine.blocks[0], dict.fromkeys(machine.blocks)).blocks


class _Chain:
    __slots__ = ("blocks", "waiting")

    def __init__(self, block: MachineBlock) -> None:
        self.blocks = [block]
        self.waiting = 0
        """The edges into it from blocks of the region that are not placed yet."""


class _Placer:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.frequency = block_frequencies(flow)
        self.chain_of = {block: _Chain(block) for block in flow.blocks}
        self.promised: dict[MachineBlock, MachineBlock] = {}
        """Edges that must fall through, because a latch was put at the top of its loop for them."""

    def heat(self, source: MachineBlock, target: MachineBlock) -> float:
        return rounded(self.frequency[source] * source.weights.get(target, 0.0))

    def is_head(self, block: MachineBlock) -> bool:
        return self.chain_of[block].blocks[0] is block

    def is_tail(self, block: MachineBlock) -> bool:
        return self.chain_of[block].blocks[-1] is block

    def grow(self, top: MachineBlock, region: _Region) -> _Chain:
        """Append all the chains of a region to that of `top`."""
        chain_of, chain = self.chain_of, self.chain_of[top]
        ready: list[tuple[float, int, MachineBlock]] = []
        arrival = count()

        def release(other: _Chain) -> None:
            heappush(ready, (-self.frequency[other.blocks[0]], next(arrival), other.blocks[0]))

        def leave(placed: _Chain) -> None:
            for block in placed.blocks:
                for successor in block.successors:
                    other = chain_of[successor]
                    if successor in region and other is not placed and other.waiting:
                        other.waiting -= 1
                        if not other.waiting:
                            release(other)

        for other in dict.fromkeys(chain_of[block] for block in region):
            sources = [source for block in other.blocks for source in self.flow.predecessors[block]]
            other.waiting = sum(source in region and chain_of[source] is not other for source in sources)
            if not other.waiting:
                release(other)
        chain.waiting = 0
        leave(chain)
        unplaced = (block for block in region if chain_of[block] is not chain)
        while True:
            best = self._best_successor(chain, region)
            while ready and (best is None or chain_of[best] is chain):
                best = heappop(ready)[2]
            if best is None or chain_of[best] is chain:
                best = next(unplaced, None)
            if best is None:
                return chain
            other = chain_of[best]
            other.waiting = 0
            leave(other)
            chain.blocks += other.blocks
            chain_of.update(dict.fromkeys(other.blocks, chain))

    def _best_successor(self, chain: _Chain, region: _Region) -> MachineBlock | None:
        block = chain.blocks[-1]
        free = [
            s for s in block.successors if s in region and self.chain_of[s] is not chain and self.is_head(s)
        ]
        if (promised := self.promised.pop(block, None)) in free:
            return promised
        free = [each for each in free if not self._has_better_predecessor(block, each, region)]
        return max(free, key=lambda each: rounded(block.weights[each]), default=None)

    def _has_better_predecessor(self, block: MachineBlock, target: MachineBlock, region: _Region) -> bool:
        rivals, chains = self.flow.predecessors[target], (self.chain_of[block], self.chain_of[target])
        if not chains[1].waiting or len(rivals) > _MOST_PREDECESSORS:
            return False
        return any(
            self.heat(rival, target) * _HOT >= self.heat(block, target)
            for rival in rivals
            if rival in region and self.chain_of[rival] not in chains and self.is_tail(rival)
        )

    def place_loop(self, loop: Loop) -> None:
        region = dict.fromkeys(sorted(loop.blocks, key=lambda block: block.number))
        top = loop.header
        while (latch := self._better_top(top, loop)) and latch not in self.promised:
            self.promised[latch], top = top, latch
        way_out = self._best_exit(loop) if top is loop.header else None
        chain = self.grow(top, region)
        if way_out and self._should_rotate(chain.blocks, *way_out, loop):
            cut = chain.blocks.index(way_out[0]) + 1
            chain.blocks = chain.blocks[cut:] + chain.blocks[:cut]

    def _falls_in(self, top: MachineBlock, loop: Loop) -> float:
        """How often control could fall into a loop's top from outside."""
        return max(
            (
                self.heat(source, top)
                for source in self.flow.predecessors[top]
                if source not in loop.blocks and self.is_tail(source)
                if not any(
                    chance > source.weights[top] and each not in loop.blocks and self.is_head(each)
                    for each, chance in source.weights.items()
                )
            ),
            default=0.0,
        )

    def _better_top(self, top: MachineBlock, loop: Loop) -> MachineBlock | None:
        """A block that is worth putting above `top`, so that it falls into it instead of jumping back."""
        predecessors = self.flow.predecessors
        if not self.is_head(top):
            return None
        best, most = None, 0.0
        for latch in predecessors[top]:
            if latch not in loop.blocks or latch is loop.header or len(latch.successors) > 2:
                continue
            feeder, *others = predecessors[latch]
            if not others and len(feeder.successors) == 2 and top in feeder.successors:
                continue
            gain = self._gain_at_top(latch, top, loop)
            if gain > most or (gain == most > 0 and latch.number + 1 == top.number):
                best, most = latch, gain
        while best and len(predecessors[best]) == 1:
            (feeder,) = predecessors[best]
            if len(feeder.successors) != 1 or feeder is loop.header:
                break
            best = feeder
        return best

    def _gain_at_top(self, latch: MachineBlock, top: MachineBlock, loop: Loop) -> float:
        """The fall-throughs won by moving a latch above the top, less those lost."""
        gain = self.heat(latch, top) - self._falls_in(top, loop)
        gain -= sum(self.heat(latch, each) for each in latch.successors if each is not top)
        feeders = [
            each for each in self.flow.predecessors[latch] if each in loop.blocks and self.is_tail(each)
        ]
        if feeder := max(feeders, key=lambda each: self.heat(each, latch), default=None):
            alternatives = [
                self.heat(feeder, each)
                for each in feeder.successors
                if each is not latch and each in loop.blocks and each not in self.promised
                if self.is_head(each) and self.chain_of[each] is not self.chain_of[feeder]
            ]
            gain += min(max(alternatives, default=0.0) - self.heat(feeder, latch), 0.0)
        return round(gain / (self.frequency[loop.header] or 1.0), 7)

    def _best_exit(self, loop: Loop) -> tuple[MachineBlock, float] | None:
        """The exiting block that should end the loop's layout, and how often it leaves the loop."""
        best: tuple[MachineBlock, float] | None = None
        into_outer_loop = set()
        for block in loop.blocks:
            targets = [each for each in block.successors if self.chain_of[each] is not self.chain_of[block]]
            if not self.is_tail(block):
                continue
            stays = any(each in loop.blocks for each in targets)
            for target in (each for each in targets if each not in loop.blocks):
                outer, heat = self.flow.loop_of.get(target), self.heat(block, target)
                if outer and loop.header in outer.blocks:
                    into_outer_loop.add(block)
                is_next = target.number == block.number + 1
                if stays and (not best or outer or heat > best[1] or (is_next and heat == best[1])):
                    best = block, heat
        return best if best and (not into_outer_loop or best[0] in into_outer_loop) else None

    def _should_rotate(
        self, blocks: list[MachineBlock], exiting: MachineBlock, heat: float, loop: Loop
    ) -> bool:
        top, bottom = blocks[0], blocks[-1]
        if bottom is exiting or top is self.flow.blocks[0]:
            return False
        falls_in = self._falls_in(top, loop)
        if not falls_in:
            return True
        falls_out = any(each not in loop.blocks and self.is_head(each) for each in bottom.successors)
        if falls_in >= heat or falls_out:
            return False
        return blocks[blocks.index(exiting) + 1] not in exiting.successors or top in bottom.successors
