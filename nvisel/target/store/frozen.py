"""Frozen records: the few fields that instruction selection reads, as data that `marshal` can store.

`KINDS` says which records are kept and which of their fields. In a frozen value a record is its name, a
list is a tuple and a dag is `(operator, name, args, names)`. Each record is decoded on first use.
Descriptions are always built from this form, so one from the cache cannot differ from a fresh one.
"""

import marshal
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from nvisel.diagnostics import Diagnostic, Source, Span, error, note
from nvisel.target.store.pool import Pool

Place = tuple[int, int, int]
"""An anchor, and two offsets from it."""

FrozenDag = tuple[Any, str, tuple[Any, ...], tuple[str, ...]]
"""An argument is a record's name, an int, None for `?`, a dag, or a list; anything else is `False`."""

INSTRUCTION_BITS = (
    "isAsCheapAsAMove",
    "isBarrier",
    "isBranch",
    "isCall",
    "isConvergent",
    "isReturn",
    "isTerminator",
    "usesCustomInserter",
)
INFERRED_BITS = ("mayLoad", "mayStore", "hasSideEffects")
PASS_FIELDS = {
    **dict.fromkeys(["isCommutable", "isIndirectBranch", "isNotDuplicable", "isReMaterializable"], "int"),
    **dict.fromkeys(["IsSuld", "IsSurfTexQuery", "IsSust", "IsTex", "IsTexModeUnified"], "int"),
    "Constraints": "string",
}
"""What LLVM's passes read of an instruction and nvisel's do not. They are kept so that an edit is noticed."""
FRAGMENT_BITS = (
    "HasNoUse",
    "HasOneUse",
    "IsUnindexed",
    "IsNonExtLoad",
    "IsAnyExtLoad",
    "IsSignExtLoad",
    "IsZeroExtLoad",
    "IsAtomicOrderingMonotonic",
    "IsAtomicOrderingAcquire",
    "IsAtomicOrderingRelease",
    "IsAtomicOrderingAcquireRelease",
    "IsAtomicOrderingSequentiallyConsistent",
)
FRAGMENT_CHOICES = ("IsTruncStore", "IsAtomicOrderingAcquireOrStronger", "IsAtomicOrderingReleaseOrStronger")
"""Bits that also ask for something when they are false."""

_OPERAND = {"Type": "record", "PrintMethod": "string", "MIOperandInfo": "dag"}
_ONE = {"OperandNum": "int"}
_TWO = {"OperandNum": "int", "OtherOperandNum": "int"}

KINDS: dict[str, dict[str, str]] = {
    "Instruction": {
        "OutOperandList": "dag",
        "InOperandList": "dag",
        "AsmString": "string",
        "Pattern": "list of dag",
        "Predicates": "list of record",
        "AddedComplexity": "int",
        "CodeSize": "int",
        **dict.fromkeys(INSTRUCTION_BITS, "int"),
        **dict.fromkeys(INFERRED_BITS, "optional int"),
        **PASS_FIELDS,
    },
    "Pattern": {
        "PatternToMatch": "dag",
        "ResultInstrs": "list of dag",
        "Predicates": "list of record",
        "AddedComplexity": "int",
    },
    "Intrinsic": {
        "LLVMName": "string",
        "RetTypes": "list of record",
        "ParamTypes": "list of record",
        "IntrProperties": "list of record",
        "DisableDefaultAttributes": "int",
    },
    "PatFrags": {
        "Operands": "dag",
        "Fragments": "list of dag",
        "PredicateCode": "string",
        "ImmediateCode": "string",
        "OperandTransform": "optional record",
        "IsAPInt": "int",
        "IsAPFloat": "int",
        "MemoryVT": "optional record",
        "ScalarMemoryVT": "optional record",
        "AddressSpaces": "list of int",
        "MinAlignment": "int",
        **dict.fromkeys(FRAGMENT_BITS, "int"),
        **dict.fromkeys(FRAGMENT_CHOICES, "optional int"),
    },
    "SDNode": {"Opcode": "string", "TypeProfile": "record", "Properties": "list of record"},
    "SDNodeXForm": {"XFormFunction": "string"},
    "ComplexPattern": {
        "Ty": "record",
        "NumOperands": "int",
        "SelectFunc": "string",
        "RootNodes": "list of record",
        "Properties": "list of record",
        "Complexity": "optional int",
    },
    "SDTypeProfile": {"NumResults": "int", "NumOperands": "int", "Constraints": "list of record"},
    "SDTCisVT": {**_ONE, "VT": "record"},
    "SDTCVecEltisVT": {**_ONE, "VT": "record"},
    "SDTCisPtrTy": _ONE,
    "SDTCisInt": _ONE,
    "SDTCisFP": _ONE,
    "SDTCisVec": _ONE,
    "SDTCisSameAs": _TWO,
    "SDTCisVTSmallerThanOp": _TWO,
    "SDTCisSameNumEltsAs": _TWO,
    "SDTCisSameSizeAs": _TWO,
    "SDTCisOpSmallerThanOp": {**_ONE, "BigOperandNum": "int"},
    "SDTCisEltOfVec": {**_ONE, "OtherOpNum": "int"},
    "SDTCisSubVecOfVec": {**_ONE, "OtherOpNum": "int"},
    "ValueType": {"LLVMName": "string"},
    "CondCode": {},
    "Register": {},
    "RegisterClass": {"RegTypes": "list of record", "Size": "int"},
    "RegisterOperand": {"RegClass": "record", "PrintMethod": "string"},
    "PointerLikeRegClass": {},
    "OperandWithDefaultOps": {**_OPERAND, "DefaultOps": "dag"},
    "Operand": _OPERAND,
    "SubtargetFeature": {
        "Name": "string",
        "FieldName": "string",
        "Value": "string",
        "Implies": "list of record",
        "CondString": "string",  # A feature may be its own predicate.
    },
    "Predicate": {"CondString": "string"},
    "Processor": {"Name": "string", "Features": "list of record"},
    "LLVMQualPointerType": {"Sig": "list of int", "AddressSpace": "int"},
    "LLVMDependentType": {"OverloadIndex": "int"},
    "LLVMMatchType": {"Number": "int"},
    "LLVMType": {"VT": "record"},
    "ImmArg": {"ArgNo": "int"},
    "Range": {"ArgNo": "int", "Lower": "int", "Upper": "int"},
    "FlagWord": {"Op": "record", "Argument": "int", "Fields": "list of record", "Without": "list of string"},
    "UnknownIntrinsicNote": {"Text": "string"},
    "FlagField": {"Name": "string", "Low": "int", "Width": "int", "Values": "list of string"},
    "": {},
}
"""A record's kind is the first of these classes that it derives from; each field has a shape."""

LISTED_KINDS = (
    "Instruction",
    "RegisterClass",
    "SubtargetFeature",
    "Processor",
    "FlagWord",
    "UnknownIntrinsicNote",
)
"""Records of these kinds are all kept, like patterns and intrinsics; others only if something names them."""

DEFAULTS: dict[str, Any] = {"int": 0, "string": "", "dag": ("", "", (), ())}
DEFAULTS |= {f"list of {shape}": () for shape in ("int", "string", "record", "dag")}
"""What a field of each shape holds when it is unset or absent; other shapes hold None."""

_NUMBERS = re.compile(r"([0-9]+)")
_VALUE_TYPE_NAMES = {"OtherVT": "ch", "Other": "ch", "FlagVT": "glue", "Glue": "glue"}


class Tables(NamedTuple):
    """All that is kept of a TableGen file, but for the text of its sources."""

    records: Pool
    """Each record's kind, last class, id, place, trail, and the fields that differ from their defaults."""
    anchors: dict[int, tuple[int, int, int]]
    """For each statement, its source's number, its offset there, and the id from which its records count."""
    listed: dict[str, list[str]]
    intrinsics: dict[str, str]
    """The record for each name in IR."""
    roots: dict[str, list[str]]
    """For each root, the records that hold a pattern whose source may have it."""
    emitters: dict[str, list[str]]
    """For an instruction, the records with a pattern that emits it and no other."""
    reserved_names: dict[str, str]
    """LLVM names the first record of an anonymous `def` when it parses the multiclass, and orders it so."""


class Entry:
    """One decoded record. `entry[field]` is a frozen value."""

    __slots__ = ("fields", "id", "kind", "last_class", "name", "place", "span", "trail")

    kind: str
    last_class: str
    id: int
    trail: tuple[tuple[str, Place], ...]
    fields: dict[str, Any]
    place: Place
    name: str
    span: Span

    def __getitem__(self, field: str) -> Any:
        fields = self.fields
        return fields[field] if field in fields else DEFAULTS.get(KINDS[self.kind][field])


class Frozen(dict[str, Entry]):
    """Records by name."""

    def __init__(self, tables: Tables, sources: tuple[Source, ...]) -> None:
        self.tables = tables
        self.sources = sources

    def __missing__(self, name: str) -> Entry:
        entry = self[name] = Entry()
        entry.kind, entry.last_class, (anchor, number), entry.place, entry.trail, entry.fields = (
            marshal.loads(self.tables.records[name])
        )
        entry.name = name
        entry.id = self.tables.anchors[anchor][2] + number
        entry.span = self.span(entry.place)
        if literal := entry.fields.pop("", None):
            entry.span = self._find(literal) or entry.span
        return entry

    def span(self, place: Place) -> Span:
        source, offset, _ = self.tables.anchors[place[0]]
        return Span(self.sources[source], offset + place[1], offset + place[2])

    def may_stand_in(self, name: str, anchors: Iterable[int]) -> bool:
        """Whether a record or its trail may have a place in some statements. It is not decoded to tell."""
        return any(marshal.dumps(anchor)[1:] in self.tables.records[name] for anchor in anchors)

    def _find(self, code: str) -> Span | None:
        """An instance is shared by all that name it, and has no place. That of its C++ is the next best."""
        for source in reversed(self.sources):
            if at := max(source.text.find(f'"{code}"'), source.text.find(f"{{{code}}}")) + 1:
                return Span(source, at, at + len(code))
        return None

    def trail(self, entry: Entry) -> tuple[Diagnostic, ...]:
        return tuple([note(message, self.span(place)) for message, place in entry.trail])

    def in_order(self, rules: list[str]) -> list[Entry]:
        """As LLVM reads them: instructions as they are defined, and then other patterns by name."""
        entries = [self[name] for name in rules]
        instructions = [each for each in entries if each.kind == "Instruction"]
        return instructions + sorted(
            [each for each in entries if each.kind == "Pattern"], key=self._name_order
        )

    def _name_order(self, entry: Entry) -> list[str]:
        """Numbers count by value, and those of anonymous records by where their statements stand."""
        parts = _NUMBERS.split(self.tables.reserved_names.get(entry.name, entry.name))
        for index in range(1, len(parts), 2):
            digits, anchor = parts[index], None
            if parts[index - 1].endswith("anonymous_"):
                anchor = self.tables.anchors.get(int(digits[:6]))
            parts[index] = (str(anchor[2] + int(digits[6:] or 0)) if anchor else digits).zfill(20)
        return parts

    def of_kind(self, name: str, kind: str) -> Entry:
        entry = self[name]
        if entry.kind != kind and not (kind == "Predicate" and "CondString" in entry.fields):
            raise error(f"'{name}' is used as a {kind}, but is not one", entry.span)
        return entry

    def value_type(self, name: str) -> str:
        name = self.of_kind(name, "ValueType")["LLVMName"] or name
        return _VALUE_TYPE_NAMES.get(name, name)


def intrinsic_name(record: str, explicit_name: str) -> str:
    return explicit_name or "llvm." + record.removeprefix("int_").replace("_", ".")


def node_opcode(enumerator: str) -> str:
    """The DAG's name for `ISD::SIGN_EXTEND`, `ISD::Constant` or `NVPTXISD::CALL`."""
    name = enumerator.removeprefix("ISD::")
    if name == enumerator or not name.isupper():
        return name
    return {"CONDCODE": "CondCode", "VALUETYPE": "ValueType"}.get(name) or name.lower()
