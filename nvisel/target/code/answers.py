"""What interpreting a description's C++ has found, kept on disk under the digest of that C++."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from nvisel.target.store import cache

_CODE = ("cpp", "target/code", "target/lowering", "semantics/valuetypes.py")
"""What decides an answer."""
_Answer = TypeVar("_Answer")


class Answers:
    """Values that `marshal` can store, in one entry of the cache. Its key says all that they depend on."""

    def __init__(self, *key: str) -> None:
        self._key = ("code", cache.code_digest(*_CODE), *key)
        self.version = "".join(self._key)
        self.known: dict[object, Any] = cache.load(self._key) or {}
        self._is_saved = True

    def add(self, question: object, answer: object) -> None:
        self.known[question] = answer
        self._is_saved = False

    def save(self) -> None:
        """Write what is new. Of two processes that do so at once, one loses only its additions."""
        if not self._is_saved:
            cache.save(self._key, self.known)
            self._is_saved = True


def remembered(key: cache.Key, find: Callable[[], _Answer]) -> _Answer:
    """The result of `find`, kept in a cache entry of its own."""
    answers = Answers(*key)
    if not answers.known:
        answers.add(None, find())
        answers.save()
    answer: _Answer = answers.known[None]
    return answer
