"""Flag words: an intrinsic's constant argument seen as named fields, as its FlagWord record lays them out.

Bits that no field covers are reserved, and must be clear.
"""

from typing import TYPE_CHECKING, NamedTuple

from nvisel.diagnostics import Diagnostic, NviselError, Span, error, listed, note
from nvisel.semantics.valuetypes import bits, is_integer
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic

if TYPE_CHECKING:
    from nvisel.target.store.frozen import Entry


def _bit_range(low: int, width: int) -> str:
    return f"bit {low}" if width == 1 else f"bits {low} to {low + width - 1}"


class Field(NamedTuple):
    name: str
    low: int
    width: int
    values: tuple[str, ...]
    """The names of the legal values, from 0 up. Empty when every value is legal."""

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.low

    def of(self, word: int) -> int:
        return (word & self.mask) >> self.low

    def text(self, word: int) -> str:
        value = self.of(word)
        if value < len(self.values):
            return self.values[value]
        return ("off", "on")[value] if self.width == 1 and not self.values else str(value)


class FlagWord(NamedTuple):
    intrinsic: str
    argument: int
    fields: tuple[Field, ...]
    without: tuple[str, ...]
    """Named values that this intrinsic is not meant to take, although others with its layout do."""
    span: Span | None

    def decode(self, word: int) -> dict[str, str]:
        return {field.name: field.text(word) for field in self.fields}

    def layout(self) -> Diagnostic:
        parts = [f"{field.name} ({_bit_range(field.low, field.width)})" for field in self.fields]
        return note(f"argument {self.argument} holds {listed(parts)}", self.span)

    def check(self, word: int, span: Span | None) -> None:
        """Refuse a word that has an unknown value in a field, or a reserved bit set."""
        reserved = word
        for field in self.fields:
            reserved &= ~field.mask
            if field.values and field.of(word) >= len(field.values):
                legal = listed([f"{value} ({name})" for value, name in enumerate(field.values)], "or")
                what = f"unknown {field.name} {field.of(word)} in the flags of {self.intrinsic}"
                raise error(f"{what}: it must be {legal}", span, [self.layout()])
        if reserved:
            numbers = [bit for bit in range(reserved.bit_length()) if reserved >> bit & 1]
            which = listed(numbers) if len(numbers) <= 4 else f"{reserved:#x}"
            what = f"reserved bit {which} is" if len(numbers) == 1 else f"reserved bits {which} are"
            raise error(f"{what} set in the flags of {self.intrinsic}, {word:#x}", span, [self.layout()])

    def not_constant(self, span: Span | None) -> NviselError:
        names = listed([field.name for field in self.fields])
        choose = "chooses" if len(self.fields) == 1 else "choose"
        message = f"argument {self.argument} of {self.intrinsic} must be a constant"
        return error(f"{message}: its {names} {choose} the instruction", span, [self.layout()])


def _read(description: Description, intrinsic: Intrinsic, record: "Entry") -> FlagWord:
    argument = record["Argument"]
    if not 0 <= argument < len(intrinsic.parameters) or not is_integer(intrinsic.parameters[argument].vt):
        raise error(f"{intrinsic.name} has no integer argument {argument}, counting from 0", record.span)
    fields, taken, width = [], 0, bits(intrinsic.parameters[argument].vt)
    for each in record["Fields"]:
        field = Field(
            *[
                description.catalog.records.of_kind(each, "FlagField")[name]
                for name in ("Name", "Low", "Width", "Values")
            ]
        )
        if not 0 <= field.low < field.low + field.width <= width:
            raise error(f"the field {field.name} does not lie within the flags' {width} bits", record.span)
        if taken & field.mask:
            raise error(f"the field {field.name} overlaps another", record.span)
        taken |= field.mask
        fields.append(field)
    if not fields:
        raise error("a FlagWord needs at least one field", record.span)
    without = record["Without"]
    for name in without:
        if not any(name in field.values for field in fields):
            raise error(f"no field of this FlagWord has the value '{name}'", record.span)
    return FlagWord(intrinsic.name, argument, tuple(fields), without, record.span)


def flag_words(description: Description, name: str) -> tuple[FlagWord, ...]:
    return description.built.get(f"flag words {name}", lambda: _find(description, name))


def _find(description: Description, name: str) -> tuple[FlagWord, ...]:
    intrinsic = description.intrinsic(name)
    if intrinsic is None:
        return ()
    records = [each for each in description.listed("FlagWord") if each["Op"] == intrinsic.record]
    words = [_read(description, intrinsic, record) for record in records]
    return tuple(sorted(words, key=lambda word: word.argument))


def not_constant(
    description: Description, intrinsic: Intrinsic, argument: int, span: Span | None
) -> NviselError:
    """The error for a call that passes a variable where the intrinsic wants an immediate."""
    for word in flag_words(description, intrinsic.name):
        if word.argument == argument:
            return word.not_constant(span)
    reason = note("the intrinsic marks it as an ImmArg", intrinsic.span)
    return error(f"argument {argument} of {intrinsic.name} must be a constant", span, [reason])
