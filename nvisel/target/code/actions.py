"""A subtarget in; what the `NVPTXTargetLowering` constructor makes legal for it out, as plain data.

The constructor runs over the defaults of `TargetLoweringBase::initActions`, if the description has that.
A loop over all value types visits only those that a legalised DAG can name.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from nvisel.cpp.arithmetic import UNSIGNED, Overloaded, Symbol
from nvisel.cpp.compiler import current_statement
from nvisel.cpp.numbers import ValueType
from nvisel.cpp.program import Instance
from nvisel.cpp.storage import UNKNOWN, Array, Cell, Scope, elements, value_of
from nvisel.diagnostics import error, note
from nvisel.semantics import valuetypes as vts
from nvisel.target.code.answers import remembered
from nvisel.target.code.tables import Entry, Tables
from nvisel.target.store.frozen import node_opcode

if TYPE_CHECKING:
    from nvisel.target.subtarget import Subtarget

_CLASS = "NVPTXTargetLowering"
_ALWAYS = ("i1", "i8", "i16", "i32", "i64", "bf16", "f16", "f32", "f64", "v2i8", vts.CHAIN)
_ACTIONS = ("Legal", "Promote", "Expand", "LibCall", "Custom")
_RANGES: dict[str, Callable[[str], bool]] = {
    "all": lambda vt: True,
    "integer": lambda vt: vts.is_integer(vt) and not vts.is_vector(vt),
    "fp": lambda vt: vts.is_float(vt) and not vts.is_vector(vt),
    "vector": vts.is_vector,
    "fixedlen_vector": vts.is_vector,
    "integer_fixedlen_vector": lambda vt: vts.is_integer(vt) and vts.is_vector(vt),
    "fp_fixedlen_vector": lambda vt: vts.is_float(vt) and vts.is_vector(vt),
    "scalable_vector": lambda vt: False,
}
_EXTENSIONS = {"extload": "any", "sextload": "sign", "zextload": "zero"}
_OTHER_OPCODES = ("llvm/IR/ConstrainedOps.def", "llvm/IR/VPIntrinsics.def")
"""Lists of strict and predicated opcodes, none of which nvisel builds."""
_CLEARING = ("memset", "sizeof", "fill", "std::fill", "std::begin", "std::end", "computeRegisterProperties")
_CLEARED = ("LoadExtActions", "TruncStoreActions", "IndexedModeActions", "CondCodeActions", "RegClassForVT")
_NEVER_FORMED = ("IndexedLoad", "IndexedStore", "IndexedMaskedLoad", "IndexedMaskedStore", "AtomicLoadExt")


def _each(given: object) -> Sequence[Any]:
    return [value_of(each) for each in elements(given)] if isinstance(given, tuple | Array) else [given]


def _opcodes(given: object) -> list[str]:
    return [node_opcode(str.__str__(each)) for each in _each(given)]


def _types(given: object) -> list[str]:
    return [each.name for each in _each(given)]


class _RawActions(Overloaded):
    """`OpActions`, which LLVM's defaults write to directly for types that no target here has."""

    def __init__(self, modelled: Sequence[str]) -> None:
        self.modelled = modelled

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol != "[]" or (isinstance(right, ValueType) and right.name in self.modelled):
            raise TypeError
        return self if isinstance(right, ValueType) else Cell(None)


class _Constructor(Instance):
    step_limit = 500_000

    def __init__(self, subtarget: Subtarget, types: Sequence[str], tables: Tables) -> None:
        self.tables = tables
        self.types = types
        self.sources = subtarget.description.code.sources
        members: dict[str, object] = {
            **{
                prefix + name: Symbol(f"Action::{name}")
                for name in _ACTIONS
                for prefix in ("", "LegalizeAction::", "TargetLowering::")
            },
            **{f"MVT::{name}_valuetypes": partial(self.all_types, test) for name, test in _RANGES.items()},
            **{f"set{name}Action": self.never_formed for name in _NEVER_FORMED},
            **dict.fromkeys(_CLEARING, lambda *arguments: None),
            **dict.fromkeys((*_CLEARED, "TargetDAGCombineArray", "force_iteration_on_noniterable_enum")),
            "ISD::PRE_INC": 1,
            "ISD::LAST_INDEXED_MODE": 2,  # One indexed mode stands for them all.
            "enum_seq": lambda first, *rest: (first,),
            "OpActions": _RawActions(types),
            "#include": _OTHER_OPCODES.index,
            "STI": subtarget,
            "addRegisterClass": lambda vt, registers: tables.types.append(vt.name),
            "isTypeLegal": lambda vt: vt.name in tables.types,
            "getOperationAction": self.action,
            "isOperationLegal": partial(self.is_one_of, ("Legal",)),
            "isOperationLegalOrCustom": partial(self.is_one_of, ("Legal", "Custom")),
            "setOperationAction": self.set_operation,
            "setCondCodeAction": self.set_operation,
            "setOperationPromotedToType": self.set_promoted,
            "AddPromotedToType": self.add_promoted,
            "setLoadExtAction": self.set_load,
            "setTruncStoreAction": partial(self.set_access, ["truncate"]),
            "setTargetDAGCombine": lambda opcodes: tables.combined.update(_opcodes(opcodes)),
        }
        super().__init__(subtarget.program, _CLASS, members, subtarget.flags)

    def member(self, name: str) -> object:
        """Any other setter or limit is modelled by hand, and `drift` notices if its statement changes."""
        found = super().member(name)
        if found is not UNKNOWN or self.program.find(name, _CLASS, None):
            return found
        if name.endswith("BooleanContent"):
            return Symbol(name)
        if name.startswith("MaxStoresPer"):
            return Cell(0, UNSIGNED)
        return (lambda *values: None) if name.startswith(("set", "addBypass")) else UNKNOWN

    def entry(self, value: str) -> Entry:
        source, start, end = current_statement()
        return value, self.sources.index(source), start, end

    def never_formed(self, *arguments: Any) -> None:
        if arguments[-1] != "Action::Expand":
            raise ValueError

    def all_types(self, test: Callable[[str], bool]) -> tuple[ValueType, ...]:
        return tuple(map(ValueType, filter(test, self.types)))

    def action(self, opcode: Symbol, vt: ValueType) -> Symbol:
        if vt.name not in self.types:
            raise ValueError
        entry = self.tables.operations.get(node_opcode(opcode), {}).get(vt.name)
        return Symbol(f"Action::{entry[0] if entry else 'Legal'}")

    def is_one_of(self, actions: Sequence[str], opcode: Symbol, vt: ValueType) -> bool:
        has_type = vt.name in (*self.tables.types, vts.CHAIN)
        return has_type and self.action(opcode, vt).removeprefix("Action::") in actions

    def acting(self, action: str) -> Entry:
        return self.entry(_ACTIONS[_ACTIONS.index(action.removeprefix("Action::"))])

    def set_operation(self, opcodes: object, types: object, action: str) -> None:
        """A condition code stands among the opcodes: `setult`."""
        given = dict.fromkeys([each for each in _types(types) if each in self.types], self.acting(action))
        for opcode in _opcodes(opcodes):
            self.tables.operations.setdefault(opcode, {}).update(given)

    def add_promoted(self, opcodes: object, vt: ValueType, wider: ValueType) -> None:
        self.tables.promotions.update({(opcode, vt.name): wider.name for opcode in _opcodes(opcodes)})

    def set_promoted(self, opcodes: object, vt: ValueType, wider: ValueType) -> None:
        self.set_operation(opcodes, vt, "Promote")
        self.add_promoted(opcodes, vt, wider)

    def set_load(self, extensions: object, vt: ValueType, stored: object, action: str) -> None:
        self.set_access([_EXTENSIONS[each] for each in _opcodes(extensions)], vt, stored, action)

    def set_access(self, kinds: Sequence[str], vt: ValueType, stored: object, action: str) -> None:
        narrower = [
            each for each in _types(stored) if each in self.types and vts.bits(each) < vts.bits(vt.name)
        ]
        self.tables.accesses.update(dict.fromkeys(product(kinds, [vt.name], narrower), self.acting(action)))


def _defaults(subtarget: Subtarget, types: Sequence[str]) -> tuple[Any, ...]:
    constructor = _Constructor(subtarget, types, Tables([], {}, {}, {}, set()))
    if subtarget.description.code.llvm:
        _run(constructor, subtarget, "TargetLoweringBase::initActions")
    return tuple(constructor.tables)


def _run(constructor: _Constructor, subtarget: Subtarget, name: str) -> None:
    definition = subtarget.program.definition(name)
    if definition is None:
        why = note("it says which operations are legal, and belongs in NVPTXISelLowering.cpp")
        raise error(f"this description's C++ has no {name}()", subtarget.description.span, [why])
    parameters = definition.signature.parameters
    constructor.call(
        name, *[subtarget if "Subtarget" in each.type.name else Scope({}) for each in parameters]
    )


def interpret_constructor(subtarget: Subtarget, register_types: Sequence[str]) -> tuple[Any, ...]:
    types = tuple(dict.fromkeys((*_ALWAYS, *register_types)))
    key = ("defaults", subtarget.description.code.digest, *types)
    constructor = _Constructor(
        subtarget, types, Tables(*remembered(key, lambda: _defaults(subtarget, types)))
    )
    _run(constructor, subtarget, f"{_CLASS}::{_CLASS}")
    return tuple(constructor.tables)
