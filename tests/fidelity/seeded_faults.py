"""Plants one-line faults in a git checkout of LLVM, one at a time, and counts the statuses of `nvisel check`.

usage: python tests/fidelity/seeded_faults.py CHECKOUT SEED...

A seed's kind of fault is its remainder by the number of kinds. Use a copy of the checkout: each file is put
back afterwards, but it is written to.
"""

import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

TABLES = ("NVPTXInstrInfo.td", "NVPTXIntrinsics.td")
MODIFIERS = {
    **{"rn": "rz", "rz": "rn", "rm": "rp", "lo": "hi", "hi": "lo", "s32": "u32", "s64": "u64", "f32": "f64"},
    **{"global": "shared", "shared": "global", "cta": "gpu", "acquire": "relaxed", "release": "relaxed"},
    **{"ftz": "sat", "sat": "ftz", "x": "y", "clamp": "wrap", "trap": "zero", "approx": "rn", "up": "down"},
}
MODIFIER = rf'("[^"\n]*\.)({"|".join(MODIFIERS)})\b(?=[^"\n]*"[^"\n]*$)'


PRINTER, LOWERING = ("MCTargetDesc/NVPTXInstPrinter.cpp",), ("NVPTXISelLowering.cpp",)
ACTIONS = {"Expand": "Legal", "Promote": "Legal", "Legal": "Expand", "Custom": "Expand"}


def shifted(found):
    """A PTX bound is only raised: its processor often implies it, and then a lower one is no fault."""
    step = 10 if found[1] == "PTX" or found.start() % 2 else -10
    return f"has{found[1]}<{int(found[2]) + step}>"


KINDS = {
    "a missing Requires": (TABLES, r"Requires<\[[^\]\n]*\w[^\]\n]*\]>", "Requires<[]>"),
    "a wrong modifier": (TABLES, MODIFIER, lambda found: found[1] + MODIFIERS[found[2]]),
    "swapped operands": (TABLES, r"(?<![:\w])\$(\w+)(\]?, \[?)\$(?!\1\b)(\w+)", r"$\3\2$\1"),
    "a shadowed pattern": (TABLES, r"^ *def : Pat<.*>;$", r"\g<0> \g<0>"),
    "a wrong bound": (TABLES, r"has(SM|PTX)<([5-9]\d|100)>", shifted),
    "a wrong printer": (PRINTER, r'(?<=O << ")(?!\.cta")\.?\w+(?=";)', ".cta"),
    "a wrong action": (
        LOWERING,
        rf"^( +set\w+Action\(.*, )({'|'.join(ACTIONS)})(?=\);$)",
        lambda found: found[1] + ACTIONS[found[2]],
    ),
    "a wrong mode": (
        TABLES,
        r"(?<=[ (]Cvt)R[NZMP](?=\w*\))",
        lambda found: "RN" if found[0] == "RZ" else "RZ",
    ),
    "a wrong bound in C++": (
        (*LOWERING, "NVPTXSubtarget.h"),
        r"(?<=STI\.getSmVersion\(\) >= )\d+(?=(?s:.*)computeRegisterProperties)|(?<=return SmVersion >= )\d+",
        lambda found: str(int(found[0]) + 10),
    ),
}


def plant(folder, seed):
    """The kind, the file, and its text with the fault."""
    kind = list(KINDS)[seed % len(KINDS)]
    names, regex, replacement = KINDS[kind]
    sites = [
        (folder / name, text, found)
        for name in names
        for text in [(folder / name).read_text()]
        for found in re.finditer(regex, text, re.MULTILINE)
        if "//" not in text[text.rfind("\n", 0, found.start()) : found.start()]
    ]
    path, text, found = random.Random(seed).choice(sites)
    new = replacement(found) if callable(replacement) else found.expand(replacement)
    place = f"{path.name}:{text.count(chr(10), 0, found.start()) + 1}"
    return (
        f"{kind} at {place}, {found[0][-40:]} -> {new[-40:]}",
        path,
        text[: found.start()] + new + text[found.end() :],
    )


def judged(checkout, texts):
    """The status for a checkout whose files have these texts, a line about the run, and its report."""
    originals = {path: path.read_bytes() for path in texts}
    before, start = sum(os.times()[2:4]), time.monotonic()
    try:
        for path, text in texts.items():
            path.write_text(text)
        command = [sys.executable, "-m", "nvisel", "check", "--llvm", checkout]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    finally:
        for path, content in originals.items():
            path.write_bytes(content)
    seconds = f"{time.monotonic() - start:.1f} s, {sum(os.times()[2:4]) - before:.1f} s of CPU"
    checks = ", ".join(sorted({*re.findall(r"(?m) \[([a-z]+)\]$", done.stdout)}))
    status = done.returncode if done.stdout else -1  # A crash is no verdict.
    return status, f"status {status} in {seconds} [{checks}]{done.stderr}", done.stdout


def main(checkout, *seeds):
    statuses = Counter()
    for seed in map(int, seeds):
        what, path, faulty = plant(Path(checkout, "llvm/lib/Target/NVPTX"), seed)
        status, account, _ = judged(checkout, {path: faulty})
        print(f"{seed}: {account}: {what}", flush=True)
        statuses[status] += 1
    print(", ".join(f"{count} with status {status}" for status, count in sorted(statuses.items())))


if __name__ == "__main__":
    main(*sys.argv[1:])
