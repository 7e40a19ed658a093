"""A test in; its result out, or NOT MODELLED where LLVM's might be another. This is a test format of lit."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import attrs
import lit.formats
import lit.Test
import lit.TestRunner

from nvisel.testing import features, journal
from nvisel.testing.shell import Programs, Shell

NOT_MODELLED = lit.Test.ResultCode("NOT MODELLED", "Not Modelled", True)
TESTS_IF_RUN = (".py", ".td", ".toml")
"""Such a file with no RUN line is taken to be a test's input."""

_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""
_EXPECTS_ERRORS = re.compile(r"2>|&>|\|\||(^|\s)(not|!)\s")


@attrs.frozen
class TestResult:
    name: str
    """The test's path within the suite."""
    code: str
    """lit's name for the result, such as `PASS`."""
    not_modelled: str
    selected: Mapping[str, int]
    """How often each pattern won, by the name of its record."""
    log: str


def is_input(path: Path, text: bytes) -> bool:
    return path.suffix in TESTS_IF_RUN and not re.search(rb"(?m)^\W*RUN:", text)


def literally(replacement: str) -> str:
    """For one of lit's substitutions, which are regular expressions."""
    return replacement.replace("\\", r"\\")


def _quoted_paths(test: Any) -> list[tuple[str, str]]:
    """lit pastes `%s` and its kin into a command as they are, which splits a path that has a space."""
    source, temporary = test.getSourcePath(), lit.TestRunner.getTempPaths(test)[1] + ".tmp"
    paths = {"s": source, "S": os.path.dirname(source), "p": os.path.dirname(source), "t": temporary}
    return [
        (rf"%{letter}(?![A-Za-z]){_OUTSIDE_QUOTES}", literally(shlex.quote(path)))
        for letter, path in paths.items()
        if shlex.quote(path) != path
    ]


def _unmodelled(entries: Sequence[journal.Entry], has_passed: bool, test: Any, script: Sequence[str]) -> str:
    """Why the result need not be the one that LLVM's programs would give; empty if it must be."""
    expects_errors = any(map(_EXPECTS_ERRORS.search, script))
    reasons = [each.not_modelled for each in entries]
    if has_passed or expects_errors or test.isExpectedToFail():
        reasons += [each.doubt for each in entries]
    if not has_passed:
        # Nothing reads what the last FileCheck prints.
        read = entries[:-1] if entries and entries[-1].program == "FileCheck" else entries
        seen = ("output", "errors") if expects_errors else ("output",)
        reasons += [
            f"the wording of {each.program}'s {each.inexact}" for each in read if each.inexact in seen
        ]
    return next(filter(None, reasons), "")


class Format(lit.formats.ShTest):  # type: ignore[misc]
    def __init__(self, results: Path, programs: Programs, allow_not_modelled: bool) -> None:
        """Each test appends its `TestResult` to the file `results`."""
        super().__init__()
        self._results, self._programs, self._allow_not_modelled = results, programs, allow_not_modelled

    def getTestsForPath(
        self, suite: Any, parts: tuple[str, ...], lit_config: Any, config: Any
    ) -> Iterator[Any]:
        path = Path(suite.getSourcePath(parts))
        for test in super().getTestsForPath(suite, parts, lit_config, config) if path.is_file() else ():
            text = path.read_bytes()
            if not is_input(path, text):
                config.available_features |= features.gpu_features(text)
                yield test

    def execute(self, test: Any, lit_config: Any) -> Any:
        path = self._results.with_suffix(f".{os.getpid()}")
        test.config.environment[journal.VARIABLE] = str(path)
        result, script = self._run(test, lit_config)
        entries = journal.take(path)
        reason = _unmodelled(entries, result.code is not lit.Test.FAIL, test, script)
        result.output += "".join(each.messages for each in entries)
        if any(entry.crashed for entry in entries):
            result.code = lit.Test.UNRESOLVED
            result.output = f"nvisel had an internal error, which no test can expect.\n{result.output}"
        elif reason:
            result.code = lit.Test.UNSUPPORTED if self._allow_not_modelled else NOT_MODELLED
            result.output = f"Not modelled: {reason}\n{result.output}"
        copy(test).setResult(final := copy(result))  # This applies XFAIL.
        selected = sum((each.selected for each in entries), Counter[str]())
        log = result.output if final.code.isFailure else ""
        with self._results.open("ab", buffering=0) as stream:
            row = ["/".join(test.path_in_suite), final.code.name, reason, selected, log]
            stream.write(json.dumps(row).encode() + b"\n")
        return result

    def _run(self, test: Any, lit_config: Any) -> tuple[Any, list[str]]:
        """The result, and the RUN lines after substitution."""
        self.extra_substitutions = _quoted_paths(test)
        script = None if test.config.unsupported else lit.TestRunner.parseIntegratedTestScript(test)
        if not isinstance(script, list):
            return super().execute(test, lit_config), []
        temporaries, folder = lit.TestRunner.getTempPaths(test), os.path.dirname(test.getExecPath())
        substitutions = self.extra_substitutions + lit.TestRunner.getDefaultSubstitutions(test, *temporaries)
        conditions = dict.fromkeys(test.config.available_features, True)
        script = lit.TestRunner.applySubstitutions(
            script, substitutions, conditions, test.config.recursiveExpansionLimit
        )
        shell = Shell(folder, test.config.environment, self._programs)
        lines = shell.parse(script)
        has_time_limit = any(getattr(each, "maxIndividualTestTime", 0) for each in (test.config, lit_config))
        if (
            not lines
            or has_time_limit
            or test.allowed_retries
            or lit_config.noExecute
            or not test.config.pipefail
        ):
            return super().execute(test, lit_config), script
        os.makedirs(temporaries[0], exist_ok=True)
        is_well, log = shell.run(lines)
        return lit.Test.Result(lit.Test.PASS if is_well else lit.Test.FAIL, log), script
