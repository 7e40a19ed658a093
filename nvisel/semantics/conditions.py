"""Condition codes, such as SETULT. Each is a bit set of the outcomes for which it is true."""

from __future__ import annotations

EQUAL, GREATER, LESS, UNORDERED = 1, 2, 4, 8
ORDERED = EQUAL | GREATER | LESS
_IGNORES_NAN = 16

_RELATIONS = ("EQ", "GT", "GE", "LT", "LE", "NE")
_NAMES = (
    *("SETFALSE", *(f"SETO{relation}" for relation in _RELATIONS), "SETO"),
    *("SETUO", *(f"SETU{relation}" for relation in _RELATIONS), "SETTRUE"),
    *("SETFALSE2", *(f"SET{relation}" for relation in _RELATIONS), "SETTRUE2"),
)
OUTCOMES = {name: number for number, name in enumerate(_NAMES)}

SIGNED = frozenset({"SETGT", "SETGE", "SETLT", "SETLE"})
UNSIGNED = frozenset({"SETUGT", "SETUGE", "SETULT", "SETULE"})
EQUALITY = frozenset({"SETEQ", "SETNE"})


def from_icmp(predicate: str) -> str:
    return "SET" + predicate.removeprefix("s").upper()


def from_fcmp(predicate: str) -> str:
    return {"ord": "SETO", "uno": "SETUO"}.get(predicate) or "SET" + predicate.upper()


def swapped(code: str) -> str:
    """The code that gives the same answer with the operands exchanged."""
    number = OUTCOMES[code]
    return _NAMES[number & ~(GREATER | LESS) | (number & GREATER) << 1 | (number & LESS) >> 1]


def inverse(code: str, of_integers: bool) -> str:
    number = OUTCOMES[code]
    return _NAMES[number ^ (ORDERED if of_integers or number & _IGNORES_NAN else ORDERED | UNORDERED)]


def joined(code: str, other: str, needs_both: bool, of_integers: bool) -> str | None:
    """The code for the `and` (if `needs_both`) or `or` of two comparisons of the same operands, if any."""
    first, second = OUTCOMES[code], OUTCOMES[other]
    number = first & second if needs_both else first | second
    if not of_integers:
        return None if (first | second) & _IGNORES_NAN else _NAMES[number]
    if {code, other} & SIGNED and {code, other} & UNSIGNED:
        return None
    plain = _NAMES[_IGNORES_NAN | number & ORDERED]
    return as_unsigned(plain) if {code, other} & UNSIGNED else plain


def without_nan(code: str) -> str:
    """The plainer code that serves when neither operand is a NaN."""
    relation = OUTCOMES[code] & ORDERED
    return code if relation in (0, ORDERED) else _NAMES[_IGNORES_NAN | relation]


def as_unsigned(code: str) -> str:
    return "SETU" + code[3:] if code in SIGNED else code


def holds(code: str, left: float, right: float) -> bool:
    outcome = EQUAL if left == right else GREATER if left > right else LESS if left < right else UNORDERED
    return bool(OUTCOMES[code] & outcome)
