"""What `atom` and `red` leave in memory, for the executor and the prover alike."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.diagnostics import not_modelled
from nvisel.ptx.meanings import NoMeaning, meaning
from nvisel.ptx.syntax import TYPE_BITS
from nvisel.semantics import derived
from nvisel.semantics.values import V, Values

_HALVES = ("f16", "f16x2", "bf16", "bf16x2")

ATOMIC_TYPES = {
    "add": ("u32", "s32", "u64", "f32", "f64", *_HALVES),
    **dict.fromkeys(["min", "max"], ("u32", "s32", "u64", "s64", *_HALVES)),
    **dict.fromkeys(["inc", "dec"], ("u32",)),
    **dict.fromkeys(["and", "or", "xor"], ("b32", "b64")),
    "exch": ("b32", "b64", "b128"),
    "cas": ("b16", "b32", "b64", "b128"),
}
"""The operations, and the types that each can have."""


def updated(v: Values[V], opcode: str, old: V, operands: Sequence[V]) -> V:
    """The new value of one element. A sum of f32 flushes subnormals unless the opcode names shared memory."""
    words = opcode.split(".")
    operation = next((each for each in words if each in ATOMIC_TYPES), "")
    type = next((each for each in words if each in TYPE_BITS), "")
    has_type = type == "u32" if operation in ("inc", "dec") else type
    if not operation or not has_type or len(operands) != (2 if operation == "cas" else 1):
        raise not_modelled(f"the atomic operation '{opcode}'")
    try:
        return combined(
            v, operation, type, not any(each.startswith("shared") for each in words), old, *operands
        )
    except NoMeaning:
        raise not_modelled(f"the atomic operation '{opcode}'") from None


def combined(v: Values[V], operation: str, type: str, flushes: bool, old: V, *operands: V) -> V:
    """As `updated`, with the opcode taken apart. `flushes` concerns f32 alone."""
    width, operand = TYPE_BITS[type], operands[0]
    if operation == "exch":
        return operand
    if operation == "cas":
        return v.select(v.eq(old, operand), operands[1], old)
    zero, one = v.constant(0, width), v.constant(1, width)
    if operation == "inc":
        return v.select(v.ult(old, operand), v.add(old, one, width), zero)
    if operation == "dec":
        wraps = derived.any_of(v, [v.eq(old, zero), v.ult(operand, old)])
        return v.select(wraps, operand, v.sub(old, one, width))
    ftz = ".ftz" if flushes and type == "f32" else ""
    return meaning(f"{operation}{ftz}.{type}", 1, 2).compute(v, (old, operand))[0]
