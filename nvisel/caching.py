"""Caches that belong to an object, and are freed with it.

A process that reloads a description after each edit would otherwise keep every old one alive.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Caches = dict[tuple[object, ...], Any]
_Value = TypeVar("_Value")
_Function = TypeVar("_Function", bound=Callable[..., object])


class Memo(dict[str, _Value]):
    """A dict that calls `make` for a missing key, and keeps the result."""

    def __init__(self, make: Callable[[str], _Value]) -> None:
        self.make = make

    def __missing__(self, name: str) -> _Value:
        value = self[name] = self.make(name)
        return value


def owned_cache(function: _Function) -> _Function:
    """Like `functools.cache`, but results are kept in the `caches` of the first argument.

    A description, a subtarget and a source each have their own. What comes from a source shares its.
    """

    @wraps(function)
    def cached(*arguments: Any) -> object:
        caches, key = arguments[0].caches, (function, *arguments)
        try:
            return caches[key]
        except KeyError:
            pass
        return caches.setdefault(key, function(*arguments))

    return cast(_Function, cached)
