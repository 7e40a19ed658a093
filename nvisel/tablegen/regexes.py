"""Matches the POSIX extended regular expressions of `!match` and `!instances`.

Python's matcher backtracks where LLVM's does not, so a search has a time limit.
"""

from __future__ import annotations

import re
import signal
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache

from nvisel.tablegen import limits
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.printer import brief

_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


def _translate_piece(found: re.Match[str]) -> str:
    """Respell an escape, an anchor or a bracket of a POSIX regex for Python."""
    piece = found[0]
    if piece == "$":
        return r"\Z"
    if piece == "(?":
        raise re.error("nothing to repeat")
    if piece[0] == "\\":
        return piece if piece[1] in "123456789" else re.escape(piece[1])
    inside = re.sub(r"\[:(\w+):\]|[\\\[]", lambda m: _POSIX_CLASSES[m[1]] if m[1] else "\\" + m[0], piece[1:])
    return "[" + inside


@lru_cache(maxsize=64)
def _compile(regex: str) -> re.Pattern[bytes]:
    try:
        translated = re.sub(r"\\.|\$|\(\?|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]", _translate_piece, regex)
        with warnings.catch_warnings(action="ignore"):
            pattern = re.compile(translated.encode(errors="surrogateescape"), re.DOTALL)
    except (re.error, KeyError, OverflowError):
        pattern = None
    if not pattern or not regex:
        raise Fault(f"{brief(regex)} is not a valid regular expression")
    return pattern


@contextmanager
def _time_limit(regex: str) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise Fault(f"matching {brief(regex)} takes longer than the limit of {limits.MATCH_SECONDS} seconds")

    with ExitStack() as undo:
        with suppress(AttributeError, ValueError):  # Windows has no such timer, and threads get no signals.
            undo.callback(signal.signal, signal.SIGVTALRM, signal.signal(signal.SIGVTALRM, give_up))
            undo.callback(signal.setitimer, signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_VIRTUAL, limits.MATCH_SECONDS)
        yield


def search(regex: str, texts: Iterable[str]) -> list[bool]:
    pattern = _compile(regex)
    with _time_limit(regex):
        return [bool(pattern.search(text.encode(errors="surrogateescape"))) for text in texts]
