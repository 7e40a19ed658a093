"""A pattern in; every case of it that could differ in meaning or in PTX out, the plainest first.

Condition codes and the ways of touching memory are all tried. Settings, flags and targets are tried where
some snippet of C++ is seen to depend on them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, NamedTuple

from nvisel.context import Context
from nvisel.cpp.snippet import Snippet
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import NO_FLAGS, Memory, Node
from nvisel.diagnostics import NviselError
from nvisel.select.memory_checks import memory_test
from nvisel.select.nodes import CONSTANTS, FP_CONSTANTS
from nvisel.select.scope import SelectorScope
from nvisel.select.targets import all_subtargets, meets
from nvisel.semantics import conditions, spaces
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits, is_float, signed
from nvisel.target.description import Description
from nvisel.target.model import INTRINSIC_OPCODES, Path, Pattern, Position, Result
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import function_context, partition
from nvisel.tools.prove import accesses
from nvisel.tools.prove.instances import SYMBOL, Case, Instance
from nvisel.tools.prove.settings import Departure, Departures, combinations, influences
from nvisel.tools.prove.trials import NumberTrial

_FLOAT_CODES = [code for code in conditions.OUTCOMES if "TRUE" not in code and "FALSE" not in code]
_INTEGER_CODES = sorted(conditions.EQUALITY | conditions.SIGNED | conditions.UNSIGNED)
_MOST_TARGETS = 6
"""A snippet with more answers than this copies a version into the PTX. The first and last stand for all."""

_MOST_PAYLOADS = 8


class _Question(NamedTuple):
    """A snippet, with the node that it is about and some payloads to try there."""

    snippet: Snippet
    node: Node | None
    path: Path | None
    payloads: tuple[Any, ...]

    @property
    def key(self) -> object:
        return self.snippet.code, self.node and _kind(self.node)

    def answers(self, context: Context, flags: frozenset[str]) -> Iterator[object]:
        snippet, node = self.snippet, self.node
        for payload in self.payloads or [None]:
            scope = SelectorScope(SelectionDAG(), context)
            try:
                if node is None:
                    yield scope.holds(snippet)
                    continue
                node.flags, node.payload = flags, payload
                is_transform = snippet.kind == "transform"
                yield (
                    str(scope.transform(snippet, node).payload)
                    if is_transform
                    else scope.accepts(snippet, node)
                )
            except NviselError:
                yield None


def _kind(node: Node) -> object:
    """A key for nodes on which a snippet is assumed to depend on the same things."""
    is_constant = node.opcode in CONSTANTS + FP_CONSTANTS
    return accesses.kind_of(node.opcode) or node.opcode, node.type if is_constant else is_float(node.type)


def _likely_constants(snippet: Snippet, vt: str) -> list[int]:
    numbers = [0, -1, *(int(each, 0) for each in re.findall(r"\b(?:0x[\da-f]+|[1-9]\d*)\b", snippet.code))]
    return [FORMATS[vt].encode(each) if vt in FORMATS else signed(each, bits(vt)) for each in numbers]


def _transforms(result: Result) -> Iterator[Result]:
    if result.kind == "transform":
        yield result
    for operand in result.operands:
        yield from _transforms(operand)


class Cases:
    def __init__(self, description: Description) -> None:
        self._description = description
        self._targets = [each for versions in all_subtargets(description).values() for each in versions]
        self.context = cache(self._context)
        self._allowed = cache(self._allowed_targets)
        self._influences: dict[object, frozenset[Departure]] = {}
        self._answers: dict[tuple[object, ...], object] = {}
        self._accepted: dict[tuple[object, ...], list[Any]] = {}

    def _context(self, target: Subtarget, setting: Departures) -> Context:
        return function_context(target, setting.options, setting.attributes, f"@{SYMBOL} = global i8 0\n")

    @cached_property
    def _landmarks(self) -> list[Subtarget]:
        """Each processor, with its first and its last version of PTX."""
        ends = [(versions[0], versions[-1]) for versions in all_subtargets(self._description).values()]
        return list(dict.fromkeys(each for pair in ends for each in pair))

    def _allowed_targets(self, requires: tuple[Snippet, ...]) -> list[Subtarget]:
        """Newest first, but with Hopper at the head, since a refutation can be run there."""
        allowed = list(filter(meets(requires), self._targets))
        landmarks = [each for each in reversed(allowed) if each in self._landmarks or each is allowed[0]]
        return sorted(landmarks, key=lambda each: each.full_sm != 900)

    def _sample(self, pattern: Pattern, target: Subtarget) -> Instance[int]:
        """An instance on which to probe the snippets, with the payloads that they depend on most."""
        payloads = {
            each.path: found[-1] for each in pattern.positions if (found := self._payloads(pattern, each))
        }
        for path, payload in payloads.items():
            if isinstance(payload, Memory) and payload.ordering:
                payloads[path] = payload._replace(address_space=spaces.GLOBAL, ordering="acquire", scope="")
        case = Case(target, payloads=payloads)
        trial = NumberTrial(lambda name, vt: 0)
        return Instance(pattern, case, self.context(target, case.setting), trial)

    def _questions(self, sample: Instance[int]) -> Iterator[_Question]:
        pattern = sample.pattern
        for snippet in pattern.requires:
            if sample.context.subtarget.decides(snippet) is None:
                yield _Question(snippet, None, None, ())
        asked = [(snippet, each) for each in pattern.positions for snippet in each.predicates]
        named = {each.name: each for each in pattern.positions}
        for result in _transforms(pattern.result):
            assert isinstance(result.value, Snippet)
            if result.operands[0].kind == "bound":
                asked.append((result.value, named[str(result.operands[0].value)]))
            else:
                yield _Question(result.value, SelectionDAG().target_constant(0), None, (0, 1))
        for snippet, position in asked:
            node, payloads = sample.nodes[position.path], self._payloads(pattern, position)
            if node.opcode in CONSTANTS + FP_CONSTANTS:
                payloads = _likely_constants(snippet, node.type)
            spread = payloads[:: len(payloads) // _MOST_PAYLOADS + 1]
            yield _Question(snippet, node, position.path, (node.payload, *spread))

    def _ask(self, question: _Question, target: Subtarget, chosen: frozenset[Departure]) -> object:
        key = question.key, target, chosen
        if key not in self._answers:
            setting = Departures(frozenset(each for each in chosen if each.kind != "flag"))
            flags = frozenset(each.name for each in chosen if each.kind == "flag")
            self._answers[key] = tuple(question.answers(self.context(target, setting), flags))
        return self._answers[key]

    def _dependence(self, question: _Question, target: Subtarget) -> frozenset[Departure]:
        if question.key not in self._influences:
            self._influences[question.key] = influences(partial(self._ask, question, target))
        return self._influences[question.key]

    def _payloads(self, pattern: Pattern, position: Position) -> Sequence[Any]:
        """The condition codes or memory operands that a node may hold, before its predicates are asked."""
        types = {each.path: next(iter(each.inferred), "") for each in pattern.positions}
        if position.opcode == "CondCode" and position.value is None:
            return _FLOAT_CODES if is_float(types[*position.path[:-1], 0]) else _INTEGER_CODES
        if accesses.kind_of(position.opcode):
            vt = types[position.path] or types.get((*position.path, 0), "")
            return accesses.variants(position.opcode, vt.replace("iPTR", "i64"))
        if position.opcode in INTRINSIC_OPCODES and position.has_chain:
            name = next(each.value for each in pattern.positions if each.path == (*position.path, 0))
            intrinsic = self._description.intrinsic(str(name))
            for parameter in intrinsic.parameters if intrinsic else ():
                if parameter.kind == "pointer" or parameter.vt in ("pAny", "iPTRAny"):
                    found = [parameter.number] if parameter.kind == "pointer" else spaces.NAMES
                    return [Memory("", each, 1) for each in found]
        return ()

    def _accepted_payloads(
        self, sample: Instance[int], position: Position, context: Context, flags: dict[Path, frozenset[str]]
    ) -> list[Any]:
        candidates, node = self._payloads(sample.pattern, position), sample.nodes[position.path]
        node.flags = flags.get(position.path, NO_FLAGS)
        codes = tuple(each.code for each in position.predicates)
        key = tuple(candidates), position.memory, codes, context, node.flags
        if key not in self._accepted:
            self._accepted[key] = []
            for node.payload in candidates:
                scope = SelectorScope(SelectionDAG(), context)
                with suppress(NviselError):  # The matcher will meet it again, and then it is reported.
                    if not all(memory_test(*each)(node) for each in position.memory) or not all(
                        scope.accepts(each, node) for each in position.predicates
                    ):
                        continue
                self._accepted[key].append(node.payload)
        return self._accepted[key]

    def of(self, pattern: Pattern, rivals: Sequence[Pattern] = ()) -> Iterator[Case]:
        """With rivals, the cases also cover all that decides whether one of them matches."""
        allowed = self._allowed(pattern.requires)
        if not allowed:
            return
        sample = self._sample(pattern, allowed[0])
        questions = list(self._questions(sample))
        for rival in rivals:
            with suppress(NviselError):
                questions += self._questions(self._sample(rival, allowed[0]))
        depends = {each: self._dependence(each, allowed[0]) for each in questions}
        answers: list[Callable[[Subtarget], object]] = [
            partial(self._ask, question, chosen=chosen)
            for question, found in depends.items()
            for chosen in {frozenset[Departure](), frozenset(each for each in found if each.kind != "option")}
        ]
        contested = {each.code: each for rival in rivals for each in rival.requires}
        answers += [partial(Subtarget.decides, predicate=each) for each in contested.values()]
        open_positions = [each for each in pattern.positions if self._payloads(pattern, each)]
        for target in _representatives(allowed, answers, is_limited=not rivals):
            for setting, flags in self._settings(target, depends):
                context = self.context(target, setting)
                choices = [self._accepted_payloads(sample, each, context, flags) for each in open_positions]
                for payloads in product(*choices):
                    by_path = dict(zip([each.path for each in open_positions], payloads, strict=True))
                    yield Case(target, setting, by_path, flags)

    def _settings(
        self, target: Subtarget, depends: dict[_Question, frozenset[Departure]]
    ) -> Iterator[tuple[Departures, dict[Path, frozenset[str]]]]:
        """The settings and node flags to try. One that only adds freedom to another is left out."""
        departures = {
            each._replace(path=question.path) if each.kind == "flag" else each
            for question, found in depends.items()
            for each in found
        }
        kept: dict[object, list[frozenset[Departure]]] = {}
        for chosen in combinations(departures):
            own = {
                question: frozenset(
                    each._replace(path=None) for each in chosen if each.path in (None, question.path)
                )
                for question in depends
            }
            answers = tuple(self._ask(each, target, own[each] & found) for each, found in depends.items())
            if not any(earlier <= chosen for earlier in kept.setdefault(answers, [])):
                kept[answers].append(chosen)
                paths = {each.path for each in chosen if each.path is not None}
                flags = {path: frozenset(each.name for each in chosen if each.path == path) for path in paths}
                yield Departures(frozenset(each for each in chosen if each.path is None)), flags


def _representatives(
    allowed: list[Subtarget], questions: list[Callable[[Subtarget], object]], is_limited: bool
) -> list[Subtarget]:
    """The first target to give each set of answers."""
    found = [each[0] for each in partition(allowed, lambda target: tuple(ask(target) for ask in questions))]
    return [found[0], found[-1]] if is_limited and len(found) > _MOST_TARGETS else found
