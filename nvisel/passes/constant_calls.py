"""The float intrinsics that llc evaluates when their arguments are constants, so that no pattern sees them.

A call with a NaN or an infinity, of one bfloat, or whose result would not fit, is left to its instruction.
"""

from __future__ import annotations

import math
import re

from nvisel import ir
from nvisel.ir.folding import fold_numbers
from nvisel.semantics import derived
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.operations import BY_IR_NAME, OPERATIONS

_CONVERSION = re.compile(r"llvm\.nvvm\.[fd]2(u?)(?:i|ll)\.(r[mnpz])(?:\.ftz)?")
_EXTREME = re.compile(r"llvm\.nvvm\.(fmin|fmax)(?:\.ftz)?(?:\.nan)?(\.xorsign\.abs)?\.[fd]")
_GENERIC = re.compile(
    r"(llvm\.(?:floor|ceil|trunc|rint|nearbyint|roundeven|sqrt|(?:min|max)(?:num|imum)))\.\w+"
)
_ROUNDINGS = {"rm": "ffloor", "rn": "froundeven", "rp": "fceil", "rz": "ftrunc"}


def fold_call(call: ir.Instruction) -> ir.Constant | None:
    name, type, source = call.callee_name, call.type, call.operands[0].type
    constants = [each for each in call.operands if isinstance(each, ir.ConstantFloat) and each.type.format]
    if len(constants) != len(call.operands) or not all(math.isfinite(each.value) for each in constants):
        return None
    if match := _GENERIC.fullmatch(name):
        is_left_alone = type is ir.BFLOAT and len(constants) == 1
        return None if is_left_alone else fold_numbers(BY_IR_NAME[match[1]], type, constants)
    format = FORMATS[source.mangled]
    numbers = [
        derived.flush(NUMBERS, each.bits, format) if ".ftz" in name else each.bits for each in constants
    ]
    if match := _CONVERSION.fullmatch(name):
        whole = fold_numbers(OPERATIONS[_ROUNDINGS[match[2]]], source, [ir.ConstantFloat(source, numbers[0])])
        return whole and fold_numbers(OPERATIONS["fp_to_uint" if match[1] else "fp_to_sint"], type, [whole])
    if match := _EXTREME.fullmatch(name):
        a, b = numbers
        signs = format.sign if match[2] else 0
        chosen = derived.float_extreme(NUMBERS, a & ~signs, b & ~signs, format, match[1] == "fmax", False)
        return ir.ConstantFloat(type, chosen | (a ^ b) & signs)
    return None
