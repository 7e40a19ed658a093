"""A test's text in; the description and the options of each llc in its RUN lines out. Nothing is run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nvisel.diagnostics import NviselError, Source, Span
from nvisel.options import Options

_LINE = re.compile(r"\b(RUN|(?:RE)?DEFINE):(.*)")
_LLC = re.compile(r"(?:^|[\s{])(?:nvisel[ -])?llc\s(.*?)(?:[|;&]|\d?>|%\}|$)")


class DescriptionPaths(NamedTuple):
    """Of a description, as the command line makes it."""

    td: str | None = None
    include: tuple[str, ...] = ()
    llvm: str | None = None


ParseFlags = Callable[[list[str]], tuple[DescriptionPaths, Options]]


class LlcLine(NamedTuple):
    span: Span
    choice: DescriptionPaths
    options: Options
    problem: NviselError | None = None
    """Why its flags cannot be taken."""


def _commands(source: Source) -> Iterator[tuple[Span, str]]:
    """Each RUN line with its continuations, and with what DEFINE lines have named put in."""
    defined: dict[str, str] = {}
    text, start = "", 0
    for found in _LINE.finditer(source.text):
        start = start if text else found.start()
        text += found[2].strip()
        if text.endswith("\\"):
            text = text[:-1] + " "
            continue
        if found[1] == "RUN":
            for name in reversed(defined):
                text = text.replace(name, defined[name])
            yield Span(source, start, found.end()), text
        else:
            name, _, value = text.partition("=")
            defined[name.strip()] = value.strip()
        text = ""


def read_runs(source: Source, parse: ParseFlags) -> list[LlcLine]:
    folder, runs = os.path.dirname(source.name), []
    for span, command in _commands(source):
        if found := _LLC.search(command):
            try:
                words = shlex.split(re.sub(r"<\s*\S+", "", found[1]))
            except ValueError:  # A quote that is still being typed.
                continue
            try:
                (td, include, llvm), options = parse(
                    [re.sub("%[Sp]", lambda _: folder, each) for each in words]
                )
            except NviselError as problem:
                runs.append(LlcLine(span, DescriptionPaths(), Options(), problem))
                continue
            td, llvm = (each and os.path.join(folder, each) for each in (td, llvm))
            runs.append(
                LlcLine(
                    span,
                    DescriptionPaths(td, tuple([os.path.join(folder, each) for each in include]), llvm),
                    options,
                )
            )
    return runs


def chosen_run(source: Source, parse: ParseFlags) -> LlcLine:
    """The first whose flags are modelled, or else the first. A file with none gets llc's defaults."""
    runs = read_runs(source, parse) or [LlcLine(Span(source, 0, 0), DescriptionPaths(), Options())]
    return next((run for run in runs if not run.problem), runs[0])
