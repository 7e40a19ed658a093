"""Values to test a pattern on: plain ones, which make the clearest refutation; then edges; then any."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from random import Random

from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits, lanes, scalar, unsigned

Chooser = Callable[[str, str], int]
"""Takes an input's name and value type, and gives its bits."""

_PLAIN_ROUNDS, _EDGE_ROUNDS = 24, 200
_ROUNDS = 300


@cache
def _values(vt: str, plain: bool) -> list[int]:
    width = bits(vt)
    if format := FORMATS.get(vt):
        numbers = [format.encode(each) for each in (1.0, 2.0, 3.0, 0.5, 1.5, 2.5, 0.1, 1 / 3, 7.0, 1000.5)]
        edges = [0, 1, format.least_normal - 1, format.least_normal, format.one + 1, format.one - 1]
        edges += [
            format.infinity - 1,
            format.infinity,
            *(format.encode(2.0**each) for each in (-9, 15, 31, 63)),
        ]
        edges.append(format.encode(format.bias + 2))  # As an exponent, it overflows or gives a subnormal.
        both = [
            sign | each for each in (numbers if plain else edges + numbers[:3]) for sign in (0, format.sign)
        ]
        return both if plain else [*both, format.infinity | format.least_normal >> 1]
    near = [1 << each for each in (3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 63) if each < width]
    edges = [0, *(sign * (each + step) for each in near for step in (-1, 0, 1) for sign in (1, -1))]
    return [unsigned(each, width) for each in ([1, 2, 3, 5, 7, 0, -1, -2, -7] if plain else [1, -1, *edges])]


def _chooser(random: Random, round: int, fixed: Mapping[str, int], likely: Sequence[int]) -> Chooser:
    def lane(vt: str) -> int:
        if likely and random.random() < 0.3:
            return unsigned(random.choice(likely), bits(vt))
        if round >= _EDGE_ROUNDS and random.random() < 0.8:
            return random.getrandbits(bits(vt))
        return random.choice(_values(vt, True)[: round + 1] if round < _PLAIN_ROUNDS else _values(vt, False))

    def choose(name: str, vt: str) -> int:
        if name in fixed:
            return fixed[name]
        return sum(lane(scalar(vt)) << bits(scalar(vt)) * at for at in range(lanes(vt)))

    return choose


def choosers(constants: Mapping[str, int], likely: Sequence[int] = ()) -> Iterator[Chooser]:
    """The same for every run. Half of them keep the constants, which are known to pass the predicates."""
    random = Random(0)
    return (_chooser(random, round, {} if round % 2 else constants, likely) for round in range(_ROUNDS))
