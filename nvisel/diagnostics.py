"""Places in source text, and the one kind of message that nvisel reports.

A span is two offsets. It becomes a line and a column only when it is printed.
"""

import io
import os
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]

_EXCERPT_WIDTH = 160
_LARGEST_FILE = 256 << 20


class Source:
    """A named text."""

    __slots__ = ("_line_starts", "caches", "name", "text")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.caches: dict[tuple[object, ...], Any] = {}
        self._line_starts: list[int] = []

    @property
    def line_starts(self) -> list[int]:
        """The offset of each line, worked out when it is first asked for."""
        if not self._line_starts:
            self._line_starts = list(
                accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]], initial=0)
            )
        return self._line_starts

    def __reduce__(self) -> tuple[object, ...]:
        """A worker's result may hold spans. Their source goes without its caches."""
        return Source, (self.name, self.text)

    def line_at(self, offset: int) -> int:
        from bisect import bisect_right

        return bisect_right(self.line_starts, offset)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Source":
        """Read a file, or standard input for `-`."""
        return cls.decode(*read_bytes(path))

    @classmethod
    def decode(cls, name: str, content: bytes) -> "Source":
        """Bytes that are not UTF-8 survive as surrogates."""
        return cls(name, io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "surrogateescape").read())


def read_bytes(path: str | os.PathLike[str]) -> tuple[str, bytes]:
    """The name to show for a file, or for standard input if it is `-`, and its content."""
    name = os.fspath(path)
    file = 0 if name == "-" else name
    try:
        with open(file, "rb", closefd=file != 0) as stream:
            if os.fstat(stream.fileno()).st_size > _LARGEST_FILE:
                raise error(f"'{name}' is larger than the limit of {_LARGEST_FILE >> 20} MiB for a file")
            return "<stdin>" if file == 0 else name, stream.read()
    except OSError as problem:
        raise error(f"cannot read '{name}': {problem.strerror}") from None


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.line_at(self.start)

    @property
    def last_line(self) -> int:
        return self.source.line_at(max(self.start, self.end - 1))

    @property
    def short_place(self) -> str:
        """`File.td:12`."""
        return f"{os.path.basename(self.source.name)}:{self.line}"

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line_text(self) -> str:
        """The whole line on which the span starts."""
        text = self.source.text
        end = text.find("\n", self.start)
        return text[self.start - self.column + 1 : end if end >= 0 else len(text)]

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self) -> tuple[str, str]:
        """The source line, cut to a readable width, and the caret line that goes under it."""
        line, at = self.line_text, self.column - 1
        if at > _EXCERPT_WIDTH - 20:
            line, at = "..." + line[at - 40 :], 43
        if len(line) > _EXCERPT_WIDTH:
            line = line[:_EXCERPT_WIDTH] + "..."
        indent = "".join("\t" if character == "\t" else " " for character in line[:at])
        return printable(line, keep="\t"), indent + "^" + "~" * (
            min(self.end - self.start, len(line) - at) - 1
        )


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    span: Span | None = None
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        lines = [f"{self.span or 'nvisel'}: {self.severity}: {self.message}"]
        if self.span:
            lines += self.span.excerpt()
        return "\n".join([*lines, *map(str, self.notes)])

    def as_json(self) -> dict[str, object]:
        span = self.span
        return {
            "severity": self.severity,
            "message": self.message,
            "file": span.source.name if span else None,
            "line": span.line if span else None,
            "column": span.column if span else None,
            "notes": [each.as_json() for each in self.notes],
        }


class NviselError(Exception):
    """The input is wrong, or needs something that is not modelled. Any other exception is our fault."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic
        self.llc_stop = ""
        self.llc_values: dict[str, object] = {}

    def as_in_llc(self, stop: str, /, **values: object) -> "NviselError":
        """Say that llc stops too: at which row of `target.code.messages`, and with what in its message."""
        self.llc_stop, self.llc_values = stop, values
        return self

    def __str__(self) -> str:
        return str(self.diagnostic)

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show in place of a traceback."""
        return str(self).split("\n")


class NotModelledError(NviselError):
    """The input may well be valid, but nvisel does not simulate what it needs."""


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    """`a, b and c`, for a message."""
    *rest, last = [*map(str, items)] or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def printable(text: str, keep: str = "") -> str:
    """Text from the input, with `?` for each control character but those in `keep`, and a space for a tab."""
    if text.isprintable():
        return text
    return "".join([c if c.isprintable() or c in keep else " " if c == "\t" else "?" for c in text])


def short_place(span: Span | None) -> str:
    return span.short_place if span else ""


def note(message: str, span: Span | None = None) -> Diagnostic:
    return Diagnostic("note", message, span)


def warning(message: str, span: Span | None = None, notes: Iterable[Diagnostic] = ()) -> Diagnostic:
    return Diagnostic("warning", message, span, tuple(notes))


def error(message: str, span: Span | None = None, notes: Iterable[Diagnostic] = ()) -> NviselError:
    return NviselError(Diagnostic("error", message, span, tuple(notes)))


def not_modelled(what: str, span: Span | None = None, notes: Iterable[Diagnostic] = ()) -> NotModelledError:
    return NotModelledError(Diagnostic("error", f"not modelled: {what}", span, tuple(notes)))
