"""What C++ snippets may call: the methods of SDNode and `CurDAG`, `TM`, `MF` and free functions.

An SDNode and an SDValue are both a `Value`. Where their methods differ, `->` reaches the node's.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel import ir
from nvisel.context import Context
from nvisel.cpp.arithmetic import DOUBLE, INT64, UINT64, UNSIGNED, Symbol, integer
from nvisel.cpp.library import NAMES
from nvisel.cpp.numbers import Alignment, APFloat, APInt, ValueType
from nvisel.cpp.storage import Methods, Scope
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Memory, Node, Value
from nvisel.diagnostics import error, note
from nvisel.select.nodes import CONSTANTS, FP_CONSTANTS, node_has_one_use
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.orderings import ORDERINGS
from nvisel.semantics.valuetypes import bits, is_integer, scalar_bits, unsigned
from nvisel.target.model import INTRINSIC_OPCODES

IR_FLAGS = {
    "hasNoUnsignedWrap": "nuw",
    "hasNoSignedWrap": "nsw",
    "hasExact": "exact",
    "hasDisjoint": "disjoint",
    "hasNonNeg": "nneg",
    "hasSameSign": "samesign",
    "hasNoNaNs": "nnan",
    "hasNoInfs": "ninf",
    "hasNoSignedZeros": "nsz",
    "hasAllowReciprocal": "arcp",
    "hasAllowContract": "contract",
    "hasApproximateFuncs": "afn",
    "hasAllowReassociation": "reassoc",
}
_RELAXATIONS = {
    "UnsafeFPMath": "unsafe",
    "NoNaNsFPMath": "no-nans",
    "NoInfsFPMath": "no-infs",
    "NoSignedZerosFPMath": "no-signed-zeros",
}
_DENORMAL_MODES = {
    "": "IEEE",
    "ieee": "IEEE",
    "preservesign": "PreserveSign",
    "positivezero": "PositiveZero",
    "dynamic": "Dynamic",
}
_CLASSES: dict[str, Callable[[Value], bool]] = {
    "SDNode": lambda n: True,
    "ConstantSDNode": lambda n: n.opcode in CONSTANTS,
    "ConstantFPSDNode": lambda n: n.opcode in FP_CONSTANTS,
    "CondCodeSDNode": lambda n: n.opcode == "CondCode",
    "VTSDNode": lambda n: n.opcode == "ValueType",
    "GlobalAddressSDNode": lambda n: n.opcode.endswith("GlobalAddress"),
    "ExternalSymbolSDNode": lambda n: n.opcode.endswith("ExternalSymbol"),
    "FrameIndexSDNode": lambda n: n.opcode.endswith("FrameIndex"),
    "AddrSpaceCastSDNode": lambda n: n.opcode == "addrspacecast",
    "BuildVectorSDNode": lambda n: n.opcode == "build_vector",
    "LoadSDNode": lambda n: n.opcode == "load",
    "StoreSDNode": lambda n: n.opcode == "store",
    "AtomicSDNode": lambda n: n.opcode.startswith("atomic_") and isinstance(n.payload, Memory),
    "MemSDNode": lambda n: isinstance(n.payload, Memory),
    "MemIntrinsicSDNode": lambda n: n.opcode in INTRINSIC_OPCODES and isinstance(n.payload, Memory),
}


def _payload(node: Value, *opcodes: str) -> Any:
    if node.opcode not in opcodes:
        raise TypeError
    return node.payload


def as_apint(node: Value) -> APInt:
    return APInt(bits(node.type), _payload(node, *CONSTANTS))


def as_apfloat(node: Value) -> APFloat:
    return APFloat(node.type, unsigned(_payload(node, *FP_CONSTANTS), bits(node.type)))


def _memory(node: Value) -> Memory:
    if not isinstance(node.payload, Memory):
        raise TypeError
    return node.payload


def _ordering(node: Value) -> object:
    return NAMES[f"AtomicOrdering::{ORDERINGS.get(_memory(node).ordering, 'NotAtomic')}"]


def _opcode(node: Value) -> Symbol:
    name = node.opcode
    return Symbol(name if "::" in name else f"ISD::{name.upper() if name.islower() else name}")


def _operand(node: Value, index: int) -> Value:
    if integer(index) < 0:
        raise IndexError
    return node.operands[index]


def _value_type(node: Value, index: int | None = None) -> str:
    return (node if index is None else node.node.results[index]).type


def _uses(node: Value) -> int:
    return sum([sum(result.users.values()) for result in node.node.results])


def _is_constant(wanted: int) -> Callable[[Value], bool]:
    return lambda n: n.opcode in CONSTANTS and as_apint(n).bits == unsigned(wanted, bits(n.type))


def _is_splat(wanted: int) -> Callable[[Value], bool]:
    def test(node: Value) -> bool:
        while node.opcode == "bitcast":
            node = node.operands[0]
        width = scalar_bits(node.type)
        lanes = [each for each in node.operands if each.opcode != "undef" and node.opcode == "build_vector"]
        return bool(lanes) and all(
            each.opcode in CONSTANTS + FP_CONSTANTS and not unsigned(each.number ^ wanted, width)
            for each in lanes
        )

    return test


def _of_number(name: str) -> Callable[..., object]:
    def call(node: Value, *arguments: object) -> object:
        number = as_apint(node) if node.opcode in CONSTANTS else as_apfloat(node)
        return number.METHODS[name](number, *arguments)

    return call


def _has_flag(flag: str) -> Callable[[frozenset[str]], bool]:
    return lambda flags: flag in flags


def _cast(name: str, node: Value) -> Value:
    if name.startswith("Mem") and node.opcode in INTRINSIC_OPCODES and not _CLASSES[name](node):
        why = note(
            "getTgtMemIntrinsic has no case for it, so its node has no memory operand; llc would crash"
        )
        raise error(f"a fragment casts this intrinsic to {name}, which it is not", node.node.span, [why])
    if not _CLASSES[name](node):
        raise TypeError
    return node


_FLAG_METHODS: Methods = {method: _has_flag(flag) for method, flag in IR_FLAGS.items()}
_NODE_METHODS: Methods = {
    "getNode": lambda n: n.node,
    "getOpcode": _opcode,
    "getFlags": lambda n: n.node.flags,
    "getResNo": lambda n: UNSIGNED(n.index),
    "getValue": lambda n, index: n.node.results[index],
    "getNumValues": lambda n: UNSIGNED(len(n.node.results)),
    "getValueType": lambda n, index=None: ValueType(_value_type(n, index)),
    "getSimpleValueType": lambda n, index=None: ValueType(_value_type(n, index)),
    "getValueSizeInBits": lambda n, index=None: UINT64(bits(_value_type(n, index))),
    "getNumOperands": lambda n: UNSIGNED(len(n.operands)),
    "getOperand": _operand,
    "getConstantOperandVal": lambda n, index: UINT64.exactly(as_apint(_operand(n, index)).bits),
    "getConstantOperandAPInt": lambda n, index: as_apint(_operand(n, index)),
    "isUndef": lambda n: n.opcode == "undef",
    "hasOneUse": lambda n: n.has_one_use,
    "->hasOneUse": node_has_one_use,
    "use_empty": lambda n: not n.users,
    "->use_empty": lambda n: not n.node.is_used,
    "use_size": lambda n: UINT64(_uses(n)),
    "hasAnyUseOfValue": lambda n, index: bool(n.node.results[index].users),
    "hasNUsesOfValue": lambda n, count, index: sum(n.node.results[index].users.values()) == integer(count),
    "getAPIntValue": as_apint,
    "getAsAPIntVal": as_apint,
    "getAsZExtVal": lambda n: UINT64.exactly(as_apint(n).bits),
    "getValueAPF": as_apfloat,
    **{
        name: _of_number(name)
        for name in (
            *("getZExtValue", "getSExtValue", "getLimitedValue", "isZero", "isOne", "isAllOnes"),
            *("isNaN", "isInfinity", "isNegative", "isExactlyValue"),
        )
    },
    "get": lambda n: Symbol(f"ISD::{_payload(n, 'CondCode')}"),
    "getVT": lambda n: ValueType(_payload(n, "ValueType")),
    "getGlobal": lambda n: _payload(n, "GlobalAddress", "TargetGlobalAddress"),
    "getSymbol": lambda n: _payload(n, "ExternalSymbol", "TargetExternalSymbol"),
    "getIndex": lambda n: _payload(n, "FrameIndex", "TargetFrameIndex"),
    "getOffset": lambda n: INT64(0),  # An offset is a node of its own.
    "getTargetFlags": lambda n: UNSIGNED(0),
    "getSrcAddressSpace": lambda n: UNSIGNED(_payload(n, "addrspacecast")[0]),
    "getDestAddressSpace": lambda n: UNSIGNED(_payload(n, "addrspacecast")[1]),
    "getAddressSpace": lambda n: UNSIGNED(_memory(n).address_space),
    "getAddrSpace": lambda n: UNSIGNED(_memory(n).address_space),
    "getMemOperand": lambda n: _cast("MemSDNode", n),
    "getMemoryVT": lambda n: ValueType(_memory(n).type),
    "getAlign": lambda n: Alignment(_memory(n).align),
    "isVolatile": lambda n: _memory(n).volatile,
    "isInvariant": lambda n: _memory(n).invariant,
    "isSimple": lambda n: _memory(n).is_simple,
    "isAtomic": lambda n: bool(_memory(n).ordering),
    "getMergedOrdering": _ordering,
    "getSuccessOrdering": _ordering,
}
ABOUT_USES = [name for name in _NODE_METHODS if "use" in name.lower()]
"""The methods that look at a node's users. Every other answer about a leaf can be cached."""
METHODS_BY_TYPE: dict[type, Methods] = {
    Node: _NODE_METHODS,
    Value: _NODE_METHODS,
    frozenset: _FLAG_METHODS,
}
FUNCTIONS: dict[str, object] = {
    "SDLoc": lambda node=None: None,
    "SDValue": lambda node, index=0: node.node.results[index],
    "cast": _cast,
    "dyn_cast": lambda name, node: node if _CLASSES[name](node) else None,
    "isa": lambda name, node: _CLASSES[name](node),
    "isNullConstant": _is_constant(0),
    "isOneConstant": _is_constant(1),
    "isAllOnesConstant": _is_constant(-1),
    "ISD::isConstantSplatVectorAllOnes": _is_splat(-1),
    "ISD::isConstantSplatVectorAllZeros": _is_splat(0),
    "ChkMemSDNodeAddressSpace": lambda n, space: (
        isinstance(n.payload, Memory) and n.payload.address_space == integer(space)
    ),
}


def _constant(
    opcode: str,
    passed_as: Callable[[int], int],
    dag: SelectionDAG,
    value: object,
    place: object,
    vt: ValueType,
) -> Node:
    if not is_integer(vt.name):
        raise TypeError
    number = value.bits if isinstance(value, APInt) else passed_as(integer(value))
    return dag.leaf(opcode, vt.name, APInt(bits(vt.name), number).signed)


def _real_constant(
    opcode: str, dag: SelectionDAG, value: APFloat | float, place: object, vt: ValueType
) -> Node:
    number = value.bits if isinstance(value, APFloat) else FORMATS[vt.name].encode(DOUBLE(value))
    return dag.leaf(opcode, vt.name, number)


def _global_address(
    dag: SelectionDAG, value: object, place: object, vt: ValueType, offset: int = 0, flags: int = 0
) -> Node:
    if offset or not isinstance(value, ir.GlobalValue):
        raise ValueError
    return dag.leaf("TargetGlobalAddress", vt.name, value)


DAG_METHODS: Methods = {
    "getConstant": partial(_constant, "Constant", UINT64),
    "getSignedConstant": partial(_constant, "Constant", INT64),
    "getTargetConstant": partial(_constant, "TargetConstant", UINT64),
    "getSignedTargetConstant": partial(_constant, "TargetConstant", INT64),
    "getConstantFP": partial(_real_constant, "ConstantFP"),
    "getTargetConstantFP": partial(_real_constant, "TargetConstantFP"),
    "getTargetGlobalAddress": _global_address,
    "getTargetExternalSymbol": lambda dag, name, vt, flags=0: dag.leaf(
        "TargetExternalSymbol", vt.name, str.__str__(name)
    ),
    "getTargetFrameIndex": lambda dag, index, vt: dag.leaf("TargetFrameIndex", vt.name, integer(index)),
}


def target_machine(context: Context) -> Scope:
    fusion = {"fast": "Fast", "on": "Standard", "off": "Strict"}[context.options.fp_contract]
    options = {field: context.allows(name) for field, name in _RELAXATIONS.items()}
    return Scope(
        {
            "Options": Scope({**options, "AllowFPOpFusion": Symbol(f"FPOpFusion::{fusion}")}),
            "getOptLevel": lambda: context.options.opt_level,
            "is64Bit": lambda: context.pointer_type == "i64",
            "getPointerSizeInBits": lambda space: UNSIGNED(context.layout.pointer_bits(integer(space))),
        }
    )


def _denormal_mode(context: Context, semantics: str) -> Scope:
    modes = context.denormal_modes("f32" if semantics == "APFloat::IEEEsingle" else "f64")
    output, given = (Symbol(f"DenormalMode::{_DENORMAL_MODES[each.replace('-', '')]}") for each in modes)
    return Scope({"Output": output, "Input": given})


def machine_function(context: Context) -> Scope:
    def attribute(name: str) -> object:
        """llc's flags for floating point become attributes of each function that has none."""
        relaxation = name.removesuffix("-fp-math")
        if relaxation in _RELAXATIONS.values():
            return "true" if context.allows(relaxation) else context.function.attributes.get(name)
        if isinstance(name, Symbol):
            raise TypeError
        return context.function.attributes.get(name)

    function = {
        "hasFnAttribute": lambda name: attribute(name) is not None,
        "getFnAttribute": lambda name: Scope(
            {
                "getValueAsBool": lambda: attribute(name) == "true",
                "getValueAsString": lambda: attribute(name) or "",
            }
        ),
    }
    return Scope(
        {
            "getDenormalMode": partial(_denormal_mode, context),
            "getTarget": lambda: target_machine(context),
            "getFunction": lambda: Scope(function),
            "getSubtarget": lambda *kind: context.subtarget.lend(),
        }
    )
