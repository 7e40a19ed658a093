"""The parser of a command's own options, which also takes llc's flags where a command compiles."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from nvisel.cli.flags import (
    DESCRIPTION_FLAGS,
    LLC_FLAGS,
    Flag,
    options_from,
    refuse_others,
    take_flags,
    usage_error,
)

if TYPE_CHECKING:
    from nvisel.target.description import Description


class Parser(argparse.ArgumentParser):
    """A usage mistake is an ordinary error, with exit status 1."""

    def __init__(self, command: str, description: str) -> None:
        # With no width given, argparse imports shutil and three compression modules to ask the terminal.
        formatter = partial(argparse.HelpFormatter, width=100)
        super().__init__(
            f"nvisel {command}", None, description, formatter_class=formatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise usage_error(message, self.prog)

    def add_flags(self, title: str, flags: Mapping[str, Flag]) -> None:
        group = self.add_argument_group(title)
        for name, flag in flags.items():
            spelling = f"--{name}" if name[1:] else f"-{name}"
            if name == "I":
                group.add_argument(
                    spelling,
                    dest="include",
                    action="append",
                    default=[],
                    metavar=flag.metavar,
                    help=flag.help,
                )
            elif flag.help and flag.kind is bool:
                group.add_argument(spelling, action="store_true", help=flag.help)
            elif flag.help:
                group.add_argument(spelling, metavar=flag.metavar or None, help=flag.help)

    def add_description_arguments(self) -> None:
        self.add_flags("description (default: the built-in target)", DESCRIPTION_FLAGS)

    def parse_with_llc_flags(self, arguments: list[str]) -> argparse.Namespace:
        """Adds the description's arguments and `options`. Every long option may have one dash or two."""
        self.add_description_arguments()
        self.add_flags("llc's flags, with one dash or two (docs/commands.md lists all)", LLC_FLAGS)

        def respelt(argument: str) -> str:
            name = argument.lstrip("-").partition("=")[0]
            is_long = argument[:1] == "-" and name[1:] and name[0] != "I"
            return f"--{argument.lstrip('-')}" if is_long else argument

        values, others = take_flags(arguments, LLC_FLAGS, self.prog)
        given, unknown = self.parse_known_args([*map(respelt, others)])
        given.options = options_from(values)
        refuse_others(unknown, self.prog)
        return given


def description_from(given: argparse.Namespace) -> Description:
    from nvisel.target.loading import load_description

    return load_description(given.td, given.include, given.llvm)
