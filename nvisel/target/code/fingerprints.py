"""A C++ file in; a fingerprint of each of its parts out, with the names that the part uses.

A part is a function with its overloads, a constant, a macro, an enumerator, one case of a dispatcher (`Select
ISD::LOAD`), or one of the lowering constructor's settings. Comments and layout change no fingerprint.

    python -m nvisel.target.code.fingerprints CHECKOUT...

records each checkout as a supported release.
"""

from __future__ import annotations

import json
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from nvisel.cpp.lexer import TOKEN, without
from nvisel.diagnostics import Source
from nvisel.files import replace_file
from nvisel.target.code.changes import RELEASES
from nvisel.target.code.files import TargetCode, checkout_version, outline_of
from nvisel.target.code.messages import REPORTERS
from nvisel.target.code.mirrors import DISPATCHERS, LOWERING

Part = tuple[str, int, list[str]]
"""Its fingerprint, its offset, and each name in it, by its last word and by its last two."""
WHOLE_FILE = ""
"""The name under which a release records a file's whole text."""

ENUMERATOR = "enum"
"""The one name that an enumerator's part holds."""

_NEVER_BUILT = ("ISD::VP_", "ISD::STRICT_", "Intrinsic::vp_", "Intrinsic::experimental_")
_SETTING = re.compile(r"Max[A-Z]\w+|addBypass\w+|set(?!\w*(?:Action|PromotedToType|DAGCombine)$)[A-Z]\w+")
_ENDINGS = {"return", "break", "continue", "llvm_unreachable", "report_fatal_error"}


def fingerprint(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"


def _tokens(text: str, start: int, end: int) -> tuple[list[str], list[int]]:
    """With their offsets. Strings that follow each other are joined, since a formatter may split one.

    The strings of an error message are left out: `messages` reads those from the checkout.
    """
    tokens: list[str] = []
    offsets = []
    is_message = False
    for found in TOKEN.finditer(text, start, end):
        token = found[1]
        is_message = token in REPORTERS or (is_message and token != ";")
        token = '""' if is_message and token.startswith('"') else token
        if token.startswith('"') and tokens and tokens[-1].startswith('"'):
            tokens[-1] = tokens[-1][:-1] + token[1:]
        elif token.strip("\\"):
            tokens.append(token if token[0] in "\"'" else "".join(token.split()))
            offsets.append(found.start(1))
    return tokens, offsets


def _part(tokens: Sequence[str], at: int) -> Part:
    words = [each.split("::") for each in tokens if each[0].isidentifier()]
    names = {"::".join(each[-count:]) for each in words for count in (1, 2)}
    return fingerprint(" ".join(tokens)), at, sorted(names)


def _cases(tokens: list[str]) -> tuple[list[str], list[tuple[str, int, list[str]]]]:
    """The tokens outside a function's first `switch`, and each label with its index and what it runs."""
    if "switch" not in tokens:
        return tokens, []
    opening = tokens.index("{", tokens.index("switch"))
    labels: list[tuple[str, int, int]] = []  # With how much of `body` comes before it.
    body: list[str] = []
    at, depth = opening + 1, 0
    while depth or tokens[at] != "}":
        if not depth and tokens[at] in ("case", "default"):
            colon = tokens.index(":", at)
            labels.append(("".join(tokens[at + 1 : colon]), at, len(body)))
            at = colon + 1
            continue
        depth += (tokens[at] == "{") - (tokens[at] == "}")
        body.append(tokens[at])
        at += 1
    starts = sorted({start for _, _, start in labels})
    runs: dict[int, list[str]] = {}
    following: list[str] = []
    for start, end in reversed(list(zip(starts, [*starts[1:], len(body)], strict=True))):
        own = body[start:end]
        falls_through = "fallthrough" in own or "LLVM_FALLTHROUGH" in own or _ENDINGS.isdisjoint(own)
        runs[start] = following = own + following if falls_through else own
    default = [token for label, _, start in labels if not label for token in runs[start]]
    cases = [
        (label, index, runs[start])
        for label, index, start in labels
        if label and not label.startswith(_NEVER_BUILT)
    ]
    return tokens[:opening] + default + tokens[at:], cases


def _enumerators(tokens: list[str]) -> Iterator[tuple[str, str]]:
    """Each with what decides its value, so that adding one at the end changes no other.

    Opcodes are left out of a file's parts, since nothing depends on their numbers.
    """
    value, distance = "", 0
    for item in " ".join(tokens[tokens.index("{") + 1 : -1]).split(","):
        name, _, given = item.partition("=")
        value, distance = (given, 0) if given else (value, distance + 1)
        if name.strip():
            yield name.strip(), f"{value.strip()} {distance}"


def parts_of(source: Source, file: str) -> dict[str, Part]:
    """By qualified name. `file` is its path in the checkout."""
    declarations, _, removed = outline_of(source)
    text = without(source.text, removed)
    dispatchers = {name for each in DISPATCHERS if each.file == file for name in each.functions.split()}
    parts: dict[str, Part] = {}
    for name, declared in declarations.items():
        tokens: list[str] = []
        offsets: list[int] = []
        for kind, start, _, end in declared:
            if kind == "a macro":
                start, end = start + 1, next(until for _, until in removed if until > start)
            if kind not in ("enumerator", "prototype") or "override" in text[start:end]:
                more = _tokens(source.text if kind == "a macro" else text, start, end)
                tokens, offsets = tokens + more[0], offsets + more[1]
        if not tokens:
            continue
        at, last = declared[-1][2], name.rpartition("::")[2]
        if declared[0][0] == "enum":
            for enumerator, value in () if name.startswith("NVPTXISD::") else _enumerators(tokens):
                place = declarations.get(f"{name}::{enumerator}", declared)[0][2]
                parts[f"{name}::{enumerator}"] = fingerprint(value), place, [ENUMERATOR]
            continue
        if last in dispatchers and declared[-1][0] == "function":
            with suppress(ValueError, IndexError):  # A switch that is half written is one changed function.
                tokens, cases = _cases(tokens)
                parts |= {f"{name} {label}": _part(run, offsets[index]) for label, index, run in cases}
        if file == LOWERING and last == "NVPTXTargetLowering":
            for index, token in enumerate(tokens):
                if _SETTING.fullmatch(token) and tokens[index - 1] in (";", "{", "}", ")", "else"):
                    earlier = [parts[token][0]] if token in parts else []
                    parts[token] = _part(
                        earlier + list(takewhile(";".__ne__, tokens[index:])), offsets[index]
                    )
        parts[name.removeprefix("#")] = _part(tokens, at)
    return parts


def recorded(source: Source, file: str) -> dict[str, str]:
    """A file as a release, or an accepted state, records it."""
    found = {name: part[0] for name, part in parts_of(source, file).items()}
    return {WHOLE_FILE: fingerprint(source.text), **dict(sorted(found.items()))}


def as_json(files: dict[str, dict[str, str]]) -> bytes:
    """One line for each file."""
    lines = [f"{json.dumps(file)}:{json.dumps(each, separators=(',', ':'))}" for file, each in files.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _record_release(checkout: str) -> None:
    code = TargetCode([os.path.join(checkout, "llvm", "lib", "Target", "NVPTX", "NVPTX.td")], "")
    version = checkout_version(code.checkout)
    path = os.path.join(RELEASES, f"{'.'.join(map(str, version))}.json")
    replace_file(path, as_json({file: recorded(code.modelled_source(file), file) for file in code.modelled}))
    print(path)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        _record_release(each)
