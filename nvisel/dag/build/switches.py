"""Rewrites a `switch` as a search tree of compares, jump tables and bit tests, in new blocks after its own.

A jump table is the private terminator `jump_table`: its operand indexes its blocks. Phis are left as they
were: what they receive is settled in the switch's own block.
"""

from __future__ import annotations

from collections.abc import Container

from nvisel import ir
from nvisel.context import Context
from nvisel.dag.build.clusters import Cluster, ranges_of, with_bit_tests, with_tables
from nvisel.diagnostics import error
from nvisel.ir.loops import TRIPS

_LONGEST_CHAIN = 3
_MOST_CLUSTERS = 16_384
_DOMINANT = 0.66
"""A case that is at least this likely is tested before all the others."""
_AS_WRITTEN = frozenset({"as_written"})
"""A branch with this flag is never inverted, and has no jump to the block that follows."""


def _case_weights(switch: ir.Instruction, loop: Container[ir.Block] | None) -> list[float]:
    """The chance of the default and of each case. `loop` has the blocks of the innermost one around it."""
    profile = switch.metadata.get("prof")
    weights: list[float] = (
        [each.value for each in profile.operands if isinstance(each, ir.ConstantInt)] if profile else []
    )
    if len(weights) != len(switch.blocks) or not any(weights):
        weights = [2**-20 if each.terminator.opcode == "unreachable" else 1 for each in switch.blocks]
        pairs = zip(weights, switch.blocks, strict=True)
        weights = [weight / TRIPS if loop and each not in loop else weight for weight, each in pairs]
    total = sum(weights)
    return [weight / total for weight in weights]


class SwitchTree:
    def __init__(
        self,
        context: Context,
        block: ir.Block,
        following: dict[ir.Block, ir.Block],
        loop: Container[ir.Block] | None,
    ) -> None:
        """Lower the block's switch. `following` maps each block to the next, and is updated."""
        default, *weights = _case_weights(block.terminator, loop)  # First, as it may go to its own block.
        switch = block.instructions.pop()
        self.created: list[ir.Block] = []
        self.weights: dict[ir.Block, dict[ir.Block, float]] = {}
        self.passed_on: set[ir.Value] = set()
        """The values that a later block of the tree reads."""
        self._by_kind: dict[str, list[ir.Block]] = {"bits": [], "table": [], "range": []}
        self._following, self._home, self._block = following, block, block
        self._span, self._value, self._default = switch.span, switch.operands[0], switch.blocks[0]
        self._word = context.layout.pointer_bits(0)
        self._optimises = context.options.opt_level > 0
        attributes = context.function.attributes
        self._balances = self._optimises and "minsize" not in attributes

        values = [value.signed for value in switch.operands[1:] if isinstance(value, ir.ConstantInt)]
        clusters = ranges_of(zip(values, switch.blocks[1:], weights, strict=True))
        likeliest = max(clusters, key=lambda each: each.weight, default=None)
        if likeliest and likeliest.weight >= _DOMINANT and self._balances and len(clusters) > 1:
            clusters.remove(likeliest)
            rest = self._insert_after(block)
            self._test_range(likeliest, rest, 1 - likeliest.weight)
            block = rest
        if context.subtarget.ptx >= 60 and attributes.get("no-jump-tables") != "true":  # brx.idx
            percent = 40 if "optsize" in attributes or "minsize" in attributes else 10
            clusters = with_tables(clusters, percent, self._word, self._optimises)
        if self._optimises:
            clusters = with_bit_tests(clusters, self._word)
        if len(clusters) > _MOST_CLUSTERS:
            raise error(f"this switch needs more than the limit of {_MOST_CLUSTERS:,} compares", switch.span)
        self._search(block, clusters, default, None, None)

    @property
    def selection_order(self) -> list[ir.Block]:
        """The new blocks, in the order in which LLVM selects them."""
        return [block for blocks in self._by_kind.values() for block in blocks if block is not self._home]

    def _insert_after(self, block: ir.Block) -> ir.Block:
        new, following = ir.Block(self._home.name, self._span), self._following
        if block in following:
            following[new] = following[block]
        following[block] = new
        self.created.append(new)
        return new

    def _add(self, opcode: str, type: ir.Type, *operands: ir.Value | int) -> ir.Instruction:
        like = next((each.type for each in operands if not isinstance(each, int)), type)
        values = [ir.ConstantInt(like, each) if isinstance(each, int) else each for each in operands]
        for each in values:
            home = self._home if each is self._value else getattr(each, "block", self._block)
            if home is not self._block and not isinstance(each, ir.Constant):
                self.passed_on.add(each)
        instruction = ir.Instruction(opcode, type, values, self._span)
        instruction.block = self._block
        self._block.instructions.append(instruction)
        return instruction

    def _branch(
        self,
        kind: str,
        test: tuple[ir.Value, str, int],
        yes: tuple[ir.Block, float],
        no: tuple[ir.Block, float],
    ) -> None:
        value, predicate, bound = test
        compare = self._add("icmp", ir.I1, value, bound)
        compare.predicate = predicate
        branch = self._add("br", ir.VOID, compare)
        branch.blocks, branch.flags = [yes[0], no[0]], branch.flags if kind == "range" else _AS_WRITTEN
        self.weights[self._block] = dict([yes, no])
        self._by_kind[kind].append(self._block)

    def _resized(self, value: ir.Value, width: int) -> ir.Value:
        return self._add("trunc" if value.type.bits > width else "zext", ir.integer_type(width), value)

    def _search(
        self, block: ir.Block, clusters: list[Cluster], default: float, low: int | None, end: int | None
    ) -> None:
        """End `block` with the tests for these clusters. The value is in `range(low, end)`."""
        self._block = block
        if not clusters:
            self._add("br", ir.VOID).blocks = [self._default]
            self.weights[block] = {self._default: 1.0}
        elif len(clusters) <= _LONGEST_CHAIN or not self._balances:
            self._test_in_turn(block, clusters, default)
        else:
            cut = _balanced_cut(clusters)
            pivot, last, sides, searches = clusters[cut].low, block, [], []
            for half, start, stop in ((clusters[:cut], low, pivot), (clusters[cut:], pivot, end)):
                target = half[0].target
                if len(half) > 1 or (half[0].kind, half[0].low, half[0].high + 1) != ("range", start, stop):
                    target = last = self._insert_after(last)
                    searches.append((target, half, default / 2, start, stop))
                sides.append((target, sum([each.weight for each in half]) + default / 2))
            self._branch("range", (self._value, "slt", pivot), *sides)
            for search in reversed(searches):
                self._search(*search)

    def _test_in_turn(self, block: ir.Block, clusters: list[Cluster], default: float) -> None:
        first, final = clusters[0], clusters[-1]
        if len(clusters) == 2 and block is self._home and first.target is final.target:
            differing = (first.low ^ final.low) & (1 << self._value.type.bits) - 1
            if first.low == first.high and final.low == final.high and differing.bit_count() == 1:
                either = self._add("or", self._value.type, self._value, differing)
                yes = first.target, first.weight + final.weight
                self._branch("bits", (either, "eq", first.low | final.low), yes, (self._default, default))
                return
        if self._optimises:
            clusters = sorted(clusters, key=lambda each: -round(each.weight, 9))
            for at, each in reversed(list(enumerate(clusters[:-1]))):
                if each.weight > clusters[-1].weight + 1e-9:
                    break
                if each.kind == "range" and each.target is self._following.get(
                    block
                ):  # Last, it falls through.
                    clusters[at], clusters[-1] = clusters[-1], each
                    break
        left, last = default + sum([each.weight for each in clusters]), block
        for cluster in clusters:
            left -= cluster.weight
            otherwise = self._default
            if cluster is not clusters[-1]:
                otherwise = last = self._insert_after(last)
            if cluster.kind == "range":
                self._test_range(cluster, otherwise, left)
            else:
                last = (self._jump if cluster.kind == "table" else self._test_bits)(
                    cluster, last, otherwise, left, default
                )
            self._block = otherwise

    def _test_range(self, cluster: Cluster, otherwise: ir.Block, left: float) -> None:
        value, low, high = self._value, cluster.low, cluster.high
        if low == high:
            test = value, "eq", low
        elif low == -1 << value.type.bits - 1:
            test = value, "sle", high
        else:
            test = self._add("sub", value.type, value, low), "ule", high - low
        self._branch("range", test, (cluster.target, cluster.weight), (otherwise, left))

    def _jump(
        self, cluster: Cluster, last: ir.Block, otherwise: ir.Block, left: float, default: float
    ) -> ir.Block:
        """Emit a range check, and a new block after `last` with the jump table. Return that block."""
        table, weights = [self._default] * (cluster.high - cluster.low + 1), dict[ir.Block, float]()
        for low, high, weight, target, *_ in cluster.parts:
            table[low - cluster.low : high - cluster.low + 1] = [target] * (high - low + 1)
            weights[target] = weights.get(target, 0) + weight
        holes = default / 2 if self._default in table else 0
        index = self._add("sub", self._value.type, self._value, cluster.low)
        word, block = self._resized(index, 32), self._insert_after(last)
        test = index, "ugt", cluster.high - cluster.low
        self._branch("table", test, (otherwise, left - holes), (block, cluster.weight + holes))
        self._block = block
        self._add("jump_table", ir.VOID, word).blocks = table
        self.weights[block] = {each: holes if each is self._default else weights[each] for each in table}
        self._by_kind["table"].append(block)
        return block

    def _test_bits(
        self, cluster: Cluster, last: ir.Block, otherwise: ir.Block, left: float, default: float
    ) -> ir.Block:
        """Emit a range check, and a new block after `last` for each target. Return the last."""
        base = 0 if cluster.low > 0 and cluster.high < self._word else cluster.low
        span, tests = cluster.high - base, dict[ir.Block, tuple[int, float]]()
        for low, high, weight, target, *_ in cluster.parts:
            mask, earlier = tests.get(target, (0, 0.0))
            tests[target] = mask | (2 << high - base) - (1 << low - base), earlier + weight
        masks = [mask for mask, _ in tests.values()]
        targets = sorted(
            tests, key=lambda each: (-round(tests[each][1], 9), -tests[each][0].bit_count(), tests[each][0])
        )
        holes, ending = default / 2, otherwise
        if sum(masks).bit_count() == span + 1:  # What fails all other tests belongs to the last target.
            holes, ending = 0, targets.pop()
        blocks = [last := self._insert_after(last) for _ in targets]
        width = self._value.type.bits
        offset = self._add("sub", self._value.type, self._value, base)
        index = self._resized(
            offset, width if width in (16, 32, 64) and not max(masks) >> width else self._word
        )
        remaining = cluster.weight + holes
        self._branch("bits", (offset, "ugt", span), (otherwise, left - holes), (blocks[0], remaining))
        for self._block, target, following in zip(blocks, targets, [*blocks[1:], ending], strict=True):
            mask, weight = tests[target]
            if mask.bit_count() == 1:
                test = index, "eq", mask.bit_length() - 1
            elif mask.bit_count() == span:
                test = index, "ne", (mask ^ (2 << span) - 1).bit_length() - 1
            else:
                test = self._add("and", index.type, self._add("shl", index.type, 1, index), mask), "ne", 0
            remaining -= weight
            self._branch("bits", test, (target, weight), (following, remaining))
        return last


def _balanced_cut(clusters: list[Cluster]) -> int:
    """The index that splits the clusters into two sides of about equal probability, as LLVM picks it."""
    cut, right, step = 1, len(clusters) - 1, 0
    lean = clusters[0].weight - clusters[-1].weight
    while cut < right:
        if lean < -1e-12 or (lean <= 1e-12 and step % 2):
            lean, cut = lean + clusters[cut].weight, cut + 1
        else:
            lean, right = lean - clusters[right - 1].weight, right - 1
        step += 1

    def rank(cluster: Cluster, side: list[Cluster]) -> int:
        key = round(cluster.weight, 9), -cluster.low
        return sum([(round(each.weight, 9), -each.low) > key for each in side])

    while min(cut, len(clusters) - cut) < _LONGEST_CHAIN < max(cut, len(clusters) - cut):
        step = 1 if 2 * cut < len(clusters) else -1
        short, long = (clusters[:cut], clusters[cut:])[::step]
        moved = long[0 if step == 1 else -1]
        if rank(moved, short) > rank(moved, long):
            break
        cut += step
    return cut
