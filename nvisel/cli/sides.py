"""`--rev`, or two paths, in; the old and the new description, and how to name their files, out."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence

import attrs

from nvisel.cli import llc
from nvisel.cli.parser import Parser
from nvisel.diagnostics import Source, error
from nvisel.target.description import Description
from nvisel.target.loading import load_description, locate
from nvisel.tools.choices import compilable
from nvisel.tools.diff.cases import split_functions
from nvisel.tools.diff.changes import Changes
from nvisel.tools.revisions import extract, repository_of, within
from nvisel.tools.witness.model import Witness


@attrs.frozen
class Choice:
    """A description, as `--td`, `-I` and `--llvm` name it."""

    td: str | None
    include: Sequence[str]
    llvm: str | None

    @classmethod
    def of(cls, given: argparse.Namespace, path: str | None = None) -> Choice:
        """`path` is a checkout or a TableGen file that stands for those options."""
        td, llvm = ((None, path) if os.path.isdir(path) else (path, None)) if path else (given.td, given.llvm)
        main = locate(td, given.include, llvm)[0]
        checkout = None if td else llvm or os.environ.get("NVISEL_LLVM")
        folders = [*map(os.path.abspath, given.include)]
        return (
            cls(None, folders, os.path.abspath(checkout))
            if checkout
            else cls(os.path.abspath(main), folders, None)
        )

    @property
    def paths(self) -> tuple[str, ...]:
        """The main file, and then the folders of its includes."""
        return locate(self.td, self.include, self.llvm)

    def load(self) -> Description:
        return load_description(self.td, self.include, self.llvm)


@attrs.frozen
class Sides:
    old: Choice
    new: Choice
    revision: str = ""
    extracted: str = ""
    """With a revision: the folder that holds its files."""

    @classmethod
    def at(cls, revision: str, new: Choice, also: Sequence[str] = ()) -> Sides:
        """Includes from outside the repository are taken as they are now. `also` are more paths to have."""
        main, *folders = new.paths
        if not (top := repository_of(main)):
            raise error(f"'{main}' is not in a git repository")
        description = new.load()
        homes = sorted({*map(os.path.dirname, description.inputs), *folders})
        whole = [os.path.dirname(main)] if description.code.modelled else []
        extracted = extract(top, revision, [*description.inputs, *whole, *also], homes)

        def moved(path: str) -> str:
            return os.path.normpath(os.path.join(extracted, inner)) if (inner := within(top, path)) else path

        if not os.path.isfile(moved(main)):
            raise error(f"the revision '{revision}' has no '{within(top, main)}'")
        old = Choice(new.td and moved(new.td), [*map(moved, new.include)], new.llvm and moved(new.llvm))
        return cls(old, new, revision, extracted)

    def changes(self, with_opcodes: bool = False) -> Changes:
        new, old = self.new.load(), self.old.load()
        if self.revision:  # What the user has accepted of the checkout's C++ holds for its revisions too.
            old.code.checkout = new.code.checkout
        return Changes(compilable(old), compilable(new), with_opcodes)


def add_side_arguments(parser: Parser, help_for_all: str) -> None:
    parser.add_argument(
        "old", nargs="?", metavar="OLD", help="in place of --rev: a checkout or a TableGen file"
    )
    parser.add_argument("new", nargs="?", metavar="NEW", help="another (default: the description below)")
    parser.add_argument("--all", action="store_true", help=help_for_all)
    parser.add_argument(
        "--witness",
        action="append",
        default=[],
        metavar="FILE",
        help="IR of your own, whose functions are also compared",
    )


def new_choice(parser: Parser, given: argparse.Namespace) -> Choice:
    if given.rev and given.old:
        parser.error("give the old description either as OLD or with --rev")
    if given.new and (given.td or given.llvm):
        parser.error("give the new description either as NEW or with --td or --llvm")
    return Choice.of(given, given.new)


def own_witnesses(paths: Sequence[str]) -> dict[str, Witness]:
    """Each function of these files, with the flags of its file's first llc, but for the processor."""
    found: dict[str, Witness] = {}
    for source in map(Source.read, paths):
        line = re.search(r"RUN:.*?\bllc\b([^|\n]*)", source.text)
        flags = [
            each
            for each in (line[1].split() if line else ())
            if each.startswith("-") and each not in ("-", "-o")
        ]
        options = llc.parse(flags).options
        found |= split_functions(source, options._replace(mcpu="", mattr=""))
    return found
