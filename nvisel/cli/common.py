"""The options that commands share: which description to load, and llc's flags."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

from nvisel.diagnostics import not_modelled
from nvisel.options import Options
from nvisel.target.description import Description
from nvisel.target.loading import load_description


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise argparse.ArgumentTypeError(f"'{text}' is neither true nor false")
    return text.lower() in ("true", "1")


_CHOICES: dict[str, tuple[Any, ...]] = {
    "fp-contract": ("fast", "on", "off"),
    "nvptx-fma-level": (0, 1, 2),
    "nvptx-prec-divf32": (0, 1, 2, 3),
    **dict.fromkeys(
        ("denormal-fp-math", "denormal-fp-math-f32"), ("ieee", "preserve-sign", "positive-zero", "dynamic")
    ),
    "frame-pointer": ("all", "non-leaf", "reserved", "none"),
    "relocation-model": ("static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"),
    "code-model": ("small", "medium", "large"),  # llc refuses tiny and kernel for this target.
    "filetype": ("asm", "null"),
}
_COMMON_FLAGS = {
    "mtriple": "target triple (default: the module's, or nvptx64)",
    "march": "nvptx or nvptx64",
    "mcpu": "processor, such as sm_90a",
    "nvptx-short-ptr": "32-bit pointers to shared, constant and local memory",
    "start-before": "skip the IR passes ahead of this one of llc's; nvptx-isel skips all",
    "prepare-with": "the path of a real llc to run the IR passes",
}
_REFUSED_IF_TRUE = {"enable-misched": "the machine scheduler", "enable-tail-merge": "tail merging"}
# These concern what PTX lacks, or checks of llc's own state.
_WITHOUT_EFFECT: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["frame-pointer", "relocation-model", "code-model", "filetype"], str),
    **dict.fromkeys(["verify-machineinstrs", "disable-post-ra", *_REFUSED_IF_TRUE], _boolean),
}


def _flag_types() -> dict[str, Callable[[str], Any]]:
    flags = {}
    for field, default in Options()._asdict().items():
        name = field.replace("_", "-")
        kind = type(_CHOICES[name][0] if name in _CHOICES else default)
        flags[name] = kind if kind in (str, int) else _boolean
    del flags["opt-level"], flags["mattr"]
    return flags | _WITHOUT_EFFECT


def add_description_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("description (default: the built-in target)")
    group.add_argument("--llvm", metavar="DIR", help="an LLVM checkout or its llvm/ folder; also NVISEL_LLVM")
    group.add_argument("--td", metavar="FILE", help="a TableGen file")
    group.add_argument(
        "-I", dest="include", action="append", default=[], metavar="DIR", help="search for includes"
    )


def description_from(arguments: argparse.Namespace) -> Description:
    return load_description(arguments.td, arguments.include, arguments.llvm)


def add_llc_arguments(parser: argparse.ArgumentParser) -> None:
    """Parse with `parse_llc_arguments`, which lets every long option have one dash or two."""
    group = parser.add_argument_group("llc's flags, with one dash or two (docs/commands.md lists all)")
    group.add_argument(
        "-O", dest="opt_level", type=int, choices=range(4), default=2, help="optimisation level"
    )
    group.add_argument("--mattr", action="append", default=[], help="features, such as +ptx80")
    for name, kind in _flag_types().items():
        group.add_argument(
            f"--{name}",
            type=kind,
            nargs="?" if kind is _boolean else None,
            choices=_CHOICES.get(name),
            metavar="BOOL" if kind is _boolean else None,
            help=_COMMON_FLAGS.get(name, argparse.SUPPRESS),
        )


def parse_llc_arguments(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    types = _flag_types()

    def respelt(argument: str) -> str:
        name, equals, _ = argument.lstrip("-").partition("=")
        if argument[:1] != "-" or len(name) < 2 or name[0] in "OI":
            return argument
        is_switch = not equals and types.get(name) is _boolean
        return f"--{argument.lstrip('-')}{'=true' if is_switch else ''}"

    parsed, unknown = parser.parse_known_args([respelt(argument) for argument in arguments])
    for flag, what in _REFUSED_IF_TRUE.items():
        if getattr(parsed, flag.replace("-", "_")):
            raise not_modelled(f"{what}, which -{flag} turns on")
    for argument in unknown:
        if argument.startswith("-"):
            raise not_modelled(
                f"the flag '-{argument.lstrip('-').partition('=')[0]}' (see `{parser.prog} --help`)"
            )
        parser.error(f"unexpected argument '{argument}'")
    return parsed


def options_from(arguments: argparse.Namespace) -> Options:
    given = {field: value for field in Options._fields if (value := getattr(arguments, field)) is not None}
    return Options(**given)._replace(mattr=",".join(arguments.mattr))
