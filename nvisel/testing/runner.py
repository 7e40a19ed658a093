"""One run of the real lit over our suite: its options in, its status and what the tests selected out.

lit parses its own options, schedules the tests, and writes every report. Its workers are forks of this
process, so whatever has been loaded here is loaded for all of them.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

import attrs
import lit.cl_arguments
import lit.discovery
import lit.main

from nvisel import dag, nvptx, select
from nvisel.diagnostics import error
from nvisel.target.description import Description
from nvisel.testing import journal
from nvisel.testing.forking import replaced
from nvisel.testing.suite import Settings, discover

_NAMES_SHOWN = 3
_WORTH_PREPARING = 8
"""With fewer tests than this, it is quicker for each llc to work out just what it needs."""


def named_paths(lit_arguments: Sequence[str]) -> list[Path]:
    """The tests and folders among lit's arguments."""
    with replaced(sys, "argv", ["nvisel lit", *lit_arguments]):
        try:
            names = lit.cl_arguments.parse_args().test_paths
        except SystemExit as request:
            raise SystemExit(int(bool(request.code))) from None
    for name in names:
        if not os.path.exists(name):
            raise error(f"no test or folder '{name}'")
    return [Path(os.path.abspath(name)) for name in names]


def common_root(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


@attrs.define
class Runner:
    settings: Settings
    lit_arguments: Sequence[str]
    tests: dict[Path, Any] = attrs.field(factory=dict)
    """Every test that has run, as it ran last."""

    def run(self, paths: Sequence[Path], description: Description) -> bool:
        """Run the tests at these paths, print lit's report, and say whether all is well."""
        tests: list[Any] = []

        def find_tests(lit_config: Any, _names: object) -> list[Any]:
            tests.extend(discover(self.settings, lit_config, paths))
            if len(tests) >= _WORTH_PREPARING:
                _prepare(description)
            gc.freeze()  # A collection in a fork would touch, and so copy, every page of the description.
            return tests

        with replaced(lit.discovery, "find_tests_for_inputs", find_tests):
            passed = _run_lit(self.lit_arguments)
        finished = [test for test in tests if test.result and test.result.elapsed is not None]
        self.tests |= {Path(test.getSourcePath()): test for test in finished}
        _print_refusals(finished)
        return passed

    def results(self) -> list[dict[str, str | None]]:
        return [
            {
                "file": str(path),
                "result": test.result.code.name,
                "not_modelled": getattr(test.result, "not_modelled", "") or None,
            }
            for path, test in sorted(self.tests.items())
        ]

    def selected(self) -> Counter[str]:
        """How often the tests selected each pattern."""
        counts: Counter[str] = Counter()
        for test in self.tests.values():
            for entry in journal.read(self.settings.journal_of(test)):
                counts.update(entry.selected)
        return counts


def _run_lit(arguments: Sequence[str]) -> bool:
    """lit's `main` expects to be a whole process. This one may go on to another run."""
    environment, interrupts = os.environ.copy(), []

    def interrupt(number: int, _frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if os.environ.get("NO_COLOR"):
        os.environ["TERM"] = "dumb"  # That is all that lit's progress bar heeds.
    multiprocessing.set_start_method("fork", force=True)
    handler = signal.signal(signal.SIGINT, interrupt)
    try:
        with replaced(sys, "argv", ["nvisel lit", *arguments]):
            lit.main.main()
        status = None
    except SystemExit as request:
        status = request.code
    finally:
        signal.signal(signal.SIGINT, handler)
        gc.unfreeze()
        os.environ.clear()  # lit leaves TMPDIR naming a folder that it has removed.
        os.environ.update(environment)
    if interrupts:  # lit skips the remaining tests, and would call that a success.
        raise KeyboardInterrupt
    return not status


def _prepare(description: Description) -> None:
    """Do once, before the forks, the work that nearly every llc would otherwise do on first use."""
    for package in (dag, select, nvptx):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for root in description.roots:
        if not root.startswith("llvm."):
            description.examine(root)


def _print_refusals(tests: Sequence[Any]) -> None:
    by_reason = defaultdict(list)
    for test in tests:
        if reason := getattr(test.result, "not_modelled", ""):
            by_reason[reason].append("/".join(test.path_in_suite))
    if by_reason:
        print("\nNot modelled:")
    for reason, names in sorted(by_reason.items(), key=lambda item: (-len(item[1]), item[0])):
        more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
        print(f"  {reason}\n    in {', '.join(sorted(names)[:_NAMES_SHOWN])}{more}")
