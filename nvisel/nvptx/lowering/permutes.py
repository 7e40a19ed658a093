"""What is known of a `prmt` with a constant selector, and the combines that follow from it."""

from __future__ import annotations

from nvisel.dag.combine.demanded import STEPS, bypass
from nvisel.dag.combine.table import Rules
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import ANALYSES, known_bits
from nvisel.dag.node import Node, Value
from nvisel.nvptx.lowering.packed import permute
from nvisel.nvptx.release import release_of
from nvisel.semantics.knownbits import Known

RULES = Rules()
PRMT = "NVPTXISD::PRMT"
_SIGN = 8
_BY_MODE = (
    lambda start, at: start + at,  # f4e
    lambda start, at: start - at & 7,  # b4e
    lambda start, at: start,  # rc8
    max,  # ecl
    min,  # ecr
    lambda start, at: 2 * (start & 1) + (at & 1),  # rc16
)


def _picks(value: Value) -> list[int] | None:
    """For each byte of the result, which of the eight it is; with `_SIGN` added if only its sign is taken."""
    _, _, selector, mode = value.operands
    if selector.opcode != "Constant":
        return None
    if mode.number:
        return [_BY_MODE[mode.number - 1](selector.number & 3, at) for at in range(4)]
    return [selector.number >> 4 * at & 15 for at in range(4)]


def _gathered(low: int, high: int, picks: list[int]) -> int:
    both = high << 32 | low & 0xFFFF_FFFF
    chosen = [(both >> 8 * (pick & 7) & 0xFF, pick & _SIGN) for pick in picks]
    return sum(
        (0xFF * (byte >> 7) if spreads else byte) << 8 * at for at, (byte, spreads) in enumerate(chosen)
    )


def _permuted_bits(dag: DAG, value: Value, depth: int) -> Known:
    if (picks := _picks(value)) is None:
        return 0, 0
    low, high = (known_bits(dag, each, depth) for each in value.operands[:2])
    return _gathered(low[0], high[0], picks), _gathered(low[1], high[1], picks)


def _simplified(dag: DAG, value: Value, mask: int, depth: int) -> Value | None:
    """The operand whose bytes stay in their places as far up as is demanded, or a prmt of simpler ones."""
    picks, count = _picks(value), (mask.bit_length() + 7) // 8
    if picks is None or not release_of(dag.context.description).simplifies_permutes:
        return None
    needed, sources, zero = 0, [], dag.constant(0, "i32")
    for at, pick in enumerate(picks):
        if wanted := mask >> 8 * at & 0xFF:
            needed |= (0x80 if pick & _SIGN else wanted) << 8 * (pick & 7)
    for operand, first in zip(value.operands, (0, 4), strict=False):
        if picks[:count] == list(range(first, first + count)):
            return operand
        simpler = bypass(dag, operand, needed >> 8 * first & 0xFFFF_FFFF, depth)
        sources.append(operand if simpler is None else zero if simpler.opcode == "undef" else simpler)
    if sources == value.operands[:2]:
        return None
    dag.locate(value.node)
    return permute(dag, sources[0], sources[1], sum(pick << 4 * at for at, pick in enumerate(picks)))


ANALYSES[PRMT], STEPS[PRMT] = _permuted_bits, _simplified


@RULES.on(PRMT)
def permute_constants(dag: DAG, node: Node) -> Replacement:
    low, high, *_ = node.operands
    if not low.opcode == high.opcode == "Constant" or (picks := _picks(node)) is None:
        return None
    if (
        not dag.context.parent.options.opt_level
        or not release_of(dag.context.description).simplifies_permutes
    ):
        return None
    return dag.constant(_gathered(low.number, high.number, picks), "i32")
