"""Paths in a git repository and a revision in; a folder that holds them as that revision has them out.

The repository is only read, and none of its filters or hooks run. The last few folders stay in the cache.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nvisel.diagnostics import NviselError, error
from nvisel.programs import run_binary
from nvisel.target.store import cache

_INCLUDED = (".td", ".inc")
_FOLDERS_KEPT = 4
_temporary: list[tempfile.TemporaryDirectory[str]] = []


def _git(folder: str, *arguments: str, given: bytes = b"", failure: str = "") -> bytes:
    done = run_binary(["git", "-C", folder, *arguments], given)
    if done.returncode:
        raise error(failure or f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


def repository_of(file: str) -> str | None:
    """The top of the working tree that holds a file."""
    with suppress(NviselError):
        top = _git(os.path.dirname(os.path.realpath(file)), "rev-parse", "--show-toplevel")
        return os.path.realpath(os.fsdecode(top).removesuffix("\n"))
    return None


def within(top: str, path: str) -> str | None:
    """The path from a folder, if it is inside."""
    real = Path(os.path.realpath(path))
    return real.relative_to(top).as_posix() if real.is_relative_to(top) else None


def _objects(top: str, tree: str, paths: Sequence[str]) -> dict[str, str]:
    inside = list(filter(None, (within(top, each) for each in paths)))
    listing = _git(top, "--literal-pathspecs", "ls-tree", "-rz", tree, "--", *inside) if inside else b""
    entries = [each.partition("\t") for each in os.fsdecode(listing).split("\0") if each.startswith("100")]
    return {path: about.split()[2] for about, _, path in entries if ".." not in path.split("/")}


def _write(top: str, files: dict[str, str], destination: Path) -> None:
    contents = _git(
        top, "cat-file", "--batch", given="".join(f"{each}\n" for each in files.values()).encode()
    )
    at = 0
    for path in files:
        start = contents.index(b"\n", at) + 1
        size = contents[at:start].split()[-1]
        if not size.isdigit():
            raise error(f"the repository in '{top}' lacks the content of '{path}'")
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        (destination / path).write_bytes(contents[start : start + int(size)])
        at = start + int(size) + 1


def _home() -> Path:
    with suppress(OSError):
        home = Path(f"{cache.folder()}-revisions")
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(home, os.W_OK):
            return home.resolve()
    _temporary.append(tempfile.TemporaryDirectory(prefix="nvisel-"))
    return Path(_temporary[-1].name).resolve()


def extract(top: str, revision: str, whole: Sequence[str], searched: Sequence[str]) -> str:
    """The folder stands for `top`. It has the files and folders `whole`, and the TableGen in `searched`."""
    arguments = "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}"
    tree = _git(top, *arguments, failure=f"the repository in '{top}' has no revision '{revision}'").decode()
    included = _objects(top, tree.strip(), searched).items()
    files = {path: each for path, each in included if path.endswith(_INCLUDED)} | _objects(
        top, tree.strip(), whole
    )
    folder = _home() / cache.digest(ascii(sorted(files.items())))
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as draft:
            _write(top, files, Path(draft, "files"))
            with suppress(OSError):  # Another process was quicker, or there is no file.
                Path(draft, "files").rename(folder)
    with suppress(OSError):
        os.utime(folder)
        for unused in sorted(folder.parent.glob("[!.]*"), key=os.path.getmtime)[:-_FOLDERS_KEPT]:
            shutil.rmtree(unused.rename(unused.with_name(f".{unused.name}")))
    return str(folder)
