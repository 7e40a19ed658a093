"""Finding and running the outside programs: a name in, a finished process out."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence

from nvisel.diagnostics import error, note

_TIME_LIMIT = 600


def find_program(name: str, advice: str) -> str:
    found = shutil.which(name)
    if not found:
        raise error(f"cannot find the program '{name}'", notes=[note(advice)])
    return os.path.abspath(found)


def run(
    command: Sequence[str], text: str = "", folder: str | None = None
) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}  # A symbolised backtrace takes seconds.
    try:
        return subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=folder,
            env=environment,
            timeout=_TIME_LIMIT,
            check=False,
        )
    except OSError as problem:
        raise error(f"cannot run '{command[0]}': {problem.strerror}") from None
    except subprocess.TimeoutExpired:
        raise error(f"'{command[0]}' did not finish in {_TIME_LIMIT} seconds") from None
