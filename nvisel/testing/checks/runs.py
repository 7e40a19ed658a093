"""A test in; the uses of FileCheck in its RUN lines out, as lit reads them where it has no features.

No command is executed. Checks can be written only for `llc ... %s | FileCheck %s`, whose output is known.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import attrs
import lit.TestRunner
from lit.ShUtil import Seq, ShParser

from nvisel.diagnostics import Source, Span, error
from nvisel.testing.filecheck.options import parse_options
from nvisel.testing.shell import split_line


@attrs.frozen
class FileCheckRun:
    span: Span
    prefixes: tuple[str, ...]
    filecheck_arguments: tuple[str, ...]
    llc_arguments: tuple[str, ...] | None
    """Without the input. None if FileCheck reads anything but llc's output for this file."""
    is_for_llc: bool
    """Whether LLVM's own llc may run the line."""


def read_runs(source: Source) -> list[FileCheckRun]:
    try:
        script = lit.TestRunner._parseKeywords(source.name, require_script=False)["RUN:"] or []
        commands = lit.TestRunner.applySubstitutions(script, [], {})
        parsed = [(place, ShParser(text).parse()) for place, text in map(split_line, commands) if text]
    except ValueError as problem:
        raise error(f"cannot read the RUN lines of '{source.name}': {problem}") from None
    return [
        _run(_line_start(source, int(place.split()[-1])), commands[:index], _words(command))
        for place, shell in parsed
        for commands in _pipelines(shell)
        for index, command in enumerate(commands)
        if "FileCheck" in command.args[:2] and "%s" in command.args
    ]


def _line_start(source: Source, number: int) -> Span:
    return Span(source, source.line_starts[number - 1], source.line_starts[number - 1])


def _pipelines(shell: Any) -> Iterator[list[Any]]:
    if isinstance(shell, Seq):
        yield from _pipelines(shell.lhs)
        yield from _pipelines(shell.rhs)
    else:
        yield shell.commands


def _words(command: Any) -> list[str]:
    return [word if isinstance(word, str) else word.pattern for word in command.args]


def _run(span: Span, before: list[Any], check: list[str]) -> FileCheckRun:
    arguments = check[check.index("FileCheck") + 1 :]
    given = parse_options(arguments)
    is_plain = len(before) == 1 and check[0] == "FileCheck" and given.input_file == "-"
    llc_arguments = _llc_arguments(before[0], os.path.dirname(span.source.name) or ".") if is_plain else None
    return FileCheckRun(
        span,
        tuple(given.prefixes),
        tuple(arguments),
        llc_arguments,
        bool(before) and before[0].args[0] == "llc",
    )


def _llc_arguments(command: Any, folder: str) -> tuple[str, ...] | None:
    words = _words(command)
    program, *arguments = words[words[:2] == ["nvisel", "llc"] :]
    if program not in ("llc", "nvisel-llc") or "%s" not in [*arguments, *(to for _, to in command.redirects)]:
        return None
    return tuple(word.replace("%S", folder) for word in arguments if word != "%s")
