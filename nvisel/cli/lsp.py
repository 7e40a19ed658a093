"""`nvisel lsp`: a language server for .td and .ll files, on the standard streams."""

from __future__ import annotations

import os
from importlib.util import find_spec

from nvisel.cli import llc
from nvisel.cli.parser import Parser
from nvisel.diagnostics import error
from nvisel.editor.runs import DescriptionPaths
from nvisel.options import Options
from nvisel.target.loading import locate


def _flags(arguments: list[str]) -> tuple[DescriptionPaths, Options]:
    given = llc.parse([each for each in arguments if each.lstrip("-") not in ("h", "help")])
    # Opening a file must not start a program that the file names.
    options = given.options._replace(prepare_with="")
    return DescriptionPaths(given.td, tuple(given.include), given.llvm), options


def main(arguments: list[str]) -> int:
    parser = Parser(
        "lsp", "Serve an editor. The description is found from each open file, unless one is given."
    )
    parser.add_argument("--stdio", action="store_true", help="use the standard streams, as it always does")
    parser.add_description_arguments()
    given = parser.parse_args(arguments)
    locate(given.td, given.include, given.llvm)
    if not find_spec("pygls"):
        raise error("the language server needs pygls: pip install 'nvisel[lsp]'")
    if not hasattr(os, "fork"):
        raise error("the language server needs a system that can fork; on Windows, run it under WSL")
    from nvisel.editor.server import serve

    serve(DescriptionPaths(given.td, tuple(given.include), given.llvm), _flags)
    return 0
