"""C++'s built-in types and operators, with the usual arithmetic conversions.

A plain Python `int` is C++'s `int`. An operation that has no meaning raises TypeError or ValueError.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import Any

from nvisel.semantics.valuetypes import signed


class Unsigned(int):
    __slots__ = ()


class Int64(int):
    __slots__ = ()


class Unsigned64(int):
    __slots__ = ()


class Single(float):
    __slots__ = ()


class Symbol(str):
    """An enumerator whose number is unknown. It can only be compared with others of its enumeration."""

    __slots__ = ()


class Overloaded:
    """A value that gives the operators its own meaning."""

    __slots__ = ()

    def operate(self, symbol: str, left: object, right: object) -> object:
        raise TypeError


def integer(value: object) -> int:
    if not isinstance(value, int):
        raise TypeError
    return value


def _number(value: object) -> float:
    if not isinstance(value, int | float):
        raise TypeError
    return value


def truth(value: object) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, str | tuple | Overloaded):
        raise TypeError
    return bool(value)


def _single(value: object) -> Single:
    return Single(struct.unpack("f", struct.pack("f", _number(value)))[0])


def _wrapping(kind: type[int], width: int, is_signed: bool) -> Callable[[object], int]:
    if is_signed:
        return lambda value: kind(signed(int(_number(value)), width))
    mask = (1 << width) - 1
    return lambda value: kind(int(_number(value)) & mask)


ARITHMETIC_TYPES: dict[str, Callable[[object], Any]] = {
    "bool": truth,
    "int8_t": _wrapping(int, 8, True),
    "uint8_t": _wrapping(int, 8, False),
    "int16_t": _wrapping(int, 16, True),
    "uint16_t": _wrapping(int, 16, False),
    "int32_t": _wrapping(int, 32, True),
    "uint32_t": _wrapping(Unsigned, 32, False),
    "int64_t": _wrapping(Int64, 64, True),
    "uint64_t": _wrapping(Unsigned64, 64, False),
    "size_t": _wrapping(Unsigned64, 64, False),
    "float": _single,
    "double": lambda value: float(_number(value)),
}
_RANKS: dict[type, int] = {bool: 0, int: 0, Unsigned: 1, Int64: 2, Unsigned64: 3, Single: 4, float: 5}
_BY_RANK = [
    ARITHMETIC_TYPES[name] for name in ("int32_t", "uint32_t", "int64_t", "uint64_t", "float", "double")
]


def convert(type_name: str, value: object) -> object:
    """What a variable of this type holds. An enumerator stays one: `unsigned Opcode = N->getOpcode()`."""
    conversion = ARITHMETIC_TYPES.get(type_name)
    if conversion is None or (isinstance(value, str) and "::" in value and type_name != "bool"):
        return value
    return conversion(value)


def convert_like(model: object, value: object) -> object:
    """What a variable that holds `model` holds after an assignment."""
    rank = _RANKS.get(type(model))
    if rank is None:
        return value
    return truth(value) if isinstance(model, bool) else _BY_RANK[rank](value)


def in_common_type(value: object, other: object) -> object:
    rank, other_rank = _RANKS.get(type(value)), _RANKS.get(type(other))
    return value if rank is None or other_rank is None or rank >= other_rank else _BY_RANK[other_rank](value)


def parse_number(text: str) -> int | float:
    text = text.replace("'", "").lower()
    is_hexadecimal = text.startswith("0x")
    if "." in text or ("p" if is_hexadecimal else "e") in text:
        real = (float.fromhex if is_hexadecimal else float)(text.removesuffix("f"))
        return _single(real) if text.endswith("f") else real
    digits = text.rstrip("ul")
    suffix = text[len(digits) :]
    value = int(digits, 8) if digits.isdigit() and digits[0] == "0" else int(digits, 0)
    for kind, width in ((int, 31), (Unsigned, 32), (Int64, 63), (Unsigned64, 64)):
        is_unsigned = width % 2 == 0
        allowed = ("u" in suffix or digits[0] == "0") if is_unsigned else "u" not in suffix
        if allowed and not value >> width and (width > 32 or "l" not in suffix):
            return kind(value)
    raise ValueError


def divide(left: Any, right: Any) -> Any:
    """Towards zero."""
    if isinstance(left, float):
        return left / right
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


def remainder(left: int, right: int) -> Any:
    return integer(left) - divide(left, right) * right


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def _enumeration(name: str) -> str:
    """Generic and target opcodes share one range of numbers."""
    return name.rpartition("::")[0].replace("NVPTXISD", "ISD")


def _are_equal(left: object, right: object) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        if _enumeration(left) != _enumeration(right):
            raise TypeError
        return left == right
    if type(left) in _RANKS or type(right) in _RANKS or isinstance(left, str) or isinstance(right, str):
        raise TypeError
    return left is right


def binary(symbol: str, left: Any, right: Any) -> object:
    left_rank, right_rank = _RANKS.get(type(left)), _RANKS.get(type(right))
    if left_rank is None or right_rank is None:
        for side in (left, right):
            if isinstance(side, Overloaded):
                return side.operate(symbol, left, right)
        if symbol in ("==", "!="):
            return _are_equal(left, right) == (symbol == "==")
        if symbol == "[]" and isinstance(left, tuple) and integer(right) >= 0:
            return left[right]
        raise TypeError
    if symbol in ("<<", ">>"):
        if not 0 <= integer(right) < (32 if left_rank < 2 else 64):
            raise ValueError
        return _BY_RANK[left_rank](left << right if symbol == "<<" else left >> right)
    common = _BY_RANK[max(left_rank, right_rank)]
    if left_rank != right_rank:
        left, right = common(left), common(right)
    if symbol in COMPARISONS:
        return COMPARISONS[symbol](left, right)
    return common(OPERATIONS[symbol](left, right))


def unary(symbol: str, value: Any) -> object:
    if symbol == "!":
        return not truth(value)
    if isinstance(value, float) and symbol == "-":
        return type(value)(-value)
    return binary("^", value, -1) if symbol == "~" else binary(symbol, 0, value)
