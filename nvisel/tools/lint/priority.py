"""Findings about the order of one root's patterns: those that never win, and ties."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import Diagnostic, note
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.tools.findings import Finding, label, listing
from nvisel.tools.lint.sources import SourceDemands, covers, meet, source_of
from nvisel.tools.lint.targets import TargetSpace


@frozen
class _Form:
    pattern: Pattern
    source: SourceDemands


def check_priority(
    description: Description, patterns: Sequence[Pattern], targets: TargetSpace
) -> Iterator[Finding]:
    """Findings for shadowed patterns and ties. A record is shadowed only if every form of it is."""
    if len(patterns) < 2:
        return
    winners: list[_Form] = []
    shadowed: dict[str, Finding] = {}
    ties: list[Finding] = []
    forms_left = Counter(pattern.name for pattern in patterns)
    for pattern in patterns:
        form = _Form(pattern, source_of(description, pattern))
        rivals = _takers(form.source, pattern.requires, winners, targets)
        if rivals:
            forms_left[pattern.name] -= 1
            shadowed.setdefault(pattern.name, _shadowed(pattern, rivals))
        else:
            ties += _ties(form, winners, targets)
            winners.append(form)
    yield from (finding for name, finding in shadowed.items() if not forms_left[name])
    yield from ties


def _takers(
    source: SourceDemands, requires: Sequence[Snippet], forms: Sequence[_Form], targets: TargetSpace
) -> list[Pattern]:
    """The earlier patterns that together match all that `source` does where `requires` holds, if any do."""
    rivals = [each.pattern for each in forms if covers(each.source, source)]
    rivals = [each for each in rivals if targets.possible((*requires, *each.requires))]
    if not rivals or not targets.implies(requires, *[each.requires for each in rivals]):
        return []
    return [each for each in rivals if targets.implies(requires, each.requires)][:1] or rivals


def _condition(predicates: Sequence[Snippet]) -> str:
    texts = [each.code if each.name.startswith("anonymous_") else each.name for each in predicates]
    text = " && ".join(" ".join(each.split()) for each in texts).replace("Subtarget->", "")
    return text.replace("getSmVersion()", "sm").replace("getPTXVersion()", "ptx")


def _advantage(winner: Pattern, loser: Pattern) -> str:
    if winner.complexity != loser.complexity:
        return f"complexity {winner.complexity} against {loser.complexity}"
    return "by source order alone" if winner.rank[:-1] == loser.rank[:-1] else "a cheaper result"


def _place(pattern: Pattern) -> Diagnostic:
    return note(f"{label(pattern)} is here", pattern.span)


def _shadowed(pattern: Pattern, rivals: list[Pattern]) -> Finding:
    if len(rivals) > 1:
        reason = f"{listing(list(map(label, rivals)))} outrank it, and one of them always applies"
    else:
        rival = rivals[0]
        reason = f"{label(rival)} outranks it ({_advantage(rival, pattern)})"
        own = {each.code for each in pattern.requires}
        implied = [each for each in rival.requires if each.code not in own]
        if implied and own:
            reason += f", and {_condition(pattern.requires)} implies {_condition(implied)}"
        elif implied:
            reason += f", and {_condition(implied)} always holds"
    message = f"{label(pattern)} can never be chosen: {reason}"
    return Finding.of("shadowed", pattern, message, *map(_place, rivals[:3]))


def _ties(form: _Form, earlier: Sequence[_Form], targets: TargetSpace) -> Iterator[Finding]:
    pattern = form.pattern
    for index, rival in enumerate(earlier):
        first = rival.pattern
        if (
            first.rank[:-1] != pattern.rank[:-1]
            or first.name == pattern.name
            or first.result == pattern.result
        ):
            continue
        contested, requires = meet(rival.source, form.source), (*first.requires, *pattern.requires)
        if contested is None or not targets.possible(requires):
            continue
        own, others = targets.free(pattern.requires), targets.free(first.requires)
        if own - others and others - own:
            continue  # Two different options, such as levels of precision, may well exclude each other.
        if _takers(contested, requires, earlier[:index], targets):
            continue
        is_special_case = covers(form.source, rival.source) and targets.implies(
            first.requires, pattern.requires
        )
        is_either = _differ_in_immediates(rival.source, form.source)
        message = f"{label(pattern)} ties with {label(first)}, which wins only because it comes first"
        yield Finding.of(
            "ordered" if is_special_case or is_either else "tie", pattern, message, _place(first)
        )


def _differ_in_immediates(first: SourceDemands, second: SourceDemands) -> bool:
    """Each takes as an immediate an operand that the other takes in a register, so both are right."""
    if first.keys() != second.keys():
        return False
    pairs = [(first[path], second[path]) for path in first]
    opcodes = [{left.opcode, right.opcode} for left, right in pairs if left.opcode != right.opcode]
    is_same_otherwise = all((left.value, left.tests) == (right.value, right.tests) for left, right in pairs)
    return (
        is_same_otherwise
        and bool(opcodes)
        and all(each <= {"", "Constant", "ConstantFP"} for each in opcodes)
    )
