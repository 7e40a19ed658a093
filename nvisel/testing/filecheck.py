"""FileCheck for machines without LLVM's: the `filecheck` package."""

from __future__ import annotations

from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options


def main(arguments: list[str]) -> int:
    return int(Matcher.from_opts(parse_argv_options(["FileCheck", *arguments])).run())
