"""From IR types to value types. An aggregate is the list of its scalar and vector members."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from nvisel import ir
from nvisel.diagnostics import Span, not_modelled
from nvisel.semantics import valuetypes as vts

MOST_MEMBERS = 65_536
MOST_LANES = 4_096
WIDEST_INTEGER = 4_096


def value_type(layout: ir.DataLayout, type: ir.Type, span: Span | None) -> str:
    kind = type.kind
    if kind == "integer" and type.bits <= WIDEST_INTEGER:
        return type.name
    if kind == "pointer":
        return vts.integer(layout.pointer_bits(type.address_space))
    if type.format:
        return type.format.name
    if type is ir.FP128:
        return "i128"  # It can only be moved about, which its bits serve for.
    if kind == "vector" and type.count <= MOST_LANES:
        return vts.vector(type.count, value_type(layout, type.element, span))
    raise not_modelled(f"a value of type {type}", span)


@lru_cache(maxsize=1024)
def member_count(type: ir.Type) -> int:
    if type.kind == "array":
        return type.count * member_count(type.element)
    return sum(map(member_count, type.fields)) if type.kind == "struct" else int(type is not ir.VOID)


def members(layout: ir.DataLayout, type: ir.Type, span: Span | None) -> list[tuple[str, int]]:
    """The value type and the offset in memory of each member."""
    if not type.is_aggregate:
        return [] if type is ir.VOID else [(value_type(layout, type, span), 0)]
    if member_count(type) > MOST_MEMBERS:
        raise not_modelled(f"an aggregate value of more than {MOST_MEMBERS:,} members", span)
    if type.kind == "array":
        inner, size = members(layout, type.element, span) if type.count else [], layout.size(type.element)
        return [(vt, index * size + at) for index in range(type.count if inner else 0) for vt, at in inner]
    found = []
    for field, start in zip(type.fields, layout.offsets(type), strict=True):
        if field.is_aggregate:
            found += [(vt, start + at) for vt, at in members(layout, field, span)]
        else:
            found.append((value_type(layout, field, span), start))
    return found


@lru_cache(maxsize=256)
def _field_starts(struct: ir.Type) -> list[int]:
    return list(accumulate(map(member_count, struct.fields), initial=0))


def member_range(type: ir.Type, indices: Sequence[int]) -> slice:
    """Where the part of an aggregate that `indices` name lies among its members."""
    start = 0
    for index in indices:
        if type.kind == "struct":
            start += _field_starts(type)[index]
        else:
            start += index * member_count(type.element)
        type = type.member(index)
    return slice(start, start + member_count(type))
