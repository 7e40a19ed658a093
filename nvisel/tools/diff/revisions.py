"""A description and a git revision in; the description as that revision has it out.

The repository is only read, and none of its filters or hooks run: the files go to a temporary folder.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence

from nvisel.diagnostics import error
from nvisel.files import replace_file
from nvisel.target.description import Description
from nvisel.target.store.loading import load_once

_TABLES, _CODE = (".td", ".inc"), (".h", ".cpp")


def _git(folder: str, *arguments: str, given: bytes = b"", failure: str = "") -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=given, capture_output=True, check=False
        )
    except OSError as problem:
        raise error(f"cannot run git: {problem.strerror}") from None
    if done.returncode:
        raise error(failure or f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


def _files(top: str, tree: str, folders: Sequence[str], known: set[str], home: str) -> dict[str, str]:
    """The object of each file that a description might read. `home` is the folder of its main file."""
    listing = os.fsdecode(_git(top, "--literal-pathspecs", "ls-tree", "-rz", tree, "--", *folders))
    entries = [each.partition("\t") for each in listing.split("\0") if each]
    return {
        path: about.split()[2]
        for about, _, path in entries
        if about.startswith("100")
        and (path in known or path.endswith(_TABLES + _CODE if path.startswith(home) else _TABLES))
        and ".." not in path.split("/")
    }


def _extract(top: str, files: dict[str, str], destination: str) -> None:
    contents, at = (
        _git(top, "cat-file", "--batch", given="".join(f"{each}\n" for each in files.values()).encode()),
        0,
    )
    for path in files:
        start = contents.index(b"\n", at) + 1
        size = contents[at:start].split()[-1]
        if not size.isdigit():
            raise error(f"the repository in '{top}' lacks the content of '{path}'")
        os.makedirs(os.path.dirname(os.path.join(destination, path)), exist_ok=True)
        replace_file(os.path.join(destination, path), contents[start : start + int(size)])
        at = start + int(size) + 1


def at_revision(description: Description, include_dirs: Sequence[str], revision: str) -> Description:
    """Includes from outside the repository are taken as they are now."""
    main = os.path.realpath(description.inputs[0])
    found = _git(
        os.path.dirname(main), "rev-parse", "--show-toplevel", failure=f"'{main}' is not in a git repository"
    )
    top = os.path.realpath(os.fsdecode(found).removesuffix("\n"))
    arguments = "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}"
    tree = (
        _git(top, *arguments, failure=f"the repository in '{top}' has no revision '{revision}'")
        .decode()
        .strip()
    )

    def within(path: str) -> str | None:
        real = os.path.realpath(path)
        return os.path.relpath(real, top) if real == top or real.startswith(top + os.sep) else None

    known = set(filter(None, map(within, description.inputs)))
    folders = {os.path.dirname(each) or "." for each in known} | set(filter(None, map(within, include_dirs)))
    files = _files(top, tree, sorted(folders), known, os.path.dirname(within(main) or ""))
    if within(main) not in files:
        raise error(f"the revision '{revision}' has no '{within(main)}'")
    with tempfile.TemporaryDirectory(prefix="nvisel-") as scratch:
        _extract(top, files, scratch)
        moved = [
            os.path.join(scratch, inner) if (inner := within(each)) else each
            for each in (main, *include_dirs)
        ]
        earlier = load_once(moved[0], moved[1:], lambda name: name.replace(scratch + os.sep, f"{revision}:"))
    earlier.code.checkout = description.code.checkout
    return earlier
