"""Two descriptions in; the targets on which they might select a root differently out, without compiling.

It errs on the side of a change. Places, record numbers and the spelling of predicates do not count.
A set of targets is an int, with one bit for each of `Changes.pairs`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NviselError
from nvisel.select.targets import all_subtargets
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.model import Pattern, Result
from nvisel.target.subtarget import Subtarget
from nvisel.tools.witness.comparing import plain_opcode
from nvisel.tools.witness.subjects import Subject, stand_in_roots

Pair = tuple[Subtarget, Subtarget]
"""One processor and PTX version, in the old description and in the new."""
Question = Callable[[Subtarget], object]


class _Entry(NamedTuple):
    """A pattern or an instruction."""

    content: Hashable
    allowed: int


def _as_set(verdicts: Iterable[object]) -> int:
    return sum(1 << index for index, verdict in enumerate(verdicts) if verdict)


def _tokens(code: str) -> str:
    return " ".join(re.sub(r"//[^\n]*", "", code).split())


class _Side:
    def __init__(self, description: Description, targets: Sequence[Subtarget]) -> None:
        self._description, self._targets = description, targets
        self._verdicts: dict[str, tuple[int, bool]] = {}
        self.instruction = cache(self._instruction)
        self.entries = cache(lambda root: [*map(self.pattern, description.examine(root).patterns)])

    def _entry(self, content: Hashable, requires: Iterable[Snippet]) -> _Entry:
        """A predicate that the target does not settle is part of the content."""
        allowed, unsettled = (1 << len(self._targets)) - 1, set()
        for each in requires:
            if each.code not in self._verdicts:
                verdicts = [target.decides(each) for target in self._targets]
                self._verdicts[each.code] = _as_set(one is not False for one in verdicts), None in verdicts
            where, is_open = self._verdicts[each.code]
            allowed &= where
            unsettled |= {_tokens(each.code)} if is_open else set()
        return _Entry((content, frozenset(unsettled)), allowed)

    def _instruction(self, name: str) -> _Entry:
        try:
            found = self._description.instruction(name)
        except NviselError as problem:
            return self._entry(problem.diagnostic.message, ())
        if not found:
            return _Entry(None, 0)
        operands = [
            (each._replace(kind="", default=None), *map(self._result, each.default or ()))
            for each in (*found.outs, *found.ins)
        ]
        content = plain_opcode(name), len(found.outs), found.asm, found.properties, *operands
        return self._entry(content, found.requires)

    def _result(self, result: Result) -> Hashable:
        value: Hashable = _tokens(result.value.code) if isinstance(result.value, Snippet) else result.value
        if result.kind == "instruction":
            value = self.instruction(str(result.value)).content
        return result.kind, value, result.types, result.as_target, *map(self._result, result.operands)

    def pattern(self, pattern: Pattern) -> _Entry:
        positions = [
            (
                each._replace(predicates=(), text=""),
                *[(one.kind, _tokens(one.code)) for one in each.predicates],
            )
            for each in pattern.positions
        ]
        return self._entry((self._result(pattern.result), *positions), pattern.requires)

    def signature(self, root: str) -> object:
        intrinsic = self._description.intrinsic(root)
        return intrinsic and intrinsic[:-1], [word[:-1] for word in flag_words(self._description, root)]


def _question(method: str, *arguments: int) -> Question:
    def ask(target: Subtarget) -> object:
        try:
            return target.has(method, *arguments)
        except NviselError:
            return None

    return ask


def _methods(old: Description, new: Description) -> list[Question]:
    """Those of the subtarget, if its text has changed. One that takes an address space is given global."""
    texts = ["\n".join(each.text for each in side.subtarget_sources) for side in (old, new)]
    heads = re.findall(r"(\w+)\((unsigned \w+)?\) const", "\n".join(texts)) if texts[0] != texts[1] else []
    return [_question(name, *([1] if parameter else [])) for name, parameter in dict.fromkeys(heads)]


class Changes:
    def __init__(self, old: Description, new: Description) -> None:
        before = {(each.name, each.ptx): each for own in all_subtargets(old).values() for each in own}
        after = {(each.name, each.ptx): each for own in all_subtargets(new).values() for each in own}
        self.pairs: list[Pair] = [(before[key], each) for key, each in after.items() if key in before]
        self._everywhere = (1 << len(self.pairs)) - 1
        self._sides = [_Side(each, [pair[at] for pair in self.pairs]) for at, each in enumerate((old, new))]
        answers = {ask: _as_set(ask(a) != ask(b) for a, b in self.pairs) for ask in _methods(old, new)}
        self.methods = [ask for ask, where in answers.items() if where]
        """The subtarget's methods that answer differently somewhere. Lowering asks them for any node."""
        self._of_lowering = reduce(or_, answers.values(), 0)
        if old.register_classes != new.register_classes:
            self._of_lowering = self._everywhere
        self._of_stand_ins = self._of_lowering | self._of_instructions(old, new)
        self._of_root = cache(self._find_root)
        with_stand_ins = dict.fromkeys(
            [*stand_in_roots(new), *stand_in_roots(old)] if self._of_stand_ins else []
        )
        everything = dict.fromkeys([*new.roots, *old.roots, *stand_in_roots(new), *stand_in_roots(old)])
        self.roots = [each for each in everything if self._of_root(each) or each in with_stand_ins]

    def _of_instructions(self, old: Description, new: Description) -> int:
        """Any of them may be a stand-in's. A change to one that has a pattern of its own shows there."""
        own = [{each.name for root in one.roots for each in one.examine(root).patterns} for one in (old, new)]
        where = 0
        for name in {*old.instruction_names, *new.instruction_names} - (own[0] & own[1]):
            before, after = (side.instruction(name) for side in self._sides)
            is_new_pattern = not (before.content and after.content) and (name in own[0] or name in own[1])
            if name == plain_opcode(name) and not is_new_pattern:
                is_same = before.content == after.content
                where |= before.allowed ^ after.allowed if is_same else before.allowed | after.allowed
        return where

    def _find_root(self, root: str) -> int:
        before, after = (side.entries(root) for side in self._sides)
        if self._sides[0].signature(root) != self._sides[1].signature(root):
            return self._everywhere
        if [each.content for each in before] != [each.content for each in after]:
            return self._everywhere
        moved = (a.allowed ^ b.allowed for a, b in zip(before, after, strict=True))
        return reduce(or_, moved, 0 if root.startswith("llvm.") else self._of_lowering)

    def suspects(self, subject: Subject) -> int:
        return self._of_root(subject.root) | (0 if subject.pattern else self._of_stand_ins)

    def is_kept(self, subject: Subject, side: int) -> bool:
        """Whether the other description has the same pattern, for the same targets."""
        if not subject.pattern:
            return False
        return self._sides[side].pattern(subject.pattern) in self._sides[1 - side].entries(subject.root)
