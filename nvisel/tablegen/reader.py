"""A file in, its records out: all of it is read, and anonymous records are numbered as LLVM does."""

from __future__ import annotations

import os
from collections.abc import Iterable

from nvisel.files import Files
from nvisel.tablegen import limits
from nvisel.tablegen.cursor import Globals
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.lexer import Tokens
from nvisel.tablegen.parser import Parser
from nvisel.tablegen.preprocessor import Preprocessor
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
    preprocessor = Preprocessor(Files(), [os.fspath(each) for each in include_dirs], defines, {})
    tokens = Tokens()
    for source, start, end, _, _, is_header in preprocessor.run(os.fspath(path)):
        tokens.add(source, start, end, is_header and not strict)
    main = preprocessor.sources[os.fspath(path)]
    tokens.finish(main, len(main.text))
    # `!instances` sees the records that fields make, so none of those can wait.
    strict = strict or "!instances" in tokens.texts
    keeper = Keeper(tokens, strict, report)
    try:
        Parser(keeper, Globals(), 0).parse_file()
    except Fault as fault:
        raise keeper.diagnose(fault) from None
    return keeper
