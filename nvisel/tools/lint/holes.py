"""Findings about what nothing selects: an intrinsic, or one of its flags, address spaces or pointer widths.

Each way in which a call can vary is an axis, and each value on an axis is accepted by a set of patterns.
A hole is a choice of values whose sets share no pattern. A test that cannot be run here accepts everything.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import ClassVar

from attrs import frozen

from nvisel.caching import owned_cache
from nvisel.cpp.arithmetic import UNSIGNED
from nvisel.cpp.compiler import compile_snippet
from nvisel.cpp.library import Library
from nvisel.cpp.snippet import Snippet
from nvisel.cpp.storage import Methods
from nvisel.diagnostics import NviselError
from nvisel.select.why.flagnames import argument_position
from nvisel.semantics.spaces import GENERIC, GLOBAL, NAMES, SHARED, SHORTENED, TENSOR
from nvisel.semantics.valuetypes import POINTER
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Pattern
from nvisel.tools.choices import flag_values, plain_oracle
from nvisel.tools.findings import Finding, listing

_USUAL_SPACES = (GENERIC, GLOBAL, SHARED)
_SHARED_ONLY = ("llvm.nvvm.ldmatrix.", "llvm.nvvm.stmatrix.")
"""PTX lets these reach only shared memory, although their pointer is overloaded."""
_HOLE_LIMIT = 64

Axis = dict[str, frozenset[int]]
"""For each value, in words, the patterns that accept it."""


@frozen
class _Access:
    """As much of a memory node as a test of its address space sees."""

    space: int
    METHODS: ClassVar[Methods] = {"getAddressSpace": lambda access: UNSIGNED(access.space)}


_ACCESS_FUNCTIONS = {
    "cast": lambda _, access: access,
    "dyn_cast": lambda _, access: access,
    "ChkMemSDNodeAddressSpace": lambda access, space: access.space == space,
}


def _may_accept(predicate: Snippet, *arguments: object) -> bool:
    try:
        return bool(compile_snippet(predicate)(Library(_ACCESS_FUNCTIONS), *arguments))
    except NviselError:
        return True


@owned_cache
def _spaces_of(predicate: Snippet) -> frozenset[int]:
    if predicate.kind != "node":
        return frozenset(NAMES)
    return frozenset(space for space in NAMES if _may_accept(predicate, _Access(space), _Access(space)))


def _spaces(pattern: Pattern) -> frozenset[int]:
    root = pattern.positions[0]
    listed = [value for field, value in root.memory if field == "AddressSpaces" and isinstance(value, tuple)]
    return frozenset(NAMES).intersection(*map(_spaces_of, root.predicates), *listed)


def _expected_spaces(root: str, patterns: Sequence[Pattern]) -> list[int]:
    """Empty if the patterns do not tell spaces apart."""
    tested = [spaces for spaces in map(_spaces, patterns) if len(spaces) < len(NAMES)]
    usual = (GENERIC, SHARED) if root.startswith(_SHARED_ONLY) else _USUAL_SPACES
    return sorted(frozenset(usual).union(*tested)) if tested else []


def check_spaces(root: str, patterns: Sequence[Pattern]) -> Iterator[Finding]:
    """For a memory node, such as an atomic: a type that is selected at all needs the usual spaces."""
    by_type: dict[tuple[str, ...], list[Pattern]] = {}
    for pattern in patterns:
        if pattern.positions[0].has_chain:
            stored = pattern.positions[1].inferred if len(pattern.positions) > 1 else ()
            by_type.setdefault(pattern.positions[0].inferred or stored, []).append(pattern)
    for types, family in by_type.items():
        covered = frozenset().union(*map(_spaces, family))
        missing = [NAMES[space] for space in _USUAL_SPACES if space not in covered]
        if missing:
            message = f"nothing selects {root} of {', '.join(types)} in the {listing(missing)} address space"
            yield Finding.of("hole", family[0], message)


def _value_axis(
    description: Description, intrinsic: Intrinsic, index: int, patterns: Sequence[Pattern]
) -> Axis:
    """The patterns that accept each value of an argument, and a variable unless it is immarg."""
    positions = [each for pattern in patterns if (each := argument_position(pattern, index))]
    vt = intrinsic.parameters[index].vt
    words = [each for each in flag_words(description, intrinsic.name) if each.argument == index]
    oracle, axis = plain_oracle(description), {}
    for value in flag_values(intrinsic, index, words):
        plain = {f"argument {index}": ("false", "true")[value] if vt == "i1" else str(value)}
        text = " and ".join(map(" = ".join, (words[0].decode(value) if words else plain).items()))
        axis[text] = frozenset(n for n, each in enumerate(positions) if oracle.takes(each, vt, value))
    if index not in intrinsic.immargs:
        general = frozenset(
            n for n, each in enumerate(positions) if "Constant" not in each.opcode and each.value is None
        )
        axis[f"a variable as argument {index}"] = general
    return axis


def _pointer_axis(intrinsic: Intrinsic, patterns: Sequence[Pattern], is_32_bit: bool) -> Axis:
    generic = "i32" if is_32_bit else "i64"

    def fits(pattern: Pattern, is_short: bool, overloaded_space: int) -> bool:
        checked = [*pattern.positions[0].types]
        checked += [each.types[0] for each in pattern.positions if len(each.path) == 1][1:]
        for declared, vt in zip(intrinsic.results + intrinsic.parameters, checked, strict=True):
            space = declared.number if declared.kind == "pointer" else overloaded_space
            is_narrow = space == TENSOR or (is_short and space in SHORTENED)
            actual = "i32" if is_narrow else generic
            if vt and declared.vt in (POINTER, "pAny") and (generic if vt == POINTER else vt) != actual:
                return False
        return overloaded_space in _spaces(pattern) or not spaces

    is_overloaded = any(each.vt == "pAny" for each in intrinsic.parameters)
    spaces = _expected_spaces(intrinsic.name, patterns) if is_overloaded else []
    fixed = [each.number for each in intrinsic.results + intrinsic.parameters if each.kind == "pointer"]
    axis = {}
    for space, is_short in product(spaces or [GENERIC], (False, True)):
        has_short = any(each in SHORTENED for each in (*fixed, space))
        if is_short and (is_32_bit or not has_short):
            continue
        words = [f"a pointer to the {NAMES[space]} address space"] if spaces else []
        if is_32_bit:
            words.append("32-bit pointers (nvptx)")
        elif is_short:
            words.append("32-bit pointers (--nvptx-short-ptr)")
        elif has_short or not spaces:
            words.append("64-bit pointers")
        axis[" and ".join(words)] = frozenset(
            n for n, each in enumerate(patterns) if fits(each, is_short, space)
        )
    return axis


def _gaps(axes: Sequence[Axis], patterns: frozenset[int]) -> Iterator[tuple[str, ...]]:
    """The choices that none of the patterns accepts. Axes that make no difference are left out of each."""
    if not patterns:
        yield ()
        return
    axes = [axis for axis in axes if not all(patterns <= each for each in axis.values())]
    if not axes or any(all(index in each for axis in axes for each in axis.values()) for index in patterns):
        return
    # An axis with a value that nothing accepts goes first, as that gives the shortest account.
    first, *rest = sorted(axes, key=lambda axis: all(patterns & each for each in axis.values()))
    for words, accepting in first.items():
        yield from ((words, *gap) for gap in _gaps(rest, patterns & accepting))


def check_intrinsic(
    description: Description, intrinsic: Intrinsic, patterns: Sequence[Pattern]
) -> Iterator[Finding]:
    everything = frozenset(range(len(patterns)))
    axes = [
        _value_axis(description, intrinsic, index, patterns) for index in range(len(intrinsic.parameters))
    ]
    last = max(patterns, key=lambda pattern: pattern.rank[-1])
    for check in ("hole", "nvptx32"):
        pointers = _pointer_axis(intrinsic, patterns, is_32_bit=check == "nvptx32")
        gaps = list(islice(_gaps([*axes, pointers], everything), _HOLE_LIMIT))
        for gap in gaps:
            message = f"nothing selects {intrinsic.name} with {' and '.join(gap)}"
            yield Finding(check, intrinsic.name, message, last.span, last.trail)
        if gaps:
            return


def unselected(intrinsic: Intrinsic) -> Finding:
    return Finding("hole", intrinsic.name, f"nothing selects {intrinsic.name}", intrinsic.span)
