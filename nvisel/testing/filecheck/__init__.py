"""FileCheck for machines without LLVM's: a command line in, the failures out.

It gives LLVM's verdict, or raises `NotModelledError`. Only the wording of its messages is its own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from nvisel.diagnostics import NviselError, Source, error
from nvisel.testing.filecheck.directives import read_directives
from nvisel.testing.filecheck.matching import Matcher
from nvisel.testing.filecheck.options import parse_options


def check(arguments: Sequence[str], read: Callable[[str], Source] = Source.read) -> list[NviselError]:
    """The first failure after each label. A mistake in the options or the directives is raised instead."""
    options = parse_options(arguments)

    def canonical(source: Source) -> Source:
        """One character for each byte, as that is what a `.` matches."""
        text = source.text.encode(errors="surrogateescape").decode("ascii", "surrogateescape")
        is_strict = "strict-whitespace" in options.switches
        return Source(source.name, text if is_strict else re.sub(r"\t[ \t]*| [ \t]+", " ", text))

    directives, everywhere = read_directives(canonical(read(options.check_file)), options)
    subject = canonical(read(options.input_file))
    if not subject.text and "allow-empty" not in options.switches:
        raise error(f"FileCheck: '{subject.name}' is empty")
    return list(Matcher(options, subject, everywhere).failures(directives))
