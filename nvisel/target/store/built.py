"""Patterns, instructions and the like, kept in the cache once they have been built from a description.

Typing a root's patterns takes several times as long as reading them back. They hold offsets into the files,
so an entry serves one exact text of the description.
"""

import functools
import marshal
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, TypeVar

from nvisel.diagnostics import Source
from nvisel.target.store import cache
from nvisel.target.store.pool import shard_number

_SHARDS = 128
_Value = TypeVar("_Value")


class _UnstorableError(Exception):
    """A value holds something that is not plain data, such as an error."""


class Built:
    """Values by name, made of plain data, spans and named tuples. Without a key, they stay in memory."""

    def __init__(self, key: cache.Key | None, sources: Sequence[Source]) -> None:
        self._key, self._sources = key, sources
        self._shards: dict[int, dict[str, bytes]] = {}
        self._known: dict[str, Any] = {}
        self._parts: dict[bytes, Any] = {}
        """Decoded once each, as most operands, positions and predicates recur."""
        self._unsaved: list[str] = []

    def get(self, name: str, build: Callable[[], _Value]) -> _Value:
        if name not in self._known:
            if encoded := self._key and self._shard(shard_number(name, _SHARDS)).get(name):
                self._known[name] = self._decoded(encoded)[0]
            else:
                self._known[name] = build()
                self._unsaved.append(name)
        value: _Value = self._known[name]
        return value

    def save(self) -> None:
        """Add what has been built to what other processes have saved meanwhile."""
        changed: dict[int, dict[str, bytes]] = {}
        while self._key and self._unsaved:
            name = self._unsaved.pop()
            try:
                encoded = marshal.dumps([self._encoded(self._known[name]), _name_of(tuple)])
            except _UnstorableError:
                continue
            number = shard_number(name, _SHARDS)
            if number not in changed:
                changed[number] = self._stored(number)
            changed[number][name] = encoded
        cache.save_all([(self._shard_key(number), shard, ()) for number, shard in changed.items()])

    def _shard(self, number: int) -> dict[str, bytes]:
        if number not in self._shards:
            self._shards[number] = self._stored(number)
        return self._shards[number]

    def _shard_key(self, number: int) -> cache.Key:
        return ("built", *(self._key or ()), str(number))

    def _stored(self, number: int) -> dict[str, bytes]:
        return cache.load(self._shard_key(number)) or {}

    def _encoded(self, value: Any) -> Any:
        """A named tuple, or a tuple with one inside, becomes the bytes of its parts and its class's name."""
        kind = type(value)
        if issubclass(kind, Source):
            return marshal.dumps([self._sources.index(value), ""])
        if not issubclass(kind, tuple):
            if value is None or kind in (str, int, bool, frozenset):
                return value
            raise _UnstorableError
        parts = [*map(self._encoded, value)]
        return (
            value
            if kind is tuple and bytes not in map(type, parts)
            else marshal.dumps([*parts, _name_of(kind)])
        )

    def _decoded(self, encoded: bytes) -> Any:
        parts, known = marshal.loads(encoded), self._parts
        if not (name := parts.pop()):
            return self._sources[parts[0]]
        for at, part in enumerate(parts):
            if type(part) is bytes:
                parts[at] = known.get(part) or known.setdefault(part, self._decoded(part))
        return tuple.__new__(_named(name), parts)


@functools.cache
def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


@functools.cache
def _named(name: str) -> Any:
    module, _, kind = name.partition(":")
    return getattr(import_module(module), kind)
