"""`nvisel matrix`: an intrinsic's name in; a table of its variants, opcodes, PTX and targets out."""

from __future__ import annotations

import json
import sys

from nvisel.cli.parser import Parser, description_from
from nvisel.tools.matrix.render import table
from nvisel.tools.matrix.rows import find_intrinsic, rows
from nvisel.tools.terminal import Screen

_UNWRAPPED = 2000


def main(arguments: list[str]) -> int:
    parser = Parser(
        "matrix", "Tabulate an intrinsic's flags and pointer widths against opcodes, PTX and targets."
    )
    parser.add_argument("intrinsic", help="its name, with or without llvm.nvvm., or its record's")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    given = parser.parse_with_llc_flags(arguments)
    description = description_from(given)
    intrinsic, name = find_intrinsic(description, given.intrinsic)
    found = rows(description, intrinsic, name, given.options)
    if given.format == "json":
        print(json.dumps({"intrinsic": intrinsic.name, "rows": [row.as_json() for row in found]}, indent=2))
    else:
        screen = Screen(sys.stdout, _UNWRAPPED)
        screen.show(table(intrinsic.name, found, screen.console.width))
    return int(all(row.outcome.refusal for row in found))
