"""Inline assembly: each constraint gives its operand a register class, or asks for a constant."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.factory import DAG
from nvisel.dag.legalize.shapes import cut_integer, join_integers
from nvisel.dag.node import InlineAsm, Value
from nvisel.diagnostics import error, not_modelled
from nvisel.machinecode import Register
from nvisel.nvptx.refusal import require
from nvisel.semantics.valuetypes import CHAIN, bits, integer, is_integer, is_vector

_REGISTER_TYPES = {"b": "i1", "c": "i16", "h": "i16", "r": "i32", "f": "i32", "q": "i128"}
_REGISTER_TYPES |= dict.fromkeys("lNd", "i64")
_OPAQUE = "untyped"
"""The type of a 128-bit register, on which the DAG does no arithmetic."""


def _register_type(builder: Builder, constraint: str, vt: str) -> str:
    held = _REGISTER_TYPES.get(constraint)
    if held is None:
        raise not_modelled(f"the inline-assembly constraint '{constraint}'", builder.dag.span)
    if held == "i128":
        message = "a 128-bit operand of inline assembly needs sm_70"
        require(
            builder.context.subtarget, lambda t: t.sm >= 70, message, builder.dag.span, "wide asm operand"
        )
    # An integer is cut or extended to fit. Triton relies on that for pointers to shared memory.
    if bits(vt) != bits(held) and (is_vector(vt) or not is_integer(vt) or bits(vt) > 64):
        raise error(
            f"the constraint '{constraint}' asks for {bits(held)} bits, but its operand is {vt}",
            builder.dag.span,
        )
    return held


def _into_register(dag: DAG, value: Value, held: str) -> Value:
    if held == "i128":
        halves = cut_integer(dag, dag.resize(dag.as_integer(value), held), 64, 2)
        return dag.op("NVPTXISD::PACK_128", _OPAQUE, *halves)
    return dag.resize(dag.as_integer(value), held, "any")


def _out_of_register(dag: DAG, value: Value, vt: str) -> Value:
    if value.type == _OPAQUE:
        value = join_integers(dag, dag.node("NVPTXISD::UNPACK_128", ("i64", "i64"), (value,)).results, "i128")
    return dag.bitcast(dag.resize(value, integer(bits(vt))), vt)


def _immediate(dag: DAG, value: Value, constraint: str) -> Value:
    if value.opcode == "Constant":
        return dag.target_constant(value.number, "i64")
    if value.opcode == "GlobalAddress" and constraint != "n":
        return dag.leaf("TargetGlobalAddress", value.type, value.payload)
    raise error(f"the operand for the constraint '{constraint}' is not an integer constant", dag.span)


def lower_inline_asm(builder: Builder, call: ir.Instruction, asm: ir.InlineAsm) -> list[Value]:
    dag, constraints = builder.dag, [each for each in asm.constraints.split(",") if each and each[0] != "~"]
    output_types = [vt for vt, _ in builder.members(call.type)]
    outputs = [each.lstrip("=&") for each in constraints if each[0] == "="]
    inputs = [each for each in constraints if each[0] != "="]
    if any(each.startswith("*") for each in outputs):
        raise not_modelled("an inline-assembly output in memory", call.span)
    if (len(outputs), len(inputs)) != (len(output_types), len(call.operands)):
        raise error(
            "the constraints do not match the results and arguments of the inline assembly", call.span
        )
    held = [_register_type(builder, *pair) for pair in zip(outputs, output_types, strict=True)]
    registers: list[Register | None] = [builder.function.new_register(vt, call.span) for vt in held]
    has_effects = "sideeffect" in asm.flags or "~{memory}" in asm.constraints
    operands, ties = [builder.memory_root() if has_effects else dag.root], []
    for index, (constraint, value) in enumerate(zip(inputs, map(builder.value, call.operands), strict=True)):
        if constraint in ("n", "i"):
            operands.append(_immediate(dag, value, constraint))
            registers.append(None)
            continue
        if constraint.isdecimal() and int(constraint) < len(outputs):
            ties.append((int(constraint), index))
            constraint = outputs[int(constraint)]
        vt = _register_type(builder, constraint, value.type)
        operands.append(_into_register(dag, value, vt))
        registers.append(builder.function.new_register(vt, call.span))
    payload = InlineAsm(asm.text, tuple(registers), tuple(ties))
    types = [_OPAQUE if vt == "i128" else vt for vt in held]
    *results, chain = dag.node("inlineasm", (*types, CHAIN), operands, payload).results
    if has_effects or not results:
        dag.root = chain
    return [_out_of_register(dag, *pair) for pair in zip(results, output_types, strict=True)]
