"""What llc printed in, PTX or MIR; for each function, the directives that match just that text out."""

from __future__ import annotations

import re
from collections.abc import Iterable

Checks = tuple[str, ...]
"""Directives without their prefix: `-NEXT:    ret;`."""

_PTX_HEADER = re.compile(
    r"^(?:\.\w+\s+)*\.(?:func|entry)\s+(?:\([^)]*\)\s*)?(?P<name>[^\s(]+)\([^)]*\)(?:[ \t]*//.*)?\n?",
    re.MULTILINE,
)
_MIR_FUNCTION = re.compile(r"^name: +(?P<name>[^\n]+)\n.*?^body: +\|\n(?P<body>.*?)^\.\.\.$", re.M | re.S)
_NOT_PLAIN_TEXT = re.compile(
    r"[{\[]*(?:\{\{|\[\[)[{\[]*"  # What FileCheck would take for an expression,
    r"|(?<=[A-Z]{3})(?::|\.$)"  # and what lit or FileCheck might take for a directive.
)


def function_checks(output: str) -> dict[str, Checks]:
    """The functions go by `plain_name`."""
    if output.startswith("---"):
        return {
            plain_name(_unquoted(each["name"])): _mir_checks(each["name"], each["body"])
            for each in _MIR_FUNCTION.finditer(output)
        }
    _, *pieces = _PTX_HEADER.split(output)
    return {name: _ptx_checks(name, rest) for name, rest in zip(pieces[::2], pieces[1::2], strict=True)}


def plain_name(name: str) -> str:
    """A function's name as PTX spells it."""
    if name.isdigit():
        return f"__unnamed_{int(name) + 1}"
    return re.sub(rb"[^\w$]", b"_$_", name.encode(errors="surrogateescape")).decode()


def _unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if name[0] == "'" else name


def _ptx_checks(name: str, rest: str) -> Checks:
    end = re.search(r"\s*// -- End function", rest)
    body = rest[: end.start() if end else rest.rindex("\n}")].strip("\n")
    first, *lines = _tidied(re.sub(r"(?<=.)[ \t]+", " ", body).split("\n"))
    return (
        f"-LABEL: {_escaped(name)}(",
        f":       {first}",
        *(f"-NEXT:  {line}" if line else "-EMPTY:" for line in lines),
    )


def _mir_checks(name: str, body: str) -> Checks:
    """MIR's blank lines hold spaces, which -EMPTY does not match, so the line after one is searched for."""
    # With no operand after it, an opcode would also match every longer one.
    lines = [re.sub(r"(^ +|= )\w+$", r"\g<0>{{$}}", line) for line in _tidied(body.split("\n"))]
    return (
        f"-LABEL: name: {_escaped(name)}",
        *(
            f"{'-NEXT:' if previous else ':     '}{line}"
            for previous, line in zip(["", *lines], lines, strict=False)
            if line
        ),
    )


def _tidied(lines: Iterable[str]) -> list[str]:
    return [_escaped(line.rstrip().expandtabs(2)) for line in lines]


def _escaped(text: str) -> str:
    return _NOT_PLAIN_TEXT.sub(lambda special: "{{" + re.escape(special[0]) + "}}", text)
