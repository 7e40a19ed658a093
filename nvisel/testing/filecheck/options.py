"""FileCheck's command line in; what it asks for out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import attrs

from nvisel.diagnostics import NotModelledError, Span, error, not_modelled, note

_SWITCHES = (
    "allow-deprecated-dag-overlap",
    "allow-empty",
    "allow-unused-prefixes",
    "enable-var-scope",
    "ignore-case",
    "match-full-lines",
    "strict-whitespace",
)
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_VALUED = ("check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file")
_COSMETIC = {
    "v": "",
    "vv": "",
    "color": "",
    "dump-input": "always|fail|never",
    "dump-input-filter": "all|annotation-full|annotation|error",
    "dump-input-context": r"0|[1-9]\d{0,8}",
}
"""Options that change only what LLVM's FileCheck prints, with the values that each takes."""
NAME = r"\$?[A-Za-z_]\w*"
"""A variable's name."""


@attrs.frozen
class CheckOptions:
    check_file: str
    input_file: str
    prefixes: list[str]
    has_default_prefix: bool
    comment_prefixes: list[str]
    implicit_nots: list[str]
    variables: dict[str, str]
    switches: set[str]
    is_verbose: bool
    """Whether LLVM's FileCheck might print something although every check holds."""


def needs_llvm(what: str, span: Span | None = None) -> NotModelledError:
    return not_modelled(what, span, [note("LLVM's FileCheck is used instead when it is on the PATH")])


def _by_name(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each option's values. The positional arguments are under ''."""
    given: dict[str, list[str]] = defaultdict(list)
    words = iter(arguments)
    for word in words:
        name, equals, value = re.sub("^--?", "", word).partition("=")
        if word == "-" or not word.startswith("-"):
            name, value = "", word
        elif re.fullmatch(f"D{NAME}", name, re.ASCII) and equals:
            name, value = "D", f"{name[1:]}={value}"
        elif name in _SWITCHES and (not equals or value in _TRUTH):
            value = value or "true"
        elif name in _VALUED or name in _COSMETIC:
            if not equals and _COSMETIC.get(name) != "" and (value := next(words, "\0")) == "\0":
                raise error(f"FileCheck: '{word}' needs a value")
            if not re.fullmatch(_COSMETIC.get(name, "(?s).*"), value):
                raise needs_llvm(f"FileCheck's option '{word}' with the value '{value}'")
        else:
            raise needs_llvm(f"FileCheck's option '{word}'")
        if name.endswith("prefixes") and name in _VALUED:
            given[name.replace("check-prefixes", "check-prefix")] += value.split(",")
        else:
            given[name].append(value)
    return given


def parse_options(arguments: Sequence[str]) -> CheckOptions:
    given = _by_name(arguments)
    if len(given[""]) != 1:
        raise error("FileCheck: name one file that holds the checks")
    prefixes, comments = given["check-prefix"] or ["CHECK"], given["comment-prefixes"] or ["COM", "RUN"]
    for prefix in (everything := prefixes + comments):
        if not re.fullmatch(r"[\w-]+", prefix, re.ASCII):
            raise error(f"FileCheck: the prefix '{prefix}' is not a word of letters, digits, '-' and '_'")
        if everything.count(prefix) > 1:
            raise error(f"FileCheck: '{prefix}' is twice among the check and comment prefixes")
    return CheckOptions(
        given[""][0],
        ["-", *given["input-file"]][-1],
        prefixes,
        not given["check-prefix"],
        comments,
        given["implicit-check-not"],
        dict(each.partition("=")[::2] for each in reversed(given["D"])),  # The first definition holds.
        {name for name in _SWITCHES if given[name] and _TRUTH[given[name][-1]]},
        any(given[name] for name in _COSMETIC),
    )
