"""Paths and lit's options in; the real lit's report, and each test's result, out.

lit runs in a fork of this process, and its workers are forks of that, so all have the description loaded. Its
suite is a scratch folder whose site configuration points to the tests, as in a build of LLVM. A lit.cfg among
the tests is ignored, since it describes such a build; a lit.local.cfg applies as usual.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

import attrs
import lit.main

from nvisel import dag, machine, nvptx, passes, select
from nvisel.target.loading import pin_loaded
from nvisel.testing import features
from nvisel.testing.forking import Call, Fork
from nvisel.testing.format import TESTS_IF_RUN, Format, TestResult, literally
from nvisel.testing.shell import Programs

SUFFIXES = (".ll", ".mir", ".mlir", ".test", *TESTS_IF_RUN)
_OTHER_LLVM_TOOLS = ("opt", "llvm-as", "llvm-dis", "llvm-link", "llvm-mc")
"""As in LLVM, these are not looked for on the PATH, where they are often of another version."""
_NOT = """#!/bin/sh
if [ "$1" = --crash ]; then shift; "$@"; [ $? -gt 128 ]; else "$@"; [ $? -gt 0 -a $? -le 128 ]; fi
"""

Main = Callable[[list[str]], int]


@attrs.define
class Runner:
    root: Path
    """The folder that holds all the tests."""
    scratch: Path
    main: Main
    """Runs a command line of nvisel."""
    tool_command: Sequence[str]
    """The command line that, given a program's name and arguments, acts as that program."""
    lit_options: Sequence[str] = ()
    ptxas: str | None = None
    allow_not_modelled: bool = False
    is_for_llvm: bool = False
    """Whether `llc` ends as LLVM's does. If not, it never aborts, and `not --crash llc` expects an error."""
    results: dict[Path, TestResult] = attrs.Factory(dict)
    """Of every test that has run, the last time that it ran."""

    def run(self, paths: Sequence[Path], report_to: int = 1) -> bool:
        """Run the tests at these paths, write lit's report to a descriptor, and say whether all is well."""
        suite, results = self.scratch / "tests", self.scratch / "results"
        suite.mkdir(parents=True, exist_ok=True)
        (suite / "lit.site.cfg").write_text('lit_config.params["configure"](config, lit_config)\n')
        results.write_bytes(b"")
        start = partial(self._lit, [str(suite / path.relative_to(self.root)) for path in paths])
        # A dumb terminal is all that lit's progress bar heeds.
        environment = {**os.environ, **({"TERM": "dumb"} if os.environ.get("NO_COLOR") else {})}
        process = Fork(start, (0, report_to, 2), os.curdir, environment)
        try:
            status = process.wait()
        except KeyboardInterrupt:
            process.wait()
            raise
        for line in results.read_bytes().splitlines():
            result = TestResult(*json.loads(line))
            self.results[self.root / result.name] = result
        return not status

    def selected(self) -> Counter[str]:
        """How often the tests selected each pattern."""
        return sum((Counter(each.selected) for each in self.results.values()), Counter())

    def _lit(self, tests: Sequence[str]) -> int:
        pin_loaded()  # Every test of a run sees the same description, and none spends time on checking it.
        multiprocessing.set_start_method("fork", force=True)
        sys.argv = ["nvisel lit", *tests, *self.lit_options]
        lit.main.main({"configure": self._configure})
        return 0

    def _configure(self, config: Any, lit_config: Any) -> None:
        lit_config.config_names = []
        search_path, given_path = config.environment["PATH"], os.pathsep.join(lit_config.path)
        names = ["llc", "nvisel", "nvisel-llc"]
        names += [] if shutil.which("FileCheck", path=search_path) else ["FileCheck"]
        names += [name for name in _OTHER_LLVM_TOOLS if not shutil.which(name, path=given_path)]
        config.name = "nvisel"
        config.test_format = Format(self.scratch / "results", self._programs(names), self.allow_not_modelled)
        config.test_source_root, config.test_exec_root = str(self.root), str(self.scratch / "tests")
        config.suffixes, config.excludes = set(SUFFIXES), {"Inputs"}
        config.targets, config.target_triple = frozenset({"NVPTX"}), "nvptx64-nvidia-cuda"
        config.environment = {
            **os.environ,
            "PATH": os.pathsep.join([str(self.scratch / "bin"), search_path]),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        config.available_features |= features.host_features(search_path)
        commands = {"%python": shlex.quote(sys.executable)}
        if self.ptxas:
            config.available_features |= features.ptxas_features(self.ptxas)
            commands |= features.ptxas_commands(self.ptxas)
        if not self.is_for_llvm:
            commands[r"\bnot\s+--crash(?=\s+llc\b)"] = "not"
        config.substitutions = [(name, literally(command)) for name, command in commands.items()]

    def _programs(self, names: Sequence[str]) -> Programs:
        """Write a script for each, which runs only when lit's own shell or another program starts it."""
        folder = self.scratch / "bin"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        command = shlex.join([sys.executable, "-P", "-m", "nvisel", *self.tool_command])
        scripts = {name: f'#!/bin/sh\nexec {command} {name} "$@"\n' for name in names}
        for name, script in (scripts | {"not": _NOT}).items():
            (folder / name).write_bytes(os.fsencode(script))
            (folder / name).chmod(0o755)
        return {
            # Some of nvisel's commands start processes or handle signals, and so need a process of their own.
            str(folder / name): (
                Fork if name == "nvisel" else Call,
                partial(_call, self.main, [*self.tool_command, name]),
            )
            for name in names
        }


def _call(main: Main, first: Sequence[str], rest: list[str]) -> int:
    return main([*first, *rest])


def import_compiler() -> None:
    """Import now what each later fork would otherwise import on first use."""
    for package in (passes, dag, select, machine, nvptx):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
