"""Times nvisel against LLVM 21's own tools, each in turn, and prints the median ratios.

usage: python tests/benchmark/run.py --bin LLVM_BIN --llvm CHECKOUT [--wmma FILE.ll] [--tests LIST] ...
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path

import attrs
import inputs
import living

from nvisel.target.loading import builtin_target

FLAGS = ["-mtriple=nvptx64", "-mcpu=sm_90a", "-mattr=+ptx88", "-o", os.devnull]
NVISEL = [living.PROGRAM, "llc", *FLAGS]
EDITS_FOR_MEMORY = 500
LIT_CONFIG = """
import lit.formats
config.name, config.suffixes, config.targets = "NVPTX", {{".ll"}}, {{"NVPTX"}}
config.test_format = lit.formats.ShTest()
config.test_source_root, config.test_exec_root = {tests!r}, {scratch!r}
config.environment["PATH"] = {path!r}
"""


@attrs.frozen
class Case:
    name: str
    ours: list | Callable[[], AbstractContextManager]
    """A command, or what starts a living process."""
    peer: list
    runs: int
    before: Callable = lambda: None
    may_fail: bool = False


def measure(command, may_fail=False, is_cpu=False):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status and not may_fail:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    seconds = usage.ru_utime + usage.ru_stime if is_cpu else time.perf_counter() - start
    return seconds, usage.ru_maxrss / 1024


class Bench:
    """A copy of the checkout's target that may be edited, and a folder for inputs."""

    def __init__(self, given, scratch):
        self.given, self.scratch, self.tree = given, scratch, scratch / "llvm"
        source = next(each for each in (given.llvm / "llvm", given.llvm) if each.is_dir()).resolve()
        target = self.tree / "lib/Target/NVPTX"
        shutil.copytree(source / "lib/Target/NVPTX", target)
        for name in ("include", "lib/CodeGen", "test"):
            (self.tree / name).symlink_to(source / name)
        self.tblgen = [given.bin / "llvm-tblgen", "-gen-dag-isel", "-I", self.tree / "include", "-I", target]
        self.tblgen += [target / "NVPTX.td", "-o", scratch / "matcher.inc"]
        self.llc, self.checkout = [given.bin / "llc", *FLAGS], [*NVISEL, "--llvm", self.tree]
        self.table = target / "NVPTXIntrinsics.td"
        self.edits = inputs.edits(self.table.read_text())
        self.small = self.file("llvm/small.ll", f"; RUN: llc %s {' '.join(FLAGS)}\n{inputs.SMALL}")

    def file(self, name, text):
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def save(self):
        self.table.write_text(next(self.edits)[0])

    def editor(self):
        return living.Editor(self.table, self.small, self.edits)

    def cases(self):
        return itertools.chain(self.edit_cases(), self.compile_cases(), self.growth_cases())

    def edit_cases(self):
        compile_small = [*self.checkout, self.small]
        empty_cache = partial(shutil.rmtree, self.scratch / "cache", ignore_errors=True)
        yield Case("First run on a checkout", compile_small, self.tblgen, 5, empty_cache)
        yield Case("Edit a pattern, new process", compile_small, self.tblgen, 7, self.save)
        yield Case("Edit a pattern in the editor", self.editor, self.tblgen, 7)
        watch = partial(living.Watch, self.tree, self.small, self.save)
        yield Case("Edit a pattern under `--watch`", watch, self.tblgen, 7)

    def compile_cases(self):
        given, llc, checkout, small = self.given, self.llc, self.checkout, self.small
        yield Case("Small file, built-in target", [*NVISEL, small], [*llc, small], 31)
        yield Case("Small file, checkout", [*checkout, small], [*llc, small], 31)
        yield Case("Small file, living process", partial(living.Library, self.tree, small), [*llc, small], 31)
        if given.wmma:
            yield Case("Every WMMA intrinsic, checkout", [*checkout, given.wmma], [*llc, given.wmma], 7)
        for name, make in (("mixed arithmetic", inputs.one_block), ("a plain chain", inputs.chain)):
            block = self.file("block.ll", make(100_000))
            yield Case(f"One block of 100,000 instructions, {name}", [*NVISEL, block], [*llc, block], 3)
        switch = self.file("switch.ll", inputs.switch(15_000))
        yield Case("A sparse switch of 15,000 cases into one phi", [*NVISEL, switch], [*llc, switch], 3)
        if given.tests:
            yield self.lit_case([row.split()[0] for row in given.tests.read_text().splitlines()])

    def lit_case(self, names):
        tests, suite = self.tree / "test/CodeGen/NVPTX", self.scratch / "suite"
        path = os.pathsep.join(map(str, [self.given.bin, self.given.bin / "../libexec/llvm", os.defpath]))
        suite.mkdir()
        (suite / "lit.cfg").write_text(LIT_CONFIG.format(tests=str(tests), scratch=str(suite), path=path))
        ours = [living.PROGRAM, "lit", "--llvm", self.tree, *(tests / name for name in names)]
        peer = [living.PROGRAM.with_name("lit"), *(suite / name for name in names)]
        return Case(f"LLVM's {len(names)} tests", ours, peer, 3, may_fail=True)

    def growth_cases(self):
        for name, make, size in (
            ("instructions", inputs.one_block, 10_000),
            ("loads and stores", inputs.copies, 2_000),
            ("functions", inputs.functions, 500),
            ("blocks", inputs.blocks, 500),
            ("switch cases", inputs.switch, 1_500),
            ("`insertvalue`s", inputs.insertions, 400),
        ):
            few, many = (self.file(f"{count}.ll", make(count)) for count in (size, 10 * size))
            yield Case(f"{10 * size:,} {name} against {size:,}", [*NVISEL, many], [*NVISEL, few], 3)
        few, many = (self.file(f"{n}.td", inputs.patterns(n, builtin_target())) for n in (1_000, 10_000))
        described = [*NVISEL, self.small, "-I", Path(builtin_target()).parent, "--td"]
        yield Case("10,000 patterns for one node against 1,000", [*described, many], [*described, few], 3)


def row(case, is_cpu):
    with ExitStack() as stack:
        is_living = callable(case.ours)
        run = partial(measure, may_fail=case.may_fail, is_cpu=is_cpu and not is_living)
        run_ours = stack.enter_context(case.ours()).measure if is_living else partial(run, case.ours)
        rows = []
        for _ in range(1 + case.runs):  # The first pair only warms the caches.
            case.before()
            (ours, memory), (peer, _) = run_ours(), run(case.peer)
            rows.append((ours, peer, ours / peer, memory))
    ours, peer, ratio, memory = map(statistics.median, zip(*rows[1:], strict=True))
    return f"| {case.name} | {ours:.3g} s | {peer:.3g} s | {ratio:.2g}× | {memory:.0f} MB |"


def server_memory(bench):
    with bench.editor() as editor:
        sizes = []
        for count in range(1, EDITS_FOR_MEMORY + 1):
            editor.answer()
            if not count % (EDITS_FOR_MEMORY // 5):
                sizes.append(f"{editor.megabytes('VmRSS'):.0f} MB after {count}")
        return (
            f"\nThe server's memory over its edits: {', '.join(sizes)}; at most {editor.megabytes():.0f} MB."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of LLVM 21's llc and llvm-tblgen")
    parser.add_argument("--llvm", type=Path, required=True, help="an LLVM 21 checkout; it is not changed")
    parser.add_argument("--wmma", type=Path, help="a file with a function for each WMMA intrinsic")
    parser.add_argument("--tests", type=Path, help="a file that names some of LLVM's NVPTX tests, one a line")
    parser.add_argument("--only", default="", help="the cases whose name matches; the last is 'memory'")
    parser.add_argument("--runs", type=int, help="pairs of runs for each case (default: 3 to 31)")
    parser.add_argument("--cpu", action="store_true", help="time whole processes by CPU, on a busy machine")
    given = parser.parse_args()
    print("| Case | nvisel | Peer | Ratio | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.path.join(scratch, "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        bench = Bench(given, Path(scratch).resolve())
        for case in bench.cases():
            if re.search(given.only, case.name):
                print(row(attrs.evolve(case, runs=given.runs or case.runs), given.cpu), flush=True)
        if re.search(given.only, "memory"):
            print(server_memory(bench))


if __name__ == "__main__":
    main()
