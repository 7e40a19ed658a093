"""What the prover says of one pattern, as plain data that can be stored and sent between processes."""

from __future__ import annotations

from typing import Literal, NamedTuple

from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits, lanes, scalar, scalar_bits, signed, unsigned

Verdict = Literal["proved", "refuted", "tested", "unmodelled"]
VERDICTS: tuple[Verdict, ...] = ("proved", "refuted", "tested", "unmodelled")


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str = ""
    """What is wrong, what the solver gave up on, or what has no meaning."""
    cause: str = ""
    """The reason without its particulars: refutations of one kind have the same."""
    setting: str = ""
    """The flags, attributes and properties of nodes under which it is refuted."""
    inputs: tuple[tuple[str, str], ...] = ()
    expected: str = ""
    actual: str = ""
    ptx: str = ""
    reach: Literal["", "confirmed", "reached", "unreached", "shadowed"] = ""
    """Whether the CPU executor gave the wrong value too, the test only selects the pattern, no IR was found
    that lowering lets through to it, or another pattern always wins."""
    test: str = ""


def value_text(number: int, vt: str) -> str:
    """The bits, and what they stand for where that is not plain."""
    width = bits(vt)
    if lanes(vt) > 1:
        size = scalar_bits(vt)
        parts = [value_text(unsigned(number >> size * lane, size), scalar(vt)) for lane in range(lanes(vt))]
        return f"<{', '.join(parts)}>"
    if vt in FORMATS:
        return f"{FORMATS[vt].decode(number):.9g} ({number:#0{width // 4 + 2}x})"
    if number < 10:
        return str(number)
    return (
        f"{signed(number, width)} ({number:#x})" if abs(signed(number, width)) < 1 << 16 else f"{number:#x}"
    )
