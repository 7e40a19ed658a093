"""Sets of value types, and what each constraint of an SDTypeProfile leaves of them.

None is a type about which nothing is known yet. `iPTR` stands for one scalar integer of unknown width.
A relation takes two sets and returns the parts of both that can satisfy it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from nvisel.diagnostics import listed
from nvisel.semantics import valuetypes
from nvisel.semantics.valuetypes import POINTER, bits, is_float, is_vector, lanes, scalar, scalar_bits

Types = frozenset[str]
Relation = Callable[[Types, Types], tuple[Types, Types]]


@cache
def only(vt: str) -> Types:
    return frozenset({vt})


def is_integer(vt: str) -> bool:
    return vt == POINTER or valuetypes.is_integer(vt)


def is_scalar(vt: str) -> bool:
    return not is_vector(vt)


@cache
def those(types: Types, test: Callable[[str], bool]) -> Types:
    return frozenset(filter(test, types))


@cache
def expand(vt: str, legal: Types) -> Types:
    """What a type stands for: itself, or if it is overloaded, the fitting types that have registers."""
    if vt == "Any":
        return legal
    if vt == "pAny":
        return only(POINTER)
    test = {"iAny": is_integer, "fAny": is_float, "vAny": is_vector}.get(vt)
    return those(legal, test) if test else only(vt)


@cache
def intersect(first: Types, second: Types) -> Types:
    common = first & second
    if (POINTER in first) != (POINTER in second):
        plain = second if POINTER in first else first
        integers = those(those(plain - common, is_integer), is_scalar)
        common |= integers if len(integers) < 2 else only(POINTER)
    return first if common == first else common


def show(types: Types) -> str:
    names = sorted(types, key=lambda vt: (is_vector(vt), is_float(vt), bits(vt), vt))
    if len(names) > 6:
        return f"one of {', '.join(names[:5])} and {len(names) - 5} more"
    return listed(names, "or") or "no type that has registers"


def _related(test: Callable[[str, str], bool]) -> Relation:
    @cache
    def relation(first: Types, second: Types) -> tuple[Types, Types]:
        pairs = [(left, right) for left in first for right in second if test(left, right)]
        return frozenset(left for left, _ in pairs), frozenset(right for _, right in pairs)

    return relation


def _is_smaller(small: str, big: str) -> bool:
    if not ((is_integer(small) and is_integer(big)) or (is_float(small) and is_float(big))):
        return False
    if is_vector(small) != is_vector(big):
        return False
    return POINTER in (small, big) or (scalar_bits(small), bits(small)) < (scalar_bits(big), bits(big))


smaller = _related(_is_smaller)
element_of = _related(lambda element, vector: is_vector(vector) and scalar(vector) == element)
subvector_of = _related(
    lambda part, whole: is_vector(part) and scalar(part) == scalar(whole) and lanes(part) < lanes(whole)
)
same_lanes = _related(lambda left, right: (is_vector(left), lanes(left)) == (is_vector(right), lanes(right)))
same_size = _related(lambda left, right: POINTER in (left, right) or bits(left) == bits(right))
