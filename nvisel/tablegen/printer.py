"""Values and records in, text out, spelt as llvm-tblgen spells them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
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


def _parts(value: tuple[Any, ...] | Dag) -> Iterator[Any]:
    """A list's or a dag's own text, with each nested list or dag left in its place."""
    is_dag = isinstance(value, Dag)
    if isinstance(value, Dag):
        items: Iterable[tuple[Any, str | None]] = zip(
            (value.operator, *value.args), (value.name, *value.names), strict=True
        )
    else:
        items = zip(value, repeat(None))
    yield "(" if is_dag else "["
    for index, (item, name) in enumerate(items):
        if index:
            yield " " if is_dag and index == 1 else ", "
        yield item if isinstance(item, tuple | Dag) else _leaf(item)
        if name is not None:
            yield f":${name}"
    yield ")" if is_dag else "]"


def _pieces(value: tuple[Any, ...] | Dag) -> Iterator[str]:
    """The text in pieces, lazily: a value with shared parts may be too long to print whole."""
    stack = [_parts(value)]
    while stack:
        for part in stack[-1]:
            if not isinstance(part, str):
                stack.append(_parts(part))
                break
            yield part
        else:
            stack.pop()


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
    if not isinstance(value, tuple | Dag):
        text = _leaf(value)
    else:
        text = "".join(piece[: _BRIEF_LENGTH + 1] for piece in islice(_pieces(value), _BRIEF_LENGTH))
    return text if len(text) <= _BRIEF_LENGTH else text[: _BRIEF_LENGTH - 3] + "..."
