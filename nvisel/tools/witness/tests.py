"""A witness in; a lit test out, in the form of LLVM's own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from nvisel.tools.witness.model import NAME, Witness


def _command(witness: Witness) -> str:
    return " ".join(["llc < %s", *witness.flags])


def _test(summary: str, runs: Sequence[str], checks: Sequence[str], witness: Witness) -> str:
    head = [" ".join(summary.split()), *(f"RUN: {each}" for each in runs)]
    return "".join(f"; {line}\n" for line in [*head, *checks]) + f"\n{witness.text}"


def assembling_test(summary: str, witness: Witness, architecture: str | None) -> str:
    """Passes once the witness compiles to PTX that assembles."""
    runs = [f"{_command(witness)} | FileCheck %s"]
    if architecture:
        runs.append(f"%if ptxas %{{ {_command(witness)} | %ptxas-verify -arch={architecture} %}}")
    return _test(summary, runs, [f"CHECK-LABEL: {NAME}("], witness)


def _loose(line: str) -> str:
    """A line of PTX for FileCheck, whatever the registers' numbers."""
    return re.sub(r"(%[a-z]{1,2})\d+\b", r"\1{{[0-9]+}}", re.sub(r"\{(?=%)", "{{[{]}}", line))


def matching_test(summary: str, witness: Witness, lines: Sequence[str]) -> str:
    """Passes if the witness compiles to these lines."""
    checks = [f"CHECK: {_loose(each)}" for each in lines]
    return _test(summary, [f"{_command(witness)} | FileCheck %s"], checks, witness)


def absence_test(summary: str, witness: Witness, instructions: Sequence[str]) -> str:
    """Passes once the witness no longer compiles to these instructions."""
    lines = [" ".join(line.split()) for each in instructions for line in each.splitlines() if ";" in line]
    checks = [f"CHECK-NOT: {_loose(each)}" for each in lines if not each.startswith(".reg")]
    runs = [f"{_command(witness)} | FileCheck %s"]
    return _test(summary, runs, [f"CHECK-LABEL: {NAME}(", *checks], witness)


def calling_test(summary: str, witness: Witness, arguments: Sequence[str], check: str) -> str:
    """Passes if what `nvisel call` prints for the witness meets the check."""
    run = " ".join([f"{_command(witness)} | nvisel call - {NAME}", *arguments, "| FileCheck %s"])
    return _test(summary, [run], [check], witness)


def refusing_test(summary: str, witness: Witness) -> str:
    """Passes once the witness no longer compiles."""
    return _test(summary, [f"not --crash {_command(witness)} -o /dev/null"], [], witness)


def family_test(name: str, witnesses: Sequence[Witness]) -> str:
    """For witnesses that have the same flags. It has no checks yet."""
    command, stem = _command(witnesses[0]), "test_" + re.sub(r"\W", "_", name).lower()
    assembling = f"%if ptxas %{{ {command} | %ptxas-verify -arch={witnesses[0].options.mcpu} %}}"
    texts = list(dict.fromkeys(each.text for each in witnesses))
    functions = [
        text.replace(NAME, f"{stem}_{at}" if texts[1:] else stem) for at, text in enumerate(texts, 1)
    ]
    return f"; RUN: {command} | FileCheck %s\n; RUN: {assembling}\n\n" + "\n".join(functions)
