"""Wait for a save, run what it can affect, and say how long the answer took, until interrupted.

A saved test runs alone; any other save runs every test. A file's stamp is taken before the run that reads
it, so a save during a run always starts another. An error is reported, and the next save is awaited.
"""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import attrs

from nvisel.diagnostics import Diagnostic, NviselError
from nvisel.target.description import Description
from nvisel.testing.runner import SUFFIXES, Runner, import_compiler

_POLL_SECONDS = 0.01
_REST = 10
"""Between looks, at least this many times what a look takes."""
_WATCHED = (*SUFFIXES, ".cfg", ".h", ".npy")
"""Not every file, since a report may be written among the tests."""

Stamps = dict[str, tuple[int, int, int]]


@attrs.define
class Watch:
    runner: Runner
    paths: Sequence[Path]
    main_file: Path
    load: Callable[[], Description]
    run: Callable[[Description, Sequence[Path]], object]
    report: Callable[[Diagnostic], None]
    inputs: set[str] = attrs.field(factory=set)
    """The files that the description has been seen to need."""

    def forever(self) -> NoReturn:
        import_compiler()
        stamps, changed = self._stamps(), list[str]()
        while True:
            saved = max((stamps[file][0] / 1e9 for file in changed if file in stamps), default=None)
            try:
                description = self.load()
                self.inputs.update(description.inputs)
                stamps = self._stamps() | stamps
                self.run(description, self._affected(changed))
            except NviselError as problem:
                self.report(problem.diagnostic)
                self.runner.results.clear()
                if span := problem.diagnostic.span:
                    self.inputs.add(span.source.name)
                    stamps = self._stamps() | stamps
            delay = f"{time.time() - saved:.2f} s from the save to this result. " if saved else ""
            print(f"\n{delay}Watching {len(stamps)} files; Ctrl-C stops.", flush=True)
            gc.collect()  # Now, while nobody waits; and the forks of a smaller process start sooner.
            before, stamps = stamps, self._wait_for_save(stamps)
            changed = sorted(file for file in before | stamps if before.get(file) != stamps.get(file))
            print(f"\nChanged: {', '.join(map(os.path.basename, changed))}", flush=True)

    def _affected(self, changed: Sequence[str]) -> Sequence[Path]:
        tests = [Path(file) for file in changed]
        if tests and self.inputs.isdisjoint(changed) and all(map(self._is_only_a_test, tests)):
            return tests
        self.runner.results.clear()
        return self.paths

    def _is_only_a_test(self, file: Path) -> bool:
        """One generated test may import another."""
        return file in self.runner.results and file.suffix != ".py" and file.exists()

    def _wait_for_save(self, before: Stamps) -> Stamps:
        """An editor may empty or move a file before writing it, so a change must last one more look."""
        previous, pause = before, _POLL_SECONDS
        while True:
            time.sleep(pause)
            start = time.process_time()
            now = self._stamps()
            if now == previous != before:
                return now
            previous = now
            pause = max(_POLL_SECONDS, _REST * (time.process_time() - start) if now == before else 0)

    def _stamps(self) -> Stamps:
        stamps = {}
        for file in {*self._files()}:
            with suppress(OSError):
                status = os.stat(file)
                stamps[file] = status.st_ctime_ns, status.st_size, status.st_ino
        return stamps

    def _files(self) -> Iterator[str]:
        yield from self.inputs
        # A description that fails to load does not say what it includes.
        yield from map(str, self.main_file.parent.glob("[!.]*.td"))
        yield from map(str, [self.main_file, *(path for path in self.paths if not path.is_dir())])
        for path in self.paths:
            for folder, folders, names in os.walk(path):
                scratch = self.runner.scratch
                folders[:] = [name for name in folders if name[0] != "." and Path(folder, name) != scratch]
                yield from (os.path.join(folder, n) for n in names if n[0] != "." and n.endswith(_WATCHED))
