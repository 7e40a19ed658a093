"""InstSimplify's commonest rules: an instruction in; a constant or an existing value that equals it out."""

from __future__ import annotations

from collections.abc import Callable

from nvisel import ir
from nvisel.ir.folding import fold, is_zero
from nvisel.ir.typing_rules import CASTS, uniform_integer
from nvisel.passes import pointers
from nvisel.passes.editing import constant_cast
from nvisel.semantics.operations import COMMUTATIVE

_IDENTITIES = {
    **dict.fromkeys(("add", "sub", "or", "xor", "shl", "lshr", "ashr"), 0),
    **dict.fromkeys(("mul", "udiv", "sdiv"), 1),
    "and": -1,
}
_ABSORBERS = {"mul": 0, "and": 0, "or": -1}
_FLOAT_IDENTITIES = {"fadd": "-0.0", "fsub": "0.0", "fmul": "1.0", "fdiv": "1.0"}
_UNDOES = {
    "trunc": ("zext", "sext"),
    "bitcast": ("bitcast",),
    "addrspacecast": ("addrspacecast",),
    "ptrtoint": ("inttoptr",),
    "inttoptr": ("ptrtoint",),
    "fneg": ("fneg",),
}
_TOTAL = ("add", "sub", "mul", "and", "or", "xor", "icmp", "select", "trunc", "zext", "sext", "bitcast")
"""Without flags, these make no poison of their own."""
_LOOK_THROUGH = 64
_DEEPEST_EXPRESSION = 6


def simplify(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    rule = _RULES.get(instruction.opcode)
    if rule is None or not instruction.operands:
        return None
    if isinstance(instruction.operands[0], ir.Constant) and (folded := fold_instruction(instruction)):
        return folded
    return rule(instruction, layout)


def fold_instruction(instruction: ir.Instruction) -> ir.Constant | None:
    opcode, type = instruction.opcode, instruction.type
    constants = [operand for operand in instruction.operands if isinstance(operand, ir.Constant)]
    if len(constants) != len(instruction.operands) or opcode not in _RULES or opcode in ("phi", "load"):
        return None
    if folded := fold(opcode, type, constants, instruction.predicate, instruction.indices):
        return folded
    if type.kind == "vector" or any(map(_is_deep, constants)):
        return None
    if opcode == "getelementptr":
        return ir.ConstantExpression(opcode, type, constants, instruction.flags, instruction.element_type)
    is_pointer_cast = opcode in ("addrspacecast", "ptrtoint", "inttoptr")
    return constant_cast(opcode, constants[0], type) if is_pointer_cast else None


def _is_deep(constant: ir.Constant, room: int = _DEEPEST_EXPRESSION) -> bool:
    """Later stages recurse over expressions, so a long chain of instructions must not become one."""
    operands = constant.operands if isinstance(constant, ir.ConstantExpression) else ()
    return not room or any(_is_deep(operand, room - 1) for operand in operands)


def _integer(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    opcode, (left, right) = instruction.opcode, instruction.operands
    if left is right:
        return left if opcode in ("and", "or") else ir.zero(left.type) if opcode in ("sub", "xor") else None
    if not isinstance(right, ir.Constant) and opcode in COMMUTATIVE:
        left, right = right, left
    if opcode != "sub" and opcode not in COMMUTATIVE and is_zero(left):
        return left
    if not isinstance(right, ir.Constant):
        return None
    constant = uniform_integer(right)
    if constant is None:
        return None
    if opcode == "and" and isinstance(left, ir.ConstantExpression) and left.opcode == "ptrtoint":
        return (
            ir.zero(left.type)
            if constant.value < pointers.known_alignment(left.operands[0], layout)
            else None
        )
    readings = constant.value, constant.signed
    if _IDENTITIES.get(opcode) in readings:
        return left
    if opcode in ("urem", "srem") and constant.value == 1:
        return ir.zero(left.type)
    return right if _ABSORBERS.get(opcode) in readings else None


def _float(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    left, right = instruction.operands
    if left.type.format and any(isinstance(each, ir.Undef) and not each.poison for each in (left, right)):
        infinity = left.type.format.encode(float("inf"))  # The undef may be a NaN, so this is the quiet one.
        return ir.ConstantFloat(left.type, infinity | (infinity & -infinity) >> 1)
    if isinstance(left, ir.Constant) and instruction.opcode in COMMUTATIVE:
        left, right = right, left
    if isinstance(right, ir.ConstantFloat) and right.type.format:
        return left if repr(right.value) == _FLOAT_IDENTITIES.get(instruction.opcode) else None
    return None


def _cast(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    opcode, type, source = instruction.opcode, instruction.type, instruction.operands[0]
    if opcode == "bitcast" and source.type is type:
        return source
    if isinstance(source, ir.Instruction) and source.opcode in _UNDOES.get(opcode, ()):
        is_lossless = opcode not in ("ptrtoint", "inttoptr") or layout.bits(source.type) >= layout.bits(type)
        return source.operands[0] if source.operands[0].type is type and is_lossless else None
    return None


def _compare(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    left, right = instruction.operands
    if instruction.opcode == "fcmp" or instruction.type is not ir.I1:
        return None
    if left is right:
        return ir.ConstantInt(ir.I1, instruction.predicate[-2:] in ("eq", "le", "ge"))
    if isinstance(right, ir.ConstantInt) and not right.value and instruction.predicate in ("ult", "uge"):
        return ir.ConstantInt(ir.I1, instruction.predicate == "uge")
    is_itself = isinstance(right, ir.ConstantInt) and instruction.predicate == ("eq" if right.value else "ne")
    return left if is_itself and left.type is ir.I1 else None


def _select(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    condition, if_true, if_false = instruction.operands
    if isinstance(condition, ir.ConstantInt):
        return if_true if condition.value else if_false
    if if_true.type is ir.I1 and isinstance(if_true, ir.ConstantInt) and if_true.value and is_zero(if_false):
        return condition
    if (
        isinstance(condition, ir.Instruction)
        and condition.predicate in ("eq", "ne")
        and set(condition.operands) == {if_true, if_false}
        and if_true.type.kind == "integer"
    ):
        return if_false if condition.predicate == "eq" else if_true
    return if_true if if_true is if_false else None


def _freeze(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    return instruction.operands[0] if _is_defined(instruction.operands[0]) else None


def _is_defined(value: ir.Value, room: int = _DEEPEST_EXPRESSION) -> bool:
    """Whether it is neither undef nor poison."""
    if isinstance(value, ir.Argument):
        return "noundef" in value.attributes
    if not isinstance(value, ir.Instruction):
        return isinstance(value, ir.ConstantInt | ir.ConstantFloat | ir.Zero | ir.GlobalValue)
    if value.opcode in ("freeze", "alloca") or "noundef" in (*value.metadata, *value.result_attributes):
        return True
    amount = value.operands[-1] if value.opcode in ("shl", "lshr", "ashr") else None
    is_total = value.opcode in _TOTAL or (
        isinstance(amount, ir.ConstantInt) and amount.value < value.type.bits
    )
    return (
        is_total
        and not value.flags
        and room > 1
        and all(_is_defined(each, room - 1) for each in value.operands)
    )


def _address(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    base, *indices = instruction.operands
    return base if base.type is instruction.type and all(map(is_zero, indices)) else None


def _phi(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    others = set(instruction.operands) - {instruction}
    return others.pop() if len(others) == 1 else None


def _extract_value(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    source, wanted = instruction.operands[0], tuple(instruction.indices)
    for _ in range(_LOOK_THROUGH):
        if not isinstance(source, ir.Instruction) or source.opcode != "insertvalue":
            break
        written = tuple(source.indices)
        if written[: len(wanted)] == wanted[: len(written)]:
            return source.operands[1] if written == wanted else None
        source = source.operands[0]
    return None


def _extract_element(instruction: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    source, index = instruction.operands
    if not isinstance(index, ir.ConstantInt) or index.value >= source.type.count:
        return None
    lane = index.value
    for _ in range(_LOOK_THROUGH):
        if not isinstance(source, ir.Instruction):
            return ir.element_of(source, lane) if isinstance(source, ir.Constant) else None
        if source.opcode == "shufflevector" and source.indices[lane] >= 0:
            side, lane = divmod(source.indices[lane], source.operands[0].type.count)
            source = source.operands[side]
        elif source.opcode == "insertelement" and isinstance(source.operands[2], ir.ConstantInt):
            if source.operands[2].value == lane:
                return source.operands[1]
            source = source.operands[0]
        else:
            break
    return None


def _load(load: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    """A load from a constant variable gives the member of its initializer that lies exactly there."""
    if not isinstance(load.operands[0], ir.Constant) or load.flags or load.ordering:
        return None
    variable, offset = pointers.split_offset(load.operands[0], layout)
    if isinstance(variable, ir.ConstantExpression) and variable.opcode == "addrspacecast":
        variable = variable.operands[0]
    if not isinstance(variable, ir.GlobalVariable) or not variable.constant:
        return None
    if variable.linkage in ("weak", "linkonce", "common") or "externally_initialized" in variable.properties:
        return None
    member = variable.initializer
    while member and (offset or member.type is not load.type):
        type = member.type
        if not offset and isinstance(member, ir.ConstantExpression) and member.opcode == "inttoptr":
            is_whole = member.operands[0].type is load.type and load.type.bits == layout.bits(type)
            return member.operands[0] if is_whole else None
        if not type.is_aggregate or not 0 <= offset < layout.size(type):
            return None
        if type.kind == "array":
            index, offset = divmod(offset, layout.size(type.element))
        else:
            index = sum(start <= offset for start in layout.offsets(type)) - 1
            offset -= layout.offsets(type)[index]
        member = ir.element_of(member, index)
    return member


def _call(call: ir.Instruction, layout: ir.DataLayout) -> ir.Value | None:
    if not isinstance(call.operands[0], ir.ConstantFloat):
        return None
    from nvisel.passes.constant_calls import fold_call

    return fold_call(call)


_RULES: dict[str, Callable[[ir.Instruction, ir.DataLayout], ir.Value | None]] = {
    **dict.fromkeys((*_IDENTITIES, "urem", "srem"), _integer),
    **dict.fromkeys(_FLOAT_IDENTITIES, _float),
    **dict.fromkeys((*CASTS, "fneg", "insertelement", "shufflevector"), _cast),
    **dict.fromkeys(("icmp", "fcmp"), _compare),
    "select": _select,
    "freeze": _freeze,
    "getelementptr": _address,
    "phi": _phi,
    "extractvalue": _extract_value,
    "extractelement": _extract_element,
    "load": _load,
    "call": _call,
}
