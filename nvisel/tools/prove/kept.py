"""Judgements kept between runs, each under a digest of everything that it follows from."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from importlib.util import source_hash
from pathlib import Path

from nvisel.cpp.snippet import Snippet
from nvisel.target.description import Description
from nvisel.target.model import Pattern, Result
from nvisel.target.store import cache as store
from nvisel.tools.prove.results import Judgement
from nvisel.tools.prove.statements import Statements

_MOST_KEPT = 40_000
_WITHOUT_SHARING = 2
"""The version of marshal's format in which equal values always give the same bytes."""


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[2]
    files = sorted(each for suffix in ("py", "meanings") for each in package.rglob(f"*.{suffix}"))
    return store.digest(version("z3-solver") + "".join(each.read_text(encoding="utf-8") for each in files))


def _result_parts(result: Result) -> Iterator[object]:
    yield result.kind, getattr(result.value, "code", result.value), result.types, result.as_target
    yield [[*_result_parts(each)] for each in result.operands]


def _codes(snippets: Sequence[Snippet]) -> list[tuple[str, str]]:
    return [(each.code, each.kind) for each in snippets]


class KeptJudgements:
    def __init__(self, description: Description, statements: Statements) -> None:
        self._description, self._statements = description, statements
        self._key = ("proofs", _code_digest(), os.path.abspath(description.inputs[0]))
        self._kept: dict[str, tuple[object, ...]] = store.load(self._key) or {}
        features = [each[:4] for each in description.features.values()]
        processors = [each[:2] for each in description.processors.values()]
        self._shared = store.digest(ascii([features, processors, description.code.digest]))
        self._keys: dict[int, str] = {}
        self._has_news = False

    def _parts(self, pattern: Pattern) -> Iterator[object]:
        """All but where it is written."""
        description = self._description
        for each in pattern.positions:
            yield tuple(each._replace(predicates=()) if each.predicates else each), _codes(each.predicates)
            if each.opcode == "IntrinsicID" or not each.path:
                name = str(each.value or each.opcode)
                intrinsic = description.intrinsic(name)
                if intrinsic:
                    yield [*map(tuple, intrinsic.parameters)], intrinsic.ranges, sorted(intrinsic.immargs)
                yield ascii(self._statements.stated_about(name))
        yield _codes(pattern.requires), [*_result_parts(pattern.result)]
        for instruction in filter(None, map(description.instruction, pattern.result.opcodes)):
            yield instruction.asm, sorted(instruction.properties)
            yield [
                (each.name, each.kind, each.printer, each.width)
                for each in instruction.outs + instruction.ins
            ]

    def _key_of(self, root: str, pattern: Pattern) -> str:
        """A pattern's judgement also follows from the patterns that are tried before it."""
        if id(pattern) not in self._keys:
            digest = self._shared
            for each in self._description.examine(root).patterns:
                parts = marshal.dumps([digest, *self._parts(each)], _WITHOUT_SHARING)
                digest = self._keys[id(each)] = source_hash(parts).hex()
        return self._keys[id(pattern)]

    def get(self, root: str, pattern: Pattern) -> Judgement | None:
        kept = self._kept.get(self._key_of(root, pattern))
        return Judgement._make(kept) if kept else None

    def put(self, root: str, pattern: Pattern, judgement: Judgement) -> None:
        self._kept[self._key_of(root, pattern)] = tuple(judgement)
        self._has_news = True

    def save(self) -> None:
        if self._has_news:
            store.save(self._key, dict(list(self._kept.items())[-_MOST_KEPT:]))
