"""TOML text in; its values, and the place of each key and value, out.

tomllib does the parsing and keeps no places. A second pass over the text, now known to be valid, finds them.
"""

from __future__ import annotations

import re
import tomllib
from typing import Any

from nvisel.diagnostics import Source, Span, error

Path = tuple[str | int, ...]
Places = dict[Path, tuple[Span, Span]]
"""For each entry, the span of its key and that of its value."""

_STRING = "|".join([r'"{3}(?:\\.|[^\\])*?"{3,5}', r"'{3}.*?'{3,5}", r'"(?:\\.|[^"\\])*"', r"'[^']*'"])
_WORD = rf"""(?:{_STRING}|[^][{{}}=,\s#"'])+"""
# A comment, a bracket, or a whole dotted key or plain value. Commas and equals signs are passed over.
_TOKEN = re.compile(rf"#[^\n]*|[][{{}}]|{_WORD}(?:[ \t]+{_WORD})*", re.S)
_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


def read_toml(source: Source) -> tuple[dict[str, Any], Places]:
    try:
        return tomllib.loads(source.text), _find_places(source)
    except RecursionError:
        raise error("arrays or tables are nested too deeply", Span(source, 0, 0)) from None
    except ValueError as problem:
        position = _POSITION.search(str(problem))
        at = len(source.text.rstrip()) if position else 0
        if position and position[1]:
            line, column = map(int, position.groups())
            at = source.line_starts[line - 1] + column - 1
        message = _POSITION.sub("", str(problem))
        raise error(f"not valid TOML: {message[:1].lower()}{message[1:]}", Span(source, at, at + 1)) from None


def _key_parts(text: str) -> Path:
    parts, table = [], tomllib.loads(f"{text} = 0")
    while table:
        [(key, table)] = table.items()
        parts.append(key)
    return tuple(parts)


def _find_places(source: Source) -> Places:
    places: Places = {}
    tokens = [Span(source, *token.span()) for token in _TOKEN.finditer(source.text) if token[0][0] != "#"]
    tokens.reverse()

    def key(base: Path) -> Path:
        span = tokens.pop()
        path = base + _key_parts(span.text)
        for length in range(len(base), len(path)):
            places.setdefault(path[: length + 1], (span, span))
        return path

    def value(path: Path) -> None:
        span = tokens.pop()
        places[path] = places.get(path, (span,))[0], span
        if closer := {"[": "]", "{": "}"}.get(span.text):
            count = 0
            while tokens[-1].text != closer:
                value((*path, count) if closer == "]" else key(path))
                count += 1
            tokens.pop()

    section: Path = ()
    while tokens:
        if tokens[-1].text == "]":
            tokens.pop()
        elif tokens[-1].text == "[":
            while tokens[-1].text == "[":
                tokens.pop()
            section = key(())
        else:
            value(key(section))
    return places
