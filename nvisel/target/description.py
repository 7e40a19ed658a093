"""A target description: what the rest of nvisel may ask about a set of TableGen records."""

from __future__ import annotations

from typing import Any, NamedTuple

from nvisel.diagnostics import Source, Span
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Instruction, Pattern, RegisterClass


class Feature(NamedTuple):
    """A SubtargetFeature: `ptx80` sets the subtarget's `PTXVersion` to `80`."""

    name: str
    field: str
    value: str
    implies: tuple[str, ...]
    span: Span


class Processor(NamedTuple):
    name: str
    features: tuple[str, ...]
    span: Span


class KeptRecord(NamedTuple):
    """A field holds an int, a str, a tuple, an Intrinsic, another KeptRecord or None."""

    name: str
    span: Span
    fields: dict[str, Any]


class Description:
    inputs: tuple[str, ...]
    subtarget_header: Source | None
    roots: tuple[str, ...]
    instruction_names: tuple[str, ...]
    intrinsic_names: tuple[str, ...]
    register_classes: tuple[RegisterClass, ...]
    processors: dict[str, Processor]
    features: dict[str, Feature]

    def patterns(self, root: str) -> tuple[Pattern, ...]:
        raise NotImplementedError

    def instruction(self, name: str) -> Instruction | None:
        raise NotImplementedError

    def intrinsic(self, called_name: str) -> Intrinsic | None:
        raise NotImplementedError

    def register_class(self, vt: str) -> RegisterClass | None:
        raise NotImplementedError

    def records(self, class_name: str) -> tuple[KeptRecord, ...]:
        raise NotImplementedError
