"""A failed check in; a phrase out that says where it failed, what was wanted and what was found."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from nvisel.context import Context
from nvisel.cpp.snippet import Snippet
from nvisel.dag.dump import payload_text
from nvisel.dag.node import Memory, Value
from nvisel.diagnostics import Diagnostic, listed, note
from nvisel.select.matcher import Miss
from nvisel.select.nodes import CONSTANTS
from nvisel.select.targets import target_text
from nvisel.select.why.flagnames import named_flags
from nvisel.semantics.spaces import PTX_NAMES
from nvisel.semantics.valuetypes import POINTER, bits, unsigned
from nvisel.target.description import Description
from nvisel.target.flagwords import FlagWord
from nvisel.target.model import INTRINSIC_OPCODES, Pattern, Position
from nvisel.target.subtarget import ptx_version_text

_NOUNS = {
    "Constant": "a constant",
    "ConstantFP": "a floating-point constant",
    "TargetConstant": "an immediate argument (timm)",
    "GlobalAddress": "a global's address",
    "CopyFromReg": "a value from another block",
}
_ITERATION = "in the iteration with "
_VERSION = re.compile(r"Subtarget->get(Sm|PTX)Version\(\) *>= *(\d{1,4})")


def pattern_label(pattern: Pattern, description: Description) -> str:
    """What to call a pattern: the instructions that it emits, with a mnemonic for an anonymous one."""
    names = []
    for name in pattern.result.opcodes:
        instruction = description.instruction(name) if name.startswith("anonymous_") else None
        mnemonic = instruction and re.match(r"[\w.:]*\w", instruction.asm)
        names.append(f"{name} ({mnemonic[0]})" if mnemonic else name)
    return " + ".join(names) or f"the pattern that gives {pattern.result_text}"


def trail_notes(pattern: Pattern) -> list[Diagnostic]:
    """The `defm`s that made a pattern, with each run of `foreach` loops as one note at the outermost.

    A loop over records that have no names is left out, as it would say nothing.
    """
    notes: list[Diagnostic] = []
    for is_loop, run in groupby(pattern.trail, lambda each: each.message.startswith(_ITERATION)):
        members = list(run)
        if is_loop:
            named = [each for each in reversed(members) if "anonymous_" not in each.message]
            bindings = ", ".join(each.message.removeprefix(_ITERATION) for each in named)
            members = [note(_ITERATION + bindings, named[0].span)] if named else []
        notes += members
    return notes


def code_text(snippet: Snippet) -> str:
    """The C++ on one line, cut short."""
    code = " ".join(re.sub(r"//.*", "", snippet.code).split())
    if code.count(";") == 1:
        code = code.removeprefix("return ").removesuffix(";")
    return code if len(code) <= 100 else code[:97] + "..."


def predicate_text(predicate: Snippet) -> str:
    if version := _VERSION.fullmatch(predicate.code.strip()):
        number = int(version[2])
        return f"sm_{number} or later" if version[1] == "Sm" else f"PTX {ptx_version_text(number)} or later"
    return f"`{code_text(predicate)}`" if predicate.name.startswith("anonymous_") else predicate.name


def _intrinsic_of(pattern: Pattern) -> str:
    return str(pattern.positions[1].value) if pattern.positions[0].opcode in INTRINSIC_OPCODES else ""


def place_text(pattern: Pattern, position: Position) -> str:
    """`argument 3 ($src)`, or `operand 1 of operand 2`. Both count from 0, and leave the chain out."""
    by_path = {each.path: each for each in pattern.positions}
    steps = []
    for depth in range(len(position.path), 0, -1):
        index = position.path[depth - 1]
        if by_path[position.path[: depth - 1]].opcode not in INTRINSIC_OPCODES:
            steps.append(f"operand {index}")
        else:
            steps.append(f"argument {index - 1}" if index else "the intrinsic")
    return (" of ".join(steps) or "the node") + (f" (${position.name})" if position.name else "")


def flag_word_at(pattern: Pattern, position: Position, context: Context) -> FlagWord | None:
    if len(position.path) != 1 or not (intrinsic := _intrinsic_of(pattern)):
        return None
    words = named_flags(context.description, intrinsic)
    return next((word for word in words if word.argument + 1 == position.path[0]), None)


def value_text(value: Value) -> str:
    if value.opcode in CONSTANTS and value.type == "i1":
        return "true" if value.number else "false"
    if not value.operands and value.payload is not None:
        return payload_text(value)
    return _NOUNS.get(value.opcode, f"the result of '{value.opcode}'")


def literal_text(literal: object, found: Value) -> str:
    return ("true" if literal else "false") if found.type == "i1" and literal in (0, -1) else str(literal)


def _value(miss: Miss, pattern: Pattern, context: Context) -> str:
    found, wanted, place = miss.found, miss.wanted, place_text(pattern, miss.position)
    if isinstance(wanted, str):
        return f"{place} is {value_text(found)}, not {wanted}"
    if found.opcode not in CONSTANTS:
        return f"{place} is not the constant {literal_text(wanted, found)}"
    if unsigned(wanted, bits(found.type)) == unsigned(found.number, bits(found.type)):
        return f"{place} is written {wanted}, but constants are compared sign-extended: write {found.number}"
    if word := flag_word_at(pattern, miss.position, context):
        differing = [field for field in word.fields if field.of(wanted) != field.of(found.number)]
        if differing:
            return "; ".join(f"{f.name} is {f.text(found.number)}, not {f.text(wanted)}" for f in differing)
    return f"{place} is {value_text(found)}, not {literal_text(wanted, found)}"


def _opcode(miss: Miss, pattern: Pattern, context: Context) -> str:
    found, wanted, place = miss.found.opcode, miss.wanted, place_text(pattern, miss.position)
    if (wanted, found) == ("Constant", "TargetConstant"):
        return f"{place} is an ImmArg, which only `timm` matches, but the pattern says `imm`"
    if (wanted, found) == ("TargetConstant", "Constant"):
        return f"{place} is not an ImmArg, so only `imm` matches it, but the pattern says `timm`"
    wanted_text = _NOUNS.get(wanted, f"'{wanted}'")
    return f"{place} is {_NOUNS.get(found, repr(found))}, not {wanted_text}"


def _type(miss: Miss, pattern: Pattern, context: Context) -> str:
    wanted = ", ".join(context.pointer_type if vt == POINTER else vt or "any" for vt in miss.wanted)
    found = ", ".join(miss.found.node.types[: len(miss.wanted)]) if len(miss.wanted) > 1 else miss.found.type
    place = place_text(pattern, miss.position) if miss.position.path else "the result"
    intrinsic = context.description.intrinsic(_intrinsic_of(pattern))
    if intrinsic and len(path := miss.position.path) == 1:
        parameter = intrinsic.parameters[path[0] - 1]
        if parameter.kind == "pointer" and found in ("i32", "i64") and wanted in ("i32", "i64"):
            pointer = f"${miss.position.name}" if miss.position.name else place
            return f"{pointer} is a {found[1:]}-bit pointer, not {wanted[1:]}-bit"
    return f"{place} is {found}, not {wanted}"


def _space_text(number: int) -> str:
    return f"{PTX_NAMES.get(number, 'address space')} ({number})"


def _memory(miss: Miss, pattern: Pattern, context: Context) -> str:
    (field, setting), memory, place = miss.wanted, miss.found.memory, place_text(pattern, miss.position)
    if field in ("HasOneUse", "HasNoUse") or not isinstance(memory, Memory):
        return f"{place} fails {field}: it has {_uses_text(miss.found)}"
    if field == "AddressSpaces":
        spaces = listed(map(_space_text, setting), "or")
        return f"the address space is {_space_text(memory.address_space)}, not {spaces}"
    if field in ("MemoryVT", "ScalarMemoryVT"):
        return f"the type in memory is {memory.type}, not {setting}"
    if field == "MinAlignment":
        return f"the alignment is {memory.align}, less than {setting}"
    if field.startswith("IsAtomicOrdering"):
        wanted = field.removeprefix("IsAtomicOrdering")
        return (
            f"the ordering is {memory.ordering or 'not atomic'}, {'not' if setting else 'so it is'} {wanted}"
        )
    return f"{place} {'fails' if setting else 'must not be'} {field}: it is <{payload_text(miss.found)}>"


def _uses_text(value: Value) -> str:
    count = sum(value.users.values())
    return "1 use" if count == 1 else f"{count} uses"


def _predicate(miss: Miss, pattern: Pattern, context: Context) -> str:
    predicate, found, place = miss.wanted, miss.found, place_text(pattern, miss.position)
    space = re.fullmatch(r"ChkMemSDNodeAddressSpace\(N, [\w:]*ADDRESS_SPACE_(\w+)\)", code_text(predicate))
    if space and isinstance(found.payload, Memory):
        wanted = space[1].lower().replace("_", "::")
        return f"the address space is {_space_text(found.memory.address_space)}, not {wanted}"
    if space and found.opcode.startswith("intrinsic"):
        return "it has no address space, since getTgtMemIntrinsic has no case for it"
    facts = []
    if not found.operands:
        facts.append(f"it is {value_text(found)}")
    if "Use" in predicate.code:
        facts.append(f"it has {_uses_text(found)}")
    if "getFlags" in predicate.code:
        facts.append(
            f"its flags are {' '.join(sorted(found.node.flags))}" if found.node.flags else "it has no flags"
        )
    if isinstance(found.payload, Memory):
        facts.append(f"it is <{payload_text(found)}>")
    name = "" if predicate.name.startswith("anonymous_") else f"{predicate.name}, "
    return f"{place} fails {name}`{code_text(predicate)}`" + (f": {listed(facts)}" if facts else "")


def requirement_text(predicates: list[Snippet], context: Context) -> str:
    """A phrase that names the Predicates which are false, and the target."""
    wanted = listed(dict.fromkeys(map(predicate_text, predicates)))
    if all(context.subtarget.decides(each) is None for each in predicates):
        return f"it requires {wanted}, which this function and these options do not give"
    return f"it requires {wanted}, and the target is {target_text(context.subtarget)}"


_PHRASES: dict[str, Callable[[Miss, Pattern, Context], str]] = {
    "value": _value,
    "opcode": _opcode,
    "type": _type,
    "memory": _memory,
    "predicate": _predicate,
    "arity": lambda miss, pattern, _: (
        f"{place_text(pattern, miss.position)} has fewer than {miss.wanted} operands"
    ),
    "same": lambda miss, pattern, _: (
        f"{place_text(pattern, miss.position)} differs from the first ${miss.wanted}"
    ),
    "complex": lambda miss, pattern, _: f"{miss.wanted} does not accept {place_text(pattern, miss.position)}",
    "fold": lambda miss, pattern, _: (
        f"{place_text(pattern, miss.position)} cannot be folded: that takes -O1 or more, a single use, "
        "and nothing ordered between the two"
    ),
}


def reasons(misses: Sequence[Miss], pattern: Pattern, context: Context) -> list[str]:
    """A phrase for each failed check, with all the false Predicates in the last."""
    phrases = [_PHRASES[miss.kind](miss, pattern, context) for miss in misses if miss.kind != "requires"]
    if predicates := [miss.wanted for miss in misses if miss.kind == "requires"]:
        phrases.append(requirement_text(predicates, context))
    return phrases


def remoteness(misses: Sequence[Miss]) -> float:
    """How far a pattern is from fitting. A wrong type counts most, then shape, then value, then target."""
    weights = {"requires": 0, "opcode": 3, "arity": 3, "type": 2}
    structural = sum([weights.get(miss.kind, 1.5) for miss in misses])
    structural += 4 * any(miss.kind == "type" and not miss.position.path for miss in misses)
    for miss in misses:
        if miss.kind == "value" and isinstance(miss.wanted, int) and miss.found.opcode in CONSTANTS:
            structural += 0.01 * min((miss.wanted ^ miss.found.number).bit_count(), 4)  # Fewer flags differ.
    return structural + any(miss.kind == "requires" for miss in misses)
