"""A node that nothing selects in; an error out that says why, and what would work.

The headline gives the one cause that matters. The notes give the nearest patterns, each with its place, the
`defm`s that made it and the checks that it failed. Only a failure imports this module.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from nvisel.context import Context
from nvisel.cpp.snippet import Snippet
from nvisel.dag.dump import node_text, payload_text
from nvisel.dag.node import Node
from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, error, listed, note
from nvisel.select.intrinsics import root_of
from nvisel.select.matcher import Matcher, Miss
from nvisel.select.nodes import CONSTANTS
from nvisel.select.scope import SelectorScope
from nvisel.select.targets import flags_for, meets, target_text, targets_meeting
from nvisel.select.vocabulary import IR_FLAGS
from nvisel.select.why.flagnames import literal_of
from nvisel.select.why.wording import (
    code_text,
    flag_word_at,
    literal_text,
    pattern_label,
    place_text,
    predicate_text,
    reasons,
    remoteness,
    requirement_text,
    trail_notes,
    value_text,
)
from nvisel.semantics.valuetypes import CHAIN
from nvisel.target.model import Instruction, Pattern

_SHOWN = 3


class _Loser(NamedTuple):
    pattern: Pattern
    misses: list[Miss]

    @property
    def structural(self) -> list[Miss]:
        return [miss for miss in self.misses if miss.kind != "requires"]

    @property
    def false_predicates(self) -> list[Snippet]:
        return [miss.wanted for miss in self.misses if miss.kind == "requires"]


def _subject(node: Node, root: str) -> str:
    if root != node.opcode:
        return root
    detail = payload_text(node)
    return f"'{root}'" + (f" <{detail}>" if detail else f" of {node.type}" if node.type != CHAIN else "")


def _definitions(predicates: Iterable[Snippet], context: Context) -> list[Diagnostic]:
    """Notes that point to where each predicate, and each subtarget method that it calls, is defined."""
    notes, place_of = [], context.subtarget.header.place_of
    for predicate in dict.fromkeys(predicates):
        if predicate_text(predicate) != predicate.name:
            continue
        if code_text(predicate) != f"Subtarget->{predicate.name}()" or not place_of(predicate.name):
            notes.append(note(f"{predicate.name} is `{code_text(predicate)}`", predicate.span))
        for method in dict.fromkeys(re.findall(r"Subtarget->((?!get)\w+)\(", predicate.code)):
            if span := place_of(method):
                notes.append(note(f"{method}() is defined here", span))
    return notes


def _wrong_target(
    subject: str, node: Node, alternatives: list[tuple[Snippet, ...]], context: Context
) -> Diagnostic:
    subtarget = context.subtarget
    targets = targets_meeting(context.description, frozenset(alternatives))
    nearest = targets.nearest(subtarget)
    start = f"cannot select {subject} for {target_text(subtarget)}"
    if nearest is None:
        return Diagnostic("error", f"{start}, nor for any other target of this description", node.span)
    return Diagnostic(
        "error", f"{start}: it needs {targets}", node.span, (note(f"try {flags_for(nearest)}"),)
    )


def _untaken_value(nearest: _Loser, losers: list[_Loser], context: Context) -> str:
    """If no pattern takes a constant's value, name it or its field, and the values that are taken."""
    for miss in nearest.structural:
        found, position = miss.found, miss.position
        if miss.kind != "value" or found.opcode not in CONSTANTS or len(position.path) != 1:
            continue
        literals = [literal_of(each.pattern, position.path[0] - 1) for each in losers]
        taken = sorted({each for each in literals if each is not None})
        if None in literals or found.number in taken:
            continue
        if word := flag_word_at(nearest.pattern, position, context):
            for field in word.fields:
                if field.of(found.number) not in map(field.of, taken):
                    legal = listed(
                        dict.fromkeys(field.text(each) for each in sorted(taken, key=field.of)), "or"
                    )
                    return (
                        f"{field.name} is {field.text(found.number)}, but this intrinsic takes only {legal}"
                    )
            if found.type != "i1":
                together = listed(f"{name} {text}" for name, text in word.decode(found.number).items())
                return f"no pattern takes {together} together"
        elif found.type != "i1":
            legal = listed([literal_text(each, found) for each in taken], "or")
            return f"{place_text(nearest.pattern, position)} is {value_text(found)}, but must be {legal}"
    return ""


def _untaken_type(losers: list[_Loser]) -> str:
    if not all(
        any(miss.kind == "type" and not miss.position.path for miss in each.misses) for each in losers
    ):
        return ""
    types = dict.fromkeys(",".join(each.pattern.positions[0].inferred) for each in losers)
    return f"its patterns are only for {listed(types)}"


def _first_reason(losers: list[_Loser], context: Context) -> str:
    """Why the nearest pattern fails; or a general phrase if others are as near and fail differently."""
    limit = remoteness(losers[0].misses) + 0.25
    found = {
        reasons(each.misses, each.pattern, context)[0] for each in losers if remoteness(each.misses) < limit
    }
    return found.pop() if len(found) == 1 else f"none of its {len(losers)} patterns fits"


def _helpful_flags(nearest: _Loser, scope: SelectorScope) -> list[Diagnostic]:
    """If a predicate is all that is wrong, try it on the node with each of IR's flags in turn."""
    miss, *others = nearest.misses
    if others or miss.kind != "predicate":
        return []
    node, helpful = miss.found.node, []
    own = node.flags
    for flag in IR_FLAGS.values():
        node.flags = own | {flag}
        with suppress(NotModelledError):
            if scope.accepts(miss.wanted, miss.found):
                helpful.append(f"`{flag}`")
    node.flags = own
    return [note(f"try the flag {listed(helpful, 'or')} on the instruction")] if helpful else []


def _loser_notes(losers: list[_Loser], context: Context) -> list[Diagnostic]:
    """A note for the nearest pattern, and for those almost as near that fail for another reason."""
    notes: list[Diagnostic] = []
    said: set[str] = set()
    limit = remoteness(losers[0].misses) + (1 if losers[0].structural else 0)
    for loser in losers:
        pattern, why = loser.pattern, "; ".join(reasons(loser.misses, loser.pattern, context))
        if len(said) == _SHOWN or remoteness(loser.misses) > limit:
            break
        if why not in said:
            said.add(why)
            fits = "does not fit:" if loser.structural else "fits, but"
            notes.append(note(f"{pattern_label(pattern, context.description)} {fits} {why}", pattern.span))
            notes += [each for each in trail_notes(pattern) if each not in notes]
    if len(losers) > len(said):
        count = len(losers) - len(said)
        others = "1 more pattern" if count == 1 else f"{count} more patterns"
        notes.append(note(f"`nvisel explain -v` shows {others} for this node"))
    return notes


def _no_patterns(node: Node, root: str, context: Context, stand_in: str | None) -> NviselError:
    notes = [*context.description.examine(root).warnings]
    if intrinsic := context.description.intrinsic(root):
        notes.append(note("the intrinsic is defined here, but nothing selects it", intrinsic.span))
    else:
        notes.append(note(f"the node is {node_text(node)}"))
    if stand_in:
        notes.append(note(f"nvisel's stand-in for {stand_in} does not take this form of it"))
    else:
        notes.append(note("if LLVM selects it in C++, then that code is not modelled"))
    message = f"cannot select {_subject(node, root)}: the description has no pattern for it"
    return NotModelledError(Diagnostic("error", message, node.span, tuple(notes)))


def cannot_select(
    node: Node, root: str, rules: list[Matcher], scope: SelectorScope, stand_in: str | None
) -> NviselError:
    """The error for a node that none of its `rules` fits. `stand_in` names one that declined it."""
    context, subject = scope.context, _subject(node, root)
    losers = []
    for rule in rules:
        misses: list[Miss] = []
        try:
            rule.match(node, scope, misses)
        except NotModelledError:  # The subtarget rules it out anyway, or selection would have stopped.
            continue
        losers.append(_Loser(rule.pattern, misses))
    if not losers:
        return _no_patterns(node, root, context, stand_in)
    losers.sort(key=lambda each: remoteness(each.misses))
    nearest = losers[0]
    by_target = [
        each
        for each in losers
        if not each.structural and all(context.subtarget.decides(p) is False for p in each.false_predicates)
    ]
    if by_target:
        losers = by_target + [each for each in losers if each not in by_target]
        headline = _wrong_target(subject, node, [each.pattern.requires for each in by_target], context)
    else:
        cause = (
            _untaken_value(nearest, losers, context)
            or _untaken_type(losers)
            or _first_reason(losers, context)
        )
        headline = Diagnostic("error", f"cannot select {subject}: {cause}", node.span)
        if nearest.false_predicates and not meets(nearest.pattern.requires)(context.subtarget):
            targets = targets_meeting(context.description, frozenset([nearest.pattern.requires]))
            headline = headline._replace(notes=(note(f"the nearest pattern also needs {targets}"),))
    notes = [*headline.notes]
    if root == node.opcode:
        notes.append(note(f"the node is {node_text(node)}"))
    notes += _helpful_flags(losers[0], scope)
    notes += _loser_notes(losers, context)
    notes += _definitions(losers[0].false_predicates, context)
    notes += context.description.examine(root).warnings
    if stand_in:
        notes.append(note(f"nvisel's stand-in for {stand_in} does not take this form of it either"))
        return error(headline.message, node.span, notes)
    problem = error(headline.message, node.span, notes)
    if root != node.opcode:
        return problem.as_in_llc("selection", **{"Intrinsic::getBaseName": root})
    return problem.as_in_llc("selection", printrFull=node_text(node), MF=context.function.name)


def unguarded(node: Node, stand_in: str, instruction: Instruction, scope: SelectorScope) -> NviselError:
    """The error for a stand-in that chose an instruction whose `Requires` is false."""
    context, subject = scope.context, _subject(node, root_of(node))
    false = [predicate for predicate in instruction.requires if not scope.holds(predicate)]
    why = requirement_text(false, context)
    headline = Diagnostic("error", f"cannot select {subject}: {why}", node.span)
    if not meets(false)(context.subtarget):
        headline = _wrong_target(subject, node, [instruction.requires], context)
    notes = [
        *headline.notes,
        note(f"{instruction.name} is the instruction for it, but {why}", instruction.span),
        *_definitions(false, context),
        note(f"llc's {stand_in} ignores `Requires`, so llc would print PTX that this target cannot run"),
    ]
    return error(headline.message, node.span, notes)
