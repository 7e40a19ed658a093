"""What is decided as a node is made: constant operands, undefined ones, and identities.

A fold looks only at its operands, never at their users, so it is always safe and always a gain.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from nvisel.dag import floats
from nvisel.dag.factory import DAG, Fold
from nvisel.dag.node import Value
from nvisel.ir.folding import signed_quotient
from nvisel.semantics import conditions
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, unsigned

INTEGER_EXTENDS = ("any_extend", "sign_extend", "zero_extend")


_SIGNED: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "smin": min,
    "smax": max,
    "sdiv": signed_quotient,
    "srem": lambda a, b: a - b * signed_quotient(a, b),
    "mulhs": operator.mul,
}
_UNSIGNED: dict[str, Callable[[int, int], int]] = {
    "umin": min,
    "umax": max,
    "udiv": operator.floordiv,
    "urem": operator.mod,
    "mulhu": operator.mul,
}
_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_IDENTITY = {"add": 0, "sub": 0, "or": 0, "xor": 0, "umax": 0, "and": -1, "umin": -1}
_IDENTITY |= {"mul": 1, "sdiv": 1, "udiv": 1}
_ABSORBING = {"and": 0, "mul": 0, "umin": 0, "mulhs": 0, "mulhu": 0, "or": -1, "umax": -1}
_ON_ONE_BIT = {"add": "xor", "sub": "xor", "mul": "and", "smax": "and", "umin": "and"}
_ON_ONE_BIT |= {"smin": "or", "umax": "or"}


def _integer_binary(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    left, right = operands
    if right.opcode == "Constant":
        b = right.number
        if b == 0 and opcode in _DIVISIONS:
            return dag.undef(vt)
        if left.opcode == "Constant":
            a, width = left.number, bits(vt)
            if opcode in _SIGNED:
                result = _SIGNED[opcode](a, b)
            else:
                result = _UNSIGNED[opcode](unsigned(a, width), unsigned(b, width))
            return dag.constant(result >> width if opcode.startswith("mulh") else result, vt)
        if -1 <= b <= 1:
            if _IDENTITY.get(opcode) == b:
                return left
            if _ABSORBING.get(opcode) == b:
                return right
    elif left is right:
        if opcode in ("sub", "xor"):
            return dag.integer(0, vt)
        if opcode in ("and", "or", "smin", "smax", "umin", "umax"):
            return left
    if left.opcode == "undef" or right.opcode == "undef":
        if opcode in ("add", "sub", "xor") or (opcode in _DIVISIONS and right.opcode == "undef"):
            return dag.undef(vt)
        if opcode in _ABSORBING or opcode in _DIVISIONS:
            return dag.integer(_ABSORBING.get(opcode, 0), vt)
        return right if left.opcode == "undef" else left
    if vt == "i1" and opcode in ("mulhs", "mulhu"):
        return dag.constant(0, vt)
    if vt == "i1" and opcode in _ON_ONE_BIT:
        return dag.op(_ON_ONE_BIT[opcode], vt, left, right)
    return None


def _shift(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    value, amount = operands
    if amount.opcode == "Constant":
        count = amount.number
        if not 0 <= count < bits(vt):
            # IR leaves this open. PTX clamps the amount, and the expansion of wide shifts relies on that.
            return dag.shift(opcode, value, bits(vt) - 1) if opcode == "sra" else dag.constant(0, vt)
        if count == 0:
            return value
        if value.opcode == "Constant":
            number = unsigned(value.number, bits(vt)) if opcode == "srl" else value.number
            return dag.constant(number << count if opcode == "shl" else number >> count, vt)
    if value.opcode == "undef" or (value.opcode == "Constant" and value.number == 0):
        return dag.integer(0, vt)
    return value if vt == "i1" else None


_BIT_COUNTS: dict[str, Callable[[int, int], int]] = {
    "ctpop": lambda value, width: value.bit_count(),
    "ctlz": lambda value, width: width - value.bit_length(),
    "cttz": lambda value, width: (value & -value).bit_length() - 1 if value else width,
    "bitreverse": lambda value, width: int(f"{value:0{width}b}"[::-1], 2),
    "bswap": lambda value, width: int.from_bytes(value.to_bytes(width // 8, "big"), "little"),
    "abs": lambda value, width: abs(vts.signed(value, width)),
}


def _integer_unary(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    if operands[0].opcode != "Constant":
        return None
    width = bits(operands[0].type)
    return dag.constant(_BIT_COUNTS[opcode](unsigned(operands[0].number, width), width), vt)


def _extend(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    inner = value.opcode
    if value.type == vt:
        return value
    if inner == "Constant":
        number = value.number
        return dag.constant(number if opcode == "sign_extend" else unsigned(number, bits(value.type)), vt)
    if inner == "undef":
        return dag.undef(vt) if opcode == "any_extend" else dag.integer(0, vt)
    if inner in (opcode, "zero_extend") or (inner == "sign_extend" and opcode == "any_extend"):
        return dag.op(inner, vt, value.operands[0])
    if inner == "truncate" and opcode == "any_extend" and value.operands[0].type == vt:
        return value.operands[0]
    return None


def _truncate(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.type == vt:
        return value
    if value.opcode == "Constant":
        return dag.constant(value.number, vt)
    if value.opcode == "undef":
        return dag.undef(vt)
    if value.opcode == "truncate" or value.opcode in INTEGER_EXTENDS:
        source = value.operands[0]
        return dag.op(value.opcode if bits(source.type) < bits(vt) else "truncate", vt, source)
    return None


def _in_register(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    value, width = operands[0], bits(operands[1].name)
    if width >= vts.scalar_bits(vt):
        return value
    if value.opcode == "Constant":
        return dag.constant(vts.signed(value.number, width), vt) if opcode == "sign_extend_inreg" else value
    return None


def _bitcast(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.type == vt:
        return value
    if value.opcode == "bitcast":
        return dag.bitcast(value.operands[0], vt)
    if value.opcode == "undef":
        return dag.undef(vt)
    if value.opcode in ("Constant", "ConstantFP") and not vts.is_vector(vt):
        return scalar_from_bits(dag, value.number, vt)
    return None


def scalar_from_bits(dag: DAG, pattern: int, vt: str) -> Value:
    if vts.is_integer(vt):
        return dag.constant(pattern, vt)
    return dag.float_bits(unsigned(pattern, bits(vt)), vt)


_FLOAT_ARITHMETIC: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
    "fp_extend": float,
    "fp_round": float,
}


def _float_arithmetic(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    if all(operand.opcode == "undef" for operand in operands):
        return dag.undef(vt)
    if any(operand.opcode != "ConstantFP" for operand in operands):
        return None
    numbers = [floats.decode(operand.number, operand.type) for operand in operands]
    if opcode == "fdiv" and numbers[1] == 0:
        return None
    # A double holds more than twice the digits of the narrower types, so rounding again is exact.
    result = _FLOAT_ARITHMETIC[opcode](*numbers)
    return None if math.isnan(result) else dag.real(result, vt)


def _fma(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    """Only where a double holds the exact result, so that it is rounded once."""
    if vt == "f64" or any(operand.opcode != "ConstantFP" for operand in operands):
        return None
    a, b, c = (floats.decode(operand.number, vt) for operand in operands)
    total = a * b + c
    return dag.real(total, vt) if math.isfinite(total) and math.fsum((a * b, c, -total)) == 0 else None


def _float_sign(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.opcode == "ConstantFP":
        sign = 1 << bits(vt) - 1
        return dag.float_bits(value.number ^ sign if opcode == "fneg" else value.number & ~sign, vt)
    if value.opcode == "fneg":
        return value.operands[0] if opcode == "fneg" else dag.op("fabs", vt, value.operands[0])
    return value if value.opcode == opcode else None


def _integer_to_float(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.opcode != "Constant":
        return None
    number = value.number if opcode == "sint_to_fp" else unsigned(value.number, bits(value.type))
    return dag.real(float(number), vt) if abs(number) <= 1 << 53 else None


def _float_to_integer(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.opcode != "ConstantFP":
        return None
    number = floats.decode(value.number, value.type)
    lowest = -(1 << bits(vt) - 1) if opcode == "fp_to_sint" else 0
    return dag.constant(int(number), vt) if lowest <= number < lowest + (1 << bits(vt)) else None


def _setcc(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    left, right, code = operands[0], operands[1], operands[2].name
    if code.startswith(("SETFALSE", "SETTRUE")):
        return dag.integer(code.startswith("SETTRUE"), vt)
    if left is right and vts.is_integer(left.type):
        return dag.integer(conditions.holds(code, 0, 0), vt)
    if left.opcode not in ("Constant", "ConstantFP"):
        return None
    if right.opcode != left.opcode:
        return dag.setcc(right, left, conditions.swapped(code))
    a: float = left.number
    b: float = right.number
    if left.opcode == "ConstantFP":
        a, b = floats.decode(left.number, left.type), floats.decode(right.number, left.type)
    elif code in conditions.UNSIGNED:
        a, b = unsigned(left.number, bits(left.type)), unsigned(right.number, bits(left.type))
    return dag.constant(conditions.holds(code, a, b), vt)


def _select(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    condition, yes, no = operands
    if condition.opcode == "Constant":
        return yes if condition.number else no
    if condition.opcode == "undef" or yes.opcode == "undef":
        return no
    return yes if yes is no or no.opcode == "undef" else None


def _extract(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    vector, index = operands
    if vector.opcode == "undef" or index.opcode == "undef":
        return dag.undef(vt)
    if index.opcode != "Constant":
        return None
    if not 0 <= index.number < vts.lanes(vector.type):
        return dag.undef(vt)
    if vector.opcode == "build_vector":
        return dag.resize(vector.operands[index.number], vt, "any")
    if vector.opcode == "insert_vector_elt" and vector.operands[2] is index:
        return dag.resize(vector.operands[1], vt, "any")
    return None


def _insert(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    index = operands[2]
    return dag.undef(vt) if index.opcode == "Constant" and not 0 <= index.number < vts.lanes(vt) else None


def _build_vector(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    """A vector that is rebuilt from its own lanes, in order, is that vector."""
    defined = [(index, element) for index, element in enumerate(operands) if element.opcode != "undef"]
    if not defined:
        return dag.undef(vt)
    first = defined[0][1]
    if first.opcode != "extract_vector_elt" or first.operands[0].type != vt:
        return None
    source = first.operands[0]
    for index, element in defined:
        if element.opcode != "extract_vector_elt" or element.operands[0] is not source:
            return None
        if element.operands[1].opcode != "Constant" or element.operands[1].number != index:
            return None
    return source


FOLDS: dict[str, Fold] = {
    **dict.fromkeys([*_SIGNED, *_UNSIGNED], _integer_binary),
    **dict.fromkeys(["shl", "srl", "sra"], _shift),
    **dict.fromkeys(_BIT_COUNTS, _integer_unary),
    **dict.fromkeys(INTEGER_EXTENDS, _extend),
    **dict.fromkeys(["sign_extend_inreg", "assertsext", "assertzext"], _in_register),
    **dict.fromkeys(_FLOAT_ARITHMETIC, _float_arithmetic),
    # These are listed only so that a constant moves to the right.
    **dict.fromkeys(["fminnum", "fmaxnum", "fminimum", "fmaximum"], lambda dag, opcode, vt, operands: None),
    **dict.fromkeys(["fneg", "fabs"], _float_sign),
    **dict.fromkeys(["sint_to_fp", "uint_to_fp"], _integer_to_float),
    **dict.fromkeys(["fp_to_sint", "fp_to_uint"], _float_to_integer),
    **dict.fromkeys(["select", "vselect"], _select),
    "fma": _fma,
    "truncate": _truncate,
    "bitcast": _bitcast,
    "setcc": _setcc,
    "extract_vector_elt": _extract,
    "insert_vector_elt": _insert,
    "build_vector": _build_vector,
}
