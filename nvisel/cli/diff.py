"""`nvisel diff`: two descriptions in; what they select differently out. The status is 1 if anything."""

from __future__ import annotations

import argparse
import os

from nvisel.cli.common import add_description_arguments, description_from
from nvisel.cli.findings import (
    add_witness_arguments,
    counted,
    list_checks,
    print_json,
    print_text,
    save_tests,
    status,
)
from nvisel.cli.terminal import Parser
from nvisel.target.description import Description
from nvisel.target.store.loading import load_description, locate
from nvisel.tools.diff import CHECKS, diff
from nvisel.tools.diff.revisions import at_revision
from nvisel.tools.findings import by_line


def _parser() -> Parser:
    parser = Parser(
        "diff", "List the witnesses whose opcodes, PTX or targets differ between two descriptions."
    )
    list_checks(parser, "findings", CHECKS)
    parser.add_argument("old", nargs="?", metavar="OLD", help="a checkout or a TableGen file")
    parser.add_argument("new", nargs="?", metavar="NEW", help="another (default: the description below)")
    parser.add_argument(
        "--rev", metavar="REVISION", help="in place of OLD: the description at a git revision"
    )
    add_witness_arguments(parser)
    add_description_arguments(parser)
    return parser


def _load(path: str, include: list[str]) -> Description:
    return load_description(None, include, path) if os.path.isdir(path) else load_description(path, include)


def _descriptions(parser: Parser, given: argparse.Namespace) -> tuple[Description, Description]:
    if bool(given.rev) == bool(given.old):
        parser.error("give the old description either as OLD or with --rev")
    if given.new and (given.td or given.llvm):
        parser.error("give the new description either as NEW or with --td or --llvm")
    new = _load(given.new, given.include) if given.new else description_from(given)
    if given.old:
        return _load(given.old, given.include), new
    return at_revision(new, locate(given.td, given.include, given.llvm)[1:], given.rev), new


def main(arguments: list[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    report = diff(*_descriptions(parser, given), given.only, given.jobs)
    groups = by_line(report.findings, CHECKS)
    if given.format == "json":
        print_json(groups, {"witnesses_compared": report.compared})
    else:
        print_text(groups)
        counts = [
            sum(len(each.findings) for each in groups if each.severity == kind)
            for kind in ("error", "warning")
        ]
        unseen = (
            f"; {counted(counts[1], 'pattern')} without a witness could not be compared" if counts[1] else ""
        )
        print(f"{counted(counts[0], 'difference')} (witnesses compiled: {report.compared}){unseen}")
    if given.save:
        save_tests(given.save, groups)
    return status(groups)
