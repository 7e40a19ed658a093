"""A file's text in, the extent of each top-level statement out, found without tokens or parsing.

A scan runs until it meets something for the preprocessor. Its result depends on the text and on its
arguments alone, and is plain data, so that the scans of unchanged files can be kept.
"""

from __future__ import annotations

import re
from importlib.util import source_hash

from nvisel.tablegen.lexer import COMMENT, DIRECTIVE, FLAGS, SPACE, STRING

STATEMENT, DEFVAR, OPENING, CLOSING, MORE = range(5)
"""The kinds of piece. OPENING is `let ... in {`, CLOSING its `}`, and MORE goes on from the piece before."""

Piece = tuple[int, int, int, int]
"""Its start and end, its kind, and a digest of its text."""
State = tuple[int, bool]
"""The braces that are open in the statement, and whether one has begun."""
Scan = tuple[tuple[Piece, ...], int, int, State]
"""The pieces, the start and end of what stopped the scan, and the state there."""

BETWEEN: State = (0, False)

_STOP = rf"(?<![\w$!])include\b|{DIRECTIVE}|/\*|\[\{{"
_OPAQUE = rf"{STRING}|//[^\n]*+|{COMMENT}|\[\{{.*?\}}\]"
_MARK = re.compile(
    rf'(?:[^"/\[{{}};#i]++|\Bi|{_OPAQUE}|(?!{_STOP})["/\[#i]|(?<=[$!])i)*([{{}};]|{_STOP}|\Z)', FLAGS
)
_LET = rf"let\b(?:{_OPAQUE}|(?!{_STOP}|in\b)(?:[$!]?\w++|[^;\"/$!\w]))*in\b{SPACE}"
_KEYWORDS = "assert|class|def|defm|defset|deftype|dump|foreach|if|let|multiclass"
_START = re.compile(rf"{SPACE}(?:((?:{_LET})+\{{)|(\}})|(defvar\b)|((?:{_KEYWORDS})\b)|())", FLAGS)
_KINDS = {1: OPENING, 2: CLOSING, 3: DEFVAR, 4: STATEMENT, 5: MORE}
_DEFS_A_PIECE = 16
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def scan(text: str, offset: int, state: State, by_paragraph: bool) -> Scan:
    """Find the pieces from an offset on. With `by_paragraph`, only a blank line ends a piece."""
    depth, has_begun = state
    found: list[list[int]] = []
    previous = offset
    while True:
        head = _START.match(text, offset)
        assert head and head.lastindex
        start, kind = head.start(head.lastindex), MORE if has_begun else _KINDS[head.lastindex]
        if kind in (OPENING, CLOSING):
            offset = head.end()
            found.append([kind, start, offset])
            continue
        for mark in _MARK.finditer(text, start):
            depth += (mark[1] == "{") - (mark[1] == "}")
            is_stop = mark[1] not in ("{", "}", ";")
            if is_stop or depth <= 0:
                break
        end = mark.start(1) if is_stop else mark.end()
        if end > start:
            last = found[-1][0] if found else CLOSING
            is_near = (
                by_paragraph and kind == last == STATEMENT and _is_near(text, previous, offset, start, end)
            )
            previous = start
            if is_near or (kind == MORE and last not in (OPENING, CLOSING)):
                found[-1][2] = end
            else:
                found.append([kind, start, end])
            depth, has_begun = max(depth, 0), is_stop
        if is_stop:
            pieces = tuple([(start, end, kind, _digest(text[start:end])) for kind, start, end in found])
            return pieces, mark.start(1), mark.end(), (depth, has_begun)
        offset = end


def _is_near(text: str, previous: int, gap: int, start: int, end: int) -> bool:
    """Whether a statement joins the piece before it. Long runs of `def`s are cut at stable points."""
    if text[previous : previous + 4] == text[start : start + 4] == "def " and (end - start) % _DEFS_A_PIECE:
        return True
    return not _BLANK_LINE.search(text, gap, start)


def _digest(text: str) -> int:
    return int.from_bytes(source_hash(text.encode(errors="surrogatepass")))
