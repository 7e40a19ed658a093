"""The hunt for wrong code, as a command: `python tests/differential/hunt.py --help`.

`check` and `reduce` need no GPU. `pack` compiles kernels where llc and an LLVM tree are, and `launch`
runs that PTX where the GPU is. Every result is held against the IR evaluator's.
"""

import argparse
import json
import lzma
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from differential import compilers
from differential.evaluator import UndefinedError, evaluate
from differential.generator import generate
from differential.reducer import reduce

from nvisel.device.gpu.worker import Worker
from nvisel.device.job import LaunchError
from nvisel.diagnostics import NviselError

_LIKE_LLC = "wrong on the GPU alone and just as llc's"


def _compilers(given):
    chosen = {} if given.no_builtin else {"built-in": compilers.nvisel_compiler()}
    if given.llvm:
        chosen["checkout"] = compilers.nvisel_compiler(given.llvm)
    if given.llc:
        chosen["llc"] = compilers.llc_compiler(given.llc)
    return chosen


def _kernel(given, seed):
    text = generate(seed)
    if given.opt:
        command = [given.opt, "-S", "-passes=sroa,instcombine<no-verify-fixpoint>,simplifycfg,gvn"]
        text = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return text


def _verdict(compile, text, seed, expected, run):
    try:
        return compilers.verdict(compile, text, compilers.options_for(seed), expected, run)
    except Exception as problem:  # One crash must not end a long hunt.
        return f"crashes: {problem!r}"


def _report(verdicts):
    """Print each fault as it comes, and then the counts. llc's own faults do not fail the hunt."""
    counts = Counter()
    for seed, name, verdict in verdicts:
        counts[name, verdict.partition(":")[0] or "right"] += 1
        if verdict:
            print(f"seed {seed}, {name}: {verdict}", flush=True)
    for name in dict.fromkeys(name for name, _ in counts):
        print(
            f"{name}:",
            ", ".join(f"{count} {kind}" for (owner, kind), count in counts.items() if owner == name),
        )
    return any(kind not in ("right", _LIKE_LLC) and name != "llc" for name, kind in counts)


def _runner(given, worker):
    return partial(compilers.run_with, worker.run) if given.gpu else compilers.run_on_cpu


def _check(given):
    def verdicts(chosen, run):
        for seed in range(given.first, given.first + given.count):
            text = _kernel(given, seed)
            try:
                expected = evaluate(text)
            except (UndefinedError, NotImplementedError):
                if not given.opt:
                    raise
                continue  # opt may expose the bits of a NaN, or use what the evaluator lacks.
            for name, compile in chosen.items():
                yield seed, name, _verdict(compile, text, seed, expected, run)

    with Worker() as worker:
        return _report(verdicts(_compilers(given), _runner(given, worker)))


def _reduce(given):
    text = _kernel(given, given.first)

    def judge(compile, text):
        try:
            return _verdict(compile, text, given.first, evaluate(text), _runner(given, worker))
        except (UndefinedError, NviselError):
            return ""

    def shows(symptom, compile, text):
        return judge(compile, text).startswith(symptom)

    with Worker() as worker:
        for name, compile in _compilers(given).items():
            if verdict := judge(compile, text):
                symptom = verdict[:5] if verdict.startswith(("wrong", "faults")) else verdict[:32]
                small = reduce(text, partial(shows, symptom, compile))
                print(f"; {name}: {judge(compile, small)}")
                print(f"; {' '.join(compilers.flags_of(compilers.options_for(given.first)))}\n{small}")
                return True
    return False


def _pack(given):
    chosen, kernels = _compilers(given), []
    for seed in range(given.first, given.first + given.count):
        text, builds = _kernel(given, seed), {}
        for name, compile in chosen.items():
            try:
                builds[name] = {"ptx": compile(text, compilers.options_for(seed))}
            except compilers.RefusalError as refusal:
                builds[name] = {"refused": str(refusal)}
        kernels.append({"seed": seed, "expected": evaluate(text).hex(), "builds": builds})
    Path(given.file).write_bytes(lzma.compress(json.dumps(kernels).encode(), preset=1))
    return False


def _outcome(worker, build):
    """The output's bytes, or in words why there are none."""
    if "refused" in build:
        return f"refused: {build['refused']}"
    try:
        return compilers.run_with(worker.run, build["ptx"])
    except LaunchError as fault:
        return f"faults: {fault}"


def _launch_all(kernels):
    with Worker() as worker:
        for kernel in kernels:
            kernel["outcomes"] = {name: _outcome(worker, build) for name, build in kernel["builds"].items()}


def _gpu_verdicts(kernel):
    """The driver's own compiler has faults, which are no fault of ours if llc's PTX suffers the same."""
    expected, outcomes = bytes.fromhex(kernel["expected"]), kernel["outcomes"]
    for name, outcome in outcomes.items():
        verdict = outcome if isinstance(outcome, str) else compilers.difference(outcome, expected)
        if verdict.startswith("wrong") and compilers.run_on_cpu(kernel["builds"][name]["ptx"]) == expected:
            kind = _LIKE_LLC if outcome == outcomes.get("llc") else "wrong on the GPU alone"
            verdict = verdict.replace("wrong", kind)
        yield kernel["seed"], name, verdict


def _launch(given):
    with Worker() as worker:
        print(worker.gpu())
    kernels, count = json.loads(lzma.decompress(Path(given.file).read_bytes())), min(os.cpu_count(), 12)
    with ThreadPoolExecutor(count) as pool:  # Most of the time goes to the driver's compiler.
        [*pool.map(_launch_all, [kernels[start::count] for start in range(count)])]
    failed = _report(each for kernel in kernels for each in _gpu_verdicts(kernel))
    outcomes = [set(kernel["outcomes"].values()) for kernel in kernels]
    counts = [len(each) for each in outcomes if all(isinstance(outcome, bytes) for outcome in each)]
    print(
        f"{len(counts)} kernels ran from every compiler, and {counts.count(1)} gave the same bytes from each"
    )
    return failed


def main():
    actions = {"check": _check, "reduce": _reduce, "pack": _pack, "launch": _launch}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument(
        "file", nargs="?", default="kernels.json.xz", help="what pack writes and launch reads"
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed, or the one to reduce")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--llvm", metavar="DIR", help="also compile under this checkout's description")
    parser.add_argument("--llc", metavar="PROGRAM", help="also compile with llc")
    parser.add_argument("--no-builtin", action="store_true", help="leave out the built-in description")
    parser.add_argument("--opt", metavar="PROGRAM", help="first let opt put each kernel in canonical form")
    parser.add_argument(
        "--gpu", action="store_true", help="check or reduce on the GPU, not on the CPU executor"
    )
    given = parser.parse_args()
    try:
        return int(actions[given.action](given))
    except NviselError as problem:
        return str(problem)


if __name__ == "__main__":
    sys.exit(main())
