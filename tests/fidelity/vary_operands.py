"""Rewrites files of intrinsic calls so that their operands are constants, pointer offsets and globals.

usage: python tests/fidelity/vary_operands.py OUTPUT_FOLDER FILE.ll...

Each call must be on one line. The results keep their RUN lines, for comparing nvisel with llc.
"""

import random
import re
import sys
from pathlib import Path

GLOBALS = """
@tile = internal addrspace(3) global [1024 x i8] undef, align 128
@array = addrspace(1) global [1024 x i8] zeroinitializer, align 128
"""
ADDRESSES = {
    "ptr": "addrspacecast (ptr addrspace(3) @tile to ptr)",
    "ptr addrspace(1)": "@array",
    "ptr addrspace(3)": "@tile",
    "ptr addrspace(7)": "addrspacecast (ptr addrspace(3) @tile to ptr addrspace(7))",
}
PARAMETER = re.compile(r"(<[^>]*>|ptr addrspace\(\d+\)|\w+) (%\w+)(?=[,)])")
IMAGE_CALL = re.compile(r"@llvm\.nvvm\.(tex|tld4|txq|suld|sust|suq|istypep)\.")


def constant(type, rng):
    if type.startswith("<"):
        element = type.split()[-1][:-1]
        return rng.choice(["zeroinitializer", f"splat ({element} {constant(element, rng)})"])
    if type == "i1":
        return rng.choice(["true", "false"])
    return rng.choice(["0", "1", "7", "16", "100", "-1"] if type[0] == "i" else ["0.0", "1.0", "2.5", "-4.0"])


def vary_call(line, rng):
    before = []

    def vary(match):
        type, name = match.groups()
        is_handle = type == "i64" and IMAGE_CALL.search(line)  # llc crashes on a constant one
        if is_handle or rng.random() < 0.4:
            return match[0]
        if not type.startswith("ptr"):
            return f"{type} {constant(type, rng)}"
        if type in ADDRESSES and rng.random() < 0.6:
            offset = rng.choice([0, 16, 128])
            return f"{type} getelementptr inbounds (i8, {type} {ADDRESSES[type]}, i64 {offset})"
        before.append(f"  {name}.moved = getelementptr i8, {match[0]}, i64 {rng.choice([16, 256, -32])}\n")
        return f"{match[0]}.moved"

    call = PARAMETER.sub(vary, line)
    return "".join([*before, call])


def main(folder, *files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path in map(Path, files):
        rng = random.Random(path.name)
        text = re.sub(
            r"(?m)^.* call .*@llvm\..*$", lambda call, rng=rng: vary_call(call[0], rng), path.read_text()
        )
        (Path(folder) / path.name).write_text(text + GLOBALS)


if __name__ == "__main__":
    main(*sys.argv[1:])
