"""The free functions and constants of LLVM and the standard library that any snippet may use."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.cpp.arithmetic import (
    FLOAT,
    INT,
    INT64,
    TYPES,
    UINT64,
    UNSIGNED,
    Symbol,
    binary,
    integer,
    truth,
    type_of,
    unary,
)
from nvisel.cpp.numbers import (
    SEMANTICS,
    Alignment,
    APFloat,
    APInt,
    ValueType,
    bit_count,
    checked_apint,
    is_mask,
    is_shifted_mask,
    trailing_zeros,
)
from nvisel.cpp.storage import UNKNOWN, Methods, Optional, Scope, elements, value_of
from nvisel.semantics import spaces
from nvisel.semantics.formats import F32, F64
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits, signed, unsigned

_ADDRESS_SPACES = {
    **{name.upper(): number for number, name in spaces.NAMES.items()},
    "TENSOR": spaces.TENSOR,
    "ENTRY_PARAM": spaces.PARAM,
}
_ENUMERATIONS = {
    "AtomicOrdering": "NotAtomic Unordered Monotonic _ Acquire Release AcquireRelease SequentiallyConsistent",
    "CodeGenOptLevel": "None Less Default Aggressive",
    "nvvm::TMAReductionOp": "ADD MIN MAX INC DEC AND OR XOR",
    "nvvm::CTAGroupKind": "CG_NONE CG_1 CG_2",
}
"""Those of LLVM's headers, each counted from zero. Where a checkout has the header, that is read instead."""


def _is_int(width: int, value: object) -> bool:
    number: int = INT64(value)
    return signed(number, bit_count(width, least=1)) == number


def _is_unsigned(width: int, value: object) -> bool:
    return not UINT64(value) >> bit_count(width)


def _shifted(fits: Callable[[int, object], bool]) -> Callable[..., bool]:
    return lambda width, shift, value: (
        fits(bit_count(width) + bit_count(shift), value) and not integer(value) % (1 << shift)
    )


def _counting(count: Callable[[int, int], int]) -> Callable[..., int]:
    """A function of the bits of a number, at the width of its own type or of the template's."""

    def call(*arguments: Any) -> int:
        *named, value = arguments
        ctype = TYPES[named[0]] if named else type_of(value)
        if ctype is None:
            raise TypeError
        return count(unsigned(integer(value), ctype.width), ctype.width)

    return call


def _extreme(symbol: str) -> Callable[..., object]:
    """`std::min` and `std::max`, of two values or of a list."""

    def call(*arguments: Any) -> object:
        convert = TYPES[arguments[0]] if type(arguments[0]) is str else None
        values = arguments[1:] if convert else arguments
        if len(values) > 2:
            raise TypeError
        values = _items(values[0]) if len(values) == 1 else values
        best, *rest = map(convert, values) if convert else values
        for each in rest:
            best = each if binary(symbol, each, best) else best
        return best

    return call


def _items(items: object) -> tuple[Any, ...]:
    return tuple(map(value_of, elements(items)))


def _range(*arguments: Any) -> tuple[object, ...]:
    """`seq`, from zero unless it is given two bounds."""
    bounds = [each for each in arguments if type(each) is not str]
    ctype = TYPES[arguments[0]] if type(arguments[0]) is str else type_of(bounds[-1])
    if ctype is None or len(numbers := range(*bounds)) > 1 << 16:
        raise TypeError
    return tuple(map(ctype, numbers))


def _is_one_of(*codes: str) -> Callable[[str], bool]:
    return lambda code: any(binary("==", code, Symbol(f"ISD::{each}")) for each in codes)


def _float(value: Any) -> APFloat:
    if isinstance(value, APFloat):
        return value
    if not isinstance(value, float):
        raise TypeError
    format = F32 if type_of(value) is FLOAT else F64
    return APFloat(format.name, format.encode(value))


NAMES: dict[str, object] = {
    "true": True,
    "false": False,
    "nullptr": None,
    "std::nullopt": Optional(),
    "std::string": str.__str__,
    "StringRef": str.__str__,
    **TYPES,
    **{
        f"{name[:-2].upper()}_MAX": each.promoted(each.greatest)
        for name, each in TYPES.items()
        if "_" in name
    },
    **{f"INT{width}_MIN": (INT if width < 64 else INT64)(-(2 ** (width - 1))) for width in (8, 16, 32, 64)},
    **dict.fromkeys(_ENUMERATIONS, INT),
    **{f"{kind}::{name}": n for kind, names in _ENUMERATIONS.items() for n, name in enumerate(names.split())},
    **{f"ADDRESS_SPACE_{name}": number for name, number in _ADDRESS_SPACES.items()},
    **{f"NVPTXAS::ADDRESS_SPACE_{name}": number for name, number in _ADDRESS_SPACES.items()},
    **{f"NVPTX::AddressSpace::{name.title().replace('_', '')}": n for name, n in _ADDRESS_SPACES.items()},
    **{f"APFloat::{name}": partial(Symbol, f"APFloat::{name}") for name in SEMANTICS.values()},
    "nvvm::TensormapElemType::B4x16": 13,
    "nvvm::TensormapSwizzleMode::SWIZZLE_96B": 4,
    "MVT::Other": ValueType(CHAIN),
    "MVT::Glue": ValueType(GLUE),
    "MVT::getIntegerVT": lambda width: ValueType(f"i{bit_count(width)}"),
    "APFloat": _float,
    "APInt": checked_apint,
    "Align": Alignment,
    "APInt::getZero": lambda width: APInt(width, 0),
    "APInt::getAllOnes": lambda width: APInt(width, -1),
    "APInt::getSignMask": lambda width: APInt(width, 1 << bit_count(width) >> 1),
    "APInt::getOneBitSet": lambda width, bit: APInt(width, 1 << bit_count(bit, width - 1)),
    "APInt::getLowBitsSet": lambda width, count: APInt(width, (1 << bit_count(count, width)) - 1),
    "APInt::getHighBitsSet": lambda width, count: APInt(width, -1 << (bit_count(width) - bit_count(count))),
    "isInt": _is_int,
    "isIntN": _is_int,
    "isUInt": _is_unsigned,
    "isUIntN": _is_unsigned,
    "isShiftedInt": _shifted(_is_int),
    "isShiftedUInt": _shifted(_is_unsigned),
    "SignExtend32": lambda width, value: signed(integer(value), bit_count(width, 32, 1)),
    "SignExtend64": lambda width, value: INT64(signed(integer(value), bit_count(width, 64, 1))),
    "maskTrailingOnes": lambda kind, count: TYPES[kind]((1 << bit_count(count)) - 1),
    "isPowerOf2_32": lambda value: UNSIGNED(value).bit_count() == 1,
    "isPowerOf2_64": lambda value: UINT64(value).bit_count() == 1,
    "has_single_bit": _counting(lambda value, width: value.bit_count() == 1),
    "isMask_32": lambda value: is_mask(UNSIGNED(value)),
    "isMask_64": lambda value: is_mask(UINT64(value)),
    "isShiftedMask_32": lambda value: is_shifted_mask(UNSIGNED(value)),
    "isShiftedMask_64": lambda value: is_shifted_mask(UINT64(value)),
    "Log2_32": lambda value: UNSIGNED(UNSIGNED(value).bit_length() - 1),
    "Log2_64": lambda value: UNSIGNED(UINT64(value).bit_length() - 1),
    "Lo_32": UNSIGNED,
    "Hi_32": lambda value: UNSIGNED(UINT64(value) >> 32),
    "popcount": _counting(lambda value, width: value.bit_count()),
    "countr_zero": _counting(trailing_zeros),
    "countr_one": _counting(lambda value, width: trailing_zeros(~value, width)),
    "countl_zero": _counting(lambda value, width: width - value.bit_length()),
    "countl_one": _counting(lambda value, width: width - unsigned(~value, width).bit_length()),
    "seq": _range,
    "std::min": _extreme("<"),
    "std::max": _extreme(">"),
    "std::size": lambda items: UINT64(len(elements(items))),
    "std::abs": lambda value: unary("-" if binary("<", value, 0) else "+", value),
    "is_contained": lambda items, wanted: any(binary("==", item, wanted) for item in _items(items)),
    "any_of": lambda items, test: any(truth(test(item)) for item in _items(items)),
    "all_of": lambda items, test: all(truth(test(item)) for item in _items(items)),
    "none_of": lambda items, test: not any(truth(test(item)) for item in _items(items)),
    "isSignedIntSetCC": _is_one_of("SETGT", "SETGE", "SETLT", "SETLE"),
    "isUnsignedIntSetCC": _is_one_of("SETUGT", "SETUGE", "SETULT", "SETULE"),
    "isIntEqualitySetCC": _is_one_of("SETEQ", "SETNE"),
}
_SEQUENCE_METHODS: Methods = {
    "empty": lambda items: not items,
    "size": lambda items: UINT64(len(items)),
    "front": lambda items: items[0],
    "back": lambda items: items[-1],
}
_STRING_METHODS: Methods = {
    "empty": lambda text: not text,
    "size": lambda text: UINT64(len(text)),
    "str": str,
    "contains": str.__contains__,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
}


class Library(Scope):
    """Its own names, and then those that are everywhere."""

    def lookup(self, name: str) -> object:
        found = self.names.get(name, UNKNOWN)
        if found is UNKNOWN:
            found = NAMES.get(name.removeprefix("ISD::") if name.endswith("SetCC") else name, UNKNOWN)
        if found is UNKNOWN and name.startswith("MVT::") and _is_value_type(name[5:]):
            return ValueType(name[5:])
        return found

    def methods(self, receiver: object) -> Methods:
        if type(receiver) is tuple:
            return _SEQUENCE_METHODS
        return _STRING_METHODS if type(receiver) is str else super().methods(receiver)


def _is_value_type(name: str) -> bool:
    element = name.removeprefix("v").lstrip("0123456789")
    return len(name) < 12 and element.lstrip("ibf").isdigit() and bits(name) > 0
