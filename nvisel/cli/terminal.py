"""What commands share for talking to the user: diagnostics and output files."""

from __future__ import annotations

import os
import sys

from nvisel.diagnostics import Diagnostic

_STYLES = {"error": "bold red", "warning": "bold magenta", "note": "bold cyan"}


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
