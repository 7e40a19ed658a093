"""The nodes for instructions that only compute: arithmetic, casts, addresses, vectors and aggregates."""

from __future__ import annotations

from collections.abc import Callable

from nvisel import ir
from nvisel.dag.build.builder import Builder, Built
from nvisel.dag.build.types import member_range
from nvisel.dag.node import Value
from nvisel.diagnostics import not_modelled
from nvisel.semantics import conditions
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.operations import BY_IR_NAME

Build = Callable[[Builder, ir.Instruction], Built | None]

_MOST_MEMBERS_COPIED = 128
_MIN_MAX = {"sgt": "smax", "sge": "smax", "slt": "smin", "sle": "smin"}
_MIN_MAX |= {"ugt": "umax", "uge": "umax", "ult": "umin", "ule": "umin"}
_OPPOSITE = {"smax": "smin", "smin": "smax", "umax": "umin", "umin": "umax"}


def refuse_fp128(instruction: ir.Instruction) -> None:
    """An operation on fp128 has it as its result or as its first operand."""
    if instruction.type.scalar is ir.FP128 or instruction.operands[0].type.scalar is ir.FP128:
        raise not_modelled("arithmetic on fp128, which PTX lacks", instruction.span)


def build_operation(builder: Builder, instruction: ir.Instruction, name: str = "") -> Value:
    """The node that the operation table gives for an instruction, or for a call of the intrinsic `name`."""
    operation, operands = BY_IR_NAME[name or instruction.opcode], map(builder.value, instruction.operands)
    if operation.name != "bitcast":
        refuse_fp128(instruction)
    return builder.dag.op(operation.name, builder.vt(instruction.type), *operands, flags=instruction.flags)


def _shift(builder: Builder, instruction: ir.Instruction) -> Value:
    value, amount = map(builder.value, instruction.operands)
    return builder.dag.shift(BY_IR_NAME[instruction.opcode].name, value, amount, instruction.flags)


def _pointer_cast(builder: Builder, instruction: ir.Instruction) -> Value:
    return builder.dag.resize(builder.value(instruction.operands[0]), builder.vt(instruction.type))


def _address_space_cast(builder: Builder, instruction: ir.Instruction) -> Value:
    (pointer,) = instruction.operands
    spaces = pointer.type.scalar.address_space, instruction.type.scalar.address_space
    return builder.dag.address_space_cast(builder.value(pointer), *spaces)


def _icmp(builder: Builder, instruction: ir.Instruction) -> Value:
    left, right = map(builder.value, instruction.operands)
    return builder.dag.setcc(left, right, conditions.from_icmp(instruction.predicate))


def _fcmp(builder: Builder, instruction: ir.Instruction) -> Value:
    refuse_fp128(instruction)
    left, right = map(builder.value, instruction.operands)
    code = conditions.from_fcmp(instruction.predicate)
    if "nnan" in instruction.flags or builder.context.allows("no-nans"):
        code = conditions.without_nan(code)
    return builder.dag.setcc(left, right, code, instruction.flags)


def _select_idiom(builder: Builder, condition: ir.Value, yes: Value, no: Value) -> Value | None:
    """The minimum, maximum or absolute value that a compare and a select spell out."""
    if not isinstance(condition, ir.Instruction) or condition.predicate not in _MIN_MAX:
        return None
    is_local = condition in builder.values and condition not in builder.function.exported
    if condition.opcode != "icmp" or not is_local:
        return None
    dag, opcode = builder.dag, _MIN_MAX[condition.predicate]
    left, right = map(builder.value, condition.operands)
    if dag.lowering.is_legal_type(yes.type) and not dag.lowering.is_legal_type(vts.scalar(yes.type)):
        return None  # Packed bytes are compared where they lie.
    if {left, right} == {yes, no} and condition.operands[0].type.scalar.kind == "integer":
        return dag.binary(opcode if left is yes else _OPPOSITE[opcode], left, right)
    at_zero = {"sgt": (-1, 0), "sge": (0, 1), "slt": (0, 1), "sle": (-1, 0)}.get(condition.predicate, ())
    kept, negated = (yes, no) if opcode == "smax" else (no, yes)
    if right.opcode == "Constant" and right.number in at_zero and kept is left and negated.opcode == "sub":
        zero, source = negated.operands
        if source is left and zero.opcode == "Constant" and zero.number == 0:
            return dag.op("abs", left.type, left)
    return None


def _select(builder: Builder, instruction: ir.Instruction) -> Built:
    condition, yes, no = instruction.operands
    if not instruction.type.is_aggregate:
        idiom = _select_idiom(builder, condition, builder.value(yes), builder.value(no))
        if idiom:
            return idiom
    pairs = zip(builder.parts(yes), builder.parts(no), strict=True)
    return [builder.dag.select(builder.value(condition), *pair, instruction.flags) for pair in pairs]


def _getelementptr(builder: Builder, instruction: ir.Instruction) -> Value:
    dag, layout, vt = builder.dag, builder.layout, builder.vt(instruction.type)

    def spread(value: Value) -> Value:
        return value if vts.is_vector(value.type) else dag.splat(value, vts.with_scalar(vt, value.type))

    address = spread(builder.value(instruction.operands[0]))
    type = ir.array_type(instruction.element_type, 0)
    for operand in instruction.operands[1:]:
        index = builder.value(operand)
        if type.kind == "struct":
            field = dag.lanes(index)[0].number
            address, type = dag.offset(address, layout.offsets(type)[field]), type.fields[field]
            continue
        type = type.element
        stride = layout.size(type)
        if index.opcode == "Constant":
            address = dag.offset(address, index.number * stride)
        elif stride:
            index = dag.resize(spread(index), vt, "sign")
            if stride.bit_count() == 1:
                scaled = dag.shift("shl", index, stride.bit_length() - 1)
            else:
                scaled = dag.binary("mul", index, stride)
            address = dag.binary("add", address, scaled)
    return address


def _lane_index(builder: Builder, index: ir.Value) -> Value:
    return builder.dag.resize(builder.value(index), builder.context.pointer_type)


def _extractelement(builder: Builder, instruction: ir.Instruction) -> Value:
    vector, index = builder.value(instruction.operands[0]), _lane_index(builder, instruction.operands[1])
    return builder.dag.op("extract_vector_elt", vts.scalar(vector.type), vector, index)


def _insertelement(builder: Builder, instruction: ir.Instruction) -> Value:
    dag = builder.dag
    vector, element = map(builder.value, instruction.operands[:2])
    index = _lane_index(builder, instruction.operands[2])
    return dag.op("insert_vector_elt", vector.type, vector, element, index)


def _shufflevector(builder: Builder, instruction: ir.Instruction) -> Value:
    dag, sources = builder.dag, [builder.value(operand) for operand in instruction.operands]
    count, undefined = vts.lanes(sources[0].type), dag.undef(vts.scalar(sources[0].type))
    if builder.vt(instruction.type) == sources[0].type and dag.lowering.has_shuffle(sources[0].type):
        return dag.shuffle(sources[0], sources[1], instruction.indices)
    return dag.vector(
        [undefined if at < 0 else dag.lane(sources[at // count], at % count) for at in instruction.indices]
    )


def _extractvalue(builder: Builder, instruction: ir.Instruction) -> Built:
    (aggregate,) = instruction.operands
    return builder.parts(aggregate)[member_range(aggregate.type, instruction.indices)]


def _insertvalue(builder: Builder, instruction: ir.Instruction) -> Built:
    aggregate, value = instruction.operands
    parts = builder.parts(aggregate)
    is_inserted = isinstance(aggregate, ir.Instruction) and aggregate.opcode == "insertvalue"
    # A long chain hands one list on, or it would take quadratic time and memory.
    if is_inserted and len(parts) > _MOST_MEMBERS_COPIED and builder.function.use_counts[aggregate] == 1:
        del builder.values[aggregate]
    else:
        parts = list(parts)
    parts[member_range(aggregate.type, instruction.indices)] = builder.parts(value)
    return parts


def _freeze(builder: Builder, instruction: ir.Instruction) -> Built:
    return [builder.dag.freeze(part) for part in builder.parts(instruction.operands[0])]


OPERATIONS: dict[str, Build] = {
    **{name: build_operation for name in BY_IR_NAME if not name.startswith("llvm.")},
    **dict.fromkeys(["shl", "lshr", "ashr"], _shift),
    "ptrtoint": _pointer_cast,
    "ptrtoaddr": _pointer_cast,
    "inttoptr": _pointer_cast,
    "addrspacecast": _address_space_cast,
    "icmp": _icmp,
    "fcmp": _fcmp,
    "select": _select,
    "getelementptr": _getelementptr,
    "extractelement": _extractelement,
    "insertelement": _insertelement,
    "shufflevector": _shufflevector,
    "extractvalue": _extractvalue,
    "insertvalue": _insertvalue,
    "freeze": _freeze,
}


def build_expression(builder: Builder, expression: ir.ConstantExpression) -> Built | None:
    """A constant expression is built as the instruction of the same name."""
    opcode, span = expression.opcode, builder.dag.span
    if opcode not in OPERATIONS:
        raise not_modelled(f"the constant expression '{opcode}'", span)
    instruction = ir.Instruction(opcode, expression.type, list(expression.operands), span, expression.flags)
    instruction.element_type = expression.element_type
    return OPERATIONS[opcode](builder, instruction)
