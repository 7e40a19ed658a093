"""What interpreting a description's C++ has found, kept on disk under the digest of that C++."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from nvisel.target.store import cache

_CODE = ("cpp", "target/code", "semantics/valuetypes.py")
"""What decides an answer."""
_Answer = TypeVar("_Answer")


class Answers:
    """Values that `marshal` can store, in one entry of the cache. Its key says all that they depend on."""

    def __init__(self, *key: str) -> None:
        self._key = ("code", cache.code_digest(*_CODE), *key)
        self._known: dict[object, Any] = cache.load(self._key) or {}
        self._is_saved = True

    def get(self, question: object, find: Callable[[], _Answer]) -> _Answer:
        if question not in self._known:
            self._known[question] = find()
            self._is_saved = False
        answer: _Answer = self._known[question]
        return answer

    def save(self) -> None:
        """Write what is new. Of two processes that do so at once, one loses only its additions."""
        if not self._is_saved:
            cache.save(self._key, self._known)
            self._is_saved = True


def remembered(key: cache.Key, find: Callable[[], _Answer]) -> _Answer:
    """An answer that is large enough for an entry of its own."""
    answers = Answers(*key)
    answer = answers.get(None, find)
    answers.save()
    return answer
