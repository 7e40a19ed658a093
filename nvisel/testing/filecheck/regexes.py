"""A POSIX extended regular expression, as FileCheck reads it, in; the same for Python's `re` out.

The two also choose differently among several matches at one place. `longest` makes POSIX's choice.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from nvisel.diagnostics import Span, error
from nvisel.tablegen.regexes import _POSIX_CLASSES as POSIX_CLASSES
from nvisel.testing.filecheck.options import needs_llvm

_TOKEN = re.compile(
    r"(?P<bracket>\[(?P<negation>\^?)(?P<items>(?:\]|(?!\]))(?:\[:\w+:\]|[^\]])*)\])"
    r"|(?P<repeat>[*+?]|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})|\\.|\{\d|.",
    re.DOTALL,
)
_ITEM = re.compile(r"\[:(\w+):\]|(\[[.=:])|(.)(?:-([^\[]))?", re.DOTALL)
_MOST_REPEATS = 255


def _bracket(items: str, span: Span | None) -> str:
    parts = []
    for item in _ITEM.finditer(items):
        name, unusual, first, last = item.groups()
        is_inner_hyphen = first == "-" and (last or 0 < item.start() < len(items) - 1)
        if unusual or is_inner_hyphen or (name and name not in POSIX_CLASSES) or (last and last < first):
            raise needs_llvm(f"the bracket expression '[{items}]'", span)
        parts.append(POSIX_CLASSES[name] if name else "-".join(map(re.escape, first + (last or ""))))
    return "".join(parts)


def translate(regex: str, span: Span | None) -> tuple[str, int]:
    """The expression, with groups that capture nothing, and how many groups it has."""
    parts, depth, previous = [], 0, "|"
    for token in _TOKEN.finditer(regex):
        text = token[0]
        depth += {"(": 1, ")": -1}.get(text, 0)
        is_empty_choice = (text == "|" and previous in ("(", "|")) or (text, previous) == (")", "|")
        if depth < 0 or is_empty_choice or text in ("[", "\\") or re.fullmatch(r"\{\d", text):
            raise error(f"invalid regular expression '{regex}', at '{text}'", span)
        if token["repeat"]:
            least, most = int(token["least"] or 0), int(token["most"] or _MOST_REPEATS)
            if previous in ("(", "|", "^", "*") or not least <= most <= _MOST_REPEATS:
                raise error(f"invalid regular expression '{regex}': '{text}' cannot repeat there", span)
            parts.append(text)
        elif token["bracket"]:
            items = _bracket(token["items"], span)
            parts.append(rf"[^\n{items}]" if token["negation"] else f"[{items}]")
        elif re.fullmatch(r"\\[1-9]", text):
            raise needs_llvm(f"the back-reference in '{regex}'", span)
        else:
            parts.append(
                {"(": "(?:", "$": "(?:$)"}.get(text, text if text in ".^|)" else re.escape(text[-1]))
            )
        previous = "*" if token["repeat"] else text
    if depth or previous == "|":
        raise error(f"invalid regular expression '{regex}': it ends too early", span)
    return "".join(parts), parts.count("(?:")


def longest(pieces: Sequence[str], first: re.Match[str]) -> re.Match[str]:
    """Of the matches that start where `first` does, the longest; then the longest for each piece in turn.

    Piece i is group i + 1 of the expression.
    """
    best, ends = first, [""] * len(pieces)
    for index in (len(pieces) - 1, *range(len(pieces) - 1)):
        while True:
            ends[index] = rf"(?<=[\s\S]{{{best.end(index + 1) + 1}}})"
            regex = "".join([f"({piece}){end}" for piece, end in zip(pieces, ends, strict=True)])
            better = re.compile(regex, first.re.flags).match(first.string, first.start())
            if not better:
                break
            best = better
        ends[index] = rf"(?<=\A[\s\S]{{{best.end(index + 1)}}})"
    return best
