"""Combines that join neighbouring stores."""

from collections.abc import Iterator

from nvisel.dag.combine.chains import FURTHEST_CHAIN, are_apart, base_and_offset
from nvisel.dag.combine.table import Rules
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.node import Node, Value
from nvisel.ir.layout import common_align
from nvisel.semantics.valuetypes import bits, integer, unsigned

RULES = Rules()


def _stored_bits(store: Value) -> int | None:
    """What a plain store of a constant writes."""
    if store.opcode != "store" or not store.memory.is_simple or bits(store.memory.type) not in (8, 16, 32):
        return None
    value = store.operands[1]
    value = value.operands[0] if value.opcode == "bitcast" else value
    is_constant = value.opcode in ("Constant", "ConstantFP")
    return unsigned(value.number, bits(store.memory.type)) if is_constant else None


def _unordered_stores(store: Node) -> Iterator[Value]:
    """Stores that may as well happen together with this one: just before it, or beside it."""
    earlier = store.operands[0]
    for _ in range(FURTHEST_CHAIN):
        if earlier.opcode != "store" or not earlier.has_one_use or not are_apart(earlier, store):
            break
        yield earlier
        earlier = earlier.operands[0]
    for join in store.users if store.has_one_use else ():
        if join.opcode == "TokenFactor":
            yield from (
                each for each in join.operands if each.has_one_use and each.operands[:1] == store.operands[:1]
            )


@RULES.on("store", over="Constant ConstantFP bitcast")
def merge_constant_stores(dag: DAG, node: Node) -> Replacement:
    """Two constants that are stored side by side are one, if the wider store is aligned."""
    if _stored_bits(node) is None or not dag.context.options.opt_level:
        return None
    (base, offset), width = base_and_offset(node), bits(node.memory.type)
    for other in _unordered_stores(node):
        if _stored_bits(other) is None or bits(other.memory.type) != width:
            continue
        other_base, other_offset = base_and_offset(other)
        if other_base is not base or 8 * abs(other_offset - offset) != width:
            continue
        low, high = (node, other) if offset < other_offset else (other, node)
        align = low.memory.align
        if base.opcode == "FrameIndex":
            align = max(
                align, common_align(dag.context.machine.frame[base.number].align, min(offset, other_offset))
            )
        if 8 * align >= 2 * width and other.memory.address_space == node.memory.address_space:
            vt, pointer = integer(2 * width), low.operands[2]
            whole = dag.constant((_stored_bits(high) or 0) << width | (_stored_bits(low) or 0), vt)
            dag.locate(low.node)
            chain = node.operands[0] if node.operands[0] is not other else other.operands[0]
            merged = dag.store(chain, whole, pointer, low.memory._replace(type=vt, align=align))
            dag.replace(other, other.operands[0])
            dag.remove_if_dead(other.node)
            return merged
    return None
