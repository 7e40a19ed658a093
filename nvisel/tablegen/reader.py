"""A file in, its records out: the lexer and the parser put together."""

from __future__ import annotations

import os
from collections.abc import Iterable

from nvisel.tablegen import limits
from nvisel.tablegen.cursor import Globals
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.lexer import Tokens
from nvisel.tablegen.parser import Parser
from nvisel.tablegen.records import Keeper, Report


@limits.deep_stack()
def read_records(
    path: str | os.PathLike[str],
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    defines: Iterable[str] = (),
    strict: bool = False,
    report: Report | None = None,
) -> Keeper:
    """Read a file. If `strict`, evaluate all of it now. `report` gets the note of each `dump`."""
    folders = [os.fspath(folder) for folder in include_dirs]
    tokens = Tokens(os.fspath(path), folders, defines, whole_defs=not strict)
    # `!instances` sees the records that fields make, so none of those can wait.
    strict = strict or "!instances" in tokens.texts
    keeper = Keeper(tokens, strict, report)
    try:
        Parser(keeper, Globals(), 0).parse_file()
    except Fault as fault:
        raise keeper.diagnose(fault) from None
    return keeper
