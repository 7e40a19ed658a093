"""What a pattern's C++ may ask about beside the DAG's shape, and which of it a given snippet depends on.

`Departures` is a set of departures from the defaults: attributes of the function, and flags of llc. The
defaults leave the code generator the least freedom, so a departure need only be tried where C++ sees it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import attrs

from nvisel.options import Options
from nvisel.select.vocabulary import IR_FLAGS
from nvisel.semantics.formats import FORMATS
from nvisel.target.model import Path
from nvisel.tools.prove.assembly import CONTRACTION


class Departure(NamedTuple):
    kind: str
    """`attribute`, `option`, or `flag` for one of the node that the snippet is about."""
    name: str
    value: Any = True
    path: Path | None = None
    """Of the node that has the flag, once that is settled."""


_FLUSH_F32 = Departure("attribute", "denormal-fp-math-f32", "preserve-sign")
_FLUSH_ALL = Departure("attribute", "denormal-fp-math", "preserve-sign")
_PROMISES = {"no-nans": "nnan", "no-infs": "ninf", "no-signed-zeros": "nsz"}
_OPTIONS: dict[str, tuple[Any, ...]] = {
    "fp_contract": ("fast",),
    "nvptx_fma_level": (0, 1),
    "nvptx_prec_divf32": (0, 1, 2, 3),
    "nvptx_prec_sqrtf32": (False, True),
    "nvptx_approx_log2f32": (True,),
    "nvptx_rsqrt_approx_opt": (False,),
    "nvptx_short_ptr": (True,),
    "mtriple": ("nvptx",),
    "opt_level": (0,),
}
_SWITCHES = (
    *(Departure("flag", flag) for flag in IR_FLAGS.values()),
    _FLUSH_F32,
    _FLUSH_ALL,
    *(Departure("attribute", f"{name}-fp-math", "true") for name in ("unsafe", *_PROMISES)),
    *(Departure("attribute", name) for name in ("minsize", "optsize")),
)
_DEPARTURES = (*_SWITCHES, *(Departure("option", name, each) for name in _OPTIONS for each in _OPTIONS[name]))
_QUOTIENTS = ("div.full", "rcp.approx", "div.approx")
_ROOTS = ("sqrt.approx", "rsqrt.approx")


@attrs.frozen(cache_hash=True)
class Departures:
    departures: frozenset[Departure] = frozenset()

    def _of(self, kind: str) -> dict[str, Any]:
        return {each.name: each.value for each in sorted(self.departures) if each.kind == kind}

    @property
    def options(self) -> Options:
        return Options(**self._of("option"))

    @property
    def attributes(self) -> str:
        """As they follow a function's parameters in IR."""
        pairs = self._of("attribute").items()
        return "".join(f" {name}" if value is True else f' "{name}"="{value}"' for name, value in pairs)

    @property
    def flushed(self) -> frozenset[str]:
        """The formats whose subnormals may be taken for zeros."""
        is_f32_flushed = _FLUSH_F32 in self.departures
        return frozenset(FORMATS if _FLUSH_ALL in self.departures else ["f32"] if is_f32_flushed else [])

    @property
    def flags(self) -> frozenset[str]:
        """What the function promises for every node."""
        stated = self._of("attribute")
        flags = {flag for name, flag in _PROMISES.items() if f"{name}-fp-math" in stated}
        return frozenset(flags | ({"afn", "contract", "nsz"} if "unsafe-fp-math" in stated else set()))

    def liberties(self, opcode: str, flags: frozenset[str]) -> set[str]:
        """What the PTX for a node may do beyond exact arithmetic."""
        options, flags = self.options, flags | self.flags
        may_approximate, level = "afn" in flags, options.nvptx_prec_divf32
        if opcode == "fdiv":
            return set(_QUOTIENTS if may_approximate or level == 0 else _QUOTIENTS[:2] if level == 1 else ())
        if opcode == "fsqrt":
            return set(_ROOTS if may_approximate or options.nvptx_prec_sqrtf32 is False else ())
        if opcode in ("fadd", "fsub", "fmul"):
            may_fuse = "contract" in flags or options.fp_contract == "fast" or options.nvptx_fma_level
            return {CONTRACTION} if may_fuse else set()
        return {f"{opcode[1:]}.approx"} if may_approximate else set()


def influences(answer: Callable[[frozenset[Departure]], object]) -> frozenset[Departure]:
    """The departures that change an answer: alone, among all the others, or beside one that does."""
    found: set[Departure] = set()
    bases = [frozenset[Departure](), frozenset(_SWITCHES)]
    for base in bases:
        usual = answer(base)
        taken = {each.name for each in base if each.kind == "option"}
        for each in _DEPARTURES:
            if each not in found and each.name not in taken and answer(base ^ {each}) != usual:
                found.add(each)
                bases.append(frozenset([each]))
    return frozenset(found)


def combinations(departures: Iterable[Departure]) -> Iterator[frozenset[Departure]]:
    """Every set of them that gives each name at most one value, the smallest first."""
    axes: dict[object, list[Departure | None]] = {}
    for each in sorted(departures, key=str):
        axes.setdefault((each.name, each.path), [None]).append(each)
    return iter(sorted((frozenset(filter(None, chosen)) for chosen in product(*axes.values())), key=len))
