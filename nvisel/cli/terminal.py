"""What commands share for talking to the user: argument errors, diagnostics and output files."""

from __future__ import annotations

import argparse
import os
import sys
from functools import partial
from typing import NoReturn

from nvisel.diagnostics import Diagnostic, error

_STYLES = {"error": "bold red", "warning": "bold magenta", "note": "bold cyan"}


class Parser(argparse.ArgumentParser):
    """A command's options. A usage mistake is an ordinary error, with exit status 1."""

    def __init__(self, command: str, description: str) -> None:
        # With no width given, argparse imports shutil and three compression modules to ask the terminal.
        formatter = partial(argparse.HelpFormatter, width=100)
        super().__init__(
            f"nvisel {command}", None, description, formatter_class=formatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise error(f"{message} (see `{self.prog} --help`)")


def report(diagnostic: Diagnostic) -> None:
    """Print to standard error, in colour on a terminal."""
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        print(diagnostic, file=sys.stderr)
        return
    from rich.console import Console
    from rich.text import Text

    severity, message, span, notes = diagnostic
    text = Text.assemble((f"{span or 'nvisel'}: ", "bold"), (f"{severity}: ", _STYLES[severity]), message)
    if span:
        line, caret = span.excerpt()
        text.append(f"\n{line}\n").append(caret, "bold green")
    Console(stderr=True, soft_wrap=True).print(text)
    for each in notes:
        report(each)


def write_output(path: str, text: str) -> None:
    """Write to standard output for `-`, or else to a file."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    else:
        from nvisel.files import replace_file

        replace_file(path, text.encode(errors="surrogateescape"))
