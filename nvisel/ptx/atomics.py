"""What `atom` and `red` leave in memory, for the executor and the prover alike."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.diagnostics import not_modelled
from nvisel.ptx.meanings import NoMeaning, meaning
from nvisel.ptx.syntax import TYPE_BITS
from nvisel.semantics import derived
from nvisel.semantics.values import V, Values

_OPERATIONS = frozenset({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"})


def updated(v: Values[V], opcode: str, old: V, operands: Sequence[V]) -> V:
    """The new value of one element. A sum of f32 flushes subnormals unless the opcode names shared memory."""
    words = opcode.split(".")
    operation = next((each for each in words if each in _OPERATIONS), "")
    type = next((each for each in words if each in TYPE_BITS), "")
    if not operation or not type or len(operands) != (2 if operation == "cas" else 1):
        raise not_modelled(f"the atomic operation '{opcode}'")
    width, operand = TYPE_BITS[type], operands[0]
    zero, one = v.constant(0, width), v.constant(1, width)
    if operation == "exch":
        return operand
    if operation == "cas":
        return v.select(v.eq(old, operand), operands[1], old)
    if operation == "inc":
        return v.select(v.ult(old, operand), v.add(old, one, width), zero)
    if operation == "dec":
        wraps = derived.any_of(v, [v.eq(old, zero), v.ult(operand, old)])
        return v.select(wraps, operand, v.sub(old, one, width))
    flushes = type == "f32" and not any(each.startswith("shared") for each in words)
    try:
        return meaning(f"{operation}{'.ftz' if flushes else ''}.{type}", 1, 2).compute(v, (old, operand))[0]
    except NoMeaning:
        raise not_modelled(f"the atomic operation '{opcode}'") from None
