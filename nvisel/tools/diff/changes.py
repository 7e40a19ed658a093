"""Two descriptions in; the roots that they might select differently out, without compiling anything.

It errs on the side of a change. Places, record numbers and the spelling of predicates do not count.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from nvisel.diagnostics import NviselError
from nvisel.select.targets import all_subtargets
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.model import Instruction, Pattern, Result, Snippet
from nvisel.target.subtarget import Subtarget
from nvisel.tools.witness.comparing import plain_opcode
from nvisel.tools.witness.subjects import stand_in_roots

Pair = tuple[Subtarget, Subtarget]
"""One processor and PTX version, in the old description and in the new."""


def common_targets(old: Description, new: Description) -> list[Pair]:
    before = {(each.name, each.ptx): each for versions in all_subtargets(old).values() for each in versions}
    after = [each for versions in all_subtargets(new).values() for each in versions]
    return [(before[each.name, each.ptx], each) for each in after if (each.name, each.ptx) in before]


def _tokens(code: str) -> str:
    return " ".join(re.sub(r"//[^\n]*", "", code).split())


class _Fingerprints:
    def __init__(self, description: Description, targets: Sequence[Subtarget]) -> None:
        self._description, self._targets = description, targets
        self._verdicts: dict[str, object] = {}
        self.instruction = cache(self._instruction)

    def _requires(self, predicates: Iterable[Snippet]) -> frozenset[object]:
        for each in predicates:
            if each.code not in self._verdicts:
                verdicts = [target.decides(each) for target in self._targets]
                self._verdicts[each.code] = str(verdicts) + _tokens(each.code) * (None in verdicts)
        return frozenset(self._verdicts[each.code] for each in predicates)

    def _instruction(self, name: str) -> object:
        try:
            found: Instruction | None = self._description.instruction(name)
        except NviselError as problem:
            return problem.diagnostic.message
        if not found:
            return None
        operands = [
            each._replace(kind="", default=None) + tuple(map(self._result, each.default or ()))
            for each in (*found.outs, *found.ins)
        ]
        return (
            plain_opcode(name),
            len(found.outs),
            operands,
            found.asm,
            self._requires(found.requires),
            found.properties,
        )

    def _result(self, result: Result) -> object:
        value: object = _tokens(result.value.code) if isinstance(result.value, Snippet) else result.value
        if result.kind == "instruction":
            value = self.instruction(str(result.value))
        return result.kind, value, result.types, result.as_target, [*map(self._result, result.operands)]

    def _pattern(self, pattern: Pattern) -> object:
        positions = [
            (
                each._replace(predicates=(), text=""),
                [(check.kind, _tokens(check.code)) for check in each.predicates],
            )
            for each in pattern.positions
        ]
        return positions, self._result(pattern.result), self._requires(pattern.requires)

    def root(self, name: str) -> object:
        """Its patterns in the order in which they are tried, and its signature if it is an intrinsic."""
        intrinsic = self._description.intrinsic(name)
        words = [word[:-1] for word in flag_words(self._description, name)]
        return (
            [*map(self._pattern, self._description.examine(name).patterns)],
            intrinsic and intrinsic[:-1],
            words,
        )


def changed_methods(
    old: Description, new: Description, pairs: Sequence[Pair]
) -> list[Callable[[Subtarget], object]]:
    """The subtarget's methods that answer differently somewhere. Lowering asks them without any pattern."""
    texts = ["\n".join(each.text for each in side.subtarget_sources) for side in (old, new)]
    if texts[0] == texts[1]:
        return []

    def question(method: str, *arguments: int) -> Callable[[Subtarget], object]:
        def ask(target: Subtarget) -> object:
            try:
                return target.has(method, *arguments)
            except NviselError:
                return None

        return ask

    heads = dict.fromkeys(re.findall(r"(\w+)\((unsigned \w+)?\) const", "\n".join(texts)))
    questions = [question(name, *[1] * bool(parameter)) for name, parameter in heads]
    return [ask for ask in questions if any(ask(before) != ask(after) for before, after in pairs)]


def changed_roots(
    old: Description, new: Description, pairs: Sequence[Pair], is_lowering_changed: bool
) -> list[str]:
    before = _Fingerprints(old, [each[0] for each in pairs])
    after = _Fingerprints(new, [each[1] for each in pairs])
    with_stand_ins = dict.fromkeys([*stand_in_roots(new), *stand_in_roots(old)])
    roots = list(dict.fromkeys([*new.roots, *old.roots, *with_stand_ins]))
    if old.register_classes != new.register_classes:
        return roots
    # Which instructions a stand-in or a machine pass takes is known only by running it.
    named = {each for each in (*old.instruction_names, *new.instruction_names) if each == plain_opcode(each)}
    is_any_changed = is_lowering_changed or any(
        before.instruction(each) != after.instruction(each) for each in named
    )
    return [
        root
        for root in roots
        if before.root(root) != after.root(root)
        or (is_any_changed and root in with_stand_ins)
        or (is_lowering_changed and not root.startswith("llvm."))
    ]
