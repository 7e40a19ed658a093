"""What the commands that check a description share: a progress bar, and findings as text or JSON."""

from __future__ import annotations

import argparse
import io
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stderr

from nvisel.cli.terminal import report, write_output
from nvisel.diagnostics import error
from nvisel.files import replace_file
from nvisel.tools.findings import Check, Group


def _expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as problem:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {problem}") from None


def list_checks(parser: argparse.ArgumentParser, title: str, checks: Mapping[str, Check]) -> None:
    """End the command's help with a row for each check."""
    width = max(map(len, checks)) + 2
    rows = [
        f"  {name:<{width}}{each.summary}{'' if each.is_default else ' (*)'}" for name, each in checks.items()
    ]
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join([f"{title}:", *rows])


def add_witness_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", type=_expression, metavar="REGEX", help="pick by intrinsic, node or opcode")
    parser.add_argument("--save", metavar="DIR", help="write each finding's witness there, as a lit test")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def tally(groups: Sequence[Group]) -> str:
    counts = Counter(group.severity for group in groups)
    return f"{counted(counts['error'], 'error')} and {counted(counts['warning'], 'warning')}"


def status(groups: Sequence[Group]) -> int:
    return int(any(group.severity == "error" for group in groups))


def print_text(groups: Sequence[Group]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stderr(sys.stdout):  # Here the diagnostics are the output.
        for group in groups:
            report(group.diagnostic)


def print_json(groups: Sequence[Group], summary: Mapping[str, object]) -> None:
    counts = Counter(group.severity for group in groups)
    findings = [group.as_json() for group in groups]
    document = {"errors": counts["error"], "warnings": counts["warning"], **summary, "findings": findings}
    write_output("-", json.dumps(document, indent=2) + "\n")


def save_tests(folder: str, groups: Sequence[Group], more: Iterable[tuple[str, str]] = ()) -> None:
    """The first test of each group, and `more`, which pairs names with texts."""
    firsts = [group.findings[0] for group in groups]
    tests = [*((f"{each.check}-{each.subject}", each.test) for each in firsts if each.test), *more]
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as problem:
        raise error(f"cannot make the folder '{folder}': {problem.strerror}") from None
    taken: Counter[str] = Counter()
    for name, text in tests:
        words = re.findall(r"[a-z0-9_]+", name.lower().replace("the pattern ", "").replace("-for ", "-"))
        taken[stem := "-".join(words)[:100]] += 1
        file = f"{stem}.{taken[stem]}.ll" if taken[stem] > 1 else f"{stem}.ll"
        replace_file(os.path.join(folder, file), text.encode(errors="surrogateescape"))
    print(f"{counted(len(tests), 'test')} saved in {folder}", file=sys.stderr)
