"""What a processor's name says, for descriptions that give each processor a feature bit and no number."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SUFFIX_DIGITS = {"": 0, "f": 2, "a": 3}
_FIRST_PTX = {
    **{20: 32, 21: 32, 30: 32, 32: 40, 35: 32, 37: 41, 50: 40, 52: 41, 53: 42, 60: 50, 61: 50, 62: 50},
    **{70: 60, 72: 61, 75: 63, 80: 70, 86: 71, 87: 74, 88: 90, 89: 78, 90: 78},
    **{100: 86, 101: 86, 103: 88, 110: 90, 120: 87, 121: 88},
}
"""The version of the PTX ISA that introduced each processor."""
_FIRST_PTX_OF_SUFFIX = {2: 88, 3: 80}


def newest_named(features: Iterable[str]) -> int:
    """1003 if the greatest of the names is `sm_100a`, and 0 if none is a processor's."""
    names = filter(None, (re.fullmatch(r"sm_(\d{2,3})([af]?)", name) for name in features))
    return max((10 * int(name[1]) + _SUFFIX_DIGITS[name[2]] for name in names), default=0)


def first_ptx(full_sm: int) -> int | None:
    sm, suffix = divmod(full_sm, 10)
    return max(_FIRST_PTX[sm], _FIRST_PTX_OF_SUFFIX.get(suffix, 0)) if sm in _FIRST_PTX else None
