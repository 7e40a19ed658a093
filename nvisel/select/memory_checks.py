"""The checks that a PatFrag states as fields, such as `MemoryVT` or `IsSignExtLoad`, rather than in C++."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from nvisel.dag.node import Memory, Value
from nvisel.semantics.orderings import ACQUIRING, ORDERINGS, RELEASING
from nvisel.semantics.valuetypes import scalar


def _is_truncating(node: Value) -> bool:
    return bool(node.memory.type != node.operands[1].type)


def _is_ordered(orderings: Container[str]) -> Callable[[Value], bool]:
    return lambda node: node.memory.ordering in orderings


_PROPERTIES: dict[str, Callable[[Value], bool]] = {
    "IsUnindexed": lambda n: True,
    "IsNonExtLoad": lambda n: not n.memory.extension,
    "IsAnyExtLoad": lambda n: n.memory.extension == "any",
    "IsSignExtLoad": lambda n: n.memory.extension == "sign",
    "IsZeroExtLoad": lambda n: n.memory.extension == "zero",
    "IsTruncStore": _is_truncating,
    **{f"IsAtomicOrdering{name}": _is_ordered({ordering}) for ordering, name in ORDERINGS.items()},
    "IsAtomicOrderingAcquireOrStronger": _is_ordered(ACQUIRING),
    "IsAtomicOrderingReleaseOrStronger": _is_ordered(RELEASING),
}
"""Bits that ask for a property when set, and for its absence when clear."""
_SETTINGS: dict[str, Callable[[Memory, Any], bool]] = {
    "MemoryVT": lambda memory, vt: memory.type == vt,
    "ScalarMemoryVT": lambda memory, vt: scalar(memory.type) == vt,
    "AddressSpaces": lambda memory, spaces: memory.address_space in spaces,
    "MinAlignment": lambda memory, least: memory.align >= least,
}
_OF_ANY_NODE: dict[str, Callable[[Value], bool]] = {
    "HasOneUse": lambda n: n.node.has_one_use,
    "HasNoUse": lambda n: not n.node.users,
}


def memory_test(field: str, setting: object) -> Callable[..., bool]:
    def test(value: Value, *_: object) -> bool:
        if field in _OF_ANY_NODE:
            return _OF_ANY_NODE[field](value)
        if not isinstance(value.payload, Memory):
            return False
        if field in _SETTINGS:
            return _SETTINGS[field](value.memory, setting)
        return _PROPERTIES[field](value) == bool(setting)

    return test
