"""Values and records in, text out, spelt as llvm-tblgen spells them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from nvisel.tablegen import limits
from nvisel.tablegen.values import Bits, Code, Dag, Record

_BRIEF_LENGTH = 60


def _leaf(value: Any) -> str:
    if value is None:
        return "?"
    if isinstance(value, str):
        return f"[{{{value}}}]" if type(value) is Code else f'"{value}"'
    if type(value) is Bits:
        return "{ " + ", ".join(["?" if bit is None else str(bit) for bit in reversed(value.bits)]) + " }"
    return value.name if isinstance(value, Record) else str(value)


def _pieces(value: Any) -> Iterator[str]:
    """The text bit by bit, since a value that shares its parts may be far too long to finish."""
    if type(value) is tuple:
        yield "["
        for index, element in enumerate(value):
            if index:
                yield ", "
            yield from _pieces(element)
        yield "]"
    elif type(value) is Dag:
        yield "("
        yield from _pieces(value.operator)
        if value.name is not None:
            yield f":${value.name}"
        for index, (argument, name) in enumerate(zip(value.args, value.names, strict=True)):
            yield ", " if index else " "
            yield from _pieces(argument)
            if name is not None:
                yield f":${name}"
        yield ")"
    else:
        yield _leaf(value)


def show(value: Any) -> str:
    if type(value) is not tuple and type(value) is not Dag:
        return _leaf(value)
    pieces, length = [], 0
    for piece in _pieces(value):
        pieces.append(piece)
        length += len(piece)
        if length > limits.STRING_LENGTH:
            limits.check_string(length)
    return "".join(pieces)


def brief(value: Any) -> str:
    """The start of a value's text, for a message."""
    text = "".join(piece[: _BRIEF_LENGTH + 1] for piece in islice(_pieces(value), _BRIEF_LENGTH))
    return text if len(text) <= _BRIEF_LENGTH else text[: _BRIEF_LENGTH - 3] + "..."


def show_record(record: Any) -> str:
    """A record with its classes and its fields."""
    shape = record.shape
    lines = [record.name + " {" + ("\t// " + " ".join(shape.ancestors) if shape.ancestors else "")]
    for field in sorted(shape.types, key=lambda field: field not in shape.loose):
        value = record.resolve(field)
        keyword = "field " if field in shape.loose else ""
        lines.append(
            f"  {keyword}{'code' if type(value) is Code else shape.types[field]} {field} = {show(value)};"
        )
    return "\n".join(lines) + "\n}\n"
