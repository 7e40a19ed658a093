"""Boxes and the wires between them in; a layered drawing out, in which every wire runs downwards.

It is Sugiyama's method. Layers are filled from the root upwards, each to a limited width, which suits a
pane that is taller than it is wide. The wires from one result share a lane through the layers that they
pass. Sweeps of barycentres reduce the crossings, and further sweeps straighten the wires.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from itertools import pairwise

import attrs
import networkx as nx

Point = tuple[float, float]

_LAYER_WIDTH = 470
_BOX_GAP, _LANE_GAP, _LAYER_GAP = 20, 9, 30
_ORDERING_SWEEPS, _STRAIGHTENING_SWEEPS = 10, 9


@attrs.frozen
class Wire:
    """Its ends are measured from the left edges of their boxes."""

    source: int
    source_x: float
    target: int
    target_x: float


@attrs.frozen
class Drawing:
    size: Point
    corners: dict[int, Point]
    routes: list[list[Point]]
    """For each wire, points that are joined in turn by a vertical line and by a curve."""


@attrs.define(eq=False)
class _Item:
    """A box, or a lane's place in one layer."""

    width: float
    height: float
    layer: int
    x: float = 0
    above: list[_Link] = attrs.Factory(list)
    below: list[_Link] = attrs.Factory(list)


@attrs.frozen
class _Link:
    other: _Item
    other_x: float
    own_x: float
    weight: float


def _layers(sizes: Mapping[int, Point], wires: Sequence[Wire]) -> dict[int, int]:
    """Each box as near to its users, or else to its operands, as there is room for."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(sizes)
    graph.add_edges_from((wire.target, wire.source) for wire in wires)
    depth: dict[int, int] = {}
    for index, generation in enumerate(nx.topological_generations(graph.reverse(copy=False))):
        depth |= dict.fromkeys(generation, index)
    limit = max(_LAYER_WIDTH, 100 * len(sizes) ** 0.5)
    heights: dict[int, int] = {}
    filled: dict[int, float] = {}
    # The deepest go first, so that it is a side branch that gives way and the drawing grows no taller.
    for box in nx.lexicographical_topological_sort(graph, lambda each: (-depth[each], -each)):
        height = max([heights[user] + 1 for user in graph.pred[box]], default=0)
        while height in filled and filled[height] + sizes[box][0] > limit:
            height += 1
        heights[box] = height
        filled[height] = filled.get(height, 0) + sizes[box][0] + _BOX_GAP
    # A box with more wires in than out shortens them by rising: so a store stays near the value it stores.
    for box in reversed(heights):
        if len(graph.succ[box]) > len(graph.pred[box]):
            room = limit - sizes[box][0]
            above = range(min([heights[operand] for operand in graph.succ[box]]) - 1, heights[box], -1)
            filled[heights[box]] -= sizes[box][0] + _BOX_GAP
            heights[box] = next((height for height in above if filled[height] <= room), heights[box])
            filled[heights[box]] += sizes[box][0] + _BOX_GAP
    layers = {height: layer for layer, height in enumerate(sorted(set(heights.values()), reverse=True))}
    return {box: layers[height] for box, height in heights.items()}


def _join(upper: _Item, upper_x: float, lower: _Item, lower_x: float) -> None:
    """A bend in a long lane looks worst, so lanes pull hardest."""
    weight = (1, 2, 8)[(not upper.width) + (not lower.width)]
    upper.below.append(_Link(lower, lower_x, upper_x, weight))
    lower.above.append(_Link(upper, upper_x, lower_x, weight))


def _lanes(boxes: Mapping[int, _Item], wires: Sequence[Wire]) -> dict[tuple[int, float], list[_Item]]:
    lanes: dict[tuple[int, float], list[_Item]] = {}
    for wire in wires:
        source, target = boxes[wire.source], boxes[wire.target]
        lane = lanes.setdefault((wire.source, wire.source_x), [source])
        while lane[-1].layer < target.layer - 1:
            lane.append(_Item(0, 0, lane[-1].layer + 1))
            _join(lane[-2], wire.source_x if lane[-2] is source else 0, lane[-1], 0)
        last = lane[target.layer - source.layer - 1]
        _join(last, wire.source_x if last is source else 0, target, wire.target_x)
    return lanes


def _pull(item: _Item, links: Sequence[_Link]) -> tuple[float, float]:
    """Where its links would have its left edge, and how strongly."""
    if not links:
        return item.x, 0.1
    weight = sum([link.weight for link in links])
    return sum([(link.other.x + link.other_x - link.own_x) * link.weight for link in links]) / weight, weight


def _settle(layer: Sequence[_Item], pulls: Mapping[_Item, tuple[float, float]]) -> None:
    """The least-squares places that keep the order and the gaps: neighbours that collide move as one."""
    offsets = [0.0]
    for left, right in pairwise(layer):
        offsets.append(offsets[-1] + left.width + (_BOX_GAP if left.width or right.width else _LANE_GAP))
    runs: list[tuple[float, float, int]] = []
    for item, offset in zip(layer, offsets, strict=True):
        x, weight, count = pulls[item][0] - offset, pulls[item][1], 1
        while runs and runs[-1][0] > x:
            left_x, left_weight, left_count = runs.pop()
            x = (left_x * left_weight + x * weight) / (left_weight + weight)
            weight, count = weight + left_weight, count + left_count
        runs.append((x, weight, count))
    shifts = [x for x, _, count in runs for _ in range(count)]
    for item, offset, shift in zip(layer, offsets, shifts, strict=True):
        item.x = offset + shift


def _crossings(layers: Sequence[Sequence[_Item]]) -> int:
    total = 0
    for layer in layers:
        ends = [(item.x + link.own_x, link.other.x + link.other_x) for item in layer for link in item.below]
        seen: list[float] = []
        for _, lower in sorted(ends):
            total += len(seen) - bisect_right(seen, lower)
            insort(seen, lower)
    return total


def _order(layers: list[list[_Item]]) -> list[list[_Item]]:
    """Sweep up and down, and keep the arrangement with the fewest crossings."""
    tried = []
    for sweep in range(_ORDERING_SWEEPS):
        is_upwards = sweep % 2 == 0
        for layer in reversed(layers) if is_upwards else layers:
            pulls = {item: _pull(item, item.below if is_upwards else item.above) for item in layer}
            layer.sort(key={item: pulls[item][0] + item.width / 2 for item in layer}.__getitem__)
            _settle(layer, pulls)
        tried.append((_crossings(layers), [[(item, item.x) for item in layer] for layer in layers]))
    best = min(tried, key=lambda each: each[0])[1]
    for item, x in [each for layer in best for each in layer]:
        item.x = x
    return [[item for item, _ in layer] for layer in best]


def _straighten(layers: Sequence[Sequence[_Item]]) -> None:
    """A weak pull to the middle keeps a chain, which leaves at the right and enters at the left, upright."""
    middle = _Item(0, 0, 0)
    for sweep in range(_STRAIGHTENING_SWEEPS):
        for layer in layers if sweep % 2 else reversed(layers):
            pulls = {
                item: _pull(
                    item, [*item.above, *item.below, _Link(middle, 0, item.width / 2, item.width / 25)]
                )
                for item in layer
            }
            _settle(layer, pulls)
    left = min([layer[0].x for layer in layers])
    for item in [item for layer in layers for item in layer]:
        item.x -= left


def lay_out(sizes: Mapping[int, Point], wires: Sequence[Wire]) -> Drawing:
    boxes = {box: _Item(*sizes[box], layer) for box, layer in _layers(sizes, wires).items()}
    lanes = _lanes(boxes, wires)
    layers: list[list[_Item]] = [[] for _ in range(max([item.layer for item in boxes.values()]) + 1)]
    for item in [*boxes.values(), *[item for lane in lanes.values() for item in lane[1:]]]:
        layers[item.layer].append(item)
    layers = _order(layers)
    _straighten(layers)

    tops, bottoms, y = [], [], 0.0
    for layer in layers:
        tops.append(y)
        bottoms.append(y + max([item.height for item in layer]))
        slants = [
            abs(item.x + link.own_x - link.other.x - link.other_x) for item in layer for link in item.below
        ]
        y = bottoms[-1] + _LAYER_GAP + min(max(slants, default=0) / 16, _LAYER_GAP)

    def route(wire: Wire) -> list[Point]:
        source, target = boxes[wire.source], boxes[wire.target]
        x = source.x + wire.source_x
        points = [(x, tops[source.layer] + source.height), (x, bottoms[source.layer])]
        for item in lanes[wire.source, wire.source_x][1 : target.layer - source.layer]:
            points += [(item.x, tops[item.layer]), (item.x, bottoms[item.layer])]
        return [*points, (target.x + wire.target_x, tops[target.layer])]

    width = max([layer[-1].x + layer[-1].width for layer in layers])
    corners = {box: (item.x, tops[item.layer]) for box, item in boxes.items()}
    return Drawing((width, bottoms[-1]), corners, [route(wire) for wire in wires])
