"""What the programs of one test leave for the runner: the patterns they selected, and how they ended.

A test may redirect every stream and invert every status, so the runner cannot learn this from its output.
Each program appends one line of JSON to the file that the environment names.
"""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs

from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.select.trace import Observer
from nvisel.target.model import Pattern

VARIABLE = "NVISEL_LIT_JOURNAL"


@attrs.define
class Entry(Observer):
    wants_originals = False

    program: str
    selected: Counter[str] = attrs.field(factory=Counter, converter=Counter)
    """How often each pattern won, by the name of its record."""
    not_modelled: str = ""
    crashed: bool = False
    doubt: str = ""
    """An error at which LLVM's program might exit, abort or go on. No test passes by expecting it."""
    inexact: str = ""
    """`errors` or `output`, if LLVM's program would print more there, or in other words."""
    messages: str = ""
    """What was kept from the test because LLVM's program would not say it."""

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        self.selected[pattern.name] += 1


@contextmanager
def recording(program: str) -> Iterator[Entry]:
    entry = Entry(program)
    try:
        yield entry
    except NotModelledError as refusal:
        entry.not_modelled = refusal.diagnostic.message.removeprefix("not modelled: ")
        raise
    except Exception as problem:
        entry.crashed = not isinstance(problem, NviselError | BrokenPipeError)
        raise
    finally:
        if VARIABLE in os.environ:
            with open(os.environ[VARIABLE], "ab", buffering=0) as stream:
                stream.write(json.dumps(attrs.asdict(entry, recurse=False)).encode() + b"\n")


def take(path: Path) -> list[Entry]:
    """The entries, in the order in which their programs ended. The file is removed."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    path.unlink(missing_ok=True)
    return [Entry(**json.loads(line)) for line in lines]
