"""A switch's cases in; clusters out, each of which one range check, jump table or set of bit tests serves."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Literal, NamedTuple

from nvisel import ir

_SHORTEST_TABLE = 4
_TABLE_ENDS_TRIED = 64
"""LLVM tries every end for a table. Trying the furthest few keeps a huge switch linear."""
_COMPARES_SAVED_BY_BITS = {1: 3, 2: 5, 3: 6}
"""By the number of targets: how many compares bit tests must replace."""


class Cluster(NamedTuple):
    low: int
    high: int
    weight: float
    """How likely the value is to be one of its cases."""
    target: ir.Block
    kind: Literal["range", "table", "bits"] = "range"
    parts: tuple["Cluster", ...] = ()
    """The ranges that a table or bit tests stand for. `target` is then only the first one's."""


def ranges_of(cases: Iterable[tuple[int, ir.Block, float]]) -> list[Cluster]:
    """Neighbouring values with one target are one range."""
    ranges: list[Cluster] = []
    for value, target, weight in sorted(cases, key=lambda case: case[0]):
        if ranges and ranges[-1].high == value - 1 and ranges[-1].target is target:
            ranges[-1] = ranges[-1]._replace(high=value, weight=ranges[-1].weight + weight)
        else:
            ranges.append(Cluster(value, value, weight, target))
    return ranges


def _joined(parts: list[Cluster], kind: Literal["table", "bits"]) -> Cluster:
    weight = sum([each.weight for each in parts])
    return Cluster(parts[0].low, parts[-1].high, weight, parts[0].target, kind, tuple(parts))


def _suit_bit_tests(parts: list[Cluster], word: int) -> bool:
    if len(parts) < 2 or parts[-1].high - parts[0].low >= word:
        return False
    needed = _COMPARES_SAVED_BY_BITS.get(len({each.target for each in parts}))
    return needed is not None and sum([1 + (each.low != each.high) for each in parts]) >= needed


def _fewest_runs(
    clusters: list[Cluster], ends: Callable[[int], Iterable[int]], score: Callable[[int], int]
) -> list[list[Cluster]]:
    """Partition the clusters into the fewest runs, with ties broken by the `score` of their lengths.

    A run that starts at `at` may stop at any of `ends(at)`.
    """
    best = [(0, 0, 0)] * (len(clusters) + 1)  # From each place on: the runs, their cost, the first one's end.
    for at in reversed(range(len(clusters))):
        ways = [(best[end][0] + 1, best[end][1] - score(end - at), end) for end in (at + 1, *ends(at))]
        best[at] = min(ways, key=lambda way: way[:2])
    runs, at = [], 0
    while at < len(clusters):
        runs.append(clusters[at : best[at][2]])
        at = best[at][2]
    return runs


def with_tables(ranges: list[Cluster], percent: int, word: int, searches: bool) -> list[Cluster]:
    """Join runs that are at least `percent` dense into jump tables; without `searches`, all or none."""
    highs = [each.high for each in ranges]
    covered = list(accumulate([each.high - each.low + 1 for each in ranges], initial=0))

    def is_dense(at: int, end: int) -> bool:
        return 100 * (covered[end] - covered[at]) >= percent * (highs[end - 1] - ranges[at].low + 1)

    def ends(at: int) -> list[int]:
        end = len(ranges)
        while end > at + 1 and not is_dense(at, end):
            end = bisect_right(highs, ranges[at].low - 1 + 100 * (covered[end] - covered[at]) // percent)
        return [each for each in range(end, max(at + 1, end - _TABLE_ENDS_TRIED), -1) if is_dense(at, each)]

    if len(ranges) < _SHORTEST_TABLE:
        return ranges
    if is_dense(0, len(ranges)):
        runs = [ranges]
    elif searches:
        runs = _fewest_runs(ranges, ends, lambda count: {1: 2, 3: 0}.get(count, 1))
    else:
        return ranges
    clusters: list[Cluster] = []
    for run in runs:
        is_table = len(run) >= _SHORTEST_TABLE and not _suit_bit_tests(run, word)
        clusters += [_joined(run, "table")] if is_table else run
    return clusters


def with_bit_tests(clusters: list[Cluster], word: int) -> list[Cluster]:
    """Join the ranges that lie within one word's worth of values and have few targets."""

    def ends(at: int) -> list[int]:
        found, targets = [], set()
        for end, each in enumerate(clusters[at : at + word], at + 1):
            targets.add(each.target)
            if each.kind != "range" or each.high - clusters[at].low >= word or len(targets) > 3:
                break
            found.append(end)
        return found[::-1]

    runs = _fewest_runs(clusters, ends, lambda count: 0)
    return [each for run in runs for each in ([_joined(run, "bits")] if _suit_bit_tests(run, word) else run)]
