"""An intrinsic in; a small function out for each combination of its flags and overloaded types.

The matrix compiles these, and witnesses spell their calls with the same parts.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import product

import attrs

from nvisel.diagnostics import error, not_modelled
from nvisel.select.why.flagnames import argument_position, named_flags
from nvisel.semantics import spaces, valuetypes
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits, unsigned
from nvisel.target.description import Description
from nvisel.target.flagwords import FlagWord
from nvisel.target.intrinsics import Intrinsic, IntrinsicType
from nvisel.tools.choices import flag_values, plain_oracle

ROW_LIMIT = 1024
_FEW = 8
_FLOATS = list(FORMATS)
_POINTERS = [f"p{space}" for space in (spaces.GENERIC, spaces.GLOBAL, spaces.SHARED, spaces.SHARED_CLUSTER)]
_OVERLOADS = {"iAny": ["i16", "i32", "i64"], "fAny": _FLOATS, "pAny": _POINTERS, "iPTRAny": _POINTERS}


@attrs.frozen
class IntrinsicCall:
    types: tuple[str, ...]
    """The overloaded ones, as a name's suffixes spell them."""
    flags: dict[str, str]
    text: str
    """A module whose one function makes the call."""


def ir_type(vt: str) -> str:
    """Takes a value type, or `p3` for a pointer."""
    return f"ptr addrspace({vt[1:]})" if vt[0] == "p" else valuetypes.ir_name(vt)


def resolved_type(intrinsic: Intrinsic, type: IntrinsicType, overloads: tuple[str, ...]) -> str:
    if type.kind in ("any", "match"):
        return ir_type(overloads[type.number])
    if type.kind not in ("value", "pointer"):
        raise not_modelled(f"a matrix for {intrinsic.name}, which takes a {type.kind} type", intrinsic.span)
    return ir_type(type.vt if type.kind == "value" else f"p{type.number}")


def result_type(intrinsic: Intrinsic, overloads: tuple[str, ...]) -> str:
    results = [resolved_type(intrinsic, each, overloads) for each in intrinsic.results]
    return f"{{{', '.join(results)}}}" if len(results) > 1 else results[0] if results else "void"


def _overloads(intrinsic: Intrinsic, called_name: str) -> Iterator[tuple[str, ...]]:
    """The types in the name's suffixes, and the usual ones for the rest."""
    kinds = [each.vt for each in intrinsic.results + intrinsic.parameters if each.kind == "any"]
    given = called_name.removeprefix(intrinsic.name).split(".")[1:]
    for suffix in given:
        if not re.fullmatch(r"p\d{1,3}|(v[1-9]\d?)?(i(1|8|16|32|64|128)|bf16|f16|f32|f64)", suffix):
            raise error(f"'.{suffix}' is not a type suffix of {intrinsic.name}, such as .i32, .v2f16 or .p3")
    if len(given) > len(kinds):
        raise error(f"{intrinsic.name} takes only {len(kinds)} type suffixes")
    usual = [_OVERLOADS.get(kind, ["i32", "f32", "v2f16"]) for kind in kinds[len(given) :]]
    return product(*[[each] for each in given], *usual)


def _word_values(description: Description, intrinsic: Intrinsic, word: FlagWord) -> list[int]:
    """All, if they are named or few. Of a plain number: those that patterns single out, or an example."""
    legal = flag_values(intrinsic, word.argument, [word])
    if legal and (len(legal) <= _FEW or word.fields[1:] or word.fields[0].values):
        return legal
    values, vt = set(legal[:1]), intrinsic.parameters[word.argument].vt
    for pattern in description.patterns(intrinsic.name):
        position = argument_position(pattern, word.argument)
        if position and isinstance(position.value, int):
            values.add(unsigned(position.value, bits(vt)))
        elif position and position.predicates:
            taken = plain_oracle(description).integers(position, vt, legal or range(4 * _FEW))
            values.update(unsigned(each, bits(vt)) for each in taken[: 1 if taken[_FEW:] else _FEW])
    return sorted(values) or [0]


def calls(description: Description, intrinsic: Intrinsic, called_name: str) -> list[IntrinsicCall]:
    words = named_flags(description, intrinsic.name)
    axes = [_word_values(description, intrinsic, word) for word in words]
    overloads = list(_overloads(intrinsic, called_name))
    if (count := len(overloads) * math.prod(map(len, axes))) > ROW_LIMIT:
        raise error(f"{intrinsic.name} has {count:,} variants, and a matrix is limited to {ROW_LIMIT:,}")
    made = []
    for types, values in product(overloads, product(*axes)):
        constants = {word.argument: value for word, value in zip(words, values, strict=True)}
        flags = {name: text for word in words for name, text in word.decode(constants[word.argument]).items()}
        made.append(
            IntrinsicCall(
                types, flags, _module(intrinsic, types, dict.fromkeys(intrinsic.immargs, 0) | constants)
            )
        )
    return made


def _module(intrinsic: Intrinsic, overloads: tuple[str, ...], constants: dict[int, int]) -> str:
    parameters, arguments = [], []
    for index, parameter in enumerate(intrinsic.parameters):
        type = resolved_type(intrinsic, parameter, overloads)
        if index in constants:
            arguments.append(f"{type} {constants[index] or 'zeroinitializer'}")
        else:
            arguments.append(f"{type} %a{index}")
            parameters.append(arguments[-1])
    result = result_type(intrinsic, overloads)
    call = f"call {result} @{'.'.join((intrinsic.name, *overloads))}({', '.join(arguments)})"
    body = f"%r = {call}\n  ret {result} %r" if intrinsic.results else f"{call}\n  ret void"
    return f"define {result} @matrix({', '.join(parameters)}) {{\n  {body}\n}}\n"
