"""Times nvisel against LLVM 21's own tools, as whole processes run in turn, and prints the median ratios.

usage: python tests/benchmark/run.py --bin LLVM_BIN --llvm CHECKOUT [--wmma FILE.ll] [--only REGEX]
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
from pathlib import Path

import attrs
import inputs

from nvisel.target.store.loading import builtin_target

FLAGS = ["-mtriple=nvptx64", "-mcpu=sm_90a", "-mattr=+ptx88", "-o", os.devnull]
NVISEL = [Path(sys.executable).parent / "nvisel", "llc", *FLAGS]


@attrs.frozen
class Case:
    name: str
    ours: list
    peer: list
    runs: int
    before: Callable = lambda: None


def measure(command):
    """Seconds on the clock, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def cases(given, scratch):
    def file(name, text):
        (scratch / name).write_text(text)
        return scratch / name

    tree, source = scratch / "llvm", next(each for each in (given.llvm / "llvm", given.llvm) if each.is_dir())
    target = tree / "lib/Target/NVPTX"
    shutil.copytree(source / "lib/Target/NVPTX", target)
    (tree / "include").symlink_to((source / "include").resolve())
    tblgen = [given.bin / "llvm-tblgen", "-gen-dag-isel", "-I", tree / "include", "-I", target]
    tblgen += [target / "NVPTX.td", "-o", scratch / "matcher.inc"]
    llc, checkout, small = (
        [given.bin / "llc", *FLAGS],
        [*NVISEL, "--llvm", tree],
        file("small.ll", inputs.SMALL),
    )
    original, edits = (target / "NVPTXIntrinsics.td").read_text(), itertools.count()

    def edit():
        pattern = f"def : Pat<(shl i32:$a, (i32 {100 + next(edits)})), (SHLi32ri $a, 0)>;\n"
        (target / "NVPTXIntrinsics.td").write_text(original + pattern)

    def empty_cache():
        shutil.rmtree(scratch / "cache", ignore_errors=True)

    yield Case("Edit one pattern, then compile", [*checkout, small], tblgen, 5, edit)
    yield Case("First run on a checkout", [*checkout, small], tblgen, 5, empty_cache)
    yield Case("Small file, built-in target", [*NVISEL, small], [*llc, small], 31)
    yield Case("Small file, unchanged checkout", [*checkout, small], [*llc, small], 31)
    if given.wmma:
        yield Case("Every WMMA intrinsic, checkout", [*checkout, given.wmma], [*llc, given.wmma], 7)
    for name, make in (("mixed arithmetic", inputs.one_block), ("a plain chain", inputs.chain)):
        block = file("block.ll", make(100_000))
        yield Case(f"One block of 100,000 instructions, {name}", [*NVISEL, block], [*llc, block], 3)
    for name, make, size in (
        ("instructions", inputs.one_block, 10_000),
        ("loads and stores", inputs.copies, 2_000),
        ("functions", inputs.functions, 500),
        ("blocks", inputs.blocks, 500),
    ):
        few, many = (file(f"{name}{count}.ll", make(count)) for count in (size, 10 * size))
        yield Case(f"{10 * size:,} {name} against {size:,}", [*NVISEL, many], [*NVISEL, few], 3)
    few, many = (file(f"{count}.td", inputs.patterns(count, builtin_target())) for count in (1_000, 10_000))
    described = [*NVISEL, small, "-I", Path(builtin_target()).parent, "--td"]
    yield Case("10,000 patterns for one node against 1,000", [*described, many], [*described, few], 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of LLVM 21's llc and llvm-tblgen")
    parser.add_argument("--llvm", type=Path, required=True, help="an LLVM 21 checkout; it is not changed")
    parser.add_argument("--wmma", type=Path, help="a file with a function for each WMMA intrinsic")
    parser.add_argument("--only", default="", help="the cases whose name matches")
    given = parser.parse_args()
    print("| Case | nvisel | Peer | Ratio | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.path.join(scratch, "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for case in cases(given, Path(scratch)):
            if not re.search(given.only, case.name):
                continue
            rows = []
            for _ in range(1 + case.runs):  # The first pair only warms the caches.
                case.before()
                (ours, memory), (peer, _) = measure(case.ours), measure(case.peer)
                rows.append((ours, peer, ours / peer, memory))
            ours, peer, ratio, memory = map(statistics.median, zip(*rows[1:], strict=True))
            print(
                f"| {case.name} | {ours:.3g} s | {peer:.3g} s | {ratio:.1f}× | {memory:.0f} MB |", flush=True
            )


if __name__ == "__main__":
    main()
