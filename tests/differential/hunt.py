"""The hunt for wrong code, as a command: `python tests/differential/hunt.py --help`.

`interpret` and `reduce` need no GPU. `pack` compiles kernels where llc and an LLVM tree are, and `launch`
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

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from differential import compilers
from differential.evaluator import UndefinedError, evaluate
from differential.generator import generate
from differential.interpreter import FaultError, interpret
from differential.reducer import reduce
from nvisel.device.worker import Worker
from nvisel.diagnostics import NviselError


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


def _verdict(compile, text, seed, expected, run=interpret):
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
    return any(kind != "right" and name != "llc" for name, kind in counts)


def _interpret(given):
    def verdicts(chosen):
        for seed in range(given.first, given.first + given.count):
            text = _kernel(given, seed)
            try:
                expected = evaluate(text)
            except (UndefinedError, NotImplementedError):
                if not given.opt:
                    raise
                continue  # opt may expose the bits of a NaN, or use what the evaluator lacks.
            for name, compile in chosen.items():
                yield seed, name, _verdict(compile, text, seed, expected)

    return _report(verdicts(_compilers(given)))


def _reduce(given):
    text = _kernel(given, given.first)

    def judge(compile, text):
        run = partial(compilers.run_on_gpu, worker) if given.gpu else interpret
        try:
            return _verdict(compile, text, given.first, evaluate(text), run)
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


def _launch(given):
    def judge(worker, build, expected):
        if "refused" in build:
            return f"refused: {build['refused']}"
        try:
            return compilers.difference(compilers.run_on_gpu(worker, build["ptx"]), bytes.fromhex(expected))
        except FaultError as fault:
            return f"faults: {fault}"

    def run(share):
        with Worker() as worker:
            return [
                (k["seed"], name, judge(worker, build, k["expected"]))
                for k in share
                for name, build in k["builds"].items()
            ]

    with Worker() as worker:
        print(worker.gpu())
    kernels, count = json.loads(lzma.decompress(Path(given.file).read_bytes())), min(os.cpu_count(), 12)
    with ThreadPoolExecutor(count) as pool:  # Most of the time goes to the driver's compiler.
        shares = pool.map(run, [kernels[start::count] for start in range(count)])
        return _report(sorted(each for share in shares for each in share))


def main():
    actions = {"interpret": _interpret, "reduce": _reduce, "pack": _pack, "launch": _launch}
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
    parser.add_argument("--gpu", action="store_true", help="reduce on the GPU, not on the interpreter")
    given = parser.parse_args()
    try:
        return int(actions[given.action](given))
    except NviselError as problem:
        return str(problem)


if __name__ == "__main__":
    sys.exit(main())
