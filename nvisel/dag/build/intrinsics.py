"""The nodes for calls. A generic intrinsic becomes ordinary nodes, and a target's an intrinsic node."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.build.builder import Builder, Built
from nvisel.dag.build.classes import build_class_test
from nvisel.dag.build.instructions import Build, build_operation, refuse_fp128
from nvisel.dag.build.memory import copy_memory, masked_access, set_memory
from nvisel.dag.legalize.expansions import signed_overflow
from nvisel.dag.node import Memory, Value
from nvisel.diagnostics import not_modelled
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.operations import BY_IR_NAME
from nvisel.semantics.valuetypes import CHAIN
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.lowering.legality import memory_info

_IF_SELECTED = ("llvm.tanh", "llvm.minimumnum", "llvm.maximumnum")
"""These become nodes only for a description that has patterns for the node."""
_LIBRARY_FUNCTIONS = {
    f"llvm.{name}": f"f{name}"
    for name in (
        "tan",
        "asin",
        "acos",
        "atan",
        "atan2",
        "sinh",
        "cosh",
        "exp",
        "exp10",
        "log",
        "log10",
        "pow",
    )
}
"""So do these, which no release has patterns for."""
_CHAINED = (
    "trap",
    "debugtrap",
    "readcyclecounter",
    "readsteadycounter",
    "stacksave",
    "stackrestore",
    "stackaddress",
)
_NO_CODE = (
    *("assume", "donothing", "sideeffect", "lifetime.start", "lifetime.end", "invariant.end", "prefetch"),
    *("dbg.declare", "dbg.value", "dbg.label", "dbg.assign", "experimental.noalias.scope.decl"),
    "var.annotation",
)
_FIRST_ARGUMENT = (
    *("expect", "expect.with.probability", "annotation", "ptr.annotation", "ssa.copy"),
    *("launder.invariant.group", "strip.invariant.group", "arithmetic.fence"),
)


def _overflowing(builder: Builder, call: ir.Instruction) -> Built:
    """llvm.sadd.with.overflow and its kin: the wrapped result, and whether it wrapped."""
    dag, name = builder.dag, call.callee_name.split(".")[1]
    left, right = map(builder.value, call.operands)
    is_signed, opcode = name[0] == "s", name[1:]
    result = dag.binary(opcode, left, right)
    if opcode == "mul":
        high = dag.binary("mulhs" if is_signed else "mulhu", left, right)
        expected = dag.shift("sra", result, vts.scalar_bits(left.type) - 1) if is_signed else 0
        return [result, dag.setcc(high, expected, "SETNE")]
    if (
        name == "uadd"
        and right.opcode == "Constant"
        and right.number in (1, vts.unsigned(-1, vts.bits(left.type)))
    ):
        return [result, dag.setcc(result, 0, "SETEQ") if right.number == 1 else dag.setcc(left, 0, "SETNE")]
    if not is_signed:
        return [result, dag.setcc(result, left, "SETULT" if opcode == "add" else "SETUGT")]
    return [result, signed_overflow(dag, opcode, left, right, result)]


def _first_operand_only(builder: Builder, call: ir.Instruction) -> Value:
    """abs, ctlz and cttz, whose second argument becomes the node's `zero_undef` flag."""
    value, is_poison = map(builder.value, call.operands)
    flags = frozenset({"zero_undef"} if is_poison.number else ())
    return builder.dag.op(call.callee_name.split(".")[1], value.type, value, flags=flags)


def _fmuladd(builder: Builder, call: ir.Instruction) -> Value:
    refuse_fp128(call)
    dag, (a, b, c) = builder.dag, map(builder.value, call.operands)
    if builder.context.options.fp_contract == "off":
        return dag.binary("fadd", dag.binary("fmul", a, b, call.flags), c, call.flags)
    return dag.op("fma", a.type, a, b, c, flags=call.flags)


def _ptrmask(builder: Builder, call: ir.Instruction) -> Value:
    pointer, mask = map(builder.value, call.operands)
    return builder.dag.binary("and", pointer, builder.dag.resize(mask, pointer.type))


def _from_half_bits(builder: Builder, call: ir.Instruction) -> Value:
    half = builder.dag.bitcast(builder.value(call.operands[0]), "f16")
    return builder.dag.resize_float(half, builder.vt(call.type))


def _to_half_bits(builder: Builder, call: ir.Instruction) -> Value:
    return builder.dag.as_integer(builder.dag.resize_float(builder.value(call.operands[0]), "f16"))


def _chained(builder: Builder, call: ir.Instruction) -> Built:
    types = (*(vt for vt, _ in builder.members(call.type)), CHAIN)
    operands = [builder.memory_root(), *map(builder.value, call.operands)]
    *results, builder.dag.root = builder.dag.node(call.callee_name.split(".")[1], types, operands).results
    return results


_GENERIC: dict[str, Build] = {
    **{f"llvm.{name}": _chained for name in _CHAINED},
    **{f"llvm.{name}": lambda builder, call: None for name in _NO_CODE},
    **{f"llvm.{name}": lambda builder, call: builder.parts(call.operands[0]) for name in _FIRST_ARGUMENT},
    **{f"llvm.{name}": _first_operand_only for name in ("abs", "ctlz", "cttz")},
    **{f"llvm.{sign}{name}.with.overflow": _overflowing for sign in "su" for name in ("add", "sub", "mul")},
    **dict.fromkeys(["llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove"], copy_memory),
    **dict.fromkeys(["llvm.memset", "llvm.memset.inline"], set_memory),
    "llvm.invariant.start": lambda builder, call: builder.dag.undef(builder.vt(call.type)),
    **dict.fromkeys(["llvm.masked.load", "llvm.masked.store"], masked_access),
    "llvm.is.fpclass": build_class_test,
    "llvm.fmuladd": _fmuladd,
    "llvm.ptrmask": _ptrmask,
    "llvm.convert.from.fp16": _from_half_bits,
    "llvm.convert.to.fp16": _to_half_bits,
}


def _immediate(builder: Builder, argument: ir.Value) -> Value:
    value = builder.value(argument)
    return builder.dag.leaf(f"Target{value.opcode}", value.type, value.payload)


def _intrinsic_node(builder: Builder, call: ir.Instruction, intrinsic: Intrinsic) -> list[Value]:
    dag = builder.dag
    operands: list[Value] = [dag.leaf("IntrinsicID", "Other", intrinsic.name)]
    for index, argument in enumerate(call.operands):
        if index in intrinsic.immargs:
            operands.append(_immediate(builder, argument))
        elif argument.type is not ir.METADATA:
            operands += builder.parts(argument)
    types = tuple([vt for vt, _ in builder.members(call.type)])
    if not intrinsic.has_chain:
        return list(dag.node(intrinsic.opcode, types, operands, None, call.flags).results) if types else []
    chain = dag.root if intrinsic.only_reads else builder.memory_root()
    opcode, memory = intrinsic.opcode, None
    if info := memory_info(builder.context.subtarget, call, intrinsic.record.removeprefix("int_")):
        opcode, memory = info[0] or opcode, Memory(info[1], info[2], 1)
    node = dag.node(opcode, (*types, CHAIN), [chain, *operands], memory, call.flags)
    *results, chain = node.results
    if intrinsic.only_reads:
        builder.pending_loads.append(chain)
    else:
        dag.root = chain
    return results


def _result_range(call: ir.Instruction, intrinsic: Intrinsic | None) -> tuple[int, int] | None:
    if "range" in call.result_attributes:
        low, high = call.result_attributes["range"]
        return low, high
    if intrinsic and intrinsic.result_range:
        return intrinsic.result_range
    if "range" not in call.metadata:
        return None
    bounds = [each.value for each in call.metadata["range"].operands if isinstance(each, ir.ConstantInt)]
    return (bounds[0], bounds[1]) if len(bounds) == 2 else None


def build_call(builder: Builder, call: ir.Instruction) -> Built | None:
    name, description, intrinsic = call.callee_name, builder.context.description, None
    if not name.startswith("llvm."):
        results = builder.convention.lower_call(builder, call)
    else:
        intrinsic = description.intrinsic(name)
        if intrinsic is None:  # The input's calls were checked, so a pass made this one.
            raise not_modelled(f"this in a description without the intrinsic {name}", call.span)
        if name.startswith("llvm.vector.reduce."):
            from nvisel.dag.build.reductions import build_reduction

            return build_reduction(builder, call)
        if intrinsic.name in _GENERIC:
            return _GENERIC[intrinsic.name](builder, call)
        operation = BY_IR_NAME.get(intrinsic.name)
        if operation and (intrinsic.name not in _IF_SELECTED or description.patterns(operation.name)):
            return build_operation(builder, call, intrinsic.name)
        if (opcode := _LIBRARY_FUNCTIONS.get(intrinsic.name)) and description.patterns(opcode):
            operands = map(builder.value, call.operands)
            return builder.dag.op(opcode, builder.vt(call.type), *operands, flags=call.flags)
        if not name.startswith("llvm.nvvm.") and not description.patterns(intrinsic.name):
            raise not_modelled(f"the intrinsic {intrinsic.name}", call.span)
        results = _intrinsic_node(builder, call, intrinsic)
    bounds = _result_range(call, intrinsic) if call.type.kind == "integer" else None
    if bounds and bounds[0] == 0 < bounds[1]:
        return builder.dag.with_width("assertzext", results[0], max((bounds[1] - 1).bit_length(), 1))
    return results
