"""The free functions and constants of LLVM and the standard library that any snippet may use."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.cpp.arithmetic import (
    ARITHMETIC_TYPES,
    Int64,
    Single,
    Symbol,
    Unsigned,
    binary,
    convert,
    integer,
    truth,
    unary,
)
from nvisel.cpp.compiler import UNKNOWN, Methods, Scope
from nvisel.cpp.numbers import (
    SEMANTICS,
    APFloat,
    APInt,
    ValueType,
    bit_count,
    is_mask,
    is_shifted_mask,
    trailing_zeros,
)
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits, signed

_u32, _u64 = ARITHMETIC_TYPES["uint32_t"], ARITHMETIC_TYPES["uint64_t"]
_ADDRESS_SPACES = {
    "GENERIC": 0,
    "GLOBAL": 1,
    "SHARED": 3,
    "CONST": 4,
    "LOCAL": 5,
    "TENSOR": 6,
    "SHARED_CLUSTER": 7,
    "PARAM": 101,
    "ENTRY_PARAM": 101,
}


def _is_int(width: int, value: object) -> bool:
    return signed(integer(value), bit_count(width)) == signed(integer(value), 64)


def _is_unsigned(width: int, value: object) -> bool:
    return not _u64(value) >> bit_count(width)


def _shifted(fits: Callable[[int, object], bool]) -> Callable[..., bool]:
    return lambda width, shift, value: (
        fits(bit_count(width) + bit_count(shift), value) and not integer(value) % (1 << shift)
    )


def _width(value: object) -> int:
    return 32 if type(value) in (int, Unsigned) else 64


def _trailing_zeros(value: int) -> int:
    return trailing_zeros(integer(value), _width(value))


def _own_bits(value: int) -> int:
    return integer(value) & ((1 << _width(value)) - 1)


def _items(items: object) -> tuple[object, ...]:
    if not isinstance(items, tuple):
        raise TypeError
    return items


def _is_one_of(*codes: str) -> Callable[[str], bool]:
    return lambda code: any(binary("==", code, f"ISD::{each}") for each in codes)


def _float(value: Any) -> APFloat:
    if isinstance(value, APFloat):
        return value
    return APFloat.nearest("f32" if isinstance(value, Single) else "f64", value)


NAMES: dict[str, object] = {
    "true": True,
    "false": False,
    "nullptr": None,
    **ARITHMETIC_TYPES,
    "int": ARITHMETIC_TYPES["int32_t"],
    "unsigned": _u32,
    "static_cast": convert,
    **{f"INT{width}_MAX": (int if width < 64 else Int64)(2 ** (width - 1) - 1) for width in (8, 16, 32, 64)},
    **{f"INT{width}_MIN": (int if width < 64 else Int64)(-(2 ** (width - 1))) for width in (8, 16, 32, 64)},
    **{f"UINT{width}_MAX": ARITHMETIC_TYPES[f"uint{width}_t"](-1) for width in (8, 16, 32, 64)},
    **{f"ADDRESS_SPACE_{name}": number for name, number in _ADDRESS_SPACES.items()},
    **{f"NVPTXAS::ADDRESS_SPACE_{name}": number for name, number in _ADDRESS_SPACES.items()},
    **{f"NVPTX::AddressSpace::{name.title().replace('_', '')}": n for name, n in _ADDRESS_SPACES.items()},
    **{f"CodeGenOptLevel::{name}": n for n, name in enumerate(("None", "Less", "Default", "Aggressive"))},
    **{f"APFloat::{name}": partial(Symbol, f"APFloat::{name}") for name in SEMANTICS.values()},
    "nvvm::TensormapElemType::B4x16": 13,
    "nvvm::TensormapSwizzleMode::SWIZZLE_96B": 4,
    "MVT::Other": ValueType(CHAIN),
    "MVT::Glue": ValueType(GLUE),
    "MVT::getIntegerVT": lambda width: ValueType(f"i{bit_count(width)}"),
    "APFloat": _float,
    "APInt": APInt,
    "APInt::getZero": lambda width: APInt(width, 0),
    "APInt::getAllOnes": lambda width: APInt(width, -1),
    "APInt::getSignMask": lambda width: APInt(width, 1 << bit_count(width) >> 1),
    "APInt::getOneBitSet": lambda width, bit: APInt(width, 1 << bit_count(bit)),
    "APInt::getLowBitsSet": lambda width, count: APInt(width, (1 << bit_count(count)) - 1),
    "APInt::getHighBitsSet": lambda width, count: APInt(width, -1 << (bit_count(width) - bit_count(count))),
    "isInt": _is_int,
    "isIntN": _is_int,
    "isUInt": _is_unsigned,
    "isUIntN": _is_unsigned,
    "isShiftedInt": _shifted(_is_int),
    "isShiftedUInt": _shifted(_is_unsigned),
    "SignExtend32": lambda width, value: signed(integer(value), min(bit_count(width), 32)),
    "SignExtend64": lambda width, value: Int64(signed(integer(value), min(bit_count(width), 64))),
    "maskTrailingOnes": lambda kind, count: ARITHMETIC_TYPES[kind]((1 << bit_count(count)) - 1),
    "isPowerOf2_32": lambda value: _u32(value).bit_count() == 1,
    "isPowerOf2_64": lambda value: _u64(value).bit_count() == 1,
    "has_single_bit": lambda value: _own_bits(value).bit_count() == 1,
    "isMask_32": lambda value: is_mask(_u32(value)),
    "isMask_64": lambda value: is_mask(_u64(value)),
    "isShiftedMask_32": lambda value: is_shifted_mask(_u32(value)),
    "isShiftedMask_64": lambda value: is_shifted_mask(_u64(value)),
    "Log2_32": lambda value: _u32(_u32(value).bit_length() - 1),
    "Log2_64": lambda value: _u32(_u64(value).bit_length() - 1),
    "Lo_32": _u32,
    "Hi_32": lambda value: _u32(_u64(value) >> 32),
    "popcount": lambda value: _own_bits(value).bit_count(),
    "countr_zero": _trailing_zeros,
    "countr_one": lambda value: _trailing_zeros(type(value)(~integer(value))),
    "countl_zero": lambda value: _width(value) - _own_bits(value).bit_length(),
    "std::min": lambda a, b: b if binary("<", b, a) else a,
    "std::max": lambda a, b: b if binary("<", a, b) else a,
    "std::abs": lambda value: unary("-", value) if binary("<", value, 0) else value,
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
    "size": lambda items: _u64(len(items)),
    "front": lambda items: items[0],
    "back": lambda items: items[-1],
}
_STRING_METHODS: Methods = {
    "empty": lambda text: not text,
    "size": lambda text: _u64(len(text)),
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
