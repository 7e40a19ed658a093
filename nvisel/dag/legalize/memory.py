"""Loads and stores that are misaligned, or of an odd size, become several plain ones."""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, part_of
from nvisel.dag.node import Memory, Node, Value
from nvisel.diagnostics import error
from nvisel.semantics.valuetypes import bits, integer, is_integer, is_vector, store_bytes


def _check_divisible(node: Node, stored: str) -> None:
    memory = node.memory
    if memory.ordering and store_bytes(stored) < store_bytes(memory.type):
        raise error(
            f"no one instruction is an atomic {node.opcode} of {memory.type}, align {memory.align}", node.span
        )


def load_part(dag: DAG, load: Node, vt: str, stored: str, offset: int, extension: str) -> Node:
    """Load the `stored` that lies `offset` bytes into what `load` reads, as a `vt`."""
    _check_divisible(load, stored)
    chain, pointer = load.operands[0], dag.offset(load.operands[-1], offset)
    return dag.load(vt, chain, pointer, part_of(load.memory, stored, offset)._replace(extension=extension))


def store_part(dag: DAG, store: Node, value: Value, stored: str, offset: int) -> Node:
    _check_divisible(store, stored)
    chain, _, pointer = store.operands
    return dag.store(chain, value, dag.offset(pointer, offset), part_of(store.memory, stored, offset))


def is_plain(memory: Memory) -> bool:
    """Whether one instruction can make this access."""
    width = bits(memory.type)
    return width & width - 1 == 0 and 8 <= width <= 8 * memory.align


def _low_part(width: int) -> int:
    """The greatest power of two below a width."""
    return 1 << (width - 1).bit_length() - 1


def split_load(dag: DAG, node: Node) -> Replacement:
    memory, vt = node.memory, node.type
    if is_plain(memory):
        return None
    width = bits(memory.type)
    if is_vector(vt) or not is_integer(vt):
        load = load_part(dag, node, integer(width), integer(width), 0, "")
        return dag.bitcast(load, vt), load.results[1]
    if width % 8:
        whole_bytes = integer(8 * store_bytes(memory.type))
        # The padding of an integer in memory is zero.
        extension = "any" if memory.extension in ("any", "sign") else "zero"
        load = load_part(dag, node, "i16" if vt == "i1" else vt, whole_bytes, 0, extension)
        if memory.extension == "sign":
            return dag.extend_in_register(load, width, "sign"), load.results[1]
        value = (
            dag.with_width("assertzext", load, width)
            if memory.extension == "zero" or vt == whole_bytes
            else load
        )
        return dag.resize(value, vt), load.results[1]
    first = _low_part(width)
    low = load_part(dag, node, vt, integer(first), 0, "zero")
    high = load_part(dag, node, vt, integer(width - first), first // 8, memory.extension or "zero")
    shifted, chain = dag.shift("shl", high, first), dag.token_factor([low.results[1], high.results[1]])
    return dag.binary("or", shifted, low) if 2 * first == width else dag.binary("or", low, shifted), chain


def split_store(dag: DAG, node: Node) -> Replacement:
    memory, value = node.memory, node.operands[1]
    if is_plain(memory):
        return None
    width = bits(memory.type)
    if is_vector(value.type) or not is_integer(value.type):
        return store_part(dag, node, dag.as_integer(value), integer(width), 0)
    if width % 8:
        is_predicate = value.type == "i1"
        padded = dag.resize(value, "i16") if is_predicate else dag.extend_in_register(value, width, "zero")
        return store_part(dag, node, padded, integer(8 * store_bytes(memory.type)), 0)
    first = _low_part(width)
    low = dag.extend_in_register(value, first, "zero") if value.opcode == "Constant" else value
    low_store = store_part(dag, node, low, integer(first), 0)
    high_store = store_part(dag, node, dag.shift("srl", value, first), integer(width - first), first // 8)
    return dag.token_factor([low_store, high_store])
