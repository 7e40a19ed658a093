"""A target description: what the rest of nvisel may ask about a set of TableGen records.

Each answer is worked out on first use and kept. A faulty record is an error only for those who need it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from nvisel.caching import Caches, Memo
from nvisel.diagnostics import Source, Span
from nvisel.target.code.files import TargetCode
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Feature, Instruction, Pattern, Processor, RegisterClass, RootPatterns
from nvisel.target.store.built import Built
from nvisel.target.store.cache import code_digest

if TYPE_CHECKING:
    from nvisel.target.catalog import Catalog
    from nvisel.target.store.frozen import Entry, Frozen, Tables

_Value = TypeVar("_Value")
_CODE = ("target", "target/store", "tablegen", "cpp/snippet.py", "semantics/valuetypes.py", "diagnostics.py")
"""All that decides what is built from a description's text."""


class Description:
    def __init__(
        self, tables: Callable[[], Tables], sources: tuple[Source, ...], code: TargetCode, digest: str = ""
    ) -> None:
        """Given a digest of its text, it shares what it builds with other processes."""
        self.code = code
        self.td_sources = sources
        self.subtarget_sources = code.subtarget_sources
        """NVPTXSubtarget.h and NVPTXSubtarget.cpp, if they are there."""
        self.inputs = tuple(dict.fromkeys([each.name for each in sources] + code.paths))
        """The path of every file that it was made from, the main one first."""
        self.span = Span(sources[0], 0, 0)
        """The start of the main file."""
        self.caches: Caches = {}
        self._read_tables = tables
        key = (code_digest(*_CODE), digest) if digest else None
        self.built = Built(key, sources)
        self._patterns = self._memo("patterns", self._build_patterns)
        self._instructions = self._memo("instruction", self._find_instruction)
        self._intrinsics = self._memo("intrinsic", self._find_intrinsic)

    def _memo(self, kind: str, build: Callable[[str], _Value]) -> Memo[_Value]:
        return Memo(lambda name: self.built.get(f"{kind} {name}", partial(build, name)))

    @cached_property
    def _tables(self) -> Tables:
        return self._read_tables()

    @cached_property
    def _records(self) -> Frozen:
        from nvisel.target.store.frozen import Frozen

        return Frozen(self._tables, self.td_sources)

    @cached_property
    def instruction_names(self) -> tuple[str, ...]:
        return tuple(self._tables.listed["Instruction"])

    @cached_property
    def catalog(self) -> Catalog:
        from nvisel.target.catalog import Catalog

        return Catalog(self._records)

    def _build_patterns(self, root: str) -> RootPatterns:
        from nvisel.target.patterns import build_patterns

        return build_patterns(self.catalog, root)

    @cached_property
    def roots(self) -> tuple[str, ...]:
        """The opcodes and intrinsics that some pattern starts from."""
        return self.built.get("roots", lambda: tuple(filter(None, self._tables.roots)))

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
        return self.built.get(
            f"own pattern {instruction}", lambda: instruction in self._tables.emitters.get(instruction, ())
        )

    def _find_instruction(self, name: str) -> Instruction | None:
        if name not in self._tables.records or self._records[name].kind != "Instruction":
            return None
        from nvisel.target.instructions import build_instruction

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

    @cached_property
    def has_flag_words(self) -> bool:
        return self.built.get("has flag words", lambda: bool(self._tables.listed["FlagWord"]))

    @property
    def unknown_intrinsic_notes(self) -> list[str]:
        """The description's own notes for the error about an intrinsic that it lacks."""
        return [each["Text"] for each in self.listed("UnknownIntrinsicNote")]

    @cached_property
    def register_classes(self) -> tuple[RegisterClass, ...]:
        return self._all("RegisterClass", lambda each: self.catalog.register_classes[each.name])

    def _all(self, kind: str, build: Callable[[Entry], _Value]) -> tuple[_Value, ...]:
        return self.built.get(kind, lambda: tuple(map(build, self.listed(kind))))

    @cached_property
    def _classes_by_type(self) -> dict[str, RegisterClass]:
        return {vt: each for each in reversed(self.register_classes) for vt in each.types}

    def register_class(self, vt: str) -> RegisterClass | None:
        """The first class that holds a type."""
        return self._classes_by_type.get(vt)

    @cached_property
    def features(self) -> dict[str, Feature]:
        def feature(each: Entry) -> Feature:
            implies = self._feature_names(each["Implies"])
            return Feature(each["Name"], each["FieldName"], each["Value"], implies, each.span, each.name)

        return {each.name: each for each in self._all("SubtargetFeature", feature)}

    @cached_property
    def processors(self) -> dict[str, Processor]:
        def processor(each: Entry) -> Processor:
            return Processor(each["Name"], self._feature_names(each["Features"]), each.span)

        return {each.name: each for each in self._all("Processor", processor)}

    def _feature_names(self, records: tuple[str, ...]) -> tuple[str, ...]:
        return tuple([self._records.of_kind(name, "SubtargetFeature")["Name"] for name in records])

    def listed(self, kind: str) -> list[Entry]:
        """Every record of one of the `LISTED_KINDS`."""
        return [self._records[name] for name in self._tables.listed[kind]]
