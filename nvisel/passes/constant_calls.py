"""The float intrinsics that llc evaluates when their arguments are constants, so that no pattern sees them.

A call with a NaN or an infinity, or whose result would not fit, is left to its instruction.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from nvisel import ir
from nvisel.ir.floats import FRACTION_BITS, float_to_bits

_CONVERSION = re.compile(r"llvm\.nvvm\.[fd]2(u?)(?:i|ll)\.(r[mnpz])(\.ftz)?")
_EXTREME = re.compile(r"llvm\.nvvm\.f(min|max)(\.ftz)?(?:\.nan)?(\.xorsign\.abs)?\.[fd]")
_ROUNDINGS: dict[str, Callable[[float], int]] = {
    "rm": math.floor,
    "rn": round,
    "rp": math.ceil,
    "rz": math.trunc,
}
_GENERIC_ROUNDINGS = {"floor": "rm", "ceil": "rp", "trunc": "rz"}
_GENERIC_ROUNDINGS |= dict.fromkeys(["rint", "nearbyint", "roundeven"], "rn")
_GENERIC_EXTREMES = ("minnum", "maxnum", "minimum", "maximum")
_LEAST_NORMAL_FLOAT = 2.0**-126


def _flushed(number: float, flushes: object) -> float:
    return math.copysign(0, number) if flushes and abs(number) < _LEAST_NORMAL_FLOAT else number


def _extreme(name: str, numbers: list[float]) -> float:
    choose = min if name.startswith("min") else max
    return choose(numbers, key=lambda number: (number, math.copysign(1, number)))


def _float_result(name: str, numbers: list[float]) -> float | None:
    if match := _EXTREME.fullmatch(name):
        numbers = [_flushed(number, match[2]) for number in numbers]
        if not match[3]:
            return _extreme(match[1], numbers)
        sign = math.prod(math.copysign(1, number) for number in numbers)
        return sign * _extreme(match[1], [abs(number) for number in numbers])
    generic = name.split(".")[1]
    if generic in _GENERIC_ROUNDINGS:
        return math.copysign(_ROUNDINGS[_GENERIC_ROUNDINGS[generic]](numbers[0]), numbers[0])
    if generic == "sqrt" and numbers[0] >= 0:
        return math.sqrt(numbers[0])
    return _extreme(generic, numbers) if generic in _GENERIC_EXTREMES else None


def fold_call(call: ir.Instruction) -> ir.Constant | None:
    name, type = call.callee_name, call.type
    constants = [each for each in call.operands if isinstance(each, ir.ConstantFloat)]
    numbers = [each.value for each in constants if each.type in FRACTION_BITS]
    are_finite_constants = len(numbers) == len(call.operands) and all(map(math.isfinite, numbers))
    if not are_finite_constants or not name.startswith("llvm."):
        return None
    if match := _CONVERSION.fullmatch(name):
        whole = _ROUNDINGS[match[2]](_flushed(numbers[0], match[3]))
        lowest = 0 if match[1] else -1 << type.bits - 1
        return ir.ConstantInt(type, whole) if lowest <= whole < lowest + (1 << type.bits) else None
    result = _float_result(name, numbers)
    return None if result is None else ir.ConstantFloat(type, float_to_bits(type, result))
