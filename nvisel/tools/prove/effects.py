"""An instruction's effect as named parts, and the ways in which one effect fails to stand for another.

Spellings that the PTX ISA defines to be the same come out the same: modifiers in any order, defaults left
out, `bar` for `barrier.aligned`. An access or a fence may be stronger than was asked; all else must be equal.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import Generic, NamedTuple

import attrs

from nvisel.ptx import syntax
from nvisel.semantics.outcomes import Outcome
from nvisel.semantics.values import V

ACCESSES = ("ld", "st", "atom")
KNOWN = (
    *ACCESSES,
    *("bar", "barrier", "fence", "mbarrier", "cp", "prefetch", "prefetchu", "cvta", "isspacep", "mapa"),
    *("shfl", "vote", "match", "redux", "wmma", "mma", "ldmatrix", "stmatrix", "wgmma", "tcgen05"),
    *("tex", "tld4", "txq", "suld", "sust", "suq", "bra", "ret", "exit", "trap", "brkpt"),
)
"""Instructions that do something of their own, and so cannot stand in for a computation or for each other."""
SCOPES = ("thread", "cta", "cluster", "gpu", "sys")
"""Narrowest first."""

_PARTS = {
    "state space": r"global|shared(::\w+)?|const|local|param(::\w+)?",
    "ordering": "weak|volatile|mmio|relaxed|acquire|release|acq_rel|sc",
    "scope": "cta|cluster|gpu|sys|gl",
    "type": r"pred|(b?f|tf|[bus])\d+(x\d+(_p\d+)?)?|u?e\dm\d(x\d)?",
    "layout": "row|col",
    "shape": r"m\d+n\d+(k\d+)?|\d+x\d+b(x2)?|a?[1-5]d|a?cube",
    "multicast": "multicast::.*",
    "cache hint": "L2::cache_hint",
    "byte mask": "cp_mask",
    "completion": "bulk_group|mbarrier::.*",
    "mode": "tile.*|im2col.*",
    "CTA group": "cta_group::.*",
    "operation": "add|min|max|inc|dec|and|or|xor|exch|cas|popc",
    "rounding": "r[nzmps]",
}
"""Words of one part keep their order, which tells a destination from a source. The rest is "modifier"."""
_IMPLIED = {
    r"cp\..*": "tile cta_group::1",
    r"w?mma\..*": "aligned rn",
    r"barrier\.cluster\.arrive.*": "release",
    r"barrier\.cluster\.wait.*": "acquire",
    r"barrier\..*": "cta",
    r"mbarrier\.arrive.*": "release cta",
    r"mbarrier\.(test|try)_wait.*": "acquire cta",
    r"mbarrier\.(expect|complete)_tx.*": "relaxed cta",
    r"fence\..*": "acq_rel",
    r"tcgen05\.mma.*": "collector::a::discard collector::b0::discard",
    r"(ld|st|atom)\..*": "weak",
    r"(ret|bra)\.uni": "uni",
}
"""Modifiers that say nothing, for the opcodes that an expression matches."""
_SYNONYMS = {
    r"^bar\.(?!warp)(.*)": r"barrier.\1.aligned",
    r"^membar\.": "fence.sc.",
    r"(?<=^fence\.sc\.)gl$": "gpu",
    r"\.shared(?=\.|$)": ".shared::cta",
    r"^red\.(?!async)": "atom.",
    r"^(redux\.sync\.add)\.u32": r"\1.s32",
    r"^(ld|st|atom)(?!\.bulk|\.async)(.*)\.(L[12]::\w+|c[agsv]|lu|w[bt])(?=\.)": r"\1\2",
    r"^st\.(bulk|async)": r"st_\1",
}
_GIVES = {
    "relaxed": {"atomic"},
    "volatile": {"atomic", "volatile"},
    "mmio": {"atomic", "volatile"},
    "acquire": {"atomic", "acquire"},
    "release": {"atomic", "release"},
    "acq_rel": {"atomic", "acquire", "release"},
    "sc": {"atomic", "acquire", "release", "sequentially consistent"},
}


class Operand(NamedTuple, Generic[V]):
    place: str
    """`address`, `index` for what follows one inside its brackets, or `operand`."""
    name: str
    """The register, or in a meaning the parameter. `_` takes any value."""
    value: V
    width: int
    """0 for a number, which has 64 bits and is cut to fit."""


@cache
def _parts(opcode: str) -> tuple[str, dict[str, tuple[str, ...]]]:
    for spelling, usual in _SYNONYMS.items():
        opcode = re.sub(spelling, usual, opcode)
    implied = " ".join(words for family, words in _IMPLIED.items() if re.fullmatch(family, opcode)).split()
    mnemonic, *words = opcode.split(".")
    parts: dict[str, list[str]] = {}
    for word in words:
        if word not in implied:
            part = next(
                (name for name, spelling in _PARTS.items() if re.fullmatch(spelling, word)), "modifier"
            )
            parts.setdefault(part, []).append(word)
    parts.get("modifier", []).sort()
    return mnemonic, {part: tuple(found) for part, found in parts.items()}


@attrs.define
class Effect(Generic[V]):
    opcode: str
    """As it was written."""
    mnemonic: str
    parts: dict[str, tuple[str, ...]]
    operands: list[Operand[V]]
    guard: V | None
    stores: tuple[str, Outcome[V]] | None = None
    """For an atomic whose update is a generic operation: its type, and what it may leave in memory."""

    @classmethod
    def of(cls, instruction: syntax.Instruction, operands: list[Operand[V]], guard: V | None) -> Effect[V]:
        mnemonic, parts = _parts(instruction.opcode)
        if guard is not None and "uni" in instruction.modifiers:  # A promise that the threads agree.
            parts = parts | {"modifier": ("uni",)}
        return cls(instruction.opcode, mnemonic, parts, operands, guard)

    def part(self, name: str) -> str:
        return ".".join(self.parts.get(name, ()))

    @property
    def width(self) -> int:
        """Of one element that an access moves."""
        return syntax.TYPE_BITS.get(self.part("type"), 64)

    @property
    def is_signed(self) -> bool:
        return self.mnemonic == "ld" and self.part("type").startswith("s")

    @property
    def is_ordering(self) -> bool:
        """Whether it is a plain fence, which can only make the accesses round it stronger."""
        return self.mnemonic == "fence" and self.parts.keys() <= {"ordering", "scope"}

    @property
    def guarantees(self) -> dict[str, int]:
        """What it promises, each with the widest scope that it holds at."""
        usual = {"atom": ("relaxed",), "fence": ("acq_rel",)}.get(self.mnemonic, ())
        words = self.parts.get("ordering", usual)
        scope = self.part("scope") or ("gpu" if self.mnemonic == "atom" else "sys")
        rank = SCOPES.index(scope) if scope in SCOPES else 0
        given = {each for word in words for each in _GIVES[word]}
        return dict.fromkeys(given - {"atomic"} if self.mnemonic == "fence" else given, rank)


def without_strength(ptx: str) -> str:
    return re.sub(rf"\.({_PARTS['ordering']}|{_PARTS['scope']})(?=[. ;])", "", ptx)


def _spelt(words: Sequence[str]) -> str:
    return "." + ".".join(words)


def _unequal_parts(wanted: Effect[V], found: Effect[V], exempt: Sequence[str]) -> Iterator[str]:
    for part in dict.fromkeys([*wanted.parts, *found.parts]):
        asked, given = wanted.parts.get(part, ()), found.parts.get(part, ())
        if part == "modifier":
            asked, given = (tuple(sorted(set(a) - set(b))) for a, b in ((asked, given), (given, asked)))
        if part in exempt or asked == given:
            continue
        if part == "state space":
            for role, (own, other) in zip(_roles(asked), zip_longest(asked, given), strict=False):
                if own != other:
                    yield f"its {role} is {other or 'generic'}, and must be {own or 'generic'}"
        elif asked and given:
            yield f"its {part} is {_spelt(given)}, and must be {_spelt(asked)}"
        elif asked:
            yield f"it lacks the {part} {_spelt(asked)}"
        else:
            yield f"it has the {part} {_spelt(given)}, which was not asked for"


def _roles(spaces: Sequence[str]) -> tuple[str, ...]:
    return ("destination", "source") if len(spaces) == 2 else ("state space", "second state space")


def _access_faults(wanted: Effect[V], found: Effect[V]) -> Iterator[str]:
    """A type counts by its width: what else it decides shows in the values."""
    exempt = ["ordering", "scope", "type", "operation"]
    if (wanted.part("state space"), found.part("state space")) == ("shared::cta", "shared::cluster"):
        exempt.append("state space")
    if {*wanted.parts.get("modifier", ())} - {"nc", "noftz"} == {*found.parts.get("modifier", ())} - {
        "noftz"
    }:
        exempt.append("modifier")
    yield from _unequal_parts(wanted, found, exempt)
    if wanted.width != found.width:
        yield f"it accesses {found.width} bits, and must access {wanted.width}"


def _strength_faults(needed: dict[str, int], given: dict[str, int], widest: str) -> Iterator[str]:
    missing = [each for each in needed if each not in given]
    if missing:
        yield f"it is not {' or '.join(sorted(missing))}"
    scopes = [
        (given[each], min(rank, SCOPES.index(widest))) for each, rank in needed.items() if each in given
    ]
    if narrow := [(own, rank) for own, rank in scopes if own < rank]:
        own, rank = min(narrow)
        yield f"its scope is .{SCOPES[own]}, and must be .{SCOPES[rank]}"


def _with_fences(effects: Sequence[Effect[V]], at: int) -> dict[str, int]:
    """A fence before an access releases for it, and one after it acquires."""
    given = effects[at].guarantees
    for index, fence in enumerate(effects):
        for promise, rank in fence.guarantees.items() if fence.is_ordering else ():
            if (promise == "acquire") == (index > at):
                given[promise] = max(rank, given.get(promise, 0))
    return given


def paired(wanted: Sequence[Effect[V]], found: Sequence[Effect[V]]) -> Iterator[tuple[int, int]]:
    """The indices of the effects that answer to each other. Plain fences do not count."""
    own, other = ([at for at, each in enumerate(side) if not each.is_ordering] for side in (wanted, found))
    return zip(own, other, strict=False)


def shape_faults(wanted: Sequence[Effect[V]], found: Sequence[Effect[V]]) -> Iterator[str]:
    """How the effects differ in all but the values of their operands and their strength."""
    for own, other in zip_longest(*([e for e in side if not e.is_ordering] for side in (wanted, found))):
        if own is None:
            yield f"it has the effect {other.opcode}, which was not asked for"
        elif other is None or other.mnemonic != own.mnemonic:
            yield f"it lacks the effect {own.opcode}"
        else:
            is_access = own.mnemonic in ACCESSES
            yield from _access_faults(own, other) if is_access else _unequal_parts(own, other, ())
            for asked, given in zip_longest(own.operands, other.operands):
                if asked is None:
                    yield "it has an operand too many"
                elif given is None or (given.place != asked.place and asked.name != "_"):
                    yield f"it lacks the {asked.place} {asked.name}".rstrip()


def strength_faults(wanted: Sequence[Effect[V]], found: Sequence[Effect[V]], widest: str) -> Iterator[str]:
    """How the orderings and scopes fall short. No scope can be asked for beyond `widest`."""
    pairs = [(own, other) for own, other in paired(wanted, found) if wanted[own].mnemonic in ACCESSES]
    for own, other in pairs:
        is_shared = wanted[own].part("state space").startswith("shared")
        limit = min(widest, "cluster", key=SCOPES.index) if is_shared else widest
        yield from _strength_faults(_with_fences(wanted, own), _with_fences(found, other), limit)
    for fence in wanted if not pairs else ():
        if fence.is_ordering:
            given: dict[str, int] = {}
            for promise, rank in (
                item for each in found if each.is_ordering for item in each.guarantees.items()
            ):
                given[promise] = max(rank, given.get(promise, 0))
            yield from _strength_faults(fence.guarantees, given, "sys")
