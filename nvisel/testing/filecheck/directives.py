"""A check file in; its directives out, each with its pattern split into text, expressions and variables.

Numeric blocks may define a variable, and add or subtract decimal numbers. Formats and calls are refused.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from nvisel.diagnostics import NviselError, Source, Span, error
from nvisel.testing.filecheck.options import NAME, CheckOptions, needs_llvm
from nvisel.testing.filecheck.regexes import translate

NEWLINES_BEFORE = {"SAME": 0, "NEXT": 1, "EMPTY": 1}

KINDS = r"(?P<kind>NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-(?P<count>0*[1-9]\d{0,8}))"
_ENDING = re.compile(
    rf"(?:(?P<joint>[-_]){KINDS})?"
    r"(?P<literal>\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\})?:"
    r"|[-_](?P<wrong>COUNT-(?!0*[1-9]\d{0,8}\{)|(?:DAG|NEXT|SAME|EMPTY)-NOT:|NOT-(?:DAG|NEXT|SAME|EMPTY):)"
)
_REST_OF_LINE = re.compile(".*")
_OPENING = re.compile(r"\{\{|\[\[(?!\[)")
_TERM = rf"(?:{NAME}|@LINE|0|[1-9]\d*)"
_NUMERIC = re.compile(rf"#[ \t]*(?:({NAME})[ \t]*:)?[ \t]*({_TERM}(?:[ \t]*[+-][ \t]*{_TERM})*)?[ \t]*")
_ANCHOR = re.compile(r"(?<![\[\\])[$^]")
_BACK_REFERENCES = 9


class Piece(NamedTuple):
    kind: str
    """`text`, `regex`, `variable` for the use of a string, or `sum`, which is empty for any number."""
    text: str
    defines: str = ""


class Directive(NamedTuple):
    name: str
    """As it is written: `CHECK-NEXT`."""
    kind: str
    """`NEXT`, `NOT` and so on; empty for a plain one."""
    span: Span
    pieces: list[Piece]
    repeats: int = 1


@attrs.define
class _PatternReader:
    options: CheckOptions
    kinds: dict[str, str]
    """Whether each variable that has been named so far is a `string` or a `number`."""

    def read(self, kind: str, span: Span, is_literal: bool = False) -> list[Piece]:
        text = span.text
        if not text and kind != "EMPTY":
            raise error("this directive has no pattern", span)
        if text and kind == "EMPTY":
            raise error("an -EMPTY directive takes no pattern", span)
        if is_literal or kind == "EMPTY":
            return [Piece("text", text)]
        pieces = list(self._pieces(span)) if "{{" in text or "[[" in text else [Piece("text", text)]
        if kind == "LABEL" and any(each.kind in ("variable", "sum") or each.defines for each in pieces):
            if any(each.kind == "sum" for each in pieces):
                raise needs_llvm("a number in a -LABEL directive", span)
            raise error("a -LABEL directive cannot define or use a variable", span)
        if "match-full-lines" in self.options.switches and kind != "NOT":
            margin = "" if "strict-whitespace" in self.options.switches else " *"
            return [Piece("regex", f"^{margin}"), *pieces, Piece("regex", f"{margin}$")]
        return pieces

    def _pieces(self, span: Span) -> Iterator[Piece]:
        rest, groups = span.text, 0
        defined: dict[str, int] = {}
        """The number of the group that each definition is in LLVM's expression."""
        while opening := _OPENING.search(rest):
            yield Piece("text", rest[: opening.start()])
            rest = rest[opening.end() :]
            end = rest.find("}}") if opening[0] == "{{" else _block_end(rest)
            if end < 0:
                raise error(f"'{opening[0]}' is not closed", span)
            piece = Piece("regex", rest[:end]) if opening[0] == "{{" else self._block(rest[:end], span)
            used = re.findall(NAME, piece.text) if piece.kind in ("variable", "sum") else ()
            for name in defined.keys() & used:
                if piece.kind == "sum" or defined[name] > _BACK_REFERENCES or _ANCHOR.search(span.text):
                    raise needs_llvm(f"this use of '{name}' in the directive that defines it", span)
            groups += bool(piece.defines) or (opening[0] == "{{" and "|" in rest)
            defined[piece.defines] = groups
            if piece.kind == "regex" and (piece.text or not piece.defines):
                regex, inner = translate(piece.text, span)
                piece, groups = piece._replace(text=regex), groups + inner
            yield piece
            rest = rest[end + 2 :]
        yield Piece("text", rest)

    def _block(self, text: str, span: Span) -> Piece:
        """What stands between `[[` and `]]`."""
        if string := re.fullmatch(rf"({NAME})(?::(.*))?", text):
            if string[2] is None:
                return Piece("variable", text)
            self._declare(string[1], "string", span)
            return Piece("regex", string[2], string[1])
        number = _NUMERIC.fullmatch(f"#{text}" if re.fullmatch(r"@LINE([+-]\d+)?", text) else text)
        if not number and text[:1] not in ("#", "@"):
            raise error(f"'[[{text}]]' neither defines nor uses a variable", span)
        if not number:
            raise needs_llvm("this numeric substitution", span)
        total = (number[2] or "").replace("@LINE", str(span.line))
        for name in filter(None, [number[1], *re.findall(NAME, total)]):
            self._declare(name, "number", span)
            if "enable-var-scope" in self.options.switches:
                raise needs_llvm("a numeric variable under --enable-var-scope", span)
        return Piece("sum", total, number[1] or "")

    def _declare(self, name: str, kind: str, span: Span) -> None:
        if self.kinds.setdefault(name, kind) != kind:
            raise error(f"'{name}' is already a variable that holds a {self.kinds[name]}", span)


def _block_end(text: str) -> int:
    """Where the `]]` is that closes a block, past any brackets of its expression; or -1."""
    depth = 0
    for token in re.finditer(r"\\.|[\[\]]", text):
        if token[0] == "]" and not depth:
            return token.start() if text.startswith("]]", token.start()) else -1
        depth += {"[": 1, "]": -1}.get(token[0], 0)
    return -1


def _scan(source: Source, options: CheckOptions, reader: _PatternReader) -> Iterator[tuple[str, Directive]]:
    """Each directive with its prefix. A word is tried only with the longest prefix that starts it."""
    prefixes = sorted(options.prefixes + options.comment_prefixes, key=len, reverse=True)
    # Looking behind only after a prefix lets the search skip ahead by first letters.
    starts = re.compile("|".join(rf"{each}(?<![\w-]{each})" for each in prefixes))
    margin = "" if {"strict-whitespace", "match-full-lines"} <= options.switches else " \t"
    text, at = source.text, 0
    while start := starts.search(text, at):
        at, prefix = start.end(), start[0]
        ending, is_comment = _ENDING.match(text, at), prefix in options.comment_prefixes
        if not ending or (is_comment and ending[0] != ":"):
            continue
        line = _REST_OF_LINE.match(text, ending.end())
        assert line
        at = line.end()
        if ending["wrong"] or ending["joint"] == "_":
            raise error(
                f"'{prefix}{ending[0]}' is not a directive", Span(source, start.start(), ending.end())
            )
        if not is_comment:
            first = at - len(line[0].lstrip(margin))
            span = Span(source, first, first + len(line[0].strip(margin)))
            kind = "" if ending["count"] else ending["kind"] or ""
            pieces = reader.read(kind, span, bool(ending["literal"]))
            yield prefix, Directive(prefix + ending[0][:-1], kind, span, pieces, int(ending["count"] or 1))


def read_directives(source: Source, options: CheckOptions) -> tuple[list[Directive], list[Directive]]:
    """The file's directives, and those that `--implicit-check-not` puts before each of them."""
    reader, everywhere = _PatternReader(options, dict.fromkeys(options.variables, "string")), []
    for text in options.implicit_nots:
        span = Span(Source("<command line>", text), 0, len(text.rstrip(" \t")))
        refusal = needs_llvm(f"--implicit-check-not='{text}'")
        if "@LINE" in text or not text.isascii():
            raise refusal
        try:
            everywhere.append(Directive("IMPLICIT-CHECK-NOT", "NOT", span, reader.read("NOT", span)))
        except NviselError:
            raise refusal from None  # LLVM's complains, and goes on with a part of the pattern.
    found = list(_scan(source, options, reader))
    opening = next((each for _, each in found if each.kind not in ("NOT", "DAG")), None)
    if opening and opening.kind in NEWLINES_BEFORE:
        raise error(
            f"{opening.name}: no directive comes before it, so it has no line to follow", opening.span
        )
    used = dict(found)
    unused = [each for each in options.prefixes if each not in used]
    is_excused = (found and "allow-unused-prefixes" in options.switches) or (
        everywhere and options.has_default_prefix
    )
    if unused and not is_excused:
        raise error(f"no directive has the prefix '{unused[0]}'")
    return [each for _, each in found], everywhere
