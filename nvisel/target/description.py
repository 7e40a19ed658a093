"""A target description: what the rest of nvisel may ask about a set of TableGen records.

Each answer is worked out on first use and kept. A faulty record is an error only for those who need it.
"""

from functools import cached_property
from typing import NamedTuple

from nvisel.caching import Caches
from nvisel.diagnostics import Source, Span
from nvisel.target.catalog import Catalog, Memo
from nvisel.target.code.files import TargetCode
from nvisel.target.instructions import build_instruction
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Instruction, Pattern, RegisterClass
from nvisel.target.patterns import RootPatterns, build_patterns
from nvisel.target.store.frozen import Entry, Frozen, Tables


class Feature(NamedTuple):
    """A SubtargetFeature: `ptx80` sets the subtarget's `PTXVersion` to `80`."""

    name: str
    field: str
    value: str
    implies: tuple[str, ...]
    span: Span
    record: str = ""


class Processor(NamedTuple):
    name: str
    features: tuple[str, ...]
    span: Span


class Description:
    def __init__(self, tables: Tables, sources: tuple[Source, ...], code: TargetCode) -> None:
        self.code = code
        self.td_sources = sources
        self.subtarget_sources = code.subtarget_sources
        """NVPTXSubtarget.h and NVPTXSubtarget.cpp, if they are there."""
        self.inputs = tuple(dict.fromkeys([each.name for each in sources] + code.paths))
        """The path of every file that it was made from, the main one first."""
        self.span = Span(sources[0], 0, 0)
        """The start of the main file."""
        self.instruction_names = tuple(tables.listed["Instruction"])
        self.caches: Caches = {}
        self._tables = tables
        self._records = records = Frozen(tables, sources)
        self.catalog = catalog = Catalog(records)
        self._patterns = Memo(lambda root: build_patterns(catalog, root))
        self._instructions = Memo(self._find_instruction)
        self._intrinsics = Memo(self._find_intrinsic)

    @cached_property
    def roots(self) -> tuple[str, ...]:
        """The opcodes and intrinsics that some pattern starts from."""
        return tuple(filter(None, self._tables.roots))

    def patterns(self, root: str) -> tuple[Pattern, ...]:
        """The patterns for an opcode or an intrinsic's name, in the order in which they are tried."""
        found = self._patterns[root]
        if found.errors:
            raise type(found.errors[0])(found.errors[0].diagnostic)
        return found.patterns

    def examine(self, root: str) -> RootPatterns:
        """As `patterns`, but with the faulty ones' errors instead of raising. Rootless rules are under ''."""
        return self._patterns[root]

    def instruction(self, name: str) -> Instruction | None:
        return self._instructions[name]

    def has_own_pattern(self, instruction: str) -> bool:
        return instruction in self._tables.emitters.get(instruction, ())

    def _find_instruction(self, name: str) -> Instruction | None:
        if name not in self._tables.records or self._records[name].kind != "Instruction":
            return None
        return build_instruction(self.catalog, self._records[name])

    @cached_property
    def intrinsic_names(self) -> tuple[str, ...]:
        return tuple(self._tables.intrinsics)

    def intrinsic(self, called_name: str) -> Intrinsic | None:
        """The intrinsic with this name, or the overloaded one whose name it starts with."""
        return self._intrinsics[called_name]

    def _find_intrinsic(self, called_name: str) -> Intrinsic | None:
        name = called_name
        while name and name not in self._tables.intrinsics:
            name = name.rpartition(".")[0]
        if not name:
            return None
        intrinsic = self.catalog.intrinsics[self._tables.intrinsics[name]]
        return intrinsic if name == called_name or intrinsic.is_overloaded else None

    @property
    def unknown_intrinsic_notes(self) -> list[str]:
        """The description's own notes for the error about an intrinsic that it lacks."""
        return [each["Text"] for each in self.listed("UnknownIntrinsicNote")]

    @cached_property
    def register_classes(self) -> tuple[RegisterClass, ...]:
        return tuple([self.catalog.register_classes[name] for name in self._tables.listed["RegisterClass"]])

    @cached_property
    def _classes_by_type(self) -> dict[str, RegisterClass]:
        return {vt: each for each in reversed(self.register_classes) for vt in each.types}

    def register_class(self, vt: str) -> RegisterClass | None:
        """The first class that holds a type."""
        return self._classes_by_type.get(vt)

    @cached_property
    def features(self) -> dict[str, Feature]:
        return {
            each["Name"]: Feature(
                each["Name"],
                each["FieldName"],
                each["Value"],
                self._feature_names(each["Implies"]),
                each.span,
                each.name,
            )
            for each in self.listed("SubtargetFeature")
        }

    @cached_property
    def processors(self) -> dict[str, Processor]:
        return {
            each["Name"]: Processor(each["Name"], self._feature_names(each["Features"]), each.span)
            for each in self.listed("Processor")
        }

    def _feature_names(self, records: tuple[str, ...]) -> tuple[str, ...]:
        return tuple([self._records.of_kind(name, "SubtargetFeature")["Name"] for name in records])

    def listed(self, kind: str) -> list[Entry]:
        """Every record of one of the `LISTED_KINDS`."""
        return [self._records[name] for name in self._tables.listed[kind]]
