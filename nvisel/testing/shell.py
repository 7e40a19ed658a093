"""A test's RUN lines in; their exit status and a log out, with no new Python for nvisel's programs.

It runs only pipelines of programs, with `not` and plain redirections. Any other test is left to lit's shell,
where each of our programs starts a new Python.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import NamedTemporaryFile, TemporaryFile
from textwrap import indent
from typing import IO, Any, NamedTuple

import attrs
from lit.ShUtil import Pipeline, ShParser

from nvisel.testing.forking import Call, Fork

_LITS_OWN = {"!", ":", "cat", "cd", "diff", "echo", "env", "export", "mkdir", "not", "rm", "ulimit", "umask"}
_REDIRECTIONS = {("<",): (0, "rb"), (">",): (1, "wb"), (">>",): (1, "ab"), (">", 2): (2, "wb")}
_ERRORS_TO_OUTPUT = ((">&", 2), "1")
_EXPECTATIONS: dict[tuple[str, ...], Callable[[int], bool]] = {
    ("not", "--crash"): lambda status: status < 0,
    ("not",): lambda status: status > 0,
    (): lambda status: status == 0,
}

Programs = Mapping[str, tuple[type[Call | Fork], Callable[[list[str]], int]]]
"""By a program's path: how to run the function that takes its place, and that function."""


class Command(NamedTuple):
    prefix: tuple[str, ...]
    """A key of `_EXPECTATIONS`."""
    program: str
    arguments: list[str]
    redirections: list[tuple[Any, str]]


class Line(NamedTuple):
    place: str
    """`RUN: at line 1`."""
    text: str
    pipeline: list[Command]


def split_line(line: str) -> tuple[str, str]:
    """The place that lit puts before a RUN line's command, and the command."""
    found = re.fullmatch(r"%dbg\(([^)]*)\)(.*)", line, re.DOTALL)
    return (found[1], found[2].strip()) if found else ("", line)


@attrs.frozen
class Shell:
    folder: str
    environment: Mapping[str, str]
    programs: Programs

    def parse(self, script: Sequence[str]) -> list[Line] | None:
        """None if the script needs lit's shell."""
        lines = []
        for place, text in map(split_line, script):
            try:
                parsed = ShParser(text).parse() if text else Pipeline([])
            except ValueError:
                return None
            if not isinstance(parsed, Pipeline) or parsed.negate or "%{" in text:
                return None
            pipeline = list(filter(None, map(self._command, parsed.commands)))
            if len(pipeline) < len(parsed.commands):
                return None
            lines.append(Line(place, text, pipeline))
        return lines

    def _command(self, parsed: Any) -> Command | None:
        prefix = next(each for each in _EXPECTATIONS if tuple(parsed.args[: len(each)]) == each)
        words = parsed.args[len(prefix) :]
        is_plain = (
            all(isinstance(each, str) for each in (*words, *(name for _, name in parsed.redirects)))
            and all(each[0] in _REDIRECTIONS or each == _ERRORS_TO_OUTPUT for each in parsed.redirects)
            and words
            and words[0] not in _LITS_OWN
            and not words[0].startswith(".")
        )
        program = is_plain and shutil.which(words[0], path=self.environment["PATH"])
        return Command(prefix, program, words, parsed.redirects) if program else None

    def run(self, lines: Sequence[Line]) -> tuple[bool, str]:
        """Whether every command did as expected, and the log up to the first that did not."""
        log = ""
        for line in lines:
            try:
                is_well, output = self._run_pipeline(line.pipeline)
            except OSError as problem:
                is_well, output = False, f"# error: {problem}\n"
            log += f"# {line.place}\n{line.text}\n{output}"
            if not is_well:
                return False, log
        return True, log

    def _run_pipeline(self, pipeline: Sequence[Command]) -> tuple[bool, str]:
        with ExitStack() as stack:
            started, source = [], stack.enter_context(open(os.devnull, "rb"))
            for command in pipeline:
                errors, way = stack.enter_context(TemporaryFile()), self.programs.get(command.program)
                # A call ends before its reader starts, so a pipe could fill.
                reading, writing = _file_ends() if way and way[0] is Call else os.pipe()
                with source, open(writing, "wb") as sink:
                    source, streams = stack.enter_context(open(reading, "rb")), [source, sink, errors]
                    started.append((command, self._start(command, streams), errors))
            log, is_well = _quoted("output", source), True
            for command, process, errors in started:
                status = process.wait()
                errors.seek(0)
                log += _quoted(f"errors of {command.arguments[0]}", errors)
                if not _EXPECTATIONS[command.prefix](status):
                    ending = "a crash" if status < 0 else f"status {status}"
                    log += f"# error: {shlex.join([*command.prefix, command.arguments[0]])}: {ending}\n"
                    is_well = False
            return is_well, log

    def _start(self, command: Command, streams: list[Any]) -> Call | Fork | subprocess.Popen[bytes]:
        with ExitStack() as files:
            for operator, name in command.redirections:
                if (operator, name) == _ERRORS_TO_OUTPUT:
                    streams[2] = streams[1]
                else:
                    number, mode = _REDIRECTIONS[operator]
                    streams[number] = files.enter_context(open(os.path.join(self.folder, name), mode))
            if command.program in self.programs:
                (run, main), descriptors = self.programs[command.program], [each.fileno() for each in streams]
                return run(partial(main, command.arguments[1:]), descriptors, self.folder, self.environment)
            return subprocess.Popen(
                command.arguments,
                executable=command.program,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                cwd=self.folder,
                env=self.environment,
            )


def _file_ends() -> tuple[int, int]:
    """Like `os.pipe`, for a temporary file."""
    with NamedTemporaryFile() as file:
        return os.open(file.name, os.O_RDONLY), os.open(file.name, os.O_WRONLY)


def _quoted(title: str, stream: IO[bytes]) -> str:
    text = stream.read().decode(errors="replace").rstrip()
    return text and f"# {title}:\n{indent(text, '# | ', lambda _: True)}\n"
