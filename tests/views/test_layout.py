"""What holds for every drawing, on random DAGs."""

import random
from itertools import combinations, pairwise

import pytest

from nvisel.tools.views.layout import Wire, lay_out


def random_dag(seed):
    chance = random.Random(seed)
    sizes = {
        box: (chance.randint(40, 300), chance.choice([37, 54, 65])) for box in range(chance.randint(1, 40))
    }
    wires = [
        Wire(chance.randrange(box), chance.choice([10, 30]), box, 10 * (port + 1))
        for box in range(1, len(sizes))
        for port in range(chance.randint(0, 3))
    ]
    return sizes, wires


@pytest.mark.parametrize("seed", range(20))
def test_boxes_keep_apart_and_wires_keep_out_of_them(seed):
    sizes, wires = random_dag(seed)
    drawing = lay_out(sizes, wires)
    boxes = [(x, y, x + sizes[box][0], y + sizes[box][1]) for box, (x, y) in drawing.corners.items()]

    def overlap(a, b):
        return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    assert min(box[0] for box in boxes) >= 0
    assert max(box[2] for box in boxes) <= drawing.size[0]
    for wire, route in zip(wires, drawing.routes, strict=True):
        (left, top), (to_left, to_top) = drawing.corners[wire.source], drawing.corners[wire.target]
        assert route[0] == (left + wire.source_x, top + sizes[wire.source][1])
        assert route[-1] == (to_left + wire.target_x, to_top)
        for (x, y), (next_x, next_y) in pairwise(route):
            assert y <= next_y
            assert not any(overlap((min(x, next_x), y, max(x, next_x), next_y), box) for box in boxes)


def test_a_tree_is_drawn_without_crossings():
    number = random.Random(1).sample(range(15), 15)
    wires = [Wire(number[at], 15, number[(at - 1) // 2], 20 - 10 * (at % 2)) for at in range(1, 15)]
    routes = lay_out(dict.fromkeys(range(15), (30, 30)), wires).routes
    for a, b in combinations(routes, 2):
        assert a[0][1] != b[0][1] or (a[0][0] < b[0][0]) == (a[-1][0] < b[-1][0])


def test_many_independent_nodes_make_rows_and_not_one_line():
    wires = [Wire(box, 100, 0, box) for box in range(1, 31)]
    width, height = lay_out(dict.fromkeys(range(31), (200, 50)), wires).size
    assert width < height
