"""A command line in; the values of llc's flags, and the other arguments, out.

They follow LLVM's conventions and not argparse's: one dash or two, and a switch has a value only after `=`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nvisel.diagnostics import NviselError, error, listed, not_modelled
from nvisel.options import Options

Values = dict[str, list[Any]]
"""By a flag's name: each value that it was given."""


class Flag(NamedTuple):
    kind: type = str
    choices: Sequence[object] = ()
    metavar: str = ""
    help: str = ""
    """If it is empty, `--help` leaves the flag to the manual."""


_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_DENORMAL_MODE = Flag(str, ("ieee", "preserve-sign", "positive-zero", "dynamic"))
_REFUSED_IF_TRUE = {"enable-misched": "the machine scheduler", "enable-tail-merge": "tail merging"}

DESCRIPTION_FLAGS = {
    "llvm": Flag(metavar="DIR", help="an LLVM checkout or its llvm/ folder; also NVISEL_LLVM"),
    "td": Flag(metavar="FILE", help="a TableGen file"),
    "I": Flag(metavar="DIR", help="search for includes"),
}
LLC_FLAGS = {
    **{
        field.replace("_", "-"): Flag(bool if default is None else type(default))
        for field, default in Options._field_defaults.items()
        if field != "opt_level"
    },
    "O": Flag(int, range(4), "0..3", "optimisation level"),
    "mtriple": Flag(help="target triple (default: the module's, or nvptx64)"),
    "march": Flag(help="nvptx or nvptx64"),
    "mcpu": Flag(help="processor, such as sm_90a"),
    "mattr": Flag(help="features, such as +ptx80"),
    "nvptx-short-ptr": Flag(bool, help="32-bit pointers to shared, constant and local memory"),
    "start-before": Flag(metavar="PASS", help="skip the IR passes ahead of this one; nvptx-isel skips all"),
    "prepare-with": Flag(metavar="LLC", help="the path of a real llc to run the IR passes"),
    "fp-contract": Flag(str, ("fast", "on", "off")),
    "nvptx-fma-level": Flag(int, range(3)),
    "nvptx-prec-divf32": Flag(int, range(4)),
    "denormal-fp-math": _DENORMAL_MODE,
    "denormal-fp-math-f32": _DENORMAL_MODE,
    "filetype": Flag(str, ("asm", "null")),
    # These concern what PTX lacks, or checks of llc's own state.
    "frame-pointer": Flag(str, ("all", "non-leaf", "reserved", "none")),
    "relocation-model": Flag(str, ("static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi")),
    "code-model": Flag(str, ("small", "medium", "large")),  # llc refuses tiny and kernel for this target.
    **dict.fromkeys(["verify-machineinstrs", "disable-post-ra", *_REFUSED_IF_TRUE], Flag(bool)),
}


def usage_error(problem: str, program: str) -> NviselError:
    return error(f"{problem} (see `{program} --help`)")


def _value(name: str, flag: Flag, text: str, program: str) -> object:
    try:
        value = _TRUTHS[text.lower()] if flag.kind is bool else flag.kind(text)
        if value in flag.choices if flag.choices else flag.kind is not int or text.isdecimal():
            return value
    except (KeyError, ValueError):
        pass
    choices = ("true", "false") if flag.kind is bool else flag.choices or ["a whole number"]
    raise usage_error(f"-{name} takes {listed(map(str, choices), 'or')}, not '{text}'", program)


def take_flags(arguments: Iterable[str], flags: Mapping[str, Flag], program: str) -> tuple[Values, list[str]]:
    """`-O` and `-I` may be joined to their values. Nothing after `--` is a flag."""
    values, others, pending = Values(), [], iter(arguments)
    for argument in pending:
        name, equals, text = (word := argument.lstrip("-")).partition("=")
        if name[:1] in ("O", "I") and name[1:]:
            name, equals, text = word[0], "=", word[1:]
        if word == argument or name not in flags:
            others += [argument, *pending] if argument == "--" else [argument]
            continue
        given = text if equals else "true" if flags[name].kind is bool else next(pending, None)
        if given is None:
            raise usage_error(f"-{name} needs a value", program)
        values.setdefault(name, []).append(_value(name, flags[name], given, program))
    return values, others


def refuse_others(arguments: Sequence[str], program: str) -> None:
    for argument in arguments:
        if name := argument.startswith("-") and argument.lstrip("-").partition("=")[0]:
            raise not_modelled(f"the flag '-{name}' (see `{program} --help`)")
    if arguments:
        raise usage_error(f"unexpected argument '{arguments[0]}'", program)


def options_from(values: Values) -> Options:
    """A flag's last value counts, but every `-mattr` does."""
    for name, what in _REFUSED_IF_TRUE.items():
        if name in values and values[name][-1]:
            raise not_modelled(f"{what}, which -{name} turns on")
    last = {"opt_level" if name == "O" else name.replace("-", "_"): each[-1] for name, each in values.items()}
    last["mattr"] = ",".join(values.get("mattr", ()))
    return Options(**{field: value for field, value in last.items() if field in Options._fields})
