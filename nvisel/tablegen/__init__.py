"""TableGen, as in LLVM 21: a file goes in, and records with lazily resolved fields come out."""

from __future__ import annotations

import os
from collections.abc import Iterable

from nvisel.tablegen.values import Bits, Dag, Record, Records

__all__ = ["Bits", "Dag", "Record", "Records", "load"]


def load(
    path: str | os.PathLike[str],
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    defines: Iterable[str] = (),
    strict: bool = False,
) -> Records:
    """Read a file and all that it includes.

    An error in a field is raised when the field is read, or at once if `strict`, which takes far longer.
    """
    from nvisel.tablegen.reader import read_records

    return read_records(path, include_dirs, defines, strict)
