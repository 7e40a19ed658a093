"""Names for an intrinsic's constant arguments, for explanations, even where the description has none.

In order of preference: its FlagWord records; those of the built-in description, if that has the same
intrinsic; the `$name` that a pattern binds; the PTX that the flag switches on; the argument's number.
"""

from __future__ import annotations

import re

from nvisel.caching import owned_cache
from nvisel.diagnostics import NviselError
from nvisel.semantics.valuetypes import bits, is_integer
from nvisel.target.description import Description
from nvisel.target.flagwords import Field, FlagWord, flag_words
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.loading import builtin_target, load_description
from nvisel.target.model import Pattern, Position


def argument_position(pattern: Pattern, argument: int) -> Position | None:
    return next((each for each in pattern.positions if each.path == (argument + 1,)), None)


def literal_of(pattern: Pattern, argument: int) -> int | None:
    position = argument_position(pattern, argument)
    return position.value if position and isinstance(position.value, int) else None


def _built_in() -> Description | None:
    try:
        return load_description(builtin_target())  # By name, or NVISEL_LLVM would take its place.
    except NviselError:  # Someone is editing it, which is no reason to fail on another description.
        return None


def _borrowed(intrinsic: Intrinsic) -> tuple[FlagWord, ...]:
    built_in = _built_in()
    twin = built_in.intrinsic(intrinsic.name) if built_in else None
    if not built_in or not twin:
        return ()
    if [each.vt for each in twin.parameters] != [each.vt for each in intrinsic.parameters]:
        return ()
    return tuple([word._replace(span=None) for word in flag_words(built_in, intrinsic.name)])


def _qualifiers(description: Description, pattern: Pattern) -> set[str]:
    instruction = description.instruction(str(pattern.result.value))
    return set(re.findall(r"\.([\w:]+)", instruction.asm if instruction else ""))


def _inferred_name(description: Description, intrinsic: Intrinsic, argument: int) -> str:
    patterns = description.examine(intrinsic.name).patterns
    for pattern in patterns:
        if (position := argument_position(pattern, argument)) and position.name:
            return position.name
    on = [_qualifiers(description, each) for each in patterns if literal_of(each, argument)]
    off = [_qualifiers(description, each) for each in patterns if literal_of(each, argument) == 0]
    switched = set.intersection(*on).difference(*off) if on and off else ()
    return ".".join(sorted(switched)) or f"argument {argument}"


@owned_cache
def named_flags(description: Description, name: str) -> tuple[FlagWord, ...]:
    """A word for each argument that is an immediate, or a literal in some pattern."""
    intrinsic = description.intrinsic(name)
    if intrinsic is None:
        return ()
    patterns = description.examine(intrinsic.name).patterns
    words = {word.argument: word for word in flag_words(description, intrinsic.name)}
    unnamed = [
        argument
        for argument, parameter in enumerate(intrinsic.parameters)
        if argument not in words
        and is_integer(parameter.vt)
        and (
            argument in intrinsic.immargs
            or (patterns and None not in [literal_of(p, argument) for p in patterns])
        )
    ]
    borrowed = {word.argument: word for word in _borrowed(intrinsic)} if unnamed else {}
    for argument in unnamed:
        width = bits(intrinsic.parameters[argument].vt)
        field = Field(_inferred_name(description, intrinsic, argument), 0, width, ())
        words[argument] = borrowed.get(argument) or FlagWord(intrinsic.name, argument, (field,), (), None)
    return tuple([words[argument] for argument in sorted(words)])
