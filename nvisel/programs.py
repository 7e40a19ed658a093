"""Running outside programs, such as llc, ptxas and git: a command line in, the finished process out."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from nvisel.diagnostics import Source, error, note

_TIME_LIMIT = 600
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""git sets these for a hook, as paths that hold only in the folder where the hook starts."""


def find_program(name: str, advice: str) -> str:
    found = shutil.which(name)
    if not found:
        raise error(f"cannot find the program '{name}'", notes=[note(advice)])
    return os.path.abspath(found)


def run_binary(
    command: Sequence[str], given: bytes = b"", advice: str = "", folder: str | None = None
) -> subprocess.CompletedProcess[bytes]:
    """`given` is its standard input, and `advice` a note for when it cannot be started."""
    environment = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    environment["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # A symbolised backtrace takes seconds.
    try:
        return subprocess.run(
            command, input=given, capture_output=True, cwd=folder, env=environment, timeout=_TIME_LIMIT
        )
    except OSError as problem:
        notes = [note(advice)] if advice else []
        raise error(f"cannot run '{command[0]}': {problem.strerror}", None, notes) from None
    except subprocess.TimeoutExpired:
        raise error(f"'{command[0]}' did not finish in {_TIME_LIMIT} seconds") from None


def run(
    command: Sequence[str], given: str | bytes = "", advice: str = "", folder: str | None = None
) -> subprocess.CompletedProcess[str]:
    """As `run_binary`, with the output decoded as a source file is."""
    content = given.encode(errors="surrogateescape") if isinstance(given, str) else given
    done = run_binary(command, content, advice, folder)
    output, messages = (Source.decode("", each).text for each in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(command, done.returncode, output, messages)
