"""A call of a target's intrinsic in; what `getTgtMemIntrinsic` says about the memory that it touches out."""

from __future__ import annotations

from typing import Any

from nvisel import ir
from nvisel.cpp.arithmetic import INT64, UINT64, UNSIGNED, Symbol, integer, truth
from nvisel.cpp.numbers import Alignment, ValueType
from nvisel.cpp.program import Instance
from nvisel.cpp.storage import Cell, Scope, value_of
from nvisel.diagnostics import not_modelled
from nvisel.semantics import valuetypes as vts
from nvisel.target.lowering.tables import MemoryInfo
from nvisel.target.store.frozen import node_opcode
from nvisel.target.subtarget import Subtarget

_FLAGS = ("MOLoad", "MOStore", "MOVolatile", "MONonTemporal", "MODereferenceable", "MOInvariant")
_FLOATS = {vts.ir_name(each): each for each in ("f16", "bf16", "f32", "f64", "f128")}
_POINTER = ValueType(vts.POINTER)


class _Field(Cell):
    """A member of `IntrinsicInfo`, which takes a value of any class."""

    __slots__ = ()

    def store(self, value: Any) -> None:
        self.value = value


def _type(given: ir.Type) -> Scope:
    return Scope(
        {
            "type": given,
            "isPointerTy": lambda: given.kind == "pointer",
            "getPointerAddressSpace": lambda: UNSIGNED(given.address_space),
        }
    )


def _value_type(layout: object, given: Scope) -> ValueType:
    described: Any = given.names["type"]
    element = described.element if described.kind == "vector" else described
    name = element.name if element.kind == "integer" else _FLOATS.get(element.name, vts.POINTER)
    return ValueType(vts.vector(described.count, name) if described.kind == "vector" else name)


def _argument(call: ir.Instruction, index: int, constants: set[int]) -> Scope:
    argument = call.operands[UNSIGNED(index)]

    def number() -> int:
        constants.add(int(index))
        if not isinstance(argument, ir.ConstantInt):
            raise TypeError
        return argument.value

    return Scope(
        {
            "index": int(index),
            "getType": lambda: _type(argument.type),
            "getSExtValue": lambda: INT64(vts.signed(number(), argument.type.bits)),
            "getZExtValue": lambda: UINT64(vts.unsigned(number(), argument.type.bits)),
            "getMaybeAlignValue": lambda: Scope({}),  # It can be stored, and selection never asks for it.
        }
    )


def interpret_memory_info(
    subtarget: Subtarget, call: ir.Instruction, enumerator: str
) -> tuple[MemoryInfo | None, bool]:
    """The answer, and whether it depends on more than the call's types and so cannot be cached."""
    constants: set[int] = set()
    asked: list[Subtarget] = []
    described = Scope(
        {
            "getArgOperand": lambda index: _argument(call, index, constants),
            "getOperand": lambda index: _argument(call, index, constants),
            "arg_size": lambda: UNSIGNED(len(call.operands)),
            "getType": lambda: _type(call.type),
            "getDataLayout": lambda: Scope({}),
        }
    )
    fields = {name: _Field(None) for name in ("opc", "memVT", "ptrVal", "offset", "size", "flags", "order")}
    fields |= {"fallbackAddressSpace": _Field(0), "align": _Field(Scope({"reset": lambda: None}))}
    members = {
        "IntrinsicInfo": lambda: Scope(fields),
        "MaybeAlign": Alignment,
        "cast": lambda kind, value: value,
        "getValueType": _value_type,
        "getPointerTy": lambda *arguments: _POINTER,
        **{f"MachineMemOperand::{name}": 1 << bit for bit, name in enumerate(_FLAGS)},
    }
    lowering = _Lowering(subtarget, members, asked)
    definition = subtarget.header.program.definition("NVPTXTargetLowering::getTgtMemIntrinsic")
    if definition is None:
        raise not_modelled("a description whose C++ has no getTgtMemIntrinsic()", subtarget.description.span)
    # Later releases append to a list of accesses, where earlier ones fill in one and say whether they did.
    appended: list[Scope] = []
    takes_list = definition.signature.result.name == "void"
    first = Scope({"push_back": appended.append}) if takes_list else Scope(fields)
    others = [Scope({})] * (len(definition.signature.parameters) - 3)
    found = lowering.call(definition.name, first, described, *others, Symbol(f"Intrinsic::{enumerator}"))
    is_particular = bool(constants or asked)
    if not (appended if takes_list else truth(found)):
        return None, is_particular
    opcode, stored, pointer, space = (
        value_of(fields[n]) for n in ("opc", "memVT", "ptrVal", "fallbackAddressSpace")
    )
    space = call.operands[integer(pointer.names["index"])].type.address_space if pointer else int(space)
    return (node_opcode(opcode) if opcode else "", stored.name if stored else "", space), is_particular


class _Lowering(Instance):
    def __init__(self, subtarget: Subtarget, members: dict[str, Any], asked: list[Subtarget]) -> None:
        super().__init__(subtarget.header.program, "NVPTXTargetLowering", members, subtarget.header.flags)
        self.subtarget = subtarget
        self.asked = asked

    def member(self, name: str) -> object:
        if name != "STI":
            return super().member(name)
        self.asked.append(self.subtarget)
        return self.subtarget.header
