"""`nvisel doctor`: how far a checkout's C++ is from what is modelled, and which outside tools were found."""

from __future__ import annotations

import json

from nvisel.cli.parser import Parser, description_from
from nvisel.diagnostics import error
from nvisel.target.code.drift import accept, forget_accepted
from nvisel.tools.doctor import diagnose

_LISTED = 20


def main(arguments: list[str]) -> int:
    parser = Parser(
        "doctor", "Say how far a checkout's C++ is from what is modelled, and list the tools found."
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--accept",
        nargs="?",
        const="",
        metavar="REV",
        help="from now on take this checkout's C++ for LLVM's own: as it is now, or where HEAD leaves REV",
    )
    choice.add_argument("--forget", action="store_true", help="undo --accept")
    parser.add_argument("--all", action="store_true", help="list every difference")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_description_arguments()
    given = parser.parse_args(arguments)
    description = description_from(given)
    if (given.accept is not None or given.forget) and not description.code.modelled:
        raise error("only a checkout has C++ to accept; name one with --llvm")
    if given.accept is not None:
        accept(description.code, given.accept)
    elif given.forget:
        forget_accepted(description.code)
    diagnosis = diagnose(description)
    if given.format == "json":
        print(json.dumps(diagnosis.as_json(), indent=2))
    else:
        print(*diagnosis.lines(None if given.all else _LISTED), sep="\n")
    return int(bool(diagnosis.of_kind("refused")))
