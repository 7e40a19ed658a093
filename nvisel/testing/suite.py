"""Paths in, lit's tests out: the suite that a lit.cfg would describe, and how each of its tests runs.

Everything that a run writes goes to the scratch folder. A lit.cfg among the tests is ignored, since it
describes a build of LLVM; a lit.local.cfg applies as usual.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import lit.discovery
import lit.formats
import lit.Test
import lit.TestRunner
from lit.TestingConfig import TestingConfig

from nvisel.testing import features, journal
from nvisel.testing.forking import Main, forking

NOT_MODELLED = lit.Test.ResultCode("NOT MODELLED", "Not Modelled", True)

_TESTS_IF_RUN = (".py", ".td", ".toml")
"""Such a file with no RUN line is taken to be a test's input."""
SUFFIXES = (".ll", ".mir", ".mlir", ".test", *_TESTS_IF_RUN)
_OTHER_LLVM_TOOLS = ("opt", "llvm-as", "llvm-dis", "llvm-link", "llvm-mc")
"""As in LLVM, these are not looked for on the PATH, where they are often of another version."""
_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""


@attrs.frozen
class Settings:
    root: Path
    """The folder that holds all the tests."""
    scratch: Path
    main: Main
    """Runs a command line of nvisel."""
    tool_command: tuple[str, ...]
    """The command line that, given a program's name and arguments, acts as that program."""
    ptxas: str | None = None
    allow_not_modelled: bool = False

    def journal_of(self, test: Any) -> Path:
        return self.scratch / "journals" / ("/".join(test.path_in_suite) + ".jsonl")


def discover(settings: Settings, lit_config: Any, paths: Sequence[Path]) -> list[Any]:
    lit_config.config_names = lit_config.site_config_names = []
    config = _configure(settings, lit_config)
    suite = lit.Test.TestSuite(config.name, config.test_source_root, config.test_exec_root, config)
    local_configs: dict[object, object] = {}
    found = {}
    for path in paths:
        parts = path.relative_to(settings.root).parts
        for test in lit.discovery.getTestsInSuite(suite, parts, lit_config, {}, local_configs):
            found[test.path_in_suite] = test
    suite.test_times = None
    gpu = features.gpu_features(test.getSourcePath() for test in found.values())
    for test in found.values():
        test.config.available_features |= gpu
    return list(found.values())


def _configure(settings: Settings, lit_config: Any) -> Any:
    config = TestingConfig.fromdefaults(lit_config)
    search_path = config.environment["PATH"]
    tools = ["llc", "nvisel", "nvisel-llc"]
    tools += [
        name for name in _OTHER_LLVM_TOOLS if not shutil.which(name, path=os.pathsep.join(lit_config.path))
    ]
    if not shutil.which("FileCheck", path=search_path):
        tools.append("FileCheck")
    config.name = "nvisel"
    config.test_format = _Format(settings, _write_programs(settings, tools))
    config.test_source_root, config.test_exec_root = str(settings.root), str(settings.scratch / "tests")
    os.makedirs(config.test_exec_root, exist_ok=True)
    config.suffixes = set(SUFFIXES)
    config.excludes = {"Inputs"}
    config.targets = frozenset({"NVPTX"})
    config.target_triple = "nvptx64-nvidia-cuda"
    config.environment = {
        **os.environ,
        "PATH": os.pathsep.join([str(settings.scratch / "bin"), search_path]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    config.available_features |= features.host_features(search_path)
    commands = {"%python": shlex.quote(sys.executable)}
    if settings.ptxas:
        config.available_features |= features.ptxas_features(settings.ptxas)
        commands |= features.ptxas_commands(settings.ptxas)
    config.substitutions = [(name, _literally(command)) for name, command in commands.items()]
    # Where llc aborts, nvisel reports an error.
    config.substitutions.append((r"\bnot\s+--crash(?=\s+llc\b)", "not"))
    config.finish(lit_config)
    return config


def _write_programs(settings: Settings, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each program's path and command line. The scripts run only when lit is not the one to start them."""
    folder = settings.scratch / "bin"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    programs = {str(folder / name): (*settings.tool_command, name) for name in names}
    for path, arguments in programs.items():
        command = shlex.join([sys.executable, "-P", "-m", "nvisel", *arguments])
        Path(path).write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        Path(path).chmod(0o755)
    return programs


def _literally(replacement: str) -> str:
    return replacement.replace("\\", r"\\")


def _quoted_paths(test: Any) -> list[tuple[str, str]]:
    """lit pastes `%s` and its kin into a command as they are, which splits a path that has a space."""
    source, temporary = test.getSourcePath(), lit.TestRunner.getTempPaths(test)[1] + ".tmp"
    paths = {"s": source, "S": os.path.dirname(source), "p": os.path.dirname(source), "t": temporary}
    return [
        (rf"%{letter}(?![A-Za-z]){_OUTSIDE_QUOTES}", _literally(shlex.quote(path)))
        for letter, path in paths.items()
        if shlex.quote(path) != path
    ]


class _Format(lit.formats.ShTest):  # type: ignore[misc]
    """lit's shell tests, with our programs forked from the worker, and refusals told from failures."""

    def __init__(self, settings: Settings, programs: dict[str, tuple[str, ...]]) -> None:
        super().__init__()
        self.settings = settings
        self.programs = programs

    def getTestsForPath(self, suite: Any, parts: tuple[str, ...], *configs: Any) -> Iterator[Any]:
        path = Path(suite.getSourcePath(parts))
        if path.is_file() and (
            path.suffix not in _TESTS_IF_RUN or re.search(rb"(?m)^\W*RUN:", path.read_bytes())
        ):
            yield from super().getTestsForPath(suite, parts, *configs)

    def execute(self, test: Any, lit_config: Any) -> Any:
        path = self.settings.journal_of(test)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        test.config.environment[journal.VARIABLE] = str(path)
        self.extra_substitutions = _quoted_paths(test)
        with forking(self.settings.main, self.programs):
            result = super().execute(test, lit_config)
        entries = journal.read(path)
        if any(entry.crashed for entry in entries):
            result.code = lit.Test.UNRESOLVED
            result.output = f"nvisel had an internal error, which no test can expect.\n{result.output}"
        elif result.code is lit.Test.FAIL and (reason := _refusal(entries)) and not test.isExpectedToFail():
            result.code = lit.Test.UNSUPPORTED if self.settings.allow_not_modelled else NOT_MODELLED
            result.output = f"Not modelled: {reason}\n{result.output}"
            result.not_modelled = reason
        return result


def _refusal(entries: Sequence[journal.Entry]) -> str:
    """Only the last program counts: the test went on after any earlier refusal, so it expected that."""
    return entries[-1].not_modelled if entries else ""
