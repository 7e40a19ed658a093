"""C++'s arithmetic types and operators, as on a 64-bit host.

Every conversion is a call of an `Arithmetic`, every operator is `binary` or `unary`, and every condition is
`truth`. A Python int, bool or float is C++'s int, bool or double; any other number names its type in `ctype`.
An operation whose behaviour is undefined, or not modelled, raises TypeError, ValueError or ArithmeticError.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from nvisel.semantics.formats import F32, FloatFormat


class Term:
    """An integer whose value is not known. A prover subclasses it to run C++ on a solver's terms.

    It must act as a Python int of any size does. Its comparisons and its truth are Python bools, so that is
    where a prover follows both ways. The result of an operator on it has the `ctype` INT.
    """

    __slots__ = ()
    ctype: Arithmetic

    def typed(self, ctype: Arithmetic) -> Term:
        """The same number, as a value of a type in whose range it lies."""
        raise NotImplementedError

    def __index__(self) -> int:
        """Refuse: a width or an index must be a known number."""
        raise TypeError

    def real(self, format: FloatFormat) -> Overloaded:
        """The float that has these bits."""
        raise TypeError


class Symbol(str):
    """An enumerator whose number is unknown. It can only be compared with others of its enumeration."""

    __slots__ = ()


class Overloaded:
    """A value of a class that gives the operators its own meaning."""

    __slots__ = ()

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        raise TypeError

    def prefixed(self, symbol: str) -> object:
        """`-x`, `~x` or `*x`."""
        raise TypeError

    def truth(self) -> bool:
        raise TypeError

    def converted(self, ctype: Arithmetic) -> object:
        """The value as a float or a double."""
        raise TypeError


class Arithmetic:
    """An integer type or an enumeration. Calling it converts a number to it."""

    def __init__(self, name: str, width: int, is_signed: bool, promoted: Arithmetic | None = None) -> None:
        self.name = name
        self.width = width
        self.promoted = promoted or self
        self.rank = 2 * width + (not is_signed)
        """Of two promoted types, the one with the lower rank is converted to the other."""
        self.least = -is_signed << width - 1
        self.greatest = self.least + (1 << width) - 1
        self._class: Any = int if name == "int" else type(name, (int,), {"__slots__": (), "ctype": self})

    def __call__(self, value: Any = 0) -> Any:
        if isinstance(value, float):
            return self.exactly(int(value))
        if isinstance(value, int) and self.least <= value <= self.greatest:
            return self._class(value)
        return self._holding((integer(value) - self.least & (1 << self.width) - 1) + self.least)

    def exactly(self, value: Any) -> Any:
        """Convert a result whose overflow is undefined behaviour; raise if it does not fit."""
        if not self.least <= value <= self.greatest:
            raise OverflowError
        return self._holding(value)

    def _holding(self, value: Any) -> Any:
        return value.typed(self) if isinstance(value, Term) else self._class(value)


class _Boolean(Arithmetic):
    def __call__(self, value: Any = False) -> bool:
        return truth(value)


class _Floating(Arithmetic):
    def __init__(self, name: str, width: int, narrow: FloatFormat | None = None) -> None:
        super().__init__(name, width, True)
        self.rank += 1000
        self._narrow = narrow
        self._class = type(name, (float,), {"__slots__": (), "ctype": self}) if narrow else float

    def __call__(self, value: Any = 0) -> Any:
        if isinstance(value, Overloaded):
            return value.converted(self)
        if not isinstance(value, int | float):
            raise TypeError
        return self._class(self._narrow.decode(self._narrow.encode(value)) if self._narrow else value)

    exactly = __call__


INT = Arithmetic("int", 32, True)
UNSIGNED = Arithmetic("unsigned", 32, False)
INT64 = Arithmetic("int64_t", 64, True)
UINT64 = Arithmetic("uint64_t", 64, False)
CHAR = Arithmetic("char", 8, True, INT)
BOOL = _Boolean("bool", 1, False, INT)
FLOAT = _Floating("float", 32, F32)
DOUBLE = _Floating("double", 64)
TYPES: dict[str, Arithmetic] = {
    **{each.name: each for each in (INT, UNSIGNED, INT64, UINT64, CHAR, BOOL, FLOAT, DOUBLE)},
    **{f"int{width}_t": Arithmetic(f"int{width}_t", width, True, INT) for width in (8, 16)},
    **{f"uint{width}_t": Arithmetic(f"uint{width}_t", width, False, INT) for width in (8, 16)},
    "int32_t": INT,
    "uint32_t": UNSIGNED,
    "size_t": UINT64,
}
_PLAIN: dict[type, Arithmetic] = {int: INT, bool: BOOL, float: DOUBLE}


def type_of(value: object) -> Arithmetic | None:
    """The arithmetic type of a number or of a variable that holds one; otherwise None."""
    return _PLAIN.get(type(value)) or getattr(value, "ctype", None)


def common_type(left: Arithmetic, right: Arithmetic) -> Arithmetic:
    """The type that C++'s usual arithmetic conversions give two operands."""
    left, right = left.promoted, right.promoted
    return left if left.rank >= right.rank else right


def integer(value: Any) -> int:
    if not isinstance(value, int | Term):
        raise TypeError
    return value  # type: ignore[return-value]


def truth(value: object) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, Overloaded):
        return value.truth()
    if isinstance(value, str | tuple):
        raise TypeError
    return bool(value)


def parse_number(text: str) -> int | float:
    text = text.replace("'", "").lower()
    is_hexadecimal = text.startswith("0x")
    if "." in text or ("p" if is_hexadecimal else "e") in text:
        real = (float.fromhex if is_hexadecimal else float)(text.removesuffix("f"))
        return FLOAT(real) if text.endswith("f") else real
    digits = text.rstrip("ul")
    suffix = text[len(digits) :]
    value = int(digits, 8) if digits.isdigit() and digits[0] == "0" else int(digits, 0)
    for ctype in (INT, UNSIGNED, INT64, UINT64):
        allowed = "u" not in suffix if ctype.least else "u" in suffix or digits[0] == "0"
        if allowed and value <= ctype.greatest and (ctype.width > 32 or "l" not in suffix):
            return ctype(value)  # type: ignore[no-any-return]
    raise ValueError


def divide(left: Any, right: Any) -> Any:
    """C++'s division, which rounds integers towards zero."""
    if isinstance(left, float):
        return left / right
    if right == 0:
        raise ZeroDivisionError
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
    """The enumeration of an enumerator. ISD and NVPTXISD count as one."""
    return name.rpartition("::")[0].replace("NVPTXISD", "ISD")


def _are_equal(left: object, right: object) -> bool:
    if type(left) is Symbol is type(right) and _enumeration(left) == _enumeration(right):
        return left == right
    if type(left) is str is type(right):
        return left == right
    if any(type_of(side) or isinstance(side, str | tuple) for side in (left, right)):
        raise TypeError
    return left is right


def _on_objects(symbol: str, left: Any, right: Any) -> object:
    for side in (left, right):
        if isinstance(side, Overloaded):
            return side.operate(symbol, left, right)
    if symbol in ("==", "!="):
        return _are_equal(left, right) == (symbol == "==")
    if symbol == "+" and type(left) is str is type(right) and len(left) + len(right) < 1 << 16:
        return left + right
    if symbol == "[]" and type(left) is tuple and integer(right) >= 0:
        return left[right]
    raise TypeError


def binary(symbol: str, left: Any, right: Any) -> Any:
    left_type, right_type = type_of(left), type_of(right)
    if left_type is None or right_type is None:
        return _on_objects(symbol, left, right)
    if symbol in ("<<", ">>"):
        if not 0 <= integer(right) < left_type.promoted.width:
            raise ValueError
        return left_type.promoted(left << right if symbol == "<<" else left >> right)
    common = common_type(left_type, right_type)
    if left_type is not right_type:
        left, right = common(left), common(right)
    if symbol in COMPARISONS:
        return COMPARISONS[symbol](left, right)
    return (common.exactly if common.least else common)(OPERATIONS[symbol](left, right))


def unary(symbol: str, value: Any) -> Any:
    if symbol == "!":
        return not truth(value)
    if isinstance(value, Overloaded):
        return value.prefixed(symbol)
    if isinstance(value, float) and symbol != "~":
        return type(value)(-value) if symbol == "-" else value
    return binary("^", value, -1) if symbol == "~" else binary(symbol, 0, value)
