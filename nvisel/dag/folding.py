"""Folds that apply as a node is made, like LLVM's `getNode`: constants, undef operands and identities.

A fold looks only at its operands, never at their users, so it is always safe and always a gain.
"""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.dag.factory import DAG, Fold
from nvisel.dag.node import Value
from nvisel.semantics import conditions
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.operations import OPERATIONS, Site
from nvisel.semantics.valuetypes import bits, unsigned

INTEGER_EXTENDS = ("any_extend", "sign_extend", "zero_extend")
_CONSTANTS = ("Constant", "ConstantFP")
_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_IDENTITY = {"add": 0, "sub": 0, "or": 0, "xor": 0, "and": -1}
_IDENTITY |= {"sdiv": 1, "udiv": 1}
_ABSORBING = {"and": 0, "mul": 0, "umin": 0, "mulhs": 0, "mulhu": 0, "or": -1, "umax": -1}
_ON_ONE_BIT = {"add": "xor", "sub": "xor", "mul": "and", "smax": "and", "umin": "and"}
_ON_ONE_BIT |= {"smin": "or", "umax": "or"}


def _evaluate(dag: DAG, opcode: str, vt: str, operands: Sequence[Value], detail: str = "") -> Value | None:
    """The operation table's result, if every operand is a constant. Integers get one even for poison."""
    if any(each.opcode not in _CONSTANTS for each in operands):
        return None
    operation, site = OPERATIONS[opcode], Site(vt, [each.type for each in operands], detail)
    given = [unsigned(each.number, bits(each.type)) for each in operands]
    result = operation.fold(site, given) if operation.kind == "float" else operation.of_bits(site, given)
    return None if result is None else scalar_from_bits(dag, result, vt)


def _integer_binary(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    left, right = operands
    if right.opcode == "Constant":
        b = right.number
        if b == 0 and opcode in _DIVISIONS:
            return dag.undef(vt)
        if left.opcode == "Constant":
            return _evaluate(dag, opcode, vt, operands)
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
            return _evaluate(dag, opcode, vt, operands)
    if value.opcode == "undef" or (value.opcode == "Constant" and value.number == 0):
        return dag.integer(0, vt)
    return value if vt == "i1" else None


def _extend(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    inner = value.opcode
    if value.type == vt:
        return value
    if inner == "Constant":
        return _evaluate(dag, opcode, vt, operands)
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
        return _evaluate(dag, opcode, vt, [value], operands[1].name)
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


def _float_arithmetic(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    if all(operand.opcode == "undef" for operand in operands):
        return dag.undef(vt)
    return _evaluate(dag, opcode, vt, operands)


def _float_sign(dag: DAG, opcode: str, vt: str, operands: Sequence[Value]) -> Value | None:
    (value,) = operands
    if value.opcode == "ConstantFP":
        return _evaluate(dag, opcode, vt, operands)
    if value.opcode == "fneg":
        return value.operands[0] if opcode == "fneg" else dag.op("fabs", vt, value.operands[0])
    return value if value.opcode == opcode else None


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
    return _evaluate(dag, opcode, vt, [left, right], code)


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
    if vector.opcode == "vector_shuffle":
        source, at = divmod(vector.picks[index.number], vts.lanes(vector.type))
        return dag.lane(vector.operands[source], at, vt) if source >= 0 else dag.undef(vt)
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
    **dict.fromkeys([*_IDENTITY, *_ABSORBING, *_DIVISIONS, "smin", "smax"], _integer_binary),
    **dict.fromkeys(["shl", "srl", "sra"], _shift),
    **dict.fromkeys(["ctpop", "ctlz", "cttz", "bitreverse", "bswap", "abs"], _evaluate),
    **dict.fromkeys(INTEGER_EXTENDS, _extend),
    **dict.fromkeys(["sign_extend_inreg", "assertsext", "assertzext"], _in_register),
    **dict.fromkeys(["fadd", "fsub", "fmul", "fdiv", "fp_extend", "fp_round"], _float_arithmetic),
    # These are listed only so that a constant moves to the right.
    **dict.fromkeys(["fminnum", "fmaxnum", "fminimum", "fmaximum"], lambda dag, opcode, vt, operands: None),
    **dict.fromkeys(["fneg", "fabs"], _float_sign),
    **dict.fromkeys(["fma", "ffloor", "fceil", "ftrunc"], _evaluate),
    **dict.fromkeys(["sint_to_fp", "uint_to_fp", "fp_to_sint", "fp_to_uint"], _evaluate),
    **dict.fromkeys(["select", "vselect"], _select),
    "truncate": _truncate,
    "bitcast": _bitcast,
    "setcc": _setcc,
    "extract_vector_elt": _extract,
    "insert_vector_elt": _insert,
    "build_vector": _build_vector,
}
