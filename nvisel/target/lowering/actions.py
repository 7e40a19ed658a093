"""A subtarget in; what the `NVPTXTargetLowering` constructor makes legal for it out, as plain data.

The constructor runs over the defaults of `TargetLoweringBase::initActions`, if the description has that.
A loop over all value types visits only those that a legalised DAG can name.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from nvisel.cpp.arithmetic import COMPARISONS, UNSIGNED, Overloaded, Symbol, binary, integer
from nvisel.cpp.compiler import current_statement
from nvisel.cpp.numbers import ValueType
from nvisel.cpp.program import Instance
from nvisel.cpp.storage import UNKNOWN, Array, Cell, Scope, elements, value_of
from nvisel.diagnostics import NotModelledError, error, note
from nvisel.semantics import valuetypes as vts
from nvisel.target.code.answers import remembered
from nvisel.target.lowering.tables import Entry, Tables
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


class _Version(Overloaded):
    """An SM or PTX version that records each comparison, so subtargets that compare alike share a run."""

    def __init__(self, ask: Callable[..., object]) -> None:
        self.ask = ask

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if left is not self or symbol not in COMPARISONS:
            raise TypeError
        return self.ask(symbol, integer(right))


def _answer(subtarget: Subtarget, method: str, arguments: tuple[object, ...], *comparison: Any) -> object:
    if comparison:
        return binary(comparison[0], subtarget.has(method), comparison[1])
    return subtarget.has(method, *arguments)


class _Questioned(Scope):
    """`STI`, with a record of what it has been asked."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.subtarget = subtarget
        self.answers: dict[tuple[Any, ...], object] = {}

    def ask(self, *question: Any) -> object:
        return self.answers.setdefault(question, _answer(self.subtarget, *question))

    def lookup(self, name: str) -> object:
        if name in ("getSmVersion", "getPTXVersion"):
            return lambda: _Version(partial(self.ask, name, ()))
        is_method = callable(self.subtarget.header.lookup(name))
        return (lambda *arguments: self.ask(name, arguments)) if is_method else UNKNOWN


class _Constructor(Instance):
    step_limit = 500_000

    def __init__(self, subtarget: Subtarget, types: Sequence[str], tables: Tables, sti: Scope) -> None:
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
            "STI": sti,
            "addRegisterClass": self.add_type,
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
        super().__init__(subtarget.header.program, _CLASS, members, subtarget.header.flags)

    def member(self, name: str) -> object:
        """Ignore the other setters and limits: they are modelled by hand, and `drift` watches them."""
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

    def add_type(self, vt: ValueType, registers: Symbol) -> None:
        self.tables.types[vt.name] = self.entry(registers.rpartition("::")[2].removesuffix("RegClass"))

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
        others = [each for each in _types(types) if each not in self.types]
        self.tables.others.update(dict.fromkeys(product(_opcodes(opcodes), others), self.acting(action)))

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
        others = [each for each in _types(stored) if each not in self.types]
        self.tables.others.update(dict.fromkeys(product(kinds, [vt.name], others), self.acting(action)))


def _run(
    subtarget: Subtarget, types: Sequence[str], tables: Tables, sti: Scope, name: str
) -> tuple[Any, ...]:
    definition = subtarget.header.program.definition(name)
    if definition is None:
        why = note("it says which operations are legal, and belongs in NVPTXISelLowering.cpp")
        raise error(f"this description's C++ has no {name}()", subtarget.description.span, [why])
    arguments = [
        sti if "Subtarget" in each.type.name else Scope({}) for each in definition.signature.parameters
    ]
    _Constructor(subtarget, types, tables, sti).call(name, *arguments)
    return tuple(tables)


def _interpret(subtarget: Subtarget, sti: Scope) -> tuple[Any, ...]:
    description, tables = subtarget.description, Tables({}, {}, {}, {}, set(), {})
    types = tuple(
        dict.fromkeys([*_ALWAYS, *[vt for each in description.register_classes for vt in each.types]])
    )
    constructor = subtarget.header.program.definition(f"{_CLASS}::{_CLASS}")
    if constructor and constructor.initialises(
        "TargetLowering"
    ):  # Whose own constructor sets LLVM's defaults.
        defaults = partial(_run, subtarget, types, tables, sti, "TargetLoweringBase::initActions")
        tables = Tables(*remembered(("defaults", description.code.digest, *types), defaults))._replace(
            others={}
        )
    return _run(subtarget, types, tables, sti, f"{_CLASS}::{_CLASS}")


def interpret_constructor(subtarget: Subtarget) -> tuple[Any, ...]:
    """The fields of `Tables`. Subtargets that give the constructor the same answers share them."""
    runs = subtarget.description.caches.setdefault((_interpret, subtarget.target_flags), [])
    for answers, tables in reversed(runs):
        if all(_answer(subtarget, *question) == answer for question, answer in answers.items()):
            return tuple(tables)
    sti = _Questioned(subtarget)
    try:
        runs.append((sti.answers, _interpret(subtarget, sti)))
    except NotModelledError:  # It does more with the subtarget than ask.
        return _interpret(subtarget, subtarget.header)
    return tuple(runs[-1][1])
