"""Frozen records in; intrinsics, instructions, operands and register classes out, each made on first use.

This is all of a description that patterns are built from, so nothing here needs a typed pattern.
"""

from typing import Any, NamedTuple

from nvisel.caching import Memo
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import error
from nvisel.semantics.valuetypes import POINTER, bits
from nvisel.target.intrinsics import Intrinsic, IntrinsicType
from nvisel.target.model import RegisterClass
from nvisel.target.store.frozen import FRAGMENT_BITS, FRAGMENT_CHOICES, Entry, Frozen, intrinsic_name
from nvisel.target.typesets import Types, expand, only

_OVERLOADED = frozenset({"Any", "iAny", "fAny", "vAny", "pAny", "iPTRAny"})
_SPECIAL_TYPES = {"MetadataVT": "metadata", "Metadata": "metadata", "token": "token", "isVoid": "vararg"}
_DERIVED_TYPES = ("Extended", "Truncated", "Vector", "Element")
"""Words in the names of LLVMMatchType's subclasses that change the type."""


class Slot(NamedTuple):
    """An entry of an instruction's operand list, as patterns see it."""

    name: str
    entry: Entry
    parts: tuple[Entry, ...]
    """The machine operands of a compound operand."""
    default: tuple[Any, ...]


class Signature(NamedTuple):
    outs: tuple[Slot, ...]
    ins: tuple[Slot, ...]
    is_variadic: bool


class Checks(NamedTuple):
    """A PatFrag's conditions on its root node: C++ predicates, and fields such as `MemoryVT`."""

    predicates: tuple[Snippet, ...]
    memory: tuple[tuple[str, object], ...]


class Catalog:
    """Tables by record name, each filled on demand."""

    def __init__(self, records: Frozen) -> None:
        self.records = records
        self.value_types = Memo(records.value_type)
        self.register_classes = Memo(self._register_class)
        self.intrinsics = Memo(self._intrinsic)
        self.signatures = Memo(self._signature)
        self.types = Memo(self._types)
        """The types that a leaf or an operand allows; None for all."""
        self.checks = Memo(self._checks)
        self.snippets = Memo(self._snippet)
        self._intrinsic_types = Memo(self._intrinsic_type)
        classes = [records[name] for name in records.tables.listed["RegisterClass"]]
        type_records = sorted(
            {name for each in classes for name in each["RegTypes"]}, key=lambda n: records[n].id
        )
        self.type_order = [self.value_types[name] for name in type_records]
        self.legal_types = frozenset(self.type_order)

    def requires(self, entry: Entry) -> tuple[Snippet, ...]:
        names = [self.records.of_kind(name, "Predicate").name for name in dict.fromkeys(entry["Predicates"])]
        return tuple([snippet for name in names if (snippet := self.snippets[name]).code])

    def _snippet(self, name: str) -> Snippet:
        entry = self.records[name]
        if entry.kind in ("Predicate", "SubtargetFeature"):
            return Snippet(name, entry["CondString"], entry.span, "predicate")
        return Snippet(
            name, self.records.of_kind(name, "SDNodeXForm")["XFormFunction"], entry.span, "transform"
        )

    def _register_class(self, name: str) -> RegisterClass:
        entry = self.records.of_kind(name, "RegisterClass")
        types = tuple([self.value_types[each] for each in entry["RegTypes"]])
        if not types:
            raise error(f"register class '{name}' has no types", entry.span)
        return RegisterClass(name, types, entry["Size"] or bits(types[0]))

    def _types(self, name: str) -> Types | None:
        entry = self.records[name]
        match entry.kind:
            case "RegisterClass":
                return frozenset(self.register_classes[name].types)
            case "RegisterOperand":
                return frozenset(self.register_classes[entry["RegClass"]].types)
            case "PointerLikeRegClass":
                return only(POINTER)
            case "ValueType":
                return expand(self.value_types[name], self.legal_types)
            case "Operand" | "OperandWithDefaultOps":
                return expand(self.value_types[entry["Type"]], self.legal_types)
            case "ComplexPattern":
                return expand(self.value_types[entry["Ty"]], self.legal_types)
        return None

    def _checks(self, name: str) -> Checks | None:
        entry = self.records[name]
        predicates = []
        if entry["PredicateCode"]:
            predicates.append(Snippet(name, entry["PredicateCode"], entry.span, "node"))
        if entry["ImmediateCode"]:
            kind = "APFloat" if entry["IsAPFloat"] else "APInt" if entry["IsAPInt"] else "int64"
            predicates.append(Snippet(name, entry["ImmediateCode"], entry.span, kind))
        memory: list[tuple[str, object]] = []
        for field, value in entry.fields.items():
            if field in FRAGMENT_BITS or field in FRAGMENT_CHOICES:
                memory.append((field, bool(value)))
            elif field in ("MemoryVT", "ScalarMemoryVT"):
                memory.append((field, self.value_types[value]))
            elif field in ("AddressSpaces", "MinAlignment"):
                memory.append((field, value))
        return Checks(tuple(predicates), tuple(memory)) if predicates or memory else None

    def _signature(self, name: str) -> Signature:
        entry = self.records[name]
        lists: list[list[Slot]] = [[], []]
        is_variadic = False
        for slots, field in zip(lists, ("OutOperandList", "InOperandList"), strict=True):
            for kind, operand in zip(*entry[field][2:], strict=True):
                if kind == "variable_ops":
                    is_variadic = True
                else:
                    slots.append(self._slot(entry, kind[0] if type(kind) is tuple else kind, operand))
        names = [slot.name for slots in lists for slot in slots if slot.name]
        if len(set(names)) < len(names):
            twice = next(each for each in names if names.count(each) > 1)
            raise error(f"'{name}' has two operands named ${twice}", entry.span, self.records.trail(entry))
        return Signature(tuple(lists[0]), tuple(lists[1]), is_variadic)

    def _slot(self, instruction: Entry, kind: object, name: str) -> Slot:
        if type(kind) is not str:
            message = f"operand ${name} of '{instruction.name}' must be a register class or an Operand"
            raise error(message, instruction.span, self.records.trail(instruction))
        entry = self.records[kind]
        fields = entry.fields
        if "MIOperandInfo" not in fields and "DefaultOps" not in fields:
            return Slot(name, entry, (), ())
        parts = tuple([self.records[part] for part in entry["MIOperandInfo"][2] if type(part) is str])
        return Slot(name, entry, parts, entry["DefaultOps"][2] if "DefaultOps" in fields else ())

    def _intrinsic_type(self, name: str) -> IntrinsicType:
        entry = self.records[name]
        if entry.kind == "LLVMQualPointerType":
            return IntrinsicType("pointer", POINTER, sum(entry["Sig"][1:2]) or entry["AddressSpace"])
        if entry.kind == "LLVMDependentType":
            is_derived = entry.last_class != "LLVMMatchType"
            return IntrinsicType("derived" if is_derived else "match", "", entry["OverloadIndex"])
        if entry.kind == "LLVMMatchType":
            is_derived = any(word in entry.last_class for word in _DERIVED_TYPES)
            return IntrinsicType("derived" if is_derived else "match", "", entry["Number"])
        vt = self.value_types[self.records.of_kind(name, "LLVMType")["VT"]]
        if vt in _OVERLOADED:
            return IntrinsicType("any", vt.replace("iPTRAny", "pAny"))
        return IntrinsicType(_SPECIAL_TYPES.get(vt, "value"), vt)

    def _intrinsic(self, record: str) -> Intrinsic:
        entry = self.records[record]
        types = [self._intrinsic_types[name] for name in entry["RetTypes"] + entry["ParamTypes"]]
        overloads = [index for index, each in enumerate(types) if each.kind == "any"]
        for number, index in enumerate(overloads):
            types[index] = IntrinsicType("any", types[index].vt, number)
        for index, each in enumerate(types):
            if not each.vt:
                if not 0 <= each.number < len(overloads):
                    raise error(f"'{record}' has no overloaded type {each.number} to match", entry.span)
                types[index] = each._replace(vt=types[overloads[each.number]].vt)
        properties = [self.records[name] for name in entry["IntrProperties"]]
        count = len(entry["RetTypes"])
        implied = [] if entry["DisableDefaultAttributes"] else ["IntrWillReturn"]
        return Intrinsic(
            intrinsic_name(record, entry["LLVMName"]),
            record,
            tuple(types[:count]),
            tuple(types[count:]),
            frozenset([each["ArgNo"] - 1 for each in properties if each.kind == "ImmArg"]),
            tuple([(p["ArgNo"] - 1, p["Lower"], p["Upper"]) for p in properties if p.kind == "Range"]),
            frozenset([each.name for each in properties if each.last_class == "IntrinsicProperty"] + implied),
            entry.span,
        )
